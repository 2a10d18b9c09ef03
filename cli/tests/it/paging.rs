//! Cursors and points in time.

use serde_json::json;

use crate::support::{Sandbox, ids};

fn prices() -> Sandbox {
    let sandbox = Sandbox::new();
    let documents = [("a", 5), ("b", 5), ("c", 5), ("d", 9)]
        .map(|(id, price)| json!({"id": id, "price": price}).to_string());
    sandbox.load("prices", &documents.join("\n"), &["--shards", "3"]);
    sandbox
}

#[test]
fn cursor_returns_each_tied_document_once_even_across_a_reindex() {
    let sandbox = prices();
    let page = ["search", "prices", "--sort", "price", "--size", "2"];
    let first = sandbox.json(&page);
    sandbox.run(&["reindex", "prices", "--shards", "2"]).ok();
    let second = sandbox.json(&[&page[..], &["--after", first["cursor"].as_str().unwrap()]].concat());
    let third = sandbox.json(&[&page[..], &["--after", second["cursor"].as_str().unwrap()]].concat());
    assert_eq!([ids(&first), ids(&second)], [["a", "b"], ["c", "d"]]);
    assert!(ids(&third).is_empty() && third.get("cursor").is_none());
}

#[test]
fn printed_command_gives_the_next_page() {
    let sandbox = prices();
    let mut run =
        sandbox.run(&["search", "prices", "--from=1", "--size", "1", "--sort", "price"]).ok().prints("id b");
    for next in ["id c", "id d"] {
        let command = run.stdout.split_once("Next page: shardwell ").unwrap().1;
        run = sandbox.run(&command.split_whitespace().collect::<Vec<_>>()).ok().prints(next);
    }
    assert!(!sandbox.run(&["search", "prices", "--size", "4"]).ok().stdout.contains("Next page"));
}

#[test]
fn past_the_window_the_error_shows_the_cursor_command() {
    let sandbox = prices();
    sandbox.run(&["search", "prices", "--from", "9990"]).ok();
    let run = sandbox.run(&["search", "prices", "price:>1", "--from", "9991"]).exits(1);
    run.says("max_result_window").says("shardwell search prices 'price:>1' --after CURSOR");
    sandbox.feed(&["settings", "prices", "--body", "-"], r#"{"max_result_window": 20000}"#).ok();
    sandbox.run(&["search", "prices", "--from", "9991"]).ok();
    sandbox.run(&["settings", "prices"]).ok().prints("20000");
}

#[test]
fn cursor_of_another_sort_is_refused() {
    let sandbox = prices();
    let reply = sandbox.json(&["search", "prices", "--sort", "price", "--size", "1"]);
    sandbox
        .run(&["search", "prices", "--sort", "price:desc", "--after", reply["cursor"].as_str().unwrap()])
        .exits(1)
        .says("cursor");
    sandbox.run(&["search", "prices", "--after", "nonsense"]).exits(1).says("cursor");
}

#[test]
fn point_in_time_outlives_the_process_and_keeps_ties_for_search_after() {
    let sandbox = prices();
    let opened = sandbox.json(&["pit", "open", "prices", "--keep-alive", "5m"]);
    let pit = opened["id"].as_str().unwrap();
    sandbox.run(&["delete", "prices", "c"]).ok();
    sandbox.run(&["merge", "prices"]).ok();

    let page = ["search", "prices", "--pit", pit, "--sort", "price", "--size", "2", "--body", "-", "--json"];
    let first = sandbox.feed(&page, "").ok().json();
    let second = sandbox
        .feed(&page, json!({"search_after": first["hits"]["hits"][1]["sort"]}).to_string())
        .ok()
        .json();
    assert_eq!([ids(&first), ids(&second)], [["a", "b"], ["c", "d"]]);
    assert_eq!(sandbox.run(&["export", "prices", "--pit", pit]).ok().stdout.lines().count(), 4);

    sandbox.run(&["pit", "close", "prices", pit]).ok();
    sandbox.run(&["search", "prices", "--pit", pit]).exits(1).says("point in time");
    sandbox.run(&["pit", "close", "prices", pit]).exits(1);
}
