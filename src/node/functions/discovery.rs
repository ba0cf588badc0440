//! Finding platforms and devices.

use std::sync::Arc;
use std::time::{Duration, Instant};

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::{PromiseRaw, ToNapiValue};
use napi_derive::napi;

use crate::cl::device::Device;
use crate::cl::discovery::{self, Filter};
use crate::cl::error::Result;
use crate::cl::info::decode::Info;
use crate::cl::platform::Platform;
use crate::cl::threads::background::Job;
use crate::node::classes::{device, platform};
use crate::node::convert::choices::DeviceTypeOrAll;
use crate::node::convert::options::Options;
use crate::node::convert::output::{Maybe, Plain};
use crate::node::convert::value::{OneOrMany, Optional, Size};
use crate::node::resources::{DeviceWrapper, PlatformWrapper};
use crate::node::runtime::promise;
use crate::node::runtime::state::Js;

/// What a device must be. All given conditions must hold.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct DeviceFilter {
    /// The device's whole `id`.
    pub id: Option<String>,
    /// The device's kind.
    pub r#type: Option<DeviceTypeOrAll>,
    /// A part of its vendor's name, in any case.
    pub vendor: Option<String>,
    /// A part of its `name` or `productName`, in any case.
    pub name: Option<String>,
    /// Extensions that it must have.
    pub extensions: Option<OneOrMany<String>>,
    /// The least global memory, in bytes.
    pub min_memory: Option<Size>,
}

impl From<DeviceFilter> for Filter {
    fn from(DeviceFilter { id, r#type, vendor, name, extensions, min_memory }: DeviceFilter) -> Self {
        let extensions = extensions.map(|names| names.0).unwrap_or_default();
        Self { id, kind: r#type.and_then(|kind| kind.0), vendor, name, extensions, min_memory }
    }
}

fn wrap<'js>(js: Js<'js>, device: &Arc<Device>) -> Result<DeviceWrapper<'js>> {
    device::wrap_root(&platform::wrap(js, device.platform)?, device)
}

/// `OPENCL_DEVICE` is read at every call, from the environment of the calling thread.
fn are_devices_hidden(js: Js) -> Result<bool> {
    Ok(discovery::hides_devices(js.call(|host| &host.preferred_device, ())?.as_deref()))
}

/// The installed drivers; empty with no loader or no driver.
#[napi(catch_unwind)]
pub fn get_platforms(env: &Env) -> Result<Plain<Vec<PlatformWrapper<'_>>>> {
    let js = Js::of(env)?;
    let platforms = if are_devices_hidden(js)? { &[] } else { Platform::all()? };
    platforms.iter().map(|platform| platform::wrap(js, platform)).collect::<Result<_>>().map(Plain)
}

/// The matching devices of all platforms, best first: discrete GPUs, integrated GPUs, GPUs behind a layer such as
/// OpenCLOn12, accelerators, CPUs, and last those that imitate a GPU in software.
#[napi(catch_unwind)]
pub fn get_devices(env: &Env, filter: Optional<DeviceFilter>) -> Result<Plain<Vec<DeviceWrapper<'_>>>> {
    let js = Js::of(env)?;
    let devices =
        if are_devices_hidden(js)? { Vec::new() } else { discovery::find(&filter.or_default().into())? };
    devices.iter().map(|device| wrap(js, device)).collect::<Result<_>>().map(Plain)
}

/// The best match, or `ERR_CL_NO_DEVICE` with what to install. With no filter, `OPENCL_DEVICE` may name a type, device
/// or platform. `OPENCL_DEVICE=none` hides every device.
#[napi(catch_unwind)]
pub fn select_device(env: &Env, filter: Optional<DeviceFilter>) -> Result<DeviceWrapper<'_>> {
    let js = Js::of(env)?;
    let preference = js.call(|host| &host.preferred_device, ())?;
    wrap(js, &discovery::select(&filter.or_default().into(), preference.as_deref())?)
}

type SystemInfo = Info;

/// Describes the whole system from another thread. Gives `undefined` once `timeout` milliseconds have passed.
#[napi(catch_unwind, namespace = "internal")]
pub fn survey(env: &Env, timeout: u32) -> Result<PromiseRaw<'_, Maybe<SystemInfo>>> {
    let (js, deadline) = (Js::of(env)?, Instant::now() + Duration::from_millis(timeout.into()));
    let is_hidden = are_devices_hidden(js)?;
    let survey =
        move || if is_hidden { Ok(discovery::survey_of_hidden_devices()) } else { discovery::survey() };
    let job = Job::alone(&js.scheduler.signal, survey)?;
    promise::of_job(js, job, Some(deadline), |env, info| Ok(info.into_unknown(env)?))
}
