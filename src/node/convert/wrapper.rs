//! Wrappers, the JavaScript objects of our classes: making one, and finding its resource again.

use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use napi::bindgen_prelude::{JsObjectValue, Object, ToNapiValue, Unknown};
use napi::{Env, JsValue, sys};

use super::value::{FromJs, Value, from_napi_value};
use crate::cl::error::{Error, Result, ignore_panic, type_error};
use crate::cl::owned::ContextHandle;
use crate::node::class::Class;
use crate::node::runtime::reclaim;
use crate::node::runtime::reference::Reference;
use crate::node::runtime::slot::{Lifetime, Resource, Slot};
use crate::node::runtime::state::{Js, Runtime};

/// The field of each `#[napi]` class. Dropping it, which napi-rs does in the wrapper's finalizer, releases the slot.
pub struct Held<T> {
    slot: Rc<Slot>,
    runtime: Rc<Runtime>,
    resource_type: PhantomData<T>,
}

impl<T: Resource> Held<T> {
    pub fn get(&self) -> Result<Rc<T>> {
        self.slot.get().ok_or_else(|| Error::Released(self.slot.class.name()))
    }

    /// The wrapper that a method was called on.
    pub fn this<'js>(&self, env: &'js Env) -> Result<Wrapper<'js, T>> {
        let object = self.slot.wrapper(env).ok_or_else(|| Error::Released(self.slot.class.name()))?;
        Ok(Wrapper { js: Js::of(env)?, object, slot: self.slot.clone(), resource: self.get()? })
    }

    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }
}

impl<T> Drop for Held<T> {
    fn drop(&mut self) {
        let Self { slot, runtime, .. } = self;
        ignore_panic(|| {
            runtime.slots.detach(slot);
            runtime.slots.release(slot, &runtime.scheduler, &mut |_| {});
            runtime.after_finalizer();
        });
    }
}

/// A wrapper that was not released when it was converted, as an argument or a result. It derefs to its resource.
pub struct Wrapper<'js, T> {
    pub js: Js<'js>,
    pub object: Object<'js>,
    pub slot: Rc<Slot>,
    pub resource: Rc<T>,
}

impl<T> Clone for Wrapper<'_, T> {
    fn clone(&self) -> Self {
        Self { slot: self.slot.clone(), resource: self.resource.clone(), ..*self }
    }
}

impl<T> Deref for Wrapper<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.resource
    }
}

/// The error for an argument whose wrapper has been released.
pub fn released_argument(slot: &Slot) -> Error {
    Error::ReleasedArgument(format!("is a {}", slot.class.name()))
}

impl<'js, T: Resource> FromJs<'js> for Wrapper<'js, T> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        let slot =
            value.slot().filter(|slot| slot.is_for::<T>()).ok_or_else(|| value.mismatch(T::description()))?;
        let resource = slot.get().ok_or_else(|| released_argument(&slot))?;
        Ok(Self { js: value.js, object: value.object(), slot, resource })
    }
}

impl<T> ToNapiValue for Wrapper<'_, T> {
    unsafe fn to_napi_value(_env: sys::napi_env, wrapper: Self) -> napi::Result<sys::napi_value> {
        Ok(wrapper.object.raw())
    }
}

/// Drivers do not check that the arguments of a call are of one context.
pub fn check_context(resource: &dyn Resource, wanted: &Arc<ContextHandle>) -> Result<()> {
    match resource.context() {
        Some(own) if !Arc::ptr_eq(own, wanted) => {
            Err(type_error!("is a {} of another context", resource.class().name()))
        }
        _ => Ok(()),
    }
}

impl<'js, T: Resource> Wrapper<'js, T> {
    /// The wrapper's resource, which must belong to `context`.
    pub fn of_context(&self, context: &Arc<ContextHandle>) -> Result<Rc<T>> {
        check_context(&*self.resource, context).map(|()| self.resource.clone())
    }

    /// Converts a wrapper of exactly `class`, where several classes hold the same type of resource.
    pub fn of_class(value: Value<'js>, class: Class) -> Result<Self> {
        match value.slot() {
            Some(slot) if slot.class == class => value.to(),
            _ => Err(value.mismatch(&format!("a {}", class.name()))),
        }
    }

    pub fn to_unknown(&self) -> Unknown<'js> {
        self.object.to_unknown()
    }

    /// The wrapper that the store has under `name`, such as its context.
    pub fn related<R: Resource>(&self, name: &str) -> Result<Wrapper<'js, R>> {
        self.stored(name)?.to::<Receiver<R>>().map(|receiver| receiver.0)
    }

    /// A value from the wrapper's store, or `undefined`.
    pub fn stored(&self, name: &str) -> Result<Value<'js>> {
        Value::new(self.js, self.object).stored(name)
    }

    /// Puts a value in the wrapper's store, where it stays alive for as long as the wrapper does.
    pub fn keep(&self, name: &str, value: impl ToNapiValue) -> Result<()> {
        Ok(self.js.call(|host| &host.store_of, self.object)?.set_named_property(name, value)?)
    }
}

/// The wrapper that a member written in TypeScript was called on.
pub struct Receiver<'js, T>(pub Wrapper<'js, T>);

impl<'js, T: Resource> FromJs<'js> for Receiver<'js, T> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        let slot = value
            .slot()
            .filter(|slot| slot.is_for::<T>())
            .ok_or_else(|| wrong_receiver(value, T::description()))?;
        let resource = slot.get().ok_or_else(|| Error::Released(slot.class.name()))?;
        Ok(Self(Wrapper { js: value.js, object: value.object(), slot, resource }))
    }
}

from_napi_value!(Receiver<'js, T>, where T: Resource);

/// The same for a member of `CLWrapper`: a wrapper of any class, released or not.
pub struct AnyReceiver<'js> {
    pub value: Value<'js>,
    pub slot: Rc<Slot>,
}

impl<'js> FromJs<'js> for AnyReceiver<'js> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        Ok(Self { value, slot: value.slot().ok_or_else(|| wrong_receiver(value, "a CLWrapper"))? })
    }
}

from_napi_value!(AnyReceiver<'js>);

fn wrong_receiver(value: Value, wanted: &str) -> Error {
    type_error!("must be used on {wanted}, not on {}", value.describe())
}

/// How a new wrapper relates to others.
pub struct Relations<'a, 'js> {
    /// What its store begins with. The `Stored` rows of the info table are answered from there.
    pub stored: &'a [(&'a str, Unknown<'js>)],
    /// The slot whose release releases it.
    pub owner: Option<&'a Slot>,
    pub lifetime: Lifetime,
}

impl<'a, 'js> Relations<'a, 'js> {
    /// The usual case: it is released with `owner`, or by its scope.
    pub fn owned_by<T>(owner: &'a Wrapper<T>, stored: &'a [(&'a str, Unknown<'js>)]) -> Self {
        Self { stored, owner: Some(&owner.slot), lifetime: Lifetime::Scoped }
    }
}

/// Makes the wrapper of a new resource. `class` is the `#[napi]` struct's constructor.
pub fn wrap<'js, T: Resource, C: ToNapiValue>(
    js: Js<'js>,
    class: fn(Held<T>) -> C,
    resource: Rc<T>,
    relations: Relations<'_, 'js>,
) -> Result<Wrapper<'js, T>> {
    let Relations { stored, owner, lifetime } = relations;
    // A listener or a getter may have released the owner during this call.
    owner.map(Slot::resource).transpose()?;
    let slot = js.slots.create(resource.clone(), lifetime);
    let held = Held { slot: slot.clone(), runtime: js.runtime().clone(), resource_type: PhantomData };
    let value = Value::new(js, class(held).into_unknown(js.env())?);
    let key = value.wrapped_address().ok_or_else(|| Error::Internal("a new wrapper holds nothing".into()))?;
    js.slots.attach(&slot, key, value.object())?;
    owner.inspect(|owner| owner.children.add(&slot));

    let mut store = Object::new(js.env())?;
    stored.iter().try_for_each(|(name, value)| store.set(name, *value))?;
    let scope = js.call(|host| &host.register, (value.object(), key as f64, store))?;
    if scope > 0.0 && matches!(slot.lifetime, Lifetime::Scoped) {
        js.scopes.borrow_mut().entry(scope as usize).or_default().add(&slot);
    }
    reclaim::sweep_if_due(js);
    Ok(Wrapper { js, object: value.object(), slot, resource })
}

/// The one wrapper of a platform or root device, which `make` makes when it is first needed.
pub fn permanent<'js, T: Resource>(
    js: Js<'js>,
    address: usize,
    make: impl FnOnce() -> Result<Wrapper<'js, T>>,
) -> Result<Wrapper<'js, T>> {
    if let Some(known) = js.permanent_wrappers.borrow().get(&address) {
        return Value::new(js, known.get(js.env())?).to();
    }
    let wrapper = make()?;
    js.permanent_wrappers.borrow_mut().insert(address, Reference::strong(wrapper.object)?);
    Ok(wrapper)
}
