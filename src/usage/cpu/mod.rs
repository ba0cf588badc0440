//! The machine's own processors and memory, for a CPU device.
//!
//! The crate sysinfo does this too, but it links to Apple's frameworks, which a release is built without.

#[cfg(not(any(windows, target_os = "macos")))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(windows)]
mod windows;

#[cfg(not(any(windows, target_os = "macos")))]
use linux as system;
#[cfg(target_os = "macos")]
use macos as system;
#[cfg(windows)]
use windows as system;

use super::meter::{Meter, Usage};
use super::sampling::Rate;

#[derive(Default)]
pub struct CpuMeter {
    busy: Rate,
}

impl Meter for CpuMeter {
    fn read(&mut self) -> Usage {
        let utilization = self.busy.read(system::busy_time);
        let (memory_used, memory_total) = system::used_and_total_memory().unzip();
        Usage { utilization, memory_used, memory_total, ..Usage::default() }
    }
}
