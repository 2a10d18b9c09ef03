//! One index on a cluster: its definition, its documents and its searches.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use ureq::http::Method;

use super::address::{self, encode};
use super::client::{Client, Options, parse};
use super::completeness::Completeness;
use super::{Blueprint, Guard, Product, Refusal};
use crate::output::{DocumentReply, hinted};

pub struct RemoteIndex {
    pub(super) client: Client,
    name: String,
    product: OnceCell<Product>,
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
        // This keeps out `*` and `_all` too, by which one command would reach many indexes. On a cluster a
        // name may start with a dot, as those of a data stream's indexes do.
        names
            .iter()
            .try_for_each(|name| shardwell::check_index_name(name.strip_prefix('.').unwrap_or(name)))?;
        Ok(Self { client: Client::new(nodes, options)?, name: names.join(","), product: OnceCell::new() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn path(&self, endpoint: &str) -> String {
        format!("/{}{endpoint}", encode(&self.name))
    }

    pub fn product(&self) -> Result<Product> {
        let product = self.product.get().map_or_else(|| Product::ask(&self.client), |known| Ok(*known))?;
        Ok(*self.product.get_or_init(|| product))
    }

    /// Whether the cluster says that it is Elasticsearch.
    pub fn is_elasticsearch(&self) -> bool {
        self.product().is_ok_and(Product::is_elastic)
    }

    /// The indexes that the name stands for: none if it is missing, and several for some aliases and data streams.
    pub fn members(&self) -> Result<BTreeMap<String, Blueprint>> {
        let reply: Map<String, Value> = match self.client.json(Method::GET, &self.path(""), "") {
            Err(error) if is(&error, "index_not_found_exception") => Map::new(),
            reply => reply?,
        };
        reply.into_iter().map(|(name, body)| Ok((name, Blueprint::from_json(&body)?))).collect()
    }

    /// The settings and mappings, if the index exists.
    pub fn blueprint(&self) -> Result<Option<Blueprint>> {
        let members = self.members()?;
        if members.len() > 1 {
            let names: Vec<_> = members.into_keys().collect();
            let hint = format!("run the command on one of them: {}", names.join(", "));
            return Err(hinted(format!("{self} stands for several indexes"), hint));
        }
        Ok(members.into_values().next())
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

    /// The server itself refuses what it lacks, by name.
    pub fn create(&self, blueprint: &Blueprint) -> Result<()> {
        let mut blueprint = blueprint.clone();
        blueprint.translate_for(self.product()?);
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
            parse::<Completeness>(&reply)?.check_failures()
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
        self.with_whole_source(|source| {
            let wanted = |id| {
                let mut wanted = json!({"_id": id});
                routing.inspect(|&key| wanted["routing"] = key.into());
                source.inspect(|&source| wanted["_source"] = source.clone());
                wanted
            };
            let body = json!({"docs": ids.iter().map(wanted).collect::<Vec<_>>()}).to_string();
            self.client.call(Method::POST, &self.path("/_mget"), body.as_bytes(), |reply| {
                match parse::<Many<Failed>>(&reply)?.docs.into_iter().find_map(|item| item.error) {
                    Some(error) => Err(Refusal::of_error(500, &error).into()),
                    None => Ok(parse::<Many<_>>(&reply)?.docs),
                }
            })
        })
    }

    /// Runs `request` with the `_source` option that gets vectors too, or with none if the server needs none.
    pub(super) fn with_whole_source<T>(&self, request: impl Fn(Option<&Value>) -> Result<T>) -> Result<T> {
        let with_vectors = json!({"exclude_vectors": false});
        match self.product()? {
            // A server that does not know the option refuses it, and hides no vectors.
            Product::Unknown => match request(Some(&with_vectors)) {
                Err(error) if Refusal::within(&error).is_some_and(|refusal| refusal.status == 400) => {
                    request(None)
                }
                outcome => outcome,
            },
            product => request(product.hides_vectors().then_some(&with_vectors)),
        }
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
        let endpoint = format!("/_search?search_type={kind}&allow_partial_search_results=false");
        self.read(&endpoint, search, |reply| parse::<Completeness>(&reply)?.check().map(|()| reply))
    }

    /// How many shards a search of the index reads.
    pub fn searched_shards(&self) -> Result<u64> {
        let body = Map::from_iter([("size".to_owned(), json!(0))]);
        Ok(parse::<Completeness>(&self.search(&Search { body, ..Search::default() })?)?.shards())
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
    pub(super) fn read<T>(
        &self,
        endpoint: &str,
        search: &Search,
        read: impl Fn(String) -> Result<T>,
    ) -> Result<T> {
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
        self.client.call(Method::POST, &path, &serde_json::to_vec(&search.body)?, read)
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
