//! Each document's `_id`, prefix-coded in runs of 16. A packed array has each run's offset, and their end.

use crate::codec::prefix;
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::simd::prefetch;
use crate::storage::{CheckedFile, FileWriter, Scratch, Span, Spill};
use crate::structures::packed::{PackedArray, PackedWriter};

const RUN: u32 = 16;

pub(super) struct IdsWriter {
    bytes: Scratch<u8>,
    offsets: PackedWriter,
    previous: Vec<u8>,
}

impl IdsWriter {
    pub fn new(spill: &Spill) -> Self {
        Self { bytes: Scratch::new(spill), offsets: PackedWriter::new(spill), previous: Vec::new() }
    }

    pub fn heap_bytes(&self) -> usize {
        self.bytes.heap_bytes() + self.offsets.heap_bytes()
    }

    pub fn push(&mut self, doc: DocId, id: &str) {
        if doc.0.is_multiple_of(RUN) {
            self.offsets.push(self.bytes.len() as u64);
            self.previous.clear();
        }
        self.bytes.append(|bytes| prefix::write(&mut self.previous, id.as_bytes(), bytes));
    }

    pub fn finish(mut self, file: &mut FileWriter) -> Result<IdsData> {
        self.offsets.push(self.bytes.len() as u64);
        Ok(IdsData { bytes: file.write(self.bytes.items()?)?, offsets: self.offsets.finish(file)? })
    }
}

#[derive(Debug, Default)]
pub(super) struct IdsData {
    pub bytes: Span,
    pub offsets: PackedArray,
}

impl IdsData {
    /// Asks the processor for a document's id.
    pub fn anticipate(&self, file: &CheckedFile, doc: DocId) {
        let run = (doc.0 / RUN).into();
        self.offsets.anticipate(file, run);
        file.anticipate(self.bytes.around(run, self.offsets.len));
    }
}

/// Quickest for ascending documents.
pub(super) struct IdsReader<'a> {
    file: &'a CheckedFile,
    data: &'a IdsData,
    /// What is left of a run, which begins with the document `next`.
    rest: &'a [u8],
    next: DocId,
    id: Vec<u8>,
}

impl<'a> IdsReader<'a> {
    pub fn new(file: &'a CheckedFile, data: &'a IdsData) -> Self {
        Self { file, data, rest: &[], next: DocId::FIRST, id: Vec::new() }
    }

    pub fn get(&mut self, doc: DocId) -> Result<&str> {
        let (run, is_last_read) = (doc.0 / RUN, self.next == doc + 1);
        if !is_last_read && (self.rest.is_empty() || doc < self.next || run != self.next.0 / RUN) {
            let [start, end] = self.data.offsets.get_run(self.file, run.into())?;
            self.rest = self.file.read(self.data.bytes.part(start, end.wrapping_sub(start)))?;
            prefetch(self.rest);
            self.next = doc.round_down(RUN);
        }
        let read =
            (self.next..doc + 1).docs().all(|_| prefix::read_into(&mut self.rest, &mut self.id).is_some());
        (self.next, self.rest) = if read { (doc + 1, self.rest) } else { (DocId::FIRST, &[][..]) };
        str::from_utf8(&self.id).ok().filter(|_| read).ok_or_else(|| self.file.corrupt("an id is unreadable"))
    }
}
