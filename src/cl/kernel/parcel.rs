//! A launch with all that it needs, for the courier's thread.

use std::ptr::null_mut;
use std::sync::Arc;

use opencl3::memory::ClMem;
use parking_lot::Mutex;

use super::arguments::Argument;
use crate::cl::driver::call;
use crate::cl::element::Bytes;
use crate::cl::error::Result;
use crate::cl::exec::courier::Parcel;
use crate::cl::memory::object::Storage;
use crate::cl::owned::{BufferHandle, KernelHandle, QueueHandle};
use crate::cl::program::signature::Parameter;
use crate::cl::raw::{self, NdRange};
use crate::cl::sys::*;

/// A driver's kernel that only parcels use, so that their arguments and those of direct launches never meet.
pub struct ParcelKernel(Mutex<KernelHandle>);

// SAFETY: a kernel may be used and released on any thread, by one at a time. The mutex sees to that.
unsafe impl Send for ParcelKernel {}
// SAFETY: the same.
unsafe impl Sync for ParcelKernel {}

impl ParcelKernel {
    pub fn new(handle: KernelHandle) -> Arc<Self> {
        Arc::new(Self(Mutex::new(handle)))
    }
}

/// An argument that can go to another thread, and that suits its parameter.
enum Content {
    Value(Bytes),
    Buffer(Option<Arc<BufferHandle>>),
}

impl Content {
    fn of(argument: &Argument, parameter: &Parameter) -> Option<Self> {
        match argument {
            _ if !parameter.is_known() || !argument.suits(parameter) => None,
            Argument::Value(bytes) => Some(Self::Value(Bytes::from_slice(bytes))),
            Argument::Null => Some(Self::Buffer(None)),
            // NVIDIA allocates a buffer at its first use. The caller can free memory if that fails, but only at the call.
            Argument::Memory(memory) if memory.has_had_launch.get() && memory.needs_only_its_handle() => {
                let Storage::Buffer(buffer) = &memory.storage else { return None };
                Some(Self::Buffer(Some(buffer.clone())))
            }
            _ => None,
        }
    }

    fn bind(&self, kernel: &KernelHandle, index: cl_uint) -> Result<()> {
        match self {
            // SAFETY: `of` found that the parameter takes a value.
            Self::Value(bytes) => unsafe { raw::set_kernel_value(kernel, index, bytes) },
            Self::Buffer(buffer) => {
                let handle: cl_mem = buffer.as_ref().map_or(null_mut(), |it| it.get());
                // SAFETY: `of` found that the parameter takes a buffer.
                call!(clSetKernelArg, unsafe { kernel.set_arg(index, &handle) })
            }
        }
    }
}

/// `parameters` are all those of `kernel`. There is no parcel if an argument needs the JavaScript thread's care.
pub fn pack(
    kernel: Arc<ParcelKernel>,
    queue: Arc<QueueHandle>,
    range: NdRange,
    parameters: &[Parameter],
    arguments: &[Argument],
) -> Option<Parcel> {
    if arguments.len() != parameters.len() {
        return None;
    }
    let mut contents = Vec::with_capacity(arguments.len());
    for (argument, parameter) in arguments.iter().zip(parameters) {
        contents.push(Content::of(argument, parameter)?);
    }
    Some(Box::new(move || {
        let kernel = kernel.0.lock();
        for (index, content) in contents.iter().enumerate() {
            content.bind(&kernel, index as cl_uint)?;
        }
        // SAFETY: all arguments were just set, and `contents` keeps their buffers alive.
        unsafe { raw::enqueue_kernel(&queue, &kernel, &range, &[], false) }.map(drop)
    }))
}
