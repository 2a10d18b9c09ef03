//! Which column sorts, aggregations, collapsing and scripts read for a field, or why it has none.

use crate::error::{Error, Result};
use crate::json;
use crate::mapping::{Definition, Field, Meaning};

/// A key of a field has no column of its own, and must not pass for a field that is unmapped.
pub(super) fn check_not_a_key(name: &str, definition: &Definition, used: &str) -> Result<()> {
    match definition.field_with_key(name) {
        Some((field, key)) => Err(Error::unsupported(format!(
            "the key {:?} of the {field} cannot be {used}",
            json::brief(&key)
        ))
        .with_hint("map it as a field of its own")),
        None => Ok(()),
    }
}

/// The field that has a field's values in a column, or a refusal. `used` says what it was wanted for.
pub(crate) fn with_column<'a>(field: &'a Field, definition: &'a Definition, used: &str) -> Result<&'a Field> {
    let refusal = Error::argument(format!("the {field} cannot be {used}"));
    match field.meaning() {
        Meaning::Text(_) if let Some(words) = definition.hidden_part(field) => Ok(words),
        Meaning::Ranges(_) | Meaning::Features(_) | Meaning::Shapes | Meaning::Opaque => Err(refusal),
        Meaning::Points => {
            Err(refusal.with_hint("points have the sort \"_geo_distance\", and the geo aggregations"))
        }
        Meaning::Text(_) => {
            let mut fields = definition.fields().iter();
            let exact = fields.find(|other| {
                other.source_path == field.source_path && other.doc_values && other.is_keyword()
            });
            Err(refusal.with_hint(match exact {
                Some(exact) => format!("use its keyword field, {:?}", exact.name),
                None => "give it a keyword field under \"fields\" in the mapping, and reindex".into(),
            }))
        }
        _ => column_of(field, used),
    }
}

/// The field itself, if its mapping lets its column be used.
pub(super) fn column_of<'a>(field: &'a Field, used: &str) -> Result<&'a Field> {
    if field.doc_values {
        return Ok(field);
    }
    Err(Error::argument(format!("the {field} cannot be {used}"))
        .with_hint("its mapping has \"doc_values\": false"))
}
