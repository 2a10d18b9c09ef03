//! `adjacency_matrix`. A bucket is a pair of filters, or a filter paired with itself, that has documents.

use super::Run;
use super::members::{Batcher, Matching, Members, Visitor};
use super::pass::{Share, pass};
use super::results::{AggregationResult, Bucket, Style};
use super::table::Table;
use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::numbering::DocId;
use crate::query::Node;
use crate::query::aggregation::{Adjacency, ResolvedAggregation};

impl Run<'_> {
    pub(super) fn adjacency(
        &self,
        matrix: &Adjacency<Vec<Node>>,
        children: &[ResolvedAggregation],
        parent: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let sets = matrix.queries.iter().map(|query| parent.root().searched.matching(query));
        let (sets, filters) = (sets.collect::<Result<_>>()?, matrix.names.len());
        let mut members = InPairs { parent, sets, only_pairs: matrix.only_pairs, chosen: Vec::new() };
        let table = || Table::new(parent.buckets(), &(0..=(filters * filters) as u64), parent.root().docs());
        let count = |table: &mut Table, share: Share| {
            members.visit_pairs(share, |_, parent, pair| table.add(parent, pair, 1))
        };
        let counts = pass(parent, table, count, Table::absorb)?.into_counts();
        members.chosen = counts.into_iter().map(|(pair, _)| pair).collect();
        members.chosen.sort_unstable();

        let longest = matrix.names.iter().map(String::len).max().unwrap_or(0);
        self.spend(
            members.chosen.len(),
            members.chosen.len().saturating_mul(2 * longest + matrix.separator.len()),
        )?;
        let empty = |bucket: usize| {
            let pair = members.chosen[bucket].1 as usize;
            let (first, second) = (&matrix.names[pair / filters], &matrix.names[pair % filters]);
            Bucket::named(Some(&if first == second {
                first.clone()
            } else {
                format!("{first}{}{second}", matrix.separator)
            }))
        };
        let mut grouped = vec![Vec::new(); parent.buckets()];
        for (bucket, &(parent, _)) in self.fill(children, &members, empty)?.into_iter().zip(&members.chosen) {
            grouped[parent as usize].push(bucket);
        }
        let result = |mut buckets: Vec<Bucket>| {
            buckets.sort_by_cached_key(Bucket::name);
            AggregationResult::of_buckets(Style::Terms { shows_error: false }, buckets)
        };
        Ok(grouped.into_iter().map(result).collect())
    }
}

struct InPairs<'a> {
    parent: &'a dyn Members,
    /// For each filter.
    sets: Vec<Vec<DocSet>>,
    only_pairs: bool,
    /// The parent and pair of each bucket, ascending.
    chosen: Vec<(u32, u64)>,
}

impl InPairs<'_> {
    fn visit_pairs(&self, share: Share, mut visitor: impl FnMut(DocId, u32, u64)) -> Result<()> {
        let (filters, mut matched) = (self.sets.len(), Vec::new());
        self.parent.visit(share, &mut |docs, parents| {
            for (&doc, &parent) in docs.iter().zip(parents) {
                matched.clear();
                matched.extend((0..filters).filter(|&filter| self.sets[filter][share.segment].contains(doc)));
                for (place, first) in matched.iter().enumerate() {
                    let seconds = &matched[place + usize::from(self.only_pairs)..];
                    seconds.iter().for_each(|second| visitor(doc, parent, (first * filters + second) as u64));
                }
            }
        })
    }
}

impl Members for InPairs<'_> {
    fn root(&self) -> &Matching<'_> {
        self.parent.root()
    }

    fn buckets(&self) -> usize {
        self.chosen.len()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        Batcher::run(visitor, |out| {
            self.visit_pairs(share, |doc, parent, pair| {
                if let Ok(bucket) = self.chosen.binary_search(&(parent, pair)) {
                    out.push(doc, bucket as u32);
                }
            })
        })
    }
}
