//! CLSvmBuffer.

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::command::Enqueued;
use super::memory::{self, MemoryOptions, NewBuffer};
use super::transfer::{self, CopyOptions, FillOptions, Pattern, ReadOptions, Target, WriteOptions};
use crate::cl::error::Result;
use crate::cl::memory::create;
use crate::cl::sys::*;
use crate::node::class::Class;
use crate::node::convert::host_data::{ArrayType, HostData};
use crate::node::convert::options::{Extends, Options, bits_if};
use crate::node::convert::value::{FromJs, Optional, Value};
use crate::node::convert::wrapper::{Held, Wrapper};
use crate::node::resources::{ContextWrapper, MemoryWrapper, TypedMemory};
use crate::node::runtime::promise::Wait;

/// Shared virtual memory: a buffer whose addresses (see `handle`) mean the same in every kernel.
#[napi(js_name = "CLSvmBuffer")]
pub struct CLSvmBuffer {
    buffer: Held<TypedMemory>,
}

/// A `CLSvmBuffer`, and no other kind of memory.
pub struct SvmBuffer<'js>(pub MemoryWrapper<'js>);

impl<'js> FromJs<'js> for SvmBuffer<'js> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        Wrapper::of_class(value, Class::CLSvmBuffer).map(Self)
    }
}

/// The options of new shared virtual memory.
#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct SvmOptions {
    pub memory: Extends<MemoryOptions>,
    /// Whether it is fine-grained.
    pub fine: Option<bool>,
    /// Whether atomics on it work across devices. It is then fine-grained.
    pub atomics: Option<bool>,
}

pub fn create<'js>(
    context: &ContextWrapper<'js>,
    NewBuffer { element, size, data, options }: NewBuffer<'js>,
) -> Result<MemoryWrapper<'js>> {
    let options: SvmOptions = options.to()?;
    let flags = options.memory.flags()
        | bits_if(options.fine, CL_MEM_SVM_FINE_GRAIN_BUFFER)
        | bits_if(options.atomics, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    let created = memory::allocate(context, size, data, options.memory.blank(), |contents| {
        create::svm(&context.js.scheduler, &context.resource, size, flags, contents)
    })?;
    memory::wrap(context, |buffer| CLSvmBuffer { buffer }, created, element, None)
}

#[napi]
impl CLSvmBuffer {
    /// The context that it was made from.
    #[napi(getter, catch_unwind)]
    pub fn context<'js>(&self, env: &'js Env) -> Result<ContextWrapper<'js>> {
        self.buffer.this(env)?.related("context")
    }

    /// The buffer's size, in bytes.
    #[napi(getter, catch_unwind)]
    pub fn size(&self) -> Result<f64> {
        Ok(self.buffer.get()?.memory.size as f64)
    }

    /// Whether it is fine-grained.
    #[napi(getter, catch_unwind)]
    pub fn fine(&self) -> Result<bool> {
        Ok(self.buffer.get()?.memory.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0)
    }

    /// How many elements it has.
    #[napi(getter, catch_unwind)]
    pub fn length(&self) -> Result<f64> {
        self.buffer.get().map(|buffer| (buffer.memory.size / buffer.element.size()) as f64)
    }

    /// The constructor of the arrays that `read` gives.
    #[napi(getter, catch_unwind)]
    pub fn array_type(&self) -> Result<ArrayType> {
        Ok(ArrayType(self.buffer.get()?.element))
    }

    /// The buffer's contents, in a new typed array or in `into`.
    #[napi(catch_unwind)]
    pub fn read<'js>(
        &self,
        env: &'js Env,
        options: Optional<ReadOptions<'js>>,
    ) -> Result<PromiseRaw<'js, HostData<'js>>> {
        transfer::read(&self.buffer.this(env)?, options.or_default(), Wait::Promise)?.promise()
    }

    /// The same as `read`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn read_sync<'js>(
        &self,
        env: &'js Env,
        options: Optional<ReadOptions<'js>>,
    ) -> Result<HostData<'js>> {
        transfer::read(&self.buffer.this(env)?, options.or_default(), Wait::Blocking)?.block()
    }

    /// Writes `data`, as it is at the call.
    #[napi(catch_unwind)]
    pub fn write<'js>(
        &self,
        env: &'js Env,
        data: HostData<'js>,
        options: Optional<WriteOptions<'js>>,
    ) -> Result<PromiseRaw<'js, ()>> {
        transfer::write(&self.buffer.this(env)?, data, options.or_default(), Wait::Promise)?.promise()
    }

    /// The same as `write`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn write_sync<'js>(
        &self,
        env: &'js Env,
        data: HostData<'js>,
        options: Optional<WriteOptions<'js>>,
    ) -> Result<()> {
        transfer::write(&self.buffer.this(env)?, data, options.or_default(), Wait::Blocking)?.block()
    }

    /// Sets every element to `value`, or repeats a pattern of 1, 2, 4 and so on up to 128 bytes.
    #[napi(catch_unwind)]
    pub fn fill<'js>(
        &self,
        env: &'js Env,
        value: Pattern<'js>,
        options: Optional<FillOptions<'js>>,
    ) -> Result<Enqueued<'js>> {
        transfer::fill(&self.buffer.this(env)?, value, options.or_default())
    }

    /// The same memory as another type. All views share one lifetime.
    #[napi(catch_unwind, js_name = "as")]
    pub fn view<'js>(&self, env: &'js Env, r#type: ArrayType) -> Result<MemoryWrapper<'js>> {
        memory::view(self.buffer.this(env)?, |buffer| Self { buffer }, r#type.0)
    }

    /// Copies it to another SVM buffer.
    #[napi(catch_unwind)]
    pub fn copy_to<'js>(
        &self,
        env: &'js Env,
        target: Target<'js>,
        options: Optional<CopyOptions<'js>>,
    ) -> Result<Enqueued<'js>> {
        transfer::copy(&self.buffer.this(env)?, &target.0, options.or_default())
    }
}
