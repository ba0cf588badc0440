//! Runs one launch as many short ones, each flushed by itself, so that no watchdog strikes and the launch can be cancelled.
//!
//! A thread of its own sends each piece when an earlier one has ended. So the times are exact, and the device stays at work
//! whatever JavaScript is doing.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::parcel::ParcelKernel;
use super::pieces::{Cutter, items_in};
use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::exec::control::Control;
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
    /// The launch's own queue, and maybe a second. Pieces then take turns on the two, so that the next one fills the compute
    /// units that the slowest work-items of a piece leave idle.
    pub queues: Vec<Arc<QueueHandle>>,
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
            // By the specification, only a wait makes the command's writes visible on other queues.
            CL_COMPLETE => return call!(clWaitForEvents, event.wait()).map(|()| true),
            ..CL_COMPLETE => return Ok(false),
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
    /// Enqueues the next piece, if any is left. `turn` counts the earlier ones.
    pub fn enqueue(&mut self, turn: usize, items: f64, waits: &[cl_event]) -> Result<Option<Piece>> {
        let (Some(queue), Some(range)) = (self.queues.iter().cycle().nth(turn), self.cutter.cut(items))
        else {
            return Ok(None);
        };
        // SAFETY: `objects` keeps the kernel's objects alive, and the caller the events.
        let event = unsafe { raw::enqueue_kernel(queue, &self.kernel.lock(), &range, waits, true) }?;
        let items = items_in(range.global);
        Ok(event.map(|event| Piece { event: Owned::new(event, queue.clone()), items }))
    }

    fn flush(&self) -> Result<()> {
        self.queues.iter().try_for_each(|queue| call!(clFlush, queue.flush()))
    }

    /// Runs the rest of the launch. `start` is a marker that ends when the `first` piece can begin.
    pub fn run(mut self, start: &EventHandle, first: Piece, flags: &Flags) -> Result<Ending> {
        let mut running = VecDeque::new();
        let ending = self.run_pieces(start, first, &mut running, flags);
        // Nothing that follows the launch may begin while a piece is still running.
        let _ = self.flush();
        let has_ended = running.iter().all(|piece| wait_for(&piece.event, Duration::ZERO, flags).is_ok());
        if !has_ended {
            // A piece may still be using the objects, so they are leaked on purpose.
            std::mem::forget(std::mem::take(&mut self.objects));
        }
        ending
    }

    /// `running` has the pieces that have not been seen to end.
    fn run_pieces(
        &mut self,
        start: &EventHandle,
        first: Piece,
        running: &mut VecDeque<Piece>,
        flags: &Flags,
    ) -> Result<Ending> {
        let mut clock = Clock::new(first.items, self.queues.len());
        running.push_back(first);
        self.flush()?;
        wait_for(start, Duration::ZERO, flags)?;
        clock.start();
        let (mut first, mut last) = (None, None);
        let (mut turn, mut last_news) = (1, Instant::now());
        while let Some(piece) = running.front() {
            let has_succeeded = wait_for(&piece.event, clock.expected(piece.items), flags)?;
            clock.note_end(piece.items, &self.cutter);
            first = first.or(last.take());
            last = running.pop_front().map(|piece| piece.event);
            if !has_succeeded
                || flags.is_abandoned()
                || self.control.as_ref().is_some_and(|it| it.is_cancelled())
            {
                break;
            }
            self.announce(clock.done, &mut last_news);
            while running.len() < self.queues.len()
                && let Some(next) = self.enqueue(turn, clock.size, &[])?
            {
                running.push_back(next);
                turn = (turn + 1) % self.queues.len();
            }
            self.flush()?;
        }
        let last = last.ok_or_else(|| Error::Internal("a launch had no pieces".into()))?;
        Ok(Ending { first, last, seconds: clock.whole_time(&self.cutter) })
    }

    fn announce(&self, done: f64, last_news: &mut Instant) {
        if let Some(control) = self.control.as_ref().filter(|_| last_news.elapsed() > NEWS_INTERVAL) {
            control.done.store(done as u64, Ordering::SeqCst);
            self.signal.raise();
            *last_news = Instant::now();
        }
    }
}
