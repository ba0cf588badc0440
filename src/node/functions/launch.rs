//! `launch` with any arguments, and `run`. lib/classes/kernel.ts has packed the range.

use std::sync::Arc;

use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::control::ControlRef;
use crate::cl::error::{About, Result, type_error};
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::control::Control;
use crate::cl::exec::event::Events;
use crate::cl::exec::inquiry::Inquiry;
use crate::cl::host::snapshot::Snapshot;
use crate::cl::kernel::arguments::{Argument, Arguments};
use crate::cl::kernel::dispatch::{self, Launch};
use crate::cl::kernel::pace::Cost;
use crate::cl::sys::*;
use crate::cl::verdict::records::Checks;
use crate::node::classes::command::{Command, CommandOptions, Enqueued};
use crate::node::convert::host_data::HostData;
use crate::node::convert::options::Extends;
use crate::node::convert::value::{Optional, Value};
use crate::node::convert::wrapper::Receiver;
use crate::node::kernel::arguments::{self, Converted, Purpose};
use crate::node::kernel::host_arrays::HostArrays;
use crate::node::kernel::packed::Packed;
use crate::node::kernel::state::{KernelState, KernelWrapper};
use crate::node::runtime::promise::{Pending, Wait};

struct Prepared<'js> {
    command: Command<'js>,
    launch: Launch,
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
) -> Result<Prepared<'js>> {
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
    let mut arguments: Arguments = match (given.len(), kernel.parameters().len()) {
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
    let launch = Launch { range, arguments, cost: packed.head.cost(kernel.cost.get()), control: None };
    Ok(Prepared { command, launch, host_data })
}

#[napi(catch_unwind, namespace = "internal")]
pub fn launch<'js>(
    kernel: Receiver<'js, KernelState>,
    packed: Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
) -> Result<Enqueued<'js>> {
    let this = kernel.0;
    let Prepared { command, launch, .. } = prepare(&this, &packed, args, options, Purpose::Launch)?;
    command.enqueue(&this, packed.head.wants_event(), |scheduler, order, track| {
        dispatch::enqueue(&this.kernel, scheduler, order, track, launch)
    })
}

/// Says that the kernel checks its own indices, and signs its record with `id`. The addon then supplies its last two
/// arguments. Each of `messages` has the parts of a check's error that stand around the index and the length.
#[napi(
    catch_unwind,
    namespace = "internal",
    ts_args_type = "kernel: CLKernel, id: number, messages: readonly (readonly string[])[]"
)]
pub fn describe_checks<'js>(kernel: Receiver<'js, KernelState>, id: u32, messages: Value<'js>) -> Result<()> {
    kernel.0.kernel.describe_checks(Checks { id, messages: messages.to()? })
}

/// Says that every launch of the kernel may run in pieces, and that a work-item takes about so many `steps`, or 0 if that
/// is not known.
#[napi(catch_unwind, namespace = "internal")]
pub fn allow_pieces(kernel: Receiver<KernelState>, steps: f64) {
    kernel.0.kernel.cost.set(Cost::of_steps(steps));
}

fn start_run<'js>(
    this: &KernelWrapper<'js>,
    packed: &Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
    wait: Wait,
    control: Option<&Arc<Control>>,
) -> Result<Pending<'js>> {
    let Prepared { command, mut launch, host_data } = prepare(this, packed, args, options, Purpose::Run)?;
    let scheduler = &this.js.scheduler;
    let order = command.awaited(scheduler, CL_COMMAND_NDRANGE_KERNEL, wait)?;
    let arrays = HostArrays::upload(
        this,
        if launch.range.is_empty() { Vec::new() } else { host_data },
        &mut launch.arguments,
    )?;
    launch.control = control.cloned();
    let queue = order.queue.clone();
    let footprint = this.kernel.footprint(&launch.arguments);
    let ran = dispatch::enqueue(&this.kernel, scheduler, order, Track::Watch, launch)?;
    let mut events: Events = ran.iter().cloned().collect();
    events.extend(arrays.write_back(scheduler, &Order { queue, waits: events.clone() }, control)?);
    Ok(Pending::new(this.js, events, Inquiry::of_run(&footprint, ran, control)))
}

#[napi(catch_unwind, namespace = "internal")]
pub fn run<'js>(
    kernel: Receiver<'js, KernelState>,
    packed: Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
    #[napi(ts_arg_type = "object | undefined")] control: Option<ControlRef>,
) -> Result<PromiseRaw<'js, ()>> {
    start_run(&kernel.0, &packed, args, options, Wait::Promise, control.map(|it| &**it))?.promise()
}

#[napi(catch_unwind, namespace = "internal")]
pub fn run_sync<'js>(
    kernel: Receiver<'js, KernelState>,
    packed: Packed,
    args: Value<'js>,
    options: Optional<Value<'js>>,
) -> Result<()> {
    start_run(&kernel.0, &packed, args, options, Wait::Blocking, None)?.block()
}

/// Stores in `target` the elements in which `after` differs from `before`, as a run does. This is for a run that
/// worked on a copy of its array.
#[napi(
    catch_unwind,
    namespace = "internal",
    ts_args_type = "before: ArrayBufferView, after: ArrayBufferView, target: ArrayBufferView"
)]
pub fn store_changes<'js>(before: HostData<'js>, after: HostData<'js>, target: HostData<'js>) -> Result<()> {
    // SAFETY: no JavaScript runs in this call.
    let [before_span, after_span, target_span] = [before, after, target].map(|it| unsafe { it.span() });
    let width = target.element.size();
    let [before, after] = [Snapshot::of(before_span?, width)?, Snapshot::of(after_span?, width)?];
    // SAFETY: `after` is this call's own copy, so no other thread has it and the target lies elsewhere.
    unsafe { before.store_changes(0, after.span(), target_span?) }
}
