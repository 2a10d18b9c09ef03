//! Queries whose matches in a segment are gathered in a bit set before the search walks it.

use std::ops::Bound;

use super::{expand, shapes};
use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::exec::Deadline;
use crate::geo::ShapeSearch;
use crate::mapping::Field;
use crate::numbering::{DocId, DocRange, SeqNo};
use crate::query::{Intervals, Pattern, Slice};
use crate::segment::Segment;
use crate::structures::{Dictionary, TermEntry};

pub(crate) enum SetPlan<'a> {
    Terms(&'a str, &'a [String]),
    Range(&'a str, &'a Bound<String>, &'a Bound<String>),
    Pattern(&'a str, &'a Pattern),
    Intervals(&'a str, &'a Intervals),
    Shapes(&'a str, &'a ShapeSearch),
    Exists(&'a Field),
    Ids(&'a [String]),
    Slice(&'a Slice),
    Before(SeqNo),
}

impl SetPlan<'_> {
    /// Deleted documents may be among them.
    pub fn gather(&self, segment: &Segment, deadline: Deadline) -> Result<DocSet> {
        let mut docs = DocSet::new(segment.docs());
        match *self {
            Self::Exists(field) => {
                let Some(stored) = segment.field(&field.name) else { return Ok(docs) };
                stored.for_each_present(segment.input(), |doc| docs.insert(doc))?;
            }
            Self::Shapes(field, search) => return shapes::gather(segment, field, search, deadline),
            Self::Before(seq) => {
                (DocId::FIRST..segment.first_from(seq)?).docs().for_each(|doc| docs.insert(doc))
            }
            Self::Slice(slice) => {
                return slice.members(segment.name(), || {
                    let mut reader = segment.documents();
                    for doc in segment.all().docs() {
                        if slice.holds(reader.id(doc)?) {
                            docs.insert(doc);
                        }
                    }
                    Ok(docs)
                });
            }
            Self::Ids(ids) => {
                ids.iter().try_for_each(|id| segment.for_each_with_id(id, |doc| docs.insert(doc)))?
            }
            Self::Terms(field, _)
            | Self::Range(field, ..)
            | Self::Pattern(field, _)
            | Self::Intervals(field, _) => {
                let Some(dictionary) = segment.dictionary(field) else { return Ok(docs) };
                self.for_each_term(segment, &dictionary, deadline, |entry| {
                    dictionary.postings(entry)?.for_each(|doc| docs.insert(doc));
                    deadline.check()
                })?;
            }
        }
        Ok(docs)
    }

    fn for_each_term(
        &self,
        segment: &Segment,
        dictionary: &Dictionary,
        deadline: Deadline,
        mut visit: impl FnMut(&TermEntry) -> Result<()>,
    ) -> Result<()> {
        match *self {
            Self::Terms(_, terms) => terms
                .iter()
                .try_for_each(|term| dictionary.get(term.as_bytes())?.iter().try_for_each(&mut visit)),
            Self::Pattern(field, pattern)
                if let Some(ordinals) = expand::candidates(segment, field, pattern)? =>
            {
                let mut terms = dictionary.cursor();
                ordinals.into_iter().try_for_each(|ord| {
                    let entry = terms.entry_at(ord)?;
                    if pattern.matches(terms.term()) { visit(&entry) } else { deadline.check() }
                })
            }
            Self::Pattern(_, pattern) => {
                expand::for_each_match(dictionary, pattern, deadline, |_, entry, _| visit(entry))
            }
            Self::Range(_, lower, upper) => {
                expand::for_each_between(dictionary, lower, upper, |_, entry| visit(entry))
            }
            Self::Intervals(_, Intervals { starts, ends, .. }) => {
                let (mut terms, ends) =
                    (dictionary.cursor(), ends.start().as_bytes()..=ends.end().as_bytes());
                terms.seek(starts.start().as_bytes())?;
                while let Some(entry) = terms.advance()? {
                    let (start, end) = terms.term().split_at(terms.term().len() / 2);
                    if start > starts.end().as_bytes() {
                        break;
                    }
                    if ends.contains(&end) {
                        visit(&entry)?;
                    }
                }
                Ok(())
            }
            Self::Shapes(..) | Self::Exists(_) | Self::Ids(_) | Self::Slice(_) | Self::Before(_) => Ok(()),
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Terms(field, terms) => format!("{field}:(any of {} terms)", terms.len()),
            Self::Range(field, lower, upper) => format!("{field}:({lower:?} to {upper:?})"),
            Self::Pattern(field, pattern) => format!("{field}:{pattern:?}"),
            Self::Intervals(field, _) => format!("{field}:(related to a range)"),
            Self::Shapes(field, _) => format!("{field}:(related to a shape)"),
            Self::Exists(field) => format!("{}:*", field.name),
            Self::Slice(slice) => format!("{slice:?}"),
            Self::Before(_) => "(within terminate_after)".into(),
            Self::Ids(ids) => format!("_id:(any of {} ids)", ids.len()),
        }
    }
}
