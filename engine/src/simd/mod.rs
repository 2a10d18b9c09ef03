//! Vector kernels, each with a scalar twin, chosen at run time.

#![allow(unsafe_code)]

pub(crate) mod ascii;
mod compare;
mod dispatch;

pub(crate) use compare::{at_least, between};
pub(crate) use dispatch::dispatch;
#[cfg(feature = "internals")]
pub use dispatch::use_baseline_kernels;
