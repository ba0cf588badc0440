//! CLContext. Its constructor, builds and listeners begin in lib/classes/context.ts.

use std::cell::Cell;
use std::rc::Rc;

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::ToNapiValue;
use napi_derive::napi;

use super::image::ImageOptionsOrData;
use super::memory::NewBuffer;
use super::pipe::{PipeOptions, PipeWrapper};
use super::queue::QueueOptions;
use super::sampler::SamplerOptions;
use super::user_event::UserEventWrapper;
use super::{buffer, image, pipe, platform, queue, sampler, svm_buffer, user_event};
use crate::cl::context::{Context, Notification};
use crate::cl::error::Result;
use crate::cl::memory;
use crate::cl::sys::*;
use crate::node::convert::arguments::{Length, Listener};
use crate::node::convert::choices::{Access, ChannelOrder, ChannelType, ImageType};
use crate::node::convert::host_data::{self, ArrayType, HostData};
use crate::node::convert::options::Options;
use crate::node::convert::output::{ByteArray, Frozen, Maybe, maybe};
use crate::node::convert::value::{Optional, Value};
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::resources::{
    ContextWrapper, DeviceWrapper, MemoryWrapper, PlatformWrapper, QueueWrapper, SamplerWrapper,
};
use crate::node::runtime::slot::Lifetime;
use crate::node::runtime::state::Js;
use crate::node::runtime::{promise, reclaim};

/// Devices that share memory objects and programs. Releasing it releases all that was made from it.
#[napi(js_name = "CLContext")]
pub struct CLContext {
    context: Held<Context>,
    /// The number of the last notification that `clearNotifications` has removed.
    last_cleared: Cell<u64>,
}

pub fn wrap<'js>(
    js: Js<'js>,
    context: Rc<Context>,
    devices: Vec<DeviceWrapper<'js>>,
) -> Result<ContextWrapper<'js>> {
    js.add_pool(&context.pool);
    let stored = [("devices", Frozen(devices).into_unknown(js.env())?)];
    let relations = Relations { stored: &stored, owner: None, lifetime: Lifetime::Scoped };
    wrapper::wrap(js, |context| CLContext { context, last_cleared: Cell::new(0) }, context, relations)
}

/// Something that the driver reported about a context.
#[napi(object, object_from_js = false)]
pub struct ContextNotification {
    /// The driver's words.
    #[napi(readonly)]
    pub message: String,
    /// Any bytes that came with them.
    #[napi(readonly)]
    pub data: ByteArray,
}

pub fn describe_notifications(notifications: Vec<Notification>) -> Frozen<Vec<ContextNotification>> {
    Frozen(
        notifications
            .into_iter()
            .map(|it| ContextNotification { message: it.message, data: ByteArray(it.data) })
            .collect(),
    )
}

/// The kind of image whose formats are asked for.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct ImageFormatOptions {
    /// What kernels are to do with it; by default `'read-write'`.
    pub access: Option<Access>,
    /// By default `'image2d'`.
    pub r#type: Option<ImageType>,
}

/// How a pixel is stored.
#[napi(object, object_from_js = false)]
pub struct ImageFormat {
    /// The pixel's channels.
    #[napi(readonly)]
    pub order: ChannelOrder,
    /// The type of each.
    #[napi(readonly)]
    pub data_type: ChannelType,
}

/// A device from the store. A sub-device may have been released while its context lives on.
type StoredDevice<'js> = Value<'js>;

#[napi]
impl CLContext {
    /// The context's first device.
    #[napi(getter, catch_unwind)]
    pub fn device<'js>(&self, env: &'js Env) -> Result<StoredDevice<'js>> {
        self.context.this(env)?.stored("devices")?.item(0)
    }

    /// The platform of its devices.
    #[napi(getter, catch_unwind)]
    pub fn platform<'js>(&self, env: &'js Env) -> Result<PlatformWrapper<'js>> {
        platform::wrap(Js::of(env)?, self.context.get()?.device.platform)
    }

    /// The most bytes that its memory objects may hold.
    #[napi(getter, catch_unwind)]
    pub fn memory_limit(&self) -> Result<Maybe<f64>> {
        Ok(maybe(self.context.get()?.budget.limit.map(|limit| limit as f64)))
    }

    /// Whether its device has been reset or removed. All its memory is then gone, and calls fail with `ERR_CL_DEVICE_LOST`.
    #[napi(getter, catch_unwind)]
    pub fn is_lost(&self) -> Result<bool> {
        Ok(self.context.get()?.health().loss().is_some())
    }

    /// The last 100 things that the driver reported about it.
    #[napi(getter, catch_unwind)]
    pub fn notifications(&self) -> Result<Frozen<Vec<ContextNotification>>> {
        Ok(describe_notifications(self.context.get()?.notifications.after(self.last_cleared.get())))
    }

    /// Empties `notifications`.
    #[napi(catch_unwind)]
    pub fn clear_notifications(&self) -> Result<()> {
        self.last_cleared.set(self.context.get()?.notifications.count());
        Ok(())
    }

    /// Calls `listener` once the driver has destroyed it. Needs OpenCL 3.0.
    #[napi(catch_unwind)]
    pub fn on_destroy<'js>(&self, env: &'js Env, listener: Listener<'js>) -> Result<()> {
        let context = self.context.get()?;
        promise::notify_on_destroy(Js::of(env)?, listener.0, |token| context.on_destroyed(token))
    }

    /// The in-order queue on its first device that commands go to by default.
    #[napi(getter, catch_unwind)]
    pub fn queue<'js>(&self, env: &'js Env) -> Result<QueueWrapper<'js>> {
        queue::default_of(&self.context.this(env)?)
    }

    /// A new queue.
    #[napi(catch_unwind)]
    pub fn create_queue<'js>(
        &self,
        env: &'js Env,
        options: Optional<QueueOptions<'js>>,
    ) -> Result<QueueWrapper<'js>> {
        let context = self.context.this(env)?;
        context.keep("hasOtherQueues", true)?;
        queue::create(&context, options.or_default())
    }

    /// An event that holds commands back until you set it.
    #[napi(catch_unwind)]
    pub fn create_user_event<'js>(&self, env: &'js Env) -> Result<UserEventWrapper<'js>> {
        user_event::create(&self.context.this(env)?)
    }

    /// A new buffer, of zeros or with a copy of `data`.
    #[napi(catch_unwind)]
    pub fn create_buffer<'js>(
        &self,
        env: &'js Env,
        first: Value<'js>,
        second: Value<'js>,
        third: Value<'js>,
    ) -> Result<MemoryWrapper<'js>> {
        buffer::create(&self.context.this(env)?, NewBuffer::from_arguments([first, second, third])?)
    }

    /// New shared virtual memory, of zeros or with a copy of `data`.
    #[napi(catch_unwind)]
    pub fn create_svm_buffer<'js>(
        &self,
        env: &'js Env,
        first: Value<'js>,
        second: Value<'js>,
        third: Value<'js>,
    ) -> Result<MemoryWrapper<'js>> {
        svm_buffer::create(&self.context.this(env)?, NewBuffer::from_arguments([first, second, third])?)
    }

    /// A new pipe.
    #[napi(catch_unwind)]
    pub fn create_pipe<'js>(&self, env: &'js Env, options: PipeOptions) -> Result<PipeWrapper<'js>> {
        pipe::create(&self.context.this(env)?, options)
    }

    /// A typed array that this context transfers at the bus's full speed. Leave it alone until its transfer's promise
    /// settles.
    #[napi(catch_unwind)]
    pub fn alloc_pinned<'js>(
        &self,
        env: &'js Env,
        r#type: ArrayType,
        length: Length,
    ) -> Result<HostData<'js>> {
        let (this, size) = (self.context.this(env)?, length.0 * r#type.0.size());
        if size > 0 && !host_data::refuses_external_memory(this.js) {
            let pinned = reclaim::allocate(this.js, this.object, &this, size, || {
                this.pool.allocate_array(size, this.charge(size)?)
            })?;
            if let Some(array) = host_data::array_over(this.js, r#type, pinned)? {
                return Value::new(this.js, array).to();
            }
        }
        HostData::allocate(this.js, r#type.0, length.0)
    }

    /// A new image, of zeros or with a copy of `data`. An `ImageData` will do.
    #[napi(catch_unwind)]
    pub fn create_image<'js>(
        &self,
        env: &'js Env,
        options: ImageOptionsOrData<'js>,
    ) -> Result<MemoryWrapper<'js>> {
        image::create(&self.context.this(env)?, options.image.0)
    }

    /// The formats that its devices take, by default for 2D images.
    #[napi(catch_unwind)]
    pub fn get_image_formats(
        &self,
        options: Optional<ImageFormatOptions>,
    ) -> Result<Frozen<Vec<ImageFormat>>> {
        let ImageFormatOptions { access, r#type } = options.or_default();
        let (flags, kind) =
            (access.map_or(CL_MEM_READ_WRITE, |it| it.0), r#type.map_or(CL_MEM_OBJECT_IMAGE2D, |it| it.0));
        let formats = memory::image::formats(&*self.context.get()?, flags, kind)?.into_iter();
        Ok(Frozen(
            formats
                .map(|it| ImageFormat { order: ChannelOrder(it.order), data_type: ChannelType(it.data_type) })
                .collect(),
        ))
    }

    /// A new sampler.
    #[napi(catch_unwind)]
    pub fn create_sampler<'js>(
        &self,
        env: &'js Env,
        options: Optional<SamplerOptions>,
    ) -> Result<SamplerWrapper<'js>> {
        sampler::create(&self.context.this(env)?, options.or_default())
    }
}
