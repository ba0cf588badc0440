//! The OpenCL core: handles, errors, info decoding, argument packing, transfers and completion.

pub mod alarm;
pub mod background;
pub mod callback;
pub mod context;
pub mod device;
pub mod discovery;
pub mod driver;
pub mod element;
pub mod error;
pub mod exec;
pub mod handle;
pub mod host_heap;
pub mod info;
pub mod memory;
pub mod platform;
pub mod program;
pub mod signals;
pub mod transfer;

/// OpenCL's C types and constants.
pub mod sys {
    pub use cl3::ext::*;
}
