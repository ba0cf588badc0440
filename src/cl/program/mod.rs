//! Programs: building them, and what a build tells about their kernels.

pub mod build;
pub mod built;
pub mod signature;
