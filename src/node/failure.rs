//! How the core's errors reach JavaScript with their class and their fields.
//!
//! napi-rs throws a plain `Error` for every `Err`. So the error itself is left here, and lib/core/addon.ts, which
//! catches the plain one, fetches it with `takeFailure` and throws the right kind.

use std::cell::Cell;
use std::sync::Arc;

use napi_derive::napi;

use crate::cl::error::{Error, status_name};

thread_local! {
    static LAST_ERROR: Cell<Option<Error>> = const { Cell::new(None) };
}

impl From<Error> for napi::Error {
    fn from(error: Error) -> Self {
        if let Error::Thrown(exception) = &error
            && let Some(exception) = exception.downcast_ref::<Self>()
        {
            return exception.try_clone().unwrap_or_else(|error| error);
        }
        let plain = Self::from_reason(error.to_string());
        LAST_ERROR.set(Some(error));
        plain
    }
}

impl From<Error> for napi::JsError {
    fn from(error: Error) -> Self {
        napi::Error::from(error).into()
    }
}

impl From<napi::Error> for Error {
    /// One of our own errors comes back this way when a conversion within a napi-rs call has failed.
    fn from(error: napi::Error) -> Self {
        LAST_ERROR.take().unwrap_or_else(|| Self::Thrown(Arc::new(error)))
    }
}

/// An error as data.
#[napi(object, object_from_js = false, namespace = "internal")]
pub struct Failure {
    /// `'TypeError'`, `'RangeError'`, `'Error'`, or else the code of a `CLError`.
    pub code: String,
    pub message: String,
    /// Whether the message is about an argument, and so should follow the name of the method.
    pub is_about_argument: bool,
    pub status: Option<i32>,
    pub call: Option<String>,
    /// The compiler's log, which makes it a `CLBuildError`.
    pub log: Option<String>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (message, mut status) = (error.to_string(), error.status());
        let is_about_argument =
            matches!(error, Error::Type(_) | Error::Range(_) | Error::ReleasedArgument(_));
        let (code, call, log) = match error {
            Error::Type(_) => ("TypeError", None, None),
            Error::Range(_) => ("RangeError", None, None),
            Error::Internal(_) | Error::Thrown(_) => ("Error", None, None),
            Error::Released(_) | Error::ReleasedArgument(_) => ("ERR_CL_RELEASED", None, None),
            Error::NoDevice(_) => ("ERR_CL_NO_DEVICE", None, None),
            Error::Unsupported(_) => ("ERR_CL_UNSUPPORTED", None, None),
            Error::MemoryLimit(_) => ("ERR_CL_MEMORY_LIMIT", None, None),
            Error::DeviceLost { call, status: found, .. } => {
                status = Some(found);
                ("ERR_CL_DEVICE_LOST", Some(call.into()), None)
            }
            Error::Driver { call, status, .. } => (status_name(status), Some(call.into()), None),
            Error::Build { call, status, log } => (status_name(status), Some(call.into()), Some(log)),
        };
        Self { code: code.into(), message, is_about_argument, status, call, log }
    }
}

/// The error behind the exception that was just caught; `null` if the exception was not the addon's own.
#[napi(catch_unwind, namespace = "internal")]
pub fn take_failure() -> Option<Failure> {
    LAST_ERROR.take().map(Failure::from)
}
