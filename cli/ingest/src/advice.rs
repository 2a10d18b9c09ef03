//! Advice on a load: what data frames do to the files that they save, and which findings are no news.

use memchr::memmem;
use serde::de::IgnoredAny;
use shardwell::{Finding, FindingKind};

use crate::observer::Notice;
use crate::record::{Origin, Record, Shape, quoted};

/// A warning if a key is a whole number with `.0`. One empty cell makes a whole column of integers decimal.
pub fn on_keys(record: &Record<'_>) -> Option<Notice> {
    let with_whole_number = |key| Some((key, str::strip_suffix(key, ".0")?.parse::<i64>().ok()?));
    let (key, whole) = [record.id, record.routing].into_iter().flatten().find_map(with_whole_number)?;
    let (origin, key, whole) = (record.origin, quoted(key), quoted(&whole.to_string()));
    Some(Notice::warning(format_args!(
        "{origin}: the key {key} is kept as it is written, and differs from {whole}"
    )))
}

/// A hint for a rejected record, if it is invalid JSON in the way that Python writes it.
pub fn on_rejected(origin: &Origin<'_>) -> Option<&'static str> {
    let has = |word: &str| memmem::find(origin.text, word.as_bytes()).is_some();
    let hint = if has("NaN") || has("Infinity") {
        "JSON has no NaN or Infinity; write null in their place"
    } else if origin.text.starts_with(b"{'") {
        "JSON needs double quotes; in Python, write the file with json.dumps"
    } else {
        return None;
    };
    let is_invalid_json = !matches!(origin.shape, Shape::Table | Shape::Line)
        && serde_json::from_slice::<IgnoredAny>(origin.text).is_err();
    is_invalid_json.then_some(hint)
}

/// False for digits as text in a field that gives ids or routing keys: a key is a name, whatever it is made of.
pub fn is_worth_telling(finding: &Finding, key_fields: &[String]) -> bool {
    let is_key = finding.field.eq_ignore_ascii_case("id") || key_fields.contains(&finding.field);
    finding.kind != FindingKind::NumbersAsText || !is_key
}
