//! Sums over two vectors, which give the same bits on every processor.
//!
//! Each runs in doubles, where the product of two floats is exact and cannot overflow. The terms go to sixteen
//! lanes in turn, and the lanes are added in order, so wider instructions change nothing but the time.

use super::dispatch;

const LANES: usize = 16;

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f64 {
    sum(a, b, |a, b| a * b)
}

pub(crate) fn length(vector: &[f32]) -> f64 {
    dot(vector, vector).sqrt()
}

/// Not a number if either has no length.
pub(crate) fn cosine(a: &[f32], b: &[f32]) -> f64 {
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

pub(crate) fn squared_distance(a: &[f32], b: &[f32]) -> f64 {
    sum(a, b, |a, b| (a - b) * (a - b))
}

pub(crate) fn manhattan_distance(a: &[f32], b: &[f32]) -> f64 {
    sum(a, b, |a, b| (a - b).abs())
}

pub(crate) fn greatest_difference(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs()).fold(0.0, f64::max)
}

/// For numbers that are signed bytes.
pub(crate) fn differing_bits(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| (a as i8 ^ b as i8).count_ones()).sum::<u32>().into()
}

#[inline(always)]
fn sum(a: &[f32], b: &[f32], term: impl Fn(f64, f64) -> f64) -> f64 {
    dispatch(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            let mut add = |a: &[f32], b: &[f32]| {
                for ((lane, &a), &b) in lanes.iter_mut().zip(a).zip(b) {
                    *lane += term(a.into(), b.into());
                }
            };
            let ((whole_a, rest_a), (whole_b, rest_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
            whole_a.iter().zip(whole_b).for_each(|(a, b)| add(a, b));
            add(rest_a, rest_b);
            lanes.iter().sum()
        },
    )
}
