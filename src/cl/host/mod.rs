//! Memory on the host: the caller's, the driver's, and the staging memory between them.

pub mod budget;
pub mod changes;
pub mod copy;
pub mod heap;
pub mod layout;
pub mod snapshot;
pub mod span;
pub mod staging;
