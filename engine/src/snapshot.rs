//! One commit, opened.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::error::{ErrorKind, Result};
use crate::manifest::Manifest;
use crate::mapping::Definition;
use crate::numbering::DocId;
use crate::routing::ShardId;
use crate::segment::{DocumentReader, ROUTING_FIELD, SegmentView, StoredDocument, key_hash};
use crate::storage::Dir;

/// An index as it was at one commit. It never changes, takes no lock, and is cheap to clone and to share
/// between threads.
#[derive(Clone)]
pub struct Snapshot(Arc<Opened>);

#[derive(Clone)]
struct Opened {
    dir: Dir,
    name: String,
    manifest: Manifest,
    /// The manifest's file, to tell whether a later one differs.
    encoded: Vec<u8>,
    /// By shard.
    segments: Vec<SegmentView>,
    point_in_time: Option<String>,
    has_unreplayed_log: bool,
    /// What the alias that led here lets a search see: the matches of a query in JSON, on the shards of some keys.
    filter: Option<Value>,
    routing: Vec<String>,
}

/// Where a document is, with a reader that stands at it.
pub(crate) struct Found<'a> {
    /// A place in [`Snapshot::segments`].
    pub segment: usize,
    pub doc: DocId,
    pub reader: DocumentReader<'a>,
}

/// A stored document.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// Its `_id`.
    pub id: String,
    /// The routing key that it was written with, if any.
    pub routing: Option<String>,
    /// 1 when it is created, and one more with each write, unless writes give their own.
    pub version: u64,
    /// The place of its last write among all writes to the index.
    pub seq_no: u64,
    /// Its JSON, as it was given.
    pub source: String,
}

impl Document {
    pub(crate) fn new(stored: &StoredDocument) -> Self {
        let (id, routing) = (stored.id.to_owned(), stored.routing.map(str::to_owned));
        Self { id, routing, version: stored.version, seq_no: stored.seq.0, source: stored.source.to_owned() }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("name", &self.name())
            .field("docs", &self.docs())
            .finish_non_exhaustive()
    }
}

/// An index is called what its directory is.
pub(crate) fn name_of(dir: &Dir) -> String {
    dir.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Snapshot {
    /// Opens the latest commit, reusing what `earlier` has mapped.
    pub(crate) fn latest(dir: &Dir, earlier: Option<&Self>) -> Result<Self> {
        let mut encoded = Manifest::read_bytes(dir)?;
        if let Some(earlier) = earlier.filter(|earlier| earlier.0.encoded == encoded) {
            return Ok(earlier.clone());
        }
        loop {
            let manifest = Manifest::decode(dir, &encoded)?;
            let error = match manifest.layout.open(dir, earlier.map_or(&[], Self::segments)) {
                Ok(segments) => {
                    return Ok(Self(Arc::new(Opened { encoded, ..Opened::new(dir, manifest, segments) })));
                }
                Err(error) => error,
            };
            // A writer may have committed and removed a file since the manifest was read.
            let tried = std::mem::replace(&mut encoded, Manifest::read_bytes(dir)?);
            if tried == encoded || error.kind() != ErrorKind::Corrupt {
                return Err(error);
            }
        }
    }

    /// `segments` are by shard.
    pub(crate) fn assemble(
        dir: &Dir,
        manifest: Manifest,
        segments: Vec<SegmentView>,
        point_in_time: Option<String>,
    ) -> Self {
        Self(Arc::new(Opened { point_in_time, ..Opened::new(dir, manifest, segments) }))
    }

    pub(crate) fn with_unreplayed_log(&self) -> Self {
        Self(Arc::new(Opened { has_unreplayed_log: true, ..Opened::clone(&self.0) }))
    }

    /// This commit as a point in time that the caller keeps, with no lease on the disk. It takes requests that
    /// name one, and sorts by the implicit `_shard_doc` last.
    #[must_use]
    pub fn to_point_in_time(&self, id: &str) -> Self {
        Self(Arc::new(Opened { point_in_time: Some(id.to_owned()), ..Opened::clone(&self.0) }))
    }

    /// Whether writes that a [`LiveIndex`](crate::LiveIndex) acknowledged before a crash are missing here,
    /// because this process could not replay its log. One that can write to the index brings them back.
    pub fn has_unreplayed_log(&self) -> bool {
        self.0.has_unreplayed_log
    }

    /// The index's name, which is that of its directory.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What tells this index from any other that has had its name. A reindex in place keeps it.
    pub fn uuid(&self) -> &str {
        &self.0.manifest.uuid
    }

    /// When the index was made, in milliseconds since 1970. One of the first release does not know.
    pub fn created(&self) -> Option<i64> {
        self.0.manifest.created
    }

    /// Whether the index is [closed](crate::Writer::set_closed).
    pub fn is_closed(&self) -> bool {
        self.0.manifest.is_closed
    }

    pub(crate) fn check_readable(&self) -> Result<()> {
        let checked =
            self.0.manifest.check_open().and_then(|()| self.definition().options().blocks.check_read());
        checked.map_err(|error| error.about(self.name()))
    }

    /// This commit as an alias shows it: searches find only what `filter` matches, on the shards of `routing`.
    pub(crate) fn narrowed(&self, filter: Option<Value>, routing: Vec<String>) -> Self {
        Self(Arc::new(Opened { filter, routing, ..Opened::clone(&self.0) }))
    }

    pub(crate) fn alias_filter(&self) -> Option<&Value> {
        self.0.filter.as_ref()
    }

    pub(crate) fn alias_routing(&self) -> &[String] {
        &self.0.routing
    }

    /// The settings and mappings.
    pub fn definition(&self) -> &Definition {
        self.0.manifest.definition()
    }

    /// The number of documents.
    pub fn docs(&self) -> u64 {
        self.segments().iter().map(|view| u64::from(view.live_docs())).sum()
    }

    /// Whether documents were written with routing keys, without which [`Self::get`] misses them.
    pub fn has_routed_documents(&self) -> bool {
        self.segments().iter().any(|view| view.live_totals(ROUTING_FIELD).docs > 0)
    }

    /// A live document that is about to be read.
    pub(crate) fn find(&self, id: &str, routing: Option<&str>) -> Result<Option<Found<'_>>> {
        // A document with the key's hash is nearly always the one.
        self.find_with(id, routing, |reader, doc| reader.approach(doc))
    }

    /// The segment and number of a live document. No stored block is read.
    pub(crate) fn locate(&self, id: &str, routing: Option<&str>) -> Result<Option<(usize, DocId)>> {
        Ok(self.find_with(id, routing, |_, _| Ok(()))?.map(|found| (found.segment, found.doc)))
    }

    /// `prepare` is given each live document with the key's hash, before the keys are compared.
    fn find_with(
        &self,
        id: &str,
        routing: Option<&str>,
        prepare: impl Fn(&mut DocumentReader, DocId) -> Result<()>,
    ) -> Result<Option<Found<'_>>> {
        let (router, routing) = (self.definition().router(), routing.filter(|key| !key.is_empty()));
        router.check_key(id, routing)?;
        let hash = key_hash(id, routing);
        for index in self.shard_range(router.shard(id, routing)) {
            let view = &self.segments()[index];
            let deleted = view.deleted()?;
            let accept = |reader: &mut DocumentReader, doc| {
                if deleted.contains(doc) { Ok(false) } else { prepare(reader, doc).map(|()| true) }
            };
            if let Some((doc, reader)) = view.find(id, routing, hash, accept)? {
                return Ok(Some(Found { segment: index, doc, reader }));
            }
        }
        Ok(None)
    }

    pub(crate) fn dir(&self) -> &Dir {
        &self.0.dir
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    pub(crate) fn point_in_time(&self) -> Option<&str> {
        self.0.point_in_time.as_deref()
    }

    /// By shard.
    pub(crate) fn segments(&self) -> &[SegmentView] {
        &self.0.segments
    }

    pub(crate) fn shard(&self, shard: ShardId) -> &[SegmentView] {
        &self.segments()[self.shard_range(shard)]
    }

    fn shard_range(&self, shard: ShardId) -> std::ops::Range<usize> {
        let start = |shard| self.segments().partition_point(|view| view.shard < shard);
        start(shard)..start(shard + 1)
    }
}

impl Opened {
    fn new(dir: &Dir, manifest: Manifest, segments: Vec<SegmentView>) -> Self {
        Self {
            dir: dir.clone(),
            name: name_of(dir),
            manifest,
            encoded: Vec::new(),
            segments,
            point_in_time: None,
            has_unreplayed_log: false,
            filter: None,
            routing: Vec::new(),
        }
    }
}
