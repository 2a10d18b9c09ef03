//! The periods of a date histogram, as the clock of a time zone divides them.

use std::ops::RangeInclusive;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::clock::{from_local, to_local};

const DAY_MILLIS: i64 = 86_400_000;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Period {
    /// A fixed length above zero, counted from 1970 on the zone's clock.
    Millis(i64),
    Day,
    /// From Monday.
    Week,
    /// A divisor of twelve.
    Months(i8),
}

#[derive(Clone, Debug)]
pub(crate) struct Rounding {
    period: Period,
    zone: TimeZone,
    /// In milliseconds, if the zone's clock never changes.
    fixed_offset: Option<i64>,
}

impl Rounding {
    pub fn new(period: Period, zone: TimeZone) -> Self {
        let fixed_offset = zone.to_fixed_offset().ok().map(|offset| i64::from(offset.seconds()) * 1000);
        Self { period, zone, fixed_offset }
    }

    /// The start of the period around an instant. Outside the calendar's years, the instant itself.
    #[inline]
    pub fn floor(&self, millis: i64) -> i64 {
        let start = match (self.period, self.fixed_offset) {
            (Period::Millis(length), Some(offset)) => floor_at_offset(millis, length, offset),
            (Period::Day, Some(offset)) => floor_at_offset(millis, DAY_MILLIS, offset),
            (Period::Millis(length), None) => self.floor_across_changes(millis, length),
            _ => self.first_day(millis).map(|day| from_local(day.to_datetime(Time::MIN), &self.zone, None)),
        };
        start.unwrap_or(millis)
    }

    /// The starts of the periods around these instants, such that each instant's [`Self::floor`] is the last start up
    /// to it. `None` if there are more than about `most`, or if that does not hold: a clock that is set back across
    /// midnight returns to the day before.
    pub fn starts(&self, instants: RangeInclusive<i64>, most: u64) -> Option<Vec<i64>> {
        let (first, last) = instants.into_inner();
        let is_few = last.abs_diff(first) / self.usual_length().unsigned_abs() < most;
        if !is_few || !self.in_calendar(first) || !self.in_calendar(last) {
            return None;
        }
        let mut starts = vec![self.floor(first)];
        while let Some(next) = starts.last().map(|&start| self.next(start)).filter(|&next| next <= last) {
            starts.push(next);
        }
        let listed = |instant| starts[starts.partition_point(|&start| start <= instant).saturating_sub(1)];
        let changes = self.zone.following(Timestamp::from_millisecond(starts[0].saturating_sub(1)).ok()?);
        let changes =
            changes.map(|change| change.timestamp().as_millisecond()).take_while(|&change| change <= last);
        let mut doubtful = changes
            .flat_map(|change| [change - 1, change])
            .filter(|&at| at >= starts[0])
            .chain([first, last]);
        let agrees = doubtful.all(|instant| listed(instant) == self.floor(instant));
        agrees.then(|| starts.clone())
    }

    /// The longest that a period is while the clock is left alone.
    pub fn usual_length(&self) -> i64 {
        match self.period {
            Period::Millis(length) => length,
            Period::Day => DAY_MILLIS,
            Period::Week => 7 * DAY_MILLIS,
            Period::Months(months) => 31 * i64::from(months) * DAY_MILLIS,
        }
    }

    /// The start of the period after the one that begins at `start`.
    pub fn next(&self, start: i64) -> i64 {
        let longest = self.usual_length();
        if let (Period::Millis(_) | Period::Day, Some(_)) = (self.period, self.fixed_offset) {
            return self.floor(start.saturating_add(longest));
        }
        // A change of the clock makes a period longer or shorter than that.
        let mut probe = start.saturating_add(longest);
        while self.floor(probe) <= start && probe < i64::MAX {
            probe = probe.saturating_add(longest);
        }
        let mut next = self.floor(probe);
        loop {
            match self.floor(next.saturating_sub(1)) {
                earlier if earlier > start && earlier < next && self.in_calendar(earlier) => next = earlier,
                _ => return next,
            }
        }
    }

    fn in_calendar(&self, millis: i64) -> bool {
        self.first_day(millis).is_some()
    }

    fn first_day(&self, millis: i64) -> Option<Date> {
        let day = to_local(millis, &self.zone)?.0.date();
        match self.period {
            Period::Millis(_) | Period::Day => Some(day),
            Period::Week => day.checked_sub(Span::new().days(day.weekday().to_monday_zero_offset())).ok(),
            Period::Months(months) => Date::new(day.year(), day.month() - (day.month() - 1) % months, 1).ok(),
        }
    }

    /// The last instant up to `millis` at which the clock showed, or jumped over, a multiple of `length`.
    fn floor_across_changes(&self, mut millis: i64, length: i64) -> Option<i64> {
        let offset_at = |millis| Some(i64::from(to_local(millis, &self.zone)?.1.seconds()) * 1000);
        loop {
            let offset = offset_at(millis)?;
            let start = floor_at_offset(millis, length, offset)?;
            let after = Timestamp::from_second(millis.div_euclid(1000) + 1).ok();
            let change = after.and_then(|after| self.zone.preceding(after).next());
            let Some(change) =
                change.map(|change| change.timestamp().as_millisecond()).filter(|&at| at > start)
            else {
                return Some(start);
            };
            if start + offset >= change + offset_at(change - 1)? {
                return Some(change);
            }
            millis = change - 1;
        }
    }
}

#[inline]
fn floor_at_offset(millis: i64, length: i64, offset: i64) -> Option<i64> {
    millis.checked_sub(millis.checked_add(offset)?.rem_euclid(length))
}
