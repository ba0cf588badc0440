//! CLEvent.

use std::rc::Rc;

use napi::Env;
use napi::bindgen_prelude::{BigInt, PromiseRaw};
use napi_derive::napi;

use crate::cl::error::Result;
use crate::cl::exec::event::Event;
use crate::node::convert::output::Frozen;
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::resources::{self, ContextWrapper, EventStatus, EventWrapper, QueueWrapper};
use crate::node::runtime::promise::Pending;
use crate::node::runtime::state::Js;

/// The progress of one command. It is not a promise: await `wait()`.
#[napi(js_name = "CLEvent")]
pub struct CLEvent {
    pub(super) event: Held<Event>,
}

pub fn wrap<'js>(queue: &QueueWrapper<'js>, event: Rc<Event>) -> Result<EventWrapper<'js>> {
    let context: ContextWrapper = queue.related("context")?;
    let stored = [("context", context.to_unknown()), ("commandQueue", queue.to_unknown())];
    wrapper::wrap(queue.js, |event| CLEvent { event }, event, Relations::owned_by(&context, &stored))
}

/// A command's times on the device's clock, in nanoseconds.
#[napi(object, object_from_js = false)]
pub struct EventProfile {
    /// When the driver got it.
    #[napi(readonly)]
    pub queued: BigInt,
    /// When it went to the device.
    #[napi(readonly)]
    pub submit: BigInt,
    /// When it began.
    #[napi(readonly)]
    pub start: BigInt,
    /// When it ended.
    #[napi(readonly)]
    pub end: BigInt,
}

impl CLEvent {
    fn pending<'js>(&self, env: &'js Env) -> Result<Pending<'js>> {
        let (js, event) = (Js::of(env)?, self.event.get()?);
        if !js.scheduler.is_quiet.get() {
            event.report_earlier_failure()?;
        }
        Ok(Pending::of_event(js, Some(event)))
    }

    fn times(&self) -> Result<[u64; 4]> {
        let (event, scheduler) = (self.event.get()?, &self.event.runtime().scheduler);
        // The command may have ended since the scheduler last looked.
        scheduler.advance();
        scheduler.in_flight.poll(&event);
        event.profile()
    }
}

#[napi]
impl CLEvent {
    /// Waits until it is complete, and fails if it has failed.
    #[napi(catch_unwind)]
    pub fn wait<'js>(&self, env: &'js Env) -> Result<PromiseRaw<'js, ()>> {
        self.pending(env)?.promise()
    }

    /// The same as `wait`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn wait_sync(&self, env: &Env) -> Result<()> {
        self.pending(env)?.block()
    }

    /// How far its command has come.
    #[napi(getter, catch_unwind)]
    pub fn status(&self) -> Result<EventStatus> {
        Ok(resources::status_of(&*self.event.get()?, &self.event.runtime().scheduler))
    }

    /// When its command passed each stage, in nanoseconds. Needs `profiling`, and a complete command.
    #[napi(getter, catch_unwind)]
    pub fn profile(&self) -> Result<Frozen<EventProfile>> {
        let [queued, submit, start, end] = self.times()?.map(BigInt::from);
        Ok(Frozen(EventProfile { queued, submit, start, end }))
    }

    /// How long its command ran, in milliseconds. Needs what `profile` needs.
    #[napi(getter, catch_unwind)]
    pub fn duration(&self) -> Result<f64> {
        let [_, _, start, end] = self.times()?;
        Ok(end.saturating_sub(start) as f64 / 1e6)
    }
}
