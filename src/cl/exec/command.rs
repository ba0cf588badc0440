//! What a command consists of, and whether it may go to the driver now.

use std::rc::Rc;
use std::sync::Arc;

use super::event::{Event, Events, Stage};
use super::queue::Queue;
use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::handle::Keep;
use crate::cl::sys::*;

/// Why something cannot go to the driver yet, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Hold {
    #[default]
    No,
    /// It waits for work that ends by itself.
    Soon,
    /// It waits, directly or not, for a user event.
    Gated,
    Failed,
}

/// The strongest holds among a queue's held commands.
#[derive(Clone, Copy, Default)]
pub struct Holds {
    /// Of all of them; markers and barriers wait for these.
    pub any: Hold,
    /// Of those that nothing may overtake.
    pub blocking: Hold,
}

impl Holds {
    pub fn with(self, hold: Hold, blocks: bool) -> Self {
        Self {
            any: self.any.max(hold),
            blocking: if blocks { self.blocking.max(hold) } else { self.blocking },
        }
    }
}

/// A command's place: its queue, and the events that it waits for.
#[derive(Clone)]
pub struct Order {
    pub queue: Rc<Queue>,
    pub waits: Events,
}

impl Order {
    pub fn on(queue: Rc<Queue>) -> Self {
        Self { queue, waits: Events::new() }
    }

    pub(super) fn blocks(&self, kind: cl_command_type) -> bool {
        self.queue.is_in_order() || kind == CL_COMMAND_BARRIER
    }

    /// The hold that earlier commands of the queue put on this one.
    pub(super) fn behind(&self, holds: Holds, kind: cl_command_type) -> Hold {
        let waits_for_all = matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && self.waits.is_empty();
        if waits_for_all { holds.any } else { holds.blocking }
    }

    pub(super) fn hold(&self, kind: cl_command_type) -> Hold {
        self.waits.iter().map(|event| event.hold()).fold(self.behind(self.queue.holds.get(), kind), Hold::max)
    }

    /// The error of a command whose predecessor failed.
    pub(super) fn failure(&self) -> Error {
        let status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        let cause = self.waits.iter().find_map(|event| match event.stage() {
            Stage::Ended(Err(Error::Driver { status: found, cause, .. })) if found == status => Some(cause),
            Stage::Ended(Err(error)) => Some(format!("it waits for an event that failed ({error})")),
            _ => None,
        });
        Error::because(
            "clWaitForEvents",
            status,
            cause.unwrap_or_else(|| "an earlier command of its queue failed".into()),
        )
    }
}

/// What becomes of a command's event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Track {
    /// None is made, which is the fastest.
    No,
    /// It goes to the caller.
    Event,
    /// It is also watched, because something has to happen at its end.
    Watch,
}

#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub kind: cl_command_type,
    pub track: Track,
    /// A kernel's name, for traces.
    pub name: &'a str,
    pub bytes: usize,
}

impl Label<'_> {
    pub fn new(kind: cl_command_type, track: Track, bytes: usize) -> Self {
        Self { kind, track, name: "", bytes }
    }
}

/// The arguments that every `clEnqueue*` function has.
pub struct Submit {
    pub queue: cl_command_queue,
    pub count: cl_uint,
    pub waits: *const cl_event,
    pub event: *mut cl_event,
    pub is_traced: bool,
}

impl Submit {
    pub fn mark(&self) -> Result<()> {
        call!(clEnqueueMarkerWithWaitList(self.queue, self.count, self.waits, self.event))
    }
}

pub type Finish = Box<dyn FnOnce() -> Result<()>>;

/// What a command's task answers when asked to enqueue it.
pub enum Step {
    /// Not yet: it lacks something that the end of another command will bring.
    Later,
    Enqueued,
    /// The driver uses this memory until the command ends, and then the function runs. Needs `Track::Watch`.
    Borrowing(Keep, Option<Finish>),
}

impl Step {
    /// The answer of a command that was enqueued, and that uses `borrowed`, if anything, until it ends.
    pub fn borrowing(borrowed: Vec<Keep>) -> Self {
        if borrowed.is_empty() { Self::Enqueued } else { Self::Borrowing(Arc::new(borrowed), None) }
    }
}

pub(super) type Task = dyn FnMut(&Submit) -> Result<Step>;

pub(super) struct Held {
    pub order: Order,
    pub kind: cl_command_type,
    pub event: Option<Rc<Event>>,
    pub task: Box<Task>,
}
