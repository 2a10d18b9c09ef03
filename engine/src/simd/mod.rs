//! Vector kernels, each with a scalar twin, chosen at run time.
//!
//! The build is portable, so wider instructions are used only inside `dispatch`, which compiles a closure once more
//! for a processor that has them. A kernel and its twin give the same bits, and tests hold them to that.

#![allow(unsafe_code)]

pub(crate) mod ascii;
mod compare;
mod dispatch;
pub(crate) mod nibbles;
mod ones;
mod planes;
mod scattered;
mod select;
mod unpack;
pub(crate) mod vectors;

pub(crate) use compare::{at_least, between};
pub(crate) use dispatch::dispatch;
#[cfg(feature = "internals")]
pub use dispatch::use_baseline_kernels;
pub(crate) use ones::write_ones;
pub(crate) use planes::join_planes;
pub(crate) use scattered::{look_up_bytes, prefetch};
pub(crate) use select::{append_marked, keep_at_least, keep_pairs};
pub(crate) use unpack::unpack_above;
