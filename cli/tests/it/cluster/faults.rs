//! A real cluster behind a proxy that loses, refuses and spoils requests.

use std::sync::mpsc;

use serde_json::json;

use super::proxy::{Reply, Request, forward, serve};
use super::{Remote, sorted_lines};
use crate::support::{Sandbox, numbered};

/// A proxy that gives `spoil` the requests whose path has `part`, with their numbers from 0.
fn proxy(
    part: &'static str,
    mut spoil: impl FnMut(usize, &Request) -> Option<Reply> + Send + 'static,
) -> String {
    let mut numbers = 0..;
    serve(move |request| match request.path.contains(part) && request.method == "POST" {
        true => spoil(numbers.next().unwrap(), request),
        false => Some(forward(request)),
    })
}

fn things(count: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("things", &numbered(0..count), &["--shards", "2"]);
    sandbox
}

/// Passes on all but the first item of a batch, and answers for that one as a full queue does.
fn decline_first_item(request: &Request) -> Option<Reply> {
    let body: String = request.body.split_inclusive('\n').skip(2).collect();
    let rest = Request { method: "POST".to_owned(), path: request.path.clone(), body, ..Request::default() };
    let mut reply = if rest.body.is_empty() { json!({"items": []}) } else { forward(&rest).json() };
    let declined = json!({"index": {"status": 429, "error": {"type": "rejected_execution_exception", "reason": "full"}}});
    reply["items"].as_array_mut().unwrap().insert(0, declined);
    Reply::of(200, reply)
}

#[test]
#[ignore = "needs a cluster"]
fn move_gets_through_busy_nodes_lost_replies_and_a_size_limit() {
    let (sandbox, remote) = (things(300), Remote::new());
    let url = proxy("/_bulk", |number, request| match number {
        _ if request.body.len() > 10_000 => Some(Reply(413, String::new())),
        _ if number % 7 == 2 => Reply::of(429, json!({})),
        _ if number % 7 == 3 => Reply::of(503, json!({})),
        _ if number % 7 == 4 => Some(forward(request)).and(None),
        _ if number % 7 == 5 => decline_first_item(request),
        _ => Some(forward(request)),
    });
    sandbox.run(&["reindex", "things", "--to", &remote.url_on(&url)]).ok().prints("300 documents");
    assert_eq!(sorted_lines(remote.run(&["export"], "")), sorted_lines(sandbox.run(&["export", "things"])));
}

#[test]
#[ignore = "needs a cluster"]
fn retry_neither_duplicates_nor_reorders_writes() {
    let remote = Remote::new();
    let url = proxy("/_bulk", |number, request| Some(forward(request)).filter(|_| number > 0));
    remote.run_on(&url, &["index", "-"], &numbered(0..50)).ok().prints("50 created, 0 updated");
    assert_eq!(remote.docs(), Some(50));

    let url = proxy(
        "/_bulk",
        |number, request| if number == 0 { decline_first_item(request) } else { Some(forward(request)) },
    );
    remote.run_on(&url, &["index", "-", "--id-field", "id"], "id,n\nx,1\nx,2\n").ok();
    assert_eq!(remote.ask("GET", "/_doc/x", "")["_source"]["n"], 2);
}

#[test]
#[ignore = "needs a cluster"]
fn document_too_large_for_any_request_is_rejected_alone() {
    let remote = Remote::new();
    let url = proxy("/_bulk", |_, request| {
        Some(if request.body.len() > 1000 { Reply(413, String::new()) } else { forward(request) })
    });
    let file = format!("{}{}\n{}", numbered(0..3), json!({"text": "x".repeat(1000)}), numbered(3..6));
    remote.run_on(&url, &["index", "-"], &file).exits(1).prints("6 created").says("line 4").says("larger");
}

/// Starts a move of three batches, and kills it once the cluster has the second.
fn kill_a_move(sandbox: &Sandbox, remote: &Remote) {
    let ((arrived, arrival), (_release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let url = proxy("/_bulk", move |number, request| {
        let reply = forward(request);
        if number == 1 {
            arrived.send(()).unwrap();
            released.recv().ok()?;
        }
        Some(reply)
    });
    let mut child = sandbox.spawn(&["reindex", "things", "--to", &remote.url_on(&url)]);
    arrival.recv_timeout(std::time::Duration::from_mins(2)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
#[ignore = "needs a cluster"]
fn killed_move_resumes_on_the_view_that_it_began_with() {
    let (sandbox, remote) = (things(11_000), Remote::new());
    let before = sorted_lines(sandbox.run(&["export", "things"]));
    kill_a_move(&sandbox, &remote);
    sandbox.run(&["delete", "things", "1", "10999"]).ok();
    sandbox.run(&["merge", "things"]).ok();
    sandbox.run(&["reindex", "things", "--to", &remote.url(), "--query", "word1"]).exits(1).says("--abort");

    let run = sandbox.run(&["reindex", "things", "--to", &remote.url(), "--json"]).ok().says("did not move");
    assert_eq!([&run.json()["docs"], &run.json()["resumed_docs"]], [11_000, 5000]);
    assert!(sorted_lines(remote.run(&["export"], "")) == before);
}

#[test]
#[ignore = "needs a cluster"]
fn verification_notices_a_missing_document_and_abort_deletes_the_move() {
    let (sandbox, remote) = (things(11_000), Remote::new());
    kill_a_move(&sandbox, &remote);
    remote.ask("DELETE", "/_doc/7", "");
    sandbox.run(&["reindex", "things", "--to", &remote.url()]).exits(1).says("10,999").says("--abort");
    sandbox.run(&["reindex", "things", "--to", &remote.url(), "--abort"]).ok();
    assert_eq!(remote.docs(), None);
}

#[test]
#[ignore = "needs a cluster"]
fn lost_page_or_expired_view_fails_an_export_and_restarts_a_copy() {
    let remote = Remote::new();
    remote.run(&["index", "-", "--id-field", "id", "--shards", "2"], &numbered(0..2500)).ok();
    let lose_a_page: fn(&Request) -> Option<Reply> = |request| Some(forward(request)).and(None);
    let expire: fn(&Request) -> Option<Reply> = |request| {
        let id = &serde_json::from_str::<serde_json::Value>(&request.body).unwrap()["scroll_id"];
        let (method, body) = ("DELETE".to_owned(), json!({"scroll_id": id}).to_string());
        forward(&Request { method, path: request.path.clone(), body, ..Request::default() });
        Some(forward(request))
    };
    for (fault, message) in [(lose_a_page, "page was lost"), (expire, "expired")] {
        let once = || {
            proxy(
                "/_search/scroll",
                move |number, request| if number == 0 { fault(request) } else { Some(forward(request)) },
            )
        };
        remote.run_on(&once(), &["export"], "").exits(1).says("incomplete").says(message);
        let sandbox = Sandbox::new();
        sandbox.run(&["reindex", &remote.url_on(&once()), "--to", "copy"]).ok().says(message);
        assert_eq!(sandbox.count("copy", "*"), 2500);
    }
}

#[test]
#[ignore = "needs a cluster"]
fn copy_reads_one_view_while_the_cluster_is_written_to() {
    let (sandbox, remote) = (Sandbox::new(), Remote::new());
    remote.run(&["index", "-", "--id-field", "id"], &numbered(0..1500)).ok();
    let path = format!("/{}/_doc/1400?refresh=true", remote.name);
    let url = proxy("/_search/scroll", move |_, request| {
        forward(&Request { method: "DELETE".to_owned(), path: path.clone(), ..Request::default() });
        Some(forward(request))
    });
    sandbox.run(&["reindex", &remote.url_on(&url), "--to", "copy"]).ok();
    assert_eq!((sandbox.count("copy", "*"), remote.docs()), (1500, Some(1499)));
}
