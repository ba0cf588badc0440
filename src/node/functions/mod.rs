//! The addon's functions: a few public ones, and those that the members written in TypeScript are built on.

mod arrays;
mod batch;
mod build;
mod compute;
mod context;
mod control;
mod discovery;
mod info;
mod launch;
mod lifetime;
mod packed_launch;
mod setup;
mod usage;
