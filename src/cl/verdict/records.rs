//! The records in which kernels that check their own indices, as those of lib/kernel/ do, write their first failure.
//!
//! Each launch gets a slot of its own in a page of records. The slots are read in batches, so a launch costs no transfer.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use opencl3::memory::Buffer;

use crate::cl::driver::call;
use crate::cl::error::{Error, Result};
use crate::cl::host::span::Span;
use crate::cl::owned::{BufferHandle, ContextHandle, EventHandle, KeepAlive, Owned, QueueHandle};
use crate::cl::raw::{self, AnyMemory};
use crate::cl::status;
use crate::cl::sys::*;

/// A record holds the check, the kernel's id, the index and the length, as `report_failure` in
/// lib/compiler/helpers/checks.ts writes them.
const RECORD_BYTES: usize = 24;
const SLOTS: usize = 512;
/// With this many pages, a loop whose device keeps up with it needs no new ones.
const KEPT_PAGES: usize = 5;
/// A page fits the smallest slot of staging memory.
pub const PAGE_BYTES: usize = SLOTS * RECORD_BYTES;

/// The checks of one kernel.
pub struct Checks {
    /// The number by which the kernel signs a record.
    pub id: u32,
    /// The error message of each check, in the parts that stand around the index and the length.
    pub messages: Vec<Vec<String>>,
}

/// The two lowest bits of the check's number say what the bits of the index are.
fn show_index(check: u32, bits: i64) -> String {
    let text = match check % 4 {
        0 => bits.to_string(),
        1 => f32::from_bits(bits as u32).to_string(),
        _ => f64::from_bits(bits as u64).to_string(),
    };
    text.replace("inf", "Infinity")
}

impl Checks {
    fn error_in(&self, record: &[u8]) -> Option<Error> {
        let long = |start: usize| Some(i64::from_ne_bytes(*record.get(start..)?.first_chunk()?));
        let check = Some(u32::from_ne_bytes(*record.first_chunk()?)).filter(|check| *check != 0)?;
        let numbers = [show_index(check, long(8)?), long(16)?.to_string()];
        let parts = (check as usize / 4).checked_sub(1).and_then(|index| self.messages.get(index));
        let Some((first, others)) = parts.and_then(|parts| parts.split_first()) else {
            return Some(Error::Internal("a kernel has reported a check that it does not have".into()));
        };
        let fill_in = |text, (number, part): (&String, &String)| text + number.as_str() + part.as_str();
        Some(Error::Range(numbers.iter().zip(others).fold(first.clone(), fill_in)))
    }
}

/// Host memory of `PAGE_BYTES` that stays where it is, into which a page is read.
pub trait Mirror: Send + Sync {
    fn span(&self) -> Span<'_>;
}

pub struct Page {
    /// A number that no other page has had.
    pub id: u64,
    pub buffer: Arc<BufferHandle>,
    /// Whether a slot may be other than zero. Such a page is not used again.
    is_dirty: Cell<bool>,
    /// All unfinished batches of the page share one mirror, so that many reads need little pinned memory.
    mirror: RefCell<Option<Weak<dyn Mirror>>>,
}

impl Page {
    fn new(context: &Arc<ContextHandle>) -> Result<Rc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut zeros = vec![0u8; PAGE_BYTES];
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        // SAFETY: the vector has that size, and the driver copies it before it returns.
        let buffer = call!(clCreateBuffer, unsafe {
            Buffer::create(context, flags, PAGE_BYTES, zeros.as_mut_ptr().cast())
        })?;
        Ok(Rc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            buffer: Arc::new(Owned::new(buffer, context.clone())),
            is_dirty: Cell::new(false),
            mirror: RefCell::default(),
        }))
    }
}

/// Neighbouring slots of a page that one command reads.
struct Batch {
    page: Rc<Page>,
    mirror: Arc<dyn Mirror>,
    start: usize,
    end: Cell<usize>,
    read: OnceCell<Result<Arc<EventHandle>>>,
    records: OnceCell<Result<Vec<u8>>>,
}

impl Batch {
    fn host(&self) -> Result<Span<'_>> {
        self.mirror.span().part(self.start * RECORD_BYTES, (self.end.get() - self.start) * RECORD_BYTES)
    }

    /// `None` until the read has ended.
    fn records(&self, is_due: bool) -> Option<&Result<Vec<u8>>> {
        if self.records.get().is_none() {
            let outcome = match self.read.get()? {
                Ok(event) => status::outcome_of(event, is_due)?,
                Err(error) => Err(error.clone()),
            };
            self.records.get_or_init(|| outcome.and_then(|()| self.host()).map(Span::to_vec));
        }
        self.records.get()
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let records = self.records.get().and_then(|records| records.as_ref().ok());
        let has_failure = |records: &Vec<u8>| records.iter().fold(0, |bits, byte| bits | byte) != 0;
        if self.end.get() > self.start && records.is_none_or(has_failure) {
            self.page.is_dirty.set(true);
        }
        // A read that is not known to have succeeded may still be writing to the mirror.
        if let (None, Some(Ok(event))) = (records, self.read.take()) {
            status::free_after(vec![(event, vec![Arc::new(self.mirror.clone()) as KeepAlive])], None);
        }
    }
}

/// The record of one launch.
pub struct Record {
    pub checks: Rc<Checks>,
    pub slot: usize,
    batch: Rc<Batch>,
}

impl Record {
    pub fn page(&self) -> &Page {
        &self.batch.page
    }

    /// Whether the page has to be read right after this record's launch.
    pub fn fills_page(&self) -> bool {
        self.slot + 1 == SLOTS
    }

    /// Whether the launch passed its checks, or `None` until that is known. `is_due` is as for `status::outcome_of`.
    pub fn outcome(&self, is_due: bool) -> Option<Result<()>> {
        let start = (self.slot - self.batch.start) * RECORD_BYTES;
        Some(match self.batch.records(is_due)? {
            Ok(records) => records.get(start..).and_then(|it| self.checks.error_in(it)).map_or(Ok(()), Err),
            Err(error) => Err(error.clone()),
        })
    }
}

/// The pages of one queue.
#[derive(Default)]
pub struct Records {
    /// The pages in the order of their use. The last is being filled.
    pages: VecDeque<Rc<Page>>,
    next_slot: usize,
    unread: Option<Rc<Batch>>,
}

impl Records {
    /// The record for the next launch. It stays free unless `commit` follows.
    pub fn reserve(
        &mut self,
        context: &Arc<ContextHandle>,
        checks: &Rc<Checks>,
        new_mirror: impl FnOnce() -> Result<Arc<dyn Mirror>>,
    ) -> Result<Record> {
        if let Some(batch) = &self.unread {
            return Ok(Record { checks: checks.clone(), slot: self.next_slot, batch: batch.clone() });
        }
        let page = self.page_with_room(context)?;
        let shared = page.mirror.borrow().as_ref().and_then(Weak::upgrade);
        let mirror = shared.map_or_else(new_mirror, Ok)?;
        page.mirror.replace(Some(Arc::downgrade(&mirror)));
        let (read, records) = Default::default();
        let slot = self.next_slot;
        let batch = Rc::new(Batch { page, mirror, start: slot, end: Cell::new(slot), read, records });
        self.unread = Some(batch.clone());
        Ok(Record { checks: checks.clone(), slot, batch })
    }

    fn page_with_room(&mut self, context: &Arc<ContextHandle>) -> Result<Rc<Page>> {
        if let Some(page) = self.pages.back().filter(|_| self.next_slot < SLOTS) {
            return Ok(page.clone());
        }
        // A page that no batch holds any more has been read to its end.
        let finished = self.pages.iter().take_while(|page| Rc::strong_count(page) == 1).count();
        let clean = self.pages.iter().take(finished).position(|page| !page.is_dirty.get());
        let spare = self.pages.drain(..clean.map_or(finished, |index| index + 1)).next_back();
        let page = spare.filter(|_| clean.is_some()).map_or_else(|| Page::new(context), Ok)?;
        self.pages.push_back(page.clone());
        self.next_slot = 0;
        Ok(page)
    }

    /// Notes that the driver has accepted the launch for which a record was just reserved. A record from other pages than
    /// these is left alone.
    pub fn commit(&mut self, record: &Record) {
        if self.unread.as_ref().is_some_and(|batch| Rc::ptr_eq(batch, &record.batch)) {
            self.next_slot = record.slot + 1;
            record.batch.end.set(self.next_slot);
        }
    }

    pub fn is_page_full(&self) -> bool {
        self.next_slot == SLOTS
    }

    /// Enqueues the read of the unread records, if there are any, and gives its event. If the driver refuses the read,
    /// their launches count as failed. `after` is the event of the last launch, for a queue that is out of order.
    pub fn read(
        &mut self,
        queue: &Arc<QueueHandle>,
        after: Option<&EventHandle>,
    ) -> Option<Arc<EventHandle>> {
        let batch = self.unread.take().filter(|batch| batch.end.get() > batch.start)?;
        let waits = after.map(|event| event.get());
        let enqueue = || {
            let host = batch.host()?;
            let buffer = AnyMemory::of(&**batch.page.buffer);
            let bytes = (batch.start * RECORD_BYTES, host.len());
            // SAFETY: the batch keeps its mirror alive until the read has ended, and `after` is borrowed.
            let event = unsafe {
                raw::enqueue_transfer(
                    queue,
                    buffer,
                    true,
                    CL_FALSE,
                    bytes,
                    host.start().cast(),
                    waits.as_slice(),
                )
            }?;
            // Another thread may have to wait for the event, which needs its queue.
            Ok(Arc::new(Owned::new(event, queue.clone())))
        };
        batch.read.get_or_init(enqueue).clone().ok()
    }

    /// Frees the pages that a burst of launches has left behind.
    pub fn trim(&mut self) {
        self.pages.drain(..self.pages.len().saturating_sub(KEPT_PAGES));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_is_shown_as_javascript_would() {
        assert_eq!(show_index(4, -3), "-3");
        assert_eq!(show_index(5, 2.5f32.to_bits().into()), "2.5");
        assert_eq!(show_index(6, f64::NEG_INFINITY.to_bits() as i64), "-Infinity");
    }
}
