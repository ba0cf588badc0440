//! Checks values where they enter, and turns the core's plain data into JavaScript's.

use std::ffi::CStr;
use std::ptr::null_mut;

use napi::sys::{KeyCollectionMode, KeyConversion, KeyFilter, PropertyAttributes};

use super::host::{self, HostData};
use super::js::{Js, Type, Value, ask, make, napi};
use crate::cl::element::{MAX_SAFE_INTEGER, Number};
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::info::Info;
use crate::cl::info::names::Names;

/// The longest list that any call takes.
pub const MAX_LIST: usize = 65_536;
/// The most bytes in any string, source included.
pub const MAX_TEXT: usize = 64 << 20;

/// What a conversion's message is about: `place("offset")` puts that word first.
pub fn place(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.at(|| name.to_owned())
}

impl Value {
    /// Its kind in words, for messages. Runs no JavaScript.
    pub fn describe(self) -> String {
        match self.kind().unwrap_or(Type::Undefined) {
            Type::Undefined => "undefined".into(),
            Type::Null => "null".into(),
            Type::Boolean => "a boolean".into(),
            Type::Number => "a number".into(),
            Type::BigInt => "a bigint".into(),
            Type::String => "a string".into(),
            Type::Symbol => "a symbol".into(),
            Type::Function => "a function".into(),
            Type::Object => match (self.slot(), HostData::view(self)) {
                (Some(slot), _) => format!("a {}", slot.class.name),
                (_, Ok(Some(data))) => data.describe(),
                _ if self.is_array().unwrap_or(false) => "an array".into(),
                _ => "an object".into(),
            },
        }
    }

    pub fn mismatch(self, wanted: &str) -> Error {
        type_error!("needs {wanted}, got {}", self.describe())
    }

    pub fn numeric(self) -> Result<Number> {
        if let Some(number) = self.as_number() {
            return Ok(Number::Float(number));
        }
        if !self.is(Type::BigInt) {
            return Err(self.mismatch("a number"));
        }
        let (mut signed, mut unsigned) = (0, 0);
        if ask!(self.js, false, napi_get_value_bigint_int64(self.raw, &raw mut signed))? {
            Ok(Number::Big(signed.into()))
        } else if ask!(self.js, false, napi_get_value_bigint_uint64(self.raw, &raw mut unsigned))? {
            Ok(Number::Big(unsigned.into()))
        } else {
            Err(range_error!("needs a number that fits 64 bits, got a larger bigint"))
        }
    }

    /// A size, count or index.
    pub fn whole(self) -> Result<usize> {
        whole(self.as_number().ok_or_else(|| self.mismatch("a number"))?)
    }

    pub fn flag(self) -> Result<bool> {
        if !self.is(Type::Boolean) {
            return Err(self.mismatch("true or false"));
        }
        ask!(self.js, false, napi_get_value_bool(self.raw))
    }

    pub fn text(self) -> Result<String> {
        if !self.is(Type::String) {
            return Err(self.mismatch("a string"));
        }
        let length = ask!(self.js, 0, napi_get_value_string_utf8(self.raw, null_mut(), 0))?;
        if length > MAX_TEXT {
            return Err(range_error!("takes at most {MAX_TEXT} bytes of text, got {length}"));
        }
        let mut bytes = vec![0u8; length + 1];
        napi!(
            self.js,
            napi_get_value_string_utf8(self.raw, bytes.as_mut_ptr().cast(), bytes.len(), null_mut())
        )?;
        bytes.truncate(length);
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn choice(self, names: &Names) -> Result<u64> {
        names.value(&self.text()?)
    }

    /// The entry of `choices` that it names.
    pub fn one_of<T: Copy>(self, choices: &[(&'static str, T)]) -> Result<(&'static str, T)> {
        let text = self.text()?;
        choices.iter().find(|choice| choice.0 == text).copied().ok_or_else(|| {
            let known: Vec<_> = choices.iter().map(|choice| format!("'{}'", choice.0)).collect();
            type_error!("must be one of {}, got '{text}'", known.join(", "))
        })
    }

    pub fn function(self) -> Result<Self> {
        if self.is(Type::Function) { Ok(self) } else { Err(self.mismatch("a function")) }
    }

    /// The items of an array or typed array.
    pub fn list<T>(self, mut item: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let length = match HostData::view(self)? {
            Some(data) if data.is_typed => data.length()?,
            _ if self.is_array()? => ask!(self.js, 0, napi_get_array_length(self.raw))? as usize,
            _ => return Err(self.mismatch("an array")),
        };
        if length > MAX_LIST {
            return Err(range_error!("takes at most {MAX_LIST} items, got {length}"));
        }
        (0..length as u32)
            .map(|index| item(self.get_at(index)?).map_err(|error| error.at(|| format!("item {index}"))))
            .collect()
    }

    /// One item, or an array of them.
    pub fn some<T>(self, mut item: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        if self.is_array()? { self.list(item) } else { Ok(vec![item(self)?]) }
    }

    /// One to three sizes, with `rest` for those left out.
    pub fn triple(self, rest: [usize; 3]) -> Result<[usize; 3]> {
        let sizes = self.some(Self::whole)?;
        if !(1..=3).contains(&sizes.len()) {
            return Err(range_error!("needs 1 to 3 numbers, got {}", sizes.len()));
        }
        let mut triple = rest;
        triple.iter_mut().zip(sizes).for_each(|(place, size)| *place = size);
        Ok(triple)
    }
}

pub fn whole(number: f64) -> Result<usize> {
    if number >= 0.0
        && number <= MAX_SAFE_INTEGER as f64
        && (number as usize as f64).total_cmp(&number.abs()).is_eq()
    {
        return Ok(number as usize);
    }
    Err(range_error!("needs a whole number from 0 to 2^53 - 1, got {}", Number::Float(number)))
}

/// An options object whose keys are all known.
pub struct Options(Option<Value>);

impl Options {
    pub fn new(value: Value, known: &[&[&CStr]]) -> Result<Self> {
        let Some(object) = value.given() else { return Ok(Self(None)) };
        if !object.is(Type::Object)
            || object.is_array()?
            || object.slot().is_some()
            || HostData::view(object)?.is_some()
        {
            return Err(type_error!("options must be a plain object, got {}", object.describe()));
        }
        let (own, filter) = (KeyCollectionMode::own_only, KeyFilter::enumerable | KeyFilter::skip_symbols);
        let keys = make!(
            object.js,
            napi_get_all_property_names(object.raw, own, filter, KeyConversion::numbers_to_strings)
        )?;
        let known = || known.iter().flat_map(|names| names.iter());
        for index in 0..ask!(object.js, 0, napi_get_array_length(keys.raw))? {
            let key = keys.get_at(index)?.text()?;
            if !known().any(|name| name.to_bytes() == key.as_bytes()) {
                let names: Vec<_> = known().map(|name| name.to_string_lossy()).collect();
                return Err(type_error!("unknown option '{key}'; the options are {}", names.join(", ")));
            }
        }
        Ok(Self(Some(object)))
    }

    /// An object of our own making.
    pub fn trusted(value: Value) -> Self {
        Self(value.given())
    }

    /// The option, unless it is `undefined`. This may run a getter.
    pub fn get<T>(&self, name: &CStr, convert: impl FnOnce(Value) -> Result<T>) -> Result<Option<T>> {
        let Some(object) = self.0 else { return Ok(None) };
        object
            .get(name)?
            .given()
            .map(convert)
            .transpose()
            .map_err(|error| error.at(|| name.to_string_lossy().into()))
    }

    pub fn required<T>(&self, name: &CStr, convert: impl FnOnce(Value) -> Result<T>) -> Result<T> {
        self.get(name, convert)?.ok_or_else(|| type_error!("{} is required", name.to_string_lossy()))
    }

    pub fn whole(&self, name: &CStr) -> Result<Option<usize>> {
        self.get(name, Value::whole)
    }

    pub fn flag(&self, name: &CStr, default: bool) -> Result<bool> {
        Ok(self.get(name, Value::flag)?.unwrap_or(default))
    }

    /// `bits` if the option is true.
    pub fn bits(&self, name: &CStr, bits: u64) -> Result<u64> {
        Ok(if self.flag(name, false)? { bits } else { 0 })
    }

    pub fn triple(&self, name: &CStr, rest: [usize; 3]) -> Result<[usize; 3]> {
        Ok(self.get(name, |value| value.triple(rest))?.unwrap_or(rest))
    }
}

/// What becomes of numbers above 2^53.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Huge {
    Refuse,
    BigInt,
    /// They and all other `bigint`s become decimal strings, and nothing is frozen.
    Text,
}

impl Js {
    pub fn info(self, info: &Info, huge: Huge) -> Result<Value> {
        let sealed = |value: Value| if huge == Huge::Text { Ok(value) } else { value.frozen() };
        match info {
            Info::Missing => self.undefined(),
            Info::Null => self.null(),
            Info::Bool(value) => self.boolean(*value),
            Info::Number(value) if *value <= MAX_SAFE_INTEGER => self.number(*value as f64),
            Info::Number(value) if huge == Huge::Refuse => {
                Err(range_error!("{value} is above 2^53; getInfo gives it as a bigint"))
            }
            Info::Number(value) | Info::Big(value) if huge == Huge::Text => self.string(&value.to_string()),
            Info::Number(value) | Info::Big(value) => self.bigint(*value),
            Info::Text(text) => self.string(text),
            Info::Bytes(bytes) => host::from_bytes(self, bytes),
            Info::List(items) => sealed(self.array(items.iter().map(|item| self.info(item, huge)))?),
            Info::Record(fields) => {
                let object = self.global("Object")?.construct(&[])?;
                let attributes = PropertyAttributes::writable
                    | PropertyAttributes::enumerable
                    | PropertyAttributes::configurable;
                for (name, field) in fields.iter().filter(|field| field.1 != Info::Missing) {
                    object.define(self.string(name)?, self.info(field, huge)?, attributes)?;
                }
                sealed(object)
            }
        }
    }
}
