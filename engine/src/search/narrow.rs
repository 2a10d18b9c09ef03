//! What a request changes in each index's query: its boost, its slice, and where it terminates.
//!
//! They become part of the query itself, so hits, counts and aggregations all see the same matches.

use std::mem::replace;

use super::scope::Scope;
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::Wildcard;
use crate::numbering::SeqNo;
use crate::query::Node;

impl Scope<'_> {
    pub(super) fn narrow(&mut self) -> Result<()> {
        self.boost_indexes()?;
        if let Some(slice) = &self.request.slice {
            for snapshot in self.indexes.iter().map(|searched| searched.snapshot) {
                let limits = &snapshot.definition().options().limits;
                match snapshot.point_in_time() {
                    Some(_) => slice.check_limit("max_slices_per_pit", limits.point_in_time_slices)?,
                    None => slice.check_limit("max_slices_per_scroll", limits.scroll_slices)?,
                }
            }
            (0..self.indexes.len())
                .for_each(|index| self.rewrite(index, |query| query.within(Node::Slice(slice.clone()))));
        }
        if let Some(most) = self.request.terminate_after {
            let ends = self.first_matches_past(most)?;
            self.terminated_early = Some(ends.iter().any(Option::is_some));
            for (index, end) in ends.into_iter().enumerate() {
                end.into_iter().for_each(|end| self.rewrite(index, |query| query.within(Node::Before(end))));
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, index: usize, change: impl FnOnce(Node) -> Node) {
        let query = &mut self.indexes[index].query;
        *query = change(replace(query, Node::None));
    }

    fn boost_indexes(&mut self) -> Result<()> {
        let boosts = &self.request.index_boosts;
        // It may be an alias, which a snapshot does not know, and its boost must not get lost.
        let is_searched = |name: &str| self.indexes.iter().any(|searched| searched.snapshot.name() == name);
        if let Some((name, _)) = boosts.iter().find(|(name, _)| !name.contains('*') && !is_searched(name)) {
            return Err(Error::argument(format!(
                "[indices_boost] {:?} is not an index of this search",
                brief(name)
            ))
            .with_hint("name an index or a pattern, and not an alias"));
        }
        for index in 0..self.indexes.len() {
            let name = self.indexes[index].snapshot.name();
            let found = boosts.iter().find(|(pattern, _)| Wildcard::new(pattern).matches(name));
            if let Some(&(_, boost)) = found {
                self.rewrite(index, |query| Node::Boost(Box::new(query), boost));
            }
        }
        Ok(())
    }

    /// For each index, the first match in write order that has `most` before it.
    fn first_matches_past(&self, most: usize) -> Result<Vec<Option<SeqNo>>> {
        let (plans, kept) = (self.plans(false, &mut None)?, most.saturating_add(1));
        let mut earliest = vec![Vec::new(); self.indexes.len()];
        for target in self.targets(&plans, &None) {
            let seqs = &mut earliest[target.index];
            for doc in target.matches()?.iter().take(kept) {
                seqs.push(target.view.seq(doc)?);
            }
            seqs.sort();
            seqs.truncate(kept);
        }
        Ok(earliest.iter().map(|seqs| seqs.get(most).copied()).collect())
    }
}
