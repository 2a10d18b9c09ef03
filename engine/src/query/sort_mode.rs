//! The one value by which a document with several sorts.

use crate::codec::number::{NumberKind, from_float, from_signed, to_float, to_signed};

pub(super) const MODES: &[(&str, SortMode)] = &[
    ("min", SortMode::Min),
    ("max", SortMode::Max),
    ("sum", SortMode::Sum),
    ("avg", SortMode::Avg),
    ("median", SortMode::Median),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SortMode {
    Min,
    Max,
    Sum,
    Avg,
    Median,
}

impl SortMode {
    /// `sorted_keys` are a document's values, of which there is at least one.
    #[inline]
    pub fn pick(self, kind: NumberKind, sorted_keys: &[u64]) -> u64 {
        let count = sorted_keys.len();
        match (self, sorted_keys) {
            (_, []) => 0,
            (_, [key]) | (Self::Min, [key, ..]) | (Self::Max, [.., key]) => *key,
            (Self::Sum, _) => quotient(kind, sorted_keys, 1),
            (Self::Avg, _) => quotient(kind, sorted_keys, count),
            (Self::Median, _) if count % 2 == 1 => sorted_keys[count / 2],
            (Self::Median, _) => quotient(kind, &sorted_keys[count / 2 - 1..=count / 2], 2),
        }
    }
}

/// The sum of the keys' numbers over `divisor`. Integers round halves up, and saturate.
fn quotient(kind: NumberKind, keys: &[u64], divisor: usize) -> u64 {
    let rounded = |sum: i128| (2 * sum + divisor as i128).div_euclid(2 * divisor as i128);
    match kind {
        NumberKind::Float => from_float(keys.iter().map(|&key| to_float(key)).sum::<f64>() / divisor as f64),
        NumberKind::Unsigned => {
            u64::try_from(rounded(keys.iter().map(|&key| i128::from(key)).sum())).unwrap_or(u64::MAX)
        }
        NumberKind::Signed => {
            let value = rounded(keys.iter().map(|&key| i128::from(to_signed(key))).sum());
            from_signed(value.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
        }
    }
}
