//! CLKernel.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::arguments::{self, Converted, Purpose};
use super::convert::{Huge, Options, place};
use super::js::{Type, Value};
use super::member::{Call, class, members};
use super::quick_launch::Previous;
use super::slot::{Object, Slot, Ties, extract};
use super::{buffer, launch};
use crate::cl::error::{Error, Result, range_error, type_error};
use crate::cl::info::objects;
use crate::cl::program::kernel::{Argument, Arguments, Kernel};

class!(KERNEL: CLKernel "CLKernel" " extends CLWrapper", "A kernel function. Its arguments are converted by its own signature.", [objects::KERNEL], [members! {
    Cached name "string", "The same as `functionName`." => |call| call.js.string(&this(call)?.core.signature.name);
    Cached args "readonly KernelParameter[] | undefined", "Its parameters, unless the driver keeps none for a raw binary or SPIR-V." =>
        |call| call.js.info(&this(call)?.core.signature.to_info(), Huge::Refuse);
    Method launch "(range: LaunchRange & { event: true }, ...args: KernelArgument[]): CLEvent\n(range: Sizes | (LaunchRange & { event?: false }), ...args: KernelArgument[]): void\n(range: Sizes | LaunchRange, ...args: KernelArgument[]): CLEvent | undefined",
        "Enqueues it. With no `args`, those of `setArg` are used." => launch::launch;
    Waiting run "(range: Sizes | KernelRange, ...args: KernelArgument[]): Promise<void>",
        "Runs it and waits. Host data for a pointer is uploaded, and copied back unless the parameter is `const` or `constant`." => launch::run;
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
    pub previous: Cell<Option<Box<Previous>>>,
}

pub fn this(call: &Call) -> Result<Rc<KernelState>> {
    extract!(call.object()?, Object::Kernel(it) => it)
}

pub fn wrap(program: Value, core: Rc<Kernel>, is_owned: bool) -> Result<Value> {
    let (js, context) = (program.js, program.link(c"context")?);
    let stored = RefCell::new(vec![None; core.signature.parameters.len()]);
    let kernel = Object::Kernel(Rc::new(KernelState {
        core,
        stored,
        svm_pointers: RefCell::default(),
        previous: Cell::default(),
    }));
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

impl KernelState {
    pub fn add_svm_pointers(&self, arguments: &mut Arguments) -> Result<()> {
        for slot in self.svm_pointers.borrow().iter() {
            let object = slot.object_of(None).map_err(|error| {
                error.at(|| format!("one of the SVM pointers of {}", self.core.signature.name))
            })?;
            arguments.push(extract!(object, Object::Memory(it, _) => Argument::Memory(it))?);
        }
        Ok(())
    }

    pub fn stored_arguments(&self, arguments: &mut Arguments) -> Result<()> {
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
    kernel.previous.take();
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
