//! OpenCL for Node.js. `cl` is the core and knows nothing of JavaScript; `node` converts to and from it.
//! `usage` asks the operating system how busy a device is.

// Test builds do not register the Node module, so nothing calls into any layer there.
#![cfg_attr(test, allow(dead_code, unused_imports))]

mod cl;
mod node;
mod usage;
