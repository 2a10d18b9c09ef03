//! A query against one mapping: analysed, typed, and with Lucene's semantics.

use std::ops::{Bound, RangeInclusive};
use std::sync::Arc;

use super::deferred::{Deferred, Listed};
use super::feature::FeatureFunction;
use super::matching::Blending;
use super::nested::ScoreMode;
use super::pattern::Pattern;
use super::positions::Positions;
use super::ranking::Computed;
use super::slice::Slice;
use crate::geo::{Area, ShapeSearch};
use crate::mapping::FieldId;
use crate::numbering::SeqNo;

/// What the scorers run. A leaf scores 1 unless it says BM25.
#[derive(Clone, Debug)]
pub(crate) enum Node {
    None,
    All,
    /// BM25, on a text field.
    Term {
        field: FieldId,
        term: String,
    },
    /// BM25 over tokens that share a position, as if they were one term.
    Synonyms {
        field: FieldId,
        terms: Vec<String>,
    },
    /// BM25.
    Phrase(Phrase),
    /// BM25 over the paths through a token graph, as if they were one phrase. They share a field.
    Paths(Vec<Phrase>),
    /// BM25 over the closest terms, with their statistics blended.
    Fuzzy(Fuzzy),
    /// BM25 over one word in several fields.
    Blended(Blended),
    Computed(Box<Computed>),
    /// Any of these sorted, distinct terms, in a text or keyword field.
    Terms {
        field: FieldId,
        terms: Vec<String>,
    },
    TermRange {
        field: FieldId,
        lower: Bound<String>,
        upper: Bound<String>,
    },
    Pattern {
        field: FieldId,
        pattern: Arc<Pattern>,
    },
    /// Any of these sorted, disjoint, inclusive ranges of keys.
    Numbers {
        field: FieldId,
        ranges: Vec<(u64, u64)>,
    },
    /// One key of a boolean field. BM25, as if the value were a text of one word.
    Flag {
        field: FieldId,
        key: [(u64, u64); 1],
    },
    Intervals(Box<Intervals>),
    /// Any point in the area.
    Points {
        field: FieldId,
        area: Arc<Area>,
    },
    /// The shapes that the search selects.
    Shapes {
        field: FieldId,
        search: Arc<ShapeSearch>,
    },
    /// Scores by the value of the rank feature whose terms start with `prefix`.
    Feature {
        field: FieldId,
        prefix: String,
        function: FeatureFunction,
    },
    Exists(FieldId),
    Positions(Box<Positions>),
    Deferred(Arc<Deferred>),
    /// Scores as listed, and what an explanation calls them.
    Listed(Arc<Listed>, &'static str),
    Slice(Slice),
    /// The documents that were last written before this.
    Before(SeqNo),
    /// Sorted and distinct.
    Ids(Vec<String>),
    /// Documents written with one of these sorted, distinct routing keys.
    Routing(Vec<String>),
    /// Documents written with any routing key.
    Routed,
    Bool(Bool),
    DisMax {
        clauses: Vec<Node>,
        tie_breaker: f32,
    },
    Constant(Box<Node>),
    Boost(Box<Node>, f32),
    /// Whatever has an object at `path` that matches.
    Nested {
        path: String,
        query: Box<Node>,
        score_mode: ScoreMode,
    },
}

/// Without `must` and `filter`, at least one `should` has to match.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bool {
    pub must: Vec<Node>,
    pub filter: Vec<Node>,
    pub should: Vec<Node>,
    pub must_not: Vec<Node>,
    pub minimum_should_match: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Phrase {
    pub field: FieldId,
    /// Each position, counted from the first, with the terms that may stand there.
    pub slots: Vec<(u32, Vec<String>)>,
    pub slop: u32,
    /// If set, the last slot's terms are prefixes, which expand to at most this many terms.
    pub prefix_expansions: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Fuzzy {
    pub field: FieldId,
    pub term: String,
    pub edits: u8,
    /// How many leading characters must match exactly.
    pub prefix_length: usize,
    pub transpositions: bool,
    pub max_expansions: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Blended {
    /// Each with its field's boost. Those of one field are next to each other.
    pub terms: Vec<(FieldId, String, f32)>,
    pub blending: Blending,
    pub tie_breaker: f32,
}

/// The intervals of a range field that start and end within these points, as its terms spell them.
#[derive(Clone, Debug)]
pub(crate) struct Intervals {
    pub field: FieldId,
    pub starts: RangeInclusive<String>,
    pub ends: RangeInclusive<String>,
}

impl Node {
    pub(super) fn boosted(self, boost: f32) -> Self {
        if boost == 1.0 { self } else { Self::Boost(Box::new(self), boost) }
    }

    /// Only the matches that `filter` has too, with the same scores.
    pub fn within(self, filter: Self) -> Self {
        Self::Bool(Bool { must: vec![self], filter: vec![filter], ..Bool::default() })
    }

    pub(super) fn any_of(should: Vec<Self>) -> Self {
        Self::Bool(Bool { should, ..Bool::default() })
    }

    /// The same matches and scores from a smaller, flatter tree.
    ///
    /// This comes last, because `minimum_should_match` counts clauses as they were written.
    pub(super) fn simplified(self) -> Self {
        match self {
            Self::Bool(clauses) => clauses.simplified(),
            Self::DisMax { clauses, tie_breaker: 1.0 } => Self::any_of(clauses).simplified(),
            Self::DisMax { clauses, tie_breaker } => {
                let mut clauses = possible(clauses);
                match clauses.len() {
                    0 | 1 => clauses.pop().unwrap_or(Self::None),
                    _ => Self::DisMax { clauses, tie_breaker },
                }
            }
            Self::Constant(inner) => match inner.simplified() {
                Self::None => Self::None,
                inner => Self::Constant(Box::new(inner)),
            },
            Self::Boost(inner, boost) => match inner.simplified() {
                Self::None => Self::None,
                Self::Boost(inner, first) => inner.boosted((first * boost).min(f32::MAX)),
                inner => inner.boosted(boost),
            },
            Self::Nested { query, .. } if matches!(*query, Self::None) => Self::None,
            leaf => leaf,
        }
    }
}

/// The nodes that can match, simplified.
fn possible(nodes: Vec<Node>) -> Vec<Node> {
    nodes.into_iter().map(Node::simplified).filter(|node| !matches!(node, Node::None)).collect()
}

impl Bool {
    /// Makes a query of only exclusions match everything else, with a score of 0.
    pub(super) fn or_all_the_rest(mut self) -> Self {
        if !self.has_required() && self.should.is_empty() {
            self.filter.push(Node::All);
            self.minimum_should_match = 0;
        }
        self
    }

    fn has_required(&self) -> bool {
        !self.must.is_empty() || !self.filter.is_empty()
    }

    fn simplified(self) -> Node {
        let required = (self.must.len(), self.filter.len());
        let mut this = Self {
            must: possible(self.must),
            filter: possible(self.filter),
            should: possible(self.should),
            must_not: possible(self.must_not),
            minimum_should_match: self.minimum_should_match,
        };
        let needed = this.minimum_should_match.max(usize::from(!this.has_required()));
        if required != (this.must.len(), this.filter.len()) || needed > this.should.len() {
            return Node::None;
        }
        if needed == this.should.len() {
            this.must.append(&mut this.should);
            this.minimum_should_match = 0;
        } else if needed == 1 && !this.has_required() {
            this.minimum_should_match = 0;
        }
        this.flatten();
        if this.must.len() == 1 && this.filter.len() + this.should.len() + this.must_not.len() == 0 {
            return this.must.swap_remove(0);
        }
        Node::Bool(this)
    }

    /// Lifts nested conjunctions and disjunctions, so that pruning sees every term.
    fn flatten(&mut self) {
        let nests = |nodes: &[Node]| nodes.iter().any(|node| matches!(node, Node::Bool(_)));
        if nests(&self.must) {
            for node in std::mem::take(&mut self.must) {
                match node {
                    Node::Bool(inner) if inner.should.is_empty() => {
                        self.must.extend(inner.must);
                        self.filter.extend(inner.filter);
                        self.must_not.extend(inner.must_not);
                    }
                    node => self.must.push(node),
                }
            }
        }
        if self.minimum_should_match <= 1 && nests(&self.should) {
            for node in std::mem::take(&mut self.should) {
                match node {
                    Node::Bool(inner) if inner.is_disjunction() => self.should.extend(inner.should),
                    node => self.should.push(node),
                }
            }
        }
    }

    fn is_disjunction(&self) -> bool {
        !self.has_required() && self.must_not.is_empty() && self.minimum_should_match <= 1
    }
}
