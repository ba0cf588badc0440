//! The failures of a queue's commands that no caller has heard of. A later wait reports them, so that missing work
//! is never taken for a result.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::cl::error::{Error, Result};

/// What made a command fail. A caller who hears of one failure has heard of all with the same cause on that queue.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Cause {
    #[default]
    Driver,
    /// The command was held, and failed in the scheduler's pass with this number.
    Held(u64),
    /// The command ran, but its last step failed, as when a read's array has been detached.
    LastStep,
}

struct Unheard {
    error: Error,
    cause: Cause,
    /// How many had been added before it.
    position: u64,
    /// The other queues that it has been passed on to.
    heirs: Vec<Weak<Failures>>,
}

#[derive(Default)]
pub struct Failures {
    unheard: RefCell<Vec<Unheard>>,
    added: Cell<u64>,
}

impl Failures {
    /// A command notes this when it is enqueued. The failures that it comes after have a lower position.
    pub(super) fn position(&self) -> u64 {
        self.added.get()
    }

    pub(super) fn add(&self, error: Error, cause: Cause) {
        let mut unheard = self.unheard.borrow_mut();
        if unheard.iter().all(|known| known.cause != cause) {
            let position = self.added.replace(self.added.get() + 1);
            unheard.push(Unheard { error, cause, position, heirs: Vec::new() });
        }
    }

    pub(super) fn note_heard(&self, cause: Cause) {
        self.unheard.borrow_mut().retain(|known| known.cause != cause);
    }

    /// Fails, once, with the first of the failures before `position`.
    pub(super) fn report_before(&self, position: u64) -> Result<()> {
        let mut unheard = self.unheard.borrow_mut();
        let count = unheard.partition_point(|known| known.position < position);
        unheard.drain(..count).next().map_or(Ok(()), |first| Err(first.error))
    }

    pub fn report(&self) -> Result<()> {
        self.report_before(u64::MAX)
    }

    /// Gives the failures before `position` to the queue of a command that depends on that position, once.
    pub(super) fn pass_on(self: &Rc<Self>, position: u64, heir: &Rc<Self>) {
        if Rc::ptr_eq(self, heir) {
            return;
        }
        for known in self.unheard.borrow_mut().iter_mut().filter(|known| known.position < position) {
            if known.heirs.iter().all(|other| other.as_ptr() != Rc::as_ptr(heir)) {
                known.heirs.push(Rc::downgrade(heir));
                heir.add(known.error.clone(), known.cause);
            }
        }
    }
}
