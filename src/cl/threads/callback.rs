//! Callbacks from the driver.
//!
//! A driver may call back late, on any thread, or never. So it is given a number, not a pointer:
//! a number whose `Token` is gone is ignored, and one that is never used leaks nothing.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::cl::error::guard;
use crate::cl::sys::*;

pub enum Report {
    Status(cl_int),
    Notification { message: String, data: Vec<u8> },
    Destroyed,
}

/// Listeners must not call the driver, which may hold its own locks meanwhile.
type Listener = Arc<dyn Fn(Report) + Send + Sync>;

static LISTENERS: Lazy<Mutex<FxHashMap<usize, Listener>>> = Lazy::new(Mutex::default);
static NEXT: AtomicUsize = AtomicUsize::new(1);
const MAX_NOTIFICATION_DATA: usize = 64 << 10;

/// A listener stays registered for as long as its token lives.
pub struct Token(usize);

impl Token {
    pub fn new(listener: impl Fn(Report) + Send + Sync + 'static) -> Self {
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        LISTENERS.lock().insert(id, Arc::new(listener));
        Self(id)
    }

    pub fn user_data(&self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        // Named, so that it is dropped after the lock.
        let _listener = LISTENERS.lock().remove(&self.0);
    }
}

fn deliver(user_data: *mut c_void, report: Report) {
    let listener = LISTENERS.lock().get(&(user_data as usize)).cloned();
    if let Some(listener) = listener {
        let _ = guard(|| {
            listener(report);
            Ok(())
        });
    }
}

pub extern "C" fn on_event(_event: cl_event, status: cl_int, user_data: *mut c_void) {
    deliver(user_data, Report::Status(status));
}

pub extern "C" fn on_destroyed(_object: *mut c_void, user_data: *mut c_void) {
    deliver(user_data, Report::Destroyed);
}

/// # Safety
/// `message` is null or NUL-terminated, and `data` is null or has `size` bytes.
pub unsafe extern "C" fn on_notification(
    message: *const c_char,
    data: *const c_void,
    size: usize,
    user_data: *mut c_void,
) {
    // SAFETY: the caller's promise, which clCreateContext's specification makes for the driver.
    let message = (!message.is_null()).then(|| unsafe { CStr::from_ptr(message) }.to_string_lossy());
    let size = size.min(MAX_NOTIFICATION_DATA);
    // SAFETY: as above.
    let data = (!data.is_null()).then(|| unsafe { std::slice::from_raw_parts(data.cast::<u8>(), size) });
    let message = message.unwrap_or_default().trim().to_owned();
    deliver(user_data, Report::Notification { message, data: data.unwrap_or_default().to_vec() });
}
