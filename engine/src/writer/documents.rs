//! Resolves each write against the document that it replaces, and gives it its sequence number.

use std::borrow::Cow;

use super::Writer;
use super::op::{Action, Applied, Op, Outcome, Stamp};
use super::pending::Key;
use crate::error::{Error, ErrorKind, Result};
use crate::fetch::{Patch, Patched};
use crate::numbering::{DocId, SeqNo};
use crate::routing::ShardId;
use crate::segment::StoredDocument;
use crate::snapshot::{Document, name_of};

/// A write with everything decided, as a log keeps it.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub id: &'a str,
    pub routing: Option<&'a str>,
    pub seq: SeqNo,
    pub version: u64,
    /// `None` deletes.
    pub source: Option<&'a str>,
}

/// Where a document belongs, and where it is.
struct Found {
    shard: ShardId,
    key: Key,
    current: Option<(Stamp, Whereabouts)>,
}

#[derive(Clone, Copy)]
enum Whereabouts {
    Pending,
    /// In a segment of the shard's list.
    Segment(usize, DocId),
}

impl Writer {
    /// Takes one write. It becomes durable and visible with the next [`Self::commit`].
    ///
    /// An error of kind `Io` or `Corrupt` ends the writer. Any other rejects this write alone.
    pub fn apply(&mut self, op: Op<'_>) -> Result<Applied> {
        self.apply_observed(op, |_| {})
    }

    /// `observe` sees the write once it is taken, unless it changes nothing.
    pub(crate) fn apply_observed(&mut self, op: Op<'_>, observe: impl FnOnce(&Change)) -> Result<Applied> {
        self.check_writable()?;
        let id = op.id.map_or_else(|| self.new_ids.next(), str::to_owned);
        let mut found = self.find(&id, op.routing, op.id.is_some())?;
        let stamp = found.current.map(|(stamp, _)| stamp);
        let (shard, version) = (found.shard, op.next_version(&id, stamp)?);
        let source = match (op.action, stamp) {
            (Action::Index(source) | Action::Create(source), _) => Some(Cow::Borrowed(source)),
            (Action::Delete, Some(_)) => None,
            (Action::Delete, None) => {
                return Ok(Applied {
                    id,
                    shard,
                    version,
                    seq_no: self.next_seq.0,
                    result: Outcome::NotFound,
                });
            }
            (Action::Update(body), _) => {
                let patch = Patch::from_json(body)?;
                let current = self.read(&id, op.routing, &mut found)?;
                match patch.apply(&name_of(&self.dir), &id, op.routing, current.as_ref())? {
                    Patched::Source(source) => Some(Cow::Owned(source)),
                    Patched::Deleted => None,
                    Patched::Unchanged => {
                        let Stamp { seq, version } =
                            stamp.unwrap_or(Stamp { seq: self.next_seq, version: 0 });
                        return Ok(Applied { id, shard, version, seq_no: seq.0, result: Outcome::Noop });
                    }
                    Patched::Missing => {
                        return Err(Error::new(
                            ErrorKind::DocumentMissing,
                            format!("[{id}]: document missing"),
                        ));
                    }
                }
            }
        };
        let source = source.as_deref().map(|source| source.trim_matches([' ', '\t', '\r', '\n']));
        let change = Change { id: &id, routing: op.routing, seq: self.next_seq, version, source };
        let parser = &mut self.pipeline.parser;
        parser.refuses_blanks = parser.survey.is_none() && op.action.may_bring_blanks();
        self.record(&change, &found)?;
        observe(&change);
        let result = match (source, stamp) {
            (None, _) => Outcome::Deleted,
            (_, None) => Outcome::Created,
            _ => Outcome::Updated,
        };
        Ok(Applied { seq_no: change.seq.0, id, shard, version, result })
    }

    /// Takes again a write that was taken before and never committed.
    pub(crate) fn replay(&mut self, change: &Change) -> Result<()> {
        let found = self.find(change.id, change.routing, true)?;
        self.pipeline.parser.refuses_blanks = false;
        self.record(change, &found)
    }

    /// A document as of the last write, committed or not.
    pub fn get(&mut self, id: &str, routing: Option<&str>) -> Result<Option<Document>> {
        self.committed.check_open()?;
        self.definition().options().blocks.check_read()?;
        let routing = routing.filter(|key| !key.is_empty());
        let mut found = self.find(id, routing, true)?;
        self.read(id, routing, &mut found)?.map(|document| document.shown(self.definition())).transpose()
    }

    #[inline]
    fn find(&mut self, id: &str, routing: Option<&str>, may_exist: bool) -> Result<Found> {
        let router = self.pipeline.definition().router();
        router.check_key(id, routing)?;
        let (shard, key) = (router.shard(id, routing), self.pending.key(id, routing));
        let current = self.guarded(|this| {
            if !may_exist {
                return Ok(None);
            }
            let may_be_flushed = this.pending.may_be_flushed(key);
            if let Some(stamp) = this.pending.get(key) {
                return Ok(Some((stamp, Whereabouts::Pending)));
            }
            let Some((index, doc)) = this.shards.find(shard, id, routing, may_be_flushed)? else {
                return Ok(None);
            };
            let view = &this.shards.list(shard)[index].view;
            Ok(Some((
                Stamp { seq: view.seq(doc)?, version: view.version(doc)? },
                Whereabouts::Segment(index, doc),
            )))
        })?;
        let current = current.filter(|(stamp, _)| !self.pending.is_displaced(stamp.seq));
        Ok(Found { shard, key, current })
    }

    fn read(&mut self, id: &str, routing: Option<&str>, found: &mut Found) -> Result<Option<Document>> {
        if let Some((stamp, Whereabouts::Pending)) = found.current {
            if let Some(document) = self.pending.document(stamp.seq) {
                return Ok(Some(document));
            }
            self.flush()?;
            *found = self.find(id, routing, true)?;
        }
        let Some((_, Whereabouts::Segment(index, doc))) = found.current else { return Ok(None) };
        self.guarded(|this| {
            Ok(Some(Document::new(&this.shards.list(found.shard)[index].view.documents().get(doc)?)))
        })
    }

    #[inline]
    fn record(&mut self, change: &Change, found: &Found) -> Result<()> {
        let Change { id, routing, seq, version, source } = *change;
        let document = source.map(|source| StoredDocument { id, routing, seq, version, source });
        if let Some(document) = &document
            && let Err(error) = self.pipeline.push(found.shard, document)
        {
            self.revise_guesses(document.source, error)?;
            // That flushed, which may have moved the document that this one replaces.
            let found = self.find(id, routing, true)?;
            return self.record(change, &found);
        }
        match found.current {
            None => {}
            Some((stamp, Whereabouts::Pending)) => self.pending.remove(found.key, found.shard, stamp.seq),
            Some((stamp, _)) if self.running.is_some() => self.pending.displace(found.shard, stamp.seq),
            Some((_, Whereabouts::Segment(index, doc))) => self.shards.list(found.shard)[index].delete(doc),
        }
        document.iter().for_each(|document| self.pending.insert(found.key, document));
        (self.next_seq, self.is_dirty) = (seq.next(), true);
        let other_bytes = self.pending.heap_bytes() + self.running_bytes();
        match self.guarded(|this| this.pipeline.advance(other_bytes))? {
            false => Ok(()),
            // The end of the commit frees memory too.
            true if self.running.is_some() => self.end_commit(),
            true => self.flush().and_then(|()| self.limit_segments()),
        }
    }
}
