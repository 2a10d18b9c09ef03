//! Writes a field of numbers, from new documents or from other segments.

use super::NumbersData;
use crate::codec::number::{NumberKind, widen};
use crate::error::Result;
use crate::fields::{DocMap, Merged, NewDoc, Output, Workspace};
use crate::structures::ColumnWriter;

pub(crate) struct NumbersBuilder {
    kind: NumberKind,
    /// For each output.
    columns: Vec<ColumnWriter>,
    /// The keys of the last document, which must be in order before they go into its column.
    open: Vec<u64>,
    open_doc: NewDoc,
}

impl NumbersBuilder {
    pub(in crate::fields) fn new(kind: NumberKind) -> Self {
        Self { kind, columns: Vec::new(), open: Vec::new(), open_doc: NewDoc::default() }
    }

    pub(in crate::fields) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.columns) + self.open.capacity() * size_of::<u64>()
    }

    /// A field's kind changes only from integer to `double`.
    pub(in crate::fields) fn convert_to(
        &mut self,
        kind: NumberKind,
        workspace: &mut Workspace,
    ) -> Result<()> {
        if std::mem::replace(&mut self.kind, kind) != kind {
            self.open.iter_mut().for_each(|key| *key = widen(*key));
            for column in &mut self.columns {
                workspace.counting(column, |column| column.convert(widen))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(in crate::fields) fn push(&mut self, at: NewDoc, key: u64, workspace: &mut Workspace) {
        if at != self.open_doc {
            self.close(workspace);
            self.open_doc = at;
        }
        self.open.push(key);
    }

    #[inline(always)]
    fn close(&mut self, workspace: &mut Workspace) {
        let NewDoc { output, doc } = self.open_doc;
        if output >= self.columns.len() {
            self.columns.resize_with(output + 1, ColumnWriter::default);
        }
        if self.open.len() > 1 {
            self.open.sort_unstable();
        }
        workspace.counting(&mut self.columns[output], |column| {
            self.open.iter().for_each(|&key| column.push(doc, key))
        });
        self.open.clear();
    }

    pub(in crate::fields) fn finish(mut self, outputs: &mut [Output]) -> Result<Vec<Option<NumbersData>>> {
        self.close(&mut Workspace::default());
        self.columns.resize_with(outputs.len(), ColumnWriter::default);
        self.columns
            .into_iter()
            .zip(outputs)
            .map(|(column, output)| finish(self.kind, column, output))
            .collect()
    }
}

impl Workspace {
    /// Changes a column, and notes how that changes its size.
    #[inline(always)]
    fn counting<T>(&mut self, column: &mut ColumnWriter, change: impl FnOnce(&mut ColumnWriter) -> T) -> T {
        let before = column.heap_bytes();
        let outcome = change(column);
        self.log_bytes = self.log_bytes.wrapping_add(column.heap_bytes().wrapping_sub(before));
        outcome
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
    let mut columns: Vec<_> = outputs.iter().map(|output| ColumnWriter::new(&output.file.spill())).collect();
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
