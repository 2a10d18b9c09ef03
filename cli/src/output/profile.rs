//! `search --profile`: the time and work of each phase on each shard.

use std::time::Duration;

use shardwell_remote::reply::{Phases, Profile, ShardPhases};

use super::table::Table;
use super::text::{count, duration, number, safe_lines};

/// A profile in another engine's shape is shown as JSON.
pub(super) fn table(profile: &Profile) -> String {
    match profile {
        Profile::Phases(phases) => phase_table(phases),
        Profile::Foreign(json) => safe_lines(&format!("{json:#}")).into_owned(),
    }
}

fn phase_table(profile: &Phases) -> String {
    let time = |micros: f64| duration(Duration::from_micros(micros.round() as u64));
    let sum = |of: fn(&ShardPhases) -> u64| number(profile.shards.iter().map(of).sum());
    let mut table = Table::new([
        ">shard",
        ">statistics",
        ">query",
        ">scored",
        ">blocks skipped",
        ">passed on",
        ">fetch",
        ">fetched",
    ]);
    for shard in &profile.shards {
        table.row([
            shard.shard.to_string(),
            time(shard.statistics_micros),
            time(shard.query_micros),
            number(shard.docs_scored),
            number(shard.blocks_skipped),
            number(shard.hits_passed),
            time(shard.fetch_micros),
            number(shard.docs_fetched),
        ]);
    }
    table.row([
        "all".to_owned(),
        time(profile.statistics_micros),
        time(profile.query_micros),
        sum(|shard| shard.docs_scored),
        sum(|shard| shard.blocks_skipped),
        sum(|shard| shard.hits_passed),
        time(profile.fetch_micros),
        sum(|shard| shard.docs_fetched),
    ]);
    let shards = count(profile.shards.len() as u64, "shard");
    format!("{table}\nOne collector held {} for {shards}.", count(profile.hits_held, "hit"))
}
