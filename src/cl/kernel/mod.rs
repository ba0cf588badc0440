//! Kernels: their arguments, their ranges, and launching them.

pub mod arguments;
pub mod launch;
pub mod range;
