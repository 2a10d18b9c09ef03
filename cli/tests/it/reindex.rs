//! The reindex command.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn docs_per_shard(reply: &Value) -> Vec<u64> {
    reply["shards"].as_array().unwrap().iter().map(|shard| shard["docs"].as_u64().unwrap()).collect()
}

#[test]
fn dry_run_predicts_the_layout_and_reindex_changes_no_answer() {
    let sandbox = Sandbox::with_books();
    let answers = || {
        (
            sandbox.run(&["export", "books"]).ok().stdout,
            sandbox.json(&["search", "books", "war love"])["hits"].clone(),
        )
    };
    let before = answers();
    let plan = sandbox.json(&["reindex", "books", "--shards", "5", "--dry-run"]);
    sandbox.run(&["reindex", "books", "--shards", "5", "--dry-run"]).ok().prints("would change shard");
    assert_eq!(docs_per_shard(&sandbox.json(&["stats", "books"])).len(), 3);

    let run = sandbox.run(&["reindex", "books", "--shards", "5", "--threads", "2", "--memory", "64MB"]);
    run.ok().prints("100 documents").prints("shardwell reindex books --rollback").quiet();
    let stats = sandbox.json(&["stats", "books"]);
    assert_eq!((docs_per_shard(&plan), &plan["skew"]), (docs_per_shard(&stats), &stats["skew"]));
    assert_eq!(answers(), before);
}

#[test]
fn old_layout_is_there_until_finalize_and_never_costs_a_write() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["reindex", "books", "--shards", "2"]).ok();
    sandbox.run(&["reindex", "books", "--rollback"]).ok().prints("3 shards");
    sandbox.run(&["reindex", "books", "--shards", "4"]).ok();
    sandbox.run(&["stats", "books"]).ok().says("--finalize");
    sandbox.run(&["delete", "books", "1"]).ok();
    sandbox.run(&["reindex", "books", "--rollback"]).exits(1);
    assert!(sandbox.json(&["reindex", "books", "--finalize"])["bytes_freed"].as_u64().unwrap() > 0);
    sandbox.run(&["stats", "books"]).ok().prints("99 documents on 4 shards").quiet();
    sandbox.run(&["reindex", "books", "--abort"]).ok().prints("no unfinished");
    sandbox.run(&["reindex", "books", "--rollback", "--shards", "2"]).exits(2);
}

#[test]
fn target_gets_the_mapping_and_the_selected_documents() {
    let sandbox = Sandbox::new();
    let mappings = json!({"properties": {"code": {"type": "keyword"}, "id": {"type": "keyword"}, "price": {"type": "double"}}});
    sandbox.feed(&["create", "parts", "--body", "-"], json!({"mappings": mappings}).to_string()).ok();
    sandbox.load(
        "parts",
        "{\"id\":\"1\",\"code\":\"A-1\",\"price\":5}\n{\"id\":\"2\",\"code\":\"B\",\"price\":1}",
        &[],
    );
    sandbox.run(&["reindex", "parts", "--to", "dear", "--query", "price:>2", "--routing-field", "code"]).ok();
    assert_eq!(sandbox.json(&["mapping", "dear"])["dear"]["mappings"], mappings);
    assert_eq!(sandbox.json(&["count", "dear"])["count"], 1);
    assert_eq!(sandbox.json(&["count", "parts"])["count"], 2);
    sandbox.run(&["get", "dear", "1", "--routing", "A-1"]).ok();
    sandbox.run(&["reindex", "parts", "--to", "dear"]).exits(1).says("dear");
}

#[test]
fn document_that_fails_the_new_mapping_stops_the_switch_or_goes_to_the_rejects() {
    let sandbox = Sandbox::new();
    let sizes = ["1", "2", "large", "4", "5", "6"];
    let documents: String = (1..)
        .zip(sizes)
        .map(|(id, size)| format!("{}\n", json!({"id": format!("d{id}"), "size": size})))
        .collect();
    sandbox.load("shoes", &documents, &[]);
    sandbox.write("mapping.json", r#"{"mappings": {"properties": {"size": {"type": "integer"}}}}"#);
    sandbox.run(&["reindex", "shoes", "--body", "mapping.json"]).exits(1).says("d3").says("--rejects");
    assert_eq!(sandbox.json(&["count", "shoes", "size:large"])["count"], 1);

    sandbox
        .run(&["reindex", "shoes", "--body", "mapping.json", "--rejects", "unfit.ndjson"])
        .exits(1)
        .prints("5 documents")
        .says("d3");
    sandbox.write("unfit.ndjson", sandbox.read("unfit.ndjson").replace("large", "44"));
    sandbox.run(&["index", "shoes", "unfit.ndjson"]).ok();
    assert_eq!(sandbox.json(&["search", "shoes", "size:>10"])["hits"]["hits"][0]["_id"], "d3");
}

#[test]
fn seconds_that_become_dates_in_1970_are_named_with_their_format() {
    let sandbox = Sandbox::new();
    let seen = "{\"id\": 1, \"seen\": 1709287200}\n{\"id\": 2, \"seen\": 1719828000.5}";
    sandbox.load("t", seen, &[]);
    sandbox.write("date.json", r#"{"mappings": {"properties": {"seen": {"type": "date"}}}}"#);
    sandbox.run(&["reindex", "t", "--body", "date.json", "--dry-run"]).ok().says("epoch_second");
    let run =
        sandbox.run(&["reindex", "t", "--body", "date.json"]).ok().says("2 values").says("epoch_second");
    sandbox.load("t", seen, &[]).says("epoch_second");

    let remedy = run.stderr.split('\'').nth(1).unwrap();
    sandbox.feed(&["reindex", "t", "--body", "-"], remedy).ok().quiet();
    assert_eq!(sandbox.count("t", "seen:[2024-03-01 TO 2024-07-01]"), 2);
}
