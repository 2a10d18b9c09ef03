//! One column of a batch of rows, read an entry at a time.
//!
//! An entry has two levels, and a value if nothing on its path is missing. The *definition* level counts the optional
//! and repeated steps of the path that are there. The *repetition* level says which list the entry goes on with; 0
//! begins a row.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::schema::types::ColumnDescriptor;

use crate::error::{Error, Result};

/// A value as it is stored.
#[derive(Clone)]
pub enum Physical {
    Flag(bool),
    Narrow(i32),
    Wide(i64),
    /// An old spelling of a timestamp.
    Int96(Int96),
    Float(f32),
    Double(f64),
    Bytes(ByteArray),
}

#[derive(Default)]
struct Batch {
    entries: usize,
    /// Each is empty if its level is always 0.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: std::vec::IntoIter<Physical>,
}

pub struct Cursor {
    reader: ColumnReader,
    /// The definition level of an entry with a value.
    full: i16,
    batch: Batch,
    at: usize,
}

impl Cursor {
    pub fn new(reader: ColumnReader, column: &ColumnDescriptor) -> Self {
        Self { reader, full: column.max_def_level(), batch: Batch::default(), at: 0 }
    }

    pub fn load(&mut self, rows: usize) -> Result<()> {
        self.at = 0;
        self.batch = match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => read(reader, rows, Physical::Flag),
            ColumnReader::Int32ColumnReader(reader) => read(reader, rows, Physical::Narrow),
            ColumnReader::Int64ColumnReader(reader) => read(reader, rows, Physical::Wide),
            ColumnReader::Int96ColumnReader(reader) => read(reader, rows, Physical::Int96),
            ColumnReader::FloatColumnReader(reader) => read(reader, rows, Physical::Float),
            ColumnReader::DoubleColumnReader(reader) => read(reader, rows, Physical::Double),
            ColumnReader::ByteArrayColumnReader(reader) => read(reader, rows, Physical::Bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                read(reader, rows, |bytes| Physical::Bytes(bytes.into()))
            }
        }?;
        Ok(())
    }

    pub fn definition(&self) -> i16 {
        self.batch.definitions.get(self.at).copied().unwrap_or(0)
    }

    /// 0 at the end of the batch.
    pub fn repetition(&self) -> i16 {
        self.batch.repetitions.get(self.at).copied().unwrap_or(0)
    }

    /// Passes an entry, and gives its value if it has one.
    pub fn advance(&mut self) -> Result<Option<Physical>> {
        let has_value = self.definition() == self.full;
        self.at += 1;
        let value = if has_value { self.batch.values.next() } else { None };
        if self.at > self.batch.entries || has_value != value.is_some() {
            return Err(Error::hinted("its columns disagree on their rows", "copy or export the file again"));
        }
        Ok(value)
    }
}

fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    wrap: impl Fn(T::T) -> Physical,
) -> Result<Batch> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (_, _, entries) =
        reader.read_records(rows, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
    let values = values.into_iter().map(wrap).collect::<Vec<_>>().into_iter();
    Ok(Batch { entries, definitions, repetitions, values })
}
