//! The types of arguments and results. Each argument is checked once, where it enters, by its type.

pub mod arguments;
pub mod choices;
pub mod host_data;
pub mod options;
pub mod output;
pub mod value;
pub mod wrapper;
