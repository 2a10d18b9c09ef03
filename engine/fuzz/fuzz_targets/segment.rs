//! Changes segment and deletion files behind their checksums, and then searches, verifies, merges or reindexes.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::sync::LazyLock;

use support::forge::{self, Original};

static SMALL: LazyLock<Original> = LazyLock::new(|| Original::new(600));
static LARGE: LazyLock<Original> = LazyLock::new(|| Original::new(3400));

libfuzzer_sys::fuzz_target!(
    // libFuzzer's hook would also abort on the panics of `fst`, which the engine catches. Others still abort.
    init: drop(std::panic::take_hook()),
    |input: &[u8]| {
        if let Some((&kind, edits)) = input.split_first() {
            let original = if kind < 224 { &SMALL } else { &LARGE };
            forge::exercise(&original.forge(edits), kind);
        }
    }
);
