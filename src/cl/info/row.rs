//! A row of the info table, and the macro that the tables are written with.

use super::decode::{Decoder, Info};
use crate::cl::error::Result;
use crate::cl::sys::*;

/// What a device or platform must have before a query is put to it.
#[derive(Clone, Copy)]
pub enum Gate {
    Always,
    /// An OpenCL version, times ten.
    Since(u32),
    Extension(&'static str),
    Either(u32, &'static str),
}

/// The version and extensions of a platform or device.
pub trait Capable {
    /// The OpenCL version, times ten.
    fn version(&self) -> Result<u32>;
    fn has_extension(&self, name: &str) -> Result<bool>;

    fn passes(&self, gate: Gate) -> Result<bool> {
        Ok(match gate {
            Gate::Always => true,
            Gate::Since(version) => self.version()? >= version,
            Gate::Extension(name) => self.has_extension(name)?,
            Gate::Either(version, name) => self.version()? >= version || self.has_extension(name)?,
        })
    }
}

/// Reads "OpenCL 3.0 ..." as 30.
pub fn parse_version(text: &str) -> u32 {
    let number = text.split_whitespace().nth(1).unwrap_or_default();
    let mut parts = number.split('.').map(|part| u32::from(part.parse::<u8>().unwrap_or(0)));
    parts.next().unwrap_or(0) * 10 + parts.next().unwrap_or(0).min(9)
}

pub struct Row {
    pub constant: &'static str,
    pub code: cl_uint,
    pub decoder: Decoder,
    /// Whether the answer can change, so that it must not be cached.
    pub live: bool,
    pub gate: Gate,
    pub doc: &'static str,
}

impl Row {
    /// The constant in camel case, without the object's prefix and `_KHR`.
    pub fn name(&self) -> String {
        const PREFIXES: [&str; 14] = [
            "PLATFORM_",
            "DEVICE_",
            "CONTEXT_",
            "QUEUE_",
            "MEM_",
            "IMAGE_",
            "PIPE_",
            "SAMPLER_",
            "PROGRAM_",
            "KERNEL_",
            "EVENT_",
            "PROFILING_COMMAND_",
            "PROFILING_",
            "",
        ];
        let rest = self.constant.trim_start_matches("CL_").trim_end_matches("_KHR");
        let rest = PREFIXES.iter().find_map(|prefix| rest.strip_prefix(prefix)).unwrap_or(rest);
        let mut name = String::with_capacity(rest.len());
        let mut starts_word = false;
        for letter in rest.chars() {
            if letter != '_' {
                name.push(if starts_word { letter } else { letter.to_ascii_lowercase() });
            }
            starts_word = letter == '_';
        }
        name
    }

    /// The TypeScript type of the answer.
    pub fn typing(&self) -> String {
        self.decoder.typing() + if matches!(self.gate, Gate::Always) { "" } else { " | undefined" }
    }

    /// The decoded answer, or `Info::Missing` where `owner` lacks the query.
    pub fn read(&self, owner: &dyn Capable, ask: impl FnOnce(cl_uint) -> Result<Vec<u8>>) -> Result<Info> {
        if owner.passes(self.gate)? { self.read_ungated(ask) } else { Ok(Info::Missing) }
    }

    /// The same, for a caller that has looked at the gate.
    pub fn read_ungated(&self, ask: impl FnOnce(cl_uint) -> Result<Vec<u8>>) -> Result<Info> {
        match ask(self.code) {
            Ok(bytes) => Ok(self.decoder.decode(&bytes)),
            Err(error) if error.status() == Some(CL_INVALID_VALUE) => Ok(Info::Missing),
            Err(error) => Err(error),
        }
    }
}

/// The answers to all `rows`, as one record.
pub fn read_all(rows: &[Row], read: impl Fn(&Row) -> Result<Info>) -> Result<Info> {
    rows.iter().map(|row| Ok((row.name(), read(row)?))).collect::<Result<_>>().map(Info::Record)
}

/// `CONSTANT: decoder, "doc";` in groups by gate. `live` after the constant marks a fact that changes.
macro_rules! rows {
    ($($gate:expr => { $($code:ident $($live:ident)?: $decoder:expr, $doc:literal;)* })*) => {
        &[$($($crate::cl::info::row::Row {
            constant: stringify!($code),
            code: $code,
            decoder: $decoder,
            live: !stringify!($($live)?).is_empty(),
            gate: $gate,
            doc: $doc,
        },)*)*]
    };
}
pub(crate) use rows;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_version_strings_do_not_fail() {
        assert_eq!(parse_version("OpenCL 1.2 (Oclgrind 21.10)"), 12);
        assert_eq!(parse_version("OpenCL 99999999999.1"), 1);
        assert_eq!(parse_version(""), 0);
    }
}
