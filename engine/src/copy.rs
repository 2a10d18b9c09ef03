//! The one loop that copies documents: from any source to a sink, a batch at a time.
//!
//! Every document that is handed to the sink ends up counted once, as written or as rejected. What a rejection
//! means (a line in a file, an entry in a reply, the end of the copy) differs for each caller, so the sink
//! decides that, and the loop only keeps the order and the books.
//!
//! A source is an iterator and not a trait of its own, so that an export, a cluster's scroll and a list all are
//! one. A reader that calls back with each record uses [`Copier::push`] instead.

use crate::writer::Outcome;

/// Where a [`Copier`] puts its documents.
pub trait CopySink {
    /// One document, or one write, as the source gives it.
    type Item;
    /// Why one item was not written.
    type Refusal;
    /// What ends the whole copy.
    type Error;

    /// About how many bytes an item adds to a batch.
    fn bytes(item: &Self::Item) -> usize;

    /// Writes a batch, and gives one answer for each of its items, in their order.
    fn write(&mut self, batch: &[Self::Item]) -> Result<CopyAnswers<Self::Refusal>, Self::Error>;

    /// Takes an item that [`Self::write`] has refused. An error ends the copy at once.
    fn reject(&mut self, item: Self::Item, refusal: Self::Refusal) -> Result<AfterReject, Self::Error>;

    /// Called when every item of a batch is accounted for: the place for a checkpoint or a progress report.
    fn batch_done(&mut self, _counts: &CopyCounts) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// What became of each item of a batch.
pub type CopyAnswers<Refusal> = Vec<Result<Outcome, Refusal>>;

/// Whether a copy goes on past a rejected item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AfterReject {
    /// It does.
    Continue,
    /// The rest of the batch, which is written already, is accounted for, and no other batch follows.
    StopAfterBatch,
}

/// The size of a copy's batches, and its limit.
#[derive(Clone, Copy, Debug)]
pub struct CopyOptions {
    batch_docs: usize,
    batch_bytes: usize,
    max_docs: u64,
}

impl Default for CopyOptions {
    /// Batches of 1,000 documents or 16 MiB, and no limit.
    fn default() -> Self {
        Self { batch_docs: 1000, batch_bytes: 16 << 20, max_docs: u64::MAX }
    }
}

impl CopyOptions {
    /// Ends a batch at this many items.
    #[must_use]
    pub fn batch_docs(self, batch_docs: usize) -> Self {
        Self { batch_docs, ..self }
    }

    /// Ends a batch with the item that takes it to this size.
    #[must_use]
    pub fn batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// Takes no more than this many items from the source.
    #[must_use]
    pub fn max_docs(self, max_docs: u64) -> Self {
        Self { max_docs, ..self }
    }

    pub(crate) fn limit(self) -> u64 {
        self.max_docs
    }
}

/// What a copy has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CopyCounts {
    /// The items that the sink has answered, which is the sum of the next six.
    pub total: u64,
    /// New documents.
    pub created: u64,
    /// Replaced documents.
    pub updated: u64,
    /// Deleted documents.
    pub deleted: u64,
    /// Deletes that found nothing.
    pub not_found: u64,
    /// Updates that changed nothing.
    pub unchanged: u64,
    /// The items that the sink refused.
    pub rejected: u64,
    /// The batches that were written.
    pub batches: u64,
}

impl CopyCounts {
    pub(crate) fn counter_of(&mut self, outcome: Outcome) -> &mut u64 {
        match outcome {
            Outcome::Created => &mut self.created,
            Outcome::Updated => &mut self.updated,
            Outcome::Deleted => &mut self.deleted,
            Outcome::NotFound => &mut self.not_found,
            Outcome::Noop => &mut self.unchanged,
        }
    }
}

/// Copies items to a [`CopySink`] in batches.
///
/// ```
/// use shardwell::*;
///
/// struct Into<'a>(&'a LiveIndex);
///
/// impl CopySink for Into<'_> {
///     type Item = Document;
///     type Refusal = Error;
///     type Error = Error;
///
///     fn bytes(document: &Document) -> usize {
///         document.source.len()
///     }
///
///     fn write(&mut self, batch: &[Document]) -> Result<CopyAnswers<Error>> {
///         let answers = self.0.apply_all(batch.iter().map(|doc| Op::create(&doc.source).id(&doc.id)))?;
///         Ok(answers.into_iter().map(|answer| answer.map(|applied| applied.result)).collect())
///     }
///
///     fn reject(&mut self, _document: Document, why: Error) -> Result<AfterReject> {
///         Err(why)
///     }
/// }
///
/// # let dir = tempfile::tempdir().unwrap();
/// # let open = |name| Index::create(dir.path().join(name), &Definition::default())?.live(&Default::default());
/// # let (source, target) = (open("source")?, open("target")?);
/// # source.apply(Op::index("{}").id("1"))?;
/// # source.refresh()?;
/// let snapshot = source.snapshot();
/// let documents = snapshot.export(&SearchRequest::default())?;
/// let counts = Copier::new(&mut Into(&target), CopyOptions::default()).copy(documents)?;
/// assert_eq!(counts.created, 1);
/// # Ok::<(), Error>(())
/// ```
pub struct Copier<'a, S: CopySink> {
    sink: &'a mut S,
    options: CopyOptions,
    batch: Vec<S::Item>,
    batch_bytes: usize,
    counts: CopyCounts,
    is_stopped: bool,
}

impl<'a, S: CopySink> Copier<'a, S> {
    /// A copy that has not begun. The sink is only borrowed, so what it gathers outlasts an error.
    pub fn new(sink: &'a mut S, options: CopyOptions) -> Self {
        let counts = CopyCounts::default();
        Self { sink, options, batch: Vec::new(), batch_bytes: 0, counts, is_stopped: false }
    }

    /// Copies until the source ends, the limit is reached or the sink stops the copy. After an error of the
    /// source, the batch that it was filling is not written.
    pub fn copy<E: Into<S::Error>>(
        mut self,
        source: impl IntoIterator<Item = Result<S::Item, E>>,
    ) -> Result<CopyCounts, S::Error> {
        let mut source = source.into_iter();
        while self.wants_more() {
            let Some(item) = source.next() else { break };
            self.push(item.map_err(Into::into)?)?;
        }
        self.flush()?;
        Ok(self.counts)
    }

    /// False once the limit is reached or the sink has stopped the copy.
    pub fn wants_more(&self) -> bool {
        let taken = self.counts.total + self.batch.len() as u64;
        !self.is_stopped && taken < self.options.max_docs
    }

    /// Adds one item, and writes the batch if that fills it. A caller that sets a limit, or whose sink may
    /// stop the copy, asks [`Self::wants_more`] first. The last batch needs [`Self::flush`].
    pub fn push(&mut self, item: S::Item) -> Result<(), S::Error> {
        self.batch_bytes += S::bytes(&item);
        self.batch.push(item);
        let is_full =
            self.batch.len() >= self.options.batch_docs || self.batch_bytes >= self.options.batch_bytes;
        if is_full { self.flush() } else { Ok(()) }
    }

    /// Writes the items that are waiting, if there are any.
    pub fn flush(&mut self) -> Result<(), S::Error> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let answers = self.sink.write(&batch)?;
        debug_assert_eq!(answers.len(), batch.len(), "a sink answers every item");
        self.counts.batches += 1;
        for (item, answer) in batch.into_iter().zip(answers) {
            self.counts.total += 1;
            match answer {
                Ok(outcome) => *self.counts.counter_of(outcome) += 1,
                Err(refusal) => {
                    self.counts.rejected += 1;
                    self.is_stopped |= self.sink.reject(item, refusal)? == AfterReject::StopAfterBatch;
                }
            }
        }
        self.sink.batch_done(&self.counts)
    }

    /// The sink, between two items.
    pub fn sink(&mut self) -> &mut S {
        self.sink
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes words, and refuses those that begin with `!`.
    struct Words {
        after_reject: Result<AfterReject, &'static str>,
        batches: Vec<String>,
        checkpoints: Vec<u64>,
    }

    impl CopySink for Words {
        type Item = &'static str;
        type Refusal = ();
        type Error = &'static str;

        fn bytes(word: &&'static str) -> usize {
            word.len()
        }

        fn write(&mut self, batch: &[&'static str]) -> Result<CopyAnswers<()>, &'static str> {
            self.batches.push(batch.join(" "));
            Ok(batch
                .iter()
                .map(|word| if word.starts_with('!') { Err(()) } else { Ok(Outcome::Created) })
                .collect())
        }

        fn reject(&mut self, _: &'static str, (): ()) -> Result<AfterReject, &'static str> {
            self.after_reject
        }

        fn batch_done(&mut self, counts: &CopyCounts) -> Result<(), &'static str> {
            self.checkpoints.push(counts.total);
            Ok(())
        }
    }

    fn copy(
        text: &'static str,
        options: CopyOptions,
        after_reject: Result<AfterReject, &'static str>,
    ) -> (Words, Result<CopyCounts, &'static str>) {
        let mut sink = Words { after_reject, batches: Vec::new(), checkpoints: Vec::new() };
        let counts = Copier::new(&mut sink, options).copy(text.split(' ').map(Ok::<_, &str>));
        (sink, counts)
    }

    #[test]
    fn batches_end_at_their_count_or_size_and_the_copy_at_its_limit() {
        let options = CopyOptions::default().batch_docs(3).batch_bytes(5).max_docs(6);
        let (sink, counts) = copy("a !b c d large e f", options, Ok(AfterReject::Continue));
        assert_eq!(sink.batches, ["a !b c", "d large", "e"]);
        assert_eq!(sink.checkpoints, [3, 5, 6]);
        assert_eq!(counts.map(|counts| (counts.created, counts.rejected, counts.batches)), Ok((5, 1, 3)));
    }

    #[test]
    fn failed_batch_is_counted_whole_and_is_the_last() {
        let options = CopyOptions::default().batch_docs(2);
        let (sink, counts) = copy("a b !c d e", options, Ok(AfterReject::StopAfterBatch));
        assert_eq!(sink.batches, ["a b", "!c d"]);
        assert_eq!(counts.map(|counts| (counts.total, counts.created)), Ok((4, 3)));
    }

    #[test]
    fn batch_whose_reject_cannot_be_kept_gets_no_checkpoint() {
        let (sink, counts) = copy("a b !c d e", CopyOptions::default().batch_docs(2), Err("disk full"));
        assert_eq!((sink.checkpoints, counts), (vec![2], Err("disk full")));
    }
}
