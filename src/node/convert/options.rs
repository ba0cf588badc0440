//! Options objects. `#[derive(Options!)]` reads a struct's fields by their types, and refuses unknown keys.
//!
//! napi-rs's own conversion of objects ignores unknown keys, which would let a misspelled option pass unnoticed.
//! So these structs ask napi-rs only for their typings, with `object_from_js = false`.

use std::ffi::CStr;
use std::ops::Deref;

use napi::bindgen_prelude::{JsObjectValue, KeyCollectionMode, KeyConversion, KeyFilter};
use napi::{JsValue, ValueType, sys};

use super::value::{FromJs, Keys, Value};
use crate::cl::error::{About, Result, type_error};

/// A struct that `Options!` has been derived for.
pub trait Fields<'js>: Sized {
    fn read_fields(object: Value<'js>) -> Result<Self>;
    fn list_fields(keys: &mut Keys);
}

/// Further options of the same object. In the typings, the interface extends that of `T`.
#[derive(Default)]
pub struct Extends<T>(pub T);

impl<T> Deref for Extends<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'js, T: Fields<'js>> FromJs<'js> for Extends<T> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        T::read_fields(value).map(Self)
    }

    fn from_field(object: Value<'js>, _key: &CStr) -> Result<Self> {
        object.to()
    }

    fn list_keys(_key: &'static CStr, keys: &mut Keys) {
        T::list_fields(keys);
    }
}

/// An array of a plain object's keys, and its length.
fn own_keys(value: Value<'_>) -> Result<(Value<'_>, usize)> {
    let refusal = || type_error!("must be a plain object, got {}", value.describe());
    if !value.is(ValueType::Object) || value.unknown.is_array()? || value.unknown.is_typedarray()? {
        return Err(refusal());
    }
    let keys = value.object().get_all_property_names(
        KeyCollectionMode::OwnOnly,
        KeyFilter::Enumerable,
        KeyConversion::NumbersToStrings,
    )?;
    let count = keys.get_array_length_unchecked()? as usize;
    // Wrappers and array buffers have no keys, so the usual object need not be tested for being one.
    if count == 0 && (value.slot().is_some() || value.is_binary()?) {
        return Err(refusal());
    }
    Ok((Value::new(value.js, keys), count))
}

/// The names and values of a plain object.
pub fn entries(value: Value<'_>) -> Result<Vec<(Value<'_>, Value<'_>)>> {
    let names = own_keys(value)
        .about("the argument")?
        .0
        .to::<Vec<Value>>()?
        .into_iter()
        .filter(|key| key.is(ValueType::String));
    names
        .map(|name| {
            Ok((name, Value { unknown: value.object().get_property_unchecked(name.unknown)?, ..value }))
        })
        .collect()
}

pub fn read<'js, T: Fields<'js>>(value: Value<'js>) -> Result<T> {
    if value.is(ValueType::Undefined) {
        // Reading an empty object names the first option that is required.
        return T::read_fields(Value::new(value.js, napi::bindgen_prelude::Object::new(value.js.env())?));
    }
    let (keys, count) = own_keys(value).about("options")?;
    let mut known = Keys::new();
    T::list_fields(&mut known);
    for index in 0..count {
        let key = keys.item(index)?;
        if !is_among(key, &known) && key.is(ValueType::String) {
            let (key, names): (String, Vec<_>) =
                (key.to()?, known.iter().map(|name| name.to_string_lossy()).collect());
            return Err(type_error!("unknown option '{key}'; the options are {}", names.join(", ")));
        }
    }
    T::read_fields(value)
}

/// One Node-API call, where napi-rs's way to a `String` takes three and an allocation: 0.3 µs of a read's 4.
fn is_among(key: Value, known: &[&CStr]) -> bool {
    let (mut text, mut length) = ([0u8; 64], 0);
    // SAFETY: the call writes at most `text.len()` bytes, and none for a key that is no string.
    unsafe {
        sys::napi_get_value_string_utf8(
            key.js.env().raw(),
            key.unknown.raw(),
            text.as_mut_ptr().cast(),
            text.len(),
            &raw mut length,
        )
    };
    known.iter().any(|name| text.get(..length) == Some(name.to_bytes()))
}

/// `bits` if an option is `true`, and otherwise none.
pub fn bits_if(option: Option<bool>, bits: u64) -> u64 {
    if option == Some(true) { bits } else { 0 }
}

/// A field's key in JavaScript: its name in camel case.
macro_rules! key_of {
    ($field:ident) => {
        const {
    let name = pastey::paste!(concat!(stringify!([<$field:lower_camel>]), "\0"));
            match std::ffi::CStr::from_bytes_with_nul(name.as_bytes()) {
                Ok(key) => key,
                Err(_) => c"",
            }
        }
    };
}

macro_rules! Options {
    ($(#[$_meta:meta])* pub struct $name:ident $(<$js:lifetime>)? {
        $($(#[$_field_meta:meta])* pub $field:ident: $type:ty,)*
    }) => {
        const _: () = {
            use $crate::cl::error::Result;
            use $crate::node::convert::options::{self, Fields, key_of};
            use $crate::node::convert::value::{FromJs, Value, from_napi_value};

            impl<'js> Fields<'js> for $name$(<$js>)? {
                fn read_fields(object: Value<'js>) -> Result<Self> {
                    Ok(Self { $($field: FromJs::from_field(object, key_of!($field))?,)* })
                }

                fn list_fields(keys: &mut $crate::node::convert::value::Keys) {
                    $(<$type as FromJs<'js>>::list_keys(key_of!($field), keys);)*
                }
            }

            impl<'js> FromJs<'js> for $name$(<$js>)? {
                fn from_js(value: Value<'js>) -> Result<Self> {
                    options::read(value)
                }
            }

            from_napi_value!($name$(<$js>)?);
        };
    };
}
pub(crate) use {Options, key_of};
