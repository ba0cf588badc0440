//! How a caller follows and cancels launches that are under way.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use crate::cl::error::{Error, Result};
use crate::cl::host::span::{ReadTarget, Span};

const RUNNING: u8 = 0;
const CANCELLED: u8 = 1;
/// Results have begun to reach the caller's arrays, so it is too late to cancel.
const DELIVERING: u8 = 2;

#[derive(Default)]
pub struct Control {
    state: AtomicU8,
    /// The work-items that have ended, and those of the whole launch.
    pub done: AtomicU64,
    pub total: AtomicU64,
}

impl Control {
    /// Leaves the running state for `wanted`, and says whether that is the state now.
    fn enter(&self, wanted: u8) -> bool {
        let before = self.state.compare_exchange(RUNNING, wanted, Ordering::SeqCst, Ordering::SeqCst);
        before.is_ok() || before == Err(wanted)
    }

    /// Keeps the launches and pieces that have not started from running. Gives false if it is too late.
    pub fn cancel(&self) -> bool {
        self.enter(CANCELLED)
    }

    pub fn is_cancelled(&self) -> bool {
        self.state.load(Ordering::SeqCst) == CANCELLED
    }

    /// The same array, but it gets nothing once the launch is cancelled.
    pub fn guard(self: &Arc<Self>, target: Rc<dyn ReadTarget>) -> Rc<dyn ReadTarget> {
        Rc::new(Guarded { control: self.clone(), target })
    }
}

struct Guarded {
    control: Arc<Control>,
    target: Rc<dyn ReadTarget>,
}

impl ReadTarget for Guarded {
    unsafe fn span(&self) -> Result<Span<'_>> {
        if !self.control.enter(DELIVERING) {
            return Err(Error::Range("the run was cancelled".into()));
        }
        // SAFETY: the caller's promise.
        unsafe { self.target.span() }
    }
}
