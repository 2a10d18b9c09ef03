//! A hit and its JSON. The fetch phase fills it in, for a search's page and for `top_hits` alike.

use std::sync::Arc;

use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Explanation;
use crate::json::optional;

/// A number of matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Total {
    /// The number, or the request's `track_total_hits` if there are more.
    pub value: u64,
    /// False if there are more.
    pub is_exact: bool,
}

/// One document of a page. What the request did not ask for is `None` or empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The name of its index.
    pub index: Arc<str>,
    /// Its `_id`.
    pub id: Option<String>,
    /// The routing key that it was written with.
    pub routing: Option<String>,
    /// The fields whose malformed values it was indexed without: `_ignored`.
    pub ignored: Vec<String>,
    /// Its score, unless hits are sorted by fields alone.
    pub score: Option<f32>,
    /// Its `_version`.
    pub version: Option<u64>,
    /// Its `_seq_no`.
    pub seq_no: Option<u64>,
    /// Its JSON as it was given, or the part that the request selects.
    pub source: Option<String>,
    /// The values of the fields that the request names, and of the field that it collapses on.
    pub fields: Vec<(String, Vec<Value>)>,
    /// The names of the [named queries](crate::Query::named) that it matches.
    pub matched_queries: Vec<String>,
    /// Its score in each of those, if the request asks.
    pub matched_scores: Vec<f32>,
    /// Each highlighted field's name and fragments.
    pub highlight: Vec<(String, Vec<String>)>,
    /// Its value for each sort key, as `search_after` takes them.
    pub sort: Vec<Value>,
    /// How it came by its score.
    pub explanation: Option<Box<Explanation>>,
    /// For an inner hit: where it is in its document, from the outermost nested object down.
    pub nested: Vec<NestedPlace>,
    /// Its matching objects, under the name of each [`InnerHits`](crate::InnerHits).
    pub inner_hits: Vec<(String, InnerPage)>,
}

/// Where a nested object is in its parent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NestedPlace {
    /// Its path from the parent.
    pub field: String,
    /// How many objects come before it there.
    pub offset: usize,
}

/// The objects of one hit that one `nested` query matched, the documents of its collapsed group, or `top_hits`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct InnerPage {
    /// How many match.
    pub total: u64,
    /// The best score among them, if they are scored.
    pub max_score: Option<f32>,
    /// Those that were asked for, in order. A nested object's source is the object alone.
    pub hits: Vec<Hit>,
}

impl Hit {
    #[inline]
    pub(crate) fn bare(index: Arc<str>, score: Option<f32>) -> Self {
        let (id, routing, ignored, version, seq_no, source, highlight, explanation) = Default::default();
        let (nested, inner_hits, fields, matched_queries, matched_scores, sort) = Default::default();
        Self {
            index,
            id,
            routing,
            ignored,
            score,
            version,
            seq_no,
            source,
            fields,
            matched_queries,
            matched_scores,
            highlight,
            sort,
            explanation,
            nested,
            inner_hits,
        }
    }

    /// About what it holds, without its inner hits.
    pub(crate) fn bytes(&self) -> usize {
        let values = self.fields.iter().flat_map(|(_, values)| values).chain(&self.sort);
        let fragments = self.highlight.iter().flat_map(|(_, fragments)| fragments);
        let texts = [&self.id, &self.routing, &self.source].into_iter().flatten().chain(fragments);
        let explanation = self.explanation.as_deref().map_or(0, explanation_bytes);
        size_of::<Self>()
            + values.map(value_bytes).sum::<usize>()
            + texts.map(String::len).sum::<usize>()
            + explanation
    }
}

fn value_bytes(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(value_bytes).sum(),
            Value::Object(entries) => entries.iter().map(|(key, value)| key.len() + value_bytes(value)).sum(),
            Value::Null | Value::Bool(_) | Value::Number(_) => 0,
        }
}

fn explanation_bytes(explanation: &Explanation) -> usize {
    let details: usize = explanation.details.iter().map(explanation_bytes).sum();
    size_of::<Explanation>() + explanation.description.len() + details
}

#[derive(Serialize)]
pub(crate) struct Hits<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<Total>,
    pub max_score: Option<f32>,
    pub hits: &'a [Hit],
}

/// An object, from its keys and values in order. Empty, it is left out.
struct Entries<'a, Value>(&'a [(String, Value)]);

impl<'a, Value> Entries<'a, Value> {
    fn of(entries: &'a [(String, Value)]) -> Option<Self> {
        (!entries.is_empty()).then_some(Self(entries))
    }
}

impl<Value: Serialize> Serialize for Entries<'_, Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// A place, with the next one inside it.
#[derive(Serialize)]
struct Places<'a> {
    field: &'a str,
    offset: usize,
    #[serde(rename = "_nested", skip_serializing_if = "Option::is_none")]
    inner: Option<Box<Self>>,
}

impl<'a> Places<'a> {
    fn of(places: &'a [NestedPlace]) -> Option<Self> {
        let (NestedPlace { field, offset }, rest) = places.split_first()?;
        Some(Self { field, offset: *offset, inner: Self::of(rest).map(Box::new) })
    }
}

impl InnerPage {
    /// What a reply has under `hits`.
    pub(super) fn as_hits(&self) -> Hits<'_> {
        Hits {
            total: Some(Total { value: self.total, is_exact: true }),
            max_score: self.max_score,
            hits: &self.hits,
        }
    }
}

impl Serialize for InnerPage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("hits", self.as_hits())])
    }
}

impl Serialize for Total {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("value", &self.value)?;
        map.serialize_entry("relation", if self.is_exact { "eq" } else { "gte" })?;
        map.end()
    }
}

impl Hit {
    /// Its keys and values, for an object that may have others too.
    pub(crate) fn write_entries<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let source = self
            .source
            .as_deref()
            .map(serde_json::from_str::<&RawValue>)
            .transpose()
            .map_err(M::Error::custom)?;
        map.serialize_entry("_index", &*self.index)?;
        optional(map, "_id", self.id.as_ref())?;
        optional(map, "_nested", Places::of(&self.nested))?;
        optional(map, "_version", self.version)?;
        optional(map, "_seq_no", self.seq_no)?;
        optional(map, "_primary_term", self.seq_no.and(Some(1)))?;
        map.serialize_entry("_score", &self.score)?;
        optional(map, "_routing", self.routing.as_ref())?;
        optional(map, "_ignored", (!self.ignored.is_empty()).then_some(&self.ignored))?;
        optional(map, "_source", source)?;
        optional(map, "fields", Entries::of(&self.fields))?;
        optional(map, "highlight", Entries::of(&self.highlight))?;
        optional(map, "sort", (!self.sort.is_empty()).then_some(&self.sort))?;
        let scored: Vec<_> = self.matched_queries.iter().cloned().zip(&self.matched_scores).collect();
        match Entries::of(&scored) {
            Some(scored) => map.serialize_entry("matched_queries", &scored)?,
            None => optional(
                map,
                "matched_queries",
                Some(&self.matched_queries).filter(|names| !names.is_empty()),
            )?,
        }
        optional(map, "_explanation", self.explanation.as_ref())?;
        optional(map, "inner_hits", Entries::of(&self.inner_hits))?;
        Ok(())
    }
}

impl Serialize for Hit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.write_entries(&mut map)?;
        map.end()
    }
}
