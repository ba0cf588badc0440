//! Images: their formats, their shapes, and making them.

use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use super::{Contents, Memory, Source, Storage, create};
use crate::cl::context::Context;
use crate::cl::driver::{self, call, create};
use crate::cl::element::{Bytes, Element, Number};
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::exec::Scheduler;
use crate::cl::handle::{Handle, Kind};
use crate::cl::host_heap;
use crate::cl::info::{Capable, Subject, names};
use crate::cl::platform::Described;
use crate::cl::sys::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
}

impl Format {
    /// The type of host data, and whether one element holds a whole pixel.
    fn storage(self) -> (Element, bool) {
        match self.data_type {
            CL_SNORM_INT8 | CL_SIGNED_INT8 => (Element::Char, false),
            CL_SNORM_INT16 | CL_SIGNED_INT16 => (Element::Short, false),
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => (Element::UShort, false),
            CL_SIGNED_INT32 => (Element::Int, false),
            CL_UNSIGNED_INT32 => (Element::UInt, false),
            CL_FLOAT => (Element::Float, false),
            CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => (Element::UShort, true),
            CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => (Element::UInt, true),
            _ => (Element::UChar, false),
        }
    }

    pub fn element(self) -> Element {
        self.storage().0
    }

    #[allow(non_upper_case_globals, reason = "OpenCL spells them so")]
    pub fn pixel_size(self) -> usize {
        let channels = match self.order {
            _ if self.storage().1 => 1,
            CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => 1,
            CL_RG | CL_RA | CL_Rx => 2,
            CL_RGB | CL_sRGB | CL_RGx => 3,
            _ => 4,
        };
        channels * self.element().size()
    }

    /// Red, green, blue and alpha as `clEnqueueFillImage` takes them.
    pub fn color(self, channels: &[Number]) -> Result<[u8; 16]> {
        let (exact, wide) = match self.data_type {
            CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32 => (self.element(), Element::Int),
            CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 | CL_UNSIGNED_INT32 => (self.element(), Element::UInt),
            _ => (Element::Float, Element::Float),
        };
        let low = match self.data_type {
            CL_SNORM_INT8 | CL_SNORM_INT16 => Some(-1.0),
            CL_FLOAT | CL_HALF_FLOAT => None,
            _ => (wide == Element::Float).then_some(0.0),
        };
        let mut bytes = Bytes::new();
        for channel in channels {
            if let (Some(low), Number::Float(value)) = (low, channel)
                && !(low..=1.0).contains(value)
            {
                return Err(range_error!(
                    "needs numbers from {low} to 1 for a normalized image, got {channel}"
                ));
            }
            exact.pack(*channel, &mut Bytes::new())?;
            wide.pack(*channel, &mut bytes)?;
        }
        bytes
            .as_slice()
            .try_into()
            .map_err(|_| range_error!("needs 4 numbers (red, green, blue, alpha), got {}", channels.len()))
    }

    fn describe(self) -> String {
        format!(
            "{}/{}",
            names::CHANNEL_ORDER.name(self.order.into()),
            names::CHANNEL_TYPE.name(self.data_type.into())
        )
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: cl_mem_object_type,
    pub format: Format,
    /// Its size along each coordinate. Layers are the last coordinate that it has.
    pub extent: [usize; 3],
}

pub struct Request {
    pub format: Format,
    pub flags: cl_mem_flags,
    pub width: usize,
    pub height: Option<usize>,
    pub depth: Option<usize>,
    pub layers: Option<usize>,
    /// A buffer whose memory it is to use, and the bytes from row to row there.
    pub buffer: Option<(Rc<Memory>, Option<usize>)>,
}

pub(super) fn require_images(context: &Context) -> Result<()> {
    context.require("images", |device| Ok(device.number(CL_DEVICE_IMAGE_SUPPORT)? != 0))
}

pub fn formats(context: &Context, flags: cl_mem_flags, kind: cl_mem_object_type) -> Result<Vec<Format>> {
    if context.least(CL_DEVICE_IMAGE_SUPPORT)? == 0 {
        return Ok(Vec::new());
    }
    let ask = |room, out: *mut [cl_uint; 2], count| {
        call!(clGetSupportedImageFormats(context.handle.raw(), flags, kind, room, out.cast(), count))
    };
    Ok(driver::fetch([0; 2], ask)?
        .into_iter()
        .map(|[order, data_type]| Format { order, data_type })
        .collect())
}

impl Request {
    pub fn shape(&self, context: &Context) -> Result<Shape> {
        const WIDTH: cl_uint = CL_DEVICE_IMAGE2D_MAX_WIDTH;
        const HEIGHT: cl_uint = CL_DEVICE_IMAGE2D_MAX_HEIGHT;
        const LAYERS: cl_uint = CL_DEVICE_IMAGE_MAX_ARRAY_SIZE;
        require_images(context)?;
        let width = |limit| ("width", self.width, limit);
        let (kind, sizes) = match (self.height, self.depth, self.layers, self.buffer.is_some()) {
            (None, None, None, false) => (CL_MEM_OBJECT_IMAGE1D, vec![width(WIDTH)]),
            (None, None, None, true) => {
                (CL_MEM_OBJECT_IMAGE1D_BUFFER, vec![width(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)])
            }
            (None, None, Some(n), false) => {
                (CL_MEM_OBJECT_IMAGE1D_ARRAY, vec![width(WIDTH), ("layers", n, LAYERS)])
            }
            (Some(h), None, None, _) => (CL_MEM_OBJECT_IMAGE2D, vec![width(WIDTH), ("height", h, HEIGHT)]),
            (Some(h), None, Some(n), false) => (
                CL_MEM_OBJECT_IMAGE2D_ARRAY,
                vec![width(WIDTH), ("height", h, HEIGHT), ("layers", n, LAYERS)],
            ),
            (Some(h), Some(d), None, false) => {
                let (height, depth) =
                    (("height", h, CL_DEVICE_IMAGE3D_MAX_HEIGHT), ("depth", d, CL_DEVICE_IMAGE3D_MAX_DEPTH));
                (CL_MEM_OBJECT_IMAGE3D, vec![width(CL_DEVICE_IMAGE3D_MAX_WIDTH), height, depth])
            }
            (.., true) => return Err(type_error!("an image over a buffer has no depth or layers")),
            _ => return Err(type_error!("an image with a depth needs a height, and cannot have layers")),
        };
        let mut extent = [1; 3];
        for (place, (name, size, limit)) in extent.iter_mut().zip(sizes) {
            let limit = context.least(limit)?;
            if !(1..=limit).contains(&size) {
                return Err(range_error!(
                    "an image's {name} must be from 1 to {limit} on {}, got {size}",
                    context.device.name()?
                ));
            }
            *place = size;
        }
        let offered = formats(context, self.flags, kind)?;
        if !offered.contains(&self.format) {
            let (name, kind) = (context.device.name()?, names::MEM_TYPE.name(kind.into()));
            let alike = offered
                .iter()
                .filter(|it| it.data_type == self.format.data_type || it.order == self.format.order);
            let alike = alike.map(|it| it.describe()).collect::<Vec<_>>().join(", ");
            return Err(Error::Unsupported(format!(
                "{name} does not support the {kind} format {}. Its nearest formats are: {alike}. context.getImageFormats() lists all",
                self.format.describe(),
            )));
        }
        Ok(Shape { kind, format: self.format, extent })
    }

    /// The row pitch of an image over a buffer, after checking that the buffer suits.
    fn check_buffer(
        &self,
        context: &Context,
        shape: &Shape,
        buffer: &Memory,
        pitch: Option<usize>,
    ) -> Result<usize> {
        let (pixel, [width, height, _]) = (self.format.pixel_size(), shape.extent);
        let pitch = pitch.unwrap_or(width * pixel);
        if shape.kind == CL_MEM_OBJECT_IMAGE2D {
            context.require("2D images over a buffer", |device| {
                Ok(device.has_extension("cl_khr_image2d_from_buffer")?
                    || (20..30).contains(&device.version()?))
            })?;
            let unit = context.device.number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT)?.max(1) as usize * pixel;
            if pitch < width * pixel || !pitch.is_multiple_of(unit) {
                return Err(range_error!(
                    "rowPitch must hold a row and be a multiple of {unit} bytes, got {pitch}"
                ));
            }
        }
        match pitch.max(width * pixel).saturating_mul(height) {
            needed if needed > buffer.size => {
                Err(range_error!("the image needs {needed} bytes, but the buffer has {}", buffer.size))
            }
            _ => Ok(if shape.kind == CL_MEM_OBJECT_IMAGE2D { pitch } else { 0 }),
        }
    }
}

impl Shape {
    pub fn size(&self) -> usize {
        self.extent.iter().fold(self.format.pixel_size(), |size, side| size.saturating_mul(*side))
    }
}

impl Memory {
    pub fn new_image(
        scheduler: &Scheduler,
        context: &Rc<Context>,
        request: &Request,
        shape: Shape,
        contents: Contents,
    ) -> Result<Rc<Self>> {
        let (size, flags) = (shape.size(), request.flags);
        let (source, buffer, pitch) = match &request.buffer {
            Some((buffer, pitch)) => (
                Source::Within(buffer.clone(), 0),
                buffer.raw(),
                request.check_buffer(context, &shape, buffer, *pitch)?,
            ),
            None => (Source::Own(context.charge(size)?), null_mut(), 0),
        };
        let format = cl_image_format {
            image_channel_order: shape.format.order,
            image_channel_data_type: shape.format.data_type,
        };
        let description = cl_image_desc {
            image_type: shape.kind,
            image_width: request.width,
            image_height: request.height.unwrap_or(0),
            image_depth: request.depth.unwrap_or(0),
            image_array_size: request.layers.unwrap_or(0),
            image_row_pitch: pitch,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        };
        let (copy_flag, data) = match contents {
            Contents::Data(span) => {
                host_heap::check_initial_data(size)?;
                (CL_MEM_COPY_HOST_PTR, span.at(0, size)?.cast())
            }
            _ => (0, null_mut()),
        };
        let made = create!(clCreateImage(
            context.handle.raw(),
            flags | copy_flag,
            &raw const format,
            &raw const description,
            data
        ));
        let (handle, flags) = match (&request.buffer, made) {
            (Some(_), Err(error)) if error.status() == Some(CL_INVALID_OPERATION) => {
                return context.device.require(false, "images over a buffer").and(Err(error));
            }
            (Some((buffer, _)), made) => {
                (Arc::new(Handle::new(made?, Kind::Memory, buffer.keep())), buffer.flags)
            }
            (None, made) => (create::handle(context, made?), flags),
        };
        // Transfers are sized by our pixel. Oclgrind leaves out the padding of `rx` and `rgx`.
        let pixel = Subject::Image(handle.raw()).scalar::<8>(CL_IMAGE_ELEMENT_SIZE)?;
        let feature = format!("the format {} with its usual pixel size", shape.format.describe());
        context.device.require(pixel == shape.format.pixel_size() as u64, &feature)?;
        let memory = Self::new(context, Storage::Image(handle, shape), size, flags, source);
        if matches!(contents, Contents::Zeros) {
            memory.prepare(scheduler, contents)?;
        }
        Ok(memory)
    }
}
