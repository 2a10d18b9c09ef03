//! Each document's `_source`, verbatim, in compressed blocks.
//!
//! A block is its raw length as a varint, then the compressed bytes. Raw, it is each document's length as a
//! varint and its text. Two packed arrays give each block's first document and its offset; both end with an
//! entry for the block after the last.

use std::cell::RefCell;
use std::ops::Range;

use bincode::{Decode, Encode};

use super::DocId;
use super::packed::{PackedArray, PackedWriter};
use crate::codec::compress::Codec;
use crate::codec::varint;
use crate::error::{Error, Result};
use crate::json::MAX_BODY_BYTES;
use crate::storage::{CheckedFile, FileWriter, Span};

const MAX_RAW_BYTES: usize = MAX_BODY_BYTES + (1 << 20);
/// A buffer that one huge document grew past this is given back.
const KEPT_BYTES: usize = 1 << 20;

thread_local! {
    static COMPRESSED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Nothing else may write to the file between its blocks.
pub(super) struct StoredWriter {
    codec: Codec,
    raw: Vec<u8>,
    docs: DocId,
    first_docs: PackedWriter,
    offsets: PackedWriter,
}

impl StoredWriter {
    pub fn new(codec: Codec, file: &FileWriter) -> Self {
        let (first_docs, offsets) = ([0].into_iter().collect(), [file.position()].into_iter().collect());
        Self { codec, raw: Vec::new(), docs: 0, first_docs, offsets }
    }

    pub fn heap_bytes(&self) -> usize {
        self.raw.capacity() + self.first_docs.heap_bytes() + self.offsets.heap_bytes()
    }

    pub fn push(&mut self, source: &str, file: &mut FileWriter) -> Result<()> {
        varint::write(source.len() as u64, &mut self.raw);
        self.raw.extend_from_slice(source.as_bytes());
        self.docs += 1;
        if self.raw.len() >= self.codec.block_bytes() { self.end_block(file) } else { Ok(()) }
    }

    pub fn finish(mut self, file: &mut FileWriter) -> Result<StoredData> {
        if !self.raw.is_empty() {
            self.end_block(file)?;
        }
        let (first_docs, offsets) = (self.first_docs.finish(file)?, self.offsets.finish(file)?);
        Ok(StoredData { codec: self.codec, first_docs, offsets })
    }

    fn end_block(&mut self, file: &mut FileWriter) -> Result<()> {
        COMPRESSED.with_borrow_mut(|scratch| {
            let mut length = Vec::new();
            varint::write(self.raw.len() as u64, &mut length);
            file.write(&length)?;
            let compressed = self.codec.compress(&self.raw, scratch);
            file.write(compressed.ok_or_else(|| Error::limit("there is no memory to compress a document"))?)?;
            if scratch.len() > KEPT_BYTES {
                (*scratch, self.raw) = (Vec::new(), Vec::new());
            }
            Ok::<_, Error>(())
        })?;
        self.raw.clear();
        self.first_docs.push(self.docs.into());
        self.offsets.push(file.position());
        Ok(())
    }
}

#[derive(Debug, Encode, Decode)]
pub(super) struct StoredData {
    codec: Codec,
    first_docs: PackedArray,
    offsets: PackedArray,
}

/// Keeps the last block that it read, so ascending documents cost one decompression per block.
pub(super) struct StoredReader<'a> {
    file: &'a CheckedFile,
    data: &'a StoredData,
    raw: Vec<u8>,
    block: u64,
    docs: Range<u64>,
    /// A document of the block, and where its length is in `raw`.
    next: (u64, usize),
}

impl<'a> StoredReader<'a> {
    pub fn new(file: &'a CheckedFile, data: &'a StoredData) -> Self {
        Self { file, data, raw: Vec::new(), block: 0, docs: 0..0, next: (0, 0) }
    }

    pub fn get(&mut self, doc: DocId) -> Result<&str> {
        let doc = u64::from(doc);
        if !self.docs.contains(&doc) {
            self.load(doc)?;
        }
        let (first, at) =
            if (self.docs.start..=doc).contains(&self.next.0) { self.next } else { (self.docs.start, 0) };
        let mut rest = &self.raw[at..];
        let mut take = || varint::read_length(&mut rest).and_then(|len| rest.split_off(..len));
        let source = (first..doc).try_for_each(|_| take().map(drop)).and_then(|()| take());
        self.next = (doc + 1, self.raw.len() - rest.len());
        source.and_then(|source| str::from_utf8(source).ok()).ok_or_else(|| unreadable(self.file))
    }

    fn load(&mut self, doc: u64) -> Result<()> {
        let (file, data) = (self.file, self.data);
        self.block = match std::mem::take(&mut self.docs) {
            last if !last.is_empty() && last.end == doc => self.block + 1,
            _ => data.first_docs.partition_point(file, |_, first| first <= doc)?.saturating_sub(1),
        };
        let around = |array: &PackedArray| {
            Ok::<_, Error>(array.get(file, self.block)?..array.get(file, self.block + 1)?)
        };
        let (docs, offsets) = (around(&data.first_docs)?, around(&data.offsets)?);
        let mut bytes = file.read(Span::between(offsets.start, offsets.end))?;
        let len = varint::read_length(&mut bytes).filter(|&len| len <= MAX_RAW_BYTES && docs.contains(&doc));
        self.raw.resize(len.ok_or_else(|| unreadable(file))?, 0);
        if !data.codec.decompress(bytes, &mut self.raw) {
            return Err(unreadable(file));
        }
        (self.next, self.docs) = ((docs.start, 0), docs);
        Ok(())
    }
}

fn unreadable(file: &CheckedFile) -> Error {
    file.corrupt("a block of stored documents is unreadable")
}
