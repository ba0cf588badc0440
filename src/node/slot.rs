//! The release slot: what a wrapper holds, and the one function that empties it.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use napi::bindgen_prelude::ToNapiValue;
use napi::sys::PropertyAttributes;

use super::js::{Js, Ref, Value};
use super::kernel::KernelState;
use super::member::Class;
use super::state::State;
use crate::cl::context::Context;
use crate::cl::device::Device;
use crate::cl::element::Element;
use crate::cl::error::{Error, Result, guard, type_error};
use crate::cl::exec::{Event, Queue};
use crate::cl::handle::Handle;
use crate::cl::memory::Memory;
use crate::cl::memory::sampler::Sampler;
use crate::cl::platform::Platform;
use crate::cl::program::Program;
use crate::cl::sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

#[derive(Clone)]
pub enum Object {
    Platform(&'static Platform),
    Device(Arc<Device>),
    Context(Rc<Context>),
    Queue(Rc<Queue>),
    Event(Rc<Event>),
    /// Memory, and the type that this wrapper sees in it.
    Memory(Rc<Memory>, Element),
    Sampler(Rc<Sampler>),
    Program(Arc<Program>, Rc<Context>),
    Kernel(Rc<KernelState>),
}

impl Object {
    /// The handle of the context that it belongs to.
    pub fn context(&self) -> Option<&Arc<Handle>> {
        match self {
            Self::Platform(_) | Self::Device(_) => None,
            Self::Context(context) | Self::Program(_, context) => Some(&context.handle),
            Self::Queue(queue) => Some(&queue.context),
            Self::Event(event) => Some(&event.context),
            Self::Memory(memory, _) => Some(&memory.context.handle),
            Self::Sampler(sampler) => Some(&sampler.context.handle),
            Self::Kernel(kernel) => Some(&kernel.core.context.handle),
        }
    }
}

pub struct Slot {
    pub class: &'static Class,
    object: RefCell<Option<Object>>,
    /// Platforms and root devices are never released.
    pub is_permanent: bool,
    /// The buffer whose lifetime a view shares.
    pub origin: Option<Rc<Slot>>,
    pub(super) wrapper: RefCell<Option<Ref>>,
    key: Cell<usize>,
    /// What is released with it.
    pub children: Group,
    /// The facts that are stored on the wrapper itself, where reading them calls no getter.
    cached: RefCell<Vec<&'static str>>,
}

/// Slots that are released together. It keeps none of their wrappers alive.
#[derive(Default)]
pub struct Group(RefCell<Vec<Weak<Slot>>>);

impl Group {
    pub fn add(&self, slot: &Rc<Slot>) {
        let mut members = self.0.borrow_mut();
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

/// What each napi-rs class holds.
pub struct Instance(Rc<Slot>, Rc<State>);

impl Instance {
    pub fn finalize(self, env: napi::Env) {
        // SAFETY: Node calls a finalizer with its environment.
        let (js, Self(slot, state)) = (unsafe { Js::new(env.raw()) }, self);
        let _ = guard(|| {
            slot.wrapper.take();
            slot.empty(&state, false);
            state.slots.borrow_mut().remove(&slot.key.get());
            state.after_finalizer(js);
            Ok(())
        });
    }

    pub fn into_value<T: ToNapiValue>(js: Js, class_value: T) -> Result<Value> {
        // SAFETY: the environment is that of the running call.
        unsafe { T::to_napi_value(js.env(), class_value) }
            .map(|raw| js.value(raw))
            .map_err(|error| Error::Internal(error.to_string()))
    }
}

/// How a new wrapper relates to others.
#[derive(Default)]
pub struct Ties<'a> {
    /// Values that it keeps alive and shows as properties.
    pub links: &'a [(&'a CStr, Value)],
    /// The wrappers whose release releases it.
    pub owners: &'a [Value],
    pub origin: Option<Rc<Slot>>,
    /// Whether an open `scope` leaves it alone.
    pub is_unscoped: bool,
    pub is_permanent: bool,
}

impl Js {
    pub fn wrap(self, class: &'static Class, object: Object, ties: Ties) -> Result<Value> {
        let state = self.state()?;
        let owners = ties.owners.iter().map(|owner| owner.live_slot()).collect::<Result<Vec<_>>>()?;
        let slot = Rc::new(Slot {
            class,
            object: RefCell::new(Some(object)),
            is_permanent: ties.is_permanent,
            origin: ties.origin,
            wrapper: RefCell::default(),
            key: Cell::new(0),
            children: Group::default(),
            cached: RefCell::default(),
        });
        state.pressure.add(&slot);
        let wrapper = (class.instantiate)(self, Instance(slot.clone(), state.clone()))?;
        slot.key.set(wrapper.wrapped().ok_or_else(|| Error::Internal("a new wrapper holds nothing".into()))?);
        *slot.wrapper.borrow_mut() = Some(Ref::weak(wrapper)?);
        state.slots.borrow_mut().insert(slot.key.get(), slot.clone());
        let store = self.object()?;
        store.set(c"key", self.size(slot.key.get())?)?;
        ties.links.iter().try_for_each(|(name, value)| store.set(name, *value))?;
        wrapper.define(state.store_key.value()?, store, PropertyAttributes::default)?;
        for owner in owners {
            owner.children.add(&slot);
        }
        state.sweep_if_due(self);
        if !state.scopes.borrow().is_empty() && !ties.is_unscoped {
            self.hook(c"adopt", &[wrapper])?;
        }
        Ok(wrapper)
    }
}

impl Slot {
    pub fn is_released(&self) -> bool {
        self.object.borrow().is_none()
    }

    pub fn object(&self) -> Result<Object> {
        self.object.borrow().clone().ok_or_else(|| Error::Released(format!("this {}", self.class.name)))
    }

    pub fn wrapper(&self) -> Option<Value> {
        self.wrapper.borrow().as_ref()?.upgrade()
    }

    /// Stores a fact on the wrapper. A frozen wrapper goes on using its getter.
    pub fn show(&self, wrapper: Value, name: &'static str, value: Value) -> Result<()> {
        let mut cached = self.cached.borrow_mut();
        if !self.is_released() && !cached.contains(&name) {
            cached.push(name);
            drop(cached);
            let _ = wrapper.define(wrapper.js.string(name)?, value, PropertyAttributes::configurable);
        }
        Ok(())
    }

    /// Releases the object and all that it owns. It never waits: commands hold what they need.
    /// `is_reachable` says that JavaScript may still see the wrappers, and may run.
    pub fn empty(&self, state: &State, is_reachable: bool) {
        if self.is_permanent || self.is_released() {
            return;
        }
        state.pressure.remove(self, state.scheduler.has_work());
        state.releases.set(state.releases.get() + 1);
        let object = self.object.take();
        for child in self.children.members().iter().rev() {
            child.empty(state, is_reachable);
        }
        match object {
            Some(Object::Event(event)) if event.queue.is_none() && !event.has_ended() => {
                let status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
                state.scheduler.end(
                    &event,
                    Err(Error::because(
                        "clWaitForEvents",
                        status,
                        "a user event was released before it was set",
                    )),
                );
            }
            Some(Object::Context(context)) => context.programs.clear(),
            _ => {}
        }
        if let Some(wrapper) = is_reachable.then(|| self.wrapper()).flatten() {
            let js = wrapper.js;
            for name in self.cached.take() {
                let _ = js.string(name).and_then(|name| wrapper.delete(name));
            }
            if let Some(hook) = wrapper.link(c"onRelease").ok().and_then(Value::given) {
                let _ = hook.call(wrapper, &[]);
            }
        }
    }
}

impl Value {
    /// Its slot, if it is one of this environment's wrappers.
    pub fn slot(self) -> Option<Rc<Slot>> {
        self.slot_in(&*self.js.state().ok()?)
    }

    pub fn slot_in(self, state: &State) -> Option<Rc<Slot>> {
        state.slots.borrow().get(&self.wrapped()?).cloned()
    }

    fn live_slot(self) -> Result<Rc<Slot>> {
        let slot = self.slot().ok_or_else(|| self.mismatch("an OpenCL object"))?;
        slot.object().map(|_| slot)
    }

    /// The object of a wrapper of `class`, which must belong to `context` if that is given.
    pub fn object(self, class: &Class, context: Option<&Arc<Handle>>) -> Result<Object> {
        let slot = self
            .slot()
            .filter(|slot| slot.class.is(class))
            .ok_or_else(|| self.mismatch(&format!("a {}", class.name)))?;
        slot.object_of(context)
    }

    /// The hidden object where a wrapper keeps its links and cached facts.
    pub fn store(self) -> Result<Self> {
        self.get_key(self.js.state()?.store_key.value()?)
    }

    pub fn link(self, name: &CStr) -> Result<Self> {
        self.store()?.get(name)
    }
}

impl Slot {
    /// Its object, as an argument of a call on `context`. Drivers do not check that.
    pub fn object_of(&self, context: Option<&Arc<Handle>>) -> Result<Object> {
        let object = self.object().map_err(|_| Error::Released(format!("is a {} that", self.class.name)))?;
        match (object.context(), context) {
            (Some(own), Some(wanted)) if !Arc::ptr_eq(own, wanted) => {
                Err(type_error!("is a {} of another context", self.class.name))
            }
            _ => Ok(object),
        }
    }
}

/// Takes an `Object` apart that is known to be of one kind.
macro_rules! extract {
    ($object:expr, $pattern:pat => $result:expr) => {
        match $object {
            $pattern => Ok($result),
            _ => Err($crate::cl::error::Error::Internal("an object of another class".into())),
        }
    };
}
pub(crate) use extract;
