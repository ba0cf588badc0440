//! What a program is to be made from, and the driver calls that make it.

use std::collections::HashSet;
use std::sync::Arc;

use super::built::Program;
use super::signature::Signature;
use crate::cl::device::Device;
use crate::cl::driver::{c_string, call};
use crate::cl::element::Bytes;
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::info::decode;
use crate::cl::info::facts::Described;
use crate::cl::info::row::Capable;
use crate::cl::owned::{ContextHandle, DeviceHandle, Owned};
use crate::cl::raw::{self, Subject};
use crate::cl::sys::*;

pub(super) type Handle = Arc<Owned<raw::Program>>;

pub enum Source {
    Text(String),
    /// One for each device.
    Binaries(Vec<Vec<u8>>),
    /// SPIR-V, and values for its specialization constants.
    Il(Vec<u8>, Vec<(cl_uint, Bytes)>),
    /// The names of kernels, separated by semicolons.
    BuiltIn(String),
    Link(Vec<Arc<Program>>),
}

pub struct Request {
    pub context: Arc<ContextHandle>,
    pub devices: Vec<Arc<Device>>,
    pub source: Source,
    pub flags: String,
    pub compile_only: bool,
    /// Whether to ask the compiler to keep the signatures.
    pub wants_signatures: bool,
    /// Signatures from an earlier build of the same code.
    pub known_signatures: Vec<Signature>,
}

impl Request {
    /// Refuses what would crash a driver, or what the devices lack.
    pub fn check(&self) -> Result<()> {
        if let Some(flag @ ("-D" | "-I" | "-U" | "-include" | "-x")) = self.flags.split_whitespace().last() {
            return Err(type_error!("flags must not end in {flag}, which needs a value"));
        }
        for device in &self.devices {
            let has = |code| device.number(code).map(|answer| answer != 0);
            match &self.source {
                Source::Text(_) => device.require(has(CL_DEVICE_COMPILER_AVAILABLE)?, "compiling source")?,
                Source::Link(_) => device.require(has(CL_DEVICE_LINKER_AVAILABLE)?, "linking")?,
                Source::Il(_, constants) => {
                    device.require(device.number_since(21, CL_DEVICE_IL_VERSION)? != 0, "SPIR-V")?;
                    device.require_library(21, "SPIR-V")?;
                    if !constants.is_empty() {
                        let has_constants = device.version()? >= 22;
                        device.require(has_constants, "specialization constants")?;
                        device.require_library(22, "specialization constants")?;
                    }
                }
                Source::BuiltIn(names) => {
                    let offered = device.text(CL_DEVICE_BUILT_IN_KERNELS)?;
                    for name in names.split(';') {
                        let has = !name.is_empty() && offered.split(';').any(|it| it.trim() == name);
                        device.require(has, &format!("the built-in kernel '{name}'"))?;
                    }
                }
                Source::Binaries(_) => {}
            }
        }
        match &self.source {
            Source::Binaries(list) if list.len() != self.devices.len() || list.iter().any(Vec::is_empty) => {
                Err(range_error!(
                    "needs one binary for each of {} devices, none of them empty",
                    self.devices.len()
                ))
            }
            Source::Il(module, _)
                if module.len() < 20 || module.len() % 4 != 0 || !module.starts_with(&[3, 2, 0x23, 7]) =>
            {
                Err(type_error!("il is not a SPIR-V module"))
            }
            Source::Link(parts) if parts.is_empty() || parts.iter().any(|part| part.is_executable) => {
                Err(type_error!("linkProgram needs one or more programs from compileProgram, or libraries"))
            }
            Source::Link(parts)
                if parts.iter().map(|part| part.handle.get()).collect::<HashSet<_>>().len() < parts.len() =>
            {
                Err(type_error!("linkProgram takes each program once"))
            }
            _ => Ok(()),
        }
    }

    fn device_handles(&self) -> Vec<&DeviceHandle> {
        self.devices.iter().map(|device| &device.handle).collect()
    }

    fn own(&self, program: raw::Program) -> Handle {
        Arc::new(Owned::new(program, self.context.clone()))
    }

    pub(super) fn load_text(&self, text: &str) -> Result<Handle> {
        c_string(text, "the source")?;
        // For an empty text, opencl3 passes a dangling pointer with a length that means "up to the NUL".
        let text = if text.is_empty() { " " } else { text };
        let program = call!(
            clCreateProgramWithSource,
            opencl3::program::Program::create_from_source(&self.context, text)
        )?;
        Ok(self.own(raw::Program::Opencl3(program)))
    }

    fn load_il(&self, module: &[u8], constants: &[(cl_uint, Bytes)]) -> Result<Handle> {
        let program =
            call!(clCreateProgramWithIL, opencl3::program::Program::create_from_il(&self.context, module))?;
        let outcome = constants.iter().try_for_each(|(id, value)| {
            // SAFETY: the pointer is to `value.len()` bytes, which the driver copies.
            call!(clSetProgramSpecializationConstant, unsafe {
                program.set_specialization_constant(*id, value.len(), value.as_ptr().cast())
            })
        });
        let handle = self.own(raw::Program::Opencl3(program));
        outcome.map(|()| handle)
    }

    fn load_built_in(&self, names: &str) -> Result<Handle> {
        c_string(names, "a kernel's name")?;
        let ids: Vec<_> = self.devices.iter().map(|device| device.handle.id()).collect();
        // SAFETY: the devices are those of the context.
        let program = call!(clCreateProgramWithBuiltInKernels, unsafe {
            opencl3::program::Program::create_from_builtin_kernels(&self.context, &ids, names)
        })?;
        Ok(self.own(raw::Program::Opencl3(program)))
    }

    /// Adds the compiler's log to the error of a build, compile or link that the code or the flags made fail.
    fn with_log(&self, program: Option<&raw::Program>, error: Error) -> Error {
        const WITH_LOG: [cl_int; 6] = [
            CL_BUILD_PROGRAM_FAILURE,
            CL_COMPILE_PROGRAM_FAILURE,
            CL_LINK_PROGRAM_FAILURE,
            CL_INVALID_BUILD_OPTIONS,
            CL_INVALID_COMPILER_OPTIONS,
            CL_INVALID_LINKER_OPTIONS,
        ];
        let Error::Driver { call, status, .. } = error else { return error };
        if !WITH_LOG.contains(&status) || (program.is_none() && status != CL_LINK_PROGRAM_FAILURE) {
            return error;
        }
        let log =
            |device: &Arc<Device>| Subject::Build(program?, &device.handle).bytes(CL_PROGRAM_BUILD_LOG).ok();
        let mut logs: Vec<_> =
            self.devices.iter().filter_map(log).map(|bytes| decode::text(&bytes)).collect();
        logs.dedup();
        Error::Build { call, status, log: logs.join("\n") }
    }

    pub(super) fn link(&self, parts: &[&raw::Program]) -> Result<Handle> {
        match raw::Program::link(
            &self.context,
            &self.device_handles(),
            &c_string(&self.flags, "flags")?,
            parts,
        ) {
            (Some(program), Ok(())) => Ok(self.own(program)),
            (None, Ok(())) => Err(Error::driver("clLinkProgram", CL_INVALID_PROGRAM)),
            (program, Err(error)) => Err(self.with_log(program.as_ref(), error)),
        }
    }

    pub(super) fn compile(&self, handle: Handle, flags: &str, compile_only: bool) -> Result<Handle> {
        let flags = format!("{flags} {}", if self.wants_signatures { "-cl-kernel-arg-info" } else { "" });
        let (devices, flags) = (self.device_handles(), c_string(flags.trim(), "flags")?);
        let outcome =
            if compile_only { handle.compile(&devices, &flags) } else { handle.build(&devices, &flags) };
        outcome.map_err(|error| self.with_log(Some(&handle), error)).map(|()| handle)
    }

    pub(super) fn create(&self) -> Result<Handle> {
        let loaded = match &self.source {
            Source::Text(text) => self.load_text(text)?,
            Source::Il(module, constants) => self.load_il(module, constants)?,
            Source::Binaries(binaries) => {
                let pairs: Vec<_> =
                    self.device_handles().into_iter().zip(binaries.iter().map(Vec::as_slice)).collect();
                let handle = self.own(raw::Program::from_binaries(&self.context, &pairs)?);
                if self.compile_only {
                    return Ok(handle);
                }
                handle
            }
            Source::BuiltIn(names) => {
                // The specification calls such a program built, so other drivers may refuse this. PoCL needs it.
                let handle = self.load_built_in(names)?;
                return Ok(self.compile(handle.clone(), "", false).unwrap_or(handle));
            }
            Source::Link(parts) => {
                return self.link(&parts.iter().map(|part| &**part.handle).collect::<Vec<_>>());
            }
        };
        self.compile(loaded, &self.flags, self.compile_only)
    }
}
