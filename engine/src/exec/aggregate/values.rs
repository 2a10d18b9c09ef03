//! The values that one segment has for the members of buckets, as keys that sort as the values do.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::computed;
use super::members::{BATCH, Members};
use super::pass::Share;
use crate::codec::doc_set::{StoredDocSet, docs_in, within};
use crate::codec::number::{NumberKind, from_float, from_signed, to_signed};
use crate::error::Result;
use crate::fields::FieldData;
use crate::mapping::Instant;
use crate::numbering::{DocId, DocRange};
use crate::query::aggregation::{Key, Projection, ValueSource};
use crate::simd::dispatch;
use crate::structures::Column;

/// The key of a keyword is its ordinal in the segment. A `missing` keyword has the one after the last.
pub(super) struct Values<'a> {
    members: &'a dyn Members,
    column: Option<Column<'a>>,
    missing: Option<u64>,
    /// The column's kind, if its keys have to become those of floats.
    converted: Option<NumberKind>,
    /// Whether the column has nanoseconds, where the keys are milliseconds.
    in_nanos: bool,
    projection: Option<Projection>,
    /// The source, if its values are in no column.
    computed: Option<&'a ValueSource>,
    /// A computed text's key is its place among these.
    texts: &'a [String],
}

/// Members side by side with their keys. A member comes once for each, and its keys ascend.
#[derive(Default)]
struct Rows {
    docs: Vec<DocId>,
    buckets: Vec<u32>,
    keys: Vec<u64>,
}

impl<'a> Values<'a> {
    pub fn open(source: &'a ValueSource, members: &'a dyn Members, segment: usize) -> Result<Self> {
        let view = members.root().searched.segments()[segment];
        let index = members.root().searched.index_of(segment);
        let field = &source.fields[index];
        let stored = view.field(field).and_then(FieldData::as_numbers).map(|numbers| numbers.kind);
        let column = match stored {
            Some(kind) => view.numbers(field, kind)?,
            None => view.ordinals(field)?,
        };
        let missing = source.missing.as_ref().map(|missing| match missing {
            Key::Number(key) => *key,
            Key::Text(_) => view.dictionary(field).map_or(0, |terms| terms.len().into()),
        });
        let converted = stored.filter(|_| stored != source.kind && source.projection.is_none());
        Ok(Self {
            members,
            column,
            missing,
            converted,
            in_nanos: source.in_nanos[index],
            projection: source.projection,
            computed: source.computed.as_ref().map(|_| source),
            texts: &[],
        })
    }

    /// For a source that computes texts, which are all among these.
    pub fn among(self, texts: &'a [String]) -> Self {
        Self { texts, ..self }
    }

    /// No member has a key outside these, in any segment, unless a file lies.
    pub fn bounds(source: &ValueSource, members: &dyn Members) -> Result<RangeInclusive<u64>> {
        if let Some(projection) = source.projection {
            return Ok(projection.bounds());
        }
        if source.computed.is_some() {
            let is_float = source.kind == Some(NumberKind::Float);
            return Ok(if is_float { from_float(f64::MIN)..=from_float(f64::MAX) } else { 0..=u64::MAX });
        }
        let mut keys = Vec::new();
        for segment in members.root().segments() {
            let values = Values::open(source, members, segment)?;
            let stored = values.column.and_then(|column| column.bounds(members.root().extent(segment)));
            keys.extend(
                stored.into_iter().flat_map(|(least, most)| [least, most].map(|key| values.convert(key))),
            );
            keys.extend(values.missing);
        }
        Ok(keys.iter().copied().min().unwrap_or(0)..=keys.iter().copied().max().unwrap_or(0))
    }

    #[inline]
    pub fn has_any(&self, doc: DocId) -> bool {
        self.missing.is_some() || self.column.is_some_and(|column| column.values(doc).len() > 0)
    }

    /// Visits batches of documents, their buckets and their keys. A member's keys are adjacent and ascend.
    pub fn visit(&self, share: Share, mut visitor: impl FnMut(&[DocId], &[u32], &[u64])) -> Result<()> {
        self.visit_rows(share, None, Order::Kept, &mut visitor)
    }

    /// The same once `renumber` has changed the keys, with each member's new keys once each.
    pub fn visit_distinct(
        &self,
        share: Share,
        renumber: Renumber,
        mut visitor: impl FnMut(&[DocId], &[u32], &[u64]),
    ) -> Result<()> {
        self.visit_rows(share, Some(renumber), Order::Kept, &mut visitor)
    }

    /// Either of those, for a visitor that needs neither the documents nor their order.
    pub fn visit_unordered(
        &self,
        share: Share,
        renumber: Option<Renumber>,
        mut visitor: impl FnMut(&[u32], &[u64]),
    ) -> Result<()> {
        self.visit_rows(share, renumber, Order::Any, &mut |_, buckets, keys| visitor(buckets, keys))
    }

    fn visit_rows(
        &self,
        share: Share,
        renumber: Option<Renumber>,
        order: Order,
        visitor: RowVisitor,
    ) -> Result<()> {
        if let Some(source) = self.computed {
            return computed::visit_keys(source, self.members, share, self.texts, renumber, visitor);
        }
        let column = match self.column {
            None if self.missing.is_none() => return Ok(()),
            Some(column) if column.is_aligned() && self.projection.is_none() => column,
            _ => return self.visit_listed(share, renumber, visitor),
        };
        let (mut rows, mut gaps) = (Rows::default(), Vec::new());
        self.members.visit(share, &mut |docs, buckets| {
            column.gather(docs, &mut rows.keys);
            if self.converted.is_some() || self.in_nanos {
                rows.keys.iter_mut().for_each(|key| *key = self.convert(*key));
            }
            column.present().iter().for_each(|present| find_gaps(present, docs, &mut gaps));
            let (docs, buckets) = match self.missing {
                Some(missing) => {
                    gaps.iter().for_each(|&gap| rows.keys[gap] = missing);
                    (docs, buckets)
                }
                None if gaps.is_empty() => (docs, buckets),
                None => {
                    rows.close_gaps(&gaps, order, docs, buckets);
                    (&rows.docs[..], &rows.buckets[..])
                }
            };
            renumber.into_iter().for_each(|renumber| renumber(&mut rows.keys));
            visitor(docs, buckets, &rows.keys);
        })
    }

    fn visit_listed(&self, share: Share, renumber: Option<Renumber>, visitor: RowVisitor) -> Result<()> {
        let mut flush = |rows: &mut Rows| {
            if let Some(renumber) = renumber {
                renumber(&mut rows.keys);
                rows.drop_repeats();
            }
            visitor(&rows.docs, &rows.buckets, &rows.keys);
            rows.truncate(0);
        };
        let mut rows = Rows::default();
        self.members.visit(share, &mut |docs, buckets| {
            for (&doc, &bucket) in docs.iter().zip(buckets) {
                let first = rows.keys.len();
                match self.column.as_ref().map(|column| column.values(doc)).filter(|values| values.len() > 0)
                {
                    Some(values) => rows.keys.extend(values.map(|key| self.convert(key))),
                    None => rows.keys.extend(self.missing),
                }
                if let Some(projection) = &self.projection {
                    rows.project_from(first, projection);
                }
                rows.docs.resize(rows.keys.len(), doc);
                rows.buckets.resize(rows.keys.len(), bucket);
                if rows.keys.len() >= BATCH {
                    flush(&mut rows);
                }
            }
            // The next batch need not go on from this one's documents.
            flush(&mut rows);
        })
    }

    #[inline]
    fn convert(&self, key: u64) -> u64 {
        let key = if self.in_nanos { from_signed(Instant::at_nanos(to_signed(key)).millis) } else { key };
        self.converted.map_or(key, |kind| from_float(kind.to_f64(key)))
    }
}

pub(super) type Renumber<'a> = &'a dyn Fn(&mut [u64]);

type RowVisitor<'a> = &'a mut dyn FnMut(&[DocId], &[u32], &[u64]);

#[derive(Clone, Copy)]
enum Order {
    Kept,
    /// The documents are not given.
    Any,
}

/// Replaces `gaps` with the places of those of some ascending documents that are not `present`.
fn find_gaps(present: &StoredDocSet, docs: &[DocId], gaps: &mut Vec<usize>) {
    gaps.clear();
    let (Some(&first), Some(&last)) = (docs.first(), docs.last()) else { return };
    dispatch(
        #[inline(always)]
        || {
            let span = first..last + 1;
            if span.len() == docs.len()
                && (first.0..).zip(docs).fold(0, |strays, (next, doc)| strays | next ^ doc.0) == 0
            {
                for start in (first.round_down(64)..span.end).starts(64) {
                    let absent = !present.word(start.index() / 64) & within(start, &span);
                    gaps.extend(docs_in(absent, start).map(|doc| (doc - first) as usize));
                }
            } else {
                // Without branches, since a gap is rare and cannot be foreseen.
                gaps.resize(docs.len(), 0);
                let (places, present, mut found) = (&mut gaps[..], *present, 0);
                for (place, &doc) in docs.iter().enumerate() {
                    places[found] = place;
                    found += usize::from(!present.contains(doc));
                }
                gaps.truncate(found);
            }
        },
    );
}

impl Rows {
    /// Takes the members that are not at these ascending places, whose keys it has already.
    fn close_gaps(&mut self, gaps: &[usize], order: Order, docs: &[DocId], buckets: &[u32]) {
        buckets.clone_into(&mut self.buckets);
        match order {
            Order::Any => {
                for &gap in gaps.iter().rev() {
                    self.keys.swap_remove(gap);
                    self.buckets.swap_remove(gap);
                }
            }
            Order::Kept => {
                docs.clone_into(&mut self.docs);
                let ends = gaps.iter().skip(1).copied().chain([docs.len()]);
                for (closed, (&gap, end)) in
                    gaps.iter().zip(ends).enumerate().filter(|(_, (gap, end))| *gap + 1 < *end)
                {
                    self.docs.copy_within(gap + 1..end, gap - closed);
                    self.buckets.copy_within(gap + 1..end, gap - closed);
                    self.keys.copy_within(gap + 1..end, gap - closed);
                }
                self.truncate(docs.len() - gaps.len());
            }
        }
    }

    /// A projection leaves some points out and does not keep their order, so one member's keys are sorted anew.
    fn project_from(&mut self, first: usize, projection: &Projection) {
        let points: SmallVec<[u64; 4]> = self.keys.drain(first..).collect();
        self.keys.extend(points.into_iter().filter_map(|point| projection.apply(point)));
        self.keys[first..].sort_unstable();
    }

    fn drop_repeats(&mut self) {
        let (mut kept, mut last) = (0, None);
        for at in 0..self.keys.len() {
            let row = (self.docs[at], self.buckets[at], self.keys[at]);
            (self.docs[kept], self.buckets[kept], self.keys[kept]) = row;
            kept += usize::from(last.replace(row) != Some(row));
        }
        self.truncate(kept);
    }

    fn truncate(&mut self, len: usize) {
        self.docs.truncate(len);
        self.buckets.truncate(len);
        self.keys.truncate(len);
    }
}
