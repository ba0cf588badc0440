//! Raises signals at given times, from one thread that all JavaScript threads share.
//!
//! The addon keeps its own time because test runners replace JavaScript's timers with fakes that never fire.

use std::sync::{Arc, Weak};
use std::time::Instant;

use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex};

use super::background::{self, Signal};
use crate::cl::error::Result;

static ALARMS: Mutex<Vec<(Instant, Weak<Signal>)>> = Mutex::new(Vec::new());
static ALARM_ADDED: Condvar = Condvar::new();

/// Raises `signal` once `time` has come, unless its owner is gone by then.
pub fn set(signal: &Arc<Signal>, time: Instant) -> Result<()> {
    static THREAD: OnceCell<()> = OnceCell::new();
    THREAD.get_or_try_init(|| background::spawn(ring_when_due))?;
    ALARMS.lock().push((time, Arc::downgrade(signal)));
    ALARM_ADDED.notify_one();
    Ok(())
}

fn ring_when_due() {
    let mut alarms = ALARMS.lock();
    loop {
        let now = Instant::now();
        for (_, signal) in alarms.extract_if(.., |(time, _)| *time <= now) {
            if let Some(signal) = signal.upgrade() {
                signal.raise();
            }
        }
        match alarms.iter().map(|(time, _)| *time).min() {
            Some(earliest) => drop(ALARM_ADDED.wait_until(&mut alarms, earliest)),
            None => ALARM_ADDED.wait(&mut alarms),
        }
    }
}
