//! The completion channel: the one place where other threads reach JavaScript, and where promises settle.
//!
//! A promise is served first from a microtask, then from turns of the event loop, and at last by the
//! driver's callback. Alarms stand in for timers, and the thread-safe function keeps the process alive meanwhile.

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
use crate::cl::alarm;
use crate::cl::background::{Job, Signal};
use crate::cl::error::{Error, Result};
use crate::cl::exec::{Event, Pace};
use crate::cl::transfer::Pool;

/// After this long in microtasks, timers and I/O get their turn.
const MAX_BURST: Duration = Duration::from_millis(1);
/// Some drivers never call back for a failed command, so pending work is looked at this often regardless.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Staging memory is given back after one to two of these without a transfer.
const TRIM_INTERVAL: Duration = Duration::from_secs(1);

type Settle = Box<dyn FnOnce(Js) -> Result<()>>;

/// Looks for news from another thread in every turn, until it answers true.
struct Poller {
    keeps_alive: bool,
    /// A time at which it wants a turn, news or not.
    deadline: Option<Instant>,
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
    /// The earliest alarm that was set, which may have rung by now.
    alarm: Cell<Instant>,
    /// When to look for unused staging memory next, if there is any.
    next_trim: Cell<Option<Instant>>,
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
    /// `resource` is the object by which `async_hooks` knows the channel.
    pub fn new(turn: Value, resource: Value) -> Result<(Self, Arc<Signal>)> {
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
                resource.raw,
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
            alarm: Cell::new(Instant::now()),
            next_trim: Cell::new(None),
        };
        Ok((channel, signal))
    }

    pub fn close(&self) {
        *self.function.lock() = 0;
        self.pollers.take();
        self.settled.take();
    }

    pub fn poll(
        &self,
        keeps_alive: bool,
        deadline: Option<Instant>,
        poll: impl FnMut(Js) -> Result<bool> + 'static,
    ) {
        self.pollers.borrow_mut().push(Poller { keeps_alive, deadline, poll: Box::new(poll) });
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

    /// Gives back the staging memory that no transfer has used for a while, and says when to look again.
    fn trim_pools(&self, now: Instant) -> Option<Instant> {
        let (pools, next_trim) = (self.channel.pools(), &self.channel.next_trim);
        if next_trim.get().is_some_and(|time| time <= now) {
            next_trim.set(None);
            for pool in &pools {
                pool.trim(false);
            }
        }
        if next_trim.get().is_none() && pools.iter().any(|pool| pool.size() > 0) {
            next_trim.set(Some(now + TRIM_INTERVAL));
        }
        next_trim.get()
    }

    /// Keeps the process alive while anything is pending, and sets the alarm for the next turn that is due.
    fn plan_ahead(&self, js: Js, pace: Pace, began: Instant) -> Result<()> {
        let (channel, now) = (&self.channel, Instant::now());
        let is_pending =
            pace != Pace::Idle || channel.pollers.borrow().iter().any(|poller| poller.keeps_alive);
        channel.hold_loop(js, is_pending);
        let routine = if is_pending { Some(now + POLL_INTERVAL) } else { self.trim_pools(now) };
        let due = channel.pollers.borrow().iter().filter_map(|poller| poller.deadline).chain(routine).min();
        let has_rung = channel.alarm.get() <= began;
        if let Some(due) = due.filter(|due| has_rung || *due < channel.alarm.get()) {
            alarm::set(&self.scheduler.signal, due)?;
            channel.alarm.set(due);
        }
        Ok(())
    }

    /// One turn of the event loop.
    pub fn turn(&self, js: Js) -> Result<()> {
        let channel = &self.channel;
        channel.has_turn.set(false);
        self.scheduler.signal.lower();
        let began = Instant::now();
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
        self.plan_ahead(js, pace, began)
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
        self.state.channel.poll(true, deadline, move |js| {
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
