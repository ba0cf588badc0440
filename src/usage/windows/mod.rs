//! Any GPU on Windows, through the performance counters that Task Manager shows.

mod adapters;
mod counters;
pub mod gpu;
