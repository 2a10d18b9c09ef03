//! Diagnoses a request against an index's documents as well as its mapping.

use crate::analysis::unaccented;
use crate::error::Result;
use crate::exec::{Deadline, closest_terms};
use crate::mapping::Field;
use crate::query::{Diagnosis, DoubtKind, Examiner, Fuzzy, SearchRequest, Vocabulary};
use crate::segment::SegmentView;
use crate::snapshot::Snapshot;
use crate::structures::Dictionary;

impl Snapshot {
    /// The places where a request most likely says something else than was meant. A search runs all the
    /// same, with Elasticsearch's meaning.
    pub fn diagnose(&self, request: &SearchRequest) -> Result<Diagnosis> {
        let mut diagnosis = self.examiner(false).request(request)?;
        if !request.routing.is_empty() {
            diagnosis.add_other_keys(&request.routing, self.count(&request.outside_its_keys())?);
        }
        Ok(diagnosis)
    }

    /// For a search that found nothing: its words that no document has, each with the one like it that some do.
    pub fn near_words(&self, request: &SearchRequest) -> Result<Diagnosis> {
        let mut diagnosis = self.examiner(true).request(request)?;
        diagnosis.retain(|doubt| doubt.kind() == DoubtKind::NearWord);
        Ok(diagnosis)
    }

    /// Refuses what [`Writer::delete_by_query`](crate::Writer::delete_by_query) would refuse, and changes nothing.
    #[doc(hidden)]
    pub fn check_delete(&self, request: &SearchRequest) -> Result<()> {
        if request.is_loose { Ok(()) } else { self.diagnose(request)?.refuse_delete(|| self.count(request)) }
    }

    fn examiner(&self, seeks_near_words: bool) -> Examiner<'_> {
        Examiner {
            index: self.name(),
            definition: self.definition(),
            level: "",
            vocabulary: Some(self),
            seeks_near_words,
        }
    }

    /// The least of the terms that `first_in` finds in each segment, so that the layout does not choose.
    fn least_term(
        &self,
        field: &Field,
        first_in: impl Fn(&SegmentView, &Dictionary) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        let dictionaries =
            self.segments().iter().filter_map(|view| Some((view, view.dictionary(&field.name)?)));
        let firsts =
            dictionaries.map(|(view, dictionary)| first_in(view, &dictionary)).collect::<Result<Vec<_>>>()?;
        Ok(firsts.into_iter().flatten().min())
    }
}

impl Vocabulary for Snapshot {
    fn has(&self, field: &Field, term: &str) -> Result<bool> {
        let found = self.least_term(field, |view, dictionary| {
            let Some(entry) = dictionary.get(term.as_bytes())? else { return Ok(None) };
            Ok((view.live_doc_freq(dictionary, &entry)? > 0).then(|| term.to_owned()))
        });
        Ok(found?.is_some())
    }

    fn find(&self, field: &Field, accept: &dyn Fn(&str) -> bool) -> Result<Option<String>> {
        self.least_term(field, |view, dictionary| {
            let mut terms = dictionary.cursor();
            while let Some(entry) = terms.advance()? {
                if accept(terms.text()?) && view.live_doc_freq(dictionary, &entry)? > 0 {
                    return Ok(Some(terms.text()?.to_owned()));
                }
            }
            Ok(None)
        })
    }

    fn other_spelling(&self, field: &Field, term: &str) -> Result<Option<String>> {
        let plain = unaccented(term);
        self.least_term(field, |view, dictionary| {
            let mut terms = dictionary.cursor();
            while let Some(entry) = terms.advance()? {
                let text = terms.text()?;
                match hopeless_prefix(text, &plain) {
                    // No character has the byte 0xFF, so this is past every term with that prefix.
                    Some(prefix) => terms.seek(&[prefix.as_bytes(), &[0xFF]].concat())?,
                    None if unaccented(text) == plain && view.live_doc_freq(dictionary, &entry)? > 0 => {
                        return Ok(Some(text.to_owned()));
                    }
                    None => {}
                }
            }
            Ok(None)
        })
    }

    fn closest(&self, field: &Field, term: &str) -> Result<Option<String>> {
        /// Past this, a term is an id or a sentence, whose neighbours are other things.
        const LONGEST_WORD: usize = 40;
        let edits = match term.chars().count() {
            _ if term.contains(|c: char| c.is_ascii_digit()) => return Ok(None),
            4..=5 => 1,
            6..=LONGEST_WORD => 2,
            _ => return Ok(None),
        };
        let (term, views) = (term.to_owned(), self.segments().iter().collect::<Vec<_>>());
        let fuzzy =
            Fuzzy { field: field.id, term, edits, prefix_length: 0, transpositions: true, max_expansions: 1 };
        Ok(closest_terms(&views, &field.name, &fuzzy, Deadline::default())?.pop().map(|(term, _)| term))
    }
}

/// The shortest start of `term` with which no spelling of `plain` starts.
fn hopeless_prefix<'t>(term: &'t str, plain: &str) -> Option<&'t str> {
    let mut prefixes = term.char_indices().map(|(at, c)| &term[..at + c.len_utf8()]);
    prefixes.find(|prefix| !plain.starts_with(&unaccented(prefix)))
}
