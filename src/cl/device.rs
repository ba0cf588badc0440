//! Devices and sub-devices, and what each can do.

use std::ptr::null_mut;
use std::sync::Arc;

use super::driver::{self, call};
use super::error::{Error, Result, range_error};
use super::handle::{Handle, Kind};
use super::info::{self, Capable, Info, Subject, names};
use super::platform::{Described, Facts, Platform};
use super::sys::*;

pub struct Device {
    pub handle: Handle,
    pub platform: &'static Platform,
    facts: Facts,
}

pub enum Partition {
    Equally(usize),
    Counts(Vec<usize>),
    Affinity(cl_device_affinity_domain),
}

impl Described for Device {
    const CODES: [cl_uint; 4] = [CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DEVICE_PROFILE, CL_DEVICE_EXTENSIONS];

    fn source(&self) -> (Subject, &Facts) {
        (Subject::Device(self.handle.raw()), &self.facts)
    }

    /// NVIDIA answers with stray bytes for a LUID that it calls invalid.
    fn lacks(&self, code: cl_uint) -> Result<bool> {
        Ok(matches!(code, CL_DEVICE_LUID_KHR | CL_DEVICE_NODE_MASK_KHR)
            && self.number(CL_DEVICE_LUID_VALID_KHR)? == 0)
    }
}

impl Device {
    pub fn new(handle: Handle, platform: &'static Platform) -> Self {
        Self { handle, platform, facts: Facts::default() }
    }

    /// A number, flag or bit field; 0 where the device lacks the query.
    pub fn number(&self, code: cl_uint) -> Result<u64> {
        match self.fact(code) {
            Err(error) if error.status() == Some(CL_INVALID_VALUE) => Ok(0),
            answer => answer.map(|bytes| info::integer(&bytes)),
        }
    }

    /// The same for a query that OpenCL `version` brought.
    pub fn number_since(&self, version: u32, code: cl_uint) -> Result<u64> {
        if self.version()? >= version { self.number(code) } else { Ok(0) }
    }

    pub fn kind(&self) -> Result<&'static str> {
        self.number(CL_DEVICE_TYPE).map(names::device_type)
    }

    pub fn is_simulator(&self) -> Result<bool> {
        Ok(self.platform.name()?.contains("Oclgrind"))
    }

    pub fn is_pocl(&self) -> Result<bool> {
        Ok(self.platform.name()?.contains("Portable"))
    }

    pub fn is_apple(&self) -> Result<bool> {
        Ok(self.platform.name()? == "Apple")
    }

    pub fn shares_host_memory(&self) -> Result<bool> {
        Ok(self.number(CL_DEVICE_HOST_UNIFIED_MEMORY)? != 0 || self.is_simulator()?)
    }

    /// Fails with the device's name unless it `has` the feature.
    pub fn require(&self, has: bool, feature: &str) -> Result<()> {
        if has {
            Ok(())
        } else {
            Err(Error::Unsupported(format!("{} does not support {feature}", self.name()?)))
        }
    }

    /// Fails unless the system's OpenCL library has the functions of `version`, which brought the feature.
    pub fn require_library(&self, version: u32, feature: &str) -> Result<()> {
        let found = driver::library_version()?;
        if found >= version {
            return Ok(());
        }
        let [needed, found] = [version, found].map(|version| format!("{}.{}", version / 10, version % 10));
        Err(Error::Unsupported(format!(
            "{} cannot use {feature}: that needs OpenCL {needed}, and this system's OpenCL library has only {found}. \
             A newer graphics driver or OpenCL loader brings a newer library",
            self.name()?
        )))
    }

    /// `domain:bus:device.function`, from whichever query the vendor answers.
    pub fn pci_address(&self) -> Result<Info> {
        let words = |code, width| -> Result<Vec<u64>> {
            Ok(self.fact(code)?.chunks(width).map(info::integer).collect())
        };
        let parts = if self.has_extension("cl_khr_pci_bus_info")? {
            words(CL_DEVICE_PCI_BUS_INFO_KHR, 4)?
        } else if self.has_extension("cl_nv_device_attribute_query")? {
            let slot = self.number(CL_DEVICE_PCI_SLOT_ID_NV)?;
            let domain = self.number(info::devices::CL_DEVICE_PCI_DOMAIN_ID_NV)?;
            vec![domain, self.number(CL_DEVICE_PCI_BUS_ID_NV)?, slot >> 3, slot & 7]
        } else if self.has_extension("cl_amd_device_attribute_query")? && self.kind()? == "gpu" {
            [0].into_iter().chain(words(CL_DEVICE_TOPOLOGY_AMD, 1)?.into_iter().skip(21)).collect()
        } else {
            Vec::new()
        };
        Ok(match *parts {
            [domain, bus, device, function] => {
                Info::Text(format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
            }
            _ => Info::Missing,
        })
    }

    pub fn partition(self: &Arc<Self>, how: &Partition) -> Result<Vec<Arc<Self>>> {
        let units = self.number(CL_DEVICE_MAX_COMPUTE_UNITS)? as usize;
        let (kind, values) = match how {
            Partition::Equally(size) => (CL_DEVICE_PARTITION_EQUALLY, vec![*size]),
            Partition::Counts(counts) => (CL_DEVICE_PARTITION_BY_COUNTS, counts.clone()),
            Partition::Affinity(domain) => (CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, vec![*domain as usize]),
        };
        let offered =
            self.fact(CL_DEVICE_PARTITION_PROPERTIES)?.chunks(8).any(|it| info::integer(it) == kind as u64);
        self.require(offered, &format!("sub-devices made {}", names::PARTITION.name(kind as u64)))?;
        if let Partition::Affinity(domain) = how {
            let offered = self.number(CL_DEVICE_PARTITION_AFFINITY_DOMAIN)? & domain != 0;
            self.require(offered, &format!("the affinity domain {}", names::AFFINITY_DOMAIN.name(*domain)))?;
        } else if values.is_empty() || values.contains(&0) || values.iter().sum::<usize>() > units {
            return Err(range_error!(
                "each sub-device needs 1 or more of the device's {units} compute units, got {values:?}"
            ));
        }
        // The second 0 ends the whole list where the first ends a list of counts.
        let properties: Vec<_> =
            [kind].into_iter().chain(values.iter().map(|it| *it as isize)).chain([0, 0]).collect();
        let ask = |room, out, count| {
            call!(clCreateSubDevices(self.handle.raw(), properties.as_ptr(), room, out, count))
        };
        let child = |raw| Arc::new(Self::new(Handle::new(raw, Kind::SubDevice, self.clone()), self.platform));
        Ok(driver::fetch(null_mut(), ask)?.into_iter().map(child).collect())
    }

    fn require_timers(&self) -> Result<()> {
        let resolution =
            || self.platform.fact(CL_PLATFORM_HOST_TIMER_RESOLUTION).map(|bytes| info::integer(&bytes));
        let feature = "synchronized device and host timers";
        self.require(self.version()? >= 21 && resolution()? != 0, feature)?;
        self.require_library(21, feature)
    }

    /// The device's and the host's clock at one moment, in nanoseconds.
    pub fn timers(&self) -> Result<(u64, u64)> {
        self.require_timers()?;
        let (mut device, mut host) = (0, 0);
        call!(clGetDeviceAndHostTimer(self.handle.raw(), &raw mut device, &raw mut host))?;
        Ok((device, host))
    }

    pub fn host_timer(&self) -> Result<u64> {
        self.require_timers()?;
        let mut host = 0;
        call!(clGetHostTimer(self.handle.raw(), &raw mut host))?;
        Ok(host)
    }
}
