//! CLBuffer, CLSvmBuffer and CLPipe.

use std::ffi::{CStr, CString};
use std::rc::Rc;
use std::sync::Arc;

use super::convert::{Options, place};
use super::host::{self, HostData};
use super::js::{Type, Value};
use super::member::{Call, Class, Member, class, members};
use super::order::{Command, ENQUEUING, WAITING};
use super::slot::{Object, Ties, extract};
use super::{context, image, wrapper};
use crate::cl::callback;
use crate::cl::driver::call;
use crate::cl::element::{Bytes, Element};
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::handle::Handle;
use crate::cl::info::{names, objects};
use crate::cl::memory::{self, ByteRange, Contents, Memory, Storage};
use crate::cl::sys::*;
use crate::cl::transfer::{self, Layout, Place};

class!(BUFFER: CLBuffer "CLBuffer" "<T extends TypedArray = TypedArray> extends CLWrapper",
    "Device memory with an element type. `length`, offsets and regions count elements; `size` is in bytes.",
    [objects::MEMORY], [LINEAR, DESTRUCTIBLE, members! {
    Method as "<C extends ArrayType>(type: C): CLBuffer<ArrayOf<C>>", "The same memory as another type. All views share one lifetime." => view;
    Method subBuffer "(offset: number, length?: number, options?: { access?: Access }): CLBuffer<T>",
        "A buffer over a part of it, which must start at a multiple of `memBaseAddrAlign` bits." => sub_buffer;
    Method copyTo "<O extends CopyOptions = object>(target: CLBuffer, options?: Only<O, CopyOptions>): Enqueued<O>\n<O extends CopyToImageOptions = object>(target: CLImage, options?: Only<O, CopyToImageOptions>): Enqueued<O>",
        "Copies it to another buffer, or to an image as packed pixels." => copy_to;
    Waiting readRect "<D extends HostData>(region: Sizes, options: RectOptions & Into<D>): Promise<D>\n(region: Sizes, options?: RectOptions): Promise<T>", "Reads a 2D or 3D part of it." => read_rect;
    Waiting writeRect "(data: HostData, region: Sizes, options?: RectOptions): Promise<void>", "Writes a 2D or 3D part of it." => write_rect;
    Method copyRectTo "<O extends CopyRectOptions = object>(target: CLBuffer, region: Sizes, options?: Only<O, CopyRectOptions>): Enqueued<O>",
        "Copies a 2D or 3D part of it to another buffer." => copy_rect_to;
}]);

class!(SVM_BUFFER: CLSvmBuffer "CLSvmBuffer" "<T extends TypedArray = TypedArray> extends CLWrapper",
    "Shared virtual memory: a buffer whose addresses (see `handle`) mean the same in every kernel.", [], [LINEAR, members! {
    Cached context "CLContext", "The context that it was made from." => |call| call.this.link(c"context");
    Cached size "number", "Its size, in bytes." => |call| call.js.size(this(call)?.0.size);
    Cached fine "boolean", "Whether it is fine-grained." => |call| call.js.boolean(this(call)?.0.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0);
    Method as "<C extends ArrayType>(type: C): CLSvmBuffer<ArrayOf<C>>", "The same memory as another type. All views share one lifetime." => view;
    Method copyTo "<O extends CopyOptions = object>(target: CLSvmBuffer, options?: Only<O, CopyOptions>): Enqueued<O>", "Copies it to another SVM buffer." => copy_to;
}]);

class!(PIPE: CLPipe "CLPipe" " extends CLWrapper", "A queue of packets from one kernel to another.", [objects::MEMORY, objects::PIPE], [DESTRUCTIBLE]);

const LINEAR: &[Member] = members! {
    Cached length "number", "How many elements it has." => |call| this(call).and_then(|(memory, element)| call.js.size(memory.size / element.size()));
    Cached arrayType "ArrayType<T>", "The constructor of the arrays that `read` gives." => |call| call.js.global(this(call)?.1.array_name());
    Waiting read "<D extends HostData>(options: RangeOptions & Into<D>): Promise<D>\n(options?: RangeOptions): Promise<T>", "Its contents, in a new typed array or in `into`." => read;
    Waiting write "(data: HostData, options?: WriteOptions): Promise<void>", "Writes `data`, as it is at the call." => write;
    Method fill "<O extends FillOptions = object>(value: number | bigint | ArrayLike<number> | ArrayLike<bigint> | HostData, options?: Only<O, FillOptions>): Enqueued<O>",
        "Sets every element to `value`, or repeats a pattern of 1, 2, 4 and so on up to 128 bytes." => fill;
};

pub const DESTRUCTIBLE: &[Member] = members! {
    Method onDestroy "(listener: () => void): void", "Calls `listener` once the driver has freed it: after its release and its last command." => |call| {
        let memory = this(call)?.0;
        wrapper::on_destroy(call, |data| call!(clSetMemObjectDestructorCallback(memory.raw(), Some(callback::on_destroyed), data)))
    };
};

pub const OF_CONTEXT: &[Member] = members! {
    Method createBuffer "<C extends ArrayType>(type: C, length: number, options?: BufferOptions): CLBuffer<ArrayOf<C>>\n<D extends HostData>(data: D, options?: BufferOptions): CLBuffer<ElementsOf<D>>\n(byteLength: number, options?: BufferOptions): CLBuffer<Uint8Array>",
        "A new buffer, of zeros or with a copy of `data`." => |call| create(call, false);
    Method createSvmBuffer "<C extends ArrayType>(type: C, length: number, options?: SvmOptions): CLSvmBuffer<ArrayOf<C>>\n<D extends HostData>(data: D, options?: SvmOptions): CLSvmBuffer<ElementsOf<D>>\n(byteLength: number, options?: SvmOptions): CLSvmBuffer<Uint8Array>",
        "New shared virtual memory, of zeros or with a copy of `data`." => |call| create(call, true);
    Method createPipe "(options: PipeOptions): CLPipe", "A new pipe." => create_pipe;
    Method allocPinned "<C extends ArrayType>(type: C, length: number): ArrayOf<C>",
        "A typed array that this context transfers at the bus's full speed. Leave it alone until its transfer's promise settles." => alloc_pinned;
};

const HOST_ACCESS: [(&str, cl_mem_flags); 4] = [
    ("read-write", 0),
    ("read-only", CL_MEM_HOST_READ_ONLY),
    ("write-only", CL_MEM_HOST_WRITE_ONLY),
    ("none", CL_MEM_HOST_NO_ACCESS),
];

pub fn this(call: &Call) -> Result<(Rc<Memory>, Element)> {
    extract!(call.object()?, Object::Memory(memory, element) => (memory, element))
}

impl Value {
    /// Any memory object of `context`.
    pub fn memory(self, context: &Arc<Handle>) -> Result<(Rc<Memory>, Element)> {
        match self.slot().map(|slot| slot.object_of(Some(context))).transpose()? {
            Some(Object::Memory(memory, element)) => Ok((memory, element)),
            _ => Err(self.mismatch("a buffer, image or pipe")),
        }
    }
}

pub fn access(options: &Options) -> Result<Option<cl_mem_flags>> {
    options.get(c"access", |value| value.choice(&names::ACCESS))
}

/// Wraps new memory of the context `owner`, which may use the memory of the wrapper `parent`.
pub fn wrap(owner: Value, memory: Rc<Memory>, element: Element, parent: Option<Value>) -> Result<Value> {
    let class: &Class = match memory.storage {
        Storage::Buffer(_) => &BUFFER,
        Storage::Svm(_) => &SVM_BUFFER,
        Storage::Image(..) => &image::IMAGE,
        Storage::Pipe(_) => &PIPE,
    };
    let parent = parent.map_or_else(|| owner.js.null(), Ok)?;
    let links = [(c"context", owner), (c"associatedMemobject", parent), (c"buffer", parent)];
    owner.js.wrap(
        class,
        Object::Memory(memory, element),
        Ties { links: &links, owners: &[owner], ..Ties::default() },
    )
}

fn typed_size(call: &Call) -> Result<(Element, usize)> {
    let element = call.arg(0).element().map_err(place("the type"))?;
    Ok((element, call.arg(1).whole().map_err(place("the length"))? * element.size()))
}

fn create(call: &Call, is_svm: bool) -> Result<Value> {
    let first = call.arg(0);
    let (data, (element, size), options) = match first.kind()? {
        Type::Function => (None, typed_size(call)?, call.arg(2)),
        Type::Number => (None, (Element::UChar, first.whole().map_err(place("the size"))?), call.arg(1)),
        _ => {
            let data = HostData::parse(first)?.ok_or_else(|| {
                first.mismatch("host data such as a Float32Array, a type and a length, or a size in bytes")
            })?;
            (Some(data), (data.element, data.size()?), call.arg(1))
        }
    };
    let options = Options::new(
        options,
        &[&[c"access", c"zero"], if is_svm { &[c"fine", c"atomics"] } else { &[c"hostAccess"] }],
    )?;
    let mut flags = access(&options)?.unwrap_or(CL_MEM_READ_WRITE);
    if is_svm {
        flags |= options.bits(c"fine", CL_MEM_SVM_FINE_GRAIN_BUFFER)?
            | options.bits(c"atomics", CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS)?;
    } else {
        flags |= options.get(c"hostAccess", |value| value.one_of(&HOST_ACCESS))?.map_or(0, |choice| choice.1);
    }
    let blank = if options.flag(c"zero", true)? { Contents::Zeros } else { Contents::Undefined };
    let (context, make) = (context::this(call)?, if is_svm { Memory::svm } else { Memory::buffer });
    let memory = call.allocate(call.this, &context, size, || {
        let span = data.map(HostData::span).transpose()?;
        make(&call.state.scheduler, &context, size, flags, span.as_ref().map_or(blank, Contents::Data))
    })?;
    wrap(call.this, memory, element, None)
}

fn create_pipe(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(0), &[&[c"packetSize", c"maxPackets"]])?;
    let (size, count) =
        (options.required(c"packetSize", Value::whole)?, options.required(c"maxPackets", Value::whole)?);
    let context = context::this(call)?;
    let memory = call
        .allocate(call.this, &context, size.saturating_mul(count), || Memory::pipe(&context, size, count))?;
    wrap(call.this, memory, Element::UChar, None)
}

fn alloc_pinned(call: &Call) -> Result<Value> {
    let ((element, size), context) = (typed_size(call)?, context::this(call)?);
    let pin = || context.pool.allocate_array(size, context.charge(size)?);
    let can_pin = size > 0 && !host::refuses_external_memory(call.js)?;
    let pinned = can_pin.then(|| call.allocate(call.this, &context, size, pin)).transpose()?;
    match pinned.map(|pinned| host::from_pinned(call.js, element, pinned)).transpose()?.flatten() {
        Some(array) => Ok(array),
        None => Ok(HostData::allocate(call.js, element, size / element.size())?.value),
    }
}

fn view(call: &Call) -> Result<Value> {
    let element = call.arg(0).element().map_err(place("the type"))?;
    let (memory, slot) = (this(call)?.0, call.slot()?);
    if !memory.size.is_multiple_of(element.size()) {
        return Err(range_error!(
            "{} bytes are not a whole number of {} elements",
            memory.size,
            element.array_name()
        ));
    }
    let origin = call.this.link(c"origin")?.given().unwrap_or(call.this);
    let origin_slot = slot.origin.as_ref().unwrap_or(slot);
    let key = CString::new(element.array_name()).unwrap_or_default();
    if let Some(known) = origin.link(&key)?.given() {
        return Ok(known);
    }
    if matches!(origin_slot.object()?, Object::Memory(_, own) if own == element) {
        return Ok(origin);
    }
    let links = [
        (c"origin", origin),
        (c"context", origin.link(c"context")?),
        (c"associatedMemobject", origin.link(c"associatedMemobject")?),
    ];
    let ties = Ties {
        links: &links,
        owners: &[origin],
        origin: Some(origin_slot.clone()),
        is_unscoped: true,
        ..Ties::default()
    };
    let view = call.js.wrap(slot.class, Object::Memory(memory, element), ties)?;
    origin.store()?.set(&key, view).map(|()| view)
}

fn sub_buffer(call: &Call) -> Result<Value> {
    let offset = call.arg(0).whole().map_err(place("offset"))?;
    let length = call.arg(1).given().map(Value::whole).transpose().map_err(place("length"))?;
    let access = access(&Options::new(call.arg(2), &[&[c"access"]])?)?.unwrap_or(0);
    let (memory, element) = this(call)?;
    let part = memory.sub_buffer(ByteRange::new(memory.size, element.size(), offset, length)?, access)?;
    let parent = if memory.parent.is_some() { call.this.link(c"associatedMemobject")? } else { call.this };
    wrap(call.this.link(c"context")?, part, element, Some(parent))
}

/// The part of a buffer that `offset` and `length` give.
fn range(memory: &Memory, element: Element, options: &Options) -> Result<ByteRange> {
    ByteRange::new(
        memory.size,
        element.size(),
        options.whole(c"offset")?.unwrap_or(0),
        options.whole(c"length")?,
    )
}

/// `size` bytes of a buffer, from the element that the option `offset` gives.
pub fn bytes_at(
    memory: Rc<Memory>,
    element: Element,
    options: &Options,
    offset: &CStr,
    size: usize,
) -> Result<Place> {
    if !size.is_multiple_of(element.size()) {
        return Err(range_error!("{size} bytes are not a whole number of {} elements", element.array_name()));
    }
    let range = ByteRange::new(
        memory.size,
        element.size(),
        options.whole(offset)?.unwrap_or(0),
        Some(size / element.size()),
    )?;
    Ok(Place::linear(memory, range))
}

/// Reads `from` into the option `into`, or into a new array.
pub fn read_place(
    call: &Call,
    options: &Options,
    from: &Place,
    layout: Layout,
    element: Element,
) -> Result<Value> {
    let into = options.get(c"into", |value| Ok((value, HostData::new(value)?.check_fits(element)?)))?;
    let (command, needed) = (Command::from(&from.memory.context, options)?, layout.end(from.sides()));
    let (result, data) = into.map_or_else(
        || HostData::allocate(call.js, element, needed / element.size()).map(|data| (data.value, data)),
        Ok,
    )?;
    if data.size()? < needed {
        return Err(range_error!(
            "into has {} bytes, but the read needs {needed}; give a larger array, or read less",
            data.size()?
        ));
    }
    let order = command.awaited(call, from.command(false))?;
    call.complete(&transfer::read(&call.state.scheduler, order, from, &data.target()?, layout)?, Some(result))
}

pub fn write_place(
    call: &Call,
    options: &Options,
    to: &Place,
    layout: Layout,
    data: HostData,
) -> Result<Value> {
    let order = Command::from(&to.memory.context, options)?.awaited(call, to.command(true))?;
    let (span, needed) = (data.span()?, layout.end(to.sides()));
    if span.len() < needed {
        return Err(range_error!("the data has {} bytes, but the write needs {needed}", span.len()));
    }
    call.complete(&transfer::write(&call.state.scheduler, order, to, &span, layout)?, None)
}

pub fn data(value: Value, element: Element) -> Result<HostData> {
    HostData::new(value).and_then(|data| data.check_fits(element)).map_err(place("the data"))
}

fn read(call: &Call) -> Result<Value> {
    let (options, (memory, element)) =
        (Options::new(call.arg(0), &[&[c"into", c"offset", c"length"], WAITING])?, this(call)?);
    let from = Place::linear(memory.clone(), range(&memory, element, &options)?);
    read_place(call, &options, &from, Layout::packed(&from), element)
}

fn write(call: &Call) -> Result<Value> {
    let (options, (memory, element)) = (Options::new(call.arg(1), &[&[c"offset"], WAITING])?, this(call)?);
    let data = data(call.arg(0), element)?;
    let to = bytes_at(memory, element, &options, c"offset", data.size()?)?;
    write_place(call, &options, &to, Layout::packed(&to), data)
}

fn pattern(value: Value, element: Element) -> Result<Bytes> {
    if let Some(data) = HostData::parse(value)? {
        return Ok(data.check_fits(element)?.to_vec(128)?.into());
    }
    let mut bytes = Bytes::new();
    value.some(|item| element.pack(item.numeric()?, &mut bytes))?;
    Ok(bytes)
}

fn fill(call: &Call) -> Result<Value> {
    let (options, (memory, element)) =
        (Options::new(call.arg(1), &[&[c"offset", c"length"], ENQUEUING])?, this(call)?);
    let (pattern, range) =
        (pattern(call.arg(0), element).map_err(place("the value"))?, range(&memory, element, &options)?);
    let command = Command::from(&memory.context, &options)?;
    command.enqueue(call, |order, track| {
        memory::fill(&call.state.scheduler, order, track, &memory, range, pattern)
    })
}

/// The target of a copy from memory with elements of type `element`.
pub fn target(call: &Call, source: &Memory, element: Element) -> Result<(Rc<Memory>, Element)> {
    let (target, wanted) = call.arg(0).memory(&source.context.handle).map_err(place("the target"))?;
    if matches!(target.storage, Storage::Pipe(_)) {
        return Err(type_error!("the target cannot be a pipe"));
    }
    if !element.fits(wanted) && !wanted.is_bytes() {
        return Err(type_error!(
            "cannot copy {} elements to {} elements; as() reinterprets a buffer",
            element.array_name(),
            wanted.array_name()
        ));
    }
    Ok((target, wanted))
}

pub fn copy(call: &Call, options: &Options, from: Place, to: Place) -> Result<Value> {
    Command::from(&from.memory.context, options)?
        .enqueue(call, |order, track| memory::copy(&call.state.scheduler, order, track, from, to))
}

fn copy_to(call: &Call) -> Result<Value> {
    let (memory, element) = this(call)?;
    let (target, target_element) = target(call, &memory, element)?;
    if target.image().is_some() {
        let options = Options::new(call.arg(1), &[&[c"offset", c"targetOrigin", c"region"], ENQUEUING])?;
        let to = image::part(target, &options, c"targetOrigin")?;
        return copy(call, &options, bytes_at(memory, element, &options, c"offset", to.size())?, to);
    }
    let options = Options::new(call.arg(1), &[&[c"offset", c"length", c"targetOffset"], ENQUEUING])?;
    let from = Place::linear(memory.clone(), range(&memory, element, &options)?);
    let to = bytes_at(target, target_element, &options, c"targetOffset", from.size())
        .map_err(place("in the target,"))?;
    copy(call, &options, from, to)
}

const RECT: [&CStr; 3] = [c"origin", c"rowPitch", c"slicePitch"];
const HOST_RECT: [&CStr; 3] = [c"hostOrigin", c"hostRowPitch", c"hostSlicePitch"];
const TARGET_RECT: [&CStr; 3] = [c"targetOrigin", c"targetRowPitch", c"targetSlicePitch"];

fn in_bytes([x, y, z]: [usize; 3], element: Element) -> [usize; 3] {
    [x * element.size(), y, z]
}

fn region(value: Value, element: Element) -> Result<[usize; 3]> {
    Ok(in_bytes(value.triple([1; 3]).map_err(place("the region"))?, element))
}

/// The origin and the two pitches that the options of these names give, in bytes.
fn geometry(
    options: &Options,
    [origin, row, slice]: [&CStr; 3],
    element: Element,
) -> Result<([usize; 3], Option<usize>, Option<usize>)> {
    let pitch = |name| options.whole(name).map(|pitch| pitch.map(|pitch| pitch * element.size()));
    Ok((in_bytes(options.triple(origin, [0; 3])?, element), pitch(row)?, pitch(slice)?))
}

fn rect(
    memory: Rc<Memory>,
    element: Element,
    region: [usize; 3],
    options: &Options,
    names: [&CStr; 3],
) -> Result<Place> {
    let (origin, row, slice) = geometry(options, names, element)?;
    Place::rect(memory, origin, region, row, slice)
}

fn host_rect(call: &Call, region_value: Value, options: &Options) -> Result<(Place, Layout, Element)> {
    let (memory, element) = this(call)?;
    let (region, (origin, row, slice)) =
        (region(region_value, element)?, geometry(options, HOST_RECT, element)?);
    Ok((rect(memory, element, region, options, RECT)?, Layout::new(origin, region, row, slice)?, element))
}

fn read_rect(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(1), &[&[c"into"], &RECT, &HOST_RECT, WAITING])?;
    let (from, layout, element) = host_rect(call, call.arg(0), &options)?;
    read_place(call, &options, &from, layout, element)
}

fn write_rect(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(2), &[&RECT, &HOST_RECT, WAITING])?;
    let (to, layout, element) = host_rect(call, call.arg(1), &options)?;
    write_place(call, &options, &to, layout, data(call.arg(0), element)?)
}

fn copy_rect_to(call: &Call) -> Result<Value> {
    let (options, (memory, element)) =
        (Options::new(call.arg(2), &[&RECT, &TARGET_RECT, ENQUEUING])?, this(call)?);
    call.arg(0).object(&BUFFER, None).map_err(place("the target"))?;
    let ((target, target_element), region) = (target(call, &memory, element)?, region(call.arg(1), element)?);
    copy(
        call,
        &options,
        rect(memory, element, region, &options, RECT)?,
        rect(target, target_element, region, &options, TARGET_RECT)?,
    )
}
