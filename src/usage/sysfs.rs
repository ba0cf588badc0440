//! AMD's and Intel's GPUs on Linux, through the files that their kernel drivers keep for each PCI device.

use std::path::{Path, PathBuf};

use super::meter::{Identity, Meter, Usage};
use super::sampling::{Counts, Rate};
use crate::cl::vendor::Vendor;

fn text(file: &Path) -> Option<String> {
    Some(std::fs::read_to_string(file).ok()?.trim().to_owned())
}

/// A driver lists some files that the card has no sensor for, and then fails the read.
fn number(folder: &Path, name: &str) -> Option<f64> {
    text(&folder.join(name))?.parse::<i64>().ok().map(|number| number as f64)
}

/// The folder such as `hwmon/hwmon3` or `drm/card1`, whose number depends on the order in which drivers started.
fn numbered(parent: &Path, prefix: &str) -> Option<PathBuf> {
    let mut entries = std::fs::read_dir(parent).ok()?.flatten();
    Some(entries.find(|entry| entry.file_name().to_string_lossy().starts_with(prefix))?.path())
}

/// `devices` is the folder that has an entry for each PCI address.
pub fn open(devices: &Path, device: &Identity) -> Option<Box<dyn Meter>> {
    let folder = devices.join(device.pci_address?.to_string());
    let vendor_id = u64::from_str_radix(text(&folder.join("vendor"))?.strip_prefix("0x")?, 16).ok()?;
    // AMD's query leaves out the PCI domain, so the address may be that of some other card.
    let vendor = Vendor::of_pci_id(vendor_id).filter(|vendor| device.vendor == Some(*vendor))?;
    let sensors = numbered(&folder.join("hwmon"), "hwmon");
    match vendor {
        Vendor::Amd if !has_twin_in_another_domain(devices, &folder) => {
            Some(Box::new(AmdMeter { folder, sensors }))
        }
        Vendor::Intel => Some(Box::new(IntelMeter::new(&folder, sensors))),
        _ => None,
    }
}

/// Whether an address that lacks its domain could mean another card of the same vendor.
fn has_twin_in_another_domain(devices: &Path, folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let Some(place) = name.strip_prefix("0000") else { return false };
    let others = std::fs::read_dir(devices).into_iter().flatten().flatten().map(|entry| entry.path());
    others
        .filter(|other| other != folder && other.to_string_lossy().ends_with(place))
        .any(|other| text(&other.join("vendor")) == text(&folder.join("vendor")))
}

/// A GPU under the driver amdgpu.
struct AmdMeter {
    folder: PathBuf,
    sensors: Option<PathBuf>,
}

impl Meter for AmdMeter {
    fn read(&mut self) -> Usage {
        let memory = Usage {
            memory_used: number(&self.folder, "mem_info_vram_used"),
            memory_total: number(&self.folder, "mem_info_vram_total"),
            ..Usage::default()
        };
        // Reading a sensor would wake a laptop's sleeping card, and polling would keep it awake.
        if text(&self.folder.join("power/runtime_status")).is_some_and(|status| status == "suspended") {
            return Usage { utilization: Some(0.0), ..memory };
        }
        let sensor = |name| number(self.sensors.as_ref()?, name);
        let microwatts = sensor("power1_average").or_else(|| sensor("power1_input"));
        Usage {
            utilization: number(&self.folder, "gpu_busy_percent").map(|percent| percent / 100.0),
            temperature: sensor("temp1_input").map(|millidegrees| millidegrees / 1e3),
            power: microwatts.map(|microwatts| microwatts / 1e6),
            clock: sensor("freq1_input").map(|hertz| hertz / 1e6),
            ..memory
        }
    }
}

/// A GPU under the driver i915 or xe. Neither tells the memory in use, and only discrete cards have sensors.
struct IntelMeter {
    /// The file that counts the milliseconds for which the GPU has slept.
    sleep_file: Option<PathBuf>,
    clock_file: Option<PathBuf>,
    sensors: Option<PathBuf>,
    sleep: Rate,
    energy: Rate,
}

impl IntelMeter {
    fn new(folder: &Path, sensors: Option<PathBuf>) -> Self {
        let xe = folder.join("tile0/gt0");
        let (sleep_file, clock_file) = if xe.exists() {
            (Some(xe.join("gtidle/idle_residency_ms")), Some(xe.join("freq0/act_freq")))
        } else if let Some(card) = numbered(&folder.join("drm"), "card") {
            // A GPU that is not allowed to sleep would look busy all the time.
            let may_sleep = number(&card, "power/rc6_enable").is_some_and(|states| states > 0.0);
            (may_sleep.then(|| card.join("power/rc6_residency_ms")), Some(card.join("gt_act_freq_mhz")))
        } else {
            (None, None)
        };
        Self { sleep_file, clock_file, sensors, sleep: Rate::default(), energy: Rate::default() }
    }
}

impl Meter for IntelMeter {
    fn read(&mut self) -> Usage {
        let read = |file: &PathBuf| text(file)?.parse::<u64>().ok().map(|number| number as f64);
        let asleep = self
            .sleep_file
            .as_ref()
            .and_then(|file| self.sleep.read(|| Some(Counts::now(read(file)? / 1e3))));
        // The driver xe has the whole card on channel 1 and the chip on channel 2, and a card may lack either.
        let sensor = |kind: &str| {
            [1, 2]
                .into_iter()
                .find_map(|channel| number(self.sensors.as_ref()?, &format!("{kind}{channel}_input")))
        };
        let joules = || Some(Counts::now(sensor("energy")? / 1e6));
        Usage {
            utilization: asleep.map(|share| 1.0 - share),
            temperature: sensor("temp").map(|millidegrees| millidegrees / 1e3),
            power: self.sensors.as_ref().and_then(|_| self.energy.read(joules)),
            clock: self.clock_file.as_ref().and_then(read),
            ..Usage::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Result;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::usage::meter::PciAddress;
    use crate::usage::test_folder::TestFolder;

    const RADEON: &[(&str, &str)] = &[
        ("vendor", "0x1002"),
        ("gpu_busy_percent", "37"),
        ("mem_info_vram_used", "1073741824"),
        ("mem_info_vram_total", "17163091968"),
        ("power/runtime_status", "active"),
        ("hwmon/hwmon4/temp1_input", "54000"),
        ("hwmon/hwmon4/temp2_input", "61000"),
        ("hwmon/hwmon4/power1_average", "121500000"),
        ("hwmon/hwmon4/freq1_input", "2105000000"),
    ];

    fn meter(devices: &TestFolder, vendor: Vendor, address: &str) -> Option<Box<dyn Meter>> {
        let pci_address = PciAddress::parse(address);
        open(&devices.0, &Identity { vendor: Some(vendor), pci_address, ..Identity::default() })
    }

    fn read(devices: &TestFolder, vendor: Vendor, address: &str) -> Option<Usage> {
        meter(devices, vendor, address).map(|mut meter| meter.read())
    }

    #[test]
    fn two_equal_radeons_are_told_apart_and_read_in_their_units() -> Result<()> {
        let devices = TestFolder::new("radeons")?;
        devices.write("0000:03:00.0", RADEON)?;
        devices.write("0000:0a:00.0", RADEON)?;
        let newer = [
            ("gpu_busy_percent", "99"),
            ("hwmon/hwmon4/power1_average", ""),
            ("hwmon/hwmon4/power1_input", "9000000"),
        ];
        devices.write("0000:0a:00.0", &newer)?;
        let first = Usage {
            utilization: Some(0.37),
            memory_used: Some(1_073_741_824.0),
            memory_total: Some(17_163_091_968.0),
            temperature: Some(54.0),
            power: Some(121.5),
            clock: Some(2105.0),
        };
        assert_eq!(read(&devices, Vendor::Amd, "0000:03:00.0"), Some(first));
        let second = Usage { utilization: Some(0.99), power: Some(9.0), ..first };
        assert_eq!(read(&devices, Vendor::Amd, "0000:0a:00.0"), Some(second));

        devices.write("0000:03:00.0", &[("power/runtime_status", "suspended")])?;
        let asleep = Usage { utilization: Some(0.0), temperature: None, power: None, clock: None, ..first };
        assert_eq!(read(&devices, Vendor::Amd, "0000:03:00.0"), Some(asleep));
        Ok(())
    }

    #[test]
    fn an_address_that_is_absent_foreign_or_ambiguous_has_no_meter() -> Result<()> {
        let devices = TestFolder::new("unsure")?;
        devices.write("0000:03:00.0", RADEON)?;
        assert_eq!(read(&devices, Vendor::Amd, "0000:04:00.0"), None);
        assert_eq!(read(&devices, Vendor::Intel, "0000:03:00.0"), None);
        devices.write("0001:03:00.0", RADEON)?;
        assert_eq!(read(&devices, Vendor::Amd, "0000:03:00.0"), None);
        assert!(read(&devices, Vendor::Amd, "0001:03:00.0").is_some());
        Ok(())
    }

    #[test]
    fn an_integrated_gpu_under_i915_has_a_utilization_only_if_it_may_sleep() -> Result<()> {
        let devices = TestFolder::new("i915")?;
        devices.write("0000:00:02.0", &[("vendor", "0x8086"), ("drm/renderD128/dev", "226:128")])?;
        let card =
            [("gt_act_freq_mhz", "1300"), ("power/rc6_enable", "1"), ("power/rc6_residency_ms", "81234")];
        devices.write("0000:00:02.0/drm/card1", &card)?;
        let awake = Usage { utilization: Some(1.0), clock: Some(1300.0), ..Usage::default() };
        assert_eq!(read(&devices, Vendor::Intel, "0000:00:02.0"), Some(awake));
        devices.write("0000:00:02.0/drm/card1", &[("power/rc6_enable", "0")])?;
        assert_eq!(read(&devices, Vendor::Intel, "0000:00:02.0"), Some(Usage { utilization: None, ..awake }));
        Ok(())
    }

    #[test]
    fn a_card_under_xe_gives_rates_from_its_counters() -> Result<()> {
        let (devices, address) = (TestFolder::new("xe")?, "0000:03:00.0");
        let (sleep, energy) = ("tile0/gt0/gtidle/idle_residency_ms", "hwmon/hwmon2/energy2_input");
        devices.write(address, &[("vendor", "0x8086"), (sleep, "5000"), (energy, "7000000")])?;
        devices
            .write(address, &[("tile0/gt0/freq0/act_freq", "2400"), ("hwmon/hwmon2/temp2_input", "48000")])?;
        let mut meter = meter(&devices, Vendor::Intel, address).ok_or(std::io::ErrorKind::NotFound)?;
        let start = Instant::now();
        meter.read();
        std::thread::sleep(Duration::from_millis(200));
        devices.write(address, &[(sleep, "5100"), (energy, "17000000")])?;
        let usage = meter.read();
        // The GPU slept for 0.1 s and used 10 J, in an interval whose length is known only within these bounds.
        let interval = 0.2..start.elapsed().as_secs_f64();
        assert!(
            usage.utilization.is_some_and(|share| interval.contains(&(0.1 / (1.0 - share)))),
            "{usage:?}"
        );
        assert!(usage.power.is_some_and(|watts| interval.contains(&(10.0 / watts))), "{usage:?}");
        assert_eq!((usage.temperature, usage.clock, usage.memory_used), (Some(48.0), Some(2400.0), None));
        Ok(())
    }
}
