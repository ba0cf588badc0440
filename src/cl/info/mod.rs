//! The info tables: a row for each `clGet*Info` query, one way to ask, and a few decoders.

mod decode;
pub mod devices;
pub mod names;
pub mod objects;

use std::ffi::c_void;
use std::ptr::null_mut;

pub use decode::{Decoder, Info, integer, text};

use super::driver::call;
use super::error::{Error, Result};
use super::sys::*;

/// Whom a query is put to. Each holds handles that its maker keeps alive for the call.
#[derive(Clone, Copy)]
pub enum Subject {
    Platform(cl_platform_id),
    Device(cl_device_id),
    Context(cl_context),
    Queue(cl_command_queue),
    Memory(cl_mem),
    Image(cl_mem),
    Pipe(cl_mem),
    Sampler(cl_sampler),
    Program(cl_program),
    Build(cl_program, cl_device_id),
    Kernel(cl_kernel),
    Argument(cl_kernel, cl_uint),
    WorkGroup(cl_kernel, cl_device_id),
    Event(cl_event),
    Profile(cl_event),
}

/// Nearly every answer fits in this, which saves asking for its size.
const USUAL_SIZE: usize = 4096;

impl Subject {
    fn ask(self, code: cl_uint, size: usize, out: *mut c_void) -> Result<usize> {
        let mut needed = 0;
        let n = &raw mut needed;
        match self {
            Self::Platform(it) => call!(clGetPlatformInfo(it, code, size, out, n)),
            Self::Device(it) => call!(clGetDeviceInfo(it, code, size, out, n)),
            Self::Context(it) => call!(clGetContextInfo(it, code, size, out, n)),
            Self::Queue(it) => call!(clGetCommandQueueInfo(it, code, size, out, n)),
            Self::Memory(it) => call!(clGetMemObjectInfo(it, code, size, out, n)),
            Self::Image(it) => call!(clGetImageInfo(it, code, size, out, n)),
            Self::Pipe(it) => call!(clGetPipeInfo(it, code, size, out, n)),
            Self::Sampler(it) => call!(clGetSamplerInfo(it, code, size, out, n)),
            Self::Program(it) => call!(clGetProgramInfo(it, code, size, out, n)),
            Self::Build(it, device) => call!(clGetProgramBuildInfo(it, device, code, size, out, n)),
            Self::Kernel(it) => call!(clGetKernelInfo(it, code, size, out, n)),
            Self::Argument(it, index) => call!(clGetKernelArgInfo(it, index, code, size, out, n)),
            Self::WorkGroup(it, device) => call!(clGetKernelWorkGroupInfo(it, device, code, size, out, n)),
            Self::Event(it) => call!(clGetEventInfo(it, code, size, out, n)),
            Self::Profile(it) => call!(clGetEventProfilingInfo(it, code, size, out, n)),
        }?;
        Ok(needed)
    }

    /// The answer to a query, as the driver's bytes.
    pub fn bytes(self, code: cl_uint) -> Result<Vec<u8>> {
        if matches!(self, Self::Program(_)) && code == CL_PROGRAM_BINARIES {
            // The driver would write through the pointers that it expects to find in our buffer.
            return Err(Error::Type("CL_PROGRAM_BINARIES is read with getBinaries()".into()));
        }
        let mut bytes = vec![0u8; USUAL_SIZE];
        let mut size = match self.ask(code, bytes.len(), bytes.as_mut_ptr().cast()) {
            Err(error) if error.status() == Some(CL_INVALID_VALUE) => usize::MAX,
            answer => answer?,
        };
        if size > bytes.len() {
            size = self.ask(code, 0, null_mut())?;
            bytes = vec![0; size];
            if size > 0 {
                self.ask(code, size, bytes.as_mut_ptr().cast())?;
            }
        }
        bytes.truncate(size);
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// An unsigned answer of exactly `N` bytes, with no allocation.
    pub fn scalar<const N: usize>(self, code: cl_uint) -> Result<u64> {
        let mut bytes = [0u8; N];
        self.ask(code, N, bytes.as_mut_ptr().cast())?;
        Ok(integer(&bytes))
    }

    pub fn text(self, code: cl_uint) -> Result<String> {
        self.bytes(code).map(|bytes| text(&bytes))
    }
}

/// What a device or platform must have before a query is put to it.
#[derive(Clone, Copy)]
pub enum Gate {
    Always,
    /// An OpenCL version, times ten.
    Since(u32),
    Extension(&'static str),
    Either(u32, &'static str),
}

/// The version and extensions of a platform or device.
pub trait Capable {
    /// The OpenCL version, times ten.
    fn version(&self) -> Result<u32>;
    fn has_extension(&self, name: &str) -> Result<bool>;

    fn passes(&self, gate: Gate) -> Result<bool> {
        Ok(match gate {
            Gate::Always => true,
            Gate::Since(version) => self.version()? >= version,
            Gate::Extension(name) => self.has_extension(name)?,
            Gate::Either(version, name) => self.version()? >= version || self.has_extension(name)?,
        })
    }
}

/// Reads "OpenCL 3.0 ..." as 30.
pub fn parse_version(text: &str) -> u32 {
    let number = text.split_whitespace().nth(1).unwrap_or_default();
    let mut parts = number.split('.').map(|part| u32::from(part.parse::<u8>().unwrap_or(0)));
    parts.next().unwrap_or(0) * 10 + parts.next().unwrap_or(0).min(9)
}

pub struct Row {
    pub constant: &'static str,
    pub code: cl_uint,
    pub decoder: Decoder,
    pub live: bool,
    pub gate: Gate,
    pub doc: &'static str,
}

impl Row {
    /// The constant in camel case, without the object's prefix and `_KHR`.
    pub fn name(&self) -> String {
        const PREFIXES: [&str; 14] = [
            "PLATFORM_",
            "DEVICE_",
            "CONTEXT_",
            "QUEUE_",
            "MEM_",
            "IMAGE_",
            "PIPE_",
            "SAMPLER_",
            "PROGRAM_",
            "KERNEL_",
            "EVENT_",
            "PROFILING_COMMAND_",
            "PROFILING_",
            "",
        ];
        let rest = self.constant.trim_start_matches("CL_").trim_end_matches("_KHR");
        let rest = PREFIXES.iter().find_map(|prefix| rest.strip_prefix(prefix)).unwrap_or(rest);
        let mut name = String::with_capacity(rest.len());
        let mut starts_word = false;
        for letter in rest.chars() {
            if letter != '_' {
                name.push(if starts_word { letter } else { letter.to_ascii_lowercase() });
            }
            starts_word = letter == '_';
        }
        name
    }

    /// Its TypeScript type.
    pub fn typing(&self) -> String {
        self.decoder.typing() + if matches!(self.gate, Gate::Always) { "" } else { " | undefined" }
    }

    /// The decoded answer, or `Info::Missing` where `owner` lacks the query.
    pub fn read(&self, owner: &dyn Capable, ask: impl FnOnce(cl_uint) -> Result<Vec<u8>>) -> Result<Info> {
        if !owner.passes(self.gate)? {
            return Ok(Info::Missing);
        }
        match ask(self.code) {
            Ok(bytes) => Ok(self.decoder.decode(&bytes)),
            Err(error) if error.status() == Some(CL_INVALID_VALUE) => Ok(Info::Missing),
            Err(error) => Err(error),
        }
    }
}

/// `CONSTANT: decoder, "doc";` in groups by gate. `live` after the constant marks a fact that changes.
macro_rules! rows {
    ($($gate:expr => { $($code:ident $($live:ident)?: $decoder:expr, $doc:literal;)* })*) => {
        &[$($($crate::cl::info::Row {
            constant: stringify!($code),
            code: $code,
            decoder: $decoder,
            live: !stringify!($($live)?).is_empty(),
            gate: $gate,
            doc: $doc,
        },)*)*]
    };
}
pub(crate) use rows;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_constants() {
        let names: Vec<String> = devices::DEVICE.iter().map(Row::name).collect();
        for name in ["image2dMaxWidth", "openclCVersion", "driverVersion", "pciBusInfo", "warpSizeNv", "uuid"]
        {
            assert_eq!(names.iter().filter(|found| *found == name).count(), 1, "{name}");
        }
    }

    #[test]
    fn odd_version_strings_do_not_fail() {
        assert_eq!(parse_version("OpenCL 1.2 (Oclgrind 21.10)"), 12);
        assert_eq!(parse_version("OpenCL 99999999999.1"), 1);
        assert_eq!(parse_version(""), 0);
    }
}
