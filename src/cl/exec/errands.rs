//! Commands that another thread feeds to a queue bit by bit. The scheduler holds such a command until its thread is done.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::cl::error::{Result, guard};
use crate::cl::threads::background::{self, Busy, Signal};

/// What the thread and the queue know of each other.
#[derive(Default)]
pub struct Flags {
    is_done: AtomicBool,
    is_abandoned: AtomicBool,
}

impl Flags {
    /// Whether nobody wants the result any more. The thread should then end soon.
    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Ordering::SeqCst)
    }
}

/// The held command's end of an errand. Dropping it abandons the errand.
pub struct Errand<T> {
    flags: Arc<Flags>,
    result: Arc<Mutex<Option<Result<T>>>>,
}

impl<T> Errand<T> {
    pub fn take_result(&self) -> Option<Result<T>> {
        self.result.lock().take()
    }
}

impl<T> Drop for Errand<T> {
    fn drop(&mut self) {
        self.flags.is_abandoned.store(true, Ordering::SeqCst);
    }
}

/// The errands of one queue whose end the scheduler has not noticed yet.
#[derive(Default)]
pub struct Errands(RefCell<Vec<Arc<Flags>>>);

impl Errands {
    pub fn start<T: Send + 'static>(
        &self,
        signal: &Arc<Signal>,
        work: impl FnOnce(&Flags) -> Result<T> + Send + 'static,
    ) -> Result<Errand<T>> {
        let errand = Errand { flags: Arc::default(), result: Arc::default() };
        let (flags, result, signal, busy) =
            (errand.flags.clone(), errand.result.clone(), signal.clone(), Busy::new());
        background::spawn(move || {
            let outcome = guard(|| work(&flags));
            *result.lock() = Some(outcome);
            drop((result, busy));
            flags.is_done.store(true, Ordering::SeqCst);
            signal.raise();
        })?;
        self.0.borrow_mut().push(errand.flags.clone());
        Ok(errand)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// Forgets the errands that have ended, and says whether there were any.
    pub(super) fn sweep(&self) -> bool {
        let mut all = self.0.borrow_mut();
        let count = all.len();
        all.retain(|flags| !flags.is_done.load(Ordering::SeqCst));
        all.len() < count
    }

    /// Forgets all errands, whose threads may be stuck in a driver that has lost its device.
    pub(super) fn clear(&self) {
        self.0.take();
    }
}
