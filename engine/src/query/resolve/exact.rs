//! Tests on one field's exact terms or values, by the field's type.

use std::ops::Bound;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::fields::Target;
use super::{Resolver, sorted_set};
use crate::analysis::Analyzer;
use crate::error::{Error, Result};
use crate::mapping::{DateContext, Field, FieldKind};
use crate::query::node::{Fuzzy, Node};
use crate::query::options::{Expansion, Fuzziness};
use crate::query::pattern::{Pattern, Piece};
use crate::query::tree::{Range, Test};
use crate::query::{limits, regexp};

/// All the automata of one query together; without this, each of 1,024 clauses could take its own limit.
const MAX_QUERY_AUTOMATON_BYTES: usize = 64 << 20;

impl Resolver<'_> {
    /// `folding` normalizes the test's text first, as a query string does for text fields.
    pub(super) fn test(&mut self, target: Target, test: &Test, folding: Option<&Analyzer>) -> Result<Node> {
        if let Test::Terms(terms) = test {
            limits::check_terms(terms.len())?;
        }
        let node = match (target, test) {
            (_, Test::Term(term)) => return self.term(target, term),
            (Target::Id, Test::Terms(ids)) => Node::Ids(sorted_set(ids.clone())),
            (Target::Routing, Test::Terms(keys)) => Node::Routing(sorted_set(keys.clone())),
            (Target::Id | Target::Routing, _) => {
                return Err(Error::argument(format!(
                    "{:?} can only be searched for exact values",
                    target.name()
                )));
            }
            (Target::Field(field), _) => match &searchable(field)?.kind {
                FieldKind::Text(_) => self.test_terms(field, test, folding)?,
                FieldKind::Keyword(keyword) => {
                    self.test_terms(field, test, folding.or(keyword.normalizer.as_deref()))?
                }
                _ => self.test_numbers(field, test)?,
            },
        };
        self.leaf(node)
    }

    pub(super) fn term(&mut self, target: Target, term: &str) -> Result<Node> {
        let node = match target {
            Target::Id => Node::Ids(vec![term.into()]),
            Target::Routing => Node::Routing(vec![term.into()]),
            Target::Field(field) => match &searchable(field)?.kind {
                FieldKind::Text(_) => Node::Term { field: field.id, term: term.into() },
                FieldKind::Keyword(keyword) => Node::Terms {
                    field: field.id,
                    terms: vec![normalized(keyword.normalizer.as_deref(), term)],
                },
                _ => self.any_number(field, [term])?,
            },
        };
        self.leaf(node)
    }

    fn test_terms(&mut self, mapped: &Field, test: &Test, folding: Option<&Analyzer>) -> Result<Node> {
        let field = mapped.id;
        let fold = |text: &String| normalized(folding, text);
        let pattern = match test {
            Test::Term(term) => return Ok(Node::Terms { field, terms: vec![fold(term)] }),
            Test::Terms(terms) if terms.is_empty() => return Ok(Node::None),
            Test::Terms(terms) => {
                return Ok(Node::Terms { field, terms: sorted_set(terms.iter().map(fold).collect()) });
            }
            Test::Range(range) => {
                return Ok(match (range.lower.as_ref().map(fold), range.upper.as_ref().map(fold)) {
                    (Bound::Unbounded, Bound::Unbounded) => Node::Exists(field),
                    (lower, upper) => Node::TermRange { field, lower, upper },
                });
            }
            Test::Fuzzy { term, fuzziness, expansion } => {
                return fuzzy(mapped, fold(term), *fuzziness, *expansion);
            }
            Test::AnyCase(term) => Pattern::wildcard(&[Piece::Literal(fold(term))], true)?,
            Test::Regexp { source, flags, ignore_case } => {
                regexp::compile(&fold(source), *flags, *ignore_case)?
            }
            Test::Wildcard { pieces, ignore_case } => {
                let pieces = pieces.iter().map(|piece| match piece {
                    Piece::Literal(text) => Piece::Literal(fold(text)),
                    wild => wild.clone(),
                });
                Pattern::wildcard(&pieces.collect::<Vec<_>>(), *ignore_case)?
            }
        };
        self.automaton_bytes += pattern.heap_bytes();
        if self.automaton_bytes > MAX_QUERY_AUTOMATON_BYTES {
            return Err(Error::limit("the query's patterns need automata past the limit of 64 MiB in all"));
        }
        Ok(Node::Pattern { field, pattern: Arc::new(pattern) })
    }

    fn test_numbers(&self, field: &Field, test: &Test) -> Result<Node> {
        match test {
            Test::Term(value) | Test::AnyCase(value) => self.any_number(field, [value.as_str()]),
            Test::Terms(values) => self.any_number(field, values.iter().map(String::as_str)),
            Test::Range(range) => self.number_range(field, range),
            Test::Wildcard { .. } | Test::Regexp { .. } | Test::Fuzzy { .. } => {
                Err(Error::argument(format!(
                    "prefix, wildcard, regexp and fuzzy queries need a text or keyword field, and {:?} is of type {}",
                    field.name,
                    field.type_name()
                )))
            }
        }
    }

    fn any_number<'t>(&self, field: &Field, values: impl IntoIterator<Item = &'t str>) -> Result<Node> {
        let dates = DateContext { now: self.now, zone: TimeZone::UTC, format: None };
        let mut ranges = Vec::new();
        for value in values {
            ranges.extend(field.key_range(Bound::Included(value), Bound::Included(value), &dates)?);
        }
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Ok(match (&field.kind, &ranges[..]) {
            (_, []) => Node::None,
            (FieldKind::Boolean, &[key]) if field.indexed && key.0 == key.1 => {
                Node::Flag { field: field.id, key: [key] }
            }
            _ => Node::Numbers { field: field.id, ranges },
        })
    }

    fn number_range(&self, field: &Field, range: &Range) -> Result<Node> {
        let (lower, upper) =
            (range.lower.as_ref().map(String::as_str), range.upper.as_ref().map(String::as_str));
        let dates = DateContext {
            now: self.now,
            zone: range.zone.clone().unwrap_or(TimeZone::UTC),
            format: range.format.clone(),
        };
        let keys = field.key_range(lower, upper, &dates)?;
        Ok(keys.map_or(Node::None, |keys| Node::Numbers { field: field.id, ranges: vec![keys] }))
    }
}

pub(super) fn searchable(field: &Field) -> Result<&Field> {
    if field.is_searchable() {
        return Ok(field);
    }
    Err(Error::argument(format!(
        "the field {:?} cannot be searched: its mapping has \"index\": false",
        field.name
    )))
}

fn normalized(analyzer: Option<&Analyzer>, text: &str) -> String {
    analyzer.map_or_else(|| text.into(), |analyzer| analyzer.normalize(text))
}

fn fuzzy(field: &Field, term: String, fuzziness: Fuzziness, expansion: Expansion) -> Result<Node> {
    let edits = fuzziness.edits(&term);
    if edits == 0 && matches!(field.kind, FieldKind::Text(_)) {
        return Ok(Node::Term { field: field.id, term });
    }
    Pattern::check_fuzzy(&term)?;
    let Expansion { prefix_length, max_expansions, transpositions } = expansion;
    let max_expansions = max_expansions.min(limits::MAX_CLAUSES);
    let node =
        Node::Fuzzy(Fuzzy { field: field.id, term, edits, prefix_length, transpositions, max_expansions });
    Ok(if field.indexed { node } else { Node::Constant(Box::new(node)) })
}
