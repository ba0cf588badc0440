//! What all sources of usage have in common.

use crate::cl::vendor::Vendor;

/// A device's state over all processes. What the system does not tell is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// A fraction from 0 to 1.
    pub utilization: Option<f64>,
    /// In bytes.
    pub memory_used: Option<f64>,
    /// In bytes.
    pub memory_total: Option<f64>,
    /// In degrees Celsius.
    pub temperature: Option<f64>,
    /// In watts.
    pub power: Option<f64>,
    /// In MHz.
    pub clock: Option<f64>,
}

/// What OpenCL says of a device that helps to find the same device in another source.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    pub is_cpu: bool,
    pub vendor: Option<Vendor>,
    pub shares_host_memory: bool,
    pub uuid: Option<String>,
    /// The eight bytes of Windows' id for an adapter, in hexadecimal.
    pub luid: Option<String>,
    pub pci_address: Option<PciAddress>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

impl PciAddress {
    /// Reads `0000:01:00.0`.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Option<Vec<_>> =
            text.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok()).collect();
        let [domain, bus, device, function] = parts?.try_into().ok()?;
        Some(Self { domain, bus, device, function })
    }
}

impl std::fmt::Display for PciAddress {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:04x}:{:02x}:{:02x}.{:x}", self.domain, self.bus, self.device, self.function)
    }
}

/// A source that has found one device.
pub trait Meter: Send {
    fn read(&mut self) -> Usage;
}
