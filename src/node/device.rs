//! CLPlatform and CLDevice, and the functions that find them.

use std::sync::Arc;

use super::convert::{Huge, Options, place};
use super::js::{Js, Ref, Value};
use super::member::{Call, Class, Member, class, members};
use super::slot::{Object, Ties, extract};
use crate::cl::device::{Device, Partition};
use crate::cl::discovery::{self, Filter};
use crate::cl::error::{Result, type_error};
use crate::cl::info::{Capable, Info, devices, names};
use crate::cl::platform::{self, Described, Platform};

class!(PLATFORM: CLPlatform "CLPlatform" " extends CLWrapper", "An OpenCL driver.", [devices::PLATFORM], [SHARED, members! {
    Cached devices "readonly CLDevice[]", "Its devices, in the driver's order." => |call| listed(call, None)?.frozen();
    Method getDevices "(type?: DeviceType | 'all'): CLDevice[]", "Its devices of one type; empty when there is none." =>
        |call| listed(call, call.arg(0).given().map(kind).transpose().map_err(place("the type"))?.flatten());
    Method unloadCompiler "(): void", "Lets the driver free its compiler until the next build." =>
        |call| extract!(call.object()?, Object::Platform(it) => it)?.unload_compiler().and_then(|()| call.js.undefined());
}]);

class!(DEVICE: CLDevice "CLDevice" " extends CLWrapper", "A GPU, CPU or accelerator, or a part of one.", [devices::DEVICE], [SHARED, members! {
    Cached pciAddress "string | undefined", "Where it sits on the PCI bus, as `0000:01:00.0`." =>
        |call| call.js.info(&this(call)?.pci_address()?, Huge::Refuse);
    Method createSubDevices "(partition: Partition): CLDevice[]", "Divides its compute units among new devices." => create_sub_devices;
    Method getTimers "(): { device: bigint; host: bigint }", "The device's and the host's clock at one moment, in nanoseconds." => |call| {
        let (device, host) = this(call)?.timers()?;
        call.js.info(&Info::record([("device", Info::Big(device)), ("host", Info::Big(host))]), Huge::Refuse)
    };
    Method getHostTimer "(): bigint", "The host's clock as the driver sees it, in nanoseconds." =>
        |call| call.js.bigint(this(call)?.host_timer()?);
}]);

const SHARED: &[Member] = members! {
    Cached versionMajor "number", "The 3 of OpenCL 3.0." => |call| derived(call, "versionMajor");
    Cached versionMinor "number", "The 0 of OpenCL 3.0." => |call| derived(call, "versionMinor");
    Cached isFullProfile "boolean", "Whether it has OpenCL's full profile." => |call| derived(call, "isFullProfile");
    Cached isEmbeddedProfile "boolean", "Whether it has only the embedded profile." => |call| derived(call, "isEmbeddedProfile");
    Cached hasOpenGLInterop "boolean", "Whether it can share memory with OpenGL." => |call| derived(call, "hasOpenGLInterop");
    Method hasExtension "(name: string): boolean", "Whether it has the extension of this whole name." => |call| {
        let name = call.arg(0).text().map_err(place("the name"))?;
        call.js.boolean(either(call, |it| it.has_extension(&name), |it| it.has_extension(&name))?)
    };
    Method toString "(): string", "Its name." => |call| call.js.string(&either(call, Platform::name, Device::name)?);
};

pub const FUNCTIONS: &[Member] = members! {
    Method getPlatforms "(): CLPlatform[]", "The installed drivers; empty with no loader or no driver." =>
        |call| call.js.array(Platform::all()?.iter().map(|platform| call.js.platform(platform)));
    Method getDevices "(filter?: DeviceFilter): CLDevice[]",
        "The matching devices of all platforms, best first: discrete GPU, integrated GPU, accelerator, CPU, simulator." =>
        |call| call.js.array(discovery::find(&filter(call.arg(0))?)?.iter().map(|device| call.js.device(device)));
    Method selectDevice "(filter?: DeviceFilter): CLDevice",
        "The best match, or `ERR_CL_NO_DEVICE` with what to install. With no filter, `OPENCL_DEVICE` may name a type, device or platform." =>
        |call| select(call.js, &filter(call.arg(0))?);
};

fn either<T>(
    call: &Call,
    of_platform: impl FnOnce(&Platform) -> Result<T>,
    of_device: impl FnOnce(&Device) -> Result<T>,
) -> Result<T> {
    match call.object()? {
        Object::Platform(platform) => of_platform(platform),
        object => of_device(&*extract!(object, Object::Device(it) => it)?),
    }
}

fn derived(call: &Call, name: &str) -> Result<Value> {
    call.js.info(
        &either(call, |it| platform::derived(it, name), |it| platform::derived(it, name))?,
        Huge::Refuse,
    )
}

/// A device type; `None` for `'all'`.
pub fn kind(value: Value) -> Result<Option<&'static str>> {
    let choices: Vec<_> = names::DEVICE_TYPES.into_iter().chain([("all", 0)]).collect();
    Ok(Some(value.one_of(&choices)?.0).filter(|kind| *kind != "all"))
}

pub fn of_kind(platform: &'static Platform, kind: Option<&str>) -> Result<Vec<Arc<Device>>> {
    let mut found = Vec::new();
    for device in platform.devices()? {
        if kind.is_none() || kind == Some(device.kind()?) {
            found.push(device.clone());
        }
    }
    Ok(found)
}

fn listed(call: &Call, kind: Option<&str>) -> Result<Value> {
    let platform = extract!(call.object()?, Object::Platform(it) => it)?;
    call.js.array(of_kind(platform, kind)?.iter().map(|device| call.js.device(device)))
}

fn filter(value: Value) -> Result<Filter> {
    let options = Options::new(value, &[&[c"type", c"vendor", c"name", c"extensions", c"minMemory"]])?;
    Ok(Filter {
        kind: options.get(c"type", kind)?.flatten(),
        vendor: options.get(c"vendor", Value::text)?,
        name: options.get(c"name", Value::text)?,
        extensions: options.get(c"extensions", |value| value.some(Value::text))?.unwrap_or_default(),
        min_memory: options.whole(c"minMemory")?,
    })
}

pub fn select(js: Js, filter: &Filter) -> Result<Value> {
    // A worker's environment variables are its own, so they are read in JavaScript.
    let preference = js.hook(c"preferredDevice", &[])?.given().map(Value::text).transpose()?;
    js.device(&discovery::select(filter, preference.as_deref())?)
}

fn create_sub_devices(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(0), &[&[c"equally", c"counts", c"affinityDomain"]])?;
    let ways = [
        options.whole(c"equally")?.map(Partition::Equally),
        options.get(c"counts", |value| value.list(Value::whole))?.map(Partition::Counts),
        options
            .get(c"affinityDomain", |value| value.choice(&names::AFFINITY_DOMAIN))?
            .map(Partition::Affinity),
    ];
    let ways: Vec<_> = ways.into_iter().flatten().collect();
    let [how] = ways.as_slice() else {
        return Err(type_error!("needs exactly one of equally, counts and affinityDomain"));
    };
    let links = [(c"platform", call.this.link(c"platform")?), (c"parentDevice", call.this)];
    let wrap =
        |device| call.js.wrap(&DEVICE, Object::Device(device), Ties { links: &links, ..Ties::default() });
    call.js.array(this(call)?.partition(how)?.into_iter().map(wrap))
}

impl Js {
    fn permanent(
        self,
        class: &'static Class,
        handle: usize,
        make: impl FnOnce() -> Result<(Object, Option<Value>)>,
    ) -> Result<Value> {
        let state = self.state()?;
        if let Some(known) = state.permanent.borrow().get(&handle) {
            return known.value();
        }
        let (object, platform) = make()?;
        let links =
            [(c"platform", platform.map_or_else(|| self.null(), Ok)?), (c"parentDevice", self.null()?)];
        let wrapper = self.wrap(
            class,
            object,
            Ties { links: &links, is_unscoped: true, is_permanent: true, ..Ties::default() },
        )?;
        state.permanent.borrow_mut().insert(handle, Ref::strong(wrapper)?);
        Ok(wrapper)
    }

    pub fn platform(self, platform: &'static Platform) -> Result<Value> {
        self.permanent(&PLATFORM, std::ptr::from_ref(platform) as usize, || {
            Ok((Object::Platform(platform), None))
        })
    }

    /// The wrapper of a root device.
    pub fn device(self, device: &Arc<Device>) -> Result<Value> {
        self.permanent(&DEVICE, Arc::as_ptr(device) as usize, || {
            Ok((Object::Device(device.clone()), Some(self.platform(device.platform)?)))
        })
    }
}

impl Value {
    pub fn device(self) -> Result<Arc<Device>> {
        extract!(self.object(&DEVICE, None)?, Object::Device(it) => it)
    }
}

fn this(call: &Call) -> Result<Arc<Device>> {
    extract!(call.object()?, Object::Device(it) => it)
}
