//! Queries on the stretches of a text: `intervals`, and the span queries.
//!
//! Both are trees of rules, each of which yields stretches of positions. They differ in which stretches they keep, and
//! in how those score: intervals keep only those that hold no other.

use super::node::Node;
use super::tree::Test;
use crate::mapping::FieldId;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Rule<Leaf> {
    Leaf(Leaf),
    Any(Vec<Self>),
    /// A stretch of each, with at most `slop` positions between them in all.
    Near {
        parts: Vec<Self>,
        in_order: bool,
        slop: u32,
    },
    /// Runs of this many, for a word that an unordered rule has several times. What lies between counts as its gaps.
    Repeated(Box<Self>, u32),
    /// Those that end within this many positions.
    First(Box<Self>, u32),
    /// Each begun this many positions earlier, which covers the stop words before it.
    Widened(Box<Self>, u32),
    /// Those that do, or do not, stand so to a stretch of `other`.
    Filtered {
        source: Box<Self>,
        relation: Placement,
        is_wanted: bool,
        other: Box<Self>,
    },
}

/// How one stretch lies to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Placement {
    Containing,
    Inside,
    /// Once it is made longer by so many positions at each end.
    Overlapping {
        before: u32,
        after: u32,
    },
    Before,
    After,
}

/// The words of a rule, as they were asked for.
#[derive(Clone, Debug)]
pub(super) enum Words {
    Text {
        field: String,
        text: String,
        analyzer: Option<String>,
        arrangement: Arrangement,
    },
    /// With `is_folded`, the test is normalized as the field's analyzer would.
    Tested {
        field: String,
        test: Test,
        is_folded: bool,
    },
}

/// How the parts of an `intervals` rule must stand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrangement {
    pub mode: Mode,
    pub max_gaps: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    Ordered,
    Unordered,
    /// In any order, without overlap.
    Apart,
}

/// `intervals` as it was asked, whose `all_of` becomes rules only once its texts are analysed.
#[derive(Clone, Debug)]
pub(super) enum Asked {
    Words(Words),
    All(Vec<Rule<Asked>>, Arrangement),
}

#[derive(Clone, Debug)]
pub(super) struct PositionQuery {
    pub field: String,
    pub rule: Rule<Asked>,
    pub is_intervals: bool,
}

/// A [`PositionQuery`] against one mapping. Each leaf is a node that stands for some terms of one field.
#[derive(Clone, Debug)]
pub(crate) struct Positions {
    /// Whose statistics score it.
    pub field: FieldId,
    pub rule: Rule<Node>,
    pub is_intervals: bool,
}

impl<Leaf> Rule<Leaf> {
    /// The same tree, with a rule in place of each leaf.
    pub fn try_map<'a, New, E>(
        &'a self,
        change: &mut impl FnMut(&'a Leaf) -> Result<Rule<New>, E>,
    ) -> Result<Rule<New>, E> {
        let mut each =
            |rules: &'a [Self]| rules.iter().map(|rule| rule.try_map(change)).collect::<Result<Vec<_>, E>>();
        Ok(match self {
            Self::Leaf(leaf) => change(leaf)?,
            Self::Any(rules) => Rule::Any(each(rules)?),
            Self::Near { parts, in_order, slop } => {
                Rule::Near { parts: each(parts)?, in_order: *in_order, slop: *slop }
            }
            Self::Repeated(inner, times) => Rule::Repeated(Box::new(inner.try_map(change)?), *times),
            Self::First(inner, end) => Rule::First(Box::new(inner.try_map(change)?), *end),
            Self::Widened(inner, by) => Rule::Widened(Box::new(inner.try_map(change)?), *by),
            Self::Filtered { source, relation, is_wanted, other } => {
                source.try_map(change)?.filtered(*relation, *is_wanted, other.try_map(change)?)
            }
        })
    }

    pub(super) fn filtered(self, relation: Placement, is_wanted: bool, other: Self) -> Self {
        Self::Filtered { source: Box::new(self), relation, is_wanted, other: Box::new(other) }
    }

    /// Its leaves, without those that only rule stretches out unless `with_unwanted`.
    pub fn leaves(&self, with_unwanted: bool) -> Vec<&Leaf> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::Any(rules) | Self::Near { parts: rules, .. } => {
                rules.iter().flat_map(|rule| rule.leaves(with_unwanted)).collect()
            }
            Self::Repeated(inner, _) | Self::First(inner, _) | Self::Widened(inner, _) => {
                inner.leaves(with_unwanted)
            }
            Self::Filtered { source, is_wanted, other, .. } if *is_wanted || with_unwanted => {
                [source.leaves(with_unwanted), other.leaves(with_unwanted)].concat()
            }
            Self::Filtered { source, .. } => source.leaves(with_unwanted),
        }
    }

    /// The length of the shortest stretch that it can yield.
    pub fn least_length(&self) -> u32 {
        match self {
            Self::Leaf(_) => 1,
            Self::Any(rules) => rules.iter().map(Self::least_length).min().unwrap_or(1),
            Self::Near { parts, .. } => parts.iter().map(Self::least_length).fold(0, u32::saturating_add),
            Self::Repeated(inner, times) => inner.least_length().saturating_mul(*times),
            Self::Widened(inner, by) => inner.least_length().saturating_add(*by),
            Self::First(source, _) | Self::Filtered { source, .. } => source.least_length(),
        }
    }
}
