//! Ways to wait for commands: from the event loop, blocking, and at exit.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::command::{Hold, Order};
use super::event::Event;
use super::scheduler::Scheduler;
use crate::cl::background::{self, Busy};
use crate::cl::error::{Error, Result};
use crate::cl::sys::*;

/// A short command ends sooner than a sleeping thread wakes, so a wait begins by polling for this long.
const SPIN: Duration = Duration::from_micros(100);
/// News by way of another thread comes about 100 µs late, so a discrete device is polled for this long
/// after any activity.
const HOT: Duration = Duration::from_millis(1);
const BUS_BYTES_PER_NS: u64 = 32;
/// Callbacks are not to be relied on, so a sleeper looks again after this long.
const NAP: Duration = Duration::from_millis(50);
const EXIT_WAIT: Duration = Duration::from_secs(1);
/// With more watched commands than this in one queue, a caller that never yields is slowed down.
const MAX_FLIGHT: usize = 16;

/// When the event loop should look again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Idle,
    NextTurn,
    /// When the signal is raised.
    Signalled,
}

struct Waiter<F> {
    left: Cell<usize>,
    done: RefCell<Option<F>>,
}

impl Scheduler {
    /// Calls `done` when all events have succeeded, or at the first failure.
    pub fn when_done(&self, events: &[Rc<Event>], done: impl FnOnce(Result<()>) + 'static) {
        self.waiters.set(self.waiters.get() + 1);
        let waiters = self.waiters.clone();
        let waiter = Rc::new(Waiter { left: Cell::new(events.len() + 1), done: RefCell::new(Some(done)) });
        let hear = move |outcome: &Result<()>| {
            waiter.left.set(waiter.left.get() - 1);
            if let Some(done) =
                (outcome.is_err() || waiter.left.get() == 0).then(|| waiter.done.take()).flatten()
            {
                waiters.set(waiters.get() - 1);
                done(outcome.clone());
            }
        };
        for event in events {
            if let Some(outcome) = event.outcome() {
                hear(&outcome);
            } else {
                let hear = hear.clone();
                event.awaited.set(true);
                event.pending.borrow_mut().listeners.push(Box::new(move |_, outcome| hear(outcome)));
                self.watch(event);
            }
        }
        hear(&Ok(()));
    }

    /// Refuses a blocking call that only this thread could ever let finish.
    pub fn check_not_gated(&self, order: &Order, kind: cl_command_type) -> Result<()> {
        self.advance();
        if order.hold(kind) == Hold::Gated { Err(gated()) } else { Ok(()) }
    }

    /// Blocks until all events have succeeded, or one has failed.
    pub fn wait(&self, events: &[Rc<Event>]) -> Result<()> {
        self.advance();
        if events.iter().any(|event| event.hold() == Hold::Gated) {
            return Err(gated());
        }
        let outcome = Rc::new(RefCell::new(None));
        let heard = outcome.clone();
        self.when_done(events, move |result| *heard.borrow_mut() = Some(result));
        self.block(None, || outcome.borrow().is_some());
        outcome.take().unwrap_or_else(|| Err(gated()))
    }

    /// Blocks until `is_done`, the limit passes, or nothing is left that could end. Says whether it is done.
    pub fn block(&self, limit: Option<Duration>, mut is_done: impl FnMut() -> bool) -> bool {
        let start = Instant::now();
        loop {
            self.advance();
            if is_done() {
                return true;
            }
            let left = limit.map_or(NAP, |limit| limit.saturating_sub(start.elapsed()));
            if left.is_zero() || !(self.has_work() || self.signal.has_jobs()) {
                return false;
            }
            if self.is_hot() {
                std::thread::yield_now();
            } else if !self.arm() {
                self.signal.sleep(left.min(NAP));
            }
        }
    }

    /// Whether anything will happen without a user event being set.
    pub fn has_work(&self) -> bool {
        !self.active.borrow().is_empty() || (self.changed.get() && !self.backlog.borrow().is_empty())
    }

    pub fn has_waiters(&self) -> bool {
        self.waiters.get() > 0
    }

    fn quiet_time(&self) -> Duration {
        let (now, count) = (Instant::now(), self.sequence.get() + self.ended.get());
        if count != self.activity.get().1 {
            self.activity.set((now, count));
        }
        now - self.activity.get().0
    }

    /// Whether to poll. A CPU device needs the core more than we do.
    fn is_hot(&self) -> bool {
        let is_discrete = self.active.borrow().iter().any(|queue| !queue.shares_host_memory);
        self.changed.get()
            || self.quiet_time() < if is_discrete { HOT } else { SPIN }
            || (is_discrete && Instant::now() < self.expected.get())
    }

    /// Polls for about as long as the bus takes to carry `bytes`, if that is short enough for lateness to show.
    pub fn expect_transfer(&self, bytes: usize) {
        let time = Duration::from_nanos(bytes as u64 / BUS_BYTES_PER_NS);
        if time < 16 * HOT {
            self.expected.set(Instant::now() + time);
        }
    }

    /// Asks for callbacks, and says whether something ended meanwhile: Oclgrind never calls back for that.
    fn arm(&self) -> bool {
        let before = self.ended.get();
        for queue in self.active_queues() {
            let count = if queue.is_in_order() { 1 } else { usize::MAX };
            queue.flight.borrow().iter().take(count).for_each(|event| event.arm(&self.signal));
        }
        self.advance();
        self.ended.get() != before
    }

    /// Polls briefly for a result that a caller awaits.
    pub fn spin(&self) {
        let (start, waiters) = (Instant::now(), self.waiters.get());
        self.advance();
        while self.waiters.get() == waiters
            && self.has_waiters()
            && self.has_work()
            && start.elapsed() < SPIN
            && self.quiet_time() < SPIN
        {
            std::thread::yield_now();
            self.advance();
        }
    }

    /// One turn of the event loop.
    pub fn turn(&self) -> Pace {
        self.fence();
        self.spin();
        if self.has_work() && !(self.has_waiters() && self.is_hot()) {
            self.fence();
            if !self.arm() && !self.changed.get() {
                return if self.has_work() { Pace::Signalled } else { Pace::Idle };
            }
        }
        if self.has_work() { Pace::NextTurn } else { Pace::Idle }
    }

    /// Keeps a caller that never yields from piling up commands faster than the device runs them.
    pub(super) fn keep_up(&self) {
        self.fence();
        self.block(Some(NAP), || {
            self.active.borrow().iter().all(|queue| queue.flight.borrow().len() <= MAX_FLIGHT)
        });
    }

    /// Gives the commands in the driver some time to end, and with them the memory that they hold.
    pub fn catch_up(&self, limit: Duration) -> bool {
        self.block(Some(limit), || {
            self.fence();
            !self.has_work()
        })
    }

    /// Before exit: waits a moment for the driver, and if that is not enough, sees that it is not torn down at work.
    pub fn drain(&self) {
        let limit = if self.lingering.borrow().is_some() { Duration::ZERO } else { EXIT_WAIT };
        let is_done = self.block(Some(limit), || {
            self.fence();
            !self.has_work() && !self.signal.has_jobs()
        });
        *self.lingering.borrow_mut() = (!is_done).then(Busy::new);
        background::skip_destructors_if_busy();
    }

    /// At the end of the JavaScript thread: what the driver still uses goes to a thread that outlives it.
    pub fn close(&self) {
        for held in self.backlog.take() {
            held.event.map(|event| event.pending.take());
        }
        for queue in self.active_queues() {
            queue.flight.borrow().iter().for_each(|event| event.pending.borrow_mut().finish = None);
        }
        self.drain();
        let flight: Vec<_> = self.active.take().into_iter().flat_map(|queue| queue.flight.take()).collect();
        Event::outlast(flight.iter().map(Rc::as_ref), self.lingering.take());
        for event in flight {
            event.pending.take();
        }
    }
}

fn gated() -> Error {
    let cause = "this would block for ever on a user event that is not set; set it first, or await instead";
    Error::because("clWaitForEvents", CL_INVALID_OPERATION, cause)
}
