//! The OpenCL library, which is loaded on first use, and the one way in which it is called.

use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicUsize, Ordering};

use cl3::error_codes::{ClError, DLOPEN_FUNCTION_NOT_AVAILABLE};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::error::{Error, Result};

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
/// would see only the first driver. This restores the variable after `work`.
pub fn keeping_environment<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the name is NUL-terminated.
    let find = || unsafe { libc::getenv(c"OCL_ICD_FILENAMES".as_ptr()) };
    let place = find();
    // SAFETY: getenv gives a NUL-terminated string, or null.
    let before = (!place.is_null()).then(|| unsafe { CStr::from_ptr(place) }.to_bytes().to_vec());
    let result = work();
    // SAFETY: getenv has just given this string again.
    let was_cut = |before: &Vec<u8>| find() == place && unsafe { CStr::from_ptr(place) }.to_bytes() != before;
    if let Some(before) = before.filter(|before| cfg!(unix) && was_cut(before)) {
        // SAFETY: these bytes came from this place. Like every reader of the environment, the loader among them,
        // this relies on no other thread setting the variable meanwhile.
        unsafe { place.cast::<u8>().copy_from_nonoverlapping(before.as_ptr(), before.len()) };
    }
    result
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

/// Waits for other threads' driver calls, if calls have to run one at a time.
pub fn lock_if_serialized() -> Option<ReentrantMutexGuard<'static, ()>> {
    (SERIAL_USERS.load(Ordering::Relaxed) > 0).then(|| SERIAL.lock())
}

/// The error for a status that the OpenCL function `function` gave.
#[cold]
pub fn failure(function: &'static str, status: impl Into<ClError>) -> Error {
    match status.into().0 {
        DLOPEN_FUNCTION_NOT_AVAILABLE => {
            Error::Unsupported(format!("this system's OpenCL library has no {function}"))
        }
        status => Error::driver(function, status),
    }
}

/// `call!(clFlush, queue.flush())` makes a call into the driver, and names the OpenCL function in its error.
macro_rules! call {
    ($function:ident, $call:expr) => {{
        let _lock = $crate::cl::driver::lock_if_serialized();
        $call.map_err(|status| $crate::cl::driver::failure(stringify!($function), status))
    }};
}
pub(crate) use call;

/// Text for the driver. opencl3 panics on a NUL, so any text that goes to it is checked with this first.
pub fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Type(format!("{what} must not contain a NUL character")))
}
