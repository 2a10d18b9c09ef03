//! Fetches the values of terms lookups, from the documents that they name or match.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::exec::Deadline;
use crate::fetch::scalars_in;
use crate::query::{LookedUp, Query, SearchRequest, TermsLookup};
use crate::snapshot::{Document, Snapshot};

/// As many as a `terms` query takes.
const MOST_VALUES: usize = 65_536;

/// The limits of the request that a lookup is part of.
#[derive(Clone, Copy)]
pub(super) struct LookupBounds<'a> {
    request: &'a SearchRequest,
    deadline: Deadline<'a>,
}

impl<'a> LookupBounds<'a> {
    pub fn of(request: &'a SearchRequest, deadline: Deadline<'a>) -> Self {
        Self { request, deadline }
    }
}

impl SearchRequest {
    /// Fetches the values of its terms lookups by id. `get` is given an index, an id and a routing key.
    ///
    /// A lookup in an index that is being searched needs no such call.
    pub fn look_up_terms<E: From<Error>>(
        self,
        mut get: impl FnMut(&str, &str, Option<&str>) -> Result<Option<Document>, E>,
    ) -> Result<Self, E> {
        self.with_lookups(|lookup| match &lookup.documents {
            LookedUp::Id(id) => {
                Ok(Some(terms_in(get(&lookup.index, id, lookup.routing.as_deref())?, lookup)?))
            }
            LookedUp::Matches(_) => Ok(None),
        })
    }

    /// [`Self::look_up_terms`], for the lookups by `query`. `open` gives what an index or an alias shows.
    pub fn look_up_terms_by_query<E: From<Error>>(
        mut self,
        mut open: impl FnMut(&str) -> Result<Vec<Snapshot>, E>,
    ) -> Result<Self, E> {
        if !self.queries_mut().into_iter().any(|query| query.has_lookups()) {
            return Ok(self);
        }
        let limits = self.inner_search(Query::default());
        let deadline = Deadline::starting_now(limits.timeout, limits.supervision.as_ref());
        let bounds = LookupBounds::of(&limits, deadline);
        self.with_lookups(|lookup| match &lookup.documents {
            LookedUp::Id(_) => Ok(None),
            LookedUp::Matches(query) => {
                Ok(Some(terms_of_matches(&open(&lookup.index)?, query, lookup, bounds)?))
            }
        })
    }

    /// With the values of its lookups in these indexes.
    pub(super) fn looked_up_in(self, snapshots: &[Snapshot], bounds: LookupBounds) -> Result<Self> {
        self.with_lookups(|lookup| terms_among(snapshots, lookup, bounds))
    }

    /// Another search under the same time limit and supervisor.
    fn inner_search(&self, query: Query) -> Self {
        let mut inner = Self::new(query);
        (inner.timeout, inner.supervision) = (self.timeout, self.supervision.clone());
        inner
    }

    fn with_lookups<E>(
        mut self,
        mut values: impl FnMut(&TermsLookup) -> Result<Option<Vec<String>>, E>,
    ) -> Result<Self, E> {
        for query in self.queries_mut() {
            query.fill_lookups(&mut values)?;
        }
        Ok(self)
    }
}

/// The query with the values of its lookups in these indexes.
pub(super) fn looked_up<'q>(
    query: &'q Query,
    snapshots: &[Snapshot],
    bounds: LookupBounds,
) -> Result<Cow<'q, Query>> {
    if !query.has_lookups() {
        return Ok(Cow::Borrowed(query));
    }
    let mut query = query.clone();
    query.fill_lookups(&mut |lookup| terms_among(snapshots, lookup, bounds))?;
    Ok(Cow::Owned(query))
}

/// `None` if the lookup is in another index.
fn terms_among(
    snapshots: &[Snapshot],
    lookup: &TermsLookup,
    bounds: LookupBounds,
) -> Result<Option<Vec<String>>> {
    let named = snapshots.iter().find(|snapshot| snapshot.name() == lookup.index);
    let terms = named.map(|snapshot| match &lookup.documents {
        LookedUp::Id(id) => terms_in(snapshot.get(id, lookup.routing.as_deref())?, lookup),
        LookedUp::Matches(query) => terms_of_matches(std::slice::from_ref(snapshot), query, lookup, bounds),
    });
    terms.transpose()
}

fn terms_in(document: Option<Document>, lookup: &TermsLookup) -> Result<Vec<String>> {
    document.map_or(Ok(Vec::new()), |document| scalars_in(&document.source, &lookup.path))
}

fn terms_of_matches(
    snapshots: &[Snapshot],
    query: &Query,
    lookup: &TermsLookup,
    bounds: LookupBounds,
) -> Result<Vec<String>> {
    let mut request = bounds.request.inner_search(query.clone());
    request.routing.extend(lookup.routing.clone());
    let mut terms = BTreeSet::new();
    for snapshot in snapshots {
        bounds.deadline.check()?;
        for document in snapshot.export(&request)? {
            bounds.deadline.check()?;
            terms.extend(terms_in(Some(document?.shown(snapshot.definition())?), lookup)?);
            if terms.len() > MOST_VALUES {
                return Err(Error::limit("[terms] the lookup finds more values than the limit of 65,536")
                    .past("max_terms_count"));
            }
        }
    }
    Ok(terms.into_iter().collect())
}
