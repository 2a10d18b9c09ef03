//! Numbers as tables spell them, rewritten as JSON spells them. The digits are never touched.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use crate::options::DecimalMark;

/// What a spelling says about its column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traits {
    /// It has decimals or a signed exponent, as no code has.
    pub decimal: bool,
    /// It begins with a minus sign, as no code does.
    pub negative: bool,
    /// `00501`, or a whole number too long for 64 bits: the column is one of codes.
    pub code: bool,
    /// `12E3`, `+4930123`, `555 123`, `(12)`: a number among numbers, but a code among codes.
    pub doubtful: bool,
    /// It has marks between its thousands.
    pub grouped: bool,
    /// It is read in a way that the user should hear of.
    pub notable: bool,
}

/// Replaces `out` with the number in JSON, if `cell` is one.
pub fn parse(cell: &str, mark: DecimalMark, out: &mut String) -> Option<Traits> {
    out.clear();
    let mut traits = Traits::default();
    let text = to_ascii(cell)?;
    let unsigned = sign(&text, &mut traits, out);
    let (mantissa, exponent) = split(unsigned, ['e', 'E']);
    let (point, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = split(mantissa, [point, point]);
    if whole.is_empty() && fraction.is_none_or(str::is_empty) {
        return None;
    }
    push_whole(whole, thousands, &mut traits, out)?;
    match fraction {
        Some("") => traits.doubtful = true,
        Some(digits) if is_digits(digits) => {
            out.extend([".", digits]);
            traits.decimal = true;
            traits.notable |= mark == DecimalMark::Comma;
        }
        Some(_) => return None,
        None => {}
    }
    if let Some(exponent) = exponent {
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        traits.decimal |= digits.len() < exponent.len();
        traits.doubtful |= !traits.decimal;
        out.push_str(&unsigned[mantissa.len()..]);
        return (is_digits(digits) && out.parse().is_ok_and(f64::is_finite)).then_some(traits);
    }
    /// Every number of fewer characters fits.
    const LONG_DIGITS: usize = 19;
    if out.len() >= LONG_DIGITS {
        let fits =
            if traits.decimal { out.parse().is_ok_and(f64::is_finite) } else { out.parse::<i64>().is_ok() };
        traits.code |= !fits;
    }
    Some(traits)
}

fn split(text: &str, marks: [char; 2]) -> (&str, Option<&str>) {
    text.split_once(marks).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Typographic and full-width forms as ASCII; every mark that can only part thousands becomes `'`.
fn to_ascii(cell: &str) -> Option<Cow<'_, str>> {
    if cell.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'+'..=b'.' | b'e' | b'E' | b' ' | b'\''..=b')'))
    {
        return Some(Cow::Borrowed(cell));
    }
    let plain = |c: char| match c {
        '0'..='9' | '+'..='.' | 'e' | 'E' | ' ' | '\''..=')' => Some(c),
        '０'..='９' | '＋'..='．' => char::from_u32(u32::from(c) + u32::from('0') - u32::from('０')),
        '−' => Some('-'),
        '\u{a0}' | '\u{2009}' | '\u{202f}' | '’' => Some('\''),
        _ => None,
    };
    cell.chars().map(plain).collect()
}

/// Writes the sign, and returns the rest.
fn sign<'a>(text: &'a str, traits: &mut Traits, out: &mut String) -> &'a str {
    let accounting =
        || text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(text.strip_suffix('-'));
    if let Some(rest) = text.strip_prefix('-') {
        traits.negative = true;
        out.push('-');
        rest
    } else if let Some(rest) = accounting() {
        (traits.doubtful, traits.notable) = (true, true);
        out.push('-');
        rest
    } else {
        traits.doubtful = text.starts_with('+');
        text.strip_prefix('+').unwrap_or(text)
    }
}

fn push_whole(whole: &str, thousands: char, traits: &mut Traits, out: &mut String) -> Option<()> {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        let digits = whole.trim_start_matches('0');
        traits.code = whole.len() > 1 && digits.len() < whole.len();
        out.push_str(if digits.is_empty() { "0" } else { digits });
        return Some(());
    };
    let groups: Vec<_> = whole.split(mark).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    // India writes 12,34,567.
    let is_even = |size| middle.iter().all(|group| group.len() == size);
    let is_grouped = [thousands, ' ', '\''].contains(&mark)
        && groups.iter().all(|group| is_digits(group))
        && (first.len() <= 3 && is_even(3) || mark == ',' && first.len() <= 2 && is_even(2))
        && last.len() == 3
        && !first.starts_with('0')
        && whole.parse::<Ipv4Addr>().is_err();
    (traits.grouped, traits.notable) = (true, true);
    traits.doubtful |= mark == ' ';
    is_grouped.then(|| out.extend(groups))
}

#[cfg(test)]
mod tests {
    use super::*;
    use DecimalMark::{Comma, Point};

    fn read(cell: &str, mark: DecimalMark) -> Option<String> {
        let mut out = String::new();
        parse(cell, mark, &mut out).map(|_| out)
    }

    #[test]
    fn spellings_become_json_with_the_same_digits() {
        for (cell, mark, json) in [
            ("1.10", Point, "1.10"),
            (".097", Point, "0.097"),
            ("-.5", Point, "-0.5"),
            ("9.78e+12", Point, "9.78e+12"),
            ("1,234.5", Point, "1234.5"),
            ("12,34,567", Point, "1234567"),
            ("1.234,5", Comma, "1234.5"),
            ("1\u{a0}234,5", Comma, "1234.5"),
            ("1'234.5", Point, "1234.5"),
            ("−0.5", Point, "-0.5"),
            ("(12.50)", Point, "-12.50"),
            ("12.5-", Point, "-12.5"),
            ("１２．５", Point, "12.5"),
        ] {
            assert_eq!(read(cell, mark).as_deref(), Some(json), "{cell}");
        }
    }

    #[test]
    fn near_misses_are_not_numbers() {
        for cell in
            ["", ".", "-", "e5", "1e", "1e999", "1.2.3", "1,23,4", "NaN", "inf", "1-2", "192.168.100.200"]
        {
            assert_eq!((read(cell, Point), read(cell, Comma)), (None, None), "{cell}");
        }
    }

    #[test]
    fn whatever_is_accepted_is_a_json_number() {
        let mut random = fastrand::Rng::with_seed(2);
        let pieces = ["0", "1", "234", ".", ",", "-", "+", "e", " ", "(", ")", "'", "５", "−"];
        for _ in 0..50_000 {
            let cell: String = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for json in [read(&cell, Point), read(&cell, Comma)].into_iter().flatten() {
                assert!(serde_json::from_str::<f64>(&json).is_ok(), "{cell} gave {json}");
            }
        }
    }
}
