//! CLDevice.

use std::rc::Rc;
use std::sync::Arc;

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::{BigInt, Unknown};
use napi_derive::napi;

use crate::cl::context::Context;
use crate::cl::device::{Device, Partition};
use crate::cl::error::{Result, type_error};
use crate::cl::identity::id_of;
use crate::cl::info::facts::Described;
use crate::cl::info::row::Capable;
use crate::node::convert::arguments::{Name, argument};
use crate::node::convert::choices::AffinityDomain;
use crate::node::convert::options::Options;
use crate::node::convert::output::{Frozen, Maybe, Plain, maybe, or_null};
use crate::node::convert::value::Size;
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::resources::{DeviceWrapper, PlatformWrapper};
use crate::node::runtime::slot::Lifetime;
use crate::node::runtime::state::Js;

/// A GPU, CPU or accelerator, or a part of one.
#[napi(js_name = "CLDevice")]
pub struct CLDevice {
    device: Held<Arc<Device>>,
}

argument!(DeviceArgument<'js>(DeviceWrapper<'js>), "the device");

/// The position of a device among those of `context`, and the device. By default, the first.
pub fn choose(context: &Context, device: Option<DeviceWrapper>) -> Result<(usize, Arc<Device>)> {
    let device = device.map_or_else(|| context.device.clone(), |device| Arc::clone(&device.resource));
    Ok((context.index_of(&device)?, device))
}

fn wrap<'js>(
    js: Js<'js>,
    device: Arc<Device>,
    platform: Unknown<'js>,
    parent: Option<Unknown<'js>>,
) -> Result<DeviceWrapper<'js>> {
    let stored = [("platform", platform), ("parentDevice", or_null(js, parent)?)];
    let lifetime = if parent.is_some() { Lifetime::Scoped } else { Lifetime::Permanent };
    wrapper::wrap(
        js,
        |device| CLDevice { device },
        Rc::new(device),
        Relations { stored: &stored, owner: None, lifetime },
    )
}

pub fn wrap_root<'js>(platform: &PlatformWrapper<'js>, device: &Arc<Device>) -> Result<DeviceWrapper<'js>> {
    let js = platform.js;
    wrapper::permanent(js, Arc::as_ptr(device) as usize, || {
        wrap(js, device.clone(), platform.to_unknown(), None)
    })
}

#[derive(Options!)]
pub struct PartitionOptions {
    pub equally: Option<Size>,
    pub counts: Option<Vec<Size>>,
    pub affinity_domain: Option<AffinityDomain>,
}

/// Two clocks at one moment, in nanoseconds.
#[napi(object, object_from_js = false)]
pub struct DeviceTimers {
    /// The device's clock.
    pub device: BigInt,
    /// The host's clock.
    pub host: BigInt,
}

#[napi]
impl CLDevice {
    /// A key to remember it by, which `getDevices` and `selectDevice` take as `{ id }`. A sub-device has its parent's.
    #[napi(getter, catch_unwind)]
    pub fn id(&self) -> Result<String> {
        id_of(&*self.device.get()?)
    }

    /// The name to show to users: AMD's board name where there is one, and otherwise `name`.
    #[napi(getter, catch_unwind)]
    pub fn product_name(&self) -> Result<String> {
        self.device.get()?.product_name()
    }

    /// Where it sits on the PCI bus, as `0000:01:00.0`.
    #[napi(getter, catch_unwind)]
    pub fn pci_address(&self) -> Result<Maybe<String>> {
        self.device.get()?.pci_address().map(maybe)
    }

    /// Divides its compute units among new devices.
    #[napi(catch_unwind)]
    pub fn create_sub_devices<'js>(
        &self,
        env: &'js Env,
        partition: PartitionOptions,
    ) -> Result<Plain<Vec<DeviceWrapper<'js>>>> {
        let how = match (partition.equally, partition.counts, partition.affinity_domain) {
            (Some(units), None, None) => Partition::Equally(units),
            (None, Some(counts), None) => Partition::Counts(counts),
            (None, None, Some(domain)) => Partition::Affinity(domain.0),
            _ => return Err(type_error!("needs exactly one of equally, counts and affinityDomain")),
        };
        let this = self.device.this(env)?;
        let platform = this.stored("platform")?.unknown;
        let wrap = |device| wrap(this.js, device, platform, Some(this.to_unknown()));
        this.partition(&how)?.into_iter().map(wrap).collect::<Result<_>>().map(Plain)
    }

    /// The device's and the host's clock at one moment, in nanoseconds.
    #[napi(catch_unwind)]
    pub fn get_timers(&self) -> Result<Frozen<DeviceTimers>> {
        let [device, host] = self.device.get()?.timers()?.map(BigInt::from);
        Ok(Frozen(DeviceTimers { device, host }))
    }

    /// The host's clock as the driver sees it, in nanoseconds.
    #[napi(catch_unwind)]
    pub fn get_host_timer(&self) -> Result<BigInt> {
        self.device.get()?.host_timer().map(BigInt::from)
    }

    /// The 3 of OpenCL 3.0.
    #[napi(getter, catch_unwind)]
    pub fn version_major(&self) -> Result<u32> {
        Ok(self.device.get()?.version()? / 10)
    }

    /// The 0 of OpenCL 3.0.
    #[napi(getter, catch_unwind)]
    pub fn version_minor(&self) -> Result<u32> {
        Ok(self.device.get()?.version()? % 10)
    }

    /// Whether it has OpenCL's full profile.
    #[napi(getter, catch_unwind)]
    pub fn is_full_profile(&self) -> Result<bool> {
        self.device.get()?.is_full_profile()
    }

    /// Whether it has only the embedded profile.
    #[napi(getter, catch_unwind)]
    pub fn is_embedded_profile(&self) -> Result<bool> {
        self.device.get()?.is_embedded_profile()
    }

    /// Whether it can share memory with OpenGL.
    #[napi(getter, catch_unwind, js_name = "hasOpenGLInterop")]
    pub fn has_opengl_interop(&self) -> Result<bool> {
        self.device.get()?.has_opengl_interop()
    }

    /// Whether it has the extension of this whole name.
    #[napi(catch_unwind)]
    pub fn has_extension(&self, name: Name) -> Result<bool> {
        self.device.get()?.has_extension(&name.0)
    }

    /// The device's name.
    #[napi(catch_unwind)]
    pub fn to_string(&self) -> Result<String> {
        self.device.get()?.name()
    }
}
