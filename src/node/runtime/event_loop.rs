//! What the runtime does at the end of each call, and in its turns of the event loop.
//!
//! A promise is served first from a microtask, then from turns of the event loop, and at last by the driver's
//! callback. Alarms stand in for timers, and the channel keeps the process alive meanwhile.

use std::time::{Duration, Instant};

use super::state::Js;
use crate::cl::error::Result;
use crate::cl::exec::waiting::{self, NextTurn};
use crate::cl::threads::alarm;

/// After this long in microtasks, timers and I/O get their turn.
const MAX_BURST: Duration = Duration::from_millis(1);
/// Some drivers never call back for a failed command, so pending work is looked at this often regardless.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Staging memory is given back after one to two of these without a transfer.
const TRIM_INTERVAL: Duration = Duration::from_secs(1);

pub fn request_turn(js: Js) -> Result<()> {
    if !js.turns.is_requested.get() {
        js.call(|host| &host.request_turn, ())?;
        js.turns.is_requested.set(true);
    }
    Ok(())
}

/// Has a new promise polled from a microtask, unless microtasks have kept the event loop waiting for too long.
pub fn request_spin(js: Js) -> Result<()> {
    if js.turns.last.get().elapsed() < MAX_BURST { js.call(|host| &host.request_spin, ()) } else { Ok(()) }
}

/// Settles the promises that a call has completed, and sees that the work which it has left gets a turn.
pub fn end_call(js: Js) -> Result<()> {
    js.channel.run_completions(js.env());
    js.slots.pressure.report(js.env());
    if js.scheduler.has_work() || js.scheduler.has_fresh_loss.get() { request_turn(js) } else { Ok(()) }
}

pub fn turn(js: Js) -> Result<()> {
    js.turns.is_requested.set(false);
    js.scheduler.signal.lower();
    js.scheduler.has_fresh_loss.set(false);
    let began = Instant::now();
    // A poller may add others, so the list is not borrowed while they run.
    let mut pollers = js.channel.pollers.take();
    pollers.retain_mut(|poller| !(poller.poll)(js.env()).unwrap_or(true));
    js.channel.pollers.borrow_mut().splice(..0, pollers);
    let next = waiting::turn(&js.scheduler);
    js.turns.last.set(Instant::now());
    js.channel.run_completions(js.env());
    match next {
        _ if js.scheduler.has_fresh_loss.get() => request_turn(js)?,
        NextTurn::AtOnce => request_turn(js)?,
        NextTurn::NotNeeded => js.slots.pressure.note_idle_device(),
        NextTurn::WhenSignalled => {}
    }
    plan_ahead(js, next != NextTurn::NotNeeded, began)
}

/// Keeps the process alive while anything is pending, and sets the alarm for the next turn that is due.
fn plan_ahead(js: Js, has_commands: bool, turn_began: Instant) -> Result<()> {
    let (pollers, now) = (js.channel.pollers.borrow(), Instant::now());
    let is_pending = has_commands || pollers.iter().any(|poller| poller.keeps_alive);
    js.channel.keep_process_alive(js.env(), is_pending);
    let routine = if is_pending { Some(now + POLL_INTERVAL) } else { trim_pools(js, now) };
    let due = pollers.iter().filter_map(|poller| poller.deadline).chain(routine).min();
    let alarm = js.turns.alarm.get();
    if let Some(due) = due.filter(|due| alarm <= turn_began || *due < alarm) {
        alarm::set(&js.scheduler.signal, due)?;
        js.turns.alarm.set(due);
    }
    Ok(())
}

/// Gives back the staging memory that no transfer has used for a while, and says when to look again.
fn trim_pools(js: Js, now: Instant) -> Option<Instant> {
    let (pools, next_trim) = (js.pools(), &js.turns.next_trim);
    if next_trim.get().is_some_and(|time| time <= now) {
        next_trim.set(None);
        for pool in &pools {
            pool.trim_if_unused();
        }
    }
    if next_trim.get().is_none() && pools.iter().any(|pool| pool.size() > 0) {
        next_trim.set(Some(now + TRIM_INTERVAL));
    }
    next_trim.get()
}
