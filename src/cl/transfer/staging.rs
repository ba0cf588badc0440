//! Memory that the driver may use while JavaScript runs: on the heap, or pinned and pooled.

use std::alloc::Layout;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Weak};

use super::span::Span;
use crate::cl::context::Charge;
use crate::cl::device::Device;
use crate::cl::driver::{call, create};
use crate::cl::error::{Error, Result};
use crate::cl::exec::{QueueOptions, create_queue_handle};
use crate::cl::handle::{Handle, Kind};
use crate::cl::sys::*;

/// The largest slot, and so the size of the pieces of a staged transfer.
pub const PIECE: usize = 8 << 20;
/// A slot's size, the slots that one allocation gives, and the most slots. Together 64 MiB.
const CLASSES: [(usize, usize, usize); 3] = [(16 << 10, 64, 128), (512 << 10, 4, 28), (PIECE, 1, 6)];

/// Page-locked host memory: a buffer that the driver allocated on the host, kept mapped.
pub struct Pinned {
    pub span: Span,
    buffer: Handle,
    queue: Arc<Handle>,
    _charge: Option<Charge>,
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // PoCL never frees a buffer that is released while mapped.
        let (queue, address) = (self.queue.raw(), self.span.address() as *mut c_void);
        let _ = call!(clEnqueueUnmapMemObject(queue, self.buffer.raw(), address, 0, null(), null_mut()));
        let _ = call!(clFlush(queue));
    }
}

pub struct Staging {
    pub span: Span,
    /// Without this, the memory is an allocation of its own on the heap.
    pinned: Option<Arc<Pinned>>,
}

fn heap_layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 16).ok()
}

impl Staging {
    pub fn on_heap(size: usize) -> Result<Arc<Self>> {
        // SAFETY: the layout's size is not zero.
        let start = heap_layout(size).map_or(null_mut(), |layout| unsafe { std::alloc::alloc(layout) });
        if start.is_null() {
            return Err(Error::because(
                "malloc",
                CL_OUT_OF_HOST_MEMORY,
                format!("no room to stage {size} bytes"),
            ));
        }
        // SAFETY: the allocation has `size` bytes, and is freed only when this is dropped.
        Ok(Arc::new(Self { span: unsafe { Span::new(start, size) }, pinned: None }))
    }

    pub fn is_pinned(&self) -> bool {
        self.pinned.is_some()
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if let (None, Some(layout)) = (&self.pinned, heap_layout(self.span.len())) {
            // SAFETY: `on_heap` allocated it with this layout.
            unsafe { std::alloc::dealloc(self.span.address() as *mut u8, layout) };
        }
    }
}

/// A context's pinned memory. A slot is free when only the pool holds it.
pub struct Pool {
    context: Arc<Handle>,
    device: Arc<Device>,
    queue: OnceCell<Arc<Handle>>,
    slots: [RefCell<Vec<Arc<Staging>>>; 3],
    was_used: Cell<bool>,
    /// The arrays that users hold, by address.
    arrays: RefCell<BTreeMap<usize, Weak<Pinned>>>,
}

impl Pool {
    pub fn new(context: Arc<Handle>, device: Arc<Device>) -> Self {
        Self {
            context,
            device,
            queue: OnceCell::new(),
            slots: Default::default(),
            was_used: Cell::new(false),
            arrays: RefCell::default(),
        }
    }

    fn pin(&self, size: usize, charge: Option<Charge>) -> Result<Arc<Pinned>> {
        // A queue of its own, so that mapping waits for nothing.
        let queue = match self.queue.get() {
            Some(queue) => queue.clone(),
            None => create_queue_handle(&self.context, &self.device, &QueueOptions::default())?,
        };
        let queue = self.queue.get_or_init(|| queue).clone();
        let raw = create!(clCreateBuffer(
            self.context.raw(),
            CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
            size,
            null_mut()
        ))?;
        let buffer = Handle::new(raw, Kind::Memory, self.context.clone());
        let access = CL_MAP_READ | CL_MAP_WRITE;
        let start =
            create!(clEnqueueMapBuffer(queue.raw(), raw, CL_TRUE, access, 0, size, 0, null(), null_mut()))?;
        // SAFETY: the mapping has `size` bytes, and ends only when this is dropped.
        let span = unsafe { Span::new(start.cast(), size) };
        Ok(Arc::new(Pinned { span, buffer, queue, _charge: charge }))
    }

    /// A free slot for `size` bytes, or `None` while all are in use. Where the driver will not pin, heap memory.
    pub fn take(&self, size: usize) -> Result<Option<Arc<Staging>>> {
        let Some((&(slot_size, batch, most), slots)) =
            CLASSES.iter().zip(&self.slots).find(|class| size <= class.0.0)
        else {
            return Staging::on_heap(size).map(Some);
        };
        self.was_used.set(true);
        let mut slots = slots.borrow_mut();
        if let Some(slot) = slots.iter().find(|slot| Arc::strong_count(slot) == 1) {
            return Ok(Some(slot.clone()));
        }
        if slots.len() >= most {
            return Ok(None);
        }
        let Ok(pinned) = self.pin(slot_size * batch, None) else { return Staging::on_heap(size).map(Some) };
        for index in 0..batch {
            let start = pinned.span.at(index * slot_size, slot_size)?;
            // SAFETY: a part of the mapping, which the slot keeps.
            let span = unsafe { Span::new(start, slot_size) };
            slots.push(Arc::new(Staging { span, pinned: Some(pinned.clone()) }));
        }
        Ok(slots.last().cloned())
    }

    pub fn size(&self) -> usize {
        self.slots.iter().map(|slots| slots.borrow().iter().map(|slot| slot.span.len()).sum::<usize>()).sum()
    }

    /// Gives all slots back, unless one was taken since the last call or is still in use.
    pub fn trim(&self, force: bool) {
        if !self.was_used.replace(false) || force {
            for slots in &self.slots {
                let is_free = slots.borrow().iter().all(|slot| Arc::strong_count(slot) == 1);
                is_free.then(|| slots.take());
            }
        }
    }

    /// Zeroed memory for an array that the user will hold.
    pub fn allocate_array(&self, size: usize, charge: Charge) -> Result<Arc<Pinned>> {
        let pinned = self.pin(size, Some(charge))?;
        // SAFETY: the mapping has `size` bytes, and nobody else knows of it yet.
        unsafe { pinned.span.at(0, size)?.write_bytes(0, size) };
        let mut arrays = self.arrays.borrow_mut();
        arrays.retain(|_, array| array.strong_count() > 0);
        arrays.insert(pinned.span.address(), Arc::downgrade(&pinned));
        Ok(pinned)
    }

    /// The user's pinned array that `span` lies in.
    pub(super) fn array_at(&self, span: &Span) -> Option<Arc<Pinned>> {
        let pinned = self.arrays.borrow().range(..=span.address()).next_back()?.1.upgrade()?;
        pinned.span.at(span.address() - pinned.span.address(), span.len()).is_ok().then_some(pinned)
    }
}
