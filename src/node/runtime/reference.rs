//! Holding a JavaScript object from one call to another.
//!
//! This uses Node-API directly, because napi-rs has no weak reference to an object that clears at the collection
//! itself, and its strong references are not deleted when they are dropped.

#![allow(clippy::disallowed_methods, reason = "each signature here ties its value to a scope again")]

use std::ptr::null_mut;

use napi::bindgen_prelude::Object;
use napi::{Env, JsValue, check_status, sys};

use crate::cl::error::{Error, Result};

/// Not `Send`, so that it is dropped on the thread of its environment.
pub struct Reference {
    env: Env,
    raw: sys::napi_ref,
}

impl Reference {
    fn new(object: Object, count: u32) -> Result<Self> {
        let (env, mut raw) = (object.value().env, null_mut());
        // SAFETY: an `Object` has the lifetime of its scope; see `Js`.
        check_status!(unsafe { sys::napi_create_reference(env, object.raw(), count, &raw mut raw) })?;
        Ok(Self { env: Env::from_raw(env), raw })
    }

    pub fn strong(object: Object) -> Result<Self> {
        Self::new(object, 1)
    }

    pub fn weak(object: Object) -> Result<Self> {
        Self::new(object, 0)
    }

    /// The object, for the rest of the call that `env` belongs to; `None` once it has been collected.
    pub fn upgrade<'js>(&self, env: &'js Env) -> Option<Object<'js>> {
        let mut value = null_mut();
        if env.raw() == self.env.raw() {
            // SAFETY: the reference belongs to this environment, and is deleted only by `drop`.
            unsafe { sys::napi_get_reference_value(env.raw(), self.raw, &raw mut value) };
        }
        (!value.is_null()).then(|| Object::from_raw(env.raw(), value))
    }

    pub fn get<'js>(&self, env: &'js Env) -> Result<Object<'js>> {
        self.upgrade(env).ok_or_else(|| Error::Internal("a held object is gone".into()))
    }

    /// Looks at the object in a scope of its own, so that looking does not keep it alive.
    pub fn peek<T: 'static>(&self, look: impl FnOnce(Option<Object>) -> T + 'static) -> Result<T> {
        Ok(self.env.run_in_scope(|| Ok(look(self.upgrade(&self.env))))?)
    }

    pub fn is_collected(&self) -> bool {
        self.peek(|object| object.is_none()).unwrap_or(false)
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: every owner is dropped in a call, a finalizer or a cleanup hook of this environment.
        unsafe { sys::napi_delete_reference(self.env.raw(), self.raw) };
    }
}
