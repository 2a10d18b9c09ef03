//! `_reindex`: the library's rewrite, from the snapshots of some indexes to a held one.
//!
//! It writes document by document, as a client would, so the target may be in use and have other documents.
//! Moving an index to another shard count is `_reshard`, which is far faster.

use serde::Deserialize;
use serde_json::{Map, Value};
use shardwell::{CopyRules, Leniency, Pace, Rewrite, SearchRequest, VersionType};

use super::by_query::{Options, outcome, place_in};
use super::tasks;
use crate::error::{Error, Result};
use crate::node::{Addressed, Node};
use crate::reply::Reply;
use crate::request::{Names, Request};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reindex {
    source: Source,
    dest: Dest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    index: Names,
    query: Option<Value>,
    slice: Option<Value>,
    size: Option<std::num::NonZeroUsize>,
    #[serde(rename = "_source")]
    filter: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Dest {
    index: String,
    #[serde(default)]
    op_type: OpType,
    version_type: Option<Versions>,
    routing: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum OpType {
    #[default]
    Index,
    Create,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Versions {
    Internal,
    #[serde(alias = "external_gt")]
    External,
    ExternalGte,
}

impl Dest {
    /// The routing key that each copy gets, as [`CopyRules::routing`] has it.
    fn routing(&self) -> Result<Option<&str>> {
        match self.routing.as_deref() {
            None | Some("keep") => Ok(None),
            Some("discard") => Ok(Some("")),
            Some(other) => match other.strip_prefix('=') {
                Some(key) => Ok(Some(key)),
                None => Err(Error::validation("[routing] must be keep, discard, or = and a key")),
            },
        }
    }
}

pub fn reindex(node: &Node, request: &Request) -> Result<Reply> {
    let mut body: Map<String, Value> = request.json()?;
    let mut options = Options::take(&mut body, request.params)?;
    let Reindex { source, dest } = serde_json::from_value(body.into())?;
    options.batch_docs = source.size;
    let (search, routing) = (source.search()?, dest.routing()?);
    let indexes = node.indexes.resolve(&source.index.joined(), Leniency::for_search())?;
    let sources: Vec<_> = indexes.iter().map(Addressed::snapshot).collect::<Result<_>>()?;
    let description = format!("reindex from [{}] to [{}]", source.index.joined(), dest.index);
    let task = options.task("indices:data/write/reindex", description);
    let Some(first) = sources.first() else {
        return tasks::perform(node, request, task, |task| {
            outcome(task, |_| Ok(("", 0)), |_| Ok(Vec::new()))
        });
    };
    // A query that cannot run must not leave an empty target behind.
    sources.iter().try_for_each(|source| source.validate(&search))?;

    // Without a template, a new target takes after its source, where Elasticsearch would guess the mapping anew.
    let mut takes_after_source = false;
    let Addressed { entry: target, resolved } = node.write_index_or_new(&dest.index, || {
        takes_after_source = true;
        first.definition().without_blocks()
    })?;
    if sources.iter().any(|source| source.name() == target.name) {
        return Err(Error::validation(format_args!(
            "reindex cannot write into an index it is reading from; to change [{}] in place, use _reshard",
            target.name
        )));
    }
    let (routing, only_creates) =
        (resolved.routing_key(routing)?.map(str::to_owned), dest.op_type == OpType::Create);
    // No two documents can meet in a twin, so it can keep their versions.
    let is_twin = takes_after_source
        && sources.len() == 1
        && routing.is_none()
        && !only_creates
        && options.script.is_none();
    let versions = match dest.version_type {
        None if is_twin => Some(VersionType::External),
        None | Some(Versions::Internal) => None,
        Some(Versions::External) => Some(VersionType::External),
        Some(Versions::ExternalGte) => Some(VersionType::ExternalGte),
    };

    let mut rules = CopyRules::default();
    (rules.only_creates, rules.versions, rules.routing) = (only_creates, versions, routing.clone());
    let rewrite = options.apply_to(Rewrite::copy(rules), &sources);
    tasks::perform(node, request, task, move |task| {
        let work = |pace: &Pace| {
            let failures = rewrite.run(&sources, &search, pace, |_, ops| {
                target.write(|live| live.apply_all(ops.iter().copied()))
            })?;
            if options.refreshes {
                target.refresh()?;
            }
            Ok(failures)
        };
        outcome(
            task,
            |failure| place_in(&target, &failure.id, routing.as_deref().or(failure.routing.as_deref())),
            work,
        )
    })
}

impl Source {
    fn search(&self) -> Result<SearchRequest> {
        if self.filter == Some(false.into()) {
            return Err(Error::validation("[_source] cannot be false here"));
        }
        let keys = [("query", &self.query), ("slice", &self.slice), ("_source", &self.filter)];
        let body = keys.into_iter().filter_map(|(key, value)| Some((key, value.clone()?)));
        Ok(SearchRequest::from_value(&body.collect())?)
    }
}
