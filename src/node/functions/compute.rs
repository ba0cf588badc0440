//! The tasks by which arrays on the host have `compute` work on their memory.
//!
//! Here alone, another thread has a pointer into JavaScript's memory while JavaScript runs. Three things make that
//! sound. The arrays are private to lib/host, so no user can detach or shrink them. Its queue runs one job at a time, so
//! nothing else reads or writes them. And a `Loan` outlasts the work, also when a worker is terminated.

use std::cell::RefCell;
use std::rc::Rc;

use nalgebra::Complex;
use napi::Env;
use napi::bindgen_prelude::{External, PromiseRaw, ToNapiValue};
use napi_derive::napi;

use crate::cl::element::Element;
use crate::cl::error::{Result, range_error};
use crate::cl::threads::background::Job;
use crate::compute::dense::{self, Solver};
use crate::compute::product::{self, Factor, Real};
use crate::compute::task::{Task, Work};
use crate::compute::{sort, transform};
use crate::node::convert::host_data::HostData;
use crate::node::runtime::promise;
use crate::node::runtime::reference::Reference;
use crate::node::runtime::state::Js;

/// A task, and the arrays that it works on.
pub struct Loan {
    task: Task,
    arrays: RefCell<Vec<Reference>>,
}

impl Loan {
    fn end(&self) {
        self.task.withdraw();
        self.arrays.take();
    }
}

/// Ends a loan when the promise of its task settles, or when the environment closes before that.
struct Ending(Rc<Loan>);

impl Drop for Ending {
    fn drop(&mut self) {
        self.0.end();
    }
}

type LoanRef<'js> = &'js External<Rc<Loan>>;

/// The elements of an array, for work that `lend` is given along with that array.
///
/// # Safety
/// The caller passes `data` to `lend`, and uses the result only in the work that it passes there.
unsafe fn elements_of<T>(data: HostData) -> Result<*mut [T]> {
    // SAFETY: no JavaScript can reach the array while it is lent, as the top of this file explains.
    let span = unsafe { data.span() }?;
    let start = span.start().cast::<T>();
    if span.len() == 0 || !start.is_aligned() {
        return Err(range_error!("a task needs arrays that are aligned, and not empty"));
    }
    Ok(std::ptr::slice_from_raw_parts_mut(start, span.len() / size_of::<T>()))
}

/// # Safety
/// As for `elements_of`, with `data` among the sources.
unsafe fn source<T>(data: HostData) -> Result<&'static [T]> {
    // SAFETY: the caller's promise.
    let elements = unsafe { elements_of(data) }?;
    // SAFETY: `lend` refuses a target that overlaps a source.
    Ok(unsafe { &*elements })
}

/// # Safety
/// As for `elements_of`, with `data` as the target.
unsafe fn target<T>(data: HostData) -> Result<&'static mut [T]> {
    // SAFETY: the caller's promise.
    let elements = unsafe { elements_of(data) }?;
    // SAFETY: `lend` refuses a target that overlaps a source.
    Ok(unsafe { &mut *elements })
}

/// `prepare` is called only once the target is known to lie apart from the sources.
fn lend(
    sources: &[HostData],
    out: HostData,
    prepare: impl FnOnce() -> Result<Work>,
) -> Result<External<Rc<Loan>>> {
    let written = out.addresses()?;
    let mut arrays = vec![Reference::strong(out.value.object())?];
    for source in sources {
        let read = source.addresses()?;
        if read.start < written.end && written.start < read.end {
            return Err(range_error!("a task's result overlaps its source"));
        }
        arrays.push(Reference::strong(source.value.object())?);
    }
    Ok(External::new(Rc::new(Loan { task: Task::new(prepare()?), arrays: arrays.into() })))
}

/// Where a factor's matrices lie in its array. A line is a row of the left factor, or a column of the right one.
#[napi(object, object_to_js = false, namespace = "internal")]
pub struct FactorLayout {
    pub offsets: Vec<u32>,
    pub lines: u32,
    pub line_stride: i64,
    pub depth_stride: i64,
}

/// # Safety
/// As for `elements_of`, with the factors' arrays as the sources and `out` as the target.
unsafe fn product_of<T: Real + 'static>(
    factors: [(HostData, FactorLayout); 2],
    depth: usize,
    out: HostData,
) -> Result<Work> {
    let [left, right] = factors.map(|(data, FactorLayout { offsets, lines, line_stride, depth_stride })| {
        let offsets = offsets.into_iter().map(|offset| offset as usize).collect();
        let (lines, line_stride, depth_stride) =
            (lines as usize, line_stride as isize, depth_stride as isize);
        // SAFETY: the caller's promise.
        unsafe { source::<T>(data) }.map(|elements| Factor {
            elements,
            offsets,
            lines,
            line_stride,
            depth_stride,
        })
    });
    // SAFETY: the caller's promise.
    let (left, right, out) = (left?, right?, unsafe { target::<T>(out) }?);
    Ok(Box::new(move || product::multiply(&left, &right, depth, out)))
}

/// A task that multiplies a batch of matrices of floats or doubles.
#[napi(catch_unwind, namespace = "internal", ts_return_type = "object")]
pub fn product_task(
    left: HostData,
    left_layout: FactorLayout,
    right: HostData,
    right_layout: FactorLayout,
    depth: u32,
    out: HostData,
) -> Result<External<Rc<Loan>>> {
    let prepare = if out.element == Element::Double { product_of::<f64> } else { product_of::<f32> };
    let factors = [(left, left_layout), (right, right_layout)];
    // SAFETY: the same arrays are lent.
    lend(&[left, right], out, || unsafe { prepare(factors, depth as usize, out) })
}

/// A task that transforms `[outer, length, inner]` complex numbers along the middle axis, and keeps `kept` frequencies.
#[napi(catch_unwind, namespace = "internal", ts_return_type = "object")]
pub fn transform_task(
    data: HostData,
    length: u32,
    inner: u32,
    kept: u32,
    is_inverse: bool,
    out: HostData,
) -> Result<External<Rc<Loan>>> {
    let lines =
        transform::Lines { length: length as usize, inner: inner as usize, kept: kept as usize, is_inverse };
    macro_rules! prepare {
        ($part:ty) => {{
            // SAFETY: the same array is lent.
            let data = unsafe { source(data) }?;
            // SAFETY: the same array is lent.
            let out = unsafe { target(out) }?;
            Ok(Box::new(move || transform::transform::<$part>(lines, data, out)))
        }};
    }
    lend(&[data], out, || if out.element == Element::Double { prepare!(f64) } else { prepare!(f32) })
}

/// A task that sorts rows of `width` elements. With `isHalf`, the data has the bits of 16-bit floats.
#[napi(catch_unwind, namespace = "internal", ts_return_type = "object")]
pub fn sort_task(
    data: HostData,
    is_half: bool,
    width: u32,
    gives_indices: bool,
    out: HostData,
) -> Result<External<Rc<Loan>>> {
    let element = if is_half { Element::Half } else { data.element };
    let rows = sort::Rows { element, width: width as usize, gives_indices };
    lend(&[data], out, || {
        // SAFETY: the same array is lent.
        let data = unsafe { source(data) }?;
        // SAFETY: the same array is lent.
        let out = unsafe { target(out) }?;
        Ok(Box::new(move || sort::sort(rows, data, out)))
    })
}

/// Matrices of doubles for a solver, which is named as its operation is. `option` is that operation's one parameter.
#[napi(object, object_to_js = false, namespace = "internal")]
pub struct SolverRequest {
    pub solver: String,
    pub option: bool,
    pub is_complex: bool,
    pub count: u32,
    pub rows: u32,
}

/// A task that runs a dense solver on each of some matrices.
#[napi(catch_unwind, namespace = "internal", ts_return_type = "object")]
pub fn solver_task(request: SolverRequest, data: HostData, out: HostData) -> Result<External<Rc<Loan>>> {
    let SolverRequest { solver, option, is_complex, count, rows } = request;
    let solver = match solver.as_str() {
        "lu" => Solver::Lu,
        "cholesky" => Solver::Cholesky,
        "substitute" => Solver::Substitute { is_lower: option },
        "qr" => Solver::Qr { has_vectors: option },
        "eigh" => Solver::Eigh { has_vectors: option },
        other => return Err(range_error!("there is no solver {other}")),
    };
    macro_rules! prepare {
        ($number:ty) => {{
            // SAFETY: the same array is lent.
            let data = unsafe { source(data) }?;
            // SAFETY: the same array is lent.
            let out = unsafe { target(out) }?;
            Ok(Box::new(move || dense::solve::<$number>(solver, count as usize, rows as usize, data, out)))
        }};
    }
    lend(&[data], out, || if is_complex { prepare!(Complex<f64>) } else { prepare!(f64) })
}

/// Starts a task on another thread. The promise resolves when it is over, and `finishTask` then tells how it went.
#[napi(catch_unwind, namespace = "internal", ts_args_type = "task: object")]
pub fn start_task<'js>(env: &'js Env, loan: LoanRef) -> Result<PromiseRaw<'js, ()>> {
    let (js, ending) = (Js::of(env)?, Ending(Rc::clone(loan)));
    let task = ending.0.task.clone();
    let job = Job::queued(&js.scheduler.signal, move || Ok(task.finish()))?;
    promise::of_job(js, job, None, move |env, _| {
        drop(ending);
        Ok(().into_unknown(env)?)
    })
}

/// Runs a task on this thread, or waits for the thread that has it. Throws if the task failed.
#[napi(catch_unwind, namespace = "internal", ts_args_type = "task: object")]
pub fn finish_task(loan: LoanRef) -> Result<()> {
    let outcome = loan.task.finish();
    loan.end();
    outcome
}
