//! Performance counters, through Windows' library PDH.

use std::ptr::{null, null_mut};

use windows_sys::Win32::System::Performance::{
    PDH_CSTATUS_NEW_DATA, PDH_CSTATUS_VALID_DATA, PDH_FMT_COUNTERVALUE_ITEM_W as Item, PDH_FMT_DOUBLE,
    PDH_HCOUNTER, PDH_HQUERY, PDH_MORE_DATA, PdhAddEnglishCounterW, PdhCloseQuery, PdhCollectQueryData,
    PdhGetFormattedCounterArrayW, PdhOpenQueryW,
};

const SUCCESS: u32 = 0;

/// One counter with all of its instances, in a query of its own.
pub struct Counter {
    query: PDH_HQUERY,
    handle: PDH_HCOUNTER,
}

// SAFETY: PDH's handles belong to no thread, and `sample` takes `&mut self`.
unsafe impl Send for Counter {}

impl Counter {
    /// `path` is in English, whatever the system's language.
    pub fn open(path: &str) -> Option<Self> {
        let mut query = null_mut();
        // SAFETY: a null source means live data, and the call writes one handle.
        if unsafe { PdhOpenQueryW(null(), 0, &raw mut query) } != SUCCESS {
            return None;
        }
        let mut counter = Self { query, handle: null_mut() };
        let path: Vec<u16> = path.encode_utf16().chain([0]).collect();
        // SAFETY: the path ends in a NUL, and the call writes one handle.
        let status = unsafe { PdhAddEnglishCounterW(query, path.as_ptr(), 0, &raw mut counter.handle) };
        (status == SUCCESS).then_some(counter)
    }

    /// Each instance's name, in lower case, and its value. A rate covers the time since the last sample.
    pub fn sample(&mut self) -> Option<Vec<(String, f64)>> {
        // SAFETY: the query is open.
        if unsafe { PdhCollectQueryData(self.query) } != SUCCESS {
            return None;
        }
        let (mut bytes, mut count) = (0, 0);
        let mut fetch = |bytes: &mut u32, items: *mut Item| {
            // SAFETY: both calls below give room for `bytes` bytes.
            unsafe { PdhGetFormattedCounterArrayW(self.handle, PDH_FMT_DOUBLE, bytes, &raw mut count, items) }
        };
        if fetch(&mut bytes, null_mut()) != PDH_MORE_DATA {
            return None;
        }
        // The names follow the items in the same buffer.
        let mut buffer = vec![Item::default(); (bytes as usize).div_ceil(size_of::<Item>())];
        if fetch(&mut bytes, buffer.as_mut_ptr()) != SUCCESS {
            return None;
        }
        // The instance of a process that has just started has no rate yet.
        let is_valid =
            |item: &&Item| matches!(item.FmtValue.CStatus, PDH_CSTATUS_VALID_DATA | PDH_CSTATUS_NEW_DATA);
        let decode = |item: &Item| {
            // SAFETY: the name is in `buffer`, and ends in a NUL.
            let length = unsafe { libc::wcslen(item.szName) };
            // SAFETY: the name has that many units.
            let name = unsafe { std::slice::from_raw_parts(item.szName, length) };
            // SAFETY: a double was asked for.
            (String::from_utf16_lossy(name).to_lowercase(), unsafe { item.FmtValue.Anonymous.doubleValue })
        };
        Some(buffer.iter().take(count as usize).filter(is_valid).map(decode).collect())
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        // SAFETY: the query is open, and is not used again.
        unsafe { PdhCloseQuery(self.query) };
    }
}
