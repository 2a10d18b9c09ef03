//! Histograms of range fields: a document is in every bucket that one of its intervals touches.
//!
//! Intervals are terms and have no column, so those of a segment are read from its postings.

use super::members::Members;
use super::pass::Share;
use super::rows::try_visit;
use crate::codec::number::from_float;
use crate::error::Result;
use crate::mapping::RangeType;
use crate::numbering::DocId;
use crate::query::aggregation::{Interval, Key, MAX_BUCKETS, Spans, ValueSource, too_many_buckets};

/// Visits each member with a value from each of its buckets.
pub(super) fn visit(
    source: &ValueSource,
    spans: &Spans,
    members: &dyn Members,
    share: Share,
    mut visitor: impl FnMut(DocId, u32, &mut Vec<Key>) -> Result<()>,
) -> Result<()> {
    let (Spans { interval, steps, .. }, searched) = (spans, members.root().searched);
    let (all, mut values) = (steps_of_documents(source, spans, members, share.segment)?, Vec::new());
    try_visit(members, share, |docs, buckets| {
        for (&doc, &bucket) in docs.iter().zip(buckets) {
            searched.check_time()?;
            values.clear();
            let mut step = f64::NEG_INFINITY;
            for &(_, first, last) in
                all[all.partition_point(|span| span.0 < doc)..].iter().take_while(|span| span.0 == doc)
            {
                step = step.max(first).max(*steps.start());
                while step <= last.min(*steps.end()) {
                    if values.len() == MAX_BUCKETS {
                        return Err(
                            too_many_buckets().with_hint("a range with an open end needs \"hard_bounds\"")
                        );
                    }
                    // Division may put the very start of a bucket of fractions into the one before.
                    let inside = if let Interval::Numbers { .. } = interval { step + 0.5 } else { step };
                    values.push(Key::Number(from_float(interval.start(inside))));
                    step = interval.after(step);
                }
            }
            visitor(doc, bucket, &mut values)?;
        }
        Ok(())
    })
}

/// Each interval's document, with the steps of its ends. They ascend.
fn steps_of_documents(
    source: &ValueSource,
    spans: &Spans,
    members: &dyn Members,
    segment: usize,
) -> Result<Vec<(DocId, f64, f64)>> {
    let (searched, docs, mut all) = (members.root().searched, members.root().set(segment), Vec::new());
    let view = searched.segments()[segment];
    let Some(dictionary) = view.dictionary(&source.fields[searched.index_of(segment)]) else {
        return Ok(all);
    };
    let mut terms = dictionary.cursor();
    while let Some(entry) = terms.advance()? {
        let ends =
            RangeType::keys_of(terms.text()?).ok_or_else(|| view.file.corrupt("a term is not a range"))?;
        let [first, last] = ends.map(|key| spans.interval.step(spans.kind.to_f64(key)));
        dictionary
            .postings(&entry)?
            .for_each(|doc| all.extend(docs.contains(doc).then_some((doc, first, last))));
    }
    all.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    Ok(all)
}
