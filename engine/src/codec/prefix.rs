//! Strings that leave out what they share with the string before.
//!
//! | bytes  | meaning                                                           |
//! |--------|-------------------------------------------------------------------|
//! | 1      | shared length in the high four bits, new length in the low four   |
//! | varint | for each of the two that is 15, in that order: the length less 15 |
//! | n      | the new bytes                                                     |

use super::varint;

const LONG: usize = 15;

#[inline(always)]
pub(crate) fn shared_length(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// Appends `text`, which then becomes `previous`.
#[inline]
pub(crate) fn write(previous: &mut Vec<u8>, text: &[u8], out: &mut Vec<u8>) {
    let shared = shared_length(previous, text);
    let suffix = &text[shared..];
    out.push((shared.min(LONG) << 4 | suffix.len().min(LONG)) as u8);
    for length in [shared, suffix.len()] {
        if length >= LONG {
            varint::write((length - LONG) as u64, out);
        }
    }
    out.extend_from_slice(suffix);
    previous.truncate(shared);
    previous.extend_from_slice(suffix);
}

/// Takes the shared length and the new bytes of one string off the front of `bytes`.
#[inline(always)]
pub(crate) fn read<'a>(bytes: &mut &'a [u8]) -> Option<(usize, &'a [u8])> {
    let lengths = usize::from(*bytes.split_off_first()?);
    let (shared, new) = (length(lengths >> 4, bytes)?, length(lengths & LONG, bytes)?);
    Some((shared, bytes.split_off(..new)?))
}

#[inline(always)]
fn length(short: usize, bytes: &mut &[u8]) -> Option<usize> {
    if short == LONG { varint::read_length(bytes)?.checked_add(LONG) } else { Some(short) }
}

/// Turns `text` into the next string, and returns how many bytes stayed.
#[inline(always)]
pub(crate) fn read_into(bytes: &mut &[u8], text: &mut Vec<u8>) -> Option<usize> {
    let (shared, suffix) = read(bytes).filter(|&(shared, _)| shared <= text.len())?;
    text.truncate(shared);
    text.extend_from_slice(suffix);
    Some(shared)
}
