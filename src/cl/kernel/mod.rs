//! Kernels: their arguments, their ranges, and launching them.

pub mod arguments;
pub mod launch;
mod parcel;
pub mod range;
