//! How often the live documents of some segments have the terms of one text or keyword field.

use crate::error::Result;
use crate::exec::Deadline;
use crate::mapping::Field;
use crate::segment::SegmentView;

#[derive(Clone, Copy)]
pub(super) struct TermCounts<'a> {
    pub field: &'a Field,
    pub views: &'a [&'a SegmentView],
    pub deadline: Deadline<'a>,
}

impl TermCounts<'_> {
    pub fn all_docs(&self) -> u64 {
        self.views.iter().map(|view| u64::from(view.live_docs())).sum()
    }

    /// The documents that have any term.
    pub fn docs_with_any(&self) -> Result<u64> {
        if self.field.is_text() {
            return Ok(self.views.iter().map(|view| view.live_totals(&self.field.name).docs).sum());
        }
        let mut count = 0;
        for view in self.views {
            let (Some(stored), deleted) = (view.field(&self.field.name), view.deleted()?) else { continue };
            stored.for_each_present(view.input(), |doc| count += u64::from(!deleted.contains(doc)))?;
        }
        Ok(count)
    }

    /// The sum of [`Self::occurrences`] over all terms.
    pub fn all_tokens(&self) -> Result<u64> {
        if !self.field.is_text() {
            return self.all_postings();
        }
        Ok(self.views.iter().map(|view| view.live_totals(&self.field.name).tokens).sum())
    }

    /// The sum of [`Self::docs_with`] over all terms. No segment records it, so every dictionary is read.
    pub fn all_postings(&self) -> Result<u64> {
        let mut count = 0;
        for view in self.views {
            let Some(dictionary) = view.dictionary(&self.field.name) else { continue };
            let (mut terms, mut read) = (dictionary.cursor(), 0);
            while let Some(entry) = terms.advance()? {
                count += u64::from(view.live_doc_freq(&dictionary, &entry)?);
                read += 1;
                self.deadline.check_at(read)?;
            }
        }
        Ok(count)
    }

    pub fn docs_with(&self, term: &str) -> Result<u64> {
        self.views.iter().map(|view| view.live_docs_with(&self.field.name, term).map(u64::from)).sum()
    }

    /// A keyword counts once in a document.
    pub fn occurrences(&self, term: &str) -> Result<u64> {
        if !self.field.is_text() {
            return self.docs_with(term);
        }
        let mut count = 0;
        for view in self.views {
            let Some(terms) = view.dictionary(&self.field.name) else { continue };
            let Some(entry) = terms.get(term.as_bytes())? else { continue };
            let (postings, deleted, mut ordinal) = (terms.postings(&entry)?, view.deleted()?, 0);
            postings.for_each(|doc| {
                count += if deleted.contains(doc) { 0 } else { u64::from(postings.freq(ordinal)) };
                ordinal += 1;
            });
        }
        self.deadline.check().map(|()| count)
    }
}
