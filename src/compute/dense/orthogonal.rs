//! QR factors and eigenvalues. The matrices' largest elements are near 1.
//!
//! nalgebra 0.34's singular value decomposition is wrong for some matrices of deficient rank, such as one of ones. So
//! lib/linalg finds singular values as eigenvalues.

use nalgebra::DMatrix;

use super::Number;
use crate::cl::error::{Result, range_error};

/// Each value takes two or three steps of the iteration, so this only bounds the loop.
const MOST_STEPS_FOR_VALUE: usize = 30;

/// R, and perhaps Q.
pub fn qr<T: Number>(matrix: DMatrix<T>, has_vectors: bool) -> Vec<DMatrix<T>> {
    let factors = matrix.qr();
    [Some(factors.r()), has_vectors.then(|| factors.q())].into_iter().flatten().collect()
}

/// A row of the ascending values, and perhaps the vectors.
pub fn eigh<T: Number>(matrix: &DMatrix<T>, has_vectors: bool) -> Result<Vec<DMatrix<T>>> {
    let side = matrix.nrows();
    let shifted_by = |shift: f64| {
        let mut own = matrix.clone();
        (0..side).for_each(|k| own[(k, k)] += T::from_real(shift));
        Some((own.try_symmetric_eigen(f64::EPSILON, MOST_STEPS_FOR_VALUE * side)?, shift))
    };
    // The iteration stalls on a block whose squares underflow. Beside a large diagonal, such a block is negligible.
    let solved = shifted_by(0.0).or_else(|| shifted_by(2.0 * matrix.norm()));
    let (system, shift) = solved.ok_or_else(|| range_error!("the eigenvalues did not converge"))?;
    let mut pairs: Vec<(f64, usize)> = system.eigenvalues.iter().copied().zip(0..).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let values = DMatrix::from_iterator(1, side, pairs.iter().map(|pair| T::from_real(pair.0 - shift)));
    let vectors = has_vectors.then(|| system.eigenvectors.select_columns(pairs.iter().map(|pair| &pair.1)));
    Ok([Some(values), vectors].into_iter().flatten().collect())
}
