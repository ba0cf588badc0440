//! The reads, writes, fills and copies that buffers, SVM buffers and images have in common.

use macro_rules_attribute::derive;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::command::{Command, CommandOptions, Enqueued};
use crate::cl::element::{Bytes, Number};
use crate::cl::error::{About, Result, range_error, type_error};
use crate::cl::exec::inquiry::Inquiry;
use crate::cl::host::layout::Layout;
use crate::cl::host::span::Direction;
use crate::cl::memory::driver_transfer::command_type;
use crate::cl::memory::object::Storage;
use crate::cl::memory::region::Region;
use crate::cl::memory::{commands, transfer};
use crate::cl::verdict::marks::Footprint;
use crate::node::convert::arguments::argument;
use crate::node::convert::host_data::HostData;
use crate::node::convert::options::{Extends, Options};
use crate::node::convert::value::{FromJs, OneOrMany, Size, Value, from_napi_value};
use crate::node::resources::{MemoryWrapper, TypedMemory};
use crate::node::runtime::promise::{Pending, Wait};

/// Where a write starts.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct WriteOptions<'js> {
    pub command: Extends<CommandOptions<'js>>,
    /// The first element; by default 0.
    pub offset: Option<Size>,
}

/// A run of a buffer's elements.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct RangeOptions<'js> {
    pub start: Extends<WriteOptions<'js>>,
    /// How many elements; by default all from `offset` on.
    pub length: Option<Size>,
}

#[derive(Default, Options!)]
pub struct ReadOptions<'js> {
    pub range: Extends<RangeOptions<'js>>,
    pub into: Option<HostData<'js>>,
}

/// The options of a buffer's `fill`.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct FillOptions<'js> {
    pub range: Extends<RangeOptions<'js>>,
    /// Whether to return its `CLEvent`.
    pub event: Option<bool>,
}

/// The options of a copy between buffers.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct CopyOptions<'js> {
    pub source: Extends<FillOptions<'js>>,
    /// The first element to write in the target.
    pub target_offset: Option<Size>,
}

argument!(Target<'js>(MemoryWrapper<'js>), "the target");

/// What a buffer is filled with.
pub enum Pattern<'js> {
    Data(HostData<'js>),
    Numbers(Vec<Number>),
}

impl<'js> FromJs<'js> for Pattern<'js> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        match HostData::try_from_js(value)? {
            Some(data) => Ok(Self::Data(data)),
            None => value.to().map(|OneOrMany(numbers)| Self::Numbers(numbers)),
        }
    }
}

from_napi_value!(Pattern<'js>, about "the value");

/// A read that has been enqueued, and the array that it fills.
pub struct Reading<'js>(Pending<'js>, HostData<'js>);

impl<'js> Reading<'js> {
    pub fn promise(self) -> Result<PromiseRaw<'js, HostData<'js>>> {
        self.0.promise_of(Some(self.1.value.object()))
    }

    pub fn block(self) -> Result<HostData<'js>> {
        self.0.block().map(|()| self.1)
    }
}

fn range_of(buffer: &TypedMemory, range: &RangeOptions) -> Result<Region> {
    Region::linear(&buffer.memory, buffer.element.size(), range.start.offset.unwrap_or(0), range.length)
}

/// `size` bytes of a buffer, from the element `offset` on.
pub fn bytes_at(
    TypedMemory { memory, element, .. }: &TypedMemory,
    offset: Option<Size>,
    size: usize,
) -> Result<Region> {
    if !size.is_multiple_of(element.size()) {
        return Err(range_error!("{size} bytes are not a whole number of {} elements", element.array_name()));
    }
    Region::linear(memory, element.size(), offset.unwrap_or(0), Some(size / element.size()))
}

/// Reads `from` into `into`, or else into a new array. `layout` is how the data is to lie there.
pub fn read_region<'js>(
    this: &MemoryWrapper<'js>,
    (from, layout): (Region, Layout),
    into: Option<HostData<'js>>,
    options: &CommandOptions<'js>,
    wait: Wait,
) -> Result<Reading<'js>> {
    into.map(|data| data.check_fits(this.element)).transpose().about("into")?;
    let (js, command, needed) =
        (this.js, Command::new(&this.memory.context, options)?, layout.end(from.sides()));
    let data = into.map_or_else(|| HostData::allocate(js, this.element, needed / this.element.size()), Ok)?;
    if data.size()? < needed {
        return Err(range_error!(
            "into has {} bytes, but the read needs {needed}; give a larger array, or read less",
            data.size()?
        ));
    }
    let order = command.awaited(&js.scheduler, command_type(&from, Direction::ToHost), wait)?;
    let events = transfer::read(&js.scheduler, order, &from, &data.read_target()?, layout)?;
    let inquiry = Inquiry::of_memory(&Footprint::from_iter([from.as_source()]));
    Ok(Reading(Pending::new(js, events, inquiry), data))
}

/// Writes `data`, which lies as `layout` says, to `to`.
pub fn write_region<'js>(
    this: &MemoryWrapper<'js>,
    (to, layout): (Region, Layout),
    data: HostData<'js>,
    options: &CommandOptions<'js>,
    wait: Wait,
) -> Result<Pending<'js>> {
    let (js, command) = (this.js, Command::new(&this.memory.context, options)?);
    let order = command.awaited(&js.scheduler, command_type(&to, Direction::ToDevice), wait)?;
    // SAFETY: the span goes only to the core.
    let (span, needed) = (unsafe { data.span() }?, layout.end(to.sides()));
    if span.len() < needed {
        return Err(range_error!("the data has {} bytes, but the write needs {needed}", span.len()));
    }
    Ok(Pending::new(js, transfer::write(&js.scheduler, order, &to, span, layout)?, Inquiry::default()))
}

/// A region, with the layout of host data that holds exactly that.
pub fn packed(region: Region) -> (Region, Layout) {
    let layout = region.packed();
    (region, layout)
}

pub fn read<'js>(
    this: &MemoryWrapper<'js>,
    ReadOptions { range, into }: ReadOptions<'js>,
    wait: Wait,
) -> Result<Reading<'js>> {
    read_region(this, packed(range_of(this, &range)?), into, &range.start.command, wait)
}

pub fn write<'js>(
    this: &MemoryWrapper<'js>,
    data: HostData<'js>,
    options: WriteOptions<'js>,
    wait: Wait,
) -> Result<Pending<'js>> {
    data.check_fits(this.element).about("the data")?;
    write_region(this, packed(bytes_at(this, options.offset, data.size()?)?), data, &options.command, wait)
}

pub fn fill<'js>(
    this: &MemoryWrapper<'js>,
    value: Pattern<'js>,
    FillOptions { range, event }: FillOptions<'js>,
) -> Result<Enqueued<'js>> {
    let mut pattern = Bytes::new();
    match value {
        Pattern::Data(data) => {
            data.check_fits(this.element).and_then(|()| data.to_vec(128)).map(|bytes| pattern.extend(bytes))
        }
        Pattern::Numbers(numbers) => {
            numbers.into_iter().try_for_each(|number| this.element.pack(number, &mut pattern))
        }
    }
    .about("the value")?;
    let (to, command) = (range_of(this, &range)?, Command::new(&this.memory.context, &range.start.command)?);
    command.enqueue(this, event == Some(true), |scheduler, order, track| {
        commands::fill(scheduler, order, track, &to, &pattern)
    })
}

/// Fails unless the elements of `source` may be copied to `target`.
pub fn check_target(source: &TypedMemory, target: &MemoryWrapper) -> Result<()> {
    target.of_context(&source.memory.context.handle).about("the target")?;
    if matches!(target.memory.storage, Storage::Pipe(_)) {
        return Err(type_error!("the target cannot be a pipe"));
    }
    if !source.element.fits(target.element) && !target.element.is_bytes() {
        let (from, to) = (source.element.array_name(), target.element.array_name());
        return Err(type_error!("cannot copy {from} elements to {to} elements; as() reinterprets a buffer"));
    }
    Ok(())
}

pub fn copy_region<'js>(
    this: &MemoryWrapper<'js>,
    from: &Region,
    to: &Region,
    options: &CommandOptions<'js>,
    event: Option<bool>,
) -> Result<Enqueued<'js>> {
    let command = Command::new(&this.memory.context, options)?;
    command.enqueue(this, event == Some(true), |scheduler, order, track| {
        commands::copy(scheduler, order, track, from, to)
    })
}

/// Copies from one buffer to another.
pub fn copy<'js>(
    this: &MemoryWrapper<'js>,
    target: &MemoryWrapper<'js>,
    CopyOptions { source, target_offset }: CopyOptions<'js>,
) -> Result<Enqueued<'js>> {
    check_target(this, target)?;
    let from = range_of(this, &source.range)?;
    let to = bytes_at(target, target_offset, from.size()).about("in the target,")?;
    copy_region(this, &from, &to, &source.range.start.command, source.event)
}
