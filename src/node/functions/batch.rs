//! Many commands of arrays in one call. lib/core/batch.ts writes the numbers that are read here.

use std::rc::Rc;
use std::slice::Iter;
use std::sync::Arc;

use napi::bindgen_prelude::Float64ArraySlice;
use napi_derive::napi;

use super::control::ControlRef;
use crate::cl::context::Context;
use crate::cl::element::{Bytes, Number};
use crate::cl::error::{Error, Result};
use crate::cl::exec::command::{Order, Track};
use crate::cl::exec::control::Control;
use crate::cl::exec::queue::Queue;
use crate::cl::exec::waiting;
use crate::cl::kernel::arguments::{Argument, Arguments};
use crate::cl::kernel::dispatch::{self, Launch};
use crate::cl::kernel::launch::Kernel;
use crate::cl::kernel::pace::Cost;
use crate::cl::kernel::range::Range;
use crate::cl::memory::commands;
use crate::cl::memory::object::Memory;
use crate::cl::memory::region::Region;
use crate::cl::program::signature::{Parameter, ParameterKind};
use crate::node::convert::value::to_size;
use crate::node::convert::wrapper::{Receiver, released_argument};
use crate::node::kernel::arguments;
use crate::node::kernel::state::KernelState;
use crate::node::resources::TypedMemory;
use crate::node::runtime::slot::Slot;
use crate::node::runtime::state::Js;

// The number that each command begins with.
const LAUNCH: u8 = 0;
const RESET: u8 = 1;
const FILL: u8 = 2;
const COPY: u8 = 3;

// The number that each argument begins with.
const NUMBER: u8 = 0;
const BUFFER: u8 = 1;
const NULL: u8 = 2;
const VECTOR: u8 = 3;
const BIGINT: u8 = 4;

fn malformed() -> Error {
    Error::Internal("a batch of commands is packed wrongly".into())
}

struct Reader<'a> {
    js: Js<'a>,
    numbers: Iter<'a, f64>,
    prefers_courier: bool,
    control: Option<Arc<Control>>,
}

impl Reader<'_> {
    fn number(&mut self) -> Result<f64> {
        self.numbers.next().copied().ok_or_else(malformed)
    }

    fn size(&mut self) -> Result<usize> {
        to_size(self.number()?)
    }

    fn slot(&mut self) -> Result<Option<Rc<Slot>>> {
        let key = self.size()?;
        Ok(self.js.slots.find(key))
    }

    fn memory(&mut self) -> Result<Rc<Memory>> {
        let slot = self.slot()?.ok_or_else(malformed)?;
        Ok(slot.get::<TypedMemory>().ok_or_else(|| released_argument(&slot))?.memory.clone())
    }

    /// A bigint comes as its high and its low 32 bits, of which the high ones have the sign.
    fn bigint(&mut self) -> Result<Number> {
        Ok(Number::Big(((self.number()? as i128) << 32) + self.number()? as i128))
    }

    fn pack_value(&mut self, kind: u8, parameter: &Parameter, bytes: &mut Bytes) -> Result<()> {
        let ParameterKind::Numbers(element, lanes) = parameter.kind else { return Err(malformed()) };
        let count = if kind == VECTOR { self.size()? } else { 1 };
        if count != lanes {
            return Err(malformed());
        }
        for _ in 0..count {
            let number = if kind == BIGINT { self.bigint()? } else { Number::Float(self.number()?) };
            element.pack(number, bytes)?;
        }
        Ok(())
    }

    /// A value is packed where it will lie, since moving it there would cost as much as packing it.
    fn add_argument(&mut self, kernel: &Kernel, parameter: &Parameter, all: &mut Arguments) -> Result<()> {
        match self.number()? as u8 {
            kind @ (NUMBER | VECTOR | BIGINT) => {
                all.push(Argument::Value(Bytes::new()));
                let Some(Argument::Value(bytes)) = all.last_mut() else { return Err(malformed()) };
                self.pack_value(kind, parameter, bytes)?;
            }
            NULL => all.push(Argument::Null),
            BUFFER => {
                let slot = self.slot()?.ok_or_else(malformed)?;
                all.push(arguments::from_slot(&slot, kernel, parameter)?.ok_or_else(malformed)?);
            }
            _ => return Err(malformed()),
        }
        Ok(())
    }

    /// `arguments` is a list that all launches of the batch use in turn, which spares each an allocation.
    fn launch(&mut self, queue: &Rc<Queue>, arguments: &mut Arguments) -> Result<()> {
        let slot = self.slot()?;
        let state = slot.and_then(|slot| slot.get::<KernelState>()).ok_or_else(malformed)?;
        let kernel = &state.kernel;
        let range = Range {
            dimensions: 1,
            global: [self.size()?, 1, 1],
            local: Some([self.size()?, 1, 1]),
            offset: None,
            round_up: false,
        };
        let steps = self.number()?;
        let cost = if steps < 0.0 { Cost::Indivisible } else { Cost::of_steps(steps) };
        if self.size()? != kernel.parameters().len() {
            return Err(malformed());
        }
        arguments.clear();
        arguments.reserve(kernel.parameters().len());
        for parameter in kernel.parameters() {
            self.add_argument(kernel, parameter, arguments)?;
        }
        let (range, scheduler) = (kernel.check(&queue.device, range, arguments)?, &self.js.scheduler);
        let launch =
            Launch { range, arguments: std::mem::take(arguments), cost, control: self.control.clone() };
        if self.prefers_courier
            && let Some(seconds) = dispatch::whole_time(kernel, queue, &launch)?
            && kernel.try_launch_by_courier(scheduler, queue, range, &launch.arguments)?
        {
            queue.flush_if_due(seconds);
            *arguments = launch.arguments;
            return Ok(());
        }
        dispatch::enqueue(kernel, scheduler, Order::on(queue.clone()), Track::No, launch).map(drop)
    }

    /// Sets some 32-bit words at the start of a block.
    fn fill(&mut self, queue: &Rc<Queue>) -> Result<()> {
        let (memory, words, word) = (self.memory()?, self.size()?, self.size()? as u32);
        let scheduler = &self.js.scheduler;
        if self.prefers_courier && commands::try_fill_by_courier(scheduler, queue, &memory, words, word)? {
            return Ok(());
        }
        let region = Region::linear(&memory, size_of::<u32>(), 0, Some(words))?;
        commands::fill(scheduler, Order::on(queue.clone()), Track::No, &region, &word.to_ne_bytes()).map(drop)
    }

    /// Copies some bytes to the start of a block.
    fn copy(&mut self, queue: &Rc<Queue>) -> Result<()> {
        let (source, start, target, bytes) =
            (self.memory()?, self.size()?, self.memory()?, Some(self.size()?));
        let (from, to) = (Region::linear(&source, 1, start, bytes)?, Region::linear(&target, 1, 0, bytes)?);
        commands::copy(&self.js.scheduler, Order::on(queue.clone()), Track::No, &from, &to).map(drop)
    }

    /// Readies a block for its next array, which starts with no failures.
    fn reset(&mut self) -> Result<()> {
        if let Some(block) = self.slot()?.and_then(|slot| slot.get::<TypedMemory>()) {
            block.memory.marks.clear();
            block.memory.is_array_block.set(true);
        }
        Ok(())
    }

    /// Runs all commands, and counts in `done` those that have succeeded.
    fn run(&mut self, queue: &Rc<Queue>, done: &mut u32) -> Result<()> {
        let mut arguments = Arguments::new();
        while let Some(&kind) = self.numbers.next() {
            match kind as u8 {
                LAUNCH => self.launch(queue, &mut arguments)?,
                FILL => self.fill(queue)?,
                COPY => self.copy(queue)?,
                RESET => self.reset()?,
                _ => return Err(malformed()),
            }
            *done += 1;
        }
        Ok(())
    }
}

/// Runs the commands in `numbers` from 1 up to `end` on the default queue, and leaves in `numbers[0]` how many have
/// succeeded. `isAwaited` says that `finishArrays` comes next, whose marker is then sent along with the launches.
/// `control` can cancel the launches.
#[napi(
    catch_unwind,
    namespace = "internal",
    ts_args_type = "context: CLContext, numbers: Float64Array, end: number, launchCount: number, isAwaited: boolean, control?: object"
)]
pub fn run_batch(
    context: Receiver<Context>,
    mut numbers: Float64ArraySlice,
    end: u32,
    launch_count: u32,
    is_awaited: bool,
    control: Option<ControlRef>,
) -> Result<()> {
    let (js, queue) = (context.0.js, context.0.default_queue()?);
    let commands = numbers.get(1..end as usize).ok_or_else(malformed)?;
    let mut done = 0;
    // The courier could not leave out a launch whose inputs a cancelled one has not written.
    let prefers_courier = control.is_none() && js.scheduler.prefers_courier(&queue, launch_count);
    let control = control.map(|it| Arc::clone(it));
    let outcome = Reader { js, numbers: commands.iter(), prefers_courier, control }.run(&queue, &mut done);
    // SAFETY: no JavaScript has run during this call, so nothing else has touched the array.
    if let Some(first) = unsafe { numbers.as_mut() }.first_mut() {
        *first = done.into();
    }
    if is_awaited && outcome.is_ok() {
        waiting::anticipate(&js.scheduler);
    }
    outcome
}
