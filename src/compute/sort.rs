//! Sorts the rows of a matrix in the order of `TypedArray.prototype.sort`: -0 before 0, and NaN last.
//!
//! Each element becomes one unsigned integer, with a key in its upper half. The lower half has the element's column,
//! which keeps equal elements in their order, or else its own bits.

use std::ops::{BitOr, Shl};

use rustfft::num_traits::AsPrimitive;

use super::threads::{Part, part_count, run_all, scratch};
use crate::cl::element::Element;
use crate::cl::error::Result;

#[derive(Clone, Copy)]
pub struct Rows {
    pub element: Element,
    pub width: usize,
    /// Whether the result has 32-bit column numbers in place of the elements.
    pub gives_indices: bool,
}

/// Turns an element's bits into an unsigned integer that sorts as the element does.
fn key_of(element: Element) -> impl Fn(u64) -> u64 {
    let sign = 1_u64 << (8 * element.size() - 1);
    let all = sign | (sign - 1);
    let (flipped, flipped_if_negative, infinity) = match element {
        Element::Half => (sign, all, 0x7c00),
        Element::Float => (sign, all, f32::INFINITY.to_bits().into()),
        Element::Double => (sign, all, f64::INFINITY.to_bits()),
        Element::Char | Element::Short | Element::Int | Element::Long => (sign, sign, all),
        _ => (0, 0, all),
    };
    move |bits| match (bits & !sign > infinity, bits & sign != 0) {
        (true, _) => all,
        (false, true) => bits ^ flipped_if_negative,
        (false, false) => bits ^ flipped,
    }
}

/// Writes the low `SIZE` bytes of each item.
fn unpack<Packed: AsPrimitive<u64>, const SIZE: usize>(items: &[Packed], out: &mut [u8]) {
    for (item, place) in items.iter().zip(out.as_chunks_mut::<SIZE>().0) {
        for (byte, value) in place.iter_mut().zip(item.as_().to_le_bytes()) {
            *byte = value;
        }
    }
}

/// `SIZE` is an element's, and `Packed` has at least twice as many bytes.
fn sort_rows<Packed, const SIZE: usize>(rows: Rows, source: &[u8], out: &mut [u8]) -> Result<()>
where
    Packed: Ord + From<u64> + AsPrimitive<u64> + Shl<usize, Output = Packed> + BitOr<Output = Packed>,
{
    let key_of = key_of(rows.element);
    let mut items = scratch(rows.width, Packed::from(0))?;
    let out_size = if rows.gives_indices { 4 } else { SIZE };
    for (row, out) in source.chunks(rows.width * SIZE).zip(out.chunks_mut(rows.width * out_size)) {
        for (column, (item, bytes)) in items.iter_mut().zip(row.as_chunks::<SIZE>().0).enumerate() {
            let bits = bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
            let lower = if rows.gives_indices { column as u64 } else { bits };
            *item = Packed::from(key_of(bits)) << (4 * size_of::<Packed>()) | Packed::from(lower);
        }
        items.sort_unstable();
        if rows.gives_indices { unpack::<_, 4>(&items, out) } else { unpack::<_, SIZE>(&items, out) }
    }
    Ok(())
}

pub fn sort(rows: Rows, source: &[u8], out: &mut [u8]) -> Result<()> {
    let size = rows.element.size();
    let sort_some = match size {
        1 => sort_rows::<u64, 1>,
        2 => sort_rows::<u64, 2>,
        4 => sort_rows::<u64, 4>,
        _ => sort_rows::<u128, 8>,
    };
    let length = source.len() / size;
    let share = (length / rows.width).div_ceil(part_count(32 * length)) * rows.width;
    let parts =
        source.chunks(share * size).zip(out.chunks_mut(share * if rows.gives_indices { 4 } else { size }));
    run_all(parts.map(|(source, out)| -> Part { Box::new(move || sort_some(rows, source, out)) }).collect())
}
