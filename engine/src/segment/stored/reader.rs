//! Reads texts from their blocks.

use std::ops::Range;
use std::sync::OnceLock;

use super::{MAX_LENGTHS_BYTES, StoredData};
use crate::codec::compress::{Primer, SMALL_BLOCK_BYTES};
use crate::codec::varint;
use crate::error::{Error, Result};
use crate::numbering::DocId;
use crate::segment::skeleton::MAX_TEXT_BYTES;
use crate::storage::{CheckedFile, Span};

/// Keeps the last block that it read, so ascending documents share a decompression.
pub(in crate::segment) struct StoredReader<'a> {
    file: &'a CheckedFile,
    data: &'a StoredData,
    /// The segment's, made by whoever needs it first.
    primer: &'a OnceLock<Option<Primer>>,
    block: u64,
    docs: Range<u64>,
    /// For each of `docs`, the place of its text.
    places: Vec<u16>,
    /// Where each text starts in the block, and the last ends.
    starts: Vec<usize>,
    compressed: &'a [u8],
    /// Its first `decoded` bytes are the start of the block's texts.
    raw: Vec<u8>,
    decoded: usize,
}

impl<'a> StoredReader<'a> {
    pub fn new(file: &'a CheckedFile, data: &'a StoredData, primer: &'a OnceLock<Option<Primer>>) -> Self {
        let (places, starts, raw) = Default::default();
        Self { file, data, primer, block: 0, docs: 0..0, places, starts, compressed: &[], raw, decoded: 0 }
    }

    /// Finds a document's block, without decoding it.
    #[inline]
    pub fn seek(&mut self, doc: DocId) -> Result<()> {
        if self.docs.contains(&doc.0.into()) { Ok(()) } else { self.open_block(doc.0.into()) }
    }

    pub fn get(&mut self, doc: DocId) -> Result<&[u8]> {
        self.seek(doc)?;
        let place = usize::from(self.places[doc.index() - self.docs.start as usize]);
        let Some(&[start, end]) = self.starts.get(place..place + 2) else {
            return Err(unreadable(self.file));
        };
        if end > self.decoded {
            // Whoever comes back for a second document is likely to want more.
            let stops_early = self.decoded == 0 && self.data.codec.can_stop_early();
            self.decode(if stops_early { end } else { self.starts[self.starts.len() - 1] })?;
        }
        Ok(&self.raw[start..end])
    }

    fn open_block(&mut self, doc: u64) -> Result<()> {
        let (file, data) = (self.file, self.data);
        self.block = match std::mem::take(&mut self.docs) {
            last if !last.is_empty() && last.end == doc => self.block + 1,
            _ => {
                if data.dictionary.is_some() {
                    Primer::expect_cold();
                }
                data.first_docs.count_up_to(file, doc)?.saturating_sub(1)
            }
        };
        let docs = data.first_docs.get_run(file, self.block).map(|[first, end]| first..end)?;
        if !docs.contains(&doc) || docs.end - docs.start > MAX_LENGTHS_BYTES as u64 {
            return Err(unreadable(file));
        }
        let span = data.offsets.get_run(file, self.block).map(|[start, end]| Span::between(start, end))?;
        // Decoding would otherwise wait for each line of a small block in turn.
        file.anticipate(span.part(0, 2 * SMALL_BLOCK_BYTES as u64));
        let mut bytes = file.read(span)?;
        self.read_lengths(&mut bytes, (docs.end - docs.start) as usize).ok_or_else(|| unreadable(file))?;
        (self.docs, self.compressed, self.decoded) = (docs, bytes, 0);
        Ok(())
    }

    fn read_lengths(&mut self, bytes: &mut &[u8], docs: usize) -> Option<()> {
        let (flag_bits, mut end) = (usize::from(self.data.text_bytes.is_some()), 0);
        self.starts.clear();
        self.starts.reserve(docs + 1);
        self.starts.push(0);
        self.places.resize(docs, 0);
        for place in &mut self.places {
            let code = varint::read_length(bytes)?;
            if code & flag_bits == 1 {
                *place = (code >> 1).try_into().ok()?;
                continue;
            }
            *place = self.starts.len() as u16 - 1;
            end += Some(code >> flag_bits).filter(|&len| len <= MAX_TEXT_BYTES - end)?;
            self.starts.push(end);
        }
        Some(())
    }

    fn decode(&mut self, len: usize) -> Result<()> {
        let primer = self.primer()?;
        self.raw.resize(self.raw.len().max(len), 0);
        let is_decoded = self.data.codec.decompress(self.compressed, primer, &mut self.raw[..len]);
        self.decoded = if is_decoded { len } else { 0 };
        if is_decoded { Ok(()) } else { Err(unreadable(self.file)) }
    }

    fn primer(&self) -> Result<Option<&'a Primer>> {
        let Some(span) = self.data.dictionary.filter(|span| span.len > 0) else { return Ok(None) };
        let dictionary = self.file.read(span)?;
        self.primer
            .get_or_init(|| Primer::new(dictionary))
            .as_ref()
            .map(Some)
            .ok_or_else(|| unreadable(self.file))
    }
}

fn unreadable(file: &CheckedFile) -> Error {
    file.corrupt("a block of stored documents is unreadable")
}
