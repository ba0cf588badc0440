//! Reads, writes and copies of a 2D or 3D part of a buffer. Users count in elements, and the core in bytes.

use macro_rules_attribute::derive;
use napi_derive::napi;

use super::command::{CommandOptions, EnqueueOptions, Enqueued};
use super::transfer::{self, Reading};
use crate::cl::error::{About, Result};
use crate::cl::host::layout::Layout;
use crate::cl::memory::region::Region;
use crate::node::convert::host_data::HostData;
use crate::node::convert::options::{Extends, Options};
use crate::node::convert::value::{Size, Sizes};
use crate::node::resources::{MemoryWrapper, TypedMemory};
use crate::node::runtime::promise::{Pending, Wait};

/// How a buffer is laid out in rows and slices. A missing pitch is that of the region alone.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct BufferRect {
    /// The region's first element, row and slice.
    pub origin: Option<Sizes>,
    /// The elements from one row to the next.
    pub row_pitch: Option<Size>,
    /// The elements from one slice to the next.
    pub slice_pitch: Option<Size>,
}

/// The options of `readRect` and `writeRect`.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct RectOptions<'js> {
    pub rect: Extends<BufferRect>,
    pub command: Extends<CommandOptions<'js>>,
    /// `origin` for the host data.
    pub host_origin: Option<Sizes>,
    /// `rowPitch` for the host data.
    pub host_row_pitch: Option<Size>,
    /// `slicePitch` for the host data.
    pub host_slice_pitch: Option<Size>,
}

#[derive(Default, Options!)]
pub struct ReadRectOptions<'js> {
    pub transfer: Extends<RectOptions<'js>>,
    pub into: Option<HostData<'js>>,
}

/// The options of `copyRectTo`.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct CopyRectOptions<'js> {
    pub rect: Extends<BufferRect>,
    pub enqueue: Extends<EnqueueOptions<'js>>,
    /// `origin` for the target.
    pub target_origin: Option<Sizes>,
    /// `rowPitch` for the target.
    pub target_row_pitch: Option<Size>,
    /// `slicePitch` for the target.
    pub target_slice_pitch: Option<Size>,
}

fn in_bytes([x, y, z]: [usize; 3], buffer: &TypedMemory) -> [usize; 3] {
    [x * buffer.element.size(), y, z]
}

impl BufferRect {
    /// The origin and the two pitches, in bytes.
    fn in_bytes(&self, buffer: &TypedMemory) -> ([usize; 3], [Option<usize>; 2]) {
        let pitches =
            [self.row_pitch, self.slice_pitch].map(|pitch| pitch.map(|pitch| pitch * buffer.element.size()));
        (in_bytes(Sizes::origin(self.origin.as_ref()), buffer), pitches)
    }

    /// The part of `buffer` whose `extent` is given in bytes, rows and slices.
    fn region(&self, buffer: &TypedMemory, extent: [usize; 3]) -> Result<Region> {
        let (origin, [row, slice]) = self.in_bytes(buffer);
        Region::rect(&buffer.memory, origin, extent, row, slice)
    }
}

impl RectOptions<'_> {
    /// The part of the buffer, and how it lies in the host data.
    fn both_ends(&self, buffer: &TypedMemory, size: &Sizes) -> Result<(Region, Layout)> {
        let host = BufferRect {
            origin: self.host_origin.clone(),
            row_pitch: self.host_row_pitch,
            slice_pitch: self.host_slice_pitch,
        };
        let (extent, (origin, [row, slice])) = (in_bytes(size.extent(), buffer), host.in_bytes(buffer));
        Ok((self.rect.region(buffer, extent)?, Layout::new(origin, extent, row, slice)?))
    }
}

pub fn read<'js>(
    this: &MemoryWrapper<'js>,
    size: &Sizes,
    options: ReadRectOptions<'js>,
    wait: Wait,
) -> Result<Reading<'js>> {
    transfer::read_region(
        this,
        options.transfer.both_ends(this, size)?,
        options.into,
        &options.transfer.command,
        wait,
    )
}

pub fn write<'js>(
    this: &MemoryWrapper<'js>,
    data: HostData<'js>,
    size: &Sizes,
    options: RectOptions<'js>,
    wait: Wait,
) -> Result<Pending<'js>> {
    data.check_fits(this.element).about("the data")?;
    transfer::write_region(this, options.both_ends(this, size)?, data, &options.command, wait)
}

pub fn copy<'js>(
    this: &MemoryWrapper<'js>,
    target: &MemoryWrapper<'js>,
    size: &Sizes,
    options: CopyRectOptions<'js>,
) -> Result<Enqueued<'js>> {
    transfer::check_target(this, target)?;
    let in_target = BufferRect {
        origin: options.target_origin,
        row_pitch: options.target_row_pitch,
        slice_pitch: options.target_slice_pitch,
    };
    let extent = in_bytes(size.extent(), this);
    let (from, to) = (options.rect.region(this, extent)?, in_target.region(target, extent)?);
    transfer::copy_region(this, &from, &to, &options.enqueue.command, options.enqueue.event)
}
