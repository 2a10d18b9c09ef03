//! Each working struct beside the record that stands for it in a file.

use super::v1;
use crate::bm25::{FieldTotals, ImpactBasis};
use crate::codec::compress::Codec;
use crate::codec::number::NumberKind;
use crate::fields::numbers::NumbersData;
use crate::fields::terms::TermsData;
use crate::fields::text::{LengthsData, NormsData, TextData};
use crate::fields::{FieldData, LevelData};
use crate::segment::contents::{Contents, DeletedDocs, DocumentsData};
use crate::segment::id_table::IdTable;
use crate::segment::ids::IdsData;
use crate::segment::stored::StoredData;
use crate::storage::Span;
use crate::structures::column::ColumnData;
use crate::structures::dictionary::{BlockIndex, DictionaryData};
use crate::structures::packed::PackedArray;

pub(super) trait Wire {
    type Record;

    fn to_record(&self) -> Self::Record;
    fn from_record(record: Self::Record) -> Self;
}

/// For a struct whose record has fields of the same names. Neither side may have one that is not listed.
macro_rules! field_by_field {
    ($working:ident => $record:ident { $($field:ident),+ }) => {
        impl Wire for $working {
            type Record = v1::$record;

            fn to_record(&self) -> v1::$record {
                v1::$record { $($field: self.$field.to_record()),+ }
            }

            fn from_record(record: v1::$record) -> Self {
                Self { $($field: Wire::from_record(record.$field)),+ }
            }
        }
    };
}

/// For an enum whose record has variants of the same names, each with at most one value.
macro_rules! variant_by_variant {
    ($working:ident => $record:ident { $($variant:ident $(($value:ident))?),+ }) => {
        impl Wire for $working {
            type Record = v1::$record;

            fn to_record(&self) -> v1::$record {
                match self {
                    $(Self::$variant $(($value))? => v1::$record::$variant $(($value.to_record()))?),+
                }
            }

            fn from_record(record: v1::$record) -> Self {
                match record {
                    $(v1::$record::$variant $(($value))? => Self::$variant $((Wire::from_record($value)))?),+
                }
            }
        }
    };
}

field_by_field!(Span => Span { start, len });
field_by_field!(FieldTotals => Totals { docs, tokens });
field_by_field!(PackedArray => Packed { len, headers, data });
field_by_field!(ColumnData => Column { values, starts });
field_by_field!(DictionaryData => Dictionary { terms, offsets, index });
field_by_field!(StoredData => Stored { codec, first_docs, offsets });
field_by_field!(IdsData => Ids { bytes, offsets });
field_by_field!(IdTable => IdTable { starts, entries });
field_by_field!(TermsData => Keyword { terms, column, totals });
field_by_field!(NumbersData => Numbers { kind, column });
field_by_field!(DeletedDocs => Deletions { bits, totals });
variant_by_variant!(Codec => Codec { Lz4, Zstd });
variant_by_variant!(NumberKind => NumberKind { Signed, Unsigned, Float });
variant_by_variant!(BlockIndex => BlockIndex { Bisect, Fst(span) });
variant_by_variant!(NormsData => Norms { Bytes(span), Packed(array) });

impl Wire for TextData {
    type Record = v1::Text;

    fn to_record(&self) -> v1::Text {
        v1::Text {
            terms: self.terms.to_record(),
            norms: self.lengths.norms.to_record(),
            remainders: self.lengths.remainders.to_record(),
            totals: self.totals.to_record(),
            b: self.basis.b,
            average_length: self.basis.average_length,
        }
    }

    fn from_record(record: v1::Text) -> Self {
        Self {
            terms: Wire::from_record(record.terms),
            lengths: LengthsData::new(Wire::from_record(record.norms), Wire::from_record(record.remainders)),
            totals: Wire::from_record(record.totals),
            basis: ImpactBasis { b: record.b, average_length: record.average_length },
        }
    }
}

/// A whole segment of format 1, which is only ever read.
pub(super) fn contents(record: v1::Segment) -> Contents {
    let field = |record| match record {
        v1::Field::Text(text) => FieldData::Text(Wire::from_record(text)),
        v1::Field::Keyword(keyword) => FieldData::Terms(Wire::from_record(keyword)),
        v1::Field::Numbers(numbers) => FieldData::Numbers(Wire::from_record(numbers)),
    };
    let documents = DocumentsData {
        stored: Wire::from_record(record.stored),
        ids: Wire::from_record(record.ids),
        by_key: Wire::from_record(record.by_key),
        by_id: Wire::from_record(record.by_id),
        seqs: Wire::from_record(record.seqs),
        versions: Wire::from_record(record.versions),
    };
    let fields = record.fields.into_iter().map(|(name, record)| (name, field(record))).collect();
    Contents { documents, top: LevelData { docs: record.docs, fields, nested: Vec::new() } }
}

impl Wire for u32 {
    type Record = Self;

    fn to_record(&self) -> Self {
        *self
    }

    fn from_record(record: Self) -> Self {
        record
    }
}

impl Wire for u64 {
    type Record = Self;

    fn to_record(&self) -> Self {
        *self
    }

    fn from_record(record: Self) -> Self {
        record
    }
}

impl<T: Wire> Wire for Option<T> {
    type Record = Option<T::Record>;

    fn to_record(&self) -> Self::Record {
        self.as_ref().map(T::to_record)
    }

    fn from_record(record: Self::Record) -> Self {
        record.map(T::from_record)
    }
}

impl<T: Wire> Wire for Vec<T> {
    type Record = Vec<T::Record>;

    fn to_record(&self) -> Self::Record {
        self.iter().map(T::to_record).collect()
    }

    fn from_record(record: Self::Record) -> Self {
        record.into_iter().map(T::from_record).collect()
    }
}
