//! Ownership of one reference to a driver object.

use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use super::driver::call;

/// Something held only so that it outlives its holder.
pub type Keep = Arc<dyn Any + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Platforms and root devices, which live as long as the process.
    Permanent,
    SubDevice,
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
}

/// Releases its object exactly once, and before the objects that it was made from.
pub struct Handle {
    address: usize,
    kind: Kind,
    _parent: Option<Keep>,
}

impl Handle {
    pub fn permanent(raw: *mut c_void) -> Self {
        Self { address: raw as usize, kind: Kind::Permanent, _parent: None }
    }

    pub fn new(raw: *mut c_void, kind: Kind, parent: Keep) -> Self {
        Self { address: raw as usize, kind, _parent: Some(parent) }
    }

    pub fn raw(&self) -> *mut c_void {
        self.address as *mut c_void
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let raw = self.raw();
        // Nobody could act on a failed release, and a second attempt might free twice.
        let _ = match self.kind {
            Kind::Permanent => Ok(()),
            Kind::SubDevice => call!(clReleaseDevice(raw)),
            Kind::Context => call!(clReleaseContext(raw)),
            Kind::Queue => call!(clReleaseCommandQueue(raw)),
            Kind::Memory => call!(clReleaseMemObject(raw)),
            Kind::Sampler => call!(clReleaseSampler(raw)),
            Kind::Program => call!(clReleaseProgram(raw)),
            Kind::Kernel => call!(clReleaseKernel(raw)),
            Kind::Event => call!(clReleaseEvent(raw)),
        };
    }
}
