//! Deleting documents, by id or by query.
//!
//! A query is not left to `_delete_by_query`, which cannot be sent twice and counted once. Its matches are
//! scrolled, and deleted by id.

use serde_json::json;
use shardwell::{AfterReject, Copier, CopyAnswers, CopySink, Diagnosis};
use shardwell_ingest::Exported;

use super::RemoteIndex;
use super::bulk::{BulkWrite, batches};
use crate::error::{Error, Result};
use crate::refusal::Refusal;
use crate::reply::WriteReply;
use crate::search::Search;

/// A delete by query that has passed its checks, and has not run. From [`RemoteIndex::plan_delete`].
pub struct Deletion<'a> {
    index: &'a RemoteIndex,
    search: Search,
    diagnosis: Option<Diagnosis>,
}

impl RemoteIndex {
    /// Deletes by id, and refreshes. There is one reply for each id, in their order.
    pub fn delete(&self, ids: &[impl AsRef<str>], routing: Option<&str>) -> Result<Vec<WriteReply>> {
        self.check_writable()?;
        self.existing()?;
        let mut replies = Vec::new();
        let deletes = ids.iter().map(|id| BulkWrite::delete(id.as_ref(), routing));
        self.send_deletes(deletes, |reply| replies.push(reply))?;
        Ok(replies)
    }

    /// Checks a delete by query. As in [`shardwell::Writer::delete_by_query`], a query that most likely means
    /// something else than it says is refused, unless it `is_loose`.
    pub fn plan_delete(&self, search: &Search, is_loose: bool) -> Result<Deletion<'_>> {
        self.check_writable()?;
        self.refresh()?;
        let diagnosis = if is_loose {
            self.refuse_several()?;
            None
        } else {
            Some(self.check_strictly(search)?)
        };
        Ok(Deletion { index: self, search: search.clone(), diagnosis })
    }

    /// A loose delete needs no right to read the mapping, so a user who lacks it goes on.
    fn refuse_several(&self) -> Result<()> {
        match self.blueprint() {
            Err(error) if error.status() != Some(403) => Err(error),
            _ => Ok(()),
        }
    }

    fn check_strictly(&self, search: &Search) -> Result<Diagnosis> {
        let mut diagnosis = self.diagnose(&search.to_request()?)?;
        if !search.routing.is_empty() {
            let all = search.for_cluster()?;
            let query = all.body.get("query").cloned().unwrap_or_else(|| json!({"match_all": {}}));
            let own_keys = json!({"terms": {"_routing": search.routing}});
            let under_other_keys =
                all.with("query", json!({"bool": {"filter": query, "must_not": own_keys}}));
            diagnosis.add_other_keys(&search.routing, self.count(&under_other_keys)?);
        }
        diagnosis.refuse_delete(|| self.count(search))?;
        Ok(diagnosis)
    }

    fn send_deletes(
        &self,
        deletes: impl Iterator<Item = Result<BulkWrite>>,
        each: impl FnMut(WriteReply),
    ) -> Result<()> {
        Copier::new(&mut Deleter { index: self, each }, batches()).copy(deletes)?;
        self.refresh()
    }
}

impl Deletion<'_> {
    /// The doubts that were too slight to refuse it. A loose delete has none.
    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.diagnosis.as_ref()
    }

    /// How many documents it would delete, and at most `sample` of them.
    pub fn preview(&self, sample: usize) -> Result<(u64, Vec<Exported>)> {
        let hits = self.index.scroll(&self.search)?;
        let matches = hits.total;
        let documents = hits.take(sample).map(|hit| hit.map(Exported::from));
        Ok((matches, documents.collect::<Result<_>>()?))
    }

    /// Deletes the matches, refreshes, and returns their number.
    pub fn run(self) -> Result<u64> {
        let (index, keys_only) = (self.index, self.search.with("_source", false));
        let mut deleted = 0;
        index.until_whole(|| {
            index.refresh()?;
            let deletes = index
                .scroll(&keys_only)?
                .map(|hit| hit.and_then(|hit| BulkWrite::delete(&hit.id, hit.routing.as_deref())));
            index.send_deletes(deletes, |reply| deleted += u64::from(reply.found()))
        })?;
        Ok(deleted)
    }
}

/// Tells `each` how every delete went. One that is refused ends them all.
struct Deleter<'a, F> {
    index: &'a RemoteIndex,
    each: F,
}

impl<F: FnMut(WriteReply)> CopySink for Deleter<'_, F> {
    type Item = BulkWrite;
    type Refusal = Refusal;
    type Error = Error;

    fn bytes(delete: &BulkWrite) -> usize {
        delete.bytes()
    }

    fn write(&mut self, batch: &[BulkWrite]) -> Result<CopyAnswers<Refusal>> {
        let mut tell = |reply: WriteReply| {
            let outcome = reply.result;
            (self.each)(reply);
            outcome
        };
        Ok(self.index.bulk(batch)?.into_iter().map(|answer| answer.map(&mut tell)).collect())
    }

    fn reject(&mut self, _delete: BulkWrite, refusal: Refusal) -> Result<AfterReject> {
        Err(refusal.into())
    }
}
