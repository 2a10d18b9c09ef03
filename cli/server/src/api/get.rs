//! Documents by id: `_doc`, `_source` and `_mget`.
//!
//! A get sees a write at once, refreshed or not. A document's source goes into the reply as the text that was
//! stored, and never through a JSON tree.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use shardwell::{Document, PRIMARY_TERM, SourceFilter, abridged};

use super::search_params::source_filter;
use crate::error::{Error, Exception, Result};
use crate::node::{Addressed, Entry, Node};
use crate::reply::Reply;
use crate::request::{Names, Params, Request, Scalar};

/// Of one `_mget`.
const MAX_DOCUMENTS: usize = 100_000;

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
        #[serde(skip_serializing_if = "Map::is_empty")]
        fields: Map<String, Value>,
    },
    Other(Value),
}

/// A document inside the reply to an update or an `_explain`.
#[derive(Serialize)]
pub struct InlineGet {
    #[serde(rename = "_seq_no")]
    seq_no: u64,
    #[serde(rename = "_primary_term")]
    primary_term: u64,
    found: bool,
    #[serde(rename = "_source", skip_serializing_if = "Option::is_none")]
    source: Option<Box<RawValue>>,
}

impl InlineGet {
    pub fn bytes(&self) -> usize {
        self.source.as_ref().map_or(0, |source| source.get().len())
    }

    pub fn new(entry: &Entry, document: &Document, filter: &SourceFilter) -> Result<Self> {
        let source = filtered(entry, document, filter)?.map(RawValue::from_string);
        Ok(Self {
            seq_no: document.seq_no,
            primary_term: PRIMARY_TERM,
            found: true,
            source: source.transpose()?,
        })
    }
}

fn filtered(entry: &Entry, document: &Document, filter: &SourceFilter) -> Result<Option<String>> {
    // The definition is behind the writer's lock, so it is read only where it matters.
    let for_index =
        if filter.excludes_vectors() { Some(filter.for_index(&entry.definition()?)) } else { None };
    Ok(for_index.as_ref().unwrap_or(filter).apply(&document.source)?.map(Cow::into_owned))
}

/// The part of the source that the parameters ask for, if they speak of it.
pub fn asked_source(params: &Params) -> Result<Option<SourceFilter>> {
    Ok(source_filter(params)?.map(|filter| SourceFilter::from_value(&filter)).transpose()?)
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
    id: Option<Scalar<'a>>,
    #[serde(alias = "_routing")]
    routing: Option<Scalar<'a>>,
    #[serde(rename = "_source")]
    source: Option<Value>,
    stored_fields: Option<Names>,
}

/// How the URL's parameters say to read.
pub struct GetOptions<'a> {
    routing: Option<&'a str>,
    filter: Option<SourceFilter>,
    stored_fields: Option<Vec<&'a str>>,
    is_real_time: bool,
    refreshes: bool,
    version: Option<u64>,
}

impl<'a> GetOptions<'a> {
    pub fn new(params: &'a Params) -> Result<Self> {
        refuse_chosen_shards(params)?;
        Ok(Self {
            routing: params.get("routing"),
            filter: asked_source(params)?,
            stored_fields: params.get("stored_fields").map(|_| params.list("stored_fields").collect()),
            is_real_time: params.boolean("realtime")?.unwrap_or(true),
            refreshes: params.flag("refresh")?,
            version: params.number("version")?,
        })
    }

    pub fn read(&self, index: &Addressed, id: &str, routing: Option<&str>) -> Result<Option<Document>> {
        let entry = &index.entry;
        if self.refreshes {
            entry.refresh()?;
        }
        let routing = index.resolved.routing_key(routing.or(self.routing))?;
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

/// For a route that reads one document.
pub fn refuse_chosen_shards(params: &Params) -> Result<()> {
    if params.get("preference").is_some_and(|preference| preference.starts_with("_shards")) {
        return Err(Error::argument(
            "the preference [_shards] is not supported here: the id names the shard",
        ));
    }
    Ok(())
}

fn make_room(request: &Request, found: Option<&Document>) -> Result<()> {
    /// About what a document's entry takes besides its source.
    const ENTRY_BYTES: usize = 512;
    request
        .attendant
        .allowance
        .take_for_reply(ENTRY_BYTES + found.map_or(0, |document| document.source.len()))
}

pub fn document(node: &Node, request: &Request) -> Result<Reply> {
    let (options, id) = (GetOptions::new(request.params)?, request.part("id").unwrap_or_default());
    let index = node.indexes.one(request.index())?;
    let found = options.read(&index, id, None)?;
    make_room(request, found.as_ref())?;
    let status = if found.is_some() { 200 } else { 404 };
    let reply = reply(&index.entry, id, found, options.filter.as_ref(), options.stored_fields.as_deref())?;
    Reply::with_status(request, status, &reply)
}

pub fn source(node: &Node, request: &Request) -> Result<Reply> {
    let (options, id) = (GetOptions::new(request.params)?, request.part("id").unwrap_or_default());
    let index = node.indexes.one(request.index())?;
    let Some(document) = options.read(&index, id, None)? else {
        let reason = format!("Document not found [{}]/[{id}]", index.entry.name);
        return Err(Error::new(Exception::ResourceMissing, reason));
    };
    if !index.entry.definition()?.shows_source() {
        let reason = format!("the mapping of [{}] turns [_source] off", index.entry.name);
        return Err(Error::new(Exception::ResourceMissing, reason));
    }
    make_room(request, Some(&document))?;
    let source = filtered(&index.entry, &document, &options.filter.unwrap_or_default())?;
    let source = source.ok_or_else(|| Error::validation("[_source] cannot be false here"))?;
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
    if wanted.len() + ids.len() > MAX_DOCUMENTS {
        return Err(Error::argument("an _mget names more documents than the limit of 100,000"));
    }
    wanted.extend(ids.into_iter().map(|id| Wanted {
        index: None,
        id: Some(id),
        routing: None,
        source: None,
        stored_fields: None,
    }));
    if wanted.is_empty() {
        return Err(Error::validation("no documents to get"));
    }
    let mut docs = Vec::with_capacity(wanted.len());
    for Wanted { index, id, routing, source, stored_fields } in &wanted {
        let Scalar(id) = id.as_ref().ok_or_else(|| Error::validation("a document's id is missing"))?;
        let index = index.as_deref().or(request.part("index"));
        let index = index.ok_or_else(|| {
            Error::validation(format_args!(
                "the document [{id}] has no [_index], and the path's index is missing"
            ))
        })?;
        let own_filter = source.as_ref().map(SourceFilter::from_value).transpose()?;
        let mut room = Ok(());
        let answered = node.indexes.one(index).and_then(|index| {
            let found = options.read(&index, id, routing.as_ref().map(|key| &*key.0))?;
            room = make_room(request, found.as_ref());
            let own_fields =
                stored_fields.as_ref().map(|names| names.as_slice().iter().map(String::as_str).collect());
            let stored_fields: Option<Vec<_>> = own_fields.or_else(|| options.stored_fields.clone());
            reply(
                &index.entry,
                id,
                found,
                own_filter.as_ref().or(options.filter.as_ref()),
                stored_fields.as_deref(),
            )
        });
        room?;
        docs.push(answered.unwrap_or_else(|error| {
            DocumentReply::Other(
                json!({"_index": index, "_id": abridged(id.to_string()), "error": error.body()["error"]}),
            )
        }));
    }
    Reply::json(request, &ManyReply { docs })
}

/// Naming stored fields turns `_source` off, unless it is asked for too.
fn reply(
    entry: &Entry,
    id: &str,
    found: Option<Document>,
    filter: Option<&SourceFilter>,
    stored_fields: Option<&[&str]>,
) -> Result<DocumentReply> {
    let index = entry.name.as_str();
    let Some(document) = found else {
        return Ok(DocumentReply::Other(json!({"_index": index, "_id": id, "found": false})));
    };
    let source = match filter {
        Some(filter) => filtered(entry, &document, filter)?,
        None => stored_fields.is_none_or(|names| names.contains(&"_source")).then_some(document.source),
    };
    let mut fields = Map::new();
    if let Some(names) = stored_fields.filter(|names| names.iter().any(|name| !name.starts_with('_'))) {
        // They are read from a commit, which must have this write.
        let (routing, seq_no) = (document.routing.as_deref(), document.seq_no);
        if entry.snapshot()?.get(id, routing)?.is_none_or(|committed| committed.seq_no != seq_no) {
            entry.refresh()?;
        }
        let stored = entry.snapshot()?.stored_fields(id, routing, names)?;
        fields.extend(stored.into_iter().map(|(name, values)| (name, values.into())));
    }
    Ok(DocumentReply::Found {
        _index: index.to_owned(),
        _id: document.id,
        _version: document.version,
        _seq_no: document.seq_no,
        _primary_term: PRIMARY_TERM,
        _routing: document.routing,
        found: true,
        _source: source.map(RawValue::from_string).transpose()?,
        fields,
    })
}
