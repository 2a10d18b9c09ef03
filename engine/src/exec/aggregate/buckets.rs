//! The aggregations whose buckets depend on the values that are found: terms and histograms.

use std::cmp::Ordering;

use super::Run;
use super::members::{Matching, Members};
use super::results::{AggregationResult, AggregationResults, Bucket, Buckets, Style};
use super::tally::{EVERYWHERE, Entry, Rest, Tally};
use crate::codec::number::{from_float, to_float};
use crate::error::Result;
use crate::query::aggregation::{
    AggregationKind, Histogram, Key, Order, OrderBy, ResolvedAggregation, Terms,
};

/// An entry that is shown, with what is nested in it.
type Shown = (Entry, AggregationResults);

impl Run<'_> {
    pub(super) fn terms(
        &self,
        terms: &Terms,
        children: &[ResolvedAggregation],
        members: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let everything =
            (terms.min_doc_count == 0).then(|| Matching::everything(members.root().searched)).transpose()?;
        let tally = Tally::new(&terms.source, None, members, everything.as_ref())?;
        let (mut entries, mut value_of) = (tally.entries()?, tally.values());
        entries.retain(|entry| {
            (terms.min_doc_count..=terms.max_doc_count.unwrap_or(u64::MAX)).contains(&entry.count)
        });
        if terms.is_selective() {
            let selected =
                entries.into_iter().map(|entry| Ok(terms.selects(&value_of(entry.key)?).then_some(entry)));
            entries = selected.filter_map(Result::transpose).collect::<Result<_>>()?;
        }
        if terms.min_doc_count == 0 {
            entries = self.with_unmatched(entries, terms, members.buckets())?;
        }
        let mut totals = vec![0; members.buckets()];
        entries.iter().for_each(|entry| totals[entry.parent as usize] += entry.count);
        let members_of =
            |chosen: &[Entry]| tally.members_with(chosen, fate_of_rest(chosen, members, children));
        let shown = self.choose(members_of, entries, &terms.order, terms.size, children)?;
        let results = by_parent(shown, totals.len()).into_iter().zip(totals).map(|(shown, total)| {
            let rest = total - shown.iter().map(|(entry, _)| entry.count).sum::<u64>();
            let buckets = shown.into_iter().map(|(entry, children)| {
                let value = value_of(entry.key)?;
                self.spend(0, if let Key::Text(text) = &value { text.len() } else { 0 })?;
                Ok(Bucket {
                    docs: entry.count,
                    aggregations: children,
                    ..Bucket::of_term(value, &terms.source)
                })
            });
            let (buckets, style) =
                (buckets.collect::<Result<_>>()?, Style::Terms { shows_error: terms.shows_error });
            let other_docs = (terms.source.grid().is_none() && terms.max_doc_count.is_none()).then_some(rest);
            Ok(AggregationResult::Buckets(Buckets { other_docs, ..Buckets::new(style, buckets) }))
        });
        results.collect()
    }

    /// Adds to each parent bucket the values that only other documents have. These differ in nothing
    /// but their keys, so no more than `size` of them can be shown.
    fn with_unmatched(&self, entries: Vec<Entry>, terms: &Terms, parents: usize) -> Result<Vec<Entry>> {
        let (mut rest, everywhere) =
            entries.split_at(entries.partition_point(|entry| entry.parent < EVERYWHERE));
        self.check_room(parents.saturating_mul(terms.size.min(everywhere.len())))?;
        let mut keys: Vec<u64> = everywhere.iter().map(|entry| entry.key).collect();
        if terms.order.iter().find(|order| order.by == OrderBy::Key).is_some_and(|order| order.descending) {
            keys.reverse();
        }
        let mut all = Vec::new();
        for parent in 0..parents as u32 {
            let found = take_parent(&mut rest, parent);
            let unmatched =
                keys.iter().filter(|&key| found.binary_search_by_key(key, |entry| entry.key).is_err());
            all.extend(
                found.iter().cloned().chain(unmatched.take(terms.size).map(|&key| Entry::empty(parent, key))),
            );
        }
        Ok(all)
    }

    pub(super) fn histogram(
        &self,
        histogram: &Histogram,
        children: &[ResolvedAggregation],
        members: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let tally = Tally::new(&histogram.source, Some(&histogram.interval), members, None)?;
        let mut entries = tally.entries()?;
        entries.retain(|entry| {
            entry.count >= histogram.min_doc_count && histogram.hard_bounds.contains(&to_float(entry.key))
        });
        if histogram.min_doc_count == 0 {
            entries = self.with_gaps(&entries, histogram, members.buckets())?;
        }
        self.check_room(entries.len())?;
        let shown =
            self.choose(|entries| tally.members(entries), entries, &histogram.order, usize::MAX, children)?;
        let results = by_parent(shown, members.buckets()).into_iter().map(|shown| {
            let start = |entry: &Entry| histogram.interval.start(to_float(entry.key));
            let names = shown.iter().map(|(entry, _)| histogram.source.name_of(start(entry)));
            let names = histogram.keyed.then(|| names.collect());
            let buckets = shown.into_iter().map(|(entry, children)| Bucket {
                docs: entry.count,
                aggregations: children,
                ..Bucket::of_interval(start(&entry), &histogram.interval, &histogram.source)
            });
            AggregationResult::of_buckets(Style::Histogram { names }, buckets.collect())
        });
        Ok(results.collect())
    }

    /// Adds the empty intervals between the others, and out to the extended bounds.
    fn with_gaps(&self, mut entries: &[Entry], histogram: &Histogram, parents: usize) -> Result<Vec<Entry>> {
        let ([min, max], mut all) = (histogram.extended_bounds, Vec::new());
        for parent in 0..parents as u32 {
            let mut next = min;
            let mut fill_up_to = |end: f64, all: &mut Vec<Entry>| {
                while let Some(step) = next.filter(|&step| step < end) {
                    all.push(Entry::empty(parent, from_float(step)));
                    self.check_room(all.len())?;
                    next = Some(histogram.interval.after(step));
                }
                next = Some(histogram.interval.after(end));
                Result::<()>::Ok(())
            };
            for entry in take_parent(&mut entries, parent) {
                fill_up_to(to_float(entry.key), &mut all)?;
                all.push(entry.clone());
            }
            if let Some(max) = max {
                fill_up_to(max.next_up(), &mut all)?;
            }
        }
        Ok(all)
    }

    /// The first `size` entries of each parent bucket in this order, with their children's answers.
    pub(super) fn choose<M: Members>(
        &self,
        members_of: impl Fn(&[Entry]) -> M,
        entries: Vec<Entry>,
        order: &[Order],
        size: usize,
        children: &[ResolvedAggregation],
    ) -> Result<Vec<Shown>> {
        let nested = order.iter().map(|order| match &order.by {
            OrderBy::Nested(path, figure) => self.statistic(children, path, figure, &members_of(&entries)),
            OrderBy::Count | OrderBy::Key => Ok(Vec::new()),
        });
        let nested: Vec<Vec<f64>> = nested.collect::<Result<_>>()?;
        let compare = |&a: &usize, &b: &usize| {
            let mut orders = order.iter().zip(&nested).map(|(order, numbers)| {
                let ascending = match order.by {
                    OrderBy::Count => entries[a].count.cmp(&entries[b].count),
                    OrderBy::Key => entries[a].key.cmp(&entries[b].key),
                    OrderBy::Nested(..) => match numbers[a].partial_cmp(&numbers[b]) {
                        Some(ascending) => ascending,
                        // A bucket without a number comes last in both directions.
                        None => return numbers[a].is_nan().cmp(&numbers[b].is_nan()),
                    },
                };
                if order.descending { ascending.reverse() } else { ascending }
            });
            orders.find(|&order| order != Ordering::Equal).unwrap_or(entries[a].key.cmp(&entries[b].key))
        };
        let (mut places, mut chosen): (Vec<usize>, _) = ((0..entries.len()).collect(), Vec::new());
        for siblings in places.chunk_by_mut(|&a, &b| entries[a].parent == entries[b].parent) {
            self.spend(siblings.len().min(size), 0)?;
            let first = if siblings.len() > size {
                siblings.select_nth_unstable_by(size, compare).0
            } else {
                siblings
            };
            first.sort_unstable_by(compare);
            chosen.extend(first.iter().map(|&place| entries[place].clone()));
        }
        drop((entries, places));
        let answers = match children {
            [] => vec![AggregationResults::default(); chosen.len()],
            _ => self.level(children, &members_of(&chosen))?,
        };
        Ok(chosen.into_iter().zip(answers).collect())
    }
}

/// The rest is pooled if it is a small part, and nothing that is worked out for it can fail or take much memory.
fn fate_of_rest(chosen: &[Entry], members: &dyn Members, children: &[ResolvedAggregation]) -> Rest {
    let is_harmless = |child: &ResolvedAggregation| matches!(&child.kind, AggregationKind::Metric(_, source) if source.computed.is_none());
    let are_most = 3 * chosen.iter().map(|entry| entry.count).sum::<u64>() > 2 * members.root().docs();
    if are_most && children.iter().all(is_harmless) { Rest::Pooled } else { Rest::Dropped }
}

fn take_parent<'a>(entries: &mut &'a [Entry], parent: u32) -> &'a [Entry] {
    entries.split_off(..entries.partition_point(|entry| entry.parent <= parent)).unwrap_or_default()
}

pub(super) fn by_parent(shown: Vec<Shown>, parents: usize) -> Vec<Vec<Shown>> {
    let mut grouped = vec![Vec::new(); parents];
    shown.into_iter().for_each(|shown| grouped[shown.0.parent as usize].push(shown));
    grouped
}
