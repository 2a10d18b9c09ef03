//! The record at the end of a segment file, which says what is where.

use bincode::{Decode, Encode};

use super::column::ColumnData;
use super::dictionary::DictionaryData;
use super::id_table::IdTable;
use super::ids::IdsData;
use super::lengths::LengthsData;
use super::packed::PackedArray;
use super::stored::StoredData;
use crate::bm25::{FieldTotals, ImpactBasis};
use crate::codec::number::NumberKind;

/// Routing keys are kept as a keyword field of this name, which no mapping may use.
pub(crate) const ROUTING_FIELD: &str = "_routing";

#[derive(Debug, Encode, Decode)]
pub(super) struct Contents {
    pub docs: u32,
    pub documents: DocumentsData,
    /// Sorted by name. A field that no document has is left out.
    pub fields: Vec<(String, FieldData)>,
}

#[derive(Debug, Encode, Decode)]
pub(super) struct DocumentsData {
    pub stored: StoredData,
    pub ids: IdsData,
    pub by_key: IdTable,
    /// By id alone, if some document has a routing key.
    pub by_id: Option<IdTable>,
    /// Each sequence number less its document's number, which leaves little or nothing.
    pub seqs: PackedArray,
    pub versions: PackedArray,
}

#[derive(Debug, Encode, Decode)]
pub(crate) enum FieldData {
    Text(TextData),
    Keyword { terms: DictionaryData, column: ColumnData, totals: FieldTotals },
    Numbers { kind: NumberKind, column: ColumnData },
}

#[derive(Debug, Encode, Decode)]
pub(crate) struct TextData {
    pub(super) terms: DictionaryData,
    pub(super) lengths: LengthsData,
    pub(super) totals: FieldTotals,
    pub basis: ImpactBasis,
}

impl FieldData {
    /// Of all documents, deleted or not.
    pub fn totals(&self) -> FieldTotals {
        match self {
            Self::Text(TextData { totals, .. }) | Self::Keyword { totals, .. } => *totals,
            Self::Numbers { .. } => FieldTotals::default(),
        }
    }
}
