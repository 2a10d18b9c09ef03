//! Exact percentiles, their ranks, and the median absolute deviation.
//!
//! A sketch's answer depends on the order of its values, and sorting them all takes memory for each. So the value of
//! a given rank is closed in on: a pass counts the values in each cell of a window, and the cell that has the rank
//! is the next window. Once a window has few values, a last pass collects them. Two or three passes are usual.

use super::members::Members;
use super::metric::{self, Summary};
use super::pass::{Share, pass};
use super::values::Values;
use crate::codec::number::{from_float, to_float};
use crate::error::Result;
use crate::query::aggregation::{Metric, Statistic, ValueSource};

/// The cells or values that a thread holds for all windows together.
const TOTAL_ROOM: usize = 1 << 21;
/// One window's cells stay in the second-level cache.
const MAX_ROOM: usize = 1 << 14;
const MIN_ROOM: usize = 4;

/// For each bucket, the value at each percent; NaN if it has none.
pub(super) fn percentiles(source: &ValueSource, percents: &[f64], members: &dyn Members) -> Result<Vec<f64>> {
    select(source, members, &extents(source, members)?, percents, |_, value| value)
}

/// For each bucket, the median of its values' distances from their median.
pub(super) fn deviations(source: &ValueSource, members: &dyn Members) -> Result<Vec<f64>> {
    let mut extents = extents(source, members)?;
    let medians = select(source, members, &extents, &[50.0], |_, value| value)?;
    for extent in &mut extents {
        (extent.least, extent.greatest) = (0.0, extent.greatest - extent.least);
    }
    select(source, members, &extents, &[50.0], |bucket, value| (value - medians[bucket]).abs())
}

/// For each bucket, the percentage of its values below each of the ascending `points`. An equal value counts half.
pub(super) fn ranks(source: &ValueSource, points: &[f64], members: &dyn Members) -> Result<Vec<f64>> {
    // For each point, a cell for the values just below it and one for those equal to it. The last has the rest.
    let cells = 2 * points.len() + 1;
    let read = |counts: &mut Vec<u64>, share: Share| {
        Values::open(source, members, share.segment)?.visit(share, |_, buckets, keys| {
            for (&bucket, &key) in buckets.iter().zip(keys) {
                let value = source.to_f64(key);
                let place = points.partition_point(|&point| point < value);
                let cell = 2 * place + usize::from(points.get(place) == Some(&value));
                counts[bucket as usize * cells + cell] += 1;
            }
        })
    };
    let counts = pass(members, || vec![0; members.buckets() * cells], read, add_counts)?;
    let mut ranks = Vec::new();
    for counts in counts.chunks(cells) {
        let (total, mut seen) = (counts.iter().sum::<u64>() as f64, 0);
        for &[below, equal] in counts.as_chunks().0 {
            seen += below + equal;
            ranks.push((seen as f64 - equal as f64 / 2.0) / total * 100.0);
        }
    }
    Ok(ranks)
}

struct Extent {
    count: u64,
    least: f64,
    greatest: f64,
}

fn extents(source: &ValueSource, members: &dyn Members) -> Result<Vec<Extent>> {
    let extent = |summary: &Summary| Extent {
        count: summary.count,
        least: summary.get(Statistic::Min),
        greatest: summary.get(Statistic::Max),
    };
    Ok(metric::summarize(source, Metric::One(Statistic::Min), members)?.iter().map(extent).collect())
}

/// The values of one bucket between two keys of floats, among which some are wanted.
struct Window {
    bucket: usize,
    least: u64,
    greatest: u64,
    count: u64,
    /// Ascending ranks in the window, each with its place in the answer.
    wanted: Vec<(u64, usize)>,
}

/// The percentiles of what `measure` makes of each bucket's values, which lies within its extent.
fn select(
    source: &ValueSource,
    members: &dyn Members,
    extents: &[Extent],
    percents: &[f64],
    measure: impl Fn(usize, f64) -> f64 + Sync,
) -> Result<Vec<f64>> {
    let mut found = vec![f64::NAN; extents.len() * percents.len()];
    let whole = |(bucket, &Extent { count, least, greatest }): (usize, &Extent)| {
        let rank = |percent: &f64| ((percent * count as f64 / 100.0) as u64).min(count - 1);
        let wanted = percents.iter().map(rank).zip(bucket * percents.len()..).collect();
        Window { bucket, least: from_float(least + 0.0), greatest: from_float(greatest + 0.0), count, wanted }
    };
    let mut windows: Vec<_> =
        extents.iter().enumerate().filter(|(_, extent)| extent.count > 0).map(whole).collect();
    loop {
        for settled in windows.extract_if(.., |window| window.least >= window.greatest) {
            settled.wanted.iter().for_each(|&(_, place)| found[place] = to_float(settled.least));
        }
        if windows.is_empty() {
            return Ok(found);
        }
        let room = 1 << (TOTAL_ROOM / windows.len()).clamp(MIN_ROOM, MAX_ROOM).ilog2();
        let contents = read_windows(source, members, &windows, room, &measure)?;
        windows =
            windows.iter().zip(contents).flat_map(|(window, content)| window.narrow(content, room)).collect();
    }
}

/// For each window, its keys if they fit into `room`, or else the counts of so many cells.
fn read_windows(
    source: &ValueSource,
    members: &dyn Members,
    windows: &[Window],
    room: u64,
    measure: &(impl Fn(usize, f64) -> f64 + Sync),
) -> Result<Vec<Vec<u64>>> {
    let firsts: Vec<_> = (0..=members.buckets())
        .map(|bucket| windows.partition_point(|window| window.bucket < bucket))
        .collect();
    let start = || {
        windows.iter().map(|window| vec![0; if window.count > room { room as usize } else { 0 }]).collect()
    };
    let read = |contents: &mut Vec<Vec<u64>>, share: Share| {
        Values::open(source, members, share.segment)?.visit(share, |_, buckets, keys| {
            for (bucket, &key) in buckets.iter().map(|&bucket| bucket as usize).zip(keys) {
                // Adding zero turns -0 into 0.
                let key = from_float(measure(bucket, source.to_f64(key)) + 0.0);
                let own = &windows[firsts[bucket]..firsts[bucket + 1]];
                let place = own.partition_point(|window| window.greatest < key);
                let Some(window) = own.get(place).filter(|window| window.least <= key) else { continue };
                match &mut contents[firsts[bucket] + place] {
                    cells if window.count > room => {
                        cells[((key - window.least) >> window.shift(room)) as usize] += 1
                    }
                    keys => keys.push(key),
                }
            }
        })
    };
    pass(members, start, read, |all, more| {
        for ((all, more), window) in all.iter_mut().zip(more).zip(windows) {
            if window.count > room { add_counts(all, more) } else { all.extend(more) }
        }
    })
}

impl Window {
    /// A cell has 2 to this power keys.
    fn shift(&self, room: u64) -> u32 {
        (u64::BITS - (self.greatest - self.least).leading_zeros()).saturating_sub(room.ilog2())
    }

    /// The parts that have its wanted ranks, given what a pass found in it.
    fn narrow(&self, mut content: Vec<u64>, room: u64) -> Vec<Self> {
        let bucket = self.bucket;
        if self.count <= room {
            content.sort_unstable();
            let exact = |&(rank, place): &(u64, usize)| {
                let key = *content.get(rank as usize)?;
                Some(Self { bucket, least: key, greatest: key, count: 1, wanted: vec![(0, place)] })
            };
            return self.wanted.iter().filter_map(exact).collect();
        }
        let (shift, mut rest, mut before, mut parts) = (self.shift(room), &self.wanted[..], 0, Vec::new());
        for (cell, count) in (0u64..).zip(content) {
            let here = rest
                .split_off(..rest.partition_point(|&(rank, _)| rank < before + count))
                .unwrap_or_default();
            if !here.is_empty() {
                let least = self.least + (cell << shift);
                let greatest = least.saturating_add((1 << shift) - 1).min(self.greatest);
                let wanted = here.iter().map(|&(rank, place)| (rank - before, place)).collect();
                parts.push(Self { bucket, least, greatest, count, wanted });
            }
            before += count;
        }
        parts
    }
}

#[allow(clippy::ptr_arg, reason = "it joins the states of a pass")]
fn add_counts(all: &mut Vec<u64>, more: Vec<u64>) {
    all.iter_mut().zip(more).for_each(|(all, more)| *all += more);
}
