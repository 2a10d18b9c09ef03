//! `_search`, `_count` and `_msearch`.

use serde_json::json;

use super::{ARGUMENT, NO_INDEX, Server};
use crate::support::{Sandbox, ids};

#[test]
fn search_gives_the_answer_of_the_command_line_on_any_shard_count() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    server.load_books("one", 1);
    let expected = sandbox.json(&["search", "books", "sea war"]);
    assert!(!ids(&expected).is_empty());
    let body = r#"{"query": {"query_string": {"query": "sea war"}}}"#;
    assert_eq!(
        server.send("POST /books/_search?search_type=dfs_query_then_fetch", body).ok()["hits"],
        expected["hits"]
    );
    let on_one = server.call("GET /one/_search?q=sea+war").ok();
    assert_eq!(
        (ids(&on_one), &on_one["hits"]["max_score"]),
        (ids(&expected), &expected["hits"]["max_score"])
    );
    let counted = server.send("POST /books/_count", body).ok();
    assert_eq!(
        (&counted["count"], &counted["_shards"]["total"]),
        (&expected["hits"]["total"]["value"], &3.into())
    );
    assert_eq!(server.call("GET /books/_count?routing=acme").ok()["_shards"]["total"], 1);
}

#[test]
fn url_parameters_stand_for_keys_of_the_body() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    let body = json!({
        "query": {"query_string": {"query": "the of", "default_field": "title", "default_operator": "AND"}},
        "sort": [{"year": "desc"}], "from": 1, "size": 2, "_source": ["title"], "version": true, "track_total_hits": 3,
    });
    let in_body = server.send("POST /books/_search", body).ok();
    let url = "q=the+of&df=title&default_operator=AND&sort=year:desc&from=1&size=2&_source=title&version&track_total_hits=3";
    assert_eq!(ids(&in_body).len(), 2);
    assert_eq!(server.call(&format!("GET /books/_search?{url}")).ok()["hits"], in_body["hits"]);

    server.call("GET /books/_search?sise=1").fails(400, ARGUMENT, "[sise] -> did you mean [size]");
    server.call("GET /books/_search?search_type=scan").fails(400, ARGUMENT, "[scan]");
    server.call("GET /books/_search?size=10001").fails(400, ARGUMENT, "max_result_window");
    server.send("POST /books/_search", r#"{"query": {"mach": {}}}"#).fails(400, "parsing_exception", "mach");
    server.send("POST /books/_count", r#"{"size": 1}"#).fails(400, "parsing_exception", "[size]");
}

#[test]
fn lists_and_patterns_choose_indexes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    for index in ["log-1", "log-2", "other"] {
        server.send(&format!("PUT /{index}/_doc/{index}?refresh"), "{}").is(201);
    }
    let found = |list: &str| {
        let reply = server.call(&format!("GET /{list}")).ok();
        let mut found = ids(&reply);
        found.sort_unstable();
        found.join(" ")
    };
    assert_eq!(found("_search"), "log-1 log-2 other");
    assert_eq!(found("log-*/_search"), "log-1 log-2");
    assert_eq!(found("*,-log-1/_search"), "log-2 other");
    assert_eq!(found("other,log-2,other/_search"), "log-2 other");
    assert_eq!(found("none*/_search"), "");
    assert_eq!(found("other,none/_search?ignore_unavailable=true"), "other");
    server.call("GET /other,none/_search").fails(404, NO_INDEX, "[none]");
    server.call("GET /none*/_search?allow_no_indices=false").fails(404, NO_INDEX, "[none*]");
}

#[test]
fn msearch_answers_each_search_by_itself() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    let lines = [
        "",
        r#"{"size": 1}"#,
        r#"{"index": ["none"]}"#,
        "{}",
        r#"{"routing": "a"}"#,
        "{}",
        r#"{"x": 1}"#,
        "{}",
        "",
    ];
    let responses = &server.send("POST /books/_msearch", lines.join("\n")).ok()["responses"];
    let statuses: Vec<_> = responses.as_array().unwrap().iter().map(|reply| &reply["status"]).collect();
    assert_eq!(statuses, [200, 404, 200, 400]);
    assert_eq!((ids(&responses[0]).len(), &responses[2]["_shards"]["total"]), (1, &1.into()));
    server.send("POST /books/_msearch", "{}\n").fails(400, ARGUMENT, "no search");
}

#[test]
fn search_past_the_time_limit_is_an_error_and_not_a_part_of_the_answer() {
    let sandbox = Sandbox::with_books();
    let server = Server::with_flags(&sandbox, &["--search-timeout", "0s"]);
    server.call("GET /books/_search?q=sea&timeout=1h").fails(504, "search_timeout_exception", "");
}

#[test]
fn count_can_stop_early() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.load_books("books", 3);
    let reply = server.call("GET /books/_count?terminate_after=2").ok();
    assert_eq!((&reply["count"], &reply["terminated_early"]), (&json!(2), &json!(true)));
}
