//! Reads the record of failed checks that exec/checks.rs describes, and makes an error of it.

use std::rc::Rc;

use crate::cl::error::{Error, Result};
use crate::cl::exec::checks::Checks;
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::event::Events;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::memory::object::Memory;
use crate::cl::memory::region::Region;
use crate::cl::memory::{commands, transfer};

/// As `report_failure` in lib/compiler/js/helpers.ts writes it: the check, the kernel's id, the index and the length.
const RECORD_BYTES: usize = 24;

/// The two lowest bits of the check's number say what the bits of the index are.
fn show_index(check: u32, bits: i64) -> String {
    let text = match check % 4 {
        0 => bits.to_string(),
        1 => f32::from_bits(bits as u32).to_string(),
        _ => f64::from_bits(bits as u64).to_string(),
    };
    text.replace("inf", "Infinity")
}

fn error_in(record: &[u8], kernels: &[Rc<Checks>]) -> Option<Error> {
    let word = |start: usize| Some(u32::from_ne_bytes(*record.get(start..)?.first_chunk()?));
    let long = |start: usize| Some(i64::from_ne_bytes(*record.get(start..)?.first_chunk()?));
    let (check, id) = (word(0).filter(|check| *check != 0)?, word(4)?);
    let numbers = [show_index(check, long(8)?), long(16)?.to_string()];
    let kernel = kernels.iter().find(|kernel| kernel.id == id);
    let message =
        match kernel.and_then(|it| it.messages.get((check as usize / 4).checked_sub(1)?)?.split_first()) {
            Some((first, others)) => {
                numbers.iter().zip(others).fold(first.clone(), |text, (number, part)| text + number + part)
            }
            // The read that should have found this failure was cancelled, and its kernels have been forgotten.
            None => format!("an earlier kernel used the index {}, which is out of range", numbers[0]),
        };
    Some(Error::Range(message))
}

/// Enqueues the read of the record behind `awaited`, if their queue has run a kernel with checks. The events that it
/// gives fail if a check did.
pub fn read_after(scheduler: &Scheduler, awaited: &Events) -> Result<Events> {
    let Some(queue) = awaited.last().and_then(|event| event.queue.clone()) else { return Ok(Events::new()) };
    // On a queue that is out of order, the launches that `awaited` does not wait for may still be running.
    let is_in_order = queue.is_in_order();
    let Some((record, kernels)) = queue.unread.take(is_in_order) else { return Ok(Events::new()) };
    let Ok(record) = record.downcast::<Memory>() else { return Ok(Events::new()) };
    let region = Region::linear(&record, 1, 0, Some(RECORD_BYTES))?;
    let after = |events: &Events| Order {
        queue: queue.clone(),
        waits: if is_in_order { Events::new() } else { events.clone() },
    };
    let inspect = move |bytes: &[u8]| error_in(bytes, &kernels).map_or(Ok(()), Err);
    let read = transfer::inspect(scheduler, after(awaited), &region, inspect)?;
    commands::fill(scheduler, after(&read), Track::No, &region, &[0; 4])?;
    Ok(read)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_is_shown_as_javascript_would() {
        assert_eq!(show_index(4, -3), "-3");
        assert_eq!(show_index(5, 2.5f32.to_bits().into()), "2.5");
        assert_eq!(show_index(6, f64::NEG_INFINITY.to_bits() as i64), "-Infinity");
    }
}
