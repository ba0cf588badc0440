//! What `CLWrapper` and `scope` are built on, and `memoryUsage`.

use std::rc::Rc;

use napi::Env;
use napi::bindgen_prelude::{BigInt, Object};
use napi_derive::napi;

use crate::cl::error::Result;
use crate::cl::exec::queue::Queue;
use crate::cl::info::decode::Info;
use crate::node::class::Class;
use crate::node::convert::output::{Maybe, Plain, maybe};
use crate::node::convert::value::Value;
use crate::node::convert::wrapper::AnyReceiver;
use crate::node::runtime::reclaim;
use crate::node::runtime::slot::{Lifetime, Slot};
use crate::node::runtime::state::Js;

/// The class of a wrapper; `undefined` for anything else.
#[napi(catch_unwind, namespace = "internal")]
pub fn class_of(value: Value) -> Maybe<Class> {
    maybe(value.slot().map(|slot| slot.class))
}

/// A value's kind in words, for messages.
#[napi(catch_unwind, namespace = "internal")]
pub fn describe(value: Value) -> String {
    value.describe()
}

#[napi(catch_unwind, namespace = "internal")]
pub fn is_released(wrapper: AnyReceiver) -> bool {
    wrapper.slot.is_released()
}

/// Throws if the wrapper has been released.
#[napi(catch_unwind, namespace = "internal")]
pub fn check_live(wrapper: AnyReceiver) -> Result<()> {
    wrapper.slot.resource().map(drop)
}

#[napi(catch_unwind, namespace = "internal")]
pub fn handle_of(wrapper: AnyReceiver) -> Result<BigInt> {
    if let Some(queue) = wrapper.slot.get::<Queue>() {
        // Another library's commands must not get between the pieces of a launch.
        wrapper.value.js.scheduler.submit_brief_holds(&queue);
        queue.share_handle()?;
    }
    Ok((wrapper.slot.resource()?.handle()? as u64).into())
}

/// Releases a wrapper with all that it owns, and gives those of them that JavaScript can still reach.
#[napi(catch_unwind, namespace = "internal")]
pub fn release(wrapper: AnyReceiver<'_>) -> Vec<Object<'_>> {
    let (js, mut released) = (wrapper.value.js, Vec::new());
    let slot = if let Lifetime::SharedWith(origin) = &wrapper.slot.lifetime { origin } else { &wrapper.slot };
    js.slots.release(slot, &js.scheduler, &mut |slot| released.extend(slot.wrapper(js.env())));
    released
}

#[napi(catch_unwind, namespace = "internal")]
pub fn join_scope(id: f64, wrapper: Value) {
    wrapper.slot().inspect(|slot| wrapper.js.scopes.borrow_mut().entry(id as usize).or_default().add(slot));
}

/// Releases the members of a scope that have been collected, and gives the others.
#[napi(catch_unwind, namespace = "internal")]
pub fn close_scope(env: &Env, id: f64) -> Result<Vec<Object<'_>>> {
    let js = Js::of(env)?;
    let members = js.scopes.borrow_mut().remove(&(id as usize)).unwrap_or_default().members();
    let wrapper_or_release = |slot: &Rc<Slot>| {
        slot.wrapper(env).or_else(|| {
            js.slots.release(slot, &js.scheduler, &mut |_| {});
            None
        })
    };
    Ok(members.iter().filter_map(wrapper_or_release).collect())
}

/// A count for each class but `CLPlatform`.
type ObjectCounts = Info;

/// What `memoryUsage()` gives.
#[napi(object, object_from_js = false)]
pub struct MemoryUsage {
    /// The device memory in buffers, images, SVM buffers and pipes, and the memory of arrays that live on the host.
    pub bytes: f64,
    /// How many wrappers of each class are not released. Platforms, root devices and `as` views do not count.
    pub objects: ObjectCounts,
    /// The pinned host memory that is pooled for transfers.
    pub staging_bytes: f64,
}

/// What this thread's wrappers hold now.
#[napi(catch_unwind)]
pub fn memory_usage(env: &Env) -> Result<Plain<MemoryUsage>> {
    let js = Js::of(env)?;
    let mut slots = reclaim::sweep(js);
    slots.retain(|slot| matches!(slot.lifetime, Lifetime::Scoped | Lifetime::Unscoped));
    let count = |class: &Class| {
        (
            class.name().to_owned(),
            Info::Number(slots.iter().filter(|slot| slot.class == *class).count() as u64),
        )
    };
    Ok(Plain(MemoryUsage {
        bytes: slots.iter().filter_map(|slot| slot.resource().ok()).map(|it| it.device_bytes()).sum::<usize>()
            as f64,
        objects: Info::Record(
            Class::ALL.iter().filter(|class| **class != Class::CLPlatform).map(count).collect(),
        ),
        staging_bytes: js.pools().iter().map(|pool| pool.size()).sum::<usize>() as f64,
    }))
}
