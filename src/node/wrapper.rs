//! CLWrapper: the members that every class has, and the reading of info properties.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::convert::{Huge, Options, place};
use super::js::{Js, Ref, Type, Value};
use super::member::{Action, Call, Class, Entry, members};
use super::module::entries_of;
use super::slot::Object;
use super::{event, queue};
use crate::cl::callback::Token;
use crate::cl::device::Device;
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::info::{Capable, Decoder, Info, Row, Subject, names};
use crate::cl::memory::Storage;
use crate::cl::platform::Described;
use crate::cl::sys::*;

pub static WRAPPER: Class = Class {
    name: "CLWrapper",
    heritage: "",
    doc: "What every OpenCL object is. It is released by `release()`, by `using`, by its `scope`, or by garbage collection.",
    rows: &[],
    members: &[members! {
        Method getInfo "<K extends InfoName<this>>(name: K, options?: InfoOptions): InfoValue<this[K]>\n(code: number, options?: InfoOptions): Uint8Array\n(name: string, options?: InfoOptions): unknown",
            "An info property by name, with numbers above 2^53 as `bigint`. A numeric code gives the driver's raw bytes." => get_info;
        Method infoNames "(): string[]", "The names that `getInfo` takes." =>
            |call| call.js.array(rows(call)?.map(|(name, _)| call.js.string(name)));
        Getter typeKey "string", "The name of its class." => |call| call.js.string(call.slot()?.class.name);
        Getter handle "bigint", "The driver's handle, or the address of shared virtual memory." =>
            |call| call.js.bigint(handle(&call.object()?)? as u64);
        Getter released "boolean", "Whether it has been released." => |call| call.js.boolean(call.slot()?.is_released());
        Method release "(): void", "Frees it now, with all that it owns. Enqueued commands still finish. Twice is harmless." => release;
    }],
    instantiate: |_, _| Err(Error::Internal("CLWrapper is abstract".into())),
};

fn release(call: &Call) -> Result<Value> {
    let slot = call.slot()?;
    slot.origin.as_ref().unwrap_or(slot).empty(&call.state, true);
    call.js.undefined()
}

pub fn handle(object: &Object) -> Result<usize> {
    Ok(match object {
        Object::Platform(platform) => platform.handle.address(),
        Object::Device(device) => device.handle.address(),
        Object::Context(context) => context.handle.address(),
        Object::Queue(queue) => queue.handle.address(),
        Object::Event(event) => event.handle()?.address(),
        Object::Memory(memory, _) => memory.raw() as usize,
        Object::Sampler(sampler) => sampler.handle.address(),
        Object::Program(program, _) => program.handle.address(),
        Object::Kernel(kernel) => kernel.core.handle.address(),
    })
}

fn rows(call: &Call) -> Result<impl Iterator<Item = (&'static str, &'static Row)>> {
    let class = call.slot()?.class;
    let inherited = super::module::CLASSES.iter().filter(move |other| class.is(other));
    let row = |entry: &'static Entry| {
        if let Action::Info(row) = entry.action { Some((&*entry.name, row)) } else { None }
    };
    Ok(inherited.flat_map(|class| entries_of(class)).filter_map(row))
}

/// The driver's bytes for a query.
fn ask(object: &Object, code: cl_uint, fresh: bool) -> Result<Vec<u8>> {
    let raw = handle(object)? as *mut c_void;
    match object {
        Object::Platform(platform) => return platform.ask(code, fresh),
        Object::Device(device) => return device.ask(code, fresh),
        Object::Context(_) => Subject::Context(raw),
        Object::Queue(_) => Subject::Queue(raw),
        Object::Event(_) if (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).contains(&code) => {
            Subject::Profile(raw)
        }
        Object::Event(_) => Subject::Event(raw),
        Object::Memory(memory, _) => match memory.storage {
            Storage::Svm(_) => return Err(type_error!("shared virtual memory has no queries")),
            Storage::Image(..) if (CL_IMAGE_FORMAT..CL_PIPE_PACKET_SIZE).contains(&code) => {
                Subject::Image(raw)
            }
            Storage::Pipe(_) if (CL_PIPE_PACKET_SIZE..=CL_PIPE_PROPERTIES).contains(&code) => {
                Subject::Pipe(raw)
            }
            _ => Subject::Memory(raw),
        },
        Object::Sampler(_) => Subject::Sampler(raw),
        Object::Program(..) => Subject::Program(raw),
        Object::Kernel(_) => Subject::Kernel(raw),
    }
    .bytes(code)
}

/// Answers from our own records, where a driver's would be wrong or is not defined.
fn recorded(object: &Object, code: cl_uint) -> Option<Info> {
    let count = |count: usize| Info::Number(count as u64);
    Some(match (object, code) {
        // PoCL counts the sub-devices of one device as one.
        (Object::Context(context), CL_CONTEXT_NUM_DEVICES) => count(context.devices.len()),
        (Object::Program(program, _), CL_PROGRAM_NUM_DEVICES) => count(program.devices.len()),
        (Object::Program(program, _), CL_PROGRAM_NUM_KERNELS) => count(program.signatures.len()),
        (Object::Program(program, _), CL_PROGRAM_KERNEL_NAMES) => {
            Info::texts(program.signatures.iter().map(|it| &*it.name))
        }
        (Object::Queue(queue), CL_QUEUE_SIZE) if !queue.is_on_device() => Info::Missing,
        (Object::Event(event), CL_EVENT_COMMAND_TYPE) => Info::Text(names::COMMAND.name(event.kind.into())),
        _ => return None,
    })
}

fn read(call: &Call, name: &str, row: &Row, fresh: bool, huge: Huge) -> Result<Value> {
    let (js, object) = (call.js, call.object()?);
    match row.code {
        CL_EVENT_COMMAND_EXECUTION_STATUS => return event::status(call),
        CL_QUEUE_DEVICE_DEFAULT => return queue::device_default(call),
        // Mappings are copies, which the driver does not know of.
        CL_MEM_MAP_COUNT => return js.hook(c"mapCount", &[call.this]),
        // The driver has the source with its includes and defines written in.
        CL_PROGRAM_SOURCE => return call.this.link(c"source"),
        _ if matches!(row.decoder, Decoder::Link(_)) => return call.this.store()?.get_key(js.string(name)?),
        _ => {}
    }
    let device;
    let owner: &dyn Capable = match &object {
        Object::Platform(platform) => *platform,
        Object::Device(device) => &**device,
        other => {
            device = first_device(call.this, other)?;
            &*device
        }
    };
    let info = recorded(&object, row.code)
        .map_or_else(|| row.read(owner, |code| ask(&object, code, fresh || row.live)), Ok)?;
    js.info(&info, huge)
}

/// The device whose version says which queries an object answers.
fn first_device(wrapper: Value, object: &Object) -> Result<Arc<Device>> {
    match object {
        Object::Context(context) => Ok(context.device.clone()),
        Object::Queue(queue) => Ok(queue.device.clone()),
        _ => Ok(wrapper.link(c"context")?.context()?.device.clone()),
    }
}

pub fn read_property(call: &Call, name: &'static str, row: &Row) -> Result<Value> {
    let ask = || read(call, name, row, false, Huge::Refuse);
    if row.live { ask() } else { call.cached(name, ask) }
}

fn get_info(call: &Call) -> Result<Value> {
    let fresh = !Options::new(call.arg(1), &[&[c"cache"]])?.flag(c"cache", true)?;
    if call.arg(0).is(Type::Number) {
        let code = cl_uint::try_from(call.arg(0).whole().map_err(place("the code"))?)
            .map_err(|_| range_error!("the code must fit 32 bits"))?;
        return call.js.info(&Info::Bytes(ask(&call.object()?, code, true)?), Huge::Refuse);
    }
    let wanted = call.arg(0).text().map_err(place("the name"))?;
    let class = call.slot()?.class.name;
    let (name, row) = rows(call)?
        .find(|row| row.0 == wanted)
        .ok_or_else(|| range_error!("a {class} has no info '{wanted}'; infoNames() lists the names"))?;
    match (!fresh).then(|| read_property(call, name, row)) {
        None | Some(Err(Error::Range(_))) => read(call, name, row, fresh, Huge::BigInt),
        Some(result) => result,
    }
}

/// Calls `listener` after the driver has destroyed an object. `register` hands the driver its callback.
pub fn on_destroy(call: &Call, register: impl FnOnce(*mut c_void) -> Result<()>) -> Result<Value> {
    let listener = Ref::strong(call.arg(0).function().map_err(place("the listener"))?)?;
    let (is_gone, signal) = (Arc::new(AtomicBool::new(false)), call.state.scheduler.signal.clone());
    let flag = is_gone.clone();
    let token = Token::new(move |_| {
        flag.store(true, Ordering::SeqCst);
        signal.raise();
    });
    register(token.user_data())?;
    call.state.channel.poll(false, None, move |js: Js| {
        let _registered = &token;
        if is_gone.load(Ordering::SeqCst) {
            js.hook(c"notify", &[listener.value()?]).map(|_| true)
        } else {
            Ok(false)
        }
    });
    call.js.undefined()
}
