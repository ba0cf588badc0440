//! The format and the shape of an image.

use crate::cl::element::{Bytes, Element, Number};
use crate::cl::error::{Result, range_error};
use crate::cl::info::names;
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

    pub fn describe(self) -> String {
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
    /// The image's size along each coordinate. Layers are the last coordinate that it has.
    pub extent: [usize; 3],
}

impl Shape {
    pub fn size(&self) -> usize {
        self.extent.iter().fold(self.format.pixel_size(), |size, side| size.saturating_mul(*side))
    }
}
