//! `multi_terms`, which counts every combination of values, and `composite`, which holds only one page of them.

use std::collections::BTreeMap;

use super::Run;
use super::buckets::by_parent;
use super::members::Members;
use super::pass::{Share, pass};
use super::results::{AggregationResult, AggregationResults, Bucket, BucketKey, Buckets, Style};
use super::tally::{Entry, Tally};
use super::tuples::{Axis, Tuple, Tuples};
use crate::codec::number::to_float;
use crate::error::Result;
use crate::query::aggregation::{After, Composite, Key, MultiTerms, Part, ResolvedAggregation};

impl Run<'_> {
    pub(super) fn multi_terms(
        &self,
        terms: &MultiTerms,
        children: &[ResolvedAggregation],
        members: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let axis = |source| {
            Ok(Axis { tally: Tally::new(source, None, members, None)?, descending: false, missing: None })
        };
        let tuples = Tuples { members, axes: terms.sources.iter().map(axis).collect::<Result<_>>()? };
        let (counted, mut totals, mut entries) = (tuples.count()?, vec![0; members.buckets()], Vec::new());
        for (place, (tuple, count)) in
            (0..).zip(&counted).filter(|(_, (_, count))| *count >= terms.min_doc_count)
        {
            totals[tuple[0] as usize] += count;
            entries.push(Entry::counted(tuple[0] as u32, place, *count));
        }
        let tuple_of = |entry: &Entry| &counted[entry.key as usize].0;
        let members_of = |entries: &[Entry]| tuples.members(entries.iter().map(tuple_of).collect());
        let shown = self.choose(members_of, entries, &terms.order, terms.size, children)?;

        let mut readers: Vec<_> = tuples.axes.iter().map(|axis| axis.tally.values()).collect();
        let mut results = Vec::new();
        for (shown, mut rest) in by_parent(shown, totals.len()).into_iter().zip(totals) {
            let mut buckets = Vec::new();
            for (entry, aggregations) in shown {
                let values = tuples.keys(tuple_of(&entry)).flatten().zip(&mut readers).zip(&terms.sources);
                let keys =
                    values.map(|((key, value_of), source)| Ok(BucketKey::printed(value_of(key)?, source)));
                let key = BucketKey::List(keys.collect::<Result<_>>()?);
                self.spend(0, 2 * key.bytes())?;
                rest -= entry.count;
                let (key_text, docs) = (Some(key.to_string()), entry.count);
                buckets.push(Bucket { key: Some(key), key_text, docs, aggregations, ..Bucket::default() });
            }
            let buckets = Buckets::new(Style::Terms { shows_error: terms.shows_error }, buckets);
            results.push(AggregationResult::Buckets(Buckets { other_docs: Some(rest), ..buckets }));
        }
        Ok(results)
    }

    pub(super) fn composite(
        &self,
        composite: &Composite,
        children: &[ResolvedAggregation],
        members: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        self.check_room(members.buckets().saturating_mul(composite.size))?;
        let axes = composite.parts.iter().map(|part| {
            let tally = Tally::new(&part.source, part.interval.as_ref(), members, None)?;
            Ok(Axis { tally, descending: part.descending, missing: part.missing })
        });
        let tuples = Tuples { members, axes: axes.collect::<Result<_>>()? };
        let pages = first_tuples(&tuples, &Start::new(&tuples, &composite.after)?, composite.size)?;
        let chosen: Vec<&Tuple> = pages.iter().flat_map(Page::keys).collect();
        self.spend(chosen.len(), 0)?;
        let mut answers = match children {
            [] => vec![AggregationResults::default(); chosen.len()],
            _ => self.level(children, &tuples.members(chosen))?,
        }
        .into_iter();

        let mut readers: Vec<_> = tuples.axes.iter().map(|axis| axis.tally.values()).collect();
        let mut results = Vec::new();
        for page in &pages {
            let mut buckets = Vec::new();
            for ((tuple, &docs), aggregations) in page.iter().zip(&mut answers) {
                let values = tuples.keys(tuple).zip(&mut readers).zip(&composite.parts);
                let keys = values.map(|((key, value_of), part)| {
                    Ok((part.name.clone(), key.map(value_of).transpose()?.map(|value| key_of(value, part))))
                });
                let key = BucketKey::Named(keys.collect::<Result<_>>()?);
                self.spend(0, key.bytes())?;
                buckets.push(Bucket { key: Some(key), docs, aggregations, ..Bucket::default() });
            }
            let after_key = buckets.last().and_then(|last| last.key.clone());
            let buckets = Buckets::new(Style::Terms { shows_error: false }, buckets);
            results.push(AggregationResult::Buckets(Buckets { after_key, ..buckets }));
        }
        Ok(results)
    }
}

fn key_of(value: Key, part: &Part) -> BucketKey {
    let bucket = match (value, &part.interval) {
        (Key::Number(step), Some(interval)) => {
            Bucket::of_interval(interval.start(to_float(step)), interval, &part.source)
        }
        (value, _) if part.source.is_boolean() => return BucketKey::printed(value, &part.source),
        (value, _) => Bucket::of_term(value, &part.source),
    };
    // A number's format would lose digits that `after` needs.
    let text = bucket.key_text.filter(|_| part.is_formatted && part.source.decimal().is_none());
    text.map(BucketKey::Text).or(bucket.key).unwrap_or(BucketKey::Integer(0))
}

/// Where a page starts, by the first words of a tuple after its parent.
struct Start {
    words: Tuple,
    /// Whether the tuples that begin with just these words are on the page.
    is_included: bool,
}

impl Start {
    fn new(tuples: &Tuples, after: &[After]) -> Result<Self> {
        let mut words = Tuple::new();
        for (axis, after) in tuples.axes.iter().zip(after) {
            let place = match after {
                After::Missing => Ok(None),
                After::At(Key::Number(key)) => Ok(Some(*key)),
                After::At(Key::Text(term)) => axis.tally.search(term)?.map(Some),
                After::Below(key) => Err(*key),
            };
            axis.push(place.unwrap_or_else(Some), &mut words);
            if place.is_err() {
                return Ok(Self { words, is_included: !axis.descending });
            }
        }
        Ok(Self { words, is_included: after.is_empty() })
    }

    fn admits(&self, tuple: &[u64]) -> bool {
        let order = tuple[1..=self.words.len()].cmp(&self.words);
        order.is_gt() || (order.is_eq() && self.is_included)
    }
}

/// The least tuples so far, with their counts. One that drops out never comes back, so no count is short.
type Page = BTreeMap<Tuple, u64>;

fn first_tuples(tuples: &Tuples, start: &Start, size: usize) -> Result<Vec<Page>> {
    let add = |page: &mut Page, tuple: &Tuple, count: u64| {
        if page.len() == size && page.last_key_value().is_some_and(|(last, _)| tuple > last) {
            return;
        }
        match page.get_mut(tuple) {
            Some(known) => *known += count,
            None => drop(page.insert(tuple.clone(), count)),
        }
        if page.len() > size {
            page.pop_last();
        }
    };
    let read = |pages: &mut Vec<Page>, share: Share| {
        tuples.visit(share, |_, tuple| {
            if start.admits(tuple) {
                add(&mut pages[tuple[0] as usize], tuple, 1);
            }
            Ok(())
        })
    };
    pass(
        tuples.members,
        || vec![Page::new(); tuples.members.buckets()],
        read,
        |all, more| {
            more.into_iter()
                .flatten()
                .for_each(|(tuple, count)| add(&mut all[tuple[0] as usize], &tuple, count))
        },
    )
}
