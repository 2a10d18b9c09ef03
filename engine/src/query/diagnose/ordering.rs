//! Ranges over text. A text field compares each word alone, and a keyword field compares characters, by
//! which "100" comes before "9".

use std::cmp::Ordering;
use std::ops::Bound;

use super::Examiner;
use super::doubt::{DoubtKind, Severity};
use super::values::{Subject, Verdict, keyword_twin, range_spelling, text_of};
use crate::error::Result;
use crate::json::{brief, finite};
use crate::mapping::Field;

/// What the bounds look like.
#[derive(Clone, Copy, PartialEq)]
enum Meant {
    Numbers,
    /// Year first, with hyphens. Their characters sort as they do.
    IsoDates,
    OtherDates,
    Text,
}

pub(super) fn check(
    examiner: Examiner,
    subject: &Subject,
    lower: &Bound<String>,
    upper: &Bound<String>,
) -> Result<Option<Verdict>> {
    let Some(bound) = text_of(lower).or(text_of(upper)) else { return Ok(None) };
    let meant = Meant::by(bound);
    let verdict = |problem: &str| subject.verdict(DoubtKind::TextualRange, Severity::Warning, problem);
    let Some(field) = subject.named_field() else {
        let has_text = subject.fields.iter().any(|field| field.is_text());
        let problem = "the range has no field, so it also compares the words of every text field";
        return Ok(has_text.then(|| verdict(problem).advising("name the field, as in price:>10")));
    };
    if field.is_keyword() {
        let problem = misordering(examiner, field, meant, lower, upper)?;
        return Ok(problem.map(|problem| verdict(&problem).advising(meant.advice(examiner, field))));
    }
    let verdict = verdict(&format!(
        "{:?} is a text field, so the range compares each of its words as text",
        field.name
    ));
    Ok(Some(match keyword_twin(examiner, field) {
        Some(twin) if misordering(examiner, twin, meant, lower, upper)?.is_none() => {
            verdict.moved_to(twin, Some(range_spelling(lower, upper)))
        }
        _ => verdict.advising(meant.advice(examiner, field)),
    }))
}

/// Why comparing this keyword field's characters gives another answer than was meant, if it does.
fn misordering(
    examiner: Examiner,
    field: &Field,
    meant: Meant,
    lower: &Bound<String>,
    upper: &Bound<String>,
) -> Result<Option<String>> {
    let problem = format!("{:?} is a keyword field, so the range compares characters", field.name);
    let terms = match (meant, examiner.vocabulary) {
        (Meant::Text, _) | (Meant::IsoDates, None) => return Ok(None),
        (Meant::OtherDates, _) | (Meant::Numbers, None) => return Ok(Some(problem)),
        (Meant::Numbers | Meant::IsoDates, Some(terms)) => terms,
    };
    let is_misplaced = |term: &str| {
        let by_characters = is_within(lower, upper, |bound| Some(term.cmp(bound)));
        by_characters != is_within(lower, upper, |bound| meant.compare(term, bound))
            || (meant == Meant::IsoDates && Meant::by(term) == Meant::OtherDates)
    };
    let example = terms.find(field, &is_misplaced)?;
    Ok(example.map(|term| format!("{problem}, and puts {:?} on the wrong side", brief(&term))))
}

/// `compare` orders a value against a bound. A value that it cannot order is in no range.
fn is_within(
    lower: &Bound<String>,
    upper: &Bound<String>,
    compare: impl Fn(&str) -> Option<Ordering>,
) -> bool {
    let admits = |bound: &Bound<String>, inner_side: Ordering| match bound {
        Bound::Included(text) => compare(text).is_some_and(|order| order != inner_side.reverse()),
        Bound::Excluded(text) => compare(text) == Some(inner_side),
        Bound::Unbounded => true,
    };
    admits(lower, Ordering::Greater) && admits(upper, Ordering::Less)
}

impl Meant {
    fn by(text: &str) -> Self {
        let digits_and_marks = || text.split([' ', 'T']).next().unwrap_or_default();
        match text.as_bytes() {
            _ if finite(text).is_some() => Self::Numbers,
            [a, b, c, d, b'-', e, f, ..] if [a, b, c, d, e, f].iter().all(|byte| byte.is_ascii_digit()) => {
                Self::IsoDates
            }
            _ if text == "now" || ["now-", "now+", "now/"].iter().any(|math| text.starts_with(math)) => {
                Self::OtherDates
            }
            _ if is_day_or_month_first(digits_and_marks()) => Self::OtherDates,
            _ => Self::Text,
        }
    }

    /// A bound that stops short of a value's time stands for its whole day or month, as in a date field.
    fn compare(self, value: &str, bound: &str) -> Option<Ordering> {
        let date_bytes = |text: &str| {
            text.bytes()
                .take(bound.len())
                .map(|byte| if byte == b' ' { b'T' } else { byte })
                .collect::<Vec<_>>()
        };
        match self {
            Self::Numbers => finite(value)?.partial_cmp(&finite(bound)?),
            Self::IsoDates => (Self::by(value) == self).then(|| date_bytes(value).cmp(&date_bytes(bound))),
            Self::OtherDates | Self::Text => Some(value.cmp(bound)),
        }
    }

    fn advice(self, examiner: Examiner, field: &Field) -> String {
        let (values, mapping) = match self {
            Self::Numbers => ("numbers", serde_json::json!({"type": "double"})),
            Self::IsoDates | Self::OtherDates => {
                let format = "strict_date_optional_time||yyyy-MM-dd HH:mm[:ss]";
                (
                    "dates (with a format that fits them)",
                    serde_json::json!({"type": "date", "format": format}),
                )
            }
            Self::Text => ("whole values", serde_json::json!({"type": "keyword"})),
        };
        let body = serde_json::json!({"mappings": {"properties": {&field.source_path: mapping}}});
        format!(
            "to compare {values}, give the field that type: shardwell reindex {} --body FILE, where FILE holds {body}",
            examiner.index
        )
    }
}

/// `01.04.2024`, `4/1/2024`.
fn is_day_or_month_first(text: &str) -> bool {
    let lengths: Vec<_> =
        text.split(['.', '/', '-']).map(|part| part.parse::<u16>().map_or(0, |_| part.len())).collect();
    matches!(lengths[..], [1 | 2, 1 | 2, 4])
}
