//! The handle by which lib/core/control.ts follows and cancels launches.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use napi::Env;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::cl::error::Result;
use crate::cl::exec::control::Control;
use crate::node::convert::arguments::Listener;
use crate::node::runtime::promise;
use crate::node::runtime::state::Js;

pub type ControlRef<'js> = &'js External<Arc<Control>>;

#[napi(catch_unwind, namespace = "internal", ts_return_type = "object")]
pub fn create_control() -> External<Arc<Control>> {
    External::new(Arc::default())
}

/// Stops the launches that were given this control. Gives false if their results have begun to reach the host.
#[napi(catch_unwind, namespace = "internal", ts_args_type = "control: object")]
pub fn cancel(env: &Env, control: ControlRef) -> Result<bool> {
    Js::of(env)?.scheduler.note_cancelled();
    Ok(control.cancel())
}

/// The work-items that are done, and those of the whole launch.
#[napi(
    catch_unwind,
    namespace = "internal",
    ts_args_type = "control: object",
    ts_return_type = "[number, number]"
)]
pub fn progress_of(control: ControlRef) -> Vec<f64> {
    [&control.done, &control.total].map(|count| count.load(Ordering::SeqCst) as f64).into()
}

/// Calls `listener` once, when more than `done` work-items are done, or the addon has let go of the launch.
#[napi(
    catch_unwind,
    namespace = "internal",
    ts_args_type = "control: object, done: number, listener: () => void"
)]
pub fn await_progress<'js>(
    env: &'js Env,
    control: ControlRef,
    done: f64,
    listener: Listener<'js>,
) -> Result<()> {
    let control = Arc::downgrade(control);
    let has_news = move || {
        // JavaScript holds the control, and so does this function. With a count of 2, no launch holds it any more.
        control
            .upgrade()
            .is_none_or(|it| it.done.load(Ordering::SeqCst) > done as u64 || Arc::strong_count(&it) <= 2)
    };
    promise::notify_when(Js::of(env)?, listener.0, None, has_news)
}
