//! The values that one segment has for the members of buckets, as keys that sort as the values do.

use std::ops::RangeInclusive;

use super::members::{BATCH, Members};
use crate::codec::number::{NumberKind, from_float, from_signed, to_signed};
use crate::error::Result;
use crate::fields::FieldData;
use crate::mapping::Instant;
use crate::numbering::DocId;
use crate::query::aggregation::{Interval, Key, Projection, ValueSource};
use crate::structures::Column;

/// The key of a keyword is its ordinal in the segment. A `missing` keyword has the one after the last.
pub(super) struct Values<'a> {
    members: &'a dyn Members,
    segment: usize,
    column: Option<Column<'a>>,
    missing: Option<u64>,
    /// The column's kind, if its keys have to become those of floats.
    converted: Option<NumberKind>,
    /// Whether the column has nanoseconds, where the keys are milliseconds.
    in_nanos: bool,
    projection: Option<&'a Projection>,
    /// Turns each number into the key of its step.
    steps: Option<(&'a Interval, &'a ValueSource)>,
    /// Whether a member's repeated key comes only once.
    distinct: bool,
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
        let projection = source.projection.as_ref();
        let converted = stored.filter(|_| stored != source.kind && projection.is_none());
        let in_nanos = source.in_nanos[index];
        Ok(Self {
            members,
            segment,
            column,
            missing,
            converted,
            in_nanos,
            projection,
            steps: None,
            distinct: false,
        })
    }

    /// Each member's keys once each, or those of the histogram steps that its values are in.
    pub fn distinct(self, steps: Option<(&'a Interval, &'a ValueSource)>) -> Self {
        Self { steps, distinct: true, ..self }
    }

    #[inline]
    pub fn has_any(&self, doc: DocId) -> bool {
        self.missing.is_some() || self.column.is_some_and(|column| column.values(doc).len() > 0)
    }

    /// No key is outside these, unless the file lies.
    pub fn bounds(&self) -> RangeInclusive<u64> {
        if let Some(projection) = self.projection {
            return projection.bounds();
        }
        let docs = self.members.root().searched.segments()[self.segment].all();
        let stored = self.column.and_then(|column| column.bounds(docs));
        let stored = stored.into_iter().flat_map(|(least, most)| [least, most].map(|key| self.convert(key)));
        let keys = stored.chain(self.missing).map(|key| self.step(key));
        keys.clone().min().unwrap_or(0)..=keys.max().unwrap_or(0)
    }

    /// Visits batches of documents, their buckets and their keys. A member's keys are adjacent and ascend.
    pub fn visit(&self, mut visitor: impl FnMut(&[DocId], &[u32], &[u64])) -> Result<()> {
        let mut keys = Vec::new();
        match self.column {
            None if self.missing.is_none() => Ok(()),
            _ if let Some(projection) = self.projection => self.visit_projected(projection, visitor),
            Some(column) if column.is_single() => self.members.visit(self.segment, &mut |docs, buckets| {
                column.gather(docs, &mut keys);
                if self.converted.is_some() || self.in_nanos || self.steps.is_some() {
                    keys.iter_mut().for_each(|key| *key = self.step(self.convert(*key)));
                }
                visitor(docs, buckets, &keys);
            }),
            _ => self.visit_each(visitor),
        }
    }

    /// A projection does not keep the order of points, so each member's keys are sorted anew.
    fn visit_projected(
        &self,
        projection: &Projection,
        mut visitor: impl FnMut(&[DocId], &[u32], &[u64]),
    ) -> Result<()> {
        let (mut docs, mut buckets, mut keys, mut own) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        self.members.visit(self.segment, &mut |members, parents| {
            for (&doc, &bucket) in members.iter().zip(parents) {
                match self.column.as_ref().map(|column| column.values(doc)).filter(|points| points.len() > 0)
                {
                    Some(points) => own.extend(points.filter_map(|point| projection.apply(point))),
                    None => own.extend(self.missing.and_then(|point| projection.apply(point))),
                }
                own.sort_unstable();
                if self.distinct {
                    own.dedup();
                }
                keys.append(&mut own);
                docs.resize(keys.len(), doc);
                buckets.resize(keys.len(), bucket);
            }
            visitor(&docs, &buckets, &keys);
            docs.clear();
            buckets.clear();
            keys.clear();
        })
    }

    fn visit_each(&self, mut visitor: impl FnMut(&[DocId], &[u32], &[u64])) -> Result<()> {
        let (mut docs, mut buckets, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        self.members.visit(self.segment, &mut |members, parents| {
            for (&doc, &bucket) in members.iter().zip(parents) {
                let mut last = None;
                let mut push = |key| {
                    let key = self.step(key);
                    if last.replace(key) != Some(key) || !self.distinct {
                        docs.push(doc);
                        buckets.push(bucket);
                        keys.push(key);
                    }
                };
                match self.column.as_ref().map(|column| column.values(doc)).filter(|values| values.len() > 0)
                {
                    Some(values) => values.for_each(|key| push(self.convert(key))),
                    None => self.missing.into_iter().for_each(push),
                }
                if keys.len() >= BATCH {
                    visitor(&docs, &buckets, &keys);
                    docs.clear();
                    buckets.clear();
                    keys.clear();
                }
            }
        })?;
        visitor(&docs, &buckets, &keys);
        Ok(())
    }

    #[inline]
    fn convert(&self, key: u64) -> u64 {
        let key = if self.in_nanos { from_signed(Instant::at_nanos(to_signed(key)).millis) } else { key };
        self.converted.map_or(key, |kind| from_float(kind.to_f64(key)))
    }

    #[inline]
    fn step(&self, key: u64) -> u64 {
        self.steps.map_or(key, |(interval, source)| from_float(interval.step(source.to_f64(key))))
    }
}
