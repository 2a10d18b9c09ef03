//! Turns logs of tokens into postings, with a counting sort by term.

use super::TermSink;
use super::term_table::{TermId, TermTable};
use super::token_log::TokenLog;
use crate::error::Result;
use crate::numbering::DocId;

/// A log with fewer tokens than one for this many of the field's terms sorts its own.
const SMALL_LOG_FRACTION: usize = 16;

/// What sorting a log takes, beside the log itself.
pub(in crate::fields) const SORTING_BYTES_PER_TOKEN: usize = size_of::<(DocId, u32)>();

/// Inverts one field, a shard at a time.
pub(in crate::fields) struct Inverter {
    table: TermTable,
    order: Vec<TermId>,
    /// Each term's place in `order`, once a small log has needed it.
    ranks: Vec<u32>,
    /// For each term: its count, then its next free place in `sorted`. Zero between shards.
    places: Vec<u32>,
    sorted: Vec<(DocId, u32)>,
}

impl Inverter {
    pub fn new(mut table: TermTable) -> Self {
        let (order, places) = (table.sort(), vec![0; table.len()]);
        Self { table, order, ranks: Vec::new(), places, sorted: Vec::new() }
    }

    pub fn write(&mut self, log: TokenLog, writer: &mut impl TermSink) -> Result<()> {
        let present = self.sort(log);
        let mut start = 0;
        for term in present {
            let end = std::mem::take(&mut self.places[term as usize]) as usize;
            for tokens in self.sorted[start..end].chunk_by(|a, b| a.0 == b.0) {
                let mut last = 0;
                let gaps =
                    tokens.iter().map(|&(_, position)| position - std::mem::replace(&mut last, position));
                writer.push(tokens[0].0, gaps);
            }
            writer.end_term(self.table.term(term))?;
            start = end;
        }
        Ok(())
    }

    /// Fills `sorted`, and returns the log's terms in order.
    fn sort(&mut self, log: TokenLog) -> Vec<TermId> {
        log.terms().for_each(|term| self.places[term as usize] += 1);
        let present = self.terms_of(&log);
        let mut end = 0;
        for &term in &present {
            end += std::mem::replace(&mut self.places[term as usize], end);
        }
        if self.sorted.len() < end as usize {
            // The old room is freed before the new is taken.
            self.sorted = Vec::new();
            self.sorted = vec![(DocId::FIRST, 0); end as usize];
        }
        let (places, sorted) = (&mut self.places[..], &mut self.sorted[..]);
        log.for_each_token(|term, doc, position| {
            let place = &mut places[term as usize];
            sorted[*place as usize] = (doc, position);
            *place += 1;
        });
        present
    }

    fn terms_of(&mut self, log: &TokenLog) -> Vec<TermId> {
        if log.len() * SMALL_LOG_FRACTION >= self.order.len() {
            return self.order.iter().copied().filter(|&term| self.places[term as usize] > 0).collect();
        }
        if self.ranks.is_empty() {
            self.ranks = vec![0; self.order.len()];
            (0..).zip(&self.order).for_each(|(rank, &term)| self.ranks[term as usize] = rank);
        }
        let mut ranks: Vec<_> = log.terms().map(|term| self.ranks[term as usize]).collect();
        ranks.sort_unstable();
        ranks.dedup();
        ranks.into_iter().map(|rank| self.order[rank as usize]).collect()
    }
}
