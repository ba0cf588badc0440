//! Keeps the application's signal handlers in place while a driver starts up.
//!
//! The LLVM inside PoCL, Oclgrind and Intel's CPU runtime installs handlers that swallow the first
//! signal. SIGFPE is left to the driver, because PoCL survives a kernel's division by zero with it.

#[cfg(not(unix))]
pub fn preserving<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(unix)]
pub use unix::preserving;

#[cfg(unix)]
mod unix {
    use std::ffi::{CStr, c_int, c_void};
    use std::mem::MaybeUninit;
    use std::ptr::{null, null_mut};

    use libc::*;

    const SIGNALS: [c_int; 15] = [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ, SIGSYS, SIGABRT,
        SIGTRAP, SIGSEGV, SIGBUS, SIGILL,
    ];

    pub fn preserving<T>(work: impl FnOnce() -> T) -> T {
        let before = SIGNALS.map(current);
        let result = work();
        for (signal, before) in SIGNALS.into_iter().zip(before) {
            let now = current(signal).sa_sigaction;
            // The application may have set a handler meanwhile, on another thread; that one stays.
            if now != before.sa_sigaction && is_in_driver(now) {
                // SAFETY: `before` is what the system itself reported for this signal.
                unsafe { sigaction(signal, &raw const before, null_mut()) };
            }
        }
        result
    }

    fn current(signal: c_int) -> sigaction {
        // SAFETY: all zeros is a valid `sigaction`: the default handler.
        let mut action: sigaction = unsafe { MaybeUninit::zeroed().assume_init() };
        // SAFETY: with no new action, this only writes to `action`.
        unsafe { sigaction(signal, null(), &raw mut action) };
        action
    }

    fn is_in_driver(handler: usize) -> bool {
        // SAFETY: all zeros is a valid `Dl_info`: null pointers.
        let mut info: Dl_info = unsafe { MaybeUninit::zeroed().assume_init() };
        // SAFETY: dladdr looks the address up without reading it.
        if unsafe { dladdr(handler as *const c_void, &raw mut info) } == 0 || info.dli_fname.is_null() {
            return false;
        }
        // SAFETY: dladdr gave a NUL-terminated name, valid while its library is loaded.
        let path = unsafe { CStr::from_ptr(info.dli_fname) }.to_string_lossy();
        let file = path.rsplit('/').next().unwrap_or_default();
        file.starts_with("lib") && !file.starts_with("libuv") && !file.starts_with("libnode")
    }
}
