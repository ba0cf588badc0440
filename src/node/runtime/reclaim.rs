//! Makes garbage collection keep up with device memory, and reclaims what it can when memory runs out.
//!
//! Finalizers wait for a turn of the event loop, but weak references clear at the collection itself. So a loop that
//! never yields can still have its dropped wrappers released, by sweeping for cleared references as it allocates.

use std::rc::Rc;
use std::time::Duration;

use napi::bindgen_prelude::Object;

use super::pressure::{self, MAX_ADJUSTMENT, MIB};
use super::reference::Reference;
use super::slot::Slot;
use super::state::Js;
use crate::cl::context::Context;
use crate::cl::error::{Error, Result};
use crate::cl::exec::waiting;

/// Once this much was released with commands pending, the next allocation gives them time to let go of it.
const MAX_MAYBE_IN_USE: usize = 256 * MIB;
const CATCH_UP_TIME: Duration = Duration::from_millis(250);
/// V8 collects at once when external memory has grown by half of its heap's limit. This many of the largest
/// adjustments are enough for a heap of 128 GiB.
const MAX_ADJUSTMENTS: i64 = 4;

/// Releases the slots whose wrappers have been collected, and gives the others that are not released.
pub fn sweep(js: Js) -> Vec<Rc<Slot>> {
    js.slots.pressure.note_sweep();
    js.slots.pressure.report(js.env());
    let mut slots: Vec<_> =
        js.slots.by_key.borrow().values().filter(|slot| !slot.is_released()).cloned().collect();
    for slot in slots.iter().filter(|slot| slot.is_collected()) {
        js.slots.release(slot, &js.scheduler, &mut |_| {});
    }
    js.slots.pressure.report(js.env());
    slots.retain(|slot| !slot.is_released());
    slots
}

/// Node-API has no call for a full collection. So this reports more and more external memory for a moment, until
/// an object that nothing holds is gone.
#[allow(clippy::disallowed_methods, reason = "only a weak reference leaves the scope")]
fn collect_garbage(js: Js) -> Result<()> {
    let canary = js.env().run_in_scope(|| Ok(Reference::weak(Object::new(js.env())?)?))?;
    let mut adjustments = 0;
    while adjustments < MAX_ADJUSTMENTS && !canary.is_collected() {
        pressure::adjust_external_memory(js.env(), MAX_ADJUSTMENT);
        adjustments += 1;
    }
    pressure::adjust_external_memory(js.env(), -adjustments * MAX_ADJUSTMENT);
    if canary.is_collected() { Ok(()) } else { js.call(|host| &host.collect_garbage, ()) }
}

fn collect_and_sweep(js: Js) {
    // Without a collection, the sweep merely finds less.
    let _ = collect_garbage(js);
    sweep(js);
    js.slots.pressure.note_collection();
}

/// Runs for each new wrapper.
pub fn sweep_if_due(js: Js) {
    let wrapper_count = js.slots.by_key.borrow().len();
    if js.slots.pressure.needs_sweep(wrapper_count) {
        sweep(js);
    }
    if js.slots.pressure.needs_collection() {
        collect_and_sweep(js);
    }
}

/// Waits for the device before `size` more bytes are allocated, if it may hold much that has been released.
/// Intel's runtime frees nothing until its queue has run dry.
fn let_device_catch_up(js: Js, size: usize) {
    let pressure = &js.slots.pressure;
    let failed_waits = pressure.failed_waits.get();
    if failed_waits > 0 {
        pressure.maybe_in_use.set(pressure.maybe_in_use.get().saturating_add(size));
    }
    if pressure.maybe_in_use.get() >= MAX_MAYBE_IN_USE {
        pressure.note_idle_device();
        if !waiting::catch_up(&js.scheduler, CATCH_UP_TIME * 4u32.pow(failed_waits)) {
            pressure.maybe_in_use.set(MAX_MAYBE_IN_USE / 2);
            pressure.failed_waits.set((failed_waits + 1).min(4));
        }
    }
}

/// Runs `make`, which allocates `size` bytes in `context`. If memory runs out, it frees ever more and tries again.
pub fn allocate<'js, T>(
    js: Js<'js>,
    wrapper: Object<'js>,
    context: &Context,
    size: usize,
    make: impl Fn() -> Result<T>,
) -> Result<T> {
    let remedies: [&dyn Fn() -> Result<()>; 3] = [
        &|| {
            collect_and_sweep(js);
            Ok(())
        },
        &|| js.call(|host| &host.relieve_pressure, wrapper),
        &|| {
            // The first collection may have left older objects alone.
            js.call(|host| &host.collect_garbage, ())?;
            sweep(js);
            waiting::catch_up(&js.scheduler, CATCH_UP_TIME);
            js.pools().iter().for_each(|pool| pool.trim());
            Ok(())
        },
    ];
    let make = || context.health().attempt(&make);
    let_device_catch_up(js, size);
    let mut result = make();
    for remedy in remedies {
        if !result.as_ref().is_err_and(Error::is_out_of_memory) {
            return result;
        }
        remedy()?;
        result = make();
    }
    result.map_err(|error| match error {
        Error::Driver { call, status, cause } if error.is_out_of_memory() => {
            let used = context.budget.used();
            Error::because(
                call,
                status,
                format!("{cause} ({size} bytes were asked for; this context holds {used})"),
            )
        }
        other => other,
    })
}
