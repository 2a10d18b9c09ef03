//! Elasticsearch's built-in date formats, as patterns.

use super::pattern::{self, Dialect, Item};
use crate::error::Result;

const OPTIONAL_TIME: &str = "uuuu[-MM[-dd]]['T'[HH[:mm[:ss[.SSS]]][XXX]]]";

/// Each may have `strict_` in front, which asks for numbers at their full width.
pub(super) const FORMATS: &[(&str, &str)] = &[
    ("date_optional_time", OPTIONAL_TIME),
    ("date_optional_time_nanos", "uuuu[-MM[-dd]]['T'[HH[:mm[:ss[.SSSSSSSSS]]][XXX]]]"),
    ("dateOptionalTime", OPTIONAL_TIME),
    ("iso8601", OPTIONAL_TIME),
    ("rfc3339_lenient", OPTIONAL_TIME),
    ("basic_date", "uuuuMMdd"),
    ("basic_date_time", "uuuuMMdd'T'HHmmss.SSSXXX"),
    ("basic_date_time_no_millis", "uuuuMMdd'T'HHmmssXXX"),
    ("basic_ordinal_date", "uuuuDDD"),
    ("basic_ordinal_date_time", "uuuuDDD'T'HHmmss.SSSXXX"),
    ("basic_ordinal_date_time_no_millis", "uuuuDDD'T'HHmmssXXX"),
    ("basic_time", "HHmmss.SSSXXX"),
    ("basic_time_no_millis", "HHmmssXXX"),
    ("basic_t_time", "'T'HHmmss.SSSXXX"),
    ("basic_t_time_no_millis", "'T'HHmmssXXX"),
    ("basic_week_date", "YYYY'W'wwe"),
    ("basic_week_date_time", "YYYY'W'wwe'T'HHmmss.SSSX"),
    ("basic_week_date_time_no_millis", "YYYY'W'wwe'T'HHmmssX"),
    ("strict_basic_week_date_time_no_millis", "YYYY'W'wwe'T'HHmmssXXX"),
    ("date", "uuuu[-MM[-dd]]"),
    ("strict_date", "uuuu-MM-dd"),
    ("date_hour", "uuuu-MM-dd'T'HH"),
    ("date_hour_minute", "uuuu-MM-dd'T'HH:mm"),
    ("date_hour_minute_second", "uuuu-MM-dd'T'HH:mm:ss"),
    ("date_hour_minute_second_fraction", "uuuu-MM-dd'T'HH:mm:ss.SSS"),
    ("date_hour_minute_second_millis", "uuuu-MM-dd'T'HH:mm:ss.SSS"),
    ("date_time", "uuuu-MM-dd'T'HH:mm:ss[.SSS]XXX"),
    ("date_time_no_millis", "uuuu-MM-dd'T'HH:mm[:ss][XXX]"),
    ("strict_date_time_no_millis", "uuuu-MM-dd'T'HH:mm:ssXXX"),
    ("hour", "HH"),
    ("hour_minute", "HH:mm"),
    ("hour_minute_second", "HH:mm:ss"),
    ("hour_minute_second_fraction", "HH:mm:ss.SSS"),
    ("hour_minute_second_millis", "HH:mm:ss.SSS"),
    ("ordinal_date", "uuuu-DDD"),
    ("ordinal_date_time", "uuuu-DDD'T'HH:mm:ss[.SSS]XXX"),
    ("ordinal_date_time_no_millis", "uuuu-DDD'T'HH:mm:ssXXX"),
    ("time", "HH:mm:ss.SSSXXX"),
    ("time_no_millis", "HH:mm:ssXXX"),
    ("t_time", "'T'HH:mm:ss.SSSXXX"),
    ("t_time_no_millis", "'T'HH:mm:ssXXX"),
    ("week_date", "YYYY-'W'ww-e"),
    ("week_date_time", "YYYY-'W'ww-e'T'HH:mm:ss.SSSXXX"),
    ("week_date_time_no_millis", "YYYY-'W'ww-e'T'HH:mm:ssXXX"),
    ("weekyear", "YYYY"),
    ("weekyear_week", "YYYY-'W'ww"),
    ("weekyear_week_day", "YYYY-'W'ww-e"),
    ("year", "uuuu"),
    ("year_month", "uuuu-MM"),
    ("year_month_day", "uuuu[-MM[-dd]]"),
];

pub(super) fn is_built_in(name: &str) -> bool {
    FORMATS.iter().any(|format| format.0 == name.strip_prefix("strict_").unwrap_or(name))
}

/// Whether a name is one that [`compile`] takes, and OpenSearch does not.
pub(super) fn is_own(name: &str) -> bool {
    match name.strip_prefix("strict_") {
        Some("dateOptionalTime" | "iso8601" | "rfc3339_lenient") => true,
        Some(bare) => {
            bare.starts_with("strict_") || bare.starts_with("basic_") && !bare.starts_with("basic_week")
        }
        None => name == "date_optional_time_nanos",
    }
}

/// Whether a format is one of the usual ones, which take every [stamp](super::stamp).
pub(super) fn reads_stamps(name: &str) -> bool {
    matches!(name.strip_prefix("strict_").unwrap_or(name), "date_optional_time" | "date_optional_time_nanos")
}

/// Compiles a built-in format, or else a Java pattern.
pub(super) fn compile(name: &str) -> Result<Vec<Item>> {
    let bare = name.strip_prefix("strict_").unwrap_or(name);
    let find = |name| FORMATS.iter().find(|format| format.0 == name);
    match find(name).or_else(|| find(bare)) {
        Some(("basic_date", pattern)) => {
            Ok([vec![Item::InUtc], pattern::compile(pattern, Dialect::Strict)?].concat())
        }
        Some((_, pattern)) if bare != name || bare.starts_with("basic_") => {
            pattern::compile(pattern, Dialect::Strict)
        }
        Some((_, pattern)) => pattern::compile(pattern, Dialect::Lenient),
        None => pattern::compile(name, Dialect::Java).map_err(|error| {
            error.suggesting(
                bare,
                FORMATS.iter().map(|format| format.0).chain(["epoch_millis", "epoch_second"]),
            )
        }),
    }
}
