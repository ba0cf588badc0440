//! The builds that lib/programs/ has prepared, and what it saves of them.

use std::sync::Arc;

use macro_rules_attribute::derive;
use napi::bindgen_prelude::{PromiseRaw, ToNapiValue};
use napi_derive::napi;

use crate::cl::context::Context;
use crate::cl::error::{About, Result};
use crate::cl::program::build;
use crate::cl::program::built::Program;
use crate::cl::program::request::{Request, Source};
use crate::cl::program::signature::{Parameter, Signature};
use crate::cl::threads::background::Job;
use crate::node::classes::kernel::{self, KernelParameter};
use crate::node::classes::{device, program};
use crate::node::convert::arguments::argument;
use crate::node::convert::host_data::HostData;
use crate::node::convert::options::Options;
use crate::node::convert::output::{ByteArray, Maybe, Plain, maybe};
use crate::node::convert::value::{List, OneOrMany, Value};
use crate::node::convert::wrapper::Receiver;
use crate::node::resources::{ContextProgram, ContextWrapper, DeviceWrapper, ProgramWrapper};
use crate::node::runtime::promise;
use crate::node::runtime::reference::Reference;
use crate::node::runtime::state::Js;

const MAX_BINARY: usize = 1 << 30;

/// A kernel's signature as it is saved with a binary.
#[derive(Options!)]
#[napi(object, object_from_js = false, namespace = "internal")]
pub struct SavedSignature {
    pub name: String,
    /// Missing where the driver does not tell them.
    pub args: Option<List<KernelParameter>>,
}

argument!(SavedSignatures(List<SavedSignature>), "the signatures");

#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false, namespace = "internal")]
pub struct SpecConstant<'js> {
    pub id: u32,
    pub bytes: HostData<'js>,
}

/// What goes to a build. It has one of `text`, `binaries`, `il`, `builtInKernels` and `programs`.
#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false, namespace = "internal")]
pub struct BuildRequest<'js> {
    /// The source, with its includes and defines written in.
    pub text: Option<String>,
    pub binaries: Option<List<HostData<'js>>>,
    pub il: Option<HostData<'js>>,
    pub spec_constants: Option<List<SpecConstant<'js>>>,
    pub built_in_kernels: Option<OneOrMany<String>>,
    pub programs: Option<OneOrMany<ProgramWrapper<'js>>>,
    pub flags: String,
    /// The one device to build for, in place of all.
    pub device: Option<DeviceWrapper<'js>>,
    pub compile_only: Option<bool>,
    /// Signatures from an earlier build of the same code.
    pub signatures: Option<List<SavedSignature>>,
    /// `false` does not ask the compiler to keep the signatures.
    pub wants_signatures: Option<bool>,
    /// With this, the context keeps the program for `findProgram`.
    pub key: Option<String>,
}

fn source_of(request: &mut BuildRequest, context: &Context) -> Result<Source> {
    Ok(if let Some(binaries) = &request.binaries {
        Source::Binaries(
            binaries
                .iter()
                .map(|binary| binary.to_vec(MAX_BINARY))
                .collect::<Result<_>>()
                .about("binaries")?,
        )
    } else if let Some(module) = request.il {
        let constants = request
            .spec_constants
            .iter()
            .flatten()
            .map(|constant| Ok((constant.id, constant.bytes.to_vec(8)?.into())));
        Source::Il(
            module.to_vec(MAX_BINARY).about("il")?,
            constants.collect::<Result<_>>().about("specConstants")?,
        )
    } else if let Some(OneOrMany(names)) = &request.built_in_kernels {
        Source::BuiltIn(names.join(";"))
    } else if let Some(OneOrMany(parts)) = &request.programs {
        let parts = parts.iter().map(|part| Ok(part.of_context(&context.handle)?.program.clone()));
        Source::Link(parts.collect::<Result<_>>().about("programs")?)
    } else {
        Source::Text(request.text.take().unwrap_or_default())
    })
}

fn start_build(context: &ContextWrapper, mut request: BuildRequest) -> Result<Job<Result<Arc<Program>>>> {
    let restore = |SavedSignature { name, args }| Signature {
        name,
        parameters: args.into_iter().flatten().map(Into::into).collect(),
    };
    let request = Request {
        context: context.handle.clone(),
        devices: match request.device.take() {
            Some(only) => vec![device::choose(context, Some(only))?.1],
            None => context.devices.clone(),
        },
        source: source_of(&mut request, context)?,
        flags: request.flags,
        compile_only: request.compile_only == Some(true),
        wants_signatures: request.wants_signatures != Some(false),
        known_signatures: request.signatures.into_iter().flatten().map(restore).collect(),
    };
    request.check()?;
    context.health().check()?;
    Job::queued(&context.js.scheduler.signal, move || Ok(build::build(&request)))
}

fn finish_build<'js>(
    context: &ContextWrapper<'js>,
    key: Option<String>,
    built: Result<Arc<Program>>,
) -> Result<ProgramWrapper<'js>> {
    let built = context.health().attempt(|| built)?;
    if let Some(key) = key {
        context.programs.insert(key, &built);
    }
    program::wrap(context, built)
}

#[napi(catch_unwind, namespace = "internal")]
pub fn build<'js>(
    context: Receiver<'js, Context>,
    request: BuildRequest<'js>,
) -> Result<PromiseRaw<'js, ProgramWrapper<'js>>> {
    let (owner, key) = (Reference::strong(context.0.object)?, request.key.clone());
    promise::of_job(context.0.js, start_build(&context.0, request)?, None, move |env, built| {
        // The context may have been released during the build.
        let Receiver(context) = Value::new(Js::of(env)?, owner.get(env)?).to()?;
        Ok(finish_build(&context, key, built)?.to_unknown())
    })
}

#[napi(catch_unwind, namespace = "internal")]
pub fn build_sync<'js>(
    context: Receiver<'js, Context>,
    request: BuildRequest<'js>,
) -> Result<ProgramWrapper<'js>> {
    let key = request.key.clone();
    finish_build(&context.0, key, start_build(&context.0, request)?.wait(&context.0.js.scheduler.signal)?)
}

/// A new wrapper for the program that the context has kept under `key`.
#[napi(catch_unwind, namespace = "internal")]
pub fn find_program(context: Receiver<'_, Context>, key: String) -> Result<Maybe<ProgramWrapper<'_>>> {
    context.0.health().check()?;
    context.0.programs.get(&key).map(|found| program::wrap(&context.0, found)).transpose().map(maybe)
}

fn fetch_binaries(wrapper: &ProgramWrapper) -> Result<Job<Plain<Vec<ByteArray>>>> {
    let program = wrapper.program.clone();
    Job::queued(&wrapper.js.scheduler.signal, move || {
        Ok(Plain(program.binaries()?.into_iter().map(ByteArray).collect()))
    })
}

/// The driver's binary for each device.
#[napi(catch_unwind, namespace = "internal")]
pub fn binaries(program: Receiver<'_, ContextProgram>) -> Result<PromiseRaw<'_, Plain<Vec<ByteArray>>>> {
    promise::of_job(program.0.js, fetch_binaries(&program.0)?, None, |env, binaries| {
        Ok(binaries.into_unknown(env)?)
    })
}

#[napi(catch_unwind, namespace = "internal")]
pub fn binaries_sync(program: Receiver<ContextProgram>) -> Result<Plain<Vec<ByteArray>>> {
    fetch_binaries(&program.0)?.wait(&program.0.js.scheduler.signal)
}

#[napi(catch_unwind, namespace = "internal")]
pub fn signatures(program: Receiver<ContextProgram>) -> Vec<SavedSignature> {
    let save = |signature: &Arc<Signature>| SavedSignature {
        name: signature.name.clone(),
        args: kernel::parameters_of(signature),
    };
    program.0.program.signatures.iter().map(save).collect()
}

/// Whether any parameter has a type whose name alone does not tell what it takes.
#[napi(catch_unwind, namespace = "internal")]
pub fn has_typedefs(signatures: SavedSignatures) -> bool {
    signatures.0.into_iter().filter_map(|it| it.args).flatten().any(|it| Parameter::from(it).has_typedef())
}

/// The user's folder for caches.
#[napi(catch_unwind, namespace = "internal")]
pub fn cache_folder() -> Maybe<String> {
    maybe(dirs::cache_dir().map(|path| path.to_string_lossy().into_owned()))
}
