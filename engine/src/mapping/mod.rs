//! An index's settings and field types, and the reading of documents by them.

mod analyze;
mod date;
mod decimal;
mod definition;
mod document;
mod dynamic;
mod field;
mod field_reader;
mod number;
mod parser;
mod properties;
mod range;
mod scan;
mod schema;
mod settings;
mod source_key;
mod surrogates;
mod survey;
#[cfg(test)]
mod tests;
mod values;

pub use analyze::{AnalyzeRequest, AnalyzedToken};
pub use definition::Definition;
pub use source_key::source_key;
pub use surrogates::mend_surrogates;
pub use survey::{Finding, FindingKind, Remedy};
pub(crate) use {
    date::{DateContext, DateFormat, Period, Rounding, time_zone},
    field::{Field, FieldId, FieldKind, KeywordField},
    number::NumberType,
    parser::DocumentParser,
    settings::Similarity,
    survey::Survey,
    values::{FieldValue, Values},
};
