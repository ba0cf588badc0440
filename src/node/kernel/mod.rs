//! A kernel's arguments on the JavaScript side: converting them, packing them, and keeping them between launches.

pub mod arguments;
pub mod host_arrays;
pub mod packed;
pub mod state;
