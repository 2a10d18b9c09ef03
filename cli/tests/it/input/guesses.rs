//! A guessed type loses no record.

use serde_json::json;

use super::load;
use crate::support::Sandbox;

/// Loads a document for each JSON value of the field `v`, and checks the type that it ends with.
#[track_caller]
fn ends_as(type_name: &str, values: &[&str]) -> Sandbox {
    let documents: Vec<_> = values.iter().map(|value| format!(r#"{{"v":{value}}}"#)).collect();
    let (sandbox, run) = load("a.ndjson", documents.join("\n"), &["--json"]);
    assert_eq!(run.ok().json()["new_fields"]["v"], type_name, "{values:?}");
    assert_eq!(sandbox.sources("things"), documents);
    sandbox.run(&["verify", "things"]).ok();
    sandbox
}

#[test]
fn field_of_mixed_types_is_text_and_every_value_is_found() {
    for values in [
        &["10115", r#""AB1 2CD""#, "75001"][..],
        &[r#""2024-01-09""#, r#""soon""#],
        &["true", r#""maybe""#],
        &["1.50", "false"],
        &["true", "7"],
        &["18446744073709551615", "-1"],
        &[r#""""#, "5", r#""x""#],
    ] {
        let sandbox = ends_as("text", values);
        for value in values.iter().filter(|value| **value != r#""""#) {
            assert_eq!(sandbox.count("things", &format!("v.keyword:\"{}\"", value.trim_matches('"'))), 1);
        }
    }
    assert_eq!(ends_as("text", &[r#"[1,"a",true]"#, "1"]).count("things", "v:1"), 2);
}

#[test]
fn empty_string_is_no_value_and_decides_no_type() {
    let (blank, date) = (r#""""#, r#""2025-06-30""#);
    for values in [[date, blank, date], [blank, date, date]] {
        let sandbox = ends_as("date", &values);
        assert_eq!([sandbox.count("things", "v:>2025-01-01"), sandbox.count("things", "_exists_:v")], [2, 2]);
        sandbox.run(&["reindex", "things", "--drop-routing"]).ok();
    }
    assert_eq!(ends_as("double", &[blank, blank, "9", "10.5"]).count("things", "v:<10"), 1);
    ends_as("text", &[blank, r#""word""#, "5"]);
    for file in ["{\"v\":\"\"}\n{\"v\":{\"n\":1}}", "{\"v\":{\"n\":1}}\n{\"v\":\"\"}"] {
        load("a.ndjson", file, &[]).1.ok().prints("2 created").prints("v.n (long)");
    }
}

#[test]
fn late_conflict_gives_the_index_that_a_mapping_would_have() {
    let line =
        |n: u32, code: &str| format!("{{\"id\":{},\"at\":{{\"code\":{code}}},\"n\":{n}}}\n", n % 15_000);
    let numbers =
        |range: std::ops::Range<u32>| range.map(|n| line(n, &(n % 7).to_string())).collect::<String>();
    let file = numbers(0..20_000) + &line(19_999, r#""x 3""#) + &numbers(20_000..21_000);
    let sandbox = Sandbox::new();
    let mapping = json!({"mappings": {"properties": {"at.code": {"type": "text"}}}});
    sandbox.feed(&["create", "mapped", "--body", "-"], mapping.to_string()).ok();
    let answer = |index, flags: &[&str]| {
        sandbox.load(index, r#"{"id":-1}"#, &flags[..2]);
        sandbox.load(index, &file, flags);
        let hits =
            sandbox.json(&["search", index, "at.code:3 OR at.code:x", "--size", "50"])["hits"].to_string();
        (hits.replace(index, ""), sandbox.run(&["export", index]).stdout)
    };
    let expected = answer("mapped", &["--shards", "1"]);
    assert!(expected == answer("single", &["--shards", "1", "--threads", "1"]));
    assert!(expected == answer("spread", &["--shards", "3", "--threads", "3", "--memory", "2MB"]));
    sandbox.run(&["verify", "spread"]).ok();
}

#[test]
fn conflict_across_the_files_of_one_load_is_resolved() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "price,sold\n1.5,2024-01-09\n");
    sandbox.write("b.ndjson", r#"{"price":"ask","sold":"never"}"#);
    sandbox.run(&["index", "things", "a.csv", "b.ndjson"]).ok().says(r#""ask" does not fit double"#);
    assert_eq!(sandbox.count("things", "price.keyword:1.5 OR sold:never"), 2);
}

#[test]
fn rejected_document_and_later_load_change_no_type() {
    let (sandbox, run) = load("a.ndjson", "{\"n\":1}\n{\"n\":\"x\",}\n", &[]);
    run.exits(1).says("not valid JSON").prints("n (long)");
    sandbox.feed(&["index", "things", "-"], r#"{"n":"x"}"#).exits(1).says("guessed");
}

/// The server's writer is one of these.
#[test]
fn writer_outside_a_load_rejects_misfits_but_updates_what_a_load_stored() {
    use shardwell::{Index, Op};

    let sandbox = Sandbox::new();
    sandbox.load("things", "{\"id\":1,\"on\":\"2025-06-30\"}\n{\"id\":2,\"on\":\"\"}", &[]);
    let mut writer = Index::open(sandbox.index_path("things")).unwrap().writer().unwrap();
    let taken =
        [r#"{"n":1}"#, r#"{"n":"x"}"#, r#"{"on":""}"#].map(|source| writer.apply(Op::index(source)).is_ok());
    assert_eq!(taken, [true, false, false]);
    writer.apply(Op::update("2", r#"{"doc":{"n":2}}"#)).unwrap();
}
