//! Device memory of every kind: buffers, images, shared virtual memory and pipes.

mod commands;
mod create;
pub mod image;
pub mod sampler;

use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use commands::{copy, fill, fill_image, migrate};
pub use create::Contents;

use super::context::{Charge, Context};
use super::driver::invoke;
use super::error::{Error, Result, range_error};
use super::exec::{Event, Order, Scheduler};
use super::handle::{Handle, Keep};
use super::sys::*;

/// A number that no other memory object or sampler has had. Drivers reuse their handles.
pub fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// An SVM allocation. The driver does not count its users, so commands hold it themselves.
pub struct SvmBlock {
    address: usize,
    context: Arc<Handle>,
}

impl Drop for SvmBlock {
    fn drop(&mut self) {
        let _ = invoke!(clSVMFree(self.context.raw(), self.address as *mut c_void));
    }
}

pub enum Storage {
    Buffer(Arc<Handle>),
    Image(Arc<Handle>, image::Shape),
    Pipe(Arc<Handle>),
    Svm(Arc<SvmBlock>),
}

pub struct Memory {
    pub id: u64,
    pub context: Rc<Context>,
    pub storage: Storage,
    pub size: usize,
    pub flags: cl_mem_flags,
    /// The buffer whose memory this uses, and where in it this starts.
    pub parent: Option<(Rc<Memory>, usize)>,
    /// The command that gives it its first contents, until that has succeeded.
    ready: RefCell<Option<Rc<Event>>>,
    _charge: Option<Charge>,
}

impl Memory {
    fn new(
        context: &Rc<Context>,
        storage: Storage,
        size: usize,
        flags: cl_mem_flags,
        source: Source,
    ) -> Rc<Self> {
        let (parent, charge) = match source {
            Source::Own(charge) => (None, Some(charge)),
            Source::Within(parent, offset) => (Some((parent, offset)), None),
        };
        let (id, context, ready) = (new_id(), context.clone(), RefCell::default());
        Rc::new(Self { id, context, storage, size, flags, parent, ready, _charge: charge })
    }

    /// The `cl_mem`, or the address of shared virtual memory.
    pub fn raw(&self) -> *mut c_void {
        match &self.storage {
            Storage::Buffer(handle) | Storage::Image(handle, _) | Storage::Pipe(handle) => handle.raw(),
            Storage::Svm(block) => block.address as *mut c_void,
        }
    }

    pub fn keep(&self) -> Keep {
        match &self.storage {
            Storage::Buffer(handle) | Storage::Image(handle, _) | Storage::Pipe(handle) => handle.clone(),
            Storage::Svm(block) => block.clone(),
        }
    }

    pub fn is_svm(&self) -> bool {
        matches!(self.storage, Storage::Svm(_))
    }

    pub fn image(&self) -> Option<&image::Shape> {
        if let Storage::Image(_, shape) = &self.storage { Some(shape) } else { None }
    }

    /// The allocation that this is part of, and where in it this starts.
    pub fn root(&self) -> (&Self, usize) {
        self.parent.as_ref().map_or((self, 0), |(parent, offset)| {
            let (root, start) = parent.root();
            (root, start + offset)
        })
    }

    /// Whether a command needs nothing but its handle.
    pub fn is_settled(&self) -> bool {
        !self.is_svm() && self.root().0.ready.borrow().is_none()
    }

    /// Makes a command that uses this memory wait for its first contents.
    pub fn precede(&self, scheduler: &Scheduler, order: &mut Order) {
        let ready = &self.root().0.ready;
        let Some(event) = ready.borrow().clone() else { return };
        if scheduler.poll(&event) == CL_COMPLETE {
            ready.take();
        } else {
            order.waits.push(event);
        }
    }

    /// Fails unless `hostAccess` lets the host write, or read.
    pub fn check_host_access(&self, writes: bool) -> Result<()> {
        let (forbidden, call, verb) = if writes {
            (CL_MEM_HOST_READ_ONLY, "clEnqueueWriteBuffer", "writing")
        } else {
            (CL_MEM_HOST_WRITE_ONLY, "clEnqueueReadBuffer", "reading")
        };
        if self.flags & (forbidden | CL_MEM_HOST_NO_ACCESS) == 0 {
            return Ok(());
        }
        Err(Error::because(call, CL_INVALID_OPERATION, format!("the buffer's hostAccess forbids {verb} it")))
    }
}

enum Source {
    Own(Charge),
    Within(Rc<Memory>, usize),
}

/// A run of bytes that is known to lie within its memory.
#[derive(Clone, Copy)]
pub struct ByteRange {
    pub start: usize,
    pub length: usize,
}

impl ByteRange {
    /// `length` elements of `width` bytes from element `offset`, in memory of `size` bytes. By default, all the rest.
    pub fn new(size: usize, width: usize, offset: usize, length: Option<usize>) -> Result<Self> {
        let total = size / width;
        let rest = total
            .checked_sub(offset)
            .ok_or_else(|| range_error!("offset {offset} is past the end of {total} elements"))?;
        match length.unwrap_or(rest) {
            length if length <= rest => Ok(Self { start: offset * width, length: length * width }),
            length => {
                Err(range_error!("{length} elements at offset {offset} do not fit in a length of {total}"))
            }
        }
    }
}
