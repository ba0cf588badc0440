//! OpenCL's constants as strings, such as `'read-only'`. Each type has the name of its union in the typings.

use napi::bindgen_prelude::ToNapiValue;
use napi::sys::{napi_env, napi_value};

use super::value::{FromJs, Value, from_napi_value};
use crate::cl::error::{Result, type_error};
use crate::cl::info::names;
use crate::cl::sys::*;

macro_rules! choices {
    ($($name:ident($number:ty) from $names:ident;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name(pub $number);

        impl FromJs<'_> for $name {
            fn from_js(value: Value) -> Result<Self> {
                names::$names.value(&value.to::<String>()?).map(|number| Self(number as $number))
            }
        }

        impl ToNapiValue for $name {
            unsafe fn to_napi_value(env: napi_env, choice: Self) -> napi::Result<napi_value> {
                // SAFETY: the caller's promise, that `env` is the running call's.
                unsafe { String::to_napi_value(env, names::$names.name(choice.0.into())) }
            }
        }
    )*};
}

choices! {
    Access(cl_mem_flags) from ACCESS;
    AccessQualifier(cl_uint) from ARG_ACCESS;
    AddressSpace(cl_uint) from ADDRESS_SPACE;
    AddressingMode(cl_uint) from ADDRESSING;
    AffinityDomain(cl_device_affinity_domain) from AFFINITY_DOMAIN;
    BuildStatus(cl_uint) from BUILD_STATUS;
    ChannelOrder(cl_uint) from CHANNEL_ORDER;
    ChannelType(cl_uint) from CHANNEL_TYPE;
    CommandType(cl_uint) from COMMAND;
    FilterMode(cl_uint) from FILTER;
    TypeQualifier(cl_uint) from ARG_TYPE;
}

/// One type of device, or `None` for `'all'`.
#[derive(Clone, Copy)]
pub struct DeviceTypeOrAll(pub Option<cl_device_type>);

impl FromJs<'_> for DeviceTypeOrAll {
    fn from_js(value: Value) -> Result<Self> {
        let types = names::DEVICE_TYPE.entries().map(|(name, bit)| (name, Some(bit)));
        let choices: Vec<_> = types.chain([("all".to_owned(), None)]).collect();
        names::choose(&value.to::<String>()?, &choices).map(Self)
    }
}

from_napi_value!(DeviceTypeOrAll, about "the type");

#[derive(Clone, Copy)]
pub struct HostAccess(pub cl_mem_flags);

impl FromJs<'_> for HostAccess {
    fn from_js(value: Value) -> Result<Self> {
        let choices = [
            ("read-write", 0),
            ("read-only", CL_MEM_HOST_READ_ONLY),
            ("write-only", CL_MEM_HOST_WRITE_ONLY),
            ("none", CL_MEM_HOST_NO_ACCESS),
        ];
        names::choose(&value.to::<String>()?, &choices).map(Self)
    }
}

#[derive(Clone, Copy)]
pub struct ImageType(pub cl_mem_object_type);

impl FromJs<'_> for ImageType {
    fn from_js(value: Value) -> Result<Self> {
        match names::MEM_TYPE.value(&value.to::<String>()?)? as cl_uint {
            CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_PIPE => {
                Err(type_error!("must be a kind of image, such as 'image2d'"))
            }
            kind => Ok(Self(kind)),
        }
    }
}
