//! A kernel: its limits on each device, and handing one launch of it to the driver. dispatch.rs decides how that is done.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use once_cell::unsync::OnceCell;

use super::arguments::{Argument, Binding};
use super::pace::{Cost, Pace};
use super::parcel::{self, ParcelKernel};
use super::pieces::Hardware;
use super::range::{Limits, Range};
use crate::cl::context::Context;
use crate::cl::device::Device;
use crate::cl::driver::call;
use crate::cl::element::Bytes;
use crate::cl::error::{About, Result, range_error, type_error};
use crate::cl::exec::command::{Label, Order, Submit, Submitted, Track};
use crate::cl::exec::queue::Queue;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::info::decode::{Info, integer};
use crate::cl::info::facts::Described;
use crate::cl::info::{objects, row};
use crate::cl::owned::KernelHandle;
use crate::cl::program::built::Program;
use crate::cl::program::signature::{self, Parameter, Signature};
use crate::cl::raw::{self, NdRange, Subject, SvmBlock};
use crate::cl::sys::*;
use crate::cl::verdict::marks::{Footprint, Usage};
use crate::cl::verdict::origin::{Origin, Ticket};
use crate::cl::verdict::probes::Probe;
use crate::cl::verdict::records::{Checks, Record, Records};

/// What is known about a kernel on one device.
pub struct OnDevice {
    device: Arc<Device>,
    pub work_group_info: Info,
    pub limits: Limits,
    pub(super) hardware: Hardware,
    pub(super) is_simulator: bool,
    pub(super) pace: Pace,
}

pub struct Kernel {
    pub handle: KernelHandle,
    /// The driver's kernel that launches use instead of `handle`, once that one can no longer take their arguments.
    replacement: RefCell<Option<KernelHandle>>,
    pub context: Rc<Context>,
    pub program: Arc<Program>,
    pub signature: Arc<Signature>,
    /// How many launches have set all arguments. While this stays the same, so do the objects among them.
    pub bind_count: Cell<u64>,
    /// What its work-items cost, if all its launches may run in pieces.
    pub cost: Cell<Cost>,
    /// Set for a kernel that checks its own indices.
    checks: OnceCell<Rc<Checks>>,
    bindings: RefCell<Vec<Binding>>,
    /// Whether the driver's kernel has a list of the shared virtual memory that it reaches through pointers.
    has_svm_list: Cell<bool>,
    /// Not every driver takes an empty list, so this replaces a list whose memory may be freed.
    svm_placeholder: OnceCell<SvmBlock>,
    on_devices: RefCell<Vec<Rc<OnDevice>>>,
    /// The range of the last launch that the driver has accepted from this thread.
    accepted_range: Cell<Option<NdRange>>,
    for_parcels: OnceCell<Arc<ParcelKernel>>,
}

/// Three sizes from a driver's answer, with 1 for any that are missing.
fn three_sizes(bytes: &[u8]) -> [usize; 3] {
    let mut sizes = bytes.chunks(8).map(|size| integer(size) as usize);
    std::array::from_fn(|_| sizes.next().unwrap_or(1))
}

impl Kernel {
    pub fn new(context: &Rc<Context>, program: &Arc<Program>, name: &str) -> Result<Rc<Self>> {
        let signature = program.signatures.iter().find(|it| it.name == name).cloned().ok_or_else(|| {
            let names: Vec<_> = program.signatures.iter().map(|it| it.name.as_str()).collect();
            match (program.is_executable, names.is_empty()) {
                (false, _) => type_error!("the program has no kernels until it is linked"),
                (_, true) => range_error!("the program has no kernel '{name}', nor any other"),
                _ => range_error!("the program has no kernel '{name}'; it has {}", names.join(", ")),
            }
        })?;
        context.health().attempt(|| Self::of(context, program, signature)).map(Rc::new)
    }

    fn of(context: &Rc<Context>, program: &Arc<Program>, signature: Arc<Signature>) -> Result<Self> {
        Ok(Self {
            handle: signature::create_kernel(&program.handle, &signature.name)?,
            cost: Cell::default(),
            replacement: RefCell::default(),
            context: context.clone(),
            program: program.clone(),
            bind_count: Cell::new(0),
            checks: OnceCell::new(),
            bindings: RefCell::new(signature.parameters.iter().map(|_| Binding::Unknown).collect()),
            signature,
            has_svm_list: Cell::new(false),
            svm_placeholder: OnceCell::new(),
            on_devices: RefCell::default(),
            accepted_range: Cell::new(None),
            for_parcels: OnceCell::new(),
        })
    }

    /// Says that the kernel checks its own indices. Its last two parameters, a slot's number and a page of records, then
    /// get their arguments from the queue.
    pub fn describe_checks(&self, checks: Checks) -> Result<()> {
        if !matches!(self.signature.parameters.as_slice(), [.., _, page] if page.takes_buffers()) {
            return Err(type_error!("a kernel with checks must end with a slot and a page of records"));
        }
        self.checks.set(Rc::new(checks)).map_err(|_| type_error!("the kernel's checks are known already"))
    }

    /// The parameters whose arguments come from the caller.
    pub fn parameters(&self) -> &[Parameter] {
        match (self.checks.get(), self.signature.parameters.as_slice()) {
            (Some(_), [own @ .., _slot, _page]) => own,
            (_, all) => all,
        }
    }

    /// The memory that a launch with these arguments reads and writes.
    pub fn footprint(&self, arguments: &[Argument]) -> Footprint {
        let may_write = |it: &Parameter| it.is_written() && it.access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
        let access = |(index, argument): (usize, &Argument)| {
            let Argument::Memory(memory) = argument else { return None };
            let is_written =
                memory.flags & CL_MEM_READ_ONLY == 0 && self.parameters().get(index).is_none_or(may_write);
            let writing = if memory.is_array_block.get() { Usage::Amend } else { Usage::Update };
            Some(memory.access(if is_written { writing } else { Usage::Read }))
        };
        arguments.iter().enumerate().filter_map(access).collect()
    }

    /// The origin of what a launch writes, and a ticket if the launch may fail with nothing else to show for it.
    pub(super) fn begin(
        &self,
        queue: &Queue,
        footprint: &Footprint,
        may_be_late: bool,
    ) -> (Option<Rc<Origin>>, Option<Ticket>) {
        let may_fail = may_be_late || queue.quirks.may_fail_alone || self.checks.get().is_some();
        let origin = footprint.origin(may_fail);
        let ticket = origin.as_ref().filter(|_| may_fail).map(Ticket::new);
        (origin, ticket)
    }

    pub fn on_device(&self, device: &Arc<Device>) -> Result<Rc<OnDevice>> {
        if let Some(known) = self.on_devices.borrow().iter().find(|it| Arc::ptr_eq(&it.device, device)) {
            return Ok(known.clone());
        }
        if !self.program.devices.iter().any(|own| Arc::ptr_eq(own, device)) {
            return Err(type_error!("{} is not built for {}", self.signature.name, device.product_name()?));
        }
        // `local` arguments count towards a kernel's local memory, so one that has none set is asked.
        let create = || signature::create_kernel(&self.program.handle, &self.signature.name);
        let unused = (self.bind_count.get() > 0).then(create).transpose()?;
        let kernel = unused.as_ref().unwrap_or(&self.handle);
        let subject = Subject::WorkGroup(kernel, &device.handle);
        let work_group_info =
            row::read_all(objects::WORK_GROUP, |row| row.read(&**device, |code| subject.bytes(code)))?;
        let declared = call!(clGetKernelWorkGroupInfo, kernel.get_local_mem_size(device.handle.id()))?;
        let is_32_bit = device.number(CL_DEVICE_ADDRESS_BITS)? == 32;
        let limits = Limits {
            // NVIDIA reports 256 for every kernel but runs larger groups, so the device's limit is used.
            group_size: device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)? as usize,
            item_sizes: three_sizes(&device.fact(CL_DEVICE_MAX_WORK_ITEM_SIZES)?),
            required: Some(three_sizes(&subject.bytes(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?))
                .filter(|it| !it.contains(&0)),
            largest_index: if is_32_bit { u32::MAX as usize } else { usize::MAX },
            local_memory: device
                .number(CL_DEVICE_LOCAL_MEM_SIZE)?
                .checked_sub(declared)
                .map(|left| left as usize),
        };
        let hardware = Hardware {
            compute_units: (device.number(CL_DEVICE_MAX_COMPUTE_UNITS)? as usize).max(1),
            is_cpu: device.kind()? == CL_DEVICE_TYPE_CPU,
            group_size: call!(clGetKernelWorkGroupInfo, kernel.get_work_group_size(device.handle.id()))?
                .min(limits.item_sizes[0]),
        };
        let (is_simulator, pace) = (device.is_simulator()?, Pace::default());
        let on_device = Rc::new(OnDevice {
            device: device.clone(),
            work_group_info,
            limits,
            hardware,
            is_simulator,
            pace,
        });
        self.on_devices.borrow_mut().push(on_device.clone());
        Ok(on_device)
    }

    /// The answer to a query about sub-groups. `input` is a work-group's sizes, a count of sub-groups, or empty.
    pub fn sub_group_info<const N: usize>(
        &self,
        device: &Arc<Device>,
        code: cl_uint,
        input: &[usize],
    ) -> Result<[usize; N]> {
        let largest = self.on_device(device)?.limits.group_size;
        device.require(device.number_since(21, CL_DEVICE_MAX_NUM_SUB_GROUPS)? > 0, "sub-groups")?;
        device.require_library(21, "sub-groups")?;
        if input.iter().any(|size| !(1..=largest).contains(size)) {
            return Err(range_error!("local and count must be from 1 to {largest}"));
        }
        raw::sub_group_info(&self.handle, &device.handle, code, input)
    }

    /// Checks a launch against the device's limits, and gives the range for `launch`.
    pub fn check(&self, device: &Arc<Device>, range: Range, arguments: &[Argument]) -> Result<NdRange> {
        let (limits, name) = (self.on_device(device)?.limits, &self.signature.name);
        let local_size = |argument: &Argument| if let Argument::Local(size) = argument { *size } else { 0 };
        let asked = arguments.iter().map(local_size).fold(0, usize::saturating_add);
        if limits.local_memory.is_none_or(|left| asked > left) {
            let (device_name, size) = (device.product_name()?, device.number(CL_DEVICE_LOCAL_MEM_SIZE)?);
            return Err(range_error!(
                "{name} needs more local memory than the {size} bytes of {device_name}; its arguments ask for {asked}"
            ));
        }
        range.fit(&limits).about(format_args!("{name}:"))
    }

    /// Sets the arguments and enqueues the kernel.
    pub(super) fn submit_whole(
        &self,
        to: &Submit,
        range: NdRange,
        arguments: &[Argument],
        ticket: &mut Option<Ticket>,
    ) -> Result<Submitted> {
        self.bind_all(arguments)?;
        // SAFETY: all arguments were just set, and their objects are borrowed.
        let submitted = unsafe { self.submit(to, &range, ticket) }?;
        self.accepted_range.set(Some(range));
        Ok(submitted)
    }

    /// A driver's kernel of its own with these arguments, and with a record from `records` if the kernel has checks.
    pub(super) fn bound_copy(
        &self,
        queue: &Queue,
        arguments: &[Argument],
        records: &mut Records,
    ) -> Result<(KernelHandle, Option<Record>)> {
        let copy = Self {
            checks: self.checks.clone(),
            ..Self::of(&self.context, &self.program, self.signature.clone())?
        };
        copy.bind_all(arguments)?;
        let record = self.record_among(records, queue)?;
        record.iter().try_for_each(|record| copy.bind_record(record))?;
        Ok((copy.handle, record))
    }

    /// Whether the driver has accepted a launch over this very range, and so is unlikely to refuse another.
    pub fn has_accepted(&self, range: &NdRange) -> bool {
        self.accepted_range.get().as_ref() == Some(range)
    }

    /// Enqueues the kernel from the courier's thread, if that is possible, and says whether it was.
    pub fn try_launch_by_courier(
        &self,
        scheduler: &Scheduler,
        queue: &Rc<Queue>,
        range: NdRange,
        arguments: &[Argument],
    ) -> Result<bool> {
        // A kernel's first launch is the one that is likely to fail.
        if !queue.allows_courier() || self.accepted_range.get().is_none() || range.is_empty() {
            return Ok(false);
        }
        let create =
            || signature::create_kernel(&self.program.handle, &self.signature.name).map(ParcelKernel::new);
        let kernel = self.for_parcels.get_or_try_init(create)?.clone();
        let record = self.reserve_record(queue)?;
        let contents = parcel::contents_of(&self.signature.parameters, arguments, record.as_ref());
        let Some(contents) = contents else { return Ok(false) };
        let footprint = self.footprint(arguments);
        let (origin, ticket) = self.begin(queue, &footprint, false);
        let parcel = parcel::pack(kernel, queue.handle.clone(), range, contents);
        scheduler.enqueue_by_courier(queue, parcel, ticket.map(|ticket| Probe { ticket, record }))?;
        footprint.mark(origin.as_ref());
        Ok(true)
    }

    /// Calls `work` with the driver's kernel that holds the arguments.
    fn with_current<T>(&self, work: impl FnOnce(&KernelHandle) -> T) -> T {
        work(self.replacement.borrow().as_ref().unwrap_or(&self.handle))
    }

    fn bind_all(&self, arguments: &[Argument]) -> Result<()> {
        let Some((own, reached)) = arguments.split_at_checked(self.parameters().len()) else {
            return Err(type_error!("{} lacks arguments", self.signature.name));
        };
        self.bind_count.set(self.bind_count.get() + 1);
        if self.bindings.borrow().iter().zip(own).any(|(binding, argument)| binding.forbids(argument)) {
            self.replacement
                .replace(Some(signature::create_kernel(&self.program.handle, &self.signature.name)?));
            self.bindings.borrow_mut().fill_with(|| Binding::Unknown);
            self.has_svm_list.set(false);
        }
        own.iter().enumerate().try_for_each(|(index, argument)| self.bind(index, argument))?;
        self.set_svm_list(reached)
    }

    fn bind(&self, index: usize, argument: &Argument) -> Result<()> {
        match (self.bindings.borrow_mut().get_mut(index), self.signature.parameters.get(index)) {
            (Some(binding), Some(parameter)) => {
                self.with_current(|kernel| binding.update(kernel, index as cl_uint, parameter, argument))
            }
            _ => Ok(()),
        }
    }

    fn set_svm_list(&self, arguments: &[Argument]) -> Result<()> {
        if !self.has_svm_list.get() && arguments.is_empty() {
            return Ok(());
        }
        let memories = arguments
            .iter()
            .filter_map(|it| if let Argument::Memory(memory) = it { Some(memory) } else { None });
        let mut blocks: Vec<_> = memories.filter_map(|memory| memory.svm()).map(Arc::as_ref).collect();
        if blocks.is_empty() {
            let create = || SvmBlock::new(self.context.handle.clone(), CL_MEM_READ_WRITE, 1);
            blocks.push(self.svm_placeholder.get_or_try_init(create)?);
        }
        self.with_current(|kernel| raw::set_kernel_svm_pointers(kernel, &blocks))?;
        self.has_svm_list.set(!arguments.is_empty());
        Ok(())
    }

    /// For a kernel with checks, the next record of `queue`.
    fn reserve_record(&self, queue: &Queue) -> Result<Option<Record>> {
        self.record_among(&mut queue.probes.records.borrow_mut(), queue)
    }

    fn record_among(&self, records: &mut Records, queue: &Queue) -> Result<Option<Record>> {
        let new_mirror = || self.context.pool.mirror(!queue.shares_host_memory);
        self.checks.get().map(|checks| records.reserve(&queue.context, checks, new_mirror)).transpose()
    }

    fn bind_record(&self, record: &Record) -> Result<()> {
        let index = self.parameters().len();
        self.replace_value(index, Bytes::from_slice(&(record.slot as u32).to_ne_bytes()))?;
        if let Some(binding) = self.bindings.borrow_mut().last_mut() {
            // SAFETY: `describe_checks` found that the last parameter takes a buffer.
            self.with_current(|kernel| unsafe {
                binding.update_page(kernel, index as cl_uint + 1, record.page())
            })?;
        }
        Ok(())
    }

    /// # Safety
    /// The objects among the caller's arguments that the driver's kernel holds are alive.
    unsafe fn submit(&self, to: &Submit, range: &NdRange, ticket: &mut Option<Ticket>) -> Result<Submitted> {
        let record = self.reserve_record(to.owner)?;
        record.iter().try_for_each(|record| self.bind_record(record))?;
        // On a queue that is out of order, the read of the record has to wait for the launch's event.
        let wants_event =
            to.wants_event || to.owner.quirks.may_fail_alone || (record.is_some() && !to.owner.is_in_order());
        let event = self.with_current(|kernel| {
            // SAFETY: the caller's promise. `record` keeps its page alive, and `Submit` its events.
            unsafe { raw::enqueue_kernel(to.queue, kernel, range, to.waits, wants_event) }
        })?;
        let probe = ticket.take().map(|ticket| Probe { ticket, record });
        Ok(Submitted { probe, ..event.map_or_else(Submitted::default, |event| to.own(event)) })
    }

    /// Replaces one value among the arguments of the last launch.
    pub fn replace_value(&self, index: usize, bytes: Bytes) -> Result<()> {
        self.bind(index, &Argument::Value(bytes))
    }

    /// Launches again with the arguments of the last launch, whose memory is `footprint`. Nothing may be holding the
    /// queue back.
    ///
    /// # Safety
    /// Each object among those arguments is still alive, is no sampler, and `needs_only_its_handle`.
    pub unsafe fn launch_again(
        &self,
        scheduler: &Scheduler,
        order: &Order,
        range: &NdRange,
        footprint: &Footprint,
    ) -> Result<()> {
        let label =
            Label { name: &self.signature.name, ..Label::new(CL_COMMAND_NDRANGE_KERNEL, Track::No, 0) };
        let (origin, mut ticket) = self.begin(&order.queue, footprint, false);
        // SAFETY: the caller's promise, which still holds when the task runs within this call.
        scheduler.enqueue_now(order, label, |to| unsafe { self.submit(to, range, &mut ticket) })?;
        footprint.mark(origin.as_ref());
        Ok(())
    }
}
