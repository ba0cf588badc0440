//! The types of results that napi-rs has no conversion for.

use napi::JsValue;
use napi::bindgen_prelude::{Array, BigInt, Either, Null, Object, ToNapiValue, Undefined, Unknown};
use napi::sys::{napi_env, napi_value};

use super::host_data::{ArrayType, HostData};
use super::value::Value;
use crate::cl::element::MAX_SAFE_INTEGER;
use crate::cl::error::Result;
use crate::cl::info::decode::Info;
use crate::node::runtime::state::Js;

/// A result that may be `undefined`. An `Option` would become `null`.
pub type Maybe<T> = Either<T, Undefined>;

pub fn maybe<T>(value: Option<T>) -> Maybe<T> {
    value.map_or(Either::B(()), Either::A)
}

/// Arrays and plain objects that belong to the realm that loaded the package. Under Jest, that is not the addon's.
pub struct Plain<T>(pub T);

/// The same, and frozen throughout, so that a cached result cannot be changed.
pub struct Frozen<T>(pub T);

/// A frozen object with no prototype, so that even `constructor` can be one of its keys.
pub struct Dictionary<T>(pub Vec<(String, T)>);

/// A new `Uint8Array`.
pub struct ByteArray(pub Vec<u8>);

/// Implements napi-rs's `ToNapiValue` by an expression that has the `Js` of the running call.
macro_rules! to_napi_value {
    ($(<$generic:ident>)? |$js:ident, $value:ident: $type:ty| $convert:expr) => {
        impl$(<$generic: ToNapiValue>)? ToNapiValue for $type {
            unsafe fn to_napi_value(env: napi_env, $value: Self) -> napi::Result<napi_value> {
                // SAFETY: the caller promises that `env` is the running call's, and `Js` is not kept.
                let $js = unsafe { Js::from_raw(env) }?;
                Ok($convert?.raw())
            }
        }
    };
}

to_napi_value!(<T> |js, data: Plain<T>| finish(js, data.0, false));
to_napi_value!(<T> |js, data: Frozen<T>| finish(js, data.0, true));
to_napi_value!(<T> |js, entries: Dictionary<T>| js.call(|host| &host.make_dictionary, entries.0.into_unknown(js.env())?));
to_napi_value!(|js, bytes: ByteArray| HostData::from_bytes(js, &bytes.0).map(|array| array.value.unknown));
to_napi_value!(|_js, data: HostData<'_>| Result::Ok(data.value.unknown));
to_napi_value!(|_js, value: Value<'_>| Result::Ok(value.unknown));
to_napi_value!(|js, array_type: ArrayType| array_type.constructor(js));
to_napi_value!(|js, info: Info| info_to_js(js, info));

/// `null` for `None`.
pub fn or_null<'js>(js: Js<'js>, value: Option<Unknown<'js>>) -> Result<Unknown<'js>> {
    Ok(value.into_unknown(js.env())?)
}

fn finish(js: Js<'_>, data: impl ToNapiValue, freezes: bool) -> Result<Unknown<'_>> {
    let value = data.into_unknown(js.env())?;
    js.call(|host| &host.finish_data, (value, freezes)).map(|()| value)
}

fn info_to_js(js: Js<'_>, info: Info) -> napi::Result<Unknown<'_>> {
    let env = js.env();
    match info {
        Info::Missing => ().into_unknown(env),
        Info::Null => Null.into_unknown(env),
        Info::Bool(value) => value.into_unknown(env),
        Info::Number(value) if value <= MAX_SAFE_INTEGER => (value as f64).into_unknown(env),
        Info::Number(value) | Info::Big(value) => BigInt::from(value).into_unknown(env),
        Info::Text(text) => text.into_unknown(env),
        Info::Bytes(bytes) => ByteArray(bytes).into_unknown(env),
        Info::List(items) => Array::from_vec(env, items)?.into_unknown(env),
        Info::Record(fields) => {
            let mut object = Object::new(env)?;
            fields
                .into_iter()
                .filter(|(_, field)| *field != Info::Missing)
                .try_for_each(|(name, field)| object.set(name, field))?;
            Ok(object.to_unknown())
        }
    }
}
