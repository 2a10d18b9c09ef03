//! Scrolls and points in time.

use serde_json::{Value, json};

use super::{ARGUMENT, NO_CONTEXT, Server, VALIDATION, eventually};
use crate::support::{Sandbox, ids};

fn owned_ids(reply: &Value) -> Vec<String> {
    ids(reply).into_iter().map(str::to_owned).collect()
}

#[test]
fn scroll_returns_each_document_once_whatever_is_written_meanwhile() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    server.load_books("more", 2);
    for (indexes, sort) in [("books,more", "year"), ("books,more", "_doc"), ("books", "_score")] {
        let search = |params: &str| server.call(&format!("GET /{indexes}/_search?sort={sort}&{params}")).ok();
        let expected = owned_ids(&search("size=1000"));
        let mut page = search("size=30&scroll=1m&from=0");
        server.call(&format!("DELETE /books/_doc/{}?refresh", expected[70])).ok();
        let mut seen = Vec::new();
        while !ids(&page).is_empty() {
            assert_eq!(page["hits"]["total"]["value"], expected.len());
            seen.extend(owned_ids(&page));
            page = server
                .send("POST /_search/scroll", json!({"scroll": "1m", "scroll_id": page["_scroll_id"]}))
                .ok();
        }
        assert_eq!(seen, expected);
        let id = json!({"scroll_id": page["_scroll_id"]});
        assert!(ids(&server.send("POST /_search/scroll", &id).ok()).is_empty());
        assert_eq!(server.send("DELETE /_search/scroll", &id).ok()["num_freed"], 1);
        server.send("POST /_search/scroll", &id).fails(404, NO_CONTEXT, "");
    }
}

#[test]
fn point_in_time_holds_still_in_both_dialects() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    let elastic = server.call("POST /books/_pit?keep_alive=1m").ok()["id"].clone();
    let opensearch = server.call("POST /books/_search/point_in_time?keep_alive=1m").ok()["pit_id"].clone();
    server.call("POST /books/_delete_by_query?q=*").ok();
    server.call("POST /books/_forcemerge?max_num_segments=1").ok();
    for id in [&elastic, &opensearch] {
        let mut body = json!({"pit": {"id": id, "keep_alive": "1m"}, "sort": "year", "size": 7});
        server.send("POST /books/_search", &body).fails(400, VALIDATION, "path");
        let mut seen = std::collections::HashSet::new();
        while let page = server.send("POST /_search", &body).ok()
            && let Some(last) = page["hits"]["hits"].as_array().unwrap().last()
        {
            assert_eq!(&page["pit_id"], id);
            assert!(owned_ids(&page).into_iter().all(|id| seen.insert(id)));
            body["search_after"] = last["sort"].clone();
        }
        assert_eq!(seen.len(), 100);
    }
    assert_eq!(server.send("DELETE /_pit", json!({"id": elastic})).ok()["num_freed"], 1);
    let closed = server.send("DELETE /_search/point_in_time", json!({"pit_id": [opensearch]})).ok();
    assert_eq!(closed["pits"][0]["successful"], true);
    for id in [elastic, opensearch] {
        server.send("POST /_search", json!({"pit": {"id": id}})).fails(404, NO_CONTEXT, "");
    }
}

#[test]
fn contexts_are_capped_expire_and_go_with_their_index() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.call("PUT /n").ok();
    let open = |keep_alive: &str| server.call(&format!("POST /n/_pit?keep_alive={keep_alive}"));
    open("25h").fails(400, ARGUMENT, "24h");
    let ids: Vec<_> = (0..500).map(|_| open("24h").ok()["id"].clone()).collect();
    open("1m").fails(429, "rejected_execution_exception", "500");
    server.send("POST /_search", json!({"pit": {"id": ids[0], "keep_alive": "1ms"}})).ok();
    eventually(|| open("1m").status == 200);
    server.call("DELETE /n").ok();
    server.send("POST /_search", json!({"pit": {"id": ids[1]}})).fails(404, NO_CONTEXT, "");
}
