//! The `format` of numbers: the usual part of Java's `DecimalFormat`, as in `#,##0.00 €`.

use crate::error::{Error, Result};
use crate::json::brief;

/// A pattern is repeated in every bucket.
const MAX_PATTERN_BYTES: usize = 128;

#[derive(Clone, Debug, Default)]
pub(crate) struct Decimal {
    prefix: String,
    suffix: String,
    least_whole: usize,
    least_fraction: usize,
    most_fraction: usize,
    /// How many digits lie between commas; 0 for no commas.
    group: usize,
    is_percent: bool,
}

impl Decimal {
    pub(super) fn parse(pattern: &str) -> Result<Self> {
        let refusal = || {
            Error::unsupported(format!("the number \"format\" {:?} is not supported", brief(&pattern)))
                .with_hint("use 0, #, a comma and a point, with any text around them, as in \"#,##0.00\"")
        };
        let (mut this, mut digits, mut is_quoted) = (Self::default(), String::new(), false);
        for letter in pattern.chars() {
            match letter {
                '\'' => is_quoted = !is_quoted,
                '0' | '#' | ',' | '.' if !is_quoted && this.suffix.is_empty() => digits.push(letter),
                '0' | '#' | ';' | '‰' | '¤' if !is_quoted => return Err(refusal()),
                _ => {
                    this.is_percent |= letter == '%' && !is_quoted;
                    if digits.is_empty() { &mut this.prefix } else { &mut this.suffix }.push(letter);
                }
            }
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let is_plain = digits.contains(['0', '#']) && !fraction.contains([',', '.']);
        if !is_plain || is_quoted || pattern.contains("''") || pattern.len() > MAX_PATTERN_BYTES {
            return Err(refusal());
        }
        this.least_whole = whole.matches('0').count().max((!digits.contains('0')).into());
        (this.least_fraction, this.most_fraction) = (fraction.matches('0').count(), fraction.len());
        this.group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len());
        Ok(this)
    }

    pub fn print(&self, number: f64) -> String {
        let size = number.abs() * if self.is_percent { 100.0 } else { 1.0 };
        let sign = if number < 0.0 { "-" } else { "" };
        let digits = if size.is_finite() { self.digits(size) } else { "∞".into() };
        format!("{sign}{}{digits}{}", self.prefix, self.suffix)
    }

    fn digits(&self, size: f64) -> String {
        let shortest = size.to_string();
        let fits = shortest.split_once('.').is_none_or(|(_, fraction)| fraction.len() <= self.most_fraction);
        let rounded = if fits { shortest } else { format!("{size:.*}", self.most_fraction) };
        let (whole, fraction) = rounded.split_once('.').unwrap_or((&rounded, ""));
        let whole = format!("{:0>1$}", whole.trim_start_matches('0'), self.least_whole);
        let fraction = format!("{:0<1$}", fraction.trim_end_matches('0'), self.least_fraction);
        let mut text = String::new();
        for (place, digit) in whole.chars().enumerate() {
            if place > 0 && (whole.len() - place).is_multiple_of(self.group) {
                text.push(',');
            }
            text.push(digit);
        }
        if fraction.is_empty() { text } else { format!("{text}.{fraction}") }
    }
}
