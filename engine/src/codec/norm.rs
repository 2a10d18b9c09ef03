//! A field's length in one byte, as Lucene rounds it: exact up to 39, then four significant bits.

/// Lengths below this stand for themselves; the other byte values are a small float.
const EXACT: u32 = 24;

pub(crate) fn encode(length: u32) -> u8 {
    let Some(rest) = length.min(i32::MAX as u32).checked_sub(EXACT) else { return length as u8 };
    let shift = (u32::BITS - rest.leading_zeros()).saturating_sub(4);
    (EXACT + (shift << 3) + (rest >> shift)) as u8
}

/// The least length with this byte.
pub(crate) const fn decode(norm: u8) -> u32 {
    let Some(float) = (norm as u32).checked_sub(EXACT) else { return norm as u32 };
    EXACT + if float < 16 { float } else { (float & 7 | 8) << ((float >> 3) - 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_round_down_to_four_significant_bits() {
        assert!((0..=255).all(|norm| encode(decode(norm)) == norm));
        assert!((1..=255).all(|norm| encode(decode(norm) - 1) == norm - 1));
        assert_eq!([39, 41, 100, 1000].map(|length| decode(encode(length))), [39, 40, 96, 984]);
    }
}
