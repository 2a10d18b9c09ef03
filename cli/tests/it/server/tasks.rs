//! Writes by query, and the tasks that run them.

use serde_json::json;

use super::{ARGUMENT, Server, eventually};
use crate::support::Sandbox;

fn with_three(sandbox: &Sandbox) -> Server {
    let server = Server::start(sandbox);
    for n in 1..=3 {
        server.send(&format!("PUT /a/_doc/{n}?refresh"), format!(r#"{{"n": {n}, "price": 1.50}}"#)).is(201);
    }
    server
}

/// Starts a task that waits after its first document, and returns its id once it has written that.
fn stalled(server: &Server) -> String {
    let line = "POST /a/_update_by_query?wait_for_completion=false&scroll_size=1&requests_per_second=1e-30";
    let id = server.call(line).ok()["task"].as_str().unwrap().to_owned();
    eventually(|| server.call(&format!("GET /_tasks/{id}")).ok()["task"]["status"]["updated"] == 1);
    id
}

#[test]
fn scripts_change_skip_and_delete_the_matches() {
    let sandbox = Sandbox::new();
    let server = with_three(&sandbox);
    let script = "if (ctx._source.n == 1) { ctx.op = 'noop' } else if (ctx._source.n == 2) { ctx.op = 'delete' } else { ctx._source.n *= 10 }";
    let reply = server.send("POST /a/_update_by_query?refresh", json!({"script": script})).ok();
    assert_eq!(["total", "noops", "deleted", "updated"].map(|key| reply[key].clone()), [3, 1, 1, 1]);
    assert_eq!(server.call("GET /a/_source/3").text, r#"{"n": 30, "price": 1.50}"#);

    let copy = json!({"source": {"index": "a"}, "dest": {"index": "b"}, "script": "ctx._id = 'x' + ctx._id"});
    assert_eq!(server.send("POST /_reindex", copy).ok()["created"], 2);
    assert_eq!(server.call("GET /b/_source/x3").ok()["n"], 30);
}

#[test]
fn write_during_a_task_is_a_conflict_and_is_kept() {
    let sandbox = Sandbox::new();
    let server = with_three(&sandbox);
    let id = stalled(&server);
    server.send("PUT /a/_doc/2", json!({"n": 0})).ok();
    server.call(&format!("POST /_update_by_query/{id}/_rethrottle?requests_per_second=-1")).ok();
    let response = &server.call(&format!("GET /_tasks/{id}?wait_for_completion")).ok()["response"];
    assert_eq!((&response["version_conflicts"], &response["failures"][0]["id"]), (&json!(1), &json!("2")));
    assert_eq!(server.call("GET /a/_source/2").ok()["n"], 0);
}

#[test]
fn cancelled_task_writes_no_more() {
    let sandbox = Sandbox::new();
    let server = with_three(&sandbox);
    let id = stalled(&server);
    server.call(&format!("POST /_tasks/{id}/_cancel?wait_for_completion")).ok();
    let response = &server.call(&format!("GET /_tasks/{id}")).ok()["response"];
    assert_eq!(["total", "updated", "noops"].map(|key| response[key].clone()), [3, 1, 0]);
    assert_eq!(server.call("GET /a/_doc/2").ok()["_version"], 1);
    assert_eq!(server.call("GET /_tasks").ok(), json!({"nodes": {}}));
}

#[test]
fn result_of_a_background_task_outlasts_the_server() {
    let sandbox = Sandbox::new();
    let server = with_three(&sandbox);
    let started = server.call("POST /a/_update_by_query?wait_for_completion=false").ok();
    let line = format!("GET /_tasks/{}?wait_for_completion", started["task"].as_str().unwrap());
    let response = server.call(&line).ok()["response"].take();
    drop(server);
    let server = Server::start(&sandbox);
    assert_eq!((&server.call(&line).ok()["response"], &response["updated"]), (&response, &json!(3)));
    assert_eq!([server.count("*"), server.count(".tasks")], [3, 1]);
    server.call("DELETE /.tasks").ok();
    server.call(&line).is(404);
}

#[test]
fn slices_part_the_matches_alike_whoever_cuts_them() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.load_books("books", 3);
    let whole = server.call("POST /books/_update_by_query?slices=2&refresh").ok();
    for id in 0..2 {
        let (slice, total) = (json!({"id": id, "max": 2}), &whole["slices"][id]["updated"]);
        let copy = json!({"source": {"index": "books", "slice": slice}, "dest": {"index": "copy"}});
        assert_eq!(&server.send("POST /_reindex?refresh", copy).ok()["created"], total);
        let delete = json!({"query": {"match_all": {}}, "slice": slice});
        assert_eq!(&server.send("POST /books/_delete_by_query", delete).ok()["deleted"], total);
    }
    assert_eq!((server.count("books"), &json!(server.count("copy"))), (0, &whole["total"]));
}

#[test]
fn task_with_a_wrong_parameter_changes_nothing_and_an_endless_rate_is_full_speed() {
    let sandbox = Sandbox::new();
    let server = with_three(&sandbox);
    let copy = json!({"source": {"index": "a"}, "dest": {"index": "b"}});
    server.send("POST /_reindex?wait_for_completion=maybe", &copy).fails(400, ARGUMENT, "[maybe]");
    server.call("HEAD /b").is(404);
    assert_eq!(
        server.send("POST /_reindex?requests_per_second=inf", &copy).ok()["requests_per_second"],
        -1.0
    );
}
