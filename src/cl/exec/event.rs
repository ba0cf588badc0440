//! Events. An event may exist before its command has reached the driver, or without any command.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use once_cell::unsync::OnceCell;
use smallvec::SmallVec;

use super::failures::Cause;
use super::hold::Hold;
use super::queue::Queue;
use super::watcher::{self, Watch};
use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::owned::{ContextHandle, EventHandle, KeepAlive};
use crate::cl::sys::*;
use crate::cl::threads::background::{Busy, Signal};
use crate::cl::threads::callback::{self, Report, Token};
use crate::cl::verdict::findings::Source;
use crate::cl::verdict::origin::Origin;
use crate::cl::{raw, status};

pub type Events = SmallVec<[Rc<Event>; 2]>;
/// The last step of a command, such as copying a read's data to where the caller wants it.
pub type Finish = Box<dyn FnOnce() -> Result<()>>;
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
    pub borrowed: Vec<KeepAlive>,
    pub finish: Option<Finish>,
    pub listeners: SmallVec<[Listener; 1]>,
    /// The registration of the driver's callback, and the status that the callback reported.
    callback: Option<(Token, Arc<AtomicI32>)>,
    watch: Option<Arc<Watch>>,
}

pub struct Event {
    pub context: Arc<ContextHandle>,
    /// A user event has no queue.
    pub queue: Option<Rc<Queue>>,
    pub kind: cl_command_type,
    pub(super) stage: RefCell<Stage>,
    /// The driver's event, once the command has been submitted. If records of checks are read right after the command,
    /// this is the event of that read, so that whatever follows the command also follows the read.
    pub(super) driver: OnceCell<Arc<EventHandle>>,
    /// The command's own event, if `driver` is that of a read.
    pub(super) displaced: OnceCell<Arc<EventHandle>>,
    /// For a launch in several pieces, the event of the first, which tells when the launch began.
    pub(super) first_piece: OnceCell<EventHandle>,
    /// The origin of what the command writes, if it has a probe.
    pub(super) origin: OnceCell<Rc<Origin>>,
    /// The position of its command among all that this thread has submitted.
    pub(super) sequence: Cell<u64>,
    pub(super) is_watched: Cell<bool>,
    /// Whether a caller will hear of its failure.
    pub(super) is_awaited: Cell<bool>,
    /// Whether the driver gave it a failure as its status, which says nothing about the rest of the queue.
    pub(super) has_failed_itself: Cell<bool>,
    pub(super) cause: Cell<Cause>,
    /// The event's place among the failures of its queue.
    failure_position: u64,
    pub(super) is_traced: Cell<bool>,
    pub(super) pending: RefCell<Pending>,
    public_handle: OnceCell<Arc<EventHandle>>,
}

impl Event {
    fn new(
        context: Arc<ContextHandle>,
        queue: Option<Rc<Queue>>,
        kind: cl_command_type,
        hold: Hold,
    ) -> Rc<Self> {
        Rc::new(Self {
            context,
            has_failed_itself: Cell::new(false),
            cause: Cell::default(),
            failure_position: queue.as_ref().map_or(0, |queue| queue.failures.position()),
            queue,
            kind,
            stage: RefCell::new(Stage::Held(hold)),
            driver: OnceCell::new(),
            displaced: OnceCell::new(),
            first_piece: OnceCell::new(),
            origin: OnceCell::new(),
            sequence: Cell::new(0),
            is_watched: Cell::new(false),
            is_awaited: Cell::new(false),
            is_traced: Cell::new(false),
            pending: RefCell::default(),
            public_handle: OnceCell::new(),
        })
    }

    pub(super) fn of_command(queue: &Rc<Queue>, kind: cl_command_type) -> Rc<Self> {
        Self::new(queue.context.clone(), Some(queue.clone()), kind, Hold::Soon)
    }

    pub fn user(context: Arc<ContextHandle>) -> Rc<Self> {
        Self::new(context, None, CL_COMMAND_USER, Hold::UserEvent)
    }

    fn own_handle(&self) -> Option<&Arc<EventHandle>> {
        self.displaced.get().or(self.driver.get())
    }

    /// The handle that the user sees, which never changes. If the driver does not know the event yet, a completed
    /// user event stands in for it.
    pub fn handle(&self) -> Result<&Arc<EventHandle>> {
        self.public_handle.get_or_try_init(|| match self.own_handle() {
            Some(handle) => Ok(handle.clone()),
            None => raw::create_completed_event(&self.context).map(Arc::new),
        })
    }

    pub(super) fn stage(&self) -> Stage {
        self.stage.borrow().clone()
    }

    /// The hold that this event puts on a command that waits for it.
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

    pub fn has_failed(&self) -> bool {
        self.hold() == Hold::Failed
    }

    /// The driver's status. Drivers disagree on whether the query or the callback tells of a failure.
    pub(super) fn driver_status(&self) -> Result<cl_int> {
        let Some(handle) = self.driver.get() else { return Ok(CL_QUEUED) };
        let reported = self.pending.borrow().callback.as_ref().map_or(0, |(_, it)| it.load(Ordering::SeqCst));
        let asked = status::status_of(handle)?;
        let last = if reported < 0 { reported } else { asked };
        match self.displaced.get().map(|own| status::status_of(own)).transpose()? {
            None => Ok(last),
            Some(own) if own < CL_COMPLETE => Ok(own),
            // The command counts as running until the read behind it has ended too.
            Some(own) => Ok(last.min(own.max(CL_RUNNING))),
        }
    }

    /// For a command that is complete. By the specification, only a wait and not a query of the status makes its
    /// writes visible to the commands of other queues. That takes NVIDIA 3 µs, so a lone queue does without.
    pub(super) fn synchronize(&self) -> Result<()> {
        let has_readers = self.queue.as_ref().is_some_and(|queue| queue.is_service || queue.has_siblings());
        self.driver
            .get()
            .filter(|_| has_readers)
            .map_or(Ok(()), |handle| call!(clWaitForEvents, handle.wait()))
    }

    /// Gives the memory that these commands have borrowed to a thread that frees it after their end.
    /// The thread also holds `busy` until then.
    pub(super) fn abandon<'a>(events: impl IntoIterator<Item = &'a Self>, busy: Option<Busy>) {
        let take_over = |event: &Self| {
            let mut memory = std::mem::take(&mut event.pending.borrow_mut().borrowed);
            memory.extend(event.queue.as_ref().map(|queue| queue.handle.clone() as KeepAlive));
            Some((event.driver.get()?.clone(), memory))
        };
        let commands: Vec<_> = events.into_iter().filter_map(take_over).collect();
        if !commands.is_empty() || busy.is_some() {
            status::free_after(commands, busy);
        }
    }

    /// Has `signal` raised when the event ends. Some drivers never call back, so the caller polls as well.
    pub(super) fn signal_end(&self, signal: &Arc<Signal>) {
        let is_set_up = |pending: &Pending| pending.callback.is_some() || pending.watch.is_some();
        let Some(handle) = self.driver.get().filter(|_| !is_set_up(&self.pending.borrow())) else { return };
        if !self.queue.as_ref().is_some_and(|queue| queue.quirks.has_slow_callbacks) {
            let (status, signal) = (Arc::new(AtomicI32::new(0)), signal.clone());
            let reported = status.clone();
            let token = Token::new(move |report| {
                if let Report::Status(status) = report {
                    reported.store(status, Ordering::SeqCst);
                }
                signal.raise();
            });
            // Wine's library refuses callbacks.
            if call!(
                clSetEventCallback,
                handle.set_callback(CL_COMPLETE, callback::on_event, token.user_data())
            )
            .is_ok()
            {
                self.pending.borrow_mut().callback = Some((token, status));
                return;
            }
        }
        self.pending.borrow_mut().watch = Some(watcher::watch(handle.clone(), signal.clone()));
    }

    pub fn listen(&self, listener: impl FnOnce(&Self, &Result<()>) + 'static) {
        self.pending.borrow_mut().listeners.push(Box::new(listener));
    }

    pub(super) fn end(&self, outcome: Result<()>) {
        let Pending { borrowed, finish, listeners, .. } = self.pending.take();
        let last_step = |finish: Finish| finish().inspect_err(|_| self.cause.set(Cause::LastStep));
        let outcome = outcome.and_then(|()| finish.map_or(Ok(()), last_step));
        drop(borrowed);
        if let (Err(error), Some(queue)) = (&outcome, &self.queue) {
            self.note_failure(queue, error);
        }
        *self.stage.borrow_mut() = Stage::Ended(outcome.clone());
        for listener in listeners {
            listener(self, &outcome);
        }
    }

    /// Sees that exactly one of a waiting caller, the command's memory and its queue takes on the first report.
    fn note_failure(&self, queue: &Queue, error: &Error) {
        let origin = self.origin.get();
        origin
            .inspect(|it| it.fail(&queue.probes.ledger, error.clone(), Source::Driver, self.sequence.get()));
        if self.is_awaited.get() {
            queue.failures.note_heard(self.cause.get());
        } else if self.has_failed_itself.get() && origin.is_some_and(|origin| origin.has_failed()) {
            return;
        } else {
            queue.failures.add(error.clone(), self.cause.get());
        }
        self.note_origin_reported();
    }

    /// Keeps `finish` from reporting the command's failure a second time. A read of its memory still rejects.
    fn note_origin_reported(&self) {
        let _ = self.origin.get().map(|origin| origin.report_own());
    }

    /// How the event ended, if it has.
    pub(super) fn outcome(&self) -> Option<Result<()>> {
        if let Stage::Ended(outcome) = self.stage() { Some(outcome) } else { None }
    }

    /// Notes that a caller has seen the event's failure, if it has one, so that no later wait reports it.
    pub fn note_seen(&self) {
        if let (Some(Err(_)), Some(queue)) = (self.outcome(), &self.queue)
            && !self.is_awaited.replace(true)
        {
            queue.failures.note_heard(self.cause.get());
            self.note_origin_reported();
        }
    }

    /// Fails, once, if an earlier command of its queue has failed and no caller has heard of that.
    pub fn report_earlier_failure(&self) -> Result<()> {
        self.queue.as_ref().map_or(Ok(()), |queue| queue.failures.report_before(self.failure_position))
    }

    /// Has such failures reported by `heir` too, whose next command depends on this event.
    pub(super) fn pass_on_failures(&self, heir: &Queue) {
        if let Some(queue) = &self.queue {
            queue.failures.pass_on(self.failure_position, &heir.failures);
        }
    }

    /// When the command was queued, submitted, started and ended, in nanoseconds.
    pub fn profile(&self) -> Result<[u64; 4]> {
        let is_timed = self.is_traced.get() || self.queue.as_ref().is_some_and(|queue| queue.is_profiling());
        let has_succeeded = matches!(*self.stage.borrow(), Stage::Ended(Ok(())));
        let Some(handle) = self.own_handle().filter(|_| is_timed && has_succeeded) else {
            return Err(Error::driver("clGetEventProfilingInfo", CL_PROFILING_INFO_NOT_AVAILABLE));
        };
        let first = self.first_piece.get().unwrap_or(handle);
        Ok([
            call!(clGetEventProfilingInfo, first.profiling_command_queued())?,
            call!(clGetEventProfilingInfo, first.profiling_command_submit())?,
            call!(clGetEventProfilingInfo, first.profiling_command_start())?,
            call!(clGetEventProfilingInfo, handle.profiling_command_end())?,
        ])
    }
}
