//! What a reindex's options mean for one index: the new definition, the path, and each document's place.

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

use super::options::{ReindexOptions, ReindexPlan, Routing};
use crate::analysis::ANALYZER_VERSION;
use crate::error::{Error, Result};
use crate::manifest;
use crate::mapping::{Definition, DocumentParser, Values, source_key};
use crate::merge::{InOrder, Selection};
use crate::query::SearchRequest;
use crate::search;
use crate::segment::StoredDocument;
use crate::snapshot::Snapshot;
use crate::stats::{self, ShardStats};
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

/// The bytes that the selected documents take now.
pub(super) fn selected_bytes(selection: &Selection) -> Result<u64> {
    let view = &selection.view;
    Ok((u128::from(view.bytes()) * selection.iter()?.count() as u128 / u128::from(view.docs())) as u64)
}

/// More shards repeat more terms, so a tenth is added.
pub(super) fn bytes_needed(selected_bytes: u64, new: &Definition) -> u64 {
    selected_bytes + selected_bytes / 10 + BYTES_PER_SHARD * u64::from(new.router().shards())
}

pub(super) fn free_bytes(home: &Dir) -> Result<u64> {
    let dir = home.path().ancestors().map(|path| home.at(path)).find(Dir::exists);
    dir.unwrap_or_else(|| home.at(".".as_ref())).free_bytes()
}

/// Places every document as a reindex would, and writes nothing.
pub(crate) fn plan(source: &Snapshot, options: &ReindexOptions) -> Result<ReindexPlan> {
    let (home, from_source) = (options.home(source.dir()), options.needs_source(source)?);
    options.to.iter().try_for_each(|_| manifest::check_vacant(&home))?;
    let (mut new, selections) = (options.definition(source.definition())?, options.select(source)?);
    let mut shards: Vec<_> =
        (0..new.router().shards()).map(|shard| ShardStats { shard, ..ShardStats::default() }).collect();
    let (mut documents, mut parser, mut moved_docs, mut rejected) =
        (InOrder::new(&selections)?, DocumentParser::default(), 0, 0);
    while let Some((input, doc)) = documents.next_place()? {
        let (view, reader) = (&selections[input].view, documents.reader(input));
        let shard = if from_source {
            let document = reader.get(doc)?;
            options.route(&document, &new).ok().and_then(|routing| {
                new = parser
                    .parse(&new, document.source, &mut Values::default())
                    .ok()?
                    .unwrap_or_else(|| new.clone());
                Some(new.router().shard(document.id, routing.as_deref()))
            })
        } else {
            reader.key(doc).map(|(id, routing)| Some(new.router().shard(id, routing)))?
        };
        rejected += u64::from(shard.is_none());
        if let Some(stats) = shard.map(|shard| &mut shards[shard as usize]) {
            (stats.docs, stats.segments) = (stats.docs + 1, 1);
            stats.bytes += view.bytes() / u64::from(view.docs());
            moved_docs += u64::from(stats.shard != view.shard);
        }
    }
    Ok(ReindexPlan {
        docs: shards.iter().map(|shard| shard.docs).sum(),
        moved_docs,
        rejected,
        skew: stats::skew(&shards),
        bytes_needed: bytes_needed(shards.iter().map(|shard| shard.bytes).sum(), &new),
        bytes_free: free_bytes(&home)?,
        shards,
        from_source,
    })
}
