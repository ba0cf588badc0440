//! The two ends of a transfer: a checked box in device memory, and how its bytes lie on the host.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use super::span::Span;
use crate::cl::driver::{call, create};
use crate::cl::error::{Result, range_error};
use crate::cl::exec::Submit;
use crate::cl::memory::image::Format;
use crate::cl::memory::{ByteRange, Memory};
use crate::cl::sys::*;

const MAPPED_FROM: usize = 8 << 20;

#[derive(Clone, Copy)]
pub enum Geometry {
    Linear,
    /// The bytes from row to row and from slice to slice.
    Rect(usize, usize),
    Image(Format),
}

/// Along a row, `origin` and `region` count pixels in an image and bytes elsewhere.
#[derive(Clone)]
pub struct Place {
    pub memory: Rc<Memory>,
    pub geometry: Geometry,
    pub origin: [usize; 3],
    pub region: [usize; 3],
}

/// Where a box starts in a run of bytes, and the bytes from row to row and from slice to slice.
#[derive(Clone, Copy)]
pub struct Layout {
    pub start: usize,
    pub row: usize,
    pub slice: usize,
}

impl Layout {
    pub fn packed(place: &Place) -> Self {
        let [row, rows, _] = place.sides();
        Self { start: 0, row, slice: row * rows }
    }

    /// The layout of a box of `sides` (bytes, rows, slices) at `origin`. A missing pitch is that of a packed box.
    pub fn new(
        origin: [usize; 3],
        sides: [usize; 3],
        row: Option<usize>,
        slice: Option<usize>,
    ) -> Result<Self> {
        let row = row.unwrap_or(sides[0]);
        let slice = slice.unwrap_or(row.saturating_mul(sides[1]));
        if row < sides[0] || slice < row.saturating_mul(sides[1]) || (row > 0 && !slice.is_multiple_of(row)) {
            return Err(range_error!(
                "a row pitch must hold a row of the region, and a slice pitch a whole number of rows, enough for it"
            ));
        }
        let layout = Self { start: 0, row, slice };
        Ok(Self { start: layout.offset(origin), ..layout })
    }

    fn offset(self, [x, y, z]: [usize; 3]) -> usize {
        self.start
            .saturating_add(x)
            .saturating_add(y.saturating_mul(self.row))
            .saturating_add(z.saturating_mul(self.slice))
    }

    /// The byte after the last one of a box of `sides`.
    pub fn end(self, [x, y, z]: [usize; 3]) -> usize {
        if x == 0 || y == 0 || z == 0 { 0 } else { self.offset([x, y - 1, z - 1]) }
    }

    pub fn is_packed(self, [x, y, z]: [usize; 3]) -> bool {
        (y == 1 || self.row == x) && (z == 1 || self.slice == x * y)
    }

    /// The start and length of each unbroken run of a box of `sides`, in order.
    pub fn runs(self, sides: [usize; 3]) -> impl Iterator<Item = (usize, usize)> {
        let [x, y, z] = if self.is_packed(sides) { [sides.iter().product(), 1, 1] } else { sides };
        (0..y * z).map(move |index| (self.offset([0, index % y, index / y]), x))
    }
}

impl Place {
    pub fn linear(memory: Rc<Memory>, range: ByteRange) -> Self {
        Self { memory, geometry: Geometry::Linear, origin: [range.start, 0, 0], region: [range.length, 1, 1] }
    }

    pub fn rect(
        memory: Rc<Memory>,
        origin: [usize; 3],
        region: [usize; 3],
        row: Option<usize>,
        slice: Option<usize>,
    ) -> Result<Self> {
        let layout = Layout::new(origin, region, row, slice)?;
        if layout.end(region) > memory.size {
            return Err(range_error!(
                "the region ends at byte {} of a buffer of {} bytes",
                layout.end(region),
                memory.size
            ));
        }
        Ok(Self { memory, geometry: Geometry::Rect(layout.row, layout.slice), origin, region })
    }

    pub fn image(memory: Rc<Memory>, origin: [usize; 3], region: [usize; 3]) -> Result<Self> {
        let shape = *memory.image().ok_or_else(|| range_error!("this memory is no image"))?;
        if origin
            .iter()
            .zip(region)
            .zip(shape.extent)
            .any(|((start, size), limit)| start.saturating_add(size) > limit)
        {
            return Err(range_error!(
                "the region {region:?} at {origin:?} does not fit in an image of {:?}",
                shape.extent
            ));
        }
        Ok(Self { memory, geometry: Geometry::Image(shape.format), origin, region })
    }

    fn unit(&self) -> usize {
        if let Geometry::Image(format) = self.geometry { format.pixel_size() } else { 1 }
    }

    /// Its bytes in a row, its rows and its slices.
    pub fn sides(&self) -> [usize; 3] {
        [self.region[0] * self.unit(), self.region[1], self.region[2]]
    }

    pub fn size(&self) -> usize {
        self.sides().iter().fold(1, |size, side| size.saturating_mul(*side))
    }

    pub fn pitches(&self) -> (usize, usize) {
        if let Geometry::Rect(row, slice) = self.geometry { (row, slice) } else { (0, 0) }
    }

    /// Its runs of bytes within the allocation that it is part of.
    fn runs(&self) -> Box<dyn Iterator<Item = (usize, usize)>> {
        let (start, (row, slice)) = (self.memory.root().1, self.pitches());
        if matches!(self.geometry, Geometry::Image(_)) {
            return Box::new(std::iter::once((
                start,
                self.memory.parent.as_ref().map_or(0, |parent| parent.0.size),
            )));
        }
        let layout = Layout { start, row, slice };
        Box::new(Layout { start: layout.offset(self.origin), ..layout }.runs(self.region))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        if self.memory.root().0.id != other.memory.root().0.id || self.size() == 0 {
            return false;
        }
        if self.memory.id == other.memory.id && matches!(self.geometry, Geometry::Image(_)) {
            return self
                .origin
                .iter()
                .zip(other.origin)
                .zip(self.region)
                .all(|((a, b), size)| a.abs_diff(b) < size);
        }
        // Both lists rise, so each of the other's runs is passed once.
        let mut theirs = other.runs().peekable();
        self.runs().any(|(start, length)| {
            while theirs.next_if(|run| run.0 + run.1 <= start).is_some() {}
            theirs.peek().is_some_and(|run| run.0 < start + length)
        })
    }

    /// Boxes of at most `limit` bytes that make up this one, each with its layout within `host`.
    pub fn pieces(&self, host: Layout, limit: usize) -> impl Iterator<Item = (Self, Layout)> {
        let [width, rows, slices] = self.region;
        let step_x = (limit / self.unit()).clamp(1, width);
        let step_y = if step_x < width { 1 } else { (limit / self.sides()[0]).clamp(1, rows) };
        let step_z = if step_x < width || step_y < rows {
            1
        } else {
            (limit / (self.sides()[0] * rows)).clamp(1, slices)
        };
        let corners = (0..slices).step_by(step_z).flat_map(move |z| {
            (0..rows).step_by(step_y).flat_map(move |y| (0..width).step_by(step_x).map(move |x| [x, y, z]))
        });
        corners.map(move |[x, y, z]| {
            let origin = [self.origin[0] + x, self.origin[1] + y, self.origin[2] + z];
            let region = [step_x.min(width - x), step_y.min(rows - y), step_z.min(slices - z)];
            (
                Self { origin, region, ..self.clone() },
                Layout { start: host.offset([x * self.unit(), y, z]), ..host },
            )
        })
    }

    pub fn command(&self, writes: bool) -> cl_command_type {
        let [read, write] = match self.geometry {
            Geometry::Linear if self.memory.is_svm() => [CL_COMMAND_SVM_MEMCPY; 2],
            Geometry::Linear => [CL_COMMAND_READ_BUFFER, CL_COMMAND_WRITE_BUFFER],
            Geometry::Rect(..) => [CL_COMMAND_READ_BUFFER_RECT, CL_COMMAND_WRITE_BUFFER_RECT],
            Geometry::Image(_) => [CL_COMMAND_READ_IMAGE, CL_COMMAND_WRITE_IMAGE],
        };
        if writes { write } else { read }
    }

    /// Writes or reads packed `host` data before it returns. A CPU's buffer is mapped, which costs
    /// nothing there and lets several cores copy; but a trace is to show the transfer itself.
    pub(super) fn exchange_now(&self, to: &Submit, writes: bool, host: &Span, layout: Layout) -> Result<()> {
        let (raw, size) = (self.memory.raw(), self.size());
        let is_plain = matches!(self.command(false), CL_COMMAND_READ_BUFFER);
        let start = host.at(layout.start, size)?;
        if !is_plain || to.is_traced || size < MAPPED_FROM || self.memory.context.device.kind()? != "cpu" {
            return self.enqueue(to, writes, start, true);
        }
        let access = if writes { CL_MAP_WRITE_INVALIDATE_REGION } else { CL_MAP_READ };
        let mapped = create!(clEnqueueMapBuffer(
            to.queue,
            raw,
            CL_TRUE,
            access,
            self.origin[0],
            size,
            to.count,
            to.waits,
            null_mut()
        ))?;
        // SAFETY: the mapping has `size` bytes, and lasts until the span is gone.
        let copied = host.exchange(layout, self.sides(), &unsafe { Span::new(mapped.cast(), size) }, writes);
        call!(clEnqueueUnmapMemObject(to.queue, raw, mapped, 0, null(), to.event)).and(copied)
    }

    /// Enqueues a write from, or a read into, `size()` packed bytes at `host`.
    pub(super) fn enqueue(&self, to: &Submit, writes: bool, host: *mut u8, blocks: bool) -> Result<()> {
        let Submit { queue, count, waits, event, .. } = *to;
        let (raw, host, blocks) = (self.memory.raw(), host.cast::<c_void>(), cl_bool::from(blocks));
        let (start, size, (row, slice), corner) = (self.origin[0], self.size(), self.pitches(), [0usize; 3]);
        let (origin, region, corner) = (self.origin.as_ptr(), self.region.as_ptr(), corner.as_ptr());
        match self.command(writes) {
            CL_COMMAND_SVM_MEMCPY => {
                let svm = raw.wrapping_byte_add(start);
                let (target, source) = if writes { (svm, host) } else { (host, svm) };
                call!(clEnqueueSVMMemcpy(queue, blocks, target, source, size, count, waits, event))
            }
            CL_COMMAND_READ_BUFFER => {
                call!(clEnqueueReadBuffer(queue, raw, blocks, start, size, host, count, waits, event))
            }
            CL_COMMAND_WRITE_BUFFER => {
                call!(clEnqueueWriteBuffer(queue, raw, blocks, start, size, host, count, waits, event))
            }
            CL_COMMAND_READ_BUFFER_RECT => {
                call!(clEnqueueReadBufferRect(
                    queue, raw, blocks, origin, corner, region, row, slice, 0, 0, host, count, waits, event
                ))
            }
            CL_COMMAND_WRITE_BUFFER_RECT => {
                call!(clEnqueueWriteBufferRect(
                    queue, raw, blocks, origin, corner, region, row, slice, 0, 0, host, count, waits, event
                ))
            }
            CL_COMMAND_READ_IMAGE => {
                call!(clEnqueueReadImage(queue, raw, blocks, origin, region, 0, 0, host, count, waits, event))
            }
            _ => call!(clEnqueueWriteImage(
                queue, raw, blocks, origin, region, 0, 0, host, count, waits, event
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_box_is_one_run_and_a_padded_one_has_a_run_a_row() {
        let runs = |layout: Layout| layout.runs([4, 2, 2]).collect::<Vec<_>>();
        assert_eq!(runs(Layout::new([0; 3], [4, 2, 2], None, None).unwrap()), [(0, 16)]);
        let padded = Layout::new([1, 1, 0], [4, 2, 2], Some(6), Some(18)).unwrap();
        assert_eq!(runs(padded), [(7, 4), (13, 4), (25, 4), (31, 4)]);
        assert_eq!(padded.end([4, 2, 2]), 35);
    }

    #[test]
    fn huge_pitches_do_not_wrap_round() {
        let layout = Layout::new([0, 1 << 52, 0], [1, 1, 1], Some(1 << 52), None).unwrap();
        assert_eq!(layout.end([1, 1, 1]), usize::MAX);
    }
}
