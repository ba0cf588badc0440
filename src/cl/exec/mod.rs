//! Commands, from the call to their completion.
//!
//! Drivers hang or abort behind a user event that is unset or has failed, each in its own way. So they
//! never see one: such commands are held here, and handed over or failed once their turn comes.

mod command;
mod event;
mod queue;
mod scheduler;
mod trace;
mod waiting;
mod watcher;

pub use command::{Label, Order, Step, Submit, Track};
pub use event::{Event, Events};
pub use queue::{Queue, QueueOptions, create_handle as create_queue_handle};
pub use scheduler::Scheduler;
pub use trace::Tracer;
pub use waiting::Pace;
