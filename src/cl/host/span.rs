//! Host memory as the core sees it.

use std::marker::PhantomData;

use super::copy::copy;
use super::layout::Layout;
use crate::cl::error::{Result, range_error};

/// Bytes that can be read and written for the lifetime `'a`. This is no slice, because another thread may write to
/// a `SharedArrayBuffer` meanwhile.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    address: usize,
    length: usize,
    owner: PhantomData<&'a ()>,
}

/// Which way a transfer goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
}

/// The array that a read fills. It can move or shrink whenever JavaScript runs.
pub trait ReadTarget {
    /// Finds the memory anew.
    ///
    /// # Safety
    /// No JavaScript may run while the span is in use. The core never runs any.
    unsafe fn span(&self) -> Result<Span<'_>>;
}

impl Span<'_> {
    /// # Safety
    /// `length` bytes at `start` can be read and written for as long as the span is in use.
    pub unsafe fn new(start: *mut u8, length: usize) -> Self {
        Self { address: start as usize, length, owner: PhantomData }
    }

    pub fn start(self) -> *mut u8 {
        self.address as *mut u8
    }

    pub fn len(self) -> usize {
        self.length
    }

    /// The `length` bytes from `offset` on.
    pub fn part(self, offset: usize, length: usize) -> Result<Self> {
        match (offset.saturating_add(length), self.length) {
            (needed, found) if needed > found => Err(range_error!(
                "the array has {found} bytes where {needed} are needed: it was detached or shrunk"
            )),
            _ => Ok(Self { address: self.address + offset, length, ..self }),
        }
    }

    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.length];
        // SAFETY: both have `length` bytes, and the vector is new.
        unsafe { copy(self.address, bytes.as_mut_ptr() as usize, self.length) };
        bytes
    }

    /// Copies a box of `sides` between this memory, where it has `layout`, and the start of `packed`, where its
    /// rows have no gaps. `ToDevice` copies into `packed`, and `ToHost` out of it.
    pub fn copy_box(
        self,
        layout: Layout,
        sides: [usize; 3],
        packed: Span,
        direction: Direction,
    ) -> Result<()> {
        let mut done = 0;
        for (start, length) in layout.runs(sides) {
            let (here, there) = (self.part(start, length)?.address, packed.part(done, length)?.address);
            if here.abs_diff(there) < length {
                return Err(range_error!("a transfer's host memory overlaps its device memory"));
            }
            let (from, to) = if direction == Direction::ToDevice { (here, there) } else { (there, here) };
            // SAFETY: `part` checked both runs, and they do not overlap.
            unsafe { copy(from, to, length) };
            done += length;
        }
        Ok(())
    }
}
