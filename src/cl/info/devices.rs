//! The queries of platforms and devices.

use super::decode::Decoder::*;
use super::names::*;
use super::row::Gate::*;
use super::row::{Row, rows};
use crate::cl::sys::*;

// Queries that the headers behind opencl3 leave out.
const CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: cl_uint = 0x4007;
pub const CL_DEVICE_PCI_DOMAIN_ID_NV: cl_uint = 0x400a;

pub static PLATFORM: &[Row] = rows! {
    Always => {
        CL_PLATFORM_NAME: Text, "The platform's name.";
        CL_PLATFORM_VENDOR: Text, "Who made the driver.";
        CL_PLATFORM_VERSION: Text, "`OpenCL major.minor`, then the vendor's own text.";
        CL_PLATFORM_PROFILE: Text, "`FULL_PROFILE` or `EMBEDDED_PROFILE`.";
        CL_PLATFORM_EXTENSIONS: Words(' '), "The extensions that all of its devices have.";
    }
    Since(21) => {
        CL_PLATFORM_HOST_TIMER_RESOLUTION: Number, "The host timer's resolution in nanoseconds; 0 without one.";
    }
    Either(30, "cl_khr_extended_versioning") => {
        CL_PLATFORM_NUMERIC_VERSION: Version, "The OpenCL version as numbers.";
        CL_PLATFORM_EXTENSIONS_WITH_VERSION: NamedVersions, "Each extension with its version.";
    }
    Extension("cl_khr_icd") => {
        CL_PLATFORM_ICD_SUFFIX_KHR: Text, "The suffix of this vendor's extension functions.";
    }
};

pub static DEVICE: &[Row] = rows! {
    Always => {
        CL_DEVICE_NAME: Text, "The device's name.";
        CL_DEVICE_TYPE: DeviceType, "The kind of device.";
        CL_DEVICE_VENDOR: Text, "Who made the device.";
        CL_DEVICE_VENDOR_ID: Number, "The vendor's PCI or Khronos id.";
        CL_DEVICE_VERSION: Text, "`OpenCL major.minor`, then the vendor's own text.";
        CL_DRIVER_VERSION: Text, "The driver's version, in the vendor's own form.";
        CL_DEVICE_OPENCL_C_VERSION: Text, "The newest OpenCL C that the compiler takes in full.";
        CL_DEVICE_PROFILE: Text, "`FULL_PROFILE` or `EMBEDDED_PROFILE`.";
        CL_DEVICE_EXTENSIONS: Words(' '), "The names of its extensions.";
        CL_DEVICE_PLATFORM: Stored("CLPlatform"), "The platform that it belongs to.";
        CL_DEVICE_AVAILABLE live: Bool, "Whether it can take commands now.";
        CL_DEVICE_COMPILER_AVAILABLE: Bool, "Whether it can build from source.";
        CL_DEVICE_LINKER_AVAILABLE: Bool, "Whether it can link compiled programs.";
        CL_DEVICE_MAX_COMPUTE_UNITS: Number, "Its cores, or a GPU's multiprocessors.";
        CL_DEVICE_MAX_CLOCK_FREQUENCY: Number, "The highest clock rate, in MHz.";
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: Number, "The most dimensions that a range may have.";
        CL_DEVICE_MAX_WORK_ITEM_SIZES: Sizes, "The largest work-group in each dimension.";
        CL_DEVICE_MAX_WORK_GROUP_SIZE: Number, "The most work-items in one group.";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR: Number, "The preferred number of lanes in a vector of `char`.";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT: Number, "The preferred number of lanes in a vector of `short`.";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT: Number, "The preferred number of lanes in a vector of `int`.";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG: Number, "The preferred number of lanes in a vector of `long`.";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: Number, "The preferred number of lanes in a vector of `float`.";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: Number, "The preferred number of lanes in a vector of `double`; 0 without that type.";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: Number, "The preferred number of lanes in a vector of `half`; 0 without that type.";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: Number, "The hardware's number of lanes in a vector of `char`.";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: Number, "The hardware's number of lanes in a vector of `short`.";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT: Number, "The hardware's number of lanes in a vector of `int`.";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: Number, "The hardware's number of lanes in a vector of `long`.";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: Number, "The hardware's number of lanes in a vector of `float`.";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: Number, "The hardware's number of lanes in a vector of `double`; 0 without that type.";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: Number, "The hardware's number of lanes in a vector of `half`; 0 without that type.";
        CL_DEVICE_ADDRESS_BITS: Number, "The width of a pointer: 32 or 64.";
        CL_DEVICE_ENDIAN_LITTLE: Bool, "Whether it is little-endian.";
        CL_DEVICE_SINGLE_FP_CONFIG: Bits(&FP_CONFIG), "What `float` can do.";
        CL_DEVICE_DOUBLE_FP_CONFIG: Bits(&FP_CONFIG), "What `double` can do; empty without that type.";
        CL_DEVICE_GLOBAL_MEM_SIZE: Number, "Its memory, in bytes.";
        CL_DEVICE_MAX_MEM_ALLOC_SIZE: Number, "The largest buffer, in bytes.";
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: Enum(&CACHE_TYPE), "The kind of cache before global memory.";
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: Number, "That cache's size, in bytes.";
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: Number, "That cache's line, in bytes.";
        CL_DEVICE_LOCAL_MEM_TYPE: Enum(&LOCAL_MEM_TYPE), "Whether local memory is dedicated or part of global.";
        CL_DEVICE_LOCAL_MEM_SIZE: Number, "A work-group's local memory, in bytes.";
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: Number, "The largest `constant` buffer, in bytes.";
        CL_DEVICE_MAX_CONSTANT_ARGS: Number, "The most `constant` parameters of a kernel.";
        CL_DEVICE_MAX_PARAMETER_SIZE: Number, "The most bytes in all of a kernel's arguments.";
        CL_DEVICE_MEM_BASE_ADDR_ALIGN: Number, "The alignment of a sub-buffer's start, in bits.";
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: Number, "The alignment that suits every type, in bytes.";
        CL_DEVICE_ERROR_CORRECTION_SUPPORT: Bool, "Whether its memory corrects errors.";
        CL_DEVICE_HOST_UNIFIED_MEMORY: Bool, "Whether it shares the host's memory.";
        CL_DEVICE_IMAGE_SUPPORT: Bool, "Whether it has images and samplers.";
        CL_DEVICE_MAX_READ_IMAGE_ARGS: Number, "The most `read_only` images of a kernel.";
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS: Number, "The most `write_only` images of a kernel.";
        CL_DEVICE_MAX_SAMPLERS: Number, "The most samplers of a kernel.";
        CL_DEVICE_IMAGE2D_MAX_WIDTH: Number, "The widest 1D or 2D image, in pixels.";
        CL_DEVICE_IMAGE2D_MAX_HEIGHT: Number, "The highest 2D image, in pixels.";
        CL_DEVICE_IMAGE3D_MAX_WIDTH: Number, "The widest 3D image, in pixels.";
        CL_DEVICE_IMAGE3D_MAX_HEIGHT: Number, "The highest 3D image, in pixels.";
        CL_DEVICE_IMAGE3D_MAX_DEPTH: Number, "The deepest 3D image, in pixels.";
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: Number, "The widest 1D image over a buffer, in pixels.";
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: Number, "The most layers of an image array.";
        CL_DEVICE_PROFILING_TIMER_RESOLUTION: Number, "The profiling timer's resolution, in nanoseconds.";
        CL_DEVICE_EXECUTION_CAPABILITIES: Bits(&EXECUTION), "What it can execute.";
        CL_DEVICE_QUEUE_PROPERTIES: Bits(&QUEUE_PROPERTY), "OpenCL 1.2's name for `queueOnHostProperties`.";
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: Bits(&QUEUE_PROPERTY), "What its queues can be asked for.";
        CL_DEVICE_BUILT_IN_KERNELS: Words(';'), "The kernels that it has without a build.";
        CL_DEVICE_PRINTF_BUFFER_SIZE: Number, "The most bytes that one launch can print.";
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: Bool, "Whether sharing with graphics APIs is best synchronised by the user.";
        CL_DEVICE_PARENT_DEVICE: Stored("CLDevice | null"), "The device that this sub-device is part of.";
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES: Number, "The most sub-devices that it divides into.";
        CL_DEVICE_PARTITION_PROPERTIES: Partitions, "The ways in which it can be divided.";
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN: Bits(&AFFINITY_DOMAIN), "The domains that it can be divided by.";
        CL_DEVICE_PARTITION_TYPE: PartitionType, "How this sub-device was made; `null` for a root device.";
        CL_DEVICE_REFERENCE_COUNT live: Number, "The driver's reference count; 1 for a root device.";
    }
    Extension("cl_khr_fp16") => {
        CL_DEVICE_HALF_FP_CONFIG: Bits(&FP_CONFIG), "What `half` can do.";
    }
    Either(20, "cl_khr_image2d_from_buffer") => {
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT: Number, "The row alignment of a 2D image over a buffer, in pixels.";
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: Number, "The start alignment of such an image, in pixels.";
    }
    Since(20) => {
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: Number, "The most `read_write` images of a kernel.";
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE: Number, "The largest program-scope variable, in bytes.";
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: Number, "The best total of program-scope variables, in bytes.";
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: Bits(&QUEUE_PROPERTY), "What its on-device queues can be asked for.";
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE: Number, "The best size of an on-device queue, in bytes.";
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE: Number, "The largest on-device queue, in bytes.";
        CL_DEVICE_MAX_ON_DEVICE_QUEUES: Number, "The most on-device queues of a context.";
        CL_DEVICE_MAX_ON_DEVICE_EVENTS: Number, "The most events of an on-device queue.";
        CL_DEVICE_SVM_CAPABILITIES: Bits(&SVM), "The kinds of shared virtual memory that it has.";
        CL_DEVICE_MAX_PIPE_ARGS: Number, "The most pipes of a kernel.";
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: Number, "The most reservations of a work-item on one pipe.";
        CL_DEVICE_PIPE_MAX_PACKET_SIZE: Number, "The largest pipe packet, in bytes.";
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT: Number, "The best alignment of SVM atomics, in bytes; 0 for natural.";
        CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT: Number, "The best alignment of global atomics, in bytes; 0 for natural.";
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: Number, "The best alignment of local atomics, in bytes; 0 for natural.";
    }
    Either(21, "cl_khr_il_program") => {
        CL_DEVICE_IL_VERSION: Text, "The intermediate languages that it takes, such as `SPIR-V_1.2`.";
    }
    Since(21) => {
        CL_DEVICE_MAX_NUM_SUB_GROUPS: Number, "The most sub-groups in a work-group; 0 without sub-groups.";
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: Bool, "Whether sub-groups progress independently.";
    }
    Either(30, "cl_khr_extended_versioning") => {
        CL_DEVICE_NUMERIC_VERSION: Version, "The OpenCL version as numbers.";
        CL_DEVICE_EXTENSIONS_WITH_VERSION: NamedVersions, "Each extension with its version.";
        CL_DEVICE_ILS_WITH_VERSION: NamedVersions, "Each intermediate language with its version.";
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: NamedVersions, "Each built-in kernel with its version.";
    }
    Since(30) => {
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: Bits(&ATOMIC), "The orders and scopes of its atomic operations.";
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: Bits(&ATOMIC), "The orders and scopes of its fences.";
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: Bool, "Whether `local` need not divide `global`.";
        CL_DEVICE_OPENCL_C_ALL_VERSIONS: NamedVersions, "Every OpenCL C version that the compiler takes.";
        CL_DEVICE_OPENCL_C_FEATURES: NamedVersions, "The optional features of OpenCL C 3.0 that it has.";
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: Number, "What a work-group's size is best a multiple of.";
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: Bool, "Whether it has work-group scans and reductions.";
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: Bool, "Whether it has the generic address space.";
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: Bits(&DEVICE_ENQUEUE), "How far its kernels can enqueue kernels.";
        CL_DEVICE_PIPE_SUPPORT: Bool, "Whether it has pipes.";
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: Text, "The newest conformance suite that it passed.";
    }
    Either(31, "cl_khr_device_uuid") => {
        CL_DEVICE_UUID_KHR: Uuid, "An id that stays the same across processes and APIs.";
        CL_DRIVER_UUID_KHR: Uuid, "The id of the driver's build.";
        CL_DEVICE_LUID_VALID_KHR: Bool, "Whether `luid` and `nodeMask` mean anything.";
        CL_DEVICE_LUID_KHR: Hex, "The Windows adapter id, as 16 hexadecimal digits.";
        CL_DEVICE_NODE_MASK_KHR: Number, "Its bit among linked adapters.";
    }
    Extension("cl_khr_pci_bus_info") => {
        CL_DEVICE_PCI_BUS_INFO_KHR: PciBusInfo, "Its PCI address.";
    }
    Extension("cl_nv_device_attribute_query") => {
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: Number, "The major CUDA compute capability.";
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: Number, "The minor CUDA compute capability.";
        CL_DEVICE_REGISTERS_PER_BLOCK_NV: Number, "The 32-bit registers of a work-group.";
        CL_DEVICE_WARP_SIZE_NV: Number, "The work-items in a warp.";
        CL_DEVICE_GPU_OVERLAP_NV: Bool, "Whether transfers can run beside kernels.";
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: Bool, "Whether a watchdog ends long kernels.";
        CL_DEVICE_INTEGRATED_MEMORY_NV: Bool, "Whether the GPU is integrated with host memory.";
        CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: Number, "Its copy engines.";
        CL_DEVICE_PCI_BUS_ID_NV: Number, "Its PCI bus.";
        CL_DEVICE_PCI_SLOT_ID_NV: Number, "Its PCI device and function, as device * 8 + function.";
        CL_DEVICE_PCI_DOMAIN_ID_NV: Number, "Its PCI domain.";
    }
    Extension("cl_amd_device_attribute_query") => {
        CL_DEVICE_BOARD_NAME_AMD: Text, "The card's retail name.";
        CL_DEVICE_TOPOLOGY_AMD: Topology, "Its PCI address.";
        CL_DEVICE_PCIE_ID_AMD: Number, "Its PCI device id.";
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD live: Sizes, "Free memory, then the largest free block, in KiB.";
        CL_DEVICE_PROFILING_TIMER_OFFSET_AMD: Nanoseconds, "The profiling timer's offset from the epoch.";
        CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD: Number, "The SIMD units of a compute unit.";
        CL_DEVICE_SIMD_WIDTH_AMD: Number, "The lanes of a SIMD unit.";
        CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD: Number, "The operations in one instruction.";
        CL_DEVICE_WAVEFRONT_WIDTH_AMD: Number, "The work-items in a wavefront.";
        CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD: Number, "Its memory channels.";
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD: Number, "The banks of a memory channel.";
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD: Number, "The width of such a bank, in bytes.";
        CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD: Number, "A compute unit's local memory, in bytes.";
        CL_DEVICE_LOCAL_MEM_BANKS_AMD: Number, "The banks of local memory.";
        CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD: Bool, "Whether it can trace threads.";
        CL_DEVICE_GFXIP_MAJOR_AMD: Number, "The major version of its graphics core.";
        CL_DEVICE_GFXIP_MINOR_AMD: Number, "The minor version of its graphics core.";
        CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD: Number, "Its hardware queues.";
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD: Number, "The best size of a work-group.";
        CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD: Number, "The largest work-group that the hardware takes.";
        CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD: Number, "The best size of a `constant` buffer, in bytes.";
    }
    Extension("cl_intel_device_attribute_query") => {
        CL_DEVICE_IP_VERSION_INTEL: Number, "The version of its graphics core.";
        CL_DEVICE_ID_INTEL: Number, "Its PCI device id.";
        CL_DEVICE_NUM_SLICES_INTEL: Number, "Its slices.";
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL: Number, "The most sub-slices of a slice.";
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL: Number, "The most execution units of a sub-slice.";
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL: Number, "The threads of an execution unit.";
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL: Bits(&INTEL_FEATURE), "Its optional instructions.";
    }
    Extension("cl_intel_required_subgroup_size") => {
        CL_DEVICE_SUB_GROUP_SIZES_INTEL: Sizes, "The sub-group sizes that a kernel may ask for.";
    }
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cl::info::decode::Info;

    #[test]
    fn names_follow_the_constants() {
        for name in ["image2dMaxWidth", "openclCVersion", "driverVersion", "pciBusInfo", "warpSizeNv", "uuid"]
        {
            assert_eq!(DEVICE.iter().filter(|row| row.name() == name).count(), 1, "{name}");
        }
    }

    #[test]
    fn every_decoder_takes_an_answer_of_any_length() {
        for row in DEVICE {
            for length in 0..140 {
                let info = row.decoder.decode(&vec![0xa5; length]);
                assert!(length < 24 || matches!(row.decoder, Stored(_)) || info != Info::Missing);
            }
        }
    }
}
