//! Building a local index from one view of a cluster's, and verifying it.

use std::collections::HashSet;

use shardwell::{
    AfterReject, CopyAnswers, CopyCounts, CopySink, FieldChanges, Op, Outcome, SearchRequest, Snapshot,
    VersionType, Writer,
};
use shardwell_ingest::{Observer, Stage};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::digest::Digest;
use super::rejects::Rejects;
use crate::error::{Error, ErrorKind, Result};
use crate::index::StoredHit;

/// Gives hits to a writer, and keeps a digest of those that it took.
pub struct Download<'a> {
    writer: &'a mut Writer,
    fields: &'a FieldChanges,
    rejects: Rejects<'a>,
    observer: &'a dyn Observer,
    screen: Screen,
    written: Digest,
}

impl<'a> Download<'a> {
    /// `members` is how many indexes the hits come from.
    pub fn new(
        writer: &'a mut Writer,
        members: usize,
        fields: &'a FieldChanges,
        rejects: Rejects<'a>,
        observer: &'a dyn Observer,
    ) -> Self {
        let screen = Screen { seen: (members > 1).then(HashSet::new) };
        Self { writer, fields, rejects, observer, screen, written: Digest::default() }
    }

    pub fn written(&self) -> Digest {
        self.written
    }

    /// The inner error leaves out this hit alone.
    fn apply(&mut self, hit: &StoredHit) -> Result<Result<Outcome, String>> {
        use shardwell::ErrorKind::{Corrupt, Io};
        if let Some(objection) = self.screen.objection(hit) {
            return Ok(Err(objection));
        }
        let source = match self.fields.apply(hit.source()) {
            Ok(source) => source,
            Err(error) => return Ok(Err(error.to_string())),
        };
        let mut op = Op::index(&source).id(&hit.id).version(hit.version, VersionType::External);
        if let Some(key) = &hit.routing {
            op = op.routing(key);
        }
        match self.writer.apply(op) {
            Ok(applied) => {
                self.written.add(&hit.id, hit.routing.as_deref(), &source);
                Ok(Ok(applied.result))
            }
            Err(error) if matches!(error.kind(), Io | Corrupt) => Err(error.into()),
            Err(error) => Ok(Err(error.to_string())),
        }
    }
}

impl CopySink for Download<'_> {
    type Item = StoredHit;
    type Refusal = String;
    type Error = Error;

    fn bytes(hit: &StoredHit) -> usize {
        hit.source().len()
    }

    fn write(&mut self, batch: &[StoredHit]) -> Result<CopyAnswers<String>> {
        batch.iter().map(|hit| self.apply(hit)).collect()
    }

    fn reject(&mut self, hit: StoredHit, why: String) -> Result<AfterReject> {
        self.rejects.keep_or_stop(&hit.into(), why)
    }

    fn batch_done(&mut self, counts: &CopyCounts) -> Result<()> {
        self.observer.progress(counts.total);
        Ok(())
    }
}

/// Reads a copy back, and checks that it holds what was written.
pub fn verify(copy: &Snapshot, written: Digest, observer: &dyn Observer) -> Result<()> {
    let _verifying = Stage::Verifying { docs: written.docs }.begin(observer);
    let mut found = Digest::default();
    for document in copy.export(&SearchRequest::default())? {
        let document = document?;
        found.add(&document.id, document.routing.as_deref(), &document.source);
        observer.progress(found.docs);
    }
    if found != written {
        return Err(Error::new(ErrorKind::Mismatch, "the copy does not hold the documents that were read"));
    }
    Ok(())
}

/// Finds the documents that a writer would take, though they cannot be copied as they are.
struct Screen {
    /// A hash of each routing key and id so far, if several indexes could repeat them.
    seen: Option<HashSet<u128>>,
}

impl Screen {
    fn objection(&mut self, hit: &StoredHit) -> Option<String> {
        if hit.had_comments {
            return Some("its source has comments, which JSON does not allow".to_owned());
        }
        let key = hit.routing.as_deref().unwrap_or(&hit.id);
        let is_first =
            self.seen.as_mut()?.insert(xxh3_128_with_seed(hit.id.as_bytes(), xxh3_64(key.as_bytes())));
        (!is_first).then(|| format!("{} has its id, and so has another of the indexes", hit.index))
    }
}
