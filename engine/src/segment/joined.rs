//! One numbering of a field's terms across segments, in the terms' order.
//!
//! It takes a merge of their dictionaries, which can cost more than the aggregation that needs it. So a whole one is
//! kept with the first segment, for the next search of the same segments.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::reader::Segment;
use crate::error::Result;
use crate::structures::TermCursor;

/// A term, as a segment's place and an ordinal there.
pub(crate) type TermHome = (u32, u32);

/// The fields whose terms are joined: one of each segment.
pub(crate) struct TermSources<'a> {
    pub fields: Vec<(&'a Segment, &'a str)>,
    /// A term that each segment has beside its own, under the ordinal after its last.
    pub extra: Option<&'a str>,
}

pub(crate) struct JoinedTerms {
    /// For each segment, the number of each ordinal.
    pub numbers: Vec<Vec<u32>>,
    /// For each number, a place where its term is.
    pub homes: Vec<TermHome>,
}

/// What was joined, and the result.
type Join = (Vec<String>, Arc<JoinedTerms>);

/// Each field's last.
#[derive(Default)]
pub(super) struct JoinedCache(Mutex<HashMap<String, Join>>);

impl TermSources<'_> {
    /// How many ordinals a segment has, with that of the extra term.
    fn ordinals(&self, place: usize) -> u32 {
        let (segment, field) = self.fields[place];
        segment.dictionary(field).map_or(0, |terms| terms.len()).saturating_add(self.extra.is_some().into())
    }

    /// How many terms a whole join reads.
    pub fn size(&self) -> u64 {
        (0..self.fields.len()).map(|place| u64::from(self.ordinals(place))).sum()
    }

    /// The whole join, if an earlier search has made it.
    pub fn known(&self) -> Option<Arc<JoinedTerms>> {
        let (first, field) = self.fields.first()?;
        let cache = first.joined.0.lock().unwrap_or_else(PoisonError::into_inner);
        cache.get(*field).filter(|(names, _)| names.iter().eq(self.names())).map(|(_, joined)| joined.clone())
    }

    pub fn join_all(&self) -> Result<Arc<JoinedTerms>> {
        let all = (0..self.fields.len())
            .flat_map(|place| (0..self.ordinals(place)).map(move |ord| (place as u32, ord)));
        let joined = Arc::new(self.join(all)?);
        if let Some((first, field)) = self.fields.first() {
            let entry = (self.names().map(str::to_owned).collect(), joined.clone());
            first.joined.0.lock().unwrap_or_else(PoisonError::into_inner).insert((*field).to_owned(), entry);
        }
        Ok(joined)
    }

    /// Numbers only these terms, which ascend.
    pub fn join(&self, terms: impl Iterator<Item = TermHome>) -> Result<JoinedTerms> {
        let (mut reader, mut text, mut read) =
            (self.reader(), String::new(), Vec::<(Range<usize>, TermHome)>::new());
        for home in terms {
            let start = text.len();
            text += reader.term(home)?;
            read.push((start..text.len(), home));
        }
        let term = |range: &Range<usize>| &text.as_bytes()[range.clone()];
        // Each segment's terms are a sorted run, which a stable sort only has to merge.
        read.sort_by(|a, b| term(&a.0).cmp(term(&b.0)));

        let numbers = (0..self.fields.len()).map(|place| vec![0; self.ordinals(place) as usize]).collect();
        let mut joined = JoinedTerms { numbers, homes: Vec::new() };
        for alike in read.chunk_by(|a, b| term(&a.0) == term(&b.0)) {
            for &(_, (place, ord)) in alike {
                joined.numbers[place as usize][ord as usize] = joined.homes.len() as u32;
            }
            joined.homes.push(alike[0].1);
        }
        Ok(joined)
    }

    /// Segments are named at random and never change, so their names tell them from all others.
    fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().flat_map(|(segment, field)| [segment.name(), field]).chain(self.extra)
    }
}

impl<'a> TermSources<'a> {
    pub fn reader(&self) -> TermReader<'a> {
        let cursors = self.fields.iter().map(|&(segment, field)| {
            (segment, segment.dictionary(field).map(|terms| (terms.len(), terms.cursor())))
        });
        TermReader { cursors: cursors.collect(), extra: self.extra }
    }
}

/// Reads terms, most quickly in ascending order.
pub(crate) struct TermReader<'a> {
    cursors: Vec<(&'a Segment, Option<(u32, TermCursor<'a>)>)>,
    extra: Option<&'a str>,
}

impl TermReader<'_> {
    pub fn term(&mut self, (place, ord): TermHome) -> Result<&str> {
        let (segment, terms) = &mut self.cursors[place as usize];
        let count = terms.as_ref().map_or(0, |(count, _)| *count);
        match (terms, self.extra) {
            (Some((_, cursor)), _) if ord < count => cursor.term_at(ord),
            (_, Some(extra)) if ord == count => Ok(extra),
            _ => Err(segment.file.corrupt("a column names a term that its field lacks")),
        }
    }
}
