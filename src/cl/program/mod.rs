//! Programs: building them, and what a build tells about their kernels.

pub mod build;
pub mod built;
mod probe;
pub mod request;
pub mod signature;
mod typedefs;
