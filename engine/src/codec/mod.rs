//! Encodings of numbers and sets that know nothing of files or documents.

pub(crate) mod number;
