//! Making buffers, sub-buffers, shared virtual memory and pipes, and giving them their first contents.

use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use opencl3::memory::{Buffer, Pipe};

use super::object::{ACCESS_FLAGS, Backing, ByteRange, Memory, Storage};
use super::region::Region;
use super::{commands, transfer};
use crate::cl::context::Context;
use crate::cl::driver::call;
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::host::heap;
use crate::cl::host::span::Span;
use crate::cl::info::row::Capable;
use crate::cl::owned::Owned;
use crate::cl::raw::SvmBlock;
use crate::cl::sys::*;

/// Up to this size, zeros are copied in at creation, which is quicker than a fill command.
const COPIED_ZEROS: usize = 64 << 10;
/// From this size, a discrete device gets its data faster through pinned memory.
const STAGED_DATA: usize = 1 << 20;
const HOST_ACCESS_FLAGS: cl_mem_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

/// What new memory holds at first.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Undefined,
    Zeros,
    /// Exactly as many bytes as the memory has.
    Data(Span<'a>),
}

fn check_not_empty(size: usize) -> Result<()> {
    if size == 0 {
        return Err(range_error!("a buffer cannot be empty: its size must be at least 1 byte, got 0"));
    }
    Ok(())
}

/// Writes the first contents on the service queue. Every command that uses the memory waits for that.
pub(super) fn write_first_contents(
    scheduler: &Scheduler,
    memory: &Rc<Memory>,
    contents: Contents,
) -> Result<()> {
    if matches!(contents, Contents::Undefined) {
        return Ok(());
    }
    let (order, whole) = (Order::on(memory.context.service_queue()?), Region::linear(memory, 1, 0, None)?);
    let zeros: &[u8] = if memory.size.is_multiple_of(4) { &[0; 4] } else { &[0] };
    let event = match (contents, memory.shape()) {
        // The caller has no promise to await, so even a pinned array is copied.
        (Contents::Data(span), _) => {
            transfer::write_copy(scheduler, &order, &whole, span, whole.packed())?.pop()
        }
        (_, Some(_)) => commands::fill_image(
            scheduler,
            order,
            Track::Watch,
            &Region::image(memory, [0; 3], None)?,
            [0; 16],
        )?,
        (_, None) => commands::fill(scheduler, order, Track::Watch, &whole, zeros)?,
    };
    memory.set_first_write(event);
    Ok(())
}

pub fn buffer(
    scheduler: &Scheduler,
    context: &Rc<Context>,
    size: usize,
    flags: cl_mem_flags,
    contents: Contents,
) -> Result<Rc<Memory>> {
    check_not_empty(size)?;
    let backing = Backing::Own { _charge: context.charge(size)? };
    let host_may_write = flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
    let mut zeros = Vec::new();
    let copied = match contents {
        Contents::Zeros if size <= COPIED_ZEROS => {
            zeros.resize(size, 0u8);
            zeros.as_mut_ptr()
        }
        Contents::Data(span)
            if size < STAGED_DATA || !host_may_write || context.device.shares_host_memory()? =>
        {
            heap::check_initial_data(size)?;
            span.part(0, size)?.start()
        }
        _ => null_mut(),
    };
    let (copy_flag, contents) =
        if copied.is_null() { (0, contents) } else { (CL_MEM_COPY_HOST_PTR, Contents::Undefined) };
    // SAFETY: `copied` is null or has `size` bytes, which the driver copies before it returns.
    let buffer = call!(clCreateBuffer, unsafe {
        Buffer::create(&context.handle, flags | copy_flag, size, copied.cast())
    })?;
    let storage = Storage::Buffer(Arc::new(Owned::new(buffer, context.handle.clone())));
    let memory = Memory::new(context, storage, size, flags, backing);
    write_first_contents(scheduler, &memory, contents)?;
    Ok(memory)
}

/// Without an `access` of its own, a sub-buffer has that of `whole`.
pub fn sub_buffer(whole: &Rc<Memory>, range: ByteRange, access: Option<cl_mem_flags>) -> Result<Rc<Memory>> {
    check_not_empty(range.length)?;
    if access.is_some_and(|access| whole.flags & (CL_MEM_READ_WRITE | access) == 0) {
        return Err(range_error!("a sub-buffer cannot have an access that its parent lacks"));
    }
    // OpenCL has no sub-buffer of a sub-buffer, so such a one is cut from the same parent.
    let (parent, offset) = match &whole.backing {
        Backing::Within { parent, offset } => (parent.clone(), offset + range.start),
        Backing::Own { .. } => (whole.clone(), range.start),
    };
    for device in &whole.context.devices {
        let alignment = (device.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8).max(1);
        if !offset.is_multiple_of(alignment) {
            return Err(range_error!(
                "a sub-buffer must start at a multiple of the device's alignment of {alignment} bytes, got byte {offset}"
            ));
        }
    }
    let Storage::Buffer(handle) = &parent.storage else {
        return Err(type_error!("only a buffer has sub-buffers"));
    };
    let flags = access.unwrap_or(whole.flags & ACCESS_FLAGS) | (whole.flags & HOST_ACCESS_FLAGS);
    // SAFETY: the range lies within the parent.
    let buffer = call!(clCreateSubBuffer, unsafe { handle.create_sub_buffer(flags, offset, range.length) })?;
    let storage = Storage::Buffer(Arc::new(Owned::new(buffer, handle.clone())));
    Ok(Memory::new(&whole.context, storage, range.length, flags, Backing::Within { parent, offset }))
}

pub fn svm(
    scheduler: &Scheduler,
    context: &Rc<Context>,
    size: usize,
    flags: cl_mem_flags,
    contents: Contents,
) -> Result<Rc<Memory>> {
    for (flag, capability, feature) in [
        (ACCESS_FLAGS, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "shared virtual memory"),
        (CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grained shared virtual memory"),
        (CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS, "atomics on shared virtual memory"),
    ] {
        if flags & flag != 0 {
            context.require(feature, |it| {
                Ok(it.number_since(20, CL_DEVICE_SVM_CAPABILITIES)? & capability != 0)
            })?;
        }
    }
    context.device.require_library(20, "shared virtual memory")?;
    check_not_empty(size)?;
    let backing = Backing::Own { _charge: context.charge(size)? };
    let storage = Storage::Svm(Arc::new(SvmBlock::new(context.handle.clone(), flags, size)?));
    let memory = Memory::new(context, storage, size, flags, backing);
    write_first_contents(scheduler, &memory, contents)?;
    Ok(memory)
}

pub fn pipe(context: &Rc<Context>, packet_size: usize, max_packets: usize) -> Result<Rc<Memory>> {
    context.require("pipes", |device| {
        let query = if device.version()? >= 30 { CL_DEVICE_PIPE_SUPPORT } else { CL_DEVICE_MAX_PIPE_ARGS };
        Ok(device.number_since(20, query)? != 0)
    })?;
    context.device.require_library(20, "pipes")?;
    let largest = context.least(CL_DEVICE_PIPE_MAX_PACKET_SIZE)?;
    if !(1..=largest).contains(&packet_size) {
        return Err(range_error!("a pipe's packetSize must be from 1 to {largest}, got {packet_size}"));
    }
    // Drivers work the pipe's size out in 32 bits.
    let most = i32::MAX as usize / packet_size - 1;
    if !(1..=most).contains(&max_packets) {
        return Err(range_error!("a pipe's maxPackets must be from 1 to {most}, got {max_packets}"));
    }
    let (size, flags) = (packet_size * max_packets, CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS);
    let backing = Backing::Own { _charge: context.charge(size)? };
    // SAFETY: the call takes no pointer, and both sizes were checked above.
    let pipe = call!(clCreatePipe, unsafe {
        Pipe::create(&context.handle, flags, packet_size as u32, max_packets as u32)
    })?;
    Ok(Memory::new(
        context,
        Storage::Pipe(Arc::new(Owned::new(pipe, context.handle.clone()))),
        size,
        flags,
        backing,
    ))
}
