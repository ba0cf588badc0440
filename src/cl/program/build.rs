//! A whole build: making the driver's program, and learning the signatures of its kernels.

use std::sync::Arc;

use super::built::{CompileUnit, Program};
use super::request::{Handle, Request, Source};
use super::{signature, typedefs};
use crate::cl::error::Result;
use crate::cl::sys::*;
use crate::cl::threads::signals;

pub fn build(request: &Request) -> Result<Arc<Program>> {
    signals::preserving(|| describe(request, request.create()?).map(Arc::new))
}

fn describe(request: &Request, mut handle: Handle) -> Result<Program> {
    let is_executable =
        !request.compile_only && !request.flags.split_whitespace().any(|flag| flag == "-create-library");
    let units = match &request.source {
        Source::Text(text) => vec![CompileUnit { text: text.clone(), flags: request.flags.clone() }],
        Source::Link(parts) => parts.iter().flat_map(|part| part.units.clone()).collect(),
        _ => Vec::new(),
    };
    let mut signatures =
        if is_executable { signature::read_all(&handle, &request.known_signatures)? } else { Vec::new() };
    if request.known_signatures.is_empty() {
        typedefs::resolve(request, &mut signatures, &units)?;
        handle = typedefs::rename_samplers(request, &signatures, &units)?.unwrap_or(handle);
    }
    let allows_globals = ["-cl-std=CL2", "-cl-std=CL3", "++"].iter().any(|flag| request.flags.contains(flag));
    let mut may_have_state = false;
    for device in &request.devices {
        may_have_state |= allows_globals && device.number_since(20, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)? > 0;
    }
    let (devices, signatures) = (request.devices.clone(), signatures.into_iter().map(Arc::new).collect());
    let units = if is_executable { Vec::new() } else { units };
    Ok(Program { handle, devices, is_executable, signatures, may_have_state, units })
}
