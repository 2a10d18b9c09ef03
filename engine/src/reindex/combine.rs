//! Copies several indexes into one, each in its write order and one after the other.
//!
//! Their sequence numbers overlap, so the documents go through a writer, which numbers them anew. Each of its commits
//! is a checkpoint, with its place in a bookmark.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::copy::DOCS_BETWEEN_REPORTS;
use super::options::{Progress, ReindexOptions, ReindexReport};
use super::recipe::{new_findings, selected_docs};
use super::union::check_disjoint;
use super::unit::{Digest, failed_verification, restricted};
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::{self, MANIFEST};
use crate::mapping::Definition;
use crate::merge::{InOrder, Selection};
use crate::numbering::SeqNo;
use crate::segment::StoredDocument;
use crate::snapshot::Snapshot;
use crate::storage::Dir;
use crate::writer::{Op, VersionType, Writer};

const BOOKMARK: &str = "combine";
/// The most source text that an interruption loses.
const CHECKPOINT_BYTES: usize = 32 << 20;

#[derive(Default, Serialize, Deserialize)]
struct Checkpoint {
    /// Of the options and of the sources' commits.
    fingerprint: u64,
    /// For each source, the first write that is still to be copied.
    next_seqs: Vec<SeqNo>,
    docs: u64,
    rejected: u64,
    written: Digest,
}

/// Builds and verifies the index in `draft`, or goes on with the one that an earlier run has left there.
pub(crate) fn combine(
    sources: &[Snapshot],
    draft: &Dir,
    options: &ReindexOptions,
    progress: &mut dyn FnMut(Progress),
) -> Result<ReindexReport> {
    let olds: Vec<_> = sources.iter().map(Snapshot::definition).collect();
    let definition = options.definition_of(&olds)?;
    check_disjoint(sources, options, &definition, &[])?;
    let selections = sources.iter().map(|source| options.select(source)).collect::<Result<Vec<_>>>()?;
    let total = selections.iter().map(|of_source| selected_docs(of_source)).sum::<Result<u64>>()?;

    let (mut writer, checkpoint) = resume_or_start(sources, draft, options, &definition)?;
    writer.begin_load();
    let resumed_docs = checkpoint.docs;
    let mut job = Job { options, progress, writer, checkpoint, total, unsaved_bytes: 0 };
    job.report();
    selections.iter().enumerate().try_for_each(|(place, selections)| job.copy(place, selections))?;
    job.save()?;
    (job.progress)(Progress::CatchingUp);
    job.verify()?;
    job.writer.set_bookmark(BOOKMARK, None);
    job.writer.commit()?;

    let Checkpoint { docs, rejected, .. } = job.checkpoint;
    let findings =
        olds.iter().take(1).flat_map(|old| new_findings(job.writer.findings(), old, job.writer.definition()));
    Ok(ReindexReport {
        docs,
        rejected,
        unmatched: sources.iter().map(Snapshot::docs).sum::<u64>().saturating_sub(docs + rejected),
        findings: findings.collect(),
        from_shards: olds.iter().map(|old| old.router().shards()).sum(),
        to_shards: definition.router().shards(),
        from_source: true,
        resumed_docs,
        old_layout_bytes: 0,
        overtaken_by: overtaken(sources)?,
    })
}

fn resume_or_start(
    sources: &[Snapshot],
    draft: &Dir,
    options: &ReindexOptions,
    definition: &Definition,
) -> Result<(Writer, Checkpoint)> {
    let commits =
        sources.iter().flat_map(|source| [options.fingerprint(source), source.manifest().next_seq.0]);
    let fingerprint = xxh3_64(&commits.flat_map(u64::to_le_bytes).collect::<Vec<_>>());
    if draft.has(MANIFEST) {
        let writer = Writer::open(draft, &options.writer, &[])?;
        let saved = writer.bookmark(BOOKMARK).and_then(|text| serde_json::from_str::<Checkpoint>(text).ok());
        match saved.filter(|saved| saved.fingerprint == fingerprint && saved.next_seqs.len() == sources.len())
        {
            Some(saved) => return Ok((writer, saved)),
            None => drop(writer),
        }
        manifest::remove_index(draft)?;
    }
    manifest::create_index(draft, definition)?;
    let checkpoint =
        Checkpoint { fingerprint, next_seqs: vec![SeqNo::FIRST; sources.len()], ..Checkpoint::default() };
    Ok((Writer::open(draft, &options.writer, &[])?, checkpoint))
}

/// The names of the sources that have had writes since these commits.
fn overtaken(sources: &[Snapshot]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for source in sources {
        if Snapshot::latest(source.dir(), Some(source))?.manifest().next_seq != source.manifest().next_seq {
            names.push(source.name().to_owned());
        }
    }
    Ok(names)
}

struct Job<'a> {
    options: &'a ReindexOptions,
    progress: &'a mut dyn FnMut(Progress),
    writer: Writer,
    checkpoint: Checkpoint,
    total: u64,
    unsaved_bytes: usize,
}

impl Job<'_> {
    /// Copies what is left of the source at this place.
    fn copy(&mut self, place: usize, selections: &[Selection]) -> Result<()> {
        let lacking = restricted(selections, &(self.checkpoint.next_seqs[place]..SeqNo(u64::MAX)))?;
        let mut documents = InOrder::new(&lacking)?;
        while let Some((_, _, document)) = documents.next()? {
            match self.write(&document) {
                Ok(()) => self.checkpoint.docs += 1,
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Corrupt) => {
                    return Err(error);
                }
                Err(error) => {
                    (self.progress)(self.options.reject(&document, error)?);
                    self.checkpoint.rejected += 1;
                }
            }
            self.checkpoint.next_seqs[place] = document.seq.next();
            self.unsaved_bytes += document.source.len();
            if self.unsaved_bytes >= CHECKPOINT_BYTES.min(self.options.writer.memory) {
                self.save()?;
            }
            if (self.checkpoint.docs + self.checkpoint.rejected).is_multiple_of(DOCS_BETWEEN_REPORTS) {
                self.report();
            }
        }
        Ok(())
    }

    fn write(&mut self, document: &StoredDocument) -> Result<()> {
        let refitted = self.options.refit(document, self.writer.definition())?;
        let document = refitted.document();
        let op = Op::index(document.source).id(document.id).version(document.version, VersionType::External);
        let applied = self.writer.apply(document.routing.map_or(op, |key| op.routing(key)))?;
        self.checkpoint.written.add(&StoredDocument { seq: SeqNo(applied.seq_no), ..document });
        Ok(())
    }

    fn report(&mut self) {
        (self.progress)(Progress::Copying {
            done: self.checkpoint.docs + self.checkpoint.rejected,
            total: self.total,
        });
    }

    fn save(&mut self) -> Result<()> {
        let text =
            serde_json::to_string(&self.checkpoint).map_err(|cause| Error::argument(cause.to_string()))?;
        self.writer.set_bookmark(BOOKMARK, Some(text));
        self.unsaved_bytes = 0;
        self.writer.commit()
    }

    fn verify(&mut self) -> Result<()> {
        let mut found = Digest::default();
        for view in self.writer.uncommitted()?.segments() {
            let mut reader = view.documents();
            view.live_in(view.all())?
                .try_for_each(|doc| reader.get(doc).map(|document| found.add(&document)))?;
        }
        if found == self.checkpoint.written {
            return Ok(());
        }
        Err(failed_verification("its documents differ from those that were read"))
    }
}
