//! Sorts 64 bytes at a time into the classes that decide word boundaries in ASCII text.

/// The bytes that one call classifies.
pub(crate) const WINDOW: usize = 64;

/// One bit per byte of a window, the first byte in the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Classes {
    pub letter: u64,
    pub digit: u64,
    pub underscore: u64,
    /// `.`, `'` and `:`, which join two letters.
    pub joins_letters: u64,
    /// `.`, `'`, `,` and `;`, which join two digits.
    pub joins_digits: u64,
    pub non_ascii: u64,
}

#[inline]
pub(crate) fn classify(window: &[u8; WINDOW]) -> Classes {
    #[cfg(target_arch = "x86_64")]
    if super::dispatch::has_avx2() {
        // SAFETY: the processor has AVX2.
        return unsafe { classify_avx2(window) };
    }
    classify_scalar(window)
}

/// Written so that the compiler can vectorise the comparisons with the target's baseline instructions.
fn classify_scalar(window: &[u8; WINDOW]) -> Classes {
    Classes {
        letter: mask(window, |byte| byte.is_ascii_alphabetic()),
        digit: mask(window, |byte| byte.is_ascii_digit()),
        underscore: mask(window, |byte| byte == b'_'),
        joins_letters: mask(window, |byte| (byte == b'.') | (byte == b'\'') | (byte == b':')),
        joins_digits: mask(window, |byte| (byte == b'.') | (byte == b'\'') | (byte == b',') | (byte == b';')),
        non_ascii: mask(window, |byte| !byte.is_ascii()),
    }
}

fn mask(window: &[u8; WINDOW], test: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this moves the lowest bit of each of eight bytes into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags = window.map(|byte| u8::from(test(byte)));
    let eights = flags.as_chunks::<8>().0.iter().rev();
    eights.fold(0, |bits, eight| bits << 8 | u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn classify_avx2(window: &[u8; WINDOW]) -> Classes {
    use std::arch::x86_64::*;

    let splat = |byte: u8| _mm256_set1_epi8(byte as i8);
    let mut classes = Classes::default();
    for (half, shift) in window.as_chunks::<32>().0.iter().zip([0, 32]) {
        // SAFETY: `half` is 32 readable bytes, and this load needs no alignment.
        let bytes = unsafe { _mm256_loadu_si256(half.as_ptr().cast()) };
        let bits = |lanes| u64::from(_mm256_movemask_epi8(lanes) as u32) << shift;
        let is = |byte| _mm256_cmpeq_epi8(bytes, splat(byte));
        // The comparison is signed, so bytes past ASCII are below every range.
        let between = |lanes, first: u8, last: u8| {
            let from_first = _mm256_cmpgt_epi8(lanes, splat(first - 1));
            _mm256_and_si256(from_first, _mm256_cmpgt_epi8(splat(last + 1), lanes))
        };
        let joins_both = _mm256_or_si256(is(b'.'), is(b'\''));
        classes.letter |= bits(between(_mm256_or_si256(bytes, splat(0x20)), b'a', b'z'));
        classes.digit |= bits(between(bytes, b'0', b'9'));
        classes.underscore |= bits(is(b'_'));
        classes.joins_letters |= bits(_mm256_or_si256(joins_both, is(b':')));
        classes.joins_digits |= bits(_mm256_or_si256(joins_both, _mm256_or_si256(is(b','), is(b';'))));
        classes.non_ascii |= bits(bytes);
    }
    classes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn byte_by_byte(window: &[u8; WINDOW]) -> Classes {
        let bits =
            |test: fn(&u8) -> bool| (0..WINDOW).filter(|&at| test(&window[at])).map(|at| 1 << at).sum();
        Classes {
            letter: bits(u8::is_ascii_alphabetic),
            digit: bits(u8::is_ascii_digit),
            underscore: bits(|byte| *byte == b'_'),
            joins_letters: bits(|byte| b".':".contains(byte)),
            joins_digits: bits(|byte| b".',;".contains(byte)),
            non_ascii: bits(|byte| !byte.is_ascii()),
        }
    }

    #[test]
    fn both_kernels_classify_as_a_look_at_each_byte_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut window = [0; WINDOW];
            random.fill(&mut window);
            let expected = byte_by_byte(&window);
            assert_eq!((classify(&window), classify_scalar(&window)), (expected, expected), "{window:?}");
        }
    }
}
