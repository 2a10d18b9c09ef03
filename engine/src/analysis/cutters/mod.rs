//! The tokenizers for text with a structure of its own: patterns, paths, addresses and product numbers.

pub(super) mod classic;
pub(super) mod path;
pub(super) mod split;
pub(super) mod url;
