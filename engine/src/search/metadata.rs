//! What is known of every document, as `fields` and `docvalue_fields` return it when they name it in full.

use serde_json::Value;

use super::response::Hit;
use crate::error::Result;
use crate::numbering::DocId;
use crate::query::{ValueOrigin, WantedField};
use crate::segment::{DocumentReader, SegmentView};

/// What a document has beside its source. Its nested objects share it.
pub(super) struct Envelope {
    id: String,
    routing: Option<String>,
    pub seq_no: u64,
    pub version: u64,
}

impl Envelope {
    pub fn read(view: &SegmentView, documents: &mut DocumentReader, doc: DocId) -> Result<Self> {
        let (id, routing) = documents.key(doc)?;
        let (seq_no, version) = (view.seq(doc)?.0, view.version(doc)?);
        Ok(Self { id: id.to_owned(), routing: routing.map(str::to_owned), seq_no, version })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Metadata {
    Id,
    Index,
    Routing,
    SeqNo,
    Version,
}

impl Metadata {
    /// Those that `stored_fields` can name are in every hit already.
    pub fn among(wanted: &[WantedField]) -> Vec<Self> {
        let is_named = |metadata: &Self| {
            wanted.iter().any(|field| field.pattern == metadata.name() && field.origin != ValueOrigin::Stored)
        };
        [Self::Id, Self::Index, Self::Routing, Self::SeqNo, Self::Version]
            .into_iter()
            .filter(is_named)
            .collect()
    }

    fn name(self) -> &'static str {
        match self {
            Self::Id => "_id",
            Self::Index => "_index",
            Self::Routing => "_routing",
            Self::SeqNo => "_seq_no",
            Self::Version => "_version",
        }
    }

    pub fn add_to(self, hit: &mut Hit, document: &Envelope) {
        let value: Option<Value> = match self {
            Self::Id => Some(document.id.as_str().into()),
            Self::Index => Some((*hit.index).into()),
            Self::Routing => document.routing.as_deref().map(Into::into),
            Self::SeqNo => Some(document.seq_no.into()),
            Self::Version => Some(document.version.into()),
        };
        hit.fields.extend(value.map(|value| (self.name().to_owned(), vec![value])));
    }
}
