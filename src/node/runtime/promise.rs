//! Promises and listeners for work that ends later.

use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use napi::bindgen_prelude::{Object, PromiseRaw, ToNapiValue, Unknown};
use napi::{Env, JsValue, check_status, sys};

use super::channel::Poller;
use super::event_loop;
use super::reference::Reference;
use super::state::Js;
use crate::cl::error::{Error, Result};
use crate::cl::exec::event::{Event, Events};
use crate::cl::exec::inquiry::Inquiry;
use crate::cl::exec::waiting::{self, Review};
use crate::cl::threads::background::Job;
use crate::cl::threads::callback::Token;

/// Settles a promise. napi-rs's `JsDeferred` would do so by way of the event loop, which takes 30 µs.
pub struct Deferred {
    env: sys::napi_env,
    raw: sys::napi_deferred,
}

impl Deferred {
    pub fn new<T>(js: Js<'_>) -> Result<(Self, PromiseRaw<'_, T>)> {
        let (mut deferred, mut promise) = (null_mut(), null_mut());
        // SAFETY: both pointers are to locals.
        check_status!(unsafe {
            sys::napi_create_promise(js.env().raw(), &raw mut deferred, &raw mut promise)
        })?;
        Ok((Self { env: js.env().raw(), raw: deferred }, PromiseRaw::new(js.env().raw(), promise)))
    }

    pub fn settle(self, env: &Env, outcome: Result<impl ToNapiValue>) -> Result<()> {
        if env.raw() != self.env {
            return Err(Error::Internal("a promise was settled on another thread".into()));
        }
        let (is_resolved, value) = match outcome.and_then(|value| Ok(value.into_unknown(env)?)) {
            Ok(value) => (true, value),
            Err(error @ Error::Thrown(_)) => (false, napi::Error::from(error).into_unknown(env)?),
            Err(error) => (false, Js::of(env)?.call(|host| &host.make_error, error)?),
        };
        let settle = if is_resolved { sys::napi_resolve_deferred } else { sys::napi_reject_deferred };
        // SAFETY: the call frees the deferred, and `self` is consumed. It belongs to this environment.
        Ok(check_status!(unsafe { settle(env.raw(), self.raw, value.raw()) })?)
    }
}

/// How the caller of a command will wait for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Promise,
    Blocking,
}

/// Commands that the caller waits for.
pub struct Pending<'js> {
    js: Js<'js>,
    events: Events,
    inquiry: Inquiry,
}

impl<'js> Pending<'js> {
    /// Once `events` have succeeded, `inquiry` decides the outcome.
    pub fn new(js: Js<'js>, events: Events, inquiry: Inquiry) -> Self {
        Self { js, events, inquiry: inquiry.in_mode_of(&js.scheduler) }
    }

    /// A wait for one command, which reports what `Inquiry::of_event` asks about.
    pub fn of_event(js: Js<'js>, event: Option<Rc<Event>>) -> Self {
        Self::new(js, event.iter().cloned().collect(), Inquiry::of_event(event))
    }

    pub fn block(self) -> Result<()> {
        let (scheduler, review) = (&self.js.scheduler, Review::of(&self.events));
        review.conclude(
            waiting::block_on(scheduler, &self.events).and_then(|()| self.inquiry.report(scheduler)),
        )
    }

    pub fn promise(self) -> Result<PromiseRaw<'js, ()>> {
        self.promise_of(None)
    }

    /// A promise that resolves to `result` once all of the commands have succeeded.
    pub fn promise_of<T>(self, result: Option<Object>) -> Result<PromiseRaw<'js, T>> {
        let (js, result) = (self.js, result.map(Reference::strong).transpose()?);
        let (deferred, promise) = Deferred::new(js)?;
        let (inquiry, review) = (self.inquiry, Review::of(&self.events));
        let settle = move |env: &Env, outcome: Result<()>| {
            let outcome = review.conclude(outcome.and_then(|()| inquiry.report(&Js::of(env)?.scheduler)));
            match result {
                Some(result) => deferred.settle(env, outcome.and_then(|()| result.get(env))),
                None => deferred.settle(env, outcome),
            }
        };
        let is_first = !js.scheduler.has_waiters();
        waiting::when_done(&js.scheduler, &self.events, js.channel.later(settle));
        js.scheduler.in_flight.flush_all();
        if is_first {
            event_loop::request_spin(js)?;
        }
        Ok(promise)
    }
}

/// A promise for work on another thread. At `deadline` it gives up, and resolves to `undefined`.
pub fn of_job<T: Send + 'static, Converted>(
    js: Js<'_>,
    job: Job<T>,
    deadline: Option<Instant>,
    convert: impl FnOnce(&Env, T) -> Result<Unknown> + 'static,
) -> Result<PromiseRaw<'_, Converted>> {
    let (deferred, promise) = Deferred::new(js)?;
    let mut unsettled = Some((deferred, convert));
    let poll = Box::new(move |env: &Env| {
        let outcome = job.take();
        let is_over = outcome.is_some() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        match (unsettled.take_if(|_| is_over), outcome) {
            (Some((deferred, convert)), Some(outcome)) => {
                deferred.settle(env, outcome.and_then(|it| convert(env, it)))?;
            }
            (Some((deferred, _)), None) => deferred.settle(env, Ok(()))?,
            (None, _) => {}
        }
        Ok(is_over)
    });
    js.channel.add_poller(Poller { keeps_alive: true, deadline, poll });
    event_loop::request_turn(js)?;
    Ok(promise)
}

/// Calls `listener` in the first turn in which `is_due`. The process does not wait for that.
pub fn notify_when(
    js: Js,
    listener: Object,
    deadline: Option<Instant>,
    is_due: impl Fn() -> bool + 'static,
) -> Result<()> {
    let listener = Reference::strong(listener)?;
    let poll = Box::new(move |env: &Env| {
        if !is_due() {
            return Ok(false);
        }
        Js::of(env)?.call(|host| &host.notify, listener.get(env)?).map(|()| true)
    });
    js.channel.add_poller(Poller { keeps_alive: false, deadline, poll });
    Ok(())
}

/// Calls `listener` after the driver has destroyed an object. `register` hands the driver its callback.
pub fn notify_on_destroy(
    js: Js,
    listener: Object,
    register: impl FnOnce(&Token) -> Result<()>,
) -> Result<()> {
    let (is_destroyed, signal) = (Arc::new(AtomicBool::new(false)), js.scheduler.signal.clone());
    let flag = is_destroyed.clone();
    let token = Token::new(move |_| {
        flag.store(true, Ordering::SeqCst);
        signal.raise();
    });
    register(&token)?;
    notify_when(js, listener, None, move || {
        let _registered = &token;
        is_destroyed.load(Ordering::SeqCst)
    })
}
