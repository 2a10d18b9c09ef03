//! Reading short pieces of text, where a call into the C library would cost more than the work.

use super::bits;

/// A 64-bit float holds every integer of this many digits.
const MAX_DIGITS: usize = 15;

/// The integer that `text` starts with, and its length, if it is short and spelt the only way that it prints.
#[inline(always)]
pub(crate) fn plain_integer(text: &[u8]) -> Option<(i64, usize)> {
    let sign = usize::from(text.first() == Some(&b'-'));
    let (size, digits) = few_digits(bits::word_at(text, sign)).unwrap_or_else(|| any_digits(&text[sign..]));
    let is_plain = (1..=MAX_DIGITS).contains(&digits) && (text[sign] != b'0' || sign + digits == 1);
    is_plain.then(|| (if sign == 1 { -size } else { size }, sign + digits))
}

/// The number that `text` starts with, which wraps around if it is large, and how many digits it has.
fn any_digits(text: &[u8]) -> (i64, usize) {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold((0, 0), |(size, len), digit| {
        (size.wrapping_mul(10).wrapping_add((digit - b'0').into()), len + 1)
    })
}

/// The same for eight bytes, unless all are digits. A loop's end could not be foreseen, so they are read side by side.
#[inline(always)]
fn few_digits(word: u64) -> Option<(i64, usize)> {
    const EACH: u64 = u64::MAX / 0xff;
    let values = word ^ (EACH * b'0' as u64);
    let above_nine = (values.wrapping_add(EACH * (0x80 - 10)) | values) & (EACH * 0x80);
    let len = Some(above_nine.trailing_zeros() / 8).filter(|&len| len < 8)?;
    // Leading zeros fill the word, and then each lane takes in its neighbour, three times.
    let ones = values.unbounded_shl(64 - 8 * len);
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some((((fours & 0xffff) * 10_000 + (fours >> 32)).cast_signed(), len as usize))
}

#[inline(always)]
pub(crate) fn starts_with(text: &[u8], start: &[u8]) -> bool {
    let Some(text) = text.get(..start.len()) else { return false };
    match start.len() {
        0..4 => text.iter().zip(start).all(|(a, b)| a == b),
        4..8 => have_same_ends::<4>(text, start),
        8..16 => have_same_ends::<8>(text, start),
        16..=32 => have_same_ends::<16>(text, start),
        _ => text == start,
    }
}

#[inline(always)]
fn have_same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
    (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_of_digits_reads_as_they_do_one_by_one() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let bytes =
                [(); 8].map(|()| if random.u8(..5) == 0 { random.u8(..) } else { random.u8(b'0'..=b'9') });
            let expected = Some(any_digits(&bytes)).filter(|&(_, len)| len < 8);
            assert_eq!(few_digits(u64::from_le_bytes(bytes)), expected);
        }
    }
}
