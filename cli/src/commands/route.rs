//! `shardwell route`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use shardwell::{Router, ShardId};

use super::Context;
use crate::output::{Table, safe};

/// Show which shard an id or a routing key goes to, and why
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell route books 11 12 13
  shardwell route orders acme --json")]
pub struct Args {
    /// The index
    index: String,

    /// Routing keys, or the ids of documents that have none
    #[arg(value_name = "KEY", required = true, allow_negative_numbers = true)]
    keys: Vec<String>,
}

#[derive(Serialize)]
struct Route<'a> {
    key: &'a str,
    hash: i32,
    shard: ShardId,
    /// Every shard that the key spreads over, under `routing_partition_size`.
    #[serde(skip_serializing_if = "Option::is_none")]
    shards: Option<Vec<ShardId>>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let router = *context.directory().snapshot(&args.index)?.definition().router();
    let routes: Vec<_> = args
        .keys
        .iter()
        .map(|key| Route {
            key,
            hash: Router::hash(key),
            shard: router.shard(key, None),
            shards: (router.partition_size() > 1).then(|| router.shards_of_key(key)),
        })
        .collect();
    context.print(&routes, || {
        let mut table = Table::new(["key", ">murmur3 hash", ">arithmetic", "shard"]);
        for route in &routes {
            let shards = route.shards.as_deref().unwrap_or(std::slice::from_ref(&route.shard));
            let shards: Vec<_> = shards.iter().map(ShardId::to_string).collect();
            table.row([
                safe(route.key).into(),
                route.hash.to_string(),
                arithmetic(&router, route.hash),
                shards.join(", "),
            ]);
        }
        table.to_string()
    })?;
    Ok(ExitCode::SUCCESS)
}

fn arithmetic(router: &Router, hash: i32) -> String {
    let sum = match router.partition_size() {
        1 => hash.to_string(),
        size => format!("({hash} + hash(_id) mod {size})"),
    };
    match router.routing_shards() {
        None => format!("{sum} mod {} =", router.shards()),
        Some(slots) => format!("({sum} mod {slots}) div {} =", slots / router.shards()),
    }
}
