//! Learns the date `format` that reads a field's strings. Each pattern is proved on the value that suggests it.

use jiff::tz::TimeZone;

use crate::mapping::date::DateFormat;

/// It comes first in every format, so that queries and replies are in ISO 8601.
const ISO: &str = "strict_date_optional_time";

/// Days that can be read in one way only.
pub(super) const PLAIN_DAYS: &[&str] = &[
    "yyyy-MM-dd",
    "yyyy-M-d",
    "yyyy/M/d",
    "yyyy.MM.dd",
    "d.M.yyyy",
    "d MMM yyyy",
    "d MMMM yyyy",
    "d-MMM-yyyy",
    "d/MMM/yyyy",
    "MMM d yyyy",
    "MMM d, yyyy",
    "MMMM d, yyyy",
    "EEE, d MMM yyyy",
    "EEE MMM d yyyy",
    "EEEE, MMMM d, yyyy",
    "yyyy年M月d日",
];
pub(super) const DAY_FIRST: &[&str] = &["d/M/yyyy", "d-M-yyyy", "d/M/yy"];
pub(super) const MONTH_FIRST: &[&str] = &["M/d/yyyy", "M-d-yyyy", "M/d/yy"];

/// Learning compiles patterns, so a field gets only so many tries.
const MAX_TRIES: u32 = 24;

/// Twice as many fit within the limit on a format's length.
const MAX_PATTERNS: usize = 12;

/// The patterns that some values have needed.
#[derive(Clone)]
pub(super) struct Spellings {
    days: &'static [&'static str],
    learnt: Vec<(String, DateFormat)>,
    tries: u32,
    /// How many values they have read.
    pub count: u64,
}

impl Spellings {
    pub fn of(days: &'static [&'static str]) -> Self {
        Self { days, learnt: Vec::new(), tries: 0, count: 0 }
    }

    /// Counts a value, if a pattern that is known reads it.
    pub fn recognize(&mut self, text: &str) -> bool {
        let is_known = self.learnt.iter().any(|(_, format)| reads(format, text));
        self.count += u64::from(is_known);
        is_known
    }

    /// Counts a value, if a new pattern reads it.
    pub fn learn(&mut self, text: &str) -> bool {
        if self.tries == MAX_TRIES || self.learnt.len() == MAX_PATTERNS {
            return false;
        }
        self.tries += 1;
        let clock = clock_pattern(text);
        let with_clock = self.days.iter().map(|day| format!("{day}{clock}"));
        // `date` and Twitter put the year last.
        let year_last = ["EEE MMM d HH:mm:ss yyyy", "EEE MMM d HH:mm:ss Z yyyy"].map(str::to_owned);
        let found = with_clock.chain(year_last).find_map(|pattern| {
            let format = DateFormat::new(&pattern).ok().filter(|format| reads(format, text))?;
            Some((pattern, format))
        });
        let Some(found) = found else { return false };
        self.learnt.push(found);
        self.count += 1;
        true
    }

    /// The format with these patterns and those of `more`.
    pub fn format_with(&self, more: &Self) -> String {
        let patterns = self.learnt.iter().chain(&more.learnt).map(|(pattern, _)| pattern.as_str());
        [ISO].into_iter().chain(patterns).collect::<Vec<_>>().join("||")
    }
}

/// A quick test that every date passes, and most other text fails.
pub(super) fn may_be_date(text: &str) -> bool {
    (6..=48).contains(&text.len()) && text.bytes().filter(u8::is_ascii_digit).count() >= 4
}

fn reads(format: &DateFormat, text: &str) -> bool {
    format.parse(text, &TimeZone::UTC, false).is_ok()
}

/// The pattern of the time of day that ends the text, with what parts it from the day.
fn clock_pattern(text: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let Some((before, after)) = text.split_once(':') else { return String::new() };
    let day = before.trim_end_matches(is_digit);
    // In a web server's log, the first colon follows the year.
    let (gap, after) = match after.split_once(':') {
        Some((_, after)) if before.len() - day.len() == 4 => (":", after),
        _ if day.ends_with(", ") => (", ", after),
        _ if day.ends_with('T') => ("'T'", after),
        _ => (" ", after),
    };
    let (mut pattern, mut rest) = (":mm".to_owned(), after.trim_start_matches(is_digit));
    if let Some(seconds) = rest.strip_prefix(':') {
        pattern += ":ss";
        rest = seconds.trim_start_matches(is_digit);
    }
    if let Some(fraction) = rest.strip_prefix(['.', ',']) {
        pattern += &rest[..1];
        rest = fraction.trim_start_matches(is_digit);
        pattern += &"S".repeat(fraction.len() - rest.len());
    }
    let mut hour = "H";
    if let Some(after) = [" AM", " PM", " am", " pm"].iter().find_map(|half| rest.strip_prefix(half)) {
        (hour, rest) = ("h", after);
        pattern += " a";
    }
    let zone = rest.trim_start();
    let zone_pattern = match zone {
        "" => "",
        "UTC" => "'UTC'",
        "GMT" => "'GMT'",
        _ if zone.contains(':') => "XXX",
        _ if zone.len() == "+0100".len() => "Z",
        _ => "X",
    };
    format!("{gap}{hour}{pattern}{}{zone_pattern}", &rest[..rest.len() - zone.len()])
}
