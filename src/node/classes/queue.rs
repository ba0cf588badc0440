//! CLCommandQueue.

use std::rc::Rc;

use macro_rules_attribute::derive;
use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::{device, event};
use crate::cl::error::{About, Error, Result, type_error};
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::queue::{self, Queue};
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::exec::waiting;
use crate::cl::memory::commands;
use crate::cl::sys::*;
use crate::node::convert::arguments::argument;
use crate::node::convert::options::{Extends, Options, bits_if};
use crate::node::convert::output::{Maybe, maybe};
use crate::node::convert::value::{OneOrMany, Optional, Size};
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::resources::{
    self, ContextWrapper, DeviceWrapper, EventWrapper, MemoryWrapper, QueueWrapper,
};
use crate::node::runtime::promise::{Pending, Wait};
use crate::node::runtime::slot::Lifetime;
use crate::node::runtime::state::Js;

/// A sequence of commands for one device.
#[napi(js_name = "CLCommandQueue")]
pub struct CLCommandQueue {
    queue: Held<Queue>,
}

/// The options of a new queue.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct QueueOptions<'js> {
    /// One of the context's devices; by default its first.
    pub device: Option<DeviceWrapper<'js>>,
    /// Whether commands may overtake each other, unless `waitFor` or a barrier orders them.
    pub out_of_order: Option<bool>,
    /// Whether it times its commands; by default as the context does.
    pub profiling: Option<bool>,
    /// Whether it is for kernels to enqueue kernels on.
    pub on_device: Option<bool>,
    /// Whether it is the on-device queue that `get_default_queue()` gives.
    pub device_default: Option<bool>,
    /// The size of an on-device queue, in bytes.
    pub size: Option<Size>,
}

/// What a marker or barrier waits for.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct MarkerOptions<'js> {
    /// Events that must complete first.
    pub wait_for: Option<OneOrMany<EventWrapper<'js>>>,
}

/// A marker always gives its event, but takes `event` like every other command that only enqueues.
#[derive(Default, Options!)]
pub struct MarkerOptionsWithEvent<'js> {
    pub marker: Extends<MarkerOptions<'js>>,
    #[allow(dead_code, reason = "it is only checked")]
    pub event: Option<bool>,
}

/// The options of `migrate`.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct MigrateOptions<'js> {
    pub marker: Extends<MarkerOptions<'js>>,
    /// Whether to return its `CLEvent`.
    pub event: Option<bool>,
    /// Whether to move the memory to the host instead.
    pub to_host: Option<bool>,
    /// Whether its contents may be lost.
    pub discard: Option<bool>,
}

argument!(MemoryObjects<'js>(OneOrMany<MemoryWrapper<'js>>), "objects");

fn wrap<'js>(
    context: &ContextWrapper<'js>,
    queue: Rc<Queue>,
    lifetime: Lifetime,
) -> Result<QueueWrapper<'js>> {
    let device = context.stored("devices")?.item(context.index_of(&queue.device)?)?;
    let stored = [("context", context.to_unknown()), ("device", device.unknown)];
    wrapper::wrap(
        context.js,
        |queue| CLCommandQueue { queue },
        queue,
        Relations { lifetime, ..Relations::owned_by(context, &stored) },
    )
}

/// The wrapper of a context's default queue. Releasing that does not take the queue from the context.
pub fn default_of<'js>(context: &ContextWrapper<'js>) -> Result<QueueWrapper<'js>> {
    let known = context.stored("defaultQueue")?;
    if known.slot().is_some_and(|slot| !slot.is_released()) {
        return known.to();
    }
    let queue = wrap(context, context.default_queue()?, Lifetime::Unscoped)?;
    context.keep("defaultQueue", queue.object).map(|()| queue)
}

pub fn create<'js>(context: &ContextWrapper<'js>, options: QueueOptions<'js>) -> Result<QueueWrapper<'js>> {
    const ON_DEVICE: cl_command_queue_properties =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let properties = bits_if(options.out_of_order, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        | bits_if(options.profiling.or(Some(context.profiling)), CL_QUEUE_PROFILING_ENABLE)
        | bits_if(options.on_device, ON_DEVICE)
        | bits_if(options.device_default, ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
    if options.size.is_some() && properties & CL_QUEUE_ON_DEVICE == 0 {
        return Err(type_error!("size goes with onDevice: true"));
    }
    let (_, device) = device::choose(context, options.device)?;
    let queue = context
        .create_queue(&device, &queue::QueueOptions { properties, size: options.size, is_service: false })?;
    // Asked for a second default queue, the driver gives the first again.
    let known = options
        .device_default
        .filter(|it| *it)
        .and_then(|_| resources::find_queue(context, queue.handle.get() as usize));
    known.map_or_else(|| wrap(context, queue, Lifetime::Scoped), Ok)
}

/// The order of a command on `queue` that waits for the events in `options`.
pub fn order(queue: Rc<Queue>, options: &MarkerOptions) -> Result<Order> {
    if queue.is_on_device() {
        return Err(type_error!("an on-device queue takes commands only from kernels"));
    }
    let waits =
        options.wait_for.iter().flat_map(|events| &events.0).map(|event| event.of_context(&queue.context));
    Ok(Order { waits: waits.collect::<Result<_>>().about("waitFor")?, queue })
}

/// Checks a command that will be waited for. An earlier failure that nobody has heard of comes out here.
pub fn check_awaited(scheduler: &Scheduler, order: &Order, kind: cl_command_type, wait: Wait) -> Result<()> {
    if wait == Wait::Blocking {
        waiting::check_can_block(scheduler, order, kind)?;
    }
    order.inherit_failures();
    order
        .queue
        .health()
        .attempt(|| if scheduler.is_quiet.get() { Ok(()) } else { order.queue.failures.report() })
}

impl CLCommandQueue {
    fn start_finish<'js>(&self, env: &'js Env, wait: Wait) -> Result<Pending<'js>> {
        let (order, js) = (order(self.queue.get()?, &MarkerOptions::default())?, Js::of(env)?);
        check_awaited(&js.scheduler, &order, CL_COMMAND_MARKER, wait)?;
        Ok(Pending::of_event(js, js.scheduler.mark(&order, CL_COMMAND_MARKER, Track::Watch)?))
    }

    fn mark<'js>(
        &self,
        env: &'js Env,
        kind: cl_command_type,
        options: &MarkerOptions,
    ) -> Result<EventWrapper<'js>> {
        let this = self.queue.this(env)?;
        let event = this.js.scheduler.mark(&order(this.resource.clone(), options)?, kind, Track::Event)?;
        event::wrap(&this, event.ok_or_else(|| Error::Internal("a marker has no event".into()))?)
    }
}

#[napi]
impl CLCommandQueue {
    /// Waits for all commands enqueued so far. It rejects if one of them has failed and nothing has reported that yet.
    #[napi(catch_unwind)]
    pub fn finish<'js>(&self, env: &'js Env) -> Result<PromiseRaw<'js, ()>> {
        self.start_finish(env, Wait::Promise)?.promise()
    }

    /// The same as `finish`, but blocks the thread.
    #[napi(catch_unwind)]
    pub fn finish_sync(&self, env: &Env) -> Result<()> {
        self.start_finish(env, Wait::Blocking)?.block()
    }

    /// Sends its commands to the device now. Otherwise that happens when the thread yields or waits.
    #[napi(catch_unwind)]
    pub fn flush(&self) -> Result<()> {
        let queue = self.queue.get()?;
        self.queue.runtime().scheduler.advance();
        queue.failures.report()
    }

    /// An event that completes after `waitFor`, or else after all earlier commands.
    #[napi(catch_unwind)]
    pub fn marker<'js>(
        &self,
        env: &'js Env,
        options: Optional<MarkerOptionsWithEvent<'js>>,
    ) -> Result<EventWrapper<'js>> {
        self.mark(env, CL_COMMAND_MARKER, &options.or_default().marker)
    }

    /// A marker that later commands also wait for.
    #[napi(catch_unwind)]
    pub fn barrier<'js>(
        &self,
        env: &'js Env,
        options: Optional<MarkerOptionsWithEvent<'js>>,
    ) -> Result<EventWrapper<'js>> {
        self.mark(env, CL_COMMAND_BARRIER, &options.or_default().marker)
    }

    /// Moves memory to its device, or to the host, ahead of need.
    #[napi(catch_unwind)]
    pub fn migrate<'js>(
        &self,
        env: &'js Env,
        objects: MemoryObjects<'js>,
        options: Optional<MigrateOptions<'js>>,
    ) -> Result<Maybe<EventWrapper<'js>>> {
        let (this, options) = (self.queue.this(env)?, options.or_default());
        let flags = bits_if(options.to_host, CL_MIGRATE_MEM_OBJECT_HOST)
            | bits_if(options.discard, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
        let memories =
            objects.0.0.iter().map(|object| object.of_context(&this.context).map(|it| it.memory.clone()));
        let memories = memories.collect::<Result<Vec<_>>>().about("objects")?;
        let track = if options.event == Some(true) { Track::Event } else { Track::No };
        let event = commands::migrate(
            &this.js.scheduler,
            order(this.resource.clone(), &options.marker)?,
            track,
            &memories,
            flags,
        )?;
        event.filter(|_| track == Track::Event).map(|event| event::wrap(&this, event)).transpose().map(maybe)
    }

    /// Makes an on-device queue the one that `get_default_queue()` gives kernels.
    #[napi(catch_unwind)]
    pub fn make_device_default(&self) -> Result<()> {
        let queue = self.queue.get()?;
        if !queue.is_on_device() {
            return Err(type_error!("needs a queue that was made with onDevice: true"));
        }
        queue.make_device_default()
    }
}
