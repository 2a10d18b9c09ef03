//! What a move is asked to do, and what it did.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};
use shardwell::{FieldChanges, WordLists, WriterOptions};

use crate::definition::Blueprint;
use crate::error::Result;

/// How a move changes an index on its way. The default changes nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MoveOptions {
    /// The new number of shards.
    pub shards: Option<u32>,
    /// Settings and field mappings that replace the index's own, as in a create-index body.
    pub body: Map<String, Value>,
    /// Fields to rename, drop or retype, before the body applies.
    pub fields: FieldChanges,
    /// Only the documents that match this query string move.
    pub query: Option<String>,
    /// Documents that cannot move are added to this file. Without one, the first stops the move.
    pub rejects: Option<PathBuf>,
    /// To a cluster: the copies of each shard, beside the primary.
    pub replicas: Option<u32>,
    /// From a cluster: go on without the field types and options that shardwell lacks.
    pub keep_unindexed: bool,
    /// From a cluster: copies of the files that its analysis settings name.
    pub word_lists: Option<WordLists>,
    /// From a cluster: the resources of the local writer.
    pub writer: WriterOptions,
}

impl MoveOptions {
    /// Whether a document that fits the source may not fit the copy.
    pub(super) fn changes_mapping(&self) -> bool {
        !self.fields.is_empty() || self.body.contains_key("mappings")
    }

    /// A definition under the changes of fields, the body and the shard count.
    pub(super) fn reshape(&self, mut blueprint: Blueprint) -> Result<Blueprint> {
        let mut mappings = Value::from(std::mem::take(&mut blueprint.mappings));
        self.fields.check(std::slice::from_ref(&mappings))?;
        self.fields.apply_to_definition(&mut blueprint.settings, &mut mappings)?;
        blueprint.mappings = mappings.as_object().cloned().unwrap_or_default();
        let changes = Blueprint::from_value(&self.body.clone().into())?;
        let shards = self.shards.or(changes.given_shards());
        // First to drop a routing formula that no longer fits, and again to overrule the body's count.
        shards.inspect(|&shards| blueprint.set_shards(shards));
        blueprint.overlay(changes);
        shards.inspect(|&shards| blueprint.set_shards(shards));
        Ok(blueprint)
    }
}

/// What a move did. Its result is verified.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Moved {
    /// The documents in the new index.
    pub docs: u64,
    /// The documents that were left out.
    pub rejected: u64,
    /// Of `docs`, those that an earlier run had copied.
    pub resumed_docs: u64,
    /// The source's number of shards.
    pub from_shards: u32,
    /// The new index's.
    pub to_shards: u32,
    /// How long this run took, with its planning.
    pub took: Duration,
}
