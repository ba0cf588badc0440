//! CLPipe.

use macro_rules_attribute::derive;
use napi::Env;
use napi_derive::napi;

use super::memory;
use crate::cl::element::Element;
use crate::cl::error::Result;
use crate::cl::memory::create;
use crate::node::convert::arguments::Listener;
use crate::node::convert::options::Options;
use crate::node::convert::value::Size;
use crate::node::convert::wrapper::Held;
use crate::node::resources::{ContextWrapper, MemoryWrapper, TypedMemory};
use crate::node::runtime::reclaim;

/// A queue of packets from one kernel to another.
#[napi(js_name = "CLPipe")]
pub struct CLPipe {
    pipe: Held<TypedMemory>,
}

pub type PipeWrapper<'js> = MemoryWrapper<'js>;

/// The size of a new pipe.
#[derive(Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct PipeOptions {
    /// The bytes in a packet.
    pub packet_size: Size,
    /// How many packets it holds.
    pub max_packets: Size,
}

pub fn create<'js>(
    context: &ContextWrapper<'js>,
    PipeOptions { packet_size, max_packets }: PipeOptions,
) -> Result<PipeWrapper<'js>> {
    let make = || create::pipe(&context.resource, packet_size, max_packets);
    let created = reclaim::allocate(
        context.js,
        context.object,
        context,
        packet_size.saturating_mul(max_packets),
        make,
    )?;
    memory::wrap(context, |pipe| CLPipe { pipe }, created, Element::UChar, None)
}

#[napi]
impl CLPipe {
    /// Calls `listener` once the driver has freed it: after its release and its last command.
    #[napi(catch_unwind)]
    pub fn on_destroy<'js>(&self, env: &'js Env, listener: Listener<'js>) -> Result<()> {
        memory::on_destroy(&self.pipe.this(env)?, listener)
    }
}
