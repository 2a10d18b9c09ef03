//! Scripts in both languages, in a score, a filter, a sort and an update.

#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|source: &str| {
    for lang in ["painless", "expression"] {
        let script =
            json!({"source": source, "lang": lang, "params": {"a": 2, "l": [1, "x"], "m": {"k": 0.5}}});
        shardwell_fuzz::search(json!({
            "query": {"script_score": {"query": {"match_all": {}}, "script": script}},
            "explain": true,
        }));
        shardwell_fuzz::search(json!({"query": {"script": {"script": script}}}));
        shardwell_fuzz::search(json!({"sort": {"_script": {"type": "string", "script": script}}}));
        shardwell_fuzz::transform(&script);
    }
});
