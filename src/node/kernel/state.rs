//! What a `CLKernel` holds: the core's kernel, and the arguments that it keeps between launches.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use super::arguments;
use super::packed::Packed;
use crate::cl::error::{About, Result, type_error};
use crate::cl::exec::queue::Queue;
use crate::cl::info::row::Capable;
use crate::cl::kernel::arguments::{Argument, Arguments};
use crate::cl::kernel::launch::Kernel;
use crate::cl::kernel::pace::Cost;
use crate::cl::owned::ContextHandle;
use crate::cl::raw::{NdRange, Subject};
use crate::cl::sys::cl_uint;
use crate::cl::verdict::marks::Footprint;
use crate::node::class::Class;
use crate::node::convert::wrapper::{Wrapper, released_argument};
use crate::node::resources::TypedMemory;
use crate::node::runtime::slot::{Resource, Slot};

pub type KernelWrapper<'js> = Wrapper<'js, KernelState>;

/// An argument from `setArg`.
#[derive(Clone)]
pub enum KeptArgument {
    Plain(Argument),
    /// This is looked at anew for each launch, since it may have been released.
    Wrapper(Rc<Slot>),
}

/// A kernel's last packed launch. In a loop the next is much the same, so that only its numbers need checks.
pub struct LastLaunch {
    pub packed: Packed,
    pub queue: Weak<Queue>,
    pub range: NdRange,
    pub footprint: Footprint,
    pub cost: Cost,
    /// The seconds that the launch should take at most.
    pub expected_time: f64,
    /// The thread's `release_count` and the kernel's `bind_count` just after the launch. If either has changed
    /// since, the driver's kernel may hold other objects, or released ones. The third is the context's `late_waits`.
    pub counts: (u64, u64, u64),
}

pub struct KernelState {
    pub kernel: Rc<Kernel>,
    pub kept_arguments: RefCell<Vec<Option<KeptArgument>>>,
    pub svm_pointers: RefCell<Vec<Rc<Slot>>>,
    pub last_launch: Cell<Option<Box<LastLaunch>>>,
}

impl KernelState {
    pub fn new(kernel: Rc<Kernel>) -> Self {
        let kept_arguments = RefCell::new(vec![None; kernel.signature.parameters.len()]);
        Self { kernel, kept_arguments, svm_pointers: RefCell::default(), last_launch: Cell::default() }
    }

    /// The arguments of a launch that was given none.
    pub fn arguments(&self) -> Result<Arguments> {
        let (signature, kept) = (&self.kernel.signature, self.kept_arguments.borrow());
        let convert = |kept: &Option<KeptArgument>, parameter| {
            let argument = match kept {
                Some(KeptArgument::Plain(argument)) => Some(argument.clone()),
                Some(KeptArgument::Wrapper(slot)) => arguments::from_slot(slot, &self.kernel, parameter)?,
                None => None,
            };
            argument.ok_or_else(|| type_error!("is missing: pass all arguments, or set it with setArg"))
        };
        let pairs = kept.iter().zip(self.kernel.parameters()).enumerate();
        pairs
            .map(|(index, (kept, parameter))| {
                convert(kept, parameter).about_with(|| signature.describe_argument(index))
            })
            .collect()
    }

    pub fn add_svm_pointers(&self, arguments: &mut Arguments) -> Result<()> {
        for slot in self.svm_pointers.borrow().iter() {
            let buffer = slot.get::<TypedMemory>().ok_or_else(|| released_argument(slot));
            let buffer =
                buffer.about_with(|| format!("one of the SVM pointers of {}", self.kernel.signature.name))?;
            arguments.push(Argument::Memory(buffer.memory.clone()));
        }
        Ok(())
    }
}

impl Resource for KernelState {
    fn description() -> &'static str {
        "a CLKernel"
    }

    fn class(&self) -> Class {
        Class::CLKernel
    }

    fn context(&self) -> Option<&Arc<ContextHandle>> {
        Some(&self.kernel.context.handle)
    }

    fn subject(&self, _code: cl_uint) -> Result<Subject<'_>> {
        Ok(Subject::Kernel(&self.kernel.handle))
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(&*self.kernel.context.device)
    }
}
