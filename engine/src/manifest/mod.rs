//! Commits: the manifest that names every file, leases on old ones, and removal of the rest.
//!
//! One file names the segments of all shards, so one rename commits them all and a crash leaves the old commit or
//! the new. Nothing that a manifest names ever changes. A file is removed only when no manifest and no lease names
//! it, and names are never used again, so readers need no lock.

mod home;
mod layout;
pub(crate) mod lease;
pub(crate) mod sealed;
mod sweep;

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

pub(crate) use self::home::{Removal, check_vacant, claim, create_index, move_index, remove_index};
pub(crate) use self::layout::{Layout, SegmentEntry, layout_dir, shard_dir};
pub(crate) use self::sweep::{Sweeper, remove_files, remove_layout};
use crate::error::{Error, ErrorKind, Result};
use crate::mapping::Definition;
use crate::numbering::SeqNo;
use crate::storage::{Dir, random_u64};

pub(crate) const MANIFEST: &str = "manifest";
pub(crate) const WRITE_LOCK: &str = "write.lock";
pub(crate) const REINDEX_LOCK: &str = "reindex.lock";

/// Leaves 16 bits of a tie-breaker for the index's place among those searched together.
pub(crate) const SEQ_BITS: u32 = 48;

/// The only commit point: renaming this file commits all shards at once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// Tells an index from another that had its name.
    pub uuid: String,
    pub next_seq: SeqNo,
    /// The layout of this number belongs to a reindex, until the switch.
    pub next_layout: u32,
    pub layout: Layout,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<Previous>,
    /// In milliseconds since 1970. An index of the first release does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<i64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_closed: bool,
    /// See [`Writer::set_bookmark`](crate::Writer::set_bookmark).
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bookmarks: BTreeMap<String, String>,
}

/// What a rollback goes back to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Previous {
    /// At the switch. If it has moved since, a rollback would lose writes.
    pub next_seq: SeqNo,
    /// How many of its documents the reindex left out.
    #[serde(default)]
    pub left_out: u64,
    pub layout: Layout,
}

impl Manifest {
    pub fn new(layout: Layout, next_seq: SeqNo) -> Self {
        // As Elasticsearch spells one, in 22 characters.
        let uuid = URL_SAFE_NO_PAD.encode([random_u64().to_le_bytes(), random_u64().to_le_bytes()].concat());
        let created = Some(jiff::Timestamp::now().as_millisecond());
        Self {
            uuid,
            next_seq,
            next_layout: layout.number + 1,
            layout,
            previous: None,
            created,
            is_closed: false,
            bookmarks: BTreeMap::new(),
        }
    }

    #[inline]
    pub fn check_open(&self) -> Result<()> {
        if self.is_closed {
            let error = Error::new(ErrorKind::IndexClosed, "the index is closed");
            return Err(error.with_hint("a server opens it at POST /INDEX/_open"));
        }
        Ok(())
    }

    pub fn read(dir: &Dir) -> Result<Self> {
        Self::decode(dir, &Self::read_bytes(dir)?)
    }

    pub fn read_bytes(dir: &Dir) -> Result<Vec<u8>> {
        dir.read(MANIFEST)?.ok_or_else(|| not_found(dir))
    }

    pub fn decode(dir: &Dir, bytes: &[u8]) -> Result<Self> {
        let path = dir.file(MANIFEST);
        sealed::decode::<Self>(&path, bytes)?.checked(&path)
    }

    /// Refuses what no writer would have written, so that nothing further down need doubt it.
    fn checked(self, path: &std::path::Path) -> Result<Self> {
        let fits = |layout: &Layout| layout.is_consistent() && layout.number < self.next_layout;
        match self.layouts().all(fits) && self.next_seq.0 < 1 << SEQ_BITS && self.next_layout < u32::MAX {
            true => Ok(self),
            false => Err(Error::corrupt(path, "its shards do not fit its settings")),
        }
    }

    pub fn publish(&self, dir: &Dir) -> Result<()> {
        dir.publish(MANIFEST, &sealed::encode(self))
    }

    /// After a failure to publish: false only if the rename is known not to have happened.
    pub fn may_be_published(&self, dir: &Dir) -> bool {
        Self::read_bytes(dir).ok().is_none_or(|there| there == sealed::encode(self))
    }

    pub fn definition(&self) -> &Definition {
        &self.layout.definition
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        [&self.layout].into_iter().chain(self.previous.as_ref().map(|previous| &previous.layout))
    }
}

pub(crate) fn not_found(dir: &Dir) -> Error {
    Error::new(ErrorKind::IndexNotFound, format!("there is no index at {}", dir.path().display()))
}
