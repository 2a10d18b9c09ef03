//! Numbers in seven-bit groups, lowest first; a set top bit means that more follow.

use super::bits;

#[inline(always)]
pub(crate) fn write(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Takes one number off the front of `bytes`.
#[inline(always)]
pub(crate) fn read(bytes: &mut &[u8]) -> Option<u64> {
    let (mut value, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
}

#[inline(always)]
pub(crate) fn read_length(bytes: &mut &[u8]) -> Option<usize> {
    read(bytes)?.try_into().ok()
}

/// [`read`] twice. Short numbers take no branch that depends on their lengths.
#[inline(always)]
pub(crate) fn read_two(bytes: &mut &[u8]) -> Option<(u64, u64)> {
    const TOP_BITS: u64 = 0x8080_8080_8080_8080;
    let word = bytes.first_chunk().map_or(TOP_BITS, |word| u64::from_le_bytes(*word));
    let ends = !word & TOP_BITS;
    let first_bits = ends.trailing_zeros() + 1;
    let both_bits = (ends & ends.wrapping_sub(1)).trailing_zeros() + 1;
    if first_bits > u32::BITS || both_bits - first_bits > u32::BITS {
        return Some((read(bytes)?, read(bytes)?));
    }
    *bytes = bytes.get(both_bits as usize / 8..)?;
    let join = |groups: u64| (0..4).fold(0, |value, group| value | (groups & 0x7f << (8 * group)) >> group);
    Some((join(word & bits::mask(first_bits)), join((word & bits::mask(both_bits)) >> first_bits)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_numbers_read_at_once_as_they_do_in_turn() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..3000 {
            let mut bytes = Vec::new();
            (0..3).for_each(|_| write(random.u64(..) >> random.u32(20..64), &mut bytes));
            bytes.truncate(random.usize(..20));
            let (mut at_once, mut in_turn) = (&bytes[..], &bytes[..]);
            let expected = read(&mut in_turn).zip(read(&mut in_turn));
            assert_eq!((read_two(&mut at_once), at_once), (expected, in_turn));
        }
    }
}
