//! CLProgram. Builds begin in lib/programs/.

use std::rc::Rc;
use std::sync::Arc;

use napi::Env;
use napi_derive::napi;

use super::device::{self, DeviceArgument};
use super::kernel::{self, Owner};
use crate::cl::device::Device;
use crate::cl::error::Result;
use crate::cl::info::decode::{self, Info};
use crate::cl::info::{objects, row};
use crate::cl::program::built::Program;
use crate::cl::raw::Subject;
use crate::cl::sys::*;
use crate::node::convert::arguments::Name;
use crate::node::convert::choices::BuildStatus;
use crate::node::convert::output::{Dictionary, Frozen};
use crate::node::convert::value::Optional;
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::kernel::state::KernelWrapper;
use crate::node::resources::{ContextProgram, ContextWrapper, ProgramWrapper};
use crate::node::runtime::slot::Lifetime;

/// Built code, with its kernels.
#[napi(js_name = "CLProgram")]
pub struct CLProgram {
    program: Held<ContextProgram>,
}

/// A build ends outside its caller's scope, so lib/programs/ adds the program to that scope itself.
pub fn wrap<'js>(context: &ContextWrapper<'js>, program: Arc<Program>) -> Result<ProgramWrapper<'js>> {
    let stored = [("context", context.to_unknown()), ("devices", context.stored("devices")?.unknown)];
    let resource = Rc::new(ContextProgram { program, context: context.resource.clone() });
    let relations = Relations { lifetime: Lifetime::Unscoped, ..Relations::owned_by(context, &stored) };
    wrapper::wrap(context.js, |program| CLProgram { program }, resource, relations)
}

/// The rows of `objects::BUILD`.
type BuildInfo = Info;

/// The driver's bytes for a query about the build for `device`.
fn ask(this: &ProgramWrapper, device: &Device, code: cl_uint) -> Result<Vec<u8>> {
    // lib/programs/ stores the log if the driver's is not the right one, as for a program from the disk cache.
    match (code, this.stored("log")?.to::<Option<String>>()?) {
        (CL_PROGRAM_BUILD_LOG, Some(log)) => Ok(log.into_bytes()),
        // Intel's runtime fails this query until the program is linked.
        (CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, _) if !this.program.is_executable => Ok(Vec::new()),
        _ => Subject::Build(&this.program.handle, &device.handle).bytes(code),
    }
}

impl CLProgram {
    fn with_device<'js>(
        &self,
        env: &'js Env,
        device: Optional<DeviceArgument>,
    ) -> Result<(ProgramWrapper<'js>, Arc<Device>)> {
        let this = self.program.this(env)?;
        let (_, device) = device::choose(&this.context, device.0.map(|device| device.0))?;
        Ok((this, device))
    }
}

#[napi]
impl CLProgram {
    /// One kernel object for each kernel function. They are released with it.
    #[napi(getter, catch_unwind)]
    pub fn kernels<'js>(&self, env: &'js Env) -> Result<Dictionary<KernelWrapper<'js>>> {
        let this = self.program.this(env)?;
        let names = this.program.signatures.iter().map(|signature| &signature.name);
        names
            .map(|name| Ok((name.clone(), kernel::create(&this, name, Owner::Program)?)))
            .collect::<Result<_>>()
            .map(Dictionary)
    }

    /// A new kernel object, with arguments of its own.
    #[napi(catch_unwind)]
    pub fn create_kernel<'js>(&self, env: &'js Env, name: Name) -> Result<KernelWrapper<'js>> {
        kernel::create(&self.program.this(env)?, &name.0, Owner::Context)
    }

    /// What the compiler printed, warnings included.
    #[napi(catch_unwind)]
    pub fn get_build_log<'js>(&self, env: &'js Env, device: Optional<DeviceArgument<'js>>) -> Result<String> {
        let (this, device) = self.with_device(env, device)?;
        ask(&this, &device, CL_PROGRAM_BUILD_LOG).map(|bytes| decode::text(&bytes))
    }

    /// How its build stands.
    #[napi(catch_unwind)]
    pub fn get_build_status<'js>(
        &self,
        env: &'js Env,
        device: Optional<DeviceArgument<'js>>,
    ) -> Result<BuildStatus> {
        let (this, device) = self.with_device(env, device)?;
        ask(&this, &device, CL_PROGRAM_BUILD_STATUS)
            .map(|bytes| BuildStatus(decode::integer(&bytes) as cl_uint))
    }

    /// All that the driver tells about its build.
    #[napi(catch_unwind)]
    pub fn get_build_info<'js>(
        &self,
        env: &'js Env,
        device: Optional<DeviceArgument<'js>>,
    ) -> Result<Frozen<BuildInfo>> {
        let (this, device) = self.with_device(env, device)?;
        row::read_all(objects::BUILD, |row| row.read(&*device, |code| ask(&this, &device, code))).map(Frozen)
    }
}
