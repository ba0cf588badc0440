//! The classes, one to a file. command.rs, memory.rs, rect.rs and transfer.rs hold the work behind their methods.
//!
//! lib/classes/ has the JavaScript half of each.

pub mod buffer;
pub mod command;
pub mod context;
pub mod device;
pub mod event;
pub mod image;
pub mod kernel;
pub mod memory;
pub mod pipe;
pub mod platform;
pub mod program;
pub mod queue;
pub mod rect;
pub mod sampler;
pub mod svm_buffer;
pub mod transfer;
pub mod user_event;
