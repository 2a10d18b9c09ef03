//! Numbers the buckets of a histogram, so that they can be counted in an array.
//!
//! Rounding a date by the calendar is slow, so it is done once for each bucket, and a value is only compared with
//! the buckets' starts.

use std::ops::RangeInclusive;

use crate::codec::number::{from_float, from_signed};
use crate::query::aggregation::{Interval, ValueSource};
use crate::simd::dispatch;

/// Up to this, a float holds every whole number.
const EXACT: f64 = (1u64 << 52) as f64;
/// Finding a bucket's start costs about as much as rounding this many values.
const ROUNDINGS_PER_START: u64 = 4;
const MAX_STARTS: u64 = 1 << 20;
/// Documents that were written together are often in one bucket or two, so this many are tried at once.
const RUN: usize = 64;

pub(super) struct Steps<'a> {
    interval: &'a Interval,
    source: &'a ValueSource,
    numbering: Numbering,
    /// No value's bucket has a number outside these.
    pub numbers: RangeInclusive<u64>,
}

enum Numbering {
    /// How many steps of a histogram of numbers a bucket is above this one.
    From(f64),
    /// Its place among the buckets of a histogram of dates.
    Listed(Listed),
    /// The key of its step, where there would be too many to list.
    Keys,
}

struct Listed {
    /// Before the offset.
    starts: Vec<i64>,
    offset: i64,
    /// The mean number of buckets in a millisecond.
    per_milli: f64,
}

impl<'a> Steps<'a> {
    /// For this many members, with values whose keys are within `keys`.
    pub fn new(
        interval: &'a Interval,
        source: &'a ValueSource,
        keys: RangeInclusive<u64>,
        members: u64,
    ) -> Self {
        let [least, greatest] = [keys.start(), keys.end()].map(|&key| source.to_f64(key));
        let (first, last) = (interval.step(least), interval.step(greatest));
        let is_exact = [first, last].iter().all(|step| step.abs() < EXACT);
        let numbered = match interval {
            _ if !is_exact => None,
            Interval::Numbers { .. } => Some((Numbering::From(first), (last - first) as u64)),
            Interval::Dates { rounding, offset } => {
                let instants =
                    (least as i64).saturating_sub(*offset)..=(greatest as i64).saturating_sub(*offset);
                rounding.starts(instants, (members / ROUNDINGS_PER_START).min(MAX_STARTS)).map(|starts| {
                    let last_place = starts.len() as u64 - 1;
                    let per_milli = last_place as f64 / (last - first).max(1.0);
                    (Numbering::Listed(Listed { starts, offset: *offset, per_milli }), last_place)
                })
            }
        };
        let (numbering, last) = numbered.unwrap_or((Numbering::Keys, u64::MAX));
        Self { interval, source, numbering, numbers: 0..=last }
    }

    /// Replaces the keys of values with the numbers of their buckets.
    pub fn renumber(&self, keys: &mut [u64]) {
        dispatch(
            #[inline(always)]
            || match &self.numbering {
                Numbering::From(first) => {
                    keys.iter_mut().for_each(|key| *key = (self.step_of(*key) - first) as i64 as u64)
                }
                Numbering::Keys => keys.iter_mut().for_each(|key| *key = from_float(self.step_of(*key))),
                Numbering::Listed(listed) => {
                    for run in keys.chunks_mut(RUN) {
                        listed.renumber(run, self.source);
                    }
                }
            },
        );
    }

    /// The step of the bucket with this number, as a key.
    pub fn key(&self, number: u64) -> u64 {
        match &self.numbering {
            Numbering::From(first) => from_float(first + number as f64),
            Numbering::Listed(listed) => from_float(listed.starts[number as usize] as f64),
            Numbering::Keys => number,
        }
    }

    #[inline(always)]
    fn step_of(&self, key: u64) -> f64 {
        self.interval.step(self.source.to_f64(key))
    }
}

impl Listed {
    #[inline(always)]
    fn renumber(&self, run: &mut [u64], source: &ValueSource) {
        let (mut least, mut greatest) = (u64::MAX, 0);
        for &key in &*run {
            (least, greatest) = (least.min(key), greatest.max(key));
        }
        let (first, last) = (self.place(least, source), self.place(greatest, source));
        if first == last {
            run.fill(first);
        } else if last == first + 1
            && let Some(edge) = self.first_key(last, source)
        {
            run.iter_mut().for_each(|key| *key = first + u64::from(*key >= edge));
        } else {
            run.iter_mut().for_each(|key| *key = self.place(*key, source));
        }
    }

    /// The least key of a bucket after the first, if the keys are those of whole milliseconds.
    #[inline(always)]
    fn first_key(&self, place: u64, source: &ValueSource) -> Option<u64> {
        let key = from_signed(self.starts[place as usize].saturating_add(self.offset));
        (self.place(key, source) == place && self.place(key.checked_sub(1)?, source) < place).then_some(key)
    }

    /// Periods are about equally long, so a guess from their mean length is seldom off by more than one.
    #[inline(always)]
    fn place(&self, key: u64, source: &ValueSource) -> u64 {
        let (starts, instant) = (&self.starts, (source.to_f64(key) as i64).saturating_sub(self.offset));
        let guess = (instant.saturating_sub(starts[0]) as f64 * self.per_milli) as usize;
        let mut place = guess.min(starts.len() - 1);
        while place > 0 && instant < starts[place] {
            place -= 1;
        }
        while starts.get(place + 1).is_some_and(|&next| next <= instant) {
            place += 1;
        }
        place as u64
    }
}
