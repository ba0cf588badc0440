//! The usual launch, of numbers and wrappers alone, without a Node-API call for each argument.
//!
//! For anything else it gives false, having enqueued nothing: `launch` then converts the arguments, or says
//! what is wrong with them.

use std::rc::{Rc, Weak};
use std::sync::Arc;

use super::arguments;
use super::convert;
use super::host::HostData;
use super::js::Value;
use super::kernel::KernelState;
use super::launch::{Packed, range};
use super::member::{Call, Member, members};
use super::slot::{Object, extract};
use super::state::State;
use crate::cl::element::{Bytes, Number};
use crate::cl::error::{Error, Result};
use crate::cl::exec::{Order, Queue, Scheduler, Track};
use crate::cl::program::kernel::{Argument, Arguments};
use crate::cl::program::range::Range;
use crate::cl::program::signature::Takes;

pub const FUNCTIONS: &[Member] = members! {
    Method launchPacked "", "" => launch;
};

/// Where the keys of the kernel and the queue, and the count of arguments, end.
const HEAD: usize = 14;

/// A kernel's last launch. In a loop the next is much the same, and so needs no checks but for its numbers.
pub struct Previous {
    packed: Packed,
    queue: Weak<Queue>,
    range: Range,
    /// The counts of releases and of the kernel's bindings just after it. If either has moved on, it is stale.
    stamp: (u64, u64),
}

fn stamp(state: &State, kernel: &KernelState) -> (u64, u64) {
    (state.releases.get(), kernel.core.bindings.get())
}

fn object(state: &State, key: f64) -> Option<Object> {
    state.slots.borrow().get(&(key as usize))?.object().ok()
}

fn number(takes: Takes, value: f64) -> Option<Bytes> {
    let (Takes::Numbers(element, 1), mut bytes) = (takes, Bytes::new()) else { return None };
    element.pack(Number::Float(value), &mut bytes).ok().map(|()| bytes)
}

fn repeat(state: &State, kernel: &KernelState, previous: &mut Previous, packed: &Packed) -> Result<bool> {
    let is_same = |a: &f64, b: &f64| a.to_bits() == b.to_bits();
    let Some(order) = previous.queue.upgrade().map(Order::on).filter(Scheduler::is_clear) else {
        return Ok(false);
    };
    let ((old_head, old), (head, new)) = (previous.packed.split_at_mut(HEAD), packed.split_at(HEAD));
    if previous.stamp != stamp(state, kernel) || !old_head.iter().zip(head).all(|(a, b)| is_same(a, b)) {
        return Ok(false);
    }
    let pairs = old.as_chunks_mut().0.iter_mut().zip(new.as_chunks().0);
    for (index, (([old_kind, old], [kind, new]), parameter)) in
        pairs.zip(&kernel.core.signature.parameters).enumerate()
    {
        if !is_same(old_kind, kind) {
            return Ok(false);
        }
        if !is_same(old, new) {
            let Some(bytes) = number(parameter.takes, *new) else { return Ok(false) };
            kernel.core.rebind(index, bytes)?;
            *old = *new;
        }
    }
    kernel.core.relaunch(&state.scheduler, &order, previous.range).map(|()| true)
}

/// The arguments and the queue, which is `None` for the default.
fn unpack(state: &State, kernel: &KernelState, packed: &Packed) -> Option<(Arguments, Option<Rc<Queue>>)> {
    let (&[.., queue, count], pairs) = packed.split_first_chunk::<HEAD>()?;
    let (context, parameters) = (&kernel.core.context.handle, &kernel.core.signature.parameters);
    let own = |key| object(state, key).filter(|it| it.context().is_some_and(|it| Arc::ptr_eq(it, context)));
    let mut arguments = Arguments::new();
    for (&[kind, value], parameter) in pairs.as_chunks().0.iter().zip(parameters).take(count as usize) {
        arguments.push(match (kind as u8, parameter.takes) {
            (0, takes) => Argument::Bytes(number(takes, value)?),
            (1, _) => arguments::from_object(own(value)?, parameter).ok()??,
            (2, Takes::Local) => Argument::Local(convert::whole(value).ok().filter(|size| *size > 0)?),
            _ => return None,
        });
    }
    let queue = match queue as usize {
        0 => None,
        _ => Some(extract!(own(queue)?, Object::Queue(it) => it).ok().filter(|it| !it.is_on_device())?),
    };
    (count as usize == parameters.len()).then_some((arguments, queue))
}

fn launch(call: &Call) -> Result<Value> {
    let (state, packed): (_, Packed) = (&*call.state, HostData::floats(call.arg(0))?);
    let Some(Object::Kernel(kernel)) = object(state, packed[HEAD - 3]) else { return call.js.boolean(false) };
    let mut previous = kernel.previous.take();
    if let Some(last) = &mut previous
        && repeat(state, &kernel, last, &packed)?
    {
        kernel.previous.set(previous);
        return call.js.boolean(true);
    }
    let Some((mut arguments, queue)) = unpack(state, &kernel, &packed) else { return call.js.boolean(false) };
    let order = Order::on(queue.map_or_else(|| kernel.core.context.default_queue(), Ok)?);
    let checked = kernel
        .add_svm_pointers(&mut arguments)
        .and_then(|()| kernel.core.check(&order.queue.device, range(&packed)?.0, &arguments));
    let range = match checked {
        Err(Error::Type(_) | Error::Range(_) | Error::Released(_)) => return call.js.boolean(false),
        range => range?,
    };
    let is_settled = |argument: &Argument| match argument {
        Argument::Memory(memory) => memory.is_settled(),
        other => !matches!(other, Argument::Sampler(_)),
    };
    let can_repeat = !range.is_empty() && Scheduler::is_clear(&order) && arguments.iter().all(is_settled);
    // The launch binds once. It may also let held launches go, whose bindings then make this stale.
    let (queue, (releases, bindings)) = (Rc::downgrade(&order.queue), stamp(state, &kernel));
    kernel.core.clone().launch(&state.scheduler, order, Track::No, range, arguments)?;
    kernel.previous.set(
        can_repeat.then(|| Box::new(Previous { packed, queue, range, stamp: (releases, bindings + 1) })),
    );
    call.js.boolean(true)
}
