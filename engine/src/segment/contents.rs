//! What is where in a segment's file and in its deletions' file, whichever format says so.

use super::id_table::IdTable;
use super::ids::IdsData;
use super::stored::StoredData;
use crate::bm25::FieldTotals;
use crate::fields::LevelData;
use crate::storage::Span;
use crate::structures::packed::PackedArray;

/// Routing keys are kept as a field of terms with this name, which no mapping may use.
pub(crate) const ROUTING_FIELD: &str = "_routing";

#[derive(Debug)]
pub(super) struct Contents {
    pub documents: DocumentsData,
    pub top: LevelData,
}

/// The default is empty, so reading from it is an error.
#[derive(Debug, Default)]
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

/// The deletions of one level, and of each level just below it in the segment's order.
#[derive(Debug)]
pub(super) struct DeletedLevel {
    pub own: DeletedDocs,
    /// Each after the number of its deleted objects.
    pub nested: Vec<(u32, Self)>,
}

#[derive(Debug)]
pub(super) struct DeletedDocs {
    pub bits: Span,
    /// What they added to each field of the segment, in order.
    pub totals: Vec<FieldTotals>,
}
