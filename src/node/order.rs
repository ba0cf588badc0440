//! The options that every command takes, and what a command gives back.

use std::ffi::CStr;
use std::rc::Rc;

use super::convert::{Options, place};
use super::js::Value;
use super::member::Call;
use super::slot::{Object, Ties, extract};
use super::{event, queue};
use crate::cl::context::Context;
use crate::cl::error::{Result, type_error};
use crate::cl::exec::{Event, Order, Track};
use crate::cl::sys::*;

/// The options of a command that is waited for, and of one that only enqueues.
pub const WAITING: &[&CStr] = &[c"queue", c"waitFor"];
pub const ENQUEUING: &[&CStr] = &[c"queue", c"waitFor", c"event"];

/// A command's order, with what is needed to wrap its event.
pub struct Command {
    pub order: Order,
    pub track: Track,
    queue: Option<Value>,
}

impl Command {
    pub fn new(
        context: &Context,
        queue: Option<Value>,
        waits: Option<Value>,
        wants_event: bool,
    ) -> Result<Self> {
        let own = Some(&context.handle);
        let mut order = Order::on(match queue {
            Some(queue) => {
                extract!(queue.object(&queue::QUEUE, own).map_err(place("queue"))?, Object::Queue(it) => it)?
            }
            None => context.default_queue()?,
        });
        if order.queue.is_on_device() {
            return Err(type_error!("an on-device queue takes commands only from kernels"));
        }
        if let Some(waits) = waits {
            let event = |value: Value| extract!(value.object(&event::EVENT, own)?, Object::Event(it) => it);
            order.waits = waits.some(event).map_err(place("waitFor"))?.into();
        }
        Ok(Self { order, track: if wants_event { Track::Event } else { Track::No }, queue })
    }

    pub fn from(context: &Context, options: &Options) -> Result<Self> {
        Self::new(
            context,
            options.get(c"queue", Ok)?,
            options.get(c"waitFor", Ok)?,
            options.flag(c"event", false)?,
        )
    }

    /// The order of a command that is waited for. An earlier failure that nobody heard of comes out here.
    pub fn awaited(self, call: &Call, kind: cl_command_type) -> Result<Order> {
        if call.blocks {
            call.state.scheduler.check_not_gated(&self.order, kind)?;
        }
        self.order.queue.report()?;
        Ok(self.order)
    }

    /// Runs `enqueue`, and gives its event if one was asked for.
    pub fn enqueue(
        self,
        call: &Call,
        enqueue: impl FnOnce(Order, Track) -> Result<Option<Rc<Event>>>,
    ) -> Result<Value> {
        let Some(event) = enqueue(self.order, self.track)?.filter(|_| self.track != Track::No) else {
            return call.js.undefined();
        };
        let context = call.this.link(c"context")?;
        let queue = self.queue.map_or_else(|| queue::default_of(context), Ok)?;
        let links = [(c"context", context), (c"commandQueue", queue)];
        call.js.wrap(
            &event::EVENT,
            Object::Event(event),
            Ties { links: &links, owners: &[context], ..Ties::default() },
        )
    }
}
