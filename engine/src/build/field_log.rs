//! What one shard's new documents hold in one field, in the order in which they came.

use super::term_table::{TermId, TermTable};
use crate::analysis::Tokens;
use crate::codec::norm;
use crate::codec::number::{NumberKind, widen};
use crate::segment::{ColumnWriter, DocId, Length, LengthsWriter};

/// Marks an entry that is no term, but the position of the next. Otherwise positions count up from 0.
const JUMP: u32 = 1 << 31;
const MAX_POSITION: u32 = JUMP - 1;

/// A log grows by chunks of this many entries: one vector that doubled would leave as much again in the allocator.
const CHUNK: usize = 16 << 10;
/// A document starts a new chunk if this one has less room.
const LEAST_ROOM: usize = 512;

#[derive(Default)]
pub(super) struct FieldLog {
    /// The chunks before `entries`. No document is in two.
    full: Vec<Box<[u32]>>,
    full_len: usize,
    entries: Vec<u32>,
    runs: Vec<Run>,
    /// In the last document: where its next value starts, and the position after its last token.
    value_start: u32,
    next_position: u32,
    numbers: Vec<(DocId, u64)>,
    kind: Option<NumberKind>,
}

/// One document's entries.
struct Run {
    doc: DocId,
    entries: u32,
    tokens: u32,
    /// Tokens at the position of the token before, which do not count towards the norm.
    overlaps: u32,
}

impl FieldLog {
    pub fn heap_bytes(&self) -> usize {
        size_of::<Self>()
            + self.len() * size_of::<u32>()
            + self.runs.capacity() * size_of::<Run>()
            + self.numbers.capacity() * size_of::<(DocId, u64)>()
    }

    #[inline]
    fn start(&mut self, doc: DocId) {
        if self.runs.last().is_none_or(|run| run.doc != doc) {
            if self.entries.len() > CHUNK - LEAST_ROOM {
                self.full_len += self.entries.len();
                self.full.push(self.entries.as_slice().into());
                self.entries.clear();
            }
            self.runs.push(Run { doc, entries: 0, tokens: 0, overlaps: 0 });
            (self.value_start, self.next_position) = (0, 0);
        }
    }

    #[inline]
    fn extend_run(&mut self, entries: usize, tokens: usize, overlaps: u32) {
        if let Some(run) = self.runs.last_mut() {
            run.entries += entries as u32;
            run.tokens += tokens as u32;
            run.overlaps += overlaps;
        }
    }

    pub fn push_text(&mut self, doc: DocId, tokens: &Tokens, position_gap: u32, table: &mut TermTable) {
        self.start(doc);
        let (first_entry, buffer, mut overlaps) = (self.entries.len(), tokens.buffer(), 0);
        let mut next_position = self.next_position;
        for span in tokens.spans() {
            let position = self.value_start.saturating_add(span.position).min(MAX_POSITION);
            if position != next_position {
                overlaps += u32::from(position < next_position);
                self.entries.push(JUMP | position);
            }
            self.entries.push(table.intern(buffer, span.from as usize, span.to as usize));
            next_position = position + 1;
        }
        self.next_position = next_position;
        self.value_start =
            self.value_start.saturating_add(tokens.positions_used()).saturating_add(position_gap);
        self.extend_run(self.entries.len() - first_entry, tokens.spans().len(), overlaps);
    }

    pub fn push_keyword(&mut self, doc: DocId, term: TermId) {
        self.start(doc);
        self.entries.push(term);
        self.extend_run(1, 1, 0);
    }

    pub fn push_number(&mut self, doc: DocId, key: u64, kind: NumberKind) {
        self.convert_to(kind);
        self.numbers.push((doc, key));
    }

    /// A field's kind changes only from integer to `double`.
    #[inline]
    fn convert_to(&mut self, kind: NumberKind) {
        if self.kind.replace(kind).is_some_and(|old| old != kind) {
            self.numbers.iter_mut().for_each(|(_, key)| *key = widen(*key));
        }
    }

    pub fn into_column(mut self, kind: NumberKind) -> ColumnWriter {
        self.convert_to(kind);
        self.numbers.chunk_by_mut(|a, b| a.0 == b.0).for_each(<[_]>::sort_unstable);
        let mut column = ColumnWriter::default();
        self.numbers.iter().for_each(|&(doc, key)| column.push(doc, key));
        column
    }

    pub fn lengths(&self) -> LengthsWriter {
        let mut lengths = LengthsWriter::default();
        for run in &self.runs {
            lengths
                .push(run.doc, Length { norm: norm::encode(run.tokens - run.overlaps), tokens: run.tokens });
        }
        lengths
    }

    /// No fewer than its tokens.
    pub fn len(&self) -> usize {
        self.full_len + self.entries.len()
    }

    fn chunks(&self) -> impl Iterator<Item = &[u32]> {
        self.full.iter().map(|chunk| &**chunk).chain([self.entries.as_slice()])
    }

    pub fn terms(&self) -> impl Iterator<Item = TermId> {
        self.chunks().flatten().copied().filter(|&entry| entry < JUMP)
    }

    /// Visits each token's term, document and position.
    #[inline(always)]
    pub fn for_each_token(&self, mut visit: impl FnMut(TermId, DocId, u32)) {
        let (mut chunks, mut rest) = (self.chunks(), &[][..]);
        for run in &self.runs {
            if rest.is_empty() && run.entries > 0 {
                rest = chunks.next().unwrap_or_default();
            }
            let mut position = 0;
            for &entry in rest.split_off(..run.entries as usize).unwrap_or_default() {
                if entry < JUMP {
                    visit(entry, run.doc, position);
                    position += 1;
                } else {
                    position = entry - JUMP;
                }
            }
        }
    }
}
