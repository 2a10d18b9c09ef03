//! The fields of one level of a segment: of its documents, or of the nested objects at one path.
//!
//! Each level numbers its own objects from 0, so every kind of storage serves any level unchanged, and a search of
//! the documents never has to step over nested objects.

use super::{FieldData, NewDoc, Output, Written};
use crate::error::Result;
use crate::structures::LinksWriter;
use crate::structures::links::LinksData;

#[derive(Debug, Default)]
pub(crate) struct LevelData {
    pub docs: u32,
    /// Sorted by name. A field that nothing here has is left out.
    pub fields: Vec<(String, FieldData)>,
    /// The levels just below. One without objects is left out.
    pub nested: Vec<NestedData>,
}

#[derive(Debug)]
pub(crate) struct NestedData {
    pub path: String,
    pub links: LinksData,
    pub level: LevelData,
}

/// Writes the same level of several segments, one field at a time.
pub(crate) struct LevelWriter<'a> {
    outputs: Vec<Output<'a>>,
    written: Vec<LevelData>,
}

impl<'a> LevelWriter<'a> {
    pub fn new(outputs: Vec<Output<'a>>) -> Self {
        let written = outputs.iter().map(|output| LevelData { docs: output.docs, ..LevelData::default() });
        Self { written: written.collect(), outputs }
    }

    pub fn field(&mut self, name: &str, write: impl FnOnce(&mut [Output]) -> Result<Written>) -> Result<()> {
        for (level, field) in self.written.iter_mut().zip(write(&mut self.outputs)?) {
            level.fields.extend(field.map(|field| (name.to_owned(), field)));
        }
        Ok(())
    }

    /// Writes a level below this one, whose fields come from `write`.
    pub fn nested(
        &mut self,
        path: &str,
        NewObjects(mut links): NewObjects,
        write: impl FnOnce(&mut LevelWriter) -> Result<()>,
    ) -> Result<()> {
        links.resize_with(self.outputs.len(), LinksWriter::default);
        let outputs = self.outputs.iter_mut().zip(&links);
        let mut below = LevelWriter::new(
            outputs.map(|(output, links)| Output { file: output.file, docs: links.objects() }).collect(),
        );
        write(&mut below)?;
        for (place, (level, links)) in below.finish().into_iter().zip(links).enumerate() {
            if level.docs > 0 {
                let output = &mut self.outputs[place];
                let links = links.finish(output.docs, output.file)?;
                self.written[place].nested.push(NestedData { path: path.to_owned(), links, level });
            }
        }
        Ok(())
    }

    /// One for each output.
    pub fn finish(mut self) -> Vec<LevelData> {
        self.written.iter_mut().for_each(|level| level.fields.sort_unstable_by(|a, b| a.0.cmp(&b.0)));
        self.written
    }
}

/// The objects of one nested level in the segments that are being made.
#[derive(Default)]
pub(crate) struct NewObjects(Vec<LinksWriter>);

impl NewObjects {
    /// Adds an object of its segment's last parent, or of a later one.
    pub fn push(&mut self, parent: NewDoc) -> Result<NewDoc> {
        if parent.output >= self.0.len() {
            self.0.resize_with(parent.output + 1, LinksWriter::default);
        }
        Ok(NewDoc { doc: self.0[parent.output].push(parent.doc)?, ..parent })
    }

    pub fn heap_bytes(&self) -> usize {
        self.0.iter().map(LinksWriter::heap_bytes).sum()
    }
}
