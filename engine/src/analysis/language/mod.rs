//! What analysis knows of languages and of Unicode's normal forms: stemmers, spellings and stop words.
//!
//! Everything here works on one term or text, and knows nothing of tokens.

mod char_set;
mod filter;
mod icu;
mod indic;
mod recipes;
mod spelling;
mod stem;
mod stop_words;

pub(super) use filter::LanguageFilter;
pub(super) use icu::Normalizer;
pub(super) use recipes::{Step, recipe};
pub(super) use stop_words::stop_words;
