//! Which of two devices is the better default.

use std::cmp::Reverse;

use super::device::Device;
use super::error::Result;
use super::info::decode::integer;
use super::info::facts::Described;
use super::info::row::Capable;
use super::sys::*;
use super::vendor::Vendor;

/// The classes of devices, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    DiscreteGpu,
    IntegratedGpu,
    LayeredDiscreteGpu,
    LayeredIntegratedGpu,
    Accelerator,
    Cpu,
    Custom,
    Software,
    Simulator,
}

/// The platforms that translate OpenCL to Direct3D or Vulkan.
const LAYERS: [&str; 2] = ["OpenCLOn12", "clvk"];
/// Parts of the names of devices that imitate a GPU on the CPU. The first is WARP.
const SOFTWARE: [&str; 4] = ["microsoft basic render", "llvmpipe", "softpipe", "swiftshader"];

fn class_of(device: &Device) -> Result<Class> {
    let name = device.name()?.to_lowercase();
    // Zink is Mesa's layer over Vulkan. It shares the platform rusticl with Mesa's real drivers.
    let is_layered = LAYERS.contains(&device.platform.name()?.as_str()) || name.starts_with("zink");
    Ok(match device.kind()? {
        _ if device.is_simulator()? || name.contains("emulation") => Class::Simulator,
        _ if SOFTWARE.iter().any(|part| name.contains(part)) => Class::Software,
        CL_DEVICE_TYPE_GPU => match (is_layered, device.shares_host_memory()?) {
            (false, false) => Class::DiscreteGpu,
            (false, true) => Class::IntegratedGpu,
            (true, false) => Class::LayeredDiscreteGpu,
            (true, true) => Class::LayeredIntegratedGpu,
        },
        CL_DEVICE_TYPE_ACCELERATOR => Class::Accelerator,
        // WARP's name is translated on some systems, but it is the only CPU device that a layer offers.
        CL_DEVICE_TYPE_CPU if is_layered => Class::Software,
        CL_DEVICE_TYPE_CPU => Class::Cpu,
        _ => Class::Custom,
    })
}

/// NVIDIA's compute unit is a multiprocessor, whose width follows from its compute capability.
fn nvidia_lanes(device: &Device) -> Result<u64> {
    let major = device.number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)?;
    Ok(match (major, device.number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)?) {
        (3, _) => 192,
        (6 | 8, 0) | (7, _) => 64,
        _ => 128,
    })
}

/// AMD's driver may count two compute units as one, and then doubles the SIMD units that it reports for each.
fn amd_lanes(device: &Device) -> Result<u64> {
    let units = device.number(CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD)?;
    Ok(units.saturating_mul(device.number(CL_DEVICE_SIMD_WIDTH_AMD)?).max(64))
}

/// Intel's compute unit is one execution unit, which is as wide as the smallest sub-group.
fn intel_lanes(device: &Device) -> u64 {
    let sizes = device.fact(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
    sizes.chunks(size_of::<usize>()).map(integer).min().unwrap_or(8)
}

/// How many floats a compute unit works on at once. Each vendor means something else by a compute unit.
fn lanes_per_unit(device: &Device) -> Result<u64> {
    Ok(match device.vendor()? {
        Some(Vendor::Nvidia) if device.has_extension("cl_nv_device_attribute_query")? => {
            nvidia_lanes(device)?
        }
        Some(Vendor::Amd) if device.has_extension("cl_amd_device_attribute_query")? => amd_lanes(device)?,
        Some(Vendor::Intel) if device.has_extension("cl_intel_required_subgroup_size")? => {
            intel_lanes(device)
        }
        Some(Vendor::Nvidia | Vendor::Apple) => 128,
        Some(Vendor::Intel) => 8,
        Some(Vendor::Amd) | None => 64,
    })
}

/// Smaller is better: by class, and then by lanes times clock. The CPU drivers of one machine all have the same
/// processor, so they keep their order.
pub fn rank(device: &Device) -> Result<(Class, Reverse<u64>)> {
    let class = class_of(device)?;
    if class >= Class::Cpu {
        return Ok((class, Reverse(0)));
    }
    let lanes = device.number(CL_DEVICE_MAX_COMPUTE_UNITS)?.saturating_mul(lanes_per_unit(device)?);
    Ok((class, Reverse(lanes.saturating_mul(device.number(CL_DEVICE_MAX_CLOCK_FREQUENCY)?))))
}
