//! A dry run: places every document as a reindex would, and writes nothing.

use super::options::{ReindexOptions, ReindexPlan};
use super::recipe::{bytes_needed, free_bytes, new_findings};
use crate::error::Result;
use crate::manifest;
use crate::mapping::{Definition, DocumentParser, Values};
use crate::merge::InOrder;
use crate::routing::ShardId;
use crate::segment::StoredDocument;
use crate::snapshot::Snapshot;
use crate::stats::{self, ShardStats};

const REJECTIONS_NAMED: usize = 10;

pub(crate) fn plan(source: &Snapshot, options: &ReindexOptions) -> Result<ReindexPlan> {
    options.check_losses(source)?;
    let (home, from_source) = (options.home(source.dir()), options.needs_source(source)?);
    options.to.iter().try_for_each(|_| manifest::check_vacant(&home))?;
    let definition = options.definition(source.definition())?;
    let mut shards: Vec<_> = (0..definition.router().shards())
        .map(|shard| ShardStats { shard, ..ShardStats::default() })
        .collect();
    let mut trial = Trial { options, parser: DocumentParser::watching(&definition), definition };
    let (mut moved_docs, mut rejected, mut rejections) = (0, 0, Vec::new());

    let selections = options.select(source)?;
    let mut documents = InOrder::new(&selections)?;
    while let Some((input, doc)) = documents.next_place()? {
        let (view, reader) = (&selections[input].view, documents.reader(input));
        let shard = if from_source {
            let document = reader.get(doc)?;
            match trial.place(&document) {
                Ok(shard) => shard,
                Err(error) => {
                    rejected += 1;
                    if rejections.len() < REJECTIONS_NAMED {
                        rejections.push((document.id.to_owned(), error));
                    }
                    continue;
                }
            }
        } else {
            let (id, routing) = reader.key(doc)?;
            trial.definition.router().shard(id, routing)
        };
        let stats = &mut shards[shard as usize];
        stats.docs += 1;
        stats.segments = 1;
        stats.bytes += view.loose_bytes() / u64::from(view.docs());
        moved_docs += u64::from(shard != view.shard);
    }

    let docs = shards.iter().map(|shard| shard.docs).sum();
    Ok(ReindexPlan {
        docs,
        moved_docs,
        rejected,
        rejections,
        unmatched: source.docs() - docs - rejected,
        findings: new_findings(&trial.parser, source.definition(), &trial.definition),
        skew: stats::skew(&shards),
        bytes_needed: bytes_needed(shards.iter().map(|shard| shard.bytes).sum(), &trial.definition),
        bytes_free: free_bytes(&home)?,
        shards,
        from_source,
    })
}

/// Reads documents under the new definition, which grows by their new fields as it would in the real run.
struct Trial<'a> {
    options: &'a ReindexOptions,
    definition: Definition,
    parser: DocumentParser,
}

impl Trial<'_> {
    /// An error rejects the document.
    fn place(&mut self, document: &StoredDocument) -> Result<ShardId> {
        let routing = self.options.route(document, &self.definition)?;
        if let Some(grown) = self.parser.parse(&self.definition, document.source, &mut Values::default())? {
            self.definition = grown;
        }
        Ok(self.definition.router().shard(document.id, routing.as_deref()))
    }
}
