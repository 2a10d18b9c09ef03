//! Values of number and date fields: those that mean another time than they seem to, and other spellings of
//! those that the field cannot read.

use std::ops::Bound;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::doubt::{DoubtKind, Severity};
use super::values::{Subject, Verdict, range_spelling, text_of};
use crate::mapping::{DateFormat, Field, Meaning};
use crate::query::string::{Leaf, escaped};

/// As milliseconds, every date written as `20240401` or in seconds is before this, in 1973.
const IMPLAUSIBLE_MILLIS: i64 = 100_000_000_000;

/// A single value is the range from itself to itself.
fn bounds(leaf: &Leaf) -> Option<(Bound<String>, Bound<String>)> {
    match leaf {
        Leaf::Words(text) | Leaf::Phrase(text, _) => {
            Some((Bound::Included(text.clone()), Bound::Included(text.clone())))
        }
        Leaf::Range(lower, upper) => Some((lower.clone(), upper.clone())),
        _ => None,
    }
}

/// The leaf in Lucene's syntax, with each bound that `respell` has another spelling for replaced.
fn respelt(leaf: &Leaf, respell: impl Fn(&str) -> Option<String>) -> Option<String> {
    let (lower, upper) = bounds(leaf)?;
    let replace =
        |bound: &Bound<String>| bound.as_ref().map(|text| respell(text).unwrap_or_else(|| text.clone()));
    match (replace(&lower), replace(&upper)) {
        (new_lower, new_upper) if new_lower == lower && new_upper == upper => None,
        (Bound::Included(first), Bound::Included(last)) if first == last => Some(escaped(&first)),
        (lower, upper) => Some(range_spelling(&lower, &upper)),
    }
}

pub(super) fn check_date(subject: &Subject, field: &Field, format: &DateFormat) -> Option<Verdict> {
    let (lower, upper) = bounds(subject.leaf)?;
    partial_date(subject, format, &lower, &upper)
        .or_else(|| count_of_millis(subject, field, format, &lower, &upper))
}

/// `>2024-03` takes the 2nd of March. The ends that want a month's first day, `>=` and `<`, are right as they are.
fn partial_date(
    subject: &Subject,
    format: &DateFormat,
    lower: &Bound<String>,
    upper: &Bound<String>,
) -> Option<Verdict> {
    let widened = |bound: &Bound<String>, wants_last_day: bool| {
        let text = text_of(bound).filter(|_| wants_last_day)?;
        last_day(format, text).map(|day| (text.to_owned(), bound.as_ref().map(|_| day)))
    };
    let new_lower = widened(lower, matches!(lower, Bound::Excluded(_)));
    let new_upper = widened(upper, matches!(upper, Bound::Included(_)));
    let (partial, _) = new_lower.as_ref().or(new_upper.as_ref())?;
    let whole = if partial.len() == 4 { "year" } else { "month" };
    let problem = format!("{partial} stands for the first day of that {whole}, and not for all of it");
    let verdict = subject.verdict(DoubtKind::PartialDate, Severity::Warning, &problem);
    let or_old = |new: Option<(String, Bound<String>)>, old: &Bound<String>| {
        new.map_or_else(|| old.clone(), |(_, new)| new)
    };
    let range = range_spelling(&or_old(new_lower, lower), &or_old(new_upper, upper));
    Some(verdict.advising("name the day as well").settled_by(Some(range)))
}

/// The last day of a year or month that is written without its day, in a spelling that the field reads.
fn last_day(format: &DateFormat, text: &str) -> Option<String> {
    let lengths: Vec<_> =
        text.split(['-', '/', '.']).map(|part| part.parse::<u16>().map_or(0, |_| part.len())).collect();
    let rounding = match lengths[..] {
        [4] => "/y",
        [4, 1 | 2] | [1 | 2, 4] => "/M",
        _ => return None,
    };
    let utc = &TimeZone::UTC;
    let is_as_exact_as_the_field = format.format(format.parse(text, utc, false).ok()?, utc) == text;
    let end = format
        .parse_math(&format!("{text}||{rounding}"), 0, utc, true)
        .ok()
        .filter(|_| !is_as_exact_as_the_field)?;
    let day = DateFormat::new("strict_date").ok()?.format(end, utc);
    Some(if format.parse(&day, utc, false).is_ok() { day } else { format.format(end, utc) })
}

/// `>20240401` and `>1709287200` are both in January 1970. A program that sends a number means it.
fn count_of_millis(
    subject: &Subject,
    field: &Field,
    format: &DateFormat,
    lower: &Bound<String>,
    upper: &Bound<String>,
) -> Option<Verdict> {
    let is_implausible = |text: &&str| {
        let millis =
            text.parse::<i64>().ok().filter(|millis| (10_000_000..IMPLAUSIBLE_MILLIS).contains(millis));
        millis.is_some() && format.parse(text, &TimeZone::UTC, false).ok() == millis
    };
    let number = text_of(lower)
        .into_iter()
        .chain(text_of(upper))
        .find(is_implausible)
        .filter(|_| subject.spelling.is_some())?;
    let problem = format!("the {field} reads {number} as milliseconds since 1970, which is before 1974");
    let meant = |text: &str| match Some(text).filter(is_implausible)? {
        day if day.len() == 8 => Date::strptime("%Y%m%d", day).ok().map(|day| day.to_string()),
        seconds => Some(format!("{seconds}000")),
    };
    Some(
        subject
            .verdict(DoubtKind::PartialDate, Severity::Warning, &problem)
            .settled_by(respelt(subject.leaf, meant)),
    )
}

/// Adds to the verdict on an unreadable leaf how this field's values are written.
pub(super) fn respell(verdict: Verdict, field: &Field, leaf: &Leaf) -> Verdict {
    match (field.meaning(), leaf) {
        (Meaning::Date(format, _), _) => {
            let example = format.format(1_711_965_600_000, &TimeZone::UTC);
            let value = match leaf {
                Leaf::Prefix(start) => Some(escaped(start.trim_end_matches(['-', 'T']))),
                _ => respelt(leaf, other_date),
            };
            verdict.advising(format!("this field's dates are like {example}, or now-7d")).settled_by(value)
        }
        (Meaning::Number(_), Leaf::Words(text)) => verdict.settled_by(number_range(text)),
        (Meaning::Boolean, _) => verdict
            .advising("write true or false")
            .settled_by(respelt(leaf, |text| Some(text.to_lowercase()))),
        _ => verdict,
    }
}

/// Only spellings with one reading: `01/04/2024` has two.
fn other_date(text: &str) -> Option<String> {
    match text.to_lowercase().as_str() {
        "today" => return Some("now/d".to_owned()),
        "yesterday" => return Some("now-1d/d".to_owned()),
        "tomorrow" => return Some("now+1d/d".to_owned()),
        _ => {}
    }
    let (day, time) = text.split_once([' ', 'T']).map_or((text, None), |(day, time)| (day, Some(time)));
    let readings =
        ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"];
    let mut days = readings
        .iter()
        .filter_map(|pattern| Date::strptime(pattern, day).ok())
        .filter(|day| day.year() > 999);
    let day = days.next().filter(|first| days.all(|other| other == *first))?;
    Some(time.map_or_else(|| day.to_string(), |time| format!("{day}T{time}")))
}

/// `5xx`, `10..20` and `10-20` as ranges.
fn number_range(text: &str) -> Option<String> {
    let (first, last) = match text.split_once("..").or_else(|| text.split_once('-')) {
        Some((first, last)) => (first.to_owned(), last.to_owned()),
        None => (text.replace(['x', 'X'], "0"), text.replace(['x', 'X'], "9")),
    };
    let is_range = first.parse::<f64>().ok()? < last.parse::<f64>().ok()?;
    is_range.then(|| range_spelling(&Bound::Included(first), &Bound::Included(last)))
}
