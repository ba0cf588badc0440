//! Failures that no promise is waiting for: a failed check of a launch, or a command that fails only its own event.
//!
//! Such a failure belongs to the memory that the command writes, and to all that is later computed from that memory.
//! A command gets an `Origin` when it is called, and leaves it in the `Marks` of the bytes that it writes. The queue's
//! `Probes` find out later how the command went. A wait then makes an `Inquiry` (exec/inquiry.rs) of what it has read.

pub mod findings;
pub mod marks;
pub mod origin;
pub mod probes;
pub mod records;
