//! The few functions of IOKit and Core Foundation that read a GPU's entry in the I/O registry.
//!
//! The crates for these frameworks link to them, which needs Apple's SDK. So they are looked up at run time.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{NonNull, null};
use std::sync::Arc;

use libloading::Library;

/// Core Foundation's functions are found through this library too, because it depends on them.
#[cfg(target_os = "macos")]
pub const IO_KIT: &str = "/System/Library/Frameworks/IOKit.framework/IOKit";

type Ref = *const c_void;
type Port = u32;

const DEFAULT_MAIN_PORT: Port = 0;
const UTF_8: u32 = 0x0800_0100;
const FLOAT_64: isize = 6;
const SEARCH_ALL_PARENTS: u32 = 1 | 2;

macro_rules! functions {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Functions {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Functions {
            fn load(path: &str) -> Option<Self> {
                // SAFETY: this is the system's own library.
                let library = unsafe { Library::new(path) }.ok()?;
                Some(Self {
                    // SAFETY: the types are those of Apple's headers, and the struct keeps the library loaded.
                    $($name: *unsafe { library.get(stringify!($name).as_bytes()) }.ok()?,)*
                    _library: library,
                })
            }
        }
    };
}

functions! {
    fn IOServiceMatching(*const c_char) -> Ref;
    fn IOServiceGetMatchingServices(Port, Ref, *mut Port) -> i32;
    fn IOIteratorNext(Port) -> Port;
    fn IOObjectRelease(Port) -> i32;
    fn IORegistryEntrySearchCFProperty(Port, *const c_char, Ref, Ref, u32) -> Ref;
    fn CFStringCreateWithCString(Ref, *const c_char, u32) -> Ref;
    fn CFRelease(Ref);
    fn CFGetTypeID(Ref) -> usize;
    fn CFDictionaryGetTypeID() -> usize;
    fn CFDictionaryGetValue(Ref, Ref) -> Ref;
    fn CFNumberGetTypeID() -> usize;
    fn CFNumberGetValue(Ref, isize, *mut c_void) -> u8;
    fn CFDataGetTypeID() -> usize;
    fn CFDataGetLength(Ref) -> isize;
    fn CFDataGetBytePtr(Ref) -> *const u8;
}

/// An object of Core Foundation's that is ours to release.
pub struct Object<'a> {
    functions: &'a Functions,
    pointer: Ref,
}

impl<'a> Object<'a> {
    fn adopt(functions: &'a Functions, pointer: Ref) -> Option<Self> {
        (!pointer.is_null()).then(|| Self { functions, pointer })
    }

    fn string(functions: &'a Functions, text: &CStr) -> Option<Self> {
        // SAFETY: the text ends in a NUL, and null stands for the default allocator.
        Self::adopt(functions, unsafe { (functions.CFStringCreateWithCString)(null(), text.as_ptr(), UTF_8) })
    }

    /// `object` is this one, or one that it holds. Using an object as another type would crash.
    fn checked(&self, object: Ref, type_id: unsafe extern "C" fn() -> usize) -> Option<Ref> {
        let object = NonNull::new(object.cast_mut())?.as_ptr().cast_const();
        // SAFETY: the function takes no arguments.
        let wanted = unsafe { type_id() };
        // SAFETY: the object lives as long as `self`.
        (unsafe { (self.functions.CFGetTypeID)(object) } == wanted).then_some(object)
    }

    /// The number under `key`, if this is a dictionary that has one.
    pub fn number(&self, key: &CStr) -> Option<f64> {
        let functions = self.functions;
        let dictionary = self.checked(self.pointer, functions.CFDictionaryGetTypeID)?;
        let key = Self::string(functions, key)?;
        // SAFETY: both objects are alive, and the first is a dictionary.
        let value = unsafe { (functions.CFDictionaryGetValue)(dictionary, key.pointer) };
        self.number_in(value)
    }

    /// `value` is this object, or one that it holds.
    fn number_in(&self, value: Ref) -> Option<f64> {
        let functions = self.functions;
        let (value, mut number) = (self.checked(value, functions.CFNumberGetTypeID)?, 0f64);
        // SAFETY: the object is a number, and the call writes one double.
        (unsafe { (functions.CFNumberGetValue)(value, FLOAT_64, (&raw mut number).cast()) } != 0)
            .then_some(number)
    }

    /// The integer in this object, which drivers publish either as a number or as data of four bytes.
    pub fn integer(&self) -> Option<u32> {
        if let Some(number) = self.number_in(self.pointer) {
            return Some(number as u32);
        }
        let data = self.checked(self.pointer, self.functions.CFDataGetTypeID)?;
        // SAFETY: the object is data.
        if unsafe { (self.functions.CFDataGetLength)(data) } != 4 {
            return None;
        }
        // SAFETY: the object is data.
        let bytes = unsafe { (self.functions.CFDataGetBytePtr)(data) };
        // SAFETY: the data has four bytes.
        Some(u32::from_le_bytes(unsafe { bytes.cast::<[u8; 4]>().read() }))
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        // SAFETY: this reference is ours, and is not null.
        unsafe { (self.functions.CFRelease)(self.pointer) };
    }
}

/// A GPU's driver in the registry.
pub struct Accelerator {
    functions: Arc<Functions>,
    port: Port,
}

impl Accelerator {
    /// `library` is the path of IOKit.
    pub fn all(library: &str) -> Option<Vec<Self>> {
        let (functions, mut iterator) = (Arc::new(Functions::load(library)?), 0);
        // SAFETY: the name ends in a NUL.
        let matching = unsafe { (functions.IOServiceMatching)(c"IOAccelerator".as_ptr()) };
        // SAFETY: the call takes over the dictionary, refuses a null one, and writes one port.
        if unsafe { (functions.IOServiceGetMatchingServices)(DEFAULT_MAIN_PORT, matching, &raw mut iterator) }
            != 0
        {
            return None;
        }
        // SAFETY: the iterator is released only below.
        let ports = std::iter::repeat_with(|| unsafe { (functions.IOIteratorNext)(iterator) });
        let all = ports
            .take_while(|port| *port != 0)
            .map(|port| Self { functions: functions.clone(), port })
            .collect();
        // SAFETY: the iterator is ours, and is not used again.
        unsafe { (functions.IOObjectRelease)(iterator) };
        Some(all)
    }

    /// A property of the driver, or else of the nearest entry above it, such as its PCI device.
    pub fn property(&self, key: &CStr) -> Option<Object<'_>> {
        let key = Object::string(&self.functions, key)?;
        let search = self.functions.IORegistryEntrySearchCFProperty;
        // SAFETY: the port and the key are alive, and the plane's name ends in a NUL.
        let found =
            unsafe { search(self.port, c"IOService".as_ptr(), key.pointer, null(), SEARCH_ALL_PARENTS) };
        Object::adopt(&self.functions, found)
    }
}

impl Drop for Accelerator {
    fn drop(&mut self) {
        // SAFETY: the port is ours, and is not used again.
        unsafe { (self.functions.IOObjectRelease)(self.port) };
    }
}
