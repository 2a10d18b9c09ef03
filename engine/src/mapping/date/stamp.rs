//! The spelling of nearly every log's times, such as `2031-04-05T06:07:08.090Z`, read without following a pattern.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::clock::{Instant, from_local};
use super::parse::number;

/// A 0 stands for any digit.
const SHAPE: &[u8; 19] = b"0000-00-00T00:00:00";
const MAX_FRACTION_DIGITS: usize = 9;

/// `None` leaves the text to the pattern, which may still read it.
pub(super) fn parse(text: &str) -> Option<Instant> {
    let (stamp, rest) = text.as_bytes().strip_suffix(b"Z")?.split_first_chunk::<{ SHAPE.len() }>()?;
    let fits =
        |(&byte, &wanted): (&u8, &u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    if !stamp.iter().zip(SHAPE).all(fits) {
        return None;
    }
    let two = |at: usize| number(&stamp[at..at + 2]) as i8;
    let (year, nanos) = (number(&stamp[..4]) as i16, nanoseconds(rest)?);
    let local = DateTime::new(year, two(5), two(8), two(11), two(14), two(17), nanos).ok()?;
    Some(Instant { millis: from_local(local, &TimeZone::UTC, None), ..Instant::at_nanos(nanos.into()) })
}

fn nanoseconds(fraction: &[u8]) -> Option<i32> {
    match fraction {
        [] => Some(0),
        [b'.', digits @ ..]
            if (1..=MAX_FRACTION_DIGITS).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) =>
        {
            Some(number(digits) * 10i32.pow((MAX_FRACTION_DIGITS - digits.len()) as u32))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::{named, parse::pattern, time_zone};
    use super::*;

    #[test]
    fn a_stamp_reads_as_it_does_by_its_pattern() {
        let (mut random, zone, mut read) =
            (fastrand::Rng::with_seed(3), time_zone("Asia/Kolkata").unwrap(), 0);
        for name in
            named::FORMATS.iter().flat_map(|format| [format.0.to_owned(), format!("strict_{}", format.0)])
        {
            let Some(items) = named::compile(&name).ok().filter(|_| named::reads_stamps(&name)) else {
                continue;
            };
            for _ in 0..1000 {
                let [month, day, hour, minute, second] = [14, 33, 25, 61, 61].map(|end| random.u8(..end));
                let fraction = &".0123456789"[..random.usize(..12)];
                let year = random.u16(..10_000);
                let text =
                    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}Z");
                if let Some(instant) = parse(&text) {
                    assert_eq!(Some(instant), pattern(&items, &text, &zone, false), "{name} {text}");
                    read += 1;
                }
            }
        }
        assert!(read > 1000);
    }
}
