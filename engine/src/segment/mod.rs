//! A segment: one immutable file of documents in write order, and the file of its deletions.
//!
//! Each structure's writer sits beside its reader. A reader checks the checksums of what it is about to use
//! when it is made, so its loops cannot fail. Given bytes that pass the checksums and still make no sense,
//! a reader returns an error or nonsense, but it never panics and always ends.

mod check;
mod column;
mod contents;
mod deletions;
mod dictionary;
mod id_table;
mod ids;
mod lengths;
mod packed;
mod postings;
mod reader;
mod stored;
mod terms_writer;
mod view;
mod writer;

pub(crate) use column::{COLUMN_BLOCK, Column, ColumnWriter};
pub(crate) use contents::{FieldData, ROUTING_FIELD};
pub(crate) use deletions::{Deletions, DeletionsFile};
pub(crate) use dictionary::{Dictionary, TermCursor, TermEntry};
pub(crate) use id_table::key_hash;
pub(crate) use lengths::{Length, LengthsWriter, Norms};
pub(crate) use postings::{BLOCK, Cursor, Match, Postings};
pub(crate) use reader::{DocumentReader, Segment};
pub(crate) use terms_writer::TermsWriter;
pub(crate) use view::SegmentView;
pub(crate) use writer::{FieldsWriter, SegmentFile, SegmentWriter, StoredDocument};

/// A document's place in its segment.
pub(crate) type DocId = u32;

/// A write's place among all the writes to its index.
pub(crate) type SeqNo = u64;

/// Past every document.
pub(crate) const END: DocId = DocId::MAX;

/// Keeps sums of document numbers inside 32 bits.
pub(crate) const MAX_DOCS: u32 = 1 << 30;
