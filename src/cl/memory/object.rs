//! A memory object of any kind.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use opencl3::memory::Pipe;

use super::format::Shape;
use crate::cl::context::Context;
use crate::cl::error::{Error, Result, range_error};
use crate::cl::exec::command::Order;
use crate::cl::exec::event::Event;
use crate::cl::exec::queue::Queue;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::host::budget::Charge;
use crate::cl::host::span::Direction;
use crate::cl::owned::{BufferHandle, ImageHandle, KeepAlive, Owned};
use crate::cl::raw::{AnyMemory, SvmBlock};
use crate::cl::sys::*;
use crate::cl::verdict::marks::{Access, Marks, Usage};

/// The flags that say what kernels may do with memory.
pub const ACCESS_FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

/// A number that no other memory object or sampler has had. Handles will not do, since drivers reuse them.
pub fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub enum Storage {
    Buffer(Arc<BufferHandle>),
    Image(Arc<ImageHandle>, Shape),
    Pipe(Arc<Owned<Pipe>>),
    Svm(Arc<SvmBlock>),
}

/// Where a memory object's bytes come from.
pub enum Backing {
    Own {
        _charge: Charge,
    },
    /// A part of a buffer, from byte `offset` on.
    Within {
        parent: Rc<Memory>,
        offset: usize,
    },
}

pub struct Memory {
    /// Shared with all sub-buffers and images of the same allocation, and so counts them.
    pub parts: Rc<()>,
    pub marks: Rc<Marks>,
    /// Whether it is a block of lib/array/. A routine there may work in place, which repairs nothing, so a launch that
    /// is given the block itself keeps all of its failures. The user gets only sub-buffers of it.
    pub is_array_block: Cell<bool>,
    /// Whether the driver has accepted a launch with it, and so must have allocated it.
    pub is_allocated: Cell<bool>,
    pub id: u64,
    pub context: Rc<Context>,
    pub storage: Storage,
    pub size: usize,
    pub flags: cl_mem_flags,
    pub backing: Backing,
    /// Whether a command on one of its parts has seen to it that all of it is on the device.
    is_on_device: Cell<bool>,
    /// The command that writes the first contents, until it has succeeded.
    pub(super) first_write: RefCell<Option<Rc<Event>>>,
}

impl Memory {
    pub(super) fn new(
        context: &Rc<Context>,
        storage: Storage,
        size: usize,
        flags: cl_mem_flags,
        backing: Backing,
    ) -> Rc<Self> {
        let (id, context, first_write) = (new_id(), context.clone(), RefCell::default());
        let (parts, marks) = match &backing {
            Backing::Within { parent, .. } => (parent.parts.clone(), parent.marks.clone()),
            Backing::Own { .. } => Default::default(),
        };
        Rc::new(Self {
            parts,
            marks,
            is_array_block: Cell::new(false),
            is_allocated: Cell::new(false),
            id,
            context,
            storage,
            size,
            flags,
            backing,
            is_on_device: Cell::new(false),
            first_write,
        })
    }

    /// The `cl_mem`, or else the shared virtual memory, which has none.
    pub fn handle(&self) -> std::result::Result<AnyMemory<'_>, &Arc<SvmBlock>> {
        match &self.storage {
            Storage::Buffer(buffer) => Ok(AnyMemory::of(&***buffer)),
            Storage::Image(image, _) => Ok(AnyMemory::of(&***image)),
            Storage::Pipe(pipe) => Ok(AnyMemory::of(&***pipe)),
            Storage::Svm(block) => Err(block),
        }
    }

    pub fn svm(&self) -> Option<&Arc<SvmBlock>> {
        self.handle().err()
    }

    pub fn shape(&self) -> Option<&Shape> {
        if let Storage::Image(_, shape) = &self.storage { Some(shape) } else { None }
    }

    /// What a command on this memory has to keep alive. The driver does that itself for all but SVM.
    pub fn borrowed_by_commands(&self) -> Option<KeepAlive> {
        self.svm().map(|block| block.clone() as KeepAlive)
    }

    /// The driver's object, for another thread to keep alive.
    pub fn keep_alive(&self) -> KeepAlive {
        match &self.storage {
            Storage::Buffer(buffer) => buffer.clone(),
            Storage::Image(image, _) => image.clone(),
            Storage::Pipe(pipe) => pipe.clone(),
            Storage::Svm(block) => block.clone(),
        }
    }

    pub fn has_parent(&self) -> bool {
        matches!(self.backing, Backing::Within { .. })
    }

    /// The allocation that this is part of, and the byte at which this starts there.
    pub fn root(&self) -> (&Self, usize) {
        let Backing::Within { parent, offset } = &self.backing else { return (self, 0) };
        let (root, start) = parent.root();
        (root, start + offset)
    }

    /// A use of all of its bytes. An image over a buffer counts as covering all of that buffer.
    pub fn access(&self, usage: Usage) -> Access {
        let start = self.root().1;
        let size = match (&self.backing, &self.storage) {
            (Backing::Within { parent, .. }, Storage::Image(..)) => parent.size,
            _ => self.size,
        };
        Access { marks: self.marks.clone(), bytes: start..start + size, usage }
    }

    /// Whether a command on this memory has nothing to wait for and nothing to keep alive.
    pub fn needs_only_its_handle(&self) -> bool {
        let root = self.root().0;
        let is_placed = !self.has_parent() || root.is_on_device.get();
        self.svm().is_none() && is_placed && [self, root].iter().all(|it| it.first_write.borrow().is_none())
    }

    /// The buffer, if a command on it needs no care from the JavaScript thread. NVIDIA allocates a buffer at its first
    /// use. The caller can free memory if that fails, but only at the call.
    pub fn for_courier(&self) -> Option<Arc<BufferHandle>> {
        let Storage::Buffer(buffer) = &self.storage else { return None };
        (self.is_allocated.get() && self.needs_only_its_handle()).then(|| buffer.clone())
    }

    /// Works around the quirk `loses_parts`, before the first command on a part of this memory.
    fn place_for(&self, queue: &Queue) {
        if self.is_on_device.get() {
            return;
        }
        // First contents that are still being written bring it there themselves.
        let needs_move = queue.quirks.loses_parts && self.first_write.borrow().is_none();
        // A failure is a lack of memory, which the command that follows reports.
        self.is_on_device.set(!needs_move || self.handle().is_ok_and(|it| queue.bring_to_device(it).is_ok()));
    }

    /// Makes a command on this memory wait for the first contents, if they are still being written.
    pub fn add_first_write_to(&self, order: &mut Order, scheduler: &Scheduler) {
        let root = self.has_parent().then(|| self.root().0);
        if let Some(root) = root {
            root.place_for(&order.queue);
        }
        for Self { first_write, .. } in [self].into_iter().chain(root) {
            let Some(event) = first_write.borrow().clone() else { continue };
            let status = scheduler.in_flight.poll(&event);
            // A marker that failed has written nothing, and its queue has reported that.
            if status == CL_COMPLETE || (status < CL_COMPLETE && event.kind == CL_COMMAND_MARKER) {
                first_write.take();
            } else {
                order.waits.push(event);
            }
        }
    }

    /// Every later command that uses this memory waits for `event`.
    pub fn set_first_write(&self, event: Option<Rc<Event>>) {
        *self.first_write.borrow_mut() = event;
    }

    /// Fails unless `hostAccess` allows a transfer in this direction.
    pub fn check_host_access(&self, direction: Direction) -> Result<()> {
        let (forbidden, call, verb) = match direction {
            Direction::ToDevice => (CL_MEM_HOST_READ_ONLY, "clEnqueueWriteBuffer", "writing"),
            Direction::ToHost => (CL_MEM_HOST_WRITE_ONLY, "clEnqueueReadBuffer", "reading"),
        };
        if self.flags & (forbidden | CL_MEM_HOST_NO_ACCESS) == 0 {
            return Ok(());
        }
        Err(Error::because(call, CL_INVALID_OPERATION, format!("the buffer's hostAccess forbids {verb} it")))
    }

    /// The bytes of `length` elements of `width` bytes, from element `offset` on. By default, all the rest.
    pub fn range(&self, width: usize, offset: usize, length: Option<usize>) -> Result<ByteRange> {
        let total = self.size / width;
        let rest = total
            .checked_sub(offset)
            .ok_or_else(|| range_error!("offset {offset} is past the end of {total} elements"))?;
        match length.unwrap_or(rest) {
            length if length <= rest => Ok(ByteRange { start: offset * width, length: length * width }),
            length => {
                Err(range_error!("{length} elements at offset {offset} do not fit in a length of {total}"))
            }
        }
    }
}

/// A run of bytes that `Memory::range` has checked.
#[derive(Clone, Copy)]
pub struct ByteRange {
    pub(super) start: usize,
    pub(super) length: usize,
}
