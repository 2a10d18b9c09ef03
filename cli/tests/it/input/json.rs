//! JSON in its layouts, bulk files, dumps, and the mapping that documents make.

use serde_json::json;

use super::{load, loads_as, refused};

#[test]
fn every_layout_gives_the_same_documents() {
    let documents = [r#"{"a":"x ] \" }","b":[{"n":1.10},{"c":null}]}"#, r#"{"a":"y"}"#];
    let [one, two] = documents;
    let pretty = "{\n  \"a\": \"x ] \\\" }\",\n  \"b\": [\n {\"n\": 1.10}, {\"c\": null}\n]\n}";
    for file in [
        format!("[{one},{two}]"),
        format!("[\n{one},\n{two},\n]\n"),
        format!("[{one}]\n[{two}]"),
        format!("{one}{two}"),
        format!("{one},\n{two}"),
        format!("{pretty}\n{two}"),
        format!("[\r\n{pretty}, {two}]"),
    ] {
        loads_as("a.json", file, &[], &documents).quiet();
    }
}

#[test]
fn bulk_file_applies_every_kind_of_action() {
    let file = r#"{"index":{"_index":"old","_id":"1"}}
{"n":1}
{"create":{"_id":2,"routing":"acme"}}
{"n":2}
{"index":{}}
{"n":3}
{"update":{"_id":"1"}}
{"doc":{"m":1.50}}
{"delete":{"_id":"2","routing":"acme"}}
{"delete":{"_id":"9"}}
"#;
    let run = loads_as("bulk", file, &[], &[r#"{"n":3}"#, r#"{"n":1,"m":1.50}"#]);
    run.prints("3 created, 1 updated, 1 deleted, 1 not found, 0 rejected");
}

#[test]
fn bulk_action_without_a_document_is_named_and_the_rest_loads() {
    let file = "{\"index\":{\"_id\":\"1\"}}\n{\"n\":1}\n{\"create\":{\"_id\":\"1\"}}\n{\"n\":2}\n\
                {\"index\":{\"pipeline\":\"p\"}}\n{\"n\":3}\n{\"index\":{\"_id\":\"4\"}}\n";
    let (sandbox, run) = load("bulk", file, &[]);
    run.exits(1)
        .says("line 4")
        .says("line 5: the action's key \"pipeline\"")
        .says("line 7: the action has no document");
    assert_eq!(sandbox.sources("things"), [r#"{"n":1}"#]);
}

#[test]
fn dump_keeps_ids_and_routing_in_new_and_old_forms() {
    let file = r#"{"_index":"a","_id":"1","_score":1,"_routing":"acme","_source":{"n":1.0}}
{"_index":"a","_type":"doc","_id":"1","_source":{"n":2},"fields":{"_routing":"dune"}}"#;
    let (sandbox, run) = load("dump.json", file, &[]);
    run.ok().quiet();
    let expected = r#"{"_id":"1","_routing":"acme","_source":{"n":1.0}}
{"_id":"1","_routing":"dune","_source":{"n":2}}
"#;
    assert_eq!(sandbox.run(&["export", "things"]).stdout, expected);
}

#[test]
fn document_with_a_field_named_as_an_action_is_a_document() {
    let documents = [r#"{"index":{"page":3}}"#, r#"{"index":{"page":4}}"#];
    loads_as("a.json", documents.join("\n"), &[], &documents);
}

#[test]
fn list_inside_one_object_is_pointed_out() {
    load("a.json", r#"{"items":[{"a":1},{"a":2}]}"#, &[]).1.ok().says("\"items\"").says("jq");
}

#[test]
fn id_field_stays_in_the_source_and_a_slip_gets_a_suggestion() {
    let (sandbox, run) = load(
        "a.json",
        "{\"shop\":{\"code\":7}}\n{\"shop\":{\"code\":7},\"n\":1}",
        &["--id-field", "shop.code"],
    );
    run.ok().prints("1 created, 1 updated");
    assert_eq!(sandbox.json(&["get", "things", "7"])["_source"], json!({"shop": {"code": 7}, "n": 1}));
    refused("a.json", r#"{"isbn":"1"}"#, &["--id-field", "ISBN"]).says(r#"did you mean "isbn"?"#);
}

#[test]
fn what_a_data_frame_does_to_numbers_is_pointed_out() {
    load("a.csv", "id,n\n7.0,1\n", &["--id-field", "id"]).1.ok().says(r#""7.0" is kept as it is written"#);
    refused("a.json", r#"{"n": NaN}"#, &[]).says("write null");
}

#[test]
fn value_beside_a_dotted_key_is_rejected_naming_both() {
    let run = load("a.json", "{\"a\":1}\n{\"size\":3,\"size.unit\":\"cm\"}\n", &[]).1;
    run.exits(1).says("line 2").says("\"size\"").says("size.unit").prints("1 created");
}

#[test]
fn integer_field_widens_for_a_later_decimal() {
    let (sandbox, run) = load("a.json", "{\"price\":5,\"list\":[1,2.5],\"same\":5}\n{\"same\":5.99}", &[]);
    run.ok();
    sandbox.feed(&["index", "things", "-"], r#"{"price":5.99}"#).ok();
    let counts =
        ["price:>5.5", "price:5", "list:2.5", "same:>5.5"].map(|query| sandbox.count("things", query));
    assert_eq!(counts, [1; 4]);
}

#[test]
fn code_that_looks_like_a_month_is_text() {
    let documents = [r#"{"code":"2031-04"}"#, r#"{"code":"A-17"}"#];
    loads_as("a.json", documents.join("\n"), &[], &documents).prints("code (text)");
}

#[test]
fn other_shard_count_is_an_error_that_names_reindex() {
    let (sandbox, _) = load("a.json", r#"{"a":1}"#, &["--shards", "3"]);
    sandbox
        .run(&["index", "things", "a.json", "--shards", "5"])
        .exits(1)
        .says("shardwell reindex things --shards 5");
}
