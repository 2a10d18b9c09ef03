//! From a [`Query`] to a [`Node`], by the rules of one mapping.
//!
//! Here names become fields, text becomes terms, and values become keys. It reads no segment, so that the limits on
//! a query's size hold before any work is done, and so that one tree serves every shard.

mod blend;
mod compound;
mod exact;
mod fields;
mod geo;
mod graph;
mod nearest;
mod nested;
mod positions;
mod ranking;
mod scoring;
mod string;
mod text;

use std::sync::Arc;

use super::deferred::{Deferred, DeferredQuery};
use super::nested::InnerSearch;
use super::node::{Bool, Node};
use super::tree::{Clauses, Kind, Query};
use crate::analysis::Tokens;
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::limits;
use crate::mapping::Definition;

/// What queries ask of their hits, besides matching them.
#[derive(Default)]
pub(crate) struct Asides {
    pub inner_searches: Vec<InnerSearch>,
    /// The queries that have a `_name`.
    pub named: Vec<(String, Node)>,
    /// The queries that the search must settle before it plans.
    pub deferred: Vec<Arc<Deferred>>,
}

impl Query {
    /// For the documents, or for the nested objects at `level`.
    pub(crate) fn resolve(&self, definition: &Definition, level: &str, clock: Clock) -> Result<Node> {
        Resolver::new(definition, level, clock).query(self).map(Node::simplified)
    }

    /// For the hits of a search, adding what it asks of them to what the search's other queries do.
    pub(crate) fn resolve_for_hits(
        &self,
        definition: &Definition,
        clock: Clock,
        asides: &mut Asides,
    ) -> Result<Node> {
        let Asides { inner_searches, named, deferred } = std::mem::take(asides);
        let mut resolver =
            Resolver { inner_searches, named, deferred, ..Resolver::new(definition, "", clock) };
        let node = resolver.query(self)?;
        *asides = Asides {
            inner_searches: resolver.inner_searches,
            named: resolver.named,
            deferred: resolver.deferred,
        };
        Ok(node.simplified())
    }

    /// The fields that this query names and the mapping does not have. They match nothing, which is
    /// no error, but often a slip.
    pub fn unmapped_fields(&self, definition: &Definition) -> Vec<String> {
        self.absent_fields(definition, "").0
    }

    /// The unmapped fields, and those that are mapped at another level than the one where they are asked for.
    pub(super) fn absent_fields(&self, definition: &Definition, level: &str) -> (Vec<String>, Vec<String>) {
        let mut resolver = Resolver::new(definition, level, Clock::default());
        // A query that cannot be resolved is reported by the search itself.
        let _ = resolver.query(self);
        (sorted_set(resolver.unmapped), sorted_set(resolver.misplaced))
    }
}

struct Resolver<'a> {
    definition: &'a Definition,
    /// The path of the nested objects that are being matched. Empty for documents.
    level: String,
    /// How many lie around the query that is being resolved.
    nested_queries: usize,
    clock: Clock<'a>,
    /// The leaves made so far. Counting as they are made stops a huge query early.
    clauses: usize,
    automaton_bytes: usize,
    bitmap_runs: usize,
    tokens: Tokens,
    unmapped: Vec<String>,
    misplaced: Vec<String>,
    inner_searches: Vec<InnerSearch>,
    named: Vec<(String, Node)>,
    deferred: Vec<Arc<Deferred>>,
    /// The key of each [`fields::Queried::Key`].
    keys: Vec<String>,
    blend: Option<blend::Blend<'a>>,
}

impl<'a> Resolver<'a> {
    fn new(definition: &'a Definition, level: &str, clock: Clock<'a>) -> Self {
        Self {
            definition,
            level: level.to_owned(),
            nested_queries: 0,
            clock,
            clauses: 0,
            automaton_bytes: 0,
            bitmap_runs: 0,
            tokens: Tokens::default(),
            unmapped: Vec::new(),
            misplaced: Vec::new(),
            inner_searches: Vec::new(),
            named: Vec::new(),
            deferred: Vec::new(),
            keys: Vec::new(),
            blend: None,
        }
    }

    fn query(&mut self, query: &Query) -> Result<Node> {
        let (before, mut boost) = (self.clauses, query.boost);
        let node = match &query.kind {
            Kind::All => Node::All,
            Kind::Positions(query) => self.positions(query)?,
            Kind::Deferred(query) => self.defer(query)?,
            Kind::Nearest(query) => self.nearest(query)?,
            Kind::Fusion(fusion) => self.fusion(fusion)?,
            Kind::Named(name, inner) => self.named(name, inner)?,
            Kind::None => Node::None,
            Kind::Match { field, text, options } => self.match_query(field, text, options)?,
            Kind::MultiMatch { fields, text, options } => self.multi_match(fields, text, options)?,
            Kind::Blended { fields, text, options, blending } => {
                self.blended_match(fields, text, options, *blending)?
            }
            Kind::Ranking(ranking) => self.ranking(ranking, std::mem::replace(&mut boost, 1.0))?,
            Kind::Lookup(lookup) => return Err(lookup.is_out_of_reach()),
            Kind::String(query) => self.string_query(query)?,
            Kind::Field { field, test } => match self.target(field)? {
                Some(target) => self.test(target, test, None)?,
                None => Node::None,
            },
            Kind::Bitmap { field, bitmaps } => self.bitmap(field, bitmaps)?,
            Kind::Exists(field) => self.exists(field)?,
            Kind::Geo(query) => self.geo(query)?,
            Kind::Feature { field, function } => self.feature(field, *function)?,
            Kind::Bool(clauses) => self.boolean(clauses)?,
            Kind::DisMax { queries, tie_breaker } => {
                Node::DisMax { clauses: self.queries(queries)?, tie_breaker: *tie_breaker }
            }
            Kind::Constant(inner) => Node::Constant(Box::new(self.query(inner)?)),
            Kind::Nested(nested) => self.nested(nested)?,
            Kind::Invalid(error) => return Err(error.clone()),
        };
        let node = if self.clauses == before { self.leaf(node)? } else { node };
        Ok(node.boosted(boost))
    }

    fn defer(&mut self, query: &Arc<DeferredQuery>) -> Result<Node> {
        if !self.level.is_empty() {
            return Err(Error::unsupported(format!(
                "{:?} is not supported among nested objects",
                query.name()
            )));
        }
        if let DeferredQuery::Like(like) = &**query {
            like.fields
                .iter()
                .filter(|name| !name.contains('*'))
                .try_for_each(|name| self.target(name).map(drop))?;
        }
        Ok(self.postponed(query.clone()))
    }

    fn postponed(&mut self, query: Arc<DeferredQuery>) -> Node {
        let deferred = Arc::new(Deferred::new(query));
        self.deferred.push(deferred.clone());
        Node::Deferred(deferred)
    }

    /// Of two queries with one name, the later counts.
    fn named(&mut self, name: &str, query: &Query) -> Result<Node> {
        let node = self.query(query)?;
        self.named.retain(|(earlier, _)| earlier != name);
        self.named.push((name.to_owned(), node.clone().simplified()));
        Ok(node)
    }

    fn queries(&mut self, queries: &[Query]) -> Result<Vec<Node>> {
        queries.iter().map(|query| self.query(query)).collect()
    }

    /// What a hit does not match gives it no inner hits.
    fn exclusions(&mut self, queries: &[Query]) -> Result<Vec<Node>> {
        let wanted = std::mem::take(&mut self.inner_searches);
        let nodes = self.queries(queries);
        self.inner_searches = wanted;
        nodes
    }

    fn boolean(&mut self, clauses: &Clauses) -> Result<Node> {
        let before = self.clauses;
        let resolved = Bool {
            must: self.queries(&clauses.must)?,
            filter: self.queries(&clauses.filter)?,
            should: self.queries(&clauses.should)?,
            must_not: self.exclusions(&clauses.must_not)?,
            minimum_should_match: clauses.minimum_should_match.of(clauses.should.len()),
        };
        Ok(if self.clauses == before { Node::All } else { Node::Bool(resolved.or_all_the_rest()) })
    }

    /// Counts a leaf against the clause limit, and applies its field's options.
    fn leaf(&mut self, node: Node) -> Result<Node> {
        self.clauses += 1;
        limits::check_clauses(self.clauses)?;
        self.by_text_options(node)
    }
}

fn sorted_set(mut terms: Vec<String>) -> Vec<String> {
    terms.sort_unstable();
    terms.dedup();
    terms
}
