//! Platforms. They are listed once, and shared by all threads.

use std::collections::HashSet;

use once_cell::sync::OnceCell;

use super::driver::{self, call};
use super::error::{Error, Result};
use super::info::facts::{Described, Facts};
use super::raw::Subject;
use super::sys::*;
use super::threads::signals;

pub struct Platform {
    pub handle: opencl3::platform::Platform,
    /// The platform's position in `Platform::all()`.
    pub index: usize,
    facts: Facts,
}

impl Described for Platform {
    const NAME: cl_uint = CL_PLATFORM_NAME;
    const VERSION: cl_uint = CL_PLATFORM_VERSION;
    const PROFILE: cl_uint = CL_PLATFORM_PROFILE;
    const EXTENSIONS: cl_uint = CL_PLATFORM_EXTENSIONS;

    fn subject(&self) -> Subject<'_> {
        Subject::Platform(&self.handle)
    }

    fn facts(&self) -> &Facts {
        &self.facts
    }
}

impl Platform {
    /// Empty with no loader or no driver. Only one thread at a time lists them, because PoCL's first listing
    /// is not thread-safe.
    pub fn all() -> Result<&'static [Self]> {
        static ALL: OnceCell<Vec<Platform>> = OnceCell::new();
        ALL.get_or_try_init(Self::list).map(Vec::as_slice)
    }

    fn list() -> Result<Vec<Self>> {
        let ask =
            || driver::table().and_then(|_| call!(clGetPlatformIDs, opencl3::platform::get_platforms()));
        let mut handles = match signals::preserving(|| driver::keeping_environment(ask)) {
            Err(Error::NoDevice(_) | Error::Driver { status: CL_PLATFORM_NOT_FOUND_KHR, .. }) => Vec::new(),
            listed => listed?,
        };
        // A driver that is registered twice is listed twice.
        let mut seen = HashSet::new();
        handles.retain(|handle| !handle.id().is_null() && seen.insert(handle.id()));
        let platform = |(index, handle)| Self { handle, index, facts: Facts::default() };
        Ok(handles.into_iter().enumerate().map(platform).collect())
    }

    pub fn unload_compiler(&self) -> Result<()> {
        // SAFETY: the specification calls this a hint. A later build loads the compiler again.
        call!(clUnloadPlatformCompiler, unsafe { self.handle.unload_compiler() })
    }
}
