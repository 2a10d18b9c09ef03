//! Lengths of time as Elasticsearch writes them.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::json::brief;

/// Reads a whole number with one of the units `d`, `h`, `m`, `s`, `ms`, `micros` and `nanos`. Zero needs
/// no unit.
///
/// ```
/// assert_eq!(shardwell::parse_duration("2m")?.as_secs(), 120);
/// # Ok::<(), shardwell::Error>(())
/// ```
pub fn parse_duration(text: &str) -> Result<Duration> {
    read(text.trim()).ok_or_else(|| {
        Error::syntax(format!("{:?} is not a length of time", brief(&text))).with_hint(
            "write a whole number and a unit, as in 30s; the units are d, h, m, s, ms, micros and nanos",
        )
    })
}

fn read(text: &str) -> Option<Duration> {
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let count: u64 = count.parse().ok()?;
    let seconds = match unit.trim_start().to_ascii_lowercase().as_str() {
        "" if count == 0 => 0,
        "nanos" => return Some(Duration::from_nanos(count)),
        "micros" => return Some(Duration::from_micros(count)),
        "ms" => return Some(Duration::from_millis(count)),
        "s" => 1,
        // A capital M would be a month.
        "m" if unit.ends_with('m') => 60,
        "h" => 3_600,
        "d" => 86_400,
        _ => return None,
    };
    // Anything longer would overflow when it is added to a clock.
    count.checked_mul(seconds).filter(|&seconds| seconds <= u64::MAX / 1000).map(Duration::from_secs)
}
