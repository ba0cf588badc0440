//! Finds a GPU among the instances of the counters, which are named after its LUID.

use rustc_hash::FxHashMap;

use super::adapters::{self, Adapter};
use super::counters::Counter;
use crate::usage::meter::{Identity, Meter, Usage};
use crate::usage::sampling::Sampler;

pub struct CounterMeter {
    /// The part of an instance's name that stands for this adapter.
    tag: String,
    engines: Option<Counter>,
    sampler: Sampler,
    /// The counters of the kinds of memory that this GPU computes in.
    memory: Option<Vec<Counter>>,
    memory_total: Option<f64>,
}

fn luid_of(device: &Identity, adapters: &[Adapter]) -> Option<u64> {
    if let Some(digits) = &device.luid {
        // OpenCL gives the bytes as they lie in memory, with the lowest first.
        return u64::from_str_radix(digits, 16).ok().map(u64::swap_bytes);
    }
    // A driver without cl_khr_device_uuid tells only the address, and Windows tells that without its domain.
    let wanted = device.pci_address.map(|address| (address.bus, address.device, address.function))?;
    let mut matches = adapters.iter().filter(|adapter| {
        adapter.address.is_some_and(|it| (it.BusNumber, it.DeviceNumber, it.FunctionNumber) == wanted)
    });
    matches.next().filter(|_| matches.next().is_none()).map(|adapter| adapter.luid)
}

/// The share of the busiest engine, as in Task Manager. There is an instance for each process and engine, named like
/// `pid_88_luid_0x00000000_0x0000d1f2_phys_0_eng_3_engtype_compute`.
fn busiest_engine(instances: &[(String, f64)], tag: &str) -> Option<f64> {
    let mut percents = FxHashMap::<&str, f64>::default();
    for (name, percent) in instances {
        if let Some((_, engine)) = name.split_once(tag) {
            *percents.entry(engine).or_default() += percent;
        }
    }
    percents.into_values().reduce(f64::max).map(|percent| percent / 100.0)
}

impl CounterMeter {
    pub fn open(device: &Identity) -> Option<Self> {
        let adapters = adapters::list().unwrap_or_default();
        let luid = luid_of(device, &adapters)?;
        let sizes = adapters.iter().find(|adapter| adapter.luid == luid).and_then(|adapter| adapter.memory);
        // An integrated GPU has little memory of its own or none, and borrows the rest.
        let kinds: &[&str] =
            if device.shares_host_memory { &["Dedicated", "Shared"] } else { &["Dedicated"] };
        let total = sizes.map(|sizes| {
            let shared = if device.shares_host_memory { sizes.SharedSystemMemorySize } else { 0 };
            sizes.DedicatedVideoMemorySize + sizes.DedicatedSystemMemorySize + shared
        });
        Some(Self {
            tag: format!("luid_0x{:08x}_0x{:08x}_", luid >> 32, luid as u32),
            engines: Counter::open(r"\GPU Engine(*)\Utilization Percentage"),
            sampler: Sampler::default(),
            memory: kinds
                .iter()
                .map(|kind| Counter::open(&format!(r"\GPU Adapter Memory(*)\{kind} Usage")))
                .collect(),
            memory_total: total.map(|bytes| bytes as f64),
        })
    }
}

impl Meter for CounterMeter {
    fn read(&mut self) -> Usage {
        let tag = self.tag.as_str();
        let utilization = self
            .engines
            .as_mut()
            .and_then(|engines| self.sampler.read(|| busiest_engine(&engines.sample()?, tag)));
        let bytes_in = |counter: &mut Counter| {
            let own = counter.sample()?.into_iter().filter(|(name, _)| name.starts_with(tag));
            own.map(|(_, bytes)| bytes).reduce(|sum, bytes| sum + bytes)
        };
        let memory_used = self.memory.as_mut().and_then(|counters| counters.iter_mut().map(bytes_in).sum());
        Usage { utilization, memory_used, memory_total: self.memory_total, ..Usage::default() }
    }
}
