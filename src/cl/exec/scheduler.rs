//! Hands commands to the driver in order, and notices their ends. One for each JavaScript thread.
//!
//! Nothing here runs JavaScript, so a caller may hold a pointer into its memory across any of these calls.

use std::cell::{Cell, RefCell};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::command::{Held, Hold, Holds, Label, Order, Step, Submit, Track};
use super::event::{Event, Stage};
use super::queue::Queue;
use crate::cl::background::{Busy, Signal};
use crate::cl::driver::{self, call};
use crate::cl::error::{Error, Result, guard};
use crate::cl::handle::{Handle, Kind};
use crate::cl::sys::*;

/// How long one `advance` goes on copying before it lets the event loop turn.
const TIME_SLICE: Duration = Duration::from_millis(2);
/// The same while commands are held: the slot that a read has emptied is to go back to the bus at once.
const REFILL: Duration = Duration::from_micros(50);
/// A loop that never yields has its finished commands collected this often.
const HOUSEKEEPING: u64 = 1024;

pub struct Scheduler {
    pub signal: Arc<Signal>,
    pub(super) backlog: RefCell<Vec<Held>>,
    /// The queues with commands in the driver.
    pub(super) active: RefCell<Vec<Rc<Queue>>>,
    /// Whether a held command might now go.
    pub(super) changed: Cell<bool>,
    /// How many events have ended, which tells waiters of progress.
    pub(super) ended: Cell<u64>,
    pub(super) sequence: Cell<u64>,
    /// How many callers wait for a result.
    pub(super) waiters: Rc<Cell<usize>>,
    /// When the counts of commands and ends last changed, and what they were.
    pub(super) activity: Cell<(Instant, u64)>,
    /// When a transfer at the bus's full speed should be over.
    pub(super) expected: Cell<Instant>,
    pub(super) lingering: RefCell<Option<Busy>>,
}

impl Scheduler {
    pub fn new(signal: Arc<Signal>) -> Self {
        Self {
            signal,
            backlog: RefCell::default(),
            active: RefCell::default(),
            changed: Cell::new(false),
            ended: Cell::new(0),
            sequence: Cell::new(0),
            waiters: Rc::default(),
            activity: Cell::new((Instant::now(), 0)),
            expected: Cell::new(Instant::now()),
            lingering: RefCell::default(),
        }
    }

    /// Enqueues a command by calling `task`, now or when its turn comes.
    pub fn enqueue(
        &self,
        order: &Order,
        label: Label,
        mut task: impl FnMut(&Submit) -> Result<Step> + 'static,
    ) -> Result<Option<Rc<Event>>> {
        let (queue, mut hold) = (&order.queue, order.hold(label.kind));
        if hold == Hold::Failed {
            return Err(order.failure());
        }
        let trace = queue.tracer.running();
        let event =
            (label.track != Track::No || trace.is_some()).then(|| Event::of_command(queue, label.kind));
        if let Some(event) = &event {
            event.watched.set(label.track == Track::Watch || trace.is_some());
            event.traced.set(trace.is_some());
        }
        if hold == Hold::No && !self.submit(order, event.as_ref(), &mut task)? {
            hold = Hold::Soon;
        }
        if let (Some(trace), Some(event)) = (trace, &event) {
            trace.follow(event, label);
        }
        if hold != Hold::No {
            self.hold(
                Held { order: order.clone(), kind: label.kind, event: event.clone(), task: Box::new(task) },
                hold,
            );
        } else if self.sequence.get().is_multiple_of(HOUSEKEEPING) {
            self.keep_up();
        }
        Ok(event)
    }

    /// The same for a command whose event is needed.
    pub fn enqueue_watched(
        &self,
        order: &Order,
        label: Label,
        task: impl FnMut(&Submit) -> Result<Step> + 'static,
    ) -> Result<Rc<Event>> {
        self.enqueue(order, Label { track: Track::Watch, ..label }, task)?.ok_or_else(no_event)
    }

    /// A marker, a barrier, or a stand-in for a command of `kind` that has nothing to do.
    pub fn mark(&self, order: &Order, kind: cl_command_type, track: Track) -> Result<Rc<Event>> {
        let task = move |to: &Submit| {
            if kind == CL_COMMAND_BARRIER {
                call!(clEnqueueBarrierWithWaitList(to.queue, to.count, to.waits, to.event))?;
            } else {
                to.mark()?;
            }
            Ok(Step::Enqueued)
        };
        self.enqueue(order, Label::new(kind, track, 0), task)?.ok_or_else(no_event)
    }

    /// Whether a command would go to the driver at once.
    pub fn is_clear(order: &Order) -> bool {
        order.hold(CL_COMMAND_USER) == Hold::No
    }

    /// Whether the driver has no command of this thread, but for those of `queue` and the preparation of new memory.
    pub fn is_idle_but_for(&self, queue: &Rc<Queue>) -> bool {
        self.active.borrow().iter().all(|it| Rc::ptr_eq(it, queue) || it.is_service || it.is_idle())
    }

    pub fn is_idle(&self) -> bool {
        self.active.borrow().iter().all(|it| it.is_idle())
    }

    fn hold(&self, command: Held, hold: Hold) {
        let holds = &command.order.queue.holds;
        holds.set(holds.get().with(hold, command.order.blocks(command.kind)));
        if let Some(event) = &command.event {
            *event.stage.borrow_mut() = Stage::Held(hold);
        }
        self.backlog.borrow_mut().push(command);
    }

    /// False if the task is not ready.
    fn submit(
        &self,
        order: &Order,
        event: Option<&Rc<Event>>,
        task: &mut dyn FnMut(&Submit) -> Result<Step>,
    ) -> Result<bool> {
        let queue = &order.queue;
        let mut waits = SmallVec::<[cl_event; 4]>::new();
        for wait in order.waits.iter().filter(|wait| wait.is_submitted()) {
            // Flush first: a command that was never submitted never completes.
            wait.queue
                .iter()
                .filter(|other| !Rc::ptr_eq(other, queue))
                .try_for_each(|other| other.flush())?;
            waits.extend(wait.driver.get().map(|handle| handle.raw()));
        }
        // With no events, a marker or barrier would wait for the whole queue.
        if let (true, Some(ended)) = (waits.is_empty() && !queue.is_in_order(), order.waits.first()) {
            waits.push(ended.driver.get().map_or_else(|| ended.handle(), Ok)?.raw());
        }
        let (mut made, is_traced) = (null_mut(), event.is_some_and(|event| event.traced.get()));
        let step = task(&Submit {
            is_traced,
            queue: queue.route(is_traced)?,
            count: waits.len() as cl_uint,
            waits: driver::list(&waits),
            event: if event.is_some() { &raw mut made } else { null_mut() },
        })?;
        if matches!(step, Step::Later) {
            return Ok(false);
        }
        self.sequence.set(self.sequence.get() + 1);
        queue.unflushed.set(true);
        queue.unfenced.set(queue.unfenced.get().saturating_add(1));
        self.activate(queue);
        if let Some(event) = event {
            event.driver.get_or_init(|| Arc::new(Handle::new(made, Kind::Event, queue.context.clone())));
            event.sequence.set(self.sequence.get());
            *event.stage.borrow_mut() = Stage::Submitted;
            if let Step::Borrowing(keep, finish) = step {
                let mut pending = event.pending.borrow_mut();
                (pending.keep, pending.finish) = (Some(keep), finish);
            }
            if event.watched.get() {
                queue.flight.borrow_mut().push_back(event.clone());
                queue.unfenced.set(if queue.is_in_order() { 0 } else { queue.unfenced.get() - 1 });
            }
        }
        Ok(true)
    }

    fn activate(&self, queue: &Rc<Queue>) {
        if !queue.active.replace(true) {
            self.active.borrow_mut().push(queue.clone());
        }
    }

    /// From now on the event's end is noticed without anyone asking.
    pub fn watch(&self, event: &Rc<Event>) {
        if let (false, true, Some(queue)) = (event.watched.replace(true), event.is_submitted(), &event.queue)
        {
            let mut flight = queue.flight.borrow_mut();
            let place = flight.partition_point(|other| other.sequence.get() < event.sequence.get());
            flight.insert(place, event.clone());
            if queue.is_in_order() && event.sequence.get() == self.sequence.get() {
                queue.unfenced.set(0);
            }
            self.activate(queue);
        }
    }

    /// Ends a user event, or one that the driver is done with.
    pub fn end(&self, event: &Event, outcome: Result<()>) {
        self.ended.set(self.ended.get() + 1);
        self.changed.set(true);
        event.end(outcome);
    }

    /// The event's status, as OpenCL numbers it.
    pub fn poll(&self, event: &Event) -> cl_int {
        if event.is_submitted() {
            match event.ask() {
                Ok(status) if status > CL_COMPLETE => return status,
                Ok(CL_COMPLETE) => {
                    self.collect_before(event);
                    self.end(event, Ok(()));
                }
                Ok(status) => self.end(event, Err(Error::driver("clWaitForEvents", status))),
                Err(error) => self.give_up(event, error),
            }
        }
        match &*event.stage.borrow() {
            Stage::Ended(Ok(())) => CL_COMPLETE,
            Stage::Ended(Err(error)) => error.status().unwrap_or(CL_INVALID_OPERATION).min(-1),
            _ if event.queue.is_none() => CL_SUBMITTED,
            _ => CL_QUEUED,
        }
    }

    pub(super) fn active_queues(&self) -> SmallVec<[Rc<Queue>; 4]> {
        self.active.borrow().iter().cloned().collect()
    }

    /// Does all that needs no waiting: flushes, ends what has finished, and submits what that frees.
    pub fn advance(&self) {
        if self.active.borrow().is_empty() && !self.changed.get() {
            return;
        }
        let start = Instant::now();
        let deadline = start + if self.backlog.borrow().is_empty() { TIME_SLICE } else { REFILL };
        for queue in self.active_queues() {
            self.flush(&queue);
            let ended = self.ended.get();
            self.collect(&queue, |_| self.ended.get() == ended || Instant::now() < deadline);
        }
        if self.changed.replace(false) && !self.backlog.borrow().is_empty() {
            self.replay(start + TIME_SLICE);
            self.flush_all();
        }
        self.active.borrow_mut().retain(|queue| {
            queue.active.set(!queue.is_idle());
            queue.active.get()
        });
    }

    pub fn flush_all(&self) {
        self.active_queues().iter().for_each(|queue| self.flush(queue));
    }

    fn flush(&self, queue: &Queue) {
        if let Err(error) = queue.flush() {
            // Asked again, so that what the commands have borrowed may yet come back.
            let _ = queue.flush();
            *queue.unreported.borrow_mut() = Some(error.clone());
            for event in queue.flight.take().iter().filter(|event| event.is_submitted()) {
                self.give_up(event, error.clone());
            }
        }
    }

    /// Fails a command that may still be running, and so may still use its memory.
    fn give_up(&self, event: &Event, error: Error) {
        Event::outlast([event], None);
        self.end(event, Err(error));
    }

    /// Ends the queue's finished commands, for as long as `goes_on` with the next one.
    fn collect(&self, queue: &Queue, goes_on: impl Fn(&Event) -> bool) {
        let mut next = 0;
        loop {
            let place =
                |sequence| queue.flight.borrow().partition_point(|event| event.sequence.get() < sequence);
            let Some(event) = queue.flight.borrow().get(place(next)).filter(|event| goes_on(event)).cloned()
            else {
                return;
            };
            next = event.sequence.get() + 1;
            if self.poll(&event) <= CL_COMPLETE {
                let index = place(event.sequence.get());
                queue.flight.borrow_mut().remove(index);
            } else if queue.is_in_order() {
                return;
            }
        }
    }

    /// What an event came after must be seen to end first: a read has yet to copy its data out.
    fn collect_before(&self, event: &Event) {
        let waits_for_all = matches!(event.kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        for queue in self.active_queues().iter().filter(|queue| waits_for_all || queue.is_in_order()) {
            self.collect(queue, |earlier| earlier.sequence.get() < event.sequence.get());
        }
    }

    /// Places every held command anew, in the order of the calls.
    fn replay(&self, deadline: Instant) {
        let backlog = self.backlog.take();
        for held in &backlog {
            held.order.queue.holds.take();
            held.order.queue.failures.take();
        }
        let mut has_time = true;
        for mut held in backlog {
            let Held { order, kind, event, task } = &mut held;
            let failures: Holds = order.queue.failures.get();
            let outcome = match order.hold(*kind).max(order.behind(failures, *kind)) {
                Hold::Failed => Err(order.failure()),
                Hold::No if !has_time => {
                    self.changed.set(true);
                    Ok(Hold::Soon)
                }
                Hold::No => guard(|| self.submit(order, event.as_ref(), task)).map(|went| {
                    has_time = !went || Instant::now() < deadline;
                    // No command's end will bring what it lacks, so it has to ask again.
                    self.changed.set(self.changed.get() || (!went && self.is_idle()));
                    if went { Hold::No } else { Hold::Soon }
                }),
                hold => Ok(hold),
            };
            match outcome {
                Ok(Hold::No) => {}
                Ok(hold) => self.hold(held, hold),
                Err(error) => {
                    order.queue.failures.set(failures.with(Hold::Failed, order.blocks(*kind)));
                    match event {
                        Some(event) => self.end(event, Err(error)),
                        None => *order.queue.unreported.borrow_mut() = Some(error),
                    }
                }
            }
        }
    }

    /// Puts a watched marker behind commands that have no event, so that their end is known too.
    pub(super) fn fence(&self) {
        for queue in self.active_queues().into_iter().filter(|queue| queue.unfenced.get() > 0) {
            let event = Event::of_command(&queue, CL_COMMAND_MARKER);
            event.watched.set(true);
            event.traced.set(queue.current() != queue.handle.raw());
            let mut task = |to: &Submit| to.mark().map(|()| Step::Enqueued);
            if let Err(error) = self.submit(&Order::on(queue.clone()), Some(&event), &mut task) {
                *queue.unreported.borrow_mut() = Some(error);
            }
            queue.unfenced.set(0);
        }
    }
}

fn no_event() -> Error {
    Error::Internal("a tracked command has no event".into())
}
