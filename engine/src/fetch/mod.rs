//! What is done to a stored source on its way out: filtering, highlighting, an update, or a migration's changes.
//!
//! All of them work on the source's text, and copy what they keep. A JSON tree would be simpler, and would respell
//! numbers and escapes, which `_source` promises not to do.

mod changes;
mod fields;
mod filter;
mod highlight;
mod merge;
mod nested;
mod patch;
mod raw;
mod scripted;

pub use changes::FieldChanges;
pub use fields::json_at;
pub use highlight::{LineFinder, MatchingLine};
pub use scripted::{ScriptOp, Transformed};
pub(crate) use {
    fields::{FieldReader, column_values},
    filter::shown_source,
    highlight::Highlighter,
    nested::{alone_at, objects_in, scalars_in, shown_object},
    patch::{Patch, Patched},
};
