//! Shapes and points as WKT, GeoJSON or any other spelling, in queries and in documents.

#![no_main]

use std::sync::LazyLock;

use serde_json::{Value, json};
use shardwell::{Definition, SearchRequest};

static DEFINITION: LazyLock<Definition> = LazyLock::new(|| {
    let properties = json!({"p": {"type": "geo_point"}, "s": {"type": "geo_shape"}});
    Definition::from_json(&json!({"mappings": {"properties": properties}}).to_string()).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let value = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let related = |field: &str, relation| json!({"query": {"geo_shape": {field: {"shape": value, "relation": relation}}}});
    shardwell_fuzz::search(related("p", "intersects"));
    shardwell_fuzz::search(json!({"query": {"geo_distance": {"distance": "500km", "s": value}}}));
    shardwell_fuzz::search(json!({"query": {"geo_bounding_box": {"p": value}}}));
    shardwell_fuzz::search(json!({"sort": {"_geo_distance": {"p": value}}}));

    let sources = [json!({"s": value}).to_string(), json!({"p": value}).to_string()];
    let own = shardwell_fuzz::round_trip(&DEFINITION, sources.iter().map(String::as_str));
    for relation in ["intersects", "within", "contains", "disjoint"] {
        shardwell_fuzz::search(related("s", relation));
        drop(SearchRequest::from_value(&related("s", relation)).and_then(|request| own.search(&request)));
    }
});
