//! What the members of `CLContext` that are written in TypeScript need: its creation, notifications and traces.

use std::rc::Rc;

use macro_rules_attribute::derive;
use napi::bindgen_prelude::{PromiseRaw, ToNapiValue};
use napi::{Env, JsValue, ValueType};
use napi_derive::napi;

use super::discovery::{self, DeviceFilter};
use crate::cl::context::Context;
use crate::cl::error::{About, Error, Result, type_error};
use crate::cl::exec::trace::TracedCommand;
use crate::cl::info::facts::Described;
use crate::cl::info::names;
use crate::cl::platform::Platform;
use crate::node::classes::{context, platform};
use crate::node::convert::choices::{CommandType, DeviceTypeOrAll};
use crate::node::convert::options::Options;
use crate::node::convert::value::{OneOrMany, Optional, Size, Value};
use crate::node::convert::wrapper::Receiver;
use crate::node::resources::{ContextWrapper, DeviceWrapper, PlatformWrapper};
use crate::node::runtime::channel::Poller;
use crate::node::runtime::event_loop;
use crate::node::runtime::promise::Deferred;
use crate::node::runtime::state::Js;

/// The options of a new context.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct ContextOptions {
    /// The most bytes that its memory objects may hold together.
    pub memory_limit: Option<Size>,
    /// Whether its queues time their commands.
    pub profiling: Option<bool>,
    /// With a platform or with no target: the kind of device to use.
    pub r#type: Option<DeviceTypeOrAll>,
}

fn devices_of(target: Value<'_>, kind: Option<DeviceTypeOrAll>) -> Result<Vec<DeviceWrapper<'_>>> {
    if target.is(ValueType::Undefined) {
        let filter = DeviceFilter { r#type: kind, ..DeviceFilter::default() };
        return Ok(vec![discovery::select_device(target.js.env(), Optional(Some(filter)))?]);
    }
    if target.slot().is_some_and(|slot| slot.is_for::<&Platform>()) {
        let (platform, kind): (PlatformWrapper, _) = (target.to()?, kind.and_then(|kind| kind.0));
        let devices = platform::devices_of(&platform, kind)?;
        if devices.is_empty() {
            let kind = kind.map_or("OpenCL".into(), |kind| names::DEVICE_TYPE.name(kind));
            return Err(Error::NoDevice(format!("{} has no {kind} device", platform.name()?)));
        }
        return Ok(devices);
    }
    if kind.is_some() {
        return Err(type_error!("the option type goes with a platform, not with devices"));
    }
    if target.slot().is_none() && !target.unknown.is_array()? {
        return Err(target.mismatch("a device, devices or a platform (options come second)"))
            .about("the target");
    }
    target.to().map(|OneOrMany(devices)| devices).about("the target")
}

#[napi(catch_unwind, namespace = "internal")]
pub fn create_context(target: Value<'_>, options: Optional<ContextOptions>) -> Result<ContextWrapper<'_>> {
    let (js, ContextOptions { memory_limit, profiling, r#type }) = (target.js, options.or_default());
    let wrappers = devices_of(target, r#type)?;
    let devices = wrappers.iter().map(|wrapper| (*wrapper.resource).clone()).collect();
    context::wrap(js, Context::new(devices, memory_limit, profiling == Some(true), &js.scheduler)?, wrappers)
}

/// Has the context's new notifications delivered to JavaScript, for as long as the context lives.
#[napi(catch_unwind, namespace = "internal")]
pub fn follow_notifications(context: Receiver<Context>) {
    let (slot, notifications) = (context.0.slot.clone(), context.0.notifications.clone());
    let mut last_seen = notifications.count();
    let poll = Box::new(move |env: &Env| {
        let news = notifications.after(last_seen);
        if let (Some(last), Some(wrapper), false) = (news.last(), slot.wrapper(env), slot.is_released()) {
            last_seen = last.number;
            let news = context::describe_notifications(news).into_unknown(env)?;
            Js::of(env)?.call(|host| &host.deliver_notifications, (wrapper, news))?;
        }
        Ok(slot.is_released())
    });
    context.0.js.channel.add_poller(Poller { keeps_alive: false, deadline: None, poll });
}

/// A promise of the context's loss, which keeps neither the context nor the process alive.
#[napi(catch_unwind, namespace = "internal", ts_return_type = "Promise<Error>")]
pub fn await_loss(context: Receiver<'_, Context>) -> Result<PromiseRaw<'_, ()>> {
    let (js, family) = (context.0.js, Rc::downgrade(&context.0.queues));
    let (deferred, promise) = Deferred::new(js)?;
    // The context may be released between its loss and the next turn, so the error is kept apart from it.
    let (loss, mut deferred) = (context.0.health().shared_loss(), Some(deferred));
    let poll = Box::new(move |env: &Env| {
        if let Some((error, deferred)) = loss.get().and_then(|error| Some((error.clone(), deferred.take()?)))
        {
            deferred.settle(env, Js::of(env)?.call(|host| &host.make_error, error))?;
        }
        Ok(deferred.is_none() || family.strong_count() == 0)
    });
    js.channel.add_poller(Poller { keeps_alive: false, deadline: None, poll });
    event_loop::request_turn(js).map(|()| promise)
}

/// A command of a trace. Its times are in nanoseconds since the first was queued, and are missing if it failed.
#[napi(object, object_from_js = false, namespace = "internal")]
pub struct TraceRecord {
    /// A kernel's name; empty for other commands.
    pub name: String,
    pub kind: CommandType,
    pub bytes: f64,
    /// A number that stands for its queue.
    pub queue: f64,
    pub device: String,
    /// Whether its queue is the one that writes the first contents of new memory.
    pub is_service: bool,
    pub queued: Option<f64>,
    pub start: Option<f64>,
    pub end: Option<f64>,
}

fn to_records(commands: Vec<TracedCommand>) -> Vec<TraceRecord> {
    // Some drivers give 0 for the time at which a command was queued.
    let first_time = |[queued, _, start, _]: [u64; 4]| if queued == 0 { start } else { queued.min(start) };
    let origin = commands.iter().filter_map(|command| command.times.map(first_time)).min().unwrap_or(0);
    let to_record = |TracedCommand { name, kind, bytes, queue, device, is_service, times }| {
        let [queued, _, start, end] =
            times.map_or([None; 4], |times| times.map(|time| Some(time.saturating_sub(origin) as f64)));
        TraceRecord {
            name,
            kind: CommandType(kind),
            bytes: bytes as f64,
            queue: queue as f64,
            device,
            is_service,
            queued,
            start,
            end,
        }
    };
    commands.into_iter().map(to_record).collect()
}

#[napi(catch_unwind, namespace = "internal")]
pub fn start_trace(context: Receiver<Context>) -> Result<()> {
    context.0.queues.tracer.start()
}

#[napi(catch_unwind, namespace = "internal")]
pub fn stop_trace(context: Receiver<'_, Context>) -> Result<PromiseRaw<'_, Vec<TraceRecord>>> {
    let (js, trace) = (context.0.js, context.0.queues.tracer.stop()?);
    let (deferred, promise) = Deferred::new(js)?;
    trace.when_complete(
        js.channel.later(move |env, commands: Result<_>| deferred.settle(env, commands.map(to_records))),
    );
    Ok(promise)
}
