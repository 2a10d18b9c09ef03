//! Writes a dictionary's blocks between the postings of its terms.

use super::index::BlockIndex;
use super::{BLOCK_TERMS, DictionaryData};
use crate::codec::{prefix, varint};
use crate::error::{Error, Result};
use crate::storage::FileWriter;
use crate::structures::packed::PackedWriter;

/// Until it finishes, nothing but the postings of its terms may go into the file.
pub(crate) struct DictionaryWriter {
    terms: u32,
    block: Vec<u8>,
    previous: Vec<u8>,
    offsets: PackedWriter,
    separators: Vec<Box<[u8]>>,
}

impl DictionaryWriter {
    pub fn new(file: &FileWriter) -> Self {
        let offsets = [file.position()].into_iter().collect();
        Self { terms: 0, block: Vec::new(), previous: Vec::new(), offsets, separators: Vec::new() }
    }

    pub fn len(&self) -> u32 {
        self.terms
    }

    /// Adds the next term, whose postings are the last `postings_len` bytes of the file.
    #[inline]
    pub fn push(
        &mut self,
        term: &[u8],
        doc_freq: u32,
        postings_len: u64,
        file: &mut FileWriter,
    ) -> Result<()> {
        if self.block.is_empty() && self.terms > 0 {
            let parting = prefix::shared_length(&self.previous, term) + 1;
            self.separators.push(term[..parting.min(term.len())].into());
            self.previous.clear();
        }
        prefix::write(&mut self.previous, term, &mut self.block);
        varint::write(doc_freq.into(), &mut self.block);
        varint::write(postings_len, &mut self.block);
        self.terms = self.terms.checked_add(1).ok_or_else(|| Error::limit("a segment has too many terms"))?;
        if self.terms.is_multiple_of(BLOCK_TERMS) { self.end_block(file) } else { Ok(()) }
    }

    pub fn finish(mut self, file: &mut FileWriter) -> Result<DictionaryData> {
        if !self.block.is_empty() {
            self.end_block(file)?;
        }
        let (offsets, index) = (self.offsets.finish(file)?, BlockIndex::write(&self.separators, file)?);
        Ok(DictionaryData { terms: self.terms, offsets, index })
    }

    fn end_block(&mut self, file: &mut FileWriter) -> Result<()> {
        self.offsets.push(file.write(&self.block)?.start);
        self.offsets.push(file.position());
        self.block.clear();
        Ok(())
    }
}
