//! The binding: napi-rs classes and functions that convert their arguments, call the core, and convert back.
//!
//! Doc comments on `#[napi]` items become the typings, so they address someone who writes JavaScript.
//! Items in the namespace `internal` are for lib/ alone.

// napi-rs decides how arguments are passed: `Env` by reference, and all others by value.
#![allow(
    clippy::needless_pass_by_value,
    clippy::large_types_passed_by_value,
    clippy::trivially_copy_pass_by_ref
)]

mod class;
mod classes;
mod convert;
mod failure;
mod functions;
mod kernel;
mod resources;
mod runtime;
