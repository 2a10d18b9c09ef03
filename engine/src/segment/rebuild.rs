//! Puts a source together from its skeleton and the columns.
//!
//! Every byte that it uses has passed its checksum, so damage to a column is an error here as it is in a search.

use super::reader::Segment;
use super::skeleton::{MAX_TEXT_BYTES, fill_slots, has_slots};
use crate::codec::number::NumberKind;
use crate::codec::spelling::ColumnValue;
use crate::error::{Error, Result};
use crate::fields::FieldData;
use crate::fields::vectors::Vectors;
use crate::numbering::DocId;
use crate::structures::column::ColumnData;
use crate::structures::{Column, TermCursor};

/// Whoever reads this many values of a column is scanning it, and is better served by checking all of it at once.
const SCAN_FROM: u32 = 512;
/// A scan remembers the terms of a field in which they repeat this often.
const REPEATS_WORTH_KEEPING: u32 = 16;

pub(super) struct Rebuilder<'a> {
    segment: &'a Segment,
    /// By slot, once it has been met.
    columns: Vec<Option<Box<SlotField<'a>>>>,
    source: Vec<u8>,
}

enum SlotField<'a> {
    Column(SlotColumn<'a>),
    /// With the last vector read.
    Vectors(Vectors<'a>, Vec<f32>),
}

struct SlotColumn<'a> {
    data: &'a ColumnData,
    values: Values<'a>,
    reads: u32,
    scanned: Option<Column<'a>>,
}

enum Values<'a> {
    Numbers(NumberKind),
    /// With the terms that a scan has met, by ordinal.
    Terms {
        count: u32,
        cursor: TermCursor<'a>,
        met: Vec<Option<Box<str>>>,
    },
}

impl<'a> Rebuilder<'a> {
    pub fn new(segment: &'a Segment) -> Self {
        Self { segment, columns: Vec::new(), source: Vec::new() }
    }

    pub fn source<'s>(&'s mut self, doc: DocId, skeleton: &'s [u8]) -> Result<&'s str> {
        let Self { segment, columns, source } = self;
        let slots = &segment.documents.stored.slots;
        let is_whole = slots.is_empty() || !has_slots(skeleton);
        if !is_whole {
            columns.resize_with(slots.len(), || None);
            source.reserve(2 * skeleton.len());
            fill_slots(skeleton, source, |number, out| {
                let (slot, column) =
                    slots.get(number).zip(columns.get_mut(number)).ok_or_else(|| broken(segment))?;
                let column = match column {
                    Some(column) => column,
                    None => column.insert(Box::new(SlotField::open(segment, &slot.field)?)),
                };
                let printed = slot.spelling.print(column.value(segment, doc)?, out);
                printed.filter(|()| out.len() <= MAX_TEXT_BYTES).ok_or_else(|| broken(segment))
            })?;
        }
        simdutf8::basic::from_utf8(if is_whole { skeleton } else { source }).map_err(|_| broken(segment))
    }
}

impl<'a> SlotField<'a> {
    fn open(segment: &'a Segment, name: &str) -> Result<Self> {
        match segment.vectors(name)? {
            Some(vectors) => Ok(Self::Vectors(vectors, Vec::new())),
            None => SlotColumn::open(segment, name).map(Self::Column).ok_or_else(|| broken(segment)),
        }
    }

    #[inline]
    fn value(&mut self, segment: &'a Segment, doc: DocId) -> Result<ColumnValue<'_>> {
        match self {
            Self::Column(column) => column.value(segment, doc),
            Self::Vectors(vectors, vector) => {
                vectors.read(vectors.row_of(doc).ok_or_else(|| broken(segment))?, vector)?;
                Ok(ColumnValue::Vector(vector))
            }
        }
    }
}

impl<'a> SlotColumn<'a> {
    fn open(segment: &'a Segment, field: &str) -> Option<Self> {
        let field = segment.field(field)?;
        let (data, values) = match field {
            FieldData::Numbers(numbers) => (&numbers.column, Values::Numbers(numbers.kind)),
            FieldData::Terms(terms) => {
                let dictionary = field.dictionary(segment.input())?;
                (
                    &terms.column,
                    Values::Terms { count: dictionary.len(), cursor: dictionary.cursor(), met: Vec::new() },
                )
            }
            FieldData::Text(_) | FieldData::Vectors(_) => return None,
        };
        Some(Self { data, values, reads: 0, scanned: None })
    }

    #[inline]
    fn value(&mut self, segment: &'a Segment, doc: DocId) -> Result<ColumnValue<'_>> {
        let key = match &self.scanned {
            Some(column) => column.values(doc).next(),
            None => self.read_alone(segment, doc)?,
        };
        let key = key.ok_or_else(|| broken(segment))?;
        Ok(match &mut self.values {
            Values::Numbers(kind) => ColumnValue::Number(*kind, key),
            Values::Terms { cursor, met, .. } => ColumnValue::Term(match met.get_mut(key as usize) {
                Some(Some(term)) => term,
                Some(unmet) => unmet.insert(cursor.term_at(key as u32)?.into()),
                None => cursor.term_at(key as u32)?,
            }),
        })
    }

    fn read_alone(&mut self, segment: &'a Segment, doc: DocId) -> Result<Option<u64>> {
        self.reads += 1;
        if self.reads == SCAN_FROM {
            self.scanned = Some(self.data.load(&segment.file, false)?);
            if let Values::Terms { count, met, .. } = &mut self.values
                && *count <= segment.docs() / REPEATS_WORTH_KEEPING
            {
                met.resize(*count as usize, None);
            }
        }
        self.data.first(&segment.file, doc)
    }
}

#[cold]
fn broken(segment: &Segment) -> Error {
    segment.file.corrupt("a document's source cannot be put together")
}
