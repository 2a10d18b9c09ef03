//! Compiles a loop twice, for the baseline processor and for one with AVX2, and picks at run time.

// Other processors have only the baseline.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_imports))]

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const UNKNOWN: u8 = 0;
const BASELINE: u8 = 1;
const WIDE: u8 = 2;
/// With the instructions of AVX-512 that pack the chosen lanes of a vector together. Only a few kernels gain by them.
const PACKING: u8 = 3;

static LEVEL: AtomicU8 = AtomicU8::new(UNKNOWN);

/// Runs `kernel` with the widest instructions at hand. Only code that is inlined into it gains, so mark
/// the closure and what it calls `#[inline(always)]`. Both variants compute the same bits.
#[inline(always)]
pub(crate) fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        // SAFETY: `has_avx2` found every feature that `with_avx2` enables.
        return unsafe { with_avx2(kernel) };
    }
    kernel()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn with_avx2<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn has_avx2() -> bool {
    level() >= WIDE
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn has_avx512() -> bool {
    level() >= PACKING
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn level() -> u8 {
    match LEVEL.load(Relaxed) {
        UNKNOWN => detect(),
        level => level,
    }
}

#[cfg(target_arch = "x86_64")]
#[cold]
fn detect() -> u8 {
    let is_wide = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt");
    let packs = is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vbmi2");
    let level = match (is_wide, packs) {
        (false, _) => BASELINE,
        (true, false) => WIDE,
        (true, true) => PACKING,
    };
    LEVEL.store(level, Relaxed);
    level
}

/// Makes the whole process use the baseline variants, or choose again, so that tests can compare them.
#[cfg(feature = "internals")]
pub fn use_baseline_kernels(baseline: bool) {
    LEVEL.store(if baseline { BASELINE } else { UNKNOWN }, Relaxed);
}
