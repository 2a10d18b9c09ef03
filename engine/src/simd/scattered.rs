//! Reads from scattered places.

/// Gives each of `indexes` the entry of `table` for its byte. Past the end of `bytes`, that is `otherwise`.
#[inline(always)]
pub(crate) fn look_up_bytes(
    indexes: &[u32],
    (bytes, otherwise): (&[u8], u8),
    table: &[f32; 256],
    out: &mut [f32],
) {
    // A test for each would cost as much as the rest.
    if indexes.iter().fold(0, |greatest, &index| index.max(greatest)) as usize >= bytes.len() {
        let byte = |index: u32| bytes.get(index as usize).copied().unwrap_or(otherwise);
        return out.iter_mut().zip(indexes).for_each(|(out, &index)| *out = table[usize::from(byte(index))]);
    }
    for (out, &index) in out.iter_mut().zip(indexes) {
        // SAFETY: the greatest index is inside `bytes`.
        *out = table[usize::from(unsafe { *bytes.get_unchecked(index as usize) })];
    }
}

/// Asks for memory that will soon be read.
#[inline(always)]
pub(crate) fn prefetch(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for line in bytes.chunks(64) {
        // SAFETY: every x86-64 processor has the instruction, and it changes nothing that a program can see.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line.as_ptr().cast())
        };
    }
    _ = bytes;
}
