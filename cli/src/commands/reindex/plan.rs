//! What a move to a cluster would create there, and what stands in its way.

use anyhow::Result;
use serde_json::{Value, json};
use shardwell::{Router, SearchRequest, Snapshot};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Args;
use super::survey::Survey;
use crate::commands::request::Request;
use crate::commands::{Context, doubts};
use crate::output::{self, count, hinted, number};
use crate::remote::{Blueprint, RemoteIndex};

/// More collisions than this are counted, and listed by `--dry-run --json`.
const SHOWN_COLLISIONS: usize = 10;

pub struct Plan {
    pub blueprint: Blueprint,
    pub router: Router,
    pub request: SearchRequest,
    pub survey: Survey,
}

impl Plan {
    pub fn new(args: &Args, snapshot: &Snapshot, target: &RemoteIndex) -> Result<Self> {
        let mut blueprint = args.reshape(snapshot.definition().into())?;
        if let Some(replicas) = args.replicas {
            blueprint.settings.insert("number_of_replicas".to_owned(), replicas.into());
        }
        if target.is_elasticsearch() {
            blueprint.adapt_to_elasticsearch();
            output::note(
                "Elasticsearch's BM25 scores are 2.2 times shardwell's default ones, in the same order",
            );
        }
        let router = blueprint.pin_routing()?;
        let request = Request::matching(args.query.as_deref()).parse()?;
        doubts::review(&request, std::slice::from_ref(snapshot))?;
        let _spinner = output::spinner("Planning");
        let survey = Survey::of(snapshot, &request, &router)?;
        Ok(Self { blueprint, router, request, survey })
    }

    /// Equal for two plans only if one may finish the other's work.
    pub fn fingerprint(&self) -> String {
        let definition = self.blueprint.to_json().to_string();
        format!("{:016x}", xxh3_64_with_seed(definition.as_bytes(), self.survey.fingerprint))
    }

    /// All that cannot carry over. With `--rejects`, documents that cannot are no obstacle.
    pub fn obstacles(&self, has_rejects: bool) -> Vec<anyhow::Error> {
        let mut obstacles = Vec::from_iter(self.blueprint.refuse_chinese().err());
        let needs_keys =
            self.blueprint.mappings.get("_routing").is_some_and(|routing| routing["required"] == true);
        if !has_rejects && needs_keys && self.survey.unrouted > 0 {
            let documents = count(self.survey.unrouted, "document");
            obstacles.push(hinted(
                format!("the cluster would require routing keys, and there is none for {documents}"),
                "--rejects FILE leaves them out, and saves them",
            ));
        }
        if !has_rejects && !self.survey.collisions.is_empty() {
            obstacles.push(hinted(
                self.describe_collisions(),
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

    pub fn preview(&self, context: &Context, target: &RemoteIndex) -> Result<()> {
        let (docs, skew) = (self.survey.docs(), output::skew(&self.survey.shard_docs));
        let shard = |(shard, docs): (u32, &u64)| json!({"shard": shard, "docs": docs});
        let shards: Value = (0..).zip(&self.survey.shard_docs).map(shard).collect();
        let collisions: Vec<_> = self.survey.collisions.values().collect();
        let reply = json!({
            "docs": docs, "skew": skew, "shards": shards, "collisions": collisions, "body": self.blueprint.to_json(),
        });
        let shards: Vec<_> = serde_json::from_value(shards)?;
        context.print(&reply, || {
            format!(
                "{} would have {} on {}, skew {skew:.2}\n\n{}\n\nNothing was changed.",
                output::safe(&target.to_string()),
                count(docs, "document"),
                count(shards.len() as u64, "shard"),
                output::planned_shards(&shards),
            )
        })
    }
}
