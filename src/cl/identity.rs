//! The `id` of a device. Apps save it, so the way in which it is made must never change.

use std::sync::Arc;

use super::device::Device;
use super::error::Result;
use super::info::decode::Info;
use super::info::devices::DEVICE;
use super::info::facts::Described;
use super::platform::Platform;
use super::sys::CL_DEVICE_UUID_KHR;

/// Some drivers give every device a UUID of zeros, which tells no two apart.
fn uuid_of(device: &Device) -> Option<String> {
    let row = DEVICE.iter().find(|row| row.code == CL_DEVICE_UUID_KHR)?;
    match row.read(device, |code| device.ask(code, false)) {
        Ok(Info::Text(uuid)) if uuid.contains(|digit| !matches!(digit, '0' | '-')) => Some(uuid),
        _ => None,
    }
}

/// The most specific thing that the driver says about the device.
fn key_of(device: &Device) -> Result<String> {
    uuid_of(device).or_else(|| device.pci_address().ok().flatten()).map_or_else(|| device.name(), Ok)
}

/// Two drivers can offer one GPU, so the platform's name is a part of the id. Devices that are still alike are
/// numbered in the order in which they are listed.
pub fn id_of(device: &Arc<Device>) -> Result<String> {
    let device = device.root();
    let (platform_name, key) = (device.platform.name()?, key_of(device)?);
    let earlier_twins = Platform::all()?
        .iter()
        .filter(|platform| platform.name().is_ok_and(|name| name == platform_name))
        .flat_map(|platform| Device::all_of(platform).unwrap_or_default())
        .take_while(|other| !Arc::ptr_eq(other, device))
        .filter(|other| key_of(other).is_ok_and(|other_key| other_key == key))
        .count();
    Ok(match earlier_twins {
        0 => format!("{platform_name}/{key}"),
        _ => format!("{platform_name}/{key}#{}", earlier_twins + 1),
    })
}
