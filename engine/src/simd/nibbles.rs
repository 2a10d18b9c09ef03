//! The products of rows of four-bit codes with one row of signed bytes. They are integers, so every variant agrees.
//!
//! A row of `n` bytes holds `2n` codes: the first `n` in its low halves, and the rest in its high halves.

/// A row's length is a multiple of this.
pub(crate) const ROW_UNIT: usize = 32;

/// Sets each of `out` to the product of `weights` with the row of `codes` that `rows` names at its place.
/// A row is half as long as `weights`.
pub(crate) fn products(codes: &[u8], rows: &[u32], weights: &[i8], out: &mut [i32]) {
    #[cfg(target_arch = "x86_64")]
    if super::dispatch::has_avx2() {
        if has_vnni() {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { products_avx512(codes, rows, weights, out) };
        }
        // SAFETY: the processor has AVX2.
        return unsafe { products_avx2(codes, rows, weights, out) };
    }
    products_scalar(codes, rows, weights, out);
}

fn products_scalar(codes: &[u8], rows: &[u32], weights: &[i8], out: &mut [i32]) {
    let (low, high) = weights.split_at(weights.len() / 2);
    for (out, &row) in out.iter_mut().zip(rows) {
        let pairs = row_of(codes, row, low.len()).iter().zip(low.iter().zip(high));
        let product = |(&pair, (&low, &high)): (&u8, (&i8, &i8))| {
            i32::from(pair & 15) * i32::from(low) + i32::from(pair >> 4) * i32::from(high)
        };
        *out = pairs.map(product).sum();
    }
}

#[inline(always)]
fn row_of(codes: &[u8], row: u32, len: usize) -> &[u8] {
    &codes[row as usize * len..][..len]
}

#[cfg(target_arch = "x86_64")]
use self::x86::{has_vnni, products_avx2, products_avx512};

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::row_of;

    /// Rows are fetched this many ahead, since those of a filtered scan lie too far apart for the processor to guess.
    const AHEAD: usize = 20;

    /// Whether the processor has the products of bytes in AVX-512, which `dispatch` does not look for.
    pub fn has_vnni() -> bool {
        is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni")
    }

    #[target_feature(enable = "avx2")]
    pub fn products_avx2(codes: &[u8], rows: &[u32], weights: &[i8], out: &mut [i32]) {
        let (low, high) = bytemuck::cast_slice::<_, u8>(weights).split_at(weights.len() / 2);
        for (place, (out, &row)) in out.iter_mut().zip(rows).enumerate() {
            prefetch(codes, rows.get(place + AHEAD), low.len());
            *out = total(add_by_32(_mm256_setzero_si256(), row_of(codes, row, low.len()), low, high));
        }
    }

    #[target_feature(enable = "avx2,avx512f,avx512bw,avx512vnni")]
    pub fn products_avx512(codes: &[u8], rows: &[u32], weights: &[i8], out: &mut [i32]) {
        let (low, high) = bytemuck::cast_slice::<_, u8>(weights).split_at(weights.len() / 2);
        let ((lows, low_rest), (highs, high_rest)) = (low.as_chunks::<64>(), high.as_chunks::<64>());
        // SAFETY: the argument is 64 readable bytes, and this load needs no alignment.
        let load = |bytes: &[u8; 64]| unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) };
        let half = _mm512_set1_epi8(15);
        for (place, (out, &row)) in out.iter_mut().zip(rows).enumerate() {
            prefetch(codes, rows.get(place + AHEAD), low.len());
            let (pieces, rest) = row_of(codes, row, low.len()).as_chunks::<64>();
            let mut sums = _mm512_setzero_si512();
            for ((pairs, low), high) in pieces.iter().zip(lows).zip(highs) {
                let pairs = load(pairs);
                sums = _mm512_dpbusd_epi32(sums, _mm512_and_si512(pairs, half), load(low));
                sums = _mm512_dpbusd_epi32(
                    sums,
                    _mm512_and_si512(_mm512_srli_epi16::<4>(pairs), half),
                    load(high),
                );
            }
            let sums = _mm256_add_epi32(_mm512_castsi512_si256(sums), _mm512_extracti64x4_epi64::<1>(sums));
            *out = total(add_by_32(sums, rest, low_rest, high_rest));
        }
    }

    /// Four products of a code and a byte fit in 16 bits, so nothing saturates.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn add_by_32(mut sums: __m256i, row: &[u8], low: &[u8], high: &[u8]) -> __m256i {
        // SAFETY: the argument is 32 readable bytes, and this load needs no alignment.
        let load = |bytes: &[u8; 32]| unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) };
        let (half, ones) = (_mm256_set1_epi8(15), _mm256_set1_epi16(1));
        for ((pairs, low), high) in row.as_chunks().0.iter().zip(low.as_chunks().0).zip(high.as_chunks().0) {
            let pairs = load(pairs);
            let of_low = _mm256_maddubs_epi16(_mm256_and_si256(pairs, half), load(low));
            let of_high =
                _mm256_maddubs_epi16(_mm256_and_si256(_mm256_srli_epi16::<4>(pairs), half), load(high));
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_add_epi16(of_low, of_high), ones));
        }
        sums
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    fn total(sums: __m256i) -> i32 {
        let four = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
        let two = _mm_add_epi32(four, _mm_shuffle_epi32::<0b1110>(four));
        _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32::<1>(two)))
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    fn prefetch(codes: &[u8], row: Option<&u32>, len: usize) {
        for line in row.into_iter().flat_map(|&row| row_of(codes, row, len).chunks(64)) {
            _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast());
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn every_variant_equals_the_scalar_twin() {
        let mut random = fastrand::Rng::with_seed(9);
        for units in [1, 2, 3, 6, 64] {
            let len = units * ROW_UNIT;
            let mut codes: Vec<_> = (0..20 * len).map(|_| random.u8(..)).collect();
            codes[..len].fill(255);
            let rows: Vec<_> = (0..30).map(|place| place * 7 % 20).collect();
            for weights in [(0..2 * len).map(|_| random.i8(..)).collect(), vec![i8::MIN; 2 * len]] {
                let (mut wanted, mut found) = ([0; 30], [0; 30]);
                products_scalar(&codes, &rows, &weights, &mut wanted);
                products(&codes, &rows, &weights, &mut found);
                assert_eq!(found, wanted);
                if is_x86_feature_detected!("avx2") {
                    // SAFETY: the processor has AVX2.
                    unsafe { products_avx2(&codes, &rows, &weights, &mut found) };
                    assert_eq!(found, wanted);
                }
            }
        }
    }
}
