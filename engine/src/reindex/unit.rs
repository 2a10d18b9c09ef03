//! A unit of work: one range of sequence numbers, across all old shards.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::codec::doc_set::DocSet;
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::shard_dir;
use crate::merge::{InOrder, Selection};
use crate::numbering::{DocRange, SeqNo};
use crate::routing::{Router, ShardId};
use crate::segment::{Segment, SegmentFile, SegmentView, StoredDocument};
use crate::snapshot::Snapshot;
use crate::storage::Dir;

/// Stands for a set of documents, in any order.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Digest {
    docs: u64,
    sum: u64,
}

impl Digest {
    pub fn add(&mut self, document: &StoredDocument) {
        let StoredDocument { id, routing, seq, version, source } = *document;
        let parts = [id, routing.unwrap_or_default(), source];
        let hash = parts
            .iter()
            .fold(seq.0 ^ version.rotate_left(48), |seed, part| xxh3_64_with_seed(part.as_bytes(), seed));
        (self.docs, self.sum) = (self.docs + 1, self.sum.wrapping_add(hash));
    }
}

/// A unit as the checkpoint has it: without the deletions that came later, which are found again.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedUnit {
    pub seqs: Range<SeqNo>,
    /// How many of the source's documents in the range were live when it was copied.
    source_docs: u64,
    pub segments: Vec<(ShardId, SegmentFile)>,
}

pub(super) struct Unit {
    pub saved: SavedUnit,
    /// As of the last time that deletions were carried over. It only ever falls.
    source_docs: u64,
    pub views: Vec<SegmentView>,
}

/// The parts of `selections` that were written in `seqs`.
pub(super) fn restricted(selections: &[Selection], seqs: &Range<SeqNo>) -> Result<Vec<Selection>> {
    let part =
        |selection: &Selection| Ok(Selection { docs: selection.view.docs_in(seqs)?, ..selection.clone() });
    let mut parts = selections.iter().map(part).collect::<Result<Vec<_>>>()?;
    parts.retain(|part| !part.docs.is_empty());
    Ok(parts)
}

fn live_docs(source: &Snapshot, seqs: &Range<SeqNo>) -> Result<u64> {
    let live = |view: &SegmentView| {
        let docs = view.docs_in(seqs)?;
        Ok((docs.len() as u64).saturating_sub(view.deleted()?.count_in(docs).into()))
    };
    source.segments().iter().map(live).sum()
}

pub(super) fn failed_verification(problem: &str) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the new layout failed its verification: {problem}"))
        .with_hint("nothing was switched; verify the index, and check the disk and memory")
}

impl Unit {
    /// Reads the new segments back, and accepts them if they hold what was `read`, each document in its shard.
    pub fn verified(
        source: &Snapshot,
        seqs: Range<SeqNo>,
        views: Vec<SegmentView>,
        read: Digest,
        router: &Router,
    ) -> Result<Self> {
        let mut written = Digest::default();
        for view in &views {
            view.file.whole()?;
            let mut reader = view.documents();
            for doc in view.all().docs() {
                let document = reader.get(doc)?;
                if router.shard(document.id, document.routing) != view.shard {
                    return Err(failed_verification("a document is in the wrong shard"));
                }
                written.add(&document);
            }
        }
        if written != read {
            return Err(failed_verification("its documents differ from those that were read"));
        }
        let source_docs = live_docs(source, &seqs)?;
        let segments = views.iter().map(|view| (view.shard, view.entry.clone())).collect();
        Ok(Self { saved: SavedUnit { seqs, source_docs, segments }, source_docs, views })
    }

    /// Checks the files of an earlier run.
    pub fn reopen(saved: SavedUnit, layout_dir: &Dir) -> Result<Self> {
        let open = |(shard, entry): &(ShardId, SegmentFile)| {
            let segment = Segment::open(&shard_dir(layout_dir, *shard), entry)?;
            segment.file.whole()?;
            Ok(SegmentView::new(segment.into(), None, *shard))
        };
        Ok(Self {
            views: saved.segments.iter().map(open).collect::<Result<_>>()?,
            source_docs: saved.source_docs,
            saved,
        })
    }

    /// Deletes the copies of the documents that have since been deleted or replaced in the source.
    pub fn carry_deletions(&mut self, source: &Snapshot, layout_dir: &Dir) -> Result<()> {
        let source_docs = live_docs(source, &self.saved.seqs)?;
        if source_docs == self.source_docs {
            return Ok(());
        }
        let all: Vec<_> = source.segments().iter().map(Selection::all).collect();
        let (old, new) =
            (restricted(&all, &self.saved.seqs)?, self.views.iter().map(Selection::all).collect::<Vec<_>>());
        let (mut originals, mut copies) = (InOrder::new(&old)?, InOrder::new(&new)?);
        let mut gone: Vec<_> = self.views.iter().map(|view| DocSet::new(view.docs())).collect();
        while let Some(seq) = copies.next_seq() {
            while originals.next_seq().is_some_and(|original| original < seq) {
                originals.next_place()?;
            }
            if let Some((input, doc)) = copies.next_place()?.filter(|_| originals.next_seq() != Some(seq)) {
                gone[input].insert(doc);
            }
        }
        for (view, gone) in self.views.iter_mut().zip(gone).filter(|(_, gone)| gone.count() > 0) {
            *view = view.without(&gone, &shard_dir(layout_dir, view.shard))?;
        }
        self.source_docs = source_docs;
        Ok(())
    }
}
