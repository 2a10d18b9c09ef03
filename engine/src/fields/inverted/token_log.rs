//! The tokens that one segment's new documents hold in one field, in the order in which they came.

use super::term_table::{TermId, TermTable};
use crate::analysis::Tokens;
use crate::fields::Workspace;
use crate::numbering::DocId;

/// Marks an entry that is no term, but the position of the next. Otherwise positions count up from 0.
const JUMP: u32 = 1 << 31;
const MAX_POSITION: u32 = JUMP - 1;

/// A log grows by chunks of this many entries: one vector that doubled would leave as much again in the allocator.
const CHUNK: usize = 16 << 10;
/// A document starts a new chunk if this one has less room.
const LEAST_ROOM: usize = 512;

/// One field's log in each output that has one.
#[derive(Default)]
pub(in crate::fields) struct TokenLogs(Vec<Option<Box<TokenLog>>>);

impl TokenLogs {
    /// Beyond what the workspace counts.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// Lets `change` add to an output's log, from the workspace's tokens, and counts the growth there.
    #[inline(always)]
    pub fn change(
        &mut self,
        output: usize,
        workspace: &mut Workspace,
        change: impl FnOnce(&mut TokenLog, &Tokens),
    ) {
        if output >= self.0.len() {
            self.0.resize_with(output + 1, || None);
        }
        let bytes_before = self.0[output].as_ref().map_or(0, |log| log.heap_bytes());
        let log = self.0[output].get_or_insert_default();
        change(log, &workspace.tokens);
        workspace.log_bytes += log.heap_bytes() - bytes_before;
        workspace.longest_log = workspace.longest_log.max(log.len());
    }

    pub fn take(&mut self, output: usize) -> Option<TokenLog> {
        self.0.get_mut(output)?.take().map(|log| *log)
    }
}

#[derive(Default)]
pub(in crate::fields) struct TokenLog {
    /// The chunks before `entries`. No document is in two.
    full: Vec<Box<[u32]>>,
    full_len: usize,
    entries: Vec<u32>,
    runs: Vec<Run>,
    /// In the last document: where its next value starts, and the position after its last token.
    value_start: u32,
    next_position: u32,
}

/// One document's entries.
pub(in crate::fields) struct Run {
    pub doc: DocId,
    entries: u32,
    pub tokens: u32,
    /// Tokens at the position of the token before, which do not count towards the norm.
    pub overlaps: u32,
}

impl TokenLog {
    fn heap_bytes(&self) -> usize {
        size_of::<Self>() + self.len() * size_of::<u32>() + self.runs.capacity() * size_of::<Run>()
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

    /// Adds terms without their positions. The document has the field even if there are none.
    pub fn push_terms(&mut self, doc: DocId, terms: impl Iterator<Item = TermId>) {
        self.start(doc);
        terms.for_each(|term| self.push_term(doc, term));
    }

    pub fn push_term(&mut self, doc: DocId, term: TermId) {
        self.start(doc);
        self.entries.push(term);
        self.extend_run(1, 1, 0);
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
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
