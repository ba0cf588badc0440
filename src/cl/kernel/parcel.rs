//! A launch with all that it needs, for the courier's thread.

use std::ptr::null_mut;
use std::sync::Arc;

use opencl3::memory::ClMem;
use parking_lot::{Mutex, MutexGuard};

use super::arguments::Argument;
use crate::cl::driver::call;
use crate::cl::element::Bytes;
use crate::cl::error::Result;
use crate::cl::exec::courier::Parcel;
use crate::cl::owned::{BufferHandle, KernelHandle, QueueHandle};
use crate::cl::program::signature::Parameter;
use crate::cl::raw::{self, NdRange};
use crate::cl::sys::*;
use crate::cl::verdict::records::Record;

/// A driver's kernel for use on other threads, so that their arguments and those of direct launches never meet.
pub struct ParcelKernel(Mutex<KernelHandle>);

// SAFETY: a kernel may be used and released on any thread, by one at a time. The mutex sees to that.
unsafe impl Send for ParcelKernel {}
// SAFETY: the same.
unsafe impl Sync for ParcelKernel {}

impl ParcelKernel {
    pub fn new(handle: KernelHandle) -> Arc<Self> {
        Arc::new(Self(Mutex::new(handle)))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, KernelHandle> {
        self.0.lock()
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
            Argument::Memory(memory) => memory.for_courier().map(|buffer| Self::Buffer(Some(buffer))),
            _ => None,
        }
    }

    fn bind(&self, kernel: &KernelHandle, index: cl_uint) -> Result<()> {
        match self {
            // SAFETY: `contents_of` found that the parameter takes a value.
            Self::Value(bytes) => unsafe { raw::set_kernel_value(kernel, index, bytes) },
            Self::Buffer(buffer) => {
                let handle: cl_mem = buffer.as_ref().map_or(null_mut(), |it| it.get());
                // SAFETY: `contents_of` found that the parameter takes a buffer.
                call!(clSetKernelArg, unsafe { kernel.set_arg(index, &handle) })
            }
        }
    }
}

/// An argument for each of a kernel's parameters.
pub(super) struct Contents(Vec<Content>);

/// `parameters` are all those of the kernel, which with a `record` end in its slot and its page. There are no contents if
/// an argument needs the JavaScript thread's care.
pub(super) fn contents_of(
    parameters: &[Parameter],
    arguments: &[Argument],
    record: Option<&Record>,
) -> Option<Contents> {
    let (own, for_record) = parameters.split_at_checked(arguments.len())?;
    let mut contents = Vec::with_capacity(parameters.len());
    for (argument, parameter) in arguments.iter().zip(own) {
        contents.push(Content::of(argument, parameter)?);
    }
    match (record, for_record) {
        (None, []) => {}
        (Some(record), [slot, page]) if page.takes_buffers() && !record.fills_page() => {
            let number = Argument::Value(Bytes::from_slice(&(record.slot as u32).to_ne_bytes()));
            contents
                .extend([Content::of(&number, slot)?, Content::Buffer(Some(record.page().buffer.clone()))]);
        }
        _ => return None,
    }
    Some(Contents(contents))
}

/// `contents` must have been made for the parameters of `kernel`.
pub(super) fn pack(
    kernel: Arc<ParcelKernel>,
    queue: Arc<QueueHandle>,
    range: NdRange,
    contents: Contents,
) -> Parcel {
    Box::new(move || {
        let kernel = kernel.lock();
        for (index, content) in contents.0.iter().enumerate() {
            content.bind(&kernel, index as cl_uint)?;
        }
        // SAFETY: all arguments were just set, and `contents` keeps their buffers alive.
        unsafe { raw::enqueue_kernel(&queue, &kernel, &range, &[], false) }.map(drop)
    })
}
