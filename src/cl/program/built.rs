//! A program that has been built, compiled or linked, and the cache of a context's latest ones.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use super::signature::Signature;
use crate::cl::device::Device;
use crate::cl::error::Result;
use crate::cl::owned::Owned;
use crate::cl::raw;
use crate::cl::threads::signals;

const MAX_CACHED: usize = 64;

/// One source text, and the flags that it was compiled with.
#[derive(Clone, PartialEq, Eq)]
pub struct CompileUnit {
    pub text: String,
    pub flags: String,
}

impl CompileUnit {
    /// Whether it has the name of a function, followed by a bracket.
    pub(super) fn declares(&self, name: &str) -> bool {
        self.text.match_indices(name).any(|(start, _)| {
            let (before, after) = (self.text.get(..start), self.text.get(start + name.len()..));
            before
                .is_some_and(|text| !text.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_'))
                && after.is_some_and(|text| text.trim_start().starts_with('('))
        })
    }
}

pub struct Program {
    pub handle: Arc<Owned<raw::Program>>,
    pub devices: Vec<Arc<Device>>,
    pub is_executable: bool,
    pub signatures: Vec<Arc<Signature>>,
    /// Whether kernels can leave state in program-scope variables, so that the program cannot be shared.
    pub(super) may_have_state: bool,
    /// What a program that is not linked yet was compiled from. A link needs that to resolve typedefs.
    pub(super) units: Vec<CompileUnit>,
}

impl Program {
    /// The driver's binary for each device.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let mut binaries = signals::preserving(|| self.handle.binaries())?;
        // PoCL has one binary for all sub-devices of a device.
        let last = binaries.last().cloned().unwrap_or_default();
        binaries.resize(self.devices.len(), last);
        Ok(binaries)
    }
}

/// A context's latest programs, by a key that covers all that went into them.
#[derive(Default)]
pub struct ProgramCache(RefCell<VecDeque<(String, Arc<Program>)>>);

impl ProgramCache {
    pub fn get(&self, key: &str) -> Option<Arc<Program>> {
        let mut entries = self.0.borrow_mut();
        let index = entries.iter().position(|entry| entry.0 == key)?;
        let entry = entries.remove(index)?;
        entries.push_front(entry.clone());
        Some(entry.1)
    }

    pub fn insert(&self, key: String, program: &Arc<Program>) {
        if !program.may_have_state && self.get(&key).is_none() {
            let mut entries = self.0.borrow_mut();
            entries.push_front((key, program.clone()));
            entries.truncate(MAX_CACHED);
        }
    }

    pub fn clear(&self) {
        self.0.take();
    }
}
