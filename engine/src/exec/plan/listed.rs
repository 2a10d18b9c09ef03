//! Queries whose matches in a segment are listed with their scores before the search walks it.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::OnceLock;

use super::expand;
use super::stretches::{self, Stretch};
use crate::bm25::Weight;
use crate::codec::doc_set::DocSet;
use crate::error::{Error, Result};
use crate::exec::Deadline;
use crate::mapping::{Definition, Field};
use crate::numbering::DocId;
use crate::query::{Listed, Node, Positions, Rule, ScoredDocs};
use crate::segment::{Segment, SegmentView};
use crate::structures::{Cursor, Postings, TermCursor, TermEntry};

/// The terms of one leaf, as `max_clause_count`.
const MOST_TERMS: usize = 1024;

pub(crate) enum ListedPlan<'a> {
    /// Found before the search began, with a boost and a name.
    Given(&'a Listed, f32, &'a str),
    /// With each segment's list, once a pass has needed it.
    Positions(PositionPlan<'a>, Vec<OnceLock<ScoredDocs>>),
}

pub(crate) struct PositionPlan<'a> {
    field: &'a Field,
    /// Each leaf is a place in `leaves`.
    rule: Rule<usize>,
    leaves: Vec<(&'a Field, BTreeSet<String>)>,
    is_intervals: bool,
    pub weight: Option<Weight>,
}

impl ListedPlan<'_> {
    /// A segment's matches, among which may be deleted documents, and what multiplies their scores.
    pub fn in_segment(
        &self,
        segment: &Segment,
        slot: usize,
        deadline: Deadline,
    ) -> Result<Option<(&ScoredDocs, f32)>> {
        Ok(match self {
            Self::Given(listed, boost, _) => listed.get(segment.name()).map(|list| (list, *boost)),
            Self::Positions(_, lists) if let Some(list) = lists[slot].get() => Some((list, 1.0)),
            Self::Positions(plan, lists) => {
                let list = plan.list(segment, deadline)?;
                Some((lists[slot].get_or_init(|| list), 1.0))
            }
        })
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Given(.., name) => format!("({name})"),
            Self::Positions(plan, _) => {
                format!("{}:({})", plan.field.name, if plan.is_intervals { "intervals" } else { "spans" })
            }
        }
    }
}

impl<'a> PositionPlan<'a> {
    /// It has no weight yet.
    pub fn new(
        query: &Positions,
        definition: &'a Definition,
        scope: &[&SegmentView],
        deadline: Deadline,
    ) -> Result<Self> {
        let mut leaves = Vec::new();
        let rule = query.rule.try_map(&mut |node| {
            let Some(leaf) = terms_of(node, definition, scope, deadline)? else {
                return Ok(Rule::Any(Vec::new()));
            };
            leaves.push(leaf);
            Ok::<_, Error>(Rule::Leaf(leaves.len() - 1))
        })?;
        let field = &definition.fields()[query.field as usize];
        Ok(Self { field, rule, leaves, is_intervals: query.is_intervals, weight: None })
    }

    /// How many live documents have each of the terms that make up a span's weight.
    pub fn doc_freqs(&self, scope: &[&SegmentView]) -> Result<Vec<u64>> {
        let leaves = self.rule.leaves(false).into_iter().map(|&leaf| &self.leaves[leaf]);
        let terms: BTreeSet<_> =
            leaves.flat_map(|(field, terms)| terms.iter().map(|term| (&field.name, term))).collect();
        let count = |(field, term): (&String, &String)| {
            scope.iter().map(|view| view.live_docs_with(field, term).map(u64::from)).sum()
        };
        terms.into_iter().map(count).filter(|count| !matches!(count, Ok(0))).collect()
    }

    fn list(&self, segment: &Segment, deadline: Deadline) -> Result<ScoredDocs> {
        let postings = self.leaves.iter().map(|(field, terms)| postings_of(segment, field, terms));
        let postings = postings.collect::<Result<Vec<_>>>()?;
        let candidates = candidates(&self.rule, &postings, segment.docs());
        let mut cursors: Vec<Vec<_>> =
            postings.into_iter().map(|own| own.into_iter().map(Cursor::new).collect()).collect();
        let norms = segment.text(&self.field.name).map(|text| text.norms(segment.input())).transpose()?;
        let (mut list, mut leaves) = (ScoredDocs::default(), vec![Vec::new(); cursors.len()]);
        for doc in candidates.iter() {
            deadline.check()?;
            leaves
                .iter_mut()
                .zip(&mut cursors)
                .for_each(|(leaf, cursors)| read_positions(cursors, doc, leaf));
            let found = stretches::of(&self.rule, &leaves, self.is_intervals);
            if !found.is_empty() {
                list.docs.push(doc);
                list.scores.push(self.score(&found, norms.as_ref().map_or(1, |norms| norms.get(doc))));
            }
        }
        Ok(list)
    }

    /// A looser stretch counts for less. Spans score their sum by BM25, and intervals saturate it towards 1.
    fn score(&self, found: &[Stretch], norm: u8) -> f32 {
        let Some(weight) = &self.weight else { return 0.0 };
        let least = self.rule.least_length();
        let looseness = |stretch: &Stretch| {
            if self.is_intervals { stretch.length().saturating_sub(least) } else { stretch.width }
        };
        let freq = found
            .iter()
            .fold(0.0, |sum, stretch| (f64::from(sum) + 1.0 / (1.0 + f64::from(looseness(stretch)))) as f32);
        if self.is_intervals {
            weight.boost * (1.0 - 1.0 / (1.0 + freq))
        } else {
            weight.any_score(freq, norm)
        }
    }
}

/// Of those terms that the segment has.
fn postings_of<'s>(
    segment: &'s Segment,
    field: &Field,
    terms: &BTreeSet<String>,
) -> Result<Vec<Postings<'s>>> {
    let Some(dictionary) = segment.dictionary(&field.name) else { return Ok(Vec::new()) };
    let entries = terms.iter().filter_map(|term| dictionary.get(term.as_bytes()).transpose());
    entries.map(|entry| dictionary.postings_with_positions(&entry?)).collect()
}

fn read_positions(cursors: &mut [Cursor], doc: DocId, out: &mut Vec<Stretch>) {
    out.clear();
    for cursor in cursors {
        if let Some(ordinal) = cursor.find(doc) {
            out.extend(cursor.postings.positions(ordinal).map(Stretch::at));
        }
    }
}

/// The documents that have the terms that a rule needs, wherever those stand.
fn candidates(rule: &Rule<usize>, postings: &[Vec<Postings>], docs: u32) -> DocSet {
    let combined = |rules: &mut dyn Iterator<Item = &Rule<usize>>, join: fn(u64, u64) -> u64| {
        let all = rules.map(|rule| candidates(rule, postings, docs)).reduce(|mut all, next| {
            all.words_mut()
                .iter_mut()
                .zip(next.words())
                .for_each(|(word, &other)| *word = join(*word, other));
            all
        });
        all.unwrap_or_else(|| DocSet::new(docs))
    };
    match rule {
        Rule::Leaf(leaf) => {
            let mut set = DocSet::new(docs);
            postings[*leaf].iter().for_each(|postings| postings.for_each(|doc| set.insert(doc)));
            set
        }
        Rule::Any(rules) => combined(&mut rules.iter(), |a, b| a | b),
        Rule::Near { parts, .. } => combined(&mut parts.iter(), |a, b| a & b),
        Rule::Filtered { source, is_wanted: true, other, .. } => {
            combined(&mut [&**source, other].into_iter(), |a, b| a & b)
        }
        Rule::Repeated(source, _)
        | Rule::First(source, _)
        | Rule::Widened(source, _)
        | Rule::Filtered { source, .. } => candidates(source, postings, docs),
    }
}

/// The terms of live documents that a leaf stands for.
fn terms_of<'a>(
    node: &Node,
    definition: &'a Definition,
    scope: &[&SegmentView],
    deadline: Deadline,
) -> Result<Option<(&'a Field, BTreeSet<String>)>> {
    let field_of = |id: &u32| &definition.fields()[*id as usize];
    let field = match node {
        Node::Constant(inner) | Node::Boost(inner, _) => return terms_of(inner, definition, scope, deadline),
        Node::None => return Ok(None),
        Node::Term { field, term } => return Ok(Some((field_of(field), [term.clone()].into()))),
        Node::Terms { field, terms } => return Ok(Some((field_of(field), terms.iter().cloned().collect()))),
        Node::Fuzzy(fuzzy) => {
            let close = expand::closest(scope, &field_of(&fuzzy.field).name, fuzzy, deadline)?;
            return Ok(Some((field_of(&fuzzy.field), close.into_iter().map(|(term, _)| term).collect())));
        }
        Node::Pattern { field, .. } | Node::TermRange { field, .. } | Node::Exists(field) => field_of(field),
        _ => return Err(Error::unsupported("this query is not supported inside a span or an interval")),
    };
    let mut found = BTreeSet::new();
    for (view, dictionary) in expand::dictionaries(scope, &field.name) {
        let mut take = |terms: &TermCursor, entry: &TermEntry| {
            if view.live_doc_freq(&dictionary, entry)? > 0 {
                found.insert(terms.text()?.to_owned());
            }
            match found.len() {
                0..=MOST_TERMS => deadline.check(),
                _ => Err(Error::limit("a pattern in a span or an interval stands for more than 1,024 terms")
                    .past("max_clause_count")),
            }
        };
        match node {
            Node::Pattern { pattern, .. } => {
                expand::for_each_match(&dictionary, pattern, deadline, |terms, entry, _| take(terms, entry))
            }
            Node::TermRange { lower, upper, .. } => expand::for_each_between(&dictionary, lower, upper, take),
            _ => expand::for_each_between(&dictionary, &Bound::Unbounded, &Bound::Unbounded, take),
        }?;
    }
    Ok(Some((field, found)))
}
