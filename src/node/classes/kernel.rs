//! CLKernel. Its `launch` and `run` begin in lib/classes/kernel.ts.

use std::rc::Rc;

use macro_rules_attribute::derive;
use napi::bindgen_prelude::Unknown;
use napi::{Env, ValueType};
use napi_derive::napi;

use super::device::{self, DeviceArgument};
use super::svm_buffer::SvmBuffer;
use crate::cl::error::{About, Error, Result, range_error};
use crate::cl::info::names;
use crate::cl::kernel::launch::Kernel;
use crate::cl::program::signature::{Parameter, Signature};
use crate::cl::sys::*;
use crate::node::convert::arguments::argument;
use crate::node::convert::choices::{AccessQualifier, AddressSpace, TypeQualifier};
use crate::node::convert::options::{self, Options};
use crate::node::convert::output::{Frozen, Maybe, maybe};
use crate::node::convert::value::{List, Optional, Size, Sizes, Value};
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::kernel::arguments::{self, Converted, Purpose};
use crate::node::kernel::state::{KeptArgument, KernelState, KernelWrapper};
use crate::node::resources::{ContextWrapper, DeviceWrapper, ProgramWrapper};
use crate::node::runtime::slot::Lifetime;

/// A kernel function. Its arguments are converted by its own signature.
#[napi(js_name = "CLKernel")]
pub struct CLKernel {
    state: Held<KernelState>,
}

/// Whose release releases a kernel.
#[derive(Clone, Copy)]
pub enum Owner {
    /// The kernel is one of the program's `kernels`.
    Program,
    Context,
}

pub fn create<'js>(program: &ProgramWrapper<'js>, name: &str, owner: Owner) -> Result<KernelWrapper<'js>> {
    let context: ContextWrapper = program.related("context")?;
    let state = Rc::new(KernelState::new(Kernel::new(&program.context, &program.program, name)?));
    let stored = [("context", context.to_unknown()), ("program", program.to_unknown())];
    let relations = match owner {
        Owner::Program => Relations { lifetime: Lifetime::Unscoped, ..Relations::owned_by(program, &stored) },
        Owner::Context => Relations::owned_by(&context, &stored),
    };
    wrapper::wrap(program.js, |state| CLKernel { state }, state, relations)
}

/// A parameter of a kernel.
#[derive(Options!)]
#[napi(object, object_from_js = false)]
pub struct KernelParameter {
    /// The parameter's name.
    #[napi(readonly)]
    pub name: String,
    /// The parameter's type, such as `float*`.
    #[napi(readonly)]
    pub type_name: String,
    /// The built-in type behind `typeName`: `float*` for `real*`. It decides what the parameter takes. A struct has none.
    #[napi(readonly)]
    pub resolved_type: Option<String>,
    /// Where it lies or points.
    #[napi(readonly)]
    pub address_space: AddressSpace,
    /// What the kernel may do with an image or pipe.
    #[napi(readonly)]
    pub access_qualifier: AccessQualifier,
    /// The qualifiers of its type.
    #[napi(readonly)]
    pub type_qualifiers: List<TypeQualifier>,
    /// The bytes of a struct or typedef that is passed by value, if the program was built from source.
    #[napi(readonly)]
    pub size: Option<u32>,
}

impl From<&Parameter> for KernelParameter {
    fn from(parameter: &Parameter) -> Self {
        let qualifiers = names::ARG_TYPE
            .entries()
            .map(|(_, bit)| bit as cl_uint)
            .filter(|bit| parameter.qualifiers & bit != 0);
        Self {
            name: parameter.name.clone(),
            type_name: parameter.type_name.clone(),
            resolved_type: parameter.resolved_type(),
            address_space: AddressSpace(parameter.address_space),
            access_qualifier: AccessQualifier(parameter.access),
            type_qualifiers: qualifiers.map(TypeQualifier).collect(),
            size: parameter.size.map(|size| size as u32),
        }
    }
}

impl From<KernelParameter> for Parameter {
    fn from(saved: KernelParameter) -> Self {
        let qualifiers = saved.type_qualifiers.iter().fold(0, |all, qualifier| all | qualifier.0);
        let mut parameter = Self::new(
            saved.name,
            saved.type_name,
            saved.address_space.0,
            saved.access_qualifier.0,
            qualifiers,
        );
        if let Some(resolved) = saved.resolved_type.filter(|_| parameter.has_typedef()) {
            parameter.resolve(resolved.trim_end_matches('*'));
        }
        Self { size: saved.size.map(|size| size as usize), ..parameter }
    }
}

/// `None` where the driver does not tell them.
pub fn parameters_of(signature: &Signature) -> Option<Vec<KernelParameter>> {
    signature.parameters.iter().map(|parameter| parameter.is_known().then(|| parameter.into())).collect()
}

/// The options of `getSubGroupInfo`.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct SubGroupOptions<'js> {
    /// By default the context's first.
    pub device: Option<DeviceWrapper<'js>>,
    /// A work-group size to ask about.
    pub local: Option<Sizes>,
    /// A number of sub-groups to ask about.
    pub count: Option<Size>,
}

/// How a kernel's work-groups divide into sub-groups.
#[napi(object, object_from_js = false)]
pub struct SubGroupInfo {
    /// The most sub-groups in a work-group.
    #[napi(readonly)]
    pub max_num_sub_groups: f64,
    /// The number that its source demands, or 0.
    #[napi(readonly)]
    pub compile_num_sub_groups: f64,
    /// The largest sub-group in a work-group of size `local`.
    #[napi(readonly)]
    pub max_sub_group_size_for_ndrange: Option<f64>,
    /// The sub-groups in a work-group of size `local`.
    #[napi(readonly)]
    pub sub_group_count_for_ndrange: Option<f64>,
    /// The work-group size that gives `count` sub-groups, or zeros.
    #[napi(readonly)]
    pub local_size_for_sub_group_count: Option<List<f64>>,
}

type IndexOrName<'js> = Value<'js>;
type KernelArgument<'js> = Value<'js>;
type NamedArguments<'js> = Value<'js>;
/// The rows of `objects::WORK_GROUP`.
type WorkGroupInfo<'js> = Unknown<'js>;

argument!(SvmBuffers<'js>(List<SvmBuffer<'js>>), "setSvmPointers:");

fn index_of(Signature { name, parameters }: &Signature, key: IndexOrName) -> Result<usize> {
    if !key.is(ValueType::String) {
        return key.to().about(format_args!("{name}: the index"));
    }
    let (wanted, names): (String, Vec<_>) =
        (key.to()?, parameters.iter().map(|it| it.name.as_str()).collect());
    let index = names.iter().position(|it| *it == wanted && !wanted.is_empty());
    index.ok_or_else(|| range_error!("{name} has no parameter '{wanted}'; it has {}", names.join(", ")))
}

/// The name under which a kernel's store keeps the wrapper of an argument alive.
fn argument_key(index: usize) -> String {
    format!("argument{index}")
}

/// Converts all of the arguments before it keeps any.
fn keep_arguments<'js>(this: &KernelWrapper<'js>, given: Vec<(usize, Value<'js>)>) -> Result<()> {
    let convert = |(index, value)| match arguments::convert(value, &this.kernel, index, Purpose::Keep)? {
        Converted::Wrapped(_, wrapper, slot) => Ok((index, KeptArgument::Wrapper(slot), Some(wrapper))),
        Converted::Plain(argument) => Ok((index, KeptArgument::Plain(argument), None)),
        Converted::Host(_) => Err(Error::Internal("host data was kept".into())),
    };
    for (index, argument, wrapper) in given.into_iter().map(convert).collect::<Result<Vec<_>>>()? {
        this.keep(&argument_key(index), wrapper)?;
        if let Some(kept) = this.kept_arguments.borrow_mut().get_mut(index) {
            *kept = Some(argument);
        }
    }
    Ok(())
}

#[napi]
impl CLKernel {
    /// The same as `functionName`.
    #[napi(getter, catch_unwind)]
    pub fn name(&self) -> Result<String> {
        Ok(self.state.get()?.kernel.signature.name.clone())
    }

    /// The kernel's parameters, unless the driver keeps none for a raw binary or SPIR-V.
    #[napi(getter, catch_unwind)]
    pub fn args(&self) -> Result<Maybe<Frozen<Vec<KernelParameter>>>> {
        Ok(maybe(parameters_of(&self.state.get()?.kernel.signature).map(Frozen)))
    }

    /// Sets an argument for the launches that are given none.
    #[napi(catch_unwind)]
    pub fn set_arg<'js>(
        &self,
        env: &'js Env,
        index_or_name: IndexOrName<'js>,
        value: KernelArgument<'js>,
    ) -> Result<()> {
        let this = self.state.this(env)?;
        keep_arguments(&this, vec![(index_of(&this.kernel.signature, index_or_name)?, value)])
    }

    /// Sets arguments by name, as `setArg` does: all of them or, on an error, none.
    #[napi(catch_unwind)]
    pub fn set_args<'js>(&self, env: &'js Env, args: NamedArguments<'js>) -> Result<()> {
        let this = self.state.this(env)?;
        let index = |(name, value)| Ok((index_of(&this.kernel.signature, name)?, value));
        let entries = options::entries(args).about("setArgs:")?;
        keep_arguments(&this, entries.into_iter().map(index).collect::<Result<_>>()?)
    }

    /// Names the SVM buffers that it reaches through stored pointers.
    #[napi(catch_unwind)]
    pub fn set_svm_pointers<'js>(&self, env: &'js Env, buffers: SvmBuffers<'js>) -> Result<()> {
        let (this, buffers): (_, Vec<_>) =
            (self.state.this(env)?, buffers.0.into_iter().map(|buffer| buffer.0).collect());
        for (index, buffer) in buffers.iter().enumerate() {
            buffer
                .of_context(&this.kernel.context.handle)
                .about(format_args!("setSvmPointers: item {index}"))?;
        }
        this.last_launch.take();
        *this.svm_pointers.borrow_mut() = buffers.iter().map(|buffer| buffer.slot.clone()).collect();
        this.keep("svmPointers", buffers)
    }

    /// A new kernel object with the same arguments set.
    #[napi(catch_unwind, js_name = "clone")]
    pub fn duplicate<'js>(&self, env: &'js Env) -> Result<KernelWrapper<'js>> {
        // The arguments are kept here and not in the driver, so this needs no `clCloneKernel` and no OpenCL 2.1.
        let this = self.state.this(env)?;
        let (program, Kernel { context, signature, .. }) = (this.stored("program")?.unknown, &*this.kernel);
        let owner: ContextWrapper = this.related("context")?;
        let state = KernelState {
            kept_arguments: this.kept_arguments.clone(),
            svm_pointers: this.svm_pointers.clone(),
            ..KernelState::new(Kernel::new(context, &this.kernel.program, &signature.name)?)
        };
        let stored = [("context", owner.to_unknown()), ("program", program)];
        let copy = wrapper::wrap(
            this.js,
            |state| Self { state },
            Rc::new(state),
            Relations::owned_by(&owner, &stored),
        )?;
        for key in (0..signature.parameters.len()).map(argument_key).chain(["svmPointers".into()]) {
            copy.keep(&key, this.stored(&key)?)?;
        }
        Ok(copy)
    }

    /// The kernel's limits and needs on a device.
    #[napi(catch_unwind)]
    pub fn get_work_group_info<'js>(
        &self,
        env: &'js Env,
        device: Optional<DeviceArgument<'js>>,
    ) -> Result<WorkGroupInfo<'js>> {
        let this = self.state.this(env)?;
        let (index, device) = device::choose(&this.kernel.context, device.0.map(|device| device.0))?;
        let key = format!("workGroupInfo{index}");
        if this.stored(&key)?.is(ValueType::Undefined) {
            this.keep(&key, Frozen(this.kernel.on_device(&device)?.work_group_info.clone()))?;
        }
        Ok(this.stored(&key)?.unknown)
    }

    /// How its work-groups divide into sub-groups.
    #[napi(catch_unwind)]
    pub fn get_sub_group_info(&self, options: Optional<SubGroupOptions>) -> Result<Frozen<SubGroupInfo>> {
        let (state, SubGroupOptions { device, local, count }) = (self.state.get()?, options.or_default());
        let (kernel, (_, device)) = (&state.kernel, device::choose(&state.kernel.context, device)?);
        let number =
            |code, input: &[usize]| kernel.sub_group_info(&device, code, input).map(|[answer]| answer as f64);
        let for_local = |code| local.as_ref().map(|local| number(code, &local.extent())).transpose();
        let for_count =
            |count| kernel.sub_group_info::<3>(&device, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count]);
        Ok(Frozen(SubGroupInfo {
            max_num_sub_groups: number(CL_KERNEL_MAX_NUM_SUB_GROUPS, &[])?,
            compile_num_sub_groups: number(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, &[])?,
            max_sub_group_size_for_ndrange: for_local(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE)?,
            sub_group_count_for_ndrange: for_local(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)?,
            local_size_for_sub_group_count: count
                .map(for_count)
                .transpose()?
                .map(|sizes| sizes.map(|size| size as f64).into()),
        }))
    }
}
