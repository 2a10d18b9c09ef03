//! Resolves `knn` and rank fusion, whose hits the search finds before it plans.

use std::mem::{replace, take};
use std::sync::Arc;

use super::Resolver;
use super::fields::Queried;
use crate::error::{Error, ErrorKind, Result};
use crate::mapping::{Field, VectorType};
use crate::query::deferred::DeferredQuery;
use crate::query::fusion::{Fusion, RankFusion};
use crate::query::nearest::{Nearest, NearestQuery};
use crate::query::nested::{NestedQuery, ScoreMode};
use crate::query::node::{Bool, Node};
use crate::query::tree::{Kind, Query};

#[derive(Default)]
struct Prefilters {
    of_documents: Vec<Query>,
    of_objects: Vec<Query>,
}

impl Resolver<'_> {
    pub(super) fn nearest(&mut self, query: &NearestQuery) -> Result<Node> {
        let level =
            self.definition.field(&query.field).map(|field| &self.definition.levels()[field.level.index()]);
        if let Some(level) = level.filter(|level| level.path.len() > self.level.len()) {
            let inner = NearestQuery { inner_hits: None, ..query.clone() }.build();
            let nested = Query::nested(&*level.path, inner).score_mode(ScoreMode::Max);
            return self.nested(&NestedQuery { inner_hits: query.inner_hits.clone(), ..nested });
        }
        let field = match self.target(&query.field)? {
            Some(Queried::Field(field)) if level.is_some_and(|level| *level.path == *self.level) => field,
            _ => return Ok(Node::None),
        };
        if query.inner_hits.is_some() {
            return Err(Error::argument(
                "[knn] \"inner_hits\" are for a nested field, outside its \"nested\" query",
            ));
        }
        let kind = *searchable(field)?;
        kind.check(&query.vector).map_err(|error| {
            error.within(format_args!("[knn] {field}")).with_kind(ErrorKind::InvalidArgument)
        })?;
        let mut filters = Prefilters::default();
        query.filters.iter().try_for_each(|filter| self.sort_out(filter, &mut filters))?;
        let nearest = Nearest {
            origin: query.origin.clone(),
            field: field.name.clone(),
            kind,
            level: self.level.clone(),
            vector: query.vector.clone(),
            k: query.k,
            least_score: query.least_score(&kind),
            filter: self.prefilter(&filters.of_documents, String::new())?,
            object_filter: self.prefilter(&filters.of_objects, self.level.clone())?,
            has_all_objects: query.has_all_objects,
        };
        let node = self.postponed(Arc::new(DeferredQuery::Nearest(nearest)));
        self.leaf(node)
    }

    /// The conditions that a `bool` requires are taken one by one, since each may be of another level.
    fn sort_out(&self, filter: &Query, out: &mut Prefilters) -> Result<()> {
        if !self.level.is_empty() && filter.rankings() > 0 {
            return Err(Error::unsupported(
                "[knn] on a nested field, a filter with a \"knn\" is not supported",
            ));
        }
        let is_at = |level| filter.absent_fields(self.definition, level).1.is_empty();
        match &filter.kind {
            _ if self.level.is_empty() || is_at("") => out.of_documents.push(filter.clone()),
            _ if is_at(&self.level) => out.of_objects.push(filter.clone()),
            Kind::Bool(all)
                if all.should.is_empty() && all.must.len() + all.filter.len() + all.must_not.len() > 1 =>
            {
                let negated = all.must_not.iter().map(|query| Query::bool().must_not(query.clone()).build());
                let mut parts = all.must.iter().chain(&all.filter).cloned().chain(negated);
                parts.try_for_each(|part| self.sort_out(&part, out))?;
            }
            _ => {
                return Err(Error::unsupported(
                    "[knn] a filter mixes the fields of documents and of nested objects",
                )
                .with_hint("give \"filter\" a list, with one query for each"));
            }
        }
        Ok(())
    }

    fn prefilter(&mut self, filters: &[Query], level: String) -> Result<Node> {
        let is_elsewhere = level != self.level;
        let (outer_level, wanted) = (replace(&mut self.level, level), take(&mut self.inner_searches));
        // A name from another level cannot be tested on the hits of this one.
        let names = is_elsewhere.then(|| take(&mut self.named));
        let filter = self.queries(filters)?;
        (self.level, self.inner_searches) = (outer_level, wanted);
        if let Some(names) = names {
            self.named = names;
        }
        Ok(Node::Bool(Bool { filter, must: vec![Node::All], ..Bool::default() }).simplified())
    }

    pub(super) fn fusion(&mut self, fusion: &RankFusion) -> Result<Node> {
        if !self.level.is_empty() {
            return Err(Error::unsupported("rank fusion is not supported among nested objects"));
        }
        let rankings: Vec<_> = self.queries(&fusion.queries)?.into_iter().map(Node::simplified).collect();
        // They say what matches and what is highlighted, and add nothing to a score.
        let any = Node::Bool(Bool { should: rankings.clone(), minimum_should_match: 1, ..Bool::default() });
        let (origin, window, constant) = (fusion.origin.clone(), fusion.window, fusion.constant);
        let ranked =
            self.postponed(Arc::new(DeferredQuery::Fusion(Fusion { origin, rankings, window, constant })));
        Ok(Node::Bool(Bool { filter: vec![any], should: vec![ranked], ..Bool::default() }))
    }
}

fn searchable(field: &Field) -> Result<&VectorType> {
    match field.vectors() {
        Some(kind) if kind.is_searchable => Ok(kind),
        Some(_) => Err(Error::argument(format!("[knn] the {field} has \"index\": false"))
            .with_hint("score it with \"script_score\", or reindex it without that option")),
        None => Err(Error::argument(format!("[knn] the {field} holds no vectors"))
            .with_hint("map it as \"dense_vector\": an array of numbers is not taken for one by itself")),
    }
}
