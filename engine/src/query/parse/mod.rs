//! Elasticsearch's query JSON, read into a [`Query`].
//!
//! Every key is taken or refused by name. Values stay text, since only a mapping can say what they mean.

mod exact;
mod intervals;
mod ranking;
mod spans;
mod text;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

pub(super) use self::exact::term;
use super::deferred;
use super::geo;
use super::matching::MatchType;
use super::options::{MinimumMatch, required_scalar};
use super::tree::{Clauses, Kind, Query, Test};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;

/// Reads a query's options, given how deep the query lies.
type ReadOptions = fn(&mut Object, usize) -> Result<Kind>;

/// The ways in which a query's body is laid out.
#[derive(Clone, Copy)]
enum Shape {
    /// `{OPTIONS}`
    Options(ReadOptions),
    /// `{FIELD: VALUE}` or `{FIELD: {KEY: VALUE, OPTIONS}}`, with this key.
    Valued(&'static str, fn(String, &Value, &mut Object) -> Result<Kind>),
    /// A layout of its own.
    Other(fn(&Value) -> Result<Query>),
    /// A layout of its own, with queries inside.
    Compound(fn(&Value, usize) -> Result<Query>),
}

const QUERIES: &[(&str, Shape)] = &[
    ("match", Shape::Valued("query", |f, v, o| text::matching(f, v, o, MatchType::Words))),
    ("term", Shape::Valued("value", exact::term_query)),
    ("bool", Shape::Options(boolean)),
    ("range", Shape::Other(exact::range)),
    ("match_phrase", Shape::Valued("query", |f, v, o| text::matching(f, v, o, MatchType::Phrase))),
    (
        "match_phrase_prefix",
        Shape::Valued("query", |f, v, o| text::matching(f, v, o, MatchType::PhrasePrefix)),
    ),
    ("match_bool_prefix", Shape::Valued("query", |f, v, o| text::matching(f, v, o, MatchType::WordsPrefix))),
    ("multi_match", Shape::Options(text::multi_match)),
    ("query_string", Shape::Options(text::query_string)),
    ("simple_query_string", Shape::Options(text::simple_query_string)),
    ("terms", Shape::Other(exact::terms)),
    ("ids", Shape::Options(exact::ids)),
    ("exists", Shape::Options(exact::exists)),
    ("prefix", Shape::Valued("value", exact::prefix)),
    ("wildcard", Shape::Valued("value", exact::wildcard)),
    ("regexp", Shape::Valued("value", exact::regexp)),
    ("fuzzy", Shape::Valued("value", exact::fuzzy)),
    ("rank_feature", Shape::Options(super::feature::read)),
    ("nested", Shape::Options(super::nested::read)),
    ("knn", Shape::Compound(super::nearest::read)),
    ("more_like_this", Shape::Options(deferred::read_like)),
    ("percolate", Shape::Options(deferred::read_percolate)),
    ("intervals", Shape::Other(intervals::read)),
    (
        "span_term",
        Shape::Valued("value", |f, v, _| Ok(Kind::span_of(f, Test::Term(required_scalar("span_term", v)?)))),
    ),
    ("span_near", Shape::Options(|o, depth| spans::read("span_near", o, depth))),
    ("span_or", Shape::Options(|o, depth| spans::read("span_or", o, depth))),
    ("span_not", Shape::Options(|o, depth| spans::read("span_not", o, depth))),
    ("span_first", Shape::Options(|o, depth| spans::read("span_first", o, depth))),
    ("span_multi", Shape::Options(|o, depth| spans::read("span_multi", o, depth))),
    ("span_containing", Shape::Options(|o, depth| spans::read("span_containing", o, depth))),
    ("span_within", Shape::Options(|o, depth| spans::read("span_within", o, depth))),
    ("field_masking_span", Shape::Options(|o, depth| spans::read("field_masking_span", o, depth))),
    ("span_field_masking", Shape::Options(|o, depth| spans::read("span_field_masking", o, depth))),
    ("geo_distance", Shape::Options(geo::distance)),
    ("geo_bounding_box", Shape::Options(geo::bounding_box)),
    ("geo_polygon", Shape::Options(geo::polygon)),
    ("geo_shape", Shape::Options(geo::shape)),
    ("function_score", Shape::Options(ranking::function_score)),
    ("script_score", Shape::Options(ranking::script_score)),
    ("script", Shape::Options(ranking::script)),
    ("boosting", Shape::Options(ranking::boosting)),
    ("distance_feature", Shape::Options(ranking::distance_feature)),
    ("terms_set", Shape::Valued("terms", ranking::terms_set)),
    ("combined_fields", Shape::Options(text::combined_fields)),
    ("wrapper", Shape::Options(wrapper)),
    ("dis_max", Shape::Options(dis_max)),
    ("constant_score", Shape::Options(constant_score)),
    ("match_all", Shape::Options(|_, _| Ok(Kind::All))),
    ("match_none", Shape::Options(|_, _| Ok(Kind::None))),
];

#[rustfmt::skip]
const UNSUPPORTED_QUERIES: &[&str] = &[
    "common", "geo_grid", "has_child", "has_parent", "hybrid", "neural", "neural_sparse", "parent_id",
    "pinned", "rule", "semantic", "shape", "span_gap", "sparse_vector", "text_expansion", "xy_shape",
];

const UNSUPPORTED_OPTIONS: &[&str] = &["cutoff_frequency", "fuzzy_rewrite"];

/// Reads a query that lies inside `depth` others.
pub(super) fn query(value: &Value, depth: usize) -> Result<Query> {
    limits::check_depth(depth)?;
    let (name, body) = only_entry("query", "query", value).map_err(|error| {
        error.with_hint("to combine queries, use \"bool\"; for all documents, \"match_all\"")
    })?;
    let Some(&(_, shape)) = QUERIES.iter().find(|(known, _)| *known == name) else {
        let known: Vec<&str> = QUERIES.iter().map(|&(name, _)| name).collect();
        return Err(json::unknown("query", name, &known, UNSUPPORTED_QUERIES));
    };
    match shape {
        Shape::Options(read) => with_options(name, body, |options| read(options, depth)),
        Shape::Other(read) => read(body),
        Shape::Compound(read) => read(body, depth),
        Shape::Valued(key, read) => {
            let (field, value) = only_entry(name, "field", body)?;
            if !value.is_object() {
                let none = Value::Object(serde_json::Map::new());
                return read(field.into(), value, &mut Object::new(name, &none)?).map(Query::of);
            }
            // The query named "wildcard" also takes its pattern under that name.
            let key = if name == "wildcard" && value.get("wildcard").is_some() { "wildcard" } else { key };
            with_options(name, value, |options| read(field.into(), options.required(key)?, options))
        }
    }
}

/// Reads an object of options, with those that every query has, and refuses the rest.
pub(super) fn with_options(
    name: &str,
    body: &Value,
    read: impl FnOnce(&mut Object) -> Result<Kind>,
) -> Result<Query> {
    let mut options = Object::new(name, body)?;
    let own_name = options.string("_name")?;
    let kind = read(&mut options)?;
    let boost = options.boost()?;
    options.finish(UNSUPPORTED_OPTIONS)?;
    Ok(Query { kind, boost }.maybe_named(own_name))
}

pub(super) fn only_entry<'a>(name: &str, what: &str, value: &'a Value) -> Result<(&'a str, &'a Value)> {
    only_one(name, what, json::entries(name, value)?.iter())
}

fn only_one<'a>(
    name: &str,
    what: &str,
    mut entries: impl Iterator<Item = (&'a String, &'a Value)>,
) -> Result<(&'a str, &'a Value)> {
    match (entries.next(), entries.next()) {
        (Some((key, value)), None) => Ok((key, value)),
        (Some((first, _)), Some((second, _))) => {
            Err(Error::syntax(format!("[{name}] takes one {what}, but has {first:?} and {second:?}")))
        }
        (None, _) => Err(Error::syntax(format!("[{name}] is empty, and needs a {what}"))),
    }
}

pub(super) fn queries(value: Option<&Value>, depth: usize) -> Result<Vec<Query>> {
    let values = value.map(json::one_or_many).unwrap_or_default();
    limits::check_clauses(values.len())?;
    values.iter().map(|value| query(value, depth + 1)).collect()
}

fn boolean(options: &mut Object, depth: usize) -> Result<Kind> {
    options.only("adjust_pure_negative", &["true"])?;
    Ok(Kind::Bool(Box::new(Clauses {
        must: queries(options.get("must"), depth)?,
        filter: queries(options.get("filter"), depth)?,
        should: queries(options.get("should"), depth)?,
        must_not: queries(options.get("must_not"), depth)?,
        minimum_should_match: MinimumMatch::read(options)?,
    })))
}

fn dis_max(options: &mut Object, depth: usize) -> Result<Kind> {
    let queries = queries(Some(options.required("queries")?), depth)?;
    Ok(Kind::DisMax { queries, tie_breaker: options.tie_breaker()?.unwrap_or(0.0) })
}

fn constant_score(options: &mut Object, depth: usize) -> Result<Kind> {
    Ok(Kind::Constant(Box::new(query(options.required("filter")?, depth + 1)?)))
}

/// A query as JSON in Base64.
fn wrapper(options: &mut Object, depth: usize) -> Result<Kind> {
    let bytes = STANDARD.decode(options.required_string("query")?).ok();
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    let text = text.ok_or_else(|| Error::syntax("[wrapper] \"query\" must be JSON in Base64"))?;
    let must = vec![query(&json::parse(&text, "[wrapper] the query")?, depth + 1)?];
    Ok(Kind::Bool(Box::new(Clauses { must, ..Clauses::default() })))
}
