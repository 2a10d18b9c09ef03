//! The token filters that know no language: they edit, choose, split and join terms by their settings alone.

pub(super) mod delimiter;
pub(super) mod flatten;
pub(super) mod join;
pub(super) mod min_hash;
pub(super) mod multiplexer;
pub(super) mod scripted;
pub(super) mod select;
pub(super) mod shingle;
pub(super) mod stack;
pub(super) mod synonyms;
pub(super) mod terms;
