//! Each document's `_source`, verbatim, in compressed blocks.
//!
//! A block is each document's length as a varint, and then their texts, compressed together. Two packed arrays
//! give each block's first document and its offset; both end with an entry for the block after the last.

use std::cell::RefCell;
use std::ops::Range;

use crate::codec::compress::Codec;
use crate::codec::varint;
use crate::error::{Error, Result};
use crate::json::MAX_BODY_BYTES;
use crate::numbering::DocId;
use crate::storage::{CheckedFile, FileWriter, Span};
use crate::structures::packed::{PackedArray, PackedWriter};

const MAX_RAW_BYTES: usize = MAX_BODY_BYTES + (1 << 20);
/// A fetch reads all the lengths of its block, so a block of tiny documents ends early.
const MAX_LENGTHS_BYTES: usize = 1024;
/// A buffer that one huge document grew past this is given back.
const KEPT_BYTES: usize = 1 << 20;

thread_local! {
    static COMPRESSED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Nothing else may write to the file between its blocks.
pub(super) struct StoredWriter {
    codec: Codec,
    lengths: Vec<u8>,
    raw: Vec<u8>,
    docs: u32,
    first_docs: PackedWriter,
    offsets: PackedWriter,
}

impl StoredWriter {
    pub fn new(codec: Codec, file: &FileWriter) -> Self {
        let (first_docs, offsets) = ([0].into_iter().collect(), [file.position()].into_iter().collect());
        Self { codec, lengths: Vec::new(), raw: Vec::new(), docs: 0, first_docs, offsets }
    }

    pub fn heap_bytes(&self) -> usize {
        self.lengths.capacity()
            + self.raw.capacity()
            + self.first_docs.heap_bytes()
            + self.offsets.heap_bytes()
    }

    pub fn push(&mut self, source: &str, file: &mut FileWriter) -> Result<()> {
        varint::write(source.len() as u64, &mut self.lengths);
        self.raw.extend_from_slice(source.as_bytes());
        self.docs += 1;
        let is_full = self.raw.len() >= self.codec.block_bytes() || self.lengths.len() >= MAX_LENGTHS_BYTES;
        if is_full { self.end_block(file) } else { Ok(()) }
    }

    pub fn finish(mut self, file: &mut FileWriter) -> Result<StoredData> {
        if !self.lengths.is_empty() {
            self.end_block(file)?;
        }
        let (first_docs, offsets) = (self.first_docs.finish(file)?, self.offsets.finish(file)?);
        Ok(StoredData { codec: self.codec, first_docs, offsets })
    }

    fn end_block(&mut self, file: &mut FileWriter) -> Result<()> {
        file.write(&self.lengths)?;
        COMPRESSED.with_borrow_mut(|scratch| {
            let compressed = self.codec.compress(&self.raw, scratch);
            file.write(compressed.ok_or_else(|| Error::limit("there is no memory to compress a document"))?)?;
            if scratch.len() > KEPT_BYTES {
                (*scratch, self.raw) = (Vec::new(), Vec::new());
            }
            Ok::<_, Error>(())
        })?;
        self.lengths.clear();
        self.raw.clear();
        self.first_docs.push(self.docs.into());
        self.offsets.push(file.position());
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(super) struct StoredData {
    pub codec: Codec,
    pub first_docs: PackedArray,
    pub offsets: PackedArray,
}

/// Keeps the last block that it read, so ascending documents share a decompression.
pub(super) struct StoredReader<'a> {
    file: &'a CheckedFile,
    data: &'a StoredData,
    block: u64,
    docs: Range<u64>,
    /// Where each of `docs` starts in the block's text, and the last ends.
    starts: Vec<usize>,
    compressed: &'a [u8],
    /// Its first `decoded` bytes are the start of the block's text.
    raw: Vec<u8>,
    decoded: usize,
}

impl<'a> StoredReader<'a> {
    pub fn new(file: &'a CheckedFile, data: &'a StoredData) -> Self {
        let (starts, raw) = Default::default();
        Self { file, data, block: 0, docs: 0..0, starts, compressed: &[], raw, decoded: 0 }
    }

    pub fn get(&mut self, doc: DocId) -> Result<&str> {
        let doc = u64::from(doc.0);
        if !self.docs.contains(&doc) {
            self.open_block(doc)?;
        }
        let place = (doc - self.docs.start) as usize;
        let text = self.starts[place]..self.starts[place + 1];
        if text.end > self.decoded {
            // Whoever comes back for a second document is likely to want more.
            let stops_early = self.decoded == 0 && self.data.codec.can_stop_early();
            self.decode(if stops_early { text.end } else { self.starts[self.starts.len() - 1] })?;
        }
        simdutf8::basic::from_utf8(&self.raw[text]).map_err(|_| unreadable(self.file))
    }

    fn open_block(&mut self, doc: u64) -> Result<()> {
        let (file, data) = (self.file, self.data);
        self.block = match std::mem::take(&mut self.docs) {
            last if !last.is_empty() && last.end == doc => self.block + 1,
            _ => data.first_docs.partition_point(file, |_, first| first <= doc)?.saturating_sub(1),
        };
        let around = |array: &PackedArray| {
            Ok::<_, Error>(array.get(file, self.block)?..array.get(file, self.block + 1)?)
        };
        let (docs, offsets) = (around(&data.first_docs)?, around(&data.offsets)?);
        if !docs.contains(&doc) || docs.end - docs.start > MAX_LENGTHS_BYTES as u64 {
            return Err(unreadable(file));
        }
        let (mut bytes, mut end) = (file.read(Span::between(offsets.start, offsets.end))?, 0);
        self.starts.resize((docs.end - docs.start) as usize + 1, 0);
        for start in &mut self.starts[1..] {
            let len = varint::read_length(&mut bytes).filter(|&len| len <= MAX_RAW_BYTES - end);
            end += len.ok_or_else(|| unreadable(file))?;
            *start = end;
        }
        (self.docs, self.compressed, self.decoded) = (docs, bytes, 0);
        Ok(())
    }

    fn decode(&mut self, len: usize) -> Result<()> {
        self.raw.resize(self.raw.len().max(len), 0);
        let is_decoded = self.data.codec.decompress(self.compressed, &mut self.raw[..len]);
        self.decoded = if is_decoded { len } else { 0 };
        if is_decoded { Ok(()) } else { Err(unreadable(self.file)) }
    }
}

fn unreadable(file: &CheckedFile) -> Error {
    file.corrupt("a block of stored documents is unreadable")
}
