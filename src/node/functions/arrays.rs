//! What lib/array/ has to know about the default queue, and about buffers that it has handed to the user.

use std::rc::Rc;

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use crate::cl::context::Context;
use crate::cl::error::Result;
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::inquiry::Inquiry;
use crate::cl::sys::CL_COMMAND_MARKER;
use crate::cl::verdict::marks::{Footprint, Usage};
use crate::node::classes::queue::check_awaited;
use crate::node::convert::value::Optional;
use crate::node::convert::wrapper::Receiver;
use crate::node::resources::TypedMemory;
use crate::node::runtime::promise::{Pending, Wait};
use crate::node::runtime::state::Js;

/// Whether a command on the default queue would wait for a user event, and so might never run.
#[napi(catch_unwind, namespace = "internal")]
pub fn is_behind_user_event(context: Receiver<Context>) -> Result<bool> {
    Ok(context.0.default_queue()?.is_behind_user_event())
}

/// The default queue's `finish`, but it takes the marker that is at the end of the queue, if there is one. `finish`
/// itself must not, because another library may have enqueued more through the queue's handle. With a `buffer`, it
/// reports failures as a read of that buffer does.
#[napi(catch_unwind, namespace = "internal", ts_args_type = "context: CLContext, buffer?: CLBuffer")]
pub fn finish_arrays<'js>(
    context: Receiver<'js, Context>,
    buffer: Optional<Receiver<'js, TypedMemory>>,
) -> Result<PromiseRaw<'js, ()>> {
    let (js, order) = (context.0.js, Order::on(context.0.default_queue()?));
    check_awaited(&js.scheduler, &order, CL_COMMAND_MARKER, Wait::Promise)?;
    let marker = match js.scheduler.in_flight.last_marker(&order.queue) {
        Some(marker) if order.is_clear() => Some(marker),
        _ => js.scheduler.mark(&order, CL_COMMAND_MARKER, Track::Watch)?,
    };
    let inquiry = match buffer.0 {
        Some(buffer) => Inquiry::of_memory(&Footprint::from_iter([buffer.0.memory.access(Usage::Read)])),
        None => Inquiry::of_event(marker.clone()),
    };
    Pending::new(js, marker.into_iter().collect(), inquiry).promise()
}

/// While this is on, a read that reports a failed launch leaves that failure on the memory. Gives what it was.
#[napi(catch_unwind, namespace = "internal")]
pub fn set_keeping_failures(env: &Env, is_keeping: bool) -> Result<bool> {
    Ok(Js::of(env)?.scheduler.keeps_marks.replace(is_keeping))
}

/// Makes commands on other queues that use this buffer wait for the default queue's commands so far. Those that are
/// behind a user event count only with `includesHeld`.
#[napi(catch_unwind, namespace = "internal")]
pub fn follow_default_queue(buffer: Receiver<TypedMemory>, includes_held: bool) -> Result<()> {
    let (memory, scheduler) = (&buffer.0.memory, &buffer.0.js.scheduler);
    let queue = memory.context.default_queue()?;
    if !queue.has_siblings() {
        return Ok(());
    }
    let marker = if queue.is_behind_user_event() && !includes_held {
        Some(scheduler.mark_ahead_of_user_events(&queue)?)
    } else {
        scheduler.mark(&Order::on(queue), CL_COMMAND_MARKER, Track::Watch)?
    };
    memory.set_first_write(marker);
    Ok(())
}

/// Whether nothing but the default queue can still reach this buffer: no other queue, and no image or sub-buffer
/// beyond the `ownParts` that the caller keeps.
#[napi(catch_unwind, namespace = "internal")]
pub fn is_left_alone(buffer: Receiver<TypedMemory>, own_parts: u32) -> Result<bool> {
    let (memory, scheduler) = (&buffer.0.memory, &buffer.0.js.scheduler);
    let queue = memory.context.default_queue()?;
    Ok(Rc::strong_count(&memory.parts) == 1 + own_parts as usize
        && (!queue.has_siblings() || scheduler.in_flight.is_idle_except(&queue)))
}
