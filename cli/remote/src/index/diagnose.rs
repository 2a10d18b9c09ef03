//! The engine's doubts about a query, held against a cluster's mapping.

use shardwell::{Definition, Diagnosis, SearchRequest};

use super::RemoteIndex;
use crate::definition::Import;
use crate::error::Result;
use crate::search::Search;

/// What may mislead in a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Review {
    /// The doubts.
    pub diagnosis: Diagnosis,
    /// False if the mapping has parts that shardwell lacks, so that even a grave doubt may be unfounded.
    pub is_certain: bool,
}

impl RemoteIndex {
    /// Reviews a search before it is sent, and refuses one that cannot be.
    ///
    /// The cluster has the last word: a query that shardwell cannot read is not reviewed, and a mapping that this
    /// user may not see counts as empty.
    pub fn review(&self, search: &Search) -> Result<Option<Review>> {
        search.for_cluster()?;
        if !search.has_query() && !search.has_aggregations() {
            return Ok(None);
        }
        let Ok(request) = search.to_request() else { return Ok(None) };
        let unknown = |_| Import { definition: Definition::default(), gaps: Vec::new() };
        let Import { definition, gaps } = self.imported_mapping().unwrap_or_else(unknown);
        let diagnosis = self.diagnose_with(&definition, &request).ok();
        Ok(diagnosis.map(|diagnosis| Review { diagnosis, is_certain: gaps.is_empty() }))
    }

    /// As [`Self::review`], where a mapping that cannot be read is an error.
    pub(super) fn diagnose(&self, request: &SearchRequest) -> Result<Diagnosis> {
        self.diagnose_with(&self.imported_mapping()?.definition, request)
    }

    fn imported_mapping(&self) -> Result<Import> {
        let mut blueprint = self.existing()?;
        // What is stored has no bearing on what a query means.
        blueprint.mappings.remove("_source");
        Import::of(&blueprint)
    }

    /// The cluster may have fields of types that `definition` cannot hold.
    fn diagnose_with(&self, definition: &Definition, request: &SearchRequest) -> Result<Diagnosis> {
        let mut diagnosis = request.diagnose(self.name(), definition)?;
        if diagnosis.doubts().iter().any(|doubt| doubt.unmapped_field().is_some()) {
            let fields = self.field_names()?;
            let is_mapped_there = |name: &str| fields.iter().any(|field| field == name);
            diagnosis.retain(|doubt| !doubt.unmapped_field().is_some_and(is_mapped_there));
        }
        Ok(diagnosis)
    }
}
