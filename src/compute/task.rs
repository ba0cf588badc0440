//! Work that runs once, on whichever thread comes to it first.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::cl::error::{Error, Result, guard};

pub type Work = Box<dyn FnOnce() -> Result<()> + Send>;

struct State {
    work: Option<Work>,
    outcome: Result<()>,
}

#[derive(Clone)]
pub struct Task(Arc<Mutex<State>>);

impl Task {
    pub fn new(work: Work) -> Self {
        let outcome = Err(Error::Internal("a task was withdrawn before it ran".into()));
        Self(Arc::new(Mutex::new(State { work: Some(work), outcome })))
    }

    /// Does the work, or waits for the thread that is doing it.
    pub fn finish(&self) -> Result<()> {
        let mut state = self.0.lock();
        if let Some(work) = state.work.take() {
            state.outcome = guard(work);
        }
        state.outcome.clone()
    }

    /// Once this returns, the work is not running and never will, so the memory that it borrows may be freed.
    pub fn withdraw(&self) {
        self.0.lock().work = None;
    }
}
