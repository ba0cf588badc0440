//! The driver calls that opencl3's object layer lacks or gets wrong, each with its reason.
//!
//! They go through cl3, the layer below opencl3, or through its function table where cl3 is wrong too.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::error_codes::DLOPEN_FUNCTION_NOT_AVAILABLE;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::SubDevice;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::Sampler;
use opencl3::platform::Platform;

use super::driver::{self, call};
use super::error::{Error, Result, type_error};
use super::owned::{ContextHandle, DeviceHandle, EventHandle, Owned, ThreadSafe};
use super::sys::*;
use super::threads::callback::{self, Token};

/// cl3's table of functions.
///
/// # Safety
/// The functions are not marked `unsafe`, but they trust their handles and pointers, so those must be valid.
unsafe fn unchecked_table() -> Result<&'static cl3::OpenClRuntime> {
    driver::table()
}

/// Calls a function of the table that returns a status. It needs an `unsafe` block, for `unchecked_table`.
macro_rules! invoke {
    ($function:ident($($argument:expr),* $(,)?)) => {
        unchecked_table().and_then(|table| call!($function, to_result(table.$function($($argument),*))))
    };
}

fn to_result(status: Option<cl_int>) -> std::result::Result<(), cl_int> {
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(()),
        status => Err(status),
    }
}

/// A list in the form that OpenCL wants: null when it is empty.
fn list<T>(items: &[T]) -> *const T {
    if items.is_empty() { null() } else { items.as_ptr() }
}

fn ids(devices: &[&DeviceHandle]) -> Vec<cl_device_id> {
    devices.iter().map(|device| device.id()).collect()
}

/// Asks for a list's length, and then for the list unless it is empty.
fn fetch<T: Clone>(blank: T, ask: impl Fn(cl_uint, *mut T, *mut cl_uint) -> Result<()>) -> Result<Vec<T>> {
    let mut count = 0;
    ask(0, null_mut(), &raw mut count)?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        ask(count, items.as_mut_ptr(), null_mut())?;
    }
    Ok(items)
}

/// A `cl_mem` of any kind. opencl3's `ClMem` trait cannot be used as a trait object.
#[derive(Clone, Copy)]
pub struct AnyMemory<'a>(cl_mem, PhantomData<&'a ()>);

impl<'a> AnyMemory<'a> {
    pub fn of(memory: &'a impl opencl3::memory::ClMem) -> Self {
        Self(memory.get(), PhantomData)
    }

    pub fn get(self) -> cl_mem {
        self.0
    }
}

/// Whom a `clGet*Info` query is put to.
///
/// The info table decodes bytes, because several of opencl3's typed getters read the wrong type, and one panics.
/// opencl3's `get_data` gives bytes, but always asks the driver twice.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Platform(&'a Platform),
    Device(&'a DeviceHandle),
    Context(&'a Context),
    Queue(&'a CommandQueue),
    Memory(AnyMemory<'a>),
    Image(AnyMemory<'a>),
    Pipe(AnyMemory<'a>),
    Sampler(&'a Sampler),
    Program(&'a Program),
    Build(&'a Program, &'a DeviceHandle),
    Kernel(&'a Kernel),
    WorkGroup(&'a Kernel, &'a DeviceHandle),
    Event(&'a Event),
    Profile(&'a Event),
}

/// Nearly every answer fits in this many bytes, which saves asking for its size.
const USUAL_SIZE: usize = 4096;

impl Subject<'_> {
    /// The driver's handle of the object.
    pub fn handle(self) -> *mut c_void {
        match self {
            Self::Platform(platform) => platform.id(),
            Self::Device(device) => device.id(),
            Self::Context(context) => context.get(),
            Self::Queue(queue) => queue.get(),
            Self::Memory(memory) | Self::Image(memory) | Self::Pipe(memory) => memory.get(),
            Self::Sampler(sampler) => sampler.get(),
            Self::Program(program) | Self::Build(program, _) => program.get(),
            Self::Kernel(kernel) | Self::WorkGroup(kernel, _) => kernel.get(),
            Self::Event(event) | Self::Profile(event) => event.get(),
        }
    }

    /// Writes the answer to `answer`, unless that is empty, and gives the answer's size.
    #[allow(
        clippy::multiple_unsafe_ops_per_block,
        reason = "one of them runs, and all hold for the same reason"
    )]
    fn ask(self, code: cl_uint, answer: &mut [u8]) -> Result<usize> {
        let mut size = 0;
        let (it, room, needed) = (self.handle(), answer.len(), &raw mut size);
        let out = if room == 0 { null_mut() } else { answer.as_mut_ptr().cast() };
        // SAFETY: `self` borrows its objects, and `out` is null or has `room` bytes.
        unsafe {
            match self {
                Self::Platform(_) => invoke!(clGetPlatformInfo(it, code, room, out, needed)),
                Self::Device(_) => invoke!(clGetDeviceInfo(it, code, room, out, needed)),
                Self::Context(_) => invoke!(clGetContextInfo(it, code, room, out, needed)),
                Self::Queue(_) => invoke!(clGetCommandQueueInfo(it, code, room, out, needed)),
                Self::Memory(_) => invoke!(clGetMemObjectInfo(it, code, room, out, needed)),
                Self::Image(_) => invoke!(clGetImageInfo(it, code, room, out, needed)),
                Self::Pipe(_) => invoke!(clGetPipeInfo(it, code, room, out, needed)),
                Self::Sampler(_) => invoke!(clGetSamplerInfo(it, code, room, out, needed)),
                // The driver would write through the pointers that it expects to find in `answer`.
                Self::Program(_) if code == CL_PROGRAM_BINARIES => {
                    Err(type_error!("CL_PROGRAM_BINARIES is read with getBinaries()"))
                }
                Self::Program(_) => invoke!(clGetProgramInfo(it, code, room, out, needed)),
                Self::Build(_, on) => invoke!(clGetProgramBuildInfo(it, on.id(), code, room, out, needed)),
                Self::Kernel(_) => invoke!(clGetKernelInfo(it, code, room, out, needed)),
                Self::WorkGroup(_, on) => {
                    invoke!(clGetKernelWorkGroupInfo(it, on.id(), code, room, out, needed))
                }
                Self::Event(_) => invoke!(clGetEventInfo(it, code, room, out, needed)),
                Self::Profile(_) => invoke!(clGetEventProfilingInfo(it, code, room, out, needed)),
            }
        }?;
        Ok(size)
    }

    /// The answer to a query, as the driver's bytes.
    pub fn bytes(self, code: cl_uint) -> Result<Vec<u8>> {
        let mut bytes = vec![0; USUAL_SIZE];
        let size = match self.ask(code, &mut bytes) {
            Ok(size) if size <= USUAL_SIZE => size,
            Err(error) if error.status() != Some(CL_INVALID_VALUE) => return Err(error),
            _ => {
                bytes = vec![0; self.ask(code, &mut [])?];
                if bytes.is_empty() { 0 } else { self.ask(code, &mut bytes)? }
            }
        };
        bytes.truncate(size);
        bytes.shrink_to_fit();
        Ok(bytes)
    }
}

/// cl3 tells the driver that its list has eight times the room that it has.
///
/// # Safety
/// `properties` is a complete list of partition properties, with the 0 that ends it.
pub unsafe fn create_sub_devices(device: &DeviceHandle, properties: &[isize]) -> Result<Vec<SubDevice>> {
    let ask = |room, out, count| {
        // SAFETY: the caller's promise, and `fetch` gives a list with that room, or null.
        unsafe { invoke!(clCreateSubDevices(device.id(), properties.as_ptr(), room, out, count)) }
    };
    Ok(fetch(null_mut(), ask)?.into_iter().map(SubDevice::new).collect())
}

/// Pairs of channel order and type. Where there are none, cl3 asks a second time with no room, which is an error.
pub fn image_formats(context: &Context, flags: cl_mem_flags, kind: cl_uint) -> Result<Vec<[cl_uint; 2]>> {
    fetch([0; 2], |room, out: *mut [cl_uint; 2], count| {
        // SAFETY: `fetch` gives a list with that room, or null, and a format is two `cl_uint`s.
        unsafe { invoke!(clGetSupportedImageFormats(context.get(), flags, kind, room, out.cast(), count)) }
    })
}

/// opencl3's constructors query the device after they have made the queue, and leak the queue if that fails.
/// `size` is for an on-device queue. `version` is the OpenCL version, times ten, that may be used.
pub fn create_queue(
    context: &Context,
    device: &DeviceHandle,
    version: u32,
    properties: cl_command_queue_properties,
    size: Option<usize>,
) -> Result<CommandQueue> {
    use cl3::command_queue::{create_command_queue, create_command_queue_with_properties};
    let [size_key, size] = size.map_or([0, 0], |size| [CL_QUEUE_SIZE.into(), size as u64]);
    let list = [CL_QUEUE_PROPERTIES.into(), properties, size_key, size, 0];
    let queue = if version >= 20 {
        // SAFETY: the context and the device are alive, and the list ends in 0.
        call!(clCreateCommandQueueWithProperties, unsafe {
            create_command_queue_with_properties(context.get(), device.id(), list.as_ptr())
        })
    } else {
        // SAFETY: the context and the device are alive.
        call!(clCreateCommandQueue, unsafe { create_command_queue(context.get(), device.id(), properties) })
    };
    // Only opencl3's `ExecuteKernel`, which is not used here, reads the number of dimensions.
    Ok(CommandQueue::new(queue?, 3))
}

/// opencl3 has no method for this.
pub fn set_default_device_queue(
    context: &Context,
    device: &DeviceHandle,
    queue: &CommandQueue,
) -> Result<()> {
    // SAFETY: the three objects are alive.
    unsafe { invoke!(clSetDefaultDeviceCommandQueue(context.get(), device.id(), queue.get())) }
}

/// opencl3 has no methods for user events.
pub fn create_completed_event(context: &Arc<ContextHandle>) -> Result<EventHandle> {
    let event = Event::new(call!(clCreateUserEvent, cl3::event::create_user_event(context.get()))?);
    let event = Owned::new(event, context.clone());
    call!(clSetUserEventStatus, cl3::event::set_user_event_status(event.get(), CL_COMPLETE))?;
    Ok(event)
}

/// opencl3 has no method for this.
pub fn on_memory_destroyed(memory: AnyMemory, token: &Token) -> Result<()> {
    // SAFETY: the memory is alive, and the callback takes its data as a number.
    unsafe {
        invoke!(clSetMemObjectDestructorCallback(
            memory.get(),
            Some(callback::on_destroyed),
            token.user_data()
        ))
    }
}

/// Shared virtual memory. opencl3's `SvmVec` panics on failure and borrows its context.
/// The driver does not count the users of this memory, so each command that uses it holds it.
pub struct SvmBlock {
    address: usize,
    context: Arc<ContextHandle>,
}

impl SvmBlock {
    pub fn new(context: Arc<ContextHandle>, flags: cl_mem_flags, size: usize) -> Result<Self> {
        // SAFETY: the context is alive.
        let address = call!(clSVMAlloc, unsafe { cl3::memory::svm_alloc(context.get(), flags, size, 0) })
            // The driver gives no status, and cl3 makes up CL_INVALID_VALUE.
            .map_err(|_| Error::driver("clSVMAlloc", CL_MEM_OBJECT_ALLOCATION_FAILURE))?;
        Ok(Self { address: address as usize, context })
    }

    pub fn at(&self, offset: usize) -> *mut c_void {
        (self.address + offset) as *mut c_void
    }
}

impl Drop for SvmBlock {
    fn drop(&mut self) {
        // SAFETY: the block came from this context, and no command holds it any more.
        let _ = call!(clSVMFree, unsafe { cl3::memory::svm_free(self.context.get(), self.at(0)) });
    }
}

/// A program. opencl3's type cannot take over a handle, so the programs that it cannot make need a type of ours.
pub enum Program {
    Opencl3(opencl3::program::Program),
    Adopted(AdoptedProgram),
}

pub struct AdoptedProgram(cl_program);

// SAFETY: both variants hold a program's handle.
unsafe impl ThreadSafe for Program {}

impl Drop for AdoptedProgram {
    fn drop(&mut self) {
        // SAFETY: this owns the one reference that the program was created with.
        let _ = call!(clReleaseProgram, unsafe { cl3::program::release_program(self.0) });
    }
}

impl Program {
    pub fn get(&self) -> cl_program {
        match self {
            Self::Opencl3(program) => program.get(),
            Self::Adopted(program) => program.0,
        }
    }

    /// cl3 passes a list of Rust slices as a list of pointers, which is wrong for more than one binary.
    pub fn from_binaries(context: &Context, binaries: &[(&DeviceHandle, &[u8])]) -> Result<Self> {
        let devices: Vec<_> = binaries.iter().map(|(device, _)| device.id()).collect();
        let (sizes, starts): (Vec<_>, Vec<_>) =
            binaries.iter().map(|(_, it)| (it.len(), it.as_ptr())).unzip();
        // SAFETY: each list below has an item for each device, and each binary has its size.
        let table = unsafe { unchecked_table() }?;
        let (count, mut status) = (devices.len() as cl_uint, 0);
        let (devices, sizes, starts) = (list(&devices), list(&sizes), list(&starts));
        let program = call!(clCreateProgramWithBinary, {
            let out = &raw mut status;
            let made = table.clCreateProgramWithBinary(
                context.get(),
                count,
                devices,
                sizes,
                starts,
                null_mut(),
                out,
            );
            to_result(made.map(|_| status)).map(|()| made.unwrap_or(null_mut()))
        })?;
        Ok(Self::Adopted(AdoptedProgram(program)))
    }

    /// Gives the program, if the driver made one, beside the outcome: a failed link's program has its log.
    /// opencl3's `link` passes a program for the context, and cl3's drops the program of a failed link.
    pub fn link(
        context: &Context,
        devices: &[&DeviceHandle],
        flags: &CStr,
        parts: &[&Self],
    ) -> (Option<Self>, Result<()>) {
        let (devices, parts): (_, Vec<_>) = (ids(devices), parts.iter().map(|part| part.get()).collect());
        // PoCL keeps argument info only if a link has no flags at all.
        let flags = if flags.is_empty() { null() } else { flags.as_ptr() };
        let (device_count, part_count) = (devices.len() as cl_uint, parts.len() as cl_uint);
        let (context, devices, parts, mut made) = (context.get(), list(&devices), list(&parts), None);
        // SAFETY: the objects are borrowed, and each list has its count.
        let outcome = unsafe { unchecked_table() }.and_then(|table| {
            call!(clLinkProgram, {
                let mut status = 0;
                let (notify, data, out) = (None, null_mut(), &raw mut status);
                made = table.clLinkProgram(
                    context,
                    device_count,
                    devices,
                    flags,
                    part_count,
                    parts,
                    notify,
                    data,
                    out,
                );
                to_result(made.map(|_| status))
            })
        });
        (made.filter(|made| !made.is_null()).map(|made| Self::Adopted(AdoptedProgram(made))), outcome)
    }

    /// opencl3's `build` also fails when the names of the kernels cannot be read, as in a library.
    pub fn build(&self, devices: &[&DeviceHandle], flags: &CStr) -> Result<()> {
        call!(clBuildProgram, cl3::program::build_program(self.get(), &ids(devices), flags, None, null_mut()))
    }

    // opencl3 has the next three, but only for its own type.

    pub fn compile(&self, devices: &[&DeviceHandle], flags: &CStr) -> Result<()> {
        let (program, devices) = (self.get(), ids(devices));
        call!(
            clCompileProgram,
            cl3::program::compile_program(program, &devices, flags, &[], &[], None, null_mut())
        )
    }

    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        call!(clGetProgramInfo, cl3::program::get_program_info(self.get(), CL_PROGRAM_BINARIES))
            .map(Vec::from)
    }

    pub fn create_kernel(&self, name: &CStr) -> Result<Kernel> {
        call!(clCreateKernel, cl3::kernel::create_kernel(self.get(), name)).map(Kernel::new)
    }
}

/// opencl3 wants a slice, which would claim memory that other threads and commands may be using.
///
/// # Safety
/// `host` has `size` bytes until the command has ended, and the events in `waits` are alive.
pub unsafe fn enqueue_transfer(
    queue: &CommandQueue,
    buffer: AnyMemory,
    is_read: bool,
    blocks: cl_bool,
    (start, size): (usize, usize),
    host: *mut c_void,
    waits: &[cl_event],
) -> Result<Event> {
    use cl3::command_queue::{enqueue_read_buffer, enqueue_write_buffer};
    let (queue, buffer, count, waits) = (queue.get(), buffer.get(), waits.len() as cl_uint, list(waits));
    let event = if is_read {
        // SAFETY: the caller's promise.
        call!(clEnqueueReadBuffer, unsafe {
            enqueue_read_buffer(queue, buffer, blocks, start, size, host, count, waits)
        })
    } else {
        // SAFETY: the caller's promise.
        call!(clEnqueueWriteBuffer, unsafe {
            enqueue_write_buffer(queue, buffer, blocks, start, size, host, count, waits)
        })
    };
    event.map(Event::new)
}

/// opencl3's `set_arg` takes the size from a Rust type, and ours is known only at run time.
///
/// # Safety
/// The parameter takes a value. For any other, the driver would use these bytes as a handle or an address.
pub unsafe fn set_kernel_value(kernel: &Kernel, index: cl_uint, bytes: &[u8]) -> Result<()> {
    // SAFETY: the caller's promise, and the driver copies the bytes.
    unsafe { invoke!(clSetKernelArg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())) }
}

/// opencl3's `set_exec_info` passes exactly one pointer.
pub fn set_kernel_svm_pointers(kernel: &Kernel, blocks: &[&SvmBlock]) -> Result<()> {
    let pointers: Vec<_> = blocks.iter().map(|block| block.at(0)).collect();
    let (size, start) = (size_of_val(&*pointers), pointers.as_ptr().cast());
    // SAFETY: `start` is a list of `size` bytes, which the driver copies.
    unsafe { invoke!(clSetKernelExecInfo(kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size, start)) }
}

/// opencl3 has only the extension's form of this call, which the loaders do not export.
pub fn sub_group_info<const N: usize>(
    kernel: &Kernel,
    device: &DeviceHandle,
    code: cl_uint,
    input: &[usize],
) -> Result<[usize; N]> {
    let mut answer = [0; N];
    let (size, input, room, out) =
        (size_of_val(input), list(input).cast(), N * 8, answer.as_mut_ptr().cast());
    // SAFETY: `input` has `size` bytes, and `out` has `room`.
    unsafe {
        invoke!(clGetKernelSubGroupInfo(kernel.get(), device.id(), code, size, input, room, out, null_mut()))
    }?;
    Ok(answer)
}

/// The work-items of a launch. Each array has three sizes, of which the driver reads `dimensions`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: usize,
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
    pub offset: Option<[usize; 3]>,
}

impl NdRange {
    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }
}

/// opencl3 always asks for an event, which adds 2 µs to a launch of 3 µs on NVIDIA's driver.
///
/// # Safety
/// The objects that the kernel's arguments name are alive, and so are the events in `waits`.
pub unsafe fn enqueue_kernel(
    queue: &CommandQueue,
    kernel: &Kernel,
    range: &NdRange,
    waits: &[cl_event],
    wants_event: bool,
) -> Result<Option<Event>> {
    let [local, offset] =
        [&range.local, &range.offset].map(|sizes| sizes.as_ref().map_or(null(), |it| it.as_ptr()));
    let (dimensions, global, count) =
        (range.dimensions.min(3) as cl_uint, range.global.as_ptr(), waits.len() as cl_uint);
    let mut event = null_mut();
    let out = if wants_event { &raw mut event } else { null_mut() };
    // SAFETY: the caller's promise, and each list of sizes is null or has three.
    unsafe {
        invoke!(clEnqueueNDRangeKernel(
            queue.get(),
            kernel.get(),
            dimensions,
            offset,
            global,
            local,
            count,
            list(waits),
            out
        ))
    }?;
    Ok(wants_event.then(|| Event::new(event)))
}
