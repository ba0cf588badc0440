//! NVIDIA's GPUs, through the management library (NVML) that comes with their driver.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use libloading::Library;
use nvml_wrapper_sys::bindings::{
    NvmlLib, nvmlClockType_enum_NVML_CLOCK_SM as CLOCK_OF_MULTIPROCESSORS, nvmlDevice_t, nvmlMemory_t,
    nvmlMemory_v2_t, nvmlReturn_enum_NVML_SUCCESS as SUCCESS, nvmlReturn_t,
    nvmlTemperatureSensors_enum_NVML_TEMPERATURE_GPU as SENSOR_OF_GPU, nvmlUtilization_t,
};

use super::meter::{Identity, Meter, Usage};
use crate::cl::vendor::Vendor;

/// Looks up one function, which an old driver may lack, with the type that it has in the crate's bindings.
/// The crate's own `NvmlLib::new` looks up all of NVML's hundreds, which would make the addon much larger.
macro_rules! function {
    ($nvml:expr, $name:ident) => {
        look_up($nvml, stringify!($name), |bindings| &bindings.$name)
    };
}

fn look_up<F: Copy>(
    nvml: &'static Library,
    name: &str,
    _binding: fn(&NvmlLib) -> &Result<F, libloading::Error>,
) -> Option<F> {
    // SAFETY: `function!` takes the type from the binding of the same name, and the library is never unloaded.
    unsafe { nvml.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

/// The library stays loaded for the life of the process, because starting it can take seconds.
static NVML: LazyLock<Option<&'static Library>> = LazyLock::new(|| {
    let nvml: &'static Library = Box::leak(Box::new(load()?));
    let start = function!(nvml, nvmlInit_v2)?;
    // SAFETY: the function takes no arguments.
    (unsafe { start() } == SUCCESS).then_some(nvml)
});

/// Only the toolkit installs the name without a version.
#[cfg(not(windows))]
fn load() -> Option<Library> {
    // SAFETY: this is the driver's own library, which is made to be loaded at run time.
    unsafe { Library::new("libnvidia-ml.so.1") }.ok()
}

/// The usual search would also look in the current folder, where anyone may have left a file of this name.
#[cfg(windows)]
fn load() -> Option<Library> {
    use libloading::os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, Library};
    // SAFETY: this is the driver's own library, which is made to be loaded at run time.
    unsafe { Library::load_with_flags("nvml.dll", LOAD_LIBRARY_SEARCH_SYSTEM32) }.ok().map(Into::into)
}

type Finder = unsafe extern "C" fn(*const c_char, *mut nvmlDevice_t) -> nvmlReturn_t;

fn find(finder: Finder, key: String) -> Option<nvmlDevice_t> {
    let (key, mut handle) = (CString::new(key).ok()?, std::ptr::null_mut());
    // SAFETY: the key ends in a NUL, and the call writes one handle.
    (unsafe { finder(key.as_ptr(), &raw mut handle) } == SUCCESS).then_some(handle)
}

pub struct NvmlMeter {
    nvml: &'static Library,
    handle: nvmlDevice_t,
}

// SAFETY: NVML is thread-safe, and its handles belong to no thread.
unsafe impl Send for NvmlMeter {}

/// Calls a query of the form `function(device, ...arguments, &mut answer)`.
macro_rules! query {
    ($meter:ident.$function:ident($($argument:expr),*), $empty:expr) => {{
        let mut answer = $empty;
        function!($meter.nvml, $function).and_then(|function| {
            // SAFETY: the handle came from this library, and `answer` has the type that the function writes.
            let status = unsafe { function($meter.handle, $($argument,)* &raw mut answer) };
            (status == SUCCESS).then_some(answer)
        })
    }};
}

impl NvmlMeter {
    pub fn open(device: &Identity) -> Option<Self> {
        if device.vendor != Some(Vendor::Nvidia) {
            return None;
        }
        let nvml = (*NVML)?;
        // The instances into which MIG divides a card share its address, so a UUID has the last word.
        let handle = if let Some(uuid) = &device.uuid {
            let by_uuid = function!(nvml, nvmlDeviceGetHandleByUUID)?;
            find(by_uuid, format!("GPU-{uuid}")).or_else(|| find(by_uuid, format!("MIG-{uuid}")))
        } else {
            find(function!(nvml, nvmlDeviceGetHandleByPciBusId_v2)?, device.pci_address?.to_string())
        }?;
        Some(Self { nvml, handle })
    }

    /// The used and the total bytes. Like nvidia-smi, the newer query leaves out what the driver reserves.
    fn memory(&self) -> Option<(u64, u64)> {
        // This is nvml.h's NVML_STRUCT_VERSION(Memory, 2).
        let version = size_of::<nvmlMemory_v2_t>() as u32 | (2 << 24);
        let empty = nvmlMemory_v2_t { version, total: 0, reserved: 0, free: 0, used: 0 };
        if let Some(memory) = query!(self.nvmlDeviceGetMemoryInfo_v2(), empty) {
            return Some((memory.used, memory.total));
        }
        let memory = query!(self.nvmlDeviceGetMemoryInfo(), nvmlMemory_t { total: 0, free: 0, used: 0 })?;
        Some((memory.used, memory.total))
    }
}

impl Meter for NvmlMeter {
    fn read(&mut self) -> Usage {
        let percents = query!(self.nvmlDeviceGetUtilizationRates(), nvmlUtilization_t { gpu: 0, memory: 0 });
        let milliwatts = query!(self.nvmlDeviceGetPowerUsage(), 0);
        let memory = self.memory();
        Usage {
            utilization: percents.map(|percents| f64::from(percents.gpu) / 100.0),
            memory_used: memory.map(|(used, _)| used as f64),
            memory_total: memory.map(|(_, total)| total as f64),
            temperature: query!(self.nvmlDeviceGetTemperature(SENSOR_OF_GPU), 0).map(f64::from),
            power: milliwatts.map(|milliwatts| f64::from(milliwatts) / 1000.0),
            clock: query!(self.nvmlDeviceGetClockInfo(CLOCK_OF_MULTIPROCESSORS), 0).map(f64::from),
        }
    }
}
