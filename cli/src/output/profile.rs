//! `search --profile`: the time and work of each phase on each shard.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::table::Table;
use super::text::{count, duration, number, safe_lines};

#[derive(Deserialize)]
struct Profile {
    statistics_micros: f64,
    query_micros: f64,
    fetch_micros: f64,
    hits_held: u64,
    shards: Vec<Shard>,
}

#[derive(Deserialize)]
struct Shard {
    shard: u32,
    statistics_micros: f64,
    query_micros: f64,
    fetch_micros: f64,
    docs_scored: u64,
    blocks_skipped: u64,
    hits_passed: u64,
    docs_fetched: u64,
}

/// A profile in another engine's shape is shown as JSON.
pub(super) fn table(profile: &Value) -> String {
    let Ok(profile) = Profile::deserialize(profile) else {
        return safe_lines(&format!("{profile:#}")).into_owned();
    };
    let time = |micros: f64| duration(Duration::from_micros(micros.round() as u64));
    let sum = |of: fn(&Shard) -> u64| profile.shards.iter().map(of).sum();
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
    let mut add = |label: String, shard: &Shard| {
        table.row([
            label,
            time(shard.statistics_micros),
            time(shard.query_micros),
            number(shard.docs_scored),
            number(shard.blocks_skipped),
            number(shard.hits_passed),
            time(shard.fetch_micros),
            number(shard.docs_fetched),
        ]);
    };
    profile.shards.iter().for_each(|shard| add(shard.shard.to_string(), shard));
    let all = Shard {
        shard: 0,
        statistics_micros: profile.statistics_micros,
        query_micros: profile.query_micros,
        fetch_micros: profile.fetch_micros,
        docs_scored: sum(|shard| shard.docs_scored),
        blocks_skipped: sum(|shard| shard.blocks_skipped),
        hits_passed: sum(|shard| shard.hits_passed),
        docs_fetched: sum(|shard| shard.docs_fetched),
    };
    add("all".to_owned(), &all);
    let shards = count(profile.shards.len() as u64, "shard");
    format!("{table}\nOne collector held {} for {shards}.", count(profile.hits_held, "hit"))
}
