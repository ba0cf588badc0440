//! The failures that have been found, and whether a caller has been told of each.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::cl::error::{Error, Result};

/// A ledger is tidied when its length reaches a power of two that is at least this.
const TIDIED_FROM: usize = 64;

static CLOCK: AtomicU64 = AtomicU64::new(1);

/// A moment that comes after all reports so far, and before all later ones. It is never 0.
pub fn now() -> u64 {
    CLOCK.load(Ordering::Relaxed)
}

/// How far a caller has been told. Commands are counted by their sequence numbers.
#[derive(Default)]
struct Reported {
    up_to: Cell<u64>,
    time: Cell<u64>,
}

impl Reported {
    fn extend(&self, sequence: u64) {
        if sequence > self.up_to.get() {
            self.up_to.set(sequence);
            self.time.set(CLOCK.fetch_add(1, Ordering::Relaxed));
        }
    }

    fn covers(&self, sequence: u64, moment: u64) -> bool {
        sequence <= self.up_to.get() && self.time.get() < moment
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Driver,
    /// The driver refused the command when its turn came, so it has written nothing, or only a part.
    Refusal,
    /// A check of the kernel with this id.
    Check(u32),
}

/// The failure of a command, and of those after it that took its result and failed in the same way. A loop that fails
/// a million times thus has one.
struct Failure {
    error: Error,
    source: Source,
    first: u64,
    last: Cell<u64>,
    reported: Reported,
    reported_by_queue: Rc<Reported>,
}

/// One command's share in a failure.
#[derive(Clone)]
pub struct Finding {
    failure: Rc<Failure>,
    sequence: u64,
}

impl Failure {
    fn was_reported(&self, sequence: u64, moment: u64) -> bool {
        self.reported.covers(sequence, moment) || self.reported_by_queue.covers(sequence, moment)
    }
}

impl Finding {
    pub fn error(&self) -> Error {
        self.failure.error.clone()
    }

    pub fn was_reported_before(&self, moment: u64) -> bool {
        self.failure.was_reported(self.sequence, moment)
    }

    pub fn is_reported(&self) -> bool {
        self.was_reported_before(u64::MAX)
    }

    pub fn is_refusal(&self) -> bool {
        self.failure.source == Source::Refusal
    }

    pub fn note_reported(&self) {
        self.failure.reported.extend(self.sequence);
    }

    /// Takes in another share of the same failure. Gives whether that was news, or `None` for a different failure.
    pub fn absorb(&mut self, other: &Self) -> Option<bool> {
        Rc::ptr_eq(&self.failure, &other.failure).then(|| {
            let is_news = other.sequence > self.sequence;
            self.sequence = self.sequence.max(other.sequence);
            is_news
        })
    }
}

/// The failures of one queue that its `finish` may still have to report.
#[derive(Default)]
pub struct Ledger {
    failures: RefCell<Vec<Rc<Failure>>>,
    reported: Rc<Reported>,
}

impl Ledger {
    /// Notes the failure of the command with this sequence number. `inherited` is what its inputs had.
    pub fn add(&self, error: Error, source: Source, sequence: u64, inherited: &[Finding]) -> Finding {
        // Only the latest share is continued, so that each share comes from all earlier ones, and reports them too.
        let is_continued = |earlier: &&Finding| {
            let Failure { source: own, last, reported_by_queue, .. } = &*earlier.failure;
            *own == source
                && Rc::ptr_eq(reported_by_queue, &self.reported)
                && earlier.sequence == last.get()
                && !earlier.is_reported()
        };
        if let Some(Finding { failure, .. }) = inherited.iter().find(is_continued) {
            failure.last.set(failure.last.get().max(sequence));
            return Finding { failure: failure.clone(), sequence };
        }
        self.tidy();
        let failure = Rc::new(Failure {
            error,
            source,
            first: sequence,
            last: Cell::new(sequence),
            reported: Reported::default(),
            reported_by_queue: self.reported.clone(),
        });
        self.failures.borrow_mut().push(failure.clone());
        Finding { failure, sequence }
    }

    /// Drops what has been reported. Among the failures that no memory has any more, only `finish` can report one, so
    /// the oldest is enough.
    fn tidy(&self) {
        let mut failures = self.failures.borrow_mut();
        if failures.len() >= TIDIED_FROM && failures.len().is_power_of_two() {
            let mut has_orphan = false;
            failures.retain(|it| {
                !it.was_reported(it.last.get(), u64::MAX)
                    && (Rc::strong_count(it) > 1 || !std::mem::replace(&mut has_orphan, true))
            });
        }
    }

    /// Fails with the first unreported failure among the commands up to `sequence`. All of those then count as reported.
    pub fn report(&self, sequence: u64) -> Result<()> {
        let mut failures = self.failures.borrow_mut();
        let is_due = |it: &&Rc<Failure>| {
            it.first <= sequence && !it.was_reported(it.last.get().min(sequence), u64::MAX)
        };
        let error = failures.iter().find(is_due).map(|it| it.error.clone());
        if error.is_some() {
            self.reported.extend(sequence);
        }
        failures.retain(|it| !it.was_reported(it.last.get(), u64::MAX));
        error.map_or(Ok(()), Err)
    }
}
