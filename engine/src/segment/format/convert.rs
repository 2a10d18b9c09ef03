//! Each working struct beside the record that stands for it in a file.

use super::{v1, v2};
use crate::bm25::{FieldTotals, ImpactBasis};
use crate::codec::compress::Codec;
use crate::codec::number::NumberKind;
use crate::codec::spelling::{Clock, Exponent, Floats, Spelling};
use crate::fields::numbers::NumbersData;
use crate::fields::terms::TermsData;
use crate::fields::text::{LengthsData, NormsData, TextData};
use crate::fields::vectors::{Coded, CodesData, VectorsData};
use crate::fields::{FieldData, LevelData};
use crate::segment::contents::{Contents, DeletedDocs, DocumentsData};
use crate::segment::id_table::IdTable;
use crate::segment::ids::IdsData;
use crate::segment::skeleton::Slot;
use crate::segment::stored::StoredData;
use crate::storage::Span;
use crate::structures::column::{ColumnData, Placement, Scale};
use crate::structures::dictionary::{BlockIndex, DictionaryData};
use crate::structures::packed::PackedArray;

pub(super) trait Wire {
    type Record;

    fn to_record(&self) -> Self::Record;
    fn from_record(record: Self::Record) -> Self;
}

/// For a struct whose record has fields of the same names. Neither side may have one that is not listed.
macro_rules! field_by_field {
    ($working:ident => $format:ident::$record:ident { $($field:ident),+ }) => {
        impl Wire for $working {
            type Record = $format::$record;

            fn to_record(&self) -> $format::$record {
                $format::$record { $($field: self.$field.to_record()),+ }
            }

            fn from_record(record: $format::$record) -> Self {
                Self { $($field: Wire::from_record(record.$field)),+ }
            }
        }
    };
}

/// For an enum whose record has variants of the same names, each with one value, named ones or none.
macro_rules! variant_by_variant {
    ($working:ident => $format:ident::$record:ident { $($variant:ident $(($value:ident))? $({ $($field:ident),+ })?),+ }) => {
        impl Wire for $working {
            type Record = $format::$record;

            fn to_record(&self) -> $format::$record {
                match self {
                    $(Self::$variant $(($value))? $({ $($field),+ })? => {
                        $format::$record::$variant $(($value.to_record()))? $({ $($field: $field.to_record()),+ })?
                    })+
                }
            }

            fn from_record(record: $format::$record) -> Self {
                match record {
                    $($format::$record::$variant $(($value))? $({ $($field),+ })? => {
                        Self::$variant $((Wire::from_record($value)))? $({ $($field: Wire::from_record($field)),+ })?
                    })+
                }
            }
        }
    };
}

field_by_field!(Span => v1::Span { start, len });
field_by_field!(FieldTotals => v1::Totals { docs, tokens });
field_by_field!(PackedArray => v1::Packed { len, headers, data });
field_by_field!(ColumnData => v2::Column { values, placement, scale });
field_by_field!(DictionaryData => v1::Dictionary { terms, offsets, index });
field_by_field!(StoredData => v2::Stored { codec, first_docs, offsets, dictionary, text_bytes, slots });
field_by_field!(Slot => v2::Slot { field, spelling });
field_by_field!(Clock => v2::Clock { pattern, offset_minutes, in_nanos });
field_by_field!(IdsData => v1::Ids { bytes, offsets });
field_by_field!(IdTable => v1::IdTable { starts, entries });
field_by_field!(TermsData => v2::Terms { terms, column, totals, grams });
field_by_field!(NumbersData => v2::Numbers { kind, column });
field_by_field!(VectorsData => v2::Vectors { rows, length, of_bytes, holders, values, codes });
field_by_field!(CodesData => v2::Codes { coded, mean, rows, facts });
field_by_field!(Floats => v2::Floats { separator, as_doubles, places, most_zeros, exponent });
field_by_field!(DeletedDocs => v1::Deletions { bits, totals });
variant_by_variant!(Codec => v1::Codec { Lz4, Zstd });
variant_by_variant!(NumberKind => v1::NumberKind { Signed, Unsigned, Float });
variant_by_variant!(BlockIndex => v1::BlockIndex { Bisect, Fst(span) });
variant_by_variant!(Placement => v2::Placement { Single, Optional(bits), Listed(starts) });
variant_by_variant!(Scale => v2::Scale { None, Steps { step, remainder }, Decimal { places, single } });
variant_by_variant!(Spelling => v2::Spelling { Term, Ipv4, Flag, Decimal { places, kept }, Clock(clock), Floats(floats) });
variant_by_variant!(Exponent => v2::Exponent { Short, Padded, Capital });
variant_by_variant!(Coded => v2::Coded { Values, Directions });
variant_by_variant!(NormsData => v1::Norms { Bytes(span), Packed(array) });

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
    let column = |v1::Column { values, starts }| ColumnData {
        values: Wire::from_record(values),
        placement: starts.map_or(Placement::Single, |starts| Placement::Listed(Wire::from_record(starts))),
        scale: Scale::None,
    };
    let field = |record| match record {
        v1::Field::Text(text) => FieldData::Text(Wire::from_record(text)),
        v1::Field::Keyword(keyword) => FieldData::Terms(TermsData {
            terms: Wire::from_record(keyword.terms),
            column: column(keyword.column),
            totals: Wire::from_record(keyword.totals),
            grams: None,
        }),
        v1::Field::Numbers(numbers) => FieldData::Numbers(NumbersData {
            kind: Wire::from_record(numbers.kind),
            column: column(numbers.column),
        }),
    };
    let documents = DocumentsData {
        stored: StoredData {
            codec: Wire::from_record(record.stored.codec),
            first_docs: Wire::from_record(record.stored.first_docs),
            offsets: Wire::from_record(record.stored.offsets),
            ..StoredData::default()
        },
        ids: Wire::from_record(record.ids),
        by_key: Wire::from_record(record.by_key),
        by_id: Wire::from_record(record.by_id),
        seqs: Wire::from_record(record.seqs),
        versions: Wire::from_record(record.versions),
    };
    let fields = record.fields.into_iter().map(|(name, record)| (name, field(record))).collect();
    Contents { documents, top: LevelData { docs: record.docs, fields, nested: Vec::new() } }
}

/// For the types that are their own records.
macro_rules! as_it_is {
    ($($plain:ty),+) => {
        $(impl Wire for $plain {
            type Record = Self;

            fn to_record(&self) -> Self {
                self.clone()
            }

            fn from_record(record: Self) -> Self {
                record
            }
        })+
    };
}

as_it_is!(bool, u8, u32, u64, i32, String);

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
