//! Finding the best device, saying why there is none, and describing the whole system.

use std::sync::Arc;

use super::device::Device;
use super::driver;
use super::error::{Error, Result};
use super::identity::id_of;
use super::info::decode::Info;
use super::info::devices;
use super::info::facts::Described;
use super::info::names::DEVICE_TYPE;
use super::info::row::{Capable, Row};
use super::platform::Platform;
use super::ranking::rank;
use super::sys::*;

#[derive(Default)]
pub struct Filter {
    pub id: Option<String>,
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
    fn accepts(&self, device: &Arc<Device>) -> Result<bool> {
        if let Some(id) = &self.id
            && id_of(device)? != *id
        {
            return Ok(false);
        }
        if let Some(part) = &self.name
            && !is_named(device, part)?
        {
            return Ok(false);
        }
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
        let (kind, memory) = (device.kind()?, device.number(CL_DEVICE_GLOBAL_MEM_SIZE)?);
        Ok(self.kind.is_none_or(|wanted| wanted == kind)
            && self.min_memory.is_none_or(|least| memory >= least as u64))
    }

    /// The conditions in words; empty when there are none.
    fn describe(&self) -> String {
        let parts = [
            self.id.as_ref().map(|id| format!("id '{id}'")),
            self.kind.map(|kind| format!("type '{}'", DEVICE_TYPE.name(kind))),
            self.vendor.as_ref().map(|vendor| format!("vendor '{vendor}'")),
            self.name.as_ref().map(|name| format!("name '{name}'")),
            (!self.extensions.is_empty()).then(|| format!("extensions {}", self.extensions.join(" "))),
            self.min_memory.map(|least| format!("minMemory {least}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Whether `part` is in either of the device's names.
fn is_named(device: &Device, part: &str) -> Result<bool> {
    Ok(contains(&device.name()?, part) || contains(&device.product_name()?, part))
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

const HIDDEN: &str =
    "There is no OpenCL device, because OPENCL_DEVICE=none hides them all. Unset it to use them.";

/// Whether this value of `OPENCL_DEVICE` asks the package to act as on a machine with no device.
pub fn hides_devices(preference: Option<&str>) -> bool {
    preference.is_some_and(|text| text.trim().eq_ignore_ascii_case("none"))
}

/// The best match. With an empty filter, `preference` (a type, an id, or part of a name) chooses.
pub fn select(filter: &Filter, preference: Option<&str>) -> Result<Arc<Device>> {
    if hides_devices(preference) {
        return Err(Error::NoDevice(HIDDEN.into()));
    }
    let mut wanted = filter.describe();
    let preference = preference.map(str::trim).filter(|text| !text.is_empty() && wanted.is_empty());
    for device in find(filter)? {
        let is_wanted = match preference {
            None => true,
            Some(text) => match DEVICE_TYPE.value(&text.to_lowercase()) {
                Ok(kind) => device.kind()? == kind,
                Err(_) => {
                    is_named(&device, text)?
                        || contains(&device.platform.name()?, text)
                        || id_of(&device)? == text
                }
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
    let describe = |device: &Arc<Device>| {
        Ok(format!("{} ({})", device.product_name()?, DEVICE_TYPE.name(device.kind()?)))
    };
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
            facts(&**device, devices::DEVICE).and(vec![
                ("pciAddress".into(), address),
                ("productName".into(), device.product_name().map_or(Info::Missing, Info::Text)),
                ("id".into(), id_of(device).map_or(Info::Missing, Info::Text)),
            ])
        };
        let listed = Info::List(listed.iter().map(describe).collect());
        platforms.push(facts(platform, devices::PLATFORM).and(vec![("devices".into(), listed)]));
    }
    let (status, mut hint) = if any { ("ok", String::new()) } else { absence()? };
    if let Some(error) = failure {
        hint.insert_str(0, &format!("A driver could not list its devices ({error}). "));
    }
    Ok(system_info(status, hint.trim_end(), platforms))
}

/// What `survey` would give if there were no device. This loads no driver.
pub fn survey_of_hidden_devices() -> Info {
    system_info("no-device", HIDDEN, Vec::new())
}

fn system_info(status: &str, hint: &str, platforms: Vec<Info>) -> Info {
    let (status, hint) = (Info::Text(status.into()), Info::Text(hint.into()));
    Info::record([("status", status), ("hint", hint), ("platforms", Info::List(platforms))])
}
