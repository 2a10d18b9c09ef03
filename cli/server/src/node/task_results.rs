//! The results of background tasks, as documents of the hidden index `.tasks`, where Elasticsearch's clients look for
//! them. So a client can still learn how its reindex ended after the server has restarted.

use std::collections::BTreeMap;

use serde_json::Value;
use shardwell::{Definition, Op};

use super::indexes::{Addressed, Indexes};
use crate::error::Result;

const INDEX: &str = ".tasks";
/// Its own, since a template that fits every name must not shape it.
const DEFINITION: &str = r#"{
    "settings": {"number_of_shards": 1, "hidden": true},
    "mappings": {"dynamic": false, "properties": {
        "completed": {"type": "boolean"},
        "task": {"properties": {"action": {"type": "keyword"}, "start_time_in_millis": {"type": "long"}}}
    }}
}"#;

pub fn store(indexes: &Indexes, id: &str, result: &Value) -> Result<()> {
    let (entry, source) = (index_or_new(indexes)?.entry, result.to_string());
    let answers = entry.write(|live| live.apply_all([Op::index(&source).id(id)]))?;
    answers.into_iter().try_for_each(|answer| answer.map(drop))?;
    entry.refresh()
}

pub fn find(indexes: &Indexes, id: &str) -> Result<Option<Value>> {
    let Some(index) = indexes.write_index(INDEX)? else { return Ok(None) };
    Ok(index.entry.get(id, None)?.map(|document| serde_json::from_str(&document.source)).transpose()?)
}

fn index_or_new(indexes: &Indexes) -> Result<Addressed> {
    match indexes.write_index(INDEX)? {
        Some(index) => Ok(index),
        None => indexes.create_or_find(INDEX, &Definition::from_json(DEFINITION)?, &BTreeMap::new()),
    }
}
