//! Member tables. A row gives a member its function, its typing and its doc line, and all calls from
//! JavaScript come through the one guarded entry point here.

use std::ffi::CString;
use std::ptr::null_mut;
use std::rc::Rc;

use napi::sys::{self, PropertyAttributes};
use smallvec::{SmallVec, smallvec};

use super::js::{Js, Value, napi};
use super::slot::{Instance, Object, Slot};
use super::state::State;
use super::wrapper;
use crate::cl::error::{Error, Result, guard, type_error};
use crate::cl::info::{Info, Row};

type Run = fn(&Call) -> Result<Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Method,
    /// A method that returns a promise, with a twin that blocks.
    Waiting,
    Getter,
    /// A getter that runs once.
    Cached,
}

pub struct Member {
    pub kind: Kind,
    pub name: &'static str,
    /// A property's type, or a method's signatures, one a line.
    pub typing: &'static str,
    pub doc: &'static str,
    pub run: Run,
}

/// `Kind name "typing", "doc" => function;` for each member.
macro_rules! members {
    ($($kind:ident $name:tt $typing:literal, $doc:literal => $run:expr;)*) => {
        &[$($crate::node::member::Member {
            kind: $crate::node::member::Kind::$kind,
            name: stringify!($name),
            typing: $typing,
            doc: $doc,
            run: $run,
        },)*]
    };
}

pub struct Class {
    pub name: &'static str,
    /// What follows the name in TypeScript.
    pub heritage: &'static str,
    pub doc: &'static str,
    pub rows: &'static [&'static [Row]],
    pub members: &'static [&'static [Member]],
    pub instantiate: fn(Js, Instance) -> Result<Value>,
}

/// Declares a napi-rs class and its tables.
macro_rules! class {
    ($table:ident: $name:ident $js_name:tt $heritage:literal, $doc:literal, $rows:expr, $members:expr) => {
        #[napi_derive::napi(custom_finalize, js_name = $js_name)]
        pub struct $name {
            instance: $crate::node::slot::Instance,
        }

        impl napi::bindgen_prelude::ObjectFinalize for $name {
            fn finalize(self, env: napi::Env) -> napi::Result<()> {
                self.instance.finalize(env);
                Ok(())
            }
        }

        pub static $table: $crate::node::member::Class = $crate::node::member::Class {
            name: stringify!($name),
            heritage: $heritage,
            doc: $doc,
            rows: &$rows,
            members: &$members,
            instantiate: |js, instance| $crate::node::slot::Instance::into_value(js, $name { instance }),
        };
    };
}
pub(crate) use {class, members};

impl Class {
    /// Whether it is `other`, or extends it.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || std::ptr::eq(other, &raw const wrapper::WRAPPER)
            || self.heritage.ends_with(other.name)
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    Member { member: &'static Member, blocks: bool },
    Info(&'static Row),
}

/// A property of a prototype, or a function of the module if it has no class.
pub struct Entry {
    pub name: String,
    c_name: CString,
    pub class: Option<&'static Class>,
    pub action: Action,
}

impl Entry {
    pub fn all(
        class: Option<&'static Class>,
        rows: &'static [&'static [Row]],
        members: &'static [&'static [Member]],
    ) -> Vec<Self> {
        let mut entries = Vec::new();
        let mut add = |name: String, action| {
            entries.push(Self { c_name: CString::new(&*name).unwrap_or_default(), name, class, action });
        };
        rows.iter().copied().flatten().for_each(|row| add(row.name(), Action::Info(row)));
        for member in members.iter().copied().flatten() {
            add(member.name.into(), Action::Member { member, blocks: false });
            if member.kind == Kind::Waiting {
                add(format!("{}Sync", member.name), Action::Member { member, blocks: true });
            }
        }
        entries
    }

    fn is_method(&self) -> bool {
        matches!(self.action, Action::Member { member, .. } if matches!(member.kind, Kind::Method | Kind::Waiting))
    }

    pub fn returns_promise(&self) -> bool {
        matches!(self.action, Action::Member { member, blocks: false } if member.kind == Kind::Waiting)
    }

    /// `{ name, typing, doc, isMethod }`, from which scripts/typings.mjs writes index.d.ts.
    pub fn describe(&self) -> Info {
        let (typing, doc) = match self.action {
            Action::Info(row) => (row.typing(), row.doc.to_owned()),
            Action::Member { member, blocks: false } => (member.typing.to_owned(), member.doc.to_owned()),
            Action::Member { member, blocks: true } => {
                let unwrap = |line: &str| line.strip_suffix('>').unwrap_or(line).replace(": Promise<", ": ");
                (
                    member.typing.lines().map(unwrap).collect::<Vec<_>>().join("\n"),
                    format!("The same as `{}`, but blocks the thread.", member.name),
                )
            }
        };
        let [name, typing, doc] = [self.name.clone(), typing, doc].map(Info::Text);
        Info::record([
            ("name", name),
            ("typing", typing),
            ("doc", doc),
            ("isMethod", Info::Bool(self.is_method())),
        ])
    }

    pub fn install(entries: &'static [Self], target: Value) -> Result<()> {
        let describe = |entry: &'static Self| sys::napi_property_descriptor {
            utf8name: entry.c_name.as_ptr(),
            name: null_mut(),
            method: entry.is_method().then_some(enter),
            getter: (!entry.is_method()).then_some(enter),
            setter: None,
            value: null_mut(),
            attributes: PropertyAttributes::configurable
                | if entry.is_method() { PropertyAttributes::writable } else { 0 },
            data: std::ptr::from_ref(entry).cast_mut().cast(),
        };
        let properties: Vec<_> = entries.iter().map(describe).collect();
        napi!(target.js, napi_define_properties(target.raw, properties.len(), properties.as_ptr()))
    }
}

/// A call from JavaScript.
pub struct Call {
    pub js: Js,
    pub state: Rc<State>,
    pub this: Value,
    /// Whether this is the twin that ends in `Sync`.
    pub blocks: bool,
    slot: Option<Rc<Slot>>,
    /// Padded with `undefined`.
    arguments: SmallVec<[sys::napi_value; INLINE]>,
    count: usize,
}

const INLINE: usize = 12;

impl Call {
    pub fn arg(&self, index: usize) -> Value {
        self.js.value(self.arguments.get(index).copied().unwrap_or(null_mut()))
    }

    pub fn args(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.count).map(|index| self.arg(index))
    }

    pub fn slot(&self) -> Result<&Rc<Slot>> {
        self.slot.as_ref().ok_or_else(|| Error::Internal("a function has no receiver".into()))
    }

    pub fn object(&self) -> Result<Object> {
        self.slot()?.object()
    }

    /// The fact `name` of the receiver: from its store, or else from `make`, and then stored.
    pub fn cached(&self, name: &'static str, make: impl FnOnce() -> Result<Value>) -> Result<Value> {
        self.object()?;
        let (store, key) = (self.this.store()?, self.js.string(name)?);
        let value = if store.has_own(key)? { store.get_key(key)? } else { make()? };
        store.define(
            key,
            value,
            PropertyAttributes::writable | PropertyAttributes::enumerable | PropertyAttributes::configurable,
        )?;
        self.slot()?.show(self.this, name, value)?;
        Ok(value)
    }

    fn run(&mut self, entry: &'static Entry) -> Result<Value> {
        if let Some(class) = entry.class {
            self.slot = self.this.slot_in(&self.state).filter(|slot| slot.class.is(class));
            if self.slot.is_none() {
                return Err(type_error!("must be used on a {}, not on {}", class.name, self.this.describe()));
            }
        }
        match entry.action {
            Action::Info(row) => wrapper::read_property(self, &entry.name, row),
            Action::Member { member, .. } if member.kind == Kind::Cached => {
                self.cached(member.name, || (member.run)(self))
            }
            Action::Member { member, blocks } => {
                self.blocks = blocks;
                (member.run)(self)
            }
        }
    }
}

fn receive(js: Js, info: sys::napi_callback_info) -> Result<(Call, &'static Entry)> {
    let (mut arguments, mut count): (SmallVec<_>, _) = (smallvec![null_mut(); INLINE], INLINE);
    let (mut this, mut data) = (null_mut(), null_mut());
    napi!(js, napi_get_cb_info(info, &raw mut count, arguments.as_mut_ptr(), &raw mut this, &raw mut data))?;
    if count > INLINE {
        arguments.resize(count, null_mut());
        napi!(js, napi_get_cb_info(info, &raw mut count, arguments.as_mut_ptr(), null_mut(), null_mut()))?;
    }
    // SAFETY: `install` gave each property the address of a static entry.
    let entry = unsafe { &*data.cast::<Entry>() };
    Ok((
        Call { js, state: js.state()?, this: js.value(this), blocks: false, slot: None, arguments, count },
        entry,
    ))
}

unsafe extern "C" fn enter(env: sys::napi_env, info: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: Node calls this with its environment.
    let js = unsafe { Js::new(env) };
    let outcome = guard(|| {
        let (mut call, entry) = receive(js, info)?;
        let result = call.run(entry).map_err(|error| match error {
            // A kernel's errors begin with its own name.
            Error::Type(_) | Error::Range(_)
                if entry.class.is_some_and(|class| class.name == "CLKernel") && call.slot.is_some() =>
            {
                error
            }
            Error::Released(ref what) if what.starts_with("this ") => error,
            _ => error.at(|| format!("{}:", entry.name)),
        });
        // The error is made first, which takes any pending exception out of the way.
        let result = result.map_err(|error| js.error(&error));
        if entry.name != "turn" {
            call.state.after_call(js)?;
        }
        result.or_else(|error| napi!(js, napi_throw(error?.raw)).map(|()| js.value(null_mut())))
    });
    outcome.map_or_else(
        |error| {
            js.throw(&error);
            null_mut()
        },
        |value| value.raw,
    )
}
