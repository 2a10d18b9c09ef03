//! `adjacency_matrix`: a bucket for each filter, and for each pair of them.

use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::query::parse;
use crate::query::tree::Query;

/// Elasticsearch's `index.max_adjacency_matrix_filters`. A document may be in every pair.
const MAX_FILTERS: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Adjacency<Q> {
    /// Sorted.
    pub names: Vec<String>,
    pub queries: Vec<Q>,
    pub separator: String,
    pub only_pairs: bool,
}

impl Adjacency<Query> {
    pub(super) fn read(options: &mut Object) -> Result<Self> {
        let mut named: Vec<_> = json::entries("filters", options.required("filters")?)?.iter().collect();
        match named.len() {
            0 => return Err(Error::argument("[adjacency_matrix] needs at least one filter")),
            1..=MAX_FILTERS => named.sort_unstable_by_key(|&(name, _)| name),
            _ => return Err(Error::limit("[adjacency_matrix] has more filters than the limit of 100")),
        }
        Ok(Self {
            names: named.iter().map(|&(name, _)| name.clone()).collect(),
            queries: named.iter().map(|&(_, query)| parse::query(query, 0)).collect::<Result<_>>()?,
            separator: options.string("separator")?.unwrap_or("&").into(),
            only_pairs: options.boolean("show_only_intersecting")?.unwrap_or(false),
        })
    }

    pub(super) fn with_queries<Q>(&self, queries: Vec<Q>) -> Adjacency<Q> {
        Adjacency {
            names: self.names.clone(),
            queries,
            separator: self.separator.clone(),
            only_pairs: self.only_pairs,
        }
    }
}
