//! CLUserEvent.

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::event::{CLEvent, EventProfile};
use crate::cl::element::Number;
use crate::cl::error::{Error, Result, range_error};
use crate::cl::exec::event::Event;
use crate::cl::sys::*;
use crate::node::convert::output::{Frozen, or_null};
use crate::node::convert::value::{FromJs, Optional, Value, from_napi_value};
use crate::node::convert::wrapper::{self, Relations};
use crate::node::resources::{ContextWrapper, EventStatus, EventWrapper};

/// An event that you set. If it is released or collected unset, it fails.
#[napi(js_name = "CLUserEvent")]
pub struct CLUserEvent {
    base: CLEvent,
}

pub type UserEventWrapper<'js> = EventWrapper<'js>;

pub fn create<'js>(context: &ContextWrapper<'js>) -> Result<UserEventWrapper<'js>> {
    let stored = [("context", context.to_unknown()), ("commandQueue", or_null(context.js, None)?)];
    context.keep("hasUserEvents", true)?;
    let event = Event::user(context.handle.clone());
    wrapper::wrap(
        context.js,
        |event| CLUserEvent { base: CLEvent { event } },
        event,
        Relations::owned_by(context, &stored),
    )
}

/// A negative 32-bit integer.
pub struct FailureStatus(cl_int);

impl FromJs<'_> for FailureStatus {
    fn from_js(value: Value) -> Result<Self> {
        match value.to()? {
            Number::Float(status)
                if status.fract() == 0.0 && (f64::from(i32::MIN)..0.0).contains(&status) =>
            {
                Ok(Self(status as cl_int))
            }
            other => Err(range_error!("needs a negative 32-bit integer, got {other}")),
        }
    }
}

from_napi_value!(FailureStatus, about "status");

impl CLUserEvent {
    fn end(&self, outcome: Result<()>) -> Result<()> {
        let (event, scheduler) = (self.base.event.get()?, &self.base.event.runtime().scheduler);
        if event.has_ended() {
            return Err(Error::because(
                "clSetUserEventStatus",
                CL_INVALID_OPERATION,
                "a user event can be set only once",
            ));
        }
        scheduler.in_flight.end(&event, outcome);
        scheduler.advance();
        Ok(())
    }
}

#[napi]
impl CLUserEvent {
    /// Lets the commands that wait for it run.
    #[napi(catch_unwind)]
    pub fn complete(&self) -> Result<()> {
        self.end(Ok(()))
    }

    /// Fails it and all that waits for it. `status` is a negative integer, by default -14.
    #[napi(catch_unwind)]
    pub fn fail(&self, status: Optional<FailureStatus>) -> Result<()> {
        let status = status.0.map_or(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, |status| status.0);
        self.end(Err(Error::because("clWaitForEvents", status, "a user event was failed")))
    }

    // napi-rs has no inheritance, so the members of CLEvent are passed on here. JavaScript sees them on CLEvent.

    #[napi(catch_unwind, skip_typescript)]
    pub fn wait<'js>(&self, env: &'js Env) -> Result<PromiseRaw<'js, ()>> {
        self.base.wait(env)
    }

    #[napi(catch_unwind, skip_typescript)]
    pub fn wait_sync(&self, env: &Env) -> Result<()> {
        self.base.wait_sync(env)
    }

    #[napi(getter, catch_unwind, skip_typescript)]
    pub fn status(&self) -> Result<EventStatus> {
        self.base.status()
    }

    #[napi(getter, catch_unwind, skip_typescript)]
    pub fn profile(&self) -> Result<Frozen<EventProfile>> {
        self.base.profile()
    }

    #[napi(getter, catch_unwind, skip_typescript)]
    pub fn duration(&self) -> Result<f64> {
        self.base.duration()
    }
}
