//! How far a move to a cluster has come.
//!
//! Until the move is verified, the target's `_meta` holds its checkpoint. That is how a later run knows the index
//! for its own, and where to go on. A local file would not do: it could outlive the target, or be missing.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::digest::Digest;
use crate::definition::Blueprint;
use crate::error::{Error, ErrorKind, Result};
use crate::index::RemoteIndex;

const MARKER: &str = "shardwell_move";

#[derive(Default, Deserialize, Serialize)]
pub struct Checkpoint {
    /// The fingerprint of its plan.
    pub plan: String,
    /// One for each source, parted by commas.
    pub point_in_time: Option<String>,
    /// The documents, in write order, that the cluster has or that were rejected.
    pub done: u64,
    pub rejected: u64,
    /// The digest's sum of those that the cluster has. A cluster would keep a number in 63 bits.
    pub sum: String,
}

impl Checkpoint {
    /// The unfinished move at `target`. Any other index there is an error.
    pub fn find(target: &RemoteIndex) -> Result<Option<Self>> {
        let members = target.members()?;
        if members.is_empty() {
            return Ok(None);
        }
        // An alias or a data stream has no member of its own name.
        let meta = members.get(target.name()).and_then(|existing| existing.mappings.get("_meta"));
        let marker = meta.and_then(|meta| Self::deserialize(&meta[MARKER]).ok());
        marker.map(Some).ok_or_else(|| {
            let message = format!("{target} already exists, and is not an unfinished move");
            let hint = "choose another name. To write into it, pipe `shardwell export` to `shardwell --url URL index`";
            Error::new(ErrorKind::IndexExists, message).with_hint(hint)
        })
    }

    pub fn digest(&self) -> Digest {
        Digest { docs: self.done.saturating_sub(self.rejected), sum: self.sum.parse().unwrap_or_default() }
    }

    /// The index's own `_meta`, with this checkpoint in it.
    pub fn meta(&self, blueprint: &Blueprint) -> Value {
        let mut meta = own_meta(blueprint);
        meta[MARKER] = json!(self);
        meta
    }
}

pub fn own_meta(blueprint: &Blueprint) -> Value {
    blueprint.mappings.get("_meta").filter(|meta| meta.is_object()).cloned().unwrap_or_else(|| json!({}))
}
