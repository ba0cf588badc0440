//! The range of a launch, checked against the kernel and the device: drivers abort on a bad one.

use crate::cl::error::{Result, range_error};
use crate::cl::raw::NdRange;

/// PoCL counts work-groups in 32 bits.
const MAX_GROUPS: u128 = u32::MAX as u128;

/// A range as the user gave it.
#[derive(Clone, Copy)]
pub struct Range {
    pub dimensions: usize,
    /// Unused dimensions are 1 here and in `local`.
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
    pub offset: Option<[usize; 3]>,
    pub round_up: bool,
}

/// What one device allows one kernel.
#[derive(Clone, Copy)]
pub struct Limits {
    pub group_size: usize,
    pub item_sizes: [usize; 3],
    /// The kernel's `reqd_work_group_size`.
    pub required: Option<[usize; 3]>,
    pub largest_index: usize,
    /// The local memory that is left for `local` arguments, unless the kernel declares too much by itself.
    pub local_memory: Option<usize>,
}

fn product(sizes: [usize; 3]) -> u128 {
    sizes.iter().fold(1, |product: u128, size| product.saturating_mul(*size as u128))
}

impl Range {
    fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    fn show(&self, sizes: [usize; 3]) -> String {
        sizes.iter().take(self.dimensions).map(usize::to_string).collect::<Vec<_>>().join(" x ")
    }

    /// The range that goes to the driver.
    pub fn fit(mut self, limits: &Limits) -> Result<NdRange> {
        if let Some(required) = limits.required {
            if let Some(local) = self.local.filter(|local| *local != required) {
                return Err(range_error!(
                    "local must be the kernel's reqd_work_group_size {required:?}, got {}",
                    self.show(local)
                ));
            }
            // NVIDIA compares all three sizes, and so wants all three dimensions where one is above 1.
            self.dimensions =
                self.dimensions.max(required.iter().rposition(|size| *size > 1).map_or(1, |last| last + 1));
            self.local = Some(required);
        }
        if let Some(local) = self.local {
            if local.contains(&0)
                || product(local) > limits.group_size as u128
                || local.iter().zip(limits.item_sizes).any(|(size, most)| *size > most)
            {
                let (most, sides) = (limits.group_size, self.show(limits.item_sizes));
                return Err(range_error!(
                    "local must have from 1 to {most} work-items, within {sides}, got {}",
                    self.show(local)
                ));
            }
            let asked = self.global;
            self.global.iter_mut().zip(local).for_each(|(size, group)| *size = size.next_multiple_of(group));
            if self.global != asked && !self.round_up && !self.is_empty() {
                return Err(range_error!(
                    "local {} does not divide global {}; pass roundUp: true to run {} work-items, and let the kernel skip the extra ones",
                    self.show(local),
                    self.show(asked),
                    self.show(self.global),
                ));
            }
        }
        let Self { dimensions, global, local, offset, .. } = self;
        let fitted = NdRange { dimensions, global, local, offset };
        if self.is_empty() {
            return Ok(fitted);
        }
        let offset = self.offset.unwrap_or_default();
        if self.global.iter().zip(offset).any(|(size, start)| size + start > limits.largest_index) {
            return Err(range_error!("global and offset together must not pass {}", limits.largest_index));
        }
        // Left to itself, a driver may choose groups of one.
        let groups = product(self.global) / self.local.map_or(1, product);
        if groups > MAX_GROUPS {
            return Err(range_error!(
                "global {} makes more than {MAX_GROUPS} work-groups; give a larger local",
                self.show(self.global)
            ));
        }
        Ok(fitted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        group_size: 256,
        item_sizes: [256, 256, 64],
        required: None,
        largest_index: usize::MAX,
        local_memory: None,
    };

    fn range(global: usize, local: Option<usize>, round_up: bool) -> Range {
        Range {
            dimensions: 1,
            global: [global, 1, 1],
            local: local.map(|size| [size, 1, 1]),
            offset: None,
            round_up,
        }
    }

    #[test]
    fn a_range_is_rounded_up_only_on_request() {
        assert_eq!(range(1000, Some(64), true).fit(&LIMITS).unwrap().global, [1024, 1, 1]);
        assert!(range(1000, Some(64), false).fit(&LIMITS).is_err());
    }

    #[test]
    fn ranges_that_abort_drivers_are_refused() {
        assert!(range(8, Some(0), false).fit(&LIMITS).is_err());
        assert!(range(1 << 33, Some(1), false).fit(&LIMITS).is_err());
        assert!(range(1 << 33, Some(256), false).fit(&LIMITS).is_ok());
    }
}
