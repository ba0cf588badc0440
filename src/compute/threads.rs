//! Spreads the parts of one operation over the host's cores.

use once_cell::sync::Lazy;
use rayon::prelude::*;

use crate::cl::error::{Result, range_error};

pub type Part<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

/// Waking a thread takes about as long as this many simple operations.
const LEAST_EFFORT_IN_PART: usize = 1 << 21;

/// Rayon gives the pool a thread for each core, unless `RAYON_NUM_THREADS` says otherwise.
static POOL: Lazy<Option<rayon::ThreadPool>> =
    Lazy::new(|| rayon::ThreadPoolBuilder::new().thread_name(|_| "opencl-compute".into()).build().ok());

/// Into how many parts to divide `effort` simple operations.
pub fn part_count(effort: usize) -> usize {
    match effort / LEAST_EFFORT_IN_PART {
        0 | 1 => 1,
        most => POOL.as_ref().map_or(1, |pool| pool.current_num_threads().min(most)),
    }
}

pub fn run_all(parts: Vec<Part>) -> Result<()> {
    match (parts.len() > 1).then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| parts.into_par_iter().try_for_each(|part| part())),
        None => parts.into_iter().try_for_each(|part| part()),
    }
}

/// A vector of `length` copies of `item`. An ordinary one would abort the process if memory ran out.
pub fn scratch<T: Clone>(length: usize, item: T) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let bytes = length.saturating_mul(size_of::<T>());
    items.try_reserve_exact(length).map_err(|_| range_error!("the host has no {bytes} bytes to work in"))?;
    items.resize(length, item);
    Ok(items)
}
