//! The addon's exports: its classes, its public functions, and those that only lib/ calls.

use std::time::{Duration, Instant};

use napi::JsValue;
use napi::bindgen_prelude::Unknown;
use once_cell::sync::Lazy;

use super::convert::Huge;
use super::js::{Js, Ref, Value};
use super::member::{Call, Class, Entry, Member, members};
use super::state::State;
use super::{buffer, context, device, event, image, kernel, program, queue, quick_launch, wrapper};
use crate::cl::background::Job;
use crate::cl::error::{Result, guard};
use crate::cl::info::{Info, names};
use crate::cl::{discovery, driver, host_heap};

pub static CLASSES: [&Class; 14] = [
    &wrapper::WRAPPER,
    &device::PLATFORM,
    &device::DEVICE,
    &context::CONTEXT,
    &queue::QUEUE,
    &event::EVENT,
    &event::USER_EVENT,
    &buffer::BUFFER,
    &buffer::SVM_BUFFER,
    &image::IMAGE,
    &image::SAMPLER,
    &buffer::PIPE,
    &program::PROGRAM,
    &kernel::KERNEL,
];

const USAGE: &[Member] = members! {
    Method memoryUsage "(): MemoryUsage", "What this thread's wrappers hold now." =>
        |call| call.js.info(&call.state.usage(call.js), Huge::Text);
};

/// Typed in lib/addon.ts.
const INTERNAL: &[Member] = members! {
    Method turn "", "" => |call| call.state.turn(call.js).and_then(|()| call.js.undefined());
    Method spin "", "" => |call| { call.state.scheduler.spin(); call.js.undefined() };
    Method drain "", "" => |call| { call.state.scheduler.drain(); call.js.undefined() };
    Method setAlarm "", "" => set_alarm;
    Method joinScope "", "" => join_scope;
    Method closeScope "", "" => close_scope;
    Method cacheFolder "", "" => |call| dirs::cache_dir().map_or_else(|| call.js.undefined(), |path| call.js.string(&path.to_string_lossy()));
    Method libraryVersion "", "" => |call| call.js.number(driver::library_version()?.into());
    Method survey "", "" => survey;
    Method describe "", "" => describe;
};

static PUBLIC_FUNCTIONS: Lazy<Vec<Entry>> = Lazy::new(|| Entry::all(None, &[], &[device::FUNCTIONS, USAGE]));
static INTERNAL_FUNCTIONS: Lazy<Vec<Entry>> = Lazy::new(|| {
    Entry::all(None, &[], &[INTERNAL, context::FUNCTIONS, program::FUNCTIONS, quick_launch::FUNCTIONS])
});
static ENTRIES: Lazy<Vec<Vec<Entry>>> =
    Lazy::new(|| CLASSES.iter().map(|class| Entry::all(Some(class), class.rows, class.members)).collect());

pub fn entries_of(class: &Class) -> &'static [Entry] {
    CLASSES.iter().zip(&*ENTRIES).find(|pair| std::ptr::eq(*pair.0, class)).map_or(&[], |pair| pair.1)
}

/// Calls a function after so many milliseconds, if something else keeps the process alive until then.
fn set_alarm(call: &Call) -> Result<Value> {
    let deadline = Instant::now() + Duration::from_millis(call.arg(0).whole()? as u64);
    let listener = Ref::strong(call.arg(1).function()?)?;
    call.state.channel.poll(false, Some(deadline), move |js| {
        if Instant::now() < deadline {
            Ok(false)
        } else {
            js.hook(c"notify", &[listener.value()?]).map(|_| true)
        }
    });
    call.state.request_turn(call.js)?;
    call.js.undefined()
}

/// Opens a scope if need be, and adds a wrapper to it if one is given.
fn join_scope(call: &Call) -> Result<Value> {
    let mut scopes = call.state.scopes.borrow_mut();
    let group = scopes.entry(call.arg(0).whole()?).or_default();
    call.arg(1).slot().inspect(|slot| group.add(slot));
    call.js.undefined()
}

/// Releases the collected wrappers of a scope, and gives the others.
fn close_scope(call: &Call) -> Result<Value> {
    let members = call.state.scopes.borrow_mut().remove(&call.arg(0).whole()?).unwrap_or_default().members();
    let reachable = members.iter().filter_map(|slot| {
        slot.wrapper().or_else(|| {
            slot.empty(&call.state, false);
            None
        })
    });
    call.js.array(reachable.map(Ok))
}

fn survey(call: &Call) -> Result<Value> {
    let deadline = Instant::now() + Duration::from_millis(call.arg(0).whole()? as u64);
    let job = Job::alone(&call.state.scheduler.signal, discovery::survey)?;
    call.complete_job(job, Some(deadline), |js, info| js.info(&info, Huge::Text))
}

fn describe(call: &Call) -> Result<Value> {
    let text = |text: &str| Info::Text(text.into());
    let members = |entries: &[Entry]| Info::List(entries.iter().map(Entry::describe).collect());
    let class = |it: &&Class| {
        Info::record([
            ("name", text(it.name)),
            ("heritage", text(it.heritage)),
            ("doc", text(it.doc)),
            ("members", members(entries_of(it))),
        ])
    };
    let union = |it: &&names::Names| {
        Info::record([
            ("name", text(it.typing)),
            ("doc", text(it.doc)),
            ("values", Info::texts(it.entries().map(|entry| entry.0))),
        ])
    };
    let description = Info::record([
        ("classes", Info::List(CLASSES.iter().map(class).collect())),
        ("functions", members(&PUBLIC_FUNCTIONS)),
        ("unions", Info::List(names::ALL.iter().map(union).collect())),
    ]);
    call.js.info(&description, Huge::Text)
}

fn install(exports: Value, hooks: Value) -> Result<()> {
    let js = exports.js;
    // Node unloads an addon with the last worker that loaded it, which would pull the code from under our threads.
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
    if hooks.get(c"isElectron")?.flag()? {
        host_heap::limit_for_electron();
    }
    State::install(js, hooks)?;
    Entry::install(&PUBLIC_FUNCTIONS, exports)?;
    Entry::install(&INTERNAL_FUNCTIONS, exports)?;
    for class in CLASSES {
        let prototype = exports.get_key(js.string(class.name)?)?.get(c"prototype")?;
        Entry::install(entries_of(class), prototype)?;
        for entry in entries_of(class).iter().filter(|entry| entry.returns_promise()) {
            js.hook(c"makeAsync", &[prototype, js.string(&entry.name)?])?;
        }
    }
    Ok(())
}

/// Gives the classes in `exports` their members. lib/addon.ts calls it once in each environment.
#[napi_derive::napi]
#[allow(clippy::needless_pass_by_value, reason = "napi-rs passes arguments by value")]
pub fn setup(env: &napi::Env, exports: Unknown, hooks: Unknown) -> napi::Result<()> {
    // SAFETY: napi-rs gives the environment of the running call.
    let js = unsafe { Js::new(env.raw()) };
    guard(|| install(js.value(exports.raw()), js.value(hooks.raw())))
        .map_err(|error| napi::Error::from_reason(error.to_string()))
}
