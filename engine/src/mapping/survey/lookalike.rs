//! Whether the strings of a guessed text field are numbers or dates, and which mapping would read them so.

use serde_json::{Value, json};

use super::finding::{Finding, FindingKind, Remedy};
use super::spellings::{DAY_FIRST, MONTH_FIRST, PLAIN_DAYS, Spellings, may_be_date};
use crate::json::brief;
use crate::mapping::date::DateFormat;
use crate::mapping::dynamic::keyword_multi_field;

/// A field is plain text once its other strings outnumber its numbers and dates by this many.
const PATIENCE: u64 = 16;

/// A tally of one field's strings, none of them empty.
#[derive(Clone)]
pub(super) struct Lookalike {
    strings: u64,
    numbers: u64,
    has_decimals: bool,
    /// Digits that are no quantity, such as a postcode with its leading zero.
    has_codes: bool,
    iso_dates: u64,
    plain: Spellings,
    day_first: Spellings,
    month_first: Spellings,
    /// The first string that is a number or a date, and the first that is neither.
    example: Option<String>,
    misfit: Option<String>,
}

impl Lookalike {
    pub fn new() -> Self {
        Self {
            strings: 0,
            numbers: 0,
            has_decimals: false,
            has_codes: false,
            iso_dates: 0,
            plain: Spellings::of(PLAIN_DAYS),
            day_first: Spellings::of(DAY_FIRST),
            month_first: Spellings::of(MONTH_FIRST),
            example: None,
            misfit: None,
        }
    }

    pub fn add(&mut self, text: &str) {
        self.strings += 1;
        let fits = self.add_number(text) || may_be_date(text) && self.add_date(text);
        let first = if fits { &mut self.example } else { &mut self.misfit };
        first.get_or_insert_with(|| brief(&text));
    }

    /// Whether there is no point in looking at more strings.
    pub fn is_plain_text(&self) -> bool {
        self.has_codes || self.strings > 2 * (self.numbers + self.dates()) + PATIENCE
    }

    fn add_number(&mut self, text: &str) -> bool {
        let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
        let is_whole = digits.iter().all(u8::is_ascii_digit);
        let is_decimal = || text.contains('.') && text.parse().is_ok_and(f64::is_finite);
        if digits.is_empty() || !is_whole && !is_decimal() {
            return false;
        }
        self.numbers += 1;
        self.has_decimals |= !is_whole;
        self.has_codes |= is_whole && (matches!(digits, [b'0', _, ..]) || text.parse::<i64>().is_err());
        true
    }

    fn add_date(&mut self, text: &str) -> bool {
        if self.plain.count > 0 && self.plain.recognize(text) {
            return true;
        }
        if DateFormat::is_full_iso_date(text) {
            self.iso_dates += 1;
            return true;
        }
        let mut orders = [&mut self.day_first, &mut self.month_first];
        let known = orders.each_mut().map(|order| order.recognize(text));
        if known == [false; 2] && self.plain.learn(text) {
            return true;
        }
        let [one, other] = [0, 1].map(|at| known[at] || orders[at].learn(text));
        one || other
    }

    fn dates(&self) -> u64 {
        self.iso_dates + self.plain.count + self.day_first.count.max(self.month_first.count)
    }

    /// `None` unless at least half of the strings are numbers, or dates.
    pub fn finding(&self, field: &str) -> Option<Finding> {
        let (kind, what, count) = if self.numbers > self.dates() {
            (FindingKind::NumbersAsText, "numbers in quotes", self.numbers)
        } else {
            (FindingKind::DatesAsText, "dates", self.dates())
        };
        let example = self.example.as_ref().filter(|_| count * 2 >= self.strings)?;
        let mut message = format!(
            "the field {field:?} is text, though it has {what} such as {example:?}: ranges and sorts compare them as words"
        );
        let mut remedies = Vec::new();
        if count < self.strings {
            message += &match &self.misfit {
                Some(misfit) => format!("; no other type takes {misfit:?}"),
                None => "; no one type reads them all".to_owned(),
            };
        } else if kind == FindingKind::NumbersAsText {
            let name = if self.has_decimals { "double" } else { "long" };
            remedies.push(remedy("to make it a number", field, json!({"type": name})));
        } else {
            remedies = self.date_remedies(field);
        }
        Some(Finding { field: field.to_owned(), kind, message, remedies })
    }

    fn date_remedies(&self, field: &str) -> Vec<Remedy> {
        let with = |purpose, order| {
            remedy(purpose, field, json!({"type": "date", "format": self.plain.format_with(order)}))
        };
        let (days, months) = (&self.day_first, &self.month_first);
        if days.count == months.count && days.count > 0 {
            return vec![
                with("to make it a date, if the day comes first", days),
                with("to make it a date, if the month comes first", months),
            ];
        }
        vec![with("to make it a date", if months.count > days.count { months } else { days })]
    }
}

/// The `.keyword` field stays, for the searches that use it.
fn remedy(purpose: &str, field: &str, mut mapping: Value) -> Remedy {
    mapping["fields"] = json!({"keyword": keyword_multi_field()});
    Remedy::new(purpose, field, mapping)
}
