//! Writes a field of numbers, from new documents or from other segments.

use super::NumbersData;
use crate::codec::number::{NumberKind, widen};
use crate::error::Result;
use crate::fields::{DocMap, Merged, NewDoc, Output, Workspace};
use crate::numbering::DocId;
use crate::structures::ColumnWriter;

type Log = Vec<(DocId, u64)>;

pub(crate) struct NumbersBuilder {
    kind: NumberKind,
    /// For each output, the keys in the order in which they came.
    logs: Vec<Log>,
}

impl NumbersBuilder {
    pub(in crate::fields) fn new(kind: NumberKind) -> Self {
        Self { kind, logs: Vec::new() }
    }

    pub(in crate::fields) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.logs)
    }

    /// A field's kind changes only from integer to `double`.
    pub(in crate::fields) fn convert_to(&mut self, kind: NumberKind) {
        if std::mem::replace(&mut self.kind, kind) != kind {
            self.logs.iter_mut().flatten().for_each(|(_, key)| *key = widen(*key));
        }
    }

    #[inline(always)]
    pub(in crate::fields) fn push(&mut self, at: NewDoc, key: u64, workspace: &mut Workspace) {
        if at.output >= self.logs.len() {
            self.logs.resize_with(at.output + 1, Log::new);
        }
        let log = &mut self.logs[at.output];
        let capacity = log.capacity();
        log.push((at.doc, key));
        workspace.log_bytes += (log.capacity() - capacity) * size_of::<(DocId, u64)>();
    }

    pub(in crate::fields) fn finish(mut self, outputs: &mut [Output]) -> Result<Vec<Option<NumbersData>>> {
        self.logs.resize_with(outputs.len(), Log::new);
        let write = |(mut log, output): (Log, _)| {
            log.chunk_by_mut(|a, b| a.0 == b.0).for_each(<[_]>::sort_unstable);
            let mut column = ColumnWriter::default();
            log.into_iter().for_each(|(doc, key)| column.push(doc, key));
            finish(self.kind, column, output)
        };
        self.logs.into_iter().zip(outputs).map(write).collect()
    }
}

pub(in crate::fields) fn merge(
    inputs: &[Merged<NumbersData>],
    kind: NumberKind,
    map: &DocMap,
    outputs: &mut [Output],
) -> Result<Vec<Option<NumbersData>>> {
    let old_columns =
        inputs.iter().map(|&(input, numbers)| numbers.map(|numbers| numbers.keys(input, kind)).transpose());
    let old_columns = old_columns.collect::<Result<Vec<_>>>()?;
    let mut columns: Vec<_> = outputs.iter().map(|_| ColumnWriter::default()).collect();
    for (input, old_doc, new) in map.in_order() {
        if let Some(old) = &old_columns[input] {
            old.values(old_doc).for_each(|key| columns[new.output].push(new.doc, key));
        }
    }
    columns.into_iter().zip(outputs).map(|(column, output)| finish(kind, column, output)).collect()
}

fn finish(kind: NumberKind, column: ColumnWriter, output: &mut Output) -> Result<Option<NumbersData>> {
    if column.is_empty() {
        return Ok(None);
    }
    Ok(Some(NumbersData { kind, column: column.finish(output.docs, output.file)? }))
}
