//! What is done to a stored source on its way out: filtering, highlighting, and merging an update into it.

mod filter;
mod highlight;
mod merge;
mod patch;
mod raw;

pub(crate) use {
    filter::{filter_source, shown_source},
    highlight::Highlighter,
    patch::Patch,
};
