//! Date formats against jiff, against themselves, and against noise.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::named::FORMATS;
use super::{DateFormat, Period, Rounding, time_zone};

const ZONES: [&str; 4] = ["UTC", "-03:30", "America/New_York", "Australia/Lord_Howe"];

#[test]
fn default_format_reads_what_jiff_prints() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let millis = random.i64(-62_000_000_000_000..253_000_000_000_000);
        let offset = jiff::tz::Offset::from_seconds(random.i32(-56..=56) * 900).unwrap();
        let text = Timestamp::from_millisecond(millis).unwrap().display_with_offset(offset).to_string();
        assert_eq!(DateFormat::default().parse(&text, &TimeZone::UTC, false).unwrap(), millis, "{text}");
    }
}

#[test]
fn every_named_format_reads_what_it_prints() {
    let mut random = fastrand::Rng::with_seed(2);
    for (name, _) in FORMATS {
        let format = DateFormat::new(name).unwrap();
        for zone in ["UTC", "+05:45"].map(|zone| time_zone(zone).unwrap()).iter().cycle().take(40) {
            let text = format.format(random.i64(0..4_000_000_000_000), zone);
            assert_eq!(format.format(format.parse(&text, zone, false).unwrap(), zone), text, "{name}");
        }
    }
}

#[test]
fn patterns_print_as_java_does() {
    let zone = time_zone("Asia/Kolkata").unwrap();
    for (pattern, text) in [
        ("strict_date_optional_time", "2021-01-02T18:35:07.089+05:30"),
        ("epoch_second", "1609592707.089"),
        ("EEE, dd MMM yy h:mm a Z", "Sat, 02 Jan 21 6:35 PM +0530"),
        ("YYYY-'W'ww yyyy-DDD 'o''clock' VV", "2020-W53 2021-002 o'clock Asia/Kolkata"),
        ("yyyy年M月d日||epoch_millis", "2021年1月2日"),
    ] {
        assert_eq!(DateFormat::new(pattern).unwrap().format(1_609_592_707_089, &zone), text);
    }
}

#[test]
fn rounding_down_and_up_encloses_the_instant() {
    let mut random = fastrand::Rng::with_seed(3);
    for zone in ZONES.map(|zone| time_zone(zone).unwrap()).iter().cycle().take(2000) {
        let now = random.i64(0..2_000_000_000_000);
        let text = format!("now/{}", random.choice("yMwdms".chars().collect::<Vec<_>>()).unwrap());
        let round = |up| DateFormat::default().parse_math(&text, now, zone, up).unwrap();
        assert!((round(false)..=round(true)).contains(&now), "{text} at {now} in {zone:?}");
    }
}

#[test]
fn no_pattern_or_text_causes_a_panic() {
    let letters =
        "y yy uuuu YYYY M MMM d D w e EEE Q a H h k K m s S SSS n X ZZ z VV [ ] ' - . é || epoch_second";
    let pieces =
        "0 1 12 31 2024 9999 999999999 9223372036854775807 - + : . T Z Jan Mon PM é now || / d y h w";
    let mut random = fastrand::Rng::with_seed(4);
    let mut join = |parts: &str| -> String {
        let parts: Vec<_> = parts.split(' ').collect();
        (0..random.usize(1..6)).map(|_| parts[random.usize(..parts.len())]).collect()
    };
    let mut accepted = 0;
    for zone in ZONES.map(|zone| time_zone(zone).unwrap()).iter().cycle().take(1500) {
        let format = DateFormat::new(&join(letters)).unwrap_or_default();
        for now in [i64::MIN, -377_705_116_800_000, -1, 253_402_300_799_999, i64::MAX] {
            for text in [
                format.format(now, zone),
                join(pieces),
                format!("now{}", join("+1y -9999M /w /d +4294967295h")),
            ] {
                accepted += usize::from(format.parse_math(&text, now, zone, now < 0).is_ok());
            }
        }
    }
    assert!(accepted > 1000, "only {accepted} texts got past the parser");
}

#[test]
fn listed_starts_round_as_each_instant_would() {
    let (mut random, mut listed) = (fastrand::Rng::with_seed(6), 0);
    let periods = [
        Period::Millis(1_800_000),
        Period::Millis(7 * 3_600_000),
        Period::Day,
        Period::Week,
        Period::Months(3),
    ];
    // Newfoundland set its clocks back across midnight until 2011, and Samoa left out a day in that year.
    for zone in
        ["UTC", "+05:30", "America/St_Johns", "Pacific/Apia", "America/Sao_Paulo", "Australia/Lord_Howe"]
    {
        for (period, first) in
            periods.into_iter().flat_map(|period| [(period, 1_285_000_000_000), (period, 1_322_000_000_000)])
        {
            let (rounding, instants) =
                (Rounding::new(period, time_zone(zone).unwrap()), first..=first + 15_000_000_000);
            let Some(starts) = rounding.starts(instants.clone(), 100_000) else { continue };
            listed += 1;
            let near_starts =
                (0..200).map(|_| starts[random.usize(..starts.len())] + random.i64(-2..3) * 1_799_999);
            for instant in near_starts.filter(|instant| instants.contains(instant)) {
                assert_eq!(
                    starts[starts.partition_point(|&start| start <= instant) - 1],
                    rounding.floor(instant),
                    "{zone}"
                );
            }
        }
    }
    assert!((50..60).contains(&listed), "{listed}");
}
