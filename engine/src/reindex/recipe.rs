//! What a reindex's options mean for one index: the new definition, the path, and each document's place.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::options::{Progress, ReindexOptions, Routing};
use super::undo;
use super::union::union;
use crate::analysis::ANALYZER_VERSION;
use crate::error::{Error, Result};
use crate::mapping::{Definition, Finding, source_key};
use crate::merge::Selection;
use crate::query::SearchRequest;
use crate::search;
use crate::segment::StoredDocument;
use crate::snapshot::{Document, Snapshot};
use crate::storage::Dir;

/// A segment's table of contents and the ends of its blocks, and its last page.
const BYTES_PER_SHARD: u64 = 16 << 10;

impl ReindexOptions {
    pub(super) fn definition(&self, old: &Definition) -> Result<Definition> {
        self.definition_of(&[old])
    }

    /// The definition for the documents of some indexes together.
    pub(super) fn definition_of(&self, olds: &[&Definition]) -> Result<Definition> {
        if !self.fields.is_empty() {
            self.fields.check(&olds.iter().map(|old| old.mappings()).collect::<Vec<_>>())?;
        }
        let changed = |old: &&Definition| {
            self.fields.definition(old)?.overlaid(self.body.as_deref().unwrap_or_default())
        };
        let definition = union(olds.iter().map(changed).collect::<Result<_>>()?)?;
        let definition =
            self.shards.map_or_else(|| Ok(definition.clone()), |shards| definition.with_shards(shards))?;
        if self.routing == Routing::Dropped { definition.without_required_routing() } else { Ok(definition) }
    }

    /// Whether the postings cannot simply be moved.
    pub(super) fn needs_source(&self, source: &Snapshot) -> Result<bool> {
        let (layout, new) = (&source.manifest().layout, self.definition(source.definition())?);
        Ok(self.routing != Routing::Kept
            || !self.fields.is_empty()
            || layout.has_late_fields
            || layout.analyzer_version != ANALYZER_VERSION
            || !new.indexes_like(&layout.definition)
            || (new.router().is_required() && !layout.definition.router().is_required()))
    }

    /// The same for two runs if one may continue the other.
    ///
    /// A checkpoint stores it, so the text that is hashed is part of the format. Changes of fields and a query have no
    /// spelling but that of `Debug`: if a release changes it, such a reindex starts again.
    pub(super) fn fingerprint(&self, source: &Snapshot) -> u64 {
        let quoted = |text: &str| Value::from(text).to_string();
        let optional = |part: Option<String>| part.map_or("None".into(), |part| format!("Some({part})"));
        let parts = [
            quoted(source.uuid()),
            source.manifest().layout.number.to_string(),
            optional(self.shards.map(|shards| shards.to_string())),
            optional(self.absolute_target().map(|to| quoted(&to.to_string_lossy()))),
            optional(self.body.as_deref().map(quoted)),
            match self.fields.is_empty() {
                true => "FieldChanges { renamed: [], dropped: [], retyped: [] }".into(),
                false => format!("{:?}", self.fields),
            },
            match &self.routing {
                Routing::Kept => "Kept".into(),
                Routing::Dropped => "Dropped".into(),
                Routing::Field(field) => format!("Field({})", quoted(field)),
            },
            optional(self.query.as_ref().map(|query| format!("{query:?}"))),
        ];
        xxh3_64(format!("({})", parts.join(", ")).as_bytes())
    }

    /// The path of a new index, as a run in another working directory would find it.
    pub(super) fn absolute_target(&self) -> Option<PathBuf> {
        self.to.as_ref().map(|to| std::path::absolute(to).unwrap_or_else(|_| to.clone()))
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

    /// A document's new routing key and source. An error rejects it.
    pub(super) fn refit<'a>(&self, document: &StoredDocument<'a>, new: &Definition) -> Result<Refitted<'a>> {
        let source = self.fields.apply(document.source)?;
        let routing = match &self.routing {
            Routing::Kept => document.routing.map(Cow::Borrowed),
            Routing::Dropped => None,
            Routing::Field(field) => {
                let key = source_key(&source, field)?.filter(|key| !key.is_empty());
                let missing = || Error::document(format!("it has no value in the routing field {field:?}"));
                Some(key.ok_or_else(missing)?.into_owned().into())
            }
        };
        new.router().check_key(document.id, routing.as_deref())?;
        Ok(Refitted { original: *document, routing, source })
    }

    /// Reports a document that does not fit, or stops the reindex for it.
    pub(super) fn reject(&self, document: &StoredDocument, error: Error) -> Result<Progress> {
        if self.skips_rejected {
            return Ok(Progress::Rejected { document: Document::new(document), error });
        }
        Err(error.within(format_args!("document {:?} does not fit the new index", document.id)).with_hint(
            "nothing was switched; correct the document or the options, or leave such documents out with --rejects FILE",
        ))
    }
}

/// A document as the new index gets it.
pub(super) struct Refitted<'a> {
    original: StoredDocument<'a>,
    routing: Option<Cow<'a, str>>,
    source: Cow<'a, str>,
}

impl Refitted<'_> {
    pub fn document(&self) -> StoredDocument<'_> {
        StoredDocument { routing: self.routing.as_deref(), source: &self.source, ..self.original }
    }
}

/// The findings about the fields whose type has changed. The others were told of when they were loaded.
pub(super) fn new_findings(mut findings: Vec<Finding>, old: &Definition, new: &Definition) -> Vec<Finding> {
    findings.retain(|finding| old.field_type(&finding.field) != new.field_type(&finding.field));
    findings
}

pub(super) fn selected_docs(selections: &[Selection]) -> Result<u64> {
    selections.iter().map(|selection| Ok(selection.iter()?.count() as u64)).sum()
}

/// The bytes that the selected documents take now.
pub(super) fn selected_bytes(selections: &[Selection]) -> Result<u64> {
    let share = |selection: &Selection| {
        let (view, docs) = (&selection.view, selection.iter()?.count());
        Ok((u128::from(view.loose_bytes()) * docs as u128 / u128::from(view.docs())) as u64)
    };
    selections.iter().map(share).sum()
}

/// More shards repeat more terms, so a tenth is added.
pub(super) fn bytes_needed(selected_bytes: u64, new: &Definition) -> u64 {
    selected_bytes + selected_bytes / 10 + BYTES_PER_SHARD * u64::from(new.router().shards())
}

pub(super) fn free_bytes(home: &Dir) -> Result<u64> {
    let dir = home.path().ancestors().map(|path| home.at(path)).find(Dir::exists);
    dir.unwrap_or_else(|| home.at(".".as_ref())).free_bytes()
}
