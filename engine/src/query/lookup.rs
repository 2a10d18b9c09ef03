//! A `terms` query whose values are in documents. They are fetched before the query is resolved.

use serde_json::Value;

use super::options::required_scalar;
use super::parse;
use super::tree::{Kind, Query, Test};
use crate::error::{Error, Result};
use crate::json::{Object, brief};

#[derive(Clone, Debug)]
pub(crate) struct TermsLookup {
    field: String,
    pub index: String,
    pub documents: LookedUp,
    pub routing: Option<String>,
    pub path: String,
    is_bitmap: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum LookedUp {
    Id(String),
    Matches(Query),
}

impl TermsLookup {
    pub(super) fn read(field: &str, value: &Value, is_bitmap: bool) -> Result<Self> {
        let mut options = Object::new("terms", value)?;
        let documents = match (options.get("query"), options.get("id")) {
            (Some(query), None) => match parse::query(query, 1)? {
                query if query.has_lookups() => {
                    return Err(Error::unsupported(
                        "[terms] a lookup in the query of another is not supported",
                    ));
                }
                query => LookedUp::Matches(query),
            },
            (Some(_), Some(_)) => {
                return Err(Error::argument("[terms] a lookup takes \"id\" or \"query\", not both"));
            }
            (None, _) => LookedUp::Id(required_scalar("id", options.required("id")?)?),
        };
        let this = Self {
            field: field.into(),
            index: options.required_string("index")?.into(),
            documents,
            is_bitmap,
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
        .with_hint("use it in the query, the post_filter, a rescore or an aggregation of a search")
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
            self.kind = match lookup.is_bitmap {
                true => Kind::Bitmap { field: lookup.field.clone(), bitmaps: terms.into() },
                false => Kind::Field { field: lookup.field.clone(), test: Test::Terms(terms) },
            };
        }
        self.children_mut().into_iter().try_for_each(|child| child.fill_lookups(values))
    }
}
