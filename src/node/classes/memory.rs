//! What the classes of memory have in common, apart from their commands: making and wrapping it.

use std::rc::Rc;

use macro_rules_attribute::derive;
use napi::ValueType;
use napi::bindgen_prelude::{ToNapiValue, Unknown};
use napi_derive::napi;

use crate::cl::element::Element;
use crate::cl::error::{About, Result, range_error, type_error};
use crate::cl::memory::create::Contents;
use crate::cl::memory::object::Memory;
use crate::cl::raw;
use crate::cl::sys::*;
use crate::node::class::Class;
use crate::node::convert::arguments::Listener;
use crate::node::convert::choices::Access;
use crate::node::convert::host_data::{ArrayType, HostData};
use crate::node::convert::options::Options;
use crate::node::convert::output::or_null;
use crate::node::convert::value::{FromJs, Size, Value};
use crate::node::convert::wrapper::{self, Held, Relations, Wrapper};
use crate::node::resources::{ContextWrapper, MemoryWrapper, TypedMemory};
use crate::node::runtime::slot::Lifetime;
use crate::node::runtime::{promise, reclaim};

/// The options of any new memory.
#[derive(Default, Options!)]
#[napi(object, object_from_js = false, object_to_js = false)]
pub struct MemoryOptions {
    /// What kernels may do with it; by default `'read-write'`.
    pub access: Option<Access>,
    /// `false` leaves its contents undefined, which saves writing zeros.
    pub zero: Option<bool>,
}

impl MemoryOptions {
    pub fn flags(&self) -> cl_mem_flags {
        self.access.map_or(CL_MEM_READ_WRITE, |access| access.0)
    }

    /// What the memory holds if it is given no data.
    pub fn blank(&self) -> Contents<'static> {
        if self.zero == Some(false) { Contents::Undefined } else { Contents::Zeros }
    }
}

/// A `CLBuffer`, and no other kind of memory.
pub struct PlainBuffer<'js>(pub MemoryWrapper<'js>);

impl<'js> FromJs<'js> for PlainBuffer<'js> {
    fn from_js(value: Value<'js>) -> Result<Self> {
        Wrapper::of_class(value, Class::CLBuffer).map(Self)
    }
}

/// The arguments of `createBuffer` and `createSvmBuffer`.
pub struct NewBuffer<'js> {
    pub element: Element,
    pub size: usize,
    pub data: Option<HostData<'js>>,
    /// The argument after those that gave the contents.
    pub options: Value<'js>,
}

impl<'js> NewBuffer<'js> {
    /// The contents are a type and a length, a size in bytes, or host data.
    pub fn from_arguments([first, second, third]: [Value<'js>; 3]) -> Result<Self> {
        if first.is(ValueType::Function) {
            let ArrayType(element) = first.to().about("the type")?;
            let size = second.to::<Size>().about("the length")? * element.size();
            return Ok(Self { element, size, data: None, options: third });
        }
        if first.is(ValueType::Number) {
            return Ok(Self {
                element: Element::UChar,
                size: first.to().about("the size")?,
                data: None,
                options: second,
            });
        }
        let wanted = "host data such as a Float32Array, a type and a length, or a size in bytes";
        let data = HostData::try_from_js(first)?.ok_or_else(|| first.mismatch(wanted))?;
        Ok(Self { element: data.element, size: data.size()?, data: Some(data), options: second })
    }
}

/// Has `make` allocate `size` bytes with a copy of `data`, or else with `blank`.
pub fn allocate(
    context: &ContextWrapper,
    size: usize,
    data: Option<HostData>,
    blank: Contents<'static>,
    make: impl Fn(Contents) -> Result<Rc<Memory>>,
) -> Result<Rc<Memory>> {
    reclaim::allocate(context.js, context.object, context, size, || {
        // SAFETY: the span is taken anew for each try, and `make` passes it straight to the core.
        make(data.map(|data| unsafe { data.span() }).transpose()?.map_or(blank, Contents::Data))
    })
}

/// Wraps new memory, which may use the memory of the wrapper `parent`.
pub fn wrap<'js, C: ToNapiValue>(
    context: &ContextWrapper<'js>,
    class: fn(Held<TypedMemory>) -> C,
    memory: Rc<Memory>,
    element: Element,
    parent: Option<Unknown<'js>>,
) -> Result<MemoryWrapper<'js>> {
    let parent = or_null(context.js, parent)?;
    let stored = [("context", context.to_unknown()), ("associatedMemobject", parent), ("buffer", parent)];
    wrapper::wrap(
        context.js,
        class,
        Rc::new(TypedMemory { memory, element, is_view: false }),
        Relations::owned_by(context, &stored),
    )
}

/// The same memory with another type of element. The first wrapper, the origin, keeps one view for each type.
pub fn view<C: ToNapiValue>(
    this: MemoryWrapper<'_>,
    class: fn(Held<TypedMemory>) -> C,
    element: Element,
) -> Result<MemoryWrapper<'_>> {
    let (memory, name) = (this.memory.clone(), element.array_name());
    if !memory.size.is_multiple_of(element.size()) {
        return Err(range_error!("{} bytes are not a whole number of {name} elements", memory.size));
    }
    let origin: MemoryWrapper = if this.is_view { this.related("origin")? } else { this };
    if origin.element == element {
        return Ok(origin);
    }
    if let Some(known) = origin.stored(name)?.to()? {
        return Ok(known);
    }
    let stored = [
        ("origin", origin.to_unknown()),
        ("context", origin.stored("context")?.unknown),
        ("associatedMemobject", origin.stored("associatedMemobject")?.unknown),
    ];
    let relations = Relations {
        lifetime: Lifetime::SharedWith(origin.slot.clone()),
        ..Relations::owned_by(&origin, &stored)
    };
    let view =
        wrapper::wrap(origin.js, class, Rc::new(TypedMemory { memory, element, is_view: true }), relations)?;
    origin.keep(name, view.object).map(|()| view)
}

pub fn on_destroy(this: &MemoryWrapper, listener: Listener) -> Result<()> {
    let handle =
        this.memory.handle().map_err(|_| type_error!("shared virtual memory has no destructor callbacks"))?;
    promise::notify_on_destroy(this.js, listener.0, |token| raw::on_memory_destroyed(handle, token))
}
