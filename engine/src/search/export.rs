//! Streams every match in write order.

use std::borrow::Cow;
use std::sync::Arc;

use super::scope::Scope;
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::exec::{Plan, SegmentSearch};
use crate::merge::{InOrder, Selection};
use crate::query::{SearchRequest, SourceFilter};
use crate::snapshot::{Document, Snapshot};

/// The documents that [`Snapshot::export`] selects. It holds one stored block for each segment, and at most
/// one bit for each document.
pub struct Export<'a> {
    documents: InOrder<'a>,
    filter: SourceFilter,
    has_failed: bool,
}

/// The documents that a request's query matches, for each segment of the shards that it names.
pub(crate) fn select(snapshot: &Snapshot, request: &SearchRequest) -> Result<Vec<Selection>> {
    if request.collapse.is_some() {
        return Err(Error::unsupported("\"collapse\" is not supported where every match is taken"));
    }
    let scope = Scope::new(std::slice::from_ref(snapshot), request)?;
    let plans = scope.plans(false, &mut None)?;
    let selection = |target: &SegmentSearch| {
        let only = (!matches!(target.plan, Plan::All)).then(|| target.matches().map(Arc::new)).transpose()?;
        Ok(Selection { only, ..Selection::all(target.view) })
    };
    scope.targets(&plans, &None).iter().map(selection).collect()
}

impl Snapshot {
    /// Every document that the request's query matches, in write order, with the part of `_source` that the
    /// request selects. Its `size` sets no limit; a request with a sort or a place to start from is refused.
    pub fn export(&self, request: &SearchRequest) -> Result<Export<'_>> {
        let has_start = request.from > 0 || request.cursor.is_some() || request.search_after.is_some();
        if has_start || !request.sort_keys(self.definition(), Clock::default())?.is_empty() {
            return Err(Error::unsupported(
                "an export has every match in write order, so it takes no sort, from or cursor",
            )
            .with_hint("scroll for another order"));
        }
        let mut selections = select(self, request)?.into_iter().peekable();
        let parts = self.segments().iter().filter_map(|view| {
            let selection =
                selections.next_if(|selection| Arc::ptr_eq(&selection.view.segment, &view.segment))?;
            Some((view, selection.docs, selection.only))
        });
        Ok(Export {
            documents: InOrder::over(parts)?,
            filter: request.hits.source.for_index(self.definition()),
            has_failed: false,
        })
    }
}

impl Export<'_> {
    fn read(&mut self) -> Result<Option<Document>> {
        let Some((_, _, mut stored)) = self.documents.next()? else { return Ok(None) };
        let source = self.filter.apply(stored.source)?.unwrap_or(Cow::Borrowed("{}"));
        stored.source = &source;
        Ok(Some(Document::new(&stored)))
    }
}

impl Iterator for Export<'_> {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.has_failed { Ok(None) } else { self.read() };
        self.has_failed |= next.is_err();
        next.transpose()
    }
}
