//! The usual launch, of numbers, wrappers and nulls alone, without a Node-API call for each argument.

use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use napi::bindgen_prelude::{Function, ToNapiValue};
use napi::{Env, JsError, sys};
use napi_derive::napi;

use crate::cl::element::{Bytes, Number};
use crate::cl::error::{Error, Result, guard};
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::queue::Queue;
use crate::cl::kernel::arguments::{Argument, Arguments};
use crate::cl::kernel::dispatch::{self, Launch};
use crate::cl::kernel::launch::Kernel;
use crate::cl::kernel::pace::{Cost, LONGEST_WHOLE, magnitude};
use crate::cl::program::signature::{Parameter, ParameterKind};
use crate::node::convert::value::to_size;
use crate::node::kernel::arguments;
use crate::node::kernel::packed::{LOCAL, NULL, NUMBER, Packed, PackedArgument, WRAPPER};
use crate::node::kernel::state::{KernelState, LastLaunch};
use crate::node::runtime::event_loop;
use crate::node::runtime::state::Js;

fn counts(js: Js, kernel: &Kernel) -> (u64, u64, u64) {
    (js.slots.release_count.get(), kernel.bind_count.get(), kernel.context.queues.late_waits.get())
}

fn scalar(parameter: &Parameter, value: f64) -> Option<Bytes> {
    let (ParameterKind::Numbers(element, 1), mut bytes) = (parameter.kind, Bytes::new()) else { return None };
    element.pack(Number::Float(value), &mut bytes).ok().map(|()| bytes)
}

/// Launches again if only numbers differ from the last launch. Says whether it did.
fn repeat(js: Js, kernel: &Kernel, last: &mut LastLaunch, packed: &Packed) -> Result<bool> {
    let Some(order) = last.queue.upgrade().map(Order::on).filter(Order::is_clear) else { return Ok(false) };
    if last.counts != counts(js, kernel)
        || order.queue.courier.is_busy()
        || last.packed.head != packed.head
        || kernel.context.has_on_device_queues()
    {
        return Ok(false);
    }
    let pairs = last.packed.arguments.iter_mut().zip(&packed.arguments);
    for (index, ((old, new), parameter)) in pairs.zip(kernel.parameters()).enumerate() {
        if old.kind.to_bits() != new.kind.to_bits() {
            return Ok(false);
        }
        if old.value.to_bits() != new.value.to_bits() {
            let Some(bytes) = scalar(parameter, new.value) else { return Ok(false) };
            if last.cost == Cost::Unknown {
                last.expected_time *= (magnitude(new.value) / magnitude(old.value)).max(1.0);
            }
            if last.expected_time > LONGEST_WHOLE {
                return Ok(false);
            }
            kernel.replace_value(index, bytes)?;
            old.value = new.value;
        }
    }
    // SAFETY: `can_repeat` held for the objects of the last launch. The counts show that the driver's kernel still
    // has those objects, and that no wrapper has been released since.
    unsafe { kernel.launch_again(&js.scheduler, &order, &last.range, &last.footprint) }?;
    order.queue.flush_if_due(last.expected_time);
    Ok(true)
}

fn can_repeat(argument: &Argument) -> bool {
    match argument {
        Argument::Memory(memory) => memory.needs_only_its_handle(),
        other => !matches!(other, Argument::Sampler(_)),
    }
}

fn unpack_arguments(js: Js, kernel: &Kernel, packed: &Packed) -> Option<Arguments> {
    let unpack = |(&PackedArgument { kind, value }, parameter): (_, &Parameter)| match kind as u8 {
        NUMBER => scalar(parameter, value).map(Argument::Value),
        WRAPPER => arguments::from_slot(&*js.slots.find(value as usize)?, kernel, parameter).ok()?,
        LOCAL if parameter.kind == ParameterKind::Local => {
            to_size(value).ok().filter(|size| *size > 0).map(Argument::Local)
        }
        NULL if parameter.takes_buffers() => Some(Argument::Null),
        _ => None,
    };
    let (parameters, count) = (kernel.parameters(), packed.head.argument_count as usize);
    let given = packed.arguments.get(..count).filter(|_| count == parameters.len())?;
    given.iter().zip(parameters).map(unpack).collect()
}

fn unpack_queue(js: Js, kernel: &Kernel, key: usize) -> Result<Option<Rc<Queue>>> {
    if key == 0 {
        return kernel.context.default_queue().map(Some);
    }
    let suits =
        |queue: &Rc<Queue>| Arc::ptr_eq(&queue.context, &kernel.context.handle) && !queue.is_on_device();
    Ok(js.slots.find(key).and_then(|slot| slot.get()).filter(suits))
}

fn try_launch(js: Js, packed: &Packed) -> Result<bool> {
    let Some(state) = js.slots.find(packed.head.kernel as usize).and_then(|slot| slot.get::<KernelState>())
    else {
        return Ok(false);
    };
    let kernel = &state.kernel;
    if let Some(mut last) = state.last_launch.take()
        && repeat(js, kernel, &mut last, packed)?
    {
        state.last_launch.set(Some(last));
        return Ok(true);
    }
    let Some(mut arguments) = unpack_arguments(js, kernel, packed) else { return Ok(false) };
    let Some(order) = unpack_queue(js, kernel, packed.head.queue as usize)?.map(Order::on) else {
        return Ok(false);
    };
    let checked = state
        .add_svm_pointers(&mut arguments)
        .and_then(|()| kernel.check(&order.queue.device, packed.head.range()?, &arguments));
    let range = match checked {
        Err(Error::Type(_) | Error::Range(_) | Error::ReleasedArgument(_)) => return Ok(false),
        range => range?,
    };
    let cost = packed.head.cost(kernel.cost.get());
    let launch = Launch { range, arguments, cost, control: None };
    let whole_time = dispatch::whole_time(kernel, &order.queue, &launch)?;
    // A kernel between the steps of an array program would otherwise wait for the courier to deliver all of those.
    let follows_arrays = order.queue.courier.is_awake() && js.scheduler.prefers_courier(&order.queue, 1);
    let is_routine = follows_arrays && kernel.has_accepted(&range) && !kernel.context.has_on_device_queues();
    if let Some(seconds) = whole_time.filter(|_| is_routine)
        && kernel.try_launch_by_courier(&js.scheduler, &order.queue, range, &launch.arguments)?
    {
        order.queue.flush_if_due(seconds);
        return Ok(true);
    }
    let is_repeatable = !range.is_empty() && order.is_clear() && launch.arguments.iter().all(can_repeat);
    // The launch binds the arguments once. If it also lets held launches go, their bindings make the counts differ.
    let (queue, (releases, bindings, late_waits)) = (Rc::downgrade(&order.queue), counts(js, kernel));
    let repeated =
        whole_time.filter(|_| is_repeatable).map(|time| (time, kernel.footprint(&launch.arguments)));
    dispatch::enqueue(kernel, &js.scheduler, order, Track::No, launch)?;
    let last = |(expected_time, footprint)| {
        let counts = (releases, bindings + 1, late_waits);
        Box::new(LastLaunch { packed: *packed, queue, range, footprint, cost, expected_time, counts })
    };
    state.last_launch.set(repeated.map(last));
    Ok(true)
}

/// # Safety
/// Node calls this, as the function that `packed_launcher` made.
unsafe extern "C" fn launch_packed(env: sys::napi_env, call: sys::napi_callback_info) -> sys::napi_value {
    let launched = guard(|| {
        let (mut count, mut argument) = (1, null_mut());
        // SAFETY: there is room for `count` arguments, and a missing one is given as `undefined`.
        unsafe {
            sys::napi_get_cb_info(env, call, &raw mut count, &raw mut argument, null_mut(), null_mut())
        };
        // SAFETY: `js` does not outlast this call.
        let js = unsafe { Js::from_raw(env) }?;
        // SAFETY: no JavaScript runs before `end_call`, and `packed` is not used after that.
        let packed = unsafe { Packed::within(env, argument) }?;
        let has_launched = try_launch(js, packed);
        event_loop::end_call(js).and(has_launched)
    });
    match launched {
        // Null stands for `undefined`, which saves the usual launch a Node-API call.
        Ok(true) => null_mut(),
        // SAFETY: `env` is that of this call.
        Ok(false) => unsafe { bool::to_napi_value(env, false) }.unwrap_or(null_mut()),
        Err(error) => {
            // SAFETY: `env` is that of this call.
            unsafe { JsError::from(napi::Error::from(error)).throw_into(env) };
            null_mut()
        }
    }
}

/// A function that gives false, having enqueued nothing, for anything but the usual launch. `launch` then converts
/// the arguments, or says what is wrong with them. To save a second call, it does the work of `endCall` too.
// A `#[napi]` function's own bookkeeping would add a third to the cost of a launch; see benchmark/launch-cost.mjs.
#[napi(catch_unwind, namespace = "internal", ts_return_type = "(packed: Packed) => false | undefined")]
pub fn packed_launcher(env: &Env) -> Result<Function<'_, (), ()>> {
    Ok(env.create_function("launchPacked", launch_packed)?)
}
