//! Members one batch at a time, for aggregations that read several sources side by side.

use super::members::{Matching, Members, Visitor};
use super::pass::Share;
use crate::error::Result;
use crate::numbering::DocId;

/// Some members of one segment, each in a bucket of its own: its place among them.
pub(super) struct Batch<'a> {
    pub root: &'a Matching<'a>,
    pub docs: &'a [DocId],
}

impl Members for Batch<'_> {
    fn root(&self) -> &Matching<'_> {
        self.root
    }

    fn buckets(&self) -> usize {
        self.docs.len()
    }

    fn visit(&self, _: Share, visitor: Visitor) -> Result<()> {
        visitor(self.docs, &(0..self.docs.len() as u32).collect::<Vec<_>>());
        Ok(())
    }
}

/// One source's keys for each member of a [`Batch`].
#[derive(Clone, Default)]
pub(super) struct KeyLists {
    keys: Vec<u64>,
    /// Where each member's keys start, and where the last one's end.
    starts: Vec<usize>,
}

impl KeyLists {
    /// Replaces them with those that `read` visits.
    pub fn fill(
        &mut self,
        batch: &Batch,
        read: impl FnOnce(&mut dyn FnMut(&[DocId], &[u32], &[u64])) -> Result<()>,
    ) -> Result<()> {
        self.keys.clear();
        self.starts.clear();
        read(&mut |_, places, keys| {
            for (&place, &key) in places.iter().zip(keys) {
                self.starts.resize(place as usize + 1, self.keys.len());
                self.keys.push(key);
            }
        })?;
        self.starts.resize(batch.docs.len() + 1, self.keys.len());
        Ok(())
    }

    pub fn of(&self, member: usize) -> &[u64] {
        &self.keys[self.starts[member]..self.starts[member + 1]]
    }
}

/// Visits members with a visitor that may fail.
pub(super) fn try_visit(
    members: &dyn Members,
    share: Share,
    mut visitor: impl FnMut(&[DocId], &[u32]) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    members.visit(share, &mut |docs, buckets| {
        if outcome.is_ok() && !docs.is_empty() {
            outcome = visitor(docs, buckets);
        }
    })?;
    outcome
}
