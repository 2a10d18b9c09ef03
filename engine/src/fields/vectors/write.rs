//! Writes a field of vectors, from new documents or from other segments.

use super::codes::{Coded, Coder, row_bytes};
use super::{CodesData, VectorsData};
use crate::error::Result;
use crate::fields::{DocMap, Merged, NewDoc, Output, Workspace};
use crate::mapping::VectorType;
use crate::numbering::DocId;
use crate::storage::{FileWriter, Scratch, Span};

/// Rows of codes start where a line of the processor's cache does.
const LINE: u64 = 64;
/// Vectors are held in pieces of about this many numbers, so that no array doubles as it grows.
const PIECE: usize = 1 << 14;

pub(crate) struct VectorsBuilder {
    kind: VectorType,
    length: usize,
    /// For each output.
    held: Vec<Held>,
}

#[derive(Default)]
struct Held {
    docs: Vec<DocId>,
    pieces: Vec<Vec<f32>>,
}

impl VectorsBuilder {
    pub(in crate::fields) fn new(kind: VectorType) -> Self {
        Self { kind, length: 0, held: Vec::new() }
    }

    pub(in crate::fields) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.held)
    }

    pub(in crate::fields) fn push(&mut self, at: NewDoc, vector: &[f32], workspace: &mut Workspace) {
        if at.output >= self.held.len() {
            self.held.resize_with(at.output + 1, Held::default);
        }
        let Held { docs, pieces } = &mut self.held[at.output];
        // A parent that includes its nested objects' values needs one only to be found by `exists`.
        if docs.last() == Some(&at.doc) {
            return;
        }
        docs.push(at.doc);
        match pieces.last_mut().filter(|piece| piece.len() + vector.len() <= PIECE) {
            Some(piece) => piece.extend_from_slice(vector),
            None => pieces.push(vector.to_vec()),
        }
        self.length = vector.len();
        workspace.log_bytes += size_of_val(vector) * 3 / 2 + 2 * size_of::<DocId>();
    }

    pub(in crate::fields) fn finish(self, outputs: &mut [Output]) -> Result<Vec<Option<VectorsData>>> {
        write(&self.kind, self.length, outputs, |visit| {
            for (output, Held { docs, pieces }) in self.held.iter().enumerate() {
                let vectors = pieces.iter().flat_map(|piece| piece.chunks(self.length));
                docs.iter()
                    .zip(vectors)
                    .try_for_each(|(&doc, vector)| visit(NewDoc { output, doc }, vector))?;
            }
            Ok(())
        })
    }
}

/// The vectors move as they are. Their codes are made anew, since each segment has its own mean.
pub(in crate::fields) fn merge(
    inputs: &[Merged<VectorsData>],
    kind: &VectorType,
    map: &DocMap,
    outputs: &mut [Output],
) -> Result<Vec<Option<VectorsData>>> {
    let opened =
        inputs.iter().map(|&(input, data)| data.map(|data| data.open(input)?.of_type(kind)).transpose());
    let opened = opened.collect::<Result<Vec<_>>>()?;
    write(kind, kind.length.unwrap_or(0), outputs, |visit| {
        let mut vector = Vec::new();
        for (input, old_doc, new) in map.in_order() {
            if let Some((old, row)) = opened[input].and_then(|old| Some((old, old.row_of(old_doc)?))) {
                old.read(row, &mut vector)?;
                visit(new, &vector)?;
            }
        }
        Ok(())
    })
}

type Visit<'a> = &'a mut dyn FnMut(NewDoc, &[f32]) -> Result<()>;

/// `for_each` is called twice: for the values and their mean, and then for the codes.
fn write(
    kind: &VectorType,
    length: usize,
    outputs: &mut [Output],
    for_each: impl Fn(Visit) -> Result<()>,
) -> Result<Vec<Option<VectorsData>>> {
    let coded = Coded::of(kind, length);
    let mut values: Vec<Option<ValuesWriter>> = outputs.iter().map(|_| None).collect();
    for_each(&mut |at, vector| {
        let file = &mut *outputs[at.output].file;
        let writer = values[at.output].get_or_insert_with(|| ValuesWriter::new(kind, length, file));
        writer.push(at.doc, vector, coded, file)
    })?;
    let (mut written, mut codes) = (Vec::new(), Vec::new());
    for (mut values, output) in values.into_iter().zip(&mut *outputs) {
        written.push(values.as_mut().map(|values| values.finish(output)).transpose()?);
        let start = |(values, coded): (ValuesWriter, _)| CodesWriter::new(coded, values.mean(), output.file);
        codes.push(values.zip(coded).map(start).transpose()?);
    }
    if coded.is_some() {
        for_each(&mut |at, vector| {
            codes[at.output].as_mut().map_or(Ok(()), |codes| codes.push(vector, outputs[at.output].file))
        })?;
    }
    for ((data, codes), output) in written.iter_mut().zip(codes).zip(outputs) {
        if let Some((data, codes)) = data.as_mut().zip(codes) {
            data.codes = Some(codes.finish(output.file)?);
        }
    }
    Ok(written)
}

struct ValuesWriter {
    of_bytes: bool,
    start: u64,
    holders: Scratch<[u8; 4]>,
    /// Of each dimension, as it is coded.
    sums: Vec<f64>,
    row: Vec<u8>,
}

impl ValuesWriter {
    fn new(kind: &VectorType, length: usize, file: &FileWriter) -> Self {
        let (start, holders) = (file.position(), Scratch::new(&file.spill()));
        Self { of_bytes: kind.of_bytes, start, holders, sums: vec![0.0; length], row: Vec::new() }
    }

    fn push(
        &mut self,
        doc: DocId,
        vector: &[f32],
        coded: Option<Coded>,
        file: &mut FileWriter,
    ) -> Result<()> {
        self.holders.push(doc.0.to_le_bytes());
        if let Some(scale) = coded.map(|coded| coded.scale_of(vector)) {
            self.sums.iter_mut().zip(vector).for_each(|(sum, &number)| *sum += f64::from(number) * scale);
        }
        self.row.clear();
        if self.of_bytes {
            self.row.extend(vector.iter().map(|&number| (number as i8).cast_unsigned()));
        } else {
            self.row.extend(vector.iter().flat_map(|number| number.to_le_bytes()));
        }
        file.write(&self.row).map(drop)
    }

    fn finish(&mut self, output: &mut Output) -> Result<VectorsData> {
        let (values, rows) = (Span::between(self.start, output.file.position()), self.holders.len() as u32);
        let holders = match rows == output.docs {
            true => None,
            false => Some(output.file.write(self.holders.items()?.as_flattened())?),
        };
        Ok(VectorsData {
            rows,
            length: self.sums.len() as u32,
            of_bytes: self.of_bytes,
            holders,
            values,
            codes: None,
        })
    }

    fn mean(&self) -> Vec<f32> {
        self.sums.iter().map(|sum| (sum / self.holders.len() as f64) as f32).collect()
    }
}

struct CodesWriter {
    coded: Coded,
    coder: Coder,
    mean: Span,
    start: u64,
    facts: Scratch<[[u8; 4]; 4]>,
    row: Vec<u8>,
}

impl CodesWriter {
    fn new(coded: Coded, mean: Vec<f32>, file: &mut FileWriter) -> Result<Self> {
        let written = file.write(&mean.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>())?;
        let start = file.position().next_multiple_of(LINE);
        file.write(&[0; LINE as usize][..(start - file.position()) as usize])?;
        let (facts, row) = (Scratch::new(&file.spill()), vec![0; row_bytes(mean.len())]);
        Ok(Self { coded, coder: Coder::new(coded, mean), mean: written, start, facts, row })
    }

    fn push(&mut self, vector: &[f32], file: &mut FileWriter) -> Result<()> {
        self.facts.push(self.coder.code(vector, &mut self.row).map(f32::to_le_bytes));
        file.write(&self.row).map(drop)
    }

    fn finish(mut self, file: &mut FileWriter) -> Result<CodesData> {
        let rows = Span::between(self.start, file.position());
        let facts = file.write(bytemuck::cast_slice(self.facts.items()?))?;
        Ok(CodesData { coded: self.coded, mean: self.mean, rows, facts })
    }
}
