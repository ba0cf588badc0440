//! Keeps the sub-buffers of one buffer until none of them is in use, for NVIDIA's driver.
//!
//! That driver (580) crashes in `clReleaseMemObject` once kernels have used sub-buffers that overlap in part, unless all
//! of them are released together and in the order of their creation. Garbage collection releases in any order.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use crate::cl::error::Result;
use crate::cl::owned::BufferHandle;
use crate::cl::sys::*;

/// The offset, the length and the flags of a sub-buffer.
type Key = (usize, usize, cl_mem_flags);

/// Each sub-buffer of a parent holds this, so the last one to go drops it.
#[derive(Default)]
pub struct Siblings {
    /// A vector drops its items from the first on.
    in_order: RefCell<Vec<Arc<BufferHandle>>>,
    positions: RefCell<HashMap<Key, usize>>,
}

impl Siblings {
    /// The handle for a part of the parent. Equal parts share one, so a loop that makes and drops them keeps few.
    pub fn handle_for(
        &self,
        key: Key,
        create: impl FnOnce() -> Result<Arc<BufferHandle>>,
    ) -> Result<Arc<BufferHandle>> {
        let mut in_order = self.in_order.borrow_mut();
        if let Some(handle) = self.positions.borrow().get(&key).and_then(|position| in_order.get(*position)) {
            return Ok(handle.clone());
        }
        let handle = create()?;
        self.positions.borrow_mut().insert(key, in_order.len());
        in_order.push(handle.clone());
        Ok(handle)
    }
}
