//! CLImage and CLSampler.

use std::ffi::CStr;
use std::rc::Rc;

use super::buffer::{self, this};
use super::context;
use super::convert::{Huge, Options, place};
use super::host::HostData;
use super::js::Value;
use super::member::{Call, Member, class, members};
use super::order::{Command, ENQUEUING, WAITING};
use super::slot::{Object, Ties, extract};
use crate::cl::element::Element;
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::info::{Info, names, objects};
use crate::cl::memory::image::{self, Format, Request};
use crate::cl::memory::sampler::Sampler;
use crate::cl::memory::{self, Contents, Memory};
use crate::cl::sys::*;
use crate::cl::transfer::{Geometry, Layout, Place};

class!(IMAGE: CLImage "CLImage" "<T extends TypedArray = TypedArray> extends CLWrapper",
    "Pixels that kernels read through a sampler. On the host they are packed, row after row. A layer is the last coordinate.",
    [objects::MEMORY, objects::IMAGE], [buffer::DESTRUCTIBLE, members! {
    Waiting read "<D extends HostData>(options: ImagePartOptions & Into<D>): Promise<D>\n(options?: ImagePartOptions): Promise<T>", "Its pixels, in a new typed array or in `into`." => |call| {
        let (options, (memory, element)) = (Options::new(call.arg(0), &[&[c"into"], PART, WAITING])?, this(call)?);
        let from = part(memory, &options, c"origin")?;
        buffer::read_place(call, &options, &from, Layout::packed(&from), element)
    };
    Waiting write "(data: HostData, options?: ImagePartOptions): Promise<void>", "Writes exactly the pixels of the region, as they are at the call." => |call| {
        let (options, (memory, element)) = (Options::new(call.arg(1), &[PART, WAITING])?, this(call)?);
        let (to, data) = (part(memory, &options, c"origin")?, buffer::data(call.arg(0), element)?);
        check_size(data, to.size())?;
        buffer::write_place(call, &options, &to, Layout::packed(&to), data)
    };
    Method fill "<O extends ImageFillOptions = object>(color: ArrayLike<number>, options?: Only<O, ImageFillOptions>): Enqueued<O>",
        "Sets pixels to red, green, blue and alpha, as a kernel would write them: 0 to 1 for the default format." => fill;
    Method copyTo "<O extends ImageCopyOptions = object>(target: CLImage | CLBuffer, options?: Only<O, ImageCopyOptions>): Enqueued<O>",
        "Copies pixels to an image of the same format, or packed to a buffer." => copy_to;
}]);

class!(SAMPLER: CLSampler "CLSampler" " extends CLWrapper", "How a kernel reads an image between and outside its pixels.", [objects::SAMPLER], []);

pub const OF_CONTEXT: &[Member] = members! {
    Method createImage "<D extends HostData>(options: ImageOptions & { data: D }): CLImage<D extends TypedArray ? ElementsOf<D> : TypedArray>\n<K extends ChannelType = 'unorm-int8'>(options: ImageOptions & { dataType?: K }): CLImage<PixelsOf<K>>",
        "A new image, of zeros or with a copy of `data`. An `ImageData` will do." => create;
    Method getImageFormats "(options?: { access?: Access; type?: ImageType }): readonly ImageFormat[]",
        "The formats that its devices take, by default for 2D images." => formats;
    Method createSampler "(options?: SamplerOptions): CLSampler", "A new sampler." => create_sampler;
};

const PART: &[&CStr] = &[c"origin", c"region"];

/// The part of an image from the option named `origin`, as large as `region` or else all the rest.
pub fn part(memory: Rc<Memory>, options: &Options, origin: &CStr) -> Result<Place> {
    let (origin, mut rest) =
        (options.triple(origin, [0; 3])?, memory.image().map_or([0; 3], |shape| shape.extent));
    rest.iter_mut().zip(origin).for_each(|(size, start)| *size = size.saturating_sub(start));
    Place::image(memory, origin, options.get(c"region", |value| value.triple([1; 3]))?.unwrap_or(rest))
}

fn check_size(data: HostData, size: usize) -> Result<()> {
    match data.size()? {
        found if found == size => Ok(()),
        found => Err(range_error!("the pixels take {size} bytes, but the data has {found}")),
    }
}

fn create(call: &Call) -> Result<Value> {
    const SHAPE: &[&CStr] = &[c"width", c"height", c"depth", c"layers", c"order", c"dataType"];
    // An ImageData has its last two as well.
    const REST: &[&CStr] =
        &[c"data", c"access", c"zero", c"buffer", c"rowPitch", c"colorSpace", c"pixelFormat"];
    let (options, context) = (Options::new(call.arg(0), &[SHAPE, REST])?, context::this(call)?);
    let choice = |name, names, default| {
        options.get(name, |value| value.choice(names)).map(|it| it.map_or(default, |it| it as cl_uint))
    };
    let format = Format {
        order: choice(c"order", &names::CHANNEL_ORDER, CL_RGBA)?,
        data_type: choice(c"dataType", &names::CHANNEL_TYPE, CL_UNORM_INT8)?,
    };
    let parent = options.get(c"buffer", |value| extract!(value.object(&buffer::BUFFER, Some(&context.handle))?, Object::Memory(it, _) => (value, it)))?;
    let (data, pitch) = (
        options.get(c"data", |value| HostData::new(value)?.check_fits(format.element()))?,
        options.whole(c"rowPitch")?,
    );
    if parent.is_some() && data.is_some() || parent.is_none() && pitch.is_some() {
        return Err(type_error!("an image takes either data, or a buffer with its rowPitch"));
    }
    let inherited = parent.as_ref().map_or(CL_MEM_READ_WRITE, |it| {
        it.1.flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
    });
    let request = Request {
        format,
        flags: buffer::access(&options)?.unwrap_or(inherited),
        width: options.required(c"width", Value::whole)?,
        height: options.whole(c"height")?,
        depth: options.whole(c"depth")?,
        layers: options.whole(c"layers")?,
        buffer: parent.as_ref().map(|it| (it.1.clone(), pitch)),
    };
    let blank =
        if options.flag(c"zero", true)? && parent.is_none() { Contents::Zeros } else { Contents::Undefined };
    let shape = request.shape(&context)?;
    data.map(|data| check_size(data, shape.size())).transpose()?;
    let memory = call.allocate(call.this, &context, shape.size(), || {
        let span = data.map(HostData::span).transpose()?;
        Memory::new_image(
            &call.state.scheduler,
            &context,
            &request,
            shape,
            span.as_ref().map_or(blank, Contents::Data),
        )
    })?;
    let is_clamped =
        format.element() == Element::UChar && data.is_some_and(|data| data.element == Element::Clamped);
    buffer::wrap(
        call.this,
        memory,
        if is_clamped { Element::Clamped } else { format.element() },
        parent.map(|it| it.0),
    )
}

fn formats(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(0), &[&[c"access", c"type"]])?;
    let kind = options
        .get(c"type", |value| value.choice(&names::MEM_TYPE))?
        .map_or(CL_MEM_OBJECT_IMAGE2D, |kind| kind as cl_uint);
    if matches!(kind, CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_PIPE) {
        return Err(type_error!("type must be a kind of image, such as 'image2d'"));
    }
    let formats =
        image::formats(&*context::this(call)?, buffer::access(&options)?.unwrap_or(CL_MEM_READ_WRITE), kind)?;
    let record = |it: Format| {
        let [order, data_type] =
            [names::CHANNEL_ORDER.name(it.order.into()), names::CHANNEL_TYPE.name(it.data_type.into())]
                .map(Info::Text);
        Info::record([("order", order), ("dataType", data_type)])
    };
    call.js.info(&Info::List(formats.into_iter().map(record).collect()), Huge::Refuse)
}

fn fill(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(1), &[PART, ENQUEUING])?;
    let to = part(this(call)?.0, &options, c"origin")?;
    let format = extract!(to.geometry, Geometry::Image(it) => it)?;
    let color = call
        .arg(0)
        .list(Value::numeric)
        .and_then(|channels| format.color(&channels))
        .map_err(place("the color"))?;
    Command::from(&to.memory.context, &options)?
        .enqueue(call, |order, track| memory::fill_image(&call.state.scheduler, order, track, &to, color))
}

fn copy_to(call: &Call) -> Result<Value> {
    let (memory, element) = this(call)?;
    let (target, target_element) = buffer::target(call, &memory, element)?;
    let place_option = if target.image().is_some() { c"targetOrigin" } else { c"targetOffset" };
    let options = Options::new(call.arg(1), &[PART, &[place_option], ENQUEUING])?;
    let from = part(memory, &options, c"origin")?;
    let to = match target.image() {
        Some(_) => Place::image(target, options.triple(place_option, [0; 3])?, from.region),
        None => buffer::bytes_at(target, target_element, &options, place_option, from.size()),
    };
    buffer::copy(call, &options, from, to.map_err(place("in the target,"))?)
}

fn create_sampler(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(0), &[&[c"normalizedCoords", c"addressing", c"filter"]])?;
    let addressing = options
        .get(c"addressing", |value| value.choice(&names::ADDRESSING))?
        .map_or(CL_ADDRESS_CLAMP_TO_EDGE, |it| it as cl_uint);
    let filter = options
        .get(c"filter", |value| value.choice(&names::FILTER))?
        .map_or(CL_FILTER_NEAREST, |it| it as cl_uint);
    let sampler =
        Sampler::new(&context::this(call)?, options.flag(c"normalizedCoords", false)?, addressing, filter)?;
    call.js.wrap(
        &SAMPLER,
        Object::Sampler(sampler),
        Ties { links: &[(c"context", call.this)], owners: &[call.this], ..Ties::default() },
    )
}
