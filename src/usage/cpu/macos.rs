//! The processors' times and the memory on macOS, from the Mach kernel.

use std::sync::LazyLock;

use crate::usage::sampling::Counts;

/// Each call of `mach_host_self` takes another reference to the port, so it is called once.
#[allow(deprecated, reason = "libc points to the crate mach2, which is not worth having for one function")]
// SAFETY: the function takes no arguments.
static HOST: LazyLock<libc::mach_port_t> = LazyLock::new(|| unsafe { libc::mach_host_self() });

pub fn busy_time() -> Option<Counts> {
    let (mut ticks, mut count) = ([0u32; 4], libc::HOST_CPU_LOAD_INFO_COUNT);
    // SAFETY: the answer is `count` integers, which are four.
    let status = unsafe {
        libc::host_statistics(*HOST, libc::HOST_CPU_LOAD_INFO, ticks.as_mut_ptr().cast(), &raw mut count)
    };
    let [user, system, idle, nice] = ticks.map(f64::from);
    let busy = user + system + nice;
    (status == libc::KERN_SUCCESS).then_some(Counts { amount: busy, time: busy + idle })
}

/// The used memory is that of apps, of the kernel and of the compressor, without the cache of files.
pub fn used_and_total_memory() -> Option<(f64, f64)> {
    // SAFETY: the struct has only integers.
    let mut pages: libc::vm_statistics64 = unsafe { std::mem::zeroed() };
    let mut count = libc::HOST_VM_INFO64_COUNT;
    // SAFETY: the call writes at most `count` integers, which is the size of the struct.
    let status = unsafe {
        libc::host_statistics64(*HOST, libc::HOST_VM_INFO64, (&raw mut pages).cast(), &raw mut count)
    };
    // SAFETY: sysconf takes any name.
    let [page_size, all_pages] =
        [libc::_SC_PAGESIZE, libc::_SC_PHYS_PAGES].map(|name| unsafe { libc::sysconf(name) });
    let of_apps = f64::from(pages.internal_page_count) - f64::from(pages.purgeable_count);
    let used = of_apps + f64::from(pages.wire_count) + f64::from(pages.compressor_page_count);
    (status == libc::KERN_SUCCESS && all_pages > 0)
        .then_some((used * page_size as f64, (all_pages * page_size) as f64))
}
