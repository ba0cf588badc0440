//! A kernel's arguments, and setting only those that differ from the last launch's.

use std::ptr::null_mut;
use std::rc::Rc;

use opencl3::memory::ClMem;
use smallvec::SmallVec;

use crate::cl::driver::call;
use crate::cl::element::Bytes;
use crate::cl::error::{Result, type_error};
use crate::cl::exec::queue::Queue;
use crate::cl::memory::object::{Memory, Storage};
use crate::cl::memory::sampler::Sampler;
use crate::cl::owned::KernelHandle;
use crate::cl::program::signature::{Parameter, ParameterKind};
use crate::cl::raw;
use crate::cl::sys::*;
use crate::cl::verdict::records::Page;

#[derive(Clone)]
pub enum Argument {
    Value(Bytes),
    Memory(Rc<Memory>),
    Null,
    /// So many bytes of local memory.
    Local(usize),
    Sampler(Rc<Sampler>),
    Queue(Rc<Queue>),
}

impl Argument {
    /// Drivers do not check this, and would use any bytes as a handle.
    pub fn suits(&self, parameter: &Parameter) -> bool {
        use ParameterKind as Kind;
        let is_unknown = !parameter.is_known();
        match (self, parameter.kind) {
            (Self::Value(_), kind) => matches!(kind, Kind::Numbers(..) | Kind::Bytes) || is_unknown,
            (Self::Memory(memory), kind) => match (&memory.storage, kind) {
                (Storage::Buffer(_) | Storage::Svm(_), _) => parameter.takes_buffers(),
                (Storage::Image(_, shape), Kind::Image(wanted)) => wanted == 0 || wanted == shape.kind,
                (Storage::Pipe(_), Kind::Pipe) => true,
                _ => is_unknown,
            },
            (Self::Null, _) => parameter.takes_buffers(),
            (Self::Local(_), kind) => matches!(kind, Kind::Local | Kind::Unknown { is_local: true, .. }),
            (Self::Sampler(_), kind) => kind == Kind::Sampler || is_unknown,
            (Self::Queue(queue), kind) => queue.is_on_device() && (kind == Kind::Queue || is_unknown),
        }
    }
}

pub type Arguments = SmallVec<[Argument; 6]>;

/// What the driver's kernel holds for one parameter. It keeps nothing alive, and so may name memory that is gone:
/// every launch first replaces all that differs from its own arguments.
#[derive(PartialEq, Eq)]
pub(super) enum Binding {
    /// Nothing yet, or nothing that can be compared.
    Unknown,
    Value(Bytes),
    /// The id of a memory object or sampler, or 0 for a null pointer.
    Object(u64),
    /// The id of shared virtual memory.
    Svm(u64),
    Local(usize),
    /// The id of a page of records.
    Page(u64),
}

impl Binding {
    /// Once a parameter has had an SVM pointer, NVIDIA fails every launch that gives it a buffer instead.
    pub fn forbids(&self, argument: &Argument) -> bool {
        matches!(self, Self::Svm(_)) && !matches!(Self::of(argument), Self::Svm(_))
    }

    fn of(argument: &Argument) -> Self {
        match argument {
            Argument::Value(bytes) => Self::Value(Bytes::from_slice(bytes)),
            Argument::Memory(memory) if memory.svm().is_some() => Self::Svm(memory.id),
            Argument::Memory(memory) => Self::Object(memory.id),
            Argument::Sampler(sampler) => Self::Object(sampler.id),
            Argument::Null => Self::Object(0),
            Argument::Local(size) => Self::Local(*size),
            Argument::Queue(_) => Self::Unknown,
        }
    }

    /// Gives the driver's kernel a page of records, unless it has that already.
    ///
    /// # Safety
    /// The parameter takes a buffer.
    pub unsafe fn update_page(&mut self, kernel: &KernelHandle, index: cl_uint, page: &Page) -> Result<()> {
        if *self != Self::Page(page.id) {
            *self = Self::Unknown;
            // SAFETY: the caller's promise.
            call!(clSetKernelArg, unsafe { kernel.set_arg(index, &page.buffer.get()) })?;
            *self = Self::Page(page.id);
        }
        Ok(())
    }

    /// Gives the driver's kernel `argument`, unless it has that already.
    pub fn update(
        &mut self,
        kernel: &KernelHandle,
        index: cl_uint,
        parameter: &Parameter,
        argument: &Argument,
    ) -> Result<()> {
        // Comparing in place spares the copy that a binding of the value would need.
        if matches!((&*self, argument), (Self::Value(old), Argument::Value(new)) if old.iter().eq(new.iter()))
        {
            return Ok(());
        }
        let wanted = Self::of(argument);
        if *self == wanted && wanted != Self::Unknown {
            return Ok(());
        }
        if !argument.suits(parameter) {
            return Err(type_error!("argument {index} does not suit its parameter"));
        }
        *self = Self::Unknown;
        // Without a signature, `suits` can only go by the driver's answers to probes. docs/reliability.md lists that
        // exception to the promises below.
        // SAFETY: `suits` found that the parameter takes such a handle.
        let set_handle = |handle: cl_mem| call!(clSetKernelArg, unsafe { kernel.set_arg(index, &handle) });
        match argument {
            // SAFETY: `suits` found that the parameter takes a value.
            Argument::Value(bytes) => unsafe { raw::set_kernel_value(kernel, index, bytes) },
            Argument::Memory(memory) => match memory.handle() {
                Ok(handle) => set_handle(handle.get()),
                Err(block) => {
                    // SAFETY: `suits` found that the parameter is a pointer.
                    call!(clSetKernelArgSVMPointer, unsafe { kernel.set_arg_svm_pointer(index, block.at(0)) })
                }
            },
            Argument::Sampler(sampler) => set_handle(sampler.handle.get()),
            Argument::Queue(queue) => set_handle(queue.handle.get()),
            Argument::Null => set_handle(null_mut()),
            Argument::Local(size) => {
                // SAFETY: this passes only a size.
                call!(clSetKernelArg, unsafe { kernel.set_arg_local_buffer(index, *size) })
            }
        }?;
        *self = wanted;
        Ok(())
    }
}
