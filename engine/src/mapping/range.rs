//! The bounds of a term or range query as the sort keys that a field stores.

use std::ops::Bound;

use super::date::{DateContext, DateFormat};
use super::field::{Field, FieldKind};
use super::number::boolean_key;
use crate::codec::number::from_signed;
use crate::error::{Error, Result};

impl Field {
    /// The inclusive keys that a range selects, `None` if there are none. A term is the range from a
    /// value to itself. A bound is a JSON value's text without quotes.
    pub fn key_range(
        &self,
        lower: Bound<&str>,
        upper: Bound<&str>,
        dates: &DateContext,
    ) -> Result<Option<(u64, u64)>> {
        let keys = match &self.kind {
            FieldKind::Number(number) => number.keys_between(lower, upper).map(Some),
            FieldKind::Boolean => between(lower, upper, |text, _| boolean_key(text)),
            FieldKind::Date(format) => between(lower, upper, |text, up| date_key(format, dates, text, up)),
            FieldKind::Text(_) | FieldKind::Keyword(_) => Err(Error::argument("it holds no numbers")),
        };
        Ok(keys.map_err(|error| error.within(self))?.filter(|(first, last)| first <= last))
    }
}

fn date_key(format: &DateFormat, dates: &DateContext, text: &str, round_up: bool) -> Result<u64> {
    dates
        .format
        .as_ref()
        .unwrap_or(format)
        .parse_math(text, dates.now, &dates.zone, round_up)
        .map(from_signed)
}

/// A bound may stand for a span, such as a day: `key` gives its first key or, rounding up, its last.
fn between(
    lower: Bound<&str>,
    upper: Bound<&str>,
    key: impl Fn(&str, bool) -> Result<u64>,
) -> Result<Option<(u64, u64)>> {
    let first = match lower {
        Bound::Included(text) => Some(key(text, false)?),
        Bound::Excluded(text) => key(text, true)?.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let last = match upper {
        Bound::Included(text) => Some(key(text, true)?),
        Bound::Excluded(text) => key(text, false)?.checked_sub(1),
        Bound::Unbounded => Some(u64::MAX),
    };
    Ok(first.zip(last))
}
