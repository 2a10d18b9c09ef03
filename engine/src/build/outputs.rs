//! The segments that one flush or merge writes side by side, one for each shard that its documents reach.
//!
//! They take all their documents first, and then one field at a time, so that only one field's structures are in
//! memory at once.

use crate::codec::compress::{Codec, Compressor};
use crate::error::Result;
use crate::fields::{LevelWriter, NewDoc};
use crate::manifest::shard_dir;
use crate::mapping::Definition;
use crate::routing::ShardId;
use crate::segment::skeleton::Slots;
use crate::segment::{FieldsWriter, Segment, SegmentView, SegmentWriter, StoredDocument};
use crate::storage::{Buffering, Dir, Spill};

/// Where new segments go, and how they are written.
#[derive(Clone)]
pub(crate) struct Destination {
    layout_dir: Dir,
    pub compressor: Compressor,
    buffering: Buffering,
}

impl Destination {
    /// `writers` is how many segments may be in the making at once.
    pub fn new(layout_dir: Dir, definition: &Definition, writers: usize) -> Self {
        let codec = if definition.options().best_compression { Codec::Zstd } else { Codec::Lz4 };
        Self { layout_dir, compressor: Compressor::new(codec), buffering: Buffering::among(writers) }
    }

    /// For a merge that would not fit in `memory` if it kept its arrays there.
    pub fn spilling(self, memory: usize) -> Self {
        Self { buffering: self.buffering.spilling(memory), ..self }
    }

    pub fn spill(&self, shard: ShardId) -> Spill {
        self.buffering.spill_in(&shard_dir(&self.layout_dir, shard))
    }

    pub fn free_bytes(&self) -> Result<u64> {
        self.layout_dir.free_bytes()
    }
}

/// Segments that are taking documents.
pub(crate) struct Outputs {
    destination: Destination,
    /// In the order in which their shards were first reached.
    writers: Vec<(ShardId, SegmentWriter)>,
    /// Each shard's place in `writers`.
    by_shard: Vec<Option<usize>>,
    /// Those of all their skeletons.
    pub slots: Slots,
}

impl Outputs {
    pub fn new(destination: Destination, shards: u32) -> Self {
        Self {
            destination,
            writers: Vec::new(),
            by_shard: vec![None; shards as usize],
            slots: Slots::default(),
        }
    }

    pub fn heap_bytes(&self) -> usize {
        self.writers.iter().map(|(_, writer)| writer.heap_bytes()).sum()
    }

    /// Adds a document that was written after the last.
    #[inline]
    pub fn push(&mut self, shard: ShardId, document: &StoredDocument<&[u8]>) -> Result<NewDoc> {
        let output = *self.by_shard[shard as usize].get_or_insert_with(|| {
            let Destination { layout_dir, compressor, buffering } = &self.destination;
            self.writers.push((
                shard,
                SegmentWriter::new(shard_dir(layout_dir, shard), compressor.clone(), *buffering),
            ));
            self.writers.len() - 1
        });
        Ok(NewDoc { output, doc: self.writers[output].1.push(document)? })
    }

    /// Ends the documents, and has `write` add the fields. Then it syncs each segment's content, but not its
    /// directory, and opens it. They come by shard.
    pub fn finish(self, write: impl FnOnce(&mut LevelWriter) -> Result<()>) -> Result<Vec<SegmentView>> {
        let writers = self
            .writers
            .into_iter()
            .map(|(shard, writer)| Ok((shard, writer.end_documents(self.slots.all.clone())?)));
        let mut writers = writers.collect::<Result<Vec<_>>>()?;
        let mut top = LevelWriter::new(writers.iter_mut().map(|(_, writer)| writer.output()).collect());
        write(&mut top)?;

        let mut written: Vec<_> = top.finish().into_iter().zip(writers).collect();
        written.sort_by_key(|(_, (shard, _))| *shard);
        let open = |(top, (shard, writer)): (_, (ShardId, FieldsWriter))| {
            let segment =
                Segment::open(&shard_dir(&self.destination.layout_dir, shard), &writer.finish(top)?)?;
            Ok(SegmentView::new(segment.into(), None, shard))
        };
        written.into_iter().map(open).collect()
    }
}
