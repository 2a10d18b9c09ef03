//! What is where in a segment's file and in its deletions' file, whichever format says so.

use super::id_table::IdTable;
use super::ids::IdsData;
use super::stored::StoredData;
use crate::bm25::FieldTotals;
use crate::fields::FieldData;
use crate::storage::Span;
use crate::structures::packed::PackedArray;

/// Routing keys are kept as a field of terms with this name, which no mapping may use.
pub(crate) const ROUTING_FIELD: &str = "_routing";

#[derive(Debug)]
pub(super) struct Contents {
    pub docs: u32,
    pub documents: DocumentsData,
    /// Sorted by name. A field that no document has is left out.
    pub fields: Vec<(String, FieldData)>,
}

#[derive(Debug)]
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

#[derive(Debug)]
pub(super) struct DeletedDocs {
    pub bits: Span,
    /// What they added to each field of the segment, in order.
    pub totals: Vec<FieldTotals>,
}
