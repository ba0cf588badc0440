//! Values that come from the difference between two samples of a counter.

use std::time::{Duration, Instant};

/// The system's counters advance in steps of up to 16 ms, so a shorter interval would give mostly noise.
pub const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

/// Keeps samples far enough apart.
#[derive(Default)]
pub struct Sampler {
    last: Option<(Instant, Option<f64>)>,
}

impl Sampler {
    /// `sample` gives the value for the time since it was last called. The first reading calls it twice and waits
    /// in between, and a reading that comes too soon repeats the last value.
    pub fn read(&mut self, mut sample: impl FnMut() -> Option<f64>) -> Option<f64> {
        match self.last {
            Some((time, value)) if time.elapsed() < SHORTEST_INTERVAL => return value,
            Some(_) => {}
            None => {
                sample();
                std::thread::sleep(SHORTEST_INTERVAL);
            }
        }
        let value = sample();
        self.last = Some((Instant::now(), value));
        value
    }
}

/// Two counters that only rise, such as the busy time and the whole time.
#[derive(Clone, Copy)]
pub struct Counts {
    pub amount: f64,
    pub time: f64,
}

impl Counts {
    /// `amount` against the clock, in seconds.
    #[cfg(target_os = "linux")]
    pub fn now(amount: f64) -> Self {
        static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
        Self { amount, time: START.elapsed().as_secs_f64() }
    }
}

/// How fast an amount has risen since the last reading.
#[derive(Default)]
pub struct Rate {
    sampler: Sampler,
    previous: Option<Counts>,
}

impl Rate {
    pub fn read(&mut self, mut count: impl FnMut() -> Option<Counts>) -> Option<f64> {
        self.sampler.read(|| {
            let now = count()?;
            let before = self.previous.replace(now)?;
            let (amount, time) = (now.amount - before.amount, now.time - before.time);
            // A counter that has fallen was reset or has wrapped around, and says nothing of this interval.
            (amount >= 0.0 && time > 0.0).then(|| amount / time)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_covers_the_time_since_the_last_sample_and_skips_a_reset() {
        let samples = [(10.0, 100.0), (35.0, 200.0), (135.0, 300.0), (5.0, 400.0), (55.0, 500.0)];
        let mut samples = samples.into_iter().map(|(amount, time)| Counts { amount, time });
        let mut rate = Rate::default();
        assert_eq!(rate.read(|| samples.next()), Some(0.25));
        assert_eq!(rate.read(|| samples.next()), Some(0.25), "a reading that comes too soon takes no sample");
        for expected in [Some(1.0), None, Some(0.5), None] {
            std::thread::sleep(SHORTEST_INTERVAL);
            assert_eq!(rate.read(|| samples.next()), expected);
        }
    }
}
