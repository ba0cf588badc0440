//! OpenCL for Node.js. `cl` is the core and knows nothing of JavaScript; `node` converts to and from it.
//! `usage` asks the operating system how busy a device is, and `compute` has the inner loops of arrays on the host.

// Test builds do not register the Node module, so nothing calls into any layer there.
#![cfg_attr(test, allow(dead_code, unused_imports))]

mod cl;
mod compute;
mod node;
mod usage;
