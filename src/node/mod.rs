//! The classes that JavaScript sees. Each converts its arguments, calls the core, and converts back.

mod arguments;
mod buffer;
mod channel;
mod context;
mod convert;
mod device;
mod event;
mod host;
mod image;
mod js;
mod kernel;
mod launch;
mod member;
mod module;
mod order;
mod pressure;
mod program;
mod queue;
mod quick_launch;
mod slot;
mod state;
mod wrapper;
