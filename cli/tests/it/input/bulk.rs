//! Bulk files with spoilt lines.

use super::{load, loads_as, refused};
use crate::support::{Run, Sandbox};

const DELETE: &str = r#"{"delete":{"_id":"1"}}"#;
const GOOD_PAIR: &str = "{\"index\":{\"_id\":\"9\"}}\n{\"n\":9}";

/// Loads the lines, between two good pairs, over the document 1, which must stay as it is.
#[track_caller]
fn spares_the_document(lines: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.load("things", r#"{"id":1}"#, &[]);
    let file = [&[GOOD_PAIR], lines, &[GOOD_PAIR]].concat().join("\n");
    let run = sandbox.feed(&["index", "things", "-"], file).exits(1);
    assert_eq!(sandbox.sources("things"), [r#"{"id":1}"#, r#"{"n":9}"#], "{run:?}");
    run.prints("1 created, 1 updated")
}

#[test]
fn line_in_a_documents_place_is_never_run() {
    for action in [
        r#"{"indx":{"_id":"2"}}"#,
        r#"{"index":{"_id":"2"}}"#,
        r#"{"index":{"_id":"1"}}"#,
        r#"{"index":{"id":"2"}}"#,
        r#"{"index":{"_id":"2"}"#,
        r#"{"update":{}}"#,
        r#"{"upsert":{"_id":"2"}}"#,
        "garbage",
    ] {
        spares_the_document(&[action, DELETE]);
        spares_the_document(&[action, r#"{"index":{"_id":"1"}}"#]);
    }
}

#[test]
fn spoilt_action_and_its_document_are_one_rejection() {
    spares_the_document(&[r#"{"indx":{"_id":"2"}}"#, DELETE]).prints("1 rejected").says("line 3");
}

#[test]
fn missing_document_costs_the_next_pair_and_no_more() {
    spares_the_document(&[r#"{"index":{"_id":"2"}}"#, r#"{"index":{"_id":"1"}}"#, r#"{"n":1}"#])
        .says("line 3: the action has no document");
}

#[test]
fn spoilt_first_line_rejects_only_the_first_pair() {
    for first in [r#"{"index":{"_id":"1"}"#, r#"{"indx":{"_id":"1"}}"#, r#""index":{"_id":"1"}}"#, "oops"] {
        let file = format!("{first}\n{{\"n\":1}}\n{GOOD_PAIR}\n");
        let (sandbox, run) = load("a.ndjson", file, &[]);
        run.exits(1).says("line 1");
        assert_eq!(sandbox.run(&["export", "things"]).stdout, "{\"_id\":\"9\",\"_source\":{\"n\":9}}\n");
    }
}

#[test]
fn one_line_like_an_action_does_not_make_a_bulk_file() {
    let documents = [DELETE, r#"{"n":1}"#, r#"{"n":2}"#, r#"{"n":3}"#];
    loads_as("a.ndjson", documents.join("\n"), &[], &documents).says("--format bulk");
    refused("a.ndjson", documents[..2].join("\n"), &[]).says("--format ndjson");
}

#[test]
fn bulk_file_obeys_the_primary_term() {
    let sandbox = Sandbox::new();
    sandbox.load("things", r#"{"id": "0"}"#, &[]);
    let delete = |term| format!(r#"{{"delete": {{"_id": "0", "if_seq_no": 0, "if_primary_term": {term}}}}}"#);
    sandbox.feed(&["index", "things", "-"], delete(2)).exits(1).says("primary term");
    sandbox.feed(&["index", "things", "-"], delete(1)).ok().prints("1 deleted");
}
