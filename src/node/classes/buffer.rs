//! CLBuffer.

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::command::Enqueued;
use super::memory::{self, MemoryOptions, NewBuffer, PlainBuffer};
use super::rect::{self, CopyRectOptions, ReadRectOptions, RectOptions};
use super::transfer::{self, CopyOptions, FillOptions, Pattern, ReadOptions, Target, WriteOptions};
use crate::cl::error::Result;
use crate::cl::memory::create;
use crate::cl::memory::region::Region;
use crate::node::convert::arguments::{Extent, Length, Listener, Offset, argument};
use crate::node::convert::choices::{Access, HostAccess};
use crate::node::convert::host_data::{ArrayType, HostData};
use crate::node::convert::options::{Extends, Options};
use crate::node::convert::value::{Optional, Sizes, Value};
use crate::node::convert::wrapper::Held;
use crate::node::resources::{ContextWrapper, MemoryWrapper, TypedMemory};
use crate::node::runtime::promise::Wait;

/// Device memory with an element type. `length`, offsets and regions count elements; `size` is in bytes.
#[napi(js_name = "CLBuffer")]
pub struct CLBuffer {
    buffer: Held<TypedMemory>,
}

/// The options of a new buffer.
#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct BufferOptions {
    pub memory: Extends<MemoryOptions>,
    /// What the host may do with it; by default `'read-write'`.
    pub host_access: Option<HostAccess>,
}

/// The options of a new sub-buffer.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct SubBufferOptions {
    /// What kernels may do with it; by default the same as with the whole buffer.
    pub access: Option<Access>,
}

/// The options of a copy from a buffer to an image.
#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct CopyToImageOptions<'js> {
    pub source: Extends<WriteOptions<'js>>,
    /// The first pixel to write.
    pub target_origin: Option<Sizes>,
    /// The size of the part to write; by default all from `targetOrigin` on.
    pub region: Option<Sizes>,
    /// Whether to return its `CLEvent`.
    pub event: Option<bool>,
}

argument!(TargetBuffer<'js>(PlainBuffer<'js>), "the target");

pub fn create<'js>(
    context: &ContextWrapper<'js>,
    NewBuffer { element, size, data, options }: NewBuffer<'js>,
) -> Result<MemoryWrapper<'js>> {
    let options: BufferOptions = options.to()?;
    let flags = options.memory.flags() | options.host_access.map_or(0, |access| access.0);
    let created = memory::allocate(context, size, data, options.memory.blank(), |contents| {
        create::buffer(&context.js.scheduler, &context.resource, size, flags, contents)
    })?;
    memory::wrap(context, |buffer| CLBuffer { buffer }, created, element, None)
}

#[napi]
impl CLBuffer {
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

    /// A buffer over a part of it, which must start at a multiple of `memBaseAddrAlign` bits.
    #[napi(catch_unwind)]
    pub fn sub_buffer<'js>(
        &self,
        env: &'js Env,
        offset: Offset,
        length: Optional<Length>,
        options: Optional<SubBufferOptions>,
    ) -> Result<MemoryWrapper<'js>> {
        let this = self.buffer.this(env)?;
        let range = this.memory.range(this.element.size(), offset.0, length.0.map(|length| length.0))?;
        let part =
            create::sub_buffer(&this.memory, range, options.or_default().access.map(|access| access.0))?;
        // A part of a part is cut from the same whole.
        let parent = if this.memory.has_parent() {
            this.stored("associatedMemobject")?.unknown
        } else {
            this.to_unknown()
        };
        memory::wrap(&this.related("context")?, |buffer| Self { buffer }, part, this.element, Some(parent))
    }

    /// Copies it to another buffer, or to an image as packed pixels.
    #[napi(catch_unwind)]
    pub fn copy_to<'js>(
        &self,
        env: &'js Env,
        target: Target<'js>,
        options: Value<'js>,
    ) -> Result<Enqueued<'js>> {
        let (this, target) = (self.buffer.this(env)?, target.0);
        if target.memory.shape().is_none() {
            return transfer::copy(&this, &target, options.to::<CopyOptions>()?);
        }
        transfer::check_target(&this, &target)?;
        let CopyToImageOptions { source, target_origin, region, event } = options.to()?;
        let to = Region::image(
            &target.memory,
            Sizes::origin(target_origin.as_ref()),
            region.as_ref().map(Sizes::extent),
        )?;
        transfer::copy_region(
            &this,
            &transfer::bytes_at(&this, source.offset, to.size())?,
            &to,
            &source.command,
            event,
        )
    }

    /// Reads a 2D or 3D part of it.
    #[napi(catch_unwind)]
    pub fn read_rect<'js>(
        &self,
        env: &'js Env,
        region: Extent,
        options: Optional<ReadRectOptions<'js>>,
    ) -> Result<PromiseRaw<'js, HostData<'js>>> {
        rect::read(&self.buffer.this(env)?, &region.0, options.or_default(), Wait::Promise)?.promise()
    }

    /// The same as `readRect`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn read_rect_sync<'js>(
        &self,
        env: &'js Env,
        region: Extent,
        options: Optional<ReadRectOptions<'js>>,
    ) -> Result<HostData<'js>> {
        rect::read(&self.buffer.this(env)?, &region.0, options.or_default(), Wait::Blocking)?.block()
    }

    /// Writes a 2D or 3D part of it.
    #[napi(catch_unwind)]
    pub fn write_rect<'js>(
        &self,
        env: &'js Env,
        data: HostData<'js>,
        region: Extent,
        options: Optional<RectOptions<'js>>,
    ) -> Result<PromiseRaw<'js, ()>> {
        rect::write(&self.buffer.this(env)?, data, &region.0, options.or_default(), Wait::Promise)?.promise()
    }

    /// The same as `writeRect`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn write_rect_sync<'js>(
        &self,
        env: &'js Env,
        data: HostData<'js>,
        region: Extent,
        options: Optional<RectOptions<'js>>,
    ) -> Result<()> {
        rect::write(&self.buffer.this(env)?, data, &region.0, options.or_default(), Wait::Blocking)?.block()
    }

    /// Copies a 2D or 3D part of it to another buffer.
    #[napi(catch_unwind)]
    pub fn copy_rect_to<'js>(
        &self,
        env: &'js Env,
        target: TargetBuffer<'js>,
        region: Extent,
        options: Optional<CopyRectOptions<'js>>,
    ) -> Result<Enqueued<'js>> {
        rect::copy(&self.buffer.this(env)?, &target.0.0, &region.0, options.or_default())
    }

    /// Calls `listener` once the driver has freed it: after its release and its last command.
    #[napi(catch_unwind)]
    pub fn on_destroy<'js>(&self, env: &'js Env, listener: Listener<'js>) -> Result<()> {
        memory::on_destroy(&self.buffer.this(env)?, listener)
    }
}
