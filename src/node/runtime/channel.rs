//! The completion channel: the one way in which other threads reach JavaScript.
//!
//! Its thread-safe function is made with Node-API directly. napi-rs cannot give one an async resource of our own,
//! and without that, Jest reports the function as a handle that a test forgot to close.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use napi::bindgen_prelude::{Function, Object};
use napi::{Env, JsValue, check_status, sys};
use parking_lot::Mutex;

use crate::cl::error::Result;
use crate::cl::threads::background::Signal;

/// The address of the thread-safe function, or 0 once it is closed. Callers hold the lock while they use it.
type Address = Mutex<usize>;
type Poll = Box<dyn FnMut(&Env) -> Result<bool>>;
type Completion = Box<dyn FnOnce(&Env) -> Result<()>>;

/// Looks for news from another thread in every turn of the event loop.
pub struct Poller {
    /// Whether the process has to wait for it.
    pub keeps_alive: bool,
    /// A time at which it wants a turn, news or not.
    pub deadline: Option<Instant>,
    /// Gives true when it is done.
    pub poll: Poll,
}

pub struct Channel {
    function: Arc<Address>,
    keeps_alive: Cell<bool>,
    /// The core must not run JavaScript, so what it finishes waits here until the core has returned.
    completions: Rc<RefCell<Vec<Completion>>>,
    pub(super) pollers: RefCell<Vec<Poller>>,
}

/// # Safety
/// `address` came from `Arc::into_raw` in `Channel::new`, and Node calls this once.
unsafe extern "C" fn on_closed(_env: sys::napi_env, address: *mut c_void, _hint: *mut c_void) {
    // SAFETY: the caller's promise.
    *unsafe { Arc::from_raw(address.cast::<Address>()) }.lock() = 0;
}

impl Channel {
    /// Gives the channel, and the signal that has `on_signal` called from the event loop.
    pub(super) fn new(
        env: &Env,
        on_signal: Function<(), ()>,
        resource: Object,
    ) -> Result<(Self, Arc<Signal>)> {
        let (function, name, mut raw) =
            (Arc::new(Address::new(0)), env.create_string("opencl-napi")?, null_mut());
        let (callback, resource, data) =
            (on_signal.raw(), resource.raw(), Arc::into_raw(function.clone()).cast_mut().cast());
        // SAFETY: the values belong to `env`. With no `call_js`, Node calls the function with no arguments.
        check_status!(unsafe {
            sys::napi_create_threadsafe_function(
                env.raw(),
                callback,
                resource,
                name.raw(),
                0,
                1,
                data,
                Some(on_closed),
                null_mut(),
                None,
                &raw mut raw,
            )
        })?;
        *function.lock() = raw as usize;
        let address = function.clone();
        let signal = Signal::new(move || {
            let (mut address, mode) = (address.lock(), sys::ThreadsafeFunctionCallMode::nonblocking);
            if *address != 0 {
                // SAFETY: closing takes the same lock, so the function is still there.
                let status = unsafe { sys::napi_call_threadsafe_function(*address as _, null_mut(), mode) };
                if status == sys::Status::napi_closing {
                    // Node-API forbids any further use.
                    *address = 0;
                }
            }
        });
        let channel = Self {
            function,
            keeps_alive: Cell::new(true),
            completions: Rc::default(),
            pollers: RefCell::default(),
        };
        channel.keep_process_alive(env, false);
        Ok((channel, signal))
    }

    pub(super) fn close(&self) {
        *self.function.lock() = 0;
        self.pollers.take();
        self.completions.take();
    }

    pub(super) fn keep_process_alive(&self, env: &Env, keeps_alive: bool) {
        let function = *self.function.lock() as sys::napi_threadsafe_function;
        if !function.is_null() && self.keeps_alive.replace(keeps_alive) != keeps_alive {
            let change = if keeps_alive {
                sys::napi_ref_threadsafe_function
            } else {
                sys::napi_unref_threadsafe_function
            };
            // SAFETY: only this thread closes the function, and it has not.
            unsafe { change(env.raw(), function) };
        }
    }

    pub fn add_poller(&self, poller: Poller) {
        self.pollers.borrow_mut().push(poller);
    }

    /// A function for the core to call, after which `complete` runs as soon as JavaScript may.
    pub fn later<T: 'static>(
        &self,
        complete: impl FnOnce(&Env, T) -> Result<()> + 'static,
    ) -> impl FnOnce(T) + 'static {
        let completions = self.completions.clone();
        move |outcome| completions.borrow_mut().push(Box::new(move |env| complete(env, outcome)))
    }

    pub(super) fn has_completions(&self) -> bool {
        !self.completions.borrow().is_empty()
    }

    pub(super) fn run_completions(&self, env: &Env) {
        while self.has_completions() {
            for complete in self.completions.take() {
                // This fails only in an environment that is ending.
                let _ = complete(env);
            }
        }
    }
}
