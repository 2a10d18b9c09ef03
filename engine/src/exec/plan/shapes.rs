//! The documents of one segment whose shapes a query selects.

use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::exec::Deadline;
use crate::geo::{ShapeRelation, ShapeSearch};
use crate::segment::Segment;

/// Each distinct shape is examined once, and only if it is near the query's.
pub(super) fn gather(
    segment: &Segment,
    field: &str,
    search: &ShapeSearch,
    deadline: Deadline,
) -> Result<DocSet> {
    let mut docs = DocSet::new(segment.docs());
    let Some(dictionary) = segment.dictionary(field) else { return Ok(docs) };
    let mut selected = Vec::new();
    for (first, end) in search.runs() {
        let mut terms = dictionary.cursor();
        terms.seek(first.as_bytes())?;
        while let Some(entry) = terms.advance()?.filter(|_| terms.term() < end.as_bytes()) {
            deadline.check()?;
            let unreadable = || Err(segment.input().file.corrupt("a shape cannot be read"));
            if search.selects(terms.term()).unwrap_or_else(unreadable)? {
                selected.push(u64::from(entry.ord));
                dictionary.postings(&entry)?.for_each(|doc| docs.insert(doc));
            }
        }
    }
    // An array of objects gives a document several terms, and all of them have to be within.
    let ordinals = if search.relation == ShapeRelation::Within { segment.ordinals(field)? } else { None };
    let Some(ordinals) = ordinals.filter(|ordinals| !ordinals.is_single()) else { return Ok(docs) };
    let mut wholly = DocSet::new(segment.docs());
    let is_selected = |ordinal| selected.binary_search(&ordinal).is_ok();
    docs.iter().filter(|&doc| ordinals.values(doc).all(is_selected)).for_each(|doc| wholly.insert(doc));
    Ok(wholly)
}
