//! A kernel's `launch` and `run`, with the ranges and arguments that lib/launch.ts has packed.

use std::rc::Rc;

use super::arguments::{self, Converted, Purpose};
use super::convert::{self, place};
use super::host::HostData;
use super::js::Value;
use super::kernel::this;
use super::member::Call;
use super::order::Command;
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::exec::{Events, Order, Track};
use crate::cl::memory::{ByteRange, Contents, Memory};
use crate::cl::program::kernel::{Argument, Arguments, Kernel};
use crate::cl::program::range::Range;
use crate::cl::program::signature::Parameter;
use crate::cl::sys::*;
use crate::cl::transfer::{self, Layout, Place};

/// The range, the queue and the events come before the kernel's own arguments.
const FIRST_ARGUMENT: usize = 3;

/// The range, the keys of the kernel and the queue, the count of arguments, and a kind and a value for each.
pub type Packed = [f64; 14 + 2 * 16];

/// Reads the dimensions, the flags, and three numbers each for global, local and offset.
/// Also says whether an event is wanted.
pub fn range(packed: &Packed) -> Result<(Range, bool)> {
    let [dimensions, flags, g0, g1, g2, l0, l1, l2, o0, o1, o2, ..] = *packed;
    let has = |bit: u8| flags as u8 & bit != 0;
    let three = |name, [x, y, z]: [f64; 3]| {
        let size = |number| convert::whole(number).map_err(place(name));
        Ok::<_, Error>([size(x)?, size(y)?, size(z)?])
    };
    let range = Range {
        dimensions: (dimensions as usize).clamp(1, 3),
        global: three("global", [g0, g1, g2])?,
        local: has(1).then(|| three("local", [l0, l1, l2])).transpose()?,
        offset: has(2).then(|| three("offset", [o0, o1, o2])).transpose()?,
        round_up: has(4),
    };
    Ok((range, has(8)))
}

struct Launch {
    kernel: Rc<Kernel>,
    command: Command,
    range: Range,
    arguments: Arguments,
    /// Host data, each with the index of its argument, which is null so far.
    hosted: Vec<(usize, HostData)>,
}

fn prepare(call: &Call, purpose: Purpose) -> Result<Launch> {
    let state = this(call)?;
    let (kernel, signature) = (state.core.clone(), &state.core.signature);
    let named = |error: Error| error.at(|| format!("{}:", signature.name));
    let (range, wants_event) = range(&HostData::floats(call.arg(0))?).map_err(named)?;
    let command = Command::new(&kernel.context, call.arg(1).given(), call.arg(2).given(), wants_event)
        .map_err(named)?;
    let (mut arguments, mut hosted) = (Arguments::new(), Vec::new());
    match (call.args().len().saturating_sub(FIRST_ARGUMENT), signature.parameters.len()) {
        (0, _) => state.stored_arguments(&mut arguments)?,
        (given, count) if given < count => {
            return Err(type_error!(
                "{} is missing: the kernel takes {count} arguments, got {given}",
                signature.place(given)
            ));
        }
        (given, count) if given > count => {
            return Err(type_error!("{} takes {count} arguments, got {given}", signature.name));
        }
        _ => {
            for (index, value) in call.args().skip(FIRST_ARGUMENT).enumerate() {
                arguments.push(match arguments::convert(call, &kernel, index, value, purpose)? {
                    Converted::Plain(argument) | Converted::Wrapped(argument, ..) => argument,
                    Converted::Host(data) => {
                        hosted.push((index, data));
                        Argument::Null
                    }
                });
            }
        }
    }
    state.add_svm_pointers(&mut arguments)?;
    let range = kernel.check(&command.order.queue.device, range, &arguments)?;
    Ok(Launch { kernel, command, range, arguments, hosted })
}

pub fn launch(call: &Call) -> Result<Value> {
    let Launch { kernel, command, range, arguments, .. } = prepare(call, Purpose::Launch)?;
    command.enqueue(call, |order, track| kernel.launch(&call.state.scheduler, order, track, range, arguments))
}

/// A buffer that stands in for host data during one run.
struct Temporary {
    data: HostData,
    memory: Rc<Memory>,
    start: usize,
    size: usize,
    is_written: bool,
}

fn upload(
    call: &Call,
    kernel: &Kernel,
    hosted: Vec<(usize, HostData)>,
    arguments: &mut Arguments,
) -> Result<Vec<Temporary>> {
    let (mut temporaries, context) = (Vec::<Temporary>::new(), &kernel.context);
    for (index, data) in hosted {
        let named = |error: Error| error.at(|| format!("{}:", kernel.signature.place(index)));
        let is_written = kernel.signature.parameters.get(index).is_none_or(Parameter::is_written);
        let (start, size) = data.span().map(|span| (span.address(), span.len())).map_err(named)?;
        let overlaps = |other: &Temporary| other.start < start + size && start < other.start + other.size;
        let memory = if let Some(same) =
            temporaries.iter_mut().find(|other| (other.start, other.size) == (start, size))
        {
            same.is_written |= is_written;
            same.memory.clone()
        } else if temporaries.iter().any(|other| overlaps(other) && other.is_written && is_written) {
            return Err(named(range_error!(
                "overlaps another array that the kernel may write, so one result would be lost"
            )));
        } else {
            let memory = call.allocate(call.this.link(c"context")?, context, size, || {
                let span = data.span()?;
                // An empty array still needs a pointer that is not null.
                let (size, contents) =
                    if size == 0 { (128, Contents::Zeros) } else { (size, Contents::Data(&span)) };
                Memory::buffer(&call.state.scheduler, context, size, CL_MEM_READ_WRITE, contents)
            });
            let memory = memory.map_err(named)?;
            temporaries.push(Temporary { data, memory: memory.clone(), start, size, is_written });
            memory
        };
        arguments
            .get_mut(index)
            .into_iter()
            .for_each(|argument| *argument = Argument::Memory(memory.clone()));
    }
    Ok(temporaries)
}

pub fn run(call: &Call) -> Result<Value> {
    let Launch { kernel, command, range, mut arguments, hosted } = prepare(call, Purpose::Run)?;
    let (order, scheduler) = (command.awaited(call, CL_COMMAND_NDRANGE_KERNEL)?, &call.state.scheduler);
    let temporaries =
        if range.is_empty() { Vec::new() } else { upload(call, &kernel, hosted, &mut arguments)? };
    let queue = order.queue.clone();
    let ran: Events = kernel.launch(scheduler, order, Track::Watch, range, arguments)?.into_iter().collect();
    let mut events = ran.clone();
    for Temporary { data, memory, size, .. } in temporaries.into_iter().filter(|it| it.is_written) {
        let (from, order) = (
            Place::linear(memory, ByteRange { start: 0, length: size }),
            Order { queue: queue.clone(), waits: ran.clone() },
        );
        events.extend(transfer::read(scheduler, order, &from, &data.target()?, Layout::packed(&from))?);
    }
    call.complete(&events, None)
}
