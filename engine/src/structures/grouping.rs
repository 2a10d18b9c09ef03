//! A counting sort, which turns pairs around: from the documents of each term to the terms of each document.

use crate::storage::Spill;

/// Visits each key below `keys` in order, with the values that it is paired with, in the order of the pairs.
///
/// Where `spill` limits the heap, the pairs are read again for each range of keys.
#[inline]
pub(crate) fn group_by_key(
    keys: usize,
    pairs: impl ExactSizeIterator<Item = (usize, u32)> + Clone,
    spill: &Spill,
    mut visit: impl FnMut(usize, &[u32]),
) {
    let passes = spill.passes(keys * size_of::<usize>() + pairs.len() * size_of::<u32>());
    let keys_per_pass = keys.div_ceil(passes).max(1);
    for first in (0..keys).step_by(keys_per_pass) {
        // First each key's count, then where its values start, and last where they end.
        let mut places = vec![0usize; keys_per_pass.min(keys - first)];
        for (key, _) in pairs.clone() {
            if let Some(count) = places.get_mut(key.wrapping_sub(first)) {
                *count += 1;
            }
        }
        let mut total = 0;
        for place in &mut places {
            total += std::mem::replace(place, total);
        }
        let mut values = vec![0; total];
        for (key, value) in pairs.clone() {
            if let Some(place) = places.get_mut(key.wrapping_sub(first)) {
                values[*place] = value;
                *place += 1;
            }
        }
        let mut start = 0;
        for (key, &end) in (first..).zip(&places) {
            visit(key, &values[start..end]);
            start = end;
        }
    }
}
