//! Making buffers, sub-buffers, shared virtual memory and pipes, and giving them their first contents.

use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;

use super::{ByteRange, Memory, Source, Storage, SvmBlock, commands};
use crate::cl::context::Context;
use crate::cl::driver::{create, invoke};
use crate::cl::error::{Error, Result, range_error};
use crate::cl::exec::{Order, Scheduler, Track};
use crate::cl::handle::{Handle, Kind};
use crate::cl::host_heap;
use crate::cl::info::Capable;
use crate::cl::sys::*;
use crate::cl::transfer::{self, Layout, Place, Span};

/// Up to this size, zeros are copied in at creation, which is quicker than a command.
const COPIED_ZEROS: usize = 64 << 10;
/// From this size, a discrete device gets its data faster through pinned memory.
const STAGED_DATA: usize = 1 << 20;
const ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Undefined,
    Zeros,
    /// As many bytes as the memory has.
    Data(&'a Span),
}

fn check_not_empty(size: usize) -> Result<()> {
    if size == 0 {
        Err(range_error!("a buffer cannot be empty: its size must be at least 1 byte, got 0"))
    } else {
        Ok(())
    }
}

pub(super) fn handle(context: &Context, raw: cl_mem) -> Arc<Handle> {
    Arc::new(Handle::new(raw, Kind::Memory, context.handle.clone()))
}

impl Memory {
    pub fn buffer(
        scheduler: &Scheduler,
        context: &Rc<Context>,
        size: usize,
        flags: cl_mem_flags,
        contents: Contents,
    ) -> Result<Rc<Self>> {
        check_not_empty(size)?;
        let charge = context.charge(size)?;
        let zeros;
        let host_writes = flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
        let copied = match contents {
            Contents::Zeros if size <= COPIED_ZEROS => {
                zeros = vec![0u8; size];
                zeros.as_ptr().cast_mut()
            }
            Contents::Data(span)
                if size < STAGED_DATA || !host_writes || context.device.shares_host_memory()? =>
            {
                host_heap::check_initial_data(size)?;
                span.at(0, size)?
            }
            _ => null_mut(),
        };
        let copy_flag = if copied.is_null() { 0 } else { CL_MEM_COPY_HOST_PTR };
        let raw = create!(clCreateBuffer(context.handle.raw(), flags | copy_flag, size, copied.cast()))?;
        let memory =
            Self::new(context, Storage::Buffer(handle(context, raw)), size, flags, Source::Own(charge));
        memory.prepare(scheduler, if copied.is_null() { contents } else { Contents::Undefined })?;
        Ok(memory)
    }

    /// Writes the first contents on the service queue. Every command that uses the memory waits for that.
    pub(super) fn prepare(self: &Rc<Self>, scheduler: &Scheduler, contents: Contents) -> Result<()> {
        if matches!(contents, Contents::Undefined) {
            return Ok(());
        }
        let queue = self.context.service_queue()?;
        let (order, whole) = (Order::on(queue.clone()), ByteRange { start: 0, length: self.size });
        let event = match (contents, self.image()) {
            (Contents::Data(span), _) => {
                let place = Place::linear(self.clone(), whole);
                transfer::write(scheduler, order, &place, span, Layout::packed(&place))?.pop()
            }
            (_, Some(shape)) => commands::fill_image(
                scheduler,
                order,
                Track::Watch,
                &Place::image(self.clone(), [0; 3], shape.extent)?,
                [0; 16],
            )?,
            _ => {
                let zeros = vec![0; if self.size.is_multiple_of(4) { 4 } else { 1 }];
                commands::fill(scheduler, order, Track::Watch, self, whole, zeros.into())?
            }
        };
        *self.ready.borrow_mut() = event;
        Ok(())
    }

    /// `access` is 0 for that of the parent.
    pub fn sub_buffer(self: &Rc<Self>, range: ByteRange, access: cl_mem_flags) -> Result<Rc<Self>> {
        check_not_empty(range.length)?;
        if access != 0 && self.flags & (CL_MEM_READ_WRITE | access) == 0 {
            return Err(range_error!("a sub-buffer cannot have an access that its parent lacks"));
        }
        // OpenCL has no sub-buffer of a sub-buffer, so it is cut from the same parent.
        let (parent, start) = self.parent.clone().unwrap_or_else(|| (self.clone(), 0));
        let region = cl_buffer_region { origin: start + range.start, size: range.length };
        for device in &self.context.devices {
            let alignment = (device.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8).max(1);
            if !region.origin.is_multiple_of(alignment) {
                let at = region.origin;
                return Err(range_error!(
                    "a sub-buffer must start at a multiple of the device's alignment of {alignment} bytes, got byte {at}"
                ));
            }
        }
        let flags = if access == 0 { self.flags & ACCESS } else { access } | (self.flags & HOST_ACCESS);
        let raw = create!(clCreateSubBuffer(
            parent.raw(),
            flags,
            CL_BUFFER_CREATE_TYPE_REGION,
            (&raw const region).cast()
        ))?;
        let storage = Storage::Buffer(Arc::new(Handle::new(raw, Kind::Memory, parent.keep())));
        Ok(Self::new(&self.context, storage, range.length, flags, Source::Within(parent, region.origin)))
    }

    pub fn svm(
        scheduler: &Scheduler,
        context: &Rc<Context>,
        size: usize,
        flags: cl_mem_flags,
        contents: Contents,
    ) -> Result<Rc<Self>> {
        for (flag, capability, feature) in [
            (ACCESS, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "shared virtual memory"),
            (
                CL_MEM_SVM_FINE_GRAIN_BUFFER,
                CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
                "fine-grained shared virtual memory",
            ),
            (CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS, "atomics on shared virtual memory"),
        ] {
            if flags & flag != 0 {
                context.require(feature, |device| {
                    Ok(device.number_since(20, CL_DEVICE_SVM_CAPABILITIES)? & capability != 0)
                })?;
            }
        }
        context.device.require_library(20, "shared virtual memory")?;
        check_not_empty(size)?;
        let charge = context.charge(size)?;
        let address = invoke!(clSVMAlloc(context.handle.raw(), flags, size, 0))? as usize;
        if address == 0 {
            return Err(Error::driver("clSVMAlloc", CL_MEM_OBJECT_ALLOCATION_FAILURE));
        }
        let storage = Storage::Svm(Arc::new(SvmBlock { address, context: context.handle.clone() }));
        let memory = Self::new(context, storage, size, flags, Source::Own(charge));
        memory.prepare(scheduler, contents)?;
        Ok(memory)
    }

    pub fn pipe(context: &Rc<Context>, packet_size: usize, max_packets: usize) -> Result<Rc<Self>> {
        context.require("pipes", |device| {
            let has = if device.version()? >= 30 { CL_DEVICE_PIPE_SUPPORT } else { CL_DEVICE_MAX_PIPE_ARGS };
            Ok(device.number_since(20, has)? != 0)
        })?;
        context.device.require_library(20, "pipes")?;
        let largest = context.least(CL_DEVICE_PIPE_MAX_PACKET_SIZE)?;
        if !(1..=largest).contains(&packet_size) {
            return Err(range_error!("a pipe's packetSize must be from 1 to {largest}, got {packet_size}"));
        }
        // Drivers work the pipe's size out in 32 bits.
        let most = i32::MAX as usize / packet_size - 1;
        if !(1..=most).contains(&max_packets) {
            return Err(range_error!("a pipe's maxPackets must be from 1 to {most}, got {max_packets}"));
        }
        let (size, flags) = (packet_size * max_packets, CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS);
        let charge = context.charge(size)?;
        let raw = create!(clCreatePipe(
            context.handle.raw(),
            flags,
            packet_size as u32,
            max_packets as u32,
            null()
        ))?;
        Ok(Self::new(context, Storage::Pipe(handle(context, raw)), size, flags, Source::Own(charge)))
    }
}
