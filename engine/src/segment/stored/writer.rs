//! Gathers texts into blocks.

use std::cell::RefCell;
use std::ops::Range;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use super::{MAX_LENGTHS_BYTES, Slot, StoredData};
use crate::codec::compress::Compressor;
use crate::codec::varint;
use crate::error::{Error, Result};
use crate::storage::FileWriter;
use crate::structures::packed::PackedWriter;

/// A buffer that one huge document grew past this is given back.
const KEPT_BYTES: usize = 1 << 20;

thread_local! {
    static COMPRESSED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Nothing else may write to the file between its blocks.
pub(in crate::segment) struct StoredWriter {
    compressor: Compressor,
    lengths: Vec<u8>,
    raw: Vec<u8>,
    texts: HashTable<Text>,
    docs: u32,
    text_bytes: u64,
    first_docs: PackedWriter,
    offsets: PackedWriter,
}

/// One of the open block's different texts.
struct Text {
    hash: u64,
    place: usize,
    bytes: Range<usize>,
}

impl StoredWriter {
    pub fn new(compressor: Compressor, file: &FileWriter) -> Self {
        let (first_docs, offsets) = ([0].into_iter().collect(), [file.position()].into_iter().collect());
        let (lengths, raw, texts) = Default::default();
        Self { compressor, lengths, raw, texts, docs: 0, text_bytes: 0, first_docs, offsets }
    }

    pub fn heap_bytes(&self) -> usize {
        let block = self.lengths.capacity() + self.raw.capacity() + self.texts.allocation_size();
        block + self.first_docs.heap_bytes() + self.offsets.heap_bytes()
    }

    pub fn push(&mut self, text: &[u8], file: &mut FileWriter) -> Result<()> {
        let (hash, start) = (xxh3_64(text), self.raw.len());
        let code = match self.texts.find(hash, |earlier| self.raw[earlier.bytes.clone()] == *text) {
            Some(earlier) => 2 * earlier.place + 1,
            None => {
                self.raw.extend_from_slice(text);
                let new = Text { hash, place: self.texts.len(), bytes: start..self.raw.len() };
                self.texts.insert_unique(hash, new, |text| text.hash);
                2 * text.len()
            }
        };
        varint::write(code as u64, &mut self.lengths);
        self.docs += 1;
        let is_full =
            self.raw.len() >= self.compressor.block_bytes || self.lengths.len() >= MAX_LENGTHS_BYTES;
        if is_full { self.end_block(file) } else { Ok(()) }
    }

    pub fn finish(mut self, slots: Vec<Slot>, file: &mut FileWriter) -> Result<StoredData> {
        if !self.lengths.is_empty() {
            self.end_block(file)?;
        }
        Ok(StoredData {
            codec: self.compressor.codec,
            first_docs: self.first_docs.finish(file)?,
            offsets: self.offsets.finish(file)?,
            dictionary: self.compressor.dictionary().map(|dictionary| file.write(dictionary)).transpose()?,
            text_bytes: Some(self.text_bytes),
            slots,
        })
    }

    fn end_block(&mut self, file: &mut FileWriter) -> Result<()> {
        self.text_bytes += self.raw.len() as u64;
        file.write(&self.lengths)?;
        COMPRESSED.with_borrow_mut(|scratch| {
            let compressed = self.compressor.compress(&self.raw, scratch);
            file.write(compressed.ok_or_else(|| Error::limit("there is no memory to compress a document"))?)?;
            if scratch.len() > KEPT_BYTES {
                (*scratch, self.raw) = (Vec::new(), Vec::new());
            }
            Ok::<_, Error>(())
        })?;
        self.lengths.clear();
        self.raw.clear();
        self.texts.clear();
        self.first_docs.push(self.docs.into());
        self.offsets.push(file.position());
        Ok(())
    }
}
