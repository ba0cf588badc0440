//! Host memory as the core sees it.

use super::copy::copy;
use super::place::Layout;
use crate::cl::error::{Result, range_error};

/// Bytes that stay where they are for as long as this is used. It is no slice, because another
/// thread may write to a `SharedArrayBuffer` meanwhile.
pub struct Span {
    address: usize,
    length: usize,
}

impl Span {
    /// # Safety
    /// `length` bytes at `start` can be read and written for as long as the span is used.
    pub unsafe fn new(start: *mut u8, length: usize) -> Self {
        Self { address: start as usize, length }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// The address of `length` bytes from `offset`.
    pub fn at(&self, offset: usize, length: usize) -> Result<*mut u8> {
        if offset.saturating_add(length) > self.length {
            let (needed, found) = (offset.saturating_add(length), self.length);
            return Err(range_error!(
                "the array has {found} bytes where {needed} are needed: it was detached or shrunk"
            ));
        }
        Ok((self.address + offset) as *mut u8)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.length];
        // SAFETY: both have `length` bytes, and the vector is new.
        unsafe { copy(self.address, bytes.as_mut_ptr() as usize, self.length) };
        bytes
    }

    /// Copies a box of `sides` between this memory, where it has `layout`, and the start of `packed`.
    pub(super) fn exchange(
        &self,
        layout: Layout,
        sides: [usize; 3],
        packed: &Self,
        into_packed: bool,
    ) -> Result<()> {
        let mut done = 0;
        for (start, length) in layout.runs(sides) {
            let (here, there) = (self.at(start, length)? as usize, packed.at(done, length)? as usize);
            let (from, to) = if into_packed { (here, there) } else { (there, here) };
            // SAFETY: `at` checked both runs, and `packed` is staging or mapped memory, which no other span covers.
            unsafe { copy(from, to, length) };
            done += length;
        }
        Ok(())
    }
}
