//! Scans a column for the values in a range, whatever its placement.

use std::ops::Range;

use super::{COLUMN_BLOCK, Column, Placement};
use crate::codec::bits;
use crate::numbering::DocId;
use crate::simd::between;

impl Column<'_> {
    /// Visits a document for each of its values that lies between two keys and that `narrow` keeps. That is handed
    /// 64 values with the bits of those between the keys, and returns some of the bits.
    ///
    /// It scans the values a block at a time, and works out whose they are only for those that it finds. So it is
    /// as fast where documents have several values, or none.
    #[inline(always)]
    pub fn find(
        &self,
        docs: Range<DocId>,
        (least, greatest): (u64, u64),
        narrow: impl Fn(&[u64; 64], u64) -> u64,
        mut visit: impl FnMut(DocId),
    ) {
        let (indexes, mut doc, mut keys) = (self.indexes(docs.clone()), docs.start, [0; COLUMN_BLOCK]);
        for block in indexes.start / COLUMN_BLOCK..indexes.end.div_ceil(COLUMN_BLOCK) {
            let first = block * COLUMN_BLOCK;
            let bounds =
                self.values.bounds(first..first + 1).map(|(low, high)| (self.key(low), self.key(high)));
            if bounds.is_none_or(|(low, high)| low.max(least) > high.min(greatest)) {
                continue;
            }
            self.decode(block, &mut keys);
            for (keys, first) in keys.as_chunks().0.iter().zip((first..).step_by(64)) {
                let found =
                    narrow(keys, between(keys, least, greatest) & self.present_word(DocId(first as u32)));
                for index in bits::ones(found, 0).map(|at| first + at as usize) {
                    if indexes.contains(&index) {
                        doc = self.owner(index, doc..docs.end);
                        visit(doc);
                    }
                }
            }
        }
    }

    /// Which of these documents has the value at an index. It is found soonest near their start.
    #[inline(always)]
    fn owner(&self, index: usize, docs: Range<DocId>) -> DocId {
        let Placement::Listed(starts) = &self.placement else { return DocId(index as u32) };
        let is_reached = |doc: usize| doc < docs.end.index() && starts.get(doc) <= index as u64;
        let (mut doc, mut step) = (docs.start.index(), 1);
        while is_reached(doc + step) {
            (doc, step) = (doc + step, 2 * step);
        }
        while step > 1 {
            step /= 2;
            doc += if is_reached(doc + step) { step } else { 0 };
        }
        DocId(doc as u32)
    }
}
