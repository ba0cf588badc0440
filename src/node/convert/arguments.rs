//! Arguments that are not options. napi-rs does not tell a conversion which argument it converts, so each type
//! here carries the name that its errors begin with.

use napi::ValueType;
use napi::bindgen_prelude::Object;

use super::value::{FromJs, Size, Sizes, Value, from_napi_value};
use crate::cl::element::Number;
use crate::cl::error::Result;

/// `argument!(Offset(Size), "offset")` declares a type that is checked like `Size`, with errors about "offset".
macro_rules! argument {
    ($name:ident$(<$js:lifetime>)?($inner:ty), $subject:literal) => {
        pub struct $name$(<$js>)?(pub $inner);

        impl<'js> $crate::node::convert::value::FromJs<'js> for $name$(<$js>)? {
            fn from_js(value: $crate::node::convert::value::Value<'js>) -> $crate::cl::error::Result<Self> {
                value.to().map(Self)
            }
        }

        $crate::node::convert::value::from_napi_value!($name$(<$js>)?, about $subject);
    };
}
pub(crate) use argument;

argument!(Offset(Size), "offset");
argument!(Length(Size), "the length");
argument!(Name(String), "the name");
argument!(Extent(Sizes), "the region");
argument!(Color(Vec<Number>), "the color");

/// A function that is called with no arguments.
pub struct Listener<'js>(pub Object<'js>);

impl<'js> FromJs<'js> for Listener<'js> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        if value.is(ValueType::Function) {
            Ok(Self(value.object()))
        } else {
            Err(value.mismatch("a function"))
        }
    }
}

from_napi_value!(Listener<'js>, about "the listener");
