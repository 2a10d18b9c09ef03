//! Format 1's records, exactly as release 0.1 wrote them. Nothing in this file may change.
//!
//! They are in bincode's standard encoding, which is positional: the order of fields and variants is the format.

use bincode::{Decode, Encode};

/// The record of a segment file.
#[derive(Encode, Decode)]
pub(super) struct Segment {
    pub docs: u32,
    pub stored: Stored,
    pub ids: Ids,
    pub by_key: IdTable,
    pub by_id: Option<IdTable>,
    pub seqs: Packed,
    pub versions: Packed,
    pub fields: Vec<(String, Field)>,
}

/// The record of a deletions file.
#[derive(Encode, Decode)]
pub(super) struct Deletions {
    pub bits: Span,
    pub totals: Vec<Totals>,
}

#[derive(Encode, Decode)]
pub(super) enum Field {
    Text(Text),
    Keyword(Keyword),
    Numbers(Numbers),
}

#[derive(Encode, Decode)]
pub(super) struct Text {
    pub terms: Dictionary,
    pub norms: Norms,
    pub remainders: Packed,
    pub totals: Totals,
    pub b: f32,
    pub average_length: f32,
}

#[derive(Encode, Decode)]
pub(super) struct Keyword {
    pub terms: Dictionary,
    pub column: Column,
    pub totals: Totals,
}

#[derive(Encode, Decode)]
pub(super) struct Numbers {
    pub kind: NumberKind,
    pub column: Column,
}

#[derive(Encode, Decode)]
pub(super) enum NumberKind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Encode, Decode)]
pub(super) struct Stored {
    pub codec: Codec,
    pub first_docs: Packed,
    pub offsets: Packed,
}

#[derive(Encode, Decode)]
pub(super) enum Codec {
    Lz4,
    Zstd,
}

#[derive(Encode, Decode)]
pub(super) struct Ids {
    pub bytes: Span,
    pub offsets: Packed,
}

#[derive(Encode, Decode)]
pub(super) struct IdTable {
    pub starts: Packed,
    pub entries: Packed,
}

#[derive(Encode, Decode)]
pub(super) struct Dictionary {
    pub terms: u32,
    pub offsets: Packed,
    pub index: BlockIndex,
}

#[derive(Encode, Decode)]
pub(super) enum BlockIndex {
    Bisect,
    Fst(Span),
}

#[derive(Encode, Decode)]
pub(super) enum Norms {
    Bytes(Span),
    Packed(Packed),
}

#[derive(Encode, Decode)]
pub(super) struct Column {
    pub values: Packed,
    pub starts: Option<Packed>,
}

#[derive(Encode, Decode)]
pub(super) struct Packed {
    pub len: u64,
    pub headers: Span,
    pub data: Span,
}

#[derive(Encode, Decode)]
pub(super) struct Totals {
    pub docs: u64,
    pub tokens: u64,
}

#[derive(Encode, Decode)]
pub(super) struct Span {
    pub start: u64,
    pub len: u64,
}
