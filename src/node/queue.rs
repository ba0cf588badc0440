//! CLCommandQueue.

use std::rc::Rc;
use std::sync::Arc;

use super::convert::{Options, place};
use super::js::Value;
use super::member::{Call, Member, class, members};
use super::order::Command;
use super::slot::{Object, Ties, extract};
use super::{context, wrapper};
use crate::cl::error::{Result, type_error};
use crate::cl::exec::{Queue, QueueOptions, Track};
use crate::cl::info::{Capable, Subject, objects};
use crate::cl::memory;
use crate::cl::sys::*;

class!(QUEUE: CLCommandQueue "CLCommandQueue" " extends CLWrapper", "A sequence of commands for one device.", [objects::QUEUE], [members! {
    Waiting finish "(): Promise<void>", "Waits for all commands enqueued so far." => |call| {
        let order = command(call, &Options::trusted(call.js.undefined()?), false)?.awaited(call, CL_COMMAND_MARKER)?;
        call.complete(&[call.state.scheduler.mark(&order, CL_COMMAND_MARKER, Track::Watch)?], None)
    };
    Method flush "(): void", "Sends its commands to the device now. Otherwise that happens when the thread yields or waits." => |call| {
        let queue = this(call)?;
        call.state.scheduler.advance();
        queue.report().and_then(|()| call.js.undefined())
    };
    Method marker "(options?: MarkerOptions): CLEvent", "An event that completes after `waitFor`, or else after all earlier commands." =>
        |call| mark(call, CL_COMMAND_MARKER);
    Method barrier "(options?: MarkerOptions): CLEvent", "A marker that later commands also wait for." => |call| mark(call, CL_COMMAND_BARRIER);
    Method migrate "<O extends MigrateOptions = object>(objects: MemoryObject | readonly MemoryObject[], options?: Only<O, MigrateOptions>): Enqueued<O>",
        "Moves memory to its device, or to the host, ahead of need." => migrate;
    Method makeDeviceDefault "(): void", "Makes an on-device queue the one that `get_default_queue()` gives kernels." => |call| {
        let queue = this(call)?;
        if !queue.is_on_device() {
            return Err(type_error!("needs a queue that was made with onDevice: true"));
        }
        queue.make_device_default().and_then(|()| call.js.undefined())
    };
}]);

pub const OF_CONTEXT: &[Member] = members! {
    Getter queue "CLCommandQueue", "The in-order queue on its first device that commands go to by default." => |call| default_of(call.this);
    Method createQueue "(options?: QueueOptions): CLCommandQueue", "A new queue." => create;
};

fn this(call: &Call) -> Result<Rc<Queue>> {
    extract!(call.object()?, Object::Queue(it) => it)
}

fn wrap(owner: Value, queue: Rc<Queue>, is_unscoped: bool) -> Result<Value> {
    let index =
        owner.context()?.devices.iter().position(|device| Arc::ptr_eq(device, &queue.device)).unwrap_or(0);
    let links = [(c"context", owner), (c"device", owner.link(c"devices")?.get_at(index as u32)?)];
    owner.js.wrap(
        &QUEUE,
        Object::Queue(queue),
        Ties { links: &links, owners: &[owner], is_unscoped, ..Ties::default() },
    )
}

/// The wrapper of a context's default queue. Releasing it does not take the queue from the context.
pub fn default_of(owner: Value) -> Result<Value> {
    let (context, known) = (owner.context()?, owner.link(c"defaultQueue")?);
    if known.slot().is_some_and(|slot| !slot.is_released()) {
        return Ok(known);
    }
    let wrapper = wrap(owner, context.default_queue()?, true)?;
    owner.store()?.set(c"defaultQueue", wrapper).map(|()| wrapper)
}

/// The wrapper that a context has for the queue `handle`.
fn find(owner: Value, handle: usize) -> Option<Value> {
    let is_it = |object: Object| {
        matches!(object, Object::Queue(_)) && wrapper::handle(&object).is_ok_and(|own| own == handle)
    };
    owner.slot()?.children.members().iter().find(|child| child.object().is_ok_and(is_it))?.wrapper()
}

pub fn device_default(call: &Call) -> Result<Value> {
    let queue = this(call)?;
    if queue.device.version()? < 21 {
        return call.js.undefined();
    }
    let handle = match Subject::Queue(queue.handle.raw()).scalar::<8>(CL_QUEUE_DEVICE_DEFAULT) {
        // Intel's answer while there is none.
        Err(error) if error.status() == Some(CL_INVALID_VALUE) => 0,
        answer => answer?,
    };
    find(call.this.link(c"context")?, handle as usize).map_or_else(|| call.js.null(), Ok)
}

fn create(call: &Call) -> Result<Value> {
    let options = Options::new(
        call.arg(0),
        &[&[c"device", c"outOfOrder", c"profiling", c"onDevice", c"deviceDefault", c"size"]],
    )?;
    let context = context::this(call)?;
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let properties = options.bits(c"outOfOrder", CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?
        | if options.flag(c"profiling", context.profiling)? { CL_QUEUE_PROFILING_ENABLE } else { 0 }
        | options.bits(c"onDevice", on_device)?
        | options.bits(c"deviceDefault", on_device | CL_QUEUE_ON_DEVICE_DEFAULT)?;
    let size = options.whole(c"size")?;
    if size.is_some() && properties & CL_QUEUE_ON_DEVICE == 0 {
        return Err(type_error!("size goes with onDevice: true"));
    }
    let device = options.get(c"device", Value::device)?.unwrap_or_else(|| context.device.clone());
    let queue = Queue::new(&context, device, &QueueOptions { properties, size, service: false })?;
    // Asked for a second default, the driver gives the first again.
    let known = (properties & CL_QUEUE_ON_DEVICE_DEFAULT != 0)
        .then(|| find(call.this, queue.handle.address()))
        .flatten();
    known.map_or_else(|| wrap(call.this, queue, false), Ok)
}

fn command(call: &Call, options: &Options, wants_event: bool) -> Result<Command> {
    this(call)?;
    Command::new(
        &*call.this.link(c"context")?.context()?,
        Some(call.this),
        options.get(c"waitFor", Ok)?,
        wants_event,
    )
}

fn mark(call: &Call, kind: cl_command_type) -> Result<Value> {
    let options = Options::new(call.arg(0), &[&[c"waitFor", c"event"]])?;
    options.flag(c"event", true)?;
    command(call, &options, true)?
        .enqueue(call, |order, track| call.state.scheduler.mark(&order, kind, track).map(Some))
}

fn migrate(call: &Call) -> Result<Value> {
    let options = Options::new(call.arg(1), &[&[c"waitFor", c"event", c"toHost", c"discard"]])?;
    let flags = options.bits(c"toHost", CL_MIGRATE_MEM_OBJECT_HOST)?
        | options.bits(c"discard", CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)?;
    let context = this(call)?.context.clone();
    let memories =
        call.arg(0).some(|value| value.memory(&context).map(|it| it.0)).map_err(place("objects"))?;
    let command = command(call, &options, options.flag(c"event", false)?)?;
    command
        .enqueue(call, |order, track| memory::migrate(&call.state.scheduler, order, track, memories, flags))
}
