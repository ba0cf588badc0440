//! What a queue knows about the kernels that check their own indices, as those of lib/kernel/ do.
//!
//! Such a kernel writes its first failure into a record, which is its last argument. kernel/reports.rs reads that
//! record along with the next command that a caller waits for, so a launch itself costs no transfer.

use std::any::Any;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// The checks of one kernel.
pub struct Checks {
    /// The number by which the kernel signs the record.
    pub id: u32,
    /// The error message of each check, in the parts that stand around the index and the length.
    pub messages: Vec<Vec<String>>,
}

/// A record, and the kernels that may have written it.
pub type Suspects = (Rc<dyn Any>, Vec<Rc<Checks>>);

/// The launches of a queue whose record has not been read yet.
#[derive(Default)]
pub struct Unread {
    /// The record's `Memory`. That keeps its context alive and with it the queue, so the queue must not own it.
    record: RefCell<Option<Weak<dyn Any>>>,
    kernels: RefCell<Vec<Rc<Checks>>>,
}

impl Unread {
    pub fn set_record(&self, record: Weak<dyn Any>) {
        *self.record.borrow_mut() = Some(record);
    }

    pub fn add(&self, checks: &Rc<Checks>) {
        let mut kernels = self.kernels.borrow_mut();
        if !kernels.iter().rev().any(|known| Rc::ptr_eq(known, checks)) {
            kernels.push(checks.clone());
        }
    }

    /// `None` if no such kernel was launched. The kernels are forgotten only if `is_complete`.
    pub fn take(&self, is_complete: bool) -> Option<Suspects> {
        if self.kernels.borrow().is_empty() {
            return None;
        }
        let kernels = if is_complete { self.kernels.take() } else { self.kernels.borrow().clone() };
        Some((self.record.borrow().as_ref()?.upgrade()?, kernels))
    }
}
