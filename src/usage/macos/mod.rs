//! Any GPU on macOS, through the statistics that its driver publishes in the I/O registry.

pub mod gpu;
pub mod registry;
