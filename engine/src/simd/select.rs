//! Packs the chosen items of an array together.

use bytemuck::Pod;

/// Up to this many items are found one by one sooner than by going through all 64.
#[cfg(target_arch = "x86_64")]
const FEW: u32 = 3;

/// Appends those of 64 items of 32 bits whose bits are set.
#[inline(always)]
pub(crate) fn append_marked<T: Pod>(items: &[T; 64], marks: u64, out: &mut Vec<T>) {
    #[cfg(target_arch = "x86_64")]
    if marks.count_ones() > FEW && super::dispatch::has_avx2() {
        // SAFETY: the processor has AVX2.
        return unsafe { append_marked_avx2(items, marks, out) };
    }
    append_marked_scalar(items, marks, out);
}

#[inline(always)]
fn append_marked_scalar<T: Pod>(items: &[T; 64], mut marks: u64, out: &mut Vec<T>) {
    out.extend((0..marks.count_ones()).map(|_| {
        let place = marks.trailing_zeros() as usize % 64;
        marks &= marks.wrapping_sub(1);
        items[place]
    }));
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
#[inline]
fn append_marked_avx2<T: Pod>(items: &[T; 64], marks: u64, out: &mut Vec<T>) {
    use std::arch::x86_64::*;

    const { assert!(size_of::<T>() == 4) };
    out.reserve(64);
    let (room, mut found) = (out.spare_capacity_mut().as_mut_ptr(), 0);
    for (eight, byte) in items.as_chunks::<8>().0.iter().zip(marks.to_le_bytes()) {
        let places = &super::ones::PLACES[usize::from(byte)];
        // SAFETY: `eight` and `places` are 32 readable bytes each. At most 56 items have been found, so 8 more fit
        // the room for 64. No access needs alignment.
        unsafe {
            let (eight, places) =
                (_mm256_loadu_si256(eight.as_ptr().cast()), _mm256_loadu_si256(places.as_ptr().cast()));
            _mm256_storeu_si256(room.add(found).cast(), _mm256_permutevar8x32_epi32(eight, places));
        }
        found += byte.count_ones() as usize;
    }
    // SAFETY: the first `found` items of the room have been written, and any bits are a `T`.
    unsafe { out.set_len(out.len() + found) };
}

/// Moves the sums that are `least` or more to the front, each with its item, and returns how many they are.
#[inline(always)]
pub(crate) fn keep_at_least(items: &mut [u32], sums: &mut [f64], least: f64) -> usize {
    #[cfg(target_arch = "x86_64")]
    if super::dispatch::has_avx512() {
        // SAFETY: the processor has the features that the kernel enables.
        return unsafe { keep_at_least_avx512(items, sums, least) };
    }
    keep_at_least_scalar(items, sums, least)
}

fn keep_at_least_scalar(items: &mut [u32], sums: &mut [f64], least: f64) -> usize {
    keep_pairs(items, sums, |_, sum| sum >= least)
}

/// Moves the pairs that pass a test to the front, and returns how many they are. It has no branch, since whether a pair
/// stays is as good as random.
#[inline(always)]
pub(crate) fn keep_pairs<A: Copy, B: Copy>(
    lefts: &mut [A],
    rights: &mut [B],
    keep: impl Fn(A, B) -> bool,
) -> usize {
    let (len, mut kept) = (lefts.len().min(rights.len()), 0);
    let (lefts, rights) = (&mut lefts[..len], &mut rights[..len]);
    for at in 0..len {
        let pair = (lefts[at], rights[at]);
        (lefts[kept], rights[kept]) = pair;
        kept += usize::from(keep(pair.0, pair.1));
    }
    kept
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vl,bmi2,popcnt")]
fn keep_at_least_avx512(items: &mut [u32], sums: &mut [f64], least: f64) -> usize {
    use std::arch::x86_64::*;

    let (len, mut kept) = (items.len().min(sums.len()), 0);
    let (items, sums) = (items.as_mut_ptr().cast::<i32>(), sums.as_mut_ptr());
    for at in (0..len).step_by(8) {
        let inside = ((1u32 << (len - at).min(8)) - 1) as u8;
        // SAFETY: the mask leaves out the lanes from `len` on, and `kept` is at most `at`.
        unsafe {
            let (eight, their_sums) = (
                _mm256_maskz_loadu_epi32(inside, items.add(at)),
                _mm512_maskz_loadu_pd(inside, sums.add(at)),
            );
            let stay = _mm512_mask_cmp_pd_mask::<_CMP_GE_OQ>(inside, their_sums, _mm512_set1_pd(least));
            _mm256_mask_storeu_epi32(items.add(kept), inside, _mm256_maskz_compress_epi32(stay, eight));
            _mm512_mask_storeu_pd(sums.add(kept), inside, _mm512_maskz_compress_pd(stay, their_sums));
            kept += stay.count_ones() as usize;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_with_large_sums_are_kept_in_order() {
        let mut random = fastrand::Rng::with_seed(7);
        for len in 0..70 {
            let all: Vec<(u32, f64)> = (0..len).map(|item| (item, random.u8(..4).into())).collect();
            let expected: (Vec<_>, Vec<_>) = all.iter().copied().filter(|pair| pair.1 >= 2.0).unzip();
            for keep in [keep_at_least, keep_at_least_scalar] {
                let (mut items, mut sums): (Vec<_>, Vec<_>) = all.iter().copied().unzip();
                let kept = keep(&mut items, &mut sums, 2.0);
                assert_eq!((&items[..kept], &sums[..kept]), (&expected.0[..], &expected.1[..]));
            }
        }
    }

    #[test]
    fn marked_items_are_appended_in_order() {
        let mut random = fastrand::Rng::with_seed(6);
        let (mut picked, mut by_twin, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for round in 0..300 {
            let marks = (0..round % 7).fold(u64::MAX, |marks, _| marks & random.u64(..));
            let items = [(); 64].map(|()| random.u32(..));
            append_marked(&items, marks, &mut picked);
            append_marked_scalar(&items, marks, &mut by_twin);
            expected.extend((0..64).filter(|place| marks >> place & 1 == 1).map(|place| items[place]));
        }
        assert_eq!((&picked, &by_twin), (&expected, &expected));
    }
}
