//! Array buffers over pinned memory.
//!
//! This uses Node-API directly, because napi-rs silently gives a copy where the runtime forbids external memory.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use napi::bindgen_prelude::{FromNapiValue, Object};
use napi::{Env, JsValue, check_status, sys};

use super::reference::Reference;
use crate::cl::error::{Result, ignore_panic};
use crate::cl::host::staging::Pinned;

type Lent = RefCell<Vec<(Reference, Weak<Pinned>)>>;

/// The pinned memory that one thread has lent to JavaScript, each with the array buffer that was made for it.
#[derive(Default)]
pub struct PinnedArrays {
    lent: Rc<Lent>,
    has_hook: Cell<bool>,
}

/// # Safety
/// `pinned` came from `Arc::into_raw` in `lend`, and this is called once for it.
unsafe extern "C" fn unpin(_env: sys::napi_env, _data: *mut c_void, pinned: *mut c_void) {
    // SAFETY: the caller's promise.
    drop(unsafe { Arc::from_raw(pinned.cast::<Pinned>()) });
}

fn is_attached(buffer: Option<Object>) -> bool {
    let mut is_detached = true;
    if let Some(buffer) = buffer {
        // SAFETY: the pointer is to a local.
        unsafe { sys::napi_is_detached_arraybuffer(buffer.value().env, buffer.raw(), &raw mut is_detached) };
    }
    !is_detached
}

/// When a worker ends, Node finalizes its array buffers even if `transfer()` and `postMessage` have moved their
/// memory to another thread. Nothing tells when that thread is done with it, so such memory is never freed.
///
/// # Safety
/// `lent` came from `Rc::into_raw` in `renew_hook`, and this is called once for it.
unsafe extern "C" fn leak_transferred(lent: *mut c_void) {
    // SAFETY: the caller's promise.
    let lent = unsafe { Rc::from_raw(lent.cast::<Lent>()) };
    ignore_panic(|| {
        for (buffer, pinned) in lent.take() {
            if !buffer.peek(is_attached).unwrap_or(false) {
                std::mem::forget(pinned.upgrade());
            }
        }
    });
}

impl PinnedArrays {
    /// An array buffer over `pinned`, or `None` if the runtime forbids external memory.
    pub fn lend<'js>(&self, env: &'js Env, pinned: Arc<Pinned>) -> Result<Option<Object<'js>>> {
        let (start, size, weak) =
            (pinned.span().start().cast(), pinned.span().len(), Arc::downgrade(&pinned));
        let (owner, mut buffer) = (Arc::into_raw(pinned).cast_mut().cast(), null_mut());
        // SAFETY: the memory lives until the finalizer runs, and for ever if `leak_transferred` finds that too soon.
        let status = unsafe {
            sys::napi_create_external_arraybuffer(env.raw(), start, size, Some(unpin), owner, &raw mut buffer)
        };
        if status == sys::Status::napi_no_external_buffers_allowed {
            // SAFETY: with this status, the runtime has not taken the finalizer on.
            unsafe { unpin(env.raw(), start, owner) };
            return Ok(None);
        }
        check_status!(status)?;
        // SAFETY: the buffer was just made in this call's scope.
        let buffer = unsafe { Object::from_napi_value(env.raw(), buffer) }?;
        self.lent.borrow_mut().retain(|(_, pinned)| pinned.strong_count() > 0);
        self.lent.borrow_mut().push((Reference::weak(buffer)?, weak));
        self.renew_hook(env).map(|()| Some(buffer))
    }

    /// Hooks run in reverse, and ours has to come before those that Node adds for the buffers. napi-rs leaks a hook
    /// that it removes.
    fn renew_hook(&self, env: &Env) -> Result<()> {
        let lent = if self.has_hook.replace(true) {
            let lent = Rc::as_ptr(&self.lent).cast_mut().cast();
            // SAFETY: an earlier call added this hook. The count that it owns passes to the new one.
            check_status!(unsafe {
                sys::napi_remove_env_cleanup_hook(env.raw(), Some(leak_transferred), lent)
            })?;
            lent
        } else {
            Rc::into_raw(self.lent.clone()).cast_mut().cast()
        };
        // SAFETY: the hook owns one count of `lent`, and runs once, on this thread.
        Ok(check_status!(unsafe { sys::napi_add_env_cleanup_hook(env.raw(), Some(leak_transferred), lent) })?)
    }
}
