//! Contexts: their devices, their default queue, and the driver's notifications about them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use once_cell::unsync::OnceCell;
use parking_lot::Mutex;

use super::device::Device;
use super::driver::{Serialized, call};
use super::error::{Result, range_error, type_error};
use super::exec::health::Health;
use super::exec::queue::{self, Family, Queue, QueueOptions};
use super::exec::scheduler::Scheduler;
use super::host::budget::{Budget, Charge};
use super::host::staging::Pool;
use super::info::facts::Described;
use super::info::row::Capable;
use super::owned::{ContextHandle, Owned, QueueHandle};
use super::program::built::ProgramCache;
use super::sys::*;
use super::threads::callback::{self, Report, Token};
use super::threads::signals;

const MAX_NOTIFICATIONS: usize = 100;

#[derive(Clone)]
pub struct Notification {
    /// Counts up from 1 in each context.
    pub number: u64,
    pub message: String,
    pub data: Vec<u8>,
}

/// The latest notifications of a context. The driver adds to them from any thread.
#[derive(Default)]
pub struct Notifications(Mutex<VecDeque<Notification>>);

impl Notifications {
    fn push(&self, message: String, data: Vec<u8>) {
        let mut kept = self.0.lock();
        let number = kept.back().map_or(0, |last| last.number) + 1;
        if kept.len() == MAX_NOTIFICATIONS {
            kept.pop_front();
        }
        kept.push_back(Notification { number, message, data });
    }

    /// How many there have been in all.
    pub fn count(&self) -> u64 {
        self.0.lock().back().map_or(0, |last| last.number)
    }

    pub fn after(&self, number: u64) -> Vec<Notification> {
        self.0.lock().iter().filter(|it| it.number > number).cloned().collect()
    }
}

pub struct Context {
    pub handle: Arc<ContextHandle>,
    pub devices: Vec<Arc<Device>>,
    /// The first of `devices`.
    pub device: Arc<Device>,
    /// Whether its queues time their commands by default.
    pub profiling: bool,
    pub budget: Budget,
    pub notifications: Arc<Notifications>,
    pub queues: Rc<Family>,
    pub pool: Rc<Pool>,
    pub programs: ProgramCache,
    on_device_queues: RefCell<Vec<Weak<QueueHandle>>>,
    default_queue: OnceCell<Rc<Queue>>,
    service_queue: OnceCell<Rc<Queue>>,
}

fn check_devices(devices: &[Arc<Device>]) -> Result<&Arc<Device>> {
    let first = devices.first().ok_or_else(|| range_error!("a context needs at least one device"))?;
    for (index, device) in devices.iter().enumerate() {
        if !std::ptr::eq(device.platform, first.platform) {
            let (a, b) = (first.platform.name()?, device.platform.name()?);
            return Err(type_error!("a context's devices must be of one platform, got {a} and {b}"));
        }
        if devices.iter().take(index).any(|earlier| Arc::ptr_eq(earlier, device)) {
            return Err(type_error!(
                "a context takes each device once, got {} twice",
                device.product_name()?
            ));
        }
    }
    Ok(first)
}

impl Context {
    /// The scheduler's signal is raised for each notification.
    pub fn new(
        devices: Vec<Arc<Device>>,
        memory_limit: Option<usize>,
        profiling: bool,
        scheduler: &Scheduler,
    ) -> Result<Rc<Self>> {
        let device = check_devices(&devices)?.clone();
        let mut uses_heap = false;
        for device in &devices {
            uses_heap |= device.shares_host_memory()? || device.kind()? == CL_DEVICE_TYPE_CPU;
        }
        let notifications = Arc::new(Notifications::default());
        let (received, signal) = (notifications.clone(), scheduler.signal.clone());
        let token = Token::new(move |report| {
            if let Report::Notification { message, data } = report {
                received.push(message, data);
                signal.raise();
            }
        });
        let serialized = device.is_simulator()?.then(Serialized::new);
        let ids: Vec<_> = devices.iter().map(|it| it.handle.id()).collect();
        let properties = [CL_CONTEXT_PLATFORM, device.platform.handle.id() as isize, 0];
        let (notify, data) = (Some(callback::on_notification as _), token.user_data());
        let created = signals::preserving(|| {
            call!(clCreateContext, opencl3::context::Context::from_devices(&ids, &properties, notify, data))
        })?;
        let handle = Arc::new(Owned::new(created, Arc::new((devices.clone(), token, serialized))));
        let for_tests = devices.iter().map(|it| queue::create_handle(&handle, it, &QueueOptions::default()));
        let health = Health::new(
            &handle,
            device.product_name()?,
            for_tests.collect::<Result<_>>()?,
            scheduler.loss_handler(),
        )?;
        Ok(Rc::new(Self {
            pool: Rc::new(Pool::new(handle.clone(), device.clone())),
            handle,
            devices,
            device,
            profiling,
            budget: Budget::new(memory_limit, uses_heap),
            notifications,
            queues: Family::new(health, scheduler.signal.clone()),
            programs: ProgramCache::default(),
            on_device_queues: RefCell::default(),
            default_queue: OnceCell::new(),
            service_queue: OnceCell::new(),
        }))
    }

    pub fn health(&self) -> &Health {
        &self.queues.health
    }

    pub fn create_queue(&self, device: &Arc<Device>, options: &QueueOptions) -> Result<Rc<Queue>> {
        self.index_of(device)?;
        let create = || Queue::new(self.handle.clone(), self.queues.clone(), device.clone(), options);
        let queue = self.health().attempt(create)?;
        if queue.is_on_device() {
            self.on_device_queues.borrow_mut().push(Arc::downgrade(&queue.handle));
        }
        Ok(queue)
    }

    pub fn has_on_device_queues(&self) -> bool {
        self.on_device_queues.borrow().iter().any(|queue| queue.strong_count() > 0)
    }

    /// The queues that any kernel may enqueue to. The driver does not hold them for a kernel that is pending.
    pub fn on_device_queues(&self) -> Vec<Arc<QueueHandle>> {
        let mut queues = self.on_device_queues.borrow_mut();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.iter().filter_map(Weak::upgrade).collect()
    }

    pub fn default_queue(&self) -> Result<Rc<Queue>> {
        let properties = if self.profiling { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        let options = QueueOptions { properties, ..QueueOptions::default() };
        self.default_queue.get_or_try_init(|| self.create_queue(&self.device, &options)).cloned()
    }

    /// The queue that writes the first contents of new memory, so that these never wait behind the user's commands.
    pub fn service_queue(&self) -> Result<Rc<Queue>> {
        let options = QueueOptions { is_service: true, ..QueueOptions::default() };
        self.service_queue.get_or_try_init(|| self.create_queue(&self.device, &options)).cloned()
    }

    /// Fails with the name of the first device that lacks the feature.
    pub fn require(&self, feature: &str, has: impl Fn(&Device) -> Result<bool>) -> Result<()> {
        self.devices.iter().try_for_each(|device| device.require(has(device)?, feature))
    }

    /// The smallest answer to a query among the devices.
    pub fn least(&self, code: cl_uint) -> Result<usize> {
        self.devices.iter().try_fold(usize::MAX, |least, device| Ok(least.min(device.number(code)? as usize)))
    }

    /// The position of `device` among the devices, or an error if it is not one of them.
    pub fn index_of(&self, device: &Arc<Device>) -> Result<usize> {
        match self.devices.iter().position(|own| Arc::ptr_eq(own, device)) {
            Some(index) => Ok(index),
            None => Err(type_error!("{} is not a device of this context", device.product_name()?)),
        }
    }

    /// Reserves `size` bytes for one allocation.
    pub fn charge(&self, size: usize) -> Result<Charge> {
        self.budget.check_room(size)?;
        let largest = self.least(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
        if size > largest {
            let name = self.device.product_name()?;
            return Err(range_error!(
                "{size} bytes is more than {name} allocates at once: maxMemAllocSize is {largest}"
            ));
        }
        self.budget.charge(size)
    }

    /// Has the driver report to `token` once it has destroyed the context.
    pub fn on_destroyed(&self, token: &Token) -> Result<()> {
        let feature = "destructor callbacks on contexts";
        self.require(feature, |device| Ok(device.version()? >= 30))?;
        self.device.require_library(30, feature)?;
        let notify = Some(callback::on_destroyed as _);
        call!(clSetContextDestructorCallback, self.handle.set_destructor_callback(notify, token.user_data()))
    }
}
