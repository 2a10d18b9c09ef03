//! An inverted index: a dictionary with each term's postings. Text and term fields both have one.
//!
//! New documents are not inverted as they come. Each token's term number is appended to a log, which costs no
//! cache miss beyond the term's lookup, and a flush sorts the log into postings.

mod check;
mod gather;
mod invert;
mod merge;
mod term_table;
mod token_log;

pub(super) use self::check::check_terms;
pub(super) use self::invert::{Inverter, SORTING_BYTES_PER_TOKEN};
pub(super) use self::merge::merge;
pub(super) use self::term_table::TermTable;
pub(super) use self::token_log::{TokenLog, TokenLogs};
use super::Output;
use crate::error::Result;
use crate::numbering::DocId;
use crate::simd::dispatch;
use crate::storage::FileWriter;
use crate::structures::dictionary::{DictionaryData, DictionaryWriter};
use crate::structures::postings::{Encoder, Scoring};

/// Takes one field of one segment, term by term in byte order.
pub(super) trait TermSink {
    const HAS_POSITIONS: bool;

    /// Whether the current term has no document yet.
    fn is_between_terms(&self) -> bool;

    /// Adds a later document to the current term, with its first position and the gaps to the others.
    fn push(&mut self, doc: DocId, gaps: impl ExactSizeIterator<Item = u32>);

    /// Names the term of the documents just added, of which there is at least one.
    fn end_term(&mut self, term: &[u8]) -> Result<()>;
}

/// Writes each term's postings, and the dictionary that finds them.
pub(super) struct PostingsWriter<'a> {
    pub file: &'a mut FileWriter,
    pub docs: u32,
    /// The current term's postings.
    pub encoder: Encoder,
    dictionary: DictionaryWriter,
}

impl<'a> PostingsWriter<'a> {
    pub fn new(output: &'a mut Output) -> Self {
        let dictionary = DictionaryWriter::new(output.file);
        let encoder = Encoder::new(&output.file.spill());
        Self { file: output.file, docs: output.docs, encoder, dictionary }
    }

    /// The current term's place in the field.
    pub fn ordinal(&self) -> u32 {
        self.dictionary.len()
    }

    pub fn end_term(&mut self, term: &[u8], scoring: Option<Scoring>) -> Result<()> {
        let doc_freq = self.encoder.doc_freq();
        let postings_len = dispatch(
            #[inline(always)]
            || self.encoder.finish(self.docs, scoring, self.file),
        )?;
        self.dictionary.push(term, doc_freq, postings_len, self.file)
    }

    /// Returns the file too, for the field's other structures.
    pub fn finish(self) -> Result<(DictionaryData, &'a mut FileWriter)> {
        Ok((self.dictionary.finish(self.file)?, self.file))
    }
}
