//! Converts a kernel's arguments by its signature.

use std::any::Any;
use std::rc::Rc;

use napi::ValueType;

use crate::cl::element::{Bytes, Element, Number};
use crate::cl::error::{About, Result, range_error, type_error};
use crate::cl::exec::queue::Queue;
use crate::cl::info::names;
use crate::cl::kernel::arguments::Argument;
use crate::cl::kernel::launch::Kernel;
use crate::cl::memory::sampler::Sampler;
use crate::cl::program::signature::{Parameter, ParameterKind};
use crate::cl::sys::*;
use crate::node::convert::host_data::HostData;
use crate::node::convert::value::{Size, Value};
use crate::node::convert::wrapper::{check_context, released_argument};
use crate::node::resources::TypedMemory;
use crate::node::runtime::slot::Slot;

/// More than any device takes by value.
const MAX_BY_VALUE: usize = 64 << 10;

pub enum Converted<'js> {
    Plain(Argument),
    /// An argument that lives only as long as this wrapper.
    Wrapped(Argument, Value<'js>, Rc<Slot>),
    /// Host data for a pointer.
    Host(HostData<'js>),
}

/// What the call will do with its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Launch,
    Run,
    /// `setArg` keeps them for later launches.
    Keep,
}

fn describe_wanted(parameter: &Parameter) -> String {
    match parameter.kind {
        ParameterKind::Numbers(_, 1) => "a number".into(),
        ParameterKind::Numbers(_, lanes) => format!("an array of {lanes} numbers"),
        ParameterKind::Pointer(_) => "a buffer".into(),
        ParameterKind::Local => "local(byteLength) or local(Float32Array, length)".into(),
        ParameterKind::Image(0) => "an image".into(),
        ParameterKind::Image(kind) => format!("an image of type {}", names::MEM_TYPE.name(kind.into())),
        ParameterKind::Sampler => "a sampler".into(),
        ParameterKind::Pipe => "a pipe".into(),
        ParameterKind::Queue => "an on-device queue".into(),
        ParameterKind::Bytes => "its bytes: a typed array, or struct(...).encode(value)".into(),
        ParameterKind::Unknown { is_local: true, .. } => "local(...), or a buffer".into(),
        ParameterKind::Unknown { is_pointer: true, .. } => {
            "a buffer; without a signature, a 64-bit number goes as BigInt64Array.of(1n)".into()
        }
        ParameterKind::Unknown { .. } => {
            "its bytes, such as Float32Array.of(1), since the driver gives no signature".into()
        }
    }
}

fn check_elements(found: Element, parameter: &Parameter, what: &str) -> Result<()> {
    match parameter.kind {
        ParameterKind::Pointer(Some(wanted)) if !found.fits(wanted) => Err(type_error!(
            "needs {what} of {} or of bytes, got one of {}",
            wanted.array_name(),
            found.array_name()
        )),
        _ => Ok(()),
    }
}

fn check_memory(TypedMemory { memory, element, .. }: &TypedMemory, parameter: &Parameter) -> Result<()> {
    let forbidden = match parameter.access {
        CL_KERNEL_ARG_ACCESS_READ_ONLY => CL_MEM_WRITE_ONLY,
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY => CL_MEM_READ_ONLY,
        CL_KERNEL_ARG_ACCESS_READ_WRITE => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
        _ => 0,
    };
    if memory.flags & forbidden != 0 && memory.shape().is_some() {
        let access = names::ARG_ACCESS.name(parameter.access.into());
        return Err(type_error!("is {access}, which the image's access forbids"));
    }
    let is_depth = memory.shape().is_some_and(|shape| shape.format.order == CL_DEPTH);
    if parameter.base_type().ends_with("_depth_t") && !is_depth {
        return Err(type_error!("needs an image whose channel order is 'depth'"));
    }
    check_elements(*element, parameter, "a buffer")
}

/// The argument that a wrapper makes; `None` if it is of the wrong kind for the parameter.
pub fn from_slot(slot: &Slot, kernel: &Kernel, parameter: &Parameter) -> Result<Option<Argument>> {
    let resource = slot.resource().map_err(|_| released_argument(slot))?;
    check_context(&*resource, &kernel.context.handle)?;
    let memory = (&*resource as &dyn Any).downcast_ref::<TypedMemory>();
    let argument = (memory.map(|it| Argument::Memory(it.memory.clone())))
        .or_else(|| slot.get::<Sampler>().map(Argument::Sampler))
        .or_else(|| slot.get::<Queue>().map(Argument::Queue))
        .filter(|argument| argument.suits(parameter));
    if let (Some(memory), Some(_)) = (memory, &argument) {
        check_memory(memory, parameter)?;
        if matches!(parameter.kind, ParameterKind::Image(_)) && parameter.has_typedef() {
            // PoCL knows an image by its type's name, and would have the kernel read zeros.
            let (device, feature) =
                (&kernel.context.device, "a typedef of an image type as a kernel's parameter");
            device.require(!device.is_pocl()?, feature)?;
        }
    }
    Ok(argument)
}

fn numbers(value: Value, element: Element, lanes: usize) -> Result<Bytes> {
    let mut bytes = Bytes::new();
    if lanes == 1 {
        return element.pack(value.to()?, &mut bytes).map(|()| bytes);
    }
    let numbers: Vec<Number> = value.to()?;
    if numbers.len() != lanes {
        return Err(range_error!("needs {lanes} numbers, got {}", numbers.len()));
    }
    for (index, number) in numbers.into_iter().enumerate() {
        element.pack(number, &mut bytes).about(format_args!("item {index}"))?;
    }
    // A vector of three takes the room of four.
    bytes.resize(lanes.next_power_of_two() * element.size(), 0);
    Ok(bytes)
}

fn by_value(data: HostData<'_>, parameter: &Parameter) -> Result<Argument> {
    match (data.to_vec(MAX_BY_VALUE)?, parameter.size) {
        (bytes, Some(size)) if bytes.len() != size => {
            Err(range_error!("needs {size} bytes, got {}", bytes.len()))
        }
        (bytes, _) if bytes.is_empty() => Err(range_error!("needs its bytes, got none")),
        (bytes, _) => Ok(Argument::Value(bytes.into())),
    }
}

/// `None` if the parameter takes no host data.
fn from_host_data<'js>(
    data: HostData<'js>,
    kernel: &Kernel,
    parameter: &Parameter,
    purpose: Purpose,
) -> Result<Option<Converted<'js>>> {
    // Among the drivers that may give no signature, only PoCL tells a pointer from a value of the same size.
    let is_ambiguous = matches!(parameter.kind, ParameterKind::Unknown { is_pointer: true, .. })
        && data.size()? == size_of::<cl_mem>()
        && !kernel.context.device.is_pocl()?;
    match (parameter.takes_buffers(), purpose) {
        (true, Purpose::Run) if is_ambiguous => Err(type_error!(
            "has no signature, so 8 bytes could be a value or an array: pass a buffer, or give the value to launch or setArg"
        )),
        (true, Purpose::Run) => {
            check_elements(data.element, parameter, "an array").map(|()| Some(Converted::Host(data)))
        }
        (true, _) if !is_ambiguous => Err(type_error!(
            "needs a buffer, got {}; only run() and runSync() take host data",
            data.value.describe()
        )),
        _ if parameter.kind == ParameterKind::Bytes || !parameter.is_known() => {
            Ok(Some(Converted::Plain(by_value(data, parameter)?)))
        }
        _ => Ok(None),
    }
}

/// `None` if the value is of the wrong kind for the parameter.
fn from_value<'js>(
    value: Value<'js>,
    kernel: &Kernel,
    parameter: &Parameter,
    purpose: Purpose,
) -> Result<Option<Converted<'js>>> {
    let plain = |argument| Ok(Some(Converted::Plain(argument)));
    let wrapped = |wrapper: Value<'js>, slot: Rc<Slot>| {
        Ok(from_slot(&slot, kernel, parameter)?.map(|argument| Converted::Wrapped(argument, wrapper, slot)))
    };
    if let ParameterKind::Numbers(element, lanes) = parameter.kind {
        // A typedef takes its bytes too. Only a vector of another size can be a list of its numbers.
        if parameter.behind_typedef.is_some()
            && let Some(data) = HostData::try_from_js(value)?
            && (lanes == 1
                || Some(data.size()?) == parameter.size
                || data.size()? != lanes * data.element.size())
        {
            return plain(by_value(data, parameter)?);
        }
        return plain(Argument::Value(numbers(value, element, lanes)?));
    }
    if let Some(slot) = value.slot() {
        return wrapped(value, slot);
    }
    if !value.is(ValueType::Object) {
        return if value.is(ValueType::Null) && parameter.takes_buffers() {
            plain(Argument::Null)
        } else {
            Ok(None)
        };
    }
    if Argument::Local(1).suits(parameter) {
        match value.get(c"localBytes")?.to::<Option<Size>>()? {
            Some(0) => return Err(range_error!("needs at least 1 byte of local memory")),
            Some(size) => return plain(Argument::Local(size)),
            None => {}
        }
    }
    if parameter.takes_buffers() && !value.is_binary()? {
        let usage = match purpose {
            Purpose::Keep => "keep",
            _ if parameter.is_written() => "write",
            _ => "read",
        };
        let buffer =
            Value::new(value.js, value.js.call(|host| &host.to_buffer, (value.unknown, usage.to_owned()))?);
        if let Some(slot) = buffer.slot() {
            return wrapped(buffer, slot);
        }
    }
    HostData::try_from_js(value)?.map_or(Ok(None), |data| from_host_data(data, kernel, parameter, purpose))
}

/// Converts the argument for parameter `index`. This may run getters.
pub fn convert<'js>(
    value: Value<'js>,
    kernel: &Kernel,
    index: usize,
    purpose: Purpose,
) -> Result<Converted<'js>> {
    let (signature, count) = (&kernel.signature, kernel.signature.parameters.len());
    let Some(parameter) = signature.parameters.get(index) else {
        return Err(range_error!("{} has {count} parameters, so no argument {index}", signature.name));
    };
    from_value(value, kernel, parameter, purpose)
        .and_then(|converted| converted.ok_or_else(|| value.mismatch(&describe_wanted(parameter))))
        .about_with(|| signature.describe_argument(index))
}
