//! Calls into the OpenCL library, which is loaded on first use.
//!
//! Everything goes through cl3's function table: opencl3's owning types panic when a release fails,
//! and several of its program wrappers pass malformed pointers.

use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::error::{Error, Result};
use super::sys::*;

/// The function table, or the reason that there is none.
pub fn table() -> Result<&'static cl3::OpenClRuntime> {
    let chosen =
        || std::env::var("OPENCL_DYLIB_PATH").map(|path| format!("OPENCL_DYLIB_PATH is \"{path}\"; "));
    let reason = match cl3::load_library() {
        Ok(table) if table.has_clGetPlatformIDs() => return Ok(table),
        Ok(_) => "the library has no OpenCL functions".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::NoDevice(format!("{}{reason}", chosen().unwrap_or_default())))
}

/// The newest OpenCL version, times ten, whose functions the library has, of those that the addon calls.
/// The library comes with the system, so it can be older than the drivers behind it.
pub fn library_version() -> Result<u32> {
    let table = table()?;
    let has_2_0 = table.has_clCreateCommandQueueWithProperties()
        && table.has_clCreatePipe()
        && table.has_clGetPipeInfo()
        && table.has_clSVMAlloc()
        && table.has_clSVMFree()
        && table.has_clEnqueueSVMMemcpy()
        && table.has_clEnqueueSVMMemFill()
        && table.has_clSetKernelArgSVMPointer()
        && table.has_clSetKernelExecInfo();
    let has_2_1 = table.has_clCreateProgramWithIL()
        && table.has_clEnqueueSVMMigrateMem()
        && table.has_clGetDeviceAndHostTimer()
        && table.has_clGetHostTimer()
        && table.has_clGetKernelSubGroupInfo()
        && table.has_clSetDefaultDeviceCommandQueue();
    let levels = [
        (20, has_2_0),
        (21, has_2_1),
        (22, table.has_clSetProgramSpecializationConstant()),
        (30, table.has_clSetContextDestructorCallback()),
    ];
    Ok(levels.into_iter().take_while(|(_, is_there)| *is_there).last().map_or(12, |(version, _)| version))
}

/// The Khronos loader cuts `OCL_ICD_FILENAMES` at its first separator, in place, so that child processes
/// would see one driver alone. This mends it after `work`.
pub fn keeping_environment<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the name is NUL-terminated.
    let find = || unsafe { libc::getenv(c"OCL_ICD_FILENAMES".as_ptr()) };
    let place = find();
    // SAFETY: getenv gives a NUL-terminated string, or null.
    let before = (!place.is_null()).then(|| unsafe { CStr::from_ptr(place) }.to_bytes().to_vec());
    let result = work();
    if let Some(before) = before.filter(|_| cfg!(unix) && find() == place) {
        // SAFETY: the variable is still in the same place, from which these bytes came.
        unsafe { place.cast::<u8>().copy_from_nonoverlapping(before.as_ptr(), before.len()) };
    }
    result
}

pub fn missing(function: &str) -> Error {
    Error::Unsupported(format!("this system's OpenCL library has no {function}"))
}

pub fn check(call: &'static str, status: cl_int) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(Error::driver(call, status)) }
}

static SERIAL_USERS: AtomicUsize = AtomicUsize::new(0);
static SERIAL: ReentrantMutex<()> = ReentrantMutex::new(());

/// While one of these lives, driver calls run one at a time. Oclgrind is not thread-safe.
pub struct Serialized(());

impl Serialized {
    pub fn new() -> Self {
        SERIAL_USERS.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Serialized {
    fn drop(&mut self) {
        SERIAL_USERS.fetch_sub(1, Ordering::SeqCst);
    }
}

pub fn take_turn() -> Option<ReentrantMutexGuard<'static, ()>> {
    (SERIAL_USERS.load(Ordering::Relaxed) > 0).then(|| SERIAL.lock())
}

/// Calls a function and gives whatever it returns.
macro_rules! invoke {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::driver::table().and_then(|table| {
            let _turn = $crate::cl::driver::take_turn();
            table.$function($($argument),*).ok_or_else(|| $crate::cl::driver::missing(stringify!($function)))
        })
    };
}

/// Calls a function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::driver::invoke!($function($($argument),*))
            .and_then(|status| $crate::cl::driver::check(stringify!($function), status))
    };
}

/// Calls a function that returns an object and takes a place for its status last.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        $crate::cl::driver::invoke!($function($($argument,)* &raw mut status))
            .and_then(|object| $crate::cl::driver::check(stringify!($function), status).map(|()| object))
    }};
}

pub(crate) use {call, create, invoke};

/// A list in the form that OpenCL wants: null when empty.
pub fn list<T>(items: &[T]) -> *const T {
    if items.is_empty() { std::ptr::null() } else { items.as_ptr() }
}

/// Asks for a list's length and then for the list.
pub fn fetch<T: Clone>(
    blank: T,
    ask: impl Fn(cl_uint, *mut T, *mut cl_uint) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    ask(0, std::ptr::null_mut(), &raw mut count)?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        ask(count, items.as_mut_ptr(), std::ptr::null_mut())?;
    }
    Ok(items)
}

pub fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Type(format!("{what} must not contain a NUL character")))
}
