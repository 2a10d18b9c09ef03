//! Documents, one on each line, whose values are left to their columns and put back when they are read.

#![no_main]

use std::sync::LazyLock;

use serde_json::json;
use shardwell::Definition;

static DEFINITION: LazyLock<Definition> = LazyLock::new(|| {
    let types = [
        ("k", "keyword"),
        ("l", "long"),
        ("u", "unsigned_long"),
        ("x", "double"),
        ("f", "float"),
        ("h", "half_float"),
        ("b", "boolean"),
        ("d", "date"),
        ("e", "date_nanos"),
        ("i", "ip"),
        ("n", "nested"),
        ("v", "dense_vector"),
    ];
    let properties: serde_json::Value =
        types.into_iter().map(|(name, kind)| (name, json!({"type": kind}))).collect();
    Definition::from_json(&json!({"mappings": {"properties": properties}}).to_string()).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let sources: Vec<_> = text.lines().map(|members| format!("{{{members}}}")).collect();
    shardwell_fuzz::round_trip(&DEFINITION, sources.iter().map(String::as_str));
});
