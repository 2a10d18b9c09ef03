//! What the server refuses: unknown requests, web pages, wrong credentials, large bodies and overload.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::{ARGUMENT, NO_INDEX, Server, eventually};
use crate::support::{Sandbox, gzip};

const SECURITY: &str = "security_exception";
const JSON: (&str, &str) = ("content-type", "application/json");

fn answer(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn unknown_routes_and_parameters_are_named_and_change_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.call("GET /n/_recovery/1").fails(400, ARGUMENT, "[/n/_recovery/1]");
    server.call("GET /_snapshot").fails(400, "invalid_index_name_exception", "[_snapshot]");
    server.call("DELETE /n/_search").fails(405, ARGUMENT, "[DELETE]");
    server.send("PUT /n/_doc/1?pipeline=p", "{}").fails(400, ARGUMENT, "[pipeline]");
    server.send("PUT /n/_doc/1?refresh=soon", "{}").fails(400, ARGUMENT, "[soon]");
    server.send("PUT /n/_doc/1?routing=%FF", "{}").fails(400, ARGUMENT, "UTF-8");
    server.send("DELETE /n", r#"{"query": {}}"#).fails(400, ARGUMENT, "body");
    server.with_headers("PUT /n/_doc/1", &[JSON], b"{\"a\": \"\xff\"}").unwrap().fails(
        400,
        "parsing_exception",
        "UTF-8",
    );
    server.call("GET /n").fails(404, NO_INDEX, "[n]");
}

#[test]
fn index_name_never_leads_out_of_the_data_directory() {
    let sandbox = Sandbox::new();
    sandbox.run(&["--data", ".", "create", "outside"]).ok();
    let server = Server::start(&sandbox);
    server.call("GET /..%2Foutside/_search").fails(404, NO_INDEX, "");
    server.call("DELETE /..%2Foutside").fails(404, NO_INDEX, "");
    server.send("PUT /..%2Foutside/_doc/1", "{}").fails(400, "invalid_index_name_exception", "");
}

#[test]
fn web_page_can_neither_read_nor_write() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let send = |line, headers: &[(&str, &str)]| server.with_headers(line, headers, b"{}").unwrap();
    for form in ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"] {
        send("POST /n/_doc", &[("content-type", form)]).fails(406, "media_type_header_exception", form);
    }
    send("POST /n/_doc", &[]).is(406);
    send("POST /_refresh", &[("origin", "http://page.example")]).fails(403, SECURITY, "web page");
    send("GET /_search", &[JSON, ("sec-fetch-site", "cross-site")]).fails(403, SECURITY, "web page");
    send("GET /_search", &[JSON, ("host", "localhost.page.example:9200")]).fails(403, SECURITY, "Host");
    for host in ["localhost:9200", "[::1]:9200", "127.0.0.1"] {
        send("GET /_search", &[JSON, ("host", host), ("sec-fetch-site", "none")]).ok();
    }
    send("POST /n/_doc", &[("content-type", "application/vnd.elasticsearch+json; compatible-with=9")])
        .is(201);
}

#[test]
fn credentials_are_required_once_set() {
    let sandbox = Sandbox::new();
    let server = Server::with_flags(&sandbox, &["--password", "se:cret", "--api-key", "k3y"]);
    let with =
        |value| server.with_headers("GET /", &[("authorization", value), ("host", "search")], b"").unwrap();
    server.call("GET /").fails(401, SECURITY, "password");
    server.call("GET /no/such/route").fails(401, SECURITY, "password");
    // "me:se:cret", "me:k3y" and "me:".
    with("Basic bWU6c2U6Y3JldA==").ok();
    with("ApiKey k3y").ok();
    for wrong in ["Basic bWU6azN5", "Basic bWU6", "Basic !", "ApiKey k3", "ApiKey se:cret", "k3y"] {
        with(wrong).is(401);
    }
}

#[test]
fn address_beyond_loopback_is_refused_without_credentials() {
    let sandbox = Sandbox::new();
    // With a file for its data directory, a server that missed the check would still not run.
    sandbox.write("shardwell-data", "");
    let mut command = sandbox.command(&["serve", "--listen", "0.0.0.0:0"]);
    command.env_remove("SHARDWELL_PASSWORD").env_remove("SHARDWELL_API_KEY");
    crate::support::Run::of(&mut command, b"").exits(2).says("SHARDWELL_PASSWORD");
}

#[test]
fn body_is_limited_after_decompression() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let send = |body: &[u8]| {
        server.with_headers("POST /_search", &[JSON, ("content-encoding", "gzip")], body).unwrap()
    };
    let at_the_limit = gzip(vec![b' '; 1 << 20]).repeat(100);
    send(&at_the_limit).ok();
    send(&[at_the_limit, gzip(b" ")].concat()).fails(413, "content_too_long_exception", "100 MiB");
    send(b"not gzip").fails(400, "parsing_exception", "decompress");
    assert!(
        answer(server.begin("PUT /n/_doc/1", shardwell::MAX_BODY_BYTES + 1, "")).starts_with("HTTP/1.1 413")
    );
}

#[test]
fn overload_gets_429_until_a_request_ends() {
    let sandbox = Sandbox::new();
    let server = Server::with_flags(&sandbox, &["--max-requests", "1"]);
    // A probe can itself hold the one place when the slow request arrives, which is then the one refused.
    eventually(|| {
        let mut slow = server.begin("PUT /n/_doc/1", 2, "");
        let refused = (0..20).map(|_| server.call("GET /")).find(|reply| reply.status != 200);
        slow.write_all(b"{}").unwrap();
        let was_taken = answer(slow).starts_with("HTTP/1.1 20");
        refused.inspect(|reply| reply.fails(429, "rejected_execution_exception", "1 requests")).is_some()
            && was_taken
    });
    server.call("GET /").ok();
}
