//! Enqueues a launch: whole if it should be short, and otherwise in pieces.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::arguments::{Argument, Arguments};
use super::launch::Kernel;
use super::pace::{self, Cost, LONGEST_WHOLE, Magnitudes, Work};
use super::parcel::ParcelKernel;
use super::pieces::{CAUTIOUS_SHARE, Cutter, TRUSTING_SHARE, items_in};
use super::split::{Ending, Split};
use crate::cl::error::{Error, Result};
use crate::cl::exec::command::{Label, Order, Submit, Submitted, Track};
use crate::cl::exec::control::Control;
use crate::cl::exec::errands::Errand;
use crate::cl::exec::event::Event;
use crate::cl::exec::queue::Queue;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::owned::KeepAlive;
use crate::cl::raw::NdRange;
use crate::cl::sys::*;
use crate::cl::verdict::findings::Source;
use crate::cl::verdict::origin::{Origin, Ticket};
use crate::cl::verdict::probes::Probe;
use crate::cl::verdict::records::{Record, Records};

/// With at most so many work-items for each compute unit, a launch is not worth measuring.
const FEW_PER_UNIT: usize = 32;

/// A launch that has been checked. Any `arguments` past the parameters are shared virtual memory that the kernel reaches
/// through pointers.
pub struct Launch {
    pub range: NdRange,
    pub arguments: Arguments,
    pub cost: Cost,
    pub control: Option<Arc<Control>>,
}

/// A launch whose pieces another thread is sending.
struct Running {
    errand: Errand<Ending>,
    /// The queue's own records may be read at any time, so this launch has a page to itself.
    records: Records,
    record: Option<Record>,
}

/// A launch from its call until the driver has all of it.
struct Dispatch {
    kernel: Rc<Kernel>,
    launch: Launch,
    origin: Option<Rc<Origin>>,
    ticket: Option<Ticket>,
    /// Whether the launch goes to the driver only after its call has returned, and not for the sake of a user event.
    is_late: bool,
    borrowed: Vec<KeepAlive>,
    /// The seconds that the launch should take, if it is known to go whole.
    whole_time: Option<f64>,
    running: Option<Box<Running>>,
}

fn work_of(kernel: &Kernel, Launch { range, arguments, cost, .. }: &Launch) -> Work {
    let magnitudes = if *cost == Cost::Unknown {
        pace::magnitudes_of(kernel.parameters(), arguments)
    } else {
        Magnitudes::new()
    };
    Work { items: items_in(range.global), cost: *cost, magnitudes }
}

/// If the launch is to go to the driver whole: the seconds that it should take, or 0 where that does not matter.
/// `None` says that it is to run in pieces.
pub fn whole_time(kernel: &Kernel, queue: &Queue, launch: &Launch) -> Result<Option<f64>> {
    if launch.cost == Cost::Indivisible {
        return Ok(Some(0.0));
    }
    let (on_device, is_followed) = (kernel.on_device(&queue.device)?, launch.control.is_some());
    let (units, has_loops) = (on_device.hardware.compute_units, launch.cost == Cost::Unknown);
    // Oclgrind finds races only within one launch, and another library's commands would get between the pieces.
    let prefers_whole = on_device.is_simulator
        || queue.is_handle_shared()
        || (has_loops && items_in(launch.range.global) <= (units * FEW_PER_UNIT) as f64);
    if prefers_whole && !is_followed {
        return Ok(Some(0.0));
    }
    // The data may have made a kernel with loops slower since it was measured. That must not keep a caller from cancelling,
    // and is likely after a wait that took long.
    let is_doubtful =
        has_loops && (is_followed || on_device.pace.late_waits.get() != queue.family.late_waits.get());
    let expected = on_device.pace.expected_time(&work_of(kernel, launch), units);
    if let Some(short) = expected.filter(|it| *it <= LONGEST_WHOLE && !is_doubtful) {
        return Ok(Some(short));
    }
    let cutter = Cutter::new(launch.range, on_device.hardware, 1.0);
    Ok((cutter.items() <= cutter.least_items()).then_some(0.0))
}

pub fn enqueue(
    kernel: &Rc<Kernel>,
    scheduler: &Scheduler,
    mut order: Order,
    mut track: Track,
    launch: Launch,
) -> Result<Option<Rc<Event>>> {
    if let Some(control) = &launch.control {
        control.total.store(items_in(launch.range.global) as u64, Ordering::SeqCst);
    }
    if launch.range.is_empty() {
        return if track == Track::No {
            Ok(None)
        } else {
            scheduler.mark(&order, CL_COMMAND_NDRANGE_KERNEL, track)
        };
    }
    let mut borrowed: Vec<_> =
        kernel.context.on_device_queues().into_iter().map(|it| it as KeepAlive).collect();
    for argument in &launch.arguments {
        match argument {
            Argument::Memory(memory) => {
                memory.add_first_write_to(&mut order, scheduler);
                borrowed.extend(memory.borrowed_by_commands());
            }
            // PoCL does not hold the samplers of a pending kernel.
            Argument::Sampler(sampler) => borrowed.push(sampler.handle.clone()),
            _ => {}
        }
    }
    let whole_time = whole_time(kernel, &order.queue, &launch)?;
    if !borrowed.is_empty() || whole_time.is_none() {
        track = Track::Watch;
    }
    let (signature, control) = (kernel.signature.clone(), launch.control.clone());
    let label = Label {
        name: &signature.name,
        control: control.as_ref(),
        ..Label::new(CL_COMMAND_NDRANGE_KERNEL, track, 0)
    };
    let (footprint, is_late) = (kernel.footprint(&launch.arguments), order.waits_briefly());
    let (origin, ticket) = kernel.begin(&order.queue, &footprint, is_late || whole_time.is_none());
    let (kernel, running) = (kernel.clone(), None);
    let mut dispatch =
        Dispatch { kernel, launch, origin: origin.clone(), ticket, is_late, borrowed, whole_time, running };
    let event = scheduler.enqueue(&order, label, move |to| dispatch.go_on(to))?;
    footprint.mark(origin.as_ref());
    order.queue.flush_if_due(whole_time.unwrap_or(0.0));
    Ok(event)
}

impl Dispatch {
    /// The scheduler's task. While pieces are left, it asks to be called again. If the driver refuses the launch when no
    /// caller is there to be told, the failure goes to the memory that it writes, and the queue goes on.
    fn go_on(&mut self, to: &Submit) -> Result<Option<Submitted>> {
        let is_late = self.is_late || self.running.is_some();
        let error = match self.try_to_go_on(to) {
            Err(error) if is_late => to.owner.health().judge(error),
            outcome => return outcome,
        };
        to.owner.health().check()?;
        if let Some(origin) = &self.origin {
            origin.fail(&to.owner.probes.ledger, error, Source::Refusal, to.sequence);
        }
        self.leave_out(to)
    }

    /// A marker takes the launch's place. Ending the ticket tells the launches that depend on this one how it went.
    fn leave_out(&mut self, to: &Submit) -> Result<Option<Submitted>> {
        self.ticket = None;
        Ok(Some(Submitted { origin: self.origin.clone(), ..to.marker()? }))
    }

    fn try_to_go_on(&mut self, to: &Submit) -> Result<Option<Submitted>> {
        let is_cancelled = self.launch.control.as_ref().is_some_and(|control| control.is_cancelled());
        let submitted = if let Some(running) = &self.running {
            let Some(ending) = running.errand.take_result() else { return Ok(None) };
            self.conclude(to, ending?)?
        } else if is_cancelled || self.origin.as_ref().is_some_and(|origin| origin.follows_refusal()) {
            // An input that was never written may hold indices that lead anywhere.
            return self.leave_out(to);
        } else if self.whole_time.is_some() || whole_time(&self.kernel, to.owner, &self.launch)?.is_some() {
            // A launch that has waited behind the kernel's first one now knows its pace.
            self.kernel.submit_whole(to, self.launch.range, &self.launch.arguments, &mut self.ticket)?
        } else {
            self.running = Some(Box::new(self.start_pieces(to)?));
            return Ok(None);
        };
        for argument in &self.launch.arguments {
            if let Argument::Memory(memory) = argument {
                memory.is_allocated.set(true);
            }
        }
        Ok(Some(Submitted { borrowed: std::mem::take(&mut self.borrowed), ..submitted }))
    }

    /// The first piece is enqueued from this thread, so that the caller hears at once if the driver refuses the launch.
    fn start_pieces(&self, to: &Submit) -> Result<Running> {
        let (Self { kernel, launch, .. }, queue) = (self, to.owner);
        let (on_device, mut records) = (kernel.on_device(&queue.device)?, Records::default());
        let expected =
            on_device.pace.expected_time(&work_of(kernel, launch), on_device.hardware.compute_units);
        let share = match (launch.cost, expected) {
            (Cost::Unknown, Some(..=LONGEST_WHOLE)) => TRUSTING_SHARE,
            (Cost::Unknown, _) => CAUTIOUS_SHARE,
            _ => 1.0,
        };
        let cutter = Cutter::new(launch.range, on_device.hardware, share);
        let size =
            expected.map_or(cutter.least_items(), |seconds| cutter.size_after(cutter.items(), seconds));
        let (handle, record) = kernel.bound_copy(queue, &launch.arguments, &mut records)?;
        if let Some(record) = &record {
            records.commit(record);
        }
        let object_of = |argument: &Argument| match argument {
            Argument::Memory(memory) => Some(memory.keep_alive()),
            _ => None,
        };
        let mut split = Split {
            kernel: ParcelKernel::new(handle),
            objects: launch
                .arguments
                .iter()
                .filter_map(object_of)
                .chain(self.borrowed.iter().cloned())
                .collect(),
            queues: [queue.with_current(Arc::clone)].into_iter().chain(queue.companion()).collect(),
            cutter,
            control: launch.control.clone(),
            signal: queue.family.signal.clone(),
        };
        let (Some(start), Some(piece)) = (to.marker()?.event, split.enqueue(0, size, to.waits)?) else {
            return Err(Error::Internal("a launch has no first piece".into()));
        };
        let errand =
            queue.errands.start(&queue.family.signal, move |flags| split.run(&start, piece, flags))?;
        Ok(Running { errand, records, record })
    }

    /// The event of the last piece stands for the whole launch.
    fn conclude(&mut self, to: &Submit, Ending { first, last, seconds }: Ending) -> Result<Submitted> {
        if let Some(seconds) = seconds {
            let pace = &self.kernel.on_device(&to.owner.device)?.pace;
            pace.note(&work_of(&self.kernel, &self.launch), seconds);
            pace.late_waits.set(to.owner.family.late_waits.get());
        }
        let (mut records, record) = self.running.take().map(|it| (it.records, it.record)).unwrap_or_default();
        let record_read = to.owner.with_current(|queue| records.read(queue, None));
        let probe = self.ticket.take().map(|ticket| Probe { ticket, record });
        Ok(Submitted { event: Some(last), first_piece: first, record_read, probe, ..Submitted::default() })
    }
}
