//! A dry run: places every document as a reindex would, and writes nothing.

use super::options::{ReindexOptions, ReindexPlan, Routing};
use super::recipe::{bytes_needed, free_bytes, new_findings};
use super::union::check_disjoint;
use crate::error::{Error, Result};
use crate::manifest;
use crate::mapping::DocumentCheck;
use crate::merge::InOrder;
use crate::numbering::SeqNo;
use crate::routing::ShardId;
use crate::segment::StoredDocument;
use crate::snapshot::Snapshot;
use crate::stats::{self, ShardStats};

const REJECTIONS_NAMED: usize = 10;

pub(crate) fn plan(sources: &[Snapshot], options: &ReindexOptions) -> Result<ReindexPlan> {
    let first = sources.first().ok_or_else(|| Error::argument("a reindex needs a source"))?;
    options.check_losses(first)?;
    let home = options.home(first.dir());
    options.to.iter().try_for_each(|_| manifest::check_vacant(&home))?;
    let definition = options.definition_of(&sources.iter().map(Snapshot::definition).collect::<Vec<_>>())?;
    if sources.len() > 1 {
        check_disjoint(sources, options, &definition, &[])?;
    }
    let mut trial = Trial {
        options,
        from_source: sources.len() > 1 || options.needs_source(first)?,
        shards: (0..definition.router().shards())
            .map(|shard| ShardStats { shard, ..ShardStats::default() })
            .collect(),
        check: DocumentCheck::new(definition),
        moved_docs: 0,
        rejected: Vec::new(),
        rejections: Vec::new(),
    };
    sources.iter().try_for_each(|source| trial.place_all(source))?;

    let Trial { from_source, check, shards, moved_docs, rejected, rejections, .. } = trial;
    if sources.len() == 1 && options.routing != Routing::Kept {
        check_disjoint(sources, options, check.definition(), &rejected)?;
    }
    let rejected = rejected.len() as u64;
    let docs = shards.iter().map(|shard| shard.docs).sum();
    Ok(ReindexPlan {
        docs,
        moved_docs,
        rejected,
        rejections,
        unmatched: sources.iter().map(Snapshot::docs).sum::<u64>() - docs - rejected,
        findings: new_findings(check.findings(), first.definition(), check.definition()),
        skew: stats::skew(&shards),
        bytes_needed: bytes_needed(shards.iter().map(|shard| shard.bytes).sum(), check.definition()),
        bytes_free: free_bytes(&home)?,
        shards,
        from_source,
    })
}

struct Trial<'a> {
    options: &'a ReindexOptions,
    from_source: bool,
    check: DocumentCheck,
    shards: Vec<ShardStats>,
    moved_docs: u64,
    /// In the order of each source's writes.
    rejected: Vec<SeqNo>,
    rejections: Vec<(String, Error)>,
}

impl Trial<'_> {
    fn place_all(&mut self, source: &Snapshot) -> Result<()> {
        let selections = self.options.select(source)?;
        let mut documents = InOrder::new(&selections)?;
        while let Some((input, doc)) = documents.next_place()? {
            let (view, reader) = (&selections[input].view, documents.reader(input));
            let shard = if self.from_source {
                let document = reader.get(doc)?;
                self.place(&document).map_err(|error| self.reject(&document, error)).ok()
            } else {
                let (id, routing) = reader.key(doc)?;
                Some(self.check.definition().router().shard(id, routing))
            };
            let Some(shard) = shard else { continue };
            let stats = &mut self.shards[shard as usize];
            stats.docs += 1;
            stats.segments = 1;
            stats.bytes += view.loose_bytes() / u64::from(view.docs());
            self.moved_docs += u64::from(shard != view.shard);
        }
        Ok(())
    }

    /// An error rejects the document.
    fn place(&mut self, document: &StoredDocument) -> Result<ShardId> {
        let refitted = self.options.refit(document, self.check.definition())?;
        let StoredDocument { id, routing, source, .. } = refitted.document();
        self.check.check(source)?;
        Ok(self.check.definition().router().shard(id, routing))
    }

    fn reject(&mut self, document: &StoredDocument, error: Error) {
        self.rejected.push(document.seq);
        if self.rejections.len() < REJECTIONS_NAMED {
            self.rejections.push((document.id.to_owned(), error));
        }
    }
}
