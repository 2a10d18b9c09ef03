//! A `terms` query whose values are in a document. They are fetched before the query is resolved.

use serde_json::Value;

use super::options::required_scalar;
use super::tree::{Kind, Query, Test};
use crate::error::{Error, Result};
use crate::json::{Object, brief};

#[derive(Clone, Debug)]
pub(crate) struct TermsLookup {
    field: String,
    pub index: String,
    pub id: String,
    pub routing: Option<String>,
    pub path: String,
}

impl TermsLookup {
    pub(super) fn read(field: &str, value: &Value) -> Result<Self> {
        let mut options = Object::new("terms", value)?;
        if options.get("query").is_some() {
            return Err(Error::unsupported("[terms] a lookup by \"query\" is not supported"));
        }
        let this = Self {
            field: field.into(),
            index: options.required_string("index")?.into(),
            id: required_scalar("id", options.required("id")?)?,
            routing: options.scalar("routing")?,
            path: options.required_string("path")?.into(),
        };
        // A stored field is read from `_source` too.
        options.boolean("store")?;
        options.finish(&[]).map(|()| this)
    }

    pub(super) fn is_out_of_reach(&self) -> Error {
        Error::unsupported(format!(
            "[terms] a lookup in the index {:?} is not supported here",
            brief(&self.index)
        ))
        .with_hint("use it in the query, the post_filter or a rescore of a search")
    }
}

impl Query {
    pub(crate) fn has_lookups(&self) -> bool {
        matches!(self.kind, Kind::Lookup(_)) || self.children().into_iter().any(Self::has_lookups)
    }

    /// Turns each lookup for which `values` has an answer into a list of terms.
    pub(crate) fn fill_lookups<E>(
        &mut self,
        values: &mut impl FnMut(&TermsLookup) -> Result<Option<Vec<String>>, E>,
    ) -> Result<(), E> {
        if let Kind::Lookup(lookup) = &self.kind
            && let Some(terms) = values(lookup)?
        {
            self.kind = Kind::Field { field: lookup.field.clone(), test: Test::Terms(terms) };
        }
        self.children_mut().into_iter().try_for_each(|child| child.fill_lookups(values))
    }

    fn children(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Bool(all) => {
                [&all.must, &all.filter, &all.should, &all.must_not].into_iter().flatten().collect()
            }
            Kind::DisMax { queries, .. } => queries.iter().collect(),
            Kind::Constant(inner) | Kind::Named(_, inner) => vec![inner],
            Kind::Nested(nested) => vec![&nested.query],
            Kind::Ranking(ranking) => ranking.queries(),
            Kind::Nearest(nearest) => nearest.filters.iter().collect(),
            Kind::Fusion(fusion) => fusion.queries.iter().collect(),
            _ => Vec::new(),
        }
    }

    fn children_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.kind {
            Kind::Bool(all) => [&mut all.must, &mut all.filter, &mut all.should, &mut all.must_not]
                .into_iter()
                .flatten()
                .collect(),
            Kind::DisMax { queries, .. } => queries.iter_mut().collect(),
            Kind::Constant(inner) | Kind::Named(_, inner) => vec![inner],
            Kind::Nested(nested) => vec![&mut nested.query],
            Kind::Ranking(ranking) => ranking.queries_mut(),
            Kind::Nearest(nearest) => nearest.filters.iter_mut().collect(),
            Kind::Fusion(fusion) => fusion.queries.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}
