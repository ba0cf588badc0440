//! CLKernel.

use std::cell::RefCell;
use std::rc::Rc;

use super::arguments::{self, Converted, Purpose};
use super::buffer;
use super::convert::{self, Huge, Options, place};
use super::host::HostData;
use super::js::{Type, Value};
use super::member::{Call, class, members};
use super::order::Command;
use super::slot::{Object, Slot, Ties, extract};
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::exec::{Events, Order, Track};
use crate::cl::info::objects;
use crate::cl::memory::{ByteRange, Contents, Memory};
use crate::cl::program::kernel::{Argument, Arguments, Kernel};
use crate::cl::program::range::Range;
use crate::cl::program::signature::Parameter;
use crate::cl::sys::*;
use crate::cl::transfer::{self, Layout, Place};

class!(KERNEL: CLKernel "CLKernel" " extends CLWrapper", "A kernel function. Its arguments are converted by its own signature.", [objects::KERNEL], [members! {
    Cached name "string", "The same as `functionName`." => |call| call.js.string(&this(call)?.core.signature.name);
    Cached args "readonly KernelParameter[] | undefined", "Its parameters, unless the driver keeps none for a raw binary or SPIR-V." =>
        |call| call.js.info(&this(call)?.core.signature.to_info(), Huge::Refuse);
    Method launch "(range: LaunchRange & { event: true }, ...args: KernelArgument[]): CLEvent\n(range: Sizes | (LaunchRange & { event?: false }), ...args: KernelArgument[]): void\n(range: Sizes | LaunchRange, ...args: KernelArgument[]): CLEvent | undefined",
        "Enqueues it. With no `args`, those of `setArg` are used." => launch;
    Waiting run "(range: Sizes | KernelRange, ...args: KernelArgument[]): Promise<void>",
        "Runs it and waits. Host data for a pointer is uploaded, and copied back unless the parameter is `const` or `constant`." => run;
    Method setArg "(indexOrName: number | string, value: KernelArgument): void", "Sets an argument for the launches that are given none." => set_arg;
    Method setSvmPointers "(buffers: readonly CLSvmBuffer[]): void", "Names the SVM buffers that it reaches through stored pointers." => set_svm_pointers;
    Method clone "(): CLKernel", "A new kernel object with the same arguments set." => clone;
    Method getWorkGroupInfo "(device?: CLDevice): WorkGroupInfo", "Its limits and needs on a device." => work_group_info;
    Method getSubGroupInfo "(options?: SubGroupOptions): SubGroupInfo", "How its work-groups divide into sub-groups." => |call| {
        let (options, kernel) = (Options::new(call.arg(0), &[&[c"device", c"local", c"count"]])?, this(call)?);
        let device = options.get(c"device", Ok)?.map_or_else(|| call.js.undefined(), Ok)?.device_of(&kernel.core.context)?;
        let local = options.get(c"local", |value| value.triple([1; 3]))?;
        call.js.info(&kernel.core.sub_group_info(&device, local.as_ref().map_or(&[], |it| it), options.whole(c"count")?)?, Huge::Refuse)
    };
}]);

#[derive(Clone)]
enum Stored {
    Plain(Argument),
    /// Looked at anew for each launch, since it may have been released.
    Wrapper(Rc<Slot>),
}

pub struct KernelState {
    pub core: Rc<Kernel>,
    stored: RefCell<Vec<Option<Stored>>>,
    svm_pointers: RefCell<Vec<Rc<Slot>>>,
}

/// lib/launch.ts passes the range, the queue and the events before the kernel's own arguments.
const FIRST_ARGUMENT: usize = 3;

fn this(call: &Call) -> Result<Rc<KernelState>> {
    extract!(call.object()?, Object::Kernel(it) => it)
}

pub fn wrap(program: Value, core: Rc<Kernel>, is_owned: bool) -> Result<Value> {
    let (js, context) = (program.js, program.link(c"context")?);
    let stored = RefCell::new(vec![None; core.signature.parameters.len()]);
    let kernel = Object::Kernel(Rc::new(KernelState { core, stored, svm_pointers: RefCell::default() }));
    let links = [
        (c"context", context),
        (c"program", program),
        (c"bound", js.array([])?),
        (c"placements", js.array([])?),
    ];
    js.wrap(
        &KERNEL,
        kernel,
        Ties {
            links: &links,
            owners: &[if is_owned { program } else { context }],
            is_unscoped: is_owned,
            ..Ties::default()
        },
    )
}

/// Reads a number, or the eleven that lib/launch.ts makes of any other range: the dimensions, the flags,
/// and three each for global, local and offset. Also says whether an event is wanted.
fn range(value: Value) -> Result<(Range, bool)> {
    let size = |name| move |number| convert::whole(number).map_err(place(name));
    if let Some(number) = value.as_number() {
        return Ok((
            Range {
                dimensions: 1,
                global: [size("the range")(number)?, 1, 1],
                local: None,
                offset: None,
                round_up: false,
            },
            false,
        ));
    }
    let [dimensions, flags, g0, g1, g2, l0, l1, l2, o0, o1, o2] = HostData::new(value)?.numbers()?;
    let has = |bit: u8| flags as u8 & bit != 0;
    let three = |name, [x, y, z]: [f64; 3]| Ok::<_, Error>([size(name)(x)?, size(name)(y)?, size(name)(z)?]);
    let range = Range {
        dimensions: (dimensions as usize).clamp(1, 3),
        global: three("global", [g0, g1, g2])?,
        local: has(1).then(|| three("local", [l0, l1, l2])).transpose()?,
        offset: has(2).then(|| three("offset", [o0, o1, o2])).transpose()?,
        round_up: has(4),
    };
    Ok((range, has(8)))
}

impl KernelState {
    fn stored_arguments(&self, arguments: &mut Arguments) -> Result<()> {
        let signature = &self.core.signature;
        for (index, (stored, parameter)) in self.stored.borrow().iter().zip(&signature.parameters).enumerate()
        {
            let argument = match stored {
                Some(Stored::Plain(argument)) => Ok(Some(argument.clone())),
                Some(Stored::Wrapper(slot)) => {
                    slot.object_of(None).and_then(|object| arguments::from_object(object, parameter))
                }
                None => Ok(None),
            };
            let argument = argument.and_then(|it| {
                it.ok_or_else(|| type_error!("is missing: pass all arguments, or set it with setArg"))
            });
            arguments.push(argument.map_err(|error| error.at(|| signature.place(index)))?);
        }
        Ok(())
    }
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
    let (range, wants_event) = range(call.arg(0)).map_err(named)?;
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
    for slot in state.svm_pointers.borrow().iter() {
        let object = slot
            .object_of(None)
            .map_err(|error| error.at(|| format!("one of the SVM pointers of {}", signature.name)))?;
        arguments.push(extract!(object, Object::Memory(it, _) => Argument::Memory(it))?);
    }
    let range = kernel.check(&command.order.queue.device, range, &arguments)?;
    Ok(Launch { kernel, command, range, arguments, hosted })
}

fn launch(call: &Call) -> Result<Value> {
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

fn run(call: &Call) -> Result<Value> {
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

fn set_arg(call: &Call) -> Result<Value> {
    let (kernel, key) = (this(call)?, call.arg(0));
    let signature = &kernel.core.signature;
    let index = if key.is(Type::String) {
        let (name, names) =
            (key.text()?, signature.parameters.iter().map(|it| it.name.as_str()).collect::<Vec<_>>());
        let index = names.iter().position(|it| *it == name && !name.is_empty());
        index.ok_or_else(|| {
            range_error!("{} has no parameter '{name}'; it has {}", signature.name, names.join(", "))
        })?
    } else {
        key.whole().map_err(|error| error.at(|| format!("{}: the index", signature.name)))?
    };
    let (stored, kept) = match arguments::convert(call, &kernel.core, index, call.arg(1), Purpose::Keep)? {
        Converted::Wrapped(_, wrapper, slot) => (Stored::Wrapper(slot), wrapper),
        Converted::Plain(argument) => (Stored::Plain(argument), call.js.null()?),
        Converted::Host(_) => return Err(Error::Internal("host data was kept".into())),
    };
    call.this.link(c"bound")?.set_at(index as u32, kept)?;
    kernel.stored.borrow_mut().get_mut(index).into_iter().for_each(|place| *place = Some(stored.clone()));
    call.js.undefined()
}

fn set_svm_pointers(call: &Call) -> Result<Value> {
    let kernel = this(call)?;
    let check =
        |value: Value| value.object(&buffer::SVM_BUFFER, Some(&kernel.core.context.handle)).map(|_| value);
    let wrappers = call.arg(0).list(check).map_err(place("setSvmPointers:"))?;
    call.this.store()?.set(c"svmPointers", call.js.array(wrappers.iter().copied().map(Ok))?)?;
    *kernel.svm_pointers.borrow_mut() = wrappers.into_iter().filter_map(Value::slot).collect();
    call.js.undefined()
}

/// The arguments are ours to copy, so this works before OpenCL 2.1 too.
fn clone(call: &Call) -> Result<Value> {
    let kernel = this(call)?;
    let core = Kernel::new(&kernel.core.context, &kernel.core.program, &kernel.core.signature.name)?;
    let wrapper = wrap(call.this.link(c"program")?, core, false)?;
    let copy = extract!(wrapper.object(&KERNEL, None)?, Object::Kernel(it) => it)?;
    copy.stored.borrow_mut().clone_from(&kernel.stored.borrow());
    copy.svm_pointers.borrow_mut().clone_from(&kernel.svm_pointers.borrow());
    wrapper
        .store()?
        .set(c"bound", call.js.array(call.this.link(c"bound")?.list(Ok)?.into_iter().map(Ok))?)?;
    wrapper.store()?.set(c"svmPointers", call.this.link(c"svmPointers")?).map(|()| wrapper)
}

fn work_group_info(call: &Call) -> Result<Value> {
    let kernel = this(call)?.core.clone();
    let device = call.arg(0).device_of(&kernel.context)?;
    let index =
        kernel.context.devices.iter().position(|it| std::sync::Arc::ptr_eq(it, &device)).unwrap_or(0) as u32;
    let known = call.this.link(c"placements")?;
    if known.get_at(index)?.given().is_none() {
        known.set_at(index, call.js.info(&kernel.placement(&device)?.info, Huge::Refuse)?)?;
    }
    known.get_at(index)
}
