//! Converts a kernel's arguments by its signature.

use std::rc::Rc;

use super::host::HostData;
use super::js::{Type, Value};
use super::member::Call;
use super::slot::{Object, Slot};
use crate::cl::element::{Bytes, Element};
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::info::names;
use crate::cl::memory::Storage;
use crate::cl::program::kernel::{Argument, Kernel};
use crate::cl::program::signature::{Parameter, Takes};
use crate::cl::sys::*;

/// More than any device takes by value.
const MAX_BY_VALUE: usize = 64 << 10;

pub enum Converted {
    Plain(Argument),
    /// An argument that lives only as long as this wrapper.
    Wrapped(Argument, Value, Rc<Slot>),
    /// Host data for a pointer.
    Host(HostData),
}

/// What the call will do with its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Launch,
    Run,
    Keep,
}

fn wanted(parameter: &Parameter) -> String {
    match parameter.takes {
        Takes::Numbers(_, 1) => "a number".into(),
        Takes::Numbers(_, lanes) => format!("an array of {lanes} numbers"),
        Takes::Pointer(_) => "a buffer".into(),
        Takes::Local => "local(byteLength) or local(Float32Array, length)".into(),
        Takes::Image(0) => "an image".into(),
        Takes::Image(kind) => format!("an image of type {}", names::MEM_TYPE.name(kind.into())),
        Takes::Sampler => "a sampler".into(),
        Takes::Pipe => "a pipe".into(),
        Takes::Queue => "an on-device queue".into(),
        Takes::Bytes => "its bytes: a typed array, or struct(...).encode(value)".into(),
        Takes::Unknown { is_pointer: true } => {
            "a buffer, or local(...); without a signature, a 64-bit number goes as BigInt64Array.of(1n)"
                .into()
        }
        Takes::Unknown { .. } => {
            "its bytes, such as Float32Array.of(1), since the driver gives no signature".into()
        }
    }
}

fn check_elements(found: Element, parameter: &Parameter, what: &str) -> Result<()> {
    match parameter.takes {
        Takes::Pointer(Some(wanted)) if !found.fits(wanted) => Err(type_error!(
            "needs {what} of {} or of bytes, got one of {}",
            wanted.array_name(),
            found.array_name()
        )),
        _ => Ok(()),
    }
}

/// The argument that a wrapper's object makes, if it suits the parameter.
pub fn from_object(object: Object, parameter: &Parameter) -> Result<Option<Argument>> {
    let is_unknown = !parameter.is_known();
    Ok(match (object, parameter.takes) {
        (Object::Memory(memory, element), takes) => {
            let suits = match (&memory.storage, takes) {
                (
                    Storage::Buffer(_) | Storage::Svm(_),
                    Takes::Pointer(_) | Takes::Unknown { is_pointer: true },
                )
                | (Storage::Pipe(_), Takes::Pipe) => true,
                (Storage::Image(_, shape), Takes::Image(kind)) => kind == 0 || kind == shape.kind,
                (Storage::Image(..) | Storage::Pipe(_), _) => is_unknown,
                _ => false,
            };
            if !suits {
                return Ok(None);
            }
            check_elements(element, parameter, "a buffer")?;
            let forbidden = match parameter.access {
                CL_KERNEL_ARG_ACCESS_READ_ONLY => CL_MEM_WRITE_ONLY,
                CL_KERNEL_ARG_ACCESS_WRITE_ONLY => CL_MEM_READ_ONLY,
                CL_KERNEL_ARG_ACCESS_READ_WRITE => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                _ => 0,
            };
            if memory.flags & forbidden != 0 && memory.image().is_some() {
                return Err(type_error!(
                    "is {}, which the image's access forbids",
                    names::ARG_ACCESS.name(parameter.access.into())
                ));
            }
            Some(Argument::Memory(memory))
        }
        (Object::Sampler(sampler), takes) if takes == Takes::Sampler || is_unknown => {
            Some(Argument::Sampler(sampler))
        }
        (Object::Queue(queue), takes) if queue.is_on_device() && (takes == Takes::Queue || is_unknown) => {
            Some(Argument::Queue(queue))
        }
        _ => None,
    })
}

fn numbers(value: Value, element: Element, lanes: usize) -> Result<Bytes> {
    let mut bytes = Bytes::new();
    if lanes == 1 {
        element.pack(value.numeric()?, &mut bytes)?;
        return Ok(bytes);
    }
    let count = value.list(|item| element.pack(item.numeric()?, &mut bytes))?.len();
    if count != lanes {
        return Err(range_error!("needs {lanes} numbers, got {count}"));
    }
    // A vector of three takes the room of four.
    bytes.resize(lanes.next_power_of_two() * element.size(), 0);
    Ok(bytes)
}

fn by_value(data: HostData, parameter: &Parameter) -> Result<Bytes> {
    match (data.to_vec(MAX_BY_VALUE)?, parameter.size) {
        (bytes, Some(size)) if bytes.len() != size => {
            Err(range_error!("needs {size} bytes, got {}", bytes.len()))
        }
        (bytes, _) if bytes.is_empty() => Err(range_error!("needs its bytes, got none")),
        (bytes, _) => Ok(bytes.into()),
    }
}

fn convert_value(
    call: &Call,
    kernel: &Kernel,
    parameter: &Parameter,
    value: Value,
    purpose: Purpose,
) -> Result<Converted> {
    let mismatch = || value.mismatch(&wanted(parameter));
    let wrapped = |value: Value, slot: Rc<Slot>| {
        let argument =
            from_object(slot.object_of(Some(&kernel.context.handle))?, parameter)?.ok_or_else(mismatch)?;
        Ok::<_, Error>(Converted::Wrapped(argument, value, slot))
    };
    let plain = |argument| Ok(Converted::Plain(argument));
    if let Takes::Numbers(element, lanes) = parameter.takes {
        return plain(Argument::Bytes(numbers(value, element, lanes)?));
    }
    if let Some(slot) = value.slot_in(&call.state) {
        return wrapped(value, slot);
    }
    let is_pointer = matches!(parameter.takes, Takes::Pointer(_) | Takes::Unknown { is_pointer: true });
    match value.kind()? {
        Type::Null if is_pointer => return plain(Argument::Null),
        Type::Object => {}
        _ => return Err(mismatch()),
    }
    if matches!(parameter.takes, Takes::Local | Takes::Unknown { is_pointer: true })
        && let Some(size) = value.get(c"localBytes")?.given()
    {
        return match size.whole()? {
            0 => Err(range_error!("needs at least 1 byte of local memory")),
            size => plain(Argument::Local(size)),
        };
    }
    if is_pointer && HostData::view(value)?.is_none() {
        let usage = match purpose {
            Purpose::Keep => "keep",
            _ if parameter.is_written() => "write",
            _ => "read",
        };
        let buffer = call.js.hook(c"toBuffer", &[value, call.js.string(usage)?])?;
        if let Some(slot) = buffer.slot_in(&call.state) {
            return wrapped(buffer, slot);
        }
    }
    let data = HostData::parse(value)?;
    // Of the drivers that may give no signature, only PoCL tells a pointer from a value of the same size.
    if let (Some(data), Takes::Unknown { is_pointer: true }) = (data, parameter.takes)
        && data.size()? == size_of::<cl_mem>()
        && !kernel.context.device.is_pocl()?
    {
        return match purpose {
            Purpose::Run => Err(type_error!(
                "has no signature, so 8 bytes could be a value or an array: pass a buffer, or give the value to launch or setArg"
            )),
            _ => plain(Argument::Bytes(by_value(data, parameter)?)),
        };
    }
    match (data, parameter.takes) {
        (Some(data), _) if is_pointer && purpose == Purpose::Run => {
            check_elements(data.element, parameter, "an array").map(|()| Converted::Host(data))
        }
        (Some(data), _) if is_pointer => Err(type_error!(
            "needs a buffer, got {}; only run() and runSync() take host data",
            data.describe()
        )),
        (Some(data), Takes::Bytes | Takes::Unknown { .. }) => {
            plain(Argument::Bytes(by_value(data, parameter)?))
        }
        _ => Err(mismatch()),
    }
}

/// This may run getters, so it takes no pointer to host data.
pub fn convert(
    call: &Call,
    kernel: &Kernel,
    index: usize,
    value: Value,
    purpose: Purpose,
) -> Result<Converted> {
    let (signature, count) = (&kernel.signature, kernel.signature.parameters.len());
    let parameter = signature
        .parameters
        .get(index)
        .ok_or_else(|| range_error!("{} has {count} parameters, so no argument {index}", signature.name))?;
    convert_value(call, kernel, parameter, value, purpose)
        .map_err(|error| error.at(|| signature.place(index)))
}
