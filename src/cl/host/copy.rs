//! Copies host memory on several cores, since one cannot keep the bus busy.
//!
//! A transfer copies a piece every few hundred microseconds, and waking a thread takes a good part of that.
//! So the caller copies too, never waits for a helper to arrive, and helpers stay a moment for the next piece.

use std::hint::spin_loop;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::changes;

const MAX_THREADS: usize = 12;
const PARALLEL_FROM: usize = 1 << 20;
#[cfg(target_arch = "x86_64")]
const STREAMED_FROM: usize = 4 << 20;
const CHUNK: usize = 64 << 10;
const LINGER: Duration = Duration::from_micros(200);

/// A quarter of the cores is left to the driver and the application.
static HELPERS: Lazy<Option<rayon::ThreadPool>> = Lazy::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = (cores - cores / 4).min(MAX_THREADS) - 1;
    let builder = rayon::ThreadPoolBuilder::new().num_threads(helpers).thread_name(|_| "opencl-copy".into());
    (helpers > 0).then(|| builder.build().ok()).flatten()
});
static LATEST: Mutex<Option<Arc<Job>>> = Mutex::new(None);
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static AWAKE: AtomicUsize = AtomicUsize::new(0);

/// An earlier version of the source. Only the elements that differ from it are copied.
#[derive(Clone, Copy)]
struct Baseline {
    address: usize,
    width: usize,
}

struct Job {
    baseline: Option<Baseline>,
    from: usize,
    to: usize,
    length: usize,
    claimed: AtomicUsize,
    copied: AtomicUsize,
}

impl Job {
    /// Copies chunks until none is left. The addresses are valid while any is, since only `run` makes a job.
    fn work(&self) {
        loop {
            let start = self.claimed.fetch_add(CHUNK, SeqCst);
            let Some(size) =
                self.length.checked_sub(start).filter(|rest| *rest > 0).map(|rest| rest.min(CHUNK))
            else {
                return;
            };
            let (from, to) = ((self.from + start) as *const u8, (self.to + start) as *mut u8);
            if let Some(Baseline { address, width }) = self.baseline {
                // SAFETY: the promise of `run`'s caller, who does not return before every claimed chunk is copied.
                let [before, after] = [(address + start) as *const u8, from]
                    .map(|it| unsafe { std::slice::from_raw_parts(it, size) });
                // SAFETY: as above.
                unsafe { changes::store(before, after, to, width) };
            } else {
                // SAFETY: as above.
                unsafe { copy_chunk(from, to, size, self.length) };
            }
            self.copied.fetch_add(size, SeqCst);
        }
    }
}

/// A chunk of a `total` that no cache would hold is stored past the caches, which saves reading the target first.
///
/// # Safety
/// Both addresses have `size` bytes, which do not overlap.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused))]
unsafe fn copy_chunk(from: *const u8, to: *mut u8, size: usize, total: usize) {
    // SAFETY: the caller's promise, for a part of the chunk.
    let plain = |start, end: usize| unsafe {
        to.wrapping_add(start).copy_from_nonoverlapping(from.wrapping_add(start), end - start);
    };
    let mut done = 0;
    #[cfg(target_arch = "x86_64")]
    if total >= STREAMED_FROM && size >= 64 {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
        done = to.align_offset(64);
        plain(0, done);
        while done + 16 <= size {
            // SAFETY: 16 bytes within the chunk.
            let bytes = unsafe { _mm_loadu_si128(from.wrapping_add(done).cast()) };
            // SAFETY: as above, and aligned.
            unsafe { _mm_stream_si128(to.wrapping_add(done).cast(), bytes) };
            done += 16;
        }
        // SAFETY: every x86-64 processor has it. It makes the stores visible before the chunk counts as copied.
        unsafe { _mm_sfence() };
    }
    plain(done, size);
}

fn help() {
    let (mut seen, mut since) = (usize::MAX, Instant::now());
    while since.elapsed() < LINGER {
        let generation = GENERATION.load(SeqCst);
        if generation == seen {
            spin_loop();
        } else {
            let job = LATEST.lock().clone();
            job.inspect(|job| job.work());
            (seen, since) = (generation, Instant::now());
        }
    }
    AWAKE.fetch_sub(1, SeqCst);
}

/// # Safety
/// Both addresses have `length` bytes, which do not overlap.
pub unsafe fn copy(from: usize, to: usize, length: usize) {
    // SAFETY: the caller's promise.
    unsafe { run(None, from, to, length) }
}

/// Copies the elements of `width` bytes in which `from` differs from `before`.
///
/// # Safety
/// All three addresses have `length` bytes. Nothing writes to `before` and `from`, and `to` overlaps neither.
pub unsafe fn copy_changes(before: usize, from: usize, to: usize, length: usize, width: usize) {
    // SAFETY: the caller's promise.
    unsafe { run(Some(Baseline { address: before, width }), from, to, length) }
}

/// # Safety
/// The promise of `copy_changes` if there is a baseline, and otherwise that of `copy`.
unsafe fn run(baseline: Option<Baseline>, from: usize, to: usize, length: usize) {
    let job = Job { baseline, from, to, length, claimed: AtomicUsize::new(0), copied: AtomicUsize::new(0) };
    let Some(pool) = (length >= PARALLEL_FROM).then(|| HELPERS.as_ref()).flatten() else { return job.work() };
    let job = Arc::new(job);
    *LATEST.lock() = Some(job.clone());
    GENERATION.fetch_add(1, SeqCst);
    for _ in AWAKE.load(SeqCst)..pool.current_num_threads() {
        AWAKE.fetch_add(1, SeqCst);
        pool.spawn(help);
    }
    job.work();
    let start = Instant::now();
    while job.copied.load(SeqCst) < length {
        // A helper that takes longer has lost its core, and may need this one.
        if start.elapsed() < LINGER { spin_loop() } else { std::thread::yield_now() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_from_several_threads_at_once_arrive_whole() {
        std::thread::scope(|threads| {
            for length in [0, CHUNK + 1, PARALLEL_FROM - 1, PARALLEL_FROM, 5 * PARALLEL_FROM + 3] {
                threads.spawn(move || {
                    let (from, mut to): (Vec<u8>, _) =
                        ((0..length).map(|at| (at % 251) as u8).collect(), vec![0; length + 1]);
                    // SAFETY: two vectors of at least `length` bytes.
                    unsafe { copy(from.as_ptr() as usize, to.as_mut_ptr() as usize, length) };
                    assert!(to.pop() == Some(0) && to == from);
                });
            }
        });
    }
}
