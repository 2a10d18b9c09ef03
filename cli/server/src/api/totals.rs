//! `rest_total_hits_as_int`: the replies of Elasticsearch 6, in which `hits.total` is a number.
//!
//! Hits are at the top of a reply, in inner hits and in aggregations. So the reply is rewritten once it is text,
//! a level at a time, and what came from documents is passed on as it is.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::error::{Error, Result};
use crate::reply::Reply;
use crate::request::{Params, Request};

pub const AS_NUMBER: &str = "rest_total_hits_as_int";

type Members = IndexMap<String, Box<RawValue>>;

/// A number cannot say that it is a lower bound, so the count is exact or is not made.
pub fn require_exact(body: &mut serde_json::Map<String, Value>) -> Result<()> {
    let tracking = body.entry("track_total_hits").or_insert(true.into()).to_string();
    match tracking.trim_matches('"') {
        "true" | "false" | "-1" | "2147483647" => Ok(()),
        limit => Err(Error::argument(format_args!(
            "[{AS_NUMBER}] cannot be used if the tracking of total hits is not accurate, got {limit}"
        ))),
    }
}

/// The reply to a search, with its totals in the form that the request asks for.
pub fn reply(request: &Request, response: &impl Serialize) -> Result<Reply> {
    if request.params.flag(AS_NUMBER)? {
        return Reply::json(request, &spell(request.params, response)?);
    }
    Reply::json(request, response)
}

pub fn spell(params: &Params, response: &impl Serialize) -> Result<Box<RawValue>> {
    let text = to_raw_value(response)?;
    if params.flag(AS_NUMBER)? { with_numbers(text, Level::Reply) } else { Ok(text) }
}

/// What an object of a reply is. A key alone does not tell, since an aggregation may have any name.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Reply,
    /// Aggregations, buckets or inner hits, by their names.
    Names,
    /// One of those.
    Named,
    /// A total, with its list of hits.
    Hits,
    Hit,
}

impl Level {
    /// That of one of its `members`. `None` if there is no total in it, whatever the user's values there look like.
    fn under(self, key: &str, members: &Members) -> Option<Self> {
        match (self, key) {
            (Self::Reply, "aggregations") | (Self::Hit, "inner_hits") => Some(Self::Names),
            (Self::Hits, "hits") => Some(Self::Hit),
            (Self::Names, _) => Some(Self::Named),
            // An aggregation's own comes before all else.
            (Self::Named, "meta") if members.get_index_of(key) == Some(0) => None,
            // A bucket has its aggregations beside its count.
            (Self::Named, _) if members.contains_key("doc_count") => Some(Self::Named),
            (Self::Named, "buckets") => Some(Self::Names),
            (Self::Reply | Self::Named, "hits") => Some(Self::Hits),
            _ => None,
        }
    }
}

fn with_numbers(json: Box<RawValue>, level: Level) -> Result<Box<RawValue>> {
    let text = json.get();
    if !text.contains("\"hits\"") {
        return Ok(json);
    }
    if text.starts_with('[') {
        let level = if level == Level::Names { Level::Named } else { level };
        let items: Vec<Box<RawValue>> = serde_json::from_str(text)?;
        let items: Result<Vec<_>> = items.into_iter().map(|item| with_numbers(item, level)).collect();
        return Ok(to_raw_value(&items?)?);
    }
    if !text.starts_with('{') {
        return Ok(json);
    }
    let members: Members = serde_json::from_str(text)?;
    let mut rewritten = Members::new();
    if level == Level::Hits {
        let total =
            members.get("total").map(|total| serde_json::from_str::<Value>(total.get())).transpose()?;
        let number = total.and_then(|total| total["value"].as_i64()).unwrap_or(-1);
        rewritten.insert("total".to_owned(), to_raw_value(&number)?);
    }
    let levels: Vec<_> = members.keys().map(|key| level.under(key, &members)).collect();
    for ((key, value), inner) in members.into_iter().zip(levels) {
        let value = if let Some(inner) = inner { with_numbers(value, inner)? } else { value };
        rewritten.entry(key).or_insert(value);
    }
    Ok(to_raw_value(&rewritten)?)
}
