//! OpenSearch, over HTTP: its times include the round trip.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use shardwell_bench_worker::adapter::{Adapter, Prepared};
use shardwell_bench_worker::protocol::{Answer, SearchMode, Setup, Task};
use shardwell_bench_worker::requests;
use shardwell_bench_worker::schema::Schema;

use crate::data::Collection;
use crate::http::Client;
use crate::process::Server;

/// Documents in each batch of a scroll or reindex. Larger than the default, and faster.
const BATCH: usize = 5000;

/// Added to the name of an index for its reindexed copy.
pub const REINDEXED: &str = "-reindexed";

pub struct OpenSearch {
    schema: Schema,
    index: Client,
}

/// No replicas, no periodic refresh and no caches of results.
fn settings(shards: u32) -> Value {
    json!({
        "number_of_shards": shards,
        "number_of_replicas": 0,
        "refresh_interval": "-1",
        "queries.cache.enabled": false,
        "requests.cache.enable": false,
        "translog.flush_threshold_size": "2gb",
    })
}

/// A create-index body under which each request is durable.
pub fn create_index(schema: &Schema, shards: u32) -> Value {
    let mut body = requests::create_index(schema, shards);
    body["settings"] = settings(shards);
    body
}

/// The others sync once, at the end of a load, so OpenSearch need not sync each bulk request either.
fn create_for_a_load(index: &Client, mut body: Value) -> Result<()> {
    body["settings"]["translog.durability"] = "async".into();
    index.send("PUT", "", &body.to_string()).map(drop)
}

/// Builds an index of one segment afresh, with generated ids. Gives it and the seconds of the load alone.
pub fn load_merged(server: &Server, collection: &Collection) -> Result<(Client, f64)> {
    let index = server.client.index(collection.name);
    eprintln!("building {}", index.url());
    index.remove()?;
    create_for_a_load(&index, json!({"settings": settings(1), "mappings": collection.mappings}))?;
    let started = Instant::now();
    index.load(&collection.file, None, usize::MAX)?;
    let seconds = started.elapsed().as_secs_f64();
    index.merge()?;
    ensure!(index.count()? == collection.docs, "OpenSearch lost documents");
    Ok((index, seconds))
}

/// The bytes of an index's segments. The store's own figure lags behind a merge by some seconds.
pub fn size(index: &Client) -> Result<u64> {
    let reply: Value = index.json("GET", "/_segments", "")?;
    let mut sizes = 0;
    for index in reply["indices"].as_object().into_iter().flat_map(|indices| indices.values()) {
        for shard in index["shards"].as_object().into_iter().flat_map(|shards| shards.values()) {
            let segments = shard[0]["segments"].as_object().into_iter().flat_map(|all| all.values());
            sizes += segments.filter_map(|segment| segment["size_in_bytes"].as_u64()).sum::<u64>();
        }
    }
    Ok(sizes)
}

impl OpenSearch {
    pub fn new(setup: Setup) -> Self {
        OpenSearch { schema: setup.schema, index: Client::new(&setup.location) }
    }

    fn create(&self, index: &Client, shards: u32) -> Result<()> {
        create_for_a_load(index, create_index(&self.schema, shards))
    }

    fn server_and_name(&self) -> Result<(Client, &str)> {
        let (server, name) = self.index.url().rsplit_once('/').context("the URL names no index")?;
        Ok((Client::new(server), name))
    }
}

impl Adapter for OpenSearch {
    fn load(&self, file: &Path, shards: u32) -> Result<()> {
        self.create(&self.index, shards)?;
        self.index.load(file, Some(&self.schema), usize::MAX)
    }

    fn merge(&self) -> Result<()> {
        self.index.merge()
    }

    fn size(&self) -> Result<u64> {
        size(&self.index)
    }

    fn open(&mut self, _mode: SearchMode) -> Result<u64> {
        // Merges that a load set off would take time from whatever is measured next.
        let merges = |stats: Value| stats["_all"]["total"]["merges"]["current"].as_u64().unwrap_or(0);
        while merges(self.index.json("GET", "/_stats/merge", "")?) > 0 {
            std::thread::sleep(Duration::from_millis(200));
        }
        self.index.count()
    }

    fn prepare(&self, task: &Task) -> Result<Prepared> {
        let (index, body) = (self.index.clone(), requests::search(&self.schema, task).to_string());
        fn hits(reply: &Value) -> std::slice::Iter<'_, Value> {
            reply["hits"]["hits"].as_array().map(|hits| hits.iter()).unwrap_or_default()
        }
        let (path, digest): (&str, fn(&Value) -> Answer) = match task {
            Task::Count { .. } => ("/_count", |reply| Answer::sum(reply["count"].as_i64().into_iter())),
            Task::Top { .. } => ("/_search", |reply| {
                Answer::ranked(hits(reply).map(|hit| hit["_score"].as_f64().unwrap_or(0.0)))
            }),
            Task::Sort { .. } => {
                ("/_search", |reply| Answer::sum(hits(reply).filter_map(|hit| hit["sort"][0].as_i64())))
            }
            Task::Facet { .. } => ("/_search", |reply| requests::facet_answer(&reply["aggregations"])),
            Task::Page { .. } | Task::Get { .. } | Task::Cursor { .. } => {
                bail!("this task is not measured for OpenSearch")
            }
        };
        Ok(Box::new(move || Ok(digest(&index.json("POST", path, &body)?))))
    }

    fn reindex(&self, shards: u32) -> Result<u64> {
        let (server, name) = self.server_and_name()?;
        let target_name = format!("{name}{REINDEXED}");
        let target = server.index(&target_name);
        self.create(&target, shards)?;
        let body = json!({"source": {"index": name, "size": BATCH}, "dest": {"index": target_name}});
        server.send("POST", "/_reindex?slices=auto&refresh=true", &body.to_string())?;
        target.send("POST", "/_flush", "")?;
        target.count()
    }

    fn export(&self) -> Result<u64> {
        #[derive(Deserialize)]
        struct Page {
            _scroll_id: String,
            hits: Hits,
        }
        #[derive(Deserialize)]
        struct Hits {
            hits: Vec<IgnoredAny>,
        }
        let (server, _) = self.server_and_name()?;
        let first = json!({"size": BATCH, "sort": ["_doc"]}).to_string();
        let mut page: Page = self.index.json("POST", "/_search?scroll=1m", &first)?;
        let mut docs = 0;
        while !page.hits.hits.is_empty() {
            docs += page.hits.hits.len() as u64;
            let next = json!({"scroll": "1m", "scroll_id": page._scroll_id}).to_string();
            page = server.json("POST", "/_search/scroll", &next)?;
        }
        server.send("DELETE", "/_search/scroll", &json!({"scroll_id": page._scroll_id}).to_string())?;
        Ok(docs)
    }
}
