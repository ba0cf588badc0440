//! Makes garbage collection keep up with device memory, and reclaims what it can when memory runs out.
//!
//! Finalizers wait for a turn of the event loop, but weak references clear at once. So the engine is
//! told what the wrappers weigh, and allocation sweeps up those that it has collected.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use super::js::{Js, Ref, Value, ask};
use super::member::Call;
use super::slot::{Object, Slot};
use super::state::State;
use crate::cl::context::Context;
use crate::cl::error::{Error, Result};
use crate::cl::info::Info;

const MIB: usize = 1 << 20;
/// A guess at what any driver object costs on the host.
const OBJECT_WEIGHT: usize = 1024;
/// Once this much was released with commands pending, the next allocation gives them time to let go of it.
const MAX_FREED: usize = 256 * MIB;
const CATCH_UP: Duration = Duration::from_millis(250);
/// The engine's own collections can lag by gigabytes. So one is forced when the weight has grown by
/// this much, and doubled, since it was last at its least.
const MAX_GROWTH: usize = 512 * MIB;
/// The most external memory to report in one call. Electron ends the process for a change above 32 GiB.
const MAX_ADJUSTMENT: i64 = 16 << 30;
/// V8 collects at once when external memory has grown by half of its heap's limit. This many of the largest
/// adjustments are enough for a heap of 128 GiB.
const MAX_ADJUSTMENTS: i64 = 4;

#[derive(Default)]
pub struct Pressure {
    weight: Cell<usize>,
    reported: Cell<usize>,
    least: Cell<usize>,
    since_sweep: Cell<usize>,
    freed: Cell<usize>,
    /// How often in a row that time was not enough. It is four times as long after each.
    misses: Cell<u32>,
}

/// The device memory that a wrapper has to itself.
fn bytes(slot: &Slot) -> usize {
    match slot.object() {
        Ok(Object::Memory(memory, _)) if memory.parent.is_none() && slot.origin.is_none() => memory.size,
        _ => 0,
    }
}

fn weight(slot: &Slot) -> usize {
    match slot.object() {
        Ok(Object::Context(_)) => 8 * MIB,
        Ok(Object::Program(..) | Object::Queue(_)) => MIB / 2,
        _ => OBJECT_WEIGHT + bytes(slot),
    }
}

fn adjust(js: Js, change: i64) {
    let mut left = change;
    while left != 0 {
        let step = left.clamp(-MAX_ADJUSTMENT, MAX_ADJUSTMENT);
        let _ = ask!(js, 0, napi_adjust_external_memory(step));
        left -= step;
    }
}

/// Node-API has no call for a full collection, so this reports more and more external memory for a moment,
/// until an object that nothing holds is gone.
fn collect_garbage(js: Js) -> Result<()> {
    let canary = js.scoped(|| Ref::weak(js.object()?))??;
    let has_survived = || js.scoped(|| canary.upgrade().is_some()).unwrap_or(false);
    let mut adjustments = 0;
    while adjustments < MAX_ADJUSTMENTS && has_survived() {
        adjust(js, MAX_ADJUSTMENT);
        adjustments += 1;
    }
    adjust(js, -adjustments * MAX_ADJUSTMENT);
    if has_survived() {
        js.hook(c"collectGarbage", &[])?;
    }
    Ok(())
}

impl Pressure {
    pub fn add(&self, slot: &Slot) {
        self.weight.set(self.weight.get() + weight(slot));
        self.since_sweep.set(self.since_sweep.get() + weight(slot));
    }

    pub fn remove(&self, slot: &Slot, may_be_in_use: bool) {
        self.weight.set(self.weight.get().saturating_sub(weight(slot)));
        self.least.set(self.least.get().min(self.weight.get()));
        self.freed.set(if may_be_in_use { self.freed.get().saturating_add(bytes(slot)) } else { 0 });
    }

    pub fn forget_freed(&self) {
        self.freed.set(0);
        self.misses.set(0);
    }

    /// Tells the engine the change since last time, so that its total can never go below zero.
    pub fn report(&self, js: Js) {
        let (weight, reported) = (self.weight.get(), self.reported.get());
        if weight.abs_diff(reported) >= MIB {
            self.reported.set(weight);
            adjust(js, weight as i64 - reported as i64);
        }
    }
}

impl State {
    /// Sweeps seldom enough for the cost to be constant for each new object.
    pub fn sweep_if_due(&self, js: Js) {
        if self.pressure.since_sweep.get() >= 8 * MIB + self.slots.borrow().len() * OBJECT_WEIGHT {
            self.sweep(js);
        }
        if self.pressure.weight.get() >= 2 * self.pressure.least.get() + MAX_GROWTH {
            self.collect(js);
        }
    }

    /// Before `size` more bytes are allocated. Intel's runtime frees nothing until its queue has run dry.
    fn let_device_catch_up(&self, size: usize) {
        let Pressure { freed, misses, .. } = &self.pressure;
        let missed = misses.get();
        if missed > 0 {
            freed.set(freed.get().saturating_add(size));
        }
        if freed.get() >= MAX_FREED {
            self.pressure.forget_freed();
            if !self.scheduler.catch_up(CATCH_UP * 4u32.pow(missed)) {
                freed.set(MAX_FREED / 2);
                misses.set((missed + 1).min(4));
            }
        }
    }

    fn collect(&self, js: Js) {
        // Without a collection, the sweep merely finds less.
        let _ = collect_garbage(js);
        self.sweep(js);
        self.pressure.least.set(self.pressure.weight.get());
    }

    fn sweep(&self, js: Js) {
        self.pressure.since_sweep.set(0);
        self.pressure.report(js);
        let is_collected = |slot: &&Rc<Slot>| !slot.is_released() && slot.wrapper().is_none();
        let collected =
            js.scoped(|| self.slots.borrow().values().filter(is_collected).cloned().collect::<Vec<_>>());
        collected.unwrap_or_default().iter().for_each(|slot| slot.empty(self, false));
        self.pressure.report(js);
    }

    /// `{ bytes, objects }` for `memoryUsage()`.
    pub fn usage(&self, js: Js) -> Info {
        self.sweep(js);
        let slots = self.slots.borrow();
        let held = || {
            slots.values().filter(|slot| !slot.is_released() && !slot.is_permanent && slot.origin.is_none())
        };
        let count = |class: &&super::member::Class| {
            (
                class.name.to_owned(),
                Info::Number(held().filter(|slot| std::ptr::eq(slot.class, *class)).count() as u64),
            )
        };
        Info::record([
            ("bytes", Info::Number(held().map(|slot| bytes(slot) as u64).sum())),
            ("objects", Info::Record(super::module::CLASSES.iter().skip(2).map(count).collect())),
            ("stagingBytes", Info::Number(self.channel.pools().iter().map(|pool| pool.size() as u64).sum())),
        ])
    }
}

impl Call {
    /// Runs `make`, which allocates `size` bytes. Out of memory, it frees ever more and tries again.
    pub fn allocate<T>(
        &self,
        owner: Value,
        context: &Context,
        size: usize,
        make: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let (js, state) = (self.js, &self.state);
        let is_final = |result: &Result<T>| !result.as_ref().is_err_and(Error::is_out_of_memory);
        state.let_device_catch_up(size);
        let mut result = make();
        for step in 0..3 {
            if is_final(&result) {
                return result;
            }
            match step {
                0 => state.collect(js),
                1 => drop(js.hook(c"relieve", &[owner])?),
                _ => {
                    // A quick collection may have left older objects alone.
                    js.hook(c"collectGarbage", &[])?;
                    state.sweep(js);
                    state.scheduler.catch_up(CATCH_UP);
                    state.channel.pools().iter().for_each(|pool| pool.trim(true));
                }
            }
            result = make();
        }
        result.map_err(|error| match error {
            Error::Driver { call, status, cause } if error.is_out_of_memory() => Error::because(
                call,
                status,
                format!("{cause} ({size} bytes were asked for; this context holds {})", context.used()),
            ),
            other => other,
        })
    }
}
