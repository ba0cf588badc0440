//! What a wait has to ask, once its own commands have succeeded, before it may call that a success.

use std::rc::Rc;
use std::sync::Arc;

use super::control::Control;
use super::event::Event;
use super::scheduler::Scheduler;
use crate::cl::error::Result;
use crate::cl::sys::*;
use crate::cl::verdict::findings::Finding;
use crate::cl::verdict::marks::{Footprint, Sighting};

#[derive(Default)]
pub struct Inquiry {
    sightings: Vec<Sighting>,
    keeps_marks: bool,
    event: Option<Rc<Event>>,
    control: Option<Arc<Control>>,
}

impl Inquiry {
    /// Asks whether the memory, as it is now in the order of the calls, was made by commands that all succeeded.
    pub fn of_memory(footprint: &Footprint) -> Self {
        Self { sightings: footprint.sightings(), ..Self::default() }
    }

    /// Asks about the event's own command. For a marker or a barrier, it asks about all earlier commands of the queue
    /// whose failure nothing has reported.
    pub fn of_event(event: Option<Rc<Event>>) -> Self {
        Self { event, ..Self::default() }
    }

    /// Asks both about a launch and about all the memory that it was given. Nobody hears the answer about a cancelled run, so
    /// its failures are left for a later wait.
    pub fn of_run(footprint: &Footprint, event: Option<Rc<Event>>, control: Option<&Arc<Control>>) -> Self {
        Self { event, control: control.cloned(), ..Self::of_memory(footprint) }
    }

    /// What is left of the inquiry in the scheduler's present mode. A quiet wait leaves all to the user's own waits.
    pub fn in_mode_of(self, scheduler: &Scheduler) -> Self {
        if scheduler.is_quiet.get() {
            Self::default()
        } else {
            Self { keeps_marks: scheduler.keeps_marks.get(), ..self }
        }
    }

    /// Fails if the answer is bad. The marks that led to that are removed, so the next read of their memory succeeds.
    pub fn report(self, scheduler: &Scheduler) -> Result<()> {
        let is_cancelled = self.control.is_some_and(|control| control.is_cancelled());
        if is_cancelled || (self.sightings.is_empty() && self.event.is_none()) {
            return Ok(());
        }
        scheduler.in_flight.sweep_probes();
        let mut findings = Vec::new();
        for sighting in &self.sightings {
            let found = sighting.origin.findings();
            if !found.is_empty() && !self.keeps_marks {
                sighting.erase();
            }
            findings.extend(found);
        }
        let first = findings.iter().find(|finding| !finding.is_reported()).or(findings.first());
        let of_memory = first.map(Finding::error).map_or(Ok(()), Err);
        findings.iter().for_each(Finding::note_reported);
        of_memory.and(self.event.as_deref().map_or(Ok(()), report_event))
    }
}

fn report_event(event: &Event) -> Result<()> {
    match (&event.queue, event.kind) {
        (Some(queue), CL_COMMAND_MARKER | CL_COMMAND_BARRIER) => {
            queue.probes.ledger.report(event.sequence.get())
        }
        _ => event.origin.get().map_or(Ok(()), |origin| origin.report_own()),
    }
}
