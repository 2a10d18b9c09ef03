//! The work as Elasticsearch's JSON, which shardwell and OpenSearch are both given.

use serde_json::{Map, Value, json};

use crate::protocol::{Answer, Filter, Operator, PAGE, Query, Task};
use crate::schema::Schema;

pub fn create_index(schema: &Schema, shards: u32) -> Value {
    let kinds = [(&schema.texts, "text"), (&schema.keywords, "keyword"), (&schema.integers, "long")];
    let properties: Map<String, Value> = kinds
        .into_iter()
        .flat_map(|(names, kind)| names.iter().map(move |name| (name.clone(), json!({"type": kind}))))
        .collect();
    json!({"settings": {"number_of_shards": shards}, "mappings": {"dynamic": false, "properties": properties}})
}

/// The search body that carries out a task, or for a cursor its first page.
pub fn search(schema: &Schema, task: &Task) -> Value {
    let clause = |query| query_clause(schema.searched(), query);
    let mut body = match task {
        Task::Count { query } => return json!({"query": clause(query)}),
        Task::Page { query } => return json!({"query": clause(query), "track_total_hits": false}),
        Task::Get { id } => return json!({"query": {"ids": {"values": [id]}}}),
        Task::Top { query, from, size } => json!({"query": clause(query), "from": from, "size": size}),
        Task::Sort { query, field } => json!({"query": clause(query), "sort": [{field: "desc"}]}),
        Task::Cursor { field, .. } => json!({"sort": [{field: "desc"}]}),
        Task::Facet { query, field } => {
            json!({"query": clause(query), "size": 0, "aggs": {"values": {"terms": {"field": field, "size": PAGE}}}})
        }
    };
    body["stored_fields"] = "_none_".into();
    body["track_total_hits"] = false.into();
    body
}

/// The answer to a [`Task::Facet`], from a reply's `aggregations`.
pub fn facet_answer(aggregations: &Value) -> Answer {
    let buckets = aggregations["values"]["buckets"].as_array().into_iter().flatten();
    Answer::sum(buckets.filter_map(|bucket| bucket["doc_count"].as_i64()))
}

fn query_clause(field: &str, query: &Query) -> Value {
    let text = query.terms.join(" ");
    let words = match (query.terms.len(), query.operator) {
        (0, _) => json!({"match_all": {}}),
        (1, _) => json!({"term": {field: text}}),
        (_, Operator::Or) => json!({"match": {field: text}}),
        (_, Operator::And) => json!({"match": {field: {"query": text, "operator": "and"}}}),
        (_, Operator::Phrase) => json!({"match_phrase": {field: text}}),
    };
    let filter = match &query.filter {
        None => return words,
        Some(Filter::Keyword { field, value }) => json!({"term": {field: value}}),
        Some(Filter::Range { field, least, most }) => json!({"range": {field: {"gte": least, "lte": most}}}),
    };
    json!({"bool": {"must": [words], "filter": [filter]}})
}
