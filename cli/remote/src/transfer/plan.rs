//! What a move to a cluster would create there, and what stands in its way.

use serde::Serialize;
use serde_json::Value;
use shardwell::{DocumentCheck, FieldChanges, Router, SearchRequest, ShardId, Snapshot, Stats};
use shardwell_ingest::wording::{count, number};
use shardwell_ingest::{Notice, Stage};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::misfits::Misfits;
use super::options::MoveOptions;
use super::survey::{Collision, Survey, documents};
use crate::definition::{Blueprint, Import, Union};
use crate::error::{Error, ErrorKind, Result};
use crate::index::RemoteIndex;
use crate::product::Product;
use crate::search::Search;

/// More collisions than this are counted, and listed by the preview.
const SHOWN_COLLISIONS: usize = 10;

pub struct Plan {
    pub blueprint: Blueprint,
    pub router: Router,
    pub request: SearchRequest,
    pub fields: FieldChanges,
    pub survey: Survey,
}

/// What a move to a cluster would make. It serializes as `reindex --dry-run --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PushPreview {
    /// The documents that would be sent.
    pub docs: u64,
    /// The documents of the fullest shard over those of the average one.
    pub skew: f64,
    /// Each shard, in order.
    pub shards: Vec<PlannedShard>,
    /// The ids that the cluster could not tell apart.
    pub collisions: Vec<Collision>,
    /// The create-index body.
    pub body: Value,
    /// Under a new mapping, the documents that would not fit it, as far as shardwell has its types.
    #[serde(flatten)]
    pub misfits: Misfits,
}

/// One shard of an index that is not made yet.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PlannedShard {
    /// Its number.
    pub shard: ShardId,
    /// Its documents.
    pub docs: u64,
}

impl Plan {
    pub fn new(options: &MoveOptions, snapshots: &[Snapshot], target: &RemoteIndex) -> Result<Self> {
        let blueprint = blueprint_for(target, options, snapshots)?;
        // Where the shard count is the server's, this has one shard: any two documents may share one.
        let router = blueprint.router()?;
        let request = Search::matching(options.query.as_deref()).to_request()?;
        let _planning = Stage::Planning.begin(target.observer());
        let survey = Survey::of(snapshots, &request, &router)?;
        Ok(Self { blueprint, router, request, fields: options.fields.clone(), survey })
    }

    /// Equal for two plans only if one may finish the other's work.
    pub fn fingerprint(&self) -> String {
        let mut definition = self.blueprint.to_value().to_string();
        if !self.fields.is_empty() {
            definition += &format!("{:?}", self.fields);
        }
        format!("{:016x}", xxh3_64_with_seed(definition.as_bytes(), self.survey.fingerprint))
    }

    /// All that cannot carry over. With `--rejects`, documents that cannot are no obstacle.
    pub fn obstacles(&self, has_rejects: bool) -> Vec<Error> {
        let mut obstacles = self.blueprint.own_analyzers_in_use();
        obstacles.extend(self.blueprint.refuse_untranslated().err());
        if let Some(source) = self.blueprint.trimmed_source() {
            // Dropping the option unasked would show values that somebody chose to hide.
            let message = format!(
                "a cluster would not store what _source hides here ({source}), so a move would lose values"
            );
            obstacles.push(Error::new(ErrorKind::Unsupported, message).with_hint(
                r#"to move and show them all, give --body FILE with {"mappings": {"_source": {"enabled": true}}}"#,
            ));
        }
        let needs_keys =
            self.blueprint.mappings.get("_routing").is_some_and(|routing| routing["required"] == true);
        if !has_rejects && needs_keys && self.survey.unrouted > 0 {
            let documents = count(self.survey.unrouted, "document");
            obstacles.push(
                Error::new(
                    ErrorKind::InvalidDocument,
                    format!("the cluster would require routing keys, and there is none for {documents}"),
                )
                .with_hint("--rejects FILE leaves them out, and saves them"),
            );
        }
        if self.survey.collisions.values().any(Collision::is_shared) {
            let error = Error::new(ErrorKind::InvalidDocument, self.describe_collisions());
            obstacles.push(error.with_hint(
                "several sources have the same id: delete one of each, or leave them out with --query",
            ));
        } else if !has_rejects && !self.survey.collisions.is_empty() {
            obstacles.push(Error::new(ErrorKind::InvalidDocument, self.describe_collisions()).with_hint(
                "give the documents distinct ids, or try another --shards; --rejects FILE moves the first of \
                 each, and saves the others",
            ));
        }
        obstacles
    }

    fn describe_collisions(&self) -> String {
        let collisions = &self.survey.collisions;
        let ids = count(collisions.len() as u64, "id");
        let mut text =
            format!("{ids} would collide, since a cluster's shard holds one document for each id:");
        for collision in collisions.values().take(SHOWN_COLLISIONS) {
            let name =
                |key: &Option<String>| key.as_ref().map_or("no key".to_owned(), |key| format!("{key:?}"));
            let keys: Vec<_> = collision.keys.iter().take(SHOWN_COLLISIONS).map(name).collect();
            text +=
                &format!("\n  {:?} on shard {}, under {}", collision.id, collision.shard, keys.join(", "));
        }
        if collisions.len() > SHOWN_COLLISIONS {
            text += &format!("\n  and {} more", number((collisions.len() - SHOWN_COLLISIONS) as u64));
        }
        text
    }

    pub fn preview(&self, snapshots: &[Snapshot], options: &MoveOptions) -> Result<PushPreview> {
        let (mut shard_docs, mut misfits) = (self.survey.shard_docs.clone(), Misfits::default());
        if options.changes_mapping() {
            let mut check =
                Import::of(&self.blueprint).ok().map(|import| DocumentCheck::new(import.definition));
            for document in documents(snapshots, &self.request)? {
                let document = document?;
                if !misfits.admit(&document.id, &document.source, &self.fields, check.as_mut()) {
                    shard_docs[self.router.shard(&document.id, document.routing.as_deref()) as usize] -= 1;
                }
            }
        }
        Ok(PushPreview {
            docs: shard_docs.iter().sum(),
            skew: Stats::skew_of(&shard_docs),
            shards: (0..).zip(&shard_docs).map(|(shard, &docs)| PlannedShard { shard, docs }).collect(),
            collisions: self.survey.collisions.values().cloned().collect(),
            body: self.blueprint.to_value(),
            misfits,
        })
    }
}

/// The definition with only what the target's server takes, and with the routing formula that it will use.
fn blueprint_for(target: &RemoteIndex, options: &MoveOptions, snapshots: &[Snapshot]) -> Result<Blueprint> {
    let (product, observer) = (target.product()?, target.observer());
    refuse_sizing(product, options)?;
    // A block would refuse the documents that are to come.
    let unblocked = |snapshot: &Snapshot| Blueprint::from(&snapshot.definition().without_blocks());
    // In a union the last holds, and here the first should.
    let union = Union::of(snapshots.iter().rev().map(unblocked));
    if let Some(warning) = union.warning("first") {
        observer.notice(warning);
    }
    let mut blueprint = options.reshape(union.blueprint)?;
    if let Some(replicas) = options.replicas {
        blueprint.settings.insert("number_of_replicas".to_owned(), replicas.into());
    }
    blueprint.pin_routing()?;
    if product.has_legacy_scores() {
        let scores = if product.is_elastic() {
            "Elasticsearch's BM25 scores"
        } else {
            "before OpenSearch 3, BM25 scores"
        };
        observer.notice(Notice::note(format_args!(
            "{scores} are 2.2 times shardwell's default ones, in the same order"
        )));
    }
    blueprint.translate_for(product);
    let left_out = blueprint.leave_out_for(product);
    if !left_out.is_empty() {
        let list = left_out.join("\n  ");
        observer
            .notice(Notice::warning(format_args!("left out, since {target} may not take them:\n  {list}")));
    }
    Ok(blueprint)
}

fn refuse_sizing(product: Product, options: &MoveOptions) -> Result<()> {
    let given = options.shards.map(|_| "--shards").or(options.replicas.map(|_| "--replicas"));
    match given.filter(|_| !product.takes_shard_count()) {
        Some(flag) => {
            Err(Error::usage(format!("{flag} does not work for a serverless project"), "leave it out"))
        }
        None => Ok(()),
    }
}
