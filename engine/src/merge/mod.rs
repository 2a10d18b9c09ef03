//! Segments to segments, without analysing text again.
//!
//! A merge reads its inputs' documents in write order and gives each to one of its outputs. With one
//! output it compacts a shard; with several it is a reindex. Its outputs are always of the newest format.

mod order;
pub(crate) mod policy;
mod sources;

pub(crate) use self::order::{InOrder, Selection};
use self::sources::Renumbering;
use crate::build::{Destination, Outputs};
use crate::error::Result;
use crate::fields::{self, DocMap, DocMapWriter, LevelWriter};
use crate::mapping::{Definition, Level, LevelId, Storage};
use crate::routing::ShardId;
use crate::segment::{ROUTING_FIELD, SegmentView, StoredDocument};
use crate::storage::Spill;
use crate::structures::Links;

/// The most heap that a merge needs for each document, unless it spills: its place, id, hashes, lengths and keywords.
pub(crate) const BYTES_PER_DOC: usize = 80;

/// Which output each document goes to.
pub(crate) enum Route<'a> {
    To(ShardId),
    By(&'a mut dyn FnMut(&StoredDocument) -> ShardId),
}

/// How hard sources are compressed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    /// As a load does.
    Quick,
    /// With a dictionary, which takes several times as long.
    Tight,
}

/// Returns a new segment for each shard that `route` chose. Their directories are not yet synced.
pub(crate) fn merge(
    inputs: &[Selection],
    definition: &Definition,
    destination: &Destination,
    packing: Packing,
    mut route: Route,
) -> Result<Vec<SegmentView>> {
    let mut destination = destination.clone();
    if packing == Packing::Tight
        && let Some(trained) = sources::trained(&destination.compressor, inputs)?
    {
        destination.compressor = trained;
    }
    let spill = match route {
        Route::To(shard) => destination.spill(shard),
        Route::By(_) => Spill::default(),
    };
    let mut outputs = Outputs::new(destination, definition.router().shards());
    let mut map = DocMapWriter::new(inputs.iter().map(|input| input.docs.clone()), spill);
    let mut slots: Vec<_> = inputs.iter().map(|input| Renumbering::new(&input.view, definition)).collect();
    let (mut documents, mut scratch) = (InOrder::new(inputs)?, Vec::new());
    while let Some((input, old_doc)) = documents.next_place()? {
        let reader = documents.reader(input);
        let shard = match &mut route {
            Route::To(shard) => *shard,
            Route::By(shard_of) => shard_of(&reader.get(old_doc)?),
        };
        let document = reader.get_as_stored(old_doc)?;
        let skeleton = slots[input].apply(document.source, &mut outputs.slots, &mut scratch)?;
        map.push(input, old_doc, outputs.push(shard, &document.with_source(skeleton))?);
    }
    drop(documents);
    let map = map.finish()?;

    let views: Vec<_> = inputs.iter().map(|input| &input.view).collect();
    outputs
        .finish(|top| merge_level(&definition.levels()[LevelId::TOP.index()], definition, &views, &map, top))
}

/// Writes the fields of one level, and the levels below it. `segments` are the whole inputs.
fn merge_level(
    level: &Level,
    definition: &Definition,
    segments: &[&SegmentView],
    map: &DocMap,
    out: &mut LevelWriter,
) -> Result<()> {
    let inputs: Vec<_> = segments.iter().map(|segment| (segment, segment.level(&level.path))).collect();
    let mapped = definition.fields().iter().map(|field| (field.name.as_str(), field.storage()));
    for (name, storage) in [(ROUTING_FIELD, Storage::PLAIN_TERMS)].into_iter().chain(mapped) {
        let old: Vec<_> = inputs
            .iter()
            .map(|&(segment, own)| (own.unwrap_or(segment).input(), own.and_then(|own| own.field(name))))
            .collect();
        if old.iter().any(|(_, field)| field.is_some()) {
            out.field(name, |outputs| fields::merge(name, storage, &old, map, outputs))?;
        }
    }
    for below in definition.levels().iter().filter(|below| below.parent == Some(level.id)) {
        let links = segments.iter().map(|segment| segment.level(&below.path).map(checked_links).transpose());
        let (mut map, objects) = map.below(&links.collect::<Result<Vec<_>>>()?)?;
        let map = map.finish()?;
        out.nested(&below.path, objects, |out| merge_level(below, definition, segments, &map, out))?;
    }
    Ok(())
}

fn checked_links(objects: &SegmentView) -> Result<Links<'_>> {
    let links = objects.links()?;
    links.check(&objects.file).map(|()| links)
}
