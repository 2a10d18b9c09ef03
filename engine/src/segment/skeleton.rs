//! A source without the values that its segment's columns hold.
//!
//! In a value's place stands the byte 1, which JSON never has, and the varint number of a *slot*: a field, and the
//! spelling that prints the document's one value there as it was written. Keys, white space and everything else stay,
//! so a source with no slots is its own skeleton.

use hashbrown::HashMap;

use crate::codec::spelling::Spelling;
use crate::codec::varint;
use crate::json::MAX_BODY_BYTES;

const MARK: u8 = 1;
/// Of a block of skeletons, or of a source. A mark may be longer than the value that it stands for.
pub(super) const MAX_TEXT_BYTES: usize = MAX_BODY_BYTES + (1 << 20);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub field: String,
    pub spelling: Spelling,
}

/// The slots of the segments that are being written, numbered as they are first used.
#[derive(Default)]
pub(crate) struct Slots {
    pub all: Vec<Slot>,
    numbers: HashMap<Slot, usize>,
}

impl Slots {
    pub fn known(&self, slot: &Slot) -> Option<usize> {
        self.numbers.get(slot).copied()
    }

    pub fn number(&mut self, slot: Slot) -> usize {
        *self.numbers.entry(slot).or_insert_with_key(|slot| {
            self.all.push(slot.clone());
            self.all.len() - 1
        })
    }
}

#[inline(always)]
pub(crate) fn push_slot(number: usize, skeleton: &mut Vec<u8>) {
    skeleton.push(MARK);
    varint::write(number as u64, skeleton);
}

#[inline]
pub(crate) fn has_slots(skeleton: &[u8]) -> bool {
    memchr::memchr(MARK, skeleton).is_some()
}

/// Replaces `out` with a skeleton in which `fill` has written something for each slot. A mark without a readable
/// number counts as that of a slot which no segment has.
#[inline(always)]
pub(crate) fn fill_slots<Error>(
    mut skeleton: &[u8],
    out: &mut Vec<u8>,
    mut fill: impl FnMut(usize, &mut Vec<u8>) -> Result<(), Error>,
) -> Result<(), Error> {
    out.clear();
    while let Some(mark) = memchr::memchr(MARK, skeleton) {
        out.extend_from_slice(&skeleton[..mark]);
        skeleton = &skeleton[mark + 1..];
        fill(varint::read_length(&mut skeleton).unwrap_or(usize::MAX), out)?;
    }
    out.extend_from_slice(skeleton);
    Ok(())
}
