//! Page after page of one search, on one snapshot.

use std::sync::Arc;

use super::response::{SearchResponse, Total};
use crate::deadline::Supervisor;
use crate::error::{Error, Result};
use crate::query::SearchRequest;
use crate::snapshot::Snapshot;

/// The pages of a search, from [`Snapshot::scroll`]. Only the last page is empty, and only if it is the first.
#[derive(Debug)]
pub struct Scroll {
    snapshots: Vec<Snapshot>,
    /// That of the next page, if there may be one.
    request: Option<SearchRequest>,
    /// Counted once, for the first page.
    total: Option<Option<Total>>,
}

impl Snapshot {
    /// Every hit of a search exactly once, in pages of the request's `size`, with an exact total. The pages
    /// come from this snapshot, whatever is written meanwhile.
    pub fn scroll(&self, request: &SearchRequest) -> Result<Scroll> {
        Self::scroll_all(std::slice::from_ref(self), request)
    }

    /// [`Self::scroll`] over several indexes, as in [`Self::search_all`].
    pub fn scroll_all(snapshots: &[Self], request: &SearchRequest) -> Result<Scroll> {
        if request.from > 0 || request.size == 0 {
            return Err(Error::argument("a scroll needs a \"from\" of 0 and a \"size\" of at least 1"));
        }
        if request.collapse.is_some() {
            return Err(Error::argument("cannot use `collapse` in a scroll context"));
        }
        if !request.rescores.is_empty() {
            return Err(Error::argument("using [rescore] is not allowed in a scroll context"));
        }
        let request = request.clone().track_total_hits(request.track_total_hits.and(Some(u64::MAX)));
        Ok(Scroll { snapshots: snapshots.to_vec(), request: Some(request), total: None })
    }
}

impl Scroll {
    /// The next page, under a supervisor of its own. Unlike `next`, it can be asked for again after an error.
    pub fn next_under(&mut self, supervisor: Arc<dyn Supervisor>) -> Option<Result<SearchResponse>> {
        let request = self.request.clone()?.supervised_by(supervisor);
        self.page(request).transpose()
    }

    fn page(&mut self, request: SearchRequest) -> Result<Option<SearchResponse>> {
        let mut page = Snapshot::search_all(&self.snapshots, &request)?;
        let is_past_end = page.hits.is_empty() && self.total.is_some();
        page.total = *self.total.get_or_insert(page.total);
        let cursor = page.cursor.as_ref().filter(|_| page.hits.len() == request.size);
        let following =
            |cursor| request.after(cursor).track_total_hits(None).without_aggregations().unsupervised();
        self.request = cursor.map(following);
        Ok((!is_past_end).then_some(page))
    }
}

impl Iterator for Scroll {
    type Item = Result<SearchResponse>;

    fn next(&mut self) -> Option<Self::Item> {
        let request = self.request.take()?;
        self.page(request).transpose()
    }
}
