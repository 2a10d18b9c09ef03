//! What a merge does with stored sources. It moves their skeletons, and never puts one together.

use super::Selection;
use crate::codec::compress::{Compressor, SMALL_BLOCK_BYTES};
use crate::error::Result;
use crate::mapping::Definition;
use crate::numbering::DocRange;
use crate::segment::SegmentView;
use crate::segment::skeleton::{Slots, fill_slots, has_slots, push_slot};

/// Less text than this does not pay for a dictionary.
const MIN_TRAINED_BYTES: u64 = 2 << 20;
const MAX_DICTIONARY_BYTES: u64 = 250 << 10;
const TEXT_PER_DICTIONARY_BYTE: u64 = 128;
const SAMPLED_PER_DICTIONARY_BYTE: u64 = 40;

/// Whether a segment would be smaller and quicker to fetch from with a dictionary.
pub(super) fn is_loose(view: &SegmentView) -> bool {
    !view.is_packed_tightly() && view.text_bytes() >= MIN_TRAINED_BYTES
}

/// A compressor with a dictionary for these inputs, if they have enough text.
pub(super) fn trained(compressor: &Compressor, inputs: &[Selection]) -> Result<Option<Compressor>> {
    let text_bytes = inputs.iter().fold(0u64, |sum, input| sum.saturating_add(input.view.text_bytes()));
    if text_bytes < MIN_TRAINED_BYTES {
        return Ok(None);
    }
    let dictionary_bytes = (text_bytes / TEXT_PER_DICTIONARY_BYTE).min(MAX_DICTIONARY_BYTES);
    let wanted = (dictionary_bytes * SAMPLED_PER_DICTIONARY_BYTE) as usize / SMALL_BLOCK_BYTES;
    let stride = inputs.iter().map(|input| input.docs.len()).sum::<usize>().div_ceil(wanted).max(1);
    let mut samples = Vec::new();
    for input in inputs {
        let mut reader = input.view.documents();
        for start in input.docs.starts(stride) {
            let mut sample = Vec::new();
            // Deleted documents are left out, since their text would live on in the dictionary.
            for doc in input.view.live_in(start..input.docs.end.min(start + stride as u32))? {
                sample.extend(reader.skeleton(doc)?.iter().take(2 * SMALL_BLOCK_BYTES));
                if sample.len() >= SMALL_BLOCK_BYTES {
                    break;
                }
            }
            samples.push(sample);
        }
    }
    Ok(Some(compressor.trained(&samples, dictionary_bytes as usize)))
}

/// Gives one input's slots the numbers that they have in the outputs.
pub(super) struct Renumbering<'a> {
    view: &'a SegmentView,
    definition: &'a Definition,
    /// By old number, once it has been met.
    numbers: Vec<Option<usize>>,
}

impl<'a> Renumbering<'a> {
    pub fn new(view: &'a SegmentView, definition: &'a Definition) -> Self {
        Self { view, definition, numbers: vec![None; view.slots().len()] }
    }

    pub fn apply<'s>(
        &mut self,
        skeleton: &'s [u8],
        slots: &mut Slots,
        scratch: &'s mut Vec<u8>,
    ) -> Result<&'s [u8]> {
        if self.numbers.is_empty() || !has_slots(skeleton) {
            return Ok(skeleton);
        }
        fill_slots(skeleton, scratch, |old, out| self.number(old, slots).map(|new| push_slot(new, out)))?;
        Ok(scratch)
    }

    #[inline]
    fn number(&mut self, old: usize, slots: &mut Slots) -> Result<usize> {
        if let Some(&Some(new)) = self.numbers.get(old) {
            return Ok(new);
        }
        // The merge writes only the mapping's fields, and a source must not lose one that it needs.
        let is_kept = |name: &str| self.definition.fields().iter().any(|field| field.name == name);
        let slot = self.view.slots().get(old).filter(|slot| is_kept(&slot.field));
        let slot =
            slot.ok_or_else(|| self.view.file.corrupt("a source needs a field that the mapping lacks"))?;
        Ok(*self.numbers[old].insert(slots.number(slot.clone())))
    }
}
