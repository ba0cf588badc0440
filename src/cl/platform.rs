//! Platforms. They are listed once, and shared by all threads.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::device::Device;
use super::driver::{self, call};
use super::error::{Error, Result};
use super::handle::Handle;
use super::info::{self, Capable, Info, Subject};
use super::signals;
use super::sys::*;

/// Answers that cannot change, so that each is asked for once whoever wants it.
#[derive(Default)]
pub struct Facts(Mutex<FxHashMap<cl_uint, Arc<[u8]>>>);

/// What platforms and devices have in common.
pub trait Described {
    /// The codes of the name, version, profile and extensions queries.
    const CODES: [cl_uint; 4];

    fn source(&self) -> (Subject, &Facts);

    fn fact(&self, code: cl_uint) -> Result<Arc<[u8]>> {
        let (subject, Facts(known)) = self.source();
        if let Some(bytes) = known.lock().get(&code) {
            return Ok(bytes.clone());
        }
        let bytes: Arc<[u8]> = subject.bytes(code)?.into();
        known.lock().insert(code, bytes.clone());
        Ok(bytes)
    }

    /// Whether the driver's answer to a query would mean nothing.
    fn lacks(&self, _code: cl_uint) -> Result<bool> {
        Ok(false)
    }

    /// An answer from the driver itself if `fresh`, else as remembered.
    fn ask(&self, code: cl_uint, fresh: bool) -> Result<Vec<u8>> {
        if self.lacks(code)? {
            return Ok(Vec::new());
        }
        if fresh { self.source().0.bytes(code) } else { self.fact(code).map(|bytes| bytes.to_vec()) }
    }

    fn text(&self, code: cl_uint) -> Result<String> {
        self.fact(code).map(|bytes| info::text(&bytes))
    }

    fn name(&self) -> Result<String> {
        self.text(Self::CODES[0])
    }
}

impl<T: Described> Capable for T {
    fn version(&self) -> Result<u32> {
        self.text(T::CODES[1]).map(|text| info::parse_version(&text))
    }

    fn has_extension(&self, name: &str) -> Result<bool> {
        Ok(self.text(T::CODES[3])?.split_whitespace().any(|extension| extension == name))
    }
}

/// A fact about a platform or device that is worked out from its queries.
pub fn derived<T: Described>(subject: &T, name: &str) -> Result<Info> {
    Ok(match name {
        "versionMajor" => Info::Number((subject.version()? / 10).into()),
        "versionMinor" => Info::Number((subject.version()? % 10).into()),
        "isFullProfile" => Info::Bool(subject.text(T::CODES[2])? == "FULL_PROFILE"),
        "isEmbeddedProfile" => Info::Bool(subject.text(T::CODES[2])? == "EMBEDDED_PROFILE"),
        "hasOpenGLInterop" => Info::Bool(
            subject.has_extension("cl_khr_gl_sharing")? || subject.has_extension("cl_APPLE_gl_sharing")?,
        ),
        _ => Info::Missing,
    })
}

pub struct Platform {
    pub handle: Handle,
    facts: Facts,
    devices: OnceCell<Vec<Arc<Device>>>,
}

impl Described for Platform {
    const CODES: [cl_uint; 4] =
        [CL_PLATFORM_NAME, CL_PLATFORM_VERSION, CL_PLATFORM_PROFILE, CL_PLATFORM_EXTENSIONS];

    fn source(&self) -> (Subject, &Facts) {
        (Subject::Platform(self.handle.raw()), &self.facts)
    }
}

/// A driver that is registered twice gives the same handles twice.
fn distinct(listed: Vec<*mut c_void>) -> impl Iterator<Item = Handle> {
    let mut seen = std::collections::HashSet::new();
    listed.into_iter().filter(move |raw| !raw.is_null() && seen.insert(*raw)).map(Handle::permanent)
}

impl Platform {
    /// Empty with no loader or no driver. The cell also keeps threads out of each other's way:
    /// PoCL's first listing is not thread-safe.
    pub fn all() -> Result<&'static [Platform]> {
        static ALL: OnceCell<Vec<Platform>> = OnceCell::new();
        let all = ALL.get_or_try_init(|| {
            let ask = |room, out, count| call!(clGetPlatformIDs(room, out, count));
            let list = || driver::keeping_environment(|| driver::fetch(null_mut(), ask));
            let handles = match signals::preserving(list) {
                Err(Error::NoDevice(_) | Error::Driver { status: CL_PLATFORM_NOT_FOUND_KHR, .. }) => {
                    Vec::new()
                }
                listed => listed?,
            };
            let platform = |handle| Platform { handle, facts: Facts::default(), devices: OnceCell::new() };
            Ok::<_, Error>(distinct(handles).map(platform).collect())
        })?;
        Ok(all)
    }

    pub fn devices(&'static self) -> Result<&'static [Arc<Device>]> {
        let devices = self.devices.get_or_try_init(|| {
            let mut handles = Vec::new();
            // "All" leaves out custom devices.
            for kind in [CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CUSTOM] {
                let ask = |room, out, count| call!(clGetDeviceIDs(self.handle.raw(), kind, room, out, count));
                match signals::preserving(|| driver::fetch(null_mut(), ask)) {
                    // Apple's driver is reported to answer CL_INVALID_VALUE for a type of device that it lacks.
                    Err(Error::Driver {
                        status: CL_DEVICE_NOT_FOUND | CL_INVALID_DEVICE_TYPE | CL_INVALID_VALUE,
                        ..
                    }) => {}
                    listed => handles.extend(listed?),
                }
            }
            Ok::<_, Error>(distinct(handles).map(|handle| Arc::new(Device::new(handle, self))).collect())
        })?;
        Ok(devices)
    }

    pub fn unload_compiler(&self) -> Result<()> {
        call!(clUnloadPlatformCompiler(self.handle.raw()))
    }
}
