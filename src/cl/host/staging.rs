//! Memory that the driver may use while JavaScript runs: on the heap, or pinned and pooled.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use once_cell::unsync::OnceCell;
use opencl3::memory::{Buffer, ClMem};

use super::budget::Charge;
use super::span::Span;
use crate::cl::device::Device;
use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::exec::queue::{self, QueueOptions};
use crate::cl::owned::{BufferHandle, Byte, ContextHandle, Owned, QueueHandle};
use crate::cl::sys::*;
use crate::cl::verdict::records::{Mirror, PAGE_BYTES};

/// The size of the largest slot, and so of the pieces that a staged transfer is cut into.
pub const PIECE: usize = 8 << 20;
/// Pinning a large slot blocks for about 5 ms, so the event loop gets so long between two.
const GROWTH_INTERVAL: Duration = Duration::from_millis(10);

struct SlotClass {
    size: usize,
    /// How many slots are cut from one pinned allocation.
    per_allocation: usize,
    max_slots: usize,
}

/// Together these hold at most 64 MiB.
const CLASSES: [SlotClass; 3] = [
    SlotClass { size: 16 << 10, per_allocation: 64, max_slots: 128 },
    SlotClass { size: 512 << 10, per_allocation: 4, max_slots: 28 },
    SlotClass { size: PIECE, per_allocation: 1, max_slots: 6 },
];

/// Page-locked host memory: a buffer that the driver allocated on the host, kept mapped.
pub struct Pinned {
    address: usize,
    size: usize,
    buffer: BufferHandle,
    queue: Arc<QueueHandle>,
    _charge: Option<Charge>,
}

impl Pinned {
    pub fn span(&self) -> Span<'_> {
        // SAFETY: the mapping has `size` bytes, and ends only when `self` is dropped.
        unsafe { Span::new(self.address as *mut u8, self.size) }
    }
}

impl Drop for Pinned {
    /// PoCL never frees a buffer that is released while it is mapped.
    fn drop(&mut self) {
        let (queue, buffer, start) = (&self.queue, self.buffer.get(), self.span().start().cast());
        let event =
        // SAFETY: `start` came from mapping this buffer, and no span of it is left.
            call!(clEnqueueUnmapMemObject, unsafe { queue.enqueue_unmap_mem_object(buffer, start, &[]) });
        drop(event.map(|event| Owned::new(event, queue.clone())));
        let _ = call!(clFlush, queue.flush());
    }
}

/// Memory that belongs to one transfer at a time.
pub struct Staging {
    address: usize,
    size: usize,
    owner: Owner,
}

enum Owner {
    Heap { _bytes: Vec<Byte> },
    Pinned { _allocation: Arc<Pinned> },
}

pub fn no_room(size: usize) -> Error {
    Error::because("malloc", CL_OUT_OF_HOST_MEMORY, format!("no room to stage {size} bytes"))
}

impl Staging {
    pub fn on_heap(size: usize) -> Result<Arc<Self>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| no_room(size))?;
        Ok(Arc::new(Self {
            address: bytes.as_mut_ptr() as usize,
            size,
            owner: Owner::Heap { _bytes: bytes },
        }))
    }

    pub fn span(&self) -> Span<'_> {
        // SAFETY: the owner has `size` bytes at this address, and frees them only when `self` is dropped.
        unsafe { Span::new(self.address as *mut u8, self.size) }
    }

    pub fn is_pinned(&self) -> bool {
        matches!(self.owner, Owner::Pinned { .. })
    }
}

/// A pool keeps its slots for ever, so a page of records knows by this wrapper whether it still has one.
struct Lease(Arc<Staging>);

impl Mirror for Lease {
    fn span(&self) -> Span<'_> {
        self.0.span()
    }
}

/// A context's pinned memory. A slot is free when only the pool holds it.
pub struct Pool {
    context: Arc<ContextHandle>,
    device: Arc<Device>,
    /// A queue of its own, so that mapping waits for nothing.
    queue: OnceCell<Arc<QueueHandle>>,
    /// The slots of each of `CLASSES`.
    slots: [RefCell<Vec<Arc<Staging>>>; 3],
    was_used: Cell<bool>,
    last_growth: Cell<Option<Instant>>,
    /// The arrays from `allocPinned` that users hold, by address.
    arrays: RefCell<BTreeMap<usize, Weak<Pinned>>>,
}

impl Pool {
    pub fn new(context: Arc<ContextHandle>, device: Arc<Device>) -> Self {
        let (queue, slots, was_used, last_growth, arrays) = Default::default();
        Self { context, device, queue, slots, was_used, last_growth, arrays }
    }

    fn pin(&self, size: usize, charge: Option<Charge>) -> Result<Arc<Pinned>> {
        let create_queue = || queue::create_handle(&self.context, &self.device, &QueueOptions::default());
        let queue = self.queue.get_or_try_init(create_queue)?.clone();
        let flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
        let buffer =
        // SAFETY: these flags take no host pointer.
            call!(clCreateBuffer, unsafe { Buffer::create(&self.context, flags, size, null_mut()) })?;
        let buffer = Owned::new(buffer, self.context.clone());
        let (access, mut start) = (CL_MAP_READ | CL_MAP_WRITE, null_mut());
        // SAFETY: the range is the whole buffer, and the list of events is empty.
        let event = call!(clEnqueueMapBuffer, unsafe {
            queue.enqueue_map_buffer(&buffer, CL_TRUE, access, 0, size, &mut start, &[])
        })?;
        drop(Owned::new(event, queue.clone()));
        Ok(Arc::new(Pinned { address: start as usize, size, buffer, queue, _charge: charge }))
    }

    /// A free slot for `size` bytes, or `None` while all are in use. Gives heap memory if the driver will not pin.
    pub fn take(&self, size: usize) -> Result<Option<Arc<Staging>>> {
        let Some((class, slots)) = CLASSES.iter().zip(&self.slots).find(|(class, _)| size <= class.size)
        else {
            return Staging::on_heap(size).map(Some);
        };
        self.was_used.set(true);
        let mut slots = slots.borrow_mut();
        if let Some(slot) = slots.iter().find(|slot| Arc::strong_count(slot) == 1) {
            return Ok(Some(slot.clone()));
        }
        let has_just_grown = self.last_growth.get().is_some_and(|time| time.elapsed() < GROWTH_INTERVAL);
        if slots.len() >= class.max_slots || (has_just_grown && class.size == PIECE && !slots.is_empty()) {
            return Ok(None);
        }
        let Ok(pinned) = self.pin(class.size * class.per_allocation, None) else {
            return Staging::on_heap(size).map(Some);
        };
        self.last_growth.set(Some(Instant::now()));
        slots.extend((0..class.per_allocation).map(|index| {
            let owner = Owner::Pinned { _allocation: pinned.clone() };
            Arc::new(Staging { address: pinned.address + index * class.size, size: class.size, owner })
        }));
        Ok(slots.last().cloned())
    }

    /// Memory into which a page of records is read. NVIDIA's driver blocks the caller for a read that is not pinned.
    pub fn mirror(&self, is_discrete: bool) -> Result<Arc<dyn Mirror>> {
        let slot = if is_discrete { self.take(PAGE_BYTES)? } else { None };
        Ok(Arc::new(Lease(slot.map_or_else(|| Staging::on_heap(PAGE_BYTES), Ok)?)))
    }

    pub fn size(&self) -> usize {
        CLASSES.iter().zip(&self.slots).map(|(class, slots)| class.size * slots.borrow().len()).sum()
    }

    /// Frees the slots of each class that has none in use.
    pub fn trim(&self) {
        for slots in &self.slots {
            if slots.borrow().iter().all(|slot| Arc::strong_count(slot) == 1) {
                slots.take();
            }
        }
    }

    /// Trims the pool, unless a slot was taken since the last call.
    pub fn trim_if_unused(&self) {
        if !self.was_used.replace(false) {
            self.trim();
        }
    }

    /// Zeroed memory for an array that the user will hold.
    pub fn allocate_array(&self, size: usize, charge: Charge) -> Result<Arc<Pinned>> {
        let pinned = self.pin(size, Some(charge))?;
        // SAFETY: the mapping has `size` bytes, and nobody else knows of it yet.
        unsafe { pinned.span().start().write_bytes(0, size) };
        let mut arrays = self.arrays.borrow_mut();
        arrays.retain(|_, array| array.strong_count() > 0);
        arrays.insert(pinned.address, Arc::downgrade(&pinned));
        Ok(pinned)
    }

    /// The user's pinned array that `span` lies in, and the span's offset in it.
    pub fn array_around(&self, span: Span) -> Option<(Arc<Pinned>, usize)> {
        let address = span.start() as usize;
        let pinned = self.arrays.borrow().range(..=address).next_back()?.1.upgrade()?;
        let offset = address - pinned.address;
        (offset + span.len() <= pinned.size).then_some((pinned, offset))
    }
}
