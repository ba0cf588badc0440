//! Questions about one of the driver's events, which any thread may ask.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::driver::call;
use super::error::{Error, Result};
use super::owned::{EventHandle, KeepAlive};
use super::sys::*;
use super::threads::background::{self, Busy};

pub fn status_of(event: &EventHandle) -> Result<cl_int> {
    call!(clGetEventInfo, event.command_execution_status()).map(|status| status.0)
}

/// The error of a command whose event has this negative status.
pub fn failure(status: cl_int) -> Error {
    // AMD's driver gives this status to every command that fails after it was enqueued.
    if status == CL_INVALID_OPERATION {
        return Error::because(
            "clWaitForEvents",
            status,
            "the driver accepted a command, but could not run it",
        );
    }
    Error::driver("clWaitForEvents", status)
}

/// How a command ended, or `None` if it has not. `is_due` says that a later command of its in-order queue is complete.
/// OpenCL does not promise that statuses change in order, so the event is then given the time to catch up.
pub fn outcome_of(event: &EventHandle, is_due: bool) -> Option<Result<()>> {
    match status_of(event) {
        Ok(CL_COMPLETE) => Some(Ok(())),
        Ok(status @ ..CL_COMPLETE) => Some(Err(failure(status))),
        Ok(_) if is_due => Some(call!(clWaitForEvents, event.wait())),
        Ok(_) => None,
        Err(error) => Some(Err(error)),
    }
}

/// Has a thread free what each command uses after that command's end. The thread also holds `busy` until then.
pub fn free_after(commands: Vec<(Arc<EventHandle>, Vec<KeepAlive>)>, busy: Option<Busy>) {
    // If no thread can be started, leaking the memory is better than freeing it while the driver uses it.
    let held = ManuallyDrop::new((commands, busy));
    let _ = background::spawn(move || {
        let (commands, _busy) = ManuallyDrop::into_inner(held);
        for (event, memory) in commands {
            let has_ended = call!(clWaitForEvents, event.wait()).is_ok()
                || status_of(&event).is_ok_and(|status| status <= CL_COMPLETE);
            if !has_ended {
                std::mem::forget(memory);
            }
        }
    });
}
