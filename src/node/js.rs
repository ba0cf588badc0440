//! A thin layer over Node-API. napi-rs's own conversions truncate numbers and cost several times as much.
//!
//! A `Js` or `Value` is good only during the call from JavaScript that it came from. What must last
//! longer is held as a `Ref`.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use napi::sys::{self, ValueType, napi_env, napi_ref, napi_status, napi_value};

use crate::cl::error::{Error, Result};

/// Calls a Node-API function of `js`'s environment.
macro_rules! napi {
    ($js:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let js: $crate::node::js::Js = $js;
        // SAFETY: the environment and its values are live on this thread, and each pointer is to a
        // local or a slice of the length given with it.
        let status = unsafe { napi::sys::$function(js.env(), $($argument),*) };
        js.check(status, stringify!($function))
    }};
}

/// The same for a function that gives its result through a last argument, which starts as `$blank`.
macro_rules! ask {
    ($js:expr, $blank:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut out = $blank;
        $crate::node::js::napi!($js, $function($($argument,)* &raw mut out)).map(|()| out)
    }};
}

/// The same for a function that gives a value.
macro_rules! make {
    ($js:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::node::js::ask!($js, std::ptr::null_mut(), $function($($argument),*)).map(|raw| $js.value(raw))
    };
}
pub(crate) use {ask, make, napi};

#[derive(Clone, Copy)]
pub struct Js(napi_env);

#[derive(Clone, Copy)]
pub struct Value {
    pub js: Js,
    pub raw: napi_value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Undefined,
    Null,
    Boolean,
    Number,
    BigInt,
    String,
    Symbol,
    Function,
    Object,
}

impl Js {
    /// # Safety
    /// `env` is that of the running call from Node.
    pub unsafe fn new(env: napi_env) -> Self {
        Self(env)
    }

    pub fn env(self) -> napi_env {
        self.0
    }

    pub fn value(self, raw: napi_value) -> Value {
        Value { js: self, raw }
    }

    pub fn check(self, status: napi_status, function: &str) -> Result<()> {
        if status == sys::Status::napi_ok { Ok(()) } else { Err(self.failure(status, function)) }
    }

    #[cold]
    fn failure(self, status: napi_status, function: &str) -> Error {
        let mut is_pending = false;
        // SAFETY: the environment is live, and the pointer is to a local.
        unsafe { sys::napi_is_exception_pending(self.0, &raw mut is_pending) };
        if is_pending { Error::Thrown } else { Error::Internal(format!("{function} gave status {status}")) }
    }

    pub fn undefined(self) -> Result<Value> {
        make!(self, napi_get_undefined())
    }

    pub fn null(self) -> Result<Value> {
        make!(self, napi_get_null())
    }

    pub fn boolean(self, value: bool) -> Result<Value> {
        make!(self, napi_get_boolean(value))
    }

    pub fn number(self, value: f64) -> Result<Value> {
        make!(self, napi_create_double(value))
    }

    pub fn size(self, value: usize) -> Result<Value> {
        self.number(value as f64)
    }

    pub fn bigint(self, value: u64) -> Result<Value> {
        make!(self, napi_create_bigint_uint64(value))
    }

    pub fn string(self, text: &str) -> Result<Value> {
        make!(self, napi_create_string_utf8(text.as_ptr().cast(), text.len() as isize))
    }

    pub fn object(self) -> Result<Value> {
        make!(self, napi_create_object())
    }

    pub fn array(self, items: impl IntoIterator<Item = Result<Value>>) -> Result<Value> {
        let array = self.global("Array")?.construct(&[])?;
        for (index, item) in (0..).zip(items) {
            array.set_at(index, item?)?;
        }
        Ok(array)
    }

    /// Runs `work` with a scope of its own, so that the values that it looks at can be collected again.
    pub fn scoped<T>(self, work: impl FnOnce() -> T) -> Result<T> {
        let scope = ask!(self, null_mut(), napi_open_handle_scope())?;
        let result = work();
        napi!(self, napi_close_handle_scope(scope)).map(|()| result)
    }
}

impl Value {
    pub fn kind(self) -> Result<Type> {
        Ok(match ask!(self.js, 0, napi_typeof(self.raw))? {
            ValueType::napi_undefined => Type::Undefined,
            ValueType::napi_null => Type::Null,
            ValueType::napi_boolean => Type::Boolean,
            ValueType::napi_number => Type::Number,
            ValueType::napi_bigint => Type::BigInt,
            ValueType::napi_string => Type::String,
            ValueType::napi_symbol => Type::Symbol,
            ValueType::napi_function => Type::Function,
            _ => Type::Object,
        })
    }

    pub fn is(self, kind: Type) -> bool {
        self.kind().is_ok_and(|found| found == kind)
    }

    pub fn is_array(self) -> Result<bool> {
        ask!(self.js, false, napi_is_array(self.raw))
    }

    /// `None` for `undefined`.
    pub fn given(self) -> Option<Self> {
        (!self.is(Type::Undefined)).then_some(self)
    }

    pub fn as_number(self) -> Option<f64> {
        let mut number = 0.0;
        // SAFETY: as for `napi!`, which would spend time on describing a failure that is expected here.
        (unsafe { sys::napi_get_value_double(self.js.0, self.raw, &raw mut number) } == 0).then_some(number)
    }

    /// The pointer that any addon has wrapped in it.
    pub fn wrapped(self) -> Option<usize> {
        let mut pointer: *mut c_void = null_mut();
        // SAFETY: as in `as_number`.
        (unsafe { sys::napi_unwrap(self.js.0, self.raw, &raw mut pointer) } == 0).then_some(pointer as usize)
    }

    pub fn get(self, name: &CStr) -> Result<Self> {
        make!(self.js, napi_get_named_property(self.raw, name.as_ptr()))
    }

    pub fn get_key(self, key: Self) -> Result<Self> {
        make!(self.js, napi_get_property(self.raw, key.raw))
    }

    pub fn get_at(self, index: u32) -> Result<Self> {
        make!(self.js, napi_get_element(self.raw, index))
    }

    pub fn has_own(self, key: Self) -> Result<bool> {
        ask!(self.js, false, napi_has_own_property(self.raw, key.raw))
    }

    pub fn set(self, name: &CStr, value: Self) -> Result<()> {
        napi!(self.js, napi_set_named_property(self.raw, name.as_ptr(), value.raw))
    }

    pub fn set_at(self, index: u32, value: Self) -> Result<()> {
        napi!(self.js, napi_set_element(self.raw, index, value.raw))
    }

    /// Adds a property without running any setter. `attributes` are Node-API's flags.
    pub fn define(self, key: Self, value: Self, attributes: i32) -> Result<()> {
        let (utf8name, data) = (null(), null_mut());
        let (name, value) = (key.raw, value.raw);
        let property = sys::napi_property_descriptor {
            utf8name,
            name,
            method: None,
            getter: None,
            setter: None,
            value,
            attributes,
            data,
        };
        napi!(self.js, napi_define_properties(self.raw, 1, &raw const property))
    }

    pub fn delete(self, key: Self) -> Result<()> {
        ask!(self.js, false, napi_delete_property(self.raw, key.raw)).map(drop)
    }

    pub fn frozen(self) -> Result<Self> {
        napi!(self.js, napi_object_freeze(self.raw)).map(|()| self)
    }

    pub fn call(self, this: Self, arguments: &[Self]) -> Result<Self> {
        let raw: smallvec::SmallVec<[_; 8]> = arguments.iter().map(|value| value.raw).collect();
        make!(self.js, napi_call_function(this.raw, self.raw, raw.len(), raw.as_ptr()))
    }

    pub fn construct(self, arguments: &[Self]) -> Result<Self> {
        let raw: smallvec::SmallVec<[_; 4]> = arguments.iter().map(|value| value.raw).collect();
        make!(self.js, napi_new_instance(self.raw, raw.len(), raw.as_ptr()))
    }
}

/// Holds an object across calls. It is not `Send`, so it dies on its own thread.
pub struct Ref(Js, napi_ref);

impl Ref {
    pub fn strong(value: Value) -> Result<Self> {
        ask!(value.js, null_mut(), napi_create_reference(value.raw, 1)).map(|raw| Self(value.js, raw))
    }

    pub fn weak(value: Value) -> Result<Self> {
        ask!(value.js, null_mut(), napi_create_reference(value.raw, 0)).map(|raw| Self(value.js, raw))
    }

    /// `None` once a weakly held object has been collected.
    pub fn upgrade(&self) -> Option<Value> {
        make!(self.0, napi_get_reference_value(self.1)).ok().filter(|value| !value.raw.is_null())
    }

    pub fn value(&self) -> Result<Value> {
        self.upgrade().ok_or_else(|| Error::Internal("a held object is gone".into()))
    }
}

impl Drop for Ref {
    fn drop(&mut self) {
        // SAFETY: every owner is dropped in a call, finalizer or cleanup hook of this environment.
        unsafe { sys::napi_delete_reference(self.0.0, self.1) };
    }
}
