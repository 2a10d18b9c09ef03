//! One write, and what came of it.

use crate::error::{Error, ErrorKind, Result};
use crate::numbering::SeqNo;
use crate::routing::ShardId;

/// One write, for [`Writer::apply`](crate::Writer::apply).
///
/// A document is identified by its routing key and its id together. Without a key, the id is the key.
///
/// ```
/// use shardwell::Op;
///
/// Op::index(r#"{"title": "Emma"}"#).id("1").routing("acme");
/// Op::update("1", r#"{"doc": {"year": 1815}}"#).routing("acme").if_seq_no(0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Op<'a> {
    pub(super) action: Action<'a>,
    pub(super) id: Option<&'a str>,
    pub(super) routing: Option<&'a str>,
    condition: Condition,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action<'a> {
    Index(&'a str),
    Create(&'a str),
    Update(&'a str),
    Delete,
}

impl Action<'_> {
    /// False for an update whose empty strings can only be those that a load has stored.
    pub fn may_bring_blanks(self) -> bool {
        !matches!(self, Self::Update(body) if !body.contains("\"\""))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Condition {
    seq_no: Option<SeqNo>,
    version: Option<(u64, VersionType)>,
}

/// How a version that a write brings must compare with the document's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VersionType {
    /// It must be greater.
    External,
    /// It must not be less.
    ExternalGte,
}

/// What a write did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// There was no such document, and now there is.
    Created,
    /// The document was replaced.
    Updated,
    /// The document is gone.
    Deleted,
    /// There was nothing to delete.
    NotFound,
    /// An update changed nothing, so nothing was written.
    Noop,
}

impl Outcome {
    /// Elasticsearch's word for it, such as `not_found`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Deleted => "deleted",
            Self::NotFound => "not_found",
            Self::Noop => "noop",
        }
    }
}

/// A write that the writer has taken. It is durable and visible after the next commit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applied {
    /// The document's id, which was generated if the write had none.
    pub id: String,
    /// The document's shard.
    pub shard: ShardId,
    /// The document's version now.
    pub version: u64,
    /// The place of the document's last write among all writes to the index.
    pub seq_no: u64,
    /// What the write did.
    pub result: Outcome,
}

/// A live document's last write.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub seq: SeqNo,
    pub version: u64,
}

impl<'a> Op<'a> {
    fn new(action: Action<'a>, id: Option<&'a str>) -> Self {
        Self { action, id, routing: None, condition: Condition::default() }
    }

    /// Adds a JSON object, in place of any document with its id and routing key.
    pub fn index(source: &'a str) -> Self {
        Self::new(Action::Index(source), None)
    }

    /// Adds a JSON object, unless a document has its id and routing key.
    pub fn create(source: &'a str) -> Self {
        Self::new(Action::Create(source), None)
    }

    /// Changes some fields and keeps the bytes of the rest. `body` is that of Elasticsearch's `_update`:
    /// `{"doc": …}` or `{"script": …}`, with `upsert`, `doc_as_upsert` or `scripted_upsert`.
    pub fn update(id: &'a str, body: &'a str) -> Self {
        Self::new(Action::Update(body), Some(id))
    }

    /// Removes a document.
    pub fn delete(id: &'a str) -> Self {
        Self::new(Action::Delete, Some(id))
    }

    /// Gives the document's id. Without one, it gets a new one.
    #[must_use]
    pub fn id(self, id: &'a str) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Gives the routing key, which chooses the shard. An empty one is none, as in Elasticsearch.
    #[must_use]
    pub fn routing(self, key: &'a str) -> Self {
        Self { routing: Some(key).filter(|key| !key.is_empty()), ..self }
    }

    /// Writes only if the document's last write had this sequence number.
    #[must_use]
    pub fn if_seq_no(mut self, seq_no: u64) -> Self {
        self.condition.seq_no = Some(SeqNo(seq_no));
        self
    }

    /// Gives the document a version from another system, and writes only if it is the newer. A deleted
    /// document's version is forgotten.
    #[must_use]
    pub fn version(mut self, version: u64, version_type: VersionType) -> Self {
        self.condition.version = Some((version, version_type));
        self
    }

    /// The version that this write gives, if its conditions hold for the document as it is.
    pub(super) fn next_version(&self, id: &str, current: Option<Stamp>) -> Result<u64> {
        let conflict = |why: String| {
            Err(Error::new(ErrorKind::VersionConflict, format!("[{id}]: version conflict, {why}")))
        };
        match (self.action, self.condition.seq_no, current) {
            (Action::Create(_), _, Some(Stamp { version, .. })) => {
                return conflict(format!("document already exists (current version [{version}])"));
            }
            (Action::Update(_), Some(_), None) => {
                return Err(Error::new(ErrorKind::DocumentMissing, format!("[{id}]: document missing")));
            }
            (_, Some(wanted), None) => {
                return conflict(format!("required seqNo [{wanted}], but no document was found"));
            }
            (_, Some(wanted), Some(Stamp { seq, .. })) if seq != wanted => {
                return conflict(format!(
                    "required seqNo [{wanted}], but the current document has seqNo [{seq}]"
                ));
            }
            _ => {}
        }
        match (self.condition.version, current.map(|current| current.version)) {
            (Some((given, kind)), Some(own))
                if given < own || (given == own && kind == VersionType::External) =>
            {
                conflict(format!("current version [{own}] is higher or equal to the one provided [{given}]"))
            }
            (Some((given, _)), _) => Ok(given),
            (None, own) => Ok(own.unwrap_or(0).saturating_add(1)),
        }
    }
}
