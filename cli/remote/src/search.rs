//! A search that a cluster and a local index can both run.
//!
//! The body stays a JSON tree, since a cluster takes much that shardwell does not. It becomes a typed request
//! only on its way to the local engine.

use serde_json::{Map, Value, json};
use shardwell::{Query, QueryString, SearchRequest, SearchType, to_lucene_syntax, with_words_apart};

use crate::error::{Error, Result};

/// A search as Elasticsearch's REST API takes it: a body, and the parameters beside it. The default matches
/// every document.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Search {
    /// A query string that a document must match as well as the body's query.
    pub query_string: Option<String>,
    /// Whether each word of the query string must match, in any field. Otherwise one is enough.
    pub all_words: bool,
    /// What cuts the query string, in place of each field's own analyzer.
    pub analyzer: Option<String>,
    /// The body of `_search`.
    pub body: Map<String, Value>,
    /// Only the shards of these keys are read.
    pub routing: Vec<String>,
    /// Elasticsearch's `preference`, such as `_shards:0,1`.
    pub preference: Option<String>,
    /// Whose term statistics score a shard's documents.
    pub search_type: SearchType,
    /// The page begins after this cursor. A cluster refuses it.
    pub cursor: Option<String>,
}

impl Search {
    /// For the documents that match a query string, or for all.
    pub fn matching<'a>(query_string: impl Into<Option<&'a str>>) -> Self {
        Self { query_string: query_string.into().map(str::to_owned), ..Self::default() }
    }

    /// Sets a key of the body.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.body.insert(key.to_owned(), value.into());
        self
    }

    /// Keeps only the documents that match these queries too. No score changes.
    pub fn filter(&mut self, queries: Vec<Value>) {
        if queries.is_empty() {
            return;
        }
        let mut rankings = Vec::new();
        for (key, value) in &mut self.body {
            match (key.as_str(), value) {
                ("knn", Value::Array(several)) => rankings.extend(several),
                ("knn", one) => rankings.push(one),
                ("retriever", Value::Object(named)) => rankings.extend(named.values_mut()),
                _ => {}
            }
        }
        let is_ranked_otherwise = !rankings.is_empty();
        for options in rankings.into_iter().filter_map(Value::as_object_mut) {
            let own = options.remove("filter").unwrap_or_else(|| json!([]));
            options.insert("filter".to_owned(), json!([{"bool": {"must": own, "filter": queries}}]));
        }
        if !is_ranked_otherwise || self.body.contains_key("query") {
            let own = Vec::from_iter(self.body.remove("query"));
            self.body.insert("query".to_owned(), json!({"bool": {"must": own, "filter": queries}}));
        }
    }

    /// The key by which its body finds hits beside those of a query.
    pub(crate) fn own_ranking(&self) -> Option<&'static str> {
        ["knn", "retriever"].into_iter().find(|&key| self.body.contains_key(key))
    }

    /// Whether it has a query of either form.
    #[doc(hidden)]
    pub fn has_query(&self) -> bool {
        self.query_string.is_some() || self.body.contains_key("query") || self.body.contains_key("retriever")
    }

    /// Whether its body asks for aggregations.
    #[doc(hidden)]
    pub fn has_aggregations(&self) -> bool {
        self.body.contains_key("aggs") || self.body.contains_key("aggregations")
    }

    /// The search as a local index takes it.
    pub fn to_request(&self) -> shardwell::Result<SearchRequest> {
        let mut request = SearchRequest::from_value(&self.body.clone().into())?;
        if let Some(text) = &self.query_string {
            let mut query = self.query_of(text);
            if self.body.contains_key("query") || self.own_ranking().is_some() {
                query = Query::bool().must(query).must(request.query().clone()).build();
            }
            request = request.with_query(query);
        }
        for key in &self.routing {
            request = request.routing(key);
        }
        if let Some(preference) = &self.preference {
            request = request.preference(preference)?;
        }
        if let Some(cursor) = &self.cursor {
            request = request.after(cursor);
        }
        Ok(request.search_type(self.search_type))
    }

    fn query_of(&self, text: &str) -> Query {
        let query = || QueryString::new(self.in_lucene_syntax(text)).all_words(self.all_words);
        match &self.analyzer {
            Some(analyzer) => query().analyzer(analyzer).build(),
            None if self.all_words => query().build(),
            None => Query::string(text),
        }
    }

    fn in_lucene_syntax(&self, text: &str) -> String {
        if self.all_words { with_words_apart(text) } else { to_lucene_syntax(text) }
    }

    /// The same search with its query string inside the body, or an error for what a cluster cannot do.
    pub(crate) fn for_cluster(&self) -> Result<Self> {
        if self.cursor.is_some() || self.body.contains_key("pit") {
            return Err(Error::usage(
                "--after and --pit do not work on a cluster",
                "page with --from, or with search_after in --body; `shardwell export` reads every hit",
            ));
        }
        // There it would add hits of its own, and not narrow the body's.
        if let Some(key) = self.own_ranking().filter(|_| self.query_string.is_some()) {
            let problem = format!("on a cluster, QUERY does not go with {key:?} in --body");
            return Err(Error::usage(problem, "put the query in the body"));
        }
        let mut search = self.clone();
        let Some(mut query) = search.take_query_string() else { return Ok(search) };
        if let Some(given) = search.body.remove("query") {
            query = json!({"bool": {"must": [query, given]}});
        }
        Ok(search.with("query", query))
    }

    /// Takes its query string out, as a query of a body.
    pub(crate) fn take_query_string(&mut self) -> Option<Value> {
        let text = self.query_string.take()?;
        let mut query = json!({"query_string": {"query": self.in_lucene_syntax(&text)}});
        if self.all_words {
            query["query_string"]["default_operator"] = "AND".into();
        }
        if let Some(analyzer) = &self.analyzer {
            query["query_string"]["analyzer"] = analyzer.as_str().into();
        }
        Some(query)
    }
}
