//! A copy of a host array as a run uploaded it, by which the kernel's changes are found afterwards.

use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};

use super::copy::copy_changes;
use super::layout::Layout;
use super::span::{Direction, Span};
use super::staging::{Staging, no_room};
use crate::cl::error::Result;

/// The heap has no such block to reuse, and Electron's ends the process for the largest. A mapping can have huge
/// pages, which are several times quicker to fill for the first time.
const MAPPED_FROM: usize = 32 << 20;

enum Bytes {
    Heap(Arc<Staging>),
    Mapped(MmapRaw),
}

pub struct Snapshot {
    bytes: Bytes,
    /// The bytes in one element.
    width: usize,
}

impl Snapshot {
    pub fn of(source: Span, width: usize) -> Result<Self> {
        let size = source.len();
        let bytes = if size < MAPPED_FROM {
            Bytes::Heap(Staging::on_heap(size)?)
        } else {
            let mapping = MmapMut::map_anon(size).map_err(|_| no_room(size))?;
            #[cfg(target_os = "linux")]
            let _ = mapping.advise(memmap2::Advice::HugePage);
            Bytes::Mapped(mapping.into())
        };
        let snapshot = Self { bytes, width };
        let sides = [size, 1, 1];
        source.copy_box(Layout::packed(sides), sides, snapshot.span(), Direction::ToDevice)?;
        Ok(snapshot)
    }

    pub fn span(&self) -> Span<'_> {
        match &self.bytes {
            Bytes::Heap(staging) => staging.span(),
            // SAFETY: the mapping has that many bytes, and ends only when `self` is dropped.
            Bytes::Mapped(mapping) => unsafe { Span::new(mapping.as_mut_ptr(), mapping.len()) },
        }
    }

    /// Stores in `target` the elements in which `result` differs from the snapshot. `result` is the part of the array
    /// from byte `start` on, and `target` is the whole array. A target that has lost any of its bytes gets nothing.
    ///
    /// # Safety
    /// Nothing writes to `result` during the call, and it does not overlap `target`.
    pub unsafe fn store_changes(&self, start: usize, result: Span, target: Span) -> Result<()> {
        let length = result.len();
        let before = self.span().part(start, length)?;
        let target = target.part(0, self.span().len())?.part(start, length)?;
        let [before, result, target] = [before, result, target].map(|span| span.start() as usize);
        // SAFETY: `part` checked the lengths. Nothing writes to a snapshot, and the caller promises the rest.
        unsafe { copy_changes(before, result, target, length, self.width) };
        Ok(())
    }
}
