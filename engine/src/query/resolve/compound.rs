//! Queries on the types whose values have structure: ranges, keyed leaves and rank features.

use std::ops::Bound;
use std::sync::Arc;

use super::Resolver;
use crate::error::{Error, Result};
use crate::limits;
use crate::mapping::{Field, FieldId, Meaning, RangeType, key_prefix};
use crate::query::feature::FeatureFunction;
use crate::query::node::{Fuzzy, Intervals, Node};
use crate::query::tree::{Range, Relation, Test};

impl Resolver<'_> {
    pub(super) fn test_ranges(&self, field: &Field, ranges: &RangeType, test: &Test) -> Result<Node> {
        let holding = |value: &String| {
            self.related(
                field,
                ranges,
                &Range::new(Bound::Included(value.clone()), Bound::Included(value.clone())),
            )
        };
        match test {
            Test::Term(value) | Test::AnyCase(value) => holding(value),
            Test::Terms(values) => {
                limits::check_clauses(values.len())?;
                Ok(Node::Constant(Box::new(Node::any_of(values.iter().map(holding).collect::<Result<_>>()?))))
            }
            Test::Range(range) => self.related(field, ranges, range),
            Test::Wildcard { .. } | Test::Regexp { .. } | Test::Fuzzy { .. } => {
                Err(super::exact::takes_no_patterns(field))
            }
        }
    }

    fn related(&self, field: &Field, ranges: &RangeType, range: &Range) -> Result<Node> {
        let ((lower, upper), dates) = (range.bounds(), range.dates(self.clock.now));
        let points = ranges.points_between(lower, upper, &dates).map_err(|error| error.within(field))?;
        let Some((first, last)) = points else { return Ok(Node::None) };
        let (least, greatest) = ("0".repeat(first.len()), "f".repeat(first.len()));
        let (starts, ends) = match range.relation {
            Relation::Intersects => (least..=last, first..=greatest),
            Relation::Within => (first..=last.clone(), least..=last),
            Relation::Contains => (least..=first, last..=greatest),
        };
        Ok(Node::Intervals(Box::new(Intervals { field: field.id, starts, ends })))
    }

    pub(super) fn feature(&mut self, name: &str, function: FeatureFunction) -> Result<Node> {
        let own = self.definition.field(name).map(|field| (field, None));
        let keyed = || self.definition.field_with_key(name).map(|(field, key)| (field, Some(key)));
        let Some((field, key)) = own.or_else(keyed) else {
            self.unmapped.push(name.into());
            return Ok(Node::None);
        };
        match field.meaning() {
            Meaning::Features(features) if features.are_named == key.is_some() => Ok(Node::Feature {
                field: field.id,
                prefix: key_prefix(key.unwrap_or_default()),
                function: if features.raise_scores { function } else { function.for_inverses()? },
            }),
            _ => Err(Error::argument(format!(
                "[rank_feature] needs a rank_feature field or one feature of a rank_features field, not the {field}"
            ))),
        }
    }
}

/// The documents with any term under a key.
pub(super) fn has_key(field: FieldId, key: &str) -> Node {
    Node::TermRange { field, lower: Bound::Included(key_prefix(key)), upper: after_key(key) }
}

fn after_key(key: &str) -> Bound<String> {
    Bound::Excluded(format!("{key}\u{1}"))
}

/// Turns a test of terms into the same test of the terms under a key.
pub(super) fn under_key(node: Node, key: &str) -> Result<Node> {
    let keyed = |term: String| key_prefix(key) + &term;
    match node {
        Node::None => Ok(node),
        Node::Exists(field) => Ok(has_key(field, key)),
        Node::Terms { field, terms } => {
            Ok(Node::Terms { field, terms: terms.into_iter().map(keyed).collect() })
        }
        Node::TermRange { field, lower, upper } => Ok(Node::TermRange {
            field,
            lower: if lower == Bound::Unbounded {
                Bound::Included(key_prefix(key))
            } else {
                lower.map(keyed)
            },
            upper: if upper == Bound::Unbounded { after_key(key) } else { upper.map(keyed) },
        }),
        Node::Pattern { field, pattern } => Ok(Node::Pattern {
            field,
            pattern: Arc::new(Arc::unwrap_or_clone(pattern).behind(&key_prefix(key))),
        }),
        Node::Fuzzy(fuzzy) => {
            let prefix_length = fuzzy.prefix_length.saturating_add(key_prefix(key).chars().count());
            Ok(Node::Fuzzy(Fuzzy { term: keyed(fuzzy.term), prefix_length, ..fuzzy }))
        }
        Node::Constant(inner) => Ok(Node::Constant(Box::new(under_key(*inner, key)?))),
        _ => Err(Error::argument("a key of a flattened field does not take this query")),
    }
}
