//! What platforms and devices have in common: answers that never change, and the facts that follow from them.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::decode;
use super::row::{self, Capable};
use crate::cl::error::Result;
use crate::cl::raw::Subject;
use crate::cl::sys::*;

/// The answers so far, so that each query reaches the driver once, whichever thread asks.
#[derive(Default)]
pub struct Facts(Mutex<FxHashMap<cl_uint, Arc<[u8]>>>);

/// A platform or a device.
pub trait Described {
    // The codes of the queries that both kinds answer.
    const NAME: cl_uint;
    const VERSION: cl_uint;
    const PROFILE: cl_uint;
    const EXTENSIONS: cl_uint;

    fn subject(&self) -> Subject<'_>;
    fn facts(&self) -> &Facts;

    /// Whether the driver's answer to a query would mean nothing.
    fn lacks(&self, _code: cl_uint) -> Result<bool> {
        Ok(false)
    }

    fn fact(&self, code: cl_uint) -> Result<Arc<[u8]>> {
        if let Some(bytes) = self.facts().0.lock().get(&code) {
            return Ok(bytes.clone());
        }
        let bytes: Arc<[u8]> = self.subject().bytes(code)?.into();
        self.facts().0.lock().insert(code, bytes.clone());
        Ok(bytes)
    }

    /// An answer from the driver itself if `fresh`, and otherwise as it was remembered.
    fn ask(&self, code: cl_uint, fresh: bool) -> Result<Vec<u8>> {
        if self.lacks(code)? {
            return Ok(Vec::new());
        }
        if fresh { self.subject().bytes(code) } else { self.fact(code).map(|bytes| bytes.to_vec()) }
    }

    fn text(&self, code: cl_uint) -> Result<String> {
        self.fact(code).map(|bytes| decode::text(&bytes))
    }

    fn name(&self) -> Result<String> {
        self.text(Self::NAME)
    }

    fn is_full_profile(&self) -> Result<bool> {
        Ok(self.text(Self::PROFILE)? == "FULL_PROFILE")
    }

    fn is_embedded_profile(&self) -> Result<bool> {
        Ok(self.text(Self::PROFILE)? == "EMBEDDED_PROFILE")
    }

    fn has_opengl_interop(&self) -> Result<bool>
    where
        Self: Sized,
    {
        Ok(self.has_extension("cl_khr_gl_sharing")? || self.has_extension("cl_APPLE_gl_sharing")?)
    }
}

impl<T: Described> Capable for T {
    fn version(&self) -> Result<u32> {
        self.text(T::VERSION).map(|text| row::parse_version(&text))
    }

    fn has_extension(&self, name: &str) -> Result<bool> {
        Ok(self.text(T::EXTENSIONS)?.split_whitespace().any(|extension| extension == name))
    }
}
