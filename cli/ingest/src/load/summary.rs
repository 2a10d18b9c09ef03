//! What a load did. It serializes as `shardwell index --json` prints it.

use std::time::Duration;

use serde::{Serialize, Serializer};
use shardwell::Finding;

use crate::observer::Rejection;

/// What a load did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The index that was written to.
    pub index: String,
    /// How long it took.
    #[serde(serialize_with = "as_millis")]
    pub took: Duration,
    /// New documents.
    pub created: u64,
    /// Replaced documents.
    pub updated: u64,
    /// Deleted documents.
    pub deleted: u64,
    /// Updates that changed nothing, and the files that a sync found as they were.
    pub unchanged: u64,
    /// Deletes that found nothing.
    pub not_found: u64,
    /// Records that were left out.
    pub rejected: u64,
    /// Lines of a log that were kept whole as `message`. They are among the documents.
    pub unparsed: u64,
    /// The documents that came without an id.
    #[serde(skip)]
    pub generated_ids: u64,
    /// What a local index has noticed in the fields' values.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// The name and the type of each field that the load added, without multi-fields.
    #[serde(serialize_with = "as_object")]
    pub new_fields: Vec<(String, String)>,
    /// The first hundred rejections.
    pub errors: Vec<Rejection>,
    /// The files that hold the rejected records.
    pub rejects: Vec<String>,
}

impl Summary {
    /// The records that were not rejected.
    pub fn applied(&self) -> u64 {
        self.created + self.updated + self.deleted + self.unchanged + self.not_found
    }
}

fn as_millis<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(time.as_millis() as u64)
}

fn as_object<S: Serializer>(fields: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(name, kind)| (name, kind)))
}
