//! The list of classes, with the rows of the info table that each one answers.

use napi_derive::napi;

use crate::cl::info::row::Row;
use crate::cl::info::{devices, objects};

macro_rules! classes {
    ($($class:ident: [$($table:expr),*],)*) => {
        #[napi(string_enum, namespace = "internal")]
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "these are the names that JavaScript sees")]
        pub enum Class {
            $($class,)*
        }

        impl Class {
            pub const ALL: &[Self] = &[$(Self::$class),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$class => stringify!($class),)*
                }
            }

            pub fn info_rows(self) -> impl Iterator<Item = &'static Row> {
                let tables: Vec<&[Row]> = match self {
                    $(Self::$class => vec![$($table),*],)*
                };
                tables.into_iter().flatten()
            }
        }
    };
}

classes! {
    CLPlatform: [devices::PLATFORM],
    CLDevice: [devices::DEVICE],
    CLContext: [objects::CONTEXT],
    CLCommandQueue: [objects::QUEUE],
    CLEvent: [objects::EVENT],
    CLUserEvent: [objects::EVENT],
    CLBuffer: [objects::MEMORY],
    CLSvmBuffer: [],
    CLImage: [objects::MEMORY, objects::IMAGE],
    CLSampler: [objects::SAMPLER],
    CLPipe: [objects::MEMORY, objects::PIPE],
    CLProgram: [objects::PROGRAM],
    CLKernel: [objects::KERNEL],
}
