//! OpenCL's scalar types, and numbers packed as them.

use smallvec::SmallVec;

use super::error::{Result, range_error};

pub type Bytes = SmallVec<[u8; 32]>;
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Element {
    Char,
    UChar,
    /// `uchar`, which comes back to the host as a clamped array.
    Clamped,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Float(f64),
    Big(i128),
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Float(value) if value.is_infinite() => {
                out.write_str(if value < 0.0 { "-Infinity" } else { "Infinity" })
            }
            Self::Float(value) if value.abs() >= 1e21 => write!(out, "{value:e}"),
            Self::Float(value) => write!(out, "{value}"),
            Self::Big(value) => write!(out, "{value}n"),
        }
    }
}

use Element::*;

/// The OpenCL C name, the typed array and the size of each type, in the order of `Element`.
const TYPES: [(Element, &str, &str, usize); 12] = [
    (Char, "char", "Int8Array", 1),
    (UChar, "uchar", "Uint8Array", 1),
    (Clamped, "uchar", "Uint8ClampedArray", 1),
    (Short, "short", "Int16Array", 2),
    (UShort, "ushort", "Uint16Array", 2),
    (Int, "int", "Int32Array", 4),
    (UInt, "uint", "Uint32Array", 4),
    (Long, "long", "BigInt64Array", 8),
    (ULong, "ulong", "BigUint64Array", 8),
    (Half, "half", "Uint16Array", 2),
    (Float, "float", "Float32Array", 4),
    (Double, "double", "Float64Array", 8),
];

impl Element {
    fn facts(self) -> (Element, &'static str, &'static str, usize) {
        TYPES.get(self as usize).copied().unwrap_or((self, "", "", 1))
    }

    pub fn name(self) -> &'static str {
        self.facts().1
    }

    pub fn array_name(self) -> &'static str {
        self.facts().2
    }

    pub fn size(self) -> usize {
        self.facts().3
    }

    pub fn from_array_name(name: &str) -> Option<Self> {
        TYPES.iter().find(|facts| facts.2 == name).map(|facts| facts.0)
    }

    /// Reads a built-in type name such as `float4` or `unsigned int`, as its element and lane count.
    pub fn parse(type_name: &str) -> Option<(Self, usize)> {
        let name = type_name.replace("unsigned ", "u").replace("signed ", "");
        let (base, lanes) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let lanes = match lanes {
            "" => 1,
            "2" | "3" | "4" | "8" | "16" => lanes.parse().ok()?,
            _ => return None,
        };
        TYPES.iter().find(|facts| facts.1 == base).map(|facts| (facts.0, lanes))
    }

    pub fn is_bytes(self) -> bool {
        matches!(self, UChar | Clamped)
    }

    /// Whether memory of this type may stand where `wanted` is expected: bytes, or the same width and kind.
    pub fn fits(self, wanted: Self) -> bool {
        // Half has no typed array, so it travels as 16-bit integers.
        let is_float = |element| matches!(element, Float | Double);
        self.is_bytes() || (self.size() == wanted.size() && is_float(self) == is_float(wanted))
    }

    /// Appends `number` as this type, or says why it does not fit.
    pub fn pack(self, number: Number, out: &mut Bytes) -> Result<()> {
        let too_large = || range_error!("needs a number that fits {}, got {number}", self.name());
        match (self, number) {
            (Double, Number::Float(value)) => out.extend_from_slice(&value.to_ne_bytes()),
            (Float, Number::Float(value)) if (value as f32).is_finite() == value.is_finite() => {
                out.extend_from_slice(&(value as f32).to_ne_bytes());
            }
            (Half, Number::Float(value)) if half::f16::from_f64(value).is_finite() == value.is_finite() => {
                out.extend_from_slice(&half::f16::from_f64(value).to_ne_bytes());
            }
            (Half | Float | Double, _) => return Err(too_large()),
            // Most arguments are small sizes, which need no arithmetic in 128 bits.
            (Int | UInt, Number::Float(value)) if value >= 0.0 && f64::from(value as i32) - value == 0.0 => {
                (value as i32).to_ne_bytes().into_iter().for_each(|byte| out.push(byte));
            }
            _ => out.extend_from_slice(
                self.integer(number)?.to_le_bytes().get(..self.size()).unwrap_or_default(),
            ),
        }
        Ok(())
    }

    fn integer(self, number: Number) -> Result<i128> {
        let values = 1i128 << (self.size() * 8);
        let low = if matches!(self, Char | Short | Int | Long) { -values / 2 } else { 0 };
        let high = low + values - 1;
        let exact = match number {
            Number::Big(value) => Some(value),
            Number::Float(value) => Some(value as i64)
                .filter(|it| it.unsigned_abs() <= MAX_SAFE_INTEGER && (*it as f64 - value) == 0.0)
                .map(i128::from),
        };
        exact.filter(|value| (low..=high).contains(value)).ok_or_else(|| {
            let kind = if self.size() == 8 { "a bigint or safe integer" } else { "an integer" };
            range_error!("needs {kind} from {low} to {high}, got {number}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(element: Element, value: f64) -> Option<Vec<u8>> {
        let mut out = Bytes::new();
        element.pack(Number::Float(value), &mut out).ok().map(|()| out.to_vec())
    }

    #[test]
    fn the_table_follows_the_enum() {
        assert!(TYPES.iter().enumerate().all(|(index, facts)| facts.0 as usize == index));
    }

    #[test]
    fn numbers_are_never_wrapped_or_truncated() {
        assert_eq!(packed(Short, -2.0), Some(vec![0xfe, 0xff]));
        assert_eq!(packed(Half, 1.0), Some(vec![0x00, 0x3c]));
        for (element, value) in [
            (UInt, -1.0),
            (Int, 1.5),
            (Char, 128.0),
            (Int, f64::NAN),
            (Long, 1e16),
            (Float, 1e39),
            (Half, 7e4),
        ] {
            assert_eq!(packed(element, value), None, "{element:?} {value}");
        }
    }

    #[test]
    fn type_names_are_read_whole() {
        assert_eq!(Element::parse("unsigned int"), Some((UInt, 1)));
        assert_eq!(Element::parse("double16"), Some((Double, 16)));
        for name in ["float5", "float4x4", "int32_t", "", "4", "é4", "myfloat"] {
            assert_eq!(Element::parse(name), None, "{name}");
        }
    }
}
