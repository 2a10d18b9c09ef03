//! A search for the documents whose vectors are near a given one, or near that of a document.

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::search::Search;

/// Words and vectors are each ranked this far before the two rankings are fused.
const FUSED_WINDOW: u64 = 100;

/// What the hits of a search should be near.
#[derive(Clone, Debug)]
pub struct Nearness {
    field: String,
    vector: Vec<f64>,
    /// The id of the document that the vector is from, which is no hit.
    example: Option<String>,
}

impl Nearness {
    /// To a vector.
    pub fn to_vector(field: impl Into<String>, vector: Vec<f64>) -> Self {
        Self { field: field.into(), vector, example: None }
    }

    /// To the vector that a document has in the field.
    pub fn to_document(field: impl Into<String>, id: &str, source: &str) -> Result<Self> {
        let field = field.into();
        let vector = match &shardwell::json_at(source, &field)?[..] {
            [Value::Array(numbers)] => numbers.iter().map(Value::as_f64).collect(),
            _ => None,
        };
        match vector {
            Some(vector) => Ok(Self { field, vector, example: Some(id.to_owned()) }),
            None => Err(Error::usage(
                format!("the document {id:?} has no single vector in {field:?}"),
                "name another, or give a vector with --vector FILE",
            )),
        }
    }

    /// Makes `search` find its page among the nearest. Its body's query becomes a filter, and its query string a
    /// second ranking, fused with the first. Hits leave the vector out, unless the body chooses their fields.
    pub fn apply(self, search: &mut Search) -> Result<()> {
        if let Some(key) = search.own_ranking() {
            return Err(Error::usage(
                format!("--near does not go with {key:?} in --body"),
                "use one of them",
            ));
        }
        let number = |key, default| search.body.get(key).and_then(Value::as_u64).unwrap_or(default);
        let k = number("from", 0).saturating_add(number("size", 10)).max(1);
        let mut filter = Vec::from_iter(search.body.remove("query"));
        filter.extend(self.example.map(|id| json!({"bool": {"must_not": {"ids": {"values": [id]}}}})));
        let knn = |k: u64| json!({"field": self.field, "query_vector": self.vector, "k": k, "num_candidates": k, "filter": filter});
        let (key, value) = match search.take_query_string() {
            None => ("knn", knn(k)),
            Some(words) => {
                let window = k.max(FUSED_WINDOW);
                let both = json!([{"standard": {"query": words, "filter": filter}}, {"knn": knn(window)}]);
                ("retriever", json!({"rrf": {"retrievers": both, "rank_window_size": window}}))
            }
        };
        search.body.insert(key.to_owned(), value);
        search.body.entry("_source").or_insert_with(|| json!({"excludes": [self.field]}));
        Ok(())
    }
}
