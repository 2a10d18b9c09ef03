//! create, list, drop, mapping, merge, verify, backup and restore.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Run, Sandbox};

#[test]
fn index_is_created_listed_and_dropped() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["list"]), json!([]));
    sandbox.run(&["create", "notes", "--shards", "2"]).ok().prints("2 shards");
    sandbox.run(&["create", "notes"]).exits(1).says("notes");
    assert_eq!(sandbox.json(&["list"]), json!([{"index": "notes", "shards": 2, "docs": 0, "bytes": 0}]));
    sandbox.feed(&["drop", "notes"], "y\n").exits(1).says("shardwell drop notes --yes");
    sandbox.run(&["drop", "notes", "--yes"]).ok();
    sandbox.run(&["list"]).ok().prints("No indexes");
}

#[test]
fn names_cannot_leave_the_data_directory() {
    let sandbox = Sandbox::new();
    sandbox.run(&["--data", ".", "create", "outside"]).ok();
    sandbox.run(&["create", "inside"]).ok();
    sandbox.run(&["create", "../other"]).exits(1);
    sandbox.run(&["reindex", "inside", "--to", "../other"]).exits(1);
    sandbox.run(&["drop", "../outside", "--yes"]).exits(1);
    assert!(sandbox.path().join("outside").exists() && !sandbox.path().join("other").exists());
}

#[test]
fn data_directory_is_the_flag_then_the_variable() {
    let sandbox = Sandbox::new();
    let run = |args: &[&str]| Run::of(sandbox.command(args).env("SHARDWELL_DATA", "variable"), b"");
    run(&["create", "a"]).ok();
    run(&["create", "b", "--data", "my flag"]).ok();
    assert!(sandbox.path().join("variable/a").exists() && sandbox.path().join("my flag/b").exists());
    run(&["--data", "my flag", "drop", "b"]).exits(1).says("shardwell --data 'my flag' drop b --yes");
}

#[test]
fn mapping_that_rebuilds_the_source_is_refused() {
    let body = r#"{"mappings": {"_source": {"mode": "synthetic"}}}"#;
    Sandbox::new().feed(&["create", "lossy", "--body", "-"], body).exits(1).says("synthetic");
}

#[test]
fn new_field_works_at_once_and_older_documents_need_a_reindex() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["create", "notes", "--body", "-"], r#"{"mappings": {"dynamic": false}}"#).ok();
    sandbox.load("notes", r#"{"id":"1","tag":"red"}"#, &[]);
    let run =
        sandbox.feed(&["mapping", "notes", "--body", "-"], r#"{"properties": {"tag": {"type": "keyword"}}}"#);
    run.ok().prints("1 new field").says("shardwell reindex notes");
    sandbox.load("notes", r#"{"id":"2","tag":"red"}"#, &[]);
    assert_eq!(sandbox.json(&["count", "notes", "tag:red"])["count"], 1);
    sandbox.run(&["reindex", "notes"]).ok();
    assert_eq!(sandbox.json(&["count", "notes", "tag:red"])["count"], 2);
    sandbox.run(&["mapping", "notes"]).ok().prints("tag    keyword");
}

#[test]
fn merge_frees_deleted_documents_and_moves_no_score() {
    let sandbox = Sandbox::with_books();
    let score = || sandbox.json(&["search", "books", "whale"])["hits"]["max_score"].clone();
    let before = score();
    sandbox.feed(&["index", "books", "-"], sandbox.run(&["export", "books", "emma"]).ok().stdout).ok();
    assert_eq!(score(), before);
    sandbox.run(&["merge", "books"]).ok().prints("into 3 segments");
    assert!(
        sandbox.json(&["stats", "books"])["shards"]
            .as_array()
            .unwrap()
            .iter()
            .all(|shard| shard["deleted"] == 0)
    );
    assert_eq!(score(), before);
}

fn damage_a_segment(sandbox: &Sandbox) -> PathBuf {
    let shard = sandbox.index_path("books").join("layout-1/shard-1");
    let file = fs::read_dir(shard).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&file).unwrap();
    bytes[100] ^= 0x55;
    fs::write(&file, bytes).unwrap();
    file
}

#[test]
fn verify_names_the_damaged_file_and_salvage_saves_the_rest() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["verify", "books"]).ok().prints("100 documents");
    let lost = sandbox.json(&["stats", "books"])["shards"][1]["docs"].as_u64().unwrap();
    let file = damage_a_segment(&sandbox);
    sandbox
        .run(&["verify", "books"])
        .exits(1)
        .prints(file.file_name().unwrap().to_str().unwrap())
        .says("--salvage");
    let reply = sandbox.run(&["verify", "books", "--salvage", "saved", "--json"]).exits(1).json();
    assert_eq!(reply["salvage"]["lost"], lost);
    assert_eq!(sandbox.json(&["verify", "saved"])["docs"], 100 - lost);
}

#[test]
fn index_with_a_damaged_manifest_hides_no_other_and_can_be_dropped() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["create", "broken"]).ok();
    fs::write(sandbox.index_path("broken").join("manifest"), "{").unwrap();
    sandbox.run(&["list"]).exits(1).prints("books").says("manifest");
    sandbox.run(&["verify", "broken"]).exits(1);
    sandbox.run(&["drop", "broken", "--yes"]).ok();
}

#[test]
fn backup_is_incremental_and_restores() {
    let sandbox = Sandbox::with_books();
    assert_eq!(sandbox.json(&["backup", "books", "safe"])["files_kept"], 0);
    sandbox.load("books", r#"{"id":"101","title":"Ubik"}"#, &[]);
    assert_eq!(sandbox.json(&["backup", "books", "safe"])["files_kept"], 3);
    sandbox.run(&["restore", "safe", "books"]).exits(1);
    sandbox.run(&["restore", "safe", "again"]).ok().prints("101 documents");
    assert_eq!(sandbox.run(&["export", "again"]).stdout, sandbox.run(&["export", "books"]).stdout);
}

#[test]
fn second_writer_is_told_who_holds_the_index() {
    let sandbox = Sandbox::with_books();
    let options = shardwell::WriterOptions::default().holder("the nightly import");
    let _writer = shardwell::Index::open(sandbox.index_path("books")).unwrap().writer_with(&options).unwrap();
    sandbox.run(&["count", "books"]).ok();
    sandbox.run(&["delete", "books", "1"]).exits(1).says("the nightly import");
}
