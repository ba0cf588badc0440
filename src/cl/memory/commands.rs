//! Commands that stay on the device: fills, copies and migration.

use std::ptr::null;
use std::rc::Rc;
use std::sync::Arc;

use super::object::Storage::{Buffer, Image, Svm};
use super::object::{ACCESS_FLAGS, Memory};
use super::region::Region;
use crate::cl::driver::call;
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::exec::command::{Label, Order, Submit, Submitted, Track};
use crate::cl::exec::event::Event;
use crate::cl::exec::queue::Queue;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::host::heap;
use crate::cl::info::row::Capable;
use crate::cl::owned::{BufferHandle, Byte, KeepAlive, Owned};
use crate::cl::raw::SvmBlock;
use crate::cl::sys::*;
use crate::cl::verdict::marks::Footprint;
use crate::cl::verdict::origin::Ticket;
use crate::cl::verdict::probes::Probe;

/// The event of a command, if it was tracked.
type Enqueued = Result<Option<Rc<Event>>>;

/// Enqueues a command on `memories`, behind their first contents. `pattern` is the host memory that a fill reads.
fn enqueue(
    scheduler: &Scheduler,
    mut order: Order,
    mut label: Label,
    memories: &[&Memory],
    footprint: &Footprint,
    pattern: Option<KeepAlive>,
    submit: impl Fn(&Submit) -> Result<opencl3::event::Event> + 'static,
) -> Enqueued {
    for memory in memories {
        memory.add_first_write_to(&mut order, scheduler);
    }
    if label.bytes == 0 {
        return scheduler.mark(&order, label.kind, Track::Event);
    }
    let mut borrowed: Vec<_> = memories.iter().filter_map(|memory| memory.borrowed_by_commands()).collect();
    borrowed.extend(pattern.filter(|_| order.queue.quirks.reads_patterns_late));
    if !borrowed.is_empty() {
        label.track = Track::Watch;
    }
    let may_fail = order.queue.quirks.may_fail_alone;
    let origin = footprint.origin(may_fail);
    let mut probe =
        origin.as_ref().filter(|_| may_fail).map(|it| Probe { ticket: Ticket::new(it), record: None });
    let event = scheduler.enqueue(&order, label, move |to| {
        let submitted = to.own(submit(to)?);
        Ok(Some(Submitted { borrowed: std::mem::take(&mut borrowed), probe: probe.take(), ..submitted }))
    })?;
    footprint.mark(origin.as_ref());
    Ok(event)
}

/// Repeats `pattern` over a linear region.
pub fn fill(scheduler: &Scheduler, order: Order, track: Track, region: &Region, pattern: &[u8]) -> Enqueued {
    let (memory, start, size, width) =
        (region.memory.clone(), region.origin[0], region.size(), pattern.len());
    if !width.is_power_of_two() || width > 128 {
        return Err(range_error!(
            "a fill pattern must have 1, 2, 4, 8, 16, 32, 64 or 128 bytes, got {width}"
        ));
    }
    if !start.is_multiple_of(width) || !size.is_multiple_of(width) {
        return Err(range_error!("a fill must start and end at a multiple of its pattern's {width} bytes"));
    }
    let kind = if memory.svm().is_some() { CL_COMMAND_SVM_MEMFILL } else { CL_COMMAND_FILL_BUFFER };
    let pattern: Arc<Vec<_>> = Arc::new(pattern.iter().copied().map(Byte::new).collect());
    let (label, borrowed) = (Label::new(kind, track, size), pattern.clone());
    let avoids_svm_fill = order.queue.quirks.leaks_at_svm_fills;
    enqueue(
        scheduler,
        order,
        label,
        &[&region.memory],
        &Footprint::from_iter([region.as_target()]),
        Some(borrowed),
        move |to| {
            let fill_buffer = |buffer: &BufferHandle| {
                // SAFETY: the region lies within the buffer.
                call!(clEnqueueFillBuffer, unsafe {
                    to.queue.enqueue_fill_buffer(&mut buffer.as_target(), &pattern, start, size, to.waits)
                })
            };
            match &memory.storage {
                Svm(block) if avoids_svm_fill => fill_buffer(&buffer_over(&memory, block)?),
                // SAFETY: the region lies within the block, which `enqueue` keeps alive until the command ends.
                Svm(block) => call!(clEnqueueSVMMemFill, unsafe {
                    to.queue.enqueue_svm_mem_fill(block.at(start), &pattern, size, to.waits)
                }),
                Buffer(buffer) => fill_buffer(buffer),
                _ => Err(type_error!("only a buffer can be filled with a pattern")),
            }
        },
    )
}

/// Sets the first `words` of a buffer to `word` from the courier's thread, if that is possible, and says whether it was.
pub fn try_fill_by_courier(
    scheduler: &Scheduler,
    queue: &Rc<Queue>,
    memory: &Rc<Memory>,
    words: usize,
    word: u32,
) -> Result<bool> {
    let region = Region::linear(memory, size_of::<u32>(), 0, Some(words))?;
    let Some(buffer) = memory.for_courier().filter(|_| queue.allows_courier() && words > 0) else {
        return Ok(false);
    };
    let (handle, size, pattern) = (queue.handle.clone(), region.size(), word.to_ne_bytes().map(Byte::new));
    let parcel = move || {
        // SAFETY: the region lies within the buffer. A driver that allows the courier copies the pattern at the call.
        let event = call!(clEnqueueFillBuffer, unsafe {
            handle.enqueue_fill_buffer(&mut buffer.as_target(), &pattern, 0, size, &[])
        })?;
        drop(Owned::new(event, handle.clone()));
        Ok(())
    };
    scheduler.enqueue_by_courier(queue, Box::new(parcel), None)?;
    Footprint::from_iter([region.as_target()]).mark(None);
    Ok(true)
}

/// A buffer whose storage is `block`, the shared virtual memory of `memory`.
fn buffer_over(memory: &Memory, block: &Arc<SvmBlock>) -> Result<BufferHandle> {
    let flags = (memory.flags & ACCESS_FLAGS) | CL_MEM_USE_HOST_PTR;
    // SAFETY: the block has that size, and the buffer's owner keeps it alive.
    let buffer = call!(clCreateBuffer, unsafe {
        opencl3::memory::Buffer::create(&memory.context.handle, flags, memory.size, block.at(0))
    })?;
    Ok(Owned::new(buffer, block.clone()))
}

/// `color` is four channels of four bytes, as `Format::color` gives them.
pub fn fill_image(
    scheduler: &Scheduler,
    order: Order,
    track: Track,
    region: &Region,
    color: [u8; 16],
) -> Enqueued {
    let Image(image, _) = &region.memory.storage else {
        return Err(type_error!("only an image can be filled with a color"));
    };
    // Drivers read the color as a vector, which must be aligned.
    let (image, color) = (image.clone(), Arc::new(u128::from_ne_bytes(color)));
    let (label, origin, extent) =
        (Label::new(CL_COMMAND_FILL_IMAGE, track, region.size()), region.origin, region.extent);
    enqueue(
        scheduler,
        order,
        label,
        &[&region.memory],
        &Footprint::from_iter([region.as_target()]),
        Some(color.clone()),
        move |to| {
            let (color, origin, extent) = (Arc::as_ptr(&color).cast(), origin.as_ptr(), extent.as_ptr());
            // SAFETY: the region lies within the image, and each pointer is to a value of the size that OpenCL reads.
            call!(clEnqueueFillImage, unsafe {
                to.queue.enqueue_fill_image(&mut image.as_target(), color, origin, extent, to.waits)
            })
        },
    )
}

/// Copies between two regions of one size. Unless one is linear, they have the same extent too.
pub fn copy(scheduler: &Scheduler, order: Order, track: Track, from: &Region, to: &Region) -> Enqueued {
    let kind = match (&from.memory.storage, &to.memory.storage) {
        (Svm(_), Svm(_)) => CL_COMMAND_SVM_MEMCPY,
        (Svm(_), _) | (_, Svm(_)) => {
            return Err(type_error!("an SVM buffer can only be copied to or from another SVM buffer"));
        }
        (Image(_, a), Image(_, b)) if a.format != b.format => {
            return Err(type_error!("the two images must have the same order and dataType"));
        }
        (Image(..), Image(..)) => CL_COMMAND_COPY_IMAGE,
        (Image(..), _) => CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        (_, Image(..)) => CL_COMMAND_COPY_BUFFER_TO_IMAGE,
        _ if from.pitches.is_some() => CL_COMMAND_COPY_BUFFER_RECT,
        _ => CL_COMMAND_COPY_BUFFER,
    };
    if from.size() != to.size() {
        return Err(range_error!("the source and the target of a copy must have the same size"));
    }
    if from.overlaps(to) {
        return Err(range_error!("the source and the target of a copy must not overlap"));
    }
    let (label, source, target) = (Label::new(kind, track, from.size()), from.clone(), to.clone());
    let footprint = Footprint::from_iter([from.as_source(), to.as_target()]);
    enqueue(scheduler, order, label, &[&from.memory, &to.memory], &footprint, None, move |submit| {
        submit_copy(submit, &source, &target)
    })
}

fn submit_copy(submit: &Submit, from: &Region, to: &Region) -> Result<opencl3::event::Event> {
    let (queue, waits, size) = (submit.queue, submit.waits, from.size());
    let (from_origin, to_origin, extent) = (from.origin.as_ptr(), to.origin.as_ptr(), from.extent.as_ptr());
    let (from_start, to_start) = (from.origin[0], to.origin[0]);
    match (&from.memory.storage, &to.memory.storage, from.pitches.zip(to.pitches)) {
        // SAFETY: each region lies within its block, and `enqueue` keeps both alive until the command ends.
        (Svm(a), Svm(b), _) => call!(clEnqueueSVMMemcpy, unsafe {
            queue.enqueue_svm_mem_cpy(CL_FALSE, b.at(to_start), a.at(from_start), size, waits)
        }),
        // SAFETY: here and in the arms below, each region lies within its memory, and each pointer is to three sizes.
        (Image(a, _), Image(b, _), _) => call!(clEnqueueCopyImage, unsafe {
            queue.enqueue_copy_image(a, &mut b.as_target(), from_origin, to_origin, extent, waits)
        }),
        // SAFETY: as above.
        (Image(a, _), Buffer(b), _) => call!(clEnqueueCopyImageToBuffer, unsafe {
            queue.enqueue_copy_image_to_buffer(a, &mut b.as_target(), from_origin, extent, to_start, waits)
        }),
        // SAFETY: as above.
        (Buffer(a), Image(b, _), _) => call!(clEnqueueCopyBufferToImage, unsafe {
            queue.enqueue_copy_buffer_to_image(
                a,
                &mut b.as_target(),
                from_start,
                to_origin,
                to.extent.as_ptr(),
                waits,
            )
        }),
        // SAFETY: as above.
        (Buffer(a), Buffer(b), None) => call!(clEnqueueCopyBuffer, unsafe {
            queue.enqueue_copy_buffer(a, &mut b.as_target(), from_start, to_start, size, waits)
        }),
        // SAFETY: as above.
        (Buffer(a), Buffer(b), Some((p, q))) => call!(clEnqueueCopyBufferRect, unsafe {
            queue.enqueue_copy_buffer_rect(
                a,
                &mut b.as_target(),
                from_origin,
                to_origin,
                extent,
                p.0,
                p.1,
                q.0,
                q.1,
                waits,
            )
        }),
        _ => Err(type_error!("a pipe cannot be copied")),
    }
}

pub fn migrate(
    scheduler: &Scheduler,
    order: Order,
    track: Track,
    memories: &[Rc<Memory>],
    flags: cl_mem_migration_flags,
) -> Enqueued {
    if flags & CL_MIGRATE_MEM_OBJECT_HOST != 0 {
        // NVIDIA's driver makes room for each on the heap.
        memories
            .iter()
            .try_for_each(|it| heap::check_size(it.root().0.size, "memory that moves to the host"))?;
    }
    let is_svm = memories.iter().any(|memory| memory.svm().is_some());
    if is_svm {
        if memories.iter().any(|memory| memory.svm().is_none()) {
            return Err(type_error!(
                "migrate takes either SVM buffers or other memory objects, not both at once"
            ));
        }
        let (device, feature) = (&order.queue.device, "migrating shared virtual memory");
        device.require(device.version()? >= 21, feature)?;
        device.require_library(21, feature)?;
    }
    let kind = if is_svm { CL_COMMAND_SVM_MIGRATE_MEM } else { CL_COMMAND_MIGRATE_MEM_OBJECTS };
    let (label, held) = (Label::new(kind, track, memories.iter().map(|it| it.size).sum()), memories.to_vec());
    let memories: Vec<_> = memories.iter().map(Rc::as_ref).collect();
    enqueue(scheduler, order, label, &memories, &Footprint::default(), None, move |to| {
        if is_svm {
            let starts: Vec<_> = held.iter().filter_map(|it| Some(it.svm()?.at(0).cast_const())).collect();
            // SAFETY: each pointer is the start of a live block. With no sizes, whole blocks move.
            call!(clEnqueueSVMMigrateMem, unsafe {
                to.queue.enqueue_svm_migrate_mem(&starts, null(), flags, to.waits)
            })
        } else {
            let handles: Vec<_> = held.iter().filter_map(|it| Some(it.handle().ok()?.get())).collect();
            // SAFETY: the list has as many live handles as its count says.
            call!(clEnqueueMigrateMemObjects, unsafe {
                to.queue.enqueue_migrate_mem_object(
                    handles.len() as cl_uint,
                    handles.as_ptr(),
                    flags,
                    to.waits,
                )
            })
        }
    })
}
