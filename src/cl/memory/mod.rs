//! Device memory of every kind (buffers, images, shared virtual memory and pipes), and the commands on it.

pub mod commands;
pub mod create;
pub mod driver_transfer;
pub mod format;
pub mod image;
pub mod object;
pub mod region;
pub mod sampler;
pub mod transfer;
