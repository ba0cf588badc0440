//! Limits on the memory that a driver takes from the process's own heap.
//!
//! On Linux and macOS, Electron replaces `malloc` for the whole process with Chromium's allocator, which ends the
//! process instead of failing. A device that shares the host's memory may keep its buffers there, so what that
//! allocator cannot serve has to be refused before the driver asks for it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::cl::error::{Error, Result, range_error};

const GIB: usize = 1 << 30;
/// The allocator serves less than 2 GiB at once, and rounds an aligned request up to a power of two.
const LARGEST_ALLOCATION: usize = GIB;
/// The allocator has 16 GiB of addresses. The rest is left for the app, and for gaps between allocations.
const TOTAL: usize = 12 * GIB;
/// The allocator takes addresses in units of this size, and begins each with records of its own.
const SUPER_PAGE: usize = 2 << 20;

static IS_LIMITED: AtomicBool = AtomicBool::new(false);
static RESERVED: AtomicUsize = AtomicUsize::new(0);

/// Applies the limits from now on, in the whole process.
pub fn limit_for_electron() {
    // On Windows, a driver's library has an allocator of its own.
    IS_LIMITED.store(cfg!(unix), Ordering::Relaxed);
}

/// Addresses that count against the total for as long as this lives.
pub struct Reservation(usize);

impl Drop for Reservation {
    fn drop(&mut self) {
        RESERVED.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Fails if the heap cannot serve `size` bytes at once. `what` names the driver's allocation.
pub fn check_size(size: usize, what: &str) -> Result<()> {
    if size > LARGEST_ALLOCATION && IS_LIMITED.load(Ordering::Relaxed) {
        return Err(range_error!(
            "{size} bytes is more than Electron's limit of {LARGEST_ALLOCATION} bytes for {what}; use smaller parts"
        ));
    }
    Ok(())
}

/// The same for data that goes to the driver with new memory. NVIDIA's driver keeps a copy of it on the heap.
pub fn check_initial_data(size: usize) -> Result<()> {
    check_size(size, "the first contents of an image, or of a buffer that the host may not write")
}

/// Makes sure that the heap can hold one more allocation of `size` bytes. Gives `None` where it has no limits.
pub fn reserve(size: usize) -> Result<Option<Reservation>> {
    if !IS_LIMITED.load(Ordering::Relaxed) {
        return Ok(None);
    }
    check_size(size, "one allocation on a device that uses the host's memory")?;
    let rounded = size.next_power_of_two();
    let addresses = rounded + rounded.min(SUPER_PAGE);
    let reserved = RESERVED.fetch_add(addresses, Ordering::Relaxed);
    let reservation = Reservation(addresses);
    if reserved + addresses > TOTAL {
        return Err(Error::MemoryLimit(format!(
            "{size} more bytes would pass Electron's limit of {TOTAL} bytes for devices that use the host's memory; \
             {reserved} are in use, counting what its allocator adds to each allocation"
        )));
    }
    Ok(Some(reservation))
}
