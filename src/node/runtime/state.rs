//! All that belongs to one JavaScript environment (the main thread, or a worker), and access to it during a call.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::null_mut;
use std::rc::{Rc, Weak};
use std::time::Instant;

use napi::bindgen_prelude::{FromNapiValue, FunctionRef, JsValuesTupleIntoVec};
use napi::{Env, check_status, sys};
use rustc_hash::FxHashMap;

use super::channel::Channel;
use super::host::Host;
use super::reference::Reference;
use super::slot::{Group, Slots};
use crate::cl::error::{Error, Result, ignore_panic};
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::exec::waiting;
use crate::cl::host::staging::Pool;

pub struct Runtime {
    pub scheduler: Scheduler,
    pub channel: Channel,
    pub slots: Slots,
    /// The wrappers of platforms and root devices, by the address of the core's object.
    pub permanent_wrappers: RefCell<FxHashMap<usize, Reference>>,
    /// The members of each open `scope`, by its id.
    pub scopes: RefCell<FxHashMap<usize, Group>>,
    pub(super) turns: Turns,
    pools: RefCell<Vec<Weak<Pool>>>,
    // These two are private because they could make JavaScript values that outlive a call.
    env: Env,
    host: Host<'static>,
}

/// When the event loop has given the runtime a turn, and when it will again.
pub(super) struct Turns {
    pub is_requested: Cell<bool>,
    pub last: Cell<Instant>,
    /// The earliest alarm that was set, which may have rung by now.
    pub alarm: Cell<Instant>,
    /// When to look for unused staging memory next, if there is any staging memory.
    pub next_trim: Cell<Option<Instant>>,
}

/// # Safety
/// `data` is the box that `Runtime::install` made, which Node finalizes once.
unsafe extern "C" fn free(_env: sys::napi_env, data: *mut c_void, _hint: *mut c_void) {
    // SAFETY: the caller's promise.
    let runtime = unsafe { Box::from_raw(data.cast::<Rc<Runtime>>()) };
    ignore_panic(|| drop(runtime));
}

impl Runtime {
    pub fn install(env: &Env, host: Host<'static>) -> Result<()> {
        if Js::of(env).is_ok() {
            return Err(Error::Internal("the addon was started twice".into()));
        }
        let resource = host.create_async_resource.borrow_back(env)?.call(())?;
        let (channel, signal) = Channel::new(env, host.on_signal.borrow_back(env)?, resource)?;
        let now = || Cell::new(Instant::now());
        let turns =
            Turns { is_requested: Cell::new(false), last: now(), alarm: now(), next_trim: Cell::new(None) };
        let (scheduler, (slots, permanent_wrappers, scopes, pools)) =
            (Scheduler::new(signal), Default::default());
        let runtime = Rc::new(Self {
            scheduler,
            channel,
            slots,
            permanent_wrappers,
            scopes,
            turns,
            pools,
            env: *env,
            host,
        });
        // napi-rs's own instance data is found through a registry behind a lock, on every call.
        let data = Box::into_raw(Box::new(runtime.clone())).cast();
        // SAFETY: `free` takes the box back.
        check_status!(unsafe { sys::napi_set_instance_data(env.raw(), data, Some(free), null_mut()) })?;
        // Hooks run in reverse, so this one comes before Node tears the channel's function down.
        env.add_env_cleanup_hook(runtime, |runtime| ignore_panic(|| runtime.close()))?;
        Ok(())
    }

    fn close(&self) {
        self.channel.close();
        waiting::close(&self.scheduler);
        // Closing the scheduler may have completed more promises, which nobody can settle now.
        self.channel.close();
    }

    /// Sees that work which a finalizer has freed gets a turn. A finalizer must not run JavaScript itself.
    pub fn after_finalizer(&self) {
        if self.channel.has_completions() || (!self.turns.is_requested.get() && self.scheduler.has_work()) {
            self.channel.keep_process_alive(&self.env, true);
            self.scheduler.signal.raise();
        }
    }

    /// Has a context's staging memory given back when it goes unused.
    pub fn add_pool(&self, pool: &Rc<Pool>) {
        let mut pools = self.pools.borrow_mut();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Rc::downgrade(pool));
    }

    pub fn pools(&self) -> Vec<Rc<Pool>> {
        self.pools.borrow().iter().filter_map(Weak::upgrade).collect()
    }
}

/// The runtime during one call from JavaScript. Every value that is made through it has the lifetime `'js` of that
/// call, so the compiler stops it from being kept. A `Reference` is the way to keep an object. napi-rs has safe
/// functions that would get around that lifetime, and clippy.toml forbids them.
#[derive(Clone, Copy)]
pub struct Js<'js>(&'js Rc<Runtime>);

impl<'js> Js<'js> {
    pub fn of(env: &'js Env) -> Result<Self> {
        // SAFETY: napi-rs lends an `Env` only for the call that it belongs to.
        unsafe { Self::from_raw(env.raw()) }
    }

    /// # Safety
    /// `env` is the environment of a call from JavaScript that lasts for `'js`.
    pub unsafe fn from_raw(env: sys::napi_env) -> Result<Self> {
        let mut data = null_mut();
        // SAFETY: the caller's promise.
        check_status!(unsafe { sys::napi_get_instance_data(env, &raw mut data) })?;
        // SAFETY: only `install` sets the instance data, and Node frees it after the last call.
        let runtime = unsafe { data.cast::<Rc<Runtime>>().as_ref() };
        runtime.map(Self).ok_or_else(|| Error::Internal("the addon was called before its start".into()))
    }

    pub fn runtime(self) -> &'js Rc<Runtime> {
        self.0
    }

    pub fn env(self) -> &'js Env {
        &self.0.env
    }

    pub fn host(self) -> &'js Host<'js> {
        &self.0.host
    }

    /// Calls one of the host's functions: `js.call(|host| &host.notify, listener)`.
    pub fn call<Args: JsValuesTupleIntoVec + 'js, Return: FromNapiValue + 'js>(
        self,
        choose: impl FnOnce(&'js Host<'js>) -> &'js FunctionRef<Args, Return>,
        args: impl Into<Args>,
    ) -> Result<Return> {
        Ok(choose(self.host()).borrow_back(self.env())?.call(args.into())?)
    }
}

impl Deref for Js<'_> {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        self.0
    }
}
