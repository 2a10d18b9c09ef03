//! `shardwell create`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use shardwell::{Definition, Index};

use super::Context;
use crate::input;
use crate::output::{count, safe};
use crate::remote::{Blueprint, RemoteIndex};

/// Create an empty index, with a mapping and settings of your choice
#[derive(clap::Args)]
#[command(
    after_help = r#"`shardwell index` creates a missing index by itself, and maps fields as it meets them.

Examples:
  shardwell create books --shards 3
  echo '{"mappings": {"properties": {"isbn": {"type": "keyword"}}}}' | shardwell create books --body -"#
)]
pub struct Args {
    /// A name in lower case
    index: String,

    /// The number of shards, which only `reindex` can change [default: the body's, or 1]
    #[arg(long, value_name = "N")]
    shards: Option<u32>,

    /// Elasticsearch's create-index JSON, or a saved reply of GET /INDEX; - is standard input
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let body = args.body.as_deref().map(input::read_body).transpose()?.unwrap_or_default();
    let shards = match context.remote(&args.index)? {
        Some(index) => create_on_cluster(&index, &body, args.shards)?,
        None => {
            let resized = |definition: Definition| {
                args.shards.map_or(Ok(definition.clone()), |shards| definition.with_shards(shards))
            };
            // The flag comes first too, since the body's routing settings may need that many shards.
            let definition = resized(resized(Definition::default())?.overlaid(&body)?)?;
            Index::create(context.path(&args.index)?, &definition)?;
            definition.router().shards()
        }
    };
    let shards = count(shards.into(), "shard");
    let reply = json!({"acknowledged": true, "shards_acknowledged": true, "index": args.index});
    context.print(&reply, || format!("Created {} with {shards}.", safe(&args.index)))?;
    Ok(ExitCode::SUCCESS)
}

fn create_on_cluster(index: &RemoteIndex, body: &str, shards: Option<u32>) -> Result<u32> {
    let mut blueprint = match Definition::from_json(body) {
        Ok(definition) => Blueprint::from(&definition),
        // A cluster has types and analyzers that shardwell lacks, so it judges the body itself.
        Err(error) => Blueprint::from_json(&serde_json::from_str(body).map_err(|_| error)?)?,
    };
    if let Some(shards) = shards {
        blueprint.set_shards(shards);
    }
    blueprint.refuse_chinese()?;
    let router = blueprint.pin_routing()?;
    index.create(&blueprint)?;
    Ok(router.shards())
}
