//! Whether a context still works. A reset of the GPU ends its contexts for good, but drivers report that with the same
//! codes as a lack of memory. So after such an error, a tiny command that needs no new memory decides which it was.

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use opencl3::memory::Buffer;

use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::owned::{BufferHandle, ContextHandle, EventHandle, Owned, QueueHandle};
use crate::cl::status;
use crate::cl::sys::*;

/// Intel's status for a GPU that has hung, and NVIDIA's for a kernel that has crashed. These need no test.
const FATAL_STATUSES: [cl_int; 2] = [-777, -9999];
/// A busy device may take long over the test. Only a failure counts against it.
const PATIENCE: Duration = Duration::from_millis(50);
const NAP: Duration = Duration::from_micros(100);
/// A device that has ended no command for this long is tested, and again after each such time.
pub const SILENCE: Duration = Duration::from_secs(1);
/// The test copies one half of a buffer to the other.
const HALF: usize = 64;

/// Whether drivers are known to give this status after a reset, or it is a vendor's own.
fn may_mean_loss(status: cl_int) -> bool {
    matches!(
        status,
        ..-100
            | CL_DEVICE_NOT_AVAILABLE
            | CL_MEM_OBJECT_ALLOCATION_FAILURE
            | CL_OUT_OF_RESOURCES
            | CL_OUT_OF_HOST_MEMORY
            | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            | CL_INVALID_DEVICE
            | CL_INVALID_CONTEXT
            | CL_INVALID_COMMAND_QUEUE
            | CL_INVALID_EVENT
            | CL_INVALID_OPERATION
    )
}

/// The test of one device.
struct Test {
    queue: Arc<QueueHandle>,
    /// The last try, if that has not been seen to end.
    unfinished: RefCell<Option<EventHandle>>,
}

impl Test {
    /// Without a buffer, the command is only a marker. `look` wants that, since NVIDIA may block at a buffer's first use.
    fn begin(&self, buffer: Option<&BufferHandle>) -> Result<EventHandle> {
        let queue = &self.queue;
        let event = if let Some(buffer) = buffer {
            // SAFETY: both halves lie within the buffer, and the list of events is empty.
            call!(clEnqueueCopyBuffer, unsafe {
                queue.enqueue_copy_buffer(buffer, &mut buffer.as_target(), 0, HALF, HALF, &[])
            })
        } else {
            // SAFETY: the list of events is empty.
            call!(clEnqueueMarkerWithWaitList, unsafe { queue.enqueue_marker_with_wait_list(&[]) })
        };
        let event = Owned::new(event?, queue.clone());
        call!(clFlush, queue.flush()).map(|()| event)
    }

    /// With a `buffer`, the test makes the device work, and waits a moment for that.
    fn run(&self, buffer: Option<&BufferHandle>) -> Result<()> {
        if let Some(earlier) = self.unfinished.take() {
            let Some(outcome) = status::outcome_of(&earlier, false) else {
                self.unfinished.replace(Some(earlier));
                return call!(clFlush, self.queue.flush());
            };
            outcome?;
        }
        let (event, start) = (self.begin(buffer)?, Instant::now());
        loop {
            if let Some(outcome) = status::outcome_of(&event, false) {
                return outcome;
            }
            if buffer.is_none() || start.elapsed() > PATIENCE {
                self.unfinished.replace(Some(event));
                return Ok(());
            }
            std::thread::sleep(NAP);
        }
    }
}

pub struct Health {
    device_name: String,
    tests: Vec<Test>,
    buffer: BufferHandle,
    loss: Rc<OnceCell<Error>>,
    last_look: Cell<Instant>,
    on_loss: Box<dyn Fn()>,
}

impl Health {
    /// `queues` has one for each device, which nothing else uses. All that a test needs is made now, since there may be no
    /// memory for it when it is needed.
    pub fn new(
        context: &Arc<ContextHandle>,
        device_name: String,
        queues: Vec<Arc<QueueHandle>>,
        on_loss: impl Fn() + 'static,
    ) -> Result<Self> {
        // SAFETY: these flags take no host pointer.
        let buffer = call!(clCreateBuffer, unsafe {
            Buffer::create(context, CL_MEM_READ_WRITE, 2 * HALF, null_mut())
        })?;
        Ok(Self {
            device_name,
            tests: queues.into_iter().map(|queue| Test { queue, unfinished: RefCell::default() }).collect(),
            buffer: Owned::new(buffer, context.clone()),
            loss: Rc::default(),
            last_look: Cell::new(Instant::now()),
            on_loss: Box::new(on_loss),
        })
    }

    /// The error of all calls, if the context is known to be lost.
    pub fn loss(&self) -> Option<&Error> {
        self.loss.get()
    }

    /// Where the loss will be found, also after the context is gone.
    pub fn shared_loss(&self) -> Rc<OnceCell<Error>> {
        self.loss.clone()
    }

    pub fn check(&self) -> Result<()> {
        self.loss().cloned().map_or(Ok(()), Err)
    }

    /// Runs `work`, which calls the driver, unless the context is lost. Its error becomes the loss if it comes from one.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        work().map_err(|error| self.judge(error))
    }

    /// The loss if the context turns out to be lost, and otherwise `error` itself.
    pub fn judge(&self, error: Error) -> Error {
        let suspect = error.status().filter(|status| self.loss().is_none() && may_mean_loss(*status));
        if suspect.is_some_and(|status| FATAL_STATUSES.contains(&status) || self.failure_of_tests().is_some())
        {
            self.declare_loss(&error);
        }
        self.loss().cloned().unwrap_or(error)
    }

    /// Tests the context although no call has failed.
    pub fn examine(&self) {
        if let Some(error) = self.loss().is_none().then(|| self.failure_of_tests()).flatten() {
            self.declare_loss(&error);
        }
    }

    /// Called while the device is silent. After a reset, a driver may leave its events unfinished for ever.
    pub(super) fn look_if_due(&self) {
        if self.last_look.get().elapsed() > SILENCE {
            self.last_look.set(Instant::now());
            self.look();
        }
    }

    /// A cheaper form of `examine`, which waits for nothing unless a call fails.
    pub(super) fn look(&self) {
        if self.loss().is_none() && self.tests.iter().any(|test| test.run(None).is_err()) {
            self.examine();
        }
    }

    /// A context counts as lost if a test fails twice, and not for lack of memory.
    fn failure_of_tests(&self) -> Option<Error> {
        let lacks_memory = |error: &Error| {
            matches!(error.status(), Some(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY))
        };
        let failure_of =
            |test: &Test| test.run(Some(&self.buffer)).err().filter(|error| !lacks_memory(error));
        self.tests.iter().find_map(|test| failure_of(test).and_then(|_| failure_of(test)))
    }

    fn declare_loss(&self, cause: &Error) {
        let (call, status) = match *cause {
            Error::Driver { call, status, .. } | Error::Build { call, status, .. } => (call, status),
            _ => ("clFlush", CL_INVALID_CONTEXT),
        };
        self.loss.get_or_init(|| Error::DeviceLost { device: self.device_name.clone(), call, status });
        (self.on_loss)();
    }
}
