//! Loads, in which a guessed type gives way to the documents.
//!
//! When a type changes, the segments written since the last commit are stale. They are built again from their
//! stored sources, once, before anything reads or merges them. A load without a conflict pays nothing.

use super::Writer;
use crate::error::{Error, Result};
use crate::mapping::{Finding, Survey};
use crate::merge::{InOrder, Selection};
use crate::segment::SegmentView;

impl Writer {
    /// Takes the writes that follow as a load of a user's files, and not as Elasticsearch would:
    ///
    /// - Until the commit, a new field becomes text when a value does not fit the type that was guessed.
    /// - `""` is no value for a date or an object, and does not decide the type of a new field.
    /// - [`Self::findings`] says what the user should know.
    ///
    /// ```
    /// # let dir = tempfile::tempdir().unwrap();
    /// # let index = shardwell::Index::create(dir.path().join("places"), &Default::default())?;
    /// let mut writer = index.writer()?;
    /// writer.begin_load();
    /// writer.apply(shardwell::Op::index(r#"{"postcode": 10115}"#))?;
    /// writer.apply(shardwell::Op::index(r#"{"postcode": "AB1 2CD"}"#))?;
    /// assert_eq!(writer.definition().field_type("postcode"), Some("text"));
    /// assert_eq!(writer.findings()[0].kind, shardwell::FindingKind::MixedTypes);
    /// # Ok::<(), shardwell::Error>(())
    /// ```
    pub fn begin_load(&mut self) {
        let definition = self.definition().clone();
        self.pipeline.parser.survey.get_or_insert_with(Survey::default).extend(&definition, false);
    }

    /// As [`Self::put_mapping`], for types that the caller has guessed: in a load, they give way too.
    #[doc(hidden)]
    pub fn put_guessed_mapping(&mut self, body: &serde_json::Value) -> Result<Vec<String>> {
        self.add_fields(body, true)
    }

    /// Gives this analyzer to the text fields that dynamic mapping adds from now on, and begins a load.
    pub fn analyze_new_text_with(&mut self, analyzer: &str) -> Result<()> {
        self.definition().analyzers().analyzer(analyzer)?;
        self.begin_load();
        self.pipeline
            .parser
            .survey
            .iter_mut()
            .for_each(|survey| survey.text_analyzer = Some(analyzer.to_owned()));
        Ok(())
    }

    /// Stores a text of the caller's with the next commit, or with `None` removes it. A load that notes here how far
    /// it has read can go on after a crash without repeating or skipping anything. Every search reads the bookmarks
    /// with the manifest, so keep them short.
    pub fn set_bookmark(&mut self, name: &str, text: Option<String>) {
        self.is_dirty |= self.bookmark(name) != text.as_deref();
        match text {
            Some(text) => self.bookmarks.insert(name.to_owned(), text),
            None => self.bookmarks.remove(name),
        };
    }

    /// The text that [`Self::set_bookmark`] last gave this name.
    pub fn bookmark(&self, name: &str) -> Option<&str> {
        self.bookmarks.get(name).map(String::as_str)
    }

    /// What has been found in the documents since [`Self::begin_load`].
    pub fn findings(&self) -> Vec<Finding> {
        self.pipeline.parser.findings(self.definition())
    }

    /// Changes guessed types so that the document that was refused with `error` fits, or returns the error.
    #[cold]
    pub(super) fn revise_guesses(&mut self, source: &str, error: Error) -> Result<()> {
        let old = self.definition().clone();
        let revised = self.pipeline.parser.revise(&old, source, error)?;
        self.flush()?;
        if old.field_names().any(|name| old.field_type(name) != revised.field_type(name)) {
            let first_seq = self.committed.next_seq;
            self.guarded(|this| this.shards.mark_stale(first_seq))?;
        }
        self.pipeline.set_definition(revised);
        Ok(())
    }

    /// Replaces the stale segments. Every write so far is flushed.
    pub(super) fn rebuild_stale(&mut self) -> Result<()> {
        self.guarded(|this| {
            let stale = this.shards.take_stale()?;
            if stale.is_empty() {
                return Ok(());
            }
            // The survey has seen these documents.
            let parser = std::mem::take(&mut this.pipeline.parser);
            let rebuilt = this.index_again(&stale);
            this.pipeline.parser = parser;
            rebuilt
        })
    }

    fn index_again(&mut self, segments: &[SegmentView]) -> Result<()> {
        let selections: Vec<_> = segments.iter().map(Selection::all).collect();
        let mut documents = InOrder::new(&selections)?;
        while let Some((input, _, document)) = documents.next()? {
            self.pipeline.push(segments[input].shard, &document)?;
            if self.pipeline.advance(self.pending.heap_bytes())? {
                self.flush()?;
            }
        }
        self.flush()
    }
}
