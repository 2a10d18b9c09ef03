//! A whole search: the query, the page, the order and what each hit carries.

use std::time::Duration;

use serde_json::Value;

use super::aggregation::{Aggregation, AggregationRequest};
use super::highlight::HighlightRequest;
use super::parse;
use super::sort::{SortClause, SortKey, SortOrder};
use super::source::SourceFilter;
use super::tree::{Clauses, Kind, Query, Test};
use crate::duration::parse_duration;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::mapping::Definition;
use crate::routing::ShardId;

#[rustfmt::skip]
const UNSUPPORTED_KEYS: &[&str] = &[
    "collapse", "derived", "docvalue_fields", "ext", "fields", "include_named_queries_score", "indices_boost",
    "knn", "rank", "rescore", "retriever", "runtime_mappings", "script_fields", "search_pipeline", "slice",
    "stats", "suggest", "verbose_pipeline",
];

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
    pub(crate) from: usize,
    pub(crate) size: usize,
    sort: Vec<SortClause>,
    pub(crate) search_after: Option<Vec<Value>>,
    pub(crate) cursor: Option<String>,
    /// How far hits are counted; `None` is not at all.
    pub(crate) track_total_hits: Option<u64>,
    pub(crate) track_scores: bool,
    pub(crate) source: SourceFilter,
    /// False for `"_none_"`: hits have neither id nor source.
    pub(crate) stored_fields: bool,
    pub(crate) highlight: Option<HighlightRequest>,
    pub(super) aggregations: Vec<AggregationRequest>,
    pub(crate) typed_keys: bool,
    pub(crate) explain: bool,
    pub(crate) profile: bool,
    pub(crate) version: bool,
    pub(crate) seq_no: bool,
    pub(crate) routing: Vec<String>,
    /// Those that `preference` names, sorted and distinct.
    pub(crate) shards: Option<Vec<ShardId>>,
    pub(crate) search_type: SearchType,
    pub(crate) timeout: Option<Duration>,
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
            from: 0,
            size: 10,
            sort: Vec::new(),
            search_after: None,
            cursor: None,
            track_total_hits: Some(10_000),
            track_scores: false,
            source: SourceFilter::default(),
            stored_fields: true,
            highlight: None,
            aggregations: Vec::new(),
            typed_keys: false,
            explain: false,
            profile: false,
            version: false,
            seq_no: false,
            routing: Vec::new(),
            shards: None,
            search_type: SearchType::default(),
            timeout: None,
            threads: None,
            pit: None,
            is_loose: false,
        }
    }

    /// Reads the body of Elasticsearch's `_search`. An empty text is the default request.
    pub fn from_json(body: &str) -> Result<Self> {
        let mut request = Self::default();
        if body.trim().is_empty() {
            return Ok(request);
        }
        let body = json::parse(body, "the search body")?;
        let mut body = Object::new("search", &body)?;
        request.read_matching(&mut body)?;
        request.read_page(&mut body)?;
        request.read_hits(&mut body)?;
        request.aggregations = AggregationRequest::read_all(&mut body)?;
        request.timeout = read_time(&mut body, "timeout")?;
        request.pit = body.get("pit").map(read_point_in_time).transpose()?;
        body.only("terminate_after", &["0"])?;
        body.finish(UNSUPPORTED_KEYS)?;
        Ok(request)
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
    pub fn sort(mut self, field: impl Into<String>, order: SortOrder) -> Self {
        self.sort.push(SortClause::new(field.into(), Some(order)));
        self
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

    /// Uses at most this many threads. With 0, the default, the size of the search decides.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads).filter(|&threads| threads > 0), ..self }
    }

    /// Counts hits up to this many: 10,000 by default, `u64::MAX` for all, and `None` for no total.
    pub fn track_total_hits(self, up_to: Option<u64>) -> Self {
        Self { track_total_hits: up_to, ..self }
    }

    /// Puts each aggregation's type before its name in the response, as in `sterms#colours`.
    pub fn typed_keys(self, typed_keys: bool) -> Self {
        Self { typed_keys, ..self }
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

    /// The id of the point in time that the body names, and how long to keep it from now.
    pub fn point_in_time(&self) -> Option<(&str, Option<Duration>)> {
        self.pit.as_ref().map(|(id, keep_alive)| (id.as_str(), *keep_alive))
    }

    /// Empty for the default order, by score, in which hits carry no sort values.
    pub(crate) fn sort_keys(&self, definition: &Definition) -> Result<Vec<SortKey>> {
        SortClause::resolve_all(&self.sort, definition)
    }

    /// For the matches on the routing keys' shards that have other keys.
    pub(crate) fn outside_its_keys(&self) -> Self {
        let own_keys =
            Query::of(Kind::Field { field: "_routing".into(), test: Test::Terms(self.routing.clone()) });
        let clauses =
            Clauses { filter: vec![self.query.clone()], must_not: vec![own_keys], ..Clauses::default() };
        Self { query: Query::of(Kind::Bool(Box::new(clauses))), min_score: None, ..self.clone() }
    }

    pub(crate) fn without_aggregations(self) -> Self {
        Self { aggregations: Vec::new(), ..self }
    }

    pub(crate) fn has_aggregations(&self) -> bool {
        !self.aggregations.is_empty()
    }

    /// The aggregations over several indexes at once. `now` is the instant of date math.
    pub(crate) fn aggregations(&self, indexes: &[&Definition], now: i64) -> Result<Vec<Aggregation>> {
        AggregationRequest::resolve_all(&self.aggregations, indexes, now)
    }

    fn read_matching(&mut self, body: &mut Object) -> Result<()> {
        if let Some(query) = body.get("query") {
            self.query = parse::query(query, 0)?;
        }
        self.post_filter = body.get("post_filter").map(|query| parse::query(query, 0)).transpose()?;
        self.min_score = body.number("min_score")?.map(|score| score as f32);
        Ok(())
    }

    fn read_page(&mut self, body: &mut Object) -> Result<()> {
        self.from = body.count("from")?.unwrap_or(self.from);
        self.size = body.count("size")?.unwrap_or(self.size);
        self.sort = body.get("sort").map(SortClause::read_all).transpose()?.unwrap_or_default();
        self.search_after = body.read("search_after", "a list of the last hit's sort values", |values| {
            values.as_array().cloned()
        })?;
        if self.search_after.is_some() && self.from > 0 {
            return Err(Error::argument("\"from\" must be 0 with \"search_after\""));
        }
        let up_to = body.read("track_total_hits", "true, false or a whole number", |value| {
            match super::options::scalar(value)?.as_str() {
                "true" => Some(Some(u64::MAX)),
                "false" | "-1" => Some(None),
                number => number.parse().ok().map(Some),
            }
        })?;
        self.track_total_hits = up_to.unwrap_or(self.track_total_hits);
        Ok(())
    }

    fn read_hits(&mut self, body: &mut Object) -> Result<()> {
        let source = body.get("_source").map(SourceFilter::read).transpose()?;
        let by_default = match body.strings("stored_fields")?.as_deref() {
            None | Some(["_source"]) => true,
            // No field is stored apart from the source.
            Some([] | ["*"]) => false,
            Some(["_none_"]) if source.as_ref().is_some_and(|source| !source.disabled) => {
                return Err(Error::argument(
                    "\"_source\" cannot be asked for when \"stored_fields\" is \"_none_\"",
                ));
            }
            Some(["_none_"]) => {
                self.stored_fields = false;
                false
            }
            Some(_) => {
                return Err(Error::unsupported("\"stored_fields\" is not supported with field names")
                    .with_hint("to return some fields, name them in \"_source\""));
            }
        };
        self.source = source.unwrap_or(SourceFilter { disabled: !by_default, ..SourceFilter::default() });
        self.highlight = body.get("highlight").map(HighlightRequest::from_json).transpose()?;
        self.track_scores = body.boolean("track_scores")?.unwrap_or(false);
        self.explain = body.boolean("explain")?.unwrap_or(false);
        self.profile = body.boolean("profile")?.unwrap_or(false);
        self.version = body.boolean("version")?.unwrap_or(false);
        self.seq_no = body.boolean("seq_no_primary_term")?.unwrap_or(false);
        Ok(())
    }
}

/// Elasticsearch writes no limit as -1.
fn read_time(object: &mut Object, key: &'static str) -> Result<Option<Duration>> {
    let time = object.scalar(key)?.filter(|time| time != "-1");
    time.map(|time| parse_duration(&time).map_err(|error| error.within(format!("[{key}]")))).transpose()
}

fn read_point_in_time(value: &Value) -> Result<(String, Option<Duration>)> {
    let mut pit = Object::new("pit", value)?;
    let id = super::options::required_scalar("pit", pit.required("id")?)?;
    let keep_alive = read_time(&mut pit, "keep_alive")?;
    pit.finish(&[]).map(|()| (id, keep_alive))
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
