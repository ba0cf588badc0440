//! Ownership of opencl3's objects.
//!
//! Each of opencl3's types panics when it is dropped and the driver fails the release. Nobody could act on that
//! failure, and a panic in a finalizer ends the process. So every driver object is held in an [`Owned`].

use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{Device, SubDevice};
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, ClMem, Image, Pipe, Sampler};

use super::driver;
use super::sys::cl_device_id;

/// Something that is held only so that it stays alive.
pub type KeepAlive = Arc<dyn Any + Send + Sync>;

/// The element of every buffer. Sizes are in bytes, and the host memory that a read fills may be uninitialized.
pub type Byte = MaybeUninit<u8>;

pub type ContextHandle = Owned<Context>;
pub type QueueHandle = Owned<CommandQueue>;
pub type EventHandle = Owned<Event>;
pub type BufferHandle = Owned<Buffer<Byte>>;
pub type ImageHandle = Owned<Image>;
pub type KernelHandle = Owned<Kernel>;

/// Releases a driver object without panicking, and before the object that it was made from.
pub struct Owned<T> {
    object: ManuallyDrop<T>,
    _parent: KeepAlive,
}

impl<T> Owned<T> {
    pub fn new(object: T, parent: KeepAlive) -> Self {
        Self { object: ManuallyDrop::new(object), _parent: parent }
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

/// opencl3's `Device` is an id that can be copied, and so can outlive a sub-device. This one cannot.
pub struct DeviceHandle {
    device: Device,
    /// A root device needs no release, but a sub-device does.
    _owner: Option<Owned<SubDevice>>,
}

impl DeviceHandle {
    /// # Safety
    /// A platform has listed `id` among its devices.
    pub unsafe fn of_root(id: cl_device_id) -> Self {
        Self { device: Device::new(id), _owner: None }
    }

    pub fn of_sub_device(owner: Owned<SubDevice>) -> Self {
        Self { device: Device::new(owner.id()), _owner: Some(owner) }
    }
}

impl Deref for DeviceHandle {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

thread_local! {
    static IS_RELEASING: Cell<bool> = const { Cell::new(false) };
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // The hook belongs to this addon's own copy of the standard library, so no other code is affected.
        static QUIET_HOOK: Once = Once::new();
        QUIET_HOOK.call_once(|| {
            let print = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !IS_RELEASING.get() {
                    print(info);
                }
            }));
        });
        // SAFETY: the field is not used again, since this is its owner's `drop`.
        let object = unsafe { ManuallyDrop::take(&mut self.object) };
        let _lock = driver::lock_if_serialized();
        let was_releasing = IS_RELEASING.replace(true);
        let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(object)));
        IS_RELEASING.set(was_releasing);
    }
}

/// A driver object that any threads may use at once. opencl3 leaves `Sync` off several types that qualify.
///
/// # Safety
/// The type holds nothing but a handle whose calls are thread-safe. The OpenCL specification (appendix A,
/// "Multiple Host Threads") promises that for every object except a kernel.
pub unsafe trait ThreadSafe {}

macro_rules! thread_safe {
    ($($object:ty),*) => {$(
        // SAFETY: none of the listed types is a kernel.
        unsafe impl ThreadSafe for $object {}
    )*};
}
thread_safe!(SubDevice, Context, CommandQueue, Event, Buffer<Byte>, Image, Pipe, Sampler);

// SAFETY: `ThreadSafe` promises this for the object, and the parent is `Send`.
unsafe impl<T: ThreadSafe> Send for Owned<T> {}
// SAFETY: `ThreadSafe` promises this for the object, and the parent is `Sync`.
unsafe impl<T: ThreadSafe> Sync for Owned<T> {}

/// opencl3 wants `&mut` for memory that a command writes, although it only reads the handle. Our memory is shared
/// between commands, so this is a second view of the handle, which releases nothing.
pub struct Target<'a, T>(ManuallyDrop<T>, PhantomData<&'a T>);

impl<T> Deref for Target<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Target<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl BufferHandle {
    pub fn as_target(&self) -> Target<'_, Buffer<Byte>> {
        Target(ManuallyDrop::new(Buffer::new(self.get())), PhantomData)
    }
}

impl ImageHandle {
    pub fn as_target(&self) -> Target<'_, Image> {
        Target(ManuallyDrop::new(Image::new(self.get())), PhantomData)
    }
}
