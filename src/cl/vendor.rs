//! The makers of GPUs that need code of their own.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    Amd,
    Apple,
    Intel,
    Nvidia,
}

impl Vendor {
    pub fn of_pci_id(id: u64) -> Option<Self> {
        match id {
            0x1002 => Some(Self::Amd),
            0x106b => Some(Self::Apple),
            0x8086 => Some(Self::Intel),
            0x10de => Some(Self::Nvidia),
            _ => None,
        }
    }

    /// The maker of an OpenCL device. Apple's driver gives ids that are not PCI's, so there the name decides.
    pub fn of(id: u64, name: &str) -> Option<Self> {
        let names =
            [("AMD", Self::Amd), ("Apple", Self::Apple), ("Intel", Self::Intel), ("NVIDIA", Self::Nvidia)];
        let by_name =
            || names.into_iter().find(|(start, _)| name.starts_with(start)).map(|(_, vendor)| vendor);
        Self::of_pci_id(id).or_else(by_name)
    }
}
