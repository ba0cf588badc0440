//! All the JavaScript that the addon calls.

use napi::bindgen_prelude::{FnArgs, FunctionRef, Object, Unknown};
use napi_derive::napi;

use crate::node::failure::Failure;

// napi-derive cannot handle a lifetime inside a tuple.
type TwoArgs<A, B> = FnArgs<(A, B)>;
type ThreeArgs<A, B, C> = FnArgs<(A, B, C)>;

/// The functions that lib/core/host.ts hands over at start-up.
#[napi(object, object_to_js = false, namespace = "internal")]
pub struct Host<'js> {
    pub is_electron: bool,
    /// The completion channel calls this when another thread has news. It must call `turn`.
    pub on_signal: FunctionRef<(), ()>,
    /// Makes the object by which `async_hooks` knows the completion channel.
    pub create_async_resource: FunctionRef<(), Object<'js>>,
    /// Has `turn` called in the next turn of the event loop.
    pub request_turn: FunctionRef<(), ()>,
    /// Has `spin` called from a microtask.
    pub request_spin: FunctionRef<(), ()>,
    /// Calls a user's listener soon, leaving its exception uncaught.
    pub notify: FunctionRef<Object<'js>, ()>,
    pub make_error: FunctionRef<Failure, Unknown<'js>>,
    /// Takes a new wrapper, its key and its store. Gives the id of the current scope, or 0.
    pub register: FunctionRef<ThreeArgs<Object<'js>, f64, Object<'js>>, f64>,
    /// The store of a wrapper: a hidden object whose values stay alive with it.
    pub store_of: FunctionRef<Object<'js>, Object<'js>>,
    /// Moves arrays and plain objects to the realm that loaded the package, and freezes them if asked to.
    pub finish_data: FunctionRef<TwoArgs<Unknown<'js>, bool>, ()>,
    /// Makes a frozen object with no prototype from pairs of a key and a value.
    pub make_dictionary: FunctionRef<Unknown<'js>, Unknown<'js>>,
    /// The constructor of the typed array with this name.
    pub array_type: FunctionRef<String, Unknown<'js>>,
    /// Makes a typed array from its name and length. It throws where Node-API would end the process.
    pub allocate: FunctionRef<TwoArgs<String, f64>, Unknown<'js>>,
    /// The built-in class of a typed array, whatever its properties claim. This runs none of the user's code.
    pub brand_of: FunctionRef<Unknown<'js>, String>,
    /// A byte view of a `SharedArrayBuffer`, which Node-API cannot read; `undefined` for anything else.
    pub view_shared: FunctionRef<Unknown<'js>, Unknown<'js>>,
    /// Keeps an array buffer over pinned memory from passing that memory to another thread.
    pub confine: FunctionRef<Object<'js>, ()>,
    /// The buffer that an object such as a `DeviceArray` stands for, given what a kernel will do with it.
    pub to_buffer: FunctionRef<TwoArgs<Unknown<'js>, String>, Unknown<'js>>,
    /// How many mappings of a memory object are open.
    pub count_mappings: FunctionRef<Object<'js>, f64>,
    /// Gives a list of notifications to a context's `onNotification` listeners.
    pub deliver_notifications: FunctionRef<TwoArgs<Object<'js>, Unknown<'js>>, ()>,
    /// Calls a context's `onMemoryPressure` listeners.
    pub relieve_pressure: FunctionRef<Object<'js>, ()>,
    /// Forces a full collection where reporting external memory does not.
    pub collect_garbage: FunctionRef<(), ()>,
    /// `OPENCL_DEVICE`. A worker's environment variables are its own, so Rust cannot read them.
    pub preferred_device: FunctionRef<(), Option<String>>,
}
