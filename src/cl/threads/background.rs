//! Work on other threads, how they tell their owner, and how the process ends while they are busy.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex};

use crate::cl::error::{Error, Result, guard};

/// Compilers recurse deeply, and expect a main thread's stack.
const STACK_SIZE: usize = 16 << 20;
const BUILD_THREADS: usize = 4;

/// Raised from any thread to make one JavaScript thread look at its pending work.
pub struct Signal {
    raised: Mutex<bool>,
    sleeper: Condvar,
    wake_event_loop: Box<dyn Fn() + Send + Sync>,
    jobs: AtomicUsize,
}

impl Signal {
    pub fn new(wake_event_loop: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        let wake_event_loop = Box::new(wake_event_loop);
        Arc::new(Self { raised: Mutex::new(false), sleeper: Condvar::new(), wake_event_loop, jobs: 0.into() })
    }

    pub fn raise(&self) {
        if !std::mem::replace(&mut *self.raised.lock(), true) {
            self.sleeper.notify_all();
            (self.wake_event_loop)();
        }
    }

    /// Call this before looking at pending work, so that news which comes meanwhile raises the signal again.
    pub fn lower(&self) {
        *self.raised.lock() = false;
    }

    pub fn sleep(&self, at_most: Duration) {
        let mut raised = self.raised.lock();
        if !*raised {
            self.sleeper.wait_for(&mut raised, at_most);
        }
        *raised = false;
    }

    pub fn has_jobs(&self) -> bool {
        self.jobs.load(Ordering::SeqCst) > 0
    }
}

static BUSY: AtomicUsize = AtomicUsize::new(0);

/// Marks the driver as at work on another thread.
pub struct Busy(());

impl Busy {
    pub fn new() -> Self {
        BUSY.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, Ordering::SeqCst);
    }
}

/// PoCL crashes when its static destructors run while another thread still compiles. So if the driver is busy
/// when the process exits, the process ends before any destructor, with the exit code that it was given.
/// Only glibc tells an exit handler that code.
pub fn skip_destructors_if_busy() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::{c_int, c_void};
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
        }
        extern "C" fn handler(code: c_int, _data: *mut c_void) {
            if BUSY.load(Ordering::SeqCst) > 0 {
                // SAFETY: null asks to flush every stream.
                unsafe { libc::fflush(std::ptr::null_mut()) };
                // SAFETY: the process is exiting already.
                unsafe { libc::_exit(code) };
            }
        }
        if BUSY.load(Ordering::SeqCst) > 0 {
            // SAFETY: napi-build links the addon with `nodelete`, so the handler is still there at exit.
            unsafe { on_exit(handler, std::ptr::null_mut()) };
        }
    }
}

/// The result of work on another thread, once there is one.
pub struct Job<T>(Arc<Mutex<Option<Result<T>>>>);

impl<T: Send + 'static> Job<T> {
    fn prepare(
        signal: &Arc<Signal>,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> (Self, impl FnOnce() + Send + 'static) {
        let (result, signal, busy) = (Arc::new(Mutex::new(None)), signal.clone(), Busy::new());
        let job = Self(result.clone());
        let run = move || {
            // With its owner gone, nobody wants the result.
            if Arc::strong_count(&result) > 1 {
                signal.jobs.fetch_add(1, Ordering::SeqCst);
                let outcome = guard(work);
                *result.lock() = Some(outcome);
                drop((result, busy));
                signal.jobs.fetch_sub(1, Ordering::SeqCst);
                signal.raise();
            }
        };
        (job, run)
    }

    /// Runs `work` on one of the build threads.
    pub fn queued(signal: &Arc<Signal>, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Self> {
        static POOL: OnceCell<rayon::ThreadPool> = OnceCell::new();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(BUILD_THREADS).stack_size(STACK_SIZE);
        let pool = POOL.get_or_try_init(|| builder.thread_name(|_| "opencl-build".into()).build());
        let (job, run) = Self::prepare(signal, work);
        pool.map_err(no_thread)?.spawn_fifo(run);
        Ok(job)
    }

    /// Runs `work`, which may never end, on a thread of its own.
    pub fn alone(signal: &Arc<Signal>, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Self> {
        let (job, run) = Self::prepare(signal, work);
        spawn(run).map(|()| job)
    }

    pub fn take(&self) -> Option<Result<T>> {
        self.0.lock().take()
    }

    pub fn wait(&self, signal: &Signal) -> Result<T> {
        loop {
            match self.take() {
                Some(result) => return result,
                None => signal.sleep(Duration::from_millis(100)),
            }
        }
    }
}

pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new()
        .name("opencl".into())
        .stack_size(STACK_SIZE)
        .spawn(work)
        .map(drop)
        .map_err(no_thread)
}

fn no_thread(reason: impl std::fmt::Display) -> Error {
    Error::Internal(format!("could not start a thread: {reason}"))
}
