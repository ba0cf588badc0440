//! How long a launch will take, judged by its size and by the kernel's last measured launch.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use super::arguments::Argument;
use crate::cl::element::Element;
use crate::cl::program::signature::{Parameter, ParameterKind};

/// A launch that is expected to take up to so many seconds goes to the driver whole.
pub const LONGEST_WHOLE: f64 = 0.1;
/// Until a kernel has been measured, a compute unit is taken to do one step in this time. A CPU's core is about as quick,
/// and a GPU's unit is quicker.
const SECONDS_PER_STEP: f64 = 1e-9;

/// What is known about the work of each work-item.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Cost {
    /// The launch must not be cut into pieces.
    #[default]
    Indivisible,
    /// About so many simple steps.
    Steps(f64),
    /// The kernel has loops, whose turns may depend on any of its numbers, and on its data.
    Unknown,
}

impl Cost {
    /// lib/ passes 0 for an unknown number of steps.
    pub fn of_steps(steps: f64) -> Self {
        if steps > 0.0 { Self::Steps(steps) } else { Self::Unknown }
    }
}

/// How large each of a launch's numbers is.
pub type Magnitudes = SmallVec<[f64; 8]>;

/// A number below 1 cannot count the turns of a loop, and neither can NaN or an infinity.
pub fn magnitude(number: f64) -> f64 {
    if number.is_finite() { number.abs().max(1.0) } else { 1.0 }
}

fn number_in(bytes: &[u8], element: Element) -> Option<f64> {
    Some(match element {
        Element::Int => i32::from_ne_bytes(*bytes.first_chunk()?).into(),
        Element::UInt => u32::from_ne_bytes(*bytes.first_chunk()?).into(),
        Element::Long | Element::ULong => i64::from_ne_bytes(*bytes.first_chunk()?) as f64,
        Element::Float => f32::from_ne_bytes(*bytes.first_chunk()?).into(),
        Element::Double => f64::from_ne_bytes(*bytes.first_chunk()?),
        Element::Short | Element::UShort => i16::from_ne_bytes(*bytes.first_chunk()?).into(),
        _ => return None,
    })
}

pub fn magnitudes_of(parameters: &[Parameter], arguments: &[Argument]) -> Magnitudes {
    let of_number = |(parameter, argument): (&Parameter, &Argument)| match (parameter.kind, argument) {
        (ParameterKind::Numbers(element, _), Argument::Value(bytes)) => {
            number_in(bytes, element).map(magnitude)
        }
        _ => None,
    };
    parameters.iter().zip(arguments).filter_map(of_number).collect()
}

/// One launch, as far as its time depends on it.
pub struct Work {
    pub items: f64,
    pub cost: Cost,
    /// These count only with an unknown cost.
    pub magnitudes: Magnitudes,
}

impl Work {
    fn steps(&self) -> f64 {
        if let Cost::Steps(each) = self.cost { self.items * each } else { self.items }
    }
}

struct Measurement {
    seconds_per_step: f64,
    magnitudes: Magnitudes,
}

/// The speed of one kernel on one device.
#[derive(Default)]
pub struct Pace {
    measured: RefCell<Option<Measurement>>,
    /// The context's count of late waits at the last measurement.
    pub late_waits: Cell<u64>,
}

impl Pace {
    /// The seconds that the work should take at most, or `None` if nothing is known. Any number that has grown since the
    /// measurement is taken to count the turns of a loop.
    pub fn expected_time(&self, work: &Work, compute_units: usize) -> Option<f64> {
        let Some(measured) = &*self.measured.borrow() else {
            return (work.cost != Cost::Unknown)
                .then(|| work.steps() * SECONDS_PER_STEP / compute_units as f64);
        };
        let growths =
            work.magnitudes.iter().zip(&measured.magnitudes).map(|(now, then)| (now / then).max(1.0));
        Some(work.steps() * measured.seconds_per_step * growths.product::<f64>())
    }

    pub fn note(&self, work: &Work, seconds: f64) {
        let (seconds_per_step, mut magnitudes) = (seconds / work.steps(), work.magnitudes.clone());
        // Larger numbers that cost no more are remembered, so that launches which take turns are not measured every time.
        if let Some(earlier) = self.measured.take().filter(|it| it.seconds_per_step < 4.0 * seconds_per_step)
        {
            magnitudes.iter_mut().zip(earlier.magnitudes).for_each(|(now, then)| *now = now.max(then));
        }
        self.measured.replace(Some(Measurement { seconds_per_step, magnitudes }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looping(items: f64, magnitudes: &[f64]) -> Work {
        Work { items, cost: Cost::Unknown, magnitudes: magnitudes.into() }
    }

    #[test]
    fn a_grown_number_or_range_is_expected_to_take_longer() {
        let pace = Pace::default();
        assert_eq!(pace.expected_time(&looping(1024.0, &[8.0]), 2), None);
        pace.note(&looping(1024.0, &[8.0]), 0.25);
        assert_eq!(pace.expected_time(&looping(1024.0, &[2.0]), 2), Some(0.25));
        assert_eq!(pace.expected_time(&looping(2048.0, &[32.0]), 2), Some(2.0));
    }

    #[test]
    fn a_large_number_is_remembered_as_harmless_only_if_it_was() {
        let pace = Pace::default();
        pace.note(&looping(1.0, &[1024.0]), 0.25);
        pace.note(&looping(1.0, &[1.0]), 0.25);
        assert_eq!(pace.expected_time(&looping(1.0, &[1024.0]), 2), Some(0.25));
        pace.note(&looping(1.0, &[1.0]), 1.0 / 1024.0);
        assert_eq!(pace.expected_time(&looping(1.0, &[1024.0]), 2), Some(1.0));
    }
}
