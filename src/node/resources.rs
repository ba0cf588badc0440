//! What the wrappers hold: the core's objects, and how each kind answers the info table.

use std::rc::Rc;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{Object, ToNapiValue, Unknown};
use napi_derive::napi;

use super::class::Class;
use super::convert::output::or_null;
use super::convert::value::Value;
use super::convert::wrapper::Wrapper;
use super::runtime::pressure::MIB;
use super::runtime::slot::Resource;
use super::runtime::state::Js;
use crate::cl::context::Context;
use crate::cl::device::Device;
use crate::cl::element::Element;
use crate::cl::error::{Error, Result, type_error};
use crate::cl::exec::event::Event;
use crate::cl::exec::queue::Queue;
use crate::cl::exec::scheduler::Scheduler;
use crate::cl::info::decode::Info;
use crate::cl::info::facts::Described;
use crate::cl::info::names;
use crate::cl::info::row::Capable;
use crate::cl::memory::object::{Memory, Storage};
use crate::cl::memory::sampler::Sampler;
use crate::cl::owned::ContextHandle;
use crate::cl::platform::Platform;
use crate::cl::program::built::Program;
use crate::cl::raw::{AnyMemory, Subject};
use crate::cl::sys::*;

pub type PlatformWrapper<'js> = Wrapper<'js, &'static Platform>;
pub type DeviceWrapper<'js> = Wrapper<'js, Arc<Device>>;
pub type ContextWrapper<'js> = Wrapper<'js, Context>;
pub type QueueWrapper<'js> = Wrapper<'js, Queue>;
pub type EventWrapper<'js> = Wrapper<'js, Event>;
pub type MemoryWrapper<'js> = Wrapper<'js, TypedMemory>;
pub type SamplerWrapper<'js> = Wrapper<'js, Sampler>;
pub type ProgramWrapper<'js> = Wrapper<'js, ContextProgram>;

fn count(count: usize) -> Info {
    Info::Number(count as u64)
}

impl Resource for &'static Platform {
    fn description() -> &'static str {
        "a CLPlatform"
    }

    fn class(&self) -> Class {
        Class::CLPlatform
    }

    fn subject(&self, _code: cl_uint) -> Result<Subject<'_>> {
        Ok(Described::subject(*self))
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(*self)
    }

    fn ask(&self, code: cl_uint, fresh: bool) -> Result<Vec<u8>> {
        Described::ask(*self, code, fresh)
    }
}

impl Resource for Arc<Device> {
    fn description() -> &'static str {
        "a CLDevice"
    }

    fn class(&self) -> Class {
        Class::CLDevice
    }

    fn subject(&self, _code: cl_uint) -> Result<Subject<'_>> {
        Ok(Described::subject(&**self))
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(&**self)
    }

    fn ask(&self, code: cl_uint, fresh: bool) -> Result<Vec<u8>> {
        Described::ask(&**self, code, fresh)
    }
}

impl Resource for Context {
    fn description() -> &'static str {
        "a CLContext"
    }

    fn class(&self) -> Class {
        Class::CLContext
    }

    fn context(&self) -> Option<&Arc<ContextHandle>> {
        Some(&self.handle)
    }

    fn subject(&self, _code: cl_uint) -> Result<Subject<'_>> {
        Ok(Subject::Context(&self.handle))
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(&*self.device)
    }

    fn recorded_info(&self, code: cl_uint) -> Option<Info> {
        // PoCL counts the sub-devices of one device as one.
        (code == CL_CONTEXT_NUM_DEVICES).then(|| count(self.devices.len()))
    }

    fn weight(&self) -> usize {
        8 * MIB
    }

    fn on_release(&self, _scheduler: &Scheduler) {
        self.programs.clear();
    }
}

/// The wrapper that a context has for the driver's queue `handle`.
pub fn find_queue<'js>(context: &ContextWrapper<'js>, handle: usize) -> Option<QueueWrapper<'js>> {
    let is_it = |queue: Rc<Queue>| queue.handle.get() as usize == handle;
    let slot = context.slot.children.members().into_iter().find(|slot| slot.get().is_some_and(is_it))?;
    Value::new(context.js, slot.wrapper(context.js.env())?).to().ok()
}

impl Resource for Queue {
    fn description() -> &'static str {
        "a CLCommandQueue"
    }

    fn class(&self) -> Class {
        Class::CLCommandQueue
    }

    fn context(&self) -> Option<&Arc<ContextHandle>> {
        Some(&self.context)
    }

    fn subject(&self, _code: cl_uint) -> Result<Subject<'_>> {
        Ok(Subject::Queue(&self.handle))
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(&*self.device)
    }

    fn recorded_info(&self, code: cl_uint) -> Option<Info> {
        // Some drivers fail this query for a queue on the host.
        (code == CL_QUEUE_SIZE && !self.is_on_device()).then_some(Info::Missing)
    }

    /// The device's default on-device queue.
    fn computed_info<'js>(&self, env: &'js Env, wrapper: Object<'js>) -> Result<Unknown<'js>> {
        let this: QueueWrapper = Value::new(Js::of(env)?, wrapper).to()?;
        let found = find_queue(&this.related("context")?, self.device_default()?);
        or_null(this.js, found.map(|queue| queue.to_unknown()))
    }

    fn weight(&self) -> usize {
        MIB / 2
    }
}

/// How far a command has come.
#[napi(string_enum = "lowercase")]
pub enum EventStatus {
    Queued,
    Submitted,
    Running,
    Complete,
    Error,
}

pub fn status_of(event: &Event, scheduler: &Scheduler) -> EventStatus {
    scheduler.advance();
    let status = scheduler.in_flight.poll(event);
    if !scheduler.is_quiet.get() {
        event.note_seen();
    }
    match status {
        CL_COMPLETE => EventStatus::Complete,
        CL_RUNNING => EventStatus::Running,
        CL_SUBMITTED => EventStatus::Submitted,
        ..0 => EventStatus::Error,
        _ => EventStatus::Queued,
    }
}

impl Resource for Event {
    fn description() -> &'static str {
        "a CLEvent"
    }

    fn class(&self) -> Class {
        if self.queue.is_some() { Class::CLEvent } else { Class::CLUserEvent }
    }

    fn context(&self) -> Option<&Arc<ContextHandle>> {
        Some(&self.context)
    }

    fn subject(&self, code: cl_uint) -> Result<Subject<'_>> {
        let is_profiling = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).contains(&code);
        Ok(if is_profiling {
            Subject::Profile(Event::handle(self)?)
        } else {
            Subject::Event(Event::handle(self)?)
        })
    }

    fn recorded_info(&self, code: cl_uint) -> Option<Info> {
        // The driver's event may be that of a marker or a user event that stands in for the command.
        (code == CL_EVENT_COMMAND_TYPE).then(|| Info::Text(names::COMMAND.name(self.kind.into())))
    }

    fn computed_info<'js>(&self, env: &'js Env, _wrapper: Object<'js>) -> Result<Unknown<'js>> {
        Ok(status_of(self, &Js::of(env)?.scheduler).into_unknown(env)?)
    }

    /// Nobody can set a user event after its release, so all that waits for it fails.
    fn on_release(&self, scheduler: &Scheduler) {
        if self.queue.is_none() && !self.has_ended() {
            let (status, cause) =
                (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a user event was released before it was set");
            scheduler.in_flight.end(self, Err(Error::because("clWaitForEvents", status, cause)));
        }
    }
}

/// Memory of any kind, and the type of element that one wrapper sees in it.
pub struct TypedMemory {
    pub memory: Rc<Memory>,
    pub element: Element,
    /// Whether `as` made it from another wrapper.
    pub is_view: bool,
}

impl Resource for TypedMemory {
    fn description() -> &'static str {
        "a buffer, image or pipe"
    }

    fn class(&self) -> Class {
        match self.memory.storage {
            Storage::Buffer(_) => Class::CLBuffer,
            Storage::Svm(_) => Class::CLSvmBuffer,
            Storage::Image(..) => Class::CLImage,
            Storage::Pipe(_) => Class::CLPipe,
        }
    }

    fn context(&self) -> Option<&Arc<ContextHandle>> {
        Some(&self.memory.context.handle)
    }

    fn subject(&self, code: cl_uint) -> Result<Subject<'_>> {
        let handle = self.memory.handle().map_err(|_| type_error!("shared virtual memory has no queries"))?;
        Ok(match (&self.memory.storage, code) {
            (Storage::Image(..), CL_IMAGE_FORMAT..CL_PIPE_PACKET_SIZE) => Subject::Image(handle),
            (Storage::Pipe(_), CL_PIPE_PACKET_SIZE..=CL_PIPE_PROPERTIES) => Subject::Pipe(handle),
            _ => Subject::Memory(handle),
        })
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(&*self.memory.context.device)
    }

    fn handle(&self) -> Result<usize> {
        Ok(self.memory.handle().map_or_else(|block| block.at(0), AnyMemory::get) as usize)
    }

    /// The number of open mappings. They are copies, which the driver does not know of.
    fn computed_info<'js>(&self, env: &'js Env, wrapper: Object<'js>) -> Result<Unknown<'js>> {
        Ok(Js::of(env)?.call(|host| &host.count_mappings, wrapper)?.into_unknown(env)?)
    }

    fn device_bytes(&self) -> usize {
        if self.is_view || self.memory.has_parent() { 0 } else { self.memory.size }
    }
}

impl Resource for Sampler {
    fn description() -> &'static str {
        "a CLSampler"
    }

    fn class(&self) -> Class {
        Class::CLSampler
    }

    fn context(&self) -> Option<&Arc<ContextHandle>> {
        Some(&self.context.handle)
    }

    fn subject(&self, _code: cl_uint) -> Result<Subject<'_>> {
        Ok(Subject::Sampler(&self.handle))
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(&*self.context.device)
    }
}

/// A program with its context. The core's `Program` crosses threads, and so cannot hold the context itself.
pub struct ContextProgram {
    pub program: Arc<Program>,
    pub context: Rc<Context>,
}

impl Resource for ContextProgram {
    fn description() -> &'static str {
        "a CLProgram"
    }

    fn class(&self) -> Class {
        Class::CLProgram
    }

    fn context(&self) -> Option<&Arc<ContextHandle>> {
        Some(&self.context.handle)
    }

    fn subject(&self, _code: cl_uint) -> Result<Subject<'_>> {
        Ok(Subject::Program(&self.program.handle))
    }

    fn capabilities(&self) -> Option<&dyn Capable> {
        Some(&*self.context.device)
    }

    /// PoCL miscounts sub-devices, and drivers fail the queries about kernels until a program is linked.
    fn recorded_info(&self, code: cl_uint) -> Option<Info> {
        match code {
            CL_PROGRAM_NUM_DEVICES => Some(count(self.program.devices.len())),
            CL_PROGRAM_NUM_KERNELS => Some(count(self.program.signatures.len())),
            CL_PROGRAM_KERNEL_NAMES => Some(Info::texts(self.program.signatures.iter().map(|it| &*it.name))),
            _ => None,
        }
    }

    fn weight(&self) -> usize {
        MIB / 2
    }
}
