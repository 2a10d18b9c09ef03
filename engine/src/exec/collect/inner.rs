//! Ranks the matching objects of one hit. They are few, so all are scored and sorted.

use std::ops::Range;

use super::Candidate;
use super::objects::PlannedKey;
use super::order::{SortPosition, score_rank};
use super::ranks::Ranker;
use crate::error::{Error, Result};
use crate::exec::SegmentSearch;
use crate::mapping::Definition;
use crate::numbering::{DocId, DocRange};
use crate::query::{SortBy, SortKey, SortValue};

/// Ranks objects of one level of one segment.
pub(crate) struct ObjectRanking<'a> {
    search: &'a SegmentSearch<'a>,
    keys: &'a [SortKey],
    rankers: Vec<Ranker<'a>>,
}

impl<'a> ObjectRanking<'a> {
    pub fn new(
        search: &'a SegmentSearch<'a>,
        definition: &'a Definition,
        keys: &'a [SortKey],
        planned: &'a [PlannedKey],
    ) -> Result<Self> {
        if keys.iter().any(|key| matches!(key.by, SortBy::Id)) {
            return Err(Error::argument("inner hits cannot be sorted by \"_id\", which is their document's"));
        }
        let rankers =
            planned.iter().map(|key| Ranker::new(search, definition, key)).collect::<Result<_>>()?;
        Ok(Self { search, keys, rankers })
    }

    /// The matches among a hit's objects, in order. Ties go to the one that comes first in the document.
    pub fn rank(&self, objects: Range<DocId>) -> Result<Vec<Candidate>> {
        let docs: Vec<_> = objects.docs().collect();
        let mut ranked = Vec::new();
        for (&doc, score) in docs.iter().zip(self.search.scores(&docs)?) {
            let Some(score) = score else { continue };
            let value = |(key, ranker): (&SortKey, &Ranker)| match key.by {
                SortBy::Doc => Ok(SortValue::Doc((doc - objects.start).into())),
                _ => ranker.value(doc, score),
            };
            let values = self.keys.iter().zip(&self.rankers).map(value).collect::<Result<_>>()?;
            ranked.push(Candidate { target: 0, doc, score: Some(score), values });
        }
        match self.keys {
            [] => ranked.sort_by_key(|hit| !score_rank(hit.score.unwrap_or(0.0))),
            keys => ranked.sort_by_cached_key(|hit| SortPosition::new(keys, &hit.values, 0)),
        }
        Ok(ranked)
    }
}
