//! The inner loops of arrays on the host that are much faster here than in JavaScript. They call no OpenCL driver.

pub mod dense;
pub mod product;
pub mod sort;
pub mod task;
mod threads;
pub mod transform;
