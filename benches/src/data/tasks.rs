//! What the engines are asked, in groups that each give one figure.

use serde_json::Value;

/// Tasks whose mean time is one figure.
pub struct Group<T> {
    pub name: String,
    pub tasks: Vec<T>,
    /// Back-to-back runs of a task in each round, the same for every runner.
    pub repeats: usize,
}

impl<T> Group<T> {
    pub fn new(name: impl Into<String>, tasks: impl IntoIterator<Item = T>) -> Self {
        Group { name: name.into(), tasks: tasks.into_iter().collect(), repeats: 1 }
    }

    pub fn repeated(self, repeats: usize) -> Self {
        Group { repeats, ..self }
    }
}

pub struct Search {
    /// Elasticsearch's search body.
    pub body: Value,
    /// The same request for DuckDB, whose columns begin with the values that the reply is compared by.
    pub sql: Option<String>,
    /// How far from the truth OpenSearch's numbers may be, where it only estimates them.
    pub slack: f64,
}

impl Search {
    pub fn new(body: Value) -> Self {
        Search { body, sql: None, slack: 0.0 }
    }

    pub fn with_sql(body: Value, sql: &str) -> Self {
        Search { sql: Some(sql.to_owned()), ..Search::new(body) }
    }
}
