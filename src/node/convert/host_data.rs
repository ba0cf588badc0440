//! The host-memory boundary: the one place where a JavaScript value becomes a pointer.
//!
//! Any JavaScript, even a getter on a later argument, can detach or shrink an array. So no pointer is kept: it is
//! taken just before the core needs it, and taken again whenever JavaScript may have run.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use napi::bindgen_prelude::{FromNapiValue, Function, Object, Unknown};
use napi::{JsValue, ValueType, check_status, sys};

use super::value::{FromJs, Value, from_napi_value, typed_array_info};
use crate::cl::element::Element;
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::host::span::{ReadTarget, Span};
use crate::cl::host::staging::Pinned;
use crate::node::runtime::reference::Reference;
use crate::node::runtime::state::Js;

/// Where the bytes of a typed array, `DataView` or `ArrayBuffer` are at this moment.
struct Location {
    start: *mut u8,
    size: usize,
    is_detached: bool,
}

/// The type of a typed array's elements. All other host data consists of bytes.
fn element_of(value: Value) -> Result<Element> {
    let Some(array) = typed_array_info(value.unknown)? else { return Ok(Element::UChar) };
    if let Some(element) = array.element {
        return Ok(element);
    }
    match value.js.call(|host| &host.brand_of, value.unknown)?.as_str() {
        "Float16Array" => Ok(Element::Half),
        name => {
            Err(type_error!("is a {name}, which is a kind of typed array that this version does not know"))
        }
    }
}

/// `element` is what `element_of` gave for this value.
fn locate(value: Unknown, element: Element) -> Result<Option<Location>> {
    let (env, raw) = (value.value().env, value.raw());
    let (mut start, mut size, mut buffer) = (null_mut::<c_void>(), 0, raw);
    if let Some(array) = typed_array_info(value)? {
        (start, size, buffer) = (array.start.cast(), array.length * element.size(), array.buffer.raw());
    } else if value.is_dataview()? {
        // SAFETY: the value is a `DataView`, and each pointer is null or to a local.
        check_status!(unsafe {
            sys::napi_get_dataview_info(env, raw, &raw mut size, &raw mut start, &raw mut buffer, null_mut())
        })?;
    } else if value.is_arraybuffer()? {
        // SAFETY: the value is an `ArrayBuffer`, and each pointer is to a local.
        check_status!(unsafe { sys::napi_get_arraybuffer_info(env, raw, &raw mut start, &raw mut size) })?;
    } else {
        return Ok(None);
    }
    let mut is_detached = false;
    if size == 0 {
        // SAFETY: the pointer is to a local. A failure, as for shared memory, leaves it false.
        unsafe { sys::napi_is_detached_arraybuffer(env, buffer, &raw mut is_detached) };
    }
    Ok(Some(Location { start: start.cast(), size, is_detached }))
}

fn detached() -> Error {
    type_error!("the array is detached: its memory was transferred or unmapped")
}

/// # Safety
/// `location` was found just now, and no JavaScript runs while the span is in use.
unsafe fn span_at<'a>(location: Option<Location>) -> Result<Span<'a>> {
    let Location { start, size, .. } = location.filter(|it| !it.is_detached).ok_or_else(detached)?;
    // SAFETY: these are the engine's own pointer and length, which only JavaScript can change.
    Ok(unsafe { Span::new(start, size) })
}

/// A typed array, `DataView`, `ArrayBuffer` or `SharedArrayBuffer`.
#[derive(Clone, Copy)]
pub struct HostData<'js> {
    /// What the caller gave.
    pub value: Value<'js>,
    pub element: Element,
    /// The same as `value`, except for a bare `SharedArrayBuffer`, which Node-API can read only through a view.
    view: Unknown<'js>,
    /// `None` if it was detached when it was given.
    size: Option<usize>,
}

impl<'js> FromJs<'js> for HostData<'js> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        Self::try_from_js(value)?.ok_or_else(|| value.mismatch("a typed array, DataView or ArrayBuffer"))
    }
}

from_napi_value!(HostData<'js>, about "the data");

impl<'js> HostData<'js> {
    pub fn try_from_js(value: Value<'js>) -> Result<Option<Self>> {
        let element = element_of(value)?;
        let (mut view, mut location) = (value.unknown, locate(value.unknown, element)?);
        if location.is_none() && value.is(ValueType::Object) {
            view = value.js.call(|host| &host.view_shared, value.unknown)?;
            location = locate(view, element)?;
        }
        Ok(location.map(|it| Self { value, element, view, size: (!it.is_detached).then_some(it.size) }))
    }

    pub fn allocate(js: Js<'js>, element: Element, length: usize) -> Result<Self> {
        Value::new(js, js.call(|host| &host.allocate, (element.array_name().to_owned(), length as f64))?).to()
    }

    /// The data's size in bytes when it was given.
    pub fn size(self) -> Result<usize> {
        self.size.ok_or_else(detached)
    }

    /// Fails unless it may stand for elements of the type `wanted`.
    pub fn check_fits(self, wanted: Element) -> Result<()> {
        if wanted.is_bytes() || self.element.fits(wanted) {
            return Ok(());
        }
        Err(self.value.mismatch(&format!("a {} or bytes", wanted.array_name())))
    }

    /// The data's memory as it is now.
    ///
    /// # Safety
    /// No JavaScript runs while the span is in use. The core never runs any.
    pub unsafe fn span(self) -> Result<Span<'js>> {
        // SAFETY: the caller's promise.
        unsafe { span_at(locate(self.view, self.element)?) }
    }

    /// The range of addresses that it has now, for comparing with another's.
    pub fn addresses(self) -> Result<std::ops::Range<usize>> {
        // SAFETY: the span is not kept.
        let span = unsafe { self.span() }?;
        Ok(span.start() as usize..span.start() as usize + span.len())
    }

    /// A copy of its bytes, of which it may have at most `limit`.
    pub fn to_vec(self, limit: usize) -> Result<Vec<u8>> {
        // SAFETY: the span is only copied.
        match unsafe { self.span() }? {
            span if span.len() > limit => {
                Err(range_error!("takes at most {limit} bytes, got {}", span.len()))
            }
            span => Ok(span.to_vec()),
        }
    }

    /// Keeps it alive for a read that ends after this call.
    pub fn read_target(self) -> Result<Rc<dyn ReadTarget>> {
        let array = Reference::strong(Value::new(self.value.js, self.view).object())?;
        Ok(Rc::new(KeptArray { array, element: self.element }))
    }

    /// A new `Uint8Array` with a copy of `bytes`.
    pub fn from_bytes(js: Js<'js>, bytes: &[u8]) -> Result<Self> {
        let array = Self::allocate(js, Element::UChar, bytes.len())?;
        // SAFETY: the span is only written to, below.
        let start = unsafe { array.span() }?.part(0, bytes.len())?.start();
        if !bytes.is_empty() {
            // SAFETY: `part` checked the length, and the array is new.
            unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(array)
    }
}

struct KeptArray {
    array: Reference,
    element: Element,
}

impl ReadTarget for KeptArray {
    unsafe fn span(&self) -> Result<Span<'_>> {
        let element = self.element;
        let location = self
            .array
            .peek(move |array| array.map_or(Ok(None), |array| locate(array.to_unknown(), element)))??;
        // SAFETY: the reference keeps the array alive, and the caller promises that no JavaScript runs.
        unsafe { span_at(location) }
    }
}

/// A typed array's constructor, such as `Float32Array`.
#[derive(Clone, Copy)]
pub struct ArrayType(pub Element);

impl FromJs<'_> for ArrayType {
    /// The constructor is known by its name, so that one from any realm will do.
    fn from_js(value: Value) -> Result<Self> {
        let name = if value.is(ValueType::Function) {
            value.get(c"name")?.to().unwrap_or_default()
        } else {
            String::new()
        };
        let element = if name == "Buffer" { Some(Element::UChar) } else { Element::from_array_name(&name) };
        element.map(Self).ok_or_else(|| value.mismatch("a typed array's constructor, such as Float32Array"))
    }
}

from_napi_value!(ArrayType, about "the type");

impl ArrayType {
    pub fn constructor(self, js: Js<'_>) -> Result<Unknown<'_>> {
        js.call(|host| &host.array_type, self.0.array_name().to_owned())
    }
}

/// Whether the runtime is known to refuse array buffers over memory outside its own heap.
pub fn refuses_external_memory(js: Js) -> bool {
    js.host().is_electron || std::env::var_os("OPENCL_NAPI_NO_EXTERNAL_BUFFERS").is_some()
}

/// # Safety
/// `pinned` came from `Arc::into_raw` in `array_over`, and this is called once for it.
unsafe extern "C" fn unpin(_env: sys::napi_env, _data: *mut c_void, pinned: *mut c_void) {
    // SAFETY: the caller's promise.
    drop(unsafe { Arc::from_raw(pinned.cast::<Pinned>()) });
}

/// A typed array over pinned memory, or `None` if the runtime forbids external memory. In that case napi-rs would
/// silently give a copy.
#[allow(clippy::disallowed_methods, reason = "both values belong to the running call")]
pub fn array_over(js: Js<'_>, array_type: ArrayType, pinned: Arc<Pinned>) -> Result<Option<Unknown<'_>>> {
    let (env, start, size) = (js.env().raw(), pinned.span().start().cast(), pinned.span().len());
    let (owner, mut buffer) = (Arc::into_raw(pinned).cast_mut().cast(), null_mut());
    // SAFETY: the memory lives until the finalizer runs, and `confine` keeps it from leaving this thread.
    let status = unsafe {
        sys::napi_create_external_arraybuffer(env, start, size, Some(unpin), owner, &raw mut buffer)
    };
    if status == sys::Status::napi_no_external_buffers_allowed {
        // SAFETY: with this status, the runtime has not taken the finalizer on.
        unsafe { unpin(env, start, owner) };
        return Ok(None);
    }
    check_status!(status)?;
    let constructor = Function::<Object, Unknown>::from_unknown(array_type.constructor(js)?)?;
    let buffer = Object::from_raw(env, buffer);
    js.call(|host| &host.confine, buffer)?;
    Ok(Some(constructor.new_instance(buffer)?))
}
