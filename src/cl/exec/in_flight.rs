//! The commands that the driver has: submitting them, and noticing their ends.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

use super::command::{Order, Submit, Task};
use super::event::{Event, Stage};
use super::failures::Cause;
use super::health::Health;
use super::queue::Queue;
use crate::cl::error::{Error, Result};
use crate::cl::owned::EventHandle;
use crate::cl::status;
use crate::cl::sys::*;

/// A queue that has commands in the driver.
pub(super) struct ActiveQueue {
    pub queue: Rc<Queue>,
    /// The events whose end the scheduler looks for, oldest first.
    pub watched: RefCell<VecDeque<Rc<Event>>>,
    /// How many commands may still be running when all watched events have ended.
    unwatched: Cell<u32>,
}

impl ActiveQueue {
    pub fn is_idle(&self) -> bool {
        self.unwatched.get() == 0 && self.watched.borrow().is_empty() && self.queue.errands.is_empty()
    }

    /// The index of the first watched event whose sequence number is at least `sequence`.
    fn position(&self, sequence: u64) -> usize {
        self.watched.borrow().partition_point(|event| event.sequence.get() < sequence)
    }
}

#[derive(Default)]
pub struct InFlight {
    pub(super) queues: RefCell<Vec<Rc<ActiveQueue>>>,
    /// How many commands have been submitted, and how many events have ended. Waiters see progress by them.
    pub(super) submitted: Cell<u64>,
    pub(super) ended: Cell<u64>,
    /// Whether something has happened that might let a held command go.
    pub(super) has_changed: Rc<Cell<bool>>,
}

impl InFlight {
    /// A copy of the list, since ending an event can change it.
    pub(super) fn active_queues(&self) -> SmallVec<[Rc<ActiveQueue>; 4]> {
        self.queues.borrow().iter().cloned().collect()
    }

    fn activate(&self, queue: &Rc<Queue>) -> Rc<ActiveQueue> {
        let mut queues = self.queues.borrow_mut();
        queues.iter().rfind(|active| Rc::ptr_eq(&active.queue, queue)).cloned().unwrap_or_else(|| {
            let active = Rc::new(ActiveQueue {
                queue: queue.clone(),
                watched: RefCell::default(),
                unwatched: Cell::new(0),
            });
            queues.push(active.clone());
            active
        })
    }

    pub fn is_idle(&self) -> bool {
        self.queues.borrow().iter().all(|active| active.is_idle())
    }

    /// Whether the driver has no commands of this thread, except those of `queue` and of service queues.
    pub fn is_idle_except(&self, queue: &Rc<Queue>) -> bool {
        self.queues
            .borrow()
            .iter()
            .all(|it| Rc::ptr_eq(&it.queue, queue) || it.queue.is_service || it.is_idle())
    }

    /// How many commands `queue` has had since the last one that anybody could wait for.
    pub(super) fn unwatched_count(&self, queue: &Rc<Queue>) -> u32 {
        self.queues.borrow().iter().find(|it| Rc::ptr_eq(&it.queue, queue)).map_or(0, |it| it.unwatched.get())
    }

    /// The driver's events that a command has to wait for. They stay alive for as long as `order` does.
    fn wait_list(order: &Order) -> Result<SmallVec<[cl_event; 4]>> {
        let mut waits = SmallVec::new();
        for event in order.waits.iter().filter(|event| event.is_submitted()) {
            // A command on another queue is sure to start only once that queue has been flushed.
            if let Some(other) = event.queue.as_ref().filter(|other| !Rc::ptr_eq(other, &order.queue)) {
                other.flush()?;
            }
            waits.extend(event.driver.get().map(|handle| handle.get()));
        }
        // With an empty list, a marker or barrier would wait for the whole queue.
        if let (true, Some(ended)) = (waits.is_empty() && !order.queue.is_in_order(), order.waits.first()) {
            waits.push(ended.driver.get().map_or_else(|| ended.handle(), Ok)?.get());
        }
        Ok(waits)
    }

    /// Notes that the driver has one more command of `queue`, or will get it from the courier.
    pub(super) fn count_command(&self, queue: &Rc<Queue>) -> Rc<ActiveQueue> {
        self.submitted.set(self.submitted.get() + 1);
        queue.needs_flush.set(true);
        let active = self.activate(queue);
        active.unwatched.set(active.unwatched.get().saturating_add(1));
        active
    }

    /// Has `task` hand a command to the driver. Gives false if the task is not ready.
    pub(super) fn submit(&self, order: &Order, event: Option<&Rc<Event>>, task: &mut Task) -> Result<bool> {
        let (queue, owner) = (&order.queue, &*order.queue);
        let (wants_event, is_traced) = (event.is_some(), event.is_some_and(|event| event.is_traced.get()));
        let sequence = self.submitted.get() + 1;
        let submitted = queue.health().attempt(|| {
            let waits = &*Self::wait_list(order)?;
            queue.courier.catch_up()?;
            queue.switch_for(is_traced)?;
            queue
                .with_current(|queue| task(&Submit { queue, waits, wants_event, is_traced, owner, sequence }))
        })?;
        let Some(submitted) = submitted else {
            if !queue.errands.is_empty() {
                self.activate(queue);
            }
            return Ok(false);
        };

        let active = self.count_command(queue);
        let handle = submitted.event.map(Arc::new);
        if let (Some(event), Some(origin)) = (event, submitted.origin) {
            event.origin.get_or_init(|| origin);
        }
        if let Some(probe) = submitted.probe {
            event.inspect(|event| drop(event.origin.set(probe.ticket.origin().clone())));
            queue.probes.add(probe, self.submitted.get(), handle.clone());
        }
        let read = Self::read_records(queue, handle.as_deref(), wants_event).or(submitted.record_read);
        if let (Some(event), Some(handle)) = (event, handle) {
            if let Some(first) = submitted.first_piece {
                event.first_piece.get_or_init(|| first);
            }
            if read.is_some() {
                event.displaced.get_or_init(|| handle.clone());
            }
            event.driver.get_or_init(|| read.unwrap_or(handle));
            event.sequence.set(self.submitted.get());
            *event.stage.borrow_mut() = Stage::Submitted;
            let mut pending = event.pending.borrow_mut();
            (pending.borrowed, pending.finish) = (submitted.borrowed, submitted.finish);
            if event.is_watched.get() {
                active.watched.borrow_mut().push_back(event.clone());
                active.unwatched.set(if queue.is_in_order() { 0 } else { active.unwatched.get() - 1 });
            }
        }
        Ok(true)
    }

    /// Reads the queue's unread records of checks behind the command that was just submitted, if anything could wait
    /// for that command or no slot is left. On a queue that is out of order, each launch needs a read of its own.
    fn read_records(
        queue: &Queue,
        command: Option<&EventHandle>,
        has_event: bool,
    ) -> Option<Arc<EventHandle>> {
        let mut records = queue.probes.records.borrow_mut();
        if queue.is_in_order() && !has_event && !records.is_page_full() {
            return None;
        }
        let after = command.filter(|_| !queue.is_in_order());
        queue.with_current(|current| records.read(current, after))
    }

    /// Learns the outcome of every launch, fill and copy that has ended.
    pub(super) fn sweep_probes(&self) {
        self.queues.borrow().iter().for_each(|active| active.queue.sweep_probes());
    }

    /// From now on the event's end is noticed without anyone asking for its status.
    pub(super) fn watch(&self, event: &Rc<Event>) {
        if let (false, true, Some(queue)) =
            (event.is_watched.replace(true), event.is_submitted(), &event.queue)
        {
            let active = self.activate(queue);
            let index = active.position(event.sequence.get());
            active.watched.borrow_mut().insert(index, event.clone());
            if queue.is_in_order() && event.sequence.get() == self.submitted.get() {
                active.unwatched.set(0);
            }
        }
    }

    /// A watched marker behind the commands that the driver has of `queue`, and so ahead of any that are held.
    pub fn mark_submitted(&self, queue: &Rc<Queue>) -> Result<Rc<Event>> {
        let event = Event::of_command(queue, CL_COMMAND_MARKER);
        event.is_watched.set(true);
        event.is_traced.set(queue.uses_twin());
        self.submit(&Order::on(queue.clone()), Some(&event), &mut |to| to.marker().map(Some)).map(|_| event)
    }

    /// The last command that the driver has of an in-order queue, if that is a watched marker.
    pub fn last_marker(&self, queue: &Rc<Queue>) -> Option<Rc<Event>> {
        let queues = self.queues.borrow();
        let active = queues.iter().find(|it| Rc::ptr_eq(&it.queue, queue) && it.unwatched.get() == 0)?;
        let is_marker = |event: &&Rc<Event>| event.kind == CL_COMMAND_MARKER && event.is_submitted();
        active.watched.borrow().back().filter(is_marker).cloned()
    }

    /// Puts a watched marker behind the commands that have no watched event, so that their end is known too.
    pub(super) fn watch_all(&self) {
        for active in self.active_queues().into_iter().filter(|active| active.unwatched.get() > 0) {
            if let Err(error) = self.mark_submitted(&active.queue) {
                active.queue.failures.add(error, Cause::Driver);
            }
            active.unwatched.set(0);
        }
    }

    /// Ends a user event, or an event that the driver is done with.
    pub fn end(&self, event: &Event, outcome: Result<()>) {
        self.ended.set(self.ended.get() + 1);
        self.has_changed.set(true);
        event.end(outcome);
    }

    /// Fails a command that may still be running, and so may still use its memory.
    fn give_up(&self, event: &Event, error: Error) {
        Event::abandon([event], None);
        self.end(event, Err(error));
    }

    /// Fails all commands of a queue whose context is lost, since the driver may never end them.
    pub(super) fn give_up_all(&self, active: &ActiveQueue, loss: &Error) {
        active.unwatched.set(0);
        active.queue.errands.clear();
        let events: Vec<_> = active.watched.take().into_iter().filter(|event| event.is_submitted()).collect();
        Event::abandon(events.iter().map(Rc::as_ref), None);
        for event in &events {
            self.end(event, Err(loss.clone()));
        }
    }

    /// The event's status, as OpenCL numbers it. Ends the event if the driver is done with it.
    pub fn poll(&self, event: &Event) -> cl_int {
        if event.is_submitted() {
            let health = event.queue.as_ref().map(|queue| queue.health());
            let judged = |error: Error| health.map_or_else(|| error.clone(), |it| it.judge(error.clone()));
            match health.map_or(Ok(()), Health::check).and_then(|()| event.driver_status()) {
                Ok(status) if status > CL_COMPLETE => return status,
                Ok(CL_COMPLETE) => {
                    if let Some(queue) = event.queue.as_ref().filter(|queue| queue.is_in_order()) {
                        queue.probes.note_complete(event.sequence.get());
                    }
                    self.end_predecessors(event);
                    self.end(event, event.synchronize());
                }
                Ok(status) => {
                    event.has_failed_itself.set(true);
                    self.end(event, Err(judged(status::failure(status))));
                }
                Err(error) => self.give_up(event, judged(error)),
            }
        }
        match &*event.stage.borrow() {
            Stage::Ended(Ok(())) => CL_COMPLETE,
            Stage::Ended(Err(error)) => error.status().unwrap_or(CL_INVALID_OPERATION).min(-1),
            _ if event.queue.is_none() => CL_SUBMITTED,
            _ => CL_QUEUED,
        }
    }

    /// The commands before an event must be ended before it is, because a read copies its data out only then.
    fn end_predecessors(&self, event: &Event) {
        let waits_for_all = matches!(event.kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        for active in self.active_queues().iter().filter(|active| waits_for_all || active.queue.is_in_order())
        {
            self.end_finished(active, |earlier| earlier.sequence.get() < event.sequence.get());
        }
    }

    /// Ends a queue's finished commands from the oldest on, for as long as `goes_on` accepts the next one.
    pub(super) fn end_finished(&self, active: &ActiveQueue, goes_on: impl Fn(&Event) -> bool) {
        let mut next = 0;
        loop {
            let event = active.watched.borrow().get(active.position(next)).cloned();
            let Some(event) = event.filter(|event| goes_on(event)) else { return };
            next = event.sequence.get() + 1;
            if self.poll(&event) <= CL_COMPLETE {
                // Polling may have removed earlier events, so the index is looked up again.
                let index = active.position(event.sequence.get());
                active.watched.borrow_mut().remove(index);
            } else if active.queue.is_in_order() {
                return;
            }
        }
    }

    pub fn flush_all(&self) {
        for active in self.active_queues() {
            if let Err(error) = active.queue.health().attempt(|| active.queue.flush()) {
                // A second try may still start the commands, so that the memory that they borrowed comes back.
                let _ = active.queue.flush();
                active.queue.failures.add(error.clone(), Cause::Driver);
                for event in active.watched.take().iter().filter(|event| event.is_submitted()) {
                    self.give_up(event, error.clone());
                }
            }
        }
    }
}
