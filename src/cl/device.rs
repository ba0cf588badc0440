//! Devices and sub-devices, and what each can do.

use std::collections::HashSet;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use opencl3::device::SubDevice;

use super::driver::{self, call};
use super::error::{Error, Result, range_error};
use super::info::decode::integer;
use super::info::devices::CL_DEVICE_PCI_DOMAIN_ID_NV;
use super::info::facts::{Described, Facts};
use super::info::names;
use super::info::row::Capable;
use super::owned::{DeviceHandle, Owned};
use super::platform::Platform;
use super::raw::{self, Subject};
use super::sys::*;
use super::threads::signals;
use super::vendor::Vendor;

pub struct Device {
    pub handle: DeviceHandle,
    pub platform: &'static Platform,
    /// The whole device that a sub-device is a part of.
    root: Option<Arc<Device>>,
    facts: Facts,
}

pub enum Partition {
    Equally(usize),
    Counts(Vec<usize>),
    Affinity(cl_device_affinity_domain),
}

impl Described for Device {
    const NAME: cl_uint = CL_DEVICE_NAME;
    const VERSION: cl_uint = CL_DEVICE_VERSION;
    const PROFILE: cl_uint = CL_DEVICE_PROFILE;
    const EXTENSIONS: cl_uint = CL_DEVICE_EXTENSIONS;

    fn subject(&self) -> Subject<'_> {
        Subject::Device(&self.handle)
    }

    fn facts(&self) -> &Facts {
        &self.facts
    }

    /// NVIDIA answers with stray bytes for a LUID that it calls invalid.
    fn lacks(&self, code: cl_uint) -> Result<bool> {
        Ok(matches!(code, CL_DEVICE_LUID_KHR | CL_DEVICE_NODE_MASK_KHR)
            && self.number(CL_DEVICE_LUID_VALID_KHR)? == 0)
    }
}

impl Device {
    fn new(handle: DeviceHandle, platform: &'static Platform, root: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { handle, platform, root, facts: Facts::default() })
    }

    /// The root devices of a platform. Each platform has a cell of its own, so one that hangs blocks no other.
    pub fn all_of(platform: &'static Platform) -> Result<&'static [Arc<Self>]> {
        static LISTS: OnceCell<Vec<OnceCell<Vec<Arc<Device>>>>> = OnceCell::new();
        let platforms = Platform::all()?;
        let lists = LISTS.get_or_init(|| platforms.iter().map(|_| OnceCell::new()).collect());
        let Some(list) = lists.get(platform.index) else { return Ok(&[]) };
        list.get_or_try_init(|| Self::list(platform)).map(Vec::as_slice)
    }

    fn list(platform: &'static Platform) -> Result<Vec<Arc<Self>>> {
        let (mut ids, mut seen) = (Vec::new(), HashSet::new());
        // "All" leaves out custom devices.
        for kind in [CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CUSTOM] {
            match signals::preserving(|| call!(clGetDeviceIDs, platform.handle.get_devices(kind))) {
                // Apple's driver is reported to answer CL_INVALID_VALUE for a type of device that it lacks.
                Err(Error::Driver {
                    status: CL_DEVICE_NOT_FOUND | CL_INVALID_DEVICE_TYPE | CL_INVALID_VALUE,
                    ..
                }) => {}
                listed => ids.extend(listed?),
            }
        }
        ids.retain(|id| !id.is_null() && seen.insert(*id));
        // SAFETY: the platform has just listed these.
        Ok(ids
            .into_iter()
            .map(|id| Self::new(unsafe { DeviceHandle::of_root(id) }, platform, None))
            .collect())
    }

    /// A number, flag or bit field; 0 where the device lacks the query.
    pub fn number(&self, code: cl_uint) -> Result<u64> {
        match self.fact(code) {
            Err(error) if error.status() == Some(CL_INVALID_VALUE) => Ok(0),
            answer => answer.map(|bytes| integer(&bytes)),
        }
    }

    /// The answer to a query that OpenCL `version` brought; 0 on an older device.
    pub fn number_since(&self, version: u32, code: cl_uint) -> Result<u64> {
        if self.version()? >= version { self.number(code) } else { Ok(0) }
    }

    /// Exactly one of the `CL_DEVICE_TYPE_` bits.
    pub fn kind(&self) -> Result<cl_device_type> {
        self.number(CL_DEVICE_TYPE).map(names::device_type)
    }

    /// The device as its platform lists it: this one, unless it is a sub-device.
    pub fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.root.as_ref().unwrap_or(self)
    }

    /// The name that users know. AMD's driver names a device after its instruction set, such as `gfx1030`.
    pub fn product_name(&self) -> Result<String> {
        let has_board_name = self.has_extension("cl_amd_device_attribute_query")?;
        match has_board_name.then(|| self.text(CL_DEVICE_BOARD_NAME_AMD)) {
            Some(Ok(name)) if !name.is_empty() => Ok(name),
            _ => self.name(),
        }
    }

    pub fn vendor(&self) -> Result<Option<Vendor>> {
        Ok(Vendor::of(self.number(CL_DEVICE_VENDOR_ID)?, &self.text(CL_DEVICE_VENDOR)?))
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

    pub fn is_nvidia(&self) -> Result<bool> {
        Ok(self.platform.name()?.contains("NVIDIA"))
    }

    pub fn shares_host_memory(&self) -> Result<bool> {
        Ok(self.number(CL_DEVICE_HOST_UNIFIED_MEMORY)? != 0 || self.is_simulator()?)
    }

    /// Fails with the device's name unless it `has` the feature.
    pub fn require(&self, has: bool, feature: &str) -> Result<()> {
        if has {
            Ok(())
        } else {
            Err(Error::Unsupported(format!("{} does not support {feature}", self.product_name()?)))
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
            self.product_name()?
        )))
    }

    /// `domain:bus:device.function`, from whichever query the vendor answers.
    pub fn pci_address(&self) -> Result<Option<String>> {
        let words =
            |code, width| -> Result<Vec<u64>> { Ok(self.fact(code)?.chunks(width).map(integer).collect()) };
        let parts = if self.has_extension("cl_khr_pci_bus_info")? {
            words(CL_DEVICE_PCI_BUS_INFO_KHR, 4)?
        } else if self.has_extension("cl_nv_device_attribute_query")? {
            let slot = self.number(CL_DEVICE_PCI_SLOT_ID_NV)?;
            let domain = self.number(CL_DEVICE_PCI_DOMAIN_ID_NV)?;
            vec![domain, self.number(CL_DEVICE_PCI_BUS_ID_NV)?, slot >> 3, slot & 7]
        } else if self.has_extension("cl_amd_device_attribute_query")? && self.kind()? == CL_DEVICE_TYPE_GPU {
            [0].into_iter().chain(words(CL_DEVICE_TOPOLOGY_AMD, 1)?.into_iter().skip(21)).collect()
        } else {
            Vec::new()
        };
        Ok(match *parts {
            [domain, bus, device, function] => {
                Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
            }
            _ => None,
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
            self.fact(CL_DEVICE_PARTITION_PROPERTIES)?.chunks(8).any(|it| integer(it) == kind as u64);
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
        // SAFETY: the list ends in 0.
        let children = unsafe { raw::create_sub_devices(&self.handle, &properties) }?;
        let adopt = |child: SubDevice| {
            Self::new(
                DeviceHandle::of_sub_device(Owned::new(child, self.clone())),
                self.platform,
                Some(self.root().clone()),
            )
        };
        Ok(children.into_iter().map(adopt).collect())
    }

    fn require_timers(&self) -> Result<()> {
        let resolution =
            || self.platform.fact(CL_PLATFORM_HOST_TIMER_RESOLUTION).map(|bytes| integer(&bytes));
        let feature = "synchronized device and host timers";
        self.require(self.version()? >= 21 && resolution()? != 0, feature)?;
        self.require_library(21, feature)
    }

    /// The device's and the host's clock at one moment, in nanoseconds.
    pub fn timers(&self) -> Result<[u64; 2]> {
        self.require_timers()?;
        call!(clGetDeviceAndHostTimer, self.handle.get_device_and_host_timer())
    }

    pub fn host_timer(&self) -> Result<u64> {
        self.require_timers()?;
        call!(clGetHostTimer, self.handle.get_host_timer())
    }
}
