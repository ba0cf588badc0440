//! Counts a context's memory against its `memoryLimit`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::heap::{self, Reservation};
use crate::cl::error::{Error, Result};

pub struct Budget {
    pub limit: Option<usize>,
    /// Whether the memory comes from the process's own heap, which may have limits too.
    uses_heap: bool,
    used: Arc<AtomicUsize>,
}

/// Bytes that count against a budget for as long as this lives.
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

impl Budget {
    pub fn new(limit: Option<usize>, uses_heap: bool) -> Self {
        Self { limit, uses_heap, used: Arc::default() }
    }

    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    pub fn check_room(&self, size: usize) -> Result<()> {
        match (self.limit, self.used()) {
            (Some(limit), used) if used.saturating_add(size) > limit => Err(Error::MemoryLimit(format!(
                "{size} more bytes would pass the context's memoryLimit of {limit} bytes; {used} are in use"
            ))),
            _ => Ok(()),
        }
    }

    pub fn charge(&self, size: usize) -> Result<Charge> {
        let heap = if self.uses_heap { heap::reserve(size)? } else { None };
        self.used.fetch_add(size, Ordering::Relaxed);
        Ok(Charge { used: self.used.clone(), size, _heap: heap })
    }
}
