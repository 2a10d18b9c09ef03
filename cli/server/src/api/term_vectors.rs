//! `_termvectors` and `_mtermvectors`.
//!
//! The URL's parameters, the `parameters` of a list and each document's own options are one object, in which the
//! later take the place of the earlier.

use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use shardwell::TermVectorsRequest;

use super::get::GetOptions;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::Reply;
use crate::request::{Params, Request};

type Options = Map<String, Value>;

/// Of one `_mtermvectors`.
const MAX_DOCUMENTS: usize = 10_000;

/// How a stored document is read.
pub const READING: &[&str] = &["preference", "realtime", "routing", "version", "version_type"];
pub const DETAILS: &[&str] =
    &["field_statistics", "fields", "offsets", "payloads", "positions", "term_statistics"];

pub fn one(node: &Node, request: &Request) -> Result<Reply> {
    let mut options = of_url(request);
    options.extend(request.json::<Options>()?);
    options.extend(request.part("id").map(|id| ("_id".to_owned(), id.into())));
    Reply::json(request, &Wanted::read(options)?.answer(node, request)?)
}

pub fn many(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Body {
        docs: Vec<Options>,
        ids: Vec<Value>,
        parameters: Options,
    }
    #[derive(serde::Serialize)]
    struct ManyReply {
        docs: Vec<Box<RawValue>>,
    }
    let Body { mut docs, ids, parameters } = request.json()?;
    let ids = ids.into_iter().chain(request.params.list("ids").map(Value::from));
    docs.extend(ids.map(|id| Options::from_iter([("_id".to_owned(), id)])));
    if docs.len() > MAX_DOCUMENTS {
        return Err(Error::argument("an _mtermvectors names more documents than the limit of 10,000"));
    }
    if docs.is_empty() {
        return Err(Error::validation("no documents to get"));
    }
    let (mut shared, mut answers) = (of_url(request), Vec::new());
    shared.extend(parameters);
    for own in docs {
        let wanted = Wanted::read(shared.clone().into_iter().chain(own).collect())?;
        let failed =
            |error: Error| json!({"_index": wanted.index, "_id": wanted.id, "error": error.body()["error"]});
        let answer = to_raw_value(&wanted.answer(node, request).unwrap_or_else(failed))?;
        request.attendant.check()?;
        request.attendant.allowance.take_for_reply(answer.get().len())?;
        answers.push(answer);
    }
    Reply::json(request, &ManyReply { docs: answers })
}

fn of_url(request: &Request) -> Options {
    let given = |name: &&str| match (*name, request.params.get(name)?) {
        ("fields", _) => Some(("fields".to_owned(), request.params.list(name).collect())),
        (_, "") if DETAILS.contains(name) => Some(((*name).to_owned(), true.into())),
        (_, value) => Some(((*name).to_owned(), value.into())),
    };
    let index = request.part("index").map(|index| ("_index".to_owned(), index.into()));
    READING.iter().chain(DETAILS).filter_map(given).chain(index).collect()
}

/// One document: stored under `id`, or else `given`.
struct Wanted {
    index: String,
    id: Option<String>,
    given: Option<String>,
    reading: Params<'static>,
    details: TermVectorsRequest,
}

impl Wanted {
    fn read(mut options: Options) -> Result<Self> {
        let given = options.remove("doc").filter(|doc| !doc.is_null());
        let taken = READING.iter().chain(&["_index", "_id"]).filter_map(|&key| options.remove_entry(key));
        let reading = Params::from_json(taken.collect());
        reading.choice("version_type", &["internal", "external", "external_gte"])?;
        let index =
            reading.get("_index").ok_or_else(|| Error::validation("the index is missing"))?.to_owned();
        let id = reading.get("_id").map(str::to_owned);
        match (&id, &given) {
            (Some(_), None) => {}
            // No mapping has asked for the vectors of a document that is not stored, so all fields have them.
            (None, Some(Value::Object(_))) => _ = options.entry("fields").or_insert("*".into()),
            _ => return Err(Error::validation("term vectors need either an id, or an object in [doc]")),
        }
        let details = TermVectorsRequest::from_value(&options.into())?;
        Ok(Self { index, id, given: given.map(|doc| doc.to_string()), reading, details })
    }

    fn answer(&self, node: &Node, request: &Request) -> Result<Value> {
        let index = node.indexes.one(&self.index)?;
        let mut reply = json!({"_index": index.entry.name});
        let (version, source) = match &self.id {
            Some(id) => {
                reply["_id"] = id.as_str().into();
                let found = GetOptions::new(&self.reading)?.read(&index, id, None)?;
                found.map_or((0, None), |document| (document.version, Some(document.source)))
            }
            None => (0, self.given.clone()),
        };
        (reply["_version"], reply["found"]) = (version.into(), source.is_some().into());
        if let Some(source) = source {
            let details =
                self.details.clone().timeout(node.search_timeout).supervised_by(request.attendant.clone());
            reply["term_vectors"] = json!(index.entry.snapshot()?.term_vectors(&source, &details)?);
        }
        reply["took"] = request.took().into();
        Ok(reply)
    }
}
