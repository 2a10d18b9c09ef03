//! Copies the writes that a new layout lacks: by moving postings, or by indexing `_source` again.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::options::{Progress, ReindexOptions};
use super::recipe::{new_findings, selected_bytes};
use super::unit::{Digest, Unit, restricted};
use super::work::Work;
use crate::build::{Destination, Pipeline};
use crate::error::{Error, Result};
use crate::mapping::DocumentParser;
use crate::merge::{self, InOrder, Packing, Route, Selection};
use crate::numbering::{DocRange, SeqNo};
use crate::segment::StoredDocument;
use crate::snapshot::Snapshot;

/// The most that an interruption loses of each thread's work. Larger units are also slower for each
/// document, since their places no longer fit the processor's cache.
const MAX_UNIT_BYTES: u64 = 192 << 20;
/// Less than this is not worth dividing among threads: each unit adds a segment to each shard.
const MIN_SHARED_BYTES: u64 = 4 << 20;
const REPORT_INTERVAL: Duration = Duration::from_millis(100);
pub(super) const DOCS_BETWEEN_REPORTS: u64 = 4096;

pub(super) struct Copier<'a> {
    pub source: &'a Snapshot,
    pub options: &'a ReindexOptions,
    /// The documents that the work lacks.
    pub selections: &'a [Selection],
}

/// What a copy says of its work.
pub(super) enum Step {
    /// This many of the selected documents have been read.
    Read(u64),
    Rejected(Progress),
}

type Report<'a> = &'a mut dyn FnMut(Step);

impl Copier<'_> {
    pub fn run(&self, work: &mut Work, report: Report) -> Result<()> {
        match self.selections {
            [] => Ok(()),
            _ if work.is_from_source() => self.index_again(work, report),
            _ => self.move_postings(work, report),
        }
    }

    fn move_postings(&self, work: &mut Work, report: Report) -> Result<()> {
        let (threads, done) = (self.options.writer.thread_count(), AtomicU64::new(0));
        for wave in self.divide(work.next_seq(), threads)?.chunks(threads) {
            let writers = wave.len() * work.definition().router().shards() as usize;
            let destination = Destination::new(work.layout_dir(), work.definition(), writers);
            let copy = |seqs: &Range<SeqNo>| self.move_unit(seqs.clone(), work, &destination, &done);
            let units = std::thread::scope(|scope| {
                let (running, all_ended) = mpsc::channel::<()>();
                let spawn = |seqs| {
                    let running = running.clone();
                    let worker = std::thread::Builder::new()
                        .spawn_scoped(scope, move || (copy(seqs), drop(running)).0);
                    worker.map_err(|cause| Error::io("start a thread for", self.source.dir().path(), cause))
                };
                let workers = wave.iter().map(spawn).collect::<Result<Vec<_>>>()?;
                drop(running);
                while all_ended.recv_timeout(REPORT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    report(Step::Read(done.load(Relaxed)));
                }
                let joined = workers.into_iter().map(|worker| worker.join());
                joined
                    .map(|unit| unit.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect::<Result<_>>()
            })?;
            work.add(units, 0)?;
            report(Step::Read(done.load(Relaxed)));
        }
        Ok(())
    }

    fn move_unit(
        &self,
        seqs: Range<SeqNo>,
        work: &Work,
        destination: &Destination,
        done: &AtomicU64,
    ) -> Result<Unit> {
        let (definition, mut read, mut docs) = (work.definition(), Digest::default(), 0u64);
        // Storing the documents is about a third of the work, so it counts for that much of the progress.
        let mut shard_of = |document: &StoredDocument| {
            read.add(document);
            docs += 1;
            if docs.is_multiple_of(3 * DOCS_BETWEEN_REPORTS) {
                done.fetch_add(DOCS_BETWEEN_REPORTS, Relaxed);
            }
            definition.router().shard(document.id, document.routing)
        };
        let inputs = restricted(self.selections, &seqs)?;
        let views = merge::merge(&inputs, definition, destination, Packing::Quick, Route::By(&mut shard_of))?;
        done.fetch_add(docs - docs / (3 * DOCS_BETWEEN_REPORTS) * DOCS_BETWEEN_REPORTS, Relaxed);
        Unit::verified(self.source, seqs, views, read, definition.router())
    }

    /// Ranges with about as many documents each, of which `threads` at once fit the memory budget.
    fn divide(&self, first: SeqNo, threads: usize) -> Result<Vec<Range<SeqNo>>> {
        let docs: u64 = self.selections.iter().map(|selection| selection.docs.len() as u64).sum();
        let bytes = selected_bytes(self.selections)?;
        let unit_docs = (self.options.writer.memory / threads / merge::BYTES_PER_DOC).max(1) as u64;
        let units = docs.div_ceil(unit_docs).max(bytes.div_ceil(MAX_UNIT_BYTES));
        let units = if bytes < MIN_SHARED_BYTES { units } else { units.next_multiple_of(threads as u64) };
        let docs_before = |seq| {
            let before = |selection: &Selection| {
                Ok((selection.docs.start..selection.view.first_from(seq)?).len() as u64)
            };
            self.selections.iter().map(before).sum::<Result<u64>>()
        };
        let (mut ranges, mut start) = (Vec::new(), first);
        for unit in 1..=units {
            let (mut low, mut end) = (start, self.source.manifest().next_seq);
            while low < end && unit < units {
                let middle = SeqNo(low.0.midpoint(end.0));
                if docs_before(middle)? < docs.saturating_mul(unit) / units {
                    low = middle.next()
                } else {
                    end = middle
                }
            }
            ranges.push(std::mem::replace(&mut start, end)..end);
        }
        Ok(ranges)
    }

    /// A unit ends with each flush.
    fn index_again(&self, work: &mut Work, report: Report) -> Result<()> {
        let writer = &self.options.writer;
        let mut pipeline =
            Pipeline::new(work.layout_dir(), work.definition().clone(), writer.thread_count(), writer.memory);
        pipeline.parser = DocumentParser::watching(work.definition());
        let (mut documents, mut read, mut rejected, mut done) =
            (InOrder::new(self.selections)?, Digest::default(), 0, 0u64);
        while let Some((_, _, document)) = documents.next()? {
            if let Err(error) = self.push(&document, &mut pipeline, &mut read) {
                report(Step::Rejected(self.options.reject(&document, error)?));
                rejected += 1;
            }
            done += 1;
            let next_seq = documents.next_seq();
            if next_seq.is_none() || pipeline.advance(0)? {
                let seqs = work.next_seq()..next_seq.unwrap_or(self.source.manifest().next_seq);
                let unit = Unit::verified(
                    self.source,
                    seqs,
                    pipeline.flush()?,
                    std::mem::take(&mut read),
                    pipeline.definition().router(),
                )?;
                work.set_definition(pipeline.definition().clone());
                work.add(vec![unit], std::mem::take(&mut rejected))?;
            }
            if next_seq.is_none() || done.is_multiple_of(DOCS_BETWEEN_REPORTS) {
                report(Step::Read(done));
            }
        }
        work.note_findings(new_findings(
            pipeline.parser.findings(pipeline.definition()),
            self.source.definition(),
            pipeline.definition(),
        ));
        Ok(())
    }

    /// An error rejects the document.
    fn push(&self, document: &StoredDocument, pipeline: &mut Pipeline, read: &mut Digest) -> Result<()> {
        let refitted = self.options.refit(document, pipeline.definition())?;
        let document = refitted.document();
        pipeline.push(pipeline.definition().router().shard(document.id, document.routing), &document)?;
        read.add(&document);
        Ok(())
    }
}
