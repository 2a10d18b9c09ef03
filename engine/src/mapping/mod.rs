//! An index's settings and field types, and the reading of documents by them.

mod analyze;
mod builder;
mod date;
mod decimal;
mod definition;
mod document;
mod dynamic;
mod field;
mod parser;
mod properties;
mod root;
mod scan;
mod schema;
mod settings;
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
pub use builder::{DefinitionBuilder, FieldMapping};
pub use definition::Definition;
pub use source_key::source_key;
pub use surrogates::mend_surrogates;
pub use survey::{Finding, FindingKind, Remedy};
pub(crate) use {
    date::{DateContext, DateFormat, Instant, Period, Rounding, time_zone},
    field::{Field, FieldId, Storage},
    parser::DocumentParser,
    schema::IGNORED_FIELD,
    settings::Similarity,
    survey::Survey,
    types::{
        Detail, Features, Meaning, NumberType, RangeType, Resolution, TermType, TextField, key_prefix,
        network_ends,
    },
    values::{FieldValue, Values},
};
