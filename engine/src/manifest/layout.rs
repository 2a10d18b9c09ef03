//! One arrangement of an index's documents into shards and segments.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::analysis::ANALYZER_VERSION;
use crate::error::{Error, ErrorKind, Result};
use crate::mapping::Definition;
use crate::routing::ShardId;
use crate::segment::{Deletions, DeletionsFile, Segment, SegmentFile, SegmentView};
use crate::storage::{Dir, Written};

const LAYOUT_PREFIX: &str = "layout-";
pub(super) const SHARD_PREFIX: &str = "shard-";

pub(crate) fn layout_dir(index_dir: &Dir, number: u32) -> Dir {
    index_dir.child(format!("{LAYOUT_PREFIX}{number}"))
}

/// `None` if the name is not that of a layout's directory.
pub(super) fn layout_number(name: &str) -> Option<u32> {
    name.strip_prefix(LAYOUT_PREFIX)?.parse().ok()
}

pub(crate) fn shard_dir(layout_dir: &Dir, shard: ShardId) -> Dir {
    layout_dir.child(format!("{SHARD_PREFIX}{shard}"))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub number: u32,
    /// Of the analyzers that made the terms.
    pub analyzer_version: u32,
    /// Whether a field was mapped after documents that may have it were written.
    pub has_late_fields: bool,
    #[serde(serialize_with = "store_definition", deserialize_with = "load_definition")]
    pub definition: Definition,
    pub shards: Vec<Vec<SegmentEntry>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SegmentEntry {
    #[serde(flatten)]
    pub segment: SegmentFile,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletions: Option<DeletionsFile>,
}

fn store_definition<S: Serializer>(definition: &Definition, serializer: S) -> Result<S::Ok, S::Error> {
    definition.to_stored().serialize(serializer)
}

fn load_definition<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Definition, D::Error> {
    Definition::from_stored(&Deserialize::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

impl SegmentEntry {
    pub fn live_docs(&self) -> u64 {
        self.segment.docs.saturating_sub(self.deletions.as_ref().map_or(0, |deletions| deletions.docs)).into()
    }

    pub fn files(&self) -> impl Iterator<Item = &Written> {
        [&self.segment.file].into_iter().chain(self.deletions.as_ref().map(|deletions| &deletions.file))
    }

    /// Maps what `known`, an earlier view of the same segment, has not mapped already.
    pub fn open(&self, dir: &Dir, shard: ShardId, known: Option<&SegmentView>) -> Result<SegmentView> {
        let segment = match known {
            Some(known) => known.segment.clone(),
            None => Arc::new(Segment::open(dir, &self.segment)?),
        };
        let deletions = match (&self.deletions, known.and_then(|known| known.deletions.as_ref())) {
            (None, _) => None,
            (Some(entry), Some(known)) if known.entry == *entry => Some(known.clone()),
            (Some(entry), _) => Some(Arc::new(Deletions::open(dir, entry, &segment)?)),
        };
        Ok(SegmentView::new(segment, deletions, shard))
    }
}

impl Layout {
    pub fn empty(number: u32, definition: Definition) -> Self {
        let shards = vec![Vec::new(); definition.router().shards() as usize];
        Self { number, analyzer_version: ANALYZER_VERSION, has_late_fields: false, definition, shards }
    }

    pub(super) fn is_consistent(&self) -> bool {
        let is_plain = |name: &str| Path::new(name).file_name().is_some_and(|last| last == name);
        self.shards.len() == self.definition.router().shards() as usize
            && self.entries().all(|(_, entry)| entry.files().all(|file| is_plain(&file.name)))
    }

    /// Refuses new documents where this build would cut their text otherwise than that of the others.
    pub fn check_analyzers(&self, index: &str) -> Result<()> {
        let version = self.analyzer_version;
        if version == ANALYZER_VERSION {
            return Ok(());
        }
        let problem = format!(
            "the terms of {index:?} were made by version {version} of the analyzers, and new documents would get \
             those of version {ANALYZER_VERSION}"
        );
        let kind =
            if version > ANALYZER_VERSION { ErrorKind::NewerFormat } else { ErrorKind::InvalidMapping };
        Err(Error::new(kind, problem)
            .with_hint(format!("to analyse all its text again, run: shardwell reindex {index}")))
    }

    pub fn dir(&self, index_dir: &Dir) -> Dir {
        layout_dir(index_dir, self.number)
    }

    /// Makes whichever of its directories are missing, durably.
    pub fn ensure_dirs(&self, index_dir: &Dir) -> Result<()> {
        let dir = self.dir(index_dir);
        let shards = || (0..self.shards.len() as ShardId).map(|shard| shard_dir(&dir, shard));
        if shards().all(|shard| shard.exists()) {
            return Ok(());
        }
        dir.ensure_unsynced()?;
        shards().try_for_each(|shard| shard.ensure_unsynced())?;
        self.sync_dirs(index_dir)
    }

    /// Makes its directories durable, also if a process that was killed made them.
    pub fn sync_dirs(&self, index_dir: &Dir) -> Result<()> {
        self.dir(index_dir).sync()?;
        index_dir.sync()
    }

    pub fn entries(&self) -> impl Iterator<Item = (ShardId, &SegmentEntry)> {
        (0..).zip(&self.shards).flat_map(|(shard, entries)| entries.iter().map(move |entry| (shard, entry)))
    }

    pub fn paths(&self, index_dir: &Dir) -> impl Iterator<Item = PathBuf> {
        let dir = self.dir(index_dir);
        self.entries().flat_map(move |(shard, entry)| {
            let dir = shard_dir(&dir, shard);
            entry.files().map(move |file| dir.file(&file.name))
        })
    }

    pub fn live_docs(&self) -> u64 {
        self.entries().map(|(_, entry)| entry.live_docs()).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.entries()
            .flat_map(|(_, entry)| entry.files())
            .fold(0, |sum, file| sum.saturating_add(file.bytes))
    }

    /// Every segment, by shard. Those among `known` are not mapped again.
    pub fn open(&self, index_dir: &Dir, known: &[SegmentView]) -> Result<Vec<SegmentView>> {
        let dir = self.dir(index_dir);
        let known: HashMap<_, _> = known.iter().map(|view| (view.name(), view)).collect();
        let open = |(shard, entry): (ShardId, &SegmentEntry)| {
            entry.open(&shard_dir(&dir, shard), shard, known.get(entry.segment.file.name.as_str()).copied())
        };
        self.entries().map(open).collect()
    }

    pub fn set_segments<'a>(&mut self, views: impl IntoIterator<Item = &'a SegmentView>) {
        self.shards.iter_mut().for_each(Vec::clear);
        for view in views {
            let deletions = view.deletions.as_ref().map(|deletions| deletions.entry.clone());
            self.shards[view.shard as usize].push(SegmentEntry { segment: view.entry.clone(), deletions });
        }
    }
}
