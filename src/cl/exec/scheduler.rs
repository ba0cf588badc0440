//! Decides when each command goes to the driver. There is one scheduler for each JavaScript thread.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::command::{Label, Order, Submit, Submitted, Task, Track};
use super::control::Control;
use super::courier::Parcel;
use super::event::{Event, Stage};
use super::failures::Cause;
use super::health::SILENCE;
use super::hold::Hold;
use super::in_flight::InFlight;
use super::queue::Queue;
use super::trace::{Trace, TracedCommand};
use crate::cl::error::{Error, Result, guard};
use crate::cl::info::facts::Described;
use crate::cl::sys::*;
use crate::cl::threads::background::{Busy, Signal};
use crate::cl::verdict::probes::Probe;

/// How long one `advance` goes on copying data before it lets the event loop turn.
const TIME_SLICE: Duration = Duration::from_millis(2);
/// The time slice while commands are held. A staging slot that a read has emptied should be refilled at once.
const SHORT_TIME_SLICE: Duration = Duration::from_micros(50);
/// A loop that never yields has its finished commands collected after this many.
const HOUSEKEEPING_INTERVAL: u64 = 1024;
/// Such a loop is also slowed down while one queue has more than this many watched commands.
const MAX_WATCHED: usize = 16;
/// Waking the courier costs about as much as it saves on this many commands.
const LEAST_FOR_COURIER: u32 = 6;
/// A short command ends sooner than a sleeping thread wakes, so a wait begins by polling for this long.
const SPIN_TIME: Duration = Duration::from_micros(100);
/// A discrete device does not need the core, so its waits poll for longer. A turn of the event loop between two looks
/// would add a tenth or more to a shorter command.
const DISCRETE_SPIN_TIME: Duration = Duration::from_micros(500);
/// News by way of another thread comes 100 to 300 µs late, so a discrete device is polled until that hardly shows.
const DISCRETE_POLL_TIME: Duration = Duration::from_millis(5);
const BUS_BYTES_PER_NS: u64 = 32;
/// Callbacks cannot be relied on, so a sleeping thread looks again after this long.
const MAX_SLEEP: Duration = Duration::from_millis(50);

pub(super) struct HeldCommand {
    order: Order,
    kind: cl_command_type,
    pub event: Option<Rc<Event>>,
    task: Box<Task<'static>>,
    hold: Hold,
    control: Option<Arc<Control>>,
}

pub struct Scheduler {
    pub signal: Arc<Signal>,
    pub in_flight: InFlight,
    pub(super) held: RefCell<Vec<HeldCommand>>,
    /// How many callers wait for a result.
    pub(super) waiters: Rc<Cell<usize>>,
    /// Set while the library waits for its own purposes. The user does not hear of a failure from such a wait.
    pub is_quiet: Cell<bool>,
    /// Set while lib/array/ reads memory from which a lazy array has yet to be computed. That array needs the marks too.
    pub keeps_marks: Cell<bool>,
    /// Set when a context is found lost, until the next turn of the event loop has told those who wait for that.
    pub has_fresh_loss: Rc<Cell<bool>>,
    /// How often the held commands have been gone through.
    passes: Cell<u64>,
    /// Set when the driver was still at work after `waiting::drain`.
    pub(super) left_busy: RefCell<Option<Busy>>,
    /// When the sum of submitted and ended commands last changed, and that sum.
    last_activity: Cell<(Instant, u64)>,
    /// When a transfer at the bus's full speed should be over.
    expected_end: Cell<Instant>,
}

fn record(trace: Rc<Trace>, order: &Order, label: Label, event: &Event) {
    let (Label { name, kind, bytes, .. }, queue) = (label, &order.queue);
    let (handle, device, is_service) =
        (queue.handle.get() as usize, queue.device.name().unwrap_or_default(), queue.is_service);
    let command =
        TracedCommand { name: name.into(), kind, bytes, queue: handle, device, is_service, times: None };
    if let Some(index) = trace.begin(command) {
        event.listen(move |event, _| trace.finish(index, event.profile().ok()));
    }
}

impl Scheduler {
    pub fn new(signal: Arc<Signal>) -> Self {
        Self {
            signal,
            in_flight: InFlight::default(),
            held: RefCell::default(),
            waiters: Rc::default(),
            is_quiet: Cell::new(false),
            keeps_marks: Cell::new(false),
            has_fresh_loss: Rc::default(),
            passes: Cell::new(0),
            left_busy: RefCell::default(),
            last_activity: Cell::new((Instant::now(), 0)),
            expected_end: Cell::new(Instant::now()),
        }
    }

    /// Makes a command's event, and submits the command unless it has to be held. Gives the event and the hold.
    fn try_submit(&self, order: &Order, label: Label, task: &mut Task) -> Result<(Option<Rc<Event>>, Hold)> {
        let mut hold = order.hold(label.kind);
        if hold == Hold::Failed {
            return Err(order.failure());
        }
        order.inherit_failures();
        let trace = order.queue.family.tracer.running();
        let event = (label.track != Track::No || trace.is_some()).then(|| {
            let event = Event::of_command(&order.queue, label.kind);
            event.is_watched.set(label.track == Track::Watch || trace.is_some());
            event.is_traced.set(trace.is_some());
            event
        });
        if hold == Hold::No && !self.in_flight.submit(order, event.as_ref(), task)? {
            hold = Hold::Soon;
        }
        if let (Some(trace), Some(event)) = (trace, &event) {
            record(trace, order, label, event);
        }
        if hold == Hold::No {
            self.keep_up_if_due();
        }
        Ok((event, hold))
    }

    fn keep_up_if_due(&self) {
        if self.in_flight.submitted.get().is_multiple_of(HOUSEKEEPING_INTERVAL) {
            self.keep_up();
        }
    }

    /// Whether the next `count` commands should go by the courier. That pays only in a long run of commands with no wait.
    pub fn prefers_courier(&self, queue: &Rc<Queue>, count: u32) -> bool {
        queue.courier.is_busy()
            || self.in_flight.unwatched_count(queue).saturating_add(count) >= LEAST_FOR_COURIER
    }

    /// Enqueues a command on a queue that `allows_courier`. The record of a `probe` must not be the last of its page.
    pub fn enqueue_by_courier(&self, queue: &Rc<Queue>, parcel: Parcel, probe: Option<Probe>) -> Result<()> {
        queue.courier.send(parcel)?;
        self.in_flight.count_command(queue);
        if let Some(probe) = probe {
            queue.probes.add(probe, self.in_flight.submitted.get(), None);
        }
        self.keep_up_if_due();
        Ok(())
    }

    /// Enqueues a command by calling `task`, now or when its turn comes.
    pub fn enqueue(
        &self,
        order: &Order,
        label: Label,
        mut task: impl FnMut(&Submit) -> Result<Option<Submitted>> + 'static,
    ) -> Result<Option<Rc<Event>>> {
        let (event, hold) = self.try_submit(order, label, &mut task)?;
        if hold != Hold::No {
            let (order, event) = (order.clone(), event.clone());
            let (kind, control) = (label.kind, label.control.cloned());
            self.hold(HeldCommand { order, kind, event, task: Box::new(task), hold, control });
        }
        if hold == Hold::Soon && !order.queue.errands.is_empty() {
            self.keep_up_with_errands();
        }
        Ok(event)
    }

    /// A caller that never yields must still notice the end of an errand, and must not pile up commands behind it.
    fn keep_up_with_errands(&self) {
        let count = self.held.borrow().len();
        if (count as u64).is_multiple_of(HOUSEKEEPING_INTERVAL) {
            self.block(Some(MAX_SLEEP), || self.held.borrow().len() < count);
        } else {
            self.advance();
        }
    }

    /// A function for a context to call when it is lost, which has its commands failed in the next turn.
    pub fn loss_handler(&self) -> impl Fn() + 'static {
        let (has_changed, signal) = (self.in_flight.has_changed.clone(), self.signal.clone());
        let has_fresh_loss = self.has_fresh_loss.clone();
        move || {
            has_fresh_loss.set(true);
            has_changed.set(true);
            signal.raise();
        }
    }

    /// Enqueues a command that nothing holds back. `task` runs within this call, and so may borrow from the caller.
    pub fn enqueue_now(
        &self,
        order: &Order,
        label: Label,
        mut task: impl FnMut(&Submit) -> Result<Submitted>,
    ) -> Result<Option<Rc<Event>>> {
        match self.try_submit(order, label, &mut |to| task(to).map(Some))? {
            (event, Hold::No) => Ok(event),
            _ => Err(Error::Internal("a command that cannot wait was held".into())),
        }
    }

    /// Enqueues a marker, a barrier, or a marker in place of a command of `kind` that has nothing to do.
    pub fn mark(&self, order: &Order, kind: cl_command_type, track: Track) -> Result<Option<Rc<Event>>> {
        let task =
            move |to: &Submit| if kind == CL_COMMAND_BARRIER { to.barrier() } else { to.marker() }.map(Some);
        self.enqueue(order, Label::new(kind, track, 0), task)
    }

    /// A watched marker behind the commands of an in-order queue, but ahead of those that wait for a user event.
    pub fn mark_ahead_of_user_events(&self, queue: &Rc<Queue>) -> Result<Rc<Event>> {
        let is_brief = |it: &HeldCommand| Rc::ptr_eq(&it.order.queue, queue) && it.hold == Hold::Soon;
        let Some(last) = self.held.borrow().iter().rposition(is_brief) else {
            return self.in_flight.mark_submitted(queue);
        };
        let (order, kind) = (Order::on(queue.clone()), CL_COMMAND_MARKER);
        let event = Event::of_command(queue, kind);
        event.is_watched.set(true);
        let task = Box::new(|to: &Submit| to.marker().map(Some));
        let marker =
            HeldCommand { order, kind, event: Some(event.clone()), task, hold: Hold::Soon, control: None };
        self.held.borrow_mut().insert(last + 1, marker);
        Ok(event)
    }

    /// Blocks until the driver has all commands of `queue` that wait for no user event.
    pub fn submit_brief_holds(&self, queue: &Rc<Queue>) {
        let is_brief = |it: &HeldCommand| Rc::ptr_eq(&it.order.queue, queue) && it.hold == Hold::Soon;
        self.block(None, || !self.held.borrow().iter().any(is_brief));
    }

    /// Has the held commands looked at again, after one of them was cancelled.
    pub fn note_cancelled(&self) {
        self.in_flight.has_changed.set(true);
    }

    fn hold(&self, command: HeldCommand) {
        let (holds, hold) = (&command.order.queue.holds, command.hold);
        holds.set(holds.get().with(hold, command.order.blocks(command.kind)));
        if let Some(event) = &command.event {
            *event.stage.borrow_mut() = Stage::Held(hold);
        }
        self.held.borrow_mut().push(command);
    }

    /// Does all that needs no waiting: flushes, ends what has finished, and submits the commands that this frees.
    pub fn advance(&self) {
        let in_flight = &self.in_flight;
        if in_flight.queues.borrow().is_empty() && !in_flight.has_changed.get() {
            return;
        }
        let start = Instant::now();
        let deadline = start + if self.held.borrow().is_empty() { TIME_SLICE } else { SHORT_TIME_SLICE };
        in_flight.flush_all();
        for active in in_flight.active_queues() {
            // Each queue ends at least one command, however late it is.
            let ended = in_flight.ended.get();
            in_flight.end_finished(&active, |_| in_flight.ended.get() == ended || Instant::now() < deadline);
            if in_flight.ended.get() != ended {
                active.queue.sweep_probes();
            } else if self.quiet_time_at(start) > SILENCE {
                active.queue.health().look_if_due();
            }
            if active.queue.errands.sweep() {
                in_flight.has_changed.set(true);
            }
            if let Some(loss) = active.queue.health().loss() {
                in_flight.give_up_all(&active, loss);
            }
        }
        if in_flight.has_changed.replace(false) && !self.held.borrow().is_empty() {
            self.retry_held(start + TIME_SLICE);
            in_flight.flush_all();
        }
        in_flight.queues.borrow_mut().retain(|active| {
            if active.is_idle() {
                active.queue.sweep_probes();
            }
            !active.is_idle()
        });
    }

    /// Submits, fails or holds again each held command, in the order of the calls.
    fn retry_held(&self, deadline: Instant) {
        let (commands, in_flight) = (self.held.take(), &self.in_flight);
        for command in &commands {
            command.order.queue.holds.take();
            command.order.queue.failure_holds.take();
        }
        let (cause, mut has_time) = (Cause::Held(self.passes.replace(self.passes.get() + 1)), true);
        for mut command in commands {
            let HeldCommand { order, kind, event, task, control, .. } = &mut command;
            if control.as_ref().is_some_and(|control| control.is_cancelled()) {
                order.waits.retain(|event| event.hold() < Hold::UserEvent);
            }
            let failures = order.queue.failure_holds.get();
            let outcome = match order.hold(*kind).max(order.behind(failures, *kind)) {
                Hold::Failed => Err(order.failure()),
                Hold::No if !has_time => {
                    in_flight.has_changed.set(true);
                    Ok(Hold::Soon)
                }
                Hold::No => guard(|| in_flight.submit(order, event.as_ref(), task)).map(|was_ready| {
                    has_time = !was_ready || Instant::now() < deadline;
                    if !was_ready && in_flight.is_idle() {
                        // No command's end will bring what the task lacks, so it has to be asked again.
                        in_flight.has_changed.set(true);
                    }
                    if was_ready { Hold::No } else { Hold::Soon }
                }),
                hold => Ok(hold),
            };
            match outcome {
                Ok(Hold::No) => {}
                Ok(hold) => self.hold(HeldCommand { hold, ..command }),
                Err(error) => {
                    order.queue.failure_holds.set(failures.with(Hold::Failed, order.blocks(*kind)));
                    if let Some(event) = event {
                        event.cause.set(cause);
                        in_flight.end(event, Err(error));
                    } else {
                        order.queue.failures.add(error, cause);
                    }
                }
            }
        }
    }

    /// Whether anything will happen without a user event being set.
    pub fn has_work(&self) -> bool {
        !self.in_flight.queues.borrow().is_empty()
            || (self.in_flight.has_changed.get() && !self.held.borrow().is_empty())
    }

    pub fn has_waiters(&self) -> bool {
        self.waiters.get() > 0
    }

    /// Blocks until `is_done`, the limit passes, or nothing is left that could end. Says whether it is done.
    pub fn block(&self, limit: Option<Duration>, mut is_done: impl FnMut() -> bool) -> bool {
        let start = Instant::now();
        loop {
            self.advance();
            if is_done() {
                return true;
            }
            let left = limit.map_or(MAX_SLEEP, |limit| limit.saturating_sub(start.elapsed()));
            if left.is_zero() || !(self.has_work() || self.signal.has_jobs()) {
                return false;
            }
            if self.should_poll() {
                std::thread::yield_now();
            } else if self.prepare_to_sleep() {
                self.signal.sleep(left.min(MAX_SLEEP));
            }
        }
    }

    /// Keeps a caller that never yields from piling up commands faster than the device runs them.
    fn keep_up(&self) {
        self.in_flight.watch_all();
        self.block(Some(MAX_SLEEP), || {
            self.in_flight.queues.borrow().iter().all(|active| active.watched.borrow().len() <= MAX_WATCHED)
        });
    }

    /// How long ago a command was last submitted or ended.
    pub(super) fn quiet_time(&self) -> Duration {
        self.quiet_time_at(Instant::now())
    }

    fn quiet_time_at(&self, now: Instant) -> Duration {
        let count = self.in_flight.submitted.get() + self.in_flight.ended.get();
        if count != self.last_activity.get().1 {
            self.last_activity.set((now, count));
        }
        now - self.last_activity.get().0
    }

    fn has_discrete_work(&self) -> bool {
        self.in_flight.queues.borrow().iter().any(|active| !active.queue.shares_host_memory)
    }

    /// How long an awaited command is polled before the event loop gets its turn.
    pub(super) fn spin_time(&self) -> Duration {
        if self.has_discrete_work() { DISCRETE_SPIN_TIME } else { SPIN_TIME }
    }

    /// Whether to poll rather than sleep. A CPU device needs the core more than this thread does.
    pub(super) fn should_poll(&self) -> bool {
        let is_discrete = self.has_discrete_work();
        self.in_flight.has_changed.get()
            || self.quiet_time() < if is_discrete { DISCRETE_POLL_TIME } else { SPIN_TIME }
            || (is_discrete && Instant::now() < self.expected_end.get())
    }

    /// Has waits poll for as long as the bus takes to carry `bytes`, if that is short enough for lateness to show.
    pub fn expect_transfer(&self, bytes: usize) {
        let time = Duration::from_nanos(bytes as u64 / BUS_BYTES_PER_NS);
        if time < 3 * DISCRETE_POLL_TIME {
            self.expected_end.set(Instant::now() + time);
        }
    }

    /// Asks for the signal at the end of the next commands. Gives false if one has ended meanwhile, since
    /// Oclgrind never calls back for a command that has ended already.
    pub(super) fn prepare_to_sleep(&self) -> bool {
        let ended = self.in_flight.ended.get();
        for active in self.in_flight.active_queues() {
            let count = if active.queue.is_in_order() { 1 } else { usize::MAX };
            active.watched.borrow().iter().take(count).for_each(|event| event.signal_end(&self.signal));
        }
        self.advance();
        self.in_flight.ended.get() == ended
    }
}
