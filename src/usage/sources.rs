//! Chooses the source for each device, and keeps it open, so that only the first reading is slow.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use once_cell::unsync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::cpu::CpuMeter;
use super::meter::{Identity, Meter, Usage};
use super::nvml::NvmlMeter;

/// How long a reading may take. A source can hang with its GPU, and NVML may need seconds to wake one.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// The cell is empty until the first reading, and holds `None` for a device that no source knows.
type Slot = Mutex<OnceCell<Option<Box<dyn Meter>>>>;

/// Each device has a lock of its own, so that a GPU that hangs holds up no other.
static SLOTS: LazyLock<Mutex<FxHashMap<Identity, Arc<Slot>>>> = LazyLock::new(Mutex::default);

fn open(device: &Identity) -> Option<Box<dyn Meter>> {
    if device.is_cpu {
        return Some(Box::new(CpuMeter::default()));
    }
    if let Some(meter) = NvmlMeter::open(device) {
        return Some(Box::new(meter));
    }
    #[cfg(target_os = "linux")]
    return super::sysfs::open("/sys/bus/pci/devices".as_ref(), device);
    #[cfg(windows)]
    return Some(Box::new(super::windows::gpu::CounterMeter::open(device)?));
    #[cfg(target_os = "macos")]
    return Some(Box::new(super::macos::gpu::RegistryMeter::open(super::macos::registry::IO_KIT, device)?));
    #[cfg(not(any(target_os = "linux", windows, target_os = "macos")))]
    None
}

/// This may block, so call it from a thread of its own.
pub fn read(device: &Identity) -> Usage {
    let slot = SLOTS.lock().entry(device.clone()).or_default().clone();
    // Without a limit, an app that polls would leave one more thread behind a hung source each time.
    let Some(mut cell) = slot.try_lock_for(PATIENCE) else { return Usage::default() };
    cell.get_or_init(|| open(device));
    let usage = cell.get_mut().and_then(Option::as_mut).map(|meter| meter.read()).unwrap_or_default();
    // Counters that are not read at the same instant can give a share a little outside the range.
    Usage { utilization: usage.utilization.map(|share| share.clamp(0.0, 1.0)), ..usage }
}
