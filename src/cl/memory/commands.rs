//! Commands that stay on the device: fills, copies and migration.

use std::ptr::null;
use std::rc::Rc;
use std::sync::Arc;

use super::{ByteRange, Memory};
use crate::cl::driver::call;
use crate::cl::element::Bytes;
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::exec::{Event, Label, Order, Scheduler, Step, Submit, Track};
use crate::cl::handle::Keep;
use crate::cl::host_heap;
use crate::cl::info::Capable;
use crate::cl::sys::*;
use crate::cl::transfer::{Geometry, Place};

type Enqueued = Result<Option<Rc<Event>>>;

/// Enqueues a command that uses `memories`: after their first contents, and keeping shared virtual memory alive.
/// `pattern` is the host memory that a fill reads.
fn enqueue(
    scheduler: &Scheduler,
    mut order: Order,
    mut label: Label,
    memories: Vec<Rc<Memory>>,
    pattern: Option<Keep>,
    submit: impl Fn(&Submit) -> Result<()> + 'static,
) -> Enqueued {
    for memory in &memories {
        memory.precede(scheduler, &mut order);
    }
    if label.bytes == 0 {
        return scheduler.mark(&order, label.kind, Track::Event).map(Some);
    }
    let mut borrowed: Vec<Keep> = memories.iter().filter(|it| it.is_svm()).map(|it| it.keep()).collect();
    borrowed.extend(pattern.filter(|_| order.queue.quirks.has_fragile_fills));
    if !borrowed.is_empty() {
        label.track = Track::Watch;
    }
    scheduler.enqueue(&order, label, move |to| {
        submit(to)?;
        // A held command needs its memory objects until the driver has taken them over.
        let _held = &memories;
        Ok(Step::borrowing(std::mem::take(&mut borrowed)))
    })
}

pub fn fill(
    scheduler: &Scheduler,
    order: Order,
    track: Track,
    memory: &Rc<Memory>,
    range: ByteRange,
    pattern: Bytes,
) -> Enqueued {
    let (width, ByteRange { start, length }) = (pattern.len(), range);
    if !width.is_power_of_two() || width > 128 {
        return Err(range_error!(
            "a fill pattern must have 1, 2, 4, 8, 16, 32, 64 or 128 bytes, got {width}"
        ));
    }
    if !start.is_multiple_of(width) || !length.is_multiple_of(width) {
        return Err(range_error!("a fill must start and end at a multiple of its pattern's {width} bytes"));
    }
    let (raw, is_svm) = (memory.raw(), memory.is_svm());
    let kind = if is_svm { CL_COMMAND_SVM_MEMFILL } else { CL_COMMAND_FILL_BUFFER };
    let (label, pattern) = (Label::new(kind, track, length), Arc::new(pattern));
    enqueue(scheduler, order, label, vec![memory.clone()], Some(pattern.clone()), move |to| {
        let pattern = pattern.as_ptr().cast();
        if is_svm {
            call!(clEnqueueSVMMemFill(
                to.queue,
                raw.wrapping_byte_add(start),
                pattern,
                width,
                length,
                to.count,
                to.waits,
                to.event
            ))
        } else {
            call!(clEnqueueFillBuffer(
                to.queue, raw, pattern, width, start, length, to.count, to.waits, to.event
            ))
        }
    })
}

pub fn fill_image(
    scheduler: &Scheduler,
    order: Order,
    track: Track,
    place: &Place,
    color: [u8; 16],
) -> Enqueued {
    let (raw, origin, region) = (place.memory.raw(), place.origin, place.region);
    // Drivers read it as a vector, which must be aligned.
    let color = Arc::new(u128::from_ne_bytes(color));
    let label = Label::new(CL_COMMAND_FILL_IMAGE, track, place.size());
    enqueue(scheduler, order, label, vec![place.memory.clone()], Some(color.clone()), move |to| {
        let color = Arc::as_ptr(&color).cast();
        call!(clEnqueueFillImage(
            to.queue,
            raw,
            color,
            origin.as_ptr(),
            region.as_ptr(),
            to.count,
            to.waits,
            to.event
        ))
    })
}

/// The two places have the same size, and the same region unless one is linear.
pub fn copy(scheduler: &Scheduler, order: Order, track: Track, from: Place, target: Place) -> Enqueued {
    use Geometry::{Image, Linear, Rect};
    let kind = match (from.geometry, target.geometry) {
        _ if from.memory.is_svm() != target.memory.is_svm() => {
            return Err(type_error!("an SVM buffer can only be copied to or from another SVM buffer"));
        }
        (Image(a), Image(b)) if a != b => {
            return Err(type_error!("the two images must have the same order and dataType"));
        }
        (Image(_), Image(_)) => CL_COMMAND_COPY_IMAGE,
        (Image(_), _) => CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        (_, Image(_)) => CL_COMMAND_COPY_BUFFER_TO_IMAGE,
        (Linear, Linear) if from.memory.is_svm() => CL_COMMAND_SVM_MEMCPY,
        (Linear, Linear) => CL_COMMAND_COPY_BUFFER,
        (Rect(..), _) | (_, Rect(..)) => CL_COMMAND_COPY_BUFFER_RECT,
    };
    if from.overlaps(&target) {
        return Err(range_error!("the source and the target of a copy must not overlap"));
    }
    let (size, memories) = (from.size(), vec![from.memory.clone(), target.memory.clone()]);
    enqueue(scheduler, order, Label::new(kind, track, size), memories, None, move |to| {
        let Submit { queue, count, waits, event, .. } = *to;
        let (a, b, [start, ..], [end, ..]) =
            (from.memory.raw(), target.memory.raw(), from.origin, target.origin);
        let (at_a, at_b, region) = (from.origin.as_ptr(), target.origin.as_ptr(), from.region.as_ptr());
        match kind {
            CL_COMMAND_COPY_IMAGE => {
                call!(clEnqueueCopyImage(queue, a, b, at_a, at_b, region, count, waits, event))
            }
            CL_COMMAND_COPY_IMAGE_TO_BUFFER => {
                call!(clEnqueueCopyImageToBuffer(queue, a, b, at_a, region, end, count, waits, event))
            }
            CL_COMMAND_COPY_BUFFER_TO_IMAGE => {
                call!(clEnqueueCopyBufferToImage(
                    queue,
                    a,
                    b,
                    start,
                    at_b,
                    target.region.as_ptr(),
                    count,
                    waits,
                    event
                ))
            }
            CL_COMMAND_SVM_MEMCPY => {
                let (a, b) = (a.wrapping_byte_add(start), b.wrapping_byte_add(end));
                call!(clEnqueueSVMMemcpy(queue, CL_FALSE, b, a, size, count, waits, event))
            }
            CL_COMMAND_COPY_BUFFER => {
                call!(clEnqueueCopyBuffer(queue, a, b, start, end, size, count, waits, event))
            }
            _ => {
                let ((row_a, slice_a), (row_b, slice_b)) = (from.pitches(), target.pitches());
                call!(clEnqueueCopyBufferRect(
                    queue, a, b, at_a, at_b, region, row_a, slice_a, row_b, slice_b, count, waits, event
                ))
            }
        }
    })
}

pub fn migrate(
    scheduler: &Scheduler,
    order: Order,
    track: Track,
    memories: Vec<Rc<Memory>>,
    flags: cl_mem_migration_flags,
) -> Enqueued {
    if flags & CL_MIGRATE_MEM_OBJECT_HOST != 0 {
        // NVIDIA's driver makes room for each on the heap.
        memories
            .iter()
            .try_for_each(|it| host_heap::check_size(it.root().0.size, "memory that moves to the host"))?;
    }
    let raws = |svm| memories.iter().filter(|it| it.is_svm() == svm).map(|it| it.raw()).collect::<Vec<_>>();
    let (objects, pointers) = (raws(false), raws(true));
    if !pointers.is_empty() {
        if !objects.is_empty() {
            return Err(type_error!(
                "migrate takes either SVM buffers or other memory objects, not both at once"
            ));
        }
        let (device, feature) = (&order.queue.device, "migrating shared virtual memory");
        device.require(device.version()? >= 21, feature)?;
        device.require_library(21, feature)?;
    }
    let kind = if pointers.is_empty() { CL_COMMAND_MIGRATE_MEM_OBJECTS } else { CL_COMMAND_SVM_MIGRATE_MEM };
    let (length, label) =
        (memories.len() as cl_uint, Label::new(kind, track, memories.iter().map(|it| it.size).sum()));
    enqueue(scheduler, order, label, memories, None, move |to| {
        if pointers.is_empty() {
            call!(clEnqueueMigrateMemObjects(
                to.queue,
                length,
                objects.as_ptr(),
                flags,
                to.count,
                to.waits,
                to.event
            ))
        } else {
            call!(clEnqueueSVMMigrateMem(
                to.queue,
                length,
                pointers.as_ptr().cast(),
                null(),
                flags,
                to.count,
                to.waits,
                to.event
            ))
        }
    })
}
