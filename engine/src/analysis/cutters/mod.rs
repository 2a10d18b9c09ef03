//! The tokenizers for text with a structure of its own: patterns, paths, addresses, product numbers and code.

pub(super) mod classic;
pub(super) mod code;
pub(super) mod path;
pub(super) mod split;
pub(super) mod url;
