//! Commands, from the call to their completion.
//!
//! Drivers hang or abort behind a user event that is unset or has failed, each in its own way. So a driver never
//! sees such an event: the commands behind it are held here, and handed over or failed once their turn comes.

pub mod command;
pub mod control;
pub mod courier;
pub mod errands;
pub mod event;
pub mod failures;
pub mod health;
pub mod hold;
pub mod in_flight;
pub mod inquiry;
pub mod queue;
pub mod scheduler;
pub mod trace;
pub mod waiting;
pub mod watcher;
