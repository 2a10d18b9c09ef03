//! Every match in the order of a sort, a page at a time.

use shardwell::{Hit, SearchRequest, Snapshot};

use super::document::Exported;
use crate::error::Result;

/// Each page is a pass over the matches, so pages are as large as this allows.
const PAGE_BYTES: usize = 32 << 20;
/// Before anything is known of the documents' size.
const FIRST_PAGE_DOCS: usize = 100;
/// Elasticsearch's.
const DEFAULT_WINDOW: usize = 10_000;

pub struct Sorted<'a> {
    snapshots: &'a [Snapshot],
    /// For the next page, with its size, if there may be one.
    next: Option<(SearchRequest, usize)>,
    page: std::vec::IntoIter<Hit>,
    largest_page: usize,
}

impl<'a> Sorted<'a> {
    /// Reads the first page, so that a request that fails writes nothing.
    pub fn new(snapshots: &'a [Snapshot], request: &SearchRequest) -> Result<Self> {
        let window = |snapshot: &Snapshot| {
            snapshot.definition().settings()["index"]["max_result_window"].as_str()?.parse().ok()
        };
        let largest_page =
            snapshots.iter().map(|snapshot| window(snapshot).unwrap_or(DEFAULT_WINDOW)).min().unwrap_or(1);
        let next = Some((request.clone().track_total_hits(None), FIRST_PAGE_DOCS.min(largest_page)));
        let mut sorted = Self { snapshots, next, page: Vec::new().into_iter(), largest_page };
        sorted.turn_page().map(|()| sorted)
    }

    fn turn_page(&mut self) -> Result<()> {
        let Some((request, size)) = self.next.take() else { return Ok(()) };
        let page = Snapshot::search_all(self.snapshots, &request.clone().size(size))?;
        let bytes: usize = page.hits.iter().filter_map(|hit| hit.source.as_ref()).map(String::len).sum();
        let next_size = (PAGE_BYTES / (bytes / size.max(1)).max(1)).min(self.largest_page).max(1);
        self.next =
            page.cursor.filter(|_| page.hits.len() == size).map(|cursor| (request.after(cursor), next_size));
        self.page = page.hits.into_iter();
        Ok(())
    }
}

impl Iterator for Sorted<'_> {
    type Item = Result<Exported>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.page.len() == 0
            && let Err(error) = self.turn_page()
        {
            return Some(Err(error));
        }
        let Hit { index, id, routing, source, .. } = self.page.next()?;
        let index = (self.snapshots.len() > 1).then(|| index.to_string());
        Some(Ok(Exported {
            index,
            id: id.unwrap_or_default(),
            routing,
            source: source.unwrap_or_else(|| "{}".to_owned()),
        }))
    }
}
