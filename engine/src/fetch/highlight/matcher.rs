//! Finds the tokens of a field that a query asks for.

use std::borrow::Cow;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::phrase::{self, Occurrence, Slot};
use crate::analysis::{Analyzer, Tokens};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::mapping::FieldId;
use crate::query::{Node, Pattern, Phrase};

/// A token to highlight: the bytes `start..end` of its value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub start: usize,
    pub end: usize,
    /// Which term or pattern it matched. A fragment with several different ones is better.
    pub clue: usize,
}

/// The parts of a query that can match a token, each numbered as a clue.
#[derive(Default)]
pub(super) struct Matcher {
    terms: HashMap<String, usize>,
    tests: Vec<(Test, usize)>,
    /// By clue.
    roles: Vec<Role>,
    phrases: Vec<PhraseClues>,
}

#[derive(Clone, Copy, Default)]
struct Role {
    /// It is a hit wherever it is.
    alone: bool,
    in_phrase: bool,
    /// Lucene expands it to terms, each of which counts as a clue of its own in a fragment's score.
    expands: bool,
}

enum Test {
    Pattern(Arc<Pattern>),
    Range(Bound<String>, Bound<String>),
    Prefix(String),
}

struct PhraseClues {
    /// Each position in the phrase, with the clues that may stand there.
    slots: Vec<(u32, Vec<usize>)>,
    slop: u32,
}

impl Matcher {
    /// Takes the clauses on one field, or on all.
    pub fn new(query: &Node, only: Option<FieldId>) -> Result<Self> {
        let mut matcher = Self::default();
        matcher.add(query, only)?;
        Ok(matcher)
    }

    pub fn is_empty(&self) -> bool {
        self.roles.is_empty()
    }

    /// The terms, if no token but those can match.
    pub fn only_terms(&self) -> Option<impl Iterator<Item = &str> + Clone> {
        self.tests.is_empty().then(|| self.terms.keys().map(String::as_str))
    }

    fn add(&mut self, node: &Node, only: Option<FieldId>) -> Result<()> {
        let wanted = |field: &FieldId| only.is_none_or(|only| only == *field);
        match node {
            Node::Term { field, term } if wanted(field) => _ = self.term(term, true),
            Node::Synonyms { field, terms } | Node::Terms { field, terms } if wanted(field) => {
                terms.iter().for_each(|term| _ = self.term(term, true));
            }
            Node::Positions(query) => {
                query.rule.leaves(false).into_iter().try_for_each(|leaf| self.add(leaf, only))?
            }
            Node::Deferred(deferred) => self.add(deferred.node()?, only)?,
            Node::Phrase(phrase) if wanted(&phrase.field) => self.phrase(phrase),
            Node::Paths(paths) => {
                paths.iter().filter(|path| wanted(&path.field)).for_each(|path| self.phrase(path))
            }
            Node::Fuzzy(fuzzy) if wanted(&fuzzy.field) => {
                let clue = self.test(Test::Pattern(Arc::new(Pattern::fuzzy(fuzzy)?)), true);
                self.roles[clue].expands = true;
            }
            Node::Pattern { field, pattern } if wanted(field) => {
                _ = self.test(Test::Pattern(pattern.clone()), true)
            }
            Node::TermRange { field, lower, upper } if wanted(field) => {
                self.test(Test::Range(lower.clone(), upper.clone()), true);
            }
            Node::Blended(blended) => {
                blended.terms.iter().filter(|it| wanted(&it.0)).for_each(|it| _ = self.term(&it.1, true));
            }
            Node::Computed(computed) => self.add(&computed.query, only)?,
            Node::Bool(bool) => {
                [&bool.must, &bool.filter, &bool.should]
                    .into_iter()
                    .flatten()
                    .try_for_each(|node| self.add(node, only))?;
            }
            Node::DisMax { clauses, .. } => clauses.iter().try_for_each(|node| self.add(node, only))?,
            Node::Constant(inner) | Node::Boost(inner, _) | Node::Nested { query: inner, .. } => {
                self.add(inner, only)?
            }
            _ => {}
        }
        Ok(())
    }

    fn term(&mut self, term: &str, alone: bool) -> usize {
        let clue = *self.terms.entry(term.to_owned()).or_insert_with(|| {
            self.roles.push(Role::default());
            self.roles.len() - 1
        });
        self.roles[clue].alone |= alone;
        self.roles[clue].in_phrase |= !alone;
        clue
    }

    fn test(&mut self, test: Test, alone: bool) -> usize {
        let clue = self.roles.len();
        self.roles.push(Role { alone, in_phrase: !alone, expands: !alone });
        self.tests.push((test, clue));
        clue
    }

    fn phrase(&mut self, phrase: &Phrase) {
        let mut slots = Vec::new();
        for (index, (position, terms)) in phrase.slots.iter().enumerate() {
            let is_prefix = phrase.prefix_expansions.is_some() && index + 1 == phrase.slots.len();
            let clues = terms.iter().map(|term| {
                if is_prefix { self.test(Test::Prefix(term.clone()), false) } else { self.term(term, false) }
            });
            slots.push((*position, clues.collect()));
        }
        self.phrases.push(PhraseClues { slots, slop: phrase.slop });
    }

    fn clues<'a>(&'a self, term: &'a str) -> impl Iterator<Item = usize> + 'a {
        let passed = self.tests.iter().filter(move |(test, _)| match test {
            Test::Pattern(pattern) => pattern.matches(term.as_bytes()),
            Test::Range(lower, upper) => {
                let [lower, upper] = [lower, upper].map(|bound| bound.as_ref().map(String::as_str));
                RangeBounds::<str>::contains(&(lower, upper), term)
            }
            Test::Prefix(prefix) => term.starts_with(prefix),
        });
        self.terms.get(term).copied().into_iter().chain(passed.map(|(_, clue)| *clue))
    }

    /// The hits in each of a field's values, by their start.
    pub fn find(
        &self,
        texts: &[Cow<'_, str>],
        analyzer: &Analyzer,
        position_gap: u32,
        deadline: Deadline,
    ) -> Result<Vec<Vec<Hit>>> {
        let mut found = Candidates::default();
        let mut tokens = Tokens::default();
        let mut first_position = 0;
        for (value, text) in texts.iter().enumerate() {
            deadline.check()?;
            analyzer.analyze(text, &mut tokens);
            tokens.check()?;
            for (step, span) in tokens.spans().iter().enumerate() {
                deadline.check_at(step)?;
                let token = found.tokens.len();
                for clue in self.clues(tokens.term(span)) {
                    if found.tokens.len() == token {
                        let term_hash = || xxh3_64(tokens.term(span).as_bytes()) as usize;
                        let clue = if self.roles[clue].expands { term_hash() } else { clue };
                        found
                            .tokens
                            .push((value, Hit { start: span.start as usize, end: span.end as usize, clue }));
                        found.is_hit.push(false);
                    }
                    found.is_hit[token] |= self.roles[clue].alone;
                    if self.roles[clue].in_phrase {
                        let position = first_position + i64::from(span.position);
                        found.by_clue.entry(clue).or_default().push(Occurrence { position, token });
                    }
                }
            }
            first_position += i64::from(tokens.positions_used()) + i64::from(position_gap);
        }
        for phrase in &self.phrases {
            deadline.check()?;
            found.mark_phrase(phrase);
        }
        Ok(found.into_hits(texts.len()))
    }
}

/// The tokens of a field that match any clue.
#[derive(Default)]
struct Candidates {
    /// With the index of the value that each is in.
    tokens: Vec<(usize, Hit)>,
    is_hit: Vec<bool>,
    by_clue: HashMap<usize, Vec<Occurrence>>,
}

impl Candidates {
    fn mark_phrase(&mut self, phrase: &PhraseClues) {
        let of_clue = |clue| self.by_clue.get(clue).map_or(&[][..], Vec::as_slice);
        let slots = phrase.slots.iter().map(|(offset, clues)| {
            let occurrences = match &clues[..] {
                [clue] => Cow::Borrowed(of_clue(clue)),
                _ => {
                    let mut merged: Vec<_> = clues.iter().flat_map(of_clue).copied().collect();
                    merged.sort_unstable();
                    merged.dedup();
                    Cow::Owned(merged)
                }
            };
            Slot { offset: i64::from(*offset), occurrences }
        });
        phrase::mark(&slots.collect::<Vec<_>>(), phrase.slop, &mut self.is_hit);
    }

    fn into_hits(self, values: usize) -> Vec<Vec<Hit>> {
        let mut hits = vec![Vec::new(); values];
        for ((value, hit), is_hit) in self.tokens.into_iter().zip(self.is_hit) {
            if is_hit && hit.start < hit.end {
                hits[value].push(hit);
            }
        }
        hits.iter_mut().for_each(|hits| hits.sort_by_key(|hit| (hit.start, hit.end)));
        hits
    }
}
