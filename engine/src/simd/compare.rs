//! Compares 64 numbers with a limit, giving one bit for each.

/// The bits of the scores that are `floor` or more.
#[inline(always)]
pub(crate) fn at_least(scores: &[f32; 64], floor: f32) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if super::dispatch::has_avx2() {
        // SAFETY: the processor has AVX2.
        return unsafe { at_least_avx2(scores, floor) };
    }
    at_least_scalar(scores, floor)
}

fn at_least_scalar(scores: &[f32; 64], floor: f32) -> u64 {
    scores.iter().rev().fold(0, |bits, &score| bits << 1 | u64::from(score >= floor))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn at_least_avx2(scores: &[f32; 64], floor: f32) -> u64 {
    use std::arch::x86_64::*;

    let mut bits = 0;
    for (index, eight) in scores.as_chunks::<8>().0.iter().enumerate() {
        // SAFETY: `eight` is 32 readable bytes, and this load needs no alignment.
        let lanes = unsafe { _mm256_loadu_ps(eight.as_ptr()) };
        bits |= (_mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GE_OQ>(lanes, _mm256_set1_ps(floor))) as u64)
            << (8 * index);
    }
    bits
}

/// The bits of the keys from `least` to `greatest`, which is not less.
#[inline(always)]
pub(crate) fn between(keys: &[u64; 64], least: u64, greatest: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if super::dispatch::has_avx2() {
        // SAFETY: the processor has AVX2.
        return unsafe { between_avx2(keys, least, greatest) };
    }
    between_scalar(keys, least, greatest)
}

fn between_scalar(keys: &[u64; 64], least: u64, greatest: u64) -> u64 {
    keys.iter().rev().fold(0, |bits, key| bits << 1 | u64::from((least..=greatest).contains(key)))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn between_avx2(keys: &[u64; 64], least: u64, greatest: u64) -> u64 {
    use std::arch::x86_64::*;

    // The comparison is signed, so both sides have their top bit flipped.
    let flipped = |key: u64| _mm256_set1_epi64x((key ^ 1 << 63).cast_signed());
    let (origin, span, mut outside) = (flipped(least), flipped(greatest.wrapping_sub(least)), 0);
    for (index, four) in keys.as_chunks::<4>().0.iter().enumerate() {
        // SAFETY: `four` is 32 readable bytes, and this load needs no alignment.
        let lanes = unsafe { _mm256_loadu_si256(four.as_ptr().cast()) };
        let beyond = _mm256_cmpgt_epi64(_mm256_sub_epi64(lanes, origin), span);
        outside |= (_mm256_movemask_pd(_mm256_castsi256_pd(beyond)) as u64) << (4 * index);
    }
    !outside
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_comparisons_equal_their_scalar_twins() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let scores = [(); 64].map(|()| f32::from(random.u8(..8)) / 3.0);
            assert_eq!(at_least(&scores, scores[0]), at_least_scalar(&scores, scores[0]));
            let keys = [(); 64].map(|()| random.u64(..8).wrapping_sub(4).rotate_right(random.u32(..2)));
            let (least, greatest) = (keys[0].min(keys[1]), keys[0].max(keys[1]));
            assert_eq!(between(&keys, least, greatest), between_scalar(&keys, least, greatest));
        }
    }
}
