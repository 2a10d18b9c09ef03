//! Lucene's regular expressions, wildcards, and Java's patterns in analysis.

#![no_main]

use serde_json::json;
use shardwell::{AnalyzeRequest, Definition};

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    for (query, field, ignores_case) in
        [("regexp", "t", false), ("regexp", "w", true), ("wildcard", "w", false)]
    {
        shardwell_fuzz::search(json!({
            "query": {query: {field: {"value": pattern, "case_insensitive": ignores_case}}},
            "highlight": {"fields": {"t": {}}},
        }));
    }
    shardwell_fuzz::search(json!({"aggs": {"a": {"terms": {"field": "t.keyword", "include": pattern}}}}));
    let analysis = json!({
        "char_filter": [{"type": "pattern_replace", "pattern": pattern, "replacement": "$1木"}],
        "tokenizer": {"type": "pattern", "pattern": pattern},
        "text": "a b-ab 木桌 12",
    });
    drop(AnalyzeRequest::from_value(&analysis).and_then(|request| Definition::default().analyze(&request)));
});
