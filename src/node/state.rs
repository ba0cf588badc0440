//! All that belongs to one JavaScript environment: the main thread, or a worker.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::rc::Rc;

use napi::sys;
use rustc_hash::FxHashMap;

use super::channel::Channel;
use super::js::{Js, Ref, Value, ask, napi};
use super::pressure::Pressure;
use super::slot::{Group, Slot};
use crate::cl::error::{Error, Result, guard, status_name};
use crate::cl::exec::Scheduler;

pub struct State {
    pub scheduler: Scheduler,
    pub channel: Channel,
    pub pressure: Pressure,
    /// How many wrappers have been released.
    pub releases: Cell<u64>,
    /// Every wrapper that is not yet finalized, by the pointer wrapped in it.
    pub slots: RefCell<FxHashMap<usize, Rc<Slot>>>,
    /// The wrappers of platforms and root devices, by the address of the core's object.
    pub permanent: RefCell<FxHashMap<usize, Ref>>,
    /// The wrappers of each open `scope`.
    pub scopes: RefCell<FxHashMap<usize, Group>>,
    /// The functions and symbols that lib/addon.ts lends us.
    hooks: Ref,
    pub store_key: Ref,
}

impl State {
    pub fn install(js: Js, hooks: Value) -> Result<()> {
        unsafe extern "C" fn close(state: *mut c_void) {
            // SAFETY: the count that `install` gave to this hook, which runs once.
            let state = unsafe { Rc::from_raw(state.cast::<State>()) };
            let _ = guard(|| {
                state.channel.close();
                state.scheduler.close();
                state.channel.close();
                Ok(())
            });
        }
        unsafe extern "C" fn free(_env: sys::napi_env, state: *mut c_void, _hint: *mut c_void) {
            // SAFETY: the count that `install` gave to the instance data, which is finalized once.
            drop(unsafe { Rc::from_raw(state.cast::<State>()) });
        }
        let (channel, signal) = Channel::new(hooks.get(c"turn")?, hooks.get(c"asyncResource")?)?;
        let state = Rc::new(Self {
            scheduler: Scheduler::new(signal),
            channel,
            pressure: Pressure::default(),
            releases: Cell::new(0),
            slots: RefCell::default(),
            permanent: RefCell::default(),
            scopes: RefCell::default(),
            store_key: Ref::strong(hooks.get(c"store")?)?,
            hooks: Ref::strong(hooks)?,
        });
        napi!(
            js,
            napi_set_instance_data(Rc::into_raw(state.clone()).cast_mut().cast(), Some(free), null_mut())
        )?;
        // Hooks run in reverse, so this one comes before the channel's function is torn down.
        napi!(js, napi_add_env_cleanup_hook(Some(close), Rc::into_raw(state).cast_mut().cast()))
    }
}

impl Js {
    pub fn state(self) -> Result<Rc<State>> {
        let state = ask!(self, null_mut(), napi_get_instance_data())?.cast_const().cast::<State>();
        if state.is_null() {
            return Err(Error::Internal("the addon was called before its setup".into()));
        }
        // SAFETY: the instance data holds a count of this `Rc` for as long as calls can come.
        unsafe { Rc::increment_strong_count(state) };
        // SAFETY: this takes over the count just added.
        Ok(unsafe { Rc::from_raw(state) })
    }

    pub fn hooks(self) -> Result<Value> {
        self.state()?.hooks.value()
    }

    /// A built-in class of the realm that loaded the package. Under Jest, that is not the addon's own.
    pub fn global(self, name: &str) -> Result<Value> {
        self.hooks()?.get(c"realm")?.get_key(self.string(name)?)
    }

    pub fn hook(self, name: &CStr, arguments: &[Value]) -> Result<Value> {
        let hooks = self.hooks()?;
        hooks.get(name)?.call(hooks, arguments)
    }

    /// The JavaScript error that stands for `error`.
    pub fn error(self, error: &Error) -> Result<Value> {
        let code = match error {
            Error::Thrown => return super::js::make!(self, napi_get_and_clear_last_exception()),
            Error::Type(_) => "TypeError",
            Error::Range(_) => "RangeError",
            Error::Internal(_) => "Error",
            Error::Released(_) => "ERR_CL_RELEASED",
            Error::NoDevice(_) => "ERR_CL_NO_DEVICE",
            Error::Unsupported(_) => "ERR_CL_UNSUPPORTED",
            Error::MemoryLimit(_) => "ERR_CL_MEMORY_LIMIT",
            Error::Driver { status, .. } | Error::Build { status, .. } => status_name(*status),
        };
        let mut arguments = vec![self.string(code)?, self.string(&error.to_string())?];
        if let Error::Driver { call, status, .. } | Error::Build { call, status, .. } = error {
            arguments.extend([self.number((*status).into())?, self.string(call)?]);
        }
        if let Error::Build { log, .. } = error {
            arguments.push(self.string(log)?);
        }
        self.hook(c"makeError", &arguments)
    }

    /// If even this fails, the environment is ending or has an exception already.
    pub fn throw(self, error: &Error) {
        let _ = self.error(error).and_then(|value| napi!(self, napi_throw(value.raw)));
    }
}
