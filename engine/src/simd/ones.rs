//! Lists the set bits of words.

/// For each byte, the places of its set bits.
pub(super) static PLACES: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0usize);
    while byte < 256 {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros();
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    table
};

/// Writes the numbers of the set bits, of which the lowest is `first`, and returns how many it wrote. It stops at the
/// first word for which `out` has not room for 64. What follows them is arbitrary: several are written at a time
/// whether a word has them or not, to spare mispredictions.
#[inline(always)]
pub(crate) fn write_ones(words: impl Iterator<Item = u64>, first: u32, out: &mut [u32]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if super::dispatch::has_avx512() {
        // SAFETY: the processor has the features that the kernel enables.
        return unsafe { write_ones_avx512(words, first, out) };
    }
    write_ones_scalar(words, first, out)
}

#[inline(always)]
fn write_ones_scalar(words: impl Iterator<Item = u64>, mut first: u32, out: &mut [u32]) -> usize {
    let mut found = 0;
    for mut word in words {
        let Some(room) = out[found..].first_chunk_mut::<64>() else { break };
        found += word.count_ones() as usize;
        if word.count_ones() > 8 {
            let mut written = 0;
            for (byte, base) in word.to_le_bytes().into_iter().zip((0..64).step_by(8)) {
                let numbers = PLACES[usize::from(byte)].map(|place| first.wrapping_add(base + place));
                room[written..][..8].copy_from_slice(&numbers);
                written += byte.count_ones() as usize;
            }
        } else if word != 0 {
            for number in &mut room[..8] {
                *number = first.wrapping_add(word.trailing_zeros());
                word &= word.wrapping_sub(1);
            }
        }
        first = first.wrapping_add(64);
    }
    found
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,popcnt")]
fn write_ones_avx512(words: impl Iterator<Item = u64>, first: u32, out: &mut [u32]) -> usize {
    use std::arch::x86_64::*;

    let places: [u8; 64] = std::array::from_fn(|place| place as u8);
    // SAFETY: `places` is 64 readable bytes, and this load needs no alignment.
    let places = unsafe { _mm512_loadu_si512(places.as_ptr().cast()) };
    let (mut base, mut found) = (_mm512_set1_epi32(first.cast_signed()), 0);
    for word in words {
        let Some(room) = out[found..].first_chunk_mut::<64>() else { break };
        let (packed, count) = (_mm512_maskz_compress_epi8(word, places), word.count_ones() as usize);
        let mut store = |quarter: usize, places| {
            let numbers = _mm512_add_epi32(base, _mm512_cvtepu8_epi32(places));
            // SAFETY: the slice is 64 writable bytes, and this store needs no alignment.
            unsafe { _mm512_storeu_si512(room[16 * quarter..][..16].as_mut_ptr().cast(), numbers) };
        };
        store(0, _mm512_castsi512_si128(packed));
        if count > 16 {
            store(1, _mm512_extracti32x4_epi32::<1>(packed));
            store(2, _mm512_extracti32x4_epi32::<2>(packed));
            store(3, _mm512_extracti32x4_epi32::<3>(packed));
        }
        (base, found) = (_mm512_add_epi32(base, _mm512_set1_epi32(64)), found + count);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_bits_are_listed_until_the_room_ends() {
        let mut random = fastrand::Rng::with_seed(2);
        for round in 0..400 {
            let words = [(); 9].map(|()| (0..round % 8).fold(u64::MAX, |word, _| word & random.u64(..)));
            let all = (0..9 * 64).filter(|bit| words[bit / 64] >> (bit % 64) & 1 == 1);
            let all: Vec<_> = all.map(|bit| bit as u32 + 70).collect();
            let room = random.usize(..700);
            let (mut listed, mut by_twin) = (vec![0; room], vec![0; room]);
            let found = write_ones(words.into_iter(), 70, &mut listed);
            assert_eq!(write_ones_scalar(words.into_iter(), 70, &mut by_twin), found);
            assert!(found == all.len() || found + 64 > room);
            assert_eq!((&listed[..found], &by_twin[..found]), (&all[..found], &all[..found]));
        }
    }
}
