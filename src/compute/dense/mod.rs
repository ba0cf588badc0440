//! The dense solvers, on nalgebra's matrices of doubles. lib/array/graph/operations.ts says what each result holds.

// The formulas read best with indices, which all follow from the matrix's own size. A task turns a panic into an error.
#![allow(clippy::indexing_slicing)]

mod elimination;
mod orthogonal;

use nalgebra::{ComplexField, DMatrix};

use super::threads::{Part, part_count, run_all};
use crate::cl::error::{Result, range_error};

/// A real or a complex double.
pub trait Number: ComplexField<RealField = f64> + Copy {}
impl<T: ComplexField<RealField = f64> + Copy> Number for T {}

#[derive(Clone, Copy, PartialEq)]
pub enum Solver {
    Lu,
    Cholesky,
    /// The matrices have a triangle and then the columns to solve for.
    Substitute {
        is_lower: bool,
    },
    Qr {
        has_vectors: bool,
    },
    Eigh {
        has_vectors: bool,
    },
}

/// No solver has more copies of its matrix than this at one time.
const MOST_COPIES: usize = 4;

/// The parts of the result, whose elements follow each other row by row.
fn parts_of<T: Number>(solver: Solver, matrix: DMatrix<T>) -> Result<Vec<DMatrix<T>>> {
    Ok(match solver {
        Solver::Lu => vec![elimination::lu(matrix)],
        Solver::Cholesky => vec![elimination::cholesky(matrix)],
        Solver::Substitute { is_lower } => vec![elimination::solutions(matrix, is_lower)],
        Solver::Qr { has_vectors } => orthogonal::qr(matrix, has_vectors),
        Solver::Eigh { has_vectors } => orthogonal::eigh(&matrix, has_vectors)?,
    })
}

fn solve_one<T: Number>(solver: Solver, rows: usize, elements: &[T], out: &mut [T]) -> Result<()> {
    let parts = parts_of(solver, DMatrix::from_row_slice(rows, elements.len() / rows, elements))?;
    if parts.iter().map(DMatrix::len).sum::<usize>() != out.len() {
        return Err(range_error!("a solver's result does not fit its array"));
    }
    let mut places = out.iter_mut();
    for row in parts.iter().flat_map(DMatrix::row_iter) {
        for (element, place) in row.iter().zip(&mut places) {
            *place = *element;
        }
    }
    Ok(())
}

/// `elements` has `count` matrices of so many `rows`, in row-major order.
pub fn solve<T: Number>(
    solver: Solver,
    count: usize,
    rows: usize,
    elements: &[T],
    out: &mut [T],
) -> Result<()> {
    let size = elements.len() / count.max(1);
    let result_size = out.len() / count.max(1);
    if size == 0 || result_size == 0 || !size.is_multiple_of(rows) || size * count != elements.len() {
        return Err(range_error!("a solver's matrices do not fill their array"));
    }
    // nalgebra would abort the process if memory ran out.
    Vec::<T>::new()
        .try_reserve_exact(MOST_COPIES * size)
        .map_err(|_| range_error!("the host has no room to work on a matrix of {size} elements"))?;
    let share = count.div_ceil(part_count(elements.len().saturating_mul(16 + rows.min(size / rows))));
    let shares = elements.chunks(share * size).zip(out.chunks_mut(share * result_size));
    let parts = shares.map(|(matrices, results)| -> Part {
        let pairs = matrices.chunks(size).zip(results.chunks_mut(result_size));
        Box::new(move || {
            pairs.into_iter().try_for_each(|(matrix, result)| solve_one(solver, rows, matrix, result))
        })
    });
    run_all(parts.collect())
}
