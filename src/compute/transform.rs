//! Fourier transforms of any length. All are computed in doubles, which halves the code that rustfft adds.

use std::sync::Arc;

use parking_lot::Mutex;
use rustfft::algorithm::{BluesteinsAlgorithm, Dft, MixedRadix, Radix3, Radix4, butterflies};
use rustfft::num_complex::Complex64;
use rustfft::num_traits::AsPrimitive;
use rustfft::{Fft, FftDirection};

use super::threads::{Part, part_count, run_all, scratch};
use crate::cl::error::{Result, range_error};

/// Making a plan costs more than using it once. The latest plans are kept, up to so many elements in all.
const MOST_PLANNED: usize = 1 << 22;
const MOST_PLANS: usize = 16;
/// So many neighbouring lines are copied together, so that whole cache lines are used where a line is strided.
const NEIGHBOURS: usize = 8;
/// A plan's tables take up to so many times the memory of a line, by Bluestein's method.
const PLAN_SIZE: usize = 16;
/// Up to this length, the transform's definition is quicker than Bluestein's method.
const LONGEST_DIRECT: usize = 23;

static PLANS: Mutex<Vec<Arc<dyn Fft<f64>>>> = Mutex::new(Vec::new());

/// The source is `[outer, length, inner]` complex numbers, and the result `[outer, kept, inner]`.
#[derive(Clone, Copy)]
pub struct Lines {
    pub length: usize,
    pub inner: usize,
    pub kept: usize,
    pub is_inverse: bool,
}

/// Rustfft's own planner would link unrolled code for every length up to 32, which is a twentieth of the binary.
fn new_plan(length: usize) -> Arc<dyn Fft<f64>> {
    let direction = FftDirection::Forward;
    // A power of two ends in transforms of 8 or 16 elements.
    let fours = length.trailing_zeros().saturating_sub(if length.is_power_of_two() { 3 } else { 0 }) / 2;
    match length {
        2 => Arc::new(butterflies::Butterfly2::new(direction)),
        3 => Arc::new(butterflies::Butterfly3::new(direction)),
        4 => Arc::new(butterflies::Butterfly4::new(direction)),
        5 => Arc::new(butterflies::Butterfly5::new(direction)),
        8 => Arc::new(butterflies::Butterfly8::new(direction)),
        16 => Arc::new(butterflies::Butterfly16::new(direction)),
        0..=7 => Arc::new(Dft::new(length, direction)),
        _ if fours > 0 => Arc::new(Radix4::new_with_base(fours, new_plan(length >> (2 * fours)))),
        _ if length.is_multiple_of(3) => {
            let threes = (1..=length.ilog(3))
                .filter(|&power| length.is_multiple_of(3_usize.pow(power)))
                .count() as u32;
            Arc::new(Radix3::new_with_base(threes, new_plan(length / 3_usize.pow(threes))))
        }
        _ => match (2..=LONGEST_DIRECT.min(length - 1)).find(|&factor| length.is_multiple_of(factor)) {
            Some(factor) => Arc::new(MixedRadix::new(new_plan(factor), new_plan(length / factor))),
            None if length <= LONGEST_DIRECT => Arc::new(Dft::new(length, direction)),
            None => {
                Arc::new(BluesteinsAlgorithm::new(length, new_plan((2 * length - 1).next_power_of_two())))
            }
        },
    }
}

fn plan_for(length: usize) -> Result<Arc<dyn Fft<f64>>> {
    let known = PLANS.lock().iter().find(|plan| plan.len() == length).cloned();
    if let Some(plan) = known {
        return Ok(plan);
    }
    // rustfft aborts the process if it cannot allocate, so a lack of memory has to show here first.
    Vec::<Complex64>::new()
        .try_reserve_exact(PLAN_SIZE * length)
        .map_err(|_| range_error!("the host has too little memory for a transform of {length} elements"))?;
    let plan = new_plan(length);
    let mut plans = PLANS.lock();
    plans.push(plan.clone());
    while plans.len() > MOST_PLANS || plans.iter().map(|plan| plan.len()).sum::<usize>() > MOST_PLANNED {
        plans.remove(0);
    }
    Ok(plan)
}

/// The inverse transform is the forward one between two conjugations, so one plan serves both.
fn transform_planes<T>(plan: &dyn Fft<f64>, lines: Lines, source: &[[T; 2]], out: &mut [[T; 2]]) -> Result<()>
where
    T: AsPrimitive<f64>,
    f64: AsPrimitive<T>,
{
    let Lines { length, inner, kept, is_inverse } = lines;
    let (sign, divisor) = if is_inverse { (-1.0, length as f64) } else { (1.0, 1.0) };
    let mut buffer = scratch(length * inner.min(NEIGHBOURS), Complex64::default())?;
    let mut spare = scratch(plan.get_inplace_scratch_len(), Complex64::default())?;
    for (source, out) in source.chunks(length * inner).zip(out.chunks_mut(kept * inner)) {
        for first in (0..inner).step_by(NEIGHBOURS) {
            for (line, column) in buffer.chunks_mut(length).zip(first..inner) {
                for (place, [re, im]) in line.iter_mut().zip(source.iter().skip(column).step_by(inner)) {
                    *place = Complex64::new(re.as_(), sign * im.as_());
                }
            }
            for (line, column) in buffer.chunks_mut(length).zip(first..inner) {
                plan.process_with_scratch(line, &mut spare);
                for (value, place) in line.iter().zip(out.iter_mut().skip(column).step_by(inner)) {
                    // Adding 0 turns the -0 that a conjugation makes into 0.
                    *place = [(value.re / divisor).as_(), (sign * value.im / divisor + 0.0).as_()];
                }
            }
        }
    }
    Ok(())
}

pub fn transform<T>(lines: Lines, source: &[[T; 2]], out: &mut [[T; 2]]) -> Result<()>
where
    T: AsPrimitive<f64> + Send + Sync,
    f64: AsPrimitive<T>,
{
    let plan = &*plan_for(lines.length)?;
    let (plane, kept_plane) = (lines.length * lines.inner, lines.kept * lines.inner);
    let planes = (source.len() / plane).div_ceil(part_count(32 * source.len()));
    let parts = source.chunks(planes * plane).zip(out.chunks_mut(planes * kept_plane));
    run_all(
        parts
            .map(|(source, out)| -> Part { Box::new(move || transform_planes(plan, lines, source, out)) })
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_turns_a_wave_into_one_frequency() {
        for length in (1..400).chain([1000, 1009, 2 * 29 * 31, 4096, 8192, 44_100]) {
            let frequency = length * 2 / 3;
            let angle = |at: usize| std::f64::consts::TAU * (at * frequency % length) as f64 / length as f64;
            let mut line: Vec<_> = (0..length).map(|at| Complex64::cis(angle(at))).collect();
            new_plan(length).process(&mut line);
            for (at, value) in line.iter().enumerate() {
                let expected = if at == frequency { length as f64 } else { 0.0 };
                assert!((value - expected).norm() < 1e-14 * length as f64, "{at} of {length}");
            }
        }
    }
}
