//! Fetches the values of terms lookups, from the documents that they name or match.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::exec::Deadline;
use crate::fetch::scalars_in;
use crate::query::{LookedUp, Query, SearchRequest, TermsLookup};
use crate::snapshot::{Document, Snapshot};

/// As many as a `terms` query takes.
const MOST_VALUES: usize = 65_536;

/// The time that the lookups of one request share.
#[derive(Clone, Copy)]
pub(super) struct LookupTime {
    limit: Option<Duration>,
    deadline: Deadline,
}

impl LookupTime {
    pub fn of(request: &SearchRequest) -> Self {
        Self { limit: request.timeout, deadline: Deadline::after(request.timeout) }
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
        self,
        mut open: impl FnMut(&str) -> Result<Vec<Snapshot>, E>,
    ) -> Result<Self, E> {
        let time = LookupTime::of(&self);
        self.with_lookups(|lookup| match &lookup.documents {
            LookedUp::Id(_) => Ok(None),
            LookedUp::Matches(query) => {
                Ok(Some(terms_of_matches(&open(&lookup.index)?, query, lookup, time)?))
            }
        })
    }

    /// With the values of its lookups in these indexes.
    pub(super) fn looked_up_in(self, snapshots: &[Snapshot]) -> Result<Self> {
        let time = LookupTime::of(&self);
        self.with_lookups(|lookup| terms_among(snapshots, lookup, time))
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
    time: LookupTime,
) -> Result<Cow<'q, Query>> {
    if !query.has_lookups() {
        return Ok(Cow::Borrowed(query));
    }
    let mut query = query.clone();
    query.fill_lookups(&mut |lookup| terms_among(snapshots, lookup, time))?;
    Ok(Cow::Owned(query))
}

/// `None` if the lookup is in another index.
fn terms_among(
    snapshots: &[Snapshot],
    lookup: &TermsLookup,
    time: LookupTime,
) -> Result<Option<Vec<String>>> {
    let named = snapshots.iter().find(|snapshot| snapshot.name() == lookup.index);
    let terms = named.map(|snapshot| match &lookup.documents {
        LookedUp::Id(id) => terms_in(snapshot.get(id, lookup.routing.as_deref())?, lookup),
        LookedUp::Matches(query) => terms_of_matches(std::slice::from_ref(snapshot), query, lookup, time),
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
    time: LookupTime,
) -> Result<Vec<String>> {
    let mut request = SearchRequest::new(query.clone());
    (request.timeout, request.routing) = (time.limit, lookup.routing.iter().cloned().collect());
    let mut terms = BTreeSet::new();
    for snapshot in snapshots {
        time.deadline.check()?;
        for document in snapshot.export(&request)? {
            time.deadline.check()?;
            terms.extend(terms_in(Some(document?.shown(snapshot.definition())?), lookup)?);
            if terms.len() > MOST_VALUES {
                return Err(Error::limit("[terms] the lookup finds more values than the limit of 65,536")
                    .past("max_terms_count"));
            }
        }
    }
    Ok(terms.into_iter().collect())
}
