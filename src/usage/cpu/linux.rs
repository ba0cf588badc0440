//! The processors' times and the memory on Linux, from /proc.

use std::fs::File;
use std::io::{BufRead, BufReader};

use crate::usage::sampling::Counts;

/// The first line of /proc/stat has the sums over all processors.
fn parse_times(line: &str) -> Option<Counts> {
    // The columns after the eighth count guests' time again.
    let ticks: Vec<f64> =
        line.split_whitespace().skip(1).take(8).map_while(|word| word.parse().ok()).collect();
    let [user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen] = ticks.try_into().ok()?;
    let busy = user + nice + system + interrupts + soft_interrupts + stolen;
    Some(Counts { amount: busy, time: busy + idle + waiting })
}

/// Caches that the kernel would give up count as free.
fn parse_memory(text: &str) -> Option<(f64, f64)> {
    let bytes = |label: &str| {
        let kibibytes = text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?;
        Some(kibibytes.parse::<f64>().ok()? * 1024.0)
    };
    let total = bytes("MemTotal:")?;
    Some((total - bytes("MemAvailable:")?, total))
}

pub fn busy_time() -> Option<Counts> {
    parse_times(&BufReader::new(File::open("/proc/stat").ok()?).lines().next()?.ok()?)
}

pub fn used_and_total_memory() -> Option<(f64, f64)> {
    parse_memory(&std::fs::read_to_string("/proc/meminfo").ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_is_idle_and_guests_count_once() {
        let times = parse_times("cpu  400 10 80 5000 300 4 6 0 250 0");
        assert_eq!(times.map(|times| (times.amount, times.time)), Some((500.0, 5800.0)));
        assert!(parse_times("cpu  400 10").is_none());
    }

    #[test]
    fn caches_are_not_used_memory() {
        let text = "MemTotal:        8000 kB\nMemFree:          500 kB\nMemAvailable:    6000 kB\n";
        assert_eq!(parse_memory(text), Some((2_048_000.0, 8_192_000.0)));
        assert_eq!(parse_memory("MemTotal: 8000 kB\n"), None);
    }
}
