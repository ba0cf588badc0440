//! The driver's calls that move one region's bytes to or from packed host memory.

use std::ptr::null_mut;

use opencl3::memory::ClMem;

use super::object::Storage::{Buffer, Image, Pipe, Svm};
use super::region::Region;
use crate::cl::driver::call;
use crate::cl::error::{Result, type_error};
use crate::cl::exec::command::{Submit, Submitted};
use crate::cl::host::span::Direction::{self, ToDevice, ToHost};
use crate::cl::host::span::Span;
use crate::cl::raw::{self, AnyMemory};
use crate::cl::sys::*;

/// From this size, a blocking transfer on a CPU maps the buffer, which lets several cores copy.
const MAPPED_FROM: usize = 8 << 20;

pub fn command_type(region: &Region, direction: Direction) -> cl_command_type {
    let [read, write] = match (&region.memory.storage, region.pitches) {
        (Svm(_), _) => [CL_COMMAND_SVM_MEMCPY; 2],
        (Image(..), _) => [CL_COMMAND_READ_IMAGE, CL_COMMAND_WRITE_IMAGE],
        (_, Some(_)) => [CL_COMMAND_READ_BUFFER_RECT, CL_COMMAND_WRITE_BUFFER_RECT],
        (_, None) => [CL_COMMAND_READ_BUFFER, CL_COMMAND_WRITE_BUFFER],
    };
    if direction == ToDevice { write } else { read }
}

/// Enqueues a transfer between `region` and the start of `host`.
///
/// # Safety
/// Unless `blocks`, the memory of `host` stays where it is until the command has ended.
pub unsafe fn submit(
    to: &Submit,
    region: &Region,
    direction: Direction,
    host: Span,
    blocks: bool,
) -> Result<Submitted> {
    let (queue, waits, blocks, size) = (to.queue, to.waits, cl_bool::from(blocks), region.size());
    let (host, start, zero) = (host.part(0, size)?.start(), region.origin[0], [0; 3]);
    let (origin, extent, zero) = (region.origin.as_ptr(), region.extent.as_ptr(), zero.as_ptr());
    let host = host.cast();
    let event = match (&region.memory.storage, region.pitches, direction) {
        (Svm(block), ..) => {
            let (target, source) =
                if direction == ToDevice { (block.at(start), host) } else { (host, block.at(start)) };
            // SAFETY: here and in the arms below, `host` has `size` bytes for as long as the driver needs them, the
            // region lies within its memory, and each other pointer is to three sizes.
            call!(clEnqueueSVMMemcpy, unsafe {
                queue.enqueue_svm_mem_cpy(blocks, target, source, size, waits)
            })
        }
        // SAFETY: as above.
        (Buffer(buffer), None, _) => unsafe {
            raw::enqueue_transfer(
                queue,
                AnyMemory::of(&***buffer),
                direction == ToHost,
                blocks,
                (start, size),
                host,
                waits,
            )
        },
        // SAFETY: as above.
        (Buffer(buffer), Some((row, slice)), ToHost) => call!(clEnqueueReadBufferRect, unsafe {
            queue
                .enqueue_read_buffer_rect(buffer, blocks, origin, zero, extent, row, slice, 0, 0, host, waits)
        }),
        // SAFETY: as above.
        (Buffer(it), Some((row, slice)), ToDevice) => call!(clEnqueueWriteBufferRect, unsafe {
            queue.enqueue_write_buffer_rect(
                &mut it.as_target(),
                blocks,
                origin,
                zero,
                extent,
                row,
                slice,
                0,
                0,
                host,
                waits,
            )
        }),
        // SAFETY: as above.
        (Image(image, _), _, ToHost) => call!(clEnqueueReadImage, unsafe {
            queue.enqueue_read_image(image, blocks, origin, extent, 0, 0, host, waits)
        }),
        // SAFETY: as above.
        (Image(image, _), _, ToDevice) => call!(clEnqueueWriteImage, unsafe {
            queue.enqueue_write_image(&mut image.as_target(), blocks, origin, extent, 0, 0, host, waits)
        }),
        (Pipe(_), ..) => Err(type_error!("only kernels can read and write a pipe")),
    };
    let submitted = to.own(event?);
    Ok(Submitted { borrowed: region.memory.borrowed_by_commands().into_iter().collect(), ..submitted })
}

/// Transfers between `region` and the start of `host` before it returns.
pub fn submit_blocking(to: &Submit, region: &Region, direction: Direction, host: Span) -> Result<Submitted> {
    if region.size() >= MAPPED_FROM && can_map(region, to.is_traced)? {
        let copy = |mapped: Span| host.copy_box(region.packed(), region.sides(), mapped, direction);
        return with_mapped(to, region, direction, copy);
    }
    // SAFETY: the call blocks.
    unsafe { submit(to, region, direction, host, true) }
}

/// Whether `with_mapped` suits the region. A trace should show a transfer itself, and not a map and an unmap.
pub fn can_map(region: &Region, is_traced: bool) -> Result<bool> {
    let is_linear = matches!((&region.memory.storage, region.pitches), (Buffer(_), None));
    Ok(is_linear && !is_traced && region.memory.context.device.kind()? == CL_DEVICE_TYPE_CPU)
}

/// Maps a linear region of a buffer, calls `work` with its bytes, and enqueues the unmapping.
pub fn with_mapped(
    to: &Submit,
    region: &Region,
    direction: Direction,
    work: impl FnOnce(Span) -> Result<()>,
) -> Result<Submitted> {
    let (Buffer(buffer), None) = (&region.memory.storage, region.pitches) else {
        return Err(type_error!("only a run of a buffer's bytes can be mapped"));
    };
    let size = region.size();
    let (access, mut start) =
        (if direction == ToDevice { CL_MAP_WRITE_INVALIDATE_REGION } else { CL_MAP_READ }, null_mut());
    // SAFETY: the region lies within the buffer.
    to.own(call!(clEnqueueMapBuffer, unsafe {
        to.queue.enqueue_map_buffer(buffer, CL_TRUE, access, region.origin[0], size, &mut start, to.waits)
    })?);
    // SAFETY: the mapping has `size` bytes, and lasts until the call below.
    let outcome = work(unsafe { Span::new(start.cast(), size) });
    // SAFETY: `start` came from mapping this buffer, and `work` could not keep its span.
    let unmapped = to.own(call!(clEnqueueUnmapMemObject, unsafe {
        to.queue.enqueue_unmap_mem_object(buffer.get(), start, &[])
    })?);
    outcome.map(|()| unmapped)
}
