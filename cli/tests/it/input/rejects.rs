//! Rejected documents, the summary, and Ctrl-C.

use serde_json::json;

use super::load;
use crate::support::Sandbox;

#[test]
fn rejected_document_is_reported_and_kept_to_be_fixed() {
    let file = "{\"n\":1}\n\n{\"n\":{\"two\":2}}\n{\"n\":3,}\n[4]\n{\"n\":5}\n";
    let (sandbox, run) = load("a.json", file, &["--rejects", "bad.json", "--json"]);
    let summary = run
        .exits(1)
        .says("a.json, line 3")
        .says("\"n\"")
        .says("an object")
        .says("line 4")
        .says("line 5")
        .json();
    assert_eq!([&summary["created"], &summary["rejected"], &summary["errors"][0]["line"]], [2, 3, 3]);
    assert_eq!(summary["new_fields"], json!({"n": "long"}));
    assert_eq!(sandbox.read("bad.json"), "{\"n\":{\"two\":2}}\n{\"n\":3,}\n[4]\n");
}

#[test]
fn rejected_rows_and_actions_load_again_once_fixed() {
    let sandbox = Sandbox::new();
    sandbox.load("things", r#"{"id":"0","n":0}"#, &[]);
    sandbox.write("a.csv", "id;n\n1;1\n2;two\n");
    sandbox.write("b.json", "{\"index\":{\"_id\":\"3\",\"routing\":\"r\"}}\n{\"n\":\"two\"}\n");
    sandbox
        .run(&["index", "things", "a.csv", "b.json", "--rejects", "bad.txt"])
        .exits(1)
        .prints("bad.txt, bad.2.txt");
    for file in ["bad.txt", "bad.2.txt"] {
        sandbox.write(file, sandbox.read(file).replace("two", "2"));
    }
    sandbox.run(&["index", "things", "bad.txt", "bad.2.txt"]).ok().prints("2 created");
    sandbox.run(&["get", "things", "3", "--routing", "r"]).ok();
}

#[test]
fn rejects_file_cannot_be_an_input() {
    let (sandbox, run) = load("a.json", r#"{"n":1}"#, &["--rejects", "./a.json"]);
    run.exits(2).says("overwrite");
    assert_eq!(sandbox.read("a.json"), r#"{"n":1}"#);
}

#[cfg(unix)]
#[test]
fn interrupt_leaves_the_last_commit_and_says_so() {
    use std::io::Write;

    use crate::support::{Run, numbered, signal};

    let sandbox = Sandbox::with_books();
    let mut child = sandbox.spawn(&["index", "books", "-"]);
    let mut pipe = child.stdin.take().unwrap();
    // More than a pipe holds, so the load has begun when this returns.
    pipe.write_all(numbered(0..20_000).as_bytes()).unwrap();
    signal(&child, "INT");
    Run::from(child.wait_with_output().unwrap()).exits(130).says("last commit");
    assert_eq!(sandbox.count("books", "*"), 100);
}
