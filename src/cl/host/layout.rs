//! How a box of bytes, with rows and slices, lies in linear memory.

use crate::cl::error::{Result, range_error};

/// Where a box starts in a run of bytes, and the bytes from row to row and from slice to slice.
#[derive(Clone, Copy)]
pub struct Layout {
    pub start: usize,
    pub row: usize,
    pub slice: usize,
}

impl Layout {
    /// The layout of a box of `sides` (bytes, rows, slices) with no gaps.
    pub fn packed([row, rows, _]: [usize; 3]) -> Self {
        Self { start: 0, row, slice: row * rows }
    }

    /// The layout of a box of `sides` at `origin`. A missing pitch is that of a packed box.
    pub fn new(
        origin: [usize; 3],
        sides: [usize; 3],
        row: Option<usize>,
        slice: Option<usize>,
    ) -> Result<Self> {
        let row = row.unwrap_or(sides[0]);
        let slice = slice.unwrap_or(row.saturating_mul(sides[1]));
        if row < sides[0] || slice < row.saturating_mul(sides[1]) || (row > 0 && !slice.is_multiple_of(row)) {
            return Err(range_error!(
                "a row pitch must hold a row of the region, and a slice pitch a whole number of rows, enough for it"
            ));
        }
        let layout = Self { start: 0, row, slice };
        Ok(Self { start: layout.offset(origin), ..layout })
    }

    pub fn offset(self, [x, y, z]: [usize; 3]) -> usize {
        self.start
            .saturating_add(x)
            .saturating_add(y.saturating_mul(self.row))
            .saturating_add(z.saturating_mul(self.slice))
    }

    /// The byte after the last one of a box of `sides`.
    pub fn end(self, [x, y, z]: [usize; 3]) -> usize {
        if x == 0 || y == 0 || z == 0 { 0 } else { self.offset([x, y - 1, z - 1]) }
    }

    pub fn is_packed(self, [x, y, z]: [usize; 3]) -> bool {
        (y == 1 || self.row == x) && (z == 1 || self.slice == x * y)
    }

    /// The start and length of each unbroken run of a box of `sides`, in order.
    pub fn runs(self, sides: [usize; 3]) -> impl Iterator<Item = (usize, usize)> {
        let [x, y, z] = if self.is_packed(sides) { [sides.iter().product(), 1, 1] } else { sides };
        (0..y * z).map(move |index| (self.offset([0, index % y, index / y]), x))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_box_is_one_run_and_a_padded_one_has_a_run_a_row() {
        let runs = |layout: Layout| layout.runs([4, 2, 2]).collect::<Vec<_>>();
        assert_eq!(runs(Layout::new([0; 3], [4, 2, 2], None, None).unwrap()), [(0, 16)]);
        let padded = Layout::new([1, 1, 0], [4, 2, 2], Some(6), Some(18)).unwrap();
        assert_eq!(runs(padded), [(7, 4), (13, 4), (25, 4), (31, 4)]);
        assert_eq!(padded.end([4, 2, 2]), 35);
    }

    #[test]
    fn huge_pitches_do_not_wrap_round() {
        let layout = Layout::new([0, 1 << 52, 0], [1, 1, 1], Some(1 << 52), None).unwrap();
        assert_eq!(layout.end([1, 1, 1]), usize::MAX);
    }
}
