//! Lines of a date, a format, a time zone and an interval: read, rounded and printed.

#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.split('\n');
    let [date, format, zone, interval] = [(); 4].map(|()| lines.next().filter(|line| !line.is_empty()));
    let range = json!({"gt": date, "lte": date, "format": format, "time_zone": zone});
    shardwell_fuzz::search(json!({"query": {"range": {"d": range}}}));
    let histogram = json!({
        "field": "absent",
        "interval": interval.unwrap_or("month"),
        "missing": date,
        "format": format,
        "time_zone": zone,
    });
    shardwell_fuzz::search(json!({"size": 0, "aggs": {"a": {"date_histogram": histogram}}}));
});
