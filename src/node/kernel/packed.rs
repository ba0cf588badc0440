//! A launch as lib/core/launch.ts packs it into one `Float64Array`.
//!
//! Each Node-API call costs about 30 ns, so reading a range and five arguments through it would double the cost of
//! a launch. JavaScript reads them for almost nothing.

use std::ptr::null_mut;

use napi::bindgen_prelude::FromNapiValue;
use napi::{check_status, sys};

use crate::cl::error::{About, Error, Result};
use crate::cl::kernel::range::Range;
use crate::node::convert::value::to_size;

const MAX_ARGUMENTS: usize = 16;

// The bits of `Head::flags`.
const HAS_LOCAL: u8 = 1;
const HAS_OFFSET: u8 = 2;
const ROUNDS_UP: u8 = 4;
const WANTS_EVENT: u8 = 8;

// The values of `PackedArgument::kind`.
pub const NUMBER: u8 = 0;
pub const WRAPPER: u8 = 1;
pub const LOCAL: u8 = 2;

/// All but the arguments. A wrapper is given by its key in `Slots`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct Head {
    dimensions: f64,
    flags: f64,
    global: [f64; 3],
    local: [f64; 3],
    offset: [f64; 3],
    pub kernel: f64,
    /// 0 for the default queue.
    pub queue: f64,
    pub argument_count: f64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PackedArgument {
    pub kind: f64,
    /// The number, the wrapper's key, or the bytes of local memory.
    pub value: f64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Packed {
    pub head: Head,
    pub arguments: [PackedArgument; MAX_ARGUMENTS],
}

impl FromNapiValue for Packed {
    /// This takes one Node-API call, where napi-rs's `Float64ArraySlice` takes several.
    unsafe fn from_napi_value(env: sys::napi_env, raw: sys::napi_value) -> napi::Result<Self> {
        let (mut kind, mut length, mut start) = (-1, 0, null_mut());
        // SAFETY: each pointer is null or to a local. For a value that is no typed array, the call fails.
        check_status!(unsafe {
            sys::napi_get_typedarray_info(
                env,
                raw,
                &raw mut kind,
                &raw mut length,
                &raw mut start,
                null_mut(),
                null_mut(),
            )
        })?;
        if kind != sys::TypedarrayType::float64_array || length * size_of::<f64>() != size_of::<Self>() {
            return Err(Error::Internal("a launch is packed wrongly".into()).into());
        }
        // SAFETY: the array has the size of `Self`, which consists of floats alone, and any bits make a float.
        Ok(unsafe { start.cast::<Self>().read_unaligned() })
    }
}

impl Head {
    fn has(&self, flag: u8) -> bool {
        self.flags as u8 & flag != 0
    }

    pub fn wants_event(&self) -> bool {
        self.has(WANTS_EVENT)
    }

    pub fn range(&self) -> Result<Range> {
        let sizes =
            |name, [x, y, z]: [f64; 3]| (|| Ok([to_size(x)?, to_size(y)?, to_size(z)?]))().about(name);
        Ok(Range {
            dimensions: (self.dimensions as usize).clamp(1, 3),
            global: sizes("global", self.global)?,
            local: self.has(HAS_LOCAL).then(|| sizes("local", self.local)).transpose()?,
            offset: self.has(HAS_OFFSET).then(|| sizes("offset", self.offset)).transpose()?,
            round_up: self.has(ROUNDS_UP),
        })
    }
}
