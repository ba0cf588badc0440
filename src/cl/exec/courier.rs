//! A thread that hands launches to the driver while the JavaScript thread prepares the next ones. NVIDIA's driver takes
//! longer over a launch than an array program takes to record and plan it.
//!
//! The launches keep their place in the queue, because every other command first calls [`Courier::catch_up`]. Either
//! thread may deliver a launch, so nobody ever waits for the courier's thread to wake up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use once_cell::unsync::OnceCell;
use parking_lot::{Mutex, MutexGuard};

use crate::cl::error::{Result, guard};
use crate::cl::threads::background;

/// The thread stays awake so long after its last launch, since waking it costs more than a launch.
const LINGER: Duration = Duration::from_millis(1);
/// A thread that waits for the other one spins so long before it sleeps.
const PATIENCE: Duration = Duration::from_millis(2);

/// Enqueues one launch or fill, and owns all that the command needs. After a failure it is called again.
pub type Parcel = Box<dyn FnMut() -> Result<()> + Send>;

#[derive(Default)]
struct Shared {
    parcels: Mutex<VecDeque<Parcel>>,
    /// How many parcels the driver has not accepted yet, counting one that is being delivered.
    undelivered: AtomicUsize,
    /// Held by the thread that is delivering.
    turn: Mutex<()>,
    is_awake: AtomicBool,
}

impl Shared {
    fn is_empty(&self) -> bool {
        self.undelivered.load(Ordering::SeqCst) == 0
    }

    /// A parcel that fails stays first, so that no later command can run without it.
    fn deliver_all(&self, _turn: MutexGuard<()>) -> Result<()> {
        loop {
            let Some(mut parcel) = self.parcels.lock().pop_front() else { return Ok(()) };
            if let Err(error) = guard(&mut parcel) {
                self.parcels.lock().push_front(parcel);
                return Err(error);
            }
            drop(parcel);
            self.undelivered.fetch_sub(1, Ordering::SeqCst);
        }
    }

    /// Delivers until nothing has come for a while. A failure is left for `catch_up`, which tries again and reports it.
    fn work_until_idle(&self) {
        let mut last_work = Instant::now();
        while last_work.elapsed() < LINGER {
            if self.is_empty() {
                std::hint::spin_loop();
            } else if self.deliver_all(self.turn.lock()).is_ok() {
                last_work = Instant::now();
            } else {
                return;
            }
        }
    }

    /// The body of the courier's thread, which ends with the courier.
    fn serve(&self, bell: &Receiver<()>) {
        while bell.recv().is_ok() {
            self.is_awake.store(true, Ordering::SeqCst);
            self.work_until_idle();
            self.is_awake.store(false, Ordering::SeqCst);
            // A parcel that came just now did not ring the bell.
            let _ = self.deliver_all(self.turn.lock());
        }
    }
}

#[derive(Default)]
pub struct Courier {
    shared: Arc<Shared>,
    bell: OnceCell<SyncSender<()>>,
}

impl Courier {
    /// Whether a command that goes to the driver directly would have to wait.
    pub fn is_busy(&self) -> bool {
        !self.shared.is_empty()
    }

    /// Whether the courier's thread would take a parcel without being woken.
    pub fn is_awake(&self) -> bool {
        self.shared.is_awake.load(Ordering::Relaxed)
    }

    pub(super) fn send(&self, parcel: Parcel) -> Result<()> {
        let bell = self.bell.get_or_try_init(|| {
            let (bell, rings) = mpsc::sync_channel(1);
            let shared = self.shared.clone();
            background::spawn(move || shared.serve(&rings)).map(|()| bell)
        })?;
        self.shared.undelivered.fetch_add(1, Ordering::SeqCst);
        self.shared.parcels.lock().push_back(parcel);
        if !self.shared.is_awake.load(Ordering::SeqCst) {
            // If the channel is full, the bell has rung already.
            let _ = bell.try_send(());
        }
        Ok(())
    }

    /// Returns when the driver has accepted all launches so far. If it refuses one, so does every call of this, for as
    /// long as it goes on refusing.
    pub(super) fn catch_up(&self) -> Result<()> {
        let shared = &self.shared;
        if shared.is_empty() {
            return Ok(());
        }
        let start = Instant::now();
        while shared.turn.is_locked() && start.elapsed() < PATIENCE {
            std::hint::spin_loop();
        }
        shared.deliver_all(shared.turn.lock())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cl::error::Error;

    #[test]
    fn parcels_arrive_once_and_in_order_whichever_thread_delivers_them() {
        let (courier, arrived) = (Courier::default(), Arc::new(Mutex::new(Vec::new())));
        for number in 0..20_000 {
            let list = arrived.clone();
            let parcel = move || {
                list.lock().push(number);
                Ok(())
            };
            assert!(courier.send(Box::new(parcel)).is_ok());
            if number % 97 == 0 {
                assert!(courier.catch_up().is_ok());
                assert_eq!(arrived.lock().len(), number + 1);
            }
        }
        assert!(courier.catch_up().is_ok());
        assert!(arrived.lock().iter().copied().eq(0..20_000));
    }

    #[test]
    fn a_refused_parcel_holds_back_the_later_ones_until_it_is_accepted() {
        let (courier, refuses, count) =
            (Courier::default(), Arc::new(AtomicBool::new(true)), Arc::new(AtomicUsize::new(0)));
        for is_first in [true, false] {
            let (refuses, count) = (refuses.clone(), count.clone());
            let parcel = move || {
                if is_first && refuses.load(Ordering::SeqCst) {
                    return Err(Error::Internal("refused".into()));
                }
                count.fetch_add(1, Ordering::SeqCst);
                Ok(())
            };
            assert!(courier.send(Box::new(parcel)).is_ok());
        }
        assert!(courier.catch_up().is_err() && courier.catch_up().is_err());
        assert_eq!(count.load(Ordering::SeqCst), 0);
        refuses.store(false, Ordering::SeqCst);
        assert!(courier.catch_up().is_ok());
        assert_eq!(count.load(Ordering::SeqCst), 2);
    }
}
