//! The options that every command takes, and what a command gives back.

use std::rc::Rc;

use macro_rules_attribute::derive;
use napi_derive::napi;

use super::queue::MarkerOptions;
use super::{event, queue};
use crate::cl::context::Context;
use crate::cl::error::{About, Result};
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::event::Event;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::sys::cl_command_type;
use crate::node::convert::options::{Extends, Options};
use crate::node::convert::output::{Maybe, maybe};
use crate::node::convert::wrapper::Wrapper;
use crate::node::resources::{EventWrapper, QueueWrapper};
use crate::node::runtime::promise::Wait;
use crate::node::runtime::slot::Resource;

/// The options of every command.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct CommandOptions<'js> {
    pub marker: Extends<MarkerOptions<'js>>,
    /// The command's queue; by default `context.queue`.
    pub queue: Option<QueueWrapper<'js>>,
}

/// The options of a command that only enqueues.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct EnqueueOptions<'js> {
    pub command: Extends<CommandOptions<'js>>,
    /// Whether to return its `CLEvent`.
    pub event: Option<bool>,
}

/// The event of a command, if it was asked for.
pub type Enqueued<'js> = Maybe<EventWrapper<'js>>;

/// A command's order, with what is needed to wrap its event.
pub struct Command<'js> {
    pub order: Order,
    /// `None` for the default queue, whose wrapper is made only when an event needs it.
    queue: Option<QueueWrapper<'js>>,
}

impl<'js> Command<'js> {
    pub fn new(context: &Context, options: &CommandOptions<'js>) -> Result<Self> {
        let chosen = options.queue.as_ref().map(|queue| queue.of_context(&context.handle).about("queue"));
        let order = queue::order(chosen.unwrap_or_else(|| context.default_queue())?, &options.marker)?;
        Ok(Self { order, queue: options.queue.clone() })
    }

    /// The order of a command that will be waited for.
    pub fn awaited(self, scheduler: &Scheduler, kind: cl_command_type, wait: Wait) -> Result<Order> {
        queue::check_awaited(scheduler, &self.order, kind, wait).map(|()| self.order)
    }

    /// Runs `enqueue` for a method of `this`, and wraps its event if that is wanted.
    pub fn enqueue(
        self,
        this: &Wrapper<'js, impl Resource>,
        wants_event: bool,
        enqueue: impl FnOnce(&Scheduler, Order, Track) -> Result<Option<Rc<Event>>>,
    ) -> Result<Enqueued<'js>> {
        let track = if wants_event { Track::Event } else { Track::No };
        let Some(event) = enqueue(&this.js.scheduler, self.order, track)?.filter(|_| wants_event) else {
            return Ok(maybe(None));
        };
        let queue = self.queue.map_or_else(|| queue::default_of(&this.related("context")?), Ok)?;
        Ok(maybe(Some(event::wrap(&queue, event)?)))
    }
}
