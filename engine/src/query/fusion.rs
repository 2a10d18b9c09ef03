//! Reciprocal rank fusion: one ranking made of several, whose scores need not be comparable.

use super::deferred::Origin;
use super::node::Node;
use super::tree::{Kind, Query};

/// Rankings to be fused, under construction; see [`Query::fusion`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RankFusion {
    pub(super) origin: Origin,
    pub(super) queries: Vec<Query>,
    pub(super) window: Option<usize>,
    pub(super) constant: u32,
}

/// A [`RankFusion`] against one mapping.
#[derive(Debug)]
pub(crate) struct Fusion {
    pub origin: Origin,
    pub rankings: Vec<Node>,
    /// `None` leaves it to the search's size.
    pub window: Option<usize>,
    pub constant: u32,
}

impl Query {
    /// What any of the queries matches. A document scores 1 ÷ (60 + its rank) for each that has it in its window.
    ///
    /// ```
    /// use shardwell::Query;
    ///
    /// let near = Query::nearest("embedding", [0.1, 0.7, 0.2]).k(50).build();
    /// let query = Query::fusion([Query::matching("body", "oak table"), near]).window(50).build();
    /// ```
    pub fn fusion(queries: impl IntoIterator<Item = Self>) -> RankFusion {
        RankFusion {
            origin: Origin::default(),
            queries: queries.into_iter().collect(),
            window: None,
            constant: 60,
        }
    }
}

impl RankFusion {
    /// Ranks this many hits of each query. The default is the search's size, and at least 10.
    pub fn window(self, window: usize) -> Self {
        Self { window: Some(window), ..self }
    }

    /// What is added to each rank. The greater it is, the less the first ranks stand out.
    pub fn constant(self, constant: u32) -> Self {
        Self { constant, ..self }
    }

    /// The finished query.
    pub fn build(self) -> Query {
        Query::compound(Kind::Fusion(Box::new(self)))
    }
}
