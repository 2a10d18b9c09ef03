//! Turns bit planes into numbers.

/// Gives each of 64 numbers one more than its bits in `planes`, of which the highest comes first.
#[inline(always)]
pub(crate) fn join_planes(planes: impl ExactSizeIterator<Item = u64>, out: &mut [u32; 64]) {
    #[cfg(target_arch = "x86_64")]
    if planes.len() <= 8 && super::dispatch::has_avx2() {
        // SAFETY: the processor has AVX2.
        return unsafe { join_planes_avx2(planes, out) };
    }
    join_planes_scalar(planes, out);
}

#[inline(always)]
fn join_planes_scalar(planes: impl Iterator<Item = u64>, out: &mut [u32; 64]) {
    *out = [0; 64];
    for plane in planes {
        for (numbers, word) in
            out.as_chunks_mut::<32>().0.iter_mut().zip([plane as u32, (plane >> 32) as u32])
        {
            (0..32).for_each(|lane| numbers[lane] = numbers[lane] << 1 | word >> lane & 1);
        }
    }
    out.iter_mut().for_each(|number| *number = number.wrapping_add(1));
}

/// Up to 8 planes, whose numbers are joined as bytes.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn join_planes_avx2(planes: impl Iterator<Item = u64>, out: &mut [u32; 64]) {
    use std::arch::x86_64::*;

    const EACH: i64 = 0x0101_0101_0101_0101;
    let own_bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64.cast_signed());
    let own_bytes =
        [0, 4].map(|at| _mm256_setr_epi64x(at * EACH, (at + 1) * EACH, (at + 2) * EACH, (at + 3) * EACH));
    let mut halves = [_mm256_setzero_si256(); 2];
    for plane in planes {
        for (half, own_bytes) in halves.iter_mut().zip(own_bytes) {
            let bits = _mm256_and_si256(
                _mm256_shuffle_epi8(_mm256_set1_epi64x(plane.cast_signed()), own_bytes),
                own_bits,
            );
            // A comparison that holds gives -1.
            *half = _mm256_sub_epi8(_mm256_add_epi8(*half, *half), _mm256_cmpeq_epi8(bits, own_bits));
        }
    }
    let bytes: [u8; 64] = bytemuck::cast(halves);
    out.iter_mut().zip(bytes).for_each(|(number, byte)| *number = u32::from(byte) + 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planes_give_each_number_its_bits() {
        let mut random = fastrand::Rng::with_seed(9);
        for count in (0..32).cycle().take(200) {
            let planes: Vec<u64> = (0..count).map(|_| random.u64(..)).collect();
            let expected: [u32; 64] = std::array::from_fn(|lane| {
                planes.iter().fold(0, |number, plane| 2 * number + (plane >> lane & 1) as u32) + 1
            });
            let (mut joined, mut by_twin) = ([7; 64], [7; 64]);
            join_planes(planes.iter().copied(), &mut joined);
            join_planes_scalar(planes.iter().copied(), &mut by_twin);
            assert_eq!((joined, by_twin), (expected, expected));
        }
    }
}
