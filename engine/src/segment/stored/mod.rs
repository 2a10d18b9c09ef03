//! Each document's `_source`, as a [skeleton](super::skeleton), in compressed blocks.
//!
//! | bytes          | meaning                                                                              |
//! |----------------|--------------------------------------------------------------------------------------|
//! | varint per doc | twice the length of its text, or 1 + twice the place of an earlier text that it repeats |
//! | the rest       | the texts, compressed together                                                       |
//!
//! The rows of a table have only a few skeletons, so each takes one byte. Two packed arrays give each block's first
//! document and its offset; both end with an entry for the block after the last.

mod reader;
mod writer;

pub(super) use self::reader::StoredReader;
pub(super) use self::writer::StoredWriter;
use super::skeleton::Slot;
use crate::codec::compress::Codec;
use crate::storage::Span;
use crate::structures::packed::PackedArray;

/// A fetch reads all the lengths of its block, so a block of tiny documents ends early.
const MAX_LENGTHS_BYTES: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct StoredData {
    pub codec: Codec,
    pub first_docs: PackedArray,
    pub offsets: PackedArray,
    /// Present if one was sought, and empty if none was found.
    pub dictionary: Option<Span>,
    /// Of all the texts. Format 1 did not count them, and has neither repeats nor doubled lengths.
    pub text_bytes: Option<u64>,
    pub slots: Vec<Slot>,
}
