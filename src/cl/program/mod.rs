//! Programs: building them, and what a build gives.

pub mod kernel;
pub mod range;
pub mod signature;

use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use signature::Signature;

use super::device::Device;
use super::driver::{self, call, check, create, invoke};
use super::element::Bytes;
use super::error::{Error, Result, range_error, type_error};
use super::handle::{Handle, Kind};
use super::info::{Subject, integer};
use super::signals;
use super::sys::*;

const ARG_INFO: &str = "-cl-kernel-arg-info";
const MAX_CACHED: usize = 64;
const IS_SAMPLER: &str = "
#ifdef __clang__
#define OPENCL_NAPI_IS_SAMPLER(T) __builtin_types_compatible_p(T, sampler_t)
#else
#define OPENCL_NAPI_IS_SAMPLER(T) 0
#endif
";

pub enum Source {
    Text(String),
    /// One for each device.
    Binaries(Vec<Vec<u8>>),
    /// SPIR-V, and values for its specialization constants.
    Il(Vec<u8>, Vec<(cl_uint, Bytes)>),
    BuiltIn(String),
    Link(Vec<Arc<Program>>),
}

pub struct Request {
    pub context: Arc<Handle>,
    pub devices: Vec<Arc<Device>>,
    pub source: Source,
    pub flags: String,
    pub compile_only: bool,
    /// Whether to ask the compiler to keep the signatures.
    pub wants_signatures: bool,
    /// Signatures from an earlier build of the same code.
    pub known: Vec<Signature>,
}

pub struct Program {
    pub handle: Arc<Handle>,
    pub devices: Vec<Arc<Device>>,
    pub is_executable: bool,
    pub signatures: Vec<Arc<Signature>>,
    /// Whether kernels can leave state in it, so that it cannot be shared.
    has_globals: bool,
    /// The sources and flags that it was compiled from, for measuring structs once it is linked.
    units: Vec<(String, String)>,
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
                        let has_constants = super::info::Capable::version(&**device)? >= 22;
                        device.require(has_constants, "specialization constants")?;
                        device.require_library(22, "specialization constants")?;
                    }
                }
                Source::BuiltIn(names) => {
                    let offered = super::platform::Described::text(&**device, CL_DEVICE_BUILT_IN_KERNELS)?;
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
                if parts.iter().map(|part| part.handle.address()).collect::<HashSet<_>>().len()
                    < parts.len() =>
            {
                Err(type_error!("linkProgram takes each program once"))
            }
            _ => Ok(()),
        }
    }

    fn raw_devices(&self) -> Vec<cl_device_id> {
        self.devices.iter().map(|device| device.handle.raw()).collect()
    }

    fn own(&self, raw: cl_program) -> Arc<Handle> {
        Arc::new(Handle::new(raw, Kind::Program, self.context.clone()))
    }

    fn load_text(&self, text: &str) -> Result<Arc<Handle>> {
        let text = driver::c_string(text, "the source")?;
        let start = text.as_ptr();
        Ok(self.own(create!(clCreateProgramWithSource(self.context.raw(), 1, &raw const start, null()))?))
    }

    /// Makes the program. A link does its work here too, so this gives the status of that.
    fn load(&self) -> Result<(Arc<Handle>, cl_int)> {
        let (context, devices) = (self.context.raw(), self.raw_devices());
        let (count, list) = (devices.len() as cl_uint, devices.as_ptr());
        let handle = match &self.source {
            Source::Text(text) => self.load_text(text)?,
            Source::Binaries(binaries) => {
                let (sizes, starts): (Vec<_>, Vec<_>) =
                    binaries.iter().map(|it| (it.len(), it.as_ptr())).unzip();
                self.own(create!(clCreateProgramWithBinary(
                    context,
                    count,
                    list,
                    sizes.as_ptr(),
                    starts.as_ptr(),
                    null_mut()
                ))?)
            }
            Source::Il(module, constants) => {
                let handle =
                    self.own(create!(clCreateProgramWithIL(context, module.as_ptr().cast(), module.len()))?);
                for (id, value) in constants {
                    call!(clSetProgramSpecializationConstant(
                        handle.raw(),
                        *id,
                        value.len(),
                        value.as_ptr().cast()
                    ))?;
                }
                handle
            }
            Source::BuiltIn(names) => {
                let names = driver::c_string(names, "a kernel's name")?;
                self.own(create!(clCreateProgramWithBuiltInKernels(context, count, list, names.as_ptr()))?)
            }
            Source::Link(parts) => return self.link(parts),
        };
        Ok((handle, CL_SUCCESS))
    }

    fn link(&self, parts: &[Arc<Program>]) -> Result<(Arc<Handle>, cl_int)> {
        let (devices, parts): (_, Vec<_>) =
            (self.raw_devices(), parts.iter().map(|it| it.handle.raw()).collect());
        let (flags, mut status) = (driver::c_string(&self.flags, "flags")?, 0);
        // PoCL keeps argument info only if a link has no flags at all.
        let flags = if self.flags.is_empty() { null() } else { flags.as_ptr() };
        let (context, count, total) = (self.context.raw(), devices.len() as cl_uint, parts.len() as cl_uint);
        let raw = invoke!(clLinkProgram(
            context,
            count,
            devices.as_ptr(),
            flags,
            total,
            parts.as_ptr(),
            None,
            null_mut(),
            &raw mut status
        ))?;
        match (raw.is_null(), status) {
            (true, CL_LINK_PROGRAM_FAILURE) => {
                Err(Error::Build { call: "clLinkProgram", status, log: String::new() })
            }
            (true, _) => Err(Error::driver("clLinkProgram", status)),
            _ => Ok((self.own(raw), status)),
        }
    }

    fn compile(&self, handle: &Handle, flags: &str, compile_only: bool) -> Result<(&'static str, cl_int)> {
        let (devices, flags): (_, CString) = (
            self.raw_devices(),
            driver::c_string(
                format!("{flags} {}", if self.wants_signatures { ARG_INFO } else { "" }).trim(),
                "flags",
            )?,
        );
        let (raw, count, list, flags) =
            (handle.raw(), devices.len() as cl_uint, devices.as_ptr(), flags.as_ptr());
        Ok(if compile_only {
            (
                "clCompileProgram",
                invoke!(clCompileProgram(raw, count, list, flags, 0, null(), null(), None, null_mut()))?,
            )
        } else {
            ("clBuildProgram", invoke!(clBuildProgram(raw, count, list, flags, None, null_mut()))?)
        })
    }

    pub fn build(&self) -> Result<Arc<Program>> {
        signals::preserving(|| self.build_and_describe())
    }

    fn build_and_describe(&self) -> Result<Arc<Program>> {
        let (handle, status) = self.load()?;
        let (call, status) = match self.source {
            Source::Link(_) => ("clLinkProgram", status),
            // The specification calls such a program built, but PoCL wants to be asked.
            Source::BuiltIn(_) => ("clBuildProgram", self.compile(&handle, "", false).map(|_| CL_SUCCESS)?),
            Source::Binaries(_) if self.compile_only => ("clCreateProgramWithBinary", status),
            _ => self.compile(&handle, &self.flags, self.compile_only)?,
        };
        let about = |device: &Arc<Device>| Subject::Build(handle.raw(), device.handle.raw());
        if matches!(
            status,
            CL_BUILD_PROGRAM_FAILURE
                | CL_COMPILE_PROGRAM_FAILURE
                | CL_LINK_PROGRAM_FAILURE
                | CL_INVALID_BUILD_OPTIONS
                | CL_INVALID_COMPILER_OPTIONS
                | CL_INVALID_LINKER_OPTIONS
        ) {
            let mut logs: Vec<_> =
                self.devices.iter().filter_map(|it| about(it).text(CL_PROGRAM_BUILD_LOG).ok()).collect();
            logs.dedup();
            return Err(Error::Build { call, status, log: logs.join("\n") });
        }
        check(call, status)?;

        let is_executable =
            !self.compile_only && !self.flags.split_whitespace().any(|flag| flag == "-create-library");
        let units = match &self.source {
            Source::Text(text) => vec![(text.clone(), self.flags.clone())],
            Source::Link(parts) => parts.iter().flat_map(|part| part.units.clone()).collect(),
            _ => Vec::new(),
        };
        let mut signatures =
            if is_executable { signature::read_all(&handle, &self.known)? } else { Vec::new() };
        for (text, flags) in &units {
            self.measure(&mut signatures, text, flags, &units)?;
        }
        let mut has_globals = false;
        for device in &self.devices {
            has_globals |= device.number_since(20, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)? > 0
                && (self.flags.contains("-cl-std=CL2")
                    || self.flags.contains("-cl-std=CL3")
                    || self.flags.contains("++"));
        }
        let (devices, signatures) = (self.devices.clone(), signatures.into_iter().map(Arc::new).collect());
        let units = if is_executable { Vec::new() } else { units };
        Ok(Arc::new(Program { handle, devices, is_executable, signatures, has_globals, units }))
    }

    /// Learns the sizes of the structs and typedefs that kernels take by value, which PoCL does not check,
    /// and which of them are samplers.
    /// The compiler tells them as the required group sizes of extra kernels, so that nothing has to run.
    fn measure(
        &self,
        signatures: &mut [Signature],
        text: &str,
        flags: &str,
        units: &[(String, String)],
    ) -> Result<()> {
        let is_here = |it: &&mut Signature| units.len() == 1 || text.contains(&it.name);
        let mut parameters: Vec<_> =
            signatures.iter_mut().filter(is_here).flat_map(Signature::unmeasured).collect();
        if parameters.is_empty() {
            return Ok(());
        }
        let probe = |(index, parameter): (usize, &&mut signature::Parameter)| {
            format!(
                "__kernel __attribute__((reqd_work_group_size(sizeof({0}), 1 + OPENCL_NAPI_IS_SAMPLER({0}), 1))) void opencl_napi_size_{index}(int n) {{}}\n",
                parameter.type_name
            )
        };
        let mut handle = self.load_text(
            &[text.to_owned(), IS_SAMPLER.to_owned()]
                .into_iter()
                .chain(parameters.iter().enumerate().map(probe))
                .collect::<String>(),
        )?;
        let (call, mut status) = self.compile(&handle, flags, units.len() > 1)?;
        // A type that the probe cannot name stays unmeasured.
        if !matches!(status, CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE) {
            check(call, status)?;
        }
        if let (CL_SUCCESS, Source::Link(parts), true) = (status, &self.source, units.len() > 1) {
            let others = parts.iter().filter(|part| part.units.iter().all(|unit| unit.0 != text)).cloned();
            let probed = Program {
                handle,
                devices: Vec::new(),
                is_executable: false,
                signatures: Vec::new(),
                has_globals: false,
                units: Vec::new(),
            };
            let Ok(linked) = self.link(&others.chain([Arc::new(probed)]).collect::<Vec<_>>()) else {
                return Ok(());
            };
            (handle, status) = linked;
        }
        if let (CL_SUCCESS, Some(device)) = (status, self.devices.first()) {
            for (index, parameter) in parameters.iter_mut().enumerate() {
                let kernel = kernel::create_handle(&handle, &format!("opencl_napi_size_{index}"))?;
                let sizes = Subject::WorkGroup(kernel.raw(), device.handle.raw())
                    .bytes(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
                if sizes.get(8..16).map(integer) == Some(2) {
                    // PoCL and Oclgrind know a sampler by its type's name: one crashes, the other reads zeros.
                    let feature =
                        format!("a typedef of sampler_t as a kernel's parameter ({})", parameter.name);
                    device.require(!device.is_pocl()? && !device.is_simulator()?, &feature)?;
                    (parameter.type_name, parameter.takes) = ("sampler_t".into(), signature::Takes::Sampler);
                } else {
                    parameter.size = Some(integer(&sizes) as usize).filter(|size| *size > 0);
                }
            }
        }
        Ok(())
    }
}

impl Program {
    /// The driver's binary for each device.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let raw = self.handle.raw();
        let sizes = signals::preserving(|| Subject::Program(raw).bytes(CL_PROGRAM_BINARY_SIZES))?;
        let mut binaries: Vec<Vec<u8>> =
            sizes.chunks(8).map(|size| vec![0; integer(size) as usize]).collect();
        let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        call!(clGetProgramInfo(
            raw,
            CL_PROGRAM_BINARIES,
            size_of_val(&*starts),
            starts.as_mut_ptr().cast(),
            null_mut()
        ))?;
        // PoCL has one binary for all sub-devices of a device.
        let last = binaries.last().cloned().unwrap_or_default();
        binaries.resize(self.devices.len(), last);
        Ok(binaries)
    }
}

/// A context's latest programs, by a key that covers all that went into them.
#[derive(Default)]
pub struct ProgramCache(RefCell<VecDeque<(String, Arc<Program>)>>);

impl ProgramCache {
    pub fn get(&self, key: &str) -> Option<Arc<Program>> {
        let mut entries = self.0.borrow_mut();
        let index = entries.iter().position(|entry| entry.0 == key)?;
        let entry = entries.remove(index)?;
        entries.push_front(entry.clone());
        Some(entry.1)
    }

    pub fn insert(&self, key: String, program: &Arc<Program>) {
        if !program.has_globals && self.get(&key).is_none() {
            let mut entries = self.0.borrow_mut();
            entries.push_front((key, program.clone()));
            entries.truncate(MAX_CACHED);
        }
    }

    pub fn clear(&self) {
        self.0.take();
    }
}
