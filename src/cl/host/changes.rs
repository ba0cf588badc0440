//! Stores the elements that differ between two versions of an array, and leaves all others untouched.
//!
//! Another thread may be writing those others. So they are never stored, not even with the value that they have.

/// Elements are compared in blocks of this many bytes, because most blocks change wholly or not at all.
const BLOCK: usize = 64;

/// # Safety
/// `target` has as many bytes as `after`, and overlaps neither slice.
unsafe fn store_elements<const WIDTH: usize>(before: &[u8], after: &[u8], target: *mut u8) {
    let mut discarded = [0; WIDTH];
    let pairs = before.as_chunks::<WIDTH>().0.iter().zip(after.as_chunks::<WIDTH>().0);
    for (index, (old, new)) in pairs.enumerate() {
        // Choosing an address needs no branch, which scattered changes would make the processor mispredict.
        let own = target.wrapping_add(index * WIDTH).cast();
        let place = std::hint::select_unpredictable(old == new, &raw mut discarded, own);
        // SAFETY: the place is a local, or an element within the target. An array of bytes needs no alignment.
        unsafe { place.write(*new) };
    }
}

/// # Safety
/// The same as for `store_elements`.
unsafe fn store_blocks<const WIDTH: usize>(before: &[u8], after: &[u8], target: *mut u8) {
    let (old_blocks, old_rest) = before.as_chunks::<BLOCK>();
    let (new_blocks, new_rest) = after.as_chunks::<BLOCK>();
    for (index, (old, new)) in old_blocks.iter().zip(new_blocks).enumerate() {
        let pairs = old.as_chunks::<WIDTH>().0.iter().zip(new.as_chunks::<WIDTH>().0);
        let changed: u8 = pairs.map(|(old, new)| u8::from(old != new)).sum();
        let place = target.wrapping_add(index * BLOCK);
        if usize::from(changed) == BLOCK / WIDTH {
            // SAFETY: the block lies within the target.
            unsafe { place.cast::<[u8; BLOCK]>().write(*new) };
        } else if changed > 0 {
            // SAFETY: as above.
            unsafe { store_elements::<WIDTH>(old, new, place) };
        }
    }
    // SAFETY: the rest lies within the target too.
    unsafe { store_elements::<WIDTH>(old_rest, new_rest, target.wrapping_add(new_blocks.len() * BLOCK)) };
}

/// Stores in `target` each element of `width` bytes whose bits differ between `before` and `after`, which have the
/// same length. Bytes at the end that make no whole element are compared singly.
///
/// # Safety
/// `target` has as many bytes as `after`, and overlaps neither slice.
pub unsafe fn store(before: &[u8], after: &[u8], target: *mut u8, width: usize) {
    let store_whole = match width {
        8 => store_blocks::<8>,
        4 => store_blocks::<4>,
        2 => store_blocks::<2>,
        _ => store_blocks::<1>,
    };
    // SAFETY: the caller's promise.
    unsafe { store_whole(before, after, target) };
    let end = after.len() - after.len() % width.max(1);
    if let (Some(old), Some(new)) = (before.get(end..), after.get(end..)) {
        // SAFETY: the caller's promise, for the last bytes.
        unsafe { store_elements::<1>(old, new, target.wrapping_add(end)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_element_is_stored_whole_if_any_of_its_bytes_changed() {
        for width in [1, 2, 4, 8] {
            for (length, step) in [(0, 1), (7, 3), (BLOCK, 1), (3 * BLOCK + 11, 5), (5 * BLOCK + 3, 150)] {
                let before = vec![1; length];
                let after: Vec<u8> = (0..length).map(|at| if at % step == 0 { 2 } else { 1 }).collect();
                let mut target = vec![9; length + 1];
                // SAFETY: the target is a vector of its own, and long enough.
                unsafe { store(&before, &after, target.as_mut_ptr(), width) };
                let (whole, rest) = after.split_at(length - length % width);
                let elements = whole.chunks(width).chain(rest.chunks(1));
                let expected =
                    elements.flat_map(|it| if it.contains(&2) { it.to_vec() } else { vec![9; it.len()] });
                assert_eq!(target, expected.chain([9]).collect::<Vec<_>>(), "{width} {length} {step}");
            }
        }
    }
}
