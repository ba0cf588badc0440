//! CLSampler. All of its members come from the info table.

use macro_rules_attribute::derive;
use napi_derive::napi;

use crate::cl::error::Result;
use crate::cl::memory::sampler::Sampler;
use crate::cl::sys::*;
use crate::node::convert::choices::{AddressingMode, FilterMode};
use crate::node::convert::options::Options;
use crate::node::convert::wrapper::{self, Held, Relations};
use crate::node::resources::{ContextWrapper, SamplerWrapper};

/// How a kernel reads an image between and outside its pixels.
#[napi(js_name = "CLSampler")]
pub struct CLSampler {
    _sampler: Held<Sampler>,
}

/// The options of a new sampler.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct SamplerOptions {
    /// Whether coordinates run from 0 to 1; by default they count pixels.
    pub normalized_coords: Option<bool>,
    /// What it reads outside the image; by default `'clamp-to-edge'`.
    pub addressing: Option<AddressingMode>,
    /// What it reads between pixels; by default `'nearest'`.
    pub filter: Option<FilterMode>,
}

pub fn create<'js>(context: &ContextWrapper<'js>, options: SamplerOptions) -> Result<SamplerWrapper<'js>> {
    let addressing = options.addressing.map_or(CL_ADDRESS_CLAMP_TO_EDGE, |mode| mode.0);
    let filter = options.filter.map_or(CL_FILTER_NEAREST, |mode| mode.0);
    let sampler =
        Sampler::new(&context.resource, options.normalized_coords == Some(true), addressing, filter)?;
    let stored = [("context", context.to_unknown())];
    wrapper::wrap(
        context.js,
        |held| CLSampler { _sampler: held },
        sampler,
        Relations::owned_by(context, &stored),
    )
}
