//! A whole search: the query, the page, the order and what each hit carries.
//!
//! Its methods build one in Rust, and `read` takes the same from JSON. It knows no index, so it can run on many.

mod read;
mod reply;
mod retriever;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::aggregation::{Aggregation, AggregationRequest, MAX_BUCKETS, ResolvedAggregation};
use super::collapse::Collapse;
use super::highlight::Highlight;
use super::hit_options::HitOptions;
use super::rescore::Rescore;
use super::slice::Slice;
use super::sort::{Sort, SortKey, SortOrder};
use super::source::SourceFilter;
use super::suggest::SuggestRequest;
use super::tree::{Clauses, Kind, Query, Test};
use crate::deadline::{Clock, Supervision, Supervisor};
use crate::error::{Error, Result};
use crate::json;
use crate::mapping::Definition;
use crate::routing::ShardId;

/// Whose term statistics score a shard's documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SearchType {
    /// The whole index's, so that the shard count cannot change a score.
    #[default]
    DfsQueryThenFetch,
    /// Each shard's own, which is Elasticsearch's default.
    QueryThenFetch,
}

/// One search. The default asks for the first ten of all documents.
///
/// ```
/// use shardwell::{Query, SearchRequest, SortOrder};
///
/// let built = SearchRequest::new(Query::matching("title", "oak")).sort("price", SortOrder::Descending);
/// let read = SearchRequest::from_json(r#"{"query": {"match": {"title": "oak"}}, "sort": {"price": "desc"}}"#)?;
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SearchRequest {
    pub(crate) query: Query,
    pub(crate) post_filter: Option<Query>,
    pub(crate) min_score: Option<f32>,
    pub(crate) rescores: Vec<Rescore>,
    pub(crate) from: usize,
    pub(crate) size: usize,
    /// Of the search that this one was made from, for [`Self::ranked_size`].
    pub(crate) original_size: Option<usize>,
    sort: Vec<Sort>,
    pub(crate) search_after: Option<Vec<Value>>,
    pub(crate) cursor: Option<String>,
    /// How far hits are counted; `None` is not at all.
    pub(crate) track_total_hits: Option<u64>,
    pub(crate) track_scores: bool,
    pub(crate) hits: HitOptions,
    pub(crate) collapse: Option<Collapse>,
    pub(crate) suggesters: Vec<SuggestRequest>,
    pub(crate) slice: Option<Slice>,
    /// Index names or patterns. The first that matches counts.
    pub(crate) index_boosts: Vec<(String, f32)>,
    pub(crate) terminate_after: Option<usize>,
    pub(super) aggregations: Vec<AggregationRequest>,
    pub(crate) max_buckets: usize,
    pub(crate) typed_keys: bool,
    pub(crate) profile: bool,
    pub(crate) routing: Vec<String>,
    /// Those that `preference` names, sorted and distinct.
    pub(crate) shards: Option<Vec<ShardId>>,
    pub(crate) search_type: SearchType,
    pub(crate) timeout: Option<Duration>,
    pub(crate) supervision: Option<Supervision>,
    pub(crate) threads: Option<usize>,
    pub(crate) pit: Option<(String, Option<Duration>)>,
    pub(crate) is_loose: bool,
}

impl Default for SearchRequest {
    fn default() -> Self {
        Self::new(Query::all())
    }
}

impl SearchRequest {
    /// The ten best hits of a query.
    pub fn new(query: Query) -> Self {
        Self {
            query,
            post_filter: None,
            min_score: None,
            rescores: Vec::new(),
            from: 0,
            size: 10,
            original_size: None,
            sort: Vec::new(),
            search_after: None,
            cursor: None,
            track_total_hits: Some(10_000),
            track_scores: false,
            hits: HitOptions::default(),
            collapse: None,
            suggesters: Vec::new(),
            slice: None,
            index_boosts: Vec::new(),
            terminate_after: None,
            aggregations: Vec::new(),
            max_buckets: MAX_BUCKETS,
            typed_keys: false,
            profile: false,
            routing: Vec::new(),
            shards: None,
            search_type: SearchType::default(),
            timeout: None,
            supervision: None,
            threads: None,
            pit: None,
            is_loose: false,
        }
    }

    /// Skips this many hits. To go deep, use [`Self::after`].
    pub fn from(self, from: usize) -> Self {
        Self { from, ..self }
    }

    /// Returns at most this many hits.
    pub fn size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// Sorts by a field, `_score` or `_doc`, among the hits that the keys given so far leave tied.
    pub fn sort(self, field: impl Into<String>, order: SortOrder) -> Self {
        self.sort_by(Sort::by(field).order(order))
    }

    /// [`Self::sort`], with further options.
    pub fn sort_by(mut self, key: Sort) -> Self {
        self.sort.push(key);
        self
    }

    /// Drops the sort keys given so far.
    pub fn unsorted(self) -> Self {
        Self { sort: Vec::new(), ..self }
    }

    /// Continues after a hit with these [sort values](crate::Hit::sort), in place of `from` or a cursor.
    pub fn search_after(self, values: Vec<Value>) -> Self {
        Self { search_after: Some(values), cursor: None, from: 0, ..self }
    }

    /// Narrows the hits, and not the aggregations.
    pub fn post_filter(self, filter: Query) -> Self {
        Self { post_filter: Some(filter), ..self }
    }

    /// Drops the matches that score less.
    pub fn min_score(self, least: f32) -> Self {
        Self { min_score: Some(least), ..self }
    }

    /// Chooses the part of `_source` that each hit carries.
    pub fn source(self, source: SourceFilter) -> Self {
        Self { hits: HitOptions { source, ..self.hits }, ..self }
    }

    /// Gives each hit fragments with its matches marked. It fails on too many fields or too long a tag.
    pub fn highlight(self, highlight: Highlight) -> Result<Self> {
        Ok(Self { hits: HitOptions { highlight: Some(highlight.into_request()?), ..self.hits }, ..self })
    }

    /// Adds an aggregation, whose result has this name. It fails on an option that the aggregation does not take.
    pub fn aggregation(mut self, name: impl Into<String>, aggregation: Aggregation) -> Result<Self> {
        AggregationRequest::add_built(&mut self.aggregations, name.into(), aggregation).map(|()| self)
    }

    /// Lowers the number of buckets that its aggregations may make, which is 65,535 at most.
    pub fn max_buckets(self, most: usize) -> Self {
        Self { max_buckets: self.max_buckets.min(most), ..self }
    }

    /// Scores hits even if they are sorted by fields alone.
    pub fn track_scores(self, track_scores: bool) -> Self {
        Self { track_scores, ..self }
    }

    /// Has each hit say how it came by its score.
    pub fn explain(self, explain: bool) -> Self {
        Self { hits: HitOptions { explain, ..self.hits }, ..self }
    }

    /// Has the response say where the time went.
    pub fn profile(self, profile: bool) -> Self {
        Self { profile, ..self }
    }

    /// Gives each hit its `_version`.
    pub fn version(self, version: bool) -> Self {
        Self { hits: HitOptions { version, ..self.hits }, ..self }
    }

    /// Gives each hit its `_seq_no`.
    pub fn seq_no(self, seq_no: bool) -> Self {
        Self { hits: HitOptions { seq_no, ..self.hits }, ..self }
    }

    /// Names the point in time to search, and how long to keep it from now.
    pub fn in_point_in_time(self, id: impl Into<String>, keep_alive: Option<Duration>) -> Self {
        Self { pit: Some((id.into(), keep_alive)), ..self }
    }

    /// Continues after the page that gave this cursor, in place of any `search_after`.
    pub fn after(self, cursor: impl Into<String>) -> Self {
        Self { cursor: Some(cursor.into()), search_after: None, ..self }
    }

    /// Reads only the shards of this routing key and of those given before. This is not a filter: other
    /// keys share those shards.
    pub fn routing(mut self, key: impl Into<String>) -> Self {
        self.routing.push(key.into());
        self
    }

    /// Takes Elasticsearch's `preference`. `_shards:0,1` reads only those shards. The values that choose
    /// among a shard's copies all choose the one copy there is.
    pub fn preference(self, preference: &str) -> Result<Self> {
        const COPIES: &[&str] = &["_local", "_only_local", "_primary", "_primary_first", "_replica_first"];
        let (shards, copy) = match preference.strip_prefix("_shards:") {
            Some(rest) => rest.split_once('|').map_or((Some(rest), ""), |(list, copy)| (Some(list), copy)),
            None => (None, preference),
        };
        if copy.starts_with('_') && !COPIES.contains(&copy) {
            return Err(Error::unsupported(format!(
                "the preference {:?} is not supported",
                json::brief(&copy)
            ))
            .with_hint("to read only some shards, write _shards:0,1"));
        }
        Ok(Self { shards: shards.map(read_shards).transpose()?, ..self })
    }

    /// Chooses whose statistics score a shard's documents.
    pub fn search_type(self, search_type: SearchType) -> Self {
        Self { search_type, ..self }
    }

    /// Ends the search with an error of kind `Timeout` once it has run this long. Of several limits, the
    /// shortest holds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(self.timeout.map_or(timeout, |earlier| earlier.min(timeout))), ..self }
    }

    /// Lets `supervisor` cancel the search, and limit its memory. It takes the place of an earlier one. Of a
    /// scroll it has only the first page: see [`Scroll::next_under`](crate::Scroll::next_under).
    pub fn supervised_by(self, supervisor: Arc<dyn Supervisor>) -> Self {
        Self { supervision: Some(Supervision::new(supervisor)), ..self }
    }

    /// Uses at most this many threads. With 0, the default, the size of the search decides.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads).filter(|&threads| threads > 0), ..self }
    }

    /// Counts hits up to this many: 10,000 by default, `u64::MAX` for all, and `None` for no total.
    pub fn track_total_hits(self, up_to: Option<u64>) -> Self {
        Self { track_total_hits: up_to, ..self }
    }

    /// Puts each aggregation's and suggester's type before its name in the response, as in `sterms#colours`.
    pub fn typed_keys(self, typed_keys: bool) -> Self {
        Self { typed_keys, ..self }
    }

    /// Scores the best hits again, after any rescoring that was added before.
    pub fn rescore(mut self, rescore: Rescore) -> Self {
        self.rescores.push(rescore);
        self
    }

    /// Replaces the query.
    pub fn with_query(self, query: Query) -> Self {
        Self { query, ..self }
    }

    /// Lets [`Writer::delete_by_query`](crate::Writer::delete_by_query) take the query with Elasticsearch's
    /// meaning, whatever doubts it raises. A search always does.
    pub fn loose(self, is_loose: bool) -> Self {
        Self { is_loose, ..self }
    }

    /// The query.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Fails if the request would match more when it runs on this many indexes one by one, as an export or a write
    /// by query does, than in one search of them all.
    #[doc(hidden)]
    pub fn check_for_each_of(&self, indexes: usize) -> Result<()> {
        if indexes > 1 && self.query.rankings() > 0 {
            return Err(Error::unsupported(
                "\"knn\" and \"rrf\" are not supported over several indexes outside a search",
            )
            .with_hint("name one index"));
        }
        Ok(())
    }

    /// The id of the point in time that the body names, and how long to keep it from now.
    pub fn point_in_time(&self) -> Option<(&str, Option<Duration>)> {
        self.pit.as_ref().map(|(id, keep_alive)| (id.as_str(), *keep_alive))
    }

    /// Empty for the default order, by score, in which hits carry no sort values.
    pub(crate) fn sort_keys(&self, definition: &Definition, clock: Clock) -> Result<Vec<SortKey>> {
        Sort::resolve_all(&self.sort, definition, "", clock)
    }

    /// For the matches on the routing keys' shards that have other keys.
    pub(crate) fn outside_its_keys(&self) -> Self {
        let own_keys =
            Query::of(Kind::Field { field: "_routing".into(), test: Test::Terms(self.routing.clone()) });
        let clauses =
            Clauses { filter: vec![self.query.clone()], must_not: vec![own_keys], ..Clauses::default() };
        Self { query: Query::of(Kind::Bool(Box::new(clauses))), min_score: None, ..self.clone() }
    }

    /// How many hits a `knn` or a fusion ranks unless it says.
    pub(crate) fn ranked_size(&self) -> usize {
        self.original_size.unwrap_or(self.size)
    }

    pub(crate) fn unsupervised(self) -> Self {
        Self { supervision: None, ..self }
    }

    pub(crate) fn without_aggregations(self) -> Self {
        Self { aggregations: Vec::new(), suggesters: Vec::new(), ..self }
    }

    pub(crate) fn has_aggregations(&self) -> bool {
        !self.aggregations.is_empty()
    }

    pub(crate) fn aggregations_have_lookups(&self) -> bool {
        self.aggregations.iter().any(|asked| asked.any(&|kind| kind.queries().iter().any(Query::has_lookups)))
    }

    /// The query, the `post_filter`, and those of its rescores and aggregations.
    pub(crate) fn queries_mut(&mut self) -> Vec<&mut Query> {
        let mut queries = vec![&mut self.query];
        queries.extend(&mut self.post_filter);
        queries.extend(self.rescores.iter_mut().map(|rescore| &mut rescore.query));
        self.aggregations.iter_mut().for_each(|asked| asked.collect_queries(&mut queries));
        queries
    }

    pub(crate) fn aggregations_need_scores(&self) -> bool {
        self.aggregations.iter().any(|asked| asked.any(&|kind| kind.needs_scores()))
    }

    /// The aggregations over several indexes at once.
    pub(crate) fn aggregations(
        &self,
        indexes: &[&Definition],
        clock: Clock,
    ) -> Result<Vec<ResolvedAggregation>> {
        AggregationRequest::resolve_all(&self.aggregations, None, indexes, "", clock)
    }
}

fn read_shards(list: &str) -> Result<Vec<ShardId>> {
    let shards = list.split(',').map(|shard| shard.trim().parse()).collect::<Result<Vec<ShardId>, _>>();
    let mut shards = shards.map_err(|_| {
        Error::syntax(format!("expected shard numbers, as in _shards:0,1, not {:?}", json::brief(&list)))
    })?;
    shards.sort_unstable();
    shards.dedup();
    Ok(shards)
}
