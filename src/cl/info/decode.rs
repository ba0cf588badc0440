//! Turns the driver's bytes into plain data. A short or odd answer never fails: it is `Missing`.

use std::fmt::Write;

use super::names::{self, Names};
use crate::cl::sys::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Info {
    /// The device lacks the query, or its answer means nothing.
    Missing,
    Null,
    Bool(bool),
    Number(u64),
    /// A number that is a `bigint` whatever its size.
    Big(u64),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Info>),
    Record(Vec<(String, Info)>),
}

impl Info {
    pub fn record<const N: usize>(fields: [(&str, Info); N]) -> Self {
        Self::Record(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub fn texts<T: Into<String>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(|item| Self::Text(item.into())).collect())
    }

    /// This record with `more` after its own fields.
    pub fn and(self, more: Vec<(String, Info)>) -> Self {
        match self {
            Self::Record(fields) => Self::Record([fields, more].concat()),
            other => other,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Decoder {
    Text,
    /// Text split at a separator.
    Words(char),
    Bool,
    Number,
    Nanoseconds,
    Sizes,
    Bytes,
    Enum(&'static Names),
    Bits(&'static Names),
    DeviceType,
    Partitions,
    PartitionType,
    /// A list of keys and values, as `bigint`s.
    Properties,
    Pointer,
    Version,
    NamedVersions,
    Uuid,
    Hex,
    PciBusInfo,
    Topology,
    ImageFormat,
    /// A value that the wrapper was given when it was made, such as its context. The text is its TypeScript type.
    Stored(&'static str),
    /// A value that the wrapper's class works out by itself. The text is its TypeScript type.
    Computed(&'static str),
}

/// An unsigned little-endian number of up to eight bytes.
pub fn integer(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).trim().to_owned()
}

fn words(bytes: &[u8], width: usize) -> Vec<u64> {
    bytes.chunks_exact(width).map(integer).collect()
}

fn version(packed: u64) -> Info {
    let [major, minor, patch] = [packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff].map(Info::Number);
    Info::record([("major", major), ("minor", minor), ("patch", patch)])
}

fn hex(bytes: &[u8], dashes: &[usize]) -> Info {
    let mut out = String::new();
    for (index, byte) in bytes.iter().enumerate() {
        let _ = write!(out, "{}{byte:02x}", if dashes.contains(&index) { "-" } else { "" });
    }
    Info::Text(out)
}

fn numbers(names: &[&str], values: &[u64]) -> Info {
    if values.len() < names.len() {
        return Info::Missing;
    }
    Info::Record(
        names.iter().zip(values).map(|(name, value)| ((*name).to_owned(), Info::Number(*value))).collect(),
    )
}

fn partition_type(list: &[u64]) -> Info {
    let sizes =
        |sizes: &[u64]| sizes.iter().take_while(|size| **size != 0).map(|size| Info::Number(*size)).collect();
    match *list {
        [how, units, ..] if how == CL_DEVICE_PARTITION_EQUALLY as u64 => {
            Info::record([("equally", Info::Number(units))])
        }
        [how, ref counts @ ..] if how == CL_DEVICE_PARTITION_BY_COUNTS as u64 => {
            Info::record([("counts", Info::List(sizes(counts)))])
        }
        [_, domain, ..] => {
            Info::record([("affinityDomain", Info::Text(names::AFFINITY_DOMAIN.name(domain)))])
        }
        _ => Info::Null,
    }
}

impl Decoder {
    pub fn decode(self, bytes: &[u8]) -> Info {
        let number = integer(bytes);
        let scalar = |info| if bytes.is_empty() { Info::Missing } else { info };
        match self {
            Self::Text => Info::Text(text(bytes)),
            Self::Words(separator) => {
                Info::texts(text(bytes).split(separator).map(str::trim).filter(|word| !word.is_empty()))
            }
            Self::Bool => scalar(Info::Bool(number != 0)),
            Self::Number => scalar(Info::Number(number)),
            Self::Nanoseconds => scalar(Info::Big(number)),
            Self::Sizes => Info::List(words(bytes, 8).into_iter().map(Info::Number).collect()),
            Self::Bytes => Info::Bytes(bytes.to_vec()),
            Self::Enum(names) => scalar(Info::Text(names.name(number))),
            Self::Bits(names) => scalar(Info::texts(names.bits(number))),
            Self::DeviceType => scalar(Info::Text(names::DEVICE_TYPE.name(names::device_type(number)))),
            Self::Partitions => Info::texts(
                words(bytes, 8).into_iter().filter(|how| *how != 0).map(|how| names::PARTITION.name(how)),
            ),
            Self::PartitionType => partition_type(&words(bytes, 8)),
            Self::Properties => Info::List(words(bytes, 8).into_iter().map(Info::Big).collect()),
            Self::Pointer if number == 0 => Info::Null,
            Self::Pointer => Info::Big(number),
            Self::Version => scalar(version(number)),
            Self::NamedVersions => Info::List(
                bytes
                    .chunks_exact(size_of::<cl_name_version>())
                    .map(|entry| entry.split_at(4))
                    .map(|(packed, name)| {
                        [("name", Info::Text(text(name))), ("version", version(integer(packed)))]
                    })
                    .map(Info::record)
                    .collect(),
            ),
            Self::Uuid => scalar(hex(bytes, &[4, 6, 8, 10])),
            Self::Hex => scalar(hex(bytes, &[])),
            Self::PciBusInfo => numbers(&["domain", "bus", "device", "function"], &words(bytes, 4)),
            // cl_device_topology_amd keeps the address in its last three of 24 bytes.
            Self::Topology => {
                numbers(&["bus", "device", "function"], &words(bytes.get(21..).unwrap_or_default(), 1))
            }
            Self::ImageFormat => match *words(bytes, 4) {
                [order, data_type] => Info::record([
                    ("order", Info::Text(names::CHANNEL_ORDER.name(order))),
                    ("dataType", Info::Text(names::CHANNEL_TYPE.name(data_type))),
                ]),
                _ => Info::Missing,
            },
            Self::Stored(_) | Self::Computed(_) => Info::Missing,
        }
    }

    /// The TypeScript type of what `decode` gives.
    pub fn typing(self) -> String {
        match self {
            Self::Text | Self::Uuid | Self::Hex => "string",
            Self::Words(_) => "readonly string[]",
            Self::Bool => "boolean",
            Self::Number => "number",
            Self::Nanoseconds => "bigint",
            Self::Sizes => "readonly number[]",
            Self::Bytes => "Uint8Array",
            Self::Enum(names) => names.typing,
            Self::Bits(names) => return format!("readonly {}[]", names.typing),
            Self::DeviceType => "DeviceType",
            Self::Partitions => "readonly PartitionKind[]",
            Self::PartitionType => "Partition | null",
            Self::Properties => "readonly bigint[]",
            Self::Pointer => "bigint | null",
            Self::Version => "Version",
            Self::NamedVersions => "readonly NamedVersion[]",
            Self::PciBusInfo => "PciBusInfo",
            Self::Topology => "Omit<PciBusInfo, 'domain'>",
            Self::ImageFormat => "ImageFormat",
            Self::Stored(typing) | Self::Computed(typing) => typing,
        }
        .to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_ends_at_the_first_nul() {
        assert_eq!(text(b"  GPU \0junk\0"), "GPU");
    }

    #[test]
    fn a_uuid_has_the_usual_form() {
        let bytes: Vec<u8> = (0..16).collect();
        assert_eq!(Decoder::Uuid.decode(&bytes), Info::Text("00010203-0405-0607-0809-0a0b0c0d0e0f".into()));
    }
}
