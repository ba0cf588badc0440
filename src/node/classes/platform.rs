//! CLPlatform.

use std::rc::Rc;

use napi::Env;
use napi_derive::napi;

use super::device;
use crate::cl::device::Device;
use crate::cl::error::Result;
use crate::cl::info::facts::Described;
use crate::cl::info::row::Capable;
use crate::cl::platform::Platform;
use crate::cl::sys::cl_device_type;
use crate::node::convert::arguments::Name;
use crate::node::convert::choices::DeviceTypeOrAll;
use crate::node::convert::output::{Frozen, Plain};
use crate::node::convert::value::Optional;
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::resources::{DeviceWrapper, PlatformWrapper};
use crate::node::runtime::slot::Lifetime;
use crate::node::runtime::state::Js;

/// An OpenCL driver.
#[napi(js_name = "CLPlatform")]
pub struct CLPlatform {
    platform: Held<&'static Platform>,
}

pub fn wrap<'js>(js: Js<'js>, platform: &'static Platform) -> Result<PlatformWrapper<'js>> {
    wrapper::permanent(js, std::ptr::from_ref(platform) as usize, || {
        let relations = Relations { stored: &[], owner: None, lifetime: Lifetime::Permanent };
        wrapper::wrap(js, |platform| CLPlatform { platform }, Rc::new(platform), relations)
    })
}

/// The platform's devices of one type, or all of them.
pub fn devices_of<'js>(
    platform: &PlatformWrapper<'js>,
    kind: Option<cl_device_type>,
) -> Result<Vec<DeviceWrapper<'js>>> {
    let mut found = Vec::new();
    for device in Device::all_of(*platform.resource)? {
        if kind.is_none() || kind == Some(device.kind()?) {
            found.push(device::wrap_root(platform, device)?);
        }
    }
    Ok(found)
}

#[napi]
impl CLPlatform {
    /// The platform's devices, in the driver's order.
    #[napi(getter, catch_unwind)]
    pub fn devices<'js>(&self, env: &'js Env) -> Result<Frozen<Vec<DeviceWrapper<'js>>>> {
        devices_of(&self.platform.this(env)?, None).map(Frozen)
    }

    /// The platform's devices of one type; empty when there is none.
    #[napi(catch_unwind)]
    pub fn get_devices<'js>(
        &self,
        env: &'js Env,
        r#type: Optional<DeviceTypeOrAll>,
    ) -> Result<Plain<Vec<DeviceWrapper<'js>>>> {
        devices_of(&self.platform.this(env)?, r#type.0.and_then(|kind| kind.0)).map(Plain)
    }

    /// Lets the driver free its compiler until the next build.
    #[napi(catch_unwind)]
    pub fn unload_compiler(&self) -> Result<()> {
        self.platform.get()?.unload_compiler()
    }

    /// The 3 of OpenCL 3.0.
    #[napi(getter, catch_unwind)]
    pub fn version_major(&self) -> Result<u32> {
        Ok(self.platform.get()?.version()? / 10)
    }

    /// The 0 of OpenCL 3.0.
    #[napi(getter, catch_unwind)]
    pub fn version_minor(&self) -> Result<u32> {
        Ok(self.platform.get()?.version()? % 10)
    }

    /// Whether it has OpenCL's full profile.
    #[napi(getter, catch_unwind)]
    pub fn is_full_profile(&self) -> Result<bool> {
        self.platform.get()?.is_full_profile()
    }

    /// Whether it has only the embedded profile.
    #[napi(getter, catch_unwind)]
    pub fn is_embedded_profile(&self) -> Result<bool> {
        self.platform.get()?.is_embedded_profile()
    }

    /// Whether it can share memory with OpenGL.
    #[napi(getter, catch_unwind, js_name = "hasOpenGLInterop")]
    pub fn has_opengl_interop(&self) -> Result<bool> {
        self.platform.get()?.has_opengl_interop()
    }

    /// Whether it has the extension of this whole name.
    #[napi(catch_unwind)]
    pub fn has_extension(&self, name: Name) -> Result<bool> {
        self.platform.get()?.has_extension(&name.0)
    }

    /// The platform's name.
    #[napi(catch_unwind)]
    pub fn to_string(&self) -> Result<String> {
        self.platform.get()?.name()
    }
}
