//! Kernels: their arguments, their ranges, and launching them.

pub mod arguments;
mod clock;
pub mod dispatch;
pub mod launch;
pub mod pace;
mod parcel;
mod pieces;
pub mod range;
mod split;
