//! Runs one launch as many short ones, each flushed by itself, so that no watchdog strikes and the launch can be cancelled.
//!
//! A thread of its own sends each piece when the last has ended. So the times are exact, and the device stays at work
//! whatever JavaScript is doing.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::control::Control;
use super::parcel::ParcelKernel;
use super::pieces::{Cutter, items_in};
use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::exec::errands::Flags;
use crate::cl::owned::{EventHandle, KeepAlive, Owned, QueueHandle};
use crate::cl::raw;
use crate::cl::status;
use crate::cl::sys::*;
use crate::cl::threads::background::Signal;

const SHORTEST_NAP: Duration = Duration::from_micros(20);
const LONGEST_NAP: Duration = Duration::from_millis(2);
/// Progress is announced at most about once for each frame of a screen.
const NEWS_INTERVAL: Duration = Duration::from_millis(16);

/// A launch whose kernel has all its arguments.
pub struct Split {
    pub kernel: Arc<ParcelKernel>,
    /// The objects among the kernel's arguments.
    pub objects: Vec<KeepAlive>,
    pub queue: Arc<QueueHandle>,
    pub cutter: Cutter,
    pub control: Option<Arc<Control>>,
    pub signal: Arc<Signal>,
}

/// A piece that the driver has.
pub struct Piece {
    event: EventHandle,
    items: f64,
}

/// How a split launch has ended.
pub struct Ending {
    pub first: Option<EventHandle>,
    /// The event of the last piece that ran, which may have failed.
    pub last: EventHandle,
    /// The time that the whole launch needs, if all of it ran.
    pub seconds: Option<f64>,
}

/// Waits for an event, and says whether it has succeeded. Waiting in the driver would spin a core on NVIDIA, and might
/// never end on a lost device. The naps get shorter toward the `expected` end.
fn wait_for(event: &EventHandle, expected: Duration, flags: &Flags) -> Result<bool> {
    let start = Instant::now();
    loop {
        match status::status_of(event)? {
            status if status <= CL_COMPLETE => return Ok(status == CL_COMPLETE),
            _ if flags.is_abandoned() && start.elapsed() > expected + Duration::from_secs(2) => {
                return Err(Error::Internal("a launch was abandoned".into()));
            }
            _ => {}
        }
        let elapsed = start.elapsed();
        let nap = (expected.saturating_sub(elapsed) / 16).max(elapsed / 256);
        std::thread::sleep(nap.clamp(SHORTEST_NAP, LONGEST_NAP));
    }
}

impl Split {
    /// Enqueues the next piece, if any is left.
    pub fn enqueue(&mut self, items: f64, waits: &[cl_event]) -> Result<Option<Piece>> {
        let Some(range) = self.cutter.cut(items) else { return Ok(None) };
        // SAFETY: `objects` keeps the kernel's objects alive, and the caller the events.
        let event = unsafe { raw::enqueue_kernel(&self.queue, &self.kernel.lock(), &range, waits, true) }?;
        Ok(event.map(|event| Piece {
            event: Owned::new(event, self.queue.clone()),
            items: items_in(range.global),
        }))
    }

    /// Runs the rest of the launch. `start` is a marker that ends when the `piece` that was enqueued first can begin.
    pub fn run(mut self, start: &EventHandle, piece: Piece, flags: &Flags) -> Result<Ending> {
        let ending = self.run_pieces(start, piece, flags);
        if ending.is_err() {
            // A piece may still be running, and no driver holds all kinds of arguments for it.
            std::mem::forget(std::mem::take(&mut self.objects));
        }
        ending
    }

    fn run_pieces(&mut self, start: &EventHandle, mut piece: Piece, flags: &Flags) -> Result<Ending> {
        call!(clFlush, self.queue.flush())?;
        wait_for(start, Duration::ZERO, flags)?;
        let (mut first, mut expected, mut last_news) = (None, Duration::ZERO, Instant::now());
        // The work-items and the seconds of all pieces but the first, whose time may include the driver's own preparations.
        let (mut done, mut timed_items, mut timed_seconds) = (0.0, 0.0, 0.0);
        let mut size = piece.items;
        loop {
            let began = Instant::now();
            call!(clFlush, self.queue.flush())?;
            let has_succeeded = wait_for(&piece.event, expected, flags)?;
            let seconds = began.elapsed().as_secs_f64();
            if !has_succeeded
                || flags.is_abandoned()
                || self.control.as_ref().is_some_and(|it| it.is_cancelled())
            {
                return Ok(Ending { first, last: piece.event, seconds: None });
            }
            done += piece.items;
            if first.is_some() || done >= self.cutter.items() {
                timed_items += piece.items;
                timed_seconds += seconds;
            }
            self.announce(done, &mut last_news);
            // The short end of a row does not fill the device, and so says little about its speed.
            if 2.0 * piece.items >= size || seconds > expected.as_secs_f64() {
                size = self.cutter.size_after(piece.items, seconds);
                expected = Duration::from_secs_f64(seconds * size / piece.items);
            }
            let Some(next) = self.enqueue(size, &[])? else {
                let seconds = Some(timed_seconds * done / timed_items);
                return Ok(Ending { first, last: piece.event, seconds });
            };
            first.get_or_insert(std::mem::replace(&mut piece, next).event);
        }
    }

    fn announce(&self, done: f64, last_news: &mut Instant) {
        if let Some(control) = self.control.as_ref().filter(|_| last_news.elapsed() > NEWS_INTERVAL) {
            control.done.store(done as u64, Ordering::SeqCst);
            self.signal.raise();
            *last_news = Instant::now();
        }
    }
}
