//! Starting the addon in a JavaScript thread, and the turns that the event loop gives it.

use std::time::{Duration, Instant};

use napi::Env;
use napi_derive::napi;

use crate::cl::driver;
use crate::cl::error::Result;
use crate::cl::exec::waiting;
use crate::cl::host::heap;
use crate::node::convert::arguments::Listener;
use crate::node::runtime::host::Host;
use crate::node::runtime::state::{Js, Runtime};
use crate::node::runtime::{event_loop, promise};

/// Must be called once in each environment, before anything else.
#[napi(catch_unwind, namespace = "internal")]
pub fn start(env: &Env, host: Host<'static>) -> Result<()> {
    // Node unloads an addon with the last worker that loaded it, which would pull the code from under our threads.
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
    if host.is_electron {
        heap::limit_for_electron();
    }
    Runtime::install(env, host)
}

/// Must follow every call that may have enqueued, completed or released something.
#[napi(catch_unwind, namespace = "internal")]
pub fn end_call(env: &Env) -> Result<()> {
    event_loop::end_call(Js::of(env)?)
}

/// While this is on, a wait neither reports an earlier failure nor counts as hearing of its own. Gives what it was.
#[napi(catch_unwind, namespace = "internal")]
pub fn set_quiet(env: &Env, is_quiet: bool) -> Result<bool> {
    Ok(Js::of(env)?.scheduler.is_quiet.replace(is_quiet))
}

/// Does all that needs no waiting, and sees that the rest gets another turn.
#[napi(catch_unwind, namespace = "internal")]
pub fn turn(env: &Env) -> Result<()> {
    event_loop::turn(Js::of(env)?)
}

/// Polls for a moment, in case a promise can be settled at once.
#[napi(catch_unwind, namespace = "internal")]
pub fn spin(env: &Env) -> Result<()> {
    let js = Js::of(env)?;
    waiting::spin(&js.scheduler);
    event_loop::end_call(js)
}

/// Gives the driver a moment to end its work before the process exits.
#[napi(catch_unwind, namespace = "internal")]
pub fn drain(env: &Env) -> Result<()> {
    Js::of(env).map(|js| waiting::drain(&js.scheduler))
}

/// A timer that fake timers leave alone. It does not keep the process alive.
#[napi(catch_unwind, namespace = "internal")]
pub fn set_alarm<'js>(env: &'js Env, milliseconds: u32, listener: Listener<'js>) -> Result<()> {
    let (js, deadline) = (Js::of(env)?, Instant::now() + Duration::from_millis(milliseconds.into()));
    promise::notify_when(js, listener.0, Some(deadline), move || Instant::now() >= deadline)?;
    event_loop::request_turn(js)
}

/// The newest OpenCL version, times ten, whose functions the system's library has.
#[napi(catch_unwind, namespace = "internal")]
pub fn library_version() -> Result<u32> {
    driver::library_version()
}
