//! The replies about one document.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use shardwell::{Applied, Document, Outcome};

use crate::error::{Error, ErrorKind, Result};

/// The reply of `GET INDEX/_doc/ID`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct DocumentReply {
    /// The index that was asked.
    #[serde(rename = "_index")]
    pub index: String,
    /// The id that was asked for.
    #[serde(rename = "_id")]
    pub id: String,
    /// The document's version.
    #[serde(rename = "_version", skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
    /// The number of its last write.
    #[serde(rename = "_seq_no", skip_serializing_if = "Option::is_none")]
    pub seq_no: Option<u64>,
    /// Only a cluster gives one.
    #[serde(rename = "_primary_term", skip_serializing_if = "Option::is_none")]
    pub primary_term: Option<u64>,
    /// The key that it was written with.
    #[serde(rename = "_routing", skip_serializing_if = "Option::is_none")]
    pub routing: Option<String>,
    /// Whether there is such a document.
    pub found: bool,
    /// Its JSON, as it was given.
    #[serde(rename = "_source", skip_serializing_if = "Option::is_none")]
    pub source: Option<Box<RawValue>>,
}

impl DocumentReply {
    /// The reply for a document that is not there.
    #[doc(hidden)]
    pub fn missing(index: &str, id: &str) -> Self {
        let (version, seq_no, primary_term, routing, source) = Default::default();
        Self {
            index: index.to_owned(),
            id: id.to_owned(),
            version,
            seq_no,
            primary_term,
            routing,
            found: false,
            source,
        }
    }

    /// The reply for a document of a local index.
    #[doc(hidden)]
    pub fn of(index: &str, document: Document) -> Result<Self> {
        Ok(Self {
            version: Some(document.version),
            seq_no: Some(document.seq_no),
            routing: document.routing,
            found: true,
            source: Some(verbatim(document.source)?),
            ..Self::missing(index, &document.id)
        })
    }
}

/// A stored source, marked as JSON so that it is written as it is.
pub(super) fn verbatim(source: String) -> Result<Box<RawValue>> {
    RawValue::from_string(source).map_err(|cause| Error::new(ErrorKind::InvalidDocument, cause))
}

/// The reply to one write.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct WriteReply {
    /// The index that took it.
    #[serde(rename = "_index")]
    pub index: String,
    /// The document's id.
    #[serde(rename = "_id")]
    pub id: String,
    /// The document's version now.
    #[serde(rename = "_version")]
    pub version: u64,
    /// What the write did.
    #[serde(serialize_with = "write_outcome", deserialize_with = "read_outcome")]
    pub result: Outcome,
    /// The number of the document's last write.
    #[serde(rename = "_seq_no", default)]
    pub seq_no: u64,
}

impl WriteReply {
    /// The reply for a write to a local index.
    #[doc(hidden)]
    pub fn of(index: &str, applied: Applied) -> Self {
        let Applied { id, version, result, seq_no, .. } = applied;
        Self { index: index.to_owned(), id, version, result, seq_no }
    }

    /// False for a delete that found nothing.
    #[doc(hidden)]
    pub fn found(&self) -> bool {
        self.result != Outcome::NotFound
    }
}

fn write_outcome<S: Serializer>(outcome: &Outcome, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(outcome.as_str())
}

fn read_outcome<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Outcome, D::Error> {
    use Outcome::{Created, Deleted, Noop, NotFound, Updated};
    let word = String::deserialize(deserializer)?;
    let known =
        [Created, Updated, Deleted, NotFound, Noop].into_iter().find(|outcome| outcome.as_str() == word);
    known.ok_or_else(|| D::Error::custom(format_args!("unknown result {word:?}")))
}
