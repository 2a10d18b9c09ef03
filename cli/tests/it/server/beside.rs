//! What the server shares with commands and programs through the data directory.

use serde_json::{Value, json};
use shardwell::{AliasOptions, CatalogChange, Definition};
use shardwell_server::{Options, ServerError, Shutdown};

use super::{NO_CONTEXT, Server, eventually};
use crate::support::Sandbox;

fn search_in(server: &Server, id: &Value) -> super::Reply {
    server.send("POST /_search", json!({"pit": {"id": id}}))
}

#[test]
fn point_in_time_is_the_same_at_the_command_and_at_the_server() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    let of_command = sandbox.json(&["pit", "open", "books"])["id"].clone();
    let of_server = server.call("POST /books/_pit?keep_alive=1h").ok()["id"].clone();
    server.call("POST /books/_delete_by_query?q=*").ok();
    server.call("POST /books/_forcemerge?max_num_segments=1").ok();
    for id in [&of_command, &of_server] {
        assert_eq!(search_in(&server, id).ok()["hits"]["total"]["value"], 100);
        let found = sandbox.json(&["search", "books", "--pit", id.as_str().unwrap()]);
        assert_eq!(found["hits"]["total"]["value"], 100);
    }
    sandbox.run(&["pit", "close", "books", of_server.as_str().unwrap()]).ok();
    assert_eq!(server.send("DELETE /_pit", json!({"id": of_command})).ok()["num_freed"], 1);
    for id in [&of_command, &of_server] {
        search_in(&server, id).fails(404, NO_CONTEXT, "");
    }
}

#[test]
fn point_in_time_over_several_indexes_outlives_the_server() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1?refresh", "{}").is(201);
    server.send("PUT /b/_doc/1?refresh", "{}").is(201);
    let id = server.call("POST /*/_pit?keep_alive=1h").ok()["id"].clone();
    server.send("PUT /b/_doc/2?refresh", "{}").is(201);
    drop(server);

    let server = Server::start(&sandbox);
    assert_eq!(search_in(&server, &id).ok()["hits"]["total"]["value"], 2);
    let closed = server.call("DELETE /_search/point_in_time/_all").ok();
    assert_eq!(closed["pits"], json!([{"successful": true, "pit_id": id}]));
    search_in(&server, &id).fails(404, NO_CONTEXT, "");
}

#[test]
fn expired_point_in_time_frees_its_files_without_another_write() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let files = || std::fs::read_dir(sandbox.index_path("n").join("layout-1/shard-0")).unwrap().count();
    server.send("PUT /n/_doc/1?refresh", "{}").is(201);
    let id = server.call("POST /n/_pit?keep_alive=1h").ok()["id"].clone();
    server.send("PUT /n/_doc/2?refresh", "{}").is(201);
    server.call("POST /n/_forcemerge?max_num_segments=1").ok();
    assert_eq!(files(), 2);
    server.send("POST /_search", json!({"pit": {"id": id, "keep_alive": "1ms"}})).ok();
    eventually(|| files() == 1);
}

#[test]
fn aliases_that_another_process_changes_are_seen_and_kept() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    let change = CatalogChange::default().add_alias("books", "theirs", AliasOptions::default());
    sandbox.catalog().apply(&change).unwrap();
    assert_eq!(server.count("theirs"), 100);
    server.call("PUT /books/_alias/ours").ok();
    assert_eq!(sandbox.catalog().aliases().unwrap().of_index("books").len(), 2);
}

#[test]
fn index_whose_removal_is_refused_goes_on_taking_writes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /n/_doc/1", "{}").is(201);
    let actions =
        json!({"actions": [{"remove_index": {"index": "n"}}, {"add": {"index": "none", "alias": "a"}}]});
    server.send("POST /_aliases", actions).is(404);
    server.send("PUT /n/_doc/2?refresh", "{}").is(201);
    assert_eq!(server.count("n"), 2);
}

#[test]
fn server_in_a_program_lets_go_when_dropped() {
    let sandbox = Sandbox::new();
    let catalog = sandbox.catalog();
    let bind = |options| shardwell_server::Server::bind(catalog.clone(), "127.0.0.1:0", options);
    let index = catalog.create("books", &Definition::default()).unwrap();
    let _writer = catalog.create("busy", &Definition::default()).unwrap().writer().unwrap();
    assert!(matches!(bind(Options::default().password("")), Err(ServerError::BlankCredentials)));

    let server = bind(Options::default()).unwrap();
    assert!(matches!(bind(Options::default()), Err(ServerError::AlreadyRunning(_))));
    let refusal = index.writer_with(&shardwell::WriterOptions::default().lock_wait(Default::default()));
    assert_eq!(shardwell_server::url_of_holder(&refusal.unwrap_err()), Some(server.url().as_str()));

    let shutdown = Shutdown::default();
    shutdown.request();
    server.run(&shutdown).unwrap();
    drop(server);
    index.writer().unwrap();
}
