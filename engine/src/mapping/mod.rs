//! An index's settings and field types, and the reading of documents by them.
//!
//! A [`Definition`] is immutable and cheap to clone: a document that adds a field yields a new one. It holds the
//! `settings` and a `schema`, which is the tree of objects and fields; each field has one of the `types`. The
//! `parser` walks a document's JSON once, without a tree, and emits each value in the form that its field stores.

mod analyze;
mod analyze_steps;
mod builder;
mod capabilities;
mod check;
mod date;
mod decimal;
mod definition;
mod document;
mod dynamic;
mod field;
mod known_shape;
mod level;
mod links;
mod names;
mod parser;
mod printing;
mod properties;
mod root;
mod scan;
mod schema;
mod sections;
mod seen_keys;
mod settings;
mod shapes;
mod source_key;
mod surrogates;
mod survey;
mod templates;
#[cfg(test)]
mod tests;
mod types;
mod values;
mod whole;

pub use analyze::{AnalyzeRequest, AnalyzedToken};
pub use analyze_steps::{AnalysisDetail, AnalysisStep};
pub use builder::{DefinitionBuilder, FieldMapping};
pub use capabilities::{FieldCapabilities, field_capabilities};
pub use check::DocumentCheck;
pub use definition::Definition;
pub use source_key::source_key;
pub use surrogates::mend_surrogates;
pub use survey::{Finding, FindingKind, Remedy};
pub(crate) use {
    date::{DateContext, DateFormat, Instant, Period, Rounding, time_zone},
    dynamic::keyword_multi_field,
    field::{Field, FieldId, Storage},
    level::{Level, LevelId},
    names::{Wildcard, is_inside, within},
    parser::DocumentParser,
    printing::ValueFormat,
    properties::describes_object,
    schema::{IGNORED_FIELD, MAX_DEPTH},
    sections::{without_index_name, without_type_name},
    settings::{Similarity, flatten as flatten_settings, nest as nest_settings},
    survey::Survey,
    types::{Completion, CompletionContext, CompletionInput, MAX_DIMENSIONS, Metric, VectorType},
    types::{
        Detail, Features, Meaning, NumberType, RangeType, Resolution, TermType, TextField, key_prefix,
        network_ends,
    },
    values::{Entry, FieldValue, Pools, Values},
};
