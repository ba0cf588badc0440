//! Ways to wait for commands: from the event loop, blocking, and at exit.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::command::Order;
use super::event::Event;
use super::hold::Hold;
use super::queue::Family;
use super::scheduler::Scheduler;
use crate::cl::error::{Error, Result};
use crate::cl::sys::*;
use crate::cl::threads::background::{self, Busy};

const EXIT_WAIT: Duration = Duration::from_secs(1);
/// No launch that runs whole should take this long, and no watchdog strikes sooner.
const SUSPECT_WAIT: Duration = Duration::from_millis(250);
/// After a wait this long, the few microseconds of a marker on another queue hardly show.
const LEAST_CHECKED_WAIT: Duration = Duration::from_millis(10);

/// When the event loop should give the scheduler another turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NextTurn {
    NotNeeded,
    AtOnce,
    WhenSignalled,
}

/// Checks the outcome of a wait before the caller gets it. The wait fails if its context has been lost meanwhile.
pub struct Review {
    family: Option<Rc<Family>>,
    start: Instant,
}

impl Review {
    pub fn of(events: &[Rc<Event>]) -> Self {
        let family = events.iter().find_map(|event| event.queue.as_ref()).map(|queue| queue.family.clone());
        Self { family, start: Instant::now() }
    }

    pub fn conclude(&self, outcome: Result<()>) -> Result<()> {
        let Some(family) = &self.family else { return outcome };
        // A driver may call the commands complete that a reset has cut short.
        let time = self.start.elapsed();
        if outcome.is_ok() && time > SUSPECT_WAIT {
            family.late_waits.set(family.late_waits.get() + 1);
            family.health.examine();
        } else if outcome.is_ok() && time > LEAST_CHECKED_WAIT {
            family.health.look();
        }
        family.health.attempt(|| outcome)
    }
}

/// Calls `done` when all events have succeeded, or at the first failure.
pub fn when_done(scheduler: &Scheduler, events: &[Rc<Event>], done: impl FnOnce(Result<()>) + 'static) {
    let waiters = scheduler.waiters.clone();
    waiters.set(waiters.get() + 1);
    // The count starts one too high, so that it cannot reach 0 before every event has been looked at.
    let shared = Rc::new((Cell::new(events.len() + 1), Cell::new(Some(done))));
    let count_down = move |outcome: &Result<()>| {
        let (left, done) = &*shared;
        left.set(left.get() - 1);
        if let Some(done) = (outcome.is_err() || left.get() == 0).then(|| done.take()).flatten() {
            waiters.set(waiters.get() - 1);
            done(outcome.clone());
        }
    };
    for event in events {
        if !scheduler.is_quiet.get() {
            event.note_seen();
            event.is_awaited.set(true);
        }
        if let Some(outcome) = event.outcome() {
            count_down(&outcome);
        } else {
            let count_down = count_down.clone();
            event.listen(move |_, outcome| count_down(outcome));
            scheduler.in_flight.watch(event);
        }
    }
    count_down(&Ok(()));
}

/// Sends the driver the marker that a wait for all commands so far will need. A marker takes microseconds on NVIDIA,
/// even after a kernel that has ended, and the caller can prepare its wait in that time.
pub fn anticipate(scheduler: &Scheduler) {
    scheduler.in_flight.watch_all();
    scheduler.in_flight.flush_all();
}

fn endless_wait() -> Error {
    let cause = "this would block for ever on a user event that is not set; set it first, or await instead";
    Error::because("clWaitForEvents", CL_INVALID_OPERATION, cause)
}

/// Refuses a blocking command that waits for a user event, which only this thread could set.
pub fn check_can_block(scheduler: &Scheduler, order: &Order, kind: cl_command_type) -> Result<()> {
    scheduler.advance();
    if order.hold(kind) == Hold::UserEvent { Err(endless_wait()) } else { Ok(()) }
}

/// Blocks until all events have succeeded, or one has failed.
pub fn block_on(scheduler: &Scheduler, events: &[Rc<Event>]) -> Result<()> {
    scheduler.advance();
    if events.iter().any(|event| event.hold() == Hold::UserEvent) {
        return Err(endless_wait());
    }
    let outcome = Rc::new(RefCell::new(None));
    let place = outcome.clone();
    when_done(scheduler, events, move |result| *place.borrow_mut() = Some(result));
    scheduler.block(None, || outcome.borrow().is_some());
    outcome.take().unwrap_or_else(|| Err(endless_wait()))
}

/// Polls briefly, until one of the callers that wait has its result.
pub fn spin(scheduler: &Scheduler) {
    let (start, waiters, limit) = (Instant::now(), scheduler.waiters.get(), scheduler.spin_time());
    scheduler.advance();
    while scheduler.waiters.get() == waiters
        && scheduler.has_waiters()
        && scheduler.has_work()
        && start.elapsed() < limit
        && scheduler.quiet_time() < limit
    {
        std::thread::yield_now();
        scheduler.advance();
    }
}

/// The scheduler's part in one turn of the event loop.
pub fn turn(scheduler: &Scheduler) -> NextTurn {
    scheduler.in_flight.watch_all();
    spin(scheduler);
    if scheduler.has_work() && !(scheduler.has_waiters() && scheduler.should_poll()) {
        scheduler.in_flight.watch_all();
        if scheduler.prepare_to_sleep() && !scheduler.in_flight.has_changed.get() && scheduler.has_work() {
            return NextTurn::WhenSignalled;
        }
    }
    if scheduler.has_work() { NextTurn::AtOnce } else { NextTurn::NotNeeded }
}

/// Gives the driver some time to end its commands, and with them to free their memory. Says whether it did.
pub fn catch_up(scheduler: &Scheduler, limit: Duration) -> bool {
    scheduler.block(Some(limit), || {
        scheduler.in_flight.watch_all();
        !scheduler.has_work()
    })
}

/// Waits a moment for the driver before exit. If that is not enough, sees that it is not torn down while at work.
pub fn drain(scheduler: &Scheduler) {
    let limit = if scheduler.left_busy.borrow().is_some() { Duration::ZERO } else { EXIT_WAIT };
    let is_done = scheduler.block(Some(limit), || {
        scheduler.in_flight.watch_all();
        !scheduler.has_work() && !scheduler.signal.has_jobs()
    });
    *scheduler.left_busy.borrow_mut() = (!is_done).then(Busy::new);
    background::skip_destructors_if_busy();
}

/// Ends the scheduler with its JavaScript thread. What the driver still uses goes to a thread that lives longer.
pub fn close(scheduler: &Scheduler) {
    for event in scheduler.held.take().into_iter().filter_map(|command| command.event) {
        event.pending.take();
    }
    for active in scheduler.in_flight.active_queues() {
        active.watched.borrow().iter().for_each(|event| event.pending.borrow_mut().finish = None);
    }
    drain(scheduler);
    let running: Vec<_> =
        scheduler.in_flight.queues.take().iter().flat_map(|active| active.watched.take()).collect();
    Event::abandon(running.iter().map(Rc::as_ref), scheduler.left_busy.take());
    for event in running {
        event.pending.take();
    }
}
