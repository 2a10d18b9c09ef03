//! A stand-in for the servers that cannot be run here, which behaves as their documentation says.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use shardwell::Definition;

use super::proxy::{Reply, Request, serve};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    OpenSearch(u32),
    Elasticsearch(u32, u32),
    Serverless,
}

impl Kind {
    fn is_since(self, version: (u32, u32)) -> bool {
        self == Self::Serverless
            || matches!(self, Self::Elasticsearch(major, minor) if (major, minor) >= version)
    }
}

pub struct Document {
    pub index: String,
    pub id: String,
    pub source: Option<String>,
}

/// Every name stands for all of its indexes, as an alias would.
pub struct State {
    kind: Kind,
    /// Whether the user may ask for the version.
    pub tells_version: bool,
    /// Each has its settings flat under `settings.index`.
    pub indexes: BTreeMap<String, Value>,
    pub documents: Vec<Document>,
    /// The hits that the one open scroll has left, its page size and its total.
    scroll: (Vec<String>, usize, usize),
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn new(kind: Kind) -> Self {
        let (indexes, documents, scroll) = Default::default();
        let state = Arc::new(Mutex::new(State { kind, tells_version: true, indexes, documents, scroll }));
        let shared = state.clone();
        Self { url: serve(move |request| Some(shared.lock().unwrap().answer(request))), state }
    }

    /// Adds an index, with the ids 0, 1 and so on after `first_id`.
    pub fn with_index(self, name: &str, body: Value, first_id: usize, sources: &[&str]) -> Self {
        let document = |(id, source): (usize, &&str)| Document {
            index: name.to_owned(),
            id: id.to_string(),
            source: Some((*source).to_owned()),
        };
        self.state().documents.extend((first_id..).zip(sources).map(document));
        self.state().indexes.insert(name.to_owned(), body);
        self
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn index_url(&self, name: &str) -> String {
        format!("{}/{name}", self.url)
    }
}

fn refusal(status: u16, kind: &str, reason: &str) -> Reply {
    Reply(status, json!({"error": {"type": kind, "reason": reason}, "status": status}).to_string())
}

fn ok(body: Value) -> Reply {
    Reply(200, body.to_string())
}

const SHARDS: &str = r#"{"total":6,"successful":6,"failed":0}"#;

impl State {
    fn answer(&mut self, request: &Request) -> Reply {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        match (request.method.as_str(), &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            ("GET", [""]) if self.tells_version => ok(json!({"version": self.version()})),
            ("GET", [""] | ["_cluster", ..]) => refusal(403, "security_exception", "unauthorized"),
            ("GET", [_]) if self.indexes.is_empty() => {
                refusal(404, "index_not_found_exception", "no such index")
            }
            ("GET", [name]) if self.indexes.contains_key(*name) => ok(json!({*name: self.indexes[*name]})),
            ("GET", [_]) => ok(json!(self.indexes)),
            ("PUT", [name]) => self.create(name, body),
            ("POST", [name, "_bulk"]) => self.bulk(name, &request.body),
            ("POST", [name, "_search"]) => self.search(name, query, &body),
            ("POST", [_, "_mget"]) => self.get(&body["docs"][0]),
            ("POST", ["_search", "scroll"]) => self.page(),
            _ => Reply(200, format!(r#"{{"_shards":{SHARDS}}}"#)),
        }
    }

    fn version(&self) -> Value {
        match self.kind {
            Kind::OpenSearch(major) => {
                json!({"distribution": "opensearch", "number": format!("{major}.5.0")})
            }
            Kind::Elasticsearch(major, minor) => json!({"number": format!("{major}.{minor}.0")}),
            Kind::Serverless => json!({"number": "8.11.0", "build_flavor": "serverless"}),
        }
    }

    fn create(&mut self, name: &str, body: Value) -> Reply {
        let is_elastic = self.kind.is_since((0, 0));
        for (setting, value) in body["settings"]["index"].as_object().unwrap() {
            let is_serverless =
                ["analysis.", "similarity.", "codec"].iter().any(|start| setting.starts_with(start));
            if self.kind == Kind::Serverless && !is_serverless
                || is_elastic && (setting.starts_with("replication.") || setting == "knn" || value == "zstd")
            {
                return refusal(
                    400,
                    "illegal_argument_exception",
                    &format!("unknown setting [index.{setting}]"),
                );
            }
        }
        if self.kind != Kind::OpenSearch(3) && body.to_string().contains("LegacyBM25") {
            return refusal(400, "illegal_argument_exception", "Unknown Similarity type [LegacyBM25]");
        }
        self.indexes.insert(name.to_owned(), body);
        ok(json!({"acknowledged": true}))
    }

    fn bulk(&mut self, index: &str, body: &str) -> Reply {
        let mut items = Vec::new();
        for pair in body.lines().collect::<Vec<_>>().chunks(2) {
            let action: Value = serde_json::from_str(pair[0]).unwrap();
            let id = action["index"]["_id"].as_str().unwrap().to_owned();
            items.push(json!({"index": {
                "_index": index, "_id": id, "_version": 1, "_seq_no": 0, "result": "created", "status": 201,
            }}));
            self.documents.push(Document { index: index.to_owned(), id, source: Some(pair[1].to_owned()) });
        }
        ok(json!({"items": items}))
    }

    fn shard_of(&self, document: &Document) -> u32 {
        let mut settings = self.indexes[&document.index]["settings"]["index"].as_object().unwrap().clone();
        let has_slots = !self.kind.is_since((9, 4));
        settings
            .retain(|name, _| name == "number_of_shards" || has_slots && name == "number_of_routing_shards");
        if self.kind == Kind::Serverless {
            settings.insert("number_of_shards".to_owned(), 6.into());
        }
        Definition::from_json(&json!({"settings": settings}).to_string())
            .unwrap()
            .router()
            .shard(&document.id, None)
    }

    /// The `_source` entry of a reply. A field named `vector` is one.
    fn source(&self, document: &Document, option: &Value) -> String {
        let Some(source) = document.source.as_ref().filter(|_| option != false) else { return String::new() };
        if self.kind.is_since((9, 2)) && option["exclude_vectors"] != false && source.contains("vector") {
            return r#","_source":{}"#.to_owned();
        }
        format!(r#","_source":{source}"#)
    }

    fn get(&self, wanted: &Value) -> Reply {
        let document = self.documents.iter().find(|document| wanted["_id"] == document.id).unwrap();
        let (Document { index, id, .. }, source) = (document, self.source(document, &wanted["_source"]));
        let found =
            format!(r#"{{"_index":"{index}","_id":"{id}","_version":1,"_seq_no":0,"found":true{source}}}"#);
        Reply(200, format!(r#"{{"docs":[{found}]}}"#))
    }

    fn search(&mut self, name: &str, query: &str, body: &Value) -> Reply {
        if body["_source"].get("exclude_vectors").is_some() && !self.kind.is_since((9, 1)) {
            return refusal(400, "parsing_exception", "Unknown key for a VALUE_BOOLEAN in [exclude_vectors]");
        }
        let size = body["size"].as_u64().unwrap();
        let window = |index: &Value| index["settings"]["index"]["max_result_window"].as_str()?.parse().ok();
        if self.indexes.values().filter_map(window).any(|window: u64| size > window) {
            return refusal(400, "illegal_argument_exception", "Batch size is too large");
        }
        let shard = query.split_once("preference=_shards%3A").map(|(_, shard)| shard.parse().unwrap());
        let is_searched = |document: &&Document| {
            (document.index == name || !self.indexes.contains_key(name))
                && shard.is_none_or(|shard: u32| shard == self.shard_of(document))
        };
        let hit = |document: &Document| {
            let (Document { index, id, .. }, source) = (document, self.source(document, &body["_source"]));
            format!(r#"{{"_index":"{index}","_id":"{id}","_version":1{source},"sort":[0]}}"#)
        };
        let hits: Vec<_> = self.documents.iter().filter(is_searched).map(hit).collect();
        let total = hits.len();
        self.scroll = (hits, size as usize, total);
        self.page()
    }

    fn page(&mut self) -> Reply {
        let (left, size, total) = &mut self.scroll;
        let page = left.drain(..left.len().min(*size)).collect::<Vec<_>>().join(",");
        let hits = format!(r#"{{"total":{{"value":{total},"relation":"eq"}},"hits":[{page}]}}"#);
        Reply(200, format!(r#"{{"_scroll_id":"s","took":1,"_shards":{SHARDS},"hits":{hits}}}"#))
    }
}
