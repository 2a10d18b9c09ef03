//! The coordinator: statistics, query and fetch, over all shards at once.
//!
//! Shards are only a way of grouping segments here. Statistics are summed over all of them before anything is
//! scored, and one collector takes every segment's hits, so the answer does not depend on the layout, and a deep
//! page costs the same on any shard count. Only the page's documents are then read.

mod aggregations;
mod collapse;
mod cursor;
mod deferred;
mod diagnosis;
mod export;
mod fetch_phase;
mod get;
mod highlights;
mod hit_reader;
mod inner_hits;
mod like;
mod lines;
mod lookup;
mod metadata;
mod narrow;
mod order;
mod percolate;
mod probe;
mod profile;
mod query_phase;
mod ranked;
mod rescore;
mod response;
mod scope;
mod scroll;
mod suggest;
mod suggestion;
mod term_counts;
mod term_vectors;

use std::time::Instant;

pub use self::export::Export;
pub(crate) use self::export::select;
use self::fetch_phase::fetch_phase;
use self::order::Order;
use self::profile::Profiler;
pub use self::profile::{Profile, ShardProfile};
use self::query_phase::query_phase;
pub use self::response::{Hit, InnerPage, NestedPlace, SearchResponse, Total};
use self::scope::Scope;
pub use self::scroll::Scroll;
pub use self::suggestion::{Suggestion, SuggestionEntry, SuggestionOption};
pub use self::term_vectors::{FieldStatistics, TermVector, TermVectorEntry, TermVectorToken};
use crate::error::{Error, Result};
use crate::exec;
use crate::query::SearchRequest;
use crate::snapshot::Snapshot;

impl Snapshot {
    /// Runs a search.
    ///
    /// ```
    /// # use shardwell::*;
    /// # let dir = tempfile::tempdir().unwrap();
    /// # let index = Index::create(dir.path().join("books"), &Definition::default())?;
    /// # let mut writer = index.writer()?;
    /// # writer.apply(Op::index(r#"{"title": "Moby-Dick"}"#).id("1"))?;
    /// # writer.commit()?;
    /// let request = SearchRequest::from_json(r#"{"query": {"match": {"title": "moby"}}}"#)?;
    /// let page = index.snapshot()?.search(&request)?;
    /// assert_eq!(page.hits[0].id.as_deref(), Some("1"));
    /// # Ok::<(), shardwell::Error>(())
    /// ```
    pub fn search(&self, request: &SearchRequest) -> Result<SearchResponse> {
        Self::search_all(std::slice::from_ref(self), request)
    }

    /// Searches several indexes as if they were one. Ties go to the index that is given first.
    pub fn search_all(snapshots: &[Self], request: &SearchRequest) -> Result<SearchResponse> {
        check_window(snapshots, request)?;
        search(snapshots, request)
    }

    /// How many documents the request's query matches, exactly.
    pub fn count(&self, request: &SearchRequest) -> Result<u64> {
        Self::count_all(std::slice::from_ref(self), request)
    }

    /// [`Self::count`] over several indexes.
    pub fn count_all(snapshots: &[Self], request: &SearchRequest) -> Result<u64> {
        let scope = Scope::new(snapshots, request)?;
        let plans = scope.plans(false, &mut None)?;
        exec::count(&scope.targets(&plans, &None), u64::MAX, request.threads)
    }
}

fn search(snapshots: &[Snapshot], request: &SearchRequest) -> Result<SearchResponse> {
    let started = Instant::now();
    let scope = Scope::new(snapshots, request)?;
    let order = Order::new(snapshots, request, scope.clock)?;
    rescore::check(snapshots, request, &order)?;
    let mut profiler = request.profile.then(|| Profiler::new(&scope));

    let plans = scope.plans(order.needs_scores(request), &mut profiler)?;
    let targets = scope.targets(&plans, &profiler);
    // Only a profile reads these times, and a small search takes no longer than a hundred looks at the clock.
    let now = || if request.profile { Instant::now() } else { started };
    let queried = now();
    let mut page = query_phase(&scope, &targets, &order)?;
    let rescored = rescore::rescore(snapshots, &scope, &targets, &mut page)?;
    let aggregations = aggregations::aggregate(snapshots, &scope)?;
    let fetched = now();
    let (mut hits, fetch_times) =
        fetch_phase(&scope, &targets, &request.hits, |index| order.keys(index), page.shown())?;
    rescored.add_to(&mut hits, page.shown(), &request.rescores);
    for percolated in &scope.percolated {
        percolated.add_to(request, scope.clock, &targets, page.shown().iter().zip(&mut hits))?;
    }
    if let Some(collapse) = &request.collapse {
        let shown = page.shown().iter().zip(&mut hits);
        collapse::expand(collapse, &scope, &targets, shown, |group| Snapshot::search_all(snapshots, group))?;
    }

    let can_continue = request.rescores.is_empty()
        && request.collapse.as_ref().is_none_or(|collapse| collapse::can_continue(collapse, &scope, &order));
    let last = page.shown().last().filter(|_| can_continue);
    Ok(SearchResponse {
        cursor: last.map(|last| order.cursor(last, &targets)).transpose()?,
        profile: profiler
            .as_ref()
            .map(|profiler| profiler.finish(&scope, &page, [started, queried, fetched], &fetch_times)),
        hits,
        aggregations,
        suggestions: suggest::suggest(&scope)?,
        typed_keys: request.typed_keys,
        total: page.total,
        max_score: page.max_score,
        terminated_early: scope.terminated_early,
        pit_id: snapshots.iter().find_map(Snapshot::point_in_time).map(str::to_owned),
        shards: scope.shards().count() as u32,
        took: started.elapsed(),
    })
}

fn check_window(snapshots: &[Snapshot], request: &SearchRequest) -> Result<()> {
    let window = snapshots.iter().map(|snapshot| snapshot.definition().options().max_result_window).min();
    let wanted = request.from.saturating_add(request.size);
    match window.filter(|&window| wanted > window) {
        None => Ok(()),
        Some(window) => Err(Error::limit(format!(
            "from + size is {wanted}, past the index.max_result_window of {window}"
        ))
        .past("max_result_window")
        .with_hint("to go deeper, page with a cursor or search_after, which have no limit")),
    }
}
