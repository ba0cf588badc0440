//! Samplers.

use std::rc::Rc;
use std::sync::Arc;

use crate::cl::context::Context;
use crate::cl::driver::create;
use crate::cl::error::{Result, range_error};
use crate::cl::handle::{Handle, Kind};
use crate::cl::sys::*;

pub struct Sampler {
    pub id: u64,
    pub context: Rc<Context>,
    pub handle: Arc<Handle>,
}

impl Sampler {
    pub fn new(
        context: &Rc<Context>,
        normalized: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Result<Rc<Self>> {
        super::image::require_images(context)?;
        if !normalized && matches!(addressing, CL_ADDRESS_REPEAT | CL_ADDRESS_MIRRORED_REPEAT) {
            return Err(range_error!("a sampler that repeats needs normalizedCoords: true"));
        }
        let raw = create!(clCreateSampler(context.handle.raw(), normalized.into(), addressing, filter))?;
        let handle = Arc::new(Handle::new(raw, Kind::Sampler, context.handle.clone()));
        Ok(Rc::new(Self { id: super::new_id(), context: context.clone(), handle }))
    }
}
