//! `knn`: the documents whose vectors are nearest to a given one, in Elasticsearch's form and in OpenSearch's.

use std::sync::Arc;

use serde_json::Value;

use super::deferred::Origin;
use super::nested::InnerHits;
use super::node::Node;
use super::parse::{only_entry, queries, with_options};
use super::tree::{Kind, Query};
use crate::error::{Error, Result};
use crate::json::Object;
use crate::mapping::{MAX_DIMENSIONS, VectorType};

/// Each copy of a prefilter takes memory and a pass of its own.
pub(super) const MOST_FILTER_COPIES: usize = 64;
/// As in both servers.
const MOST_NEIGHBOURS: usize = 10_000;

/// A search for the nearest vectors, under construction; see [`Query::nearest`].
#[derive(Clone, Debug)]
#[must_use]
pub struct NearestQuery {
    pub(super) origin: Origin,
    pub(super) field: String,
    pub(super) vector: Arc<[f32]>,
    pub(super) k: Option<usize>,
    pub(super) filters: Vec<Query>,
    pub(super) floor: Option<Floor>,
    /// Whether all the nested objects of a hit match, and not only its nearest.
    pub(super) has_all_objects: bool,
    pub(super) inner_hits: Option<InnerHits>,
}

/// How near a vector must be.
#[derive(Clone, Copy, Debug)]
pub(super) enum Floor {
    Similarity(f64),
    Distance(f64),
    Score(f32),
}

/// A [`NearestQuery`] against one mapping.
#[derive(Debug)]
pub(crate) struct Nearest {
    pub origin: Origin,
    pub field: String,
    pub kind: VectorType,
    /// The path of the nested objects that have the field. Empty for documents.
    pub level: String,
    pub vector: Arc<[f32]>,
    /// `None` leaves it to the search's size.
    pub k: Option<usize>,
    pub least_score: f32,
    pub filter: Node,
    pub object_filter: Node,
    pub has_all_objects: bool,
}

impl Query {
    /// The documents whose vectors in `field` are nearest to this one: as many as the search's size, unless
    /// [`NearestQuery::k`] says otherwise. The answer is exact.
    ///
    /// ```
    /// use shardwell::Query;
    ///
    /// let query = Query::nearest("embedding", [0.1, 0.7, 0.2]).k(5).filter(Query::term("lang", "en")).build();
    /// ```
    pub fn nearest(field: impl Into<String>, vector: impl AsRef<[f32]>) -> NearestQuery {
        NearestQuery {
            origin: Origin::default(),
            field: field.into(),
            vector: vector.as_ref().into(),
            k: None,
            filters: Vec::new(),
            floor: None,
            has_all_objects: false,
            inner_hits: None,
        }
    }

    /// Its matches among those of an alias's filter. What the alias hides takes no rank.
    pub(crate) fn through_alias(&self, filter: &Value) -> Result<Self> {
        if self.ranked_queries() > MOST_FILTER_COPIES {
            return Err(Error::limit("an alias's filter applies to more than 64 ranked queries"));
        }
        Ok(self.clone().with_prefilters(&[Self::from_value(filter)?]))
    }

    /// Its matches among those of the filters. Each `knn` and fusion in it applies them before it ranks.
    pub(super) fn with_prefilters(mut self, filters: &[Self]) -> Self {
        if filters.is_empty() {
            return self;
        }
        self.narrow_rankings(filters);
        self.among(filters)
    }

    fn among(self, filters: &[Self]) -> Self {
        filters.iter().fold(Self::bool().must(self), |all, filter| all.filter(filter.clone())).build()
    }

    fn narrow_rankings(&mut self, filters: &[Self]) {
        self.children_mut().into_iter().for_each(|child| child.narrow_rankings(filters));
        match &mut self.kind {
            Kind::Nearest(nearest) => nearest.filters.extend_from_slice(filters),
            Kind::Fusion(fusion) => {
                fusion.queries.iter_mut().for_each(|query| *query = std::mem::take(query).among(filters));
            }
            _ => {}
        }
    }

    /// How many `knn`s and fusions it holds, whose matches depend on all the documents of a search.
    pub(crate) fn rankings(&self) -> usize {
        let own = matches!(self.kind, Kind::Nearest(_) | Kind::Fusion(_));
        usize::from(own) + self.children().into_iter().map(Self::rankings).sum::<usize>()
    }

    /// How many queries in it would each get a copy of a prefilter.
    fn ranked_queries(&self) -> usize {
        let own = match &self.kind {
            Kind::Nearest(_) => 1,
            Kind::Fusion(fusion) => fusion.queries.len(),
            _ => 0,
        };
        own + self.children().into_iter().map(Self::ranked_queries).sum::<usize>()
    }
}

impl NearestQuery {
    /// Finds this many documents.
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// Looks only among the documents that match this and the filters before it, so that it still finds `k`.
    pub fn filter(mut self, filter: Query) -> Self {
        self.filters.push(filter);
        self
    }

    /// Leaves out vectors whose cosine or product is less than this, or whose distance is more.
    pub fn similarity(self, similarity: f64) -> Self {
        Self { floor: Some(Floor::Similarity(similarity)), ..self }
    }

    /// For a field of nested objects: gives each hit its objects, the nearest first.
    pub fn inner_hits(self, inner_hits: InnerHits) -> Self {
        Self { inner_hits: Some(inner_hits), has_all_objects: true, ..self }
    }

    /// The finished query.
    pub fn build(self) -> Query {
        Query::compound(Kind::Nearest(Box::new(self)))
    }

    pub(super) fn least_score(&self, kind: &VectorType) -> f32 {
        let score = |closeness| kind.metric.score(closeness, self.vector.len());
        match self.floor {
            None => 0.0,
            Some(Floor::Score(least)) => least,
            Some(Floor::Similarity(similarity)) => score(kind.metric.closeness_of_similarity(similarity)),
            Some(Floor::Distance(distance)) => score(kind.metric.closeness_of_distance(distance)),
        }
    }
}

/// OpenSearch's form is `{FIELD: {OPTIONS}}`.
pub(super) fn read(body: &Value, depth: usize) -> Result<Query> {
    match only_entry("knn", "field", body) {
        Ok((field, options)) if options.is_object() => {
            with_options("knn", options, |options| read_opensearch(field, options, depth))
        }
        _ => with_options("knn", body, |options| read_elasticsearch(options, depth)),
    }
}

fn read_elasticsearch(options: &mut Object, depth: usize) -> Result<Kind> {
    if options.get("query_vector_builder").is_some() {
        return Err(Error::unsupported("[knn] \"query_vector_builder\" is not supported")
            .with_hint("compute the embedding yourself, and give it as \"query_vector\""));
    }
    let field = options.required_string("field")?;
    let mut query = read_common(field, "query_vector", options, depth)?;
    query.floor = options.number("similarity")?.map(Floor::Similarity);
    // These tune an approximation, and the answer here is exact.
    options.positive("num_candidates")?;
    options.number("visit_percentage")?;
    options.read("rescore_vector", "an object", Value::as_object)?;
    let inner_hits = options.get("inner_hits").map(|asked| InnerHits::read(asked, depth)).transpose()?;
    Ok(inner_hits.into_iter().fold(query, NearestQuery::inner_hits).build().kind)
}

fn read_opensearch(field: &str, options: &mut Object, depth: usize) -> Result<Kind> {
    let mut query = read_common(field, "vector", options, depth)?;
    (query.k, query.floor) = match (query.k, options.number("max_distance")?, options.number("min_score")?) {
        (Some(k), None, None) => (Some(k), None),
        (None, Some(distance), None) => (Some(usize::MAX), Some(Floor::Distance(distance))),
        (None, None, Some(score)) => (Some(usize::MAX), Some(Floor::Score(score as f32))),
        _ => return Err(Error::syntax("[knn] needs one of \"k\", \"max_distance\" and \"min_score\"")),
    };
    query.has_all_objects = options.boolean("expand_nested_docs")?.unwrap_or(false);
    // An unmapped field matches nothing either way, and the other two tune an approximation.
    options.boolean("ignore_unmapped")?;
    options.read("method_parameters", "an object", Value::as_object)?;
    options.read("rescore", "an object or a boolean", |value| {
        (value.is_object() || value.is_boolean()).then_some(())
    })?;
    Ok(query.build().kind)
}

fn read_common(field: &str, key: &'static str, options: &mut Object, depth: usize) -> Result<NearestQuery> {
    let vector = options.required_as(key, read_vector)?;
    let k = options.positive("k")?;
    if k.is_some_and(|k| k > MOST_NEIGHBOURS) {
        return Err(Error::limit("[knn] \"k\" is past the limit of 10,000"));
    }
    let filters = queries(options.get("filter"), depth)?;
    Ok(NearestQuery { k, filters, ..Query::nearest(field, vector) })
}

fn read_vector(options: &mut Object, key: &'static str) -> Result<Option<Vec<f32>>> {
    options.read(key, "a list of at most 16,000 numbers", |value| {
        let numbers = value.as_array().filter(|numbers| numbers.len() <= MAX_DIMENSIONS as usize)?;
        numbers.iter().map(|number| Some(number.as_f64()? as f32)).collect()
    })
}
