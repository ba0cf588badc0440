//! The host data among the arguments of a `run`: a temporary buffer for each array, and writing back its changes.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::state::KernelWrapper;
use crate::cl::error::{About, Result, range_error};
use crate::cl::exec::command::Order;
use crate::cl::exec::control::Control;
use crate::cl::exec::event::Events;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::host::snapshot::Snapshot;
use crate::cl::kernel::arguments::{Argument, Arguments};
use crate::cl::memory::create::{self, Contents};
use crate::cl::memory::object::Memory;
use crate::cl::memory::region::Region;
use crate::cl::memory::transfer;
use crate::cl::program::signature::{Parameter, ParameterKind};
use crate::cl::sys::*;
use crate::node::convert::host_data::HostData;
use crate::node::runtime::reclaim;

/// An array, with all the parameters that it is passed for.
struct Given<'js> {
    data: HostData<'js>,
    addresses: Range<usize>,
    first_index: usize,
    other_indices: Vec<usize>,
    /// The size of the narrowest element that the kernel may write to it, or `None` if it is only read.
    written_width: Option<usize>,
}

/// An array that the kernel may write.
struct Written<'js> {
    data: HostData<'js>,
    region: Region,
    snapshot: Rc<Snapshot>,
}

pub struct HostArrays<'js>(Vec<Written<'js>>);

/// Bytes that are passed for a `float *` hold floats. Where the driver tells no type, the array's own counts.
fn written_width(data: HostData, parameter: Option<&Parameter>) -> Option<usize> {
    match parameter {
        Some(parameter) if !parameter.is_written() => None,
        Some(Parameter { kind: ParameterKind::Pointer(Some(element)), .. }) => Some(element.size()),
        _ => Some(data.element.size()),
    }
}

/// An array that is passed twice is listed once, so that it gets one buffer.
fn add<'js>(
    arrays: &mut Vec<Given<'js>>,
    index: usize,
    data: HostData<'js>,
    width: Option<usize>,
) -> Result<()> {
    let addresses = data.addresses()?;
    let overlaps = |other: &Range<usize>| {
        *other != addresses && other.start < addresses.end && addresses.start < other.end
    };
    if width.is_some()
        && arrays.iter().any(|other| other.written_width.is_some() && overlaps(&other.addresses))
    {
        return Err(range_error!(
            "overlaps another array that the kernel may write, so one result would be lost"
        ));
    }
    if let Some(same) = arrays.iter_mut().find(|other| other.addresses == addresses) {
        same.written_width = same.written_width.into_iter().chain(width).min();
        same.other_indices.push(index);
    } else {
        arrays.push(Given {
            data,
            addresses,
            first_index: index,
            other_indices: Vec::new(),
            written_width: width,
        });
    }
    Ok(())
}

/// The buffer for an array, and a snapshot of its contents if the kernel may write them.
fn upload(this: &KernelWrapper, array: &Given) -> Result<(Rc<Memory>, Option<Snapshot>)> {
    let (context, size) = (&this.kernel.context, array.addresses.len());
    let create = |size, contents: Contents| {
        create::buffer(&this.js.scheduler, context, size, CL_MEM_READ_WRITE, contents)
    };
    reclaim::allocate(this.js, this.stored("context")?.object(), context, size, || {
        // SAFETY: the span goes only to the core.
        let span = unsafe { array.data.span() }?.part(0, size)?;
        if size == 0 {
            // An empty array still needs a pointer that is not null.
            return Ok((create(128, Contents::Zeros)?, None));
        }
        // The device gets the snapshot and not the array, or another thread's write between the two copies would
        // look like the kernel's.
        let snapshot = array.written_width.map(|width| Snapshot::of(span, width)).transpose()?;
        let memory = create(size, Contents::Data(snapshot.as_ref().map_or(span, Snapshot::span)))?;
        Ok((memory, snapshot))
    })
}

impl<'js> HostArrays<'js> {
    /// Puts a buffer among `arguments` for each piece of host data, at the index that comes with it.
    pub fn upload(
        this: &KernelWrapper<'js>,
        host_data: Vec<(usize, HostData<'js>)>,
        arguments: &mut Arguments,
    ) -> Result<Self> {
        let signature = &this.kernel.signature;
        let subject = |index| format!("{}:", signature.describe_argument(index));
        let mut arrays = Vec::new();
        for (index, data) in host_data {
            let width = written_width(data, signature.parameters.get(index));
            add(&mut arrays, index, data, width).about_with(|| subject(index))?;
        }
        let mut written = Vec::new();
        for array in arrays {
            let (memory, snapshot) = upload(this, &array).about_with(|| subject(array.first_index))?;
            for index in array.other_indices.into_iter().chain([array.first_index]) {
                if let Some(argument) = arguments.get_mut(index) {
                    *argument = Argument::Memory(memory.clone());
                }
            }
            if let Some(snapshot) = snapshot {
                let region = Region::linear(&memory, 1, 0, None)?;
                written.push(Written { data: array.data, region, snapshot: Rc::new(snapshot) });
            }
        }
        Ok(Self(written))
    }

    /// Enqueues the reads that give the arrays what the kernel has changed. `order` waits for the kernel.
    pub fn write_back(
        self,
        scheduler: &Scheduler,
        order: &Order,
        control: Option<&Arc<Control>>,
    ) -> Result<Events> {
        let mut events = Events::new();
        for Written { data, region, snapshot } in self.0 {
            let mut target = data.read_target()?;
            if let Some(control) = control {
                target = control.guard(target);
            }
            events.extend(transfer::read_changes(scheduler, order.clone(), &region, &target, snapshot)?);
        }
        Ok(events)
    }
}
