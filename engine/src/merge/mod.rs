//! Segments to segments, without analysing text again.
//!
//! A merge reads its inputs' documents in write order and gives each to one of its outputs. With one
//! output it compacts a shard; with several it is a reindex.

mod doc_map;
mod gather;
mod order;
pub(crate) mod policy;
mod terms;

use self::doc_map::DocMap;
pub(crate) use self::order::{InOrder, Selection};
use crate::build::Destination;
use crate::codec::number::NumberKind;
use crate::error::Result;
use crate::mapping::{Definition, FieldKind};
use crate::routing::ShardId;
use crate::segment::{ColumnWriter, FieldsWriter, LengthsWriter, ROUTING_FIELD, SegmentView, StoredDocument};

/// The most heap that a merge needs for each document: its place, id, hashes, lengths and keywords.
pub(crate) const BYTES_PER_DOC: usize = 80;

/// Returns a new segment for each shard that `place` chose. Their directories are not yet synced.
pub(crate) fn merge(
    inputs: &[Selection],
    definition: &Definition,
    destination: &Destination,
    place: impl FnMut(&StoredDocument) -> ShardId,
) -> Result<Vec<SegmentView>> {
    let (map, shards, mut outputs) = copy_documents(inputs, definition, destination, place)?;
    let merger = Merger { inputs, map: &map };
    merger.keywords(ROUTING_FIELD, &mut outputs)?;
    for field in definition.fields() {
        match (&field.kind, field.number_kind()) {
            _ if inputs.iter().all(|input| input.view.field(&field.name).is_none()) => {}
            (_, Some(kind)) => merger.numbers(&field.name, kind, &mut outputs)?,
            (FieldKind::Text(text), _) => merger.text(&field.name, text.similarity.b, &mut outputs)?,
            _ => merger.keywords(&field.name, &mut outputs)?,
        }
    }
    shards.into_iter().zip(outputs).map(|(shard, output)| destination.finish(shard, output)).collect()
}

fn copy_documents(
    inputs: &[Selection],
    definition: &Definition,
    destination: &Destination,
    mut place: impl FnMut(&StoredDocument) -> ShardId,
) -> Result<(DocMap, Vec<ShardId>, Vec<FieldsWriter>)> {
    let (mut map, mut documents) = (DocMap::new(inputs), InOrder::new(inputs)?);
    let (mut shards, mut writers) = (Vec::new(), Vec::new());
    let mut output_of_shard = vec![None; definition.router().shards() as usize];
    while let Some((input, doc, document)) = documents.next()? {
        let shard = place(&document);
        let output = *output_of_shard[shard as usize].get_or_insert_with(|| {
            shards.push(shard);
            writers.push(destination.start(shard));
            writers.len() - 1
        });
        map.push(input, doc, output, writers[output].push(&document)?);
    }
    Ok((map, shards, writers.into_iter().map(|writer| writer.end_documents()).collect::<Result<_>>()?))
}

struct Merger<'a> {
    inputs: &'a [Selection],
    map: &'a DocMap,
}

impl Merger<'_> {
    fn numbers(&self, name: &str, kind: NumberKind, outputs: &mut [FieldsWriter]) -> Result<()> {
        let old =
            self.inputs.iter().map(|input| input.view.numbers(name, kind)).collect::<Result<Vec<_>>>()?;
        let mut new: Vec<_> = outputs.iter().map(|_| ColumnWriter::default()).collect();
        for (input, doc, place) in self.map.in_order() {
            if let Some(column) = &old[input] {
                column.values(doc).for_each(|key| new[place.output as usize].push(place.doc, key));
            }
        }
        outputs.iter_mut().zip(new).try_for_each(|(output, column)| output.numbers(name, kind, column))
    }

    fn text(&self, name: &str, b: f32, outputs: &mut [FieldsWriter]) -> Result<()> {
        let old = self
            .inputs
            .iter()
            .map(|input| input.view.text(name).map(|text| input.view.lengths(text)).transpose());
        let old = old.collect::<Result<Vec<_>>>()?;
        let mut new: Vec<_> = outputs.iter().map(|_| LengthsWriter::default()).collect();
        for (input, doc, place) in self.map.in_order() {
            if let Some(length) = old[input].as_ref().and_then(|lengths| lengths(doc)) {
                new[place.output as usize].push(place.doc, length);
            }
        }
        let writers = outputs.iter_mut().zip(new).map(|(output, lengths)| output.text(lengths, b)).collect();
        terms::merge(self.inputs, self.map, name, true, writers)
    }

    fn keywords(&self, name: &str, outputs: &mut [FieldsWriter]) -> Result<()> {
        terms::merge(
            self.inputs,
            self.map,
            name,
            false,
            outputs.iter_mut().map(FieldsWriter::keywords).collect(),
        )
    }
}
