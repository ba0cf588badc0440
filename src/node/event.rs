//! CLEvent and CLUserEvent.

use std::rc::Rc;

use super::context;
use super::convert::{Huge, place};
use super::js::Value;
use super::member::{Call, Member, class, members};
use super::slot::{Object, Ties, extract};
use crate::cl::element::Number;
use crate::cl::error::{Error, Result, range_error};
use crate::cl::exec::Event;
use crate::cl::info::{Info, objects};
use crate::cl::sys::*;

class!(EVENT: CLEvent "CLEvent" " extends CLWrapper", "The progress of one command. It is not a promise: await `wait()`.", [objects::EVENT], [members! {
    Waiting wait "(): Promise<void>", "Waits until it is complete, and fails if it has failed." => |call| call.complete(&[this(call)?], None);
    Getter status "EventStatus", "How far its command has come." => status;
    Cached profile "EventProfile", "When its command passed each stage, in nanoseconds. Needs `profiling`, and a complete command." => |call| {
        let [queued, submit, start, end] = profile(call)?.map(Info::Big);
        call.js.info(&Info::record([("queued", queued), ("submit", submit), ("start", start), ("end", end)]), Huge::Refuse)
    };
    Cached duration "number", "How long its command ran, in milliseconds. Needs what `profile` needs." => |call| {
        let [_, _, start, end] = profile(call)?;
        call.js.number(end.saturating_sub(start) as f64 / 1e6)
    };
}]);

class!(USER_EVENT: CLUserEvent "CLUserEvent" " extends CLEvent", "An event that you set. If it is released or collected unset, it fails.", [], [members! {
    Method complete "(): void", "Lets the commands that wait for it run." => |call| set(call, Ok(()));
    Method fail "(status?: number): void", "Fails it and all that waits for it. `status` is a negative integer, by default -14." => fail;
}]);

pub const OF_CONTEXT: &[Member] = members! {
    Method createUserEvent "(): CLUserEvent", "An event that holds commands back until you set it." => |call| {
        let event = Event::user(context::this(call)?.handle.clone());
        let links = [(c"context", call.this), (c"commandQueue", call.js.null()?)];
        call.js.wrap(&USER_EVENT, Object::Event(event), Ties { links: &links, owners: &[call.this], ..Ties::default() })
    };
};

fn this(call: &Call) -> Result<Rc<Event>> {
    extract!(call.object()?, Object::Event(it) => it)
}

fn poll(call: &Call) -> Result<(Rc<Event>, cl_int)> {
    let event = this(call)?;
    call.state.scheduler.advance();
    let status = call.state.scheduler.poll(&event);
    Ok((event, status))
}

pub fn status(call: &Call) -> Result<Value> {
    let (event, status) = poll(call)?;
    event.outcome();
    call.js.string(match status {
        CL_COMPLETE => "complete",
        CL_RUNNING => "running",
        CL_SUBMITTED => "submitted",
        ..0 => "error",
        _ => "queued",
    })
}

fn profile(call: &Call) -> Result<[u64; 4]> {
    poll(call)?.0.profile()
}

fn set(call: &Call, outcome: Result<()>) -> Result<Value> {
    let event = this(call)?;
    if event.has_ended() {
        return Err(Error::because(
            "clSetUserEventStatus",
            CL_INVALID_OPERATION,
            "a user event can be set only once",
        ));
    }
    call.state.scheduler.end(&event, outcome);
    call.state.scheduler.advance();
    call.js.undefined()
}

fn fail(call: &Call) -> Result<Value> {
    let status = match call.arg(0).given().map(Value::numeric).transpose().map_err(place("status"))? {
        None => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        Some(Number::Float(status))
            if status.fract() == 0.0 && (f64::from(i32::MIN)..0.0).contains(&status) =>
        {
            status as cl_int
        }
        Some(other) => return Err(range_error!("status needs a negative 32-bit integer, got {other}")),
    };
    set(call, Err(Error::because("clWaitForEvents", status, "a user event was failed")))
}
