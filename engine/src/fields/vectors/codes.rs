//! Short codes of vectors, and the bound on a product that they give.
//!
//! A vector is its segment's mean, plus a step times a four-bit integer for each dimension, plus a *residue*. A
//! query is likewise a step times bytes, plus a residue. The product of the integers is cheap, and by Cauchy-Schwarz
//! neither residue can add more than its length times that of what it is multiplied with.

use crate::mapping::{Metric, VectorType};
use crate::simd::nibbles::ROW_UNIT;
use crate::simd::{dispatch, vectors};

/// A code is its integer plus this.
const ZERO: i32 = 8;
/// Shorter vectors are read as fast as their codes would be.
const LEAST_LENGTH: usize = 24;
/// Covers the rounding of the doubles here and in the true sums, which is thousands of times less.
const SLACK: f64 = 1e-8;
pub(super) const FACTS_BYTES: usize = 16;

/// What is coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coded {
    Values,
    /// Each vector scaled to length 1.
    Directions,
}

impl Coded {
    /// `None` where codes would bound nothing, or save nothing.
    pub(super) fn of(kind: &VectorType, length: usize) -> Option<Self> {
        match kind.metric {
            _ if length < LEAST_LENGTH || !kind.is_searchable => None,
            Metric::Cosine => Some(Self::Directions),
            Metric::UnitProduct | Metric::ByteProduct | Metric::InnerProduct | Metric::Euclidean => {
                Some(Self::Values)
            }
            Metric::Manhattan | Metric::Chebyshev | Metric::Hamming | Metric::SharedBits => None,
        }
    }

    pub(super) fn scale_of(self, vector: &[f32]) -> f64 {
        if self == Self::Directions { vectors::length(vector).recip() } else { 1.0 }
    }
}

/// The bytes of one vector's codes.
pub(super) fn row_bytes(length: usize) -> usize {
    length.div_ceil(2).next_multiple_of(ROW_UNIT)
}

pub(super) struct Coder {
    coded: Coded,
    mean: Vec<f32>,
    mean_length: f64,
    centred: Vec<f64>,
    integers: Vec<u8>,
}

impl Coder {
    pub fn new(coded: Coded, mean: Vec<f32>) -> Self {
        let integers = vec![0; 2 * row_bytes(mean.len())];
        Self { coded, mean_length: vectors::length(&mean), centred: vec![0.0; mean.len()], integers, mean }
    }

    /// Fills a row of codes. Its facts are the step, the lengths of the residue and of the coded part rounded up,
    /// and the vector's own length rounded down.
    pub fn code(&mut self, vector: &[f32], row: &mut [u8]) -> [f32; 4] {
        let scale = self.coded.scale_of(vector);
        let (step, residue, coded) = dispatch(
            #[inline(always)]
            || self.round(vector, scale),
        );
        let (low, high) = self.integers.split_at(row.len());
        for ((pair, low), high) in row.iter_mut().zip(low).zip(high) {
            *pair = low | high << 4;
        }
        let length = vectors::length(vector) * scale;
        let up = |number: f64| (number as f32).next_up();
        let slack = SLACK * (length + self.mean_length);
        [step, up(residue + slack), up(coded), (length as f32).next_down().max(0.0)]
    }

    /// The step, and the lengths of the residue and of the coded part.
    #[inline(always)]
    fn round(&mut self, vector: &[f32], scale: f64) -> (f32, f64, f64) {
        for ((centred, &number), &mean) in self.centred.iter_mut().zip(vector).zip(&self.mean) {
            *centred = f64::from(number) * scale - f64::from(mean);
        }
        let widest =
            self.centred.iter().map(|centred| centred.abs().to_bits()).max().map_or(0.0, f64::from_bits);
        let step = ((widest / 7.5) as f32).max(f32::MIN_POSITIVE);
        let (wide_step, per_step) = (f64::from(step), f64::from(step).recip());
        let (mut residue, mut coded) = (0.0, 0);
        for (code, &centred) in self.integers.iter_mut().zip(&self.centred) {
            let integer = ((centred * per_step + 8.5) as i32).clamp(0, 15) - ZERO;
            residue += (centred - wide_step * f64::from(integer)).powi(2);
            coded += integer * integer;
            *code = (integer + ZERO) as u8;
        }
        (step, f64::sqrt(residue), wide_step * f64::from(coded).sqrt())
    }
}

/// A query, ready to be compared with codes.
pub(crate) struct CodedQuery {
    pub weights: Vec<i8>,
    /// What the weights make of a row of zeros.
    at_zero: i32,
    step: f64,
    scale: f64,
    length: f64,
    residue: f64,
    is_euclidean: bool,
}

impl CodedQuery {
    pub fn new(vector: &[f32], metric: Metric) -> Self {
        let scale = if metric == Metric::Cosine { Coded::Directions } else { Coded::Values }.scale_of(vector);
        let scaled = || vector.iter().map(|&number| f64::from(number) * scale);
        let step = scaled().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max) / 127.0;
        let mut weights: Vec<_> = scaled().map(|number| (number / step).round() as i8).collect();
        let left_out =
            scaled().zip(&weights).map(|(number, &weight)| (number - step * f64::from(weight)).powi(2));
        let (residue, length) = (left_out.sum::<f64>().sqrt(), vectors::length(vector) * scale);
        let at_zero = ZERO * weights.iter().map(|&weight| i32::from(weight)).sum::<i32>();
        weights.resize(2 * row_bytes(vector.len()), 0);
        let (residue, is_euclidean) = (residue + SLACK * length, metric == Metric::Euclidean);
        Self { weights, at_zero, step, scale, length, residue, is_euclidean }
    }

    /// No vector with this product and these facts is closer. `at_mean` is the query's own product with the mean.
    /// With numbers near the limits of a float, the result may be infinite or no number.
    #[inline(always)]
    pub fn bound(&self, product: i32, facts: &[u8; FACTS_BYTES], at_mean: f64) -> f64 {
        let facts: [[u8; 4]; 4] = bytemuck::cast(*facts);
        let [step, residue, coded, length] = facts.map(|fact| f64::from(f32::from_le_bytes(fact)));
        let estimate = at_mean * self.scale + self.step * step * f64::from(product - self.at_zero);
        let most = estimate + self.length * residue + self.residue * coded;
        if self.is_euclidean {
            2.0 * most - (1.0 - SLACK) * self.length * self.length - length * length
        } else {
            most
        }
    }
}
