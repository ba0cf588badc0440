//! The processors' times and the memory on Windows.

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::GetSystemTimes;

use crate::usage::sampling::Counts;

pub fn busy_time() -> Option<Counts> {
    let [mut idle, mut kernel, mut user] = [FILETIME::default(); 3];
    // SAFETY: the call writes one time to each.
    let has_succeeded = unsafe { GetSystemTimes(&raw mut idle, &raw mut kernel, &raw mut user) } != 0;
    let [idle, kernel, user] = [idle, kernel, user]
        .map(|time| ((u64::from(time.dwHighDateTime) << 32) | u64::from(time.dwLowDateTime)) as f64);
    // The kernel's time includes the idle time.
    has_succeeded.then_some(Counts { amount: kernel + user - idle, time: kernel + user })
}

pub fn used_and_total_memory() -> Option<(f64, f64)> {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the struct states its own size.
    let has_succeeded = unsafe { GlobalMemoryStatusEx(&raw mut status) } != 0;
    let total = status.ullTotalPhys as f64;
    has_succeeded.then_some((total - status.ullAvailPhys as f64, total))
}
