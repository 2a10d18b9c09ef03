//! Files that look like another kind than they are, and the files of other programs.

use std::io::Write;

use serde_json::json;

use super::{load, loads_as, refused};
use crate::support::{Sandbox, gzip};

#[test]
fn record_with_its_own_source_key_is_not_cut_down_to_it() {
    let own = r#"{"id":1,"title":"Oak","_source":{"system":"shop"}}"#;
    refused("a.ndjson", own, &[]).says("\"_source\"");
    let (sandbox, run) = load("a.ndjson", format!("{{\"_id\":\"7\",\"_source\":{{\"n\":1}}}}\n{own}"), &[]);
    run.exits(1).says("line 2").says("\"_source\"");
    assert_eq!(sandbox.sources("things"), [r#"{"n":1}"#]);
    loads_as("a.ndjson", own, &["--format", "hits"], &[r#"{"system":"shop"}"#]);
}

#[test]
fn saved_search_reply_loads_its_hits() {
    let sandbox = Sandbox::with_books();
    let reply = sandbox.run(&["search", "books", "--size", "3", "--json"]).ok().stdout;
    sandbox.feed(&["index", "copy", "-"], reply).ok().says("3 hits");
    let export = |index| sandbox.run(&["export", index]).ok().stdout;
    assert_eq!(export("copy").lines().count(), 3);
    assert!(export("books").starts_with(&export("copy")));
}

#[test]
fn records_wrapped_at_any_depth_are_pointed_out() {
    let list = r#"[{"a":1},{"a":2}]"#;
    load("a.json", format!(r#"{{"ok":true,"reply":{{"data":{list}}}}}"#), &[])
        .1
        .ok()
        .says(r#".["reply"]["data"][]"#);
    load("a.json", format!("{{\"results\":{list}}}\n").repeat(2), &[]).1.ok().says("\"results\"");
    load("a.json", r#"{"x":{"a":1},"y":{"a":2},"z":{"a":3}}"#, &[]).1.ok().says("'.[]'");
    load("a.json", format!("{{\"lines\":{list}}}\n").repeat(2), &[]).1.ok().quiet();
}

#[test]
fn records_load_under_their_own_ids() {
    let file = r#"{"_id": {"$oid": "65f1"}, "n": 1.0}
{"n": 2, "_id": "b"}
{"m": {"_id": 0}, "_id" : 3, "n": 3}
{"_id": {"$numberLong": "4"}}"#;
    let expected = r#"{"_id":"65f1","_source":{"n": 1.0}}
{"_id":"b","_source":{"n": 2}}
{"_id":"3","_source":{"m": {"_id": 0}, "n": 3}}
{"_id":"4","_source":{}}
"#;
    for flags in [&[][..], &["--id-field", "_id"]] {
        let (sandbox, run) = load("a.json", file, flags);
        run.ok().says("taken out of its source");
        assert_eq!(sandbox.run(&["export", "things"]).stdout, expected);
    }
    let first = file.lines().next().unwrap();
    loads_as("a.json", first, &["--id-field", "_id.$oid"], &[r#"{"n": 1.0}"#]);
    loads_as("a.json", first, &["--id-field", "n"], &[r#"{"original_id": {"$oid": "65f1"}, "n": 1.0}"#]);
}

#[test]
fn prose_is_not_taken_for_a_table() {
    for prose in [
        "# Notes\n\nWe met on Monday, and agreed on little.\nThe rest can wait.\n\n- oak, ash, elm\n- pine\n",
        "# Woods\n\n| Name | Use |\n|---|---|\n| oak | tables |\n| ash | chairs |\n\nThat is all\n",
        "Dear Ana, thank you for the table.\nIt came on Monday, in one piece.\n",
        "Shopping\noak, ash\nelm\npine\nyew, fir, box\nlime\n",
    ] {
        refused("notes", prose, &[]).says("--format csv");
        load("notes", prose, &["--format", "csv"]).1.prints("created");
    }
    loads_as("notes", "name, note\noak, It is hard.\n", &[], &[r#"{"name":"oak","note":"It is hard."}"#]);
}

#[test]
fn gzip_may_be_padded_with_zeros_but_not_with_anything_else() {
    let padded = [gzip("{\"n\":1}\n"), vec![0; 70_000]].concat();
    loads_as("a.gz", padded.repeat(2), &[], &[r#"{"n":1}"#; 2]).quiet();
    refused("a.gz", [&padded[..], b"and some other bytes"].concat(), &[]).says("a.gz");
}

#[test]
fn zstd_may_have_a_long_window() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(30).unwrap();
    encoder.write_all(b"{\"n\":1}\n").unwrap();
    loads_as("a.zst", encoder.finish().unwrap(), &[], &[r#"{"n":1}"#]).quiet();
}

#[test]
fn settings_file_of_elasticdump_creates_an_index() {
    let settings = json!({"old": {"settings": {"index": {"number_of_shards": "3", "uuid": "x"}}}});
    let (sandbox, run) = load("old.settings.json", format!("{}\n", json!(settings.to_string())), &[]);
    run.exits(1).says("shardwell create");
    sandbox.run(&["create", "things", "--body", "old.settings.json"]).ok().prints("3 shards");
}

#[test]
fn half_of_a_surrogate_pair_spoils_nothing() {
    let document = r#"{"text":"harbour \ud83d view \ude00","cut\uD83D":["\\ud83d \ud83d\ude00"],"id":1}"#;
    let sandbox = Sandbox::new();
    sandbox.load("things", document, &[]);
    assert_eq!(sandbox.sources("things"), [document]);
    sandbox.feed(&["update", "things", "1", "--body", "-"], r#"{"doc":{"n":"\ud83d"}}"#).ok();
    sandbox.run(&["reindex", "things", "--routing-field", "id"]).ok();
    assert_eq!(sandbox.count("things", "text:harbour AND text:view"), 1);
    sandbox.run(&["search", "things", "harbour", "--fields", "text"]).ok().prints("view \u{fffd}");
    sandbox.run(&["export", "things", "--format", "csv"]).ok().prints("harbour \u{fffd} view");
    refused("a.json", r#"{"id":"a\ud83d"}"#, &["--id-field", "id"]).says("surrogate");
}
