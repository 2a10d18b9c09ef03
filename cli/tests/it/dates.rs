//! Date formats and time zones.

use serde_json::json;

use crate::support::{Run, Sandbox};

fn with_one_date() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("days", r#"{"id":"1","at":"2024-07-04T00:30:00Z"}"#, &[]);
    sandbox
}

#[test]
fn named_zone_needs_no_database_on_the_machine() {
    let sandbox = with_one_date();
    // A directory with some other zone in it hides the machine's own database.
    std::fs::create_dir(sandbox.path().join("zones")).unwrap();
    sandbox.write("zones/Nowhere", "TZif");
    let days = json!({"field": "at", "calendar_interval": "day", "time_zone": "America/New_York"});
    let mut search = sandbox.command(&["search", "days", "--body", "-", "--json"]);
    let body = json!({"aggs": {"days": {"date_histogram": days}}}).to_string();
    Run::of(search.env("TZDIR", "zones"), body.as_bytes()).ok().prints("2024-07-03T00:00:00.000-04:00");
}

#[test]
fn pattern_that_names_no_instant_prints_keys_and_reads_no_bound() {
    let sandbox = with_one_date();
    let aggregate = |aggregation| {
        sandbox.feed(
            &["search", "days", "--body", "-", "--json"],
            json!({"aggs": {"a": aggregation}}).to_string(),
        )
    };
    aggregate(json!({"max": {"field": "at", "format": "EEE hh:mm"}})).ok().prints("Thu 12:30");
    aggregate(json!({"max": {"field": "at", "format": "HH zzz"}})).exits(1).says("\"HH zzz\"");
    aggregate(
        json!({"date_range": {"field": "at", "format": "YYYY-MM-dd", "ranges": [{"to": "2024-07-05"}]}}),
    )
    .exits(1)
    .says("the calendar's year is yyyy");
}
