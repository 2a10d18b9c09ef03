//! Questions about a query that need no page of hits: whether it can run, and how it scores one document.

use super::scope::Scope;
use crate::error::Result;
use crate::exec::Explanation;
use crate::query::{Query, SearchRequest, SourceFilter};
use crate::snapshot::Snapshot;

impl Snapshot {
    /// Fails as a search with this request's query would before it reads a document.
    pub fn validate(&self, request: &SearchRequest) -> Result<()> {
        Scope::new(std::slice::from_ref(self), request)?.plans(true, &mut None).map(drop)
    }

    /// How a document comes by its score, under the whole index's statistics. `None` if the request's query
    /// does not match it, or there is no such document.
    pub fn explain(
        &self,
        request: &SearchRequest,
        id: &str,
        routing: Option<&str>,
    ) -> Result<Option<Explanation>> {
        /// Other routing keys may have documents with this id too, and seldom more than a page.
        const PAGE: usize = 100;
        let routing = routing.filter(|key| !key.is_empty());
        let with_id = Query::bool().filter(Query::ids([id]));
        let candidates =
            routing.into_iter().fold(with_id, |query, key| query.filter(Query::term("_routing", key)));
        let no_source = SourceFilter { disabled: true, ..SourceFilter::default() };
        let mut request = request.clone().post_filter(candidates.build()).source(no_source).explain(true);
        request.original_size = Some(request.ranked_size());
        for page in self.scroll(&request.size(PAGE.min(self.definition().options().max_result_window)))? {
            if let Some(hit) = page?.hits.into_iter().find(|hit| hit.routing.as_deref() == routing) {
                return Ok(hit.explanation.map(|explanation| *explanation));
            }
        }
        Ok(None)
    }
}
