//! Unpacks narrow numbers of one width into 64 bits each.

/// Two of these, with the up to 7 bits before them, fit one load of 64 bits.
#[cfg(target_arch = "x86_64")]
const MAX_WIDTH: u32 = 28;

/// Fills `out` with the first numbers in `bytes`, each plus `least`, if it has a kernel for that. The twin is
/// `codec::bits::unpack`, which a caller falls back on.
#[inline(always)]
pub(crate) fn unpack_above<const N: usize>(bytes: &[u8], width: u32, least: u64, out: &mut [u64; N]) -> bool {
    let has_room = N.is_multiple_of(8) && bytes.len() >= N * width as usize / 8 + 8;
    #[cfg(target_arch = "x86_64")]
    if width <= MAX_WIDTH && has_room && super::dispatch::has_avx2() {
        // SAFETY: the processor has AVX2, and `bytes` goes on for 8 bytes past the last number.
        unsafe { unpack_avx2(bytes, width, least, out) };
        return true;
    }
    let _ = (has_room, least, out);
    false
}

/// # Safety
/// `bytes` must hold `out.len()` numbers of `width` bits, and 8 more bytes.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn unpack_avx2(bytes: &[u8], width: u32, least: u64, out: &mut [u64]) {
    use std::arch::x86_64::*;

    let (step, width) = (width as usize, i64::from(width));
    let (mask, least) = (_mm256_set1_epi64x((1 << width) - 1), _mm256_set1_epi64x(least.cast_signed()));
    // SAFETY: a number starts in every byte asked for, so 8 bytes from there are inside `bytes`.
    let word_at =
        |byte: usize| _mm256_set1_epi64x(unsafe { bytes.as_ptr().add(byte).cast::<i64>().read_unaligned() });
    let store = |words, shifts, four: &mut [u64; 4]| {
        let numbers = _mm256_add_epi64(_mm256_and_si256(_mm256_srlv_epi64(words, shifts), mask), least);
        // SAFETY: `four` is 32 writable bytes, and this store needs no alignment.
        unsafe { _mm256_storeu_si256(four.as_mut_ptr().cast(), numbers) };
    };
    // Eight numbers are whole bytes, so each eight are shifted alike.
    let pair = |number: i64| [number * width % 8, number * width % 8 + width];
    let shifts = [0, 4].map(|first| {
        let ([a, b], [c, d]) = (pair(first), pair(first + 2));
        _mm256_setr_epi64x(a, b, c, d)
    });
    let offsets = [0, 2, 4, 6].map(|number| number * step / 8);
    for (index, [low, high]) in out.as_chunks_mut::<4>().0.as_chunks_mut::<2>().0.iter_mut().enumerate() {
        let [a, b, c, d] = offsets.map(|offset| word_at(index * step + offset));
        store(_mm256_blend_epi32::<0xF0>(a, b), shifts[0], low);
        store(_mm256_blend_epi32::<0xF0>(c, d), shifts[1], high);
    }
}
