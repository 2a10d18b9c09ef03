//! Between instants and what a clock in some time zone shows.
//!
//! jiff's timestamps stop a day short of 9999-12-31, which data uses for "never", so instants are plain
//! milliseconds here.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};

use crate::error::{Error, Result};
use crate::json::brief;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// Built in, since a small container has none, and since an answer must not depend on the machine.
static ZONES: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

/// Java's limit on an offset.
const MAX_OFFSET_SECONDS: i32 = 18 * 3600;

const NANOS_PER_MILLI: i64 = 1_000_000;

/// A point in time. Most of the engine needs only its milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Instant {
    pub millis: i64,
    /// Within that millisecond.
    pub nanos: u32,
}

impl Instant {
    pub fn at_millis(millis: i64) -> Self {
        Self { millis, nanos: 0 }
    }

    #[inline]
    pub fn at_nanos(nanos: i64) -> Self {
        Self { millis: nanos.div_euclid(NANOS_PER_MILLI), nanos: nanos.rem_euclid(NANOS_PER_MILLI) as u32 }
    }

    pub(super) fn try_from_nanos(nanos: i128) -> Option<Self> {
        let millis = nanos.div_euclid(NANOS_PER_MILLI.into()).try_into().ok()?;
        Some(Self { millis, nanos: nanos.rem_euclid(NANOS_PER_MILLI.into()) as u32 })
    }

    pub fn as_nanos(self) -> i128 {
        i128::from(self.millis) * i128::from(NANOS_PER_MILLI) + i128::from(self.nanos)
    }

    /// For a bound, which may lie beyond every value.
    pub fn saturating_nanos(self) -> i64 {
        self.as_nanos().clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

/// The zone of an offset (`+08:00`, `Z`, `UTC+8`) or of a name (`Europe/Paris`).
pub(crate) fn time_zone(name: &str) -> Result<TimeZone> {
    find_zone(name).ok_or_else(|| {
        Error::argument(format!("unknown time zone {:?}", brief(&name)))
            .with_hint("give an offset such as \"+08:00\" or a name such as \"Europe/Paris\"")
    })
}

pub(super) fn find_zone(name: &str) -> Option<TimeZone> {
    let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    match offset.as_bytes() {
        _ if name.is_empty() || name == "z" => None,
        [] | [b'Z'] => Some(TimeZone::UTC),
        [b'+', digits @ ..] => fixed_zone(1, digits),
        [b'-', digits @ ..] => fixed_zone(-1, digits),
        _ => ZONES.get(name).ok().filter(|zone| !zone.is_unknown()),
    }
}

fn fixed_zone(sign: i32, digits: &[u8]) -> Option<TimeZone> {
    let pairs = match *digits {
        [h] => [[b'0', h], *b"00", *b"00"],
        [h, i] => [[h, i], *b"00", *b"00"],
        [h, i, m, n] | [h, i, b':', m, n] => [[h, i], [m, n], *b"00"],
        [h, i, m, n, s, t] | [h, i, b':', m, n, b':', s, t] => [[h, i], [m, n], [s, t]],
        _ => return None,
    };
    let seconds = pairs.into_iter().try_fold(0, |seconds, pair| match pair {
        [tens @ b'0'..=b'5', ones @ b'0'..=b'9'] => {
            Some(seconds * 60 + i32::from((tens - b'0') * 10 + (ones - b'0')))
        }
        _ => None,
    })?;
    let offset = Offset::from_seconds(sign * seconds).ok().filter(|_| seconds <= MAX_OFFSET_SECONDS)?;
    Some(TimeZone::fixed(offset))
}

pub(super) fn to_local(millis: i64, zone: &TimeZone) -> Option<(DateTime, Offset)> {
    let nearest = if millis < 0 { Timestamp::MIN } else { Timestamp::MAX };
    let offset = zone.to_offset(Timestamp::from_second(millis.div_euclid(1000)).unwrap_or(nearest));
    let shown = millis.checked_add(i64::from(offset.seconds()) * 1000)?;
    Some((EPOCH.checked_add(SignedDuration::from_millis(shown)).ok()?, offset))
}

/// The instant at which the zone's clock shows what UTC's shows at `millis`.
pub(super) fn reread_in(millis: i64, zone: &TimeZone) -> i64 {
    if *zone == TimeZone::UTC {
        return millis;
    }
    to_local(millis, &TimeZone::UTC).map_or(millis, |(local, _)| from_local(local, zone, None))
}

/// As in Java: a time that the clock skips moves forward, and one that it repeats is the earlier,
/// unless the later has the `preferred` offset.
pub(super) fn from_local(local: DateTime, zone: &TimeZone, preferred: Option<Offset>) -> i64 {
    let offset = match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => offset,
        AmbiguousOffset::Fold { after, .. } if preferred == Some(after) => after,
        AmbiguousOffset::Fold { before, .. } | AmbiguousOffset::Gap { before, .. } => before,
    };
    let shown = local.duration_since(EPOCH);
    (shown.as_secs() - i64::from(offset.seconds())) * 1000
        + i64::from(shown.subsec_nanos().div_euclid(1_000_000))
}
