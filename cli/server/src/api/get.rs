//! Documents by id: `_doc`, `_source` and `_mget`.
//!
//! A get sees a write at once, refreshed or not. A document's source goes into the reply as the text that was
//! stored, and never through a JSON tree.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use shardwell::{Document, PRIMARY_TERM, SourceFilter};

use super::search_params::source_filter;
use crate::error::{Error, Exception, Result};
use crate::node::{Entry, Node};
use crate::reply::Reply;
use crate::request::{Params, Request, Scalar};

#[derive(Serialize)]
#[serde(untagged)]
enum DocumentReply {
    Found {
        _index: String,
        _id: String,
        _version: u64,
        _seq_no: u64,
        _primary_term: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        _routing: Option<String>,
        found: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        _source: Option<Box<RawValue>>,
    },
    Other(Value),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Many<'a> {
    #[serde(default, borrow)]
    docs: Vec<Wanted<'a>>,
    #[serde(default)]
    ids: Vec<Scalar<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted<'a> {
    #[serde(rename = "_index")]
    index: Option<String>,
    #[serde(rename = "_id", borrow)]
    id: Scalar<'a>,
    #[serde(alias = "_routing")]
    routing: Option<Scalar<'a>>,
    #[serde(rename = "_source")]
    source: Option<Value>,
}

/// How the URL's parameters say to read.
struct GetOptions<'a> {
    routing: Option<&'a str>,
    filter: SourceFilter,
    is_real_time: bool,
    refreshes: bool,
    version: Option<u64>,
}

impl<'a> GetOptions<'a> {
    fn new(params: &'a Params) -> Result<Self> {
        if params.get("preference").is_some_and(|preference| preference.starts_with("_shards")) {
            return Err(Error::argument(
                "the preference [_shards] is not supported here: the id names the shard",
            ));
        }
        let filter = source_filter(params)?.map(|filter| SourceFilter::from_value(&filter));
        Ok(Self {
            routing: params.get("routing"),
            filter: filter.transpose()?.unwrap_or_default(),
            is_real_time: params.boolean("realtime")?.unwrap_or(true),
            refreshes: params.flag("refresh")?,
            version: params.number("version")?,
        })
    }

    fn read(&self, entry: &Entry, id: &str, routing: Option<&str>) -> Result<Option<Document>> {
        if self.refreshes {
            entry.refresh()?;
        }
        let routing = routing.or(self.routing);
        let found =
            if self.is_real_time { entry.get(id, routing)? } else { entry.snapshot()?.get(id, routing)? };
        match (&found, self.version) {
            (Some(Document { version, .. }), Some(wanted)) if *version != wanted => Err(Error::conflict(
                format_args!("[{id}]: version conflict, current version [{version}] is not [{wanted}]"),
            )),
            _ => Ok(found),
        }
    }
}

pub fn document(node: &Node, request: &Request) -> Result<Reply> {
    let (options, id) = (GetOptions::new(request.params)?, request.part("id").unwrap_or_default());
    let entry = node.indexes.one(request.index())?;
    let found = options.read(&entry, id, None)?;
    let status = if found.is_some() { 200 } else { 404 };
    Reply::with_status(request, status, &reply(&entry.name, id, found, &options.filter)?)
}

pub fn source(node: &Node, request: &Request) -> Result<Reply> {
    let (options, id) = (GetOptions::new(request.params)?, request.part("id").unwrap_or_default());
    let entry = node.indexes.one(request.index())?;
    let Some(document) = options.read(&entry, id, None)? else {
        let reason = format!("Document not found [{}]/[{id}]", entry.name);
        return Err(Error::new(Exception::SourceMissing, reason));
    };
    let source = options.filter.apply(&document.source)?;
    let source = source.ok_or_else(|| Error::validation("[_source] cannot be false here"))?.into_owned();
    if request.has_filter_path() {
        return Reply::json(request, &RawValue::from_string(source)?);
    }
    Ok(Reply::raw(source))
}

pub fn many(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Serialize)]
    struct ManyReply {
        docs: Vec<DocumentReply>,
    }
    let options = GetOptions::new(request.params)?;
    let Many { docs: mut wanted, ids } = request.json()?;
    wanted.extend(ids.into_iter().map(|id| Wanted { index: None, id, routing: None, source: None }));
    if wanted.is_empty() {
        return Err(Error::validation("no documents to get"));
    }
    let (mut docs, mut size) = (Vec::with_capacity(wanted.len()), 0);
    for Wanted { index, id: Scalar(id), routing, source } in &wanted {
        let index = index.as_deref().or(request.part("index"));
        let index =
            index.ok_or_else(|| Error::validation(format_args!("the document [{id}] has no [_index]")))?;
        let own_filter = source.as_ref().map(SourceFilter::from_value).transpose()?;
        let answered = node.indexes.one(index).and_then(|entry| {
            let found = options.read(&entry, id, routing.as_ref().map(|key| &*key.0))?;
            size += found.as_ref().map_or(0, |document| document.source.len());
            reply(&entry.name, id, found, own_filter.as_ref().unwrap_or(&options.filter))
        });
        Reply::check_size(size)?;
        docs.push(answered.unwrap_or_else(|error| {
            DocumentReply::Other(json!({"_index": index, "_id": id, "error": error.body()["error"]}))
        }));
    }
    Reply::json(request, &ManyReply { docs })
}

fn reply(index: &str, id: &str, found: Option<Document>, filter: &SourceFilter) -> Result<DocumentReply> {
    let Some(document) = found else {
        return Ok(DocumentReply::Other(json!({"_index": index, "_id": id, "found": false})));
    };
    let source = filter.apply(&document.source)?.map(|source| RawValue::from_string(source.into_owned()));
    Ok(DocumentReply::Found {
        _index: index.to_owned(),
        _id: document.id,
        _version: document.version,
        _seq_no: document.seq_no,
        _primary_term: PRIMARY_TERM,
        _routing: document.routing,
        found: true,
        _source: source.transpose()?,
    })
}
