//! Documents to segments.
//!
//! The caller's thread parses documents, in order, so that it alone decides dynamic mapping. Workers take
//! them in batches, analyse them, and log each token's term number. A flush sorts the logs into postings.

mod batch;
mod builder;
mod field_log;
mod invert;
mod pipeline;
mod term_table;

use crate::codec::compress::Codec;
use crate::error::Result;
use crate::manifest::shard_dir;
use crate::mapping::Definition;
use crate::routing::ShardId;
use crate::segment::{FieldsWriter, Segment, SegmentView, SegmentWriter};
use crate::storage::{Buffering, Dir};
pub(crate) use pipeline::Pipeline;

/// Where new segments go, and how they are written.
#[derive(Clone)]
pub(crate) struct Destination {
    layout_dir: Dir,
    codec: Codec,
    buffering: Buffering,
}

impl Destination {
    /// `writers` is how many segments may be in the making at once.
    pub fn new(layout_dir: Dir, definition: &Definition, writers: usize) -> Self {
        let codec = if definition.options().best_compression { Codec::Zstd } else { Codec::Lz4 };
        Self { layout_dir, codec, buffering: Buffering::among(writers) }
    }

    pub fn start(&self, shard: ShardId) -> SegmentWriter {
        SegmentWriter::new(shard_dir(&self.layout_dir, shard), self.codec, self.buffering)
    }

    /// Syncs the segment's content, but not its directory, and opens it.
    pub fn finish(&self, shard: ShardId, fields: FieldsWriter) -> Result<SegmentView> {
        Ok(SegmentView::new(Segment::open(&shard_dir(&self.layout_dir, shard), &fields.finish()?)?, shard))
    }
}
