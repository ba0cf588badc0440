//! A JavaScript value during a call, the trait that checks one into a Rust type, and that trait for simple types.
//!
//! napi-rs's own conversions will not do for arguments: they wrap and truncate numbers, allocate whatever length an
//! array claims, and throw errors that have no class.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::rc::Rc;

use napi::bindgen_prelude::{BigInt, FromNapiValue, JsObjectValue, Object, Unknown};
use napi::{JsValue, ValueType, check_status, sys};

use crate::cl::element::Element::{self, *};
use crate::cl::element::{MAX_SAFE_INTEGER, Number};
use crate::cl::error::{About, Error, Result, range_error, type_error};
use crate::node::runtime::slot::Slot;
use crate::node::runtime::state::Js;

/// The longest list that any call takes.
const MAX_LIST: usize = 65_536;
/// The most bytes in any string, source included.
const MAX_TEXT: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Value<'js> {
    pub js: Js<'js>,
    pub unknown: Unknown<'js>,
}

/// The keys of an options object.
pub type Keys = smallvec::SmallVec<[&'static CStr; 16]>;

/// A type that a JavaScript value is checked into. `from_napi_value!` makes it an argument type for napi-rs.
pub trait FromJs<'js>: Sized {
    fn from_js(value: Value<'js>) -> Result<Self>;

    /// Reads it as the field `key` of an options object.
    fn from_field(object: Value<'js>, key: &CStr) -> Result<Self> {
        Option::from_field(object, key)?.ok_or_else(|| type_error!("{} is required", key.to_string_lossy()))
    }

    /// Adds the keys that `from_field` reads.
    fn list_keys(key: &'static CStr, keys: &mut Keys) {
        keys.push(key);
    }
}

/// Implements napi-rs's `FromNapiValue` by `FromJs`. An error's message begins with the `about` text, if given.
macro_rules! from_napi_value {
    ($type:ty $(, where $generic:ident: $bound:path)? $(, about $subject:literal)?) => {
        impl<'js $(, $generic: $bound)?> napi::bindgen_prelude::FromNapiValue for $type {
            unsafe fn from_napi_value(env: napi::sys::napi_env, raw: napi::sys::napi_value) -> napi::Result<Self> {
                // SAFETY: napi-rs passes an argument of the running call, and no method's signature lets `'js`
                // outlast that call. The only safe way to get here, `from_unknown`, is forbidden in clippy.toml.
                let value = unsafe { $crate::node::convert::value::Value::<'js>::from_raw(env, raw) }?;
                let result = value.to::<Self>();
                $(let result = $crate::cl::error::About::about(result, $subject);)?
                Ok(result?)
            }
        }
    };
}
pub(crate) use from_napi_value;

/// Where the elements of a typed array are, as Node-API tells it.
pub struct TypedArrayInfo<'js> {
    /// `None` for a kind that this addon has no number for.
    pub element: Option<Element>,
    pub length: usize,
    pub start: *mut u8,
    pub buffer: Unknown<'js>,
}

/// napi-rs's typed arrays keep the pointer that they found first, which is wrong once the array has been resized.
pub fn typed_array_info(value: Unknown<'_>) -> Result<Option<TypedArrayInfo<'_>>> {
    // In the order of Node-API's numbers.
    const ELEMENTS: [Element; 12] =
        [Char, UChar, Clamped, Short, UShort, Int, UInt, Float, Double, Long, ULong, Half];
    // For a `Float16Array`, Node 24.11 reports success and leaves the kind as it was.
    const UNWRITTEN: sys::napi_typedarray_type = -1;
    if !value.is_typedarray()? {
        return Ok(None);
    }
    let (env, mut kind, mut length, mut start, mut buffer) =
        (value.value().env, UNWRITTEN, 0, null_mut(), null_mut());
    // SAFETY: the value is a typed array, and each pointer is null or to a local.
    check_status!(unsafe {
        sys::napi_get_typedarray_info(
            env,
            value.raw(),
            &raw mut kind,
            &raw mut length,
            &raw mut start,
            &raw mut buffer,
            null_mut(),
        )
    })?;
    let element = usize::try_from(kind).ok().and_then(|kind| ELEMENTS.get(kind)).copied();
    // SAFETY: the handle was made just now, in a scope that lasts as long as that of `value`.
    let buffer = unsafe { Unknown::from_raw_unchecked(env, buffer) };
    Ok(Some(TypedArrayInfo { element, length, start: start.cast(), buffer }))
}

impl<'js> Value<'js> {
    pub fn new(js: Js<'js>, value: impl JsValue<'js>) -> Self {
        Self { js, unknown: value.to_unknown() }
    }

    /// # Safety
    /// `raw` is a value of `env`, which is the environment of a call that lasts for `'js`.
    pub unsafe fn from_raw(env: sys::napi_env, raw: sys::napi_value) -> Result<Self> {
        // SAFETY: the caller's promise.
        let js = unsafe { Js::from_raw(env) }?;
        // SAFETY: the caller's promise.
        Ok(Self { js, unknown: unsafe { Unknown::from_raw_unchecked(env, raw) } })
    }

    pub fn to<T: FromJs<'js>>(self) -> Result<T> {
        T::from_js(self)
    }

    pub fn is(self, wanted: ValueType) -> bool {
        self.unknown.get_type().is_ok_and(|found| found == wanted)
    }

    /// For a value that is known to be an object or a function. Node-API refuses to use any other as one.
    #[allow(clippy::disallowed_methods, reason = "the object has the value's own lifetime")]
    pub fn object(self) -> Object<'js> {
        Object::from_raw(self.js.env().raw(), self.unknown.raw())
    }

    /// A property. This may run a getter.
    pub fn get(self, key: &CStr) -> Result<Self> {
        Ok(Self { unknown: self.object().get_c_named_property_unchecked(key)?, ..self })
    }

    /// An item of an array. This may run a getter.
    pub fn item(self, index: usize) -> Result<Self> {
        Ok(Self { unknown: self.object().get_element(index as u32)?, ..self })
    }

    /// The address that any addon has wrapped in it. napi-rs can only test for one class at a time, and each
    /// failed test builds an error.
    pub fn wrapped_address(self) -> Option<usize> {
        let mut address = null_mut();
        // SAFETY: the pointer is to a local. The address that comes back is only compared, never followed.
        let status = unsafe { sys::napi_unwrap(self.js.env().raw(), self.unknown.raw(), &raw mut address) };
        (status == sys::Status::napi_ok).then_some(address as usize)
    }

    /// The value's slot, if it is one of this environment's wrappers.
    pub fn slot(self) -> Option<Rc<Slot>> {
        self.js.slots.find(self.wrapped_address()?)
    }

    /// A value from the store of a wrapper, or `undefined`.
    pub fn stored(self, name: &str) -> Result<Self> {
        let store = self.js.call(|host| &host.store_of, self.object())?;
        Ok(Self { unknown: store.get_named_property_unchecked(name)?, ..self })
    }

    /// Whether it is a typed array, a `DataView` or an `ArrayBuffer`.
    pub fn is_binary(self) -> Result<bool> {
        Ok(self.unknown.is_typedarray()? || self.unknown.is_dataview()? || self.unknown.is_arraybuffer()?)
    }

    /// The value's kind in words, for messages. This runs no JavaScript.
    pub fn describe(self) -> String {
        let name = match self.unknown.get_type().unwrap_or(ValueType::Undefined) {
            ValueType::Undefined => return "undefined".into(),
            ValueType::Null => return "null".into(),
            ValueType::Boolean => "boolean",
            ValueType::Number => "number",
            ValueType::BigInt => "bigint",
            ValueType::String => "string",
            ValueType::Symbol => "symbol",
            ValueType::Function => "function",
            _ => match (self.slot(), typed_array_info(self.unknown)) {
                (Some(slot), _) => slot.class.name(),
                (_, Ok(Some(array))) => match array.element {
                    Some(Half) => "Float16Array",
                    Some(element) => element.array_name(),
                    None => "typed array",
                },
                _ if self.is_binary().unwrap_or(false) => "DataView or ArrayBuffer",
                _ if self.unknown.is_array().unwrap_or(false) => "array",
                _ => "object",
            },
        };
        format!("{} {name}", if name.starts_with(['a', 'o', 'I']) { "an" } else { "a" })
    }

    pub fn mismatch(self, wanted: &str) -> Error {
        type_error!("needs {wanted}, got {}", self.describe())
    }

    /// napi-rs's conversion to a number, a string or the like.
    #[allow(clippy::disallowed_methods, reason = "the result is no JavaScript value")]
    fn to_plain<T: FromNapiValue + Send>(self) -> Result<T> {
        Ok(T::from_unknown(self.unknown)?)
    }

    /// The same, for a value that has to be of the type `wanted`.
    fn primitive<T: FromNapiValue + Send>(self, wanted: ValueType, description: &str) -> Result<T> {
        if self.is(wanted) { self.to_plain() } else { Err(self.mismatch(description)) }
    }
}

impl<'js> FromJs<'js> for Value<'js> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        Ok(value)
    }
}

from_napi_value!(Value<'js>);

/// An argument that may be left out. napi-rs's `Option` would take `null` too, which is more often a mistake.
pub struct Optional<T>(pub Option<T>);

impl<T: Default> Optional<T> {
    pub fn or_default(self) -> T {
        self.0.unwrap_or_default()
    }
}

impl<T: FromNapiValue> FromNapiValue for Optional<T> {
    unsafe fn from_napi_value(env: sys::napi_env, raw: sys::napi_value) -> napi::Result<Self> {
        // SAFETY: the caller's promise, that `raw` is a value of `env`.
        if unsafe { Unknown::from_raw_unchecked(env, raw) }.get_type()? == ValueType::Undefined {
            return Ok(Self(None));
        }
        // SAFETY: the same promise.
        unsafe { T::from_napi_value(env, raw) }.map(|value| Self(Some(value)))
    }
}

/// `undefined` is `None`.
impl<'js, T: FromJs<'js>> FromJs<'js> for Option<T> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        if value.is(ValueType::Undefined) { Ok(None) } else { value.to().map(Some) }
    }

    fn from_field(object: Value<'js>, key: &CStr) -> Result<Self> {
        object.get(key)?.to().about_with(|| key.to_string_lossy())
    }
}

/// A size, a count or an index: a whole number from 0 to 2^53 - 1.
pub type Size = usize;

pub fn to_size(number: f64) -> Result<Size> {
    if (0.0..=MAX_SAFE_INTEGER as f64).contains(&number) && (number as u64 as f64 - number) == 0.0 {
        return Ok(number as usize);
    }
    Err(range_error!("needs a whole number from 0 to 2^53 - 1, got {}", Number::Float(number)))
}

impl FromJs<'_> for Size {
    fn from_js(value: Value) -> Result<Self> {
        to_size(value.primitive(ValueType::Number, "a number")?)
    }
}

impl FromJs<'_> for u32 {
    fn from_js(value: Value) -> Result<Self> {
        let number: Size = value.to()?;
        Self::try_from(number).map_err(|_| range_error!("needs a number that fits 32 bits, got {number}"))
    }
}

impl FromJs<'_> for Number {
    fn from_js(value: Value) -> Result<Self> {
        if !value.is(ValueType::BigInt) {
            return value.primitive(ValueType::Number, "a number").map(Self::Float);
        }
        match value.to_plain::<BigInt>()?.get_i128() {
            (number, true) if (i64::MIN.into()..=u64::MAX.into()).contains(&number) => Ok(Self::Big(number)),
            _ => Err(range_error!("needs a number that fits 64 bits, got a larger bigint")),
        }
    }
}

impl FromJs<'_> for bool {
    fn from_js(value: Value) -> Result<Self> {
        value.primitive(ValueType::Boolean, "true or false")
    }
}

impl FromJs<'_> for String {
    fn from_js(value: Value) -> Result<Self> {
        if !value.is(ValueType::String) {
            return Err(value.mismatch("a string"));
        }
        match value.unknown.coerce_to_string()?.utf8_len()? {
            length if length > MAX_TEXT => {
                Err(range_error!("takes at most {MAX_TEXT} bytes of text, got {length}"))
            }
            _ => value.to_plain(),
        }
    }
}

/// An array that is `readonly` in the typings.
pub type List<T> = Vec<T>;

/// The items of an array or a typed array.
impl<'js, T: FromJs<'js>> FromJs<'js> for Vec<T> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        let length = match typed_array_info(value.unknown)? {
            Some(array) => array.length,
            None if value.unknown.is_array()? => value.object().get_array_length()? as usize,
            None => return Err(value.mismatch("an array")),
        };
        if length > MAX_LIST {
            return Err(range_error!("takes at most {MAX_LIST} items, got {length}"));
        }
        (0..length).map(|index| value.item(index)?.to().about(format_args!("item {index}"))).collect()
    }
}

/// One item, or an array of them.
pub struct OneOrMany<T>(pub Vec<T>);

impl<'js, T: FromJs<'js>> FromJs<'js> for OneOrMany<T> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        Ok(Self(if value.unknown.is_array()? { value.to()? } else { vec![value.to()?] }))
    }
}

/// A number, or one to three numbers: x, y and z.
#[derive(Clone)]
pub struct Sizes(Vec<Size>);

impl FromJs<'_> for Sizes {
    fn from_js(value: Value) -> Result<Self> {
        match value.to()? {
            OneOrMany(sizes) if (1..=3).contains(&sizes.len()) => Ok(Self(sizes)),
            OneOrMany(sizes) => Err(range_error!("needs 1 to 3 numbers, got {}", sizes.len())),
        }
    }
}

impl Sizes {
    /// The numbers as a size, which is 1 in the dimensions that were left out.
    pub fn extent(&self) -> [Size; 3] {
        std::array::from_fn(|index| self.0.get(index).copied().unwrap_or(1))
    }

    /// The numbers as a position, which is 0 in the dimensions that were left out, or in all if there is none.
    pub fn origin(sizes: Option<&Self>) -> [Size; 3] {
        std::array::from_fn(|index| sizes.and_then(|sizes| sizes.0.get(index)).copied().unwrap_or(0))
    }
}
