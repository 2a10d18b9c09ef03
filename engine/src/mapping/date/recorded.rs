//! Date formats against what OpenSearch 3.5 made of them: every pattern letter at every width, and every name.

use jiff::tz::TimeZone;

use super::{DateFormat, named, time_zone};

/// A line for each format: its name; how it printed [`PRINTED`], or null if it was refused; and some readings.
const RECORD: &str = include_str!("opensearch-3.5.ndjson");

const PRINTED: [(i64, &str); 3] =
    [(1_609_592_707_089, "UTC"), (1_720_053_000_000, "America/New_York"), (1_577_664_005_500, "+05:30")];

/// A text, and its instant when indexed or as `gte`; as `lte`; and as `gte` in New York.
type Reading = (String, Option<i64>, Option<i64>, Option<i64>);

fn record() -> impl Iterator<Item = (String, Option<Vec<String>>, Vec<Reading>)> {
    RECORD.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn format_prints_as_opensearch_does_or_is_refused() {
    let mut compared = 0;
    for (name, printed, _) in record() {
        let Ok(format) = DateFormat::requested(&name) else { continue };
        let printed = printed.unwrap_or_else(|| panic!("OpenSearch refuses {name}"));
        for ((millis, zone), text) in PRINTED.into_iter().zip(printed) {
            let zone = time_zone(zone).unwrap();
            let own = format.format(millis, &zone);
            // OpenSearch prints a zone's name in this one, and `UTC` only if a request spells that out.
            if name == "date_time_no_millis" {
                assert_eq!(
                    format.parse(&own, &zone, false).unwrap(),
                    format.parse(&text, &zone, false).unwrap()
                );
            } else {
                assert_eq!(own, text, "{name}");
            }
            compared += 1;
        }
    }
    assert!(compared > 900, "only {compared} were compared");
}

#[test]
fn format_reads_the_instants_that_opensearch_does_or_is_refused() {
    let (new_york, mut compared) = (time_zone("America/New_York").unwrap(), 0);
    for (name, _, readings) in record() {
        let Ok(format) = DateFormat::requested(&name) else { continue };
        if let Err(refusal) = format.check() {
            assert!(refusal.to_string().contains(&format!("{name:?}")), "{refusal}");
            assert!(
                readings.iter().all(|(text, ..)| format.parse(text, &new_york, false).is_err()),
                "{name}"
            );
            continue;
        }
        assert!(readings.iter().any(|reading| reading.1.is_some()), "OpenSearch reads nothing by {name}");
        for (text, first, last, first_in_new_york) in readings {
            let ways = [
                (first, &TimeZone::UTC, false),
                (last, &TimeZone::UTC, true),
                (first_in_new_york, &new_york, false),
            ];
            for (expected, zone, round_up) in ways.into_iter().filter(|way| way.0.is_some()) {
                assert_eq!(
                    format.parse(&text, zone, round_up).ok(),
                    expected,
                    "{text} as {name}, {round_up}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 1500, "only {compared} were compared");
}

#[test]
fn names_and_usual_patterns_are_not_refused() {
    let names = record().filter(|(name, printed, _)| printed.is_some() && named::is_built_in(name));
    let patterns = [
        DateFormat::DEFAULT,
        "yyyy-MM-dd HH:mm:ss||yyyyMMddHHmmssSSS||MMddyyyy||d.M.yyyy",
        "yyyy-MM-dd['T'HH:mm[:ss[.SSSSSS][.SSS]][XXX]]",
        "dd/MMM/yyyy:HH:mm:ss Z||EEE, dd MMM yyyy HH:mm:ss Z||MMM d HH:mm:ss",
        "M/d/yy[ h:mm a]||YYYY-ww",
    ];
    for name in names.map(|(name, ..)| name).chain(patterns.map(str::to_owned)) {
        DateFormat::new(&name).unwrap().check().unwrap();
    }
}

#[test]
fn format_that_an_index_has_already_is_read_as_it_was_meant() {
    for (name, text) in [
        ("YYYY-MM-dd HH:mm", "2021-01-02 01:05"),
        ("yyyy-MM-dd hh:mm", "2021-01-02 01:05"),
        ("yyyy-MM-dd HH:mm zzz", "2021-01-02 02:05 CET"),
    ] {
        let format = DateFormat::new(name).unwrap();
        assert_eq!(format.parse(text, &TimeZone::UTC, false).unwrap(), 1_609_549_500_000, "{name}");
        assert!(format.check().is_err(), "{name}");
    }
}
