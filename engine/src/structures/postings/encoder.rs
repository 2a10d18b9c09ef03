//! Encodes one term's postings after another, reusing its buffers.

use super::{BLOCK, Shape, block};
use crate::bm25::{Impact, impact};
use crate::codec::bits;
use crate::error::{Error, Result};
use crate::numbering::DocId;
use crate::storage::{FileWriter, Scratch, Spill};

/// What a text field's impacts are computed from.
pub(crate) struct Scoring<'a> {
    pub norms: &'a [u8],
    pub factors: &'a [f32; 256],
}

#[derive(Default)]
pub(crate) struct Encoder {
    docs: Scratch<DocId>,
    freqs: Scratch<u32>,
    /// The position gaps of the block being filled.
    gaps: Vec<u32>,
    positions: Scratch<u8>,
    /// For each finished block, where its positions start, and their width.
    position_blocks: Vec<(usize, u32)>,
    bytes: Vec<u8>,
}

impl Encoder {
    pub fn new(spill: &Spill) -> Self {
        let (docs, freqs, positions) = (Scratch::new(spill), Scratch::new(spill), Scratch::new(spill));
        Self { docs, freqs, positions, ..Self::default() }
    }

    /// How many documents the term has so far.
    #[inline(always)]
    pub fn doc_freq(&self) -> u32 {
        self.docs.len() as u32
    }

    pub fn docs(&mut self) -> Result<&[DocId]> {
        self.docs.items()
    }

    #[inline(always)]
    pub fn push_keyword(&mut self, doc: DocId) {
        self.docs.push(doc);
    }

    /// Adds a later document, with its first position and the gaps to the others.
    #[inline(always)]
    pub fn push_text(&mut self, doc: DocId, gaps: impl ExactSizeIterator<Item = u32>) {
        self.docs.push(doc);
        self.freqs.push(gaps.len() as u32);
        gaps.for_each(|gap| self.gaps.push(gap));
        if self.docs.len().is_multiple_of(BLOCK) {
            self.pack_positions();
        }
    }

    fn pack_positions(&mut self) {
        // Never zero, so that a file's size bounds the positions that it can claim to hold.
        let width = bits::width(self.gaps.iter().fold(1, |all, gap| all | gap).into());
        self.position_blocks.push((self.positions.len(), width));
        self.positions.append(|bytes| bits::pack(self.gaps.iter().map(|&gap| gap.into()), width, bytes));
        self.gaps.clear();
    }

    /// Writes the term, returns the bytes that it took, and starts the next.
    #[inline(always)]
    pub fn finish(&mut self, docs: u32, scoring: Option<Scoring>, file: &mut FileWriter) -> Result<u64> {
        if !self.gaps.is_empty() {
            self.pack_positions();
        }
        if self.docs.len() <= BLOCK {
            let width = self.position_blocks.first().map_or(0, |block| block.1);
            block::write(self.docs.items()?, DocId::FIRST, self.freqs.items()?, width, &mut self.bytes);
        } else {
            self.write_blocks(Shape { docs, is_text: scoring.is_some() }, scoring)?;
        }
        let len = file.write(&self.bytes)?.len + file.write(self.positions.items()?)?.len;
        self.docs.clear();
        self.freqs.clear();
        self.positions.clear();
        self.position_blocks.clear();
        self.bytes.clear();
        match u32::try_from(len) {
            Ok(_) => Ok(len),
            Err(_) => Err(Error::limit("one term's postings are past the limit of 4 GiB in a segment")),
        }
    }

    #[inline(always)]
    fn write_blocks(&mut self, shape: Shape, scoring: Option<Scoring>) -> Result<()> {
        let (all_docs, all_freqs) = (self.docs.items()?, self.freqs.items()?);
        let mut end = 0;
        let [last_docs, block_offsets, position_offsets, impacts, bitmap, ranks] =
            shape.table_lengths(all_docs.len()).map(|len| {
                end += len;
                end - len
            });
        self.bytes.resize(end, 0);
        let is_dense = shape.is_dense(all_docs.len());
        if is_dense {
            let (bitmap, ranks) = self.bytes[bitmap..].split_at_mut(ranks - bitmap);
            write_bitmap(all_docs, bitmap, ranks);
        }
        let mut first_possible = DocId::FIRST;
        for (index, docs) in all_docs.chunks(BLOCK).enumerate() {
            let freqs = all_freqs.get(index * BLOCK..index * BLOCK + docs.len()).unwrap_or_default();
            let (last, offset) = (docs[docs.len() - 1], self.bytes.len() as u32);
            set(&mut self.bytes, last_docs, index, last.0.to_le_bytes());
            set(&mut self.bytes, block_offsets, index, offset.to_le_bytes());
            if let Some(scoring) = &scoring {
                set(&mut self.bytes, impacts, index, scoring.impact(docs, freqs).to_le_bytes());
            }
            let width = self.position_blocks.get(index).map_or(0, |block| block.1);
            block::write(if is_dense { &[] } else { docs }, first_possible, freqs, width, &mut self.bytes);
            first_possible = last + 1;
        }
        for (index, (start, _)) in self.position_blocks.iter().enumerate() {
            let offset = (self.bytes.len() + start) as u32;
            set(&mut self.bytes, position_offsets, index, offset.to_le_bytes());
        }
        Ok(())
    }
}

impl Scoring<'_> {
    #[inline(always)]
    fn impact(&self, docs: &[DocId], freqs: &[u32]) -> Impact {
        let factor = |doc: DocId| self.factors[usize::from(*self.norms.get(doc.index()).unwrap_or(&0))];
        // Positive floats order as their bits do, and an integer maximum is the quicker.
        let products = docs.iter().zip(freqs).map(|(&doc, &freq)| (freq as f32 * factor(doc)).to_bits());
        impact(f32::from_bits(products.max().unwrap_or(0)))
    }
}

#[inline(always)]
fn write_bitmap(docs: &[DocId], bitmap: &mut [u8], ranks: &mut [u8]) {
    docs.iter().for_each(|&doc| bitmap[doc.index() / 8] |= 1 << (doc.0 % 8));
    let mut before = 0u32;
    for (group, rank) in bitmap.as_chunks().0.iter().zip(ranks.as_chunks_mut().0) {
        *rank = before.to_le_bytes();
        before += u128::from_le_bytes(*group).count_ones();
    }
}

#[inline(always)]
fn set<const N: usize>(bytes: &mut [u8], table: usize, index: usize, value: [u8; N]) {
    bytes[table + N * index..][..N].copy_from_slice(&value);
}
