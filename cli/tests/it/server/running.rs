//! A server that is left running: what it refuses, logs and recovers from.

use std::fs;
use std::io::Read;
use std::net::Shutdown;

use serde_json::{Value, json};

use super::{ARGUMENT, LOG, Server, eventually};
use crate::support::Sandbox;

/// The value of the one line of `/_metrics` that starts so.
fn metric(server: &Server, start: &str) -> Option<f64> {
    let page = server.call("GET /_metrics").text;
    page.lines().find_map(|line| line.strip_prefix("shardwell_")?.strip_prefix(start)?.trim().parse().ok())
}

fn health(server: &Server) -> Value {
    server.call("GET /_cluster/health").ok()
}

#[test]
fn oversized_requests_are_refused_by_the_name_of_their_limit() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /n/_doc/1?refresh", json!({"text": "x ".repeat(1 << 20)})).is(201);
    let terms = json!({"query": {"terms": {"n": vec![1; 70_000]}}});
    for line in ["POST /n/_search", "POST /n/_search?size=1", "POST /n/_count", "POST /n/_delete_by_query"] {
        server.send(line, &terms).fails(400, ARGUMENT, "max_terms_count");
    }
    server.send("POST /n/_mget", json!({"ids": vec![2; 100_001]})).fails(400, ARGUMENT, "100,000");
    server.send("POST /n/_mget", json!({"ids": vec![1; 101]})).fails(400, ARGUMENT, "200 MiB");
    server.send("POST /n/_msearch?filter_path=took", "{}\n{\"_source\": false}\n".repeat(101)).ok();
    let unknown = server.send("POST /_search/scroll", json!({"k".repeat(1 << 20): 1}));
    assert!(unknown.status == 400 && unknown.text.len() < 4000, "{}", unknown.text.len());
    assert_eq!(metric(&server, "request_memory_bytes"), Some(0.0));
}

#[test]
fn long_bulk_is_checked_whole_before_any_of_it_is_written() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let body = "{\"index\":{}}\n{}\n".repeat(40_000);
    server.send("POST /n/_bulk", format!("{body}{{\"indx\":{{}}}}\n")).fails(400, ARGUMENT, "80001");
    server.call("GET /n").is(404);
    let reply = server.send("POST /n/_bulk?refresh&filter_path=items.*._seq_no", body).ok();
    assert_eq!((&reply["items"][39_999]["index"]["_seq_no"], server.count("n")), (&39_999.into(), 40_000));
}

#[test]
fn health_and_metrics_answer_while_stalled_requests_hold_every_place() {
    let sandbox = Sandbox::new();
    let server = Server::with_flags(&sandbox, &["--max-requests", "2"]);
    let _stalled = [(); 2].map(|()| server.begin("PUT /n/_doc/1", 100 << 20, "{"));
    eventually(|| metric(&server, "requests_under_way") == Some(2.0));
    server.call("GET /").is(429);
    assert_eq!(health(&server)["status"], "green");
    assert_eq!(metric(&server, r#"requests_total{method="GET",route="/",status="429"}"#), Some(1.0));
}

#[test]
fn reply_that_is_not_read_counts_against_the_budget_until_its_client_goes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /n", json!({"mappings": {"dynamic": false}})).ok();
    server.send("PUT /n/_doc/1", json!({"text": "x".repeat(30 << 20)})).is(201);
    let reader = server.begin("GET /n/_source/1", 0, "");
    eventually(|| metric(&server, "request_memory_bytes").is_some_and(|held| (31e6..32e6).contains(&held)));
    drop(reader);
    eventually(|| metric(&server, "request_memory_bytes") == Some(0.0));
}

#[test]
fn search_ends_when_its_client_has_gone_and_not_when_it_has_only_finished_sending() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /n/_doc/1?refresh", json!({"text": "word. ".repeat(1 << 19)})).is(201);
    let slow = json!({"_source": false, "query": {"match": {"text": "word"}}, "highlight": {"fields": {"text": {}}}});
    let many = |searches| format!("{{}}\n{slow}\n").repeat(searches);

    let mut waiting = server.begin("POST /n/_msearch", many(1).len(), &many(1));
    waiting.shutdown(Shutdown::Write).unwrap();
    let mut reply = String::new();
    waiting.read_to_string(&mut reply).unwrap();
    assert!(reply.contains("HTTP/1.1 200") && reply.contains("<em>word</em>"), "{reply}");

    drop(server.begin("POST /n/_msearch", many(5000).len(), &many(5000)));
    eventually(|| {
        metric(&server, r#"requests_total{method="POST",route="/_msearch",status="400"}"#) == Some(1.0)
    });
}

#[test]
fn slow_search_is_one_line_of_the_log_in_either_format() {
    let body = "{\"size\":\n1, \"query\": {\"term\": {\"n\": \"\u{9b}31m\"}}}";
    let logged = |format| {
        let sandbox = Sandbox::new();
        let server = Server::with_flags(&sandbox, &["--slow-search", "0s", "--log-format", format]);
        server.send("POST /_search", body).ok();
        server.call("GET /").ok();
        assert_eq!(metric(&server, "slow_searches_total"), Some(1.0));
        sandbox.read(LOG)
    };
    let line: Value = serde_json::from_str(&logged("json")).unwrap();
    assert_eq!(
        (&line["level"], &line["path"], &line["body"]),
        (&"WARN".into(), &"/_search".into(), &body.into())
    );
    let text = logged("text");
    assert!(text.contains("a slow search") && !text.trim_end().contains(char::is_control), "{text}");
}

#[test]
fn damage_that_a_merge_meets_is_logged_by_name_and_shows_in_health() {
    let sandbox = Sandbox::with_books();
    let shard =
        fs::read_dir(sandbox.index_path("books")).unwrap().map(|entry| entry.unwrap().path().join("shard-0"));
    let file = shard.flat_map(fs::read_dir).flatten().next().unwrap().unwrap().path();
    let mut content = fs::read(&file).unwrap();
    content[3] ^= 1;
    fs::write(&file, content).unwrap();

    let (server, name) = (Server::start(&sandbox), file.file_name().unwrap().to_str().unwrap());
    eventually(|| {
        server.send("POST /books/_doc?refresh", "{}").is(201);
        sandbox.read(LOG).contains(name)
    });
    let health = health(&server);
    assert!(
        health["status"] == "red" && health["problems"]["books"].as_str().unwrap().contains(name),
        "{health}"
    );
    assert_eq!(metric(&server, r#"index_health{index="books"}"#), Some(2.0));
}

#[test]
fn refresh_that_fails_is_logged_and_made_up_for_without_a_request() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /n/_doc/1?refresh", "{}").is(201);
    // A file in place of the shard's directory takes no segments, as a full disk would not.
    let layouts =
        fs::read_dir(sandbox.index_path("n")).unwrap().map(|entry| entry.unwrap().path().join("shard-0"));
    let (shard, aside) =
        (layouts.into_iter().find(|shard| shard.exists()).unwrap(), sandbox.path().join("aside"));
    fs::rename(&shard, &aside).unwrap();
    fs::write(&shard, "").unwrap();

    server.send("PUT /n/_doc/2", "{}").is(201);
    eventually(|| sandbox.read(LOG).contains("cannot be opened anew"));
    assert_eq!((&health(&server)["status"], server.count("n")), (&"red".into(), 1));
    fs::remove_file(&shard).unwrap();
    fs::rename(&aside, &shard).unwrap();
    eventually(|| sandbox.read(LOG).contains("takes writes again"));
    assert_eq!((&health(&server)["status"], server.count("n")), (&"green".into(), 2));
}

#[cfg(target_os = "linux")]
#[test]
fn threads_do_not_grow_with_the_indexes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let body: String =
        (0..50).map(|index| format!("{{\"index\":{{\"_index\":\"n{index}\"}}}}\n{{}}\n")).collect();
    assert_eq!(server.send("POST /_bulk", body).ok()["errors"], false);
    eventually(|| server.count("n*") == 50);
    assert!(fs::read_dir(format!("/proc/{}/task", server.child.id())).unwrap().count() <= 20);
}
