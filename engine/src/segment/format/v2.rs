//! Format 2's records: a table of sections, each with a tag and a version of its own.
//!
//! A new structure is a new tag, and a changed one a new version, so neither needs a new format. A section's
//! payload is a record in bincode's standard encoding. At version 1 it is format 1's record for the same part.

use bincode::{Decode, Encode};

use super::v1::{Codec, Dictionary, NumberKind, Packed, Span, Totals};

/// The record of a segment file, and of a deletions file.
#[derive(Encode, Decode)]
pub(super) struct Table {
    /// The documents of the segment.
    pub docs: u32,
    pub sections: Vec<Section>,
}

#[derive(Encode, Decode)]
pub(super) struct Section {
    pub tag: String,
    pub version: u32,
    /// Whether a reader that does not know it must refuse the file. A section that is not required only
    /// speeds something up: it may be skipped, and a merge may drop it.
    pub is_required: bool,
    /// The field that it belongs to. Empty for a part of the documents themselves.
    pub field: String,
    pub payload: Vec<u8>,
}

#[derive(Encode, Decode)]
pub(super) struct Stored {
    pub codec: Codec,
    pub first_docs: Packed,
    pub offsets: Packed,
    pub dictionary: Option<Span>,
    pub text_bytes: Option<u64>,
    pub slots: Vec<Slot>,
}

#[derive(Encode, Decode)]
pub(super) struct Slot {
    pub field: String,
    pub spelling: Spelling,
}

#[derive(Encode, Decode)]
pub(super) enum Spelling {
    Term,
    Ipv4,
    Flag,
    Decimal { places: u8, kept: u8 },
    Clock(Clock),
    Floats(Floats),
}

#[derive(Encode, Decode)]
pub(super) struct Floats {
    pub separator: String,
    pub as_doubles: bool,
    pub places: u8,
    pub most_zeros: u8,
    pub exponent: Exponent,
}

#[derive(Encode, Decode)]
pub(super) enum Exponent {
    Short,
    Padded,
    Capital,
}

#[derive(Encode, Decode)]
pub(super) struct Clock {
    pub pattern: String,
    pub offset_minutes: i32,
    pub in_nanos: bool,
}

#[derive(Encode, Decode)]
pub(super) struct Terms {
    pub terms: Dictionary,
    pub column: Column,
    pub totals: Totals,
    pub grams: Option<Dictionary>,
}

#[derive(Encode, Decode)]
pub(super) struct Numbers {
    pub kind: NumberKind,
    pub column: Column,
}

#[derive(Encode, Decode)]
pub(super) struct Column {
    pub values: Packed,
    pub placement: Placement,
    pub scale: Scale,
}

#[derive(Encode, Decode)]
pub(super) enum Placement {
    Single,
    Optional(Span),
    Listed(Packed),
}

#[derive(Encode, Decode)]
pub(super) enum Scale {
    None,
    Steps { step: u64, remainder: u64 },
    Decimal { places: u8, single: bool },
}

#[derive(Encode, Decode)]
pub(super) struct Vectors {
    pub rows: u32,
    pub length: u32,
    pub of_bytes: bool,
    pub holders: Option<Span>,
    pub values: Span,
    pub codes: Option<Codes>,
}

#[derive(Encode, Decode)]
pub(super) struct Codes {
    pub coded: Coded,
    pub mean: Span,
    pub rows: Span,
    pub facts: Span,
}

#[derive(Encode, Decode)]
pub(super) enum Coded {
    Values,
    Directions,
}

/// A level of nested objects, whose path is the section's field.
#[derive(Encode, Decode)]
pub(super) struct Nested {
    pub starts: Packed,
    pub parents: Packed,
    /// A [`Table`] of its own, left encoded so that a reader can bound how deep it goes.
    pub table: Vec<u8>,
}

/// A tag, and the version of it that this build reads and writes.
pub(super) type Kind = (&'static str, u32);

pub(super) const STORED: Kind = ("stored", 2);
pub(super) const IDS: Kind = ("ids", 1);
pub(super) const BY_KEY: Kind = ("by_key", 1);
pub(super) const BY_ID: Kind = ("by_id", 1);
pub(super) const SEQS: Kind = ("seqs", 1);
pub(super) const VERSIONS: Kind = ("versions", 1);
pub(super) const TEXT: Kind = ("text", 1);
pub(super) const TERMS: Kind = ("terms", 2);
pub(super) const NUMBERS: Kind = ("numbers", 2);
pub(super) const VECTORS: Kind = ("vectors", 1);
pub(super) const NESTED: Kind = ("nested", 1);
pub(super) const DELETIONS: Kind = ("deletions", 1);
/// The payload is a [`Table`] of its own, whose `docs` counts the deleted objects.
pub(super) const NESTED_DELETIONS: Kind = ("nested_deletions", 1);
