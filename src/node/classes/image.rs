//! CLImage.

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::command::{Command, CommandOptions, Enqueued};
use super::memory::{self, MemoryOptions, PlainBuffer};
use super::transfer::{self, Reading, Target};
use crate::cl::element::Element;
use crate::cl::error::{About, Error, Result, range_error, type_error};
use crate::cl::memory::create::Contents;
use crate::cl::memory::format::Format;
use crate::cl::memory::image::Request;
use crate::cl::memory::object::ACCESS_FLAGS;
use crate::cl::memory::region::Region;
use crate::cl::memory::{commands, image};
use crate::cl::sys::*;
use crate::node::convert::arguments::{Color, Listener};
use crate::node::convert::choices::{ChannelOrder, ChannelType};
use crate::node::convert::host_data::HostData;
use crate::node::convert::options::{Extends, Options};
use crate::node::convert::value::{Optional, Size, Sizes, Value};
use crate::node::convert::wrapper::Held;
use crate::node::resources::{ContextWrapper, MemoryWrapper, TypedMemory};
use crate::node::runtime::promise::{Pending, Wait};

/// Pixels that kernels read through a sampler. On the host they are packed, row after row. A layer is the last
/// coordinate.
#[napi(js_name = "CLImage")]
pub struct CLImage {
    image: Held<TypedMemory>,
}

/// A new image. The sizes that are given decide its kind.
#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct ImageOptions<'js> {
    pub memory: Extends<MemoryOptions>,
    /// The image's width, in pixels.
    pub width: Size,
    /// The image's height; none for a 1D image.
    pub height: Option<Size>,
    /// The image's depth, for a 3D image.
    pub depth: Option<Size>,
    /// The image's layers, for an array of 1D or 2D images.
    pub layers: Option<Size>,
    /// The image's channels; by default `'rgba'`.
    pub order: Option<ChannelOrder>,
    /// The type of each channel; by default `'unorm-int8'`.
    pub data_type: Option<ChannelType>,
    /// The image's pixels, packed.
    pub data: Option<HostData<'js>>,
    /// A buffer whose memory a 1D or 2D image is to use.
    pub buffer: Option<PlainBuffer<'js>>,
    /// The bytes from one row to the next in `buffer`.
    pub row_pitch: Option<Size>,
}

/// An `ImageData` can be passed as it is, so its further keys are allowed.
#[derive(Options!)]
#[allow(dead_code, reason = "the further keys are ignored")]
pub struct ImageOptionsOrData<'js> {
    pub image: Extends<ImageOptions<'js>>,
    pub color_space: Option<Value<'js>>,
    pub pixel_format: Option<Value<'js>>,
}

/// A part of an image.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct ImagePartOptions<'js> {
    pub command: Extends<CommandOptions<'js>>,
    /// The part's first pixel.
    pub origin: Option<Sizes>,
    /// The part's size; by default all from `origin` on.
    pub region: Option<Sizes>,
}

#[derive(Default, Options!)]
pub struct ImageReadOptions<'js> {
    pub part: Extends<ImagePartOptions<'js>>,
    pub into: Option<HostData<'js>>,
}

/// The options of an image's `fill`.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct ImageFillOptions<'js> {
    pub part: Extends<ImagePartOptions<'js>>,
    /// Whether to return its `CLEvent`.
    pub event: Option<bool>,
}

/// The options of an image's `copyTo`.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct ImageCopyOptions<'js> {
    pub source: Extends<ImageFillOptions<'js>>,
    /// The first pixel to write in an image.
    pub target_origin: Option<Sizes>,
    /// The first element to write in a buffer.
    pub target_offset: Option<Size>,
}

fn part_of(image: &TypedMemory, part: &ImagePartOptions) -> Result<Region> {
    Region::image(&image.memory, Sizes::origin(part.origin.as_ref()), part.region.as_ref().map(Sizes::extent))
}

fn check_size(data: HostData, size: usize) -> Result<()> {
    match data.size()? {
        found if found == size => Ok(()),
        found => Err(range_error!("the pixels take {size} bytes, but the data has {found}")),
    }
}

pub fn create<'js>(context: &ContextWrapper<'js>, options: ImageOptions<'js>) -> Result<MemoryWrapper<'js>> {
    let ImageOptions { width, height, depth, layers, data, row_pitch, .. } = options;
    let format = Format {
        order: options.order.map_or(CL_RGBA, |order| order.0),
        data_type: options.data_type.map_or(CL_UNORM_INT8, |data_type| data_type.0),
    };
    let parent = options.buffer.map(|buffer| buffer.0);
    let buffer = parent
        .as_ref()
        .map(|it| it.of_context(&context.handle).map(|it| it.memory.clone()))
        .transpose()
        .about("buffer")?;
    data.map(|data| data.check_fits(format.element())).transpose().about("data")?;
    let (flags, blank) = match &buffer {
        Some(buffer) if data.is_none() => {
            (options.memory.access.map_or(buffer.flags & ACCESS_FLAGS, |it| it.0), Contents::Undefined)
        }
        None if row_pitch.is_none() => (options.memory.flags(), options.memory.blank()),
        _ => return Err(type_error!("an image takes either data, or a buffer with its rowPitch")),
    };
    let request = Request { format, flags, width, height, depth, layers, buffer, row_pitch };
    let shape = request.shape(context)?;
    data.map(|data| check_size(data, shape.size())).transpose()?;
    let created = memory::allocate(context, shape.size(), data, blank, |contents| {
        image::create(&context.js.scheduler, &context.resource, &request, shape, contents)
    })?;
    // The pixels of an `ImageData` come back in the kind of array that a new `ImageData` needs.
    let is_clamped =
        format.element() == Element::UChar && data.is_some_and(|data| data.element == Element::Clamped);
    let element = if is_clamped { Element::Clamped } else { format.element() };
    memory::wrap(context, |image| CLImage { image }, created, element, parent.map(|it| it.to_unknown()))
}

fn read<'js>(
    this: &MemoryWrapper<'js>,
    ImageReadOptions { part, into }: ImageReadOptions<'js>,
    wait: Wait,
) -> Result<Reading<'js>> {
    transfer::read_region(this, transfer::packed(part_of(this, &part)?), into, &part.command, wait)
}

fn write<'js>(
    this: &MemoryWrapper<'js>,
    data: HostData<'js>,
    part: ImagePartOptions<'js>,
    wait: Wait,
) -> Result<Pending<'js>> {
    let to = part_of(this, &part)?;
    data.check_fits(this.element).about("the data")?;
    check_size(data, to.size())?;
    transfer::write_region(this, transfer::packed(to), data, &part.command, wait)
}

#[napi]
impl CLImage {
    /// The image's pixels, in a new typed array or in `into`.
    #[napi(catch_unwind)]
    pub fn read<'js>(
        &self,
        env: &'js Env,
        options: Optional<ImageReadOptions<'js>>,
    ) -> Result<PromiseRaw<'js, HostData<'js>>> {
        read(&self.image.this(env)?, options.or_default(), Wait::Promise)?.promise()
    }

    /// The same as `read`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn read_sync<'js>(
        &self,
        env: &'js Env,
        options: Optional<ImageReadOptions<'js>>,
    ) -> Result<HostData<'js>> {
        read(&self.image.this(env)?, options.or_default(), Wait::Blocking)?.block()
    }

    /// Writes exactly the pixels of the region, as they are at the call.
    #[napi(catch_unwind)]
    pub fn write<'js>(
        &self,
        env: &'js Env,
        data: HostData<'js>,
        options: Optional<ImagePartOptions<'js>>,
    ) -> Result<PromiseRaw<'js, ()>> {
        write(&self.image.this(env)?, data, options.or_default(), Wait::Promise)?.promise()
    }

    /// The same as `write`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn write_sync<'js>(
        &self,
        env: &'js Env,
        data: HostData<'js>,
        options: Optional<ImagePartOptions<'js>>,
    ) -> Result<()> {
        write(&self.image.this(env)?, data, options.or_default(), Wait::Blocking)?.block()
    }

    /// Sets pixels to red, green, blue and alpha, as a kernel would write them: 0 to 1 for the default format.
    #[napi(catch_unwind)]
    pub fn fill<'js>(
        &self,
        env: &'js Env,
        color: Color,
        options: Optional<ImageFillOptions<'js>>,
    ) -> Result<Enqueued<'js>> {
        let (this, ImageFillOptions { part, event }) = (self.image.this(env)?, options.or_default());
        let shape = this.memory.shape().ok_or_else(|| Error::Internal("an image has no shape".into()))?;
        let (to, color) = (part_of(&this, &part)?, shape.format.color(&color.0).about("the color")?);
        let command = Command::new(&this.memory.context, &part.command)?;
        command.enqueue(&this, event == Some(true), |scheduler, order, track| {
            commands::fill_image(scheduler, order, track, &to, color)
        })
    }

    /// Copies pixels to an image of the same format, or packed to a buffer.
    #[napi(catch_unwind)]
    pub fn copy_to<'js>(
        &self,
        env: &'js Env,
        target: Target<'js>,
        options: Optional<ImageCopyOptions<'js>>,
    ) -> Result<Enqueued<'js>> {
        let (this, target) = (self.image.this(env)?, target.0);
        let ImageCopyOptions { source, target_origin, target_offset } = options.or_default();
        transfer::check_target(&this, &target)?;
        let from = part_of(&this, &source.part)?;
        let to = match (target.memory.shape(), target_origin, target_offset) {
            (Some(_), origin, None) => {
                Region::image(&target.memory, Sizes::origin(origin.as_ref()), Some(from.extent()))
            }
            (None, None, offset) => transfer::bytes_at(&target, offset, from.size()),
            (Some(_), ..) => {
                return Err(type_error!("unknown option 'targetOffset' for an image; give targetOrigin"));
            }
            (None, ..) => {
                return Err(type_error!("unknown option 'targetOrigin' for a buffer; give targetOffset"));
            }
        };
        transfer::copy_region(&this, &from, &to.about("in the target,")?, &source.part.command, source.event)
    }

    /// Calls `listener` once the driver has freed it: after its release and its last command.
    #[napi(catch_unwind)]
    pub fn on_destroy<'js>(&self, env: &'js Env, listener: Listener<'js>) -> Result<()> {
        memory::on_destroy(&self.image.this(env)?, listener)
    }
}
