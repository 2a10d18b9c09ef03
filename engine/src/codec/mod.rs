//! Encodings of numbers and sets that know nothing of files or documents.
//!
//! No decoder here panics: bytes past the end of the input read as zeros.

pub(crate) mod bits;
pub(crate) mod compress;
pub(crate) mod doc_set;
pub(crate) mod norm;
pub(crate) mod number;
pub(crate) mod prefix;
pub(crate) mod record;
pub(crate) mod spelling;
pub(crate) mod text;
pub(crate) mod varint;
