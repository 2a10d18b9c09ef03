//! Values that a field takes, but not as they were meant.

use serde_json::Value;

use super::finding::{Finding, FindingKind, Remedy};
use crate::mapping::date::DateFormat;
use crate::mapping::definition::Definition;
use crate::mapping::field::Field;
use crate::mapping::types::{Keyword, Loss, Meaning};

/// The largest `ignore_above` under which no value can pass the limit on a term.
const SAFE_IGNORE_ABOVE: usize = 8191;

/// `None` if the field has changed its type since, and the loss is undone.
pub(super) fn finding(loss: Loss, count: u64, field: &Field, definition: &Definition) -> Option<Finding> {
    let name = &field.name;
    let values = if count == 1 { "1 value".to_owned() } else { format!("{count} values") };
    let (kind, what) = match (loss, field.meaning()) {
        (Loss::TooLong, Meaning::Keyword(Keyword { ignore_above: Some(limit), .. })) => (
            FindingKind::LongValues,
            format!(
                "leaves out {values} of over {limit} characters (ignore_above), which exact matches, sorts and aggregations on it miss"
            ),
        ),
        (Loss::SubMillisecond, Meaning::Date(..)) => (
            FindingKind::SubMillisecond,
            format!(
                "has {values} with fractions of a millisecond, which only _source keeps: times within one millisecond tie in sorts and ranges"
            ),
        ),
        (Loss::SmallTimestamp, Meaning::Date(..)) => (
            FindingKind::SmallTimestamps,
            format!(
                "is a date, and takes {values} of a few digits as milliseconds, so as times around 1970; seconds need the format epoch_second"
            ),
        ),
        (Loss::BlankBoolean, Meaning::Boolean) => (
            FindingKind::BlankBooleans,
            format!("is a boolean, and takes {values} of \"\" as false; null would be no value"),
        ),
        _ => return None,
    };
    let remedy = match loss {
        Loss::TooLong => with_longer_values(field, definition),
        Loss::SmallTimestamp => in_seconds(field, definition),
        Loss::SubMillisecond => with_option("to tell them apart", field, definition, "type", "date_nanos"),
        Loss::BlankBoolean => None,
    };
    let remedies = remedy.into_iter().collect();
    Some(Finding { field: name.clone(), kind, message: format!("the field {name:?} {what}"), remedies })
}

fn in_seconds(field: &Field, definition: &Definition) -> Option<Remedy> {
    let format = field.options.get("format").and_then(Value::as_str).unwrap_or(DateFormat::DEFAULT);
    let format = format.replace("epoch_millis", "epoch_second");
    with_option("to read them as seconds", field, definition, "format", format)
}

fn with_longer_values(field: &Field, definition: &Definition) -> Option<Remedy> {
    let Meaning::Keyword(keyword) = field.meaning() else { return None };
    keyword.ignore_above.filter(|&limit| limit < SAFE_IGNORE_ABOVE)?;
    let purpose = format!("to take up to {SAFE_IGNORE_ABOVE} characters");
    with_option(&purpose, field, definition, "ignore_above", SAFE_IGNORE_ABOVE)
}

/// A reindex replaces a field together with its options and multi-fields, so a change of one restates them all.
fn with_option(
    purpose: &str,
    field: &Field,
    definition: &Definition,
    option: &str,
    value: impl Into<Value>,
) -> Option<Remedy> {
    let (mappings, path) = (definition.mappings(), &field.source_path);
    let mut mapping = path.split('.').fold(&mappings, |object, key| &object["properties"][key]).clone();
    let own = match field.name.strip_prefix(path)?.strip_prefix('.') {
        Some(key) => mapping.get_mut("fields")?.get_mut(key)?,
        None => &mut mapping,
    };
    own.as_object_mut()?.insert(option.to_owned(), value.into());
    Some(Remedy::new(purpose, path, mapping))
}
