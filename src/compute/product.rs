//! Matrix products of floats and of doubles.

use super::threads::{Part, part_count, run_all};
use crate::cl::error::{Result, range_error};

/// The rows of a band are a multiple of this, which is the height of matrixmultiply's largest tile.
const TILE_ROWS: usize = 16;

#[rustfmt::skip]
type Gemm<T> = unsafe fn(
    usize, usize, usize,
    T, *const T, isize, isize,
    *const T, isize, isize,
    T, *mut T, isize, isize,
);

pub trait Real: Copy + Send + Sync + From<u8> {
    const GEMM: Gemm<Self>;
}

impl Real for f32 {
    const GEMM: Gemm<Self> = matrixmultiply::sgemm;
}

impl Real for f64 {
    const GEMM: Gemm<Self> = matrixmultiply::dgemm;
}

/// One factor of a batch of products. A line is a row of the left factor, or a column of the right one.
pub struct Factor<'a, T> {
    pub elements: &'a [T],
    /// Where each matrix of the batch begins.
    pub offsets: Vec<usize>,
    pub lines: usize,
    pub line_stride: isize,
    pub depth_stride: isize,
}

impl<T> Factor<'_, T> {
    /// Fails unless every element of every matrix lies within `elements`.
    fn check(&self, depth: usize) -> Result<()> {
        let reaches = [(self.lines, self.line_stride), (depth, self.depth_stride)]
            .map(|(count, stride)| (count as i128 - 1) * stride as i128);
        let before: i128 = reaches.iter().map(|reach| reach.min(&0)).sum();
        let after: i128 = reaches.iter().map(|reach| reach.max(&0)).sum();
        let fits = |&offset: &usize| {
            offset as i128 + before >= 0 && offset as i128 + after < self.elements.len() as i128
        };
        if self.lines > 0 && depth > 0 && self.offsets.iter().all(fits) {
            return Ok(());
        }
        Err(range_error!("a factor of a product reaches outside its array"))
    }

    /// The address of the first element of a line.
    fn start_of(&self, matrix: usize, line: usize) -> Result<*const T> {
        let offset = self.offsets.get(matrix).filter(|_| line < self.lines);
        let offset = offset.ok_or_else(|| range_error!("a product's result is larger than its factors"))?;
        Ok(self.elements.as_ptr().wrapping_add(*offset).wrapping_offset(line as isize * self.line_stride))
    }
}

/// Fills `out` with whole rows of results, from the batch's row number `first` on. Both factors have been checked.
fn multiply_rows<T: Real>(
    (left, right): (&Factor<T>, &Factor<T>),
    depth: usize,
    mut first: usize,
    mut out: &mut [T],
) -> Result<()> {
    let columns = right.lines;
    while out.len() >= columns {
        let (matrix, row) = (first / left.lines, first % left.lines);
        let rows = (left.lines - row).min(out.len() / columns);
        let (band, rest) = out.split_at_mut(rows * columns);
        let (a, b) = (left.start_of(matrix, row)?, right.start_of(matrix, 0)?);
        // SAFETY: these are lines of factors that `check` has passed, and `band` has room for all of their results.
        #[rustfmt::skip]
        unsafe {
            T::GEMM(
                rows, depth, columns,
                1.into(), a, left.line_stride, left.depth_stride,
                b, right.depth_stride, right.line_stride,
                0.into(), band.as_mut_ptr(), columns as isize, 1,
            );
        };
        (first, out) = (first + rows, rest);
    }
    Ok(())
}

/// `out` gets the rows of one product after another.
pub fn multiply<T: Real>(left: &Factor<T>, right: &Factor<T>, depth: usize, out: &mut [T]) -> Result<()> {
    left.check(depth)?;
    right.check(depth)?;
    let rows = out.len() / right.lines;
    let band_rows =
        rows.div_ceil(part_count(out.len().saturating_mul(depth) / 4)).next_multiple_of(TILE_ROWS);
    let bands = out.chunks_mut((band_rows * right.lines).max(1)).enumerate().map(|(number, band)| -> Part {
        Box::new(move || multiply_rows((left, right), depth, number * band_rows, band))
    });
    run_all(bands.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor(elements: &[f64], offset: usize, line_stride: isize, depth_stride: isize) -> Factor<'_, f64> {
        Factor { elements, offsets: vec![offset], lines: 2, line_stride, depth_stride }
    }

    #[test]
    fn strides_may_be_negative_but_never_leave_the_array() {
        let elements = [1.0, 2.0, 3.0, 4.0];
        let mut out = [0.0; 4];
        multiply(&factor(&elements, 2, -2, 1), &factor(&elements, 0, 1, 2), 2, &mut out).unwrap();
        assert_eq!(out.to_vec(), [15.0, 22.0, 7.0, 10.0]);
        for (offset, line_stride) in [(1, -2), (1, 2), (0, isize::MAX)] {
            let left = factor(&elements, offset, line_stride, 1);
            assert!(multiply(&left, &factor(&elements, 0, 1, 2), 2, &mut out).is_err());
        }
        assert!(
            multiply(&factor(&elements, 0, 2, 1), &factor(&elements, 0, 1, 2), 2, &mut [0.0; 6]).is_err()
        );
    }
}
