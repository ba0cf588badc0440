//! How busy, full and hot a device is, from the system's own sources. Nothing here calls an OpenCL driver.

mod cpu;
#[cfg(any(target_os = "macos", all(test, unix)))]
mod macos;
pub mod meter;
mod nvml;
mod sampling;
pub mod sources;
#[cfg(target_os = "linux")]
mod sysfs;
#[cfg(all(test, unix))]
mod test_folder;
#[cfg(windows)]
mod windows;
