//! The values of a `terms` query as a Roaring bitmap: `"value_type": "bitmap"`.
//!
//! It is the portable format, in Base64, with little-endian numbers. A container has the values that share their
//! high 16 bits.
//!
//! | bytes   | meaning                                                                              |
//! |---------|--------------------------------------------------------------------------------------|
//! | 4 + 4   | 12346, and the number n of containers; or else                                       |
//! | 2 + 2   | 12347 and n - 1, followed by a bit for each container that says whether it has runs  |
//! | 4 × n   | each container's high bits, and its number of values less 1                          |
//! | 4 × n   | their offsets, left out after 12347 if n < 4                                         |
//! | rest    | each container: counted runs, up to 4,096 values of 2 bytes, or 65,536 bits          |

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::ranges::sort_and_join;
use crate::error::{Error, Result};

/// A bit can become a range of 16 bytes, so the size of the request is no bound. This is for a whole query.
const MOST_RUNS: usize = 4_000_000;
const MOST_LISTED: usize = 4096;

/// Sorted, disjoint, inclusive ranges. A value past 2^31 is negative, as in Java.
type Runs = Vec<(i32, i32)>;

/// The values of any of some bitmaps. The query has `earlier` runs already.
pub(super) fn runs(bitmaps: &[String], earlier: usize) -> Result<Runs> {
    let mut runs = Runs::new();
    for bitmap in bitmaps {
        let bytes = STANDARD_PAD_INDIFFERENT.decode(bitmap).ok();
        let read = bytes.and_then(|bytes| Reader { rest: &bytes, runs: &mut runs }.bitmap());
        if earlier + runs.len() > MOST_RUNS {
            return Err(Error::limit(
                "[terms] the bitmaps have more runs of values than the limit of 4,000,000",
            ));
        }
        read.ok_or_else(|| Error::argument("[terms] the value is not a Roaring bitmap in Base64"))?;
    }
    sort_and_join(&mut runs);
    Ok(runs)
}

/// Its methods give `None` for bytes that are no bitmap, or once there are too many runs.
struct Reader<'a> {
    rest: &'a [u8],
    runs: &'a mut Runs,
}

impl<'a> Reader<'a> {
    fn bitmap(mut self) -> Option<()> {
        let (count, run_flags) = match (self.short()?, self.short()?) {
            (12346, 0) => (usize::from(self.short()?) | usize::from(self.short()?) << 16, None),
            (12347, last) => (usize::from(last) + 1, Some(self.bytes(usize::from(last) / 8 + 1)?)),
            _ => return None,
        };
        let headers = self.bytes(count.checked_mul(4)?)?;
        if run_flags.is_none() || count >= 4 {
            self.bytes(headers.len())?;
        }
        for (place, &[a, b, c, d]) in headers.as_chunks().0.iter().enumerate() {
            let has_runs = run_flags.is_some_and(|flags| flags[place / 8] >> (place % 8) & 1 == 1);
            self.container(
                u16::from_le_bytes([a, b]),
                usize::from(u16::from_le_bytes([c, d])) + 1,
                has_runs,
            )?;
        }
        self.rest.is_empty().then_some(())
    }

    fn container(&mut self, high: u16, values: usize, has_runs: bool) -> Option<()> {
        if has_runs {
            for _ in 0..self.short()? {
                let (first, more) = (self.short()?, self.short()?);
                self.add(high, first, first.checked_add(more)?);
            }
        } else if values <= MOST_LISTED {
            for _ in 0..values {
                let low = self.short()?;
                self.add(high, low, low);
            }
        } else {
            let bits = self.bytes(1 << 13)?;
            let is_set = |low: &u16| bits[usize::from(low / 8)] >> (low % 8) & 1 == 1;
            (0..=u16::MAX).filter(is_set).for_each(|low| self.add(high, low, low));
        }
        (self.runs.len() <= MOST_RUNS).then_some(())
    }

    fn add(&mut self, high: u16, first: u16, last: u16) {
        let [first, last] = [first, last].map(|low| (u32::from(high) << 16 | u32::from(low)).cast_signed());
        match self.runs.last_mut() {
            Some((_, end)) if end.checked_add(1) == Some(first) => *end = last,
            _ => self.runs.push((first, last)),
        }
    }

    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn short(&mut self) -> Option<u16> {
        self.bytes(2)?.try_into().ok().map(u16::from_le_bytes)
    }
}
