//! One index on a cluster: its definition, its documents and its searches.

use std::fmt::{self, Display};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use ureq::http::Method;

use super::address::{self, encode};
use super::client::{Client, Options, parse};
use super::{Blueprint, Guard, Refusal};
use crate::output::{DocumentReply, count, hinted};

pub struct RemoteIndex {
    pub(super) client: Client,
    name: String,
}

/// A search body, and the parameters that go beside it.
#[derive(Clone, Default)]
pub struct Search {
    pub body: Map<String, Value>,
    pub routing: Vec<String>,
    pub preference: Option<String>,
    /// Whether each shard scores by its own statistics.
    pub local_statistics: bool,
}

impl Display for RemoteIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.client.first_node(), self.name)
    }
}

impl RemoteIndex {
    /// The index of this name, or for a search several, on the nodes of a `--url`.
    pub fn on(nodes: &str, names: &[&str], options: &Options) -> Result<Self> {
        Self::new(address::nodes(nodes)?, names, options)
    }

    /// The index that a URL ends with.
    pub fn at(url: &str, options: &Options) -> Result<Self> {
        let (nodes, name) = address::index(url)?;
        Self::new(nodes, &[&name], options)
    }

    fn new(nodes: Vec<String>, names: &[&str], options: &Options) -> Result<Self> {
        // This keeps out `*` and `_all` too, by which one command would reach many indexes.
        names.iter().try_for_each(|name| shardwell::check_index_name(name))?;
        Ok(Self { client: Client::new(nodes, options)?, name: names.join(",") })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn path(&self, endpoint: &str) -> String {
        format!("/{}{endpoint}", encode(&self.name))
    }

    /// Whether the cluster is Elasticsearch. One that will not tell is taken for OpenSearch.
    pub fn is_elasticsearch(&self) -> bool {
        let about = self.client.json::<Value>(Method::GET, "/", "");
        about.is_ok_and(|about| about["version"]["distribution"].is_null())
    }

    /// The settings and mappings, if the index exists.
    pub fn blueprint(&self) -> Result<Option<Blueprint>> {
        let reply: Map<String, Value> = match self.client.json(Method::GET, &self.path(""), "") {
            Err(error) if is(&error, "index_not_found_exception") => return Ok(None),
            reply => reply?,
        };
        let names: Vec<_> = reply.keys().map(String::as_str).collect();
        match names[..] {
            [name] => Blueprint::from_json(&reply[name]).map(Some),
            _ => Err(hinted(
                format!("{self} stands for several indexes"),
                format!("name one: {}", names.join(", ")),
            )),
        }
    }

    /// As [`Self::blueprint`], for an index that must exist. A write would create a missing one.
    pub fn existing(&self) -> Result<Blueprint> {
        let Some(blueprint) = self.blueprint()? else { bail!("there is no index {self}") };
        Ok(blueprint)
    }

    /// The number in the cluster's routing formula. Unless it was chosen, only the cluster's state has it,
    /// which not every user may read.
    pub fn routing_shards(&self) -> Option<u64> {
        let path = format!("/_cluster/state/metadata{}", self.path("?filter_path=**.routing_num_shards"));
        let state: Value = self.client.json(Method::GET, &path, "").ok()?;
        state["metadata"]["indices"].as_object()?.values().next()?["routing_num_shards"].as_u64()
    }

    pub fn create(&self, blueprint: &Blueprint) -> Result<()> {
        let doubts = self.client.doubts();
        match self.client.json::<IgnoredAny>(Method::PUT, &self.path(""), &blueprint.to_json().to_string()) {
            Err(error) if !is(&error, "resource_already_exists_exception") => {
                Err(error.context(format!("cannot create {self}")))
            }
            Err(_) if self.client.doubts() == doubts => bail!("{self} already exists"),
            // The attempt whose reply was lost may have made it; one with documents is somebody else's.
            Err(_) if self.refresh().and_then(|()| self.count(&Search::default()))? > 0 => {
                bail!("{self} already exists")
            }
            _ => Ok(()),
        }
    }

    pub fn remove(&self) -> Result<()> {
        match self.client.json::<IgnoredAny>(Method::DELETE, &self.path(""), "") {
            Err(error) if !is(&error, "index_not_found_exception") => Err(error),
            _ => Ok(()),
        }
    }

    pub fn put_mapping(&self, body: &str) -> Result<()> {
        self.client.json::<IgnoredAny>(Method::PUT, &self.path("/_mapping"), body).map(drop)
    }

    /// Makes every acknowledged write visible to searches.
    pub fn refresh(&self) -> Result<()> {
        self.client.call(Method::POST, &self.path("/_refresh"), &[], |reply| {
            parse::<Completeness>(&reply)?.shards.check_failures()
        })
    }

    /// The name of every field and object.
    pub fn field_names(&self) -> Result<Vec<String>> {
        let reply: Value = self.client.json(Method::GET, &self.path("/_field_caps?fields=*"), "")?;
        Ok(reply["fields"].as_object().into_iter().flat_map(Map::keys).cloned().collect())
    }

    pub fn get(&self, ids: &[String], routing: Option<&str>) -> Result<Vec<DocumentReply>> {
        #[derive(Deserialize)]
        struct Many<T> {
            docs: Vec<T>,
        }
        #[derive(Deserialize)]
        struct Failed {
            error: Option<Value>,
        }
        let key = |id| routing.map_or_else(|| json!({"_id": id}), |key| json!({"_id": id, "routing": key}));
        let body = json!({"docs": ids.iter().map(key).collect::<Vec<_>>()}).to_string();
        self.client.call(Method::POST, &self.path("/_mget"), body.as_bytes(), |reply| {
            match parse::<Many<Failed>>(&reply)?.docs.into_iter().find_map(|item| item.error) {
                Some(error) => Err(Refusal::of_error(500, &error).into()),
                None => Ok(parse::<Many<_>>(&reply)?.docs),
            }
        })
    }

    /// The guard of a write that is meant for this `seq_no`. A cluster wants the primary's term beside it.
    pub fn guard(&self, id: &str, routing: Option<&str>, seq_no: u64) -> Result<Guard> {
        let stored = self.get(&[id.to_owned()], routing)?;
        let primary_term = stored.first().and_then(|document| document.primary_term).unwrap_or(1);
        Ok(Guard::Unchanged { seq_no, primary_term })
    }

    /// The reply of `_search`, which every shard has answered in full.
    pub fn search(&self, search: &Search) -> Result<String> {
        let kind = if search.local_statistics { "query_then_fetch" } else { "dfs_query_then_fetch" };
        self.read(&format!("/_search?search_type={kind}&allow_partial_search_results=false"), search)
    }

    pub fn count(&self, search: &Search) -> Result<u64> {
        #[derive(Deserialize)]
        struct Count {
            hits: Hits,
        }
        #[derive(Deserialize)]
        struct Hits {
            total: crate::output::Total,
        }
        // `_count` cannot take `min_score` in its body, nor say that it timed out.
        let mut body = search.body.clone();
        body.extend([("size".to_owned(), json!(0)), ("track_total_hits".to_owned(), json!(true))]);
        let reply = self.search(&Search { body, ..search.clone() })?;
        Ok(parse::<Count>(&reply)?.hits.total.value)
    }

    /// Sends a search to an endpoint that has a query already.
    pub(super) fn read(&self, endpoint: &str, search: &Search) -> Result<String> {
        let mut path = self.path(endpoint);
        if let Some(key) = search.routing.iter().find(|key| key.contains(',')) {
            let message = format!("a cluster would take the routing key {key:?} for several, at its commas");
            return Err(hinted(message, "leave out --routing"));
        }
        if !search.routing.is_empty() {
            path += &format!("&routing={}", encode(&search.routing.join(",")));
        }
        if let Some(preference) = &search.preference {
            path += &format!("&preference={}", encode(preference));
        }
        self.client.call(Method::POST, &path, &serde_json::to_vec(&search.body)?, |reply| {
            parse::<Completeness>(&reply)?.check()?;
            Ok(reply)
        })
    }

    /// The primary shards, in the shape of `stats --json`.
    pub fn stats(&self) -> Result<Value> {
        let shards = self.existing()?.shards();
        let path = self.path("/_stats/docs,store,segments?level=shards");
        let shards: Vec<Value> = self.client.call(Method::GET, &path, &[], |reply| {
            let reply: Value = parse(&reply)?;
            let index = reply["indices"].as_object().and_then(|indexes| indexes.values().next());
            (0..shards).map(|shard| Ok(primary_stats(index.unwrap_or(&Value::Null), shard)?)).collect()
        })?;
        let figures = |key| shards.iter().filter_map(move |shard: &Value| shard[key].as_u64());
        let (docs, bytes): (u64, u64) = (figures("docs").sum(), figures("bytes").sum());
        let skew = crate::output::skew(&figures("docs").collect::<Vec<_>>());
        Ok(json!({"docs": docs, "bytes": bytes, "skew": skew, "shards": shards, "hot_keys": []}))
    }
}

fn primary_stats(index: &Value, shard: u64) -> Result<Value, Refusal> {
    let mut copies = index["shards"][shard.to_string()].as_array().into_iter().flatten();
    let primary = copies.find(|copy| copy["routing"]["primary"] == true && copy["docs"].is_object());
    let primary = primary.ok_or_else(|| Refusal::new(503, format_args!("shard {shard} is not available")))?;
    Ok(json!({
        "shard": shard, "docs": primary["docs"]["count"], "deleted": primary["docs"]["deleted"],
        "segments": primary["segments"]["count"], "bytes": primary["store"]["size_in_bytes"],
    }))
}

fn is(error: &anyhow::Error, kind: &str) -> bool {
    Refusal::within(error).is_some_and(|refusal| refusal.is(kind))
}

/// The parts of a 200 that say that it is not the whole answer.
#[derive(Deserialize)]
pub(super) struct Completeness {
    #[serde(default)]
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
}

#[derive(Deserialize)]
struct Shards {
    total: u64,
    successful: u64,
    failed: u64,
    #[serde(default)]
    failures: Value,
}

impl Completeness {
    pub fn check(&self) -> Result<()> {
        if self.timed_out {
            bail!("the search timed out on the cluster, so its result would be incomplete");
        }
        self.shards.check_failures()?;
        // A shard with no copy left counts as neither successful nor failed.
        match self.shards.total.saturating_sub(self.shards.successful) {
            0 => Ok(()),
            silent => {
                Err(Refusal::new(503, format_args!("{} did not answer", count(silent, "shard"))).into())
            }
        }
    }
}

impl Shards {
    fn check_failures(&self) -> Result<()> {
        if self.failed == 0 {
            return Ok(());
        }
        let error = anyhow::Error::new(Refusal::of_error(500, &self.failures));
        Err(error.context(format!("{} of {} shards failed", self.failed, self.total)))
    }
}
