//! The completion channel: the one place where other threads reach JavaScript, and where promises settle.
//!
//! A promise is served first from a microtask, then from turns of the event loop, and at last by the
//! driver's callback. lib/event-loop.ts does the scheduling, and keeps the process alive meanwhile.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::{Duration, Instant};

use napi::sys;
use parking_lot::Mutex;

use super::js::{Js, Ref, Value, ask, make, napi};
use super::member::Call;
use super::state::State;
use crate::cl::background::{Job, Signal};
use crate::cl::error::{Error, Result};
use crate::cl::exec::{Event, Pace};
use crate::cl::transfer::Pool;

/// After this long in microtasks, timers and I/O get their turn.
const MAX_BURST: Duration = Duration::from_millis(1);

type Settle = Box<dyn FnOnce(Js) -> Result<()>>;

/// Looks for news from another thread in every turn, until it answers true.
struct Poller {
    keeps_alive: bool,
    poll: Box<dyn FnMut(Js) -> Result<bool>>,
}

pub struct Channel {
    /// The thread-safe function's address; 0 once it is closed.
    function: Arc<Mutex<usize>>,
    /// The core must not run JavaScript, so what it finishes waits here until it has returned.
    settled: Rc<RefCell<Vec<Settle>>>,
    pollers: RefCell<Vec<Poller>>,
    pools: RefCell<Vec<Weak<Pool>>>,
    /// Whether the event loop will come back by itself.
    has_turn: Cell<bool>,
    is_holding_loop: Cell<bool>,
    last_turn: Cell<Instant>,
}

pub struct Deferred(sys::napi_deferred);

impl Deferred {
    pub fn new(js: Js) -> Result<(Self, Value)> {
        let mut deferred = null_mut();
        make!(js, napi_create_promise(&raw mut deferred)).map(|promise| (Self(deferred), promise))
    }

    pub fn settle(self, js: Js, outcome: Result<Value>) -> Result<()> {
        match outcome {
            Ok(value) => napi!(js, napi_resolve_deferred(self.0, value.raw)),
            Err(error) => {
                js.error(&error).and_then(|error| napi!(js, napi_reject_deferred(self.0, error.raw)))
            }
        }
    }
}

impl Channel {
    pub fn new(turn: Value) -> Result<(Self, Arc<Signal>)> {
        unsafe extern "C" fn closed(_env: sys::napi_env, function: *mut c_void, _hint: *mut c_void) {
            // SAFETY: the count that `new` gave to this finalizer, which runs once.
            *unsafe { Arc::from_raw(function.cast::<Mutex<usize>>()) }.lock() = 0;
        }
        let (js, function) = (turn.js, Arc::new(Mutex::new(0)));
        let (name, data) = (js.string("opencl-napi")?.raw, Arc::into_raw(function.clone()).cast_mut().cast());
        let raw = ask!(
            js,
            null_mut(),
            napi_create_threadsafe_function(
                turn.raw,
                null_mut(),
                name,
                0,
                1,
                data,
                Some(closed),
                null_mut(),
                None
            )
        )?;
        napi!(js, napi_unref_threadsafe_function(raw))?;
        *function.lock() = raw as usize;
        let shared = function.clone();
        let signal = Signal::new(move || {
            let raw = shared.lock();
            if *raw != 0 {
                // SAFETY: closing takes the same lock, so the function is still there.
                unsafe {
                    sys::napi_call_threadsafe_function(
                        *raw as _,
                        null_mut(),
                        sys::ThreadsafeFunctionCallMode::nonblocking,
                    )
                };
            }
        });
        let channel = Self {
            function,
            settled: Rc::default(),
            pollers: RefCell::default(),
            pools: RefCell::default(),
            has_turn: Cell::new(false),
            is_holding_loop: Cell::new(false),
            last_turn: Cell::new(Instant::now()),
        };
        Ok((channel, signal))
    }

    pub fn close(&self) {
        *self.function.lock() = 0;
        self.pollers.take();
        self.settled.take();
    }

    pub fn poll(&self, keeps_alive: bool, poll: impl FnMut(Js) -> Result<bool> + 'static) {
        self.pollers.borrow_mut().push(Poller { keeps_alive, poll: Box::new(poll) });
    }

    /// A function for the core to call, after which `settle` runs as soon as JavaScript may.
    pub fn later<T: 'static>(
        &self,
        settle: impl FnOnce(Js, T) -> Result<()> + 'static,
    ) -> impl FnOnce(T) + 'static {
        let settled = self.settled.clone();
        move |outcome| settled.borrow_mut().push(Box::new(move |js| settle(js, outcome)))
    }

    pub fn add_pool(&self, pool: &Rc<Pool>) {
        let mut pools = self.pools.borrow_mut();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Rc::downgrade(pool));
    }

    pub fn pools(&self) -> Vec<Rc<Pool>> {
        self.pools.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    fn hold_loop(&self, js: Js, hold: bool) {
        let raw = *self.function.lock() as sys::napi_threadsafe_function;
        if !raw.is_null() && self.is_holding_loop.replace(hold) != hold {
            let _ = if hold {
                napi!(js, napi_ref_threadsafe_function(raw))
            } else {
                napi!(js, napi_unref_threadsafe_function(raw))
            };
        }
    }
}

impl State {
    fn settle(&self, js: Js) {
        while !self.channel.settled.borrow().is_empty() {
            for settle in self.channel.settled.take() {
                // This fails only in an environment that is ending.
                let _ = settle(js);
            }
        }
    }

    pub fn request_turn(&self, js: Js) -> Result<()> {
        if !self.channel.has_turn.get() {
            js.hook(c"nextTurn", &[])?;
            self.channel.has_turn.set(true);
        }
        Ok(())
    }

    /// Ends every call from JavaScript.
    pub fn after_call(&self, js: Js) -> Result<()> {
        self.settle(js);
        self.pressure.report(js);
        if !self.channel.has_turn.get() && self.scheduler.has_work() { self.request_turn(js) } else { Ok(()) }
    }

    /// The same for a finalizer, which must not run JavaScript.
    pub fn after_finalizer(&self, js: Js) {
        if !self.channel.settled.borrow().is_empty()
            || (!self.channel.has_turn.get() && self.scheduler.has_work())
        {
            self.channel.hold_loop(js, true);
            self.scheduler.signal.raise();
        }
    }

    /// One turn of the event loop. Says whether anything is still pending.
    pub fn turn(&self, js: Js) -> Result<bool> {
        let channel = &self.channel;
        channel.has_turn.set(false);
        channel.hold_loop(js, false);
        self.scheduler.signal.lower();
        let mut pollers = channel.pollers.take();
        pollers.retain_mut(|poller| !(poller.poll)(js).unwrap_or(true));
        channel.pollers.borrow_mut().splice(..0, pollers);
        let pace = self.scheduler.turn();
        channel.last_turn.set(Instant::now());
        self.settle(js);
        match pace {
            Pace::NextTurn => self.request_turn(js)?,
            Pace::Idle => self.pressure.forget_freed(),
            Pace::Signalled => {}
        }
        Ok(pace != Pace::Idle || channel.pollers.borrow().iter().any(|poller| poller.keeps_alive))
    }
}

impl Call {
    /// Gives `result` once all events have succeeded: by blocking in a `Sync` call, else as a promise.
    pub fn complete(&self, events: &[Rc<Event>], result: Option<Value>) -> Result<Value> {
        let (js, State { scheduler, channel, .. }) = (self.js, &*self.state);
        if self.blocks {
            scheduler.wait(events)?;
            return result.map_or_else(|| js.undefined(), Ok);
        }
        let (result, (deferred, promise)) = (result.map(Ref::strong).transpose()?, Deferred::new(js)?);
        let is_first = !scheduler.has_waiters();
        scheduler.when_done(
            events,
            channel.later(move |js, outcome: Result<()>| {
                deferred.settle(
                    js,
                    outcome.and_then(|()| result.map_or_else(|| js.undefined(), |result| result.value())),
                )
            }),
        );
        scheduler.flush_all();
        if is_first && channel.last_turn.get().elapsed() < MAX_BURST {
            js.hook(c"nextMicrotask", &[])?;
        }
        Ok(promise)
    }

    /// The same for work on another thread, which is given up at `deadline` with `undefined`.
    pub fn complete_job<T: Send + 'static>(
        &self,
        job: Job<T>,
        deadline: Option<Instant>,
        convert: impl FnOnce(Js, T) -> Result<Value> + 'static,
    ) -> Result<Value> {
        if self.blocks {
            return convert(self.js, job.wait(&self.state.scheduler.signal)?);
        }
        let (deferred, promise) = Deferred::new(self.js)?;
        let mut waiting = Some((deferred, convert));
        self.state.channel.poll(true, move |js| {
            let outcome = job.take();
            if outcome.is_none() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
                return Ok(false);
            }
            let (deferred, convert) = waiting.take().ok_or(Error::Thrown)?;
            let value = outcome.map_or_else(|| js.undefined(), |outcome| convert(js, outcome?));
            deferred.settle(js, value).map(|()| true)
        });
        self.state.request_turn(self.js)?;
        Ok(promise)
    }
}
