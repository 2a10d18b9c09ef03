//! `shardwell serve`, on a loopback port of its own for each test.

mod aliases;
mod beside;
mod clients;
mod cluster;
mod documents;
mod durability;
mod guards;
mod indexes;
mod lifecycle;
mod paging;
mod probes;
mod reindex;
mod running;
mod search;
mod tasks;
mod templates;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;
use ureq::http;

use crate::support::{BOOKS, Sandbox};

/// In the sandbox: what the last server wrote to standard error.
const LOG: &str = "server.log";

/// A running server, which is killed when this is dropped.
pub struct Server {
    child: Child,
    agent: ureq::Agent,
    pub url: String,
}

impl Server {
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::with_flags(sandbox, &[])
    }

    pub fn with_flags(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["serve", "--listen", "127.0.0.1:0", "--json"], flags].concat());
        command.env_remove("SHARDWELL_PASSWORD").env_remove("SHARDWELL_API_KEY");
        command.stderr(fs::File::create(sandbox.path().join(LOG)).unwrap());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let line = stdout.lines().map(Result::unwrap).find(|line| line.contains("http://")).unwrap();
        let url = line.split('"').find(|part| part.starts_with("http://")).unwrap().to_owned();
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_idle_connections_per_host(8);
        Self { child, agent: config.build().into(), url }
    }

    /// Sends `"METHOD /path"` with no body.
    #[track_caller]
    pub fn call(&self, line: &str) -> Reply {
        self.send(line, "")
    }

    #[track_caller]
    pub fn send(&self, line: &str, body: impl ToString) -> Reply {
        self.try_send(line, body).unwrap()
    }

    pub fn try_send(&self, line: &str, body: impl ToString) -> Result<Reply, ureq::Error> {
        self.with_headers(line, &[("content-type", "application/json")], body.to_string().as_bytes())
    }

    pub fn with_headers(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Reply, ureq::Error> {
        let (method, path) = line.split_once(' ').unwrap();
        let request = http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = self.agent.run(request.body(body).unwrap())?;
        let warnings = response.headers().get_all("warning").iter();
        let warnings = warnings.map(|warning| warning.to_str().unwrap().to_owned()).collect();
        Ok(Reply {
            status: response.status().as_u16(),
            warnings,
            text: response.body_mut().read_to_string()?,
        })
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(self.url.trim_start_matches("http://")).unwrap()
    }

    /// Sends the head of a request with a body of `length` bytes, and the start of that body.
    pub fn begin(&self, line: &str, length: usize, start: &str) -> TcpStream {
        let mut stream = self.connect();
        let head = format!("{line} HTTP/1.1\r\nconnection: close\r\ncontent-type: application/json");
        stream.write_all(format!("{head}\r\ncontent-length: {length}\r\n\r\n{start}").as_bytes()).unwrap();
        stream
    }

    /// Loads the sample catalogue into a new index.
    pub fn load_books(&self, index: &str, shards: u32) {
        self.send(&format!("PUT /{index}"), format!(r#"{{"settings": {{"number_of_shards": {shards}}}}}"#))
            .ok();
        let action = |line: &str| {
            let id = &serde_json::from_str::<Value>(line).unwrap()["id"];
            format!("{{\"index\":{{\"_id\":{id}}}}}\n{line}\n")
        };
        let body: String = fs::read_to_string(BOOKS).unwrap().lines().map(action).collect();
        assert_eq!(self.send(&format!("POST /{index}/_bulk?refresh=true"), body).ok()["errors"], false);
    }

    #[track_caller]
    pub fn count(&self, index: &str) -> u64 {
        self.call(&format!("GET /{index}/_count")).ok()["count"].as_u64().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub warnings: Vec<String>,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn ok(&self) -> Value {
        self.is(200)
    }

    /// The body of a reply that must have this status.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        if self.text.is_empty() { Value::Null } else { serde_json::from_str(&self.text).unwrap() }
    }

    /// An error in Elasticsearch's shape, whose reason has `words` in it.
    #[track_caller]
    pub fn fails(&self, status: u16, kind: &str, words: &str) {
        let body = self.is(status);
        let error = &body["error"];
        assert_eq!((&body["status"], &error["type"]), (&status.into(), &kind.into()), "{body}");
        assert_eq!(error["root_cause"][0]["type"], kind);
        assert!(error["reason"].as_str().unwrap().contains(words), "no {words:?} in {body}");
    }
}

/// Waits for something that another thread or process brings about.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let pause = std::time::Duration::from_millis(10);
    assert!((0..6000).any(|_| holds() || (std::thread::sleep(pause), false).1), "it never happened");
}

const ARGUMENT: &str = "illegal_argument_exception";
const CONFLICT: &str = "version_conflict_engine_exception";
const NO_CONTEXT: &str = "search_context_missing_exception";
const NO_INDEX: &str = "index_not_found_exception";
const VALIDATION: &str = "action_request_validation_exception";
