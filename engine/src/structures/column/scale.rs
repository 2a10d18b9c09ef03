//! Smaller numbers that stand for a column's keys exactly, and in the same order.
//!
//! Bit packing leaves out only the high bits that a block's values share. A scale takes out the low ones: times that
//! are whole minutes, and prices, which as floats fill all 64 bits and as cents a dozen.

use crate::codec::number::{from_float, from_signed, to_float, to_signed};

/// Past this, a number is a measurement and no longer a short decimal.
const POWERS_OF_TEN: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    /// The keys themselves.
    None,
    /// How many steps a key is above a remainder.
    Steps { step: u64, remainder: u64 },
    /// A float times a power of ten, as a signed key. A `single` one is rounded to 32 bits when it is read.
    Decimal { places: u8, single: bool },
}

impl Scale {
    /// The scale that suits all these keys. Most columns have none, which the first few keys show.
    pub fn of<Keys: Iterator<Item = u64>>(keys: impl Fn() -> Keys) -> Self {
        let decimal = [false, true].into_iter().find_map(|single| Self::of_decimals(&keys, single));
        decimal.or_else(|| Self::of_steps(keys())).unwrap_or(Self::None)
    }

    fn of_decimals<Keys: Iterator<Item = u64>>(keys: impl Fn() -> Keys, single: bool) -> Option<Self> {
        let mut scales = (0..POWERS_OF_TEN.len() as u8).map(|places| Self::Decimal { places, single });
        let mut scale = scales.next()?;
        for key in keys() {
            while !scale.holds(key) {
                scale = scales.next()?;
            }
        }
        // A large number that had few enough digits before may have too many now.
        keys().all(|key| scale.holds(key)).then_some(scale)
    }

    fn of_steps(mut keys: impl Iterator<Item = u64>) -> Option<Self> {
        let first = keys.next()?;
        let step = keys.try_fold(0, |step, key| {
            Some(common_divisor(key.abs_diff(first), step)).filter(|&step| step != 1)
        })?;
        Some(Self::Steps { step, remainder: first.checked_rem(step)? })
    }

    fn holds(self, key: u64) -> bool {
        self.key(self.stored(key)) == key
    }

    #[inline]
    pub fn stored(self, key: u64) -> u64 {
        match self {
            Self::None => key,
            Self::Steps { step, .. } => key / step,
            Self::Decimal { places, .. } => {
                from_signed((to_float(key) * power_of_ten(places)).round() as i64)
            }
        }
    }

    #[inline(always)]
    pub fn key(self, stored: u64) -> u64 {
        match self {
            Self::None => stored,
            Self::Steps { step, remainder } => stored.wrapping_mul(step).wrapping_add(remainder),
            Self::Decimal { places, single } => {
                let value = to_signed(stored) as f64 / power_of_ten(places);
                from_float(if single { f64::from(value as f32) } else { value })
            }
        }
    }

    /// [`Self::key`], with the choice made once.
    #[inline(always)]
    pub fn to_keys(self, all: &mut [u64]) {
        match self {
            Self::None => {}
            Self::Steps { .. } => all.iter_mut().for_each(|stored| *stored = self.key(*stored)),
            Self::Decimal { .. } => all.iter_mut().for_each(|stored| *stored = self.key(*stored)),
        }
    }
}

#[inline(always)]
fn power_of_ten(places: u8) -> f64 {
    POWERS_OF_TEN[usize::from(places) % POWERS_OF_TEN.len()]
}

fn common_divisor(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chosen_scale_gives_every_key_back_in_order() {
        let mut random = fastrand::Rng::with_seed(8);
        type Kind = (fn(i64) -> u64, fn(Scale) -> bool);
        let kinds: [Kind; 5] = [
            (|n| from_signed(n * 60_000 + 7), |scale| matches!(scale, Scale::Steps { step: 60_000, .. })),
            (|n| from_float(n as f64 / 100.0), |scale| scale == Scale::Decimal { places: 2, single: false }),
            (
                |n| from_float((n as f32 / 10.0).into()),
                |scale| scale == Scale::Decimal { places: 1, single: true },
            ),
            (|n| from_float(if n % 9 == 0 { -0.0 } else { n as f64 / 3.0 }), |scale| scale == Scale::None),
            (from_signed, |scale| scale == Scale::None),
        ];
        for (key_of, is_expected) in kinds {
            let mut keys: Vec<u64> = (0..300).map(|_| key_of(random.i64(-90_000..90_000))).collect();
            let scale = Scale::of(|| keys.iter().copied());
            keys.sort_unstable();
            assert!(is_expected(scale), "{scale:?}");
            assert!(keys.iter().all(|&key| scale.holds(key)));
            assert!(keys.iter().map(|&key| scale.stored(key)).is_sorted());
        }
    }
}
