//! The one HTTP client with which both servers are driven.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shardwell_bench_worker::lines::for_each_line;
use shardwell_bench_worker::protocol::LOAD_THREADS;
use shardwell_bench_worker::schema::Schema;
use ureq::Agent;

/// Large enough that the cost of a request itself does not show.
const BULK_BYTES: usize = 5 << 20;
/// Long enough for a reindex of a large corpus, yet a stuck server does not hang the run for good.
const TIMEOUT: Duration = Duration::from_secs(3600);

/// Requests to paths below one URL: a server, or one of its indexes. Clones share connections.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    url: String,
}

impl Client {
    pub fn new(url: &str) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections_per_host(8)
            .timeout_recv_response(Some(TIMEOUT));
        Client { agent: config.build().new_agent(), url: url.trim_end_matches('/').to_owned() }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn index(&self, name: &str) -> Client {
        Client { agent: self.agent.clone(), url: format!("{}/{name}", self.url) }
    }

    fn exchange(&self, method: &str, path: &str, body: &str) -> Result<(u16, Vec<u8>)> {
        let url = format!("{}{path}", self.url);
        let kind = if path.starts_with("/_bulk") { "application/x-ndjson" } else { "application/json" };
        let request = ureq::http::Request::builder().method(method).uri(&url).header("content-type", kind);
        let mut response = self.agent.run(request.body(body)?).with_context(|| format!("{method} {url}"))?;
        Ok((response.status().as_u16(), response.body_mut().with_config().read_to_vec()?))
    }

    /// The body of a successful reply.
    pub fn send(&self, method: &str, path: &str, body: &str) -> Result<Vec<u8>> {
        let (status, reply) = self.exchange(method, path, body)?;
        ensure!(
            status < 300,
            "{method} {}{path} gave {status}: {:.400}",
            self.url,
            String::from_utf8_lossy(&reply)
        );
        Ok(reply)
    }

    pub fn json<T: DeserializeOwned>(&self, method: &str, path: &str, body: &str) -> Result<T> {
        Ok(serde_json::from_slice(&self.send(method, path, body)?)?)
    }

    pub fn count(&self) -> Result<u64> {
        self.json::<Value>("GET", "/_count", "")?["count"].as_u64().context("the reply has no count")
    }

    /// Deletes this index if it exists.
    pub fn remove(&self) -> Result<()> {
        let (status, _) = self.exchange("DELETE", "", "")?;
        ensure!(matches!(status, 200 | 404), "DELETE {} gave {status}", self.url);
        Ok(())
    }

    /// Merges each shard of this index into one segment.
    pub fn merge(&self) -> Result<()> {
        let steps = ["/_forcemerge?max_num_segments=1", "/_refresh", "/_flush"];
        steps.into_iter().try_for_each(|path| self.send("POST", path, "").map(drop))
    }

    pub fn bulk(&self, body: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Outcome {
            errors: bool,
        }
        let reply = self.send("POST", "/_bulk?filter_path=errors,items.*.error", body)?;
        let Outcome { errors } = serde_json::from_slice(&reply)?;
        ensure!(!errors, "a bulk request failed: {:.400}", String::from_utf8_lossy(&reply));
        Ok(())
    }

    /// Sends the first `limit` documents of a file over as many connections as the libraries have
    /// threads, and makes them searchable and committed. Without a schema, the server generates ids.
    pub fn load(&self, file: &Path, schema: Option<&Schema>, limit: usize) -> Result<()> {
        let (sender, bodies) = crossbeam_channel::bounded::<String>(LOAD_THREADS);
        std::thread::scope(|scope| {
            let senders: Vec<_> = std::iter::repeat_n(bodies, LOAD_THREADS)
                .map(|bodies| scope.spawn(move || bodies.iter().try_for_each(|body| self.bulk(&body))))
                .collect();
            let read = for_each_bulk(file, schema, limit, BULK_BYTES, move |body| Ok(sender.send(body)?));
            senders.into_iter().try_for_each(joined)?;
            read
        })?;
        self.send("POST", "/_refresh", "")?;
        self.send("POST", "/_flush", "").map(drop)
    }
}

/// Cuts the first `limit` documents of a file into bulk bodies of about `bytes` each.
pub fn for_each_bulk(
    file: &Path,
    schema: Option<&Schema>,
    limit: usize,
    bytes: usize,
    mut visit: impl FnMut(String) -> Result<()>,
) -> Result<()> {
    let mut body = String::new();
    for_each_line(file, limit, |line| {
        match schema {
            Some(schema) => {
                body.extend([r#"{"index":{"_id":"#, &json!(schema.id_of(line)?).to_string(), "}}"])
            }
            None => body.push_str(r#"{"index":{}}"#),
        }
        body.extend(["\n", line, "\n"]);
        if body.len() >= bytes { visit(std::mem::take(&mut body)) } else { Ok(()) }
    })?;
    if body.is_empty() { Ok(()) } else { visit(body) }
}

/// The result of a client thread.
pub fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, Result<T>>) -> Result<T> {
    thread.join().map_err(|_| anyhow!("a client thread panicked"))?
}
