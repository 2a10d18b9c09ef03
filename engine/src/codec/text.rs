//! Reading short pieces of text, where a call into the C library would cost more than the work.

/// A 64-bit float holds every integer of this many digits.
const MAX_DIGITS: usize = 15;

/// The integer that `text` starts with, and its length, if it is short and spelt the only way that it prints.
#[inline(always)]
pub(crate) fn plain_integer(text: &[u8]) -> Option<(i64, usize)> {
    let sign = usize::from(text.first() == Some(&b'-'));
    let (mut size, mut digits) = (0i64, 0);
    while let Some(digit @ 0..=9) = text.get(sign + digits).map(|byte| byte.wrapping_sub(b'0')) {
        (size, digits) = (size.wrapping_mul(10).wrapping_add(digit.into()), digits + 1);
    }
    let is_plain = (1..=MAX_DIGITS).contains(&digits) && (text[sign] != b'0' || sign + digits == 1);
    is_plain.then(|| (if sign == 1 { -size } else { size }, sign + digits))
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
