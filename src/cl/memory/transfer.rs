//! Moving data between the host and a device, by the fastest path that is safe.
//!
//! The caller's memory can move or vanish whenever JavaScript runs, so the driver touches it only during a blocking
//! call. Otherwise the data goes through staging memory. For a discrete device that memory is pinned, and the data
//! goes in pieces, so that copying one piece overlaps the transfer of another.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::driver_transfer::{self, command_type};
use super::region::Region;
use crate::cl::error::Result;
use crate::cl::exec::command::{Label, Order, Submit, Submitted, Track};
use crate::cl::exec::event::{Event, Events};
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::host::layout::Layout;
use crate::cl::host::snapshot::Snapshot;
use crate::cl::host::span::Direction::{self, ToDevice, ToHost};
use crate::cl::host::span::{ReadTarget, Span};
use crate::cl::host::staging::{PIECE, Pool, Staging};
use crate::cl::sys::*;
use crate::cl::verdict::marks::Footprint;

/// From this size, a device that shares host memory copies directly when it has nothing else to do.
const DIRECT_FROM: usize = 256 << 10;
/// A direct read lets the event loop turn after each piece of this size. A new array takes up to a millisecond for each
/// megabyte, since the system hands out its pages only then.
const DIRECT_PIECE: usize = 8 << 20;
/// If no slot comes free in this time, the device is busy with something else, and a write is staged on the heap.
const SLOT_WAIT: Duration = Duration::from_millis(2);

fn label(region: &Region, direction: Direction) -> Label<'static> {
    Label::new(command_type(region, direction), Track::Watch, region.size())
}

fn can_be_direct(order: &Order, region: &Region, layout: Layout) -> bool {
    order.queue.shares_host_memory && region.size() >= DIRECT_FROM && layout.is_packed(region.sides())
}

fn submit_staged(
    to: &Submit,
    region: &Region,
    direction: Direction,
    staging: &Arc<Staging>,
) -> Result<Submitted> {
    // SAFETY: the command borrows the staging memory until it ends.
    let mut submitted = unsafe { driver_transfer::submit(to, region, direction, staging.span(), false) }?;
    submitted.borrowed.push(staging.clone());
    Ok(submitted)
}

/// Checks a transfer, and enqueues it if it needs no staging: it is empty, or its array is from `allocPinned`.
fn begin(
    scheduler: &Scheduler,
    order: &mut Order,
    region: &Region,
    direction: Direction,
    host: Span,
    layout: Layout,
) -> Result<Option<Events>> {
    region.memory.check_host_access(direction)?;
    host.part(0, layout.end(region.sides()))?;
    region.memory.add_first_write_to(order, scheduler);
    let pinned = region.memory.context.pool.array_around(host).filter(|_| layout.is_packed(region.sides()));
    let event = if region.size() == 0 {
        scheduler.mark(order, command_type(region, direction), Track::Watch)?
    } else if let Some((pinned, offset)) = pinned {
        scheduler.expect_transfer(region.size());
        let region = region.clone();
        scheduler.enqueue(order, label(&region, direction), move |to| {
            let host = pinned.span().part(offset + layout.start, region.size())?;
            // SAFETY: the command borrows the pinned memory until it ends.
            let mut submitted = unsafe { driver_transfer::submit(to, &region, direction, host, false) }?;
            submitted.borrowed.push(pinned.clone());
            Ok(Some(submitted))
        })?
    } else {
        return Ok(None);
    };
    Ok(Some(event.into_iter().collect()))
}

fn wait_for_slot(scheduler: &Scheduler, pool: &Pool, size: usize) -> Result<Option<Arc<Staging>>> {
    let mut slot = pool.take(size);
    if matches!(slot, Ok(None)) {
        scheduler.block(Some(SLOT_WAIT), || {
            slot = pool.take(size);
            !matches!(slot, Ok(None))
        });
    }
    slot
}

/// Enqueues a write from `source`, where the data has `layout`. Only a pinned array is still read after this returns.
pub fn write(
    scheduler: &Scheduler,
    mut order: Order,
    region: &Region,
    source: Span,
    layout: Layout,
) -> Result<Events> {
    let events = match begin(scheduler, &mut order, region, ToDevice, source, layout)? {
        Some(events) => events,
        None => write_copy(scheduler, &order, region, source, layout)?,
    };
    // The write's own failure needs no mark, because the caller waits for it.
    let footprint = Footprint::from_iter([region.as_target()]);
    footprint.mark(footprint.origin(false).as_ref());
    Ok(events)
}

/// Enqueues a write that has been checked. The data is taken out of `source` before this returns.
pub(super) fn write_copy(
    scheduler: &Scheduler,
    order: &Order,
    region: &Region,
    source: Span,
    layout: Layout,
) -> Result<Events> {
    if can_be_direct(order, region, layout) {
        scheduler.advance();
        if scheduler.in_flight.is_idle()
            && order.is_clear()
            && order.waits.iter().all(|event| event.has_ended())
        {
            let source = source.part(layout.start, region.size())?;
            let task = |to: &Submit| driver_transfer::submit_blocking(to, region, ToDevice, source);
            return Ok(scheduler.enqueue_now(order, label(region, ToDevice), task)?.into_iter().collect());
        }
    }
    let (pool, is_discrete) = (&region.memory.context.pool, !order.queue.shares_host_memory);
    let (mut events, mut tries_slots) = (Events::new(), is_discrete);
    for (piece, layout) in region.pieces(layout, PIECE) {
        // A held command must not have a slot, or the commands that it waits for might never get one.
        let slot = if tries_slots && order.is_clear() {
            wait_for_slot(scheduler, pool, piece.size())?
        } else {
            None
        };
        tries_slots = slot.is_some();
        let mut staging = slot.map_or_else(|| Staging::on_heap(piece.size()), Ok)?;
        source.copy_box(layout, piece.sides(), staging.span(), ToDevice)?;
        // NVIDIA's driver blocks the caller for a transfer from memory that is not pinned.
        let (pool, mut needs_slot) = (pool.clone(), is_discrete && !staging.is_pinned());
        events.extend(scheduler.enqueue(order, label(&piece, ToDevice), move |to| {
            if needs_slot {
                let Some(slot) = pool.take(piece.size())? else { return Ok(None) };
                staging.span().copy_box(piece.packed(), piece.sides(), slot.span(), ToDevice)?;
                (staging, needs_slot) = (slot, false);
            }
            submit_staged(to, &piece, ToDevice, &staging).map(Some)
        })?);
        if region.size() > PIECE {
            scheduler.advance();
        }
    }
    Ok(events)
}

/// Enqueues a read. Each piece is copied to `target`, where it has `layout`, when the scheduler sees it arrive.
pub fn read(
    scheduler: &Scheduler,
    mut order: Order,
    region: &Region,
    target: &Rc<dyn ReadTarget>,
    layout: Layout,
) -> Result<Events> {
    // SAFETY: the span is used only within the core.
    if let Some(events) = begin(scheduler, &mut order, region, ToHost, unsafe { target.span() }?, layout)? {
        return Ok(events);
    }
    if can_be_direct(&order, region, layout) && scheduler.in_flight.is_idle_except(&order.queue) {
        return read_directly(scheduler, order, region, target, layout, |to, piece, start, host| {
            driver_transfer::submit_blocking(to, piece, ToHost, host.part(start, piece.size())?)
        });
    }
    let (mut events, end) = (Events::new(), layout.end(region.sides()));
    for (piece, layout) in region.pieces(layout, PIECE) {
        let (target, sides) = (target.clone(), piece.sides());
        events.extend(read_staged(scheduler, &order, piece, move |staged| {
            // SAFETY: the span is used only here. A target that has lost any of its bytes gets no more.
            unsafe { target.span() }?.part(0, end)?.copy_box(layout, sides, staged, ToHost)
        })?);
    }
    Ok(events)
}

/// Enqueues the read of a buffer that was made from `snapshot`. `target` gets only the elements that have changed.
pub fn read_changes(
    scheduler: &Scheduler,
    order: Order,
    region: &Region,
    target: &Rc<dyn ReadTarget>,
    snapshot: Rc<Snapshot>,
) -> Result<Events> {
    let layout = region.packed();
    if can_be_direct(&order, region, layout)
        && scheduler.in_flight.is_idle_except(&order.queue)
        && driver_transfer::can_map(region, region.memory.context.queues.tracer.running().is_some())?
    {
        return read_directly(scheduler, order, region, target, layout, move |to, piece, start, host| {
            // SAFETY: the mapping is of the run's own buffer, whose kernel has ended.
            let store = |result: Span| unsafe { snapshot.store_changes(start, result, host) };
            driver_transfer::with_mapped(to, piece, ToHost, store)
        });
    }
    let mut events = Events::new();
    for (piece, Layout { start, .. }) in region.pieces(layout, PIECE) {
        let (target, snapshot, size) = (target.clone(), snapshot.clone(), piece.size());
        events.extend(read_staged(scheduler, &order, piece, move |staged| {
            // SAFETY: the span is used only here.
            let host = unsafe { target.span() }?;
            // SAFETY: the staging memory belongs to this read, which has ended.
            unsafe { snapshot.store_changes(start, staged.part(0, size)?, host) }
        })?);
    }
    Ok(events)
}

/// Enqueues the read of one piece into staging memory, which `last_step` gets when the data is there.
fn read_staged(
    scheduler: &Scheduler,
    order: &Order,
    piece: Region,
    last_step: impl FnOnce(Span) -> Result<()> + Clone + 'static,
) -> Result<Option<Rc<Event>>> {
    let (pool, is_discrete) = (piece.memory.context.pool.clone(), !order.queue.shares_host_memory);
    scheduler.enqueue(order, label(&piece, ToHost), move |to| {
        let slot = if is_discrete { pool.take(piece.size())? } else { Some(Staging::on_heap(piece.size())?) };
        let Some(staging) = slot else { return Ok(None) };
        let (submitted, last_step) = (submit_staged(to, &piece, ToHost, &staging)?, last_step.clone());
        Ok(Some(Submitted { finish: Some(Box::new(move || last_step(staging.span()))), ..submitted }))
    })
}

/// Reads with blocking calls, made only once a marker has passed, so that each waits for nothing but its own copy.
/// `read_piece` gets a piece, the byte at which that starts in the target, and the whole target.
fn read_directly(
    scheduler: &Scheduler,
    mut order: Order,
    region: &Region,
    target: &Rc<dyn ReadTarget>,
    layout: Layout,
    read_piece: impl Fn(&Submit, &Region, usize, Span) -> Result<Submitted> + Clone + 'static,
) -> Result<Events> {
    let (marker, end) =
        (scheduler.mark(&order, CL_COMMAND_MARKER, Track::Watch)?, layout.end(region.sides()));
    let mut events: Events = marker.iter().cloned().collect();
    order.waits.clone_from(&events);
    for (piece, layout) in region.pieces(layout, DIRECT_PIECE) {
        let (marker, target, read_piece) = (marker.clone(), target.clone(), read_piece.clone());
        events.extend(scheduler.enqueue(&order, label(&piece, ToHost), move |to| {
            if marker.as_ref().is_some_and(|marker| !marker.has_ended()) {
                return Ok(None);
            }
            // SAFETY: the span is used only here.
            match unsafe { target.span() }.and_then(|span| span.part(0, end)) {
                Ok(span) => read_piece(to, &piece, layout.start, span).map(Some),
                // A lost target fails this read at its end, and so does not fail the commands behind it.
                Err(error) => Ok(Some(Submitted { finish: Some(Box::new(|| Err(error))), ..to.marker()? })),
            }
        })?);
    }
    Ok(events)
}
