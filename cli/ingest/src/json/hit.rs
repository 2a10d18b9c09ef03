//! Documents in the envelopes of a search: one hit a line, or whole replies.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::action::{self, Metadata};
use super::{Members, members};
use crate::record::{Problem, quoted};

/// What Elasticsearch puts beside a `_source`. Any other key makes the object a record of its own.
const ENVELOPE: [&str; 24] = [
    "_source",
    "_id",
    "_index",
    "_type",
    "_routing",
    "routing",
    "_score",
    "_version",
    "_seq_no",
    "_primary_term",
    "_ignored",
    "_shard",
    "_node",
    "_explanation",
    "_parent",
    "_size",
    "_rank",
    "_op_type",
    "fields",
    "ignored_field_values",
    "sort",
    "highlight",
    "matched_queries",
    "inner_hits",
];

fn foreign_key<'m>(members: &'m Members<'_>) -> Option<&'m str> {
    let is_found_flag = |key: &str| key == "found" && members.contains_key("_index");
    members.keys().map(String::as_str).find(|key| !ENVELOPE.contains(key) && !is_found_flag(key))
}

pub fn is_hit(members: &Members<'_>) -> bool {
    members.contains_key("_source") && foreign_key(members).is_none()
}

/// The hits of a search's reply. `None` for any other object.
pub fn in_reply<'a>(reply: &Members<'a>) -> Option<Vec<&'a RawValue>> {
    const REPLY: [&str; 11] = [
        "took",
        "timed_out",
        "terminated_early",
        "hits",
        "aggregations",
        "suggest",
        "profile",
        "pit_id",
        "cursor",
        "num_reduce_phases",
        "status",
    ];
    let is_own = |key: &String| REPLY.contains(&key.as_str()) || key.starts_with('_') && key != "_id";
    let outer = members(reply.get("hits").filter(|_| reply.keys().all(is_own))?.get())?;
    let hits: Vec<&RawValue> = serde_json::from_str(outer.get("hits")?.get()).ok()?;
    let has_source = |hit: &&RawValue| members(hit.get()).is_some_and(|hit| hit.contains_key("_source"));
    hits.first().map_or(reply.contains_key("took"), has_source).then_some(hits)
}

/// The members of a hit that matter. The others, such as `_score`, describe the search.
#[derive(Deserialize)]
struct Hit<'a> {
    #[serde(rename = "_index")]
    index: Option<String>,
    #[serde(rename = "_id", borrow)]
    id: Option<&'a RawValue>,
    #[serde(rename = "_routing", alias = "routing", borrow)]
    routing: Option<&'a RawValue>,
    #[serde(rename = "_source", borrow)]
    source: Option<&'a RawValue>,
    /// Older versions of Elasticsearch put `_routing` here.
    #[serde(borrow)]
    fields: Option<Members<'a>>,
}

/// With `is_strict`, a hit is refused if it has a key that is no part of an envelope, and would be lost.
pub fn read(text: &str, is_strict: bool) -> Result<(Metadata, &str), Problem> {
    let hit: Hit = serde_json::from_str(text).map_err(|cause| Problem::invalid_json(&cause))?;
    let source = hit.source.ok_or_else(|| Problem::new("the hit has no \"_source\""))?.get();
    if is_strict {
        let known = [true, hit.index.is_some(), hit.id.is_some(), hit.routing.is_some()];
        check_envelope(text, source, known.into_iter().filter(|&is_there| is_there).count())?;
    }
    let routing = hit.routing.or_else(|| hit.fields?.remove("_routing"));
    let text_of = |name, value: Option<&RawValue>| value.map_or(Ok(None), |value| action::text(name, value));
    let (id, routing) = (text_of("_id", hit.id)?, text_of("_routing", routing)?);
    Ok((Metadata { index: hit.index, id, routing, ..Metadata::plain() }, source))
}

/// `source` is a slice of `text`, and is not read again. So many of the keys are `known` to be sound.
fn check_envelope(text: &str, source: &str, known: usize) -> Result<(), Problem> {
    let start = source.as_ptr().addr() - text.as_ptr().addr();
    let (before, after) = (&text[..start], &text[start + source.len()..]);
    // Every key has a colon, so most hits need no parsing.
    if before.bytes().chain(after.bytes()).filter(|&byte| byte == b':').count() == known {
        return Ok(());
    }
    let envelope = [before, "0", after].concat();
    match members(&envelope).as_ref().and_then(foreign_key) {
        None => Ok(()),
        Some(key) => Err(Problem::hinted(
            format_args!(
                "the record has {} beside \"_source\", so it is no hit like the others",
                quoted(key)
            ),
            "--format hits loads only the \"_source\" of each record; to keep the rest, rename that key",
        )),
    }
}
