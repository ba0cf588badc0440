//! A launch as lib/core/launch.ts packs it into one `Float64Array`.
//!
//! Each Node-API call costs about 30 ns, so reading a range and five arguments through it would double the cost of
//! a launch. JavaScript reads them for almost nothing.

use std::ptr::null_mut;

use napi::bindgen_prelude::FromNapiValue;
use napi::{check_status, sys};

use crate::cl::error::{About, Error, Result};
use crate::cl::kernel::pace::Cost;
use crate::cl::kernel::range::Range;
use crate::node::convert::value::to_size;

const MAX_ARGUMENTS: usize = 32;

// The bits of `Head::flags`.
const HAS_LOCAL: u8 = 1;
const HAS_OFFSET: u8 = 2;
const ROUNDS_UP: u8 = 4;
const WANTS_EVENT: u8 = 8;
const MAY_SPLIT: u8 = 16;

// The values of `PackedArgument::kind`.
pub const NUMBER: u8 = 0;
pub const WRAPPER: u8 = 1;
pub const LOCAL: u8 = 2;
pub const NULL: u8 = 3;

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

impl Packed {
    /// Takes the array's buffer, about which Node-API answers 50 ns sooner than about the array.
    ///
    /// # Safety
    /// `raw` is a value of `env`, and no JavaScript runs while the result is in use.
    pub unsafe fn within<'a>(env: sys::napi_env, raw: sys::napi_value) -> Result<&'a Self> {
        let (mut size, mut start) = (0, null_mut());
        // SAFETY: both pointers are to locals. For a value that is no array buffer, the call fails.
        check_status!(unsafe { sys::napi_get_arraybuffer_info(env, raw, &raw mut start, &raw mut size) })?;
        if size != size_of::<Self>() || !start.cast::<Self>().is_aligned() {
            return Err(Error::Internal("a launch is packed wrongly".into()));
        }
        // SAFETY: the buffer has the size and alignment of `Self`, which consists of floats alone. It is not
        // shared, so only JavaScript on this thread could change it.
        Ok(unsafe { &*start.cast::<Self>() })
    }
}

impl FromNapiValue for Packed {
    unsafe fn from_napi_value(env: sys::napi_env, raw: sys::napi_value) -> napi::Result<Self> {
        // SAFETY: the caller's promise, and the result is copied at once.
        Ok(*unsafe { Self::within(env, raw) }?)
    }
}

impl Head {
    fn has(&self, flag: u8) -> bool {
        self.flags as u8 & flag != 0
    }

    pub fn wants_event(&self) -> bool {
        self.has(WANTS_EVENT)
    }

    /// `own` is the cost of a kernel whose launches may all run in pieces.
    pub fn cost(&self, own: Cost) -> Cost {
        if self.has(MAY_SPLIT) { Cost::Unknown } else { own }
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
