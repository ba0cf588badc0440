//! The OpenCL core, built on opencl3. Nothing here knows of Node, and nothing here runs JavaScript.

pub mod context;
pub mod device;
pub mod discovery;
pub mod driver;
pub mod element;
pub mod error;
pub mod exec;
pub mod host;
pub mod identity;
pub mod info;
pub mod kernel;
pub mod memory;
pub mod owned;
pub mod platform;
pub mod program;
pub mod ranking;
pub mod raw;
pub mod status;
pub mod threads;
pub mod vendor;
pub mod verdict;

/// OpenCL's C types and constants.
pub mod sys {
    pub use cl3::ext::*;
}
