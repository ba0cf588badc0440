//! The info table: a row for each `clGet*Info` query, and the decoders that turn answers into plain data.

pub mod decode;
pub mod devices;
pub mod facts;
pub mod names;
pub mod objects;
pub mod row;
