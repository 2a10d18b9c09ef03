//! Aliases, lists and patterns in the place of INDEX.

use serde_json::{Value, json};
use shardwell::{AliasOptions, CatalogChange};

use crate::support::{Sandbox, ids, numbered};

/// `logs-1` with the ids 0 to 2, and `logs-2` with 2 to 5. The alias `logs` has both and writes to the second,
/// `both` has both and no write index, and `old` has the first.
fn logs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("logs-1", &numbered(0..3), &[]);
    sandbox.load("logs-2", &numbered(2..6), &["--shards", "2"]);
    let plain = AliasOptions::default();
    let change = CatalogChange::default()
        .add_alias("logs-1", "logs", plain.clone())
        .add_alias("logs-2", "logs", plain.clone().write_index(true))
        .add_alias("logs-1,logs-2", "both", plain.clone())
        .add_alias("logs-1", "old", plain.clone());
    sandbox.catalog().apply(&change).unwrap();
    sandbox
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn sizes(sandbox: &Sandbox) -> [u64; 2] {
    ["logs-1", "logs-2"].map(|index| sandbox.count(index, "*"))
}

#[test]
fn reads_take_every_index_of_an_alias_a_list_or_a_pattern() {
    let sandbox = logs();
    for several in ["logs", "logs-2, logs-1", "logs-*", "old,logs-*"] {
        assert_eq!(sandbox.count(several, "*"), 7);
        assert_eq!(
            ids(&sandbox.json(&["search", several, "n:>1", "--sort", "n"])),
            ["2", "2", "3", "4", "5"]
        );
        assert_eq!(sandbox.sources(several).len(), 7);
        assert_eq!(sandbox.json(&["list", several]).as_array().unwrap().len(), 2);
        for command in ["mapping", "settings"] {
            assert_eq!(keys(&sandbox.json(&[command, several])), ["logs-1", "logs-2"]);
        }
        let (stats, verified) = (sandbox.json(&["stats", several]), sandbox.json(&["verify", several]));
        assert_eq!((&stats["docs"], &stats["indices"]["logs-2"]["docs"]), (&json!(7), &json!(4)));
        assert_eq!((&verified["ok"], keys(&verified["indices"])), (&json!(true), vec!["logs-1", "logs-2"]));
    }
    assert_eq!(sandbox.count("logs-*,-old", "*"), 4);
    let timed = sandbox.feed(&["bench", "logs", "-", "--repeat", "1", "--json"], "{}").ok().json();
    assert_eq!(timed["requests"][0]["total"], 7);
    sandbox.run(&["stats", "logs"]).ok().prints("logs-1: 3 documents").prints("logs-2: 4 documents");
}

#[test]
fn expression_for_one_index_answers_as_that_index_does() {
    let sandbox = logs();
    for args in [&["stats"][..], &["mapping"], &["settings"], &["verify"], &["get", "1"], &["route", "1"]] {
        let reply = |index| sandbox.json(&[&[args[0], index], &args[1..]].concat());
        assert_eq!(reply("old"), reply("logs-1"));
        assert_eq!(reply("*-1"), reply("logs-1"));
    }
    assert_eq!(sandbox.json(&["backup", "old", "saved"])["docs"], 3);
    assert_eq!(sandbox.json(&["reindex", "*-1", "--to", "copy"])["docs"], 3);
    sandbox.run(&["analyze", "Word", "--index", "old", "--field", "text"]).ok().prints("word");
}

#[test]
fn documents_of_several_indexes_name_their_own() {
    let sandbox = logs();
    let reply = sandbox.run(&["get", "logs", "2", "9", "0", "--json"]).exits(1).says("\"9\"").json();
    let found: Vec<_> = reply["docs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|doc| json!([doc["_index"], doc["_id"], doc["found"]]))
        .collect();
    let expected =
        json!([["logs-1", "2", true], ["logs-2", "2", true], ["logs", "9", false], ["logs-1", "0", true]]);
    assert_eq!(Value::from(found), expected);

    let exported = sandbox.run(&["export", "logs", "n:2"]).ok().prints(r#"{"_index":"logs-2","_id":"2","#);
    sandbox.feed(&["index", "merged", "-"], exported.stdout).ok().says("names several indexes");
    assert_eq!(sandbox.run(&["export", "logs", "--format", "csv"]).ok().stdout.lines().count(), 8);
}

#[test]
fn command_for_one_index_refuses_several_by_name() {
    let sandbox = logs();
    for args in [
        &["route", "logs", "1"][..],
        &["backup", "logs-*", "saved"],
        &["analyze", "x", "--index", "logs-1,logs-2"],
        &["verify", "logs", "--salvage", "copy"],
    ] {
        sandbox.run(args).exits(1).says("several indexes: logs-1, logs-2");
    }
    assert_eq!(sandbox.catalog().names().unwrap(), ["logs-1", "logs-2"]);
}

#[test]
fn expression_that_finds_nothing_is_an_error() {
    let sandbox = logs();
    sandbox.run(&["count", "nothing-*"]).exits(1).says("there is no index \"nothing-*\"");
    sandbox.run(&["search", "logs-1,bothh"]).exits(1).says("did you mean \"both\"");
    assert_eq!(sandbox.json(&["list", "nothing-*"]), json!([]));
}

#[test]
fn point_in_time_holds_several_indexes_and_outlasts_a_move_of_its_alias() {
    let sandbox = logs();
    let opened = sandbox.json(&["pit", "open", "both"]);
    let id = opened["id"].as_str().unwrap();
    sandbox.load("logs-1", &numbered(10..12), &[]);
    sandbox.catalog().apply(&CatalogChange::default().remove_aliases("logs-2", ["both"], None)).unwrap();
    assert_eq!(sandbox.json(&["search", "both", "--pit", id])["hits"]["total"]["value"], 7);
    assert_eq!(sandbox.run(&["export", "logs-*", "--pit", id]).ok().stdout.lines().count(), 7);
    sandbox.run(&["search", "*-1", "--pit", id]).exits(1).says("holds \"logs-2\"");
    sandbox.run(&["pit", "close", "both", id]).ok();
    sandbox.run(&["search", "both", "--pit", id]).exits(1);
}

#[test]
fn writes_go_to_the_write_index_of_an_alias() {
    let sandbox = logs();
    assert_eq!(sandbox.load("logs", &numbered(6..8), &["--json"]).json()["index"], "logs-2");
    let updated = sandbox.feed(&["update", "logs", "2", "--body", "-", "--json"], r#"{"doc": {"n": 99}}"#);
    assert_eq!(updated.ok().json()["_index"], "logs-2");
    sandbox.run(&["delete", "logs", "2"]).ok();
    sandbox
        .feed(&["mapping", "logs", "--body", "-"], r#"{"properties": {"tag": {"type": "keyword"}}}"#)
        .ok()
        .prints("logs-2");
    sandbox.feed(&["index", "both", "-"], "{}").exits(1).says("no write index").says("logs-1, logs-2");
    assert_eq!(sizes(&sandbox), [3, 5]);
    assert_eq!(sandbox.catalog().names().unwrap(), ["logs-1", "logs-2"]);
}

#[test]
fn no_index_is_made_under_the_name_of_an_alias() {
    let sandbox = logs();
    sandbox.run(&["backup", "logs-1", "saved"]).ok();
    for args in [
        &["create", "both"][..],
        &["restore", "saved", "both"],
        &["reindex", "logs-1", "--to", "both"],
        &["verify", "logs-1", "--salvage", "both"],
    ] {
        sandbox.run(args).exits(1).says("alias");
    }
    assert!(!sandbox.index_path("both").exists());
}

#[test]
fn nothing_is_destroyed_through_a_pattern_or_in_several_indexes() {
    let sandbox = logs();
    for index in ["logs-*", "*-1", "_all", "logs-1,logs-2", "both"] {
        sandbox.run(&["drop", index, "--yes"]).exits(1).says("logs-1");
        sandbox.run(&["delete", index, "2"]).exits(1).says("logs-1");
        sandbox.run(&["delete", index, "--query", "n:2"]).exits(1).says("logs-1");
        sandbox.run(&["reindex", index, "--query", "n:2"]).exits(1).says("logs-1");
    }
    sandbox.run(&["delete", "logs", "--query", "n:2"]).exits(1).says("several indexes");
    sandbox.run(&["drop", "old", "--yes"]).exits(1).says("alias of logs-1");
    assert_eq!(sizes(&sandbox), [3, 4]);

    assert_eq!(sandbox.json(&["delete", "old", "--query", "n:2"])["deleted"], 1);
    assert_eq!(sandbox.json(&["reindex", "old", "--shards", "2"])["index"], "logs-1");
    sandbox.run(&["drop", "logs-1", "--yes"]).ok();
    sandbox.load("logs-1", &numbered(0..1), &[]);
    assert_eq!(sandbox.count("logs", "*"), 4);
}

#[test]
fn commands_on_a_server_read_several_indexes_and_write_to_one() {
    let sandbox = logs();
    let server = crate::server::Server::start(&sandbox);
    let remote = |args: &[&str]| sandbox.run(&[&["--url", &server.url, "--json"], args].concat());
    assert_eq!(remote(&["count", "logs-*"]).ok().json()["count"], 7);
    assert_eq!(keys(&remote(&["mapping", "logs"]).ok().json()), ["logs-1", "logs-2"]);
    assert_eq!(remote(&["get", "logs-*", "2"]).ok().json()["docs"][1]["_index"], "logs-2");
    remote(&["export", "logs-1,logs-2"]).ok().prints(r#"{"_index":"logs-2","#);
    remote(&["delete", "logs-*", "2"]).exits(1).says("pattern");
    remote(&["delete", "logs", "--query", "n:2", "--loose"]).exits(1).says("several indexes");
    assert_eq!(sizes(&sandbox), [3, 4]);
}
