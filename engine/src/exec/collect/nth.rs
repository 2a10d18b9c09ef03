//! Selects among scores without moving them.

use crate::simd::dispatch;

/// The score that would come `nth` from the top, counting from 1. There are at least that many, and none is negative.
///
/// It bisects the scores' range, and each step is one vectorised pass without a branch. On the few hundred scores of a
/// page that is several times quicker than partitioning them.
pub(super) fn nth_greatest(scores: &[f32], nth: usize) -> f32 {
    // Such floats order as their bits do.
    let scores: &[u32] = bytemuck::cast_slice(scores);
    dispatch(
        #[inline(always)]
        || {
            let (mut low, mut high) =
                scores.iter().fold((u32::MAX, 0), |(low, high), &score| (low.min(score), high.max(score)));
            while low < high {
                let split = Split::at(low + (high - low).div_ceil(2), scores);
                (low, high) = if split.upper as usize >= nth {
                    (split.least_upper, high)
                } else {
                    (low, split.greatest_lower)
                };
            }
            f32::from_bits(low)
        },
    )
}

/// Scores on the two sides of a limit.
struct Split {
    /// How many are not below it.
    upper: u32,
    least_upper: u32,
    greatest_lower: u32,
}

impl Split {
    #[inline(always)]
    fn at(limit: u32, scores: &[u32]) -> Self {
        // Distances from the limit wrap around, so the nearest score above has the least and the nearest below the greatest.
        let (mut upper, mut least, mut greatest) = (0, u32::MAX, 0);
        for score in scores {
            let distance = score.wrapping_sub(limit);
            upper += u32::from(*score >= limit);
            (least, greatest) = (least.min(distance), greatest.max(distance));
        }
        Self { upper, least_upper: least.wrapping_add(limit), greatest_lower: greatest.wrapping_add(limit) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_sorting_does() {
        let mut random = fastrand::Rng::with_seed(8);
        for round in 0..400 {
            let distinct = [1, 3, 40, 1 << 30][round % 4];
            let scores: Vec<_> = (0..=round).map(|_| random.u32(..distinct) as f32 / 7.0).collect();
            let (mut sorted, nth) = (scores.clone(), random.usize(1..=scores.len()));
            sorted.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(nth_greatest(&scores, nth), sorted[nth - 1]);
        }
    }
}
