//! A checked box within a memory object: one end of a transfer or a copy.

use std::rc::Rc;

use super::object::{Backing, ByteRange, Memory};
use crate::cl::error::{Result, range_error};
use crate::cl::host::layout::Layout;
use crate::cl::verdict::marks::{Access, Usage};

/// Along a row, `origin` and `extent` count pixels in an image and bytes elsewhere.
#[derive(Clone)]
pub struct Region {
    pub(super) memory: Rc<Memory>,
    pub(super) origin: [usize; 3],
    pub(super) extent: [usize; 3],
    /// For a 2D or 3D part of a buffer, the bytes from row to row and from slice to slice.
    pub(super) pitches: Option<(usize, usize)>,
}

impl Region {
    /// `length` elements of `width` bytes of a buffer, from element `offset` on. By default, all the rest.
    pub fn linear(memory: &Rc<Memory>, width: usize, offset: usize, length: Option<usize>) -> Result<Self> {
        let ByteRange { start, length } = memory.range(width, offset, length)?;
        Ok(Self { memory: memory.clone(), origin: [start, 0, 0], extent: [length, 1, 1], pitches: None })
    }

    pub fn rect(
        memory: &Rc<Memory>,
        origin: [usize; 3],
        extent: [usize; 3],
        row: Option<usize>,
        slice: Option<usize>,
    ) -> Result<Self> {
        let layout = Layout::new(origin, extent, row, slice)?;
        match (layout.end(extent), memory.size) {
            (end, size) if end > size => {
                Err(range_error!("the region ends at byte {end} of a buffer of {size} bytes"))
            }
            _ => {
                Ok(Self { memory: memory.clone(), origin, extent, pitches: Some((layout.row, layout.slice)) })
            }
        }
    }

    /// A part of an image. By default, all from `origin` on.
    pub fn image(memory: &Rc<Memory>, origin: [usize; 3], extent: Option<[usize; 3]>) -> Result<Self> {
        let whole = memory.shape().ok_or_else(|| range_error!("this memory is no image"))?.extent;
        let mut rest = whole;
        rest.iter_mut().zip(origin).for_each(|(size, start)| *size = size.saturating_sub(start));
        let extent = extent.unwrap_or(rest);
        if origin
            .iter()
            .zip(extent)
            .zip(whole)
            .any(|((start, size), limit)| start.saturating_add(size) > limit)
        {
            return Err(range_error!(
                "the region {extent:?} at {origin:?} does not fit in an image of {whole:?}"
            ));
        }
        Ok(Self { memory: memory.clone(), origin, extent, pitches: None })
    }

    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    /// The bytes in one step along a row.
    fn unit(&self) -> usize {
        self.memory.shape().map_or(1, |shape| shape.format.pixel_size())
    }

    /// The bytes in a row, the rows and the slices.
    pub fn sides(&self) -> [usize; 3] {
        [self.extent[0] * self.unit(), self.extent[1], self.extent[2]]
    }

    pub fn size(&self) -> usize {
        self.sides().iter().fold(1, |size, side| size.saturating_mul(*side))
    }

    /// The layout of host data that holds exactly this region.
    pub fn packed(&self) -> Layout {
        Layout::packed(self.sides())
    }

    /// The start and length of each run of its bytes, within the allocation that it is part of. They ascend.
    fn runs(&self) -> Box<dyn Iterator<Item = (usize, usize)>> {
        let (start, (row, slice)) = (self.memory.root().1, self.pitches.unwrap_or_default());
        if self.memory.shape().is_some() {
            // An image over a buffer counts as covering all of that buffer.
            let size =
                if let Backing::Within { parent, .. } = &self.memory.backing { parent.size } else { 0 };
            return Box::new(std::iter::once((start, size)));
        }
        let layout = Layout { start, row, slice };
        Box::new(Layout { start: layout.offset(self.origin), ..layout }.runs(self.extent))
    }

    /// A read of the bytes from its first to its last. How an image lies in memory is the driver's secret, so a part of
    /// one stands for the whole.
    pub fn as_source(&self) -> Access {
        let whole = self.memory.access(Usage::Read);
        let (row, slice) = self.pitches.unwrap_or_default();
        let layout = Layout { start: whole.bytes.start, row, slice };
        let layout = Layout { start: layout.offset(self.origin), ..layout };
        match (self.size(), self.memory.shape()) {
            (0, _) => Access { bytes: 0..0, ..whole },
            (_, Some(_)) => whole,
            (_, None) => Access { bytes: layout.start..layout.end(self.extent), ..whole },
        }
    }

    /// A write of the same bytes. Where the region has gaps, it replaces only some of them.
    pub fn as_target(&self) -> Access {
        let access = self.as_source();
        let has_gaps = match self.memory.shape() {
            Some(shape) => shape.extent != self.extent,
            None => access.bytes.len() != self.size(),
        };
        Access { usage: if has_gaps { Usage::Amend } else { Usage::Replace }, ..access }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        if self.memory.root().0.id != other.memory.root().0.id || self.size() == 0 {
            return false;
        }
        if self.memory.id == other.memory.id && self.memory.shape().is_some() {
            return self
                .origin
                .iter()
                .zip(other.origin)
                .zip(self.extent)
                .all(|((a, b), size)| a.abs_diff(b) < size);
        }
        let mut theirs = other.runs().peekable();
        self.runs().any(|(start, length)| {
            while theirs.next_if(|run| run.0 + run.1 <= start).is_some() {}
            theirs.peek().is_some_and(|run| run.0 < start + length)
        })
    }

    /// Boxes of at most `limit` bytes that make up this one, each with its layout within `host`.
    pub fn pieces(&self, host: Layout, limit: usize) -> impl Iterator<Item = (Self, Layout)> {
        let ([width, rows, slices], row_size) = (self.extent, self.sides()[0]);
        let step_x = (limit / self.unit()).clamp(1, width);
        let step_y = if step_x < width { 1 } else { (limit / row_size).clamp(1, rows) };
        let step_z =
            if step_x < width || step_y < rows { 1 } else { (limit / (row_size * rows)).clamp(1, slices) };
        let corners = (0..slices).step_by(step_z).flat_map(move |z| {
            (0..rows).step_by(step_y).flat_map(move |y| (0..width).step_by(step_x).map(move |x| [x, y, z]))
        });
        corners.map(move |[x, y, z]| {
            let origin = [self.origin[0] + x, self.origin[1] + y, self.origin[2] + z];
            let extent = [step_x.min(width - x), step_y.min(rows - y), step_z.min(slices - z)];
            let layout = Layout { start: host.offset([x * self.unit(), y, z]), ..host };
            (Self { origin, extent, ..self.clone() }, layout)
        })
    }
}
