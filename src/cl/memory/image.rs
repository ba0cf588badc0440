//! Making images.

use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use opencl3::memory::{ClMem, Image};

use super::create::{self, Contents};
use super::format::{Format, Shape};
use super::object::{Backing, Memory, Storage};
use crate::cl::context::Context;
use crate::cl::driver::call;
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::host::heap;
use crate::cl::info::names;
use crate::cl::info::row::Capable;
use crate::cl::owned::{KeepAlive, Owned};
use crate::cl::raw;
use crate::cl::sys::*;

pub struct Request {
    pub format: Format,
    pub flags: cl_mem_flags,
    pub width: usize,
    pub height: Option<usize>,
    pub depth: Option<usize>,
    pub layers: Option<usize>,
    /// A buffer whose memory the image is to use, and the bytes from row to row there.
    pub buffer: Option<Rc<Memory>>,
    pub row_pitch: Option<usize>,
}

pub(super) fn require_images(context: &Context) -> Result<()> {
    context.require("images", |device| Ok(device.number(CL_DEVICE_IMAGE_SUPPORT)? != 0))
}

pub fn formats(context: &Context, flags: cl_mem_flags, kind: cl_mem_object_type) -> Result<Vec<Format>> {
    if context.least(CL_DEVICE_IMAGE_SUPPORT)? == 0 {
        return Ok(Vec::new());
    }
    let pairs = raw::image_formats(&context.handle, flags, kind)?;
    Ok(pairs.into_iter().map(|[order, data_type]| Format { order, data_type }).collect())
}

impl Request {
    /// The kind and the size of the image, after checking them and the format against the devices.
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
                    context.device.product_name()?
                ));
            }
            *place = size;
        }
        let offered = formats(context, self.flags, kind)?;
        if !offered.contains(&self.format) {
            let (name, kind) = (context.device.product_name()?, names::MEM_TYPE.name(kind.into()));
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
    fn row_pitch(&self, context: &Context, shape: &Shape, buffer: &Memory) -> Result<usize> {
        let (pixel, [width, height, _]) = (self.format.pixel_size(), shape.extent);
        let pitch = self.row_pitch.unwrap_or(width * pixel);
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

/// Makes the image that `request` describes. `shape` is the request's own.
pub fn create(
    scheduler: &Scheduler,
    context: &Rc<Context>,
    request: &Request,
    shape: Shape,
    contents: Contents,
) -> Result<Rc<Memory>> {
    let size = shape.size();
    let mut description = cl_image_desc {
        image_type: shape.kind,
        image_width: request.width,
        image_height: request.height.unwrap_or(0),
        image_depth: request.depth.unwrap_or(0),
        image_array_size: request.layers.unwrap_or(0),
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    let (backing, parent, flags): (_, KeepAlive, _) =
        match request.buffer.as_ref().map(|it| (it, &it.storage)) {
            Some((buffer, Storage::Buffer(handle))) => {
                (description.buffer, description.image_row_pitch) =
                    (handle.get(), request.row_pitch(context, &shape, buffer)?);
                (Backing::Within { parent: buffer.clone(), offset: 0 }, handle.clone(), buffer.flags)
            }
            Some(_) => return Err(type_error!("an image can only use the memory of a plain buffer")),
            None => (Backing::Own { _charge: context.charge(size)? }, context.handle.clone(), request.flags),
        };
    let Format { order, data_type } = shape.format;
    let format = cl_image_format { image_channel_order: order, image_channel_data_type: data_type };
    let (copy_flag, data) = match contents {
        Contents::Data(span) => {
            heap::check_initial_data(size)?;
            (CL_MEM_COPY_HOST_PTR, span.part(0, size)?.start().cast())
        }
        _ => (0, null_mut()),
    };
    // SAFETY: `data` is null or has all the pixels, which the driver copies before it returns. The
    // specification fixes the size of a pixel; the one driver that differs (see below) uses less.
    let created = call!(clCreateImage, unsafe {
        Image::create(
            &context.handle,
            request.flags | copy_flag,
            &raw const format,
            &raw const description,
            data,
        )
    });
    if request.buffer.is_some()
        && created.as_ref().is_err_and(|error| error.status() == Some(CL_INVALID_OPERATION))
    {
        context.device.require(false, "images over a buffer")?;
    }
    let handle = Arc::new(Owned::new(created?, parent));
    // Transfers are sized by our own size of a pixel, and Oclgrind leaves out the padding of `rx` and `rgx`.
    let has_usual_pixels = call!(clGetImageInfo, handle.element_size())? == shape.format.pixel_size();
    context.device.require(
        has_usual_pixels,
        &format!("the format {} with its usual pixel size", shape.format.describe()),
    )?;
    let memory = Memory::new(context, Storage::Image(handle, shape), size, flags, backing);
    if matches!(contents, Contents::Zeros) {
        create::write_first_contents(scheduler, &memory, contents)?;
    }
    Ok(memory)
}
