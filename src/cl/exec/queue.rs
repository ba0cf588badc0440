//! Command queues, with what the scheduler knows about each.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::courier::Courier;
use super::errands::Errands;
use super::failures::Failures;
use super::health::Health;
use super::hold::{Hold, Holds};
use super::trace::Tracer;
use crate::cl::device::Device;
use crate::cl::driver::{self, call};
use crate::cl::error::{Result, range_error};
use crate::cl::info::row::Capable;
use crate::cl::owned::{ContextHandle, Owned, QueueHandle};
use crate::cl::raw::{self, AnyMemory};
use crate::cl::sys::*;
use crate::cl::threads::background::Signal;
use crate::cl::verdict::probes::Probes;

const MOST_UNFLUSHED_SECONDS: f64 = 0.2;

#[derive(Default)]
pub struct QueueOptions {
    pub properties: cl_command_queue_properties,
    /// The size of an on-device queue.
    pub size: Option<usize>,
    /// Whether the queue only writes the first contents of new memory.
    pub is_service: bool,
}

/// The faults and habits of a queue's driver that its commands allow for.
#[allow(clippy::struct_excessive_bools, reason = "the faults are independent")]
pub struct Quirks {
    /// On AMD's driver, a command that fails after it was enqueued fails only its own event. So every command gets one,
    /// except on NVIDIA's, where a failure also fails all later commands and an event adds 2 µs to a launch.
    pub may_fail_alone: bool,
    /// Apple's driver is reported to read a fill's pattern only when the fill runs, and to fail a fill that has no event.
    /// Keeping the pattern until then gives the fill its event too.
    pub reads_patterns_late: bool,
    /// NVIDIA's event callbacks come up to 20 ms late; see watcher.rs.
    pub has_slow_callbacks: bool,
    /// After a `clEnqueueSVMMemFill`, NVIDIA's driver never frees the context, which holds half a gigabyte on an H200.
    pub leaks_at_svm_fills: bool,
    /// NVIDIA's driver loses what a kernel wrote through a sub-buffer when that is released, if the whole buffer has never
    /// been on the device.
    pub loses_parts: bool,
    /// OpenCL does not say what happens when two queues write one buffer at once. NVIDIA's driver simply runs both kernels.
    pub shares_buffers: bool,
}

/// What the queues of one context have in common.
pub struct Family {
    pub tracer: Tracer,
    pub health: Health,
    /// The signal of the thread that owns the context.
    pub signal: Arc<Signal>,
    /// How many waits have taken so long that some kernel may be slower than it was measured to be.
    pub late_waits: Cell<u64>,
    /// How many queues the user has had.
    size: Cell<usize>,
}

impl Family {
    pub fn new(health: Health, signal: Arc<Signal>) -> Rc<Self> {
        Rc::new(Self {
            tracer: Tracer::default(),
            health,
            signal,
            late_waits: Cell::new(0),
            size: Cell::new(0),
        })
    }
}

pub struct Queue {
    pub handle: Arc<QueueHandle>,
    pub context: Arc<ContextHandle>,
    pub device: Arc<Device>,
    pub shares_host_memory: bool,
    pub quirks: Quirks,
    properties: cl_command_queue_properties,
    pub(super) is_service: bool,
    pub family: Rc<Family>,
    /// While a trace runs, a queue without profiling sends its commands to this one, which has it.
    profiling_twin: RefCell<Option<Arc<QueueHandle>>>,
    companion: OnceCell<Option<Arc<QueueHandle>>>,
    pub(super) needs_flush: Cell<bool>,
    pub(super) holds: Cell<Holds>,
    /// The holds that failures put on later commands, during one pass over the held commands.
    pub(super) failure_holds: Cell<Holds>,
    pub failures: Rc<Failures>,
    pub probes: Probes,
    pub courier: Courier,
    pub errands: Errands,
    /// The seconds that the launches since the last flush are expected to take.
    unflushed_time: Cell<f64>,
    /// Whether the user has had the driver's handle, through which another library may enqueue at any time.
    is_handle_shared: Cell<bool>,
}

pub fn create_handle(
    context: &Arc<ContextHandle>,
    device: &Device,
    options: &QueueOptions,
) -> Result<Arc<QueueHandle>> {
    let version = device.platform.version()?.min(device.version()?).min(driver::library_version()?);
    let queue = raw::create_queue(context, &device.handle, version, options.properties, options.size)?;
    Ok(Arc::new(Owned::new(queue, context.clone())))
}

/// PoCL ends the process when it is asked for a kind of queue that it lacks.
fn check_options(device: &Device, options: &QueueOptions) -> Result<()> {
    if options.properties & CL_QUEUE_ON_DEVICE != 0 {
        let is_3_0 = device.version()? >= 30;
        let query =
            if is_3_0 { CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES } else { CL_DEVICE_MAX_ON_DEVICE_QUEUES };
        device.require(device.number_since(20, query)? != 0, "on-device queues")?;
        device.require_library(20, "on-device queues")?;
        let largest = device.number(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)? as usize;
        if let Some(size) = options.size.filter(|size| *size == 0 || *size > largest) {
            return Err(range_error!("an on-device queue's size must be from 1 to {largest}, got {size}"));
        }
    } else if options.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        let offered = device.number(CL_DEVICE_QUEUE_PROPERTIES)?;
        device.require(offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0, "out-of-order queues")?;
    }
    Ok(())
}

impl Queue {
    pub fn new(
        context: Arc<ContextHandle>,
        family: Rc<Family>,
        device: Arc<Device>,
        options: &QueueOptions,
    ) -> Result<Rc<Self>> {
        check_options(&device, options)?;
        family.size.set(family.size.get() + usize::from(!options.is_service));
        Ok(Rc::new(Self {
            shares_host_memory: device.shares_host_memory()?,
            quirks: Quirks {
                may_fail_alone: !device.is_nvidia()?,
                reads_patterns_late: device.is_apple()?,
                has_slow_callbacks: device.is_nvidia()?,
                leaks_at_svm_fills: device.is_nvidia()?,
                loses_parts: device.is_nvidia()?,
                shares_buffers: device.is_nvidia()?,
            },
            handle: create_handle(&context, &device, options)?,
            context,
            device,
            properties: options.properties,
            is_service: options.is_service,
            family,
            profiling_twin: RefCell::default(),
            companion: OnceCell::new(),
            needs_flush: Cell::new(false),
            holds: Cell::default(),
            failure_holds: Cell::default(),
            failures: Rc::default(),
            probes: Probes::default(),
            courier: Courier::default(),
            errands: Errands::default(),
            unflushed_time: Cell::new(0.0),
            is_handle_shared: Cell::new(false),
        }))
    }

    pub fn has_siblings(&self) -> bool {
        self.family.size.get() > 1
    }

    pub fn is_behind_user_event(&self) -> bool {
        self.holds.get().blocking >= Hold::UserEvent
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

    /// Whether a launch may go by the courier, which gives it no event, and cannot hold it back or trace it.
    pub fn allows_courier(&self) -> bool {
        let is_traced = self.uses_twin() || self.family.tracer.running().is_some();
        let is_clear = self.is_in_order() && self.holds.get().blocking == Hold::No;
        let is_ours = !self.is_handle_shared() && self.health().loss().is_none();
        is_clear && is_ours && !self.quirks.may_fail_alone && !is_traced
    }

    /// A second queue for the pieces of a long launch, if the driver can run those side by side. It times its commands,
    /// since the last piece's event stands for the launch.
    pub fn companion(&self) -> Option<Arc<QueueHandle>> {
        let options = QueueOptions { properties: CL_QUEUE_PROFILING_ENABLE, ..QueueOptions::default() };
        let create = || create_handle(&self.context, &self.device, &options).ok();
        self.companion.get_or_init(|| self.quirks.shares_buffers.then(create).flatten()).clone()
    }

    pub fn health(&self) -> &Health {
        &self.family.health
    }

    pub fn is_handle_shared(&self) -> bool {
        self.is_handle_shared.get()
    }

    /// Called after each launch whose time can be foreseen. Windows' watchdog times all commands of one flush together.
    pub fn flush_if_due(&self, expected_seconds: f64) {
        self.unflushed_time.set(self.unflushed_time.get() + expected_seconds);
        if self.unflushed_time.get() > MOST_UNFLUSHED_SECONDS {
            // The scheduler's own flush tries again, and reports a failure.
            let _ = self.flush();
        }
    }

    /// Called before the user gets the driver's handle. Another library's commands would overtake the courier's.
    pub fn share_handle(&self) -> Result<()> {
        self.is_handle_shared.set(true);
        self.courier.catch_up()
    }

    pub(super) fn sweep_probes(&self) {
        self.probes.sweep(self.is_in_order());
    }

    pub(super) fn uses_twin(&self) -> bool {
        self.profiling_twin.borrow().is_some()
    }

    /// Calls `work` with the driver's queue that took the last command.
    pub fn with_current<T>(&self, work: impl FnOnce(&Arc<QueueHandle>) -> T) -> T {
        work(self.profiling_twin.borrow().as_ref().unwrap_or(&self.handle))
    }

    /// Moves to or from the profiling twin if the next command needs that. The new queue waits for the old one.
    pub(super) fn switch_for(&self, is_traced: bool) -> Result<()> {
        let wants_twin = is_traced && !self.is_profiling();
        if wants_twin == self.uses_twin() {
            return Ok(());
        }
        let options = QueueOptions {
            properties: self.properties | CL_QUEUE_PROFILING_ENABLE,
            ..QueueOptions::default()
        };
        let twin = wants_twin.then(|| create_handle(&self.context, &self.device, &options)).transpose()?;
        let own = |event| Owned::new(event, self.context.clone());
        let marker = self.with_current(|old| {
            let marker =
            // SAFETY: the list of events is empty.
                own(call!(clEnqueueMarkerWithWaitList, unsafe { old.enqueue_marker_with_wait_list(&[]) })?);
            call!(clFlush, old.flush()).map(|()| marker)
        })?;
        let new = twin.as_ref().unwrap_or(&self.handle);
        // SAFETY: the marker is alive.
        own(call!(clEnqueueBarrierWithWaitList, unsafe {
            new.enqueue_barrier_with_wait_list(&[marker.get()])
        })?);
        *self.profiling_twin.borrow_mut() = twin;
        Ok(())
    }

    /// Moves all of a buffer to the device ahead of the commands that follow. No caller waits for this.
    pub fn bring_to_device(&self, memory: AnyMemory) -> Result<()> {
        self.courier.catch_up()?;
        let twin = self.profiling_twin.borrow();
        let queue = twin.as_ref().unwrap_or(&self.handle);
        let own = |event| Owned::new(event, self.context.clone());
        // SAFETY: the list is one live handle.
        let moved = own(call!(clEnqueueMigrateMemObjects, unsafe {
            queue.enqueue_migrate_mem_object(1, &memory.get(), 0, &[])
        })?);
        if !self.is_in_order() {
            // SAFETY: the event is alive.
            own(call!(clEnqueueBarrierWithWaitList, unsafe {
                queue.enqueue_barrier_with_wait_list(&[moved.get()])
            })?);
        }
        Ok(())
    }

    pub(super) fn flush(&self) -> Result<()> {
        if self.needs_flush.get() {
            self.courier.catch_up()?;
            self.with_current(|queue| call!(clFlush, queue.flush()))?;
            self.needs_flush.set(false);
            self.unflushed_time.set(0.0);
        }
        Ok(())
    }

    pub fn make_device_default(&self) -> Result<()> {
        let capabilities = self.device.number_since(30, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)?;
        let has = (21..30).contains(&self.device.version()?)
            || capabilities & CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT != 0;
        let feature = "replacing the default on-device queue";
        self.device.require(has, feature)?;
        self.device.require_library(21, feature)?;
        raw::set_default_device_queue(&self.context, &self.device.handle, &self.handle)
    }

    /// The handle of the device's default on-device queue, or 0 if there is none. Needs OpenCL 2.1.
    pub fn device_default(&self) -> Result<usize> {
        match call!(clGetCommandQueueInfo, self.handle.device_default()) {
            // Intel's runtime fails the query while there is none.
            Err(error) if error.status() == Some(CL_INVALID_VALUE) => Ok(0),
            answer => answer.map(|handle| handle as usize),
        }
    }
}
