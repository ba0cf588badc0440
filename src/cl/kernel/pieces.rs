//! Cuts the range of a launch into boxes of whole work-groups, and decides how large the next one should be.

use crate::cl::raw::NdRange;

/// The seconds that a piece should take.
const TARGET_TIME: f64 = 0.075;
/// A piece too small to fill a GPU takes hardly less time than one that fills it. So a piece is enlarged until it does, up to
/// this many seconds, which is well within Windows' 2.
const LONGEST_TO_FILL: f64 = 0.6;
const MOST_GROWTH: f64 = 4.0;
/// The work-items that a GPU's compute unit needs to be of use, and those that it can hold at once.
const LEAST_PER_UNIT: usize = 256;
const MOST_PER_UNIT: usize = 2048;
/// Where the cost depends on the data, a cheap part of the range says little about the next, as in a fractal. While the
/// whole looks quick, a piece is therefore at most `CAUTIOUS_SHARE` of it, or `TRUSTING_SHARE` if the last launch was quick.
pub const CAUTIOUS_SHARE: f64 = 1.0 / 256.0;
pub const TRUSTING_SHARE: f64 = 1.0 / 32.0;
/// The share grows by this for each second that the whole would take.
const SHARE_PER_SECOND: f64 = 0.04;

/// What the size of a piece depends on, beside the time.
#[derive(Clone, Copy)]
pub struct Hardware {
    pub compute_units: usize,
    pub is_cpu: bool,
    /// The largest group that the kernel allows.
    pub group_size: usize,
}

pub fn items_in(sizes: [usize; 3]) -> f64 {
    sizes.iter().map(|size| *size as f64).product()
}

/// PoCL compiles a kernel again for each size of group, so all pieces get the same. Only the first axis is used, since a
/// CPU's vectors run along that.
fn group_for_cpu(global: [usize; 3], hardware: Hardware) -> [usize; 3] {
    let share = items_in(global) * CAUTIOUS_SHARE / hardware.compute_units as f64;
    let most = (share as usize).clamp(1, hardware.group_size.clamp(1, 1024));
    [(1..=most).rfind(|size| global[0].is_multiple_of(*size)).unwrap_or(1), 1, 1]
}

pub struct Cutter {
    whole: NdRange,
    hardware: Hardware,
    /// The largest share of the whole that a piece may be while the whole looks quick.
    share: f64,
    /// A piece consists of cells: work-groups, or where the driver chooses those, boxes that it can divide well.
    cell: [usize; 3],
    counts: [usize; 3],
    /// The first cell of the next piece, counted along the first axis first.
    next: usize,
}

impl Cutter {
    pub fn new(mut whole: NdRange, hardware: Hardware, share: f64) -> Self {
        if whole.local.is_none() && hardware.is_cpu {
            whole.local = Some(group_for_cpu(whole.global, hardware));
        }
        let cell = whole.local.unwrap_or(match whole.global {
            [_, 1, 1] => [256, 1, 1],
            [_, _, 1] => [32, 8, 1],
            _ => [16, 4, 4],
        });
        let ([width, height, depth], [across, down, deep]) = (whole.global, cell);
        let counts = [width.div_ceil(across), height.div_ceil(down), depth.div_ceil(deep)];
        Self { whole, hardware, share, cell, counts, next: 0 }
    }

    pub fn items(&self) -> f64 {
        items_in(self.whole.global)
    }

    fn items_per_cell(&self) -> f64 {
        self.items() / items_in(self.counts)
    }

    /// A smaller piece would leave compute units idle.
    pub fn least_items(&self) -> f64 {
        let least = if self.hardware.is_cpu { 1.0 } else { LEAST_PER_UNIT as f64 };
        self.hardware.compute_units as f64 * self.items_per_cell().max(least)
    }

    /// The work-items for the next piece, if `items` take `seconds`.
    pub fn size_after(&self, items: f64, seconds: f64) -> f64 {
        let (rate, least) = (items / seconds.max(1e-6), self.least_items());
        let share = self.share.max(self.items() / rate * SHARE_PER_SECOND);
        let mut size = (rate * TARGET_TIME).min(self.items() * share);
        if !self.hardware.is_cpu {
            size =
                size.max((rate * LONGEST_TO_FILL).min((self.hardware.compute_units * MOST_PER_UNIT) as f64));
        }
        // Equal shares let all compute units end together.
        (size.min(MOST_GROWTH * items.max(least)) / least).floor().max(1.0) * least
    }

    /// The next piece, of at most about `items` work-items: a part of a row of cells, or whole rows, or whole planes.
    pub fn cut(&mut self, items: f64) -> Option<NdRange> {
        let [across, down, deep] = self.counts;
        let (plane, next) = (across * down, self.next);
        let start = [next % across, next / across % down, next / plane];
        let [x, y, z] = start;
        let wanted = ((items / self.items_per_cell()).round() as usize).max(1);
        let extent = match wanted {
            _ if z == deep => return None,
            _ if x == 0 && y == 0 && wanted >= plane => [across, down, (wanted / plane).min(deep - z)],
            _ if x == 0 && wanted >= across => [across, (wanted / across).min(down - y), 1],
            _ => [wanted.min(across - x), 1, 1],
        };
        self.next += extent.iter().product::<usize>();
        let (mut global, mut offset) = (self.whole.global, self.whole.offset.unwrap_or_default());
        let cells = start.into_iter().zip(extent).zip(self.cell);
        for ((size, offset), ((first, count), side)) in global.iter_mut().zip(&mut offset).zip(cells) {
            *size = (count * side).min(*size - first * side);
            *offset += first * side;
        }
        Some(NdRange { global, offset: Some(offset), ..self.whole })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const GPU: Hardware = Hardware { compute_units: 4, is_cpu: false, group_size: 256 };

    fn positions_in(range: &NdRange) -> Vec<[usize; 3]> {
        let ([left, top, front], [width, height, depth]) = (range.offset.unwrap_or_default(), range.global);
        let position =
            |at: usize| [left + at % width, top + at / width % height, front + at / width / height];
        (0..width * height * depth).map(position).collect()
    }

    #[test]
    fn the_pieces_have_each_work_item_once_and_only_whole_groups() {
        let shapes =
            [([1009, 1, 1], None), ([70, 19, 1], None), ([3, 9, 21], None), ([12, 6, 10], Some([4, 3, 2]))];
        for ((global, local), is_cpu) in shapes.into_iter().flat_map(|shape| [(shape, false), (shape, true)])
        {
            for seed in 1..40 {
                let whole = NdRange { dimensions: 3, global, local, offset: Some([5, 0, 7]) };
                let (mut cutter, mut seen) =
                    (Cutter::new(whole, Hardware { is_cpu, ..GPU }, 1.0), Vec::new());
                while let Some(piece) = cutter.cut((seed * (seen.len() + 31) % 700) as f64) {
                    let group = piece.local.unwrap_or([1; 3]);
                    assert!(piece.global.iter().zip(group).all(|(size, side)| size % side == 0));
                    seen.extend(positions_in(&piece));
                }
                assert_eq!(seen.len(), global.iter().product());
                assert_eq!(HashSet::<[usize; 3]>::from_iter(seen), HashSet::from_iter(positions_in(&whole)));
            }
        }
    }

    #[test]
    fn a_cheap_beginning_does_not_make_the_pieces_large() {
        let whole = NdRange { dimensions: 1, global: [1 << 26, 1, 1], local: None, offset: None };
        let size_with = |share| Cutter::new(whole, GPU, share).size_after(f64::from(1 << 18), 1e-5) as usize;
        assert_eq!([size_with(CAUTIOUS_SHARE), size_with(1.0)], [1 << 18, 1 << 20]);
    }
}
