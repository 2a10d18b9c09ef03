//! Tests of the library through its public API.

mod support;
