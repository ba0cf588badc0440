//! CLContext.

use std::rc::Rc;

use super::channel::Deferred;
use super::convert::{Huge, Options, place};
use super::js::{Js, Value};
use super::member::{Call, Member, class, members};
use super::slot::{Object, Ties, extract};
use super::{buffer, device, event, image, queue, wrapper};
use crate::cl::callback;
use crate::cl::context::{Context, Notification};
use crate::cl::discovery::Filter;
use crate::cl::driver::call;
use crate::cl::error::{Error, Result, type_error};
use crate::cl::info::{Info, objects};
use crate::cl::platform::Described;

class!(CONTEXT: CLContext "CLContext" " extends CLWrapper", "Devices that share memory objects and programs. Releasing it releases all that was made from it.",
    [objects::CONTEXT], [OWN, queue::OF_CONTEXT, event::OF_CONTEXT, buffer::OF_CONTEXT, image::OF_CONTEXT]);

const OWN: &[Member] = members! {
    Cached device "CLDevice", "Its first device." => |call| call.this.link(c"devices")?.get_at(0);
    Cached platform "CLPlatform", "The platform of its devices." => |call| call.js.platform(this(call)?.device.platform);
    Cached memoryLimit "number | undefined", "The most bytes that its memory objects may hold." =>
        |call| this(call)?.memory_limit.map_or_else(|| call.js.undefined(), |limit| call.js.size(limit));
    Getter notifications "readonly ContextNotification[]", "The last 100 things that the driver reported about it." => |call| {
        let context = this(call)?;
        to_js(call.js, context.notifications.after(context.cleared.get()))
    };
    Method clearNotifications "(): void", "Empties `notifications`." => |call| {
        let context = this(call)?;
        context.cleared.set(context.notifications.count());
        call.js.undefined()
    };
    Method onDestroy "(listener: () => void): void", "Calls `listener` once the driver has destroyed it. Needs OpenCL 3.0." => |call| {
        let context = this(call)?;
        context.require_version(30, "destructor callbacks on contexts")?;
        wrapper::on_destroy(call, |data| call!(clSetContextDestructorCallback(context.handle.raw(), Some(callback::on_destroyed), data)))
    };
};

pub const FUNCTIONS: &[Member] = members! {
    Method createContext "", "" => create;
    Method followNotifications "", "" => follow_notifications;
    Method startTrace "", "" => |call| call.arg(0).context()?.tracer.start().and_then(|()| call.js.undefined());
    Method stopTrace "", "" => stop_trace;
};

pub fn this(call: &Call) -> Result<Rc<Context>> {
    extract!(call.object()?, Object::Context(it) => it)
}

impl Value {
    pub fn context(self) -> Result<Rc<Context>> {
        let slot =
            self.slot().filter(|slot| slot.class.is(&CONTEXT)).ok_or_else(|| self.mismatch("a CLContext"))?;
        extract!(slot.object()?, Object::Context(it) => it)
    }
}

fn create(call: &Call) -> Result<Value> {
    let (js, target) = (call.js, call.arg(0));
    let options = Options::new(call.arg(1), &[&[c"memoryLimit", c"profiling", c"type"]])?;
    let (limit, profiling, kind) = (
        options.whole(c"memoryLimit")?,
        options.flag(c"profiling", false)?,
        options.get(c"type", device::kind)?,
    );
    let wrappers = match (target.given(), target.object(&device::PLATFORM, None), kind) {
        (None, _, _) => vec![device::select(js, &Filter { kind: kind.flatten(), ..Filter::default() })?],
        (_, Ok(Object::Platform(platform)), _) => match device::of_kind(platform, kind.flatten())? {
            found if found.is_empty() => {
                return Err(Error::NoDevice(format!(
                    "{} has no {} device",
                    platform.name()?,
                    kind.flatten().unwrap_or("OpenCL")
                )));
            }
            found => found.iter().map(|device| js.device(device)).collect::<Result<_>>()?,
        },
        (_, _, Some(_)) => return Err(type_error!("the option type goes with a platform, not with devices")),
        _ if target.slot().is_none() && !target.is_array()? => {
            return Err(place("the target")(
                target.mismatch("a device, devices or a platform (options come second)"),
            ));
        }
        _ => target.some(|item| item.device().map(|_| item)).map_err(place("the target"))?,
    };
    let devices = wrappers.iter().map(|wrapper| wrapper.device()).collect::<Result<_>>()?;
    let context = Context::new(devices, limit, profiling, call.state.scheduler.signal.clone())?;
    call.state.channel.add_pool(&context.pool);
    let links = [(c"devices", js.array(wrappers.into_iter().map(Ok))?.frozen()?)];
    js.wrap(&CONTEXT, Object::Context(context), Ties { links: &links, ..Ties::default() })
}

fn to_js(js: Js, notifications: Vec<Notification>) -> Result<Value> {
    let record = |it: Notification| {
        Info::record([("message", Info::Text(it.message)), ("data", Info::Bytes(it.data))])
    };
    js.info(&Info::List(notifications.into_iter().map(record).collect()), Huge::Refuse)
}

/// Hands a context's new notifications to JavaScript, for as long as the context lives.
fn follow_notifications(call: &Call) -> Result<Value> {
    let notifications = call.arg(0).context()?.notifications.clone();
    let (slot, mut seen) = (call.arg(0).slot(), notifications.count());
    call.state.channel.poll(false, None, move |js| {
        let Some(slot) = slot.as_ref().filter(|slot| !slot.is_released()) else { return Ok(true) };
        let news = notifications.after(seen);
        if let (Some(last), Some(wrapper)) = (news.last(), slot.wrapper()) {
            seen = last.number;
            js.hook(c"deliver", &[wrapper, to_js(js, news)?])?;
        }
        Ok(false)
    });
    call.js.undefined()
}

fn stop_trace(call: &Call) -> Result<Value> {
    let trace = call.arg(0).context()?.tracer.stop()?;
    let ((deferred, promise), finished) = (Deferred::new(call.js)?, trace.clone());
    let settle =
        move |js: Js, ()| deferred.settle(js, finished.to_info().and_then(|info| js.info(&info, Huge::Text)));
    trace.when_complete(call.state.channel.later(settle));
    Ok(promise)
}
