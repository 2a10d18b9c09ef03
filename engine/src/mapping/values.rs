//! What documents give to the indexer: each JSON value as its field's type stores it.

use jiff::tz::TimeZone;

use super::field::{Field, FieldId, FieldKind, KeywordField, Origin};
use super::number::boolean_key;
use super::scan::{Scalar, ScalarKind};
use crate::codec::number::from_signed;
use crate::error::{Error, Result};
use crate::json::brief;

/// Lucene's limit on a term.
const MAX_KEYWORD_BYTES: usize = 32_766;

/// The values of many documents, in order.
#[derive(Debug, Default)]
pub(crate) struct Values {
    /// All strings, unescaped, end to end.
    pub text: String,
    pub entries: Vec<(FieldId, FieldValue)>,
    /// Those of the last document only.
    pub(super) losses: Vec<(FieldId, Loss)>,
}

/// How a field took a value otherwise than it may have been meant.
#[derive(Clone, Copy, Debug)]
pub(super) enum Loss {
    TooLong,
    SubMillisecond,
    SmallTimestamp,
    BlankBoolean,
}

impl Loss {
    pub const ALL: [Self; 4] =
        [Self::TooLong, Self::SubMillisecond, Self::SmallTimestamp, Self::BlankBoolean];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FieldValue {
    /// A range of [`Values::text`]. A keyword is already normalized.
    Text { from: u32, to: u32 },
    /// A key, of the kind that the field has once its document is parsed.
    Number(u64),
}

/// Where a value's text already is in [`Values::text`], for the next field that takes the value.
pub(super) type Stored = Option<(u32, u32)>;

impl Values {
    /// Adds one value of a field.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        field: &Field,
        value: Scalar<'_>,
        refuses_blanks: bool,
        stored: &mut Stored,
    ) -> Result<()> {
        let is_blank = value.text.is_empty()
            && match field.kind {
                FieldKind::Number(_) => field.coerce,
                FieldKind::Date(_) => !refuses_blanks,
                _ => false,
            };
        let pushed = if value.kind == ScalarKind::Null || is_blank {
            let Some(text) = &field.null_value else { return Ok(()) };
            self.convert(field, Scalar { kind: ScalarKind::Null, text }, &mut None)
        } else {
            self.convert(field, value, stored)
        };
        pushed.map_err(|error| refused_by(field, error))
    }

    fn convert(&mut self, field: &Field, value: Scalar<'_>, stored: &mut Stored) -> Result<()> {
        let is_kept = field.indexed || field.doc_values;
        let key = match &field.kind {
            FieldKind::Text(_) | FieldKind::Keyword(_) if !is_kept => return Ok(()),
            FieldKind::Text(_) => return self.text(field.id, value.text, stored),
            FieldKind::Keyword(keyword) => return self.keyword(field.id, keyword, value.text, stored),
            FieldKind::Number(_) if value.kind == ScalarKind::String && !field.coerce => {
                return Err(Error::document(format!(
                    "{:?} is a string, and \"coerce\" is off",
                    brief(&value.text)
                )));
            }
            FieldKind::Number(number) => number.key(value.text, field.coerce)?,
            FieldKind::Boolean => {
                if value.text.is_empty() && field.origin != Origin::Declared {
                    self.losses.push((field.id, Loss::BlankBoolean));
                }
                boolean_key(value.text)?
            }
            FieldKind::Date(format) => {
                let millis = format.parse(value.text, &TimeZone::UTC, false)?;
                self.losses.extend(date_loss(field, value.text, millis).map(|loss| (field.id, loss)));
                from_signed(millis)
            }
        };
        if is_kept {
            self.entries.push((field.id, FieldValue::Number(key)));
        }
        Ok(())
    }

    #[inline]
    fn keyword(
        &mut self,
        id: FieldId,
        keyword: &KeywordField,
        text: &str,
        stored: &mut Stored,
    ) -> Result<()> {
        if keyword.ignore_above.is_some_and(|limit| is_longer(text, limit)) {
            self.losses.push((id, Loss::TooLong));
            return Ok(());
        }
        match &keyword.normalizer {
            Some(normalizer) => self.text(id, within_term_limit(&normalizer.normalize(text))?, &mut None),
            None => self.text(id, within_term_limit(text)?, stored),
        }
    }

    #[inline]
    fn text(&mut self, id: FieldId, text: &str, stored: &mut Stored) -> Result<()> {
        let (from, to) = match *stored {
            Some(range) => range,
            None => {
                let to = u32::try_from(self.text.len() + text.len())
                    .map_err(|_| Error::limit("the indexed text of one batch is past the limit of 4 GiB"))?;
                let from = self.text.len() as u32;
                self.text.push_str(text);
                *stored.insert((from, to))
            }
        };
        self.entries.push((id, FieldValue::Text { from, to }));
        Ok(())
    }
}

#[inline]
fn date_loss(field: &Field, text: &str, millis: i64) -> Option<Loss> {
    /// Seconds since 1970 stay below this for centuries, and as milliseconds it is four months.
    const SMALL_MILLIS: u64 = 10_000_000_000;
    /// Whoever declares a date may mean a few milliseconds, but hardly 20240401 of them.
    const LEAST_DOUBTED: u64 = 10_000_000;
    let least = if field.origin == Origin::Declared { LEAST_DOUBTED } else { 0 };
    let is_read_as_millis = || text.parse().is_ok_and(|number: f64| number.floor() == millis as f64);
    if (least..SMALL_MILLIS).contains(&millis.unsigned_abs()) && is_read_as_millis() {
        return Some(Loss::SmallTimestamp);
    }
    let bytes = text.as_bytes();
    let mark = bytes.iter().rposition(|byte| matches!(byte, b'.' | b','))?;
    let follows_seconds = matches!(bytes[..mark], [.., b':', _, _]);
    let mut finer = bytes[mark + 1..].iter().take_while(|byte| byte.is_ascii_digit()).skip(3);
    (follows_seconds && finer.any(|&digit| digit != b'0')).then_some(Loss::SubMillisecond)
}

#[inline]
fn within_term_limit(term: &str) -> Result<&str> {
    if term.len() > MAX_KEYWORD_BYTES {
        return Err(Error::limit(format!(
            "a value of {} bytes is past the limit of {MAX_KEYWORD_BYTES}",
            term.len()
        ))
        .with_hint("map the field as text, or give it \"ignore_above\""));
    }
    Ok(term)
}

/// Whether the text has more than `limit` UTF-16 units, each of which takes one to three bytes here.
fn is_longer(text: &str, limit: usize) -> bool {
    text.len() > limit && (text.len() / 3 > limit || text.is_ascii() || text.encode_utf16().count() > limit)
}

/// Names the field in the error for one of its values, and says so if the user never chose its type.
#[cold]
pub(super) fn refused_by(field: &Field, error: Error) -> Error {
    let error = error.within(field);
    if field.origin == Origin::Declared {
        return error;
    }
    error.with_hint(format!(
        "the type of {:?} was guessed from its first value; a mapping can set another, such as keyword or text",
        field.name
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn length_shortcuts_agree_with_counting() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let text: String =
                (0..random.usize(..6)).filter_map(|_| random.choice(['a', 'é', '木', '🦀'])).collect();
            let limit = random.usize(..10);
            assert_eq!(is_longer(&text, limit), text.encode_utf16().count() > limit, "{text:?} {limit}");
        }
    }
}
