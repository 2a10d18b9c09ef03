//! What is known of a set of documents without holding them: their fingerprint, shards and collisions.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use shardwell::{Document, Router, SearchRequest, ShardId, Snapshot};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use super::digest::Digest;
use crate::error::Result;

/// An id that a cluster cannot tell apart under these keys, since they share a shard.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Collision {
    /// The id.
    pub id: String,
    /// The shard that its documents would share.
    pub shard: ShardId,
    /// Their routing keys, in write order.
    pub keys: Vec<Option<String>>,
}

/// The documents that a move would send.
pub struct Survey {
    /// Changes with any document, and with their order.
    pub fingerprint: u64,
    pub shard_docs: Vec<u64>,
    pub unrouted: u64,
    pub collisions: BTreeMap<(ShardId, String), Collision>,
}

/// The matches of each index in turn, in write order.
pub fn documents<'a>(
    snapshots: &'a [Snapshot],
    request: &SearchRequest,
) -> Result<impl Iterator<Item = shardwell::Result<Document>> + use<'a>> {
    let exports = snapshots.iter().map(|snapshot| snapshot.export(request));
    Ok(exports.collect::<shardwell::Result<Vec<_>>>()?.into_iter().flatten())
}

impl Collision {
    /// Whether two sources have the very same id and key, so that neither document is the first.
    pub(super) fn is_shared(&self) -> bool {
        let keys: HashSet<_> = self.keys.iter().map(|key| key.as_ref().unwrap_or(&self.id)).collect();
        keys.len() < self.keys.len()
    }
}

impl Survey {
    /// Takes 8 bytes for each document of several indexes or of one with routing keys, and none otherwise.
    pub fn of(snapshots: &[Snapshot], request: &SearchRequest, router: &Router) -> Result<Self> {
        let shard_of = |document: &Document| router.shard(&document.id, document.routing.as_deref());
        let place_of =
            |document: &Document| xxh3_64_with_seed(document.id.as_bytes(), shard_of(document).into());
        let (mut shard_docs, mut unrouted) = (vec![0; router.shards() as usize], 0);
        let (mut fingerprint, mut places) = (Xxh3Default::new(), Vec::new());
        let may_collide = snapshots.len() > 1 || snapshots.iter().any(Snapshot::has_routed_documents);
        for document in documents(snapshots, request)? {
            let document = document?;
            let hash = Digest::default().add(&document.id, document.routing.as_deref(), &document.source);
            fingerprint.update(&hash.to_le_bytes());
            shard_docs[shard_of(&document) as usize] += 1;
            unrouted += u64::from(document.routing.is_none());
            places.extend(may_collide.then(|| place_of(&document)));
        }
        places.sort_unstable();
        let crowded: HashSet<_> =
            places.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();

        let mut collisions = BTreeMap::new();
        if !crowded.is_empty() {
            for document in documents(snapshots, request)? {
                let document = document?;
                if crowded.contains(&place_of(&document)) {
                    let (shard, Document { id, routing, .. }) = (shard_of(&document), document);
                    let entry = collisions.entry((shard, id.clone()));
                    entry.or_insert(Collision { id, shard, keys: Vec::new() }).keys.push(routing);
                }
            }
            collisions.retain(|_, collision| collision.keys.len() > 1);
        }
        Ok(Self { fingerprint: fingerprint.digest(), shard_docs, unrouted, collisions })
    }

    pub fn docs(&self) -> u64 {
        self.shard_docs.iter().sum()
    }

    /// Whether an earlier document has this one's id on its shard.
    pub fn is_displaced(&self, document: &Document, router: &Router) -> bool {
        if self.collisions.is_empty() {
            return false;
        }
        let place = (router.shard(&document.id, document.routing.as_deref()), document.id.clone());
        self.collisions.get(&place).is_some_and(|collision| collision.keys[0] != document.routing)
    }
}
