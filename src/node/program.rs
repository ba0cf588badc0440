//! CLProgram, and the builds that lib/build/ prepares.

use std::rc::Rc;
use std::sync::Arc;

use napi::sys::PropertyAttributes;

use super::convert::{Huge, Options, place};
use super::host::HostData;
use super::js::{Ref, Value};
use super::kernel;
use super::member::{Call, Member, class, members};
use super::slot::{Object, Ties, extract};
use crate::cl::background::Job;
use crate::cl::context::Context;
use crate::cl::device::Device;
use crate::cl::error::{Result, range_error};
use crate::cl::info::{Info, Subject, names, objects};
use crate::cl::program::kernel::Kernel;
use crate::cl::program::signature::{Parameter, Signature};
use crate::cl::program::{Program, Request, Source};
use crate::cl::sys::*;

const MAX_BINARY: usize = 1 << 30;

class!(PROGRAM: CLProgram "CLProgram" " extends CLWrapper", "Built code, with its kernels.", [objects::PROGRAM], [members! {
    Cached kernels "Readonly<Record<string, CLKernel>>", "One kernel object for each kernel function. They are released with it." => kernels;
    Method createKernel "(name: string): CLKernel", "A new kernel object, with arguments of its own." =>
        |call| create_kernel(call, &call.arg(0).text().map_err(place("the name"))?, false);
    Method getBuildLog "(device?: CLDevice): string", "What the compiler printed, warnings included." => |call| build_info(call)?.get(c"buildLog");
    Method getBuildStatus "(device?: CLDevice): BuildStatus", "How its build stands." => |call| build_info(call)?.get(c"buildStatus");
    Method getBuildInfo "(device?: CLDevice): BuildInfo", "All that the driver tells about its build." => build_info;
}]);

pub const FUNCTIONS: &[Member] = members! {
    Waiting build "", "" => build;
    Method findProgram "", "" => |call| {
        let context = call.arg(0).context()?;
        context.programs.get(&call.arg(1).text()?).map_or_else(|| call.js.undefined(), |program| wrap(call.arg(0), program))
    };
    Waiting binaries "", "" => |call| {
        let program = call.arg(0).program(None)?;
        let job = Job::queued(&call.state.scheduler.signal, move || program.binaries())?;
        call.complete_job(job, None, |js, binaries| js.array(binaries.iter().map(|binary| super::host::from_bytes(js, binary))))
    };
    Method signatures "", "" => |call| {
        let record = |it: &Arc<Signature>| Info::record([("name", Info::Text(it.name.clone())), ("args", it.to_info())]);
        call.js.info(&Info::List(call.arg(0).program(None)?.signatures.iter().map(record).collect()), Huge::Text)
    };
};

fn this(call: &Call) -> Result<(Arc<Program>, Rc<Context>)> {
    extract!(call.object()?, Object::Program(program, context) => (program, context))
}

impl Value {
    fn program(self, context: Option<&Context>) -> Result<Arc<Program>> {
        extract!(self.object(&PROGRAM, context.map(|it| &it.handle))?, Object::Program(it, _) => it)
    }

    /// This device of `context`, or its first if none is given.
    pub fn device_of(self, context: &Context) -> Result<Arc<Device>> {
        let device = self
            .given()
            .map(Self::device)
            .transpose()
            .map_err(place("the device"))?
            .unwrap_or_else(|| context.device.clone());
        context.check_device(&device).map(|()| device)
    }
}

/// A build ends outside its caller's scope, so lib/build/ adds the program to that.
fn wrap(owner: Value, program: Arc<Program>) -> Result<Value> {
    let links = [(c"context", owner), (c"devices", owner.link(c"devices")?)];
    let ties = Ties { links: &links, owners: &[owner], is_unscoped: true, ..Ties::default() };
    owner.js.wrap(&PROGRAM, Object::Program(program, owner.context()?), ties)
}

fn create_kernel(call: &Call, name: &str, is_owned: bool) -> Result<Value> {
    let (program, context) = this(call)?;
    kernel::wrap(call.this, Kernel::new(&context, &program, name)?, is_owned)
}

fn kernels(call: &Call) -> Result<Value> {
    // With no prototype, a kernel may be called `constructor`.
    let (js, kernels) = (call.js, call.js.hook(c"dictionary", &[])?);
    for signature in &this(call)?.0.signatures {
        kernels.define(
            js.string(&signature.name)?,
            create_kernel(call, &signature.name, true)?,
            PropertyAttributes::enumerable,
        )?;
    }
    kernels.frozen()
}

fn build_info(call: &Call) -> Result<Value> {
    let (program, context) = this(call)?;
    let device = call.arg(0).device_of(&context)?;
    let about = Subject::Build(program.handle.raw(), device.handle.raw());
    // A program from the disk cache has the log of the build that filled it.
    let saved_log = call.this.link(c"log")?.given().map(Value::text).transpose()?;
    let read = |row: &crate::cl::info::Row| match (row.code, &saved_log) {
        // Intel fails the query.
        (CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, _) if !program.is_executable => {
            Ok((row.name(), Info::Missing))
        }
        (CL_PROGRAM_BUILD_LOG, Some(log)) => Ok((row.name(), Info::Text(log.clone()))),
        _ => Ok((row.name(), row.read(&*device, |code| about.bytes(code))?)),
    };
    call.js.info(&Info::Record(objects::BUILD.iter().map(read).collect::<Result<_>>()?), Huge::Refuse)
}

fn parameter(value: Value) -> Result<Parameter> {
    let fields = Options::trusted(value);
    let choice = |name, names| fields.required(name, |value| value.choice(names)).map(|it| it as cl_uint);
    let qualifiers = fields
        .required(c"typeQualifiers", |value| value.list(|item| item.choice(&names::ARG_TYPE)))?
        .into_iter()
        .fold(0, |all, bit| all | bit);
    let (name, type_name) =
        (fields.required(c"name", Value::text)?, fields.required(c"typeName", Value::text)?);
    let (space, access) =
        (choice(c"addressSpace", &names::ADDRESS_SPACE)?, choice(c"accessQualifier", &names::ARG_ACCESS)?);
    Ok(Parameter {
        size: fields.whole(c"size")?,
        ..Parameter::new(name, type_name, space, access, qualifiers as cl_uint)
    })
}

fn signature(value: Value) -> Result<Signature> {
    let fields = Options::trusted(value);
    Ok(Signature {
        name: fields.required(c"name", Value::text)?,
        parameters: fields.get(c"args", |args| args.list(parameter))?.unwrap_or_default(),
    })
}

fn source(fields: &Options, context: &Context) -> Result<Source> {
    let bytes = |value| HostData::new(value)?.to_vec(MAX_BINARY);
    let constant = |pair: Value| {
        let id = cl_uint::try_from(pair.get_at(0)?.whole()?)
            .map_err(|_| range_error!("needs an id that fits 32 bits"))?;
        Ok((id, HostData::new(pair.get_at(1)?)?.to_vec(8)?.into()))
    };
    Ok(if let Some(binaries) = fields.get(c"binaries", |value| value.list(bytes))? {
        Source::Binaries(binaries)
    } else if let Some(module) = fields.get(c"il", bytes)? {
        Source::Il(module, fields.get(c"specConstants", |value| value.list(constant))?.unwrap_or_default())
    } else if let Some(names) = fields.get(c"builtInKernels", |value| value.some(Value::text))? {
        Source::BuiltIn(names.join(";"))
    } else if let Some(parts) =
        fields.get(c"programs", |value| value.some(|item| item.program(Some(context))))?
    {
        Source::Link(parts)
    } else {
        Source::Text(fields.required(c"text", Value::text)?)
    })
}

fn build(call: &Call) -> Result<Value> {
    let (owner, context, fields) =
        (Ref::strong(call.arg(0))?, call.arg(0).context()?, Options::trusted(call.arg(1)));
    let request = Request {
        context: context.handle.clone(),
        devices: context.devices.clone(),
        source: source(&fields, &context)?,
        flags: fields.get(c"flags", Value::text)?.unwrap_or_default(),
        compile_only: fields.flag(c"compileOnly", false)?,
        wants_signatures: fields.flag(c"wantsSignatures", true)?,
        known: fields.get(c"signatures", |value| value.list(signature))?.unwrap_or_default(),
    };
    request.check()?;
    let key = fields.get(c"key", Value::text)?;
    let job = Job::queued(&call.state.scheduler.signal, move || request.build())?;
    call.complete_job(job, None, move |_, program| {
        let owner = owner.value()?;
        key.map(|key| owner.context().map(|context| context.programs.insert(key, &program))).transpose()?;
        wrap(owner, program)
    })
}
