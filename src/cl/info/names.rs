//! Enums and bit fields as kebab-case strings, each derived from its constant.

use crate::cl::error::{Result, type_error};
use crate::cl::sys::*;

pub struct Names {
    /// The name of the TypeScript union.
    pub typing: &'static str,
    pub doc: &'static str,
    prefix: &'static str,
    constants: &'static [(&'static str, u64)],
}

impl Names {
    pub fn entries(&self) -> impl Iterator<Item = (String, u64)> {
        self.constants.iter().map(|(constant, value)| {
            let rest = constant.strip_prefix(self.prefix).or_else(|| constant.strip_prefix("CL_"));
            (rest.unwrap_or(constant).trim_end_matches("_INTEL").to_lowercase().replace('_', "-"), *value)
        })
    }

    /// A value that has no name comes as hexadecimal, so that nothing is lost.
    pub fn name(&self, value: u64) -> String {
        self.entries().find(|entry| entry.1 == value).map_or_else(|| format!("{value:#x}"), |entry| entry.0)
    }

    pub fn bits(&self, field: u64) -> Vec<String> {
        (0..64).map(|bit| 1 << bit).filter(|bit| field & bit != 0).map(|bit| self.name(bit)).collect()
    }

    pub fn value(&self, name: &str) -> Result<u64> {
        choose(name, &self.entries().collect::<Vec<_>>())
    }
}

/// The value of the choice called `name`, or an error that lists the choices.
pub fn choose<T: Copy>(name: &str, choices: &[(impl AsRef<str>, T)]) -> Result<T> {
    choices.iter().find(|(known, _)| known.as_ref() == name).map(|(_, value)| *value).ok_or_else(|| {
        let known: Vec<_> = choices.iter().map(|(known, _)| format!("'{}'", known.as_ref())).collect();
        type_error!("must be one of {}, got '{name}'", known.join(", "))
    })
}

/// The one type that a device's type bits stand for. Oclgrind sets every bit, and is a CPU.
pub fn device_type(bits: cl_device_type) -> cl_device_type {
    let by_precedence = [CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR];
    by_precedence.into_iter().find(|kind| bits & kind != 0).unwrap_or(CL_DEVICE_TYPE_CUSTOM)
}

macro_rules! names {
    ($($name:ident: $typing:ident, $doc:literal, $prefix:literal [$($constant:ident)*])*) => {
        $(
            #[allow(clippy::cast_lossless, clippy::unnecessary_cast, reason = "the constants differ in type")]
            pub static $name: Names = Names {
                typing: stringify!($typing),
                doc: $doc,
                prefix: $prefix,
                constants: &[$((stringify!($constant), $constant as u32 as u64)),*],
            };
        )*
        pub static ALL: &[&Names] = &[$(&$name),*];
    };
}

names! {
    DEVICE_TYPE: DeviceType, "The kind of a device.", "CL_DEVICE_TYPE_" [
        CL_DEVICE_TYPE_CPU CL_DEVICE_TYPE_GPU CL_DEVICE_TYPE_ACCELERATOR CL_DEVICE_TYPE_CUSTOM
    ]
    FP_CONFIG: FpCapability, "What a floating-point type can do.", "CL_FP_" [
        CL_FP_DENORM CL_FP_INF_NAN CL_FP_ROUND_TO_NEAREST CL_FP_ROUND_TO_ZERO CL_FP_ROUND_TO_INF CL_FP_FMA
        CL_FP_SOFT_FLOAT CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
    ]
    CACHE_TYPE: CacheType, "The kind of cache before global memory.", "CL_" [
        CL_NONE CL_READ_ONLY_CACHE CL_READ_WRITE_CACHE
    ]
    LOCAL_MEM_TYPE: LocalMemType, "Where local memory lies.", "CL_" [CL_NONE CL_LOCAL CL_GLOBAL]
    EXECUTION: ExecutionCapability, "What a device can execute.", "CL_EXEC_" [
        CL_EXEC_KERNEL CL_EXEC_NATIVE_KERNEL
    ]
    QUEUE_PROPERTY: QueueProperty, "A property of a command queue.", "CL_QUEUE_" [
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE CL_QUEUE_PROFILING_ENABLE CL_QUEUE_ON_DEVICE
        CL_QUEUE_ON_DEVICE_DEFAULT
    ]
    PARTITION: PartitionKind, "A way to divide a device.", "CL_DEVICE_PARTITION_" [
        CL_DEVICE_PARTITION_EQUALLY CL_DEVICE_PARTITION_BY_COUNTS CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN
        CL_DEVICE_PARTITION_BY_NAMES_INTEL
    ]
    AFFINITY_DOMAIN: AffinityDomain, "What the compute units of a sub-device share.", "CL_DEVICE_AFFINITY_DOMAIN_" [
        CL_DEVICE_AFFINITY_DOMAIN_NUMA CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE
        CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE
        CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
    ]
    SVM: SvmCapability, "A kind of shared virtual memory.", "CL_DEVICE_SVM_" [
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER CL_DEVICE_SVM_FINE_GRAIN_BUFFER CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
        CL_DEVICE_SVM_ATOMICS
    ]
    ATOMIC: AtomicCapability, "A memory order or scope of atomic operations.", "CL_DEVICE_ATOMIC_" [
        CL_DEVICE_ATOMIC_ORDER_RELAXED CL_DEVICE_ATOMIC_ORDER_ACQ_REL CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP CL_DEVICE_ATOMIC_SCOPE_DEVICE
        CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES
    ]
    DEVICE_ENQUEUE: DeviceEnqueueCapability, "How far kernels can enqueue kernels.", "CL_DEVICE_QUEUE_" [
        CL_DEVICE_QUEUE_SUPPORTED CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT
    ]
    INTEL_FEATURE: IntelFeature, "An instruction of Intel GPUs.", "CL_DEVICE_FEATURE_FLAG_" [
        CL_DEVICE_FEATURE_FLAG_DP4A_INTEL CL_DEVICE_FEATURE_FLAG_DPAS_INTEL
    ]
    MEM_TYPE: MemoryType, "The kind of a memory object.", "CL_MEM_OBJECT_" [
        CL_MEM_OBJECT_BUFFER CL_MEM_OBJECT_IMAGE1D CL_MEM_OBJECT_IMAGE1D_ARRAY CL_MEM_OBJECT_IMAGE1D_BUFFER
        CL_MEM_OBJECT_IMAGE2D CL_MEM_OBJECT_IMAGE2D_ARRAY CL_MEM_OBJECT_IMAGE3D CL_MEM_OBJECT_PIPE
    ]
    ACCESS: Access, "What may be done with memory.", "CL_MEM_" [
        CL_MEM_READ_WRITE CL_MEM_READ_ONLY CL_MEM_WRITE_ONLY
    ]
    MEM_FLAG: MemoryFlag, "A flag that a memory object was made with.", "CL_MEM_" [
        CL_MEM_READ_WRITE CL_MEM_WRITE_ONLY CL_MEM_READ_ONLY CL_MEM_USE_HOST_PTR CL_MEM_ALLOC_HOST_PTR
        CL_MEM_COPY_HOST_PTR CL_MEM_HOST_WRITE_ONLY CL_MEM_HOST_READ_ONLY CL_MEM_HOST_NO_ACCESS
        CL_MEM_SVM_FINE_GRAIN_BUFFER CL_MEM_SVM_ATOMICS CL_MEM_KERNEL_READ_AND_WRITE
    ]
    CHANNEL_ORDER: ChannelOrder, "The channels of a pixel.", "CL_" [
        CL_R CL_A CL_RG CL_RA CL_RGB CL_RGBA CL_BGRA CL_ARGB CL_INTENSITY CL_LUMINANCE CL_Rx CL_RGx CL_RGBx
        CL_DEPTH CL_sRGB CL_sRGBx CL_sRGBA CL_sBGRA CL_ABGR
    ]
    CHANNEL_TYPE: ChannelType, "How a pixel's channels are stored.", "CL_" [
        CL_SNORM_INT8 CL_SNORM_INT16 CL_UNORM_INT8 CL_UNORM_INT16 CL_UNORM_SHORT_565 CL_UNORM_SHORT_555
        CL_UNORM_INT_101010 CL_SIGNED_INT8 CL_SIGNED_INT16 CL_SIGNED_INT32 CL_UNSIGNED_INT8 CL_UNSIGNED_INT16
        CL_UNSIGNED_INT32 CL_HALF_FLOAT CL_FLOAT CL_UNORM_INT_101010_2
    ]
    ADDRESSING: AddressingMode, "What a sampler reads outside the image.", "CL_ADDRESS_" [
        CL_ADDRESS_NONE CL_ADDRESS_CLAMP_TO_EDGE CL_ADDRESS_CLAMP CL_ADDRESS_REPEAT CL_ADDRESS_MIRRORED_REPEAT
    ]
    FILTER: FilterMode, "What a sampler reads between pixels.", "CL_FILTER_" [CL_FILTER_NEAREST CL_FILTER_LINEAR]
    BUILD_STATUS: BuildStatus, "How a program's build stands.", "CL_BUILD_" [
        CL_BUILD_SUCCESS CL_BUILD_NONE CL_BUILD_ERROR CL_BUILD_IN_PROGRESS
    ]
    BINARY_TYPE: BinaryType, "What a program's binary is.", "CL_PROGRAM_BINARY_TYPE_" [
        CL_PROGRAM_BINARY_TYPE_NONE CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT CL_PROGRAM_BINARY_TYPE_LIBRARY
        CL_PROGRAM_BINARY_TYPE_EXECUTABLE
    ]
    ADDRESS_SPACE: AddressSpace, "Where a kernel parameter lies or points.", "CL_KERNEL_ARG_ADDRESS_" [
        CL_KERNEL_ARG_ADDRESS_GLOBAL CL_KERNEL_ARG_ADDRESS_LOCAL CL_KERNEL_ARG_ADDRESS_CONSTANT
        CL_KERNEL_ARG_ADDRESS_PRIVATE
    ]
    ARG_ACCESS: AccessQualifier, "What a kernel may do with an image or pipe.", "CL_KERNEL_ARG_ACCESS_" [
        CL_KERNEL_ARG_ACCESS_READ_ONLY CL_KERNEL_ARG_ACCESS_WRITE_ONLY CL_KERNEL_ARG_ACCESS_READ_WRITE
        CL_KERNEL_ARG_ACCESS_NONE
    ]
    ARG_TYPE: TypeQualifier, "A qualifier on a kernel parameter's type.", "CL_KERNEL_ARG_TYPE_" [
        CL_KERNEL_ARG_TYPE_CONST CL_KERNEL_ARG_TYPE_RESTRICT CL_KERNEL_ARG_TYPE_VOLATILE CL_KERNEL_ARG_TYPE_PIPE
    ]
    COMMAND: CommandType, "The kind of command behind an event.", "CL_COMMAND_" [
        CL_COMMAND_NDRANGE_KERNEL CL_COMMAND_READ_BUFFER CL_COMMAND_WRITE_BUFFER CL_COMMAND_COPY_BUFFER
        CL_COMMAND_READ_IMAGE CL_COMMAND_WRITE_IMAGE CL_COMMAND_COPY_IMAGE CL_COMMAND_COPY_IMAGE_TO_BUFFER
        CL_COMMAND_COPY_BUFFER_TO_IMAGE CL_COMMAND_MARKER CL_COMMAND_READ_BUFFER_RECT
        CL_COMMAND_WRITE_BUFFER_RECT CL_COMMAND_COPY_BUFFER_RECT CL_COMMAND_USER CL_COMMAND_BARRIER
        CL_COMMAND_MIGRATE_MEM_OBJECTS CL_COMMAND_FILL_BUFFER CL_COMMAND_FILL_IMAGE CL_COMMAND_SVM_MEMCPY
        CL_COMMAND_SVM_MEMFILL CL_COMMAND_SVM_MIGRATE_MEM
    ]
}
