//! Finds out how a queue's launches, fills and copies went, from their events and from their records of checks.
//!
//! Nothing waits for these events. They are looked at once a later command of the queue has ended.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use super::findings::{Ledger, Source};
use super::origin::Ticket;
use super::records::{Record, Records};
use crate::cl::error::Result;
use crate::cl::owned::EventHandle;
use crate::cl::status;

/// What a command hands over if it may fail without anyone waiting for it.
pub struct Probe {
    pub ticket: Ticket,
    pub record: Option<Record>,
}

struct Open {
    probe: Probe,
    sequence: u64,
    event: Option<Arc<EventHandle>>,
}

impl Open {
    /// How the command went and what says so, or `None` until that is known.
    fn outcome(&self, is_due: bool) -> Option<(Result<()>, Source)> {
        let ran = self.event.as_ref().map_or(Some(Ok(())), |event| status::outcome_of(event, is_due))?;
        match (&ran, &self.probe.record) {
            (Ok(()), Some(record)) => Some((record.outcome(is_due)?, Source::Check(record.checks.id))),
            _ => Some((ran, Source::Driver)),
        }
    }
}

#[derive(Default)]
pub struct Probes {
    /// The commands whose outcome is not known yet, oldest first.
    open: RefCell<VecDeque<Open>>,
    /// On an in-order queue, the sequence number of the latest command that is known to be complete.
    completed: Cell<u64>,
    pub records: RefCell<Records>,
    pub ledger: Ledger,
}

impl Probes {
    /// Takes the probe of a command that the driver has just accepted.
    pub fn add(&self, probe: Probe, sequence: u64, event: Option<Arc<EventHandle>>) {
        if let Some(record) = &probe.record {
            self.records.borrow_mut().commit(record);
        }
        self.open.borrow_mut().push_back(Open { probe, sequence, event });
    }

    pub fn note_complete(&self, sequence: u64) {
        self.completed.set(self.completed.get().max(sequence));
    }

    /// Gives whether the command's outcome is known. A failure then goes to its origin.
    fn conclude(&self, command: &Open) -> bool {
        let Some((outcome, source)) = command.outcome(command.sequence <= self.completed.get()) else {
            return false;
        };
        if let Err(error) = outcome {
            command.probe.ticket.origin().fail(&self.ledger, error, source, command.sequence);
        }
        true
    }

    /// Concludes the commands that have ended. It never waits for one that is still running.
    pub fn sweep(&self, is_in_order: bool) {
        let mut open = self.open.borrow_mut();
        if is_in_order {
            while open.front().is_some_and(|command| self.conclude(command)) {
                open.pop_front();
            }
        } else {
            open.retain(|command| !self.conclude(command));
        }
        if open.is_empty() {
            self.records.borrow_mut().trim();
        }
    }
}
