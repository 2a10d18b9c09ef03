//! Numbers of one width, end to end, lowest bit first, so that any one can be read alone.

/// The bits that `value` needs. A width past 56 would span nine bytes, so it becomes 64.
#[inline(always)]
pub(crate) fn width(value: u64) -> u32 {
    match u64::BITS - value.leading_zeros() {
        57.. => 64,
        bits => bits,
    }
}

#[inline(always)]
pub(crate) fn mask(width: u32) -> u64 {
    1u64.unbounded_shl(width).wrapping_sub(1)
}

/// The `N` bytes at `at`.
#[inline(always)]
pub(crate) fn load<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    match bytes.get(at..at.wrapping_add(N)).and_then(|bytes| bytes.first_chunk()) {
        Some(chunk) => *chunk,
        None => load_near_end(bytes, at),
    }
}

#[cold]
#[inline(never)]
fn load_near_end<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut chunk = [0; N];
    chunk.iter_mut().zip(bytes.get(at..).unwrap_or_default()).for_each(|(to, from)| *to = *from);
    chunk
}

/// The bits from `bit` on: at least 57 of them, or 64 at a byte boundary.
#[inline(always)]
pub(crate) fn from_bit(bytes: &[u8], bit: usize) -> u64 {
    match bytes.get(bit / 8..bit / 8 + 8).and_then(|bytes| bytes.first_chunk()) {
        Some(word) => u64::from_le_bytes(*word) >> (bit % 8),
        None => from_bit_near_end(bytes, bit),
    }
}

/// The 64 bits from a byte on.
#[inline(always)]
pub(crate) fn word_at(bytes: &[u8], at: usize) -> u64 {
    from_bit(bytes, 8 * at)
}

/// Most terms' postings are only a few bytes, so this is not rare.
#[inline(never)]
fn from_bit_near_end(bytes: &[u8], bit: usize) -> u64 {
    let (word, start) = match bytes.last_chunk() {
        Some(word) => (u64::from_le_bytes(*word), bytes.len() - 8),
        None => (bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0),
    };
    word.unbounded_shr((bit - 8 * start).min(64) as u32)
}

#[inline(always)]
pub(crate) fn get(bytes: &[u8], width: u32, index: usize) -> u64 {
    from_bit(bytes, index.wrapping_mul(width as usize)) & mask(width)
}

/// Fills `out` with the first numbers in `bytes`, each passed through `convert`.
#[inline(always)]
pub(crate) fn unpack<T>(bytes: &[u8], width: u32, out: &mut [T], convert: impl Fn(u64) -> T) {
    match width {
        0..=7 => unpack_groups::<8, T>(bytes, width, out, convert),
        8..=14 => unpack_groups::<4, T>(bytes, width, out, convert),
        _ => unpack_groups::<1, T>(bytes, width, out, convert),
    }
}

/// One load yields `N` numbers.
#[inline(always)]
fn unpack_groups<const N: usize, T>(bytes: &[u8], width: u32, out: &mut [T], convert: impl Fn(u64) -> T) {
    let (groups, rest) = out.as_chunks_mut::<N>();
    let (mask, whole) = (mask(width), groups.len() * N);
    for (index, group) in groups.iter_mut().enumerate() {
        let word = from_bit(bytes, index * N * width as usize);
        *group = std::array::from_fn(|lane| convert(word >> (lane as u32 * width) & mask));
    }
    for (index, value) in rest.iter_mut().enumerate() {
        *value = convert(get(bytes, width, whole + index));
    }
}

/// Appends `values`, which all fit `width`, padded to a whole byte.
#[inline(always)]
pub(crate) fn pack(values: impl ExactSizeIterator<Item = u64>, width: u32, out: &mut Vec<u8>) {
    let mut at = out.len();
    let end = at + (values.len() * width as usize).div_ceil(8);
    out.resize(end + 8, 0);
    let (mut pending, mut used) = (0u64, 0);
    for value in values {
        pending |= value << used;
        used += width;
        out[at..at + 8].copy_from_slice(&pending.to_le_bytes());
        at += used as usize / 8;
        pending = pending.unbounded_shr(used & !7);
        used %= 8;
    }
    out.truncate(end);
}

/// The bits of the word that begins at `first` whose numbers are in `range`.
#[inline(always)]
pub(crate) fn within(first: u32, range: &std::ops::Range<u32>) -> u64 {
    let from = |number: u32| u64::MAX.unbounded_shl(number.saturating_sub(first));
    from(range.start) & !from(range.end)
}

/// The numbers of the set bits in a word whose lowest bit stands for `first`.
#[inline(always)]
pub(crate) fn ones(mut word: u64, first: u32) -> impl Iterator<Item = u32> {
    (0..word.count_ones()).map(move |_| {
        let number = first.wrapping_add(word.trailing_zeros());
        word &= word.wrapping_sub(1);
        number
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_and_length_reads_back_alone_and_in_bulk() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in (0..=56).chain([64]) {
            for length in [0, 1, 7, 8, 9, 131] {
                let values: Vec<u64> = (0..length).map(|_| random.u64(..) & mask(width)).collect();
                let mut bytes = Vec::new();
                pack(values.iter().copied(), width, &mut bytes);
                let mut bulk = vec![0; length];
                unpack(&bytes, width, &mut bulk, |value| value);
                assert_eq!(bulk, values);
                let mut vectored = [0; 64];
                if crate::simd::unpack_above(&bytes, width, 3, &mut vectored) {
                    assert!(vectored.iter().zip(&values).all(|(found, value)| *found == value + 3));
                }
                assert!((0..length).all(|index| get(&bytes, width, index) == values[index]));
            }
        }
    }
}
