//! Packs a column's values as they come, and chooses its placement and scale once it has seen them all.

use super::{COLUMN_BLOCK, ColumnData, Placement, Scale};
use crate::codec::doc_set::bit;
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::storage::{FileWriter, Spill};
use crate::structures::packed::PackedWriter;

/// About what a list of starts takes for each document.
const START_BITS: u64 = 6;

#[derive(Default)]
pub(crate) struct ColumnWriter {
    values: PackedWriter,
    /// A bit for each document that has a value.
    present: Vec<u64>,
    /// Once a document has had two.
    starts: Option<PackedWriter>,
    /// The document after the last one that has a value.
    next: DocId,
}

impl ColumnWriter {
    pub fn new(spill: &Spill) -> Self {
        Self { values: PackedWriter::new(spill), ..Self::default() }
    }

    /// Adds a value of the last document or of a later one.
    #[inline]
    pub fn push(&mut self, doc: DocId, value: u64) {
        if self.starts.is_some() || doc < self.next {
            self.start_documents(doc + 1);
        } else {
            if doc.index() / 64 >= self.present.len() {
                self.present.resize(doc.index() / 64 + 1, 0);
            }
            self.present[doc.index() / 64] |= bit(doc);
        }
        self.next = doc + 1;
        self.values.push(value);
    }

    #[inline(always)]
    pub fn heap_bytes(&self) -> usize {
        self.values.heap_bytes()
            + size_of_val(&*self.present)
            + self.starts.as_ref().map_or(0, PackedWriter::heap_bytes)
    }

    /// Changes every value so far, in a way that keeps their order.
    pub fn convert(&mut self, convert: impl Fn(u64) -> u64) -> Result<()> {
        let mut converted = self.values.sibling();
        converted.extend(self.values.values()?.map(convert));
        self.values = converted;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.values.len() == 0
    }

    pub(crate) fn finish(mut self, docs: u32, file: &mut FileWriter) -> Result<ColumnData> {
        let scale = self.values.values().map(|values| Scale::of(|| values.clone()))?;
        if scale != Scale::None {
            self.convert(|key| scale.stored(key))?;
        }
        let placement = if self.starts.is_none() && self.values.len() == u64::from(docs) {
            Placement::Single
        } else if self.starts.is_none() && self.can_afford_gaps(docs) {
            self.present.resize(docs.div_ceil(64) as usize, 0);
            self.fill_gaps(docs)?;
            Placement::Optional(
                file.write(&self.present.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?,
            )
        } else {
            self.start_documents(DocId(docs) + 1);
            Placement::Listed(self.starts.take().unwrap_or_default().finish(file)?)
        };
        Ok(ColumnData { values: self.values.finish(file)?, placement, scale })
    }

    fn has(&self, doc: DocId) -> bool {
        self.present.get(doc.index() / 64).is_some_and(|word| word & bit(doc) != 0)
    }

    fn start_documents(&mut self, end: DocId) {
        let mut starts = self.starts.take().unwrap_or_else(|| {
            let counts = (DocId::FIRST..self.next).docs().map(|doc| u64::from(self.has(doc)));
            let mut starts = self.values.sibling();
            starts.extend(counts.scan(0, |before, count| Some(std::mem::replace(before, *before + count))));
            starts
        });
        (self.next..end).docs().for_each(|_| starts.push(self.values.len()));
        self.starts = Some(starts);
    }

    /// Places for the documents without a value make scans many times quicker, which is worth half as much space again.
    fn can_afford_gaps(&self, docs: u32) -> bool {
        let (docs, width) = (u64::from(docs), self.values.mean_width());
        2 * docs * (width + 1) <= 3 * (self.values.len() * width + docs * START_BITS)
    }

    /// A gap repeats a value of its block, and so widens neither the block nor its bounds.
    fn fill_gaps(&mut self, docs: u32) -> Result<()> {
        let (mut filled, mut gapless) = (self.values.sibling(), std::mem::take(&mut self.values));
        let (mut values, mut filler) = (gapless.values()?.peekable(), 0);
        for (start, words) in
            DocId::all(docs).starts(COLUMN_BLOCK).zip(self.present.chunks(COLUMN_BLOCK / 64))
        {
            if start == DocId::FIRST || words.iter().any(|&word| word != 0) {
                filler = values.peek().copied().unwrap_or(filler);
            }
            for doc in (start..DocId(docs).min(start + COLUMN_BLOCK as u32)).docs() {
                filled.push(if self.has(doc) { values.next().unwrap_or(filler) } else { filler });
            }
        }
        self.values = filled;
        Ok(())
    }
}
