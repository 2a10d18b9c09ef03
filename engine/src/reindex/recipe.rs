//! What a reindex's options mean for one index: the new definition, the path, and each document's place.

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

use super::options::{ReindexOptions, Routing};
use super::undo;
use crate::analysis::ANALYZER_VERSION;
use crate::error::{Error, Result};
use crate::mapping::{Definition, DocumentParser, Finding, source_key};
use crate::merge::Selection;
use crate::query::SearchRequest;
use crate::search;
use crate::segment::StoredDocument;
use crate::snapshot::Snapshot;
use crate::storage::Dir;

/// A segment's table of contents and the ends of its blocks, and its last page.
const BYTES_PER_SHARD: u64 = 16 << 10;

impl ReindexOptions {
    pub(super) fn definition(&self, old: &Definition) -> Result<Definition> {
        let definition = self.body.as_deref().map_or_else(|| Ok(old.clone()), |body| old.overlaid(body))?;
        let definition =
            self.shards.map_or_else(|| Ok(definition.clone()), |shards| definition.with_shards(shards))?;
        if self.routing == Routing::Dropped { definition.without_required_routing() } else { Ok(definition) }
    }

    /// Whether the postings cannot simply be moved.
    pub(super) fn needs_source(&self, source: &Snapshot) -> Result<bool> {
        let (layout, new) = (&source.manifest().layout, self.definition(source.definition())?);
        Ok(self.routing != Routing::Kept
            || layout.has_late_fields
            || layout.analyzer_version != ANALYZER_VERSION
            || !new.indexes_like(&layout.definition)
            || (new.router().is_required() && !layout.definition.router().is_required()))
    }

    /// The same for two runs if one may continue the other.
    pub(super) fn fingerprint(&self, source: &Snapshot) -> u64 {
        let Self { shards, body, routing, query, .. } = self;
        let (layout, to) =
            (source.manifest().layout.number, self.to.as_ref().and_then(|to| std::path::absolute(to).ok()));
        xxh3_64(format!("{:?}", (source.uuid(), layout, shards, to, body, routing, query)).as_bytes())
    }

    /// Refuses a reindex in place that would lose documents which nobody has plainly given up.
    pub(super) fn check_losses(&self, source: &Snapshot) -> Result<()> {
        if self.to.is_some() {
            return Ok(());
        }
        if let Some(query) = self.query.clone().filter(|_| !self.is_loose) {
            let diagnosis = source.diagnose(&SearchRequest::new(query))?;
            diagnosis.refuse_any().map_err(|error| error.within("nothing was changed"))?;
        }
        undo::check_replaceable(source)
    }

    /// The directory of the index that gets the result.
    pub(super) fn home(&self, source: &Dir) -> Dir {
        self.to.as_ref().map_or_else(|| source.clone(), |to| source.at(to))
    }

    pub(super) fn select(&self, source: &Snapshot) -> Result<Vec<Selection>> {
        search::select(source, &self.query.clone().map_or_else(SearchRequest::default, SearchRequest::new))
    }

    /// A document's new routing key. An error rejects it.
    pub(super) fn route<'a>(
        &self,
        document: &StoredDocument<'a>,
        new: &Definition,
    ) -> Result<Option<Cow<'a, str>>> {
        let routing = match &self.routing {
            Routing::Kept => document.routing.map(Cow::Borrowed),
            Routing::Dropped => None,
            Routing::Field(field) => {
                let key = source_key(document.source, field)?.filter(|key| !key.is_empty());
                Some(key.ok_or_else(|| {
                    Error::document(format!("it has no value in the routing field {field:?}"))
                })?)
            }
        };
        new.router().check_key(document.id, routing.as_deref()).map(|()| routing)
    }
}

/// The findings about the fields whose type has changed. The others were told of when they were loaded.
pub(super) fn new_findings(parser: &DocumentParser, old: &Definition, new: &Definition) -> Vec<Finding> {
    let mut findings = parser.findings(new);
    findings.retain(|finding| old.field_type(&finding.field) != new.field_type(&finding.field));
    findings
}

/// The bytes that the selected documents take now.
pub(super) fn selected_bytes(selection: &Selection) -> Result<u64> {
    let view = &selection.view;
    Ok((u128::from(view.loose_bytes()) * selection.iter()?.count() as u128 / u128::from(view.docs())) as u64)
}

/// More shards repeat more terms, so a tenth is added.
pub(super) fn bytes_needed(selected_bytes: u64, new: &Definition) -> u64 {
    selected_bytes + selected_bytes / 10 + BYTES_PER_SHARD * u64::from(new.router().shards())
}

pub(super) fn free_bytes(home: &Dir) -> Result<u64> {
    let dir = home.path().ancestors().map(|path| home.at(path)).find(Dir::exists);
    dir.unwrap_or_else(|| home.at(".".as_ref())).free_bytes()
}
