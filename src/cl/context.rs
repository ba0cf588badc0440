//! Contexts: their devices, the driver's notifications and the memory limit.

use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::background::Signal;
use super::callback::{self, Report, Token};
use super::device::Device;
use super::driver::{Serialized, create};
use super::error::{Error, Result, range_error, type_error};
use super::exec::{Queue, QueueOptions, Tracer};
use super::handle::{Handle, Kind};
use super::host_heap::{self, Reservation};
use super::info::Capable;
use super::platform::Described;
use super::program::ProgramCache;
use super::signals;
use super::sys::*;
use super::transfer::Pool;

const MAX_NOTIFICATIONS: usize = 100;

#[derive(Clone)]
pub struct Notification {
    /// Counts up from 1 in each context.
    pub number: u64,
    pub message: String,
    pub data: Vec<u8>,
}

/// The latest notifications, and how many there have been.
#[derive(Default)]
pub struct Notifications(Mutex<(u64, VecDeque<Notification>)>);

impl Notifications {
    fn push(&self, message: String, data: Vec<u8>) {
        let (count, kept) = &mut *self.0.lock();
        *count += 1;
        if kept.len() == MAX_NOTIFICATIONS {
            kept.pop_front();
        }
        kept.push_back(Notification { number: *count, message, data });
    }

    pub fn count(&self) -> u64 {
        self.0.lock().0
    }

    pub fn after(&self, number: u64) -> Vec<Notification> {
        self.0.lock().1.iter().filter(|it| it.number > number).cloned().collect()
    }
}

/// Bytes that count against a context's limit for as long as this lives.
pub struct Charge {
    used: Arc<AtomicUsize>,
    size: usize,
    _heap: Option<Reservation>,
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.used.fetch_sub(self.size, Ordering::Relaxed);
    }
}

pub struct Context {
    pub handle: Arc<Handle>,
    pub devices: Vec<Arc<Device>>,
    pub device: Arc<Device>,
    pub profiling: bool,
    pub memory_limit: Option<usize>,
    pub notifications: Arc<Notifications>,
    /// The number of the last notification that the user has cleared away.
    pub cleared: Cell<u64>,
    pub tracer: Rc<Tracer>,
    pub pool: Rc<Pool>,
    pub programs: ProgramCache,
    used: Arc<AtomicUsize>,
    /// Whether any of its devices keeps buffers in the host's memory.
    uses_host_memory: bool,
    service: OnceCell<Rc<Queue>>,
    queue: OnceCell<Rc<Queue>>,
}

impl Context {
    pub fn new(
        devices: Vec<Arc<Device>>,
        memory_limit: Option<usize>,
        profiling: bool,
        signal: Arc<Signal>,
    ) -> Result<Rc<Self>> {
        let device =
            devices.first().ok_or_else(|| range_error!("a context needs at least one device"))?.clone();
        let raw: Vec<_> = devices.iter().map(|it| it.handle.raw()).collect();
        let mut uses_host_memory = false;
        for (index, other) in devices.iter().enumerate() {
            uses_host_memory |= other.shares_host_memory()? || other.kind()? == "cpu";
            if !std::ptr::eq(other.platform, device.platform) {
                let (a, b) = (device.platform.name()?, other.platform.name()?);
                return Err(type_error!("a context's devices must be of one platform, got {a} and {b}"));
            }
            if raw.iter().take(index).any(|earlier| *earlier == other.handle.raw()) {
                return Err(type_error!("a context takes each device once, got {} twice", other.name()?));
            }
        }
        let notifications = Arc::new(Notifications::default());
        let heard = notifications.clone();
        let token = Token::new(move |report| {
            if let Report::Notification { message, data } = report {
                heard.push(message, data);
                signal.raise();
            }
        });
        let serialized = device.is_simulator()?.then(Serialized::new);
        let properties = [CL_CONTEXT_PLATFORM, device.platform.handle.address() as isize, 0];
        let (count, notify) = (raw.len() as cl_uint, Some(callback::on_notification as _));
        let made = signals::preserving(|| {
            create!(clCreateContext(properties.as_ptr(), count, raw.as_ptr(), notify, token.user_data()))
        })?;
        let handle =
            Arc::new(Handle::new(made, Kind::Context, Arc::new((devices.clone(), token, serialized))));
        Ok(Rc::new(Self {
            pool: Rc::new(Pool::new(handle.clone(), device.clone())),
            handle,
            devices,
            device,
            profiling,
            memory_limit,
            notifications,
            cleared: Cell::new(0),
            tracer: Rc::default(),
            programs: ProgramCache::default(),
            used: Arc::default(),
            uses_host_memory,
            service: OnceCell::new(),
            queue: OnceCell::new(),
        }))
    }

    fn lazy_queue(&self, cell: &OnceCell<Rc<Queue>>, options: &QueueOptions) -> Result<Rc<Queue>> {
        if let Some(queue) = cell.get() {
            return Ok(queue.clone());
        }
        let queue = Queue::new(self, self.device.clone(), options)?;
        Ok(cell.get_or_init(|| queue).clone())
    }

    pub fn default_queue(&self) -> Result<Rc<Queue>> {
        let properties = if self.profiling { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        self.lazy_queue(&self.queue, &QueueOptions { properties, ..QueueOptions::default() })
    }

    /// A queue that only prepares new memory, so that this never waits behind the user's commands.
    pub fn service_queue(&self) -> Result<Rc<Queue>> {
        self.lazy_queue(&self.service, &QueueOptions { service: true, ..QueueOptions::default() })
    }

    /// Fails with the name of the first device that lacks the feature.
    pub fn require(&self, feature: &str, has: impl Fn(&Device) -> Result<bool>) -> Result<()> {
        self.devices.iter().try_for_each(|device| device.require(has(device)?, feature))
    }

    pub fn require_version(&self, version: u32, feature: &str) -> Result<()> {
        self.require(feature, |device| Ok(device.version()? >= version))?;
        self.device.require_library(version, feature)
    }

    /// The smallest answer to a query among the devices.
    pub fn least(&self, code: cl_uint) -> Result<usize> {
        self.devices.iter().try_fold(usize::MAX, |least, device| Ok(least.min(device.number(code)? as usize)))
    }

    pub fn check_device(&self, device: &Arc<Device>) -> Result<()> {
        if self.devices.iter().any(|own| Arc::ptr_eq(own, device)) {
            return Ok(());
        }
        Err(type_error!("{} is not a device of this context", device.name()?))
    }

    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// Reserves `size` bytes for one allocation.
    pub fn charge(&self, size: usize) -> Result<Charge> {
        let used = self.used();
        if let Some(limit) = self.memory_limit.filter(|limit| used.saturating_add(size) > *limit) {
            return Err(Error::MemoryLimit(format!(
                "{size} more bytes would pass the context's memoryLimit of {limit} bytes; {used} are in use"
            )));
        }
        let largest = self.least(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
        if size > largest {
            let name = self.device.name()?;
            return Err(range_error!(
                "{size} bytes is more than {name} allocates at once: maxMemAllocSize is {largest}"
            ));
        }
        let heap = if self.uses_host_memory { host_heap::reserve(size)? } else { None };
        self.used.fetch_add(size, Ordering::Relaxed);
        Ok(Charge { used: self.used.clone(), size, _heap: heap })
    }
}
