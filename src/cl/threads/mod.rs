//! Other threads, ours and the driver's, and how their news reaches the thread that owns the work.

pub mod alarm;
pub mod background;
pub mod callback;
pub mod signals;
