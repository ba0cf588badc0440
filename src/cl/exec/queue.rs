//! Command queues, with what the scheduler knows about each.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;

use super::command::Holds;
use super::event::Event;
use super::trace::Tracer;
use crate::cl::context::Context;
use crate::cl::device::Device;
use crate::cl::driver::{self, call, create};
use crate::cl::error::{Error, Result, range_error};
use crate::cl::handle::{Handle, Kind};
use crate::cl::info::Capable;
use crate::cl::platform::Described;
use crate::cl::sys::*;

#[derive(Default)]
pub struct QueueOptions {
    pub properties: cl_command_queue_properties,
    /// The size of an on-device queue.
    pub size: Option<usize>,
    pub service: bool,
}

/// The faults of a queue's driver that its commands work around.
pub struct Quirks {
    /// Apple's driver is reported to fail a fill that has no event, and to read the pattern only when the fill runs.
    pub has_fragile_fills: bool,
    /// NVIDIA's event callbacks come up to 20 ms late; see watcher.rs.
    pub has_slow_callbacks: bool,
}

pub struct Queue {
    pub handle: Arc<Handle>,
    pub context: Arc<Handle>,
    pub device: Arc<Device>,
    pub properties: cl_command_queue_properties,
    pub shares_host_memory: bool,
    pub quirks: Quirks,
    pub(super) is_service: bool,
    pub(super) tracer: Rc<Tracer>,
    /// A profiling queue that takes the commands while a trace runs.
    twin: RefCell<Option<Arc<Handle>>>,
    /// Watched events in the driver, oldest first.
    pub(super) flight: RefCell<VecDeque<Rc<Event>>>,
    /// How many commands no watched event vouches for.
    pub(super) unfenced: Cell<u32>,
    pub(super) unflushed: Cell<bool>,
    pub(super) active: Cell<bool>,
    pub(super) holds: Cell<Holds>,
    /// The holds that failures put on later commands, during one pass over the backlog.
    pub(super) failures: Cell<Holds>,
    /// A failure that no caller has heard of.
    pub(super) unreported: RefCell<Option<Error>>,
}

pub fn create_handle(context: &Arc<Handle>, device: &Device, options: &QueueOptions) -> Result<Arc<Handle>> {
    let (raw, id) = (context.raw(), device.handle.raw());
    let version = device.platform.version()?.min(device.version()?).min(driver::library_version()?);
    let made = if version >= 20 {
        let size = options.size.map_or([0, 0], |size| [CL_QUEUE_SIZE.into(), size as u64]);
        let list = [CL_QUEUE_PROPERTIES.into(), options.properties, size[0], size[1], 0];
        create!(clCreateCommandQueueWithProperties(raw, id, list.as_ptr()))
    } else {
        create!(clCreateCommandQueue(raw, id, options.properties))
    }?;
    Ok(Arc::new(Handle::new(made, Kind::Queue, context.clone())))
}

impl Queue {
    pub fn new(context: &Context, device: Arc<Device>, options: &QueueOptions) -> Result<Rc<Self>> {
        context.check_device(&device)?;
        if options.properties & CL_QUEUE_ON_DEVICE != 0 {
            // PoCL ends the process when asked for one.
            let has = if device.version()? >= 30 {
                CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
            } else {
                CL_DEVICE_MAX_ON_DEVICE_QUEUES
            };
            device.require(device.number_since(20, has)? != 0, "on-device queues")?;
            device.require_library(20, "on-device queues")?;
            let largest = device.number(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)? as usize;
            if let Some(size) = options.size.filter(|size| *size == 0 || *size > largest) {
                return Err(range_error!(
                    "an on-device queue's size must be from 1 to {largest}, got {size}"
                ));
            }
        } else if options.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            let offered = device.number(CL_DEVICE_QUEUE_PROPERTIES)?;
            device.require(offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0, "out-of-order queues")?;
        }
        Ok(Rc::new(Self {
            shares_host_memory: device.shares_host_memory()?,
            quirks: Quirks {
                has_fragile_fills: device.is_apple()?,
                has_slow_callbacks: device.platform.name()?.contains("NVIDIA"),
            },
            handle: create_handle(&context.handle, &device, options)?,
            context: context.handle.clone(),
            device,
            properties: options.properties,
            is_service: options.service,
            tracer: context.tracer.clone(),
            twin: RefCell::default(),
            flight: RefCell::default(),
            unfenced: Cell::new(0),
            unflushed: Cell::new(false),
            active: Cell::new(false),
            holds: Cell::default(),
            failures: Cell::default(),
            unreported: RefCell::default(),
        }))
    }

    pub fn is_in_order(&self) -> bool {
        self.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn is_profiling(&self) -> bool {
        self.properties & CL_QUEUE_PROFILING_ENABLE != 0
    }

    pub fn is_on_device(&self) -> bool {
        self.properties & CL_QUEUE_ON_DEVICE != 0
    }

    pub(super) fn is_idle(&self) -> bool {
        self.unfenced.get() == 0 && self.flight.borrow().is_empty()
    }

    /// The driver's queue that took the last command.
    pub(super) fn current(&self) -> cl_command_queue {
        self.twin.borrow().as_ref().unwrap_or(&self.handle).raw()
    }

    /// The driver's queue for the next command. On a change, the new one waits for the old.
    pub(super) fn route(&self, traced: bool) -> Result<cl_command_queue> {
        let wants_twin = traced && !self.is_profiling();
        if wants_twin != self.twin.borrow().is_some() {
            let options = QueueOptions {
                properties: self.properties | CL_QUEUE_PROFILING_ENABLE,
                ..QueueOptions::default()
            };
            let twin =
                wants_twin.then(|| create_handle(&self.context, &self.device, &options)).transpose()?;
            let mut marker = null_mut();
            call!(clEnqueueMarkerWithWaitList(self.current(), 0, null(), &raw mut marker))?;
            let _marker = Handle::new(marker, Kind::Event, self.context.clone());
            call!(clFlush(self.current()))?;
            let next = twin.as_ref().unwrap_or(&self.handle).raw();
            call!(clEnqueueBarrierWithWaitList(next, 1, &raw const marker, null_mut()))?;
            *self.twin.borrow_mut() = twin;
        }
        Ok(self.current())
    }

    pub(super) fn flush(&self) -> Result<()> {
        if self.unflushed.get() {
            call!(clFlush(self.current()))?;
            self.unflushed.set(false);
        }
        Ok(())
    }

    /// Fails once with a failure that no caller has heard of, so that its missing work is not taken for a result.
    pub fn report(&self) -> Result<()> {
        self.unreported.take().map_or(Ok(()), Err)
    }

    pub fn make_device_default(&self) -> Result<()> {
        let capabilities = self.device.number_since(30, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)?;
        let has = (21..30).contains(&self.device.version()?)
            || capabilities & CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT != 0;
        let feature = "replacing the default on-device queue";
        self.device.require(has, feature)?;
        self.device.require_library(21, feature)?;
        call!(clSetDefaultDeviceCommandQueue(self.context.raw(), self.device.handle.raw(), self.handle.raw()))
    }
}
