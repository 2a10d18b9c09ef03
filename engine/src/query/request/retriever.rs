//! What a body's `query`, `knn`, `rank` and `retriever` ask for together. Each combination is one query.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;
use crate::query::nearest;
use crate::query::nearest::MOST_FILTER_COPIES;
use crate::query::parse::{self, only_entry};
use crate::query::tree::Query;

const UNSUPPORTED_RETRIEVERS: &[&str] =
    &["diversify", "linear", "pinned", "rescorer", "rule", "text_similarity_reranker"];
const UNSUPPORTED_OPTIONS: &[&str] =
    &["collapse", "fields", "min_score", "query", "search_after", "sort", "terminate_after"];

pub(super) fn read_query(body: &mut Object) -> Result<Query> {
    let mut queries = Vec::from_iter(body.get("query").map(|query| parse::query(query, 0)).transpose()?);
    let searches = body.get("knn").map(json::one_or_many).unwrap_or_default();
    limits::check_clauses(searches.len())?;
    for search in searches {
        queries.push(nearest::read(search, 0)?);
    }
    match (body.get("retriever"), body.get("rank")) {
        (Some(retriever), None) if queries.is_empty() => read_retriever(retriever, &[], 0, &mut 0),
        (Some(_), _) => {
            Err(Error::syntax("a \"retriever\" takes the place of \"query\", \"knn\" and \"rank\""))
        }
        (None, Some(rank)) => match only_entry("rank", "method", rank)? {
            ("rrf", options) => fused(queries, Object::new("rrf", options)?),
            (other, _) => Err(json::unknown("rank method", other, &["rrf"], &[])),
        },
        (None, None) if queries.len() <= 1 => Ok(queries.pop().unwrap_or_default()),
        (None, None) => Ok(queries.into_iter().fold(Query::bool(), |any, query| any.should(query)).build()),
    }
}

/// The filters of the retrievers around it apply inside it, before anything is ranked.
fn read_retriever(value: &Value, outer_filters: &[Query], depth: usize, copies: &mut usize) -> Result<Query> {
    limits::check_depth(depth)?;
    let (name, body) = only_entry("retriever", "retriever", value)?;
    if name == "knn" {
        return narrowed(nearest::read(body, depth)?, outer_filters, copies);
    }
    let mut options = Object::new(name, body)?;
    let filters = [outer_filters, &parse::queries(options.get("filter"), depth)?].concat();
    let own_name = options.string("_name")?;
    let query = match name {
        "standard" => {
            let query = options.get("query").map(|query| parse::query(query, depth + 1)).transpose()?;
            options.finish(UNSUPPORTED_OPTIONS)?;
            narrowed(query.unwrap_or_default(), &filters, copies)?
        }
        "rrf" => {
            let inner = json::one_or_many(options.required("retrievers")?);
            limits::check_clauses(inner.len())?;
            let inner = inner.iter().map(|inner| read_retriever(inner, &filters, depth + 1, copies));
            fused(inner.collect::<Result<_>>()?, options)?
        }
        _ => {
            return Err(json::unknown(
                "retriever",
                name,
                &["standard", "knn", "rrf"],
                UNSUPPORTED_RETRIEVERS,
            ));
        }
    };
    Ok(query.maybe_named(own_name))
}

fn narrowed(query: Query, filters: &[Query], copies: &mut usize) -> Result<Query> {
    *copies += if filters.is_empty() { 0 } else { 1 + query.rankings() };
    if *copies > MOST_FILTER_COPIES {
        return Err(Error::limit("the filters of retrievers apply to more than 64 queries"));
    }
    Ok(query.with_prefilters(filters))
}

fn fused(queries: Vec<Query>, mut options: Object) -> Result<Query> {
    if queries.is_empty() {
        return Err(Error::syntax("[rrf] has no query, \"knn\" or retriever to rank"));
    }
    let mut fusion = Query::fusion(queries);
    // The second is its name before Elasticsearch 8.14.
    let window = options.spelling("rank_window_size", "window_size")?;
    fusion.window = options.positive(window)?;
    fusion.constant = options.count("rank_constant")?.unwrap_or(fusion.constant);
    options.finish(UNSUPPORTED_OPTIONS).map(|()| fusion.build())
}
