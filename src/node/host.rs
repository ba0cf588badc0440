//! The one place where a JavaScript value becomes a pointer.
//!
//! A getter can detach or shrink an array, so the pointer is taken after all other arguments are read,
//! and taken again whenever JavaScript may have run.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use napi::sys;

use super::js::{Js, Ref, Type, Value, ask, napi};
use crate::cl::element::Element::{self, *};
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::transfer::{Pinned, Span, Target};

/// In the order of Node-API's numbers. A later one is `Float16Array`.
const ELEMENTS: [Element; 11] = [Char, UChar, Clamped, Short, UShort, Int, UInt, Float, Double, Long, ULong];
const NO_EXTERNAL_BUFFERS: sys::napi_status = 22;

/// A typed array, `DataView` or `ArrayBuffer`.
#[derive(Clone, Copy)]
pub struct HostData {
    pub value: Value,
    pub element: Element,
    pub is_typed: bool,
}

impl HostData {
    /// Runs no JavaScript, and so does not know a bare `SharedArrayBuffer`.
    pub fn view(value: Value) -> Result<Option<Self>> {
        let js = value.js;
        if ask!(js, false, napi_is_typedarray(value.raw))? {
            let mut kind = -1;
            napi!(
                js,
                napi_get_typedarray_info(
                    value.raw,
                    &raw mut kind,
                    null_mut(),
                    null_mut(),
                    null_mut(),
                    null_mut()
                )
            )?;
            return Ok(Some(Self {
                value,
                element: ELEMENTS.get(kind as usize).copied().unwrap_or(Half),
                is_typed: true,
            }));
        }
        let is_bytes =
            ask!(js, false, napi_is_dataview(value.raw))? || ask!(js, false, napi_is_arraybuffer(value.raw))?;
        Ok(is_bytes.then_some(Self { value, element: UChar, is_typed: false }))
    }

    pub fn parse(value: Value) -> Result<Option<Self>> {
        match Self::view(value)? {
            None if value.is(Type::Object) => Self::view(value.js.hook(c"viewShared", &[value])?),
            found => Ok(found),
        }
    }

    pub fn new(value: Value) -> Result<Self> {
        Self::parse(value)?.ok_or_else(|| value.mismatch("a typed array, DataView or ArrayBuffer"))
    }

    pub fn describe(self) -> String {
        let name = if self.is_typed { self.element.array_name() } else { "DataView or ArrayBuffer" };
        format!("{} {name}", if name.starts_with('I') { "an" } else { "a" })
    }

    /// Fails unless it may stand for elements of type `wanted`.
    pub fn check_fits(self, wanted: Element) -> Result<Self> {
        if wanted.is_bytes() || self.element.fits(wanted) {
            return Ok(self);
        }
        Err(type_error!("needs a {} or bytes, got {}", wanted.array_name(), self.describe()))
    }

    /// Its memory, until JavaScript next runs.
    pub fn span(self) -> Result<Span> {
        let Value { js, raw } = self.value;
        let (mut length, mut start, mut buffer) = (0, null_mut::<c_void>(), raw);
        if self.is_typed {
            napi!(
                js,
                napi_get_typedarray_info(
                    raw,
                    null_mut(),
                    &raw mut length,
                    &raw mut start,
                    &raw mut buffer,
                    null_mut()
                )
            )?;
        } else if ask!(js, false, napi_is_dataview(raw))? {
            napi!(
                js,
                napi_get_dataview_info(raw, &raw mut length, &raw mut start, &raw mut buffer, null_mut())
            )?;
        } else {
            napi!(js, napi_get_arraybuffer_info(raw, &raw mut start, &raw mut length))?;
        }
        if length == 0 && ask!(js, false, napi_is_detached_arraybuffer(buffer)).unwrap_or(false) {
            return Err(type_error!("the array is detached: its memory was transferred or unmapped"));
        }
        // SAFETY: the engine's own pointer and length, which hold until JavaScript runs; callers use the span before that.
        Ok(unsafe { Span::new(start.cast(), length * self.element.size()) })
    }

    pub fn size(self) -> Result<usize> {
        Ok(self.span()?.len())
    }

    pub fn length(self) -> Result<usize> {
        Ok(self.size()? / self.element.size())
    }

    /// A copy of at most `limit` bytes.
    pub fn to_vec(self, limit: usize) -> Result<Vec<u8>> {
        match self.span()? {
            span if span.len() > limit => {
                Err(range_error!("takes at most {limit} bytes, got {}", span.len()))
            }
            span => Ok(span.to_vec()),
        }
    }

    /// The first `N` numbers of a `Float64Array`.
    pub fn floats<const N: usize>(value: Value) -> Result<[f64; N]> {
        let (mut kind, mut length, mut start) = (-1, 0, null_mut());
        napi!(
            value.js,
            napi_get_typedarray_info(
                value.raw,
                &raw mut kind,
                &raw mut length,
                &raw mut start,
                null_mut(),
                null_mut()
            )
        )?;
        let size = length * ELEMENTS.get(kind as usize).map_or(0, |element| element.size());
        // SAFETY: as in `span`.
        let start = unsafe { Span::new(start.cast(), size) }.at(0, size_of::<[f64; N]>())?;
        // SAFETY: `at` checked the length, and any bits make a float.
        Ok(unsafe { start.cast::<[f64; N]>().read_unaligned() })
    }

    /// Keeps it alive for a read.
    pub fn target(self) -> Result<Target> {
        let (held, Self { element, is_typed, .. }) = (Ref::strong(self.value)?, self);
        Ok(Rc::new(move || Self { value: held.value()?, element, is_typed }.span()))
    }

    /// Made by its constructor, which throws where Node-API would abort.
    pub fn allocate(js: Js, element: Element, length: usize) -> Result<Self> {
        Self::new(js.hook(c"allocate", &[js.global(element.array_name())?, js.size(length)?])?)
    }
}

impl Value {
    /// The element type of a typed array's constructor. Names are compared, so that any realm's will do.
    pub fn element(self) -> Result<Element> {
        let name = if self.is(Type::Function) {
            self.get(c"name")?.text().unwrap_or_default()
        } else {
            String::new()
        };
        let element = if name == "Buffer" { Some(UChar) } else { Element::from_array_name(&name) };
        element.ok_or_else(|| self.mismatch("a typed array's constructor, such as Float32Array"))
    }
}

pub fn from_bytes(js: Js, bytes: &[u8]) -> Result<Value> {
    let array = HostData::allocate(js, UChar, bytes.len())?;
    let start = array.span()?.at(0, bytes.len())?;
    if !bytes.is_empty() {
        // SAFETY: `at` checked the length, and no JavaScript has run since.
        unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    Ok(array.value)
}

/// Whether the runtime is known to refuse array buffers over memory outside its own heap.
pub fn refuses_external_memory(js: Js) -> Result<bool> {
    Ok(std::env::var_os("OPENCL_NAPI_NO_EXTERNAL_BUFFERS").is_some()
        || js.hooks()?.get(c"isElectron")?.flag()?)
}

/// A typed array over pinned memory, or `None` where the runtime forbids external memory.
pub fn from_pinned(js: Js, element: Element, pinned: Arc<Pinned>) -> Result<Option<Value>> {
    unsafe extern "C" fn finalize(_env: sys::napi_env, _data: *mut c_void, pinned: *mut c_void) {
        // SAFETY: the count that `from_pinned` gave to the array buffer, which is finalized once.
        drop(unsafe { Arc::from_raw(pinned.cast::<Pinned>()) });
    }
    let (start, size) = (pinned.span.address() as *mut c_void, pinned.span.len());
    let (owner, mut buffer) = (Arc::into_raw(pinned).cast_mut().cast(), null_mut());
    // SAFETY: the memory lives until the finalizer runs, wherever the array buffer is transferred to.
    let status = unsafe {
        sys::napi_create_external_arraybuffer(js.env(), start, size, Some(finalize), owner, &raw mut buffer)
    };
    if status == NO_EXTERNAL_BUFFERS {
        // SAFETY: with this status the runtime has not taken the finalizer on.
        unsafe { finalize(js.env(), start, owner) };
        return Ok(None);
    }
    js.check(status, "napi_create_external_arraybuffer")?;
    js.global(element.array_name())?.construct(&[js.value(buffer)]).map(Some)
}
