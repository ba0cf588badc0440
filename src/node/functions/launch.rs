//! `launch` with any arguments, and `run`. lib/classes/kernel.ts has packed the range.

use std::ops::Range;
use std::rc::Rc;

use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use crate::cl::error::{About, Result, range_error, type_error};
use crate::cl::exec::checks::Checks;
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::event::Events;
use crate::cl::kernel::arguments::{Argument, Arguments};
use crate::cl::memory::create::{self, Contents};
use crate::cl::memory::object::Memory;
use crate::cl::memory::region::Region;
use crate::cl::memory::transfer;
use crate::cl::program::signature::Parameter;
use crate::cl::raw::NdRange;
use crate::cl::sys::*;
use crate::node::classes::command::{Command, CommandOptions, Enqueued};
use crate::node::convert::host_data::HostData;
use crate::node::convert::options::Extends;
use crate::node::convert::value::{Optional, Value};
use crate::node::convert::wrapper::Receiver;
use crate::node::kernel::arguments::{self, Converted, Purpose};
use crate::node::kernel::packed::Packed;
use crate::node::kernel::state::{KernelState, KernelWrapper};
use crate::node::runtime::promise::{Pending, Wait};
use crate::node::runtime::reclaim;

struct Launch<'js> {
    command: Command<'js>,
    range: NdRange,
    arguments: Arguments,
    /// Host data, each with the index of its argument, which is null so far.
    host_data: Vec<(usize, HostData<'js>)>,
}

/// `options` has the queue and the events to wait for, if the range had any. Its keys have been checked.
fn prepare<'js>(
    this: &KernelWrapper<'js>,
    packed: &Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
    purpose: Purpose,
) -> Result<Launch<'js>> {
    let (kernel, signature) = (&this.kernel, &this.kernel.signature);
    let name = || format!("{}:", signature.name);
    let range = packed.head.range().about_with(name)?;
    let options = options.0.map(Value::to::<Extends<CommandOptions>>).transpose().about_with(name)?;
    let command = Command::new(&kernel.context, &options.unwrap_or_default()).about_with(name)?;
    let (given, mut host_data) = (args.to::<Vec<Value>>().about_with(name)?, Vec::new());
    let mut convert = |(index, value)| match arguments::convert(value, kernel, index, purpose)? {
        Converted::Plain(argument) | Converted::Wrapped(argument, ..) => Ok(argument),
        Converted::Host(data) => {
            host_data.push((index, data));
            Ok(Argument::Null)
        }
    };
    let mut arguments = match (given.len(), signature.parameters.len()) {
        (0, _) => this.arguments(),
        (found, wanted) if found < wanted => Err(type_error!(
            "{} is missing: the kernel takes {wanted} arguments, got {found}",
            signature.describe_argument(found)
        )),
        (found, wanted) if found > wanted => {
            Err(type_error!("{} takes {wanted} arguments, got {found}", signature.name))
        }
        _ => {
            // A `DeviceArray` may move to new memory when it is to be written. So those arguments go first, and the
            // same array as a later argument then gives the same memory.
            let mut given: Vec<_> = given.into_iter().enumerate().collect();
            given.sort_by_key(|(index, _)| {
                !signature.parameters.get(*index).is_some_and(|it| it.takes_buffers() && it.is_written())
            });
            let mut converted: Vec<_> = given.into_iter().map(|it| (it.0, convert(it))).collect();
            converted.sort_by_key(|it| it.0);
            converted.into_iter().map(|it| it.1).collect()
        }
    }?;
    this.add_svm_pointers(&mut arguments)?;
    let range = kernel.check(&command.order.queue.device, range, &arguments)?;
    Ok(Launch { command, range, arguments, host_data })
}

#[napi(catch_unwind, namespace = "internal")]
pub fn launch<'js>(
    kernel: Receiver<'js, KernelState>,
    packed: Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
) -> Result<Enqueued<'js>> {
    let this = kernel.0;
    let Launch { command, range, arguments, .. } = prepare(&this, &packed, args, options, Purpose::Launch)?;
    command.enqueue(&this, packed.head.wants_event(), |scheduler, order, track| {
        this.kernel.clone().launch(scheduler, order, track, range, arguments)
    })
}

/// Says that the kernel checks its own indices, and signs the record that is its last argument with `id`. Each of
/// `messages` has the parts of a check's error that stand around the index and the length.
#[napi(
    catch_unwind,
    namespace = "internal",
    ts_args_type = "kernel: CLKernel, id: number, messages: readonly (readonly string[])[]"
)]
pub fn describe_checks<'js>(kernel: Receiver<'js, KernelState>, id: u32, messages: Value<'js>) -> Result<()> {
    let checks = Rc::new(Checks { id, messages: messages.to()? });
    kernel.0.kernel.checks.set(checks).map_err(|_| type_error!("the kernel's checks are known already"))
}

/// A buffer that stands in for host data during one run.
struct Temporary<'js> {
    data: HostData<'js>,
    addresses: Range<usize>,
    memory: Rc<Memory>,
    is_written: bool,
}

/// Gives the buffer for `data`. An array that is passed twice gets one buffer.
fn upload<'js>(
    this: &KernelWrapper<'js>,
    temporaries: &mut Vec<Temporary<'js>>,
    data: HostData<'js>,
    is_written: bool,
) -> Result<Rc<Memory>> {
    let (addresses, context) = (data.addresses()?, &this.kernel.context);
    if let Some(same) = temporaries.iter_mut().find(|other| other.addresses == addresses) {
        same.is_written |= is_written;
        return Ok(same.memory.clone());
    }
    let overlaps = |other: &Range<usize>| other.start < addresses.end && addresses.start < other.end;
    if is_written && temporaries.iter().any(|other| other.is_written && overlaps(&other.addresses)) {
        return Err(range_error!(
            "overlaps another array that the kernel may write, so one result would be lost"
        ));
    }
    let memory =
        reclaim::allocate(this.js, this.stored("context")?.object(), context, addresses.len(), || {
            // SAFETY: the span goes only to the core.
            let span = unsafe { data.span() }?;
            // An empty array still needs a pointer that is not null.
            let (size, contents) = if addresses.is_empty() {
                (128, Contents::Zeros)
            } else {
                (addresses.len(), Contents::Data(span))
            };
            create::buffer(&this.js.scheduler, context, size, CL_MEM_READ_WRITE, contents)
        })?;
    temporaries.push(Temporary { data, addresses, memory: memory.clone(), is_written });
    Ok(memory)
}

fn start_run<'js>(
    this: &KernelWrapper<'js>,
    packed: &Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
    wait: Wait,
) -> Result<Pending<'js>> {
    let Launch { command, range, mut arguments, host_data } =
        prepare(this, packed, args, options, Purpose::Run)?;
    let (scheduler, signature) = (&this.js.scheduler, &this.kernel.signature);
    let order = command.awaited(scheduler, CL_COMMAND_NDRANGE_KERNEL, wait)?;
    let mut temporaries = Vec::new();
    for (index, data) in host_data.into_iter().filter(|_| !range.is_empty()) {
        let is_written = signature.parameters.get(index).is_none_or(Parameter::is_written);
        let memory = upload(this, &mut temporaries, data, is_written)
            .about_with(|| format!("{}:", signature.describe_argument(index)))?;
        if let Some(argument) = arguments.get_mut(index) {
            *argument = Argument::Memory(memory);
        }
    }
    let queue = order.queue.clone();
    let ran: Events =
        this.kernel.clone().launch(scheduler, order, Track::Watch, range, arguments)?.into_iter().collect();
    let mut events = ran.clone();
    for Temporary { data, addresses, memory, .. } in temporaries.into_iter().filter(|it| it.is_written) {
        let (from, order) = (
            Region::linear(&memory, 1, 0, Some(addresses.len()))?,
            Order { queue: queue.clone(), waits: ran.clone() },
        );
        events.extend(transfer::read(scheduler, order, &from, &data.read_target()?, from.packed())?);
    }
    Pending::new(this.js, events)
}

#[napi(catch_unwind, namespace = "internal")]
pub fn run<'js>(
    kernel: Receiver<'js, KernelState>,
    packed: Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
) -> Result<PromiseRaw<'js, ()>> {
    start_run(&kernel.0, &packed, args, options, Wait::Promise)?.promise()
}

#[napi(catch_unwind, namespace = "internal")]
pub fn run_sync<'js>(
    kernel: Receiver<'js, KernelState>,
    packed: Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
) -> Result<()> {
    start_run(&kernel.0, &packed, args, options, Wait::Blocking)?.block()
}
