//! What is known of every document, as `fields` and `docvalue_fields` return it when they name it in full.

use serde_json::Value;

use super::response::Hit;
use crate::error::Result;
use crate::numbering::DocId;
use crate::query::{ValueOrigin, WantedField};
use crate::segment::{DocumentReader, SegmentView};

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

    pub fn name(self) -> &'static str {
        match self {
            Self::Id => "_id",
            Self::Index => "_index",
            Self::Routing => "_routing",
            Self::SeqNo => "_seq_no",
            Self::Version => "_version",
        }
    }

    pub fn add_to(
        self,
        hit: &mut Hit,
        view: &SegmentView,
        documents: &mut DocumentReader,
        doc: DocId,
    ) -> Result<()> {
        let value: Option<Value> = match self {
            Self::Id => Some(documents.key(doc)?.0.into()),
            Self::Index => Some((*hit.index).into()),
            Self::Routing => documents.key(doc)?.1.map(Into::into),
            Self::SeqNo => Some(view.seq(doc)?.0.into()),
            Self::Version => Some(view.version(doc)?.into()),
        };
        hit.fields.extend(value.map(|value| (self.name().to_owned(), vec![value])));
        Ok(())
    }
}
