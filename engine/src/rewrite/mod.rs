//! Writes for every document that a query matches: `_update_by_query`, `_delete_by_query` and `_reindex`.
//!
//! The matches come from snapshots, in write order, and go out as batches of ordinary writes, so other writers
//! get their turn in between. A write in place holds only if the document is still the one that was read: one
//! that has changed meanwhile is a conflict, and is never overwritten.

mod pace;

pub use self::pace::{Pace, RewriteStatus};
use crate::copy::{AfterReject, Copier, CopyAnswers, CopyCounts, CopyOptions, CopySink};
use crate::error::{Error, ErrorKind, Result};
use crate::fetch::{ScriptOp, Transformed};
use crate::query::{SearchRequest, Slice};
use crate::script::Script;
use crate::snapshot::{Document, Snapshot};
use crate::writer::{Applied, Op, Outcome, VersionType};

/// Each has counts in every status.
const MOST_SLICES: u32 = 1024;

/// What to do with each match.
///
/// ```
/// # use shardwell::*;
/// # let dir = tempfile::tempdir().unwrap();
/// # let live = Index::create(dir.path().join("books"), &Definition::default())?.live(&Default::default())?;
/// live.apply(Op::index(r#"{"title": "Emma"}"#).id("1"))?;
/// live.refresh()?;
///
/// let (everything, pace) = (SearchRequest::default(), Pace::default());
/// Rewrite::update().run(&[live.snapshot()], &everything, &pace, |_, ops| live.apply_all(ops.to_vec()))?;
/// assert_eq!(pace.status().counts.updated, 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Rewrite {
    action: Action,
    script: Option<Script>,
    batches: CopyOptions,
    passes_conflicts: bool,
    slices: u32,
}

#[derive(Clone, Debug)]
enum Action {
    Update,
    Delete,
    Copy(CopyRules),
}

/// How a [`Rewrite`] writes its copies.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CopyRules {
    /// Whether a document that the target has already is a conflict.
    pub only_creates: bool,
    /// How each document's version must compare with the target's. `None` counts versions anew.
    pub versions: Option<VersionType>,
    /// The routing key of every copy, where an empty one is none. `None` keeps each document's own.
    pub routing: Option<String>,
}

/// A document that a [`Rewrite`] could not write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RewriteFailure {
    /// The place of its index among the sources.
    pub source: usize,
    /// Its id.
    pub id: String,
    /// Its routing key, in that index.
    pub routing: Option<String>,
    /// Why.
    pub cause: Error,
}

impl Rewrite {
    fn new(action: Action) -> Self {
        Self { action, script: None, batches: CopyOptions::default(), passes_conflicts: false, slices: 1 }
    }

    /// Indexes each match again, which gives it the fields that the mapping has gained since.
    pub fn update() -> Self {
        Self::new(Action::Update)
    }

    /// Deletes each match. [`Writer::delete_by_query`](crate::Writer::delete_by_query) is faster, and has no
    /// limit or pace.
    pub fn delete() -> Self {
        Self::new(Action::Delete)
    }

    /// Writes each match to another index.
    pub fn copy(rules: CopyRules) -> Self {
        Self::new(Action::Copy(rules))
    }

    /// Passes each match through a script, which may also skip or delete it. A copy's may change its id, routing
    /// key and version too. A script that fails ends the rewrite.
    pub fn script(self, script: Script) -> Self {
        Self { script: Some(script), ..self }
    }

    /// Sets the size of the batches, and the most documents to take.
    pub fn batches(self, batches: CopyOptions) -> Self {
        Self { batches, ..self }
    }

    /// Whether a version conflict is only counted. Otherwise it is a failure like any other.
    pub fn pass_conflicts(self, passes_conflicts: bool) -> Self {
        Self { passes_conflicts, ..self }
    }

    /// Has [`Pace::slices`] count the documents of this many [slices](SearchRequest::slice) apart, up to 1,024.
    /// One pass writes them all.
    pub fn slices(self, slices: u32) -> Self {
        Self { slices: slices.clamp(1, MOST_SLICES), ..self }
    }

    /// Hands `write` each batch with the place of its index among the `sources`, and returns the failures. The
    /// first batch that has one is the last, as in Elasticsearch. `pace` has the counts, also after an error.
    pub fn run<E: From<Error>>(
        &self,
        sources: &[Snapshot],
        request: &SearchRequest,
        pace: &Pace,
        write: impl FnMut(usize, &[Op]) -> Result<Vec<Result<Applied>>, E>,
    ) -> Result<Vec<RewriteFailure>, E> {
        self.script.iter().try_for_each(Script::check_for_updates)?;
        request.check_for_each_of(sources.len())?;
        let exports = sources.iter().map(|source| source.export(request)).collect::<Result<Vec<_>>>()?;
        pace.expect(Snapshot::count_all(sources, request)?.min(self.batches.limit()), self.slices);
        let numbered = exports.into_iter().enumerate();
        let matches =
            numbered.flat_map(|(source, export)| export.map(move |read| read.map(|read| (source, read))));
        let mut sink = Sink { rewrite: self, sources, pace, write, failures: Vec::new() };
        let matches = matches.take_while(|_| !pace.is_cancelled());
        Copier::new(&mut sink, self.batches).copy(matches.map(|read| read.map_err(E::from)))?;
        Ok(sink.failures)
    }

    /// What the script makes of a document, if there is a script.
    fn transform(&self, index: &str, before: &Document) -> Result<Option<Transformed>> {
        let Some(script) = &self.script else { return Ok(None) };
        let after =
            script.transform(index, before).map_err(|error| error.within(format_args!("[{}]", before.id)))?;
        if after.index != index {
            return Err(Error::unsupported("a script that changes ctx._index is not supported"));
        }
        let Document { id, routing, version, .. } = &after.document;
        let is_same = (id, routing, version) == (&before.id, &before.routing, &before.version);
        if !is_same && !matches!(self.action, Action::Copy(_)) {
            return Err(Error::argument(
                "an update's script cannot change ctx._id, ctx._routing or ctx._version",
            ));
        }
        Ok(Some(after))
    }

    /// `None` if the script skips the document.
    fn op<'a>(&'a self, read: &'a Document, transformed: Option<&'a Transformed>) -> Option<Op<'a>> {
        let document = transformed.map_or(read, |transformed| &transformed.document);
        let op = match (&self.action, transformed.map(|transformed| transformed.op)) {
            (_, Some(ScriptOp::Noop)) => return None,
            (Action::Delete, _) | (_, Some(ScriptOp::Delete)) => Op::delete(&document.id),
            (Action::Copy(CopyRules { only_creates: true, .. }), _) => {
                Op::create(&document.source).id(&document.id)
            }
            _ => Op::index(&document.source).id(&document.id),
        };
        let own_key = document.routing.as_deref().unwrap_or_default();
        Some(match &self.action {
            Action::Update | Action::Delete => op.routing(own_key).if_seq_no(read.seq_no),
            Action::Copy(rules) => {
                let op = op.routing(rules.routing.as_deref().unwrap_or(own_key));
                rules.versions.map_or(op, |kind| op.version(document.version, kind))
            }
        })
    }
}

struct Sink<'a, Write> {
    rewrite: &'a Rewrite,
    sources: &'a [Snapshot],
    pace: &'a Pace,
    write: Write,
    failures: Vec<RewriteFailure>,
}

impl<E: From<Error>, Write: FnMut(usize, &[Op]) -> Result<Vec<Result<Applied>>, E>> CopySink
    for Sink<'_, Write>
{
    type Item = (usize, Document);
    type Refusal = Error;
    type Error = E;

    fn bytes((_, document): &Self::Item) -> usize {
        document.source.len()
    }

    fn write(&mut self, batch: &[Self::Item]) -> Result<CopyAnswers<Error>, E> {
        if !self.pace.wait_for_turn(batch.len()) {
            return Ok(vec![Ok(Outcome::Noop); batch.len()]);
        }
        let mut answers = Vec::with_capacity(batch.len());
        for of_one_index in batch.chunk_by(|a, b| a.0 == b.0) {
            let (source, documents) = (of_one_index[0].0, of_one_index.iter().map(|(_, document)| document));
            let transform = |document| self.rewrite.transform(self.sources[source].name(), document);
            let transformed: Vec<_> = documents.clone().map(transform).collect::<Result<_>>()?;
            let ops: Vec<_> = documents
                .zip(&transformed)
                .map(|(read, after)| self.rewrite.op(read, after.as_ref()))
                .collect();
            let mut written =
                (self.write)(source, &ops.iter().flatten().copied().collect::<Vec<_>>())?.into_iter();
            answers.extend(ops.iter().map(|op| match op.and_then(|_| written.next()) {
                Some(answer) => answer.map(|applied| applied.result),
                None => Ok(Outcome::Noop),
            }));
        }
        if self.rewrite.slices > 1 {
            let slices = batch.iter().map(|(_, document)| Slice::of(&document.id, self.rewrite.slices));
            self.pace.record_by_slice(slices.zip(&answers));
        }
        Ok(answers)
    }

    fn reject(&mut self, (source, document): Self::Item, cause: Error) -> Result<AfterReject, E> {
        if cause.kind() == ErrorKind::VersionConflict {
            self.pace.count_conflict();
            if self.rewrite.passes_conflicts {
                return Ok(AfterReject::Continue);
            }
        }
        self.failures.push(RewriteFailure { source, id: document.id, routing: document.routing, cause });
        Ok(AfterReject::StopAfterBatch)
    }

    fn batch_done(&mut self, counts: &CopyCounts) -> Result<(), E> {
        self.pace.record(counts);
        Ok(())
    }
}
