//! The graphics kernel's list of adapters, which ties a PCI address to a LUID, and tells the sizes of memory.

use libloading::os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, Library};
use windows_sys::Wdk::Graphics::Direct3D::{
    D3DKMT_ADAPTERADDRESS, D3DKMT_ADAPTERINFO, D3DKMT_CLOSEADAPTER, D3DKMT_ENUMADAPTERS2,
    D3DKMT_QUERYADAPTERINFO, D3DKMT_SEGMENTSIZEINFO, KMTQAITYPE_ADAPTERADDRESS, KMTQAITYPE_GETSEGMENTSIZE,
    KMTQUERYADAPTERINFOTYPE,
};

pub struct Adapter {
    pub luid: u64,
    pub address: Option<D3DKMT_ADAPTERADDRESS>,
    pub memory: Option<D3DKMT_SEGMENTSIZEINFO>,
}

/// Every function here takes a pointer to one struct, and gives 0 for success.
///
/// # Safety
/// `T` must be the struct that the function `name` takes, and the pointers in it must be valid.
unsafe fn call<T>(gdi: &Library, name: &str, argument: &mut T) -> Option<()> {
    // SAFETY: the caller vouches for the function's type.
    let function = unsafe { gdi.get::<unsafe extern "system" fn(*mut T) -> i32>(name.as_bytes()) }.ok()?;
    // SAFETY: the caller vouches for the argument.
    (unsafe { function(argument) } == 0).then_some(())
}

fn query<T: Default>(gdi: &Library, adapter: u32, kind: KMTQUERYADAPTERINFOTYPE) -> Option<T> {
    let mut answer = T::default();
    let mut question = D3DKMT_QUERYADAPTERINFO {
        hAdapter: adapter,
        Type: kind,
        pPrivateDriverData: (&raw mut answer).cast(),
        PrivateDriverDataSize: size_of::<T>() as u32,
    };
    // SAFETY: the question states the size of `answer`, and both answers that are asked for have only integers.
    unsafe { call(gdi, "D3DKMTQueryAdapterInfo", &mut question) }.map(|()| answer)
}

/// The library is loaded here and not imported, so that the addon also loads in a process that may not use graphics.
pub fn list() -> Option<Vec<Adapter>> {
    // SAFETY: this is the system's own library.
    let gdi = unsafe { Library::load_with_flags("gdi32.dll", LOAD_LIBRARY_SEARCH_SYSTEM32) }.ok()?;
    let mut listing = D3DKMT_ENUMADAPTERS2::default();
    // SAFETY: with a null pointer, the call only tells how much room it needs.
    unsafe { call(&gdi, "D3DKMTEnumAdapters2", &mut listing) }?;
    let mut opened = vec![D3DKMT_ADAPTERINFO::default(); listing.NumAdapters as usize];
    listing.pAdapters = opened.as_mut_ptr();
    // SAFETY: `opened` has that room.
    unsafe { call(&gdi, "D3DKMTEnumAdapters2", &mut listing) }?;

    let describe_and_close = |info: &D3DKMT_ADAPTERINFO| {
        let adapter = Adapter {
            luid: (u64::from(info.AdapterLuid.HighPart as u32) << 32) | u64::from(info.AdapterLuid.LowPart),
            address: query(&gdi, info.hAdapter, KMTQAITYPE_ADAPTERADDRESS),
            memory: query(&gdi, info.hAdapter, KMTQAITYPE_GETSEGMENTSIZE),
        };
        // SAFETY: the listing opened this handle, and nothing uses it again.
        unsafe { call(&gdi, "D3DKMTCloseAdapter", &mut D3DKMT_CLOSEADAPTER { hAdapter: info.hAdapter }) };
        adapter
    };
    Some(opened.iter().take(listing.NumAdapters as usize).map(describe_and_close).collect())
}
