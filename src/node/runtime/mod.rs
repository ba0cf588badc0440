//! What each JavaScript thread has once: release slots, memory pressure, and the completion channel.

pub mod channel;
pub mod event_loop;
pub mod host;
pub mod pressure;
pub mod promise;
pub mod reclaim;
pub mod reference;
pub mod slot;
pub mod state;
