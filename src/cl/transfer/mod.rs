//! Moving data between the host and a device, by the fastest path that is safe.
//!
//! The caller's memory can move or vanish whenever JavaScript runs, so the driver touches it only
//! during a blocking call. Otherwise the data goes through staging memory: pinned for a discrete
//! device, in pieces, so that copying overlaps the transfer.

mod copy;
mod place;
mod span;
mod staging;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use place::{Geometry, Layout, Place};
pub use span::Span;
use staging::{PIECE, Staging};
pub use staging::{Pinned, Pool};

use super::error::Result;
use super::exec::{Events, Label, Order, Scheduler, Step, Submit, Track};
use super::handle::Keep;
use super::sys::*;

/// From this size, a device that shares host memory copies directly when it has nothing else to do.
const DIRECT_FROM: usize = 256 << 10;
/// A direct read lets the event loop turn after each piece of this size.
const DIRECT_PIECE: usize = 32 << 20;
/// If no slot comes free in this time, the device is busy with something else, and a write goes to the heap.
const SLOT_WAIT: Duration = Duration::from_millis(2);

/// Finds the target of a read anew each time, since it may have moved.
pub type Target = Rc<dyn Fn() -> Result<Span>>;

fn label(place: &Place, writes: bool) -> Label<'static> {
    Label::new(place.command(writes), Track::Watch, place.size())
}

fn borrowing(place: &Place, host: Keep, finish: Option<Box<dyn FnOnce() -> Result<()>>>) -> Step {
    Step::Borrowing(if place.memory.is_svm() { Arc::new((host, place.memory.keep())) } else { host }, finish)
}

/// The paths that both directions share: nothing to move, or an array from `allocPinned`.
fn shortcut(
    scheduler: &Scheduler,
    order: &mut Order,
    place: &Place,
    writes: bool,
    host: &Span,
    layout: Layout,
) -> Result<Option<Events>> {
    place.memory.check_host_access(writes)?;
    host.at(0, layout.end(place.sides()))?;
    place.memory.precede(scheduler, order);
    let event = if place.size() == 0 {
        scheduler.mark(order, place.command(writes), Track::Watch)?
    } else if let Some(pinned) =
        place.memory.context.pool.array_at(host).filter(|_| layout.is_packed(place.sides()))
    {
        scheduler.expect_transfer(place.size());
        let (start, place) = (host.at(layout.start, place.size())?, place.clone());
        scheduler.enqueue_watched(order, label(&place, writes), move |to| {
            place.enqueue(to, writes, start, false).map(|()| borrowing(&place, pinned.clone(), None))
        })?
    } else {
        return Ok(None);
    };
    Ok(Some(Events::from_iter([event])))
}

/// Takes the data out of `source` before it returns.
pub fn write(
    scheduler: &Scheduler,
    mut order: Order,
    place: &Place,
    source: &Span,
    layout: Layout,
) -> Result<Events> {
    if let Some(events) = shortcut(scheduler, &mut order, place, true, source, layout)? {
        return Ok(events);
    }
    let (pool, is_shared) = (&place.memory.context.pool, order.queue.shares_host_memory);
    if is_shared && place.size() >= DIRECT_FROM && layout.is_packed(place.sides()) {
        scheduler.advance();
        if scheduler.is_idle()
            && Scheduler::is_clear(&order)
            && order.waits.iter().all(|event| event.has_ended())
        {
            // SAFETY: the order is clear, so the task runs within this call, while `source` is borrowed.
            let (part, whole) =
                (unsafe { Span::new(source.at(layout.start, place.size())?, place.size()) }, place.clone());
            let task = move |to: &Submit| {
                whole.exchange_now(to, true, &part, Layout::packed(&whole)).map(|()| Step::Enqueued)
            };
            return Ok(Events::from_iter([scheduler.enqueue_watched(&order, label(place, true), task)?]));
        }
    }
    let (mut events, mut has_slots) = (Events::new(), !is_shared);
    for (piece, layout) in place.pieces(layout, PIECE) {
        // A held command must not sit on a slot, or those that it waits for might never get one.
        let mut slot = Ok(None);
        has_slots = has_slots && Scheduler::is_clear(&order) && {
            slot = pool.take(piece.size());
            !matches!(slot, Ok(None))
                || scheduler.block(Some(SLOT_WAIT), || {
                    slot = pool.take(piece.size());
                    !matches!(slot, Ok(None))
                })
        };
        let mut staging = slot?.map_or_else(|| Staging::on_heap(piece.size()), Ok)?;
        source.exchange(layout, piece.sides(), &staging.span, true)?;
        let (pool, mut needs_slot) = (pool.clone(), !is_shared && !staging.is_pinned());
        events.push(scheduler.enqueue_watched(&order, label(&piece, true), move |to| {
            // NVIDIA blocks the caller for a transfer from memory that is not pinned.
            if needs_slot {
                let Some(slot) = pool.take(piece.size())? else { return Ok(Step::Later) };
                staging.span.exchange(Layout::packed(&piece), piece.sides(), &slot.span, true)?;
                (staging, needs_slot) = (slot, false);
            }
            piece.enqueue(to, true, staging.span.at(0, piece.size())?, false)?;
            Ok(borrowing(&piece, staging.clone(), None))
        })?);
        if place.size() > PIECE {
            scheduler.advance();
        }
    }
    Ok(events)
}

/// Writes to `target` as the pieces arrive, on the calling thread.
pub fn read(
    scheduler: &Scheduler,
    mut order: Order,
    place: &Place,
    target: &Target,
    layout: Layout,
) -> Result<Events> {
    if let Some(events) = shortcut(scheduler, &mut order, place, false, &target()?, layout)? {
        return Ok(events);
    }
    let (mut events, is_shared) = (Events::new(), order.queue.shares_host_memory);
    // A target that has lost any of its bytes gets no more.
    let (end, whole) = (layout.end(place.sides()), target.clone());
    let target = Rc::new(move || whole().and_then(|span| span.at(0, end).map(|_| span)));
    if is_shared
        && place.size() >= DIRECT_FROM
        && layout.is_packed(place.sides())
        && scheduler.is_idle_but_for(&order.queue)
    {
        // Once this marker has passed, a blocking read waits for nothing but its own copy.
        let turn = scheduler.mark(&order, CL_COMMAND_MARKER, Track::Watch)?;
        events.push(turn.clone());
        order.waits.clone_from(&events);
        for (piece, layout) in place.pieces(layout, DIRECT_PIECE) {
            let (turn, target) = (turn.clone(), target.clone());
            events.push(scheduler.enqueue_watched(&order, label(&piece, false), move |to| {
                if !turn.has_ended() {
                    return Ok(Step::Later);
                }
                // A lost target fails this read, but not the commands behind it.
                match target() {
                    Ok(span) => piece.exchange_now(to, false, &span, layout).map(|()| Step::Enqueued),
                    Err(error) => {
                        to.mark().map(|()| Step::Borrowing(Arc::new(()), Some(Box::new(|| Err(error)))))
                    }
                }
            })?);
        }
        return Ok(events);
    }
    for (piece, layout) in place.pieces(layout, PIECE) {
        let (pool, target) = (place.memory.context.pool.clone(), target.clone());
        events.push(scheduler.enqueue_watched(&order, label(&piece, false), move |to| {
            let slot =
                if is_shared { Some(Staging::on_heap(piece.size())?) } else { pool.take(piece.size())? };
            let Some(staging) = slot else { return Ok(Step::Later) };
            piece.enqueue(to, false, staging.span.at(0, piece.size())?, false)?;
            let (target, sides, arrived) = (target.clone(), piece.sides(), staging.clone());
            Ok(borrowing(
                &piece,
                staging,
                Some(Box::new(move || target()?.exchange(layout, sides, &arrived.span, false))),
            ))
        })?);
    }
    Ok(events)
}
