//! Options objects. `#[derive(Options!)]` reads a struct's fields by their types, and refuses unknown keys.
//!
//! napi-rs's own conversion of objects ignores unknown keys, which would let a misspelled option pass unnoticed.
//! So these structs ask napi-rs only for their typings, with `object_from_js = false`.

use std::ffi::CStr;
use std::ops::Deref;

use napi::bindgen_prelude::{JsObjectValue, KeyCollectionMode, KeyConversion, KeyFilter};
use napi::{JsValue, ValueType};

use super::value::{FromJs, Value};
use crate::cl::error::{Result, type_error};

/// A struct that `Options!` has been derived for.
pub trait Fields<'js>: Sized {
    fn read_fields(object: Value<'js>) -> Result<Self>;
    fn list_fields(keys: &mut Vec<&'static CStr>);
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

    fn list_keys(_key: &'static CStr, keys: &mut Vec<&'static CStr>) {
        T::list_fields(keys);
    }
}

pub fn read<'js, T: Fields<'js>>(value: Value<'js>) -> Result<T> {
    if value.is(ValueType::Undefined) {
        // Reading an empty object names the first option that is required.
        return T::read_fields(Value::new(value.js, napi::bindgen_prelude::Object::new(value.js.env())?));
    }
    if !value.is(ValueType::Object)
        || value.unknown.is_array()?
        || value.slot().is_some()
        || value.is_binary()?
    {
        return Err(type_error!("options must be a plain object, got {}", value.describe()));
    }
    let mut known = Vec::new();
    T::list_fields(&mut known);
    let keys = value.object().get_all_property_names(
        KeyCollectionMode::OwnOnly,
        KeyFilter::Enumerable,
        KeyConversion::NumbersToStrings,
    )?;
    for key in
        Value::new(value.js, keys).to::<Vec<Value>>()?.into_iter().filter(|key| key.is(ValueType::String))
    {
        let key: String = key.to()?;
        if !known.iter().any(|name| name.to_bytes() == key.as_bytes()) {
            let names: Vec<_> = known.iter().map(|name| name.to_string_lossy()).collect();
            return Err(type_error!("unknown option '{key}'; the options are {}", names.join(", ")));
        }
    }
    T::read_fields(value)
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

                fn list_fields(keys: &mut Vec<&'static std::ffi::CStr>) {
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
