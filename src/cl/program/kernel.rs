//! Kernels: their arguments, and launching them.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Program;
use super::range::{Limits, Range};
use super::signature::Signature;
use crate::cl::context::Context;
use crate::cl::device::Device;
use crate::cl::driver::{self, call, create};
use crate::cl::element::Bytes;
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::exec::{Event, Label, Order, Queue, Scheduler, Step, Submit, Track};
use crate::cl::handle::{Handle, Keep, Kind};
use crate::cl::info::{Capable, Info, Subject, integer, objects};
use crate::cl::memory::Memory;
use crate::cl::memory::sampler::Sampler;
use crate::cl::platform::Described;
use crate::cl::sys::*;

#[derive(Clone)]
pub enum Argument {
    Bytes(Bytes),
    Memory(Rc<Memory>),
    Null,
    Local(usize),
    Sampler(Rc<Sampler>),
    Queue(Rc<Queue>),
}

pub type Arguments = SmallVec<[Argument; 6]>;

/// What the driver's kernel holds for a parameter. It keeps nothing alive, and may name memory that is
/// gone: every launch first replaces all that differs from its own arguments.
#[derive(PartialEq, Eq)]
enum Bound {
    Nothing,
    Bytes(Bytes),
    Object(u64),
    Local(usize),
}

impl Bound {
    fn of(argument: &Argument) -> Self {
        match argument {
            Argument::Bytes(bytes) => Self::Bytes(Bytes::from_slice(bytes)),
            Argument::Memory(memory) => Self::Object(memory.id),
            Argument::Sampler(sampler) => Self::Object(sampler.id),
            Argument::Null => Self::Object(0),
            Argument::Local(size) => Self::Local(*size),
            Argument::Queue(_) => Self::Nothing,
        }
    }

    fn is(&self, argument: &Argument) -> bool {
        match (self, argument) {
            (Self::Object(id), Argument::Memory(memory)) => *id == memory.id,
            (Self::Bytes(own), Argument::Bytes(bytes)) => own == bytes,
            _ => *self != Self::Nothing && *self == Self::of(argument),
        }
    }
}

/// A kernel on one device.
pub struct Placement {
    pub device: Arc<Device>,
    pub info: Info,
    limits: Limits,
}

pub struct Kernel {
    pub handle: Handle,
    pub context: Rc<Context>,
    pub program: Arc<Program>,
    pub signature: Arc<Signature>,
    placements: RefCell<Vec<Rc<Placement>>>,
    bound: RefCell<Vec<Bound>>,
    /// Whether the driver's kernel has a list of shared virtual memory.
    has_indirect: Cell<bool>,
    /// How often all arguments have been bound.
    pub bindings: Cell<u64>,
}

pub(super) fn create_handle(program: &Arc<Handle>, name: &str) -> Result<Handle> {
    let name = driver::c_string(name, "a kernel's name")?;
    Ok(Handle::new(create!(clCreateKernel(program.raw(), name.as_ptr()))?, Kind::Kernel, program.clone()))
}

fn three(bytes: &[u8]) -> [usize; 3] {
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
        Ok(Rc::new(Self {
            handle: create_handle(&program.handle, name)?,
            context: context.clone(),
            program: program.clone(),
            bound: RefCell::new(signature.parameters.iter().map(|_| Bound::Nothing).collect()),
            signature,
            placements: RefCell::default(),
            has_indirect: Cell::new(false),
            bindings: Cell::new(0),
        }))
    }

    pub fn placement(&self, device: &Arc<Device>) -> Result<Rc<Placement>> {
        if let Some(known) = self.placements.borrow().iter().find(|it| Arc::ptr_eq(&it.device, device)) {
            return Ok(known.clone());
        }
        if !self.program.devices.iter().any(|own| Arc::ptr_eq(own, device)) {
            return Err(type_error!("{} is not built for {}", self.signature.name, device.name()?));
        }
        // Asked of an untouched kernel, because `local` arguments count towards its local memory.
        let is_untouched = self.bound.borrow().iter().all(|bound| *bound == Bound::Nothing);
        let fresh =
            (!is_untouched).then(|| create_handle(&self.program.handle, &self.signature.name)).transpose()?;
        let about = Subject::WorkGroup(fresh.as_ref().unwrap_or(&self.handle).raw(), device.handle.raw());
        let rows = objects::WORK_GROUP
            .iter()
            .map(|row| Ok((row.name(), row.read(&**device, |code| about.bytes(code))?)));
        let info = Info::Record(rows.collect::<Result<_>>()?);
        let declared = about.scalar::<8>(CL_KERNEL_LOCAL_MEM_SIZE)?;
        let available = device.number(CL_DEVICE_LOCAL_MEM_SIZE)?;
        let limits = Limits {
            // NVIDIA reports 256 for every kernel but runs larger groups, so the driver judges up to the device's limit.
            group_size: device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)? as usize,
            item_sizes: three(&device.fact(CL_DEVICE_MAX_WORK_ITEM_SIZES)?),
            required: Some(three(&about.bytes(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?))
                .filter(|sizes| !sizes.contains(&0)),
            largest_index: if device.number(CL_DEVICE_ADDRESS_BITS)? == 32 {
                u32::MAX as usize
            } else {
                usize::MAX
            },
            local_memory: available.checked_sub(declared).map_or(usize::MAX, |left| left as usize),
        };
        let placement = Rc::new(Placement { device: device.clone(), info, limits });
        self.placements.borrow_mut().push(placement.clone());
        Ok(placement)
    }

    fn bind(&self, arguments: &[Argument]) -> Result<()> {
        self.bindings.set(self.bindings.get() + 1);
        let kernel = self.handle.raw();
        for ((index, argument), bound) in (0..).zip(arguments).zip(self.bound.borrow_mut().iter_mut()) {
            if bound.is(argument) {
                continue;
            }
            *bound = Bound::Nothing;
            let object = |raw: *mut c_void| {
                call!(clSetKernelArg(kernel, index, size_of_val(&raw), (&raw const raw).cast()))
            };
            match argument {
                Argument::Bytes(bytes) => {
                    call!(clSetKernelArg(kernel, index, bytes.len(), bytes.as_ptr().cast()))
                }
                Argument::Memory(memory) if memory.is_svm() => {
                    call!(clSetKernelArgSVMPointer(kernel, index, memory.raw()))
                }
                Argument::Memory(memory) => object(memory.raw()),
                Argument::Sampler(sampler) => object(sampler.handle.raw()),
                Argument::Queue(queue) => object(queue.handle.raw()),
                Argument::Null => object(null_mut()),
                Argument::Local(size) => call!(clSetKernelArg(kernel, index, *size, null())),
            }
            .map_err(|error| error.at(|| self.signature.place(index as usize)))?;
            *bound = Bound::of(argument);
        }
        Ok(())
    }

    fn bind_indirect(&self, arguments: &[Argument]) -> Result<()> {
        if arguments.is_empty() && !self.has_indirect.get() {
            return Ok(());
        }
        self.has_indirect.set(!arguments.is_empty());
        let pointers: Vec<_> = arguments
            .iter()
            .filter_map(|it| if let Argument::Memory(memory) = it { Some(memory.raw()) } else { None })
            .collect();
        let (size, list) = (size_of_val(&*pointers), pointers.as_ptr().cast());
        let result = call!(clSetKernelExecInfo(self.handle.raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list));
        // Not every driver takes an empty list.
        if pointers.is_empty() { Ok(()) } else { result }
    }

    /// Checks a launch before anything is done for it.
    pub fn check(&self, device: &Arc<Device>, range: Range, arguments: &[Argument]) -> Result<Range> {
        let (limits, name) = (self.placement(device)?.limits, &self.signature.name);
        let asked = arguments
            .iter()
            .map(|it| if let Argument::Local(size) = it { *size } else { 0 })
            .fold(0, usize::saturating_add);
        if asked > limits.local_memory || limits.local_memory == usize::MAX {
            let (device_name, size) = (device.name()?, device.number(CL_DEVICE_LOCAL_MEM_SIZE)?);
            return Err(range_error!(
                "{name} needs more local memory than the {size} bytes of {device_name}; its arguments ask for {asked}"
            ));
        }
        range.fit(&limits).map_err(|error| error.at(|| format!("{name}:")))
    }

    /// Enqueues a range that has passed `check`. Any `arguments` past the parameters are shared virtual
    /// memory that the kernel reaches through pointers.
    pub fn launch(
        self: Rc<Self>,
        scheduler: &Scheduler,
        mut order: Order,
        mut track: Track,
        range: Range,
        arguments: Arguments,
    ) -> Result<Option<Rc<Event>>> {
        if range.is_empty() {
            return (track != Track::No)
                .then(|| scheduler.mark(&order, CL_COMMAND_NDRANGE_KERNEL, track))
                .transpose();
        }
        // No driver holds shared virtual memory for a pending kernel, and PoCL does not hold its samplers.
        let mut borrowed: Vec<Keep> = Vec::new();
        for argument in &arguments {
            match argument {
                Argument::Memory(memory) => {
                    memory.precede(scheduler, &mut order);
                    borrowed.extend(memory.is_svm().then(|| memory.keep()));
                }
                Argument::Sampler(sampler) => borrowed.push(sampler.handle.clone()),
                _ => {}
            }
        }
        if !borrowed.is_empty() {
            track = Track::Watch;
        }
        let signature = self.signature.clone();
        let label = Label { kind: CL_COMMAND_NDRANGE_KERNEL, track, name: &signature.name, bytes: 0 };
        scheduler.enqueue(&order, label, move |to| {
            self.bind(&arguments)?;
            self.bind_indirect(arguments.get(self.signature.parameters.len()..).unwrap_or_default())?;
            self.enqueue(to, &range)?;
            Ok(Step::borrowing(std::mem::take(&mut borrowed)))
        })
    }

    fn enqueue(&self, to: &Submit, range: &Range) -> Result<()> {
        let kernel = self.handle.raw();
        let [local, offset] =
            [&range.local, &range.offset].map(|sizes| sizes.as_ref().map_or(null(), |it| it.as_ptr()));
        let (dimensions, global) = (range.dimensions as cl_uint, range.global.as_ptr());
        call!(clEnqueueNDRangeKernel(
            to.queue, kernel, dimensions, offset, global, local, to.count, to.waits, to.event
        ))
    }

    /// Changes one number among the arguments that the driver's kernel holds.
    pub fn rebind(&self, index: usize, bytes: Bytes) -> Result<()> {
        if let Some(bound) = self.bound.borrow_mut().get_mut(index) {
            *bound = Bound::Nothing;
            call!(clSetKernelArg(self.handle.raw(), index as cl_uint, bytes.len(), bytes.as_ptr().cast()))?;
            *bound = Bound::Bytes(bytes);
        }
        Ok(())
    }

    /// Launches with the arguments that it holds. They must all be alive and settled, and the order clear.
    pub fn relaunch(self: &Rc<Self>, scheduler: &Scheduler, order: &Order, range: Range) -> Result<()> {
        let label =
            Label { kind: CL_COMMAND_NDRANGE_KERNEL, track: Track::No, name: &self.signature.name, bytes: 0 };
        let kernel = self.clone();
        scheduler
            .enqueue(order, label, move |to| kernel.enqueue(to, &range).map(|()| Step::Enqueued))
            .map(drop)
    }

    /// The facts about sub-groups: for groups of size `local`, and for groups of `count` sub-groups, where given.
    pub fn sub_group_info(
        &self,
        device: &Arc<Device>,
        local: &[usize],
        count: Option<usize>,
    ) -> Result<Info> {
        let limits = self.placement(device)?.limits;
        device.require(
            device.version()? >= 21 && device.number(CL_DEVICE_MAX_NUM_SUB_GROUPS)? > 0,
            "sub-groups",
        )?;
        device.require_library(21, "sub-groups")?;
        if local.iter().chain(&count).any(|size| !(1..=limits.group_size).contains(size)) {
            return Err(range_error!("local and count must be from 1 to {}", limits.group_size));
        }
        let ask = |code, input: &[usize], length: usize| {
            let mut out = vec![0usize; length];
            let (kernel, id, from) = (self.handle.raw(), device.handle.raw(), driver::list(input).cast());
            call!(clGetKernelSubGroupInfo(
                kernel,
                id,
                code,
                size_of_val(input),
                from,
                length * 8,
                out.as_mut_ptr().cast(),
                null_mut()
            ))?;
            let mut numbers: Vec<_> = out.into_iter().map(|it| Info::Number(it as u64)).collect();
            Ok(if length == 1 { numbers.remove(0) } else { Info::List(numbers) })
        };
        let given = |code, input: &[usize], length| {
            if input.is_empty() { Ok(Info::Missing) } else { ask(code, input, length) }
        };
        let facts: Result<_> = Ok(Info::record([
            ("maxNumSubGroups", ask(CL_KERNEL_MAX_NUM_SUB_GROUPS, &[], 1)?),
            ("compileNumSubGroups", ask(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, &[], 1)?),
            ("maxSubGroupSizeForNdrange", given(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local, 1)?),
            ("subGroupCountForNdrange", given(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local, 1)?),
            (
                "localSizeForSubGroupCount",
                given(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, count.as_slice(), 3)?,
            ),
        ]));
        facts
    }
}
