//! The structures that a segment's parts are made of. None knows what it is used for.
//!
//! Each has its writer beside its reader. A writer returns a small `…Data` value that says where in the file the
//! structure is; the segment's table of contents keeps it, and a reader is made from it and the file.
//!
//! A reader checks the checksums of what it is about to use when it is made, so its loops cannot fail. Given bytes
//! that pass the checksums and still make no sense, it returns an error or nonsense, but it never panics and
//! always ends.

pub(crate) mod column;
pub(crate) mod dictionary;
mod grouping;
pub(crate) mod links;
pub(crate) mod packed;
pub(crate) mod postings;

pub(crate) use column::{COLUMN_BLOCK, Column, ColumnWriter};
pub(crate) use dictionary::{Dictionary, TermCursor, TermEntry};
pub(crate) use grouping::group_by_key;
pub(crate) use links::{Links, LinksWriter};
pub(crate) use postings::{BLOCK, Cursor, Four, Lanes, Located, Match, Positions, Postings};
