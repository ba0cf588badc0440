//! Events. One may exist before its command has reached the driver, or without a command at all.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use smallvec::SmallVec;

use super::command::{Finish, Hold};
use super::queue::Queue;
use super::watcher::{self, Watch};
use crate::cl::background::{self, Busy, Signal};
use crate::cl::callback::{self, Report, Token};
use crate::cl::driver::{call, create};
use crate::cl::error::{Error, Result};
use crate::cl::handle::{Handle, Keep, Kind};
use crate::cl::info::Subject;
use crate::cl::sys::*;

pub type Events = SmallVec<[Rc<Event>; 2]>;
type Listener = Box<dyn FnOnce(&Event, &Result<()>)>;

#[derive(Clone)]
pub(super) enum Stage {
    Held(Hold),
    Submitted,
    Ended(Result<()>),
}

/// What an event needs only until it ends.
#[derive(Default)]
pub(super) struct Pending {
    pub keep: Option<Keep>,
    pub finish: Option<Finish>,
    pub listeners: SmallVec<[Listener; 1]>,
    callback: Option<(Token, Arc<AtomicI32>)>,
    watch: Option<Arc<Watch>>,
}

pub struct Event {
    pub context: Arc<Handle>,
    pub queue: Option<Rc<Queue>>,
    pub kind: cl_command_type,
    pub(super) stage: RefCell<Stage>,
    pub(super) driver: OnceCell<Arc<Handle>>,
    /// Its place among the submitted commands.
    pub(super) sequence: Cell<u64>,
    pub(super) watched: Cell<bool>,
    /// Whether a caller will hear of its failure.
    pub(super) awaited: Cell<bool>,
    pub(super) traced: Cell<bool>,
    pub(super) pending: RefCell<Pending>,
    shown: OnceCell<Arc<Handle>>,
}

pub(super) fn status_of(event: &Handle) -> Result<cl_int> {
    Ok(Subject::Event(event.raw()).scalar::<4>(CL_EVENT_COMMAND_EXECUTION_STATUS)? as u32 as cl_int)
}

impl Event {
    fn new(context: Arc<Handle>, queue: Option<Rc<Queue>>, kind: cl_command_type, hold: Hold) -> Rc<Self> {
        Rc::new(Self {
            context,
            queue,
            kind,
            stage: RefCell::new(Stage::Held(hold)),
            driver: OnceCell::new(),
            sequence: Cell::new(0),
            watched: Cell::new(false),
            awaited: Cell::new(false),
            traced: Cell::new(false),
            pending: RefCell::default(),
            shown: OnceCell::new(),
        })
    }

    pub(super) fn of_command(queue: &Rc<Queue>, kind: cl_command_type) -> Rc<Self> {
        Self::new(queue.context.clone(), Some(queue.clone()), kind, Hold::Soon)
    }

    pub fn user(context: Arc<Handle>) -> Rc<Self> {
        Self::new(context, None, CL_COMMAND_USER, Hold::Gated)
    }

    /// The handle that the user sees, which never changes. An event that the driver does not know
    /// gets a completed user event to stand in for it.
    pub fn handle(&self) -> Result<&Arc<Handle>> {
        if let Some(handle) = self.shown.get() {
            return Ok(handle);
        }
        let handle = if let Some(handle) = self.driver.get() {
            handle.clone()
        } else {
            let made = Handle::new(
                create!(clCreateUserEvent(self.context.raw()))?,
                Kind::Event,
                self.context.clone(),
            );
            call!(clSetUserEventStatus(made.raw(), CL_COMPLETE))?;
            Arc::new(made)
        };
        Ok(self.shown.get_or_init(|| handle))
    }

    pub(super) fn stage(&self) -> Stage {
        self.stage.borrow().clone()
    }

    pub(super) fn hold(&self) -> Hold {
        match *self.stage.borrow() {
            Stage::Held(hold) => hold,
            Stage::Ended(Err(_)) => Hold::Failed,
            _ => Hold::No,
        }
    }

    pub(super) fn is_submitted(&self) -> bool {
        matches!(*self.stage.borrow(), Stage::Submitted)
    }

    pub fn has_ended(&self) -> bool {
        matches!(*self.stage.borrow(), Stage::Ended(_))
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(*self.stage.borrow(), Stage::Ended(Ok(())))
    }

    /// The driver's status. Drivers disagree on whether the query or the callback tells of a failure.
    pub(super) fn ask(&self) -> Result<cl_int> {
        let Some(handle) = self.driver.get() else { return Ok(CL_QUEUED) };
        let called = self.pending.borrow().callback.as_ref().map_or(0, |it| it.1.load(Ordering::SeqCst));
        let asked = status_of(handle)?;
        Ok(if called < 0 { called } else { asked })
    }

    /// Hands the memory that these commands use to a thread that frees it after their end, and is `busy` until then.
    pub(super) fn outlast<'a>(events: impl IntoIterator<Item = &'a Self>, busy: Option<Busy>) {
        let lent = |event: &Self| {
            let queue = event.queue.as_ref().map(|queue| queue.handle.clone());
            Some((event.driver.get()?.clone(), event.pending.borrow_mut().keep.take(), queue))
        };
        // If no thread can be had, this is leaked rather than freed under the driver.
        let lent = ManuallyDrop::new((events.into_iter().filter_map(lent).collect::<Vec<_>>(), busy));
        if !lent.0.is_empty() || lent.1.is_some() {
            let _ = background::spawn(move || {
                let (commands, _busy) = ManuallyDrop::into_inner(lent);
                for (event, _memory, _queue) in commands {
                    let raw = event.raw();
                    let _ = call!(clWaitForEvents(1, &raw const raw));
                }
            });
        }
    }

    /// Has `signal` raised at its end. Some drivers never call back, so the caller polls as well.
    pub(super) fn arm(&self, signal: &Arc<Signal>) {
        let is_armed = |pending: &Pending| pending.callback.is_some() || pending.watch.is_some();
        let Some(handle) = self.driver.get().filter(|_| !is_armed(&self.pending.borrow())) else { return };
        if !self.queue.as_ref().is_some_and(|queue| queue.quirks.has_slow_callbacks) {
            let (status, signal) = (Arc::new(AtomicI32::new(0)), signal.clone());
            let heard = status.clone();
            let token = Token::new(move |report| {
                if let Report::Status(status) = report {
                    heard.store(status, Ordering::SeqCst);
                }
                signal.raise();
            });
            // Wine's library refuses callbacks.
            if call!(clSetEventCallback(
                handle.raw(),
                CL_COMPLETE,
                Some(callback::on_event),
                token.user_data()
            ))
            .is_ok()
            {
                self.pending.borrow_mut().callback = Some((token, status));
                return;
            }
        }
        self.pending.borrow_mut().watch = Some(watcher::watch(handle.clone(), signal.clone()));
    }

    pub(super) fn end(&self, outcome: Result<()>) {
        let Pending { keep, finish, listeners, .. } = self.pending.take();
        let outcome = outcome.and_then(|()| finish.map_or(Ok(()), |finish| finish()));
        drop(keep);
        if let (Err(error), Some(queue)) = (&outcome, &self.queue) {
            *queue.unreported.borrow_mut() = (!self.awaited.get()).then(|| error.clone());
        }
        *self.stage.borrow_mut() = Stage::Ended(outcome.clone());
        for listener in listeners {
            listener(self, &outcome);
        }
    }

    /// How it ended. A failure then counts as reported.
    pub fn outcome(&self) -> Option<Result<()>> {
        let Stage::Ended(outcome) = self.stage() else { return None };
        if let (Err(_), Some(queue), false) = (&outcome, &self.queue, self.awaited.replace(true)) {
            queue.unreported.take();
        }
        Some(outcome)
    }

    /// When it was queued, submitted, started and ended, in nanoseconds.
    pub fn profile(&self) -> Result<[u64; 4]> {
        let profiled = self.traced.get() || self.queue.as_ref().is_some_and(|queue| queue.is_profiling());
        let Some(handle) = self.driver.get().filter(|_| profiled && self.has_succeeded()) else {
            return Err(Error::driver("clGetEventProfilingInfo", CL_PROFILING_INFO_NOT_AVAILABLE));
        };
        let time = |code| Subject::Profile(handle.raw()).scalar::<8>(code);
        Ok([
            time(CL_PROFILING_COMMAND_QUEUED)?,
            time(CL_PROFILING_COMMAND_SUBMIT)?,
            time(CL_PROFILING_COMMAND_START)?,
            time(CL_PROFILING_COMMAND_END)?,
        ])
    }
}
