//! Samplers.

use std::rc::Rc;
use std::sync::Arc;

use super::{image, object};
use crate::cl::context::Context;
use crate::cl::driver::call;
use crate::cl::error::{Result, range_error};
use crate::cl::owned::Owned;
use crate::cl::sys::*;

pub struct Sampler {
    pub id: u64,
    pub context: Rc<Context>,
    pub handle: Arc<Owned<opencl3::memory::Sampler>>,
}

impl Sampler {
    pub fn new(
        context: &Rc<Context>,
        normalized: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Result<Rc<Self>> {
        image::require_images(context)?;
        if !normalized && matches!(addressing, CL_ADDRESS_REPEAT | CL_ADDRESS_MIRRORED_REPEAT) {
            return Err(range_error!("a sampler that repeats needs normalizedCoords: true"));
        }
        let sampler = call!(
            clCreateSampler,
            opencl3::memory::Sampler::create(&context.handle, normalized.into(), addressing, filter)
        )?;
        let handle = Arc::new(Owned::new(sampler, context.handle.clone()));
        Ok(Rc::new(Self { id: object::new_id(), context: context.clone(), handle }))
    }
}
