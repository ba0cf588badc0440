//! Finding the best device, saying why there is none, and describing the whole system.

use std::cmp::Reverse;
use std::sync::Arc;

use super::device::Device;
use super::driver;
use super::error::{Error, Result};
use super::info::decode::Info;
use super::info::devices;
use super::info::facts::Described;
use super::info::names::DEVICE_TYPE;
use super::info::row::{Capable, Row};
use super::platform::Platform;
use super::sys::*;

#[derive(Default)]
pub struct Filter {
    pub kind: Option<cl_device_type>,
    pub vendor: Option<String>,
    pub name: Option<String>,
    pub extensions: Vec<String>,
    pub min_memory: Option<usize>,
}

fn contains(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

/// Vendors spell their own names in several ways.
fn short_vendor(vendor_id: u64) -> &'static str {
    match vendor_id {
        0x1002 | 0x1022 => "amd",
        0x10de => "nvidia",
        _ => "",
    }
}

impl Filter {
    fn accepts(&self, device: &Device) -> Result<bool> {
        if let Some(vendor) = &self.vendor {
            let short = short_vendor(device.number(CL_DEVICE_VENDOR_ID)?);
            if !contains(&device.text(CL_DEVICE_VENDOR)?, vendor) && !contains(short, vendor) {
                return Ok(false);
            }
        }
        for extension in &self.extensions {
            if !device.has_extension(extension)? {
                return Ok(false);
            }
        }
        let (kind, name, memory) =
            (device.kind()?, device.name()?, device.number(CL_DEVICE_GLOBAL_MEM_SIZE)?);
        Ok(self.kind.is_none_or(|wanted| wanted == kind)
            && self.name.as_ref().is_none_or(|part| contains(&name, part))
            && self.min_memory.is_none_or(|least| memory >= least as u64))
    }

    /// The conditions in words; empty when there are none.
    fn describe(&self) -> String {
        let parts = [
            self.kind.map(|kind| format!("type '{}'", DEVICE_TYPE.name(kind))),
            self.vendor.as_ref().map(|vendor| format!("vendor '{vendor}'")),
            self.name.as_ref().map(|name| format!("name '{name}'")),
            (!self.extensions.is_empty()).then(|| format!("extensions {}", self.extensions.join(" "))),
            self.min_memory.map(|least| format!("minMemory {least}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Smaller is better: by kind, then among GPUs by compute power. CPU drivers of one machine keep their order.
fn rank(device: &Device) -> Result<(u8, Reverse<u64>)> {
    let power = || {
        Ok(device
            .number(CL_DEVICE_MAX_COMPUTE_UNITS)?
            .saturating_mul(device.number(CL_DEVICE_MAX_CLOCK_FREQUENCY)?))
    };
    let (class, power): (u8, Result<u64>) = match device.kind()? {
        _ if device.is_simulator()? || contains(&device.name()?, "emulation") => (5, Ok(0)),
        CL_DEVICE_TYPE_GPU => (u8::from(device.shares_host_memory()?), power()),
        CL_DEVICE_TYPE_ACCELERATOR => (2, power()),
        CL_DEVICE_TYPE_CPU => (3, Ok(0)),
        _ => (4, Ok(0)),
    };
    Ok((class, Reverse(power?)))
}

/// The matching devices of all platforms, best first. A broken driver hides no other's devices;
/// its error is reported only when nothing else was found.
pub fn find(filter: &Filter) -> Result<Vec<Arc<Device>>> {
    let (mut found, mut failure) = (Vec::new(), None);
    for platform in Platform::all()? {
        let listed = Device::all_of(platform).and_then(|devices| {
            for device in devices {
                if filter.accepts(device)? {
                    found.push((rank(device)?, device.clone()));
                }
            }
            Ok(())
        });
        failure = failure.or(listed.err());
    }
    found.sort_by_key(|entry| entry.0);
    match failure {
        Some(error) if found.is_empty() => Err(error),
        _ => Ok(found.into_iter().map(|entry| entry.1).collect()),
    }
}

/// The best match. With an empty filter, `preference` (a type, or part of a name) chooses.
pub fn select(filter: &Filter, preference: Option<&str>) -> Result<Arc<Device>> {
    let mut wanted = filter.describe();
    let preference = preference.map(str::trim).filter(|text| !text.is_empty() && wanted.is_empty());
    for device in find(filter)? {
        let is_wanted = match preference {
            None => true,
            Some(text) => match DEVICE_TYPE.value(&text.to_lowercase()) {
                Ok(kind) => device.kind()? == kind,
                Err(_) => contains(&device.name()?, text) || contains(&device.platform.name()?, text),
            },
        };
        if is_wanted {
            return Ok(device);
        }
    }
    let present = find(&Filter::default())?;
    if present.is_empty() {
        return Err(Error::NoDevice(absence()?.1));
    }
    if let Some(text) = preference {
        wanted = format!("OPENCL_DEVICE={text}");
    }
    let describe =
        |device: &Arc<Device>| Ok(format!("{} ({})", device.name()?, DEVICE_TYPE.name(device.kind()?)));
    let present = present.iter().map(describe).collect::<Result<Vec<_>>>()?.join(", ");
    Err(Error::NoDevice(format!("No OpenCL device matches {wanted}. This machine has: {present}. {INSTALL}")))
}

const INSTALL: &str = if cfg!(windows) {
    "Install the graphics driver from NVIDIA, AMD or Intel, or Intel's CPU Runtime for OpenCL."
} else if cfg!(target_os = "macos") {
    "OpenCL is part of macOS, but a virtual machine may have no device; `npx opencl-napi doctor` says how to install PoCL there."
} else {
    "For a GPU, install its vendor's OpenCL driver (nvidia-opencl-icd, rocm-opencl-runtime or intel-opencl-icd). \
     For the CPU, install PoCL (apt install pocl-opencl-icd, dnf install pocl or pacman -S pocl)."
};

/// The status and the advice for a machine that lists no device.
fn absence() -> Result<(&'static str, String)> {
    Ok(if let Err(reason) = driver::table() {
        ("no-loader", format!("No OpenCL loader was found ({reason}). {INSTALL}"))
    } else if Platform::all()?.is_empty() {
        ("no-platform", format!("The OpenCL loader found no platform: no driver is registered. {INSTALL}"))
    } else {
        ("no-device", format!("An OpenCL driver is installed, but it lists no device. {INSTALL}"))
    })
}

/// Every fact of a platform or device. One that fails is left out and does not stop the rest.
fn facts<T: Described>(subject: &T, rows: &[Row]) -> Info {
    let asked = rows.iter().map(|row| (row.name(), row.read(subject, |code| subject.ask(code, row.live))));
    let derived = [
        ("versionMajor", subject.version().map(|version| Info::Number((version / 10).into()))),
        ("versionMinor", subject.version().map(|version| Info::Number((version % 10).into()))),
        ("isFullProfile", subject.is_full_profile().map(Info::Bool)),
        ("isEmbeddedProfile", subject.is_embedded_profile().map(Info::Bool)),
        ("hasOpenGLInterop", subject.has_opengl_interop().map(Info::Bool)),
    ];
    let derived = derived.map(|(name, info)| (name.to_owned(), info));
    Info::Record(asked.chain(derived).map(|(name, info)| (name, info.unwrap_or(Info::Missing))).collect())
}

/// `{ status, hint, platforms }` for `systemInfo()`.
pub fn survey() -> Result<Info> {
    let (mut platforms, mut any, mut failure) = (Vec::new(), false, None);
    for platform in Platform::all()? {
        let listed = Device::all_of(platform).unwrap_or_else(|error| {
            failure = Some(error);
            &[]
        });
        any |= !listed.is_empty();
        let describe = |device: &Arc<Device>| {
            let address = device.pci_address().ok().flatten().map_or(Info::Missing, Info::Text);
            facts(&**device, devices::DEVICE).and(vec![("pciAddress".into(), address)])
        };
        let listed = Info::List(listed.iter().map(describe).collect());
        platforms.push(facts(platform, devices::PLATFORM).and(vec![("devices".into(), listed)]));
    }
    let (status, mut hint) = if any { ("ok", String::new()) } else { absence()? };
    if let Some(error) = failure {
        hint.insert_str(0, &format!("A driver could not list its devices ({error}). "));
    }
    let (status, hint) = (Info::Text(status.into()), Info::Text(hint.trim_end().into()));
    Ok(Info::record([("status", status), ("hint", hint), ("platforms", Info::List(platforms))]))
}
