//! Sums of floats without rounding, so that neither their order nor the threads can change them.
//!
//! Most of a column's values are within a few powers of ten of its largest. As multiples of one small unit they are
//! integers, and add up as quickly as those. Only the others take the slow way of partial sums.

use fsum::FSum;

const FRACTION_BITS: u32 = 52;
/// With the 53 bits of a value, this leaves room in 128 bits for 2^38 values.
const WINDOW_BITS: u64 = 36;
/// Floats from this size on are summed apart and scaled down, so that no partial sum overflows.
const HUGE: f64 = 1e280;
/// A power of two, so that scaling is exact.
const SCALE: f64 = (1u128 << 100) as f64;

/// The floats that are added as integers: those with this exponent, as it is stored, or one a little above.
#[derive(Clone, Copy)]
pub(super) struct Window(u64);

impl Window {
    pub fn below(largest: f64) -> Self {
        let top = largest.abs().min(HUGE / 4.0).to_bits() >> FRACTION_BITS;
        // Any lower, and the unit would not be a normal float.
        Self(top.saturating_sub(WINDOW_BITS).max(u64::from(FRACTION_BITS) + 1))
    }

    /// A value in units, if it is in the window or zero.
    #[inline(always)]
    pub fn units(self, value: f64) -> Option<i128> {
        let bits = value.abs().to_bits();
        let shift = (bits >> FRACTION_BITS).wrapping_sub(self.0);
        if shift > WINDOW_BITS {
            return (bits == 0).then_some(0);
        }
        let digits = (bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS).cast_signed();
        Some(i128::from(if value < 0.0 { -digits } else { digits }) << shift)
    }

    fn unit(self) -> f64 {
        f64::from_bits((self.0 - u64::from(FRACTION_BITS)) << FRACTION_BITS)
    }
}

/// The values outside a window.
#[derive(Clone, Default)]
pub(super) struct Outliers {
    ordinary: FSum,
    huge: FSum,
}

impl Outliers {
    #[cold]
    pub fn add(&mut self, value: f64) {
        if value.abs() < HUGE {
            self.ordinary += value;
        } else if value.is_finite() {
            self.huge += value / SCALE;
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (own, mut other) in [(&mut self.ordinary, other.ordinary), (&mut self.huge, other.huge)] {
            // Each turn moves the leading 53 bits of what is left.
            while let Some(leading) = Some(other.value()).filter(|&leading| leading != 0.0) {
                *own += leading;
                other -= leading;
            }
        }
    }

    /// Their sum with that of the window, rounded.
    pub fn total(mut self, window: Window, units: i128) -> f64 {
        /// Few enough for a float to hold.
        const PIECE_BITS: u32 = 43;
        let (sign, size) = (if units < 0 { -1.0 } else { 1.0 }, units.unsigned_abs());
        for start in (0..u128::BITS).step_by(PIECE_BITS as usize) {
            let piece = (size >> start & ((1 << PIECE_BITS) - 1)) << start;
            self.ordinary += sign * piece as f64 * window.unit();
        }
        // Adding zero turns -0 into 0.
        self.huge.value() * SCALE + self.ordinary.value() + 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_window_and_any_split_give_the_exact_sum() {
        let mut random = fastrand::Rng::with_seed(4);
        for spread in [1, 30, 90, 900] {
            let mut float = || (random.f64() - 0.5) * 2f64.powi(random.i32(-spread..spread));
            let values: Vec<f64> = (0..200).map(|_| float()).chain([0.0, 5e-324]).collect();
            for window in values.iter().step_by(20).map(|&value| Window::below(value)) {
                let (mut units, mut halves) = (0, [Outliers::default(), Outliers::default()]);
                for (place, &value) in values.iter().enumerate() {
                    window.units(value).map_or_else(|| halves[place % 2].add(value), |own| units += own);
                }
                let [mut all, other] = halves;
                all.absorb(other);
                assert_eq!(all.total(window, units), FSum::with_all(&values).value());
            }
        }
    }
}
