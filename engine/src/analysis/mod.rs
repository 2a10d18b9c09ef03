//! Text to terms: character filters, tokenizers, token filters, and the analyzers that an index's settings make of them.
//!
//! The same analyzer must cut a document and a query alike, today and after an upgrade, since terms on disk are never
//! cut again. So its output is versioned, and an index under another version takes no writes until a reindex.

mod analyzer;
mod characters;
mod chars;
mod cjk;
mod cutters;
mod files;
mod filter;
mod filters;
mod folding;
mod idle;
mod language;
mod language_parts;
mod lists;
mod ngram;
mod offsets;
mod parts;
mod pattern;
mod porter;
mod recipe;
mod settings;
mod standard;
mod stream;
mod token_type;
mod tokenizer;
mod tokens;
mod words;

pub(crate) use analyzer::Analyzer;
pub use files::WordLists;
pub(crate) use folding::unaccented;
pub(crate) use lists::word_list;
pub(crate) use offsets::{Utf16Offsets, utf16_length, utf16_prefix};
pub(crate) use settings::{Analyzers, DEFAULT_POSITION_GAP};
pub(crate) use tokens::{Span, Tokens};

/// Recorded in the manifest. Raise it whenever any text would give other terms than before, which includes
/// a new version of the Unicode tables or of the Chinese dictionary.
pub(crate) const ANALYZER_VERSION: u32 = 1;
