//! Records when each command of a context ran.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::command::Label;
use super::event::Event;
use crate::cl::error::{Result, range_error, type_error};
use crate::cl::info::{Info, names};
use crate::cl::platform::Described;

const MAX_COMMANDS: usize = 1_000_000;

/// A context's running trace.
#[derive(Default)]
pub struct Tracer(RefCell<Option<Rc<Trace>>>);

impl Tracer {
    pub(super) fn running(&self) -> Option<Rc<Trace>> {
        self.0.borrow().clone()
    }

    pub fn start(&self) -> Result<()> {
        if self.running().is_some() {
            return Err(type_error!("this context is being traced already; stop that trace first"));
        }
        *self.0.borrow_mut() = Some(Rc::default());
        Ok(())
    }

    pub fn stop(&self) -> Result<Rc<Trace>> {
        self.0.take().ok_or_else(|| type_error!("this context is not being traced"))
    }
}

struct Span {
    name: String,
    kind: u32,
    bytes: usize,
    lane: usize,
    /// Missing if the command failed.
    times: Option<[u64; 4]>,
}

#[derive(Default)]
pub struct Trace {
    spans: RefCell<Vec<Span>>,
    /// The handle, device name and purpose of each queue seen.
    lanes: RefCell<Vec<(usize, String, bool)>>,
    unfinished: RefCell<FxHashMap<usize, Weak<Event>>>,
    overflowed: Cell<bool>,
}

impl Trace {
    pub(super) fn follow(self: &Rc<Self>, event: &Rc<Event>, label: Label) {
        let index = self.spans.borrow().len();
        let Some(queue) = event.queue.as_ref().filter(|_| index < MAX_COMMANDS) else {
            return self.overflowed.set(true);
        };
        let mut lanes = self.lanes.borrow_mut();
        let lane = lanes.iter().position(|lane| lane.0 == queue.handle.address()).unwrap_or_else(|| {
            lanes.push((queue.handle.address(), queue.device.name().unwrap_or_default(), queue.is_service));
            lanes.len() - 1
        });
        let Label { name, kind, bytes, .. } = label;
        self.spans.borrow_mut().push(Span { name: name.into(), kind, bytes, lane, times: None });
        self.unfinished.borrow_mut().insert(index, Rc::downgrade(event));
        let trace = Rc::downgrade(self);
        event.pending.borrow_mut().listeners.push(Box::new(move |event, _| {
            if let Some(trace) = trace.upgrade() {
                trace.unfinished.borrow_mut().remove(&index);
                if let Some(span) = trace.spans.borrow_mut().get_mut(index) {
                    span.times = event.profile().ok();
                }
            }
        }));
    }

    /// Calls `done` once all of its commands have ended, well or not.
    pub fn when_complete(&self, done: impl FnOnce(()) + 'static) {
        let done = Rc::new(done);
        for event in self.unfinished.borrow().values().filter_map(Weak::upgrade) {
            let done = done.clone();
            event.pending.borrow_mut().listeners.push(Box::new(move |_, _| call_if_last(done)));
        }
        call_if_last(done);
    }

    /// `{ lanes, spans }`, with times in nanoseconds since the first command was queued.
    pub fn to_info(&self) -> Result<Info> {
        if self.overflowed.get() {
            return Err(range_error!(
                "a trace holds at most {MAX_COMMANDS} commands; trace a shorter stretch"
            ));
        }
        let spans = self.spans.take();
        let origin = spans
            .iter()
            .filter_map(|span| span.times)
            .map(|[queued, _, start, _]| if queued == 0 { start } else { queued.min(start) })
            .min();
        let span = |span: Span| {
            let time = |index: usize| span.times.and_then(|times| times.get(index).copied());
            let time = |index| {
                time(index).map_or(Info::Missing, |at| Info::Number(at.saturating_sub(origin.unwrap_or(0))))
            };
            Info::record([
                ("queued", time(0)),
                ("start", time(2)),
                ("end", time(3)),
                ("kind", Info::Text(names::COMMAND.name(span.kind.into()))),
                ("name", Info::Text(span.name)),
                ("bytes", Info::Number(span.bytes as u64)),
                ("lane", Info::Number(span.lane as u64)),
            ])
        };
        let lane = |(_, device, service)| {
            Info::record([("device", Info::Text(device)), ("service", Info::Bool(service))])
        };
        let lanes = Info::List(self.lanes.take().into_iter().map(lane).collect());
        Ok(Info::record([("lanes", lanes), ("spans", Info::List(spans.into_iter().map(span).collect()))]))
    }
}

fn call_if_last(function: Rc<impl FnOnce(())>) {
    if let Some(function) = Rc::into_inner(function) {
        function(());
    }
}
