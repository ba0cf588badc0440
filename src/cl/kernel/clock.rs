//! Times the pieces of one launch by their ends, and says how large the next should be.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::pieces::Cutter;

pub struct Clock {
    /// The work-items for the next piece.
    pub size: f64,
    /// The work-items of the pieces that have ended.
    pub done: f64,
    /// How many pieces run at once. Those may end at the same moment, so the speed is the mean over that many ends.
    overlap: usize,
    /// The time and `done` at the latest ends, oldest first.
    ends: VecDeque<(Instant, f64)>,
    /// The same at the start and at the end of the first piece, whose time may include the driver's own preparations.
    began: Instant,
    first_end: Option<(Instant, f64)>,
    seconds_per_item: f64,
}

impl Clock {
    pub fn new(size: f64, overlap: usize) -> Self {
        let (ends, began) = (VecDeque::new(), Instant::now());
        Self { size, done: 0.0, overlap, ends, began, first_end: None, seconds_per_item: 0.0 }
    }

    /// Called when the first piece can begin.
    pub fn start(&mut self) {
        self.began = Instant::now();
        self.ends.push_back((self.began, 0.0));
    }

    pub fn expected(&self, items: f64) -> Duration {
        Duration::from_secs_f64(items * self.seconds_per_item)
    }

    pub fn note_end(&mut self, items: f64, cutter: &Cutter) {
        self.done += items;
        let now = (Instant::now(), self.done);
        self.first_end.get_or_insert(now);
        let (count, (since, done_before)) =
            (self.ends.len() as f64, self.ends.front().copied().unwrap_or(now));
        let (items, seconds) = ((self.done - done_before) / count, (now.0 - since).as_secs_f64() / count);
        // The short end of a row does not fill the device, and so says little about its speed.
        if 2.0 * items >= self.size || seconds > self.size * self.seconds_per_item {
            self.size = cutter.size_after(items, seconds);
            self.seconds_per_item = seconds / items;
        }
        self.ends.push_back(now);
        if self.ends.len() > self.overlap {
            self.ends.pop_front();
        }
    }

    /// The seconds that the launch needs, if all of it has run.
    pub fn whole_time(&self, cutter: &Cutter) -> Option<f64> {
        let (end, done) = self.ends.back().copied().filter(|_| self.done >= cutter.items())?;
        let (since, done_before) = self.first_end.filter(|first| first.1 < done).unwrap_or((self.began, 0.0));
        Some((end - since).as_secs_f64() * done / (done - done_before))
    }
}
