//! The spelling of an instant, found by laying its parts over a text that spells it.
//!
//! That needs no knowledge of the format that read it, and whatever it cannot explain simply stays in the source.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::{print_integer, print_padded};

const MONTHS: &[u8; 36] = b"JanFebMarAprMayJunJulAugSepOctNovDec";
/// In the order in which they are tried: year, month, its name, day, hour, minute and second.
const PARTS: &str = "YMbDhms";
/// The seconds since 1970.
const EPOCH: char = 'E';
const SEPARATORS: &[u8] = b"-/:.,_ T";
/// No date is longer, with its offset.
const LONGEST: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Clock {
    /// Parts, separators, and digits, each of which stands for that many of the second's fraction.
    pub pattern: String,
    /// How far the clock is ahead of UTC.
    pub offset_minutes: i32,
    /// Whether the column counts nanoseconds, and not milliseconds.
    pub in_nanos: bool,
}

/// An instant on one clock.
struct Reading {
    instant: Timestamp,
    local: DateTime,
}

impl Clock {
    /// The clock that prints the most of the start of `text`, if that is at least a day.
    pub fn of(text: &[u8], count: i64, in_nanos: bool) -> Option<Self> {
        let text = text[..text.len().min(LONGEST)].split(|&byte| byte == b'"').next()?;
        let mut clock =
            Self { pattern: String::new(), offset_minutes: offset_at_end(text).unwrap_or(0), in_nanos };
        let reading = clock.read(count)?;
        clock.pattern =
            reading.pattern_of(text).or_else(|| reading.starts(text, EPOCH).map(|_| EPOCH.into()))?;
        Some(clock)
    }

    pub(super) fn print(&self, count: i64, out: &mut Vec<u8>) -> Option<()> {
        let reading = self.read(count)?;
        self.pattern.bytes().for_each(|letter| reading.print(letter, out));
        Some(())
    }

    fn read(&self, count: i64) -> Option<Reading> {
        let instant = if self.in_nanos {
            Timestamp::from_nanosecond(count.into())
        } else {
            Timestamp::from_millisecond(count)
        };
        let (instant, offset) =
            (instant.ok()?, Offset::from_seconds(self.offset_minutes.checked_mul(60)?).ok()?);
        Some(Reading { instant, local: offset.to_datetime(instant) })
    }
}

impl Reading {
    #[inline(always)]
    fn print(&self, letter: u8, out: &mut Vec<u8>) {
        let (local, mut two_digits) =
            (self.local, |number: i8| out.extend([b'0' + number as u8 / 10, b'0' + number as u8 % 10]));
        match letter {
            b'M' => two_digits(local.month()),
            b'D' => two_digits(local.day()),
            b'h' => two_digits(local.hour()),
            b'm' => two_digits(local.minute()),
            b's' => two_digits(local.second()),
            b'Y' => print_padded(local.year().unsigned_abs().into(), 4, out),
            b'b' => out.extend_from_slice(&MONTHS[3 * (local.month() as usize - 1)..][..3]),
            b'E' => print_integer(self.instant.as_second(), out),
            b'1'..=b'9' => {
                let leading = local.subsec_nanosecond().unsigned_abs() / 10u32.pow((b'9' - letter).into());
                print_padded(leading.into(), (letter - b'0').into(), out);
            }
            separator => out.push(separator),
        }
    }

    /// What follows in a text that starts with this part.
    fn starts<'t>(&self, text: &'t [u8], part: char) -> Option<&'t [u8]> {
        let mut printed = Vec::new();
        self.print(part as u8, &mut printed);
        text.strip_prefix(&printed[..])
    }

    fn pattern_of(&self, mut text: &[u8]) -> Option<String> {
        let mut pattern = String::new();
        while let Some(&first) = text.first() {
            let is_fraction = pattern.ends_with("s.") || pattern.ends_with("s,");
            let parts =
                if is_fraction { "987654321" } else { PARTS }.chars().filter(|&part| !pattern.contains(part));
            let mut next = parts.chain(SEPARATORS.contains(&first).then_some(first.into()));
            let Some((part, rest)) = next.find_map(|part| Some((part, self.starts(text, part)?))) else {
                break;
            };
            pattern.push(part);
            text = rest;
        }
        let has_day = pattern.contains('Y') && pattern.contains(['M', 'b']) && pattern.contains('D');
        has_day.then(|| pattern.trim_end_matches(|last| SEPARATORS.contains(&(last as u8))).to_owned())
    }
}

/// The minutes of a `+05:30` or `-0800` that follows a time.
fn offset_at_end(text: &[u8]) -> Option<i32> {
    /// A day and an hour.
    const SHORTEST_TIME: usize = 11;
    let (sign, digits) = match *text.get(SHORTEST_TIME..)? {
        [.., sign @ (b'+' | b'-'), a, b, b':', c, d] | [.., sign @ (b'+' | b'-'), a, b, c, d] => {
            (sign, [a, b, c, d])
        }
        _ => return None,
    };
    let number: i32 = str::from_utf8(&digits).ok()?.parse().ok()?;
    Some((number / 100 * 60 + number % 100) * if sign == b'-' { -1 } else { 1 })
}
