//! Finds a GPU among the accelerators of the I/O registry, and reads its statistics.

use super::registry::Accelerator;
use crate::cl::vendor::Vendor;
use crate::usage::meter::{Identity, Meter, Usage};

pub struct RegistryMeter {
    accelerator: Accelerator,
    shares_host_memory: bool,
}

impl RegistryMeter {
    /// Apple's OpenCL tells neither a UUID nor an address, so a GPU is found only if it is its vendor's only one.
    pub fn open(library: &str, device: &Identity) -> Option<Self> {
        let vendor = device.vendor?;
        let vendor_of = |it: &Accelerator| Vendor::of_pci_id(it.property(c"vendor-id")?.integer()?.into());
        let mut matches = Accelerator::all(library)?.into_iter().filter(|it| vendor_of(it) == Some(vendor));
        let accelerator = matches.next().filter(|_| matches.next().is_none())?;
        Some(Self { accelerator, shares_host_memory: device.shares_host_memory })
    }
}

impl Meter for RegistryMeter {
    /// Apple documents none of these keys. They are those that `ioreg -r -c IOAccelerator` shows.
    fn read(&mut self) -> Usage {
        let Some(statistics) = self.accelerator.property(c"PerformanceStatistics") else {
            return Usage::default();
        };
        let number = |key| statistics.number(key);
        // A driver publishes 0 for a sensor that the card lacks.
        let sensor = |key| number(key).filter(|value| *value > 0.0);
        let percent = number(c"Device Utilization %").or_else(|| number(c"GPU Activity(%)"));
        let (memory_used, memory_total) = if self.shares_host_memory {
            (number(c"In use system memory"), None)
        } else {
            let used = number(c"vramUsedBytes").or_else(|| number(c"inUseVidMemoryBytes"));
            let mebibytes = self.accelerator.property(c"VRAM,totalMB").and_then(|size| size.integer());
            (used, mebibytes.map(|mebibytes| f64::from(mebibytes) * 1024.0 * 1024.0))
        };
        Usage {
            utilization: percent.map(|percent| percent / 100.0),
            memory_used,
            memory_total,
            temperature: sensor(c"Temperature(C)"),
            power: sensor(c"Total Power(W)"),
            clock: sensor(c"Core Clock(MHz)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::usage::test_folder::TestFolder;

    /// The library aborts if an object is misused, or is still held when the library is unloaded.
    #[test]
    fn a_gpu_is_read_only_if_it_is_the_only_one_of_its_vendor() -> std::io::Result<()> {
        let folder = TestFolder::new("io-kit")?;
        let library = folder.0.join("io-kit.so").to_string_lossy().into_owned();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/__test__/support/io-kit.c");
        assert!(
            std::process::Command::new("cc")
                .args(["-shared", "-fPIC", source, "-o", &library])
                .status()?
                .success()
        );
        let read = |vendor, shares_host_memory| {
            let device = Identity { vendor, shares_host_memory, ..Identity::default() };
            RegistryMeter::open(&library, &device).map(|mut meter| meter.read())
        };
        let apple = Usage { utilization: Some(0.27), memory_used: Some(287_178_752.0), ..Usage::default() };
        assert_eq!(read(Some(Vendor::Apple), true), Some(apple));
        let radeon = Usage {
            utilization: Some(0.12),
            memory_used: Some(1_610_612_736.0),
            memory_total: Some(4_294_967_296.0),
            temperature: Some(51.0),
            power: None,
            clock: Some(890.0),
        };
        assert_eq!(read(Some(Vendor::Amd), false), Some(radeon));
        for vendor in [Some(Vendor::Nvidia), Some(Vendor::Intel), None] {
            assert_eq!(read(vendor, false), None);
        }
        Ok(())
    }
}
