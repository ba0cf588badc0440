//! Records when each command of a context ran.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::cl::error::{Result, range_error, type_error};
use crate::cl::sys::*;

const MAX_COMMANDS: usize = 1_000_000;

/// A context's running trace, if it has one.
#[derive(Default)]
pub struct Tracer(RefCell<Option<Rc<Trace>>>);

impl Tracer {
    pub fn running(&self) -> Option<Rc<Trace>> {
        self.0.borrow().clone()
    }

    pub fn start(&self) -> Result<()> {
        if self.running().is_some() {
            return Err(type_error!("this context is being traced already; stop that trace first"));
        }
        *self.0.borrow_mut() = Some(Rc::default());
        Ok(())
    }

    pub fn stop(&self) -> Result<Rc<Trace>> {
        self.0.take().ok_or_else(|| type_error!("this context is not being traced"))
    }
}

pub struct TracedCommand {
    /// A kernel's name; empty for other commands.
    pub name: String,
    pub kind: cl_command_type,
    pub bytes: usize,
    /// The handle and the device of its queue, and whether that is the service queue.
    pub queue: usize,
    pub device: String,
    pub is_service: bool,
    /// When it was queued, submitted, started and ended; `None` if it failed.
    pub times: Option<[u64; 4]>,
}

type Done = Box<dyn FnOnce(Result<Vec<TracedCommand>>)>;

#[derive(Default)]
pub struct Trace {
    commands: RefCell<Vec<TracedCommand>>,
    unfinished: Cell<usize>,
    has_overflowed: Cell<bool>,
    done: Cell<Option<Done>>,
}

impl Trace {
    /// Adds a command, and gives the index for `finish`, unless the trace is full.
    pub(super) fn begin(&self, command: TracedCommand) -> Option<usize> {
        let mut commands = self.commands.borrow_mut();
        if commands.len() == MAX_COMMANDS {
            self.has_overflowed.set(true);
            return None;
        }
        commands.push(command);
        self.unfinished.set(self.unfinished.get() + 1);
        Some(commands.len() - 1)
    }

    pub(super) fn finish(&self, index: usize, times: Option<[u64; 4]>) {
        if let Some(command) = self.commands.borrow_mut().get_mut(index) {
            command.times = times;
        }
        self.unfinished.set(self.unfinished.get() - 1);
        self.deliver_if_complete();
    }

    /// Calls `done` with the commands once all of them have ended, well or not.
    pub fn when_complete(&self, done: impl FnOnce(Result<Vec<TracedCommand>>) + 'static) {
        self.done.set(Some(Box::new(done)));
        self.deliver_if_complete();
    }

    fn deliver_if_complete(&self) {
        let Some(done) = (self.unfinished.get() == 0).then(|| self.done.take()).flatten() else { return };
        done(if self.has_overflowed.get() {
            Err(range_error!("a trace holds at most {MAX_COMMANDS} commands; trace a shorter stretch"))
        } else {
            Ok(self.commands.take())
        });
    }
}
