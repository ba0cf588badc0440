//! The queries of contexts and of all that is made from them.

use super::decode::Decoder::*;
use super::names::*;
use super::row::Gate::*;
use super::row::{Row, rows};
use crate::cl::sys::*;

pub static CONTEXT: &[Row] = rows! {
    Always => {
        CL_CONTEXT_DEVICES: Stored("readonly CLDevice[]"), "Its devices.";
        CL_CONTEXT_NUM_DEVICES: Number, "How many devices it has.";
        CL_CONTEXT_PROPERTIES: Properties, "The keys and values that it was made with, and their final 0.";
        CL_CONTEXT_REFERENCE_COUNT live: Number, "The driver's reference count.";
    }
};

pub static QUEUE: &[Row] = rows! {
    Always => {
        CL_QUEUE_CONTEXT: Stored("CLContext"), "The context that it was made from.";
        CL_QUEUE_DEVICE: Stored("CLDevice"), "The device that runs its commands.";
        CL_QUEUE_PROPERTIES: Bits(&QUEUE_PROPERTY), "What it was asked to be.";
        CL_QUEUE_REFERENCE_COUNT live: Number, "The driver's reference count.";
    }
    Since(20) => {
        CL_QUEUE_SIZE: Number, "The size of an on-device queue, in bytes.";
    }
    Since(21) => {
        CL_QUEUE_DEVICE_DEFAULT live: Computed("CLCommandQueue | null"), "The device's default on-device queue.";
    }
    Since(30) => {
        CL_QUEUE_PROPERTIES_ARRAY: Properties, "The keys and values that it was made with.";
    }
};

pub static MEMORY: &[Row] = rows! {
    Always => {
        CL_MEM_CONTEXT: Stored("CLContext"), "The context that it was made from.";
        CL_MEM_TYPE: Enum(&MEM_TYPE), "The kind of memory object.";
        CL_MEM_FLAGS: Bits(&MEM_FLAG), "The flags that it was made with.";
        CL_MEM_SIZE: Number, "Its size, in bytes.";
        CL_MEM_OFFSET: Number, "Where a sub-buffer starts in its parent, in bytes.";
        CL_MEM_ASSOCIATED_MEMOBJECT: Stored("CLBuffer<TypedArray> | null"), "The buffer whose memory it uses.";
        CL_MEM_HOST_PTR: Pointer, "The host memory behind it: `null`, since JavaScript's memory can move.";
        CL_MEM_MAP_COUNT live: Computed("number"), "How many mappings of it are open.";
        CL_MEM_REFERENCE_COUNT live: Number, "The driver's reference count.";
    }
    Since(20) => {
        CL_MEM_USES_SVM_POINTER: Bool, "Whether it lies in shared virtual memory.";
    }
    Since(30) => {
        CL_MEM_PROPERTIES: Properties, "The keys and values that it was made with.";
    }
};

pub static IMAGE: &[Row] = rows! {
    Always => {
        CL_IMAGE_WIDTH: Number, "Its width, in pixels.";
        CL_IMAGE_HEIGHT: Number, "Its height, in pixels; 0 for a 1D image.";
        CL_IMAGE_DEPTH: Number, "Its depth, in pixels; 0 unless it is 3D.";
        CL_IMAGE_ARRAY_SIZE: Number, "Its layers; 0 unless it is an array.";
        CL_IMAGE_FORMAT: ImageFormat, "Its channel order and data type.";
        CL_IMAGE_ELEMENT_SIZE: Number, "The size of a pixel, in bytes.";
        CL_IMAGE_ROW_PITCH: Number, "The bytes from one row to the next on the device. Host data is always packed.";
        CL_IMAGE_SLICE_PITCH: Number, "The bytes from one slice or layer to the next on the device.";
        CL_IMAGE_BUFFER: Stored("CLBuffer<TypedArray> | null"), "The buffer whose memory it uses.";
        CL_IMAGE_NUM_MIP_LEVELS: Number, "Its mipmap levels: 0.";
        CL_IMAGE_NUM_SAMPLES: Number, "Its samples per pixel: 0.";
    }
};

pub static PIPE: &[Row] = rows! {
    Always => {
        CL_PIPE_PACKET_SIZE: Number, "The size of a packet, in bytes.";
        CL_PIPE_MAX_PACKETS: Number, "How many packets it holds.";
    }
};

pub static SAMPLER: &[Row] = rows! {
    Always => {
        CL_SAMPLER_CONTEXT: Stored("CLContext"), "The context that it was made from.";
        CL_SAMPLER_NORMALIZED_COORDS: Bool, "Whether coordinates run from 0 to 1.";
        CL_SAMPLER_ADDRESSING_MODE: Enum(&ADDRESSING), "What it reads outside the image.";
        CL_SAMPLER_FILTER_MODE: Enum(&FILTER), "What it reads between pixels.";
        CL_SAMPLER_REFERENCE_COUNT live: Number, "The driver's reference count.";
    }
    Since(30) => {
        CL_SAMPLER_PROPERTIES: Properties, "The keys and values that it was made with.";
    }
};

pub static PROGRAM: &[Row] = rows! {
    Always => {
        CL_PROGRAM_CONTEXT: Stored("CLContext"), "The context that it was made from.";
        CL_PROGRAM_DEVICES: Stored("readonly CLDevice[]"), "The devices that it is built for.";
        CL_PROGRAM_NUM_DEVICES: Number, "How many devices it is built for.";
        CL_PROGRAM_SOURCE: Stored("string"), "The source that it was given; empty for a binary.";
        CL_PROGRAM_BINARY_SIZES live: Sizes, "The size of the driver's binary for each device, in bytes.";
        CL_PROGRAM_NUM_KERNELS: Number, "How many kernels it has; 0 until it is linked.";
        CL_PROGRAM_KERNEL_NAMES: Words(';'), "The names of its kernels; empty until it is linked.";
        CL_PROGRAM_REFERENCE_COUNT live: Number, "The driver's reference count.";
    }
    Since(21) => {
        CL_PROGRAM_IL: Bytes, "The SPIR-V that it was given; empty for any other source.";
    }
    Since(22) => {
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: Bool, "Whether it has global constructors.";
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: Bool, "Whether it has global destructors.";
    }
};

pub static BUILD: &[Row] = rows! {
    Always => {
        CL_PROGRAM_BUILD_STATUS live: Enum(&BUILD_STATUS), "How the build stands.";
        CL_PROGRAM_BUILD_OPTIONS live: Text, "The flags that the compiler was given.";
        CL_PROGRAM_BUILD_LOG live: Text, "What the compiler printed.";
        CL_PROGRAM_BINARY_TYPE live: Enum(&BINARY_TYPE), "What the build made.";
    }
    Since(20) => {
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE live: Number, "The bytes in its program-scope variables.";
    }
};

pub static KERNEL: &[Row] = rows! {
    Always => {
        CL_KERNEL_FUNCTION_NAME: Text, "The kernel function's name.";
        CL_KERNEL_NUM_ARGS: Number, "How many parameters it has.";
        CL_KERNEL_ATTRIBUTES: Text, "The attributes on its declaration.";
        CL_KERNEL_CONTEXT: Stored("CLContext"), "The context that it was made from.";
        CL_KERNEL_PROGRAM: Stored("CLProgram"), "The program that it is part of.";
        CL_KERNEL_REFERENCE_COUNT live: Number, "The driver's reference count.";
    }
};

pub static WORK_GROUP: &[Row] = rows! {
    Always => {
        CL_KERNEL_WORK_GROUP_SIZE: Number, "The most work-items in one group of this kernel.";
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE: Sizes, "Its `reqd_work_group_size`, or three zeros.";
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: Number, "What a group's size is best a multiple of.";
        CL_KERNEL_LOCAL_MEM_SIZE: Number, "The local memory that it declares, in bytes, without `local` arguments.";
        CL_KERNEL_PRIVATE_MEM_SIZE: Number, "The private memory of a work-item, in bytes.";
    }
    // Answered only for built-in kernels and custom devices.
    Since(12) => {
        CL_KERNEL_GLOBAL_WORK_SIZE: Sizes, "The largest range of a built-in kernel.";
    }
};

pub static EVENT: &[Row] = rows! {
    Always => {
        CL_EVENT_CONTEXT: Stored("CLContext"), "The context that it belongs to.";
        CL_EVENT_COMMAND_QUEUE: Stored("CLCommandQueue | null"), "Its command's queue; `null` for a user event.";
        CL_EVENT_COMMAND_TYPE: Enum(&COMMAND), "The kind of command.";
        CL_EVENT_COMMAND_EXECUTION_STATUS live: Computed("EventStatus"), "The same as `status`.";
        CL_EVENT_REFERENCE_COUNT live: Number, "The driver's reference count.";
    }
};
