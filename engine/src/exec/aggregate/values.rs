//! The values that one segment has for the members of buckets, as keys that sort as the values do.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::computed;
use super::members::{BATCH, Members};
use super::pass::Share;
use crate::codec::doc_set::StoredDocSet;
use crate::codec::number::{NumberKind, from_float, from_signed, to_signed};
use crate::error::Result;
use crate::fields::FieldData;
use crate::mapping::Instant;
use crate::numbering::DocId;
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
        })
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
        self.visit_rows(share, None, &mut visitor)
    }

    /// The same once `renumber` has changed the keys, with each member's new keys once each.
    pub fn visit_distinct(
        &self,
        share: Share,
        renumber: Renumber,
        mut visitor: impl FnMut(&[DocId], &[u32], &[u64]),
    ) -> Result<()> {
        self.visit_rows(share, Some(renumber), &mut visitor)
    }

    fn visit_rows(&self, share: Share, renumber: Option<Renumber>, visitor: RowVisitor) -> Result<()> {
        match self.column {
            _ if let Some(source) = self.computed => {
                computed::visit_keys(source, self.members, share, &[], renumber, visitor)
            }
            None if self.missing.is_none() => Ok(()),
            Some(column) if column.is_aligned() && self.projection.is_none() => {
                self.visit_aligned(share, &column, renumber, visitor)
            }
            _ => self.visit_listed(share, renumber, visitor),
        }
    }

    fn visit_aligned(
        &self,
        share: Share,
        column: &Column,
        renumber: Option<Renumber>,
        visitor: RowVisitor,
    ) -> Result<()> {
        let mut rows = Rows::default();
        self.members.visit(share, &mut |docs, buckets| {
            let (mut docs, mut buckets) = (docs, buckets);
            column.gather(docs, &mut rows.keys);
            if self.converted.is_some() || self.in_nanos {
                rows.keys.iter_mut().for_each(|key| *key = self.convert(*key));
            }
            let keys = match (column.present().filter(|present| has_gaps(present, docs)), self.missing) {
                (None, _) => &mut rows.keys[..],
                (Some(present), Some(missing)) => {
                    let gaps = rows.keys.iter_mut().zip(docs).filter(|&(_, &doc)| !present.contains(doc));
                    gaps.for_each(|(key, _)| *key = missing);
                    &mut rows.keys
                }
                (Some(present), None) => {
                    let kept = rows.keep_present(present, docs, buckets);
                    (docs, buckets) = (&rows.docs[..kept], &rows.buckets[..kept]);
                    &mut rows.keys[..kept]
                }
            };
            renumber.into_iter().for_each(|renumber| renumber(keys));
            visitor(docs, buckets, keys);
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

/// False only if all these ascending documents have a value.
fn has_gaps(present: &StoredDocSet, docs: &[DocId]) -> bool {
    let (Some(first), Some(last)) = (docs.first(), docs.last()) else { return false };
    (first.index() / 64..=last.index() / 64).any(|word| present.word(word) != u64::MAX)
}

impl Rows {
    /// Moves the keys of the members that are `present` to the front, and returns how many they are.
    fn keep_present(&mut self, present: StoredDocSet, docs: &[DocId], buckets: &[u32]) -> usize {
        let len = docs.len();
        self.docs.resize(len, DocId::FIRST);
        self.buckets.resize(len, 0);
        let (own_docs, own_buckets, keys) =
            (&mut self.docs[..len], &mut self.buckets[..len], &mut self.keys[..len]);
        dispatch(
            #[inline(always)]
            || {
                let mut kept = 0;
                for (at, (&doc, &bucket)) in docs.iter().zip(buckets).enumerate() {
                    (own_docs[kept], own_buckets[kept], keys[kept]) = (doc, bucket, keys[at]);
                    kept += usize::from(present.contains(doc));
                }
                kept
            },
        )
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
