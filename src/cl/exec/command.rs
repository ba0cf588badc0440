//! What a command consists of, and whether it may go to the driver now.

use std::rc::Rc;
use std::sync::Arc;

use opencl3::command_queue::CommandQueue;

use super::control::Control;
use super::event::{Events, Finish, Stage};
use super::hold::{Hold, Holds};
use super::queue::Queue;
use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::owned::{EventHandle, KeepAlive, Owned};
use crate::cl::sys::*;
use crate::cl::verdict::origin::Origin;
use crate::cl::verdict::probes::Probe;

/// Where a command stands among the others: its queue, and the events that it waits for.
#[derive(Clone)]
pub struct Order {
    pub queue: Rc<Queue>,
    pub waits: Events,
}

impl Order {
    pub fn on(queue: Rc<Queue>) -> Self {
        Self { queue, waits: Events::new() }
    }

    /// Whether a command would go to the driver at once.
    pub fn is_clear(&self) -> bool {
        self.hold(CL_COMMAND_USER) == Hold::No
    }

    /// Whether a command would be held, but only behind work that ends by itself.
    pub fn waits_briefly(&self) -> bool {
        self.hold(CL_COMMAND_USER) == Hold::Soon
    }

    /// A command that waits for another queue depends on that queue's earlier work, and so on its failures.
    pub fn inherit_failures(&self) {
        self.waits.iter().for_each(|event| event.pass_on_failures(&self.queue));
    }

    /// Whether no later command of the queue may overtake a command of this kind.
    pub(super) fn blocks(&self, kind: cl_command_type) -> bool {
        self.queue.is_in_order() || kind == CL_COMMAND_BARRIER
    }

    /// The hold that earlier commands of the queue put on this one.
    pub(super) fn behind(&self, holds: Holds, kind: cl_command_type) -> Hold {
        let waits_for_all = matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && self.waits.is_empty();
        if waits_for_all { holds.any } else { holds.blocking }
    }

    pub(super) fn hold(&self, kind: cl_command_type) -> Hold {
        if self.queue.health().loss().is_some() {
            return Hold::Failed;
        }
        self.waits.iter().map(|event| event.hold()).fold(self.behind(self.queue.holds.get(), kind), Hold::max)
    }

    /// The error of a command whose predecessor failed, or whose context is lost.
    pub(super) fn failure(&self) -> Error {
        if let Some(loss) = self.queue.health().loss() {
            return loss.clone();
        }
        let status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        let cause = self.waits.iter().find_map(|event| match event.stage() {
            Stage::Ended(Err(Error::Driver { status: found, cause, .. })) if found == status => Some(cause),
            Stage::Ended(Err(error)) => Some(format!("it waits for an event that failed ({error})")),
            _ => None,
        });
        let cause = cause.unwrap_or_else(|| "an earlier command of its queue failed".into());
        Error::because("clWaitForEvents", status, cause)
    }
}

/// Whether a command gets an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Track {
    /// No event, which is the fastest.
    No,
    /// An event for the caller.
    Event,
    /// An event that the scheduler watches, because something has to happen at its end.
    Watch,
}

/// What the scheduler and traces need to know about a command.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub kind: cl_command_type,
    pub track: Track,
    /// A kernel's name.
    pub name: &'a str,
    pub bytes: usize,
    /// Once this is cancelled, the command no longer waits for its events.
    pub control: Option<&'a Arc<Control>>,
}

impl Label<'_> {
    pub fn new(kind: cl_command_type, track: Track, bytes: usize) -> Self {
        Self { kind, track, name: "", bytes, control: None }
    }
}

/// Hands a command to the driver. It gives `None` to be asked again later, if it lacks something that the end
/// of another command will bring.
pub type Task<'a> = dyn FnMut(&Submit) -> Result<Option<Submitted>> + 'a;

/// What a task needs for its `clEnqueue*` call. The events in `waits` stay alive for as long as this is borrowed.
pub struct Submit<'a> {
    /// The driver's queue that `owner` uses at present.
    pub queue: &'a CommandQueue,
    pub waits: &'a [cl_event],
    pub wants_event: bool,
    pub is_traced: bool,
    pub owner: &'a Queue,
    /// The sequence number that the command will have.
    pub sequence: u64,
}

impl Submit<'_> {
    /// Takes over the event of a command that was just enqueued.
    pub fn own(&self, event: opencl3::event::Event) -> Submitted {
        Submitted { event: Some(Owned::new(event, self.owner.context.clone())), ..Submitted::default() }
    }

    pub fn marker(&self) -> Result<Submitted> {
        // SAFETY: the events in `waits` are alive.
        let event = call!(clEnqueueMarkerWithWaitList, unsafe {
            self.queue.enqueue_marker_with_wait_list(self.waits)
        });
        Ok(self.own(event?))
    }

    pub fn barrier(&self) -> Result<Submitted> {
        // SAFETY: the events in `waits` are alive.
        let event = call!(clEnqueueBarrierWithWaitList, unsafe {
            self.queue.enqueue_barrier_with_wait_list(self.waits)
        });
        Ok(self.own(event?))
    }
}

/// A command that the driver has accepted. `borrowed` and `finish` need `Track::Watch`.
#[derive(Default)]
pub struct Submitted {
    pub event: Option<EventHandle>,
    /// Memory that the driver uses until the command ends.
    pub borrowed: Vec<KeepAlive>,
    /// Runs once the command has succeeded.
    pub finish: Option<Finish>,
    pub probe: Option<Probe>,
    /// For a command that has been left out, and so has no probe: the origin of what it should have written.
    pub origin: Option<Rc<Origin>>,
    /// For a launch in several pieces, the event of the first. `event` is that of the last.
    pub first_piece: Option<EventHandle>,
    /// The read of a record that is not among the queue's own.
    pub record_read: Option<Arc<EventHandle>>,
}
