//! The release slot: what a wrapper holds, and the one function that empties it.

use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{Object, Unknown};
use rustc_hash::FxHashMap;

use super::pressure::{OBJECT_WEIGHT, Pressure};
use super::reference::Reference;
use crate::cl::error::{Error, Result};
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::info::decode::Info;
use crate::cl::info::row::Capable;
use crate::cl::owned::ContextHandle;
use crate::cl::raw::Subject;
use crate::cl::sys::cl_uint;
use crate::node::class::Class;

/// An object of the core that a wrapper holds. resources.rs implements this for each kind.
pub trait Resource: Any {
    /// What an argument of this type is called in an error message, such as "a CLEvent".
    fn description() -> &'static str
    where
        Self: Sized;

    fn class(&self) -> Class;

    /// The context that it belongs to. Drivers do not check that arguments are of one context.
    fn context(&self) -> Option<&Arc<ContextHandle>> {
        None
    }

    /// Whom the query `code` is put to.
    fn subject(&self, code: cl_uint) -> Result<Subject<'_>>;

    /// The platform or device whose version and extensions say which queries it answers. Without one, it is
    /// asked them all.
    fn capabilities(&self) -> Option<&dyn Capable> {
        None
    }

    fn handle(&self) -> Result<usize> {
        Ok(self.subject(0)?.handle() as usize)
    }

    /// The driver's bytes for a query. Unless `fresh`, they may have been remembered.
    fn ask(&self, code: cl_uint, _fresh: bool) -> Result<Vec<u8>> {
        self.subject(code)?.bytes(code)
    }

    /// An answer from our own records, for a query that drivers answer wrongly or need not answer.
    fn recorded_info(&self, _code: cl_uint) -> Option<Info> {
        None
    }

    /// The answer to its class's `Computed` row of the info table.
    fn computed_info<'js>(&self, _env: &'js Env, _wrapper: Object<'js>) -> Result<Unknown<'js>> {
        Err(Error::Internal("a computed row has no answer".into()))
    }

    /// The device memory that releasing it frees.
    fn device_bytes(&self) -> usize {
        0
    }

    /// What the garbage collector is told that it costs, in bytes.
    fn weight(&self) -> usize {
        OBJECT_WEIGHT + self.device_bytes()
    }

    fn on_release(&self, _scheduler: &Scheduler) {}
}

/// How long a wrapper's resource lives, if garbage collection does not end it sooner.
#[derive(Clone)]
pub enum Lifetime {
    /// Until it is released by hand, by its scope or by its owner.
    Scoped,
    /// The same, except that scopes leave it alone, because its owner made it for itself.
    Unscoped,
    /// A view lives as long as this other slot's resource, which it shows.
    SharedWith(Rc<Slot>),
    /// Platforms and root devices are never released.
    Permanent,
}

pub struct Slot {
    pub class: Class,
    pub lifetime: Lifetime,
    /// The slots that are released with this one.
    pub children: Group,
    resource: RefCell<Option<Rc<dyn Resource>>>,
    resource_type: TypeId,
    /// The key in `Slots`, and a weak reference to the wrapper.
    wrapper: OnceCell<(usize, Reference)>,
}

impl Slot {
    pub fn is_released(&self) -> bool {
        self.resource.borrow().is_none()
    }

    /// Whether it holds a `T`, or did before its release.
    pub fn is_for<T: Resource>(&self) -> bool {
        self.resource_type == TypeId::of::<T>()
    }

    pub fn resource(&self) -> Result<Rc<dyn Resource>> {
        self.resource.borrow().clone().ok_or_else(|| Error::Released(self.class.name()))
    }

    /// `None` if it holds another type, or has been released.
    pub fn get<T: Resource>(&self) -> Option<Rc<T>> {
        let resource: Rc<dyn Any> = self.resource.borrow().clone()?;
        resource.downcast().ok()
    }

    pub fn wrapper<'js>(&self, env: &'js Env) -> Option<Object<'js>> {
        self.wrapper.get()?.1.upgrade(env)
    }

    pub(super) fn is_collected(&self) -> bool {
        self.wrapper.get().is_some_and(|(_, wrapper)| wrapper.is_collected())
    }
}

/// Slots that are released together. The group keeps none of them alive.
#[derive(Default)]
pub struct Group(RefCell<Vec<Weak<Slot>>>);

impl Group {
    pub fn add(&self, slot: &Rc<Slot>) {
        let mut members = self.0.borrow_mut();
        // Dead members are dropped whenever the list would grow, which keeps the cost per member constant.
        if members.len() == members.capacity() {
            members.retain(|member| member.upgrade().is_some_and(|member| !member.is_released()));
            let live = members.len();
            members.reserve(live);
        }
        members.push(Rc::downgrade(slot));
    }

    pub fn members(&self) -> Vec<Rc<Slot>> {
        self.0.borrow().iter().filter_map(Weak::upgrade).filter(|member| !member.is_released()).collect()
    }
}

/// The slots of all wrappers that have not been finalized.
#[derive(Default)]
pub struct Slots {
    /// The key is the address that napi-rs has wrapped in the wrapper.
    pub(super) by_key: RefCell<FxHashMap<usize, Rc<Slot>>>,
    pub(super) pressure: Pressure,
    pub release_count: Cell<u64>,
}

impl Slots {
    pub fn create<T: Resource>(&self, resource: Rc<T>, lifetime: Lifetime) -> Rc<Slot> {
        self.pressure.add(resource.weight());
        let (class, children, wrapper) = (resource.class(), Group::default(), OnceCell::new());
        let (resource_type, resource) = (TypeId::of::<T>(), RefCell::new(Some(resource as Rc<dyn Resource>)));
        Rc::new(Slot { class, lifetime, children, resource, resource_type, wrapper })
    }

    pub fn attach(&self, slot: &Rc<Slot>, key: usize, wrapper: Object) -> Result<()> {
        let wrapper = Reference::weak(wrapper)?;
        slot.wrapper.get_or_init(|| (key, wrapper));
        self.by_key.borrow_mut().insert(key, slot.clone());
        Ok(())
    }

    pub fn detach(&self, slot: &Slot) {
        slot.wrapper.get().and_then(|(key, _)| self.by_key.borrow_mut().remove(key));
    }

    pub fn find(&self, key: usize) -> Option<Rc<Slot>> {
        self.by_key.borrow().get(&key).cloned()
    }

    /// Releases a slot's resource and all that it owns, and tells `on_each` of every slot that this empties.
    /// A release never waits, since commands hold what they need.
    pub fn release(&self, slot: &Slot, scheduler: &Scheduler, on_each: &mut dyn FnMut(&Slot)) {
        if matches!(slot.lifetime, Lifetime::Permanent) {
            return;
        }
        let Some(resource) = slot.resource.take() else { return };
        self.pressure.remove(resource.weight(), resource.device_bytes(), scheduler.has_work());
        self.release_count.set(self.release_count.get() + 1);
        for child in slot.children.members().iter().rev() {
            self.release(child, scheduler, on_each);
        }
        resource.on_release(scheduler);
        on_each(slot);
    }
}
