//! Vector kernels, each with a scalar twin, chosen at run time.

#![allow(unsafe_code)]

pub(crate) mod ascii;
