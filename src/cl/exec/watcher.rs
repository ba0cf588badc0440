//! Stands in for event callbacks where they are refused, and for NVIDIA's, which come up to 20 ms late and spin a
//! whole core meanwhile.
//!
//! One thread asks for the status of the events, ever more seldom the longer they take.

use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::cl::owned::EventHandle;
use crate::cl::status::status_of;
use crate::cl::sys::*;
use crate::cl::threads::background::{self, Signal};

/// Between two looks, the thread sleeps for the time waited so far divided by this, within the two bounds below.
const NAP_DIVISOR: u32 = 64;
const SHORTEST_NAP: Duration = Duration::from_micros(20);
const LONGEST_NAP: Duration = Duration::from_millis(4);

/// An event is watched for as long as this lives.
pub struct Watch {
    event: Arc<EventHandle>,
    signal: Arc<Signal>,
    since: Instant,
}

static NEW: Mutex<Vec<Weak<Watch>>> = Mutex::new(Vec::new());
static ARRIVAL: Condvar = Condvar::new();

pub fn watch(event: Arc<EventHandle>, signal: Arc<Signal>) -> Arc<Watch> {
    static START: Once = Once::new();
    // Without the thread, the owner's own polling still finds the end.
    START.call_once(|| drop(background::spawn(run)));
    let watch = Arc::new(Watch { event, signal, since: Instant::now() });
    NEW.lock().push(Arc::downgrade(&watch));
    ARRIVAL.notify_one();
    watch
}

fn run() {
    let (mut watches, mut nap) = (Vec::new(), LONGEST_NAP);
    loop {
        let mut new = NEW.lock();
        match (new.is_empty(), watches.is_empty()) {
            (true, true) => ARRIVAL.wait(&mut new),
            (true, false) => drop(ARRIVAL.wait_for(&mut new, nap.max(SHORTEST_NAP))),
            _ => {}
        }
        watches.append(&mut new);
        drop(new);
        nap = LONGEST_NAP;
        watches.retain(|watch| {
            let Some(watch) = watch.upgrade() else { return false };
            let is_running = status_of(&watch.event).is_ok_and(|status| status > CL_COMPLETE);
            if !is_running {
                watch.signal.raise();
            }
            nap = nap.min(watch.since.elapsed() / NAP_DIVISOR);
            is_running
        });
    }
}
