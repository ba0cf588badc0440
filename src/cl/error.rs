//! Every way in which a call can fail.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

use opencl3::error_codes::error_text;

use super::sys::*;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// Misuse: the wrong kind of value.
    #[error("{0}")]
    Type(String),
    /// Misuse: the right kind of value, out of bounds.
    #[error("{0}")]
    Range(String),
    #[error("{call} failed with {} ({status}): {cause}", status_name(*.status))]
    Driver { call: &'static str, status: cl_int, cause: String },
    #[error("{call} failed with {} ({status})", status_name(*.status))]
    Build { call: &'static str, status: cl_int, log: String },
    /// The device was reset or removed. `call` is the first that showed it.
    #[error(
        "the context on {device} is lost, with all its memory: the device was reset or removed, or a kernel crashed it \
         ({call} gave {} ({status})). Make a new context, as defaultContext() does by itself",
        status_name(*.status)
    )]
    DeviceLost { device: String, call: &'static str, status: cl_int },
    /// The object that a method was called on has been released. The text is the name of its class.
    #[error("this {0} has been released")]
    Released(&'static str),
    /// An argument has been released. The text says which.
    #[error("{0} that has been released")]
    ReleasedArgument(String),
    #[error("{0}")]
    NoDevice(String),
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    MemoryLimit(String),
    /// An exception of the caller's own language, on its way back to the caller.
    #[error("the caller's own code threw an exception")]
    Thrown(Arc<dyn Any + Send + Sync>),
    #[error("opencl-napi internal error: {0}")]
    Internal(String),
}

macro_rules! type_error {
    ($($message:tt)*) => { $crate::cl::error::Error::Type(format!($($message)*)) };
}
macro_rules! range_error {
    ($($message:tt)*) => { $crate::cl::error::Error::Range(format!($($message)*)) };
}
pub(crate) use {range_error, type_error};

impl Error {
    pub fn driver(call: &'static str, status: cl_int) -> Self {
        Self::because(call, status, likely_cause(status))
    }

    pub fn because(call: &'static str, status: cl_int, cause: impl Into<String>) -> Self {
        Self::Driver { call, status, cause: cause.into() }
    }

    pub fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Self::Internal(text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("panic").into())
    }

    pub fn status(&self) -> Option<cl_int> {
        match self {
            Self::Driver { status, .. } | Self::Build { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether freeing other memory could let the same call succeed.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::MemoryLimit(_))
            || matches!(
                self.status(),
                Some(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY)
            )
    }
}

/// The message of a misuse error has no subject ("needs a number, got null"). Each caller that knows more puts
/// its part in front, so that the whole reads "waitFor item 2 needs a CLEvent, got null".
pub trait About: Sized {
    fn about_with<S: Display>(self, subject: impl FnOnce() -> S) -> Self;

    fn about(self, subject: impl Display) -> Self {
        self.about_with(|| subject)
    }
}

impl<T> About for Result<T> {
    fn about_with<S: Display>(self, subject: impl FnOnce() -> S) -> Self {
        self.map_err(|error| match error {
            Error::Type(message) => type_error!("{} {message}", subject()),
            Error::Range(message) => range_error!("{} {message}", subject()),
            Error::ReleasedArgument(message) => Error::ReleasedArgument(format!("{} {message}", subject())),
            other => other,
        })
    }
}

/// Runs `work`, turning a panic into an error.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(Error::from_panic(&*payload)))
}

/// Runs `work` where a panic would end the process and nobody could be told of it, as in a finalizer.
pub fn ignore_panic(work: impl FnOnce()) {
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
}

pub fn status_name(status: cl_int) -> &'static str {
    Some(error_text(status)).filter(|name| name.starts_with("CL_")).unwrap_or("CL_UNKNOWN_ERROR")
}

fn likely_cause(status: cl_int) -> &'static str {
    match status {
        CL_DEVICE_NOT_FOUND => "the platform has no device of that type",
        CL_DEVICE_NOT_AVAILABLE => "the device is off, or another process holds it exclusively",
        CL_COMPILER_NOT_AVAILABLE | CL_LINKER_NOT_AVAILABLE => "this device runs only prebuilt binaries",
        CL_MEM_OBJECT_ALLOCATION_FAILURE => "the device is out of memory",
        CL_OUT_OF_RESOURCES => "the device ran out of memory or registers",
        CL_OUT_OF_HOST_MEMORY => "the driver could not allocate host memory",
        CL_PROFILING_INFO_NOT_AVAILABLE => "it needs a finished command on a queue with { profiling: true }",
        CL_MEM_COPY_OVERLAP => "the source and the target overlap",
        CL_IMAGE_FORMAT_MISMATCH => "the two images differ in format",
        CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => {
            "context.getImageFormats() lists the formats that the device takes"
        }
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => "a command or event that this one waits for failed",
        CL_DEVICE_PARTITION_FAILED | CL_INVALID_DEVICE_PARTITION_COUNT => {
            "the device cannot be divided that way; see maxComputeUnits and partitionMaxSubDevices"
        }
        CL_INVALID_VALUE => "the driver refused one of the values",
        CL_INVALID_DEVICE => "the driver could not start the device, or it is not one of this context's",
        CL_INVALID_CONTEXT => "the objects belong to different contexts",
        CL_INVALID_COMMAND_QUEUE => "an earlier kernel may have crashed the device; make a new context",
        CL_INVALID_BINARY => "the binary is damaged, or was made for another device or driver",
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS | CL_INVALID_LINKER_OPTIONS => {
            "the compiler does not know one of the flags"
        }
        CL_INVALID_PROGRAM_EXECUTABLE => "the program is not built, or not linked, for this device",
        CL_INVALID_ARG_SIZE => "the value's size differs from the parameter's",
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
            "local must divide global (see roundUp) and fit kernel.getWorkGroupInfo().workGroupSize"
        }
        CL_INVALID_OPERATION => "the device lacks this feature, or the object's state forbids it",
        CL_INVALID_BUFFER_SIZE | CL_INVALID_IMAGE_SIZE => "the size is beyond the device's limits",
        CL_INVALID_SPEC_ID => "the module has no specialization constant with that id",
        _ => "the driver gave no further reason",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_statuses_survive() {
        let error = Error::driver("clFinish", -4242);
        assert_eq!(error.status(), Some(-4242));
        assert!(error.to_string().starts_with("clFinish failed with CL_UNKNOWN_ERROR (-4242)"));
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let outcome: Result<()> = guard(|| panic!("at row {}", 3));
        assert_eq!(outcome.unwrap_err().to_string(), "opencl-napi internal error: at row 3");
    }
}
