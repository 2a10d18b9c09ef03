//! Fetches the documents that terms lookups name.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::fetch::scalars_in;
use crate::query::{Query, SearchRequest, TermsLookup};
use crate::snapshot::{Document, Snapshot};

impl SearchRequest {
    /// Fetches the values of its terms lookups. `get` is given an index, an id and a routing key.
    ///
    /// A lookup in an index that is being searched needs no such call.
    pub fn look_up_terms<E: From<Error>>(
        mut self,
        mut get: impl FnMut(&str, &str, Option<&str>) -> Result<Option<Document>, E>,
    ) -> Result<Self, E> {
        let mut values = |lookup: &TermsLookup| -> Result<_, E> {
            Ok(Some(terms_in(get(&lookup.index, &lookup.id, lookup.routing.as_deref())?, lookup)?))
        };
        let rescoring = self.rescores.iter_mut().map(|rescore| &mut rescore.query);
        for query in [&mut self.query].into_iter().chain(&mut self.post_filter).chain(rescoring) {
            query.fill_lookups(&mut values)?;
        }
        Ok(self)
    }
}

/// The query with the values of its lookups in these indexes.
pub(super) fn looked_up<'q>(query: &'q Query, snapshots: &[Snapshot]) -> Result<Cow<'q, Query>> {
    if !query.has_lookups() {
        return Ok(Cow::Borrowed(query));
    }
    let mut query = query.clone();
    query.fill_lookups(&mut |lookup| {
        let named = snapshots.iter().find(|snapshot| snapshot.name() == lookup.index);
        named
            .map(|snapshot| terms_in(snapshot.get(&lookup.id, lookup.routing.as_deref())?, lookup))
            .transpose()
    })?;
    Ok(Cow::Owned(query))
}

fn terms_in(document: Option<Document>, lookup: &TermsLookup) -> Result<Vec<String>> {
    document.map_or(Ok(Vec::new()), |document| scalars_in(&document.source, &lookup.path))
}
