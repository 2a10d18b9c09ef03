//! What the commands and the server do around a definition: word lists, warnings and aliases.

use std::fs;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::Sandbox;

/// Has `lists/same.txt`, and `secret.txt` outside that folder.
fn with_lists() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path().join("lists")).unwrap();
    sandbox.write("lists/same.txt", "# furniture\ncouch, sofa\n");
    sandbox.write("secret.txt", "couch, hidden\n");
    sandbox
}

fn synonyms(path: &str) -> Value {
    json!({"type": "synonym", "synonyms_path": path})
}

fn definition(path: &str) -> String {
    let analyzer = json!({"default": {"tokenizer": "standard", "filter": ["same"]}});
    json!({"settings": {"analysis": {"filter": {"same": synonyms(path)}, "analyzer": analyzer}}}).to_string()
}

fn analysis(path: &str) -> String {
    json!({"tokenizer": "standard", "filter": [synonyms(path)], "text": "couch"}).to_string()
}

#[test]
fn word_lists_come_from_beside_the_body_or_from_the_named_folder() {
    let sandbox = with_lists();
    sandbox.write("lists/index.json", definition("same.txt"));
    sandbox.write("index.json", definition("lists/same.txt"));
    sandbox.run(&["create", "beside", "--body", "lists/index.json"]).ok();
    sandbox.run(&["create", "below", "--body", "index.json"]).ok();
    let piped = ["create", "named", "--body", "-"];
    sandbox.feed(&piped, definition("secret.txt")).exits(1).says("--word-lists");
    sandbox.feed(&[&piped[..], &["--word-lists", "lists"]].concat(), definition("same.txt")).ok();
    sandbox
        .feed(&["analyze", "--body", "-", "--word-lists", "lists"], analysis("same.txt"))
        .ok()
        .prints("sofa");
    sandbox.load("later", "id,text\n1,a couch\n", &[]);
    sandbox.run(&["reindex", "later", "--body", "lists/index.json"]).ok();

    fs::remove_file(sandbox.path().join("lists/same.txt")).unwrap();
    assert_eq!(sandbox.count("later", "text:sofa"), 1);
    for index in ["beside", "below", "named"] {
        sandbox.run(&["analyze", "couch", "--index", index, "--analyzer", "default"]).ok().prints("sofa");
    }
    sandbox.run(&["create", "idle", "--word-lists", "lists"]).exits(2).says("--body");
    sandbox.run(&["reindex", "later", "--word-lists", "lists"]).exits(2).says("--body");
    sandbox.run(&["serve", "--word-lists", "nowhere"]).exits(2).says("no such folder");
}

#[test]
fn no_path_leaves_the_folder_and_a_server_has_none_by_default() {
    let sandbox = with_lists();
    Server::start(&sandbox).send("PUT /a", definition("secret.txt")).fails(
        400,
        "illegal_argument_exception",
        "--word-lists",
    );

    let mut outside =
        vec!["../secret.txt".to_owned(), sandbox.path().join("secret.txt").display().to_string()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../secret.txt", sandbox.path().join("lists/link.txt")).unwrap();
        outside.push("link.txt".to_owned());
    }
    let server = Server::with_flags(&sandbox, &["--word-lists", "lists"]);
    for path in &outside {
        sandbox.write("lists/index.json", definition(path));
        sandbox.run(&["create", "a", "--body", "lists/index.json"]).exits(1).says("inside the folder");
        server.send("PUT /a", definition(path)).fails(400, "illegal_argument_exception", "inside the folder");
        server.send("POST /_analyze", analysis(path)).fails(
            400,
            "illegal_argument_exception",
            "inside the folder",
        );
    }
    server.send("PUT /a", definition("same.txt")).ok();
    server.call("PUT /b").ok();
    server.send("POST /b/_reshard", definition("same.txt")).ok();
    for index in ["a", "b"] {
        assert!(server.call(&format!("GET /{index}/_settings")).text.contains("couch, sofa"));
    }
    assert!(server.send("POST /_analyze", analysis("same.txt")).text.contains("sofa"));
}

#[test]
fn key_without_effect_is_warned_of_wherever_a_definition_is_given() {
    let sandbox = Sandbox::new();
    let body = json!({"settings": {"analysis": {"analyzer": {"é": {"type": "standard", " stopwords": "_english_"}}}}});
    sandbox
        .feed(&["create", "a", "--body", "-"], body.to_string())
        .ok()
        .says(r#"" stopwords" has no effect"#);
    sandbox.feed(&["reindex", "a", "--body", "-"], body.to_string()).ok().says("has no effect");
    let reply = Server::start(&sandbox).send("PUT /b", body);
    assert!(matches!(&reply.warnings[..], [only] if only.contains(" stopwords")), "{reply:?}");
}

#[test]
fn create_gives_an_index_the_aliases_of_its_body() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["create", "v1", "--body", "-"], r#"{"aliases": {"books": {}}}"#).ok();
    assert_eq!(sandbox.count("books", "*"), 0);
    sandbox
        .feed(&["create", "v2", "--body", "-"], r#"{"aliases": {"old": {"filter": {"nothing": {}}}}}"#)
        .exits(1)
        .says("filter");
    assert!(!sandbox.index_path("v2").exists());
}

#[test]
fn create_on_a_server_keeps_a_block_and_refuses_a_body_that_is_no_object() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let create = |body| sandbox.feed(&["--url", &server.url, "create", "a", "--body", "-"], body);
    create("[]").exits(1).says("must be an object");
    create(r#"{"settings": 3}"#).exits(1).says("must be an object");
    create(r#"{"settings": {"blocks.write": true}}"#).ok();
    server.send("PUT /a/_doc/1", "{}").fails(403, "cluster_block_exception", "index.blocks.write");
}
