//! get, update, delete and export.

use serde_json::json;

use crate::support::Sandbox;

const ODD_NUMBERS: &str = r#"{"id":"1","b":1.10,"a":1e2,"n":9007199254740993}"#;

#[test]
fn get_takes_several_ids_and_fails_if_one_is_missing() {
    let sandbox = Sandbox::with_books();
    let reply = sandbox.json(&["get", "books", "11"]);
    assert_eq!([&reply["_id"], &reply["_version"], &reply["found"]], [&json!("11"), &json!(1), &json!(true)]);
    assert_eq!(reply["_source"]["title"], "Moby-Dick");
    sandbox.run(&["get", "books", "11", "2"]).ok().prints("Moby-Dick").prints("Emma");
    assert_eq!(sandbox.run(&["get", "books", "0", "--json"]).exits(1).json()["found"], false);
    let docs = &sandbox.run(&["get", "books", "0", "2", "--json"]).exits(1).says(r#""0""#).json()["docs"];
    assert_eq!([&docs[0]["found"], &docs[1]["found"]], [false, true]);
}

#[test]
fn source_keeps_its_spelling_in_every_output() {
    let sandbox = Sandbox::new();
    sandbox.load("odd", ODD_NUMBERS, &[]);
    for args in [&["get", "odd", "1", "--json"][..], &["search", "odd", "--json"], &["export", "odd"]] {
        sandbox.run(args).ok().prints(ODD_NUMBERS);
    }
    sandbox.run(&["get", "odd", "1"]).ok().prints("\"b\": 1.10,\n  \"a\": 1e2");
    sandbox.run(&["search", "odd"]).ok().prints("b: 1.10 · a: 1e2 · n: 9007199254740993");
    sandbox.run(&["search", "odd", "--fields", "a,b", "--json"]).ok().prints(r#"{"b":1.10,"a":1e2}"#);
    sandbox.feed(&["update", "odd", "1", "--body", "-"], r#"{"doc":{"c":2.50}}"#).ok().prints("version 2");
    sandbox.run(&["export", "odd"]).ok().prints(r#""b":1.10,"a":1e2,"n":9007199254740993,"c":2.50}"#);
}

#[test]
fn update_checks_the_sequence_number_and_upserts_only_when_asked() {
    let sandbox = Sandbox::with_books();
    let seq_no = sandbox.json(&["get", "books", "11"])["_seq_no"].to_string();
    let update = ["update", "books", "11", "--body", "-", "--if-seq-no", &seq_no, "--json"];
    assert_eq!(sandbox.feed(&update, r#"{"doc":{"rating":5}}"#).ok().json()["result"], "updated");
    sandbox.feed(&update, r#"{"doc":{"rating":1}}"#).exits(1);
    assert_eq!(sandbox.json(&["get", "books", "11"])["_source"]["rating"], 5);

    let update = ["update", "books", "101", "--body", "-"];
    sandbox.feed(&update, r#"{"doc":{"title":"Ubik"}}"#).exits(1).says("doc_as_upsert");
    sandbox.feed(&update, r#"{"doc":{"title":"Ubik"},"doc_as_upsert":true}"#).ok().prints("Created");
}

#[test]
fn delete_takes_ids_or_a_query() {
    let sandbox = Sandbox::with_books();
    assert_eq!(sandbox.json(&["delete", "books", "1"])["result"], "deleted");
    sandbox.run(&["delete", "books", "1", "2"]).exits(1).prints("Deleted 1 document.").says(r#""1""#);
    assert_eq!(sandbox.json(&["delete", "books", "--query", "language:chinese"])["deleted"], 15);
    sandbox.run(&["delete", "books"]).exits(2);
    sandbox.run(&["delete", "books", "3", "--query", "x"]).exits(2);
    assert_eq!(sandbox.run(&["count", "books"]).stdout, "83\n");
}

#[test]
fn misspelt_or_empty_query_cannot_empty_an_index() {
    let sandbox = Sandbox::with_books();
    sandbox
        .run(&["delete", "books", "--query", "-langauge:chinese"])
        .exits(1)
        .says(r#"did you mean "language"?"#);
    sandbox.run(&["reindex", "books", "--query", "langauge:chinese"]).exits(1).says("nothing was changed");
    sandbox.run(&["delete", "books", "--query", ""]).exits(2);
    sandbox.run(&["reindex", "books", "--query", " "]).exits(2);
    assert_eq!(sandbox.json(&["count", "books"])["count"], 100);
}

#[test]
fn export_is_one_line_a_document_and_loads_back() {
    let sandbox = Sandbox::new();
    let pretty = "[{\r\n \"id\": \"a\\\"b\",\r\n \"t\": \"x\\ny\"\n},\n{\"id\": \"2\",\n\"t\": \"z\"}]";
    sandbox.load("notes", pretty, &["--routing-field", "t", "--shards", "2"]);
    let export = |index: &str, format: &str| sandbox.run(&["export", index, "--format", format]).ok().stdout;
    let hits = export("notes", "hits");
    assert_eq!(
        hits.lines().next(),
        Some(r#"{"_id":"a\"b","_routing":"x\ny","_source":{"id":"a\"b","t":"x\ny"}}"#)
    );
    assert_eq!(export("notes", "source").lines().count(), 2);
    for format in ["hits", "bulk"] {
        sandbox.feed(&["index", format, "-"], export("notes", format)).ok();
        assert_eq!(export(format, "hits"), hits);
    }
}

#[test]
fn export_selects_documents_and_fields_in_write_order() {
    let sandbox = Sandbox::with_books();
    let export = |format| {
        sandbox.run(&["export", "books", "author:austen", "--fields", "year", "--format", format]).ok()
    };
    assert_eq!(export("source").stdout, "{\"year\":1813}\n{\"year\":1815}\n{\"year\":1817}\n");
    assert_eq!(export("csv").prints("1815").stdout.lines().count(), 4);
    sandbox.feed(&["export", "books", "--body", "-"], r#"{"sort": "year"}"#).exits(1).says(r#""sort""#);
}
