//! The reading behind `deviceUsage`.

use std::time::Instant;

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::{PromiseRaw, ToNapiValue};
use napi_derive::napi;

use crate::cl::error::{Result, type_error};
use crate::cl::threads::background::Job;
use crate::cl::vendor::Vendor;
use crate::node::convert::options::Options;
use crate::node::convert::output::Maybe;
use crate::node::runtime::promise;
use crate::node::runtime::state::Js;
use crate::usage::meter::{Identity, PciAddress, Usage};
use crate::usage::sources;

/// The facts by which a device is found, which a `CLDevice` and an entry of `systemInfo()` both have.
#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false, namespace = "internal")]
pub struct UsageSubject {
    pub is_cpu: bool,
    pub vendor: String,
    pub vendor_id: u32,
    pub host_unified_memory: Option<bool>,
    pub uuid: Option<String>,
    pub luid: Option<String>,
    pub pci_address: Option<String>,
}

/// What the system has told of a device. The rest is left out.
#[napi(object, object_from_js = false, namespace = "internal")]
pub struct UsageReading {
    pub utilization: Option<f64>,
    pub memory_used: Option<f64>,
    pub memory_total: Option<f64>,
    pub temperature: Option<f64>,
    pub power: Option<f64>,
    pub clock: Option<f64>,
}

fn identity_of(subject: UsageSubject) -> Result<Identity> {
    let parse = |text: String| {
        PciAddress::parse(&text)
            .ok_or_else(|| type_error!("pciAddress needs the form 0000:01:00.0, got '{text}'"))
    };
    Ok(Identity {
        is_cpu: subject.is_cpu,
        vendor: Vendor::of(subject.vendor_id.into(), &subject.vendor),
        shares_host_memory: subject.host_unified_memory == Some(true),
        // A UUID of zeros tells no two devices apart.
        uuid: subject.uuid.filter(|uuid| uuid.contains(|digit| !matches!(digit, '0' | '-'))),
        luid: subject.luid,
        pci_address: subject.pci_address.map(parse).transpose()?,
    })
}

/// Reads a device's usage on another thread. Gives `undefined` if its source hangs.
#[napi(catch_unwind, namespace = "internal")]
pub fn read_usage(env: &Env, subject: UsageSubject) -> Result<PromiseRaw<'_, Maybe<UsageReading>>> {
    let (js, device) = (Js::of(env)?, identity_of(subject)?);
    let job = Job::alone(&js.scheduler.signal, move || Ok(sources::read(&device)))?;
    promise::of_job(js, job, Some(Instant::now() + sources::PATIENCE), |env, usage| {
        let Usage { utilization, memory_used, memory_total, temperature, power, clock } = usage;
        Ok(UsageReading { utilization, memory_used, memory_total, temperature, power, clock }
            .into_unknown(env)?)
    })
}
