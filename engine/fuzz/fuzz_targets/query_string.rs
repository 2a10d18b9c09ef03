//! Both query-string syntaxes, through to scores and highlights.

#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for syntax in ["query_string", "simple_query_string"] {
        let query = json!({syntax: {"query": text, "fields": ["t", "n", "d"], "lenient": true}});
        shardwell_fuzz::search(json!({"query": query, "highlight": {"fields": {"t": {}}}}));
    }
});
