//! Tells the garbage collector what the wrappers weigh, and decides when to look for unused ones.

use std::cell::Cell;

use napi::Env;

pub const MIB: usize = 1 << 20;
/// A guess at what any driver object costs on the host.
pub const OBJECT_WEIGHT: usize = 1024;
/// The engine's own collections can lag by gigabytes. So one is forced when the weight has doubled, and grown by
/// this much besides, since it was last at its lowest.
const MAX_GROWTH: usize = 512 * MIB;
/// The most external memory to report in one call. Electron ends the process for a change above 32 GiB.
pub const MAX_ADJUSTMENT: i64 = 16 << 30;

#[derive(Default)]
pub struct Pressure {
    /// The weight of all wrappers that are not released, in bytes.
    weight: Cell<usize>,
    reported_weight: Cell<usize>,
    lowest_weight: Cell<usize>,
    added_since_sweep: Cell<usize>,
    /// Bytes that were released while commands were pending, and that the driver may therefore still hold.
    pub(super) maybe_in_use: Cell<usize>,
    /// Consecutive waits after which the device was still busy. Each one makes the next wait four times longer.
    pub(super) failed_waits: Cell<u32>,
}

pub(super) fn adjust_external_memory(env: &Env, change: i64) {
    let mut left = change;
    while left != 0 {
        let step = left.clamp(-MAX_ADJUSTMENT, MAX_ADJUSTMENT);
        let _ = env.adjust_external_memory(step);
        left -= step;
    }
}

impl Pressure {
    pub(super) fn add(&self, weight: usize) {
        self.weight.set(self.weight.get() + weight);
        self.added_since_sweep.set(self.added_since_sweep.get() + weight);
    }

    pub(super) fn remove(&self, weight: usize, device_bytes: usize, has_pending_commands: bool) {
        self.weight.set(self.weight.get().saturating_sub(weight));
        self.lowest_weight.set(self.lowest_weight.get().min(self.weight.get()));
        let maybe_in_use = self.maybe_in_use.get().saturating_add(device_bytes);
        self.maybe_in_use.set(if has_pending_commands { maybe_in_use } else { 0 });
    }

    pub(super) fn note_idle_device(&self) {
        self.maybe_in_use.set(0);
        self.failed_waits.set(0);
    }

    /// A sweep visits every wrapper, so it is due seldom enough for its cost per new wrapper to be constant.
    pub(super) fn needs_sweep(&self, wrapper_count: usize) -> bool {
        self.added_since_sweep.get() >= 8 * MIB + wrapper_count * OBJECT_WEIGHT
    }

    pub(super) fn note_sweep(&self) {
        self.added_since_sweep.set(0);
    }

    pub(super) fn needs_collection(&self) -> bool {
        self.weight.get() >= 2 * self.lowest_weight.get() + MAX_GROWTH
    }

    pub(super) fn note_collection(&self) {
        self.lowest_weight.set(self.weight.get());
    }

    /// Tells the engine the change since the last report, so that its total can never go below zero.
    pub(super) fn report(&self, env: &Env) {
        let (weight, reported) = (self.weight.get(), self.reported_weight.get());
        if weight.abs_diff(reported) >= MIB {
            self.reported_weight.set(weight);
            adjust_external_memory(env, weight as i64 - reported as i64);
        }
    }
}
