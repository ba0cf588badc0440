//! LU, Cholesky and triangular systems. Each halves its matrix again and again, and so spends its time in nalgebra's product.
//!
//! nalgebra's own forms of these do not serve: its Cholesky accepts any complex matrix, its complex division overflows,
//! and its LU multiplies by the pivot's reciprocal, which hides even a row that repeats another.

use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut};

use super::Number;

/// Below so many rows or columns, a plain loop is quicker than a product.
const BLOCK: usize = 16;

/// LAPACK too chooses pivots by this measure. NaN wins, so that it spreads.
fn size_of<T: Number>(number: T) -> f64 {
    let size = number.real().abs() + number.imaginary().abs();
    if size.is_nan() { f64::INFINITY } else { size }
}

/// Scaling both numbers first keeps the square of a complex divisor in range.
fn over<T: Number>(dividend: T, divisor: T) -> T {
    if divisor.imaginary() == 0.0 {
        return dividend.unscale(divisor.real());
    }
    let scale = divisor.real().abs().max(divisor.imaginary().abs());
    dividend.unscale(scale) / divisor.unscale(scale)
}

fn subtract_product<T: Number>(mut target: DMatrixViewMut<T>, left: DMatrixView<T>, right: DMatrixView<T>) {
    if !target.is_empty() {
        target.gemm(-T::one(), &left, &right, T::one());
    }
}

/// Replaces `sides` by the solutions for the lower triangle of `triangle`.
fn substitute<T: Number>(triangle: DMatrixView<T>, is_unit: bool, mut sides: DMatrixViewMut<T>) {
    let side = triangle.nrows();
    if side > BLOCK {
        let half = side / 2;
        let (mut top, mut bottom) = sides.rows_range_pair_mut(..half, half..);
        substitute(triangle.view_range(..half, ..half), is_unit, top.as_view_mut());
        subtract_product(bottom.as_view_mut(), triangle.view_range(half.., ..half), top.as_view());
        return substitute(triangle.view_range(half.., half..), is_unit, bottom);
    }
    for mut column in sides.column_iter_mut() {
        for k in 0..side {
            let solved = if is_unit { column[k] } else { over(column[k], triangle[(k, k)]) };
            column[k] = solved;
            for row in k + 1..side {
                column[row] -= triangle[(row, k)] * solved;
            }
        }
    }
}

/// `system` has a triangle and then the columns to solve for.
pub fn solutions<T: Number>(mut system: DMatrix<T>, is_lower: bool) -> DMatrix<T> {
    let side = system.nrows();
    // Read backwards, an upper triangle is a lower one.
    let reverse_rows =
        |matrix: &mut DMatrix<T>| matrix.as_mut_slice().chunks_mut(side).for_each(<[T]>::reverse);
    if !is_lower {
        reverse_rows(&mut system);
        (0..side / 2).for_each(|column| system.swap_columns(column, side - 1 - column));
    }
    let (triangle, sides) = system.columns_range_pair_mut(..side, side..);
    substitute(triangle.as_view(), false, sides);
    if !is_lower {
        reverse_rows(&mut system);
    }
    system.remove_columns(0, side)
}

/// Applies the factored columns from `first` up to `middle` to those from there up to `end`.
fn eliminate<T: Number>(work: &mut DMatrix<T>, first: usize, middle: usize, end: usize) {
    let (done, mut rest) = work.columns_range_pair_mut(first..middle, middle..end);
    let (mut upper, below) = rest.rows_range_pair_mut(first..middle, middle..);
    substitute(done.view_range(first..middle, ..), true, upper.as_view_mut());
    subtract_product(below, done.view_range(middle.., ..), upper.as_view());
}

/// Factors the columns from `first` up to `end`. Whole rows are exchanged, and `exchanges` gets each step's other row.
fn factor_lu<T: Number>(work: &mut DMatrix<T>, first: usize, end: usize, exchanges: &mut Vec<usize>) {
    if end - first > 1 {
        let middle = first.midpoint(end);
        factor_lu(work, first, middle, exchanges);
        eliminate(work, first, middle, end);
        return factor_lu(work, middle, end, exchanges);
    }
    let larger = |best: usize, row: usize| {
        if size_of(work[(row, first)]) > size_of(work[(best, first)]) { row } else { best }
    };
    let chosen = (first + 1..work.nrows()).fold(first, larger);
    work.swap_rows(first, chosen);
    exchanges.push(chosen);
    let pivot = work[(first, first)];
    if !pivot.is_zero() {
        work.view_range_mut(first + 1.., first).apply(|element| *element = over(*element, pivot));
    }
}

pub fn lu<T: Number>(matrix: DMatrix<T>) -> DMatrix<T> {
    let (rows, columns) = matrix.shape();
    let steps = rows.min(columns);
    let number = |row: usize| T::from_real(row as f64);
    let mut work = matrix.resize_horizontally(columns + 2, T::zero());
    let mut exchanges = Vec::with_capacity(steps);
    (0..rows).for_each(|row| work[(row, columns + 1)] = number(row));
    factor_lu(&mut work, 0, steps, &mut exchanges);
    eliminate(&mut work, 0, steps, columns);
    for (step, other) in exchanges.into_iter().enumerate() {
        work[(step, columns)] = number(other);
    }
    work
}

/// Factors the columns from `first` up to `end`, from which all earlier ones have been subtracted.
fn factor_cholesky<T: Number>(work: &mut DMatrix<T>, first: usize, end: usize) {
    if end - first > 1 {
        let middle = first.midpoint(end);
        factor_cholesky(work, first, middle);
        let (done, mut rest) = work.columns_range_pair_mut(first..middle, middle..end);
        let adjoint = done.view_range(middle..end, ..).adjoint();
        subtract_product(rest.view_range_mut(middle.., ..), done.view_range(middle.., ..), adjoint.as_view());
        return factor_cholesky(work, middle, end);
    }
    let corner = work[(first, first)].real();
    let root = if corner > 0.0 { corner.sqrt() } else { f64::NAN };
    work.view_range_mut(first + 1.., first).apply(|element| *element = element.unscale(root));
    work[(first, first)] = T::from_real(root);
}

pub fn cholesky<T: Number>(mut matrix: DMatrix<T>) -> DMatrix<T> {
    let side = matrix.ncols();
    factor_cholesky(&mut matrix, 0, side);
    matrix
}
