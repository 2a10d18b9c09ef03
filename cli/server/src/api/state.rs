//! `_cluster/state`: the indexes and their shards, as a cluster of one node would list them.

use serde_json::{Map, Value, json};

use super::definition::add_settings;
use super::stats::{only_node, primary};
use super::{check_metrics, open_or_closed, shard_count};
use crate::error::Result;
use crate::node::{NAME, Node};
use crate::reply::Reply;
use crate::request::Request;

const METRICS: [&str; 5] = ["cluster_manager_node", "master_node", "metadata", "nodes", "routing_table"];

pub fn state(node: &Node, request: &Request) -> Result<Reply> {
    let metrics: Vec<_> = match request.part("metrics") {
        None | Some("_all") => METRICS.into(),
        Some(list) => list.split(',').collect(),
    };
    check_metrics(&metrics, &METRICS)?;
    let mut reply = json!({"cluster_name": NAME, "cluster_uuid": "_na_"});
    for metric in METRICS.into_iter().filter(|metric| metrics.contains(metric)) {
        reply[metric] = match metric {
            "metadata" => json!({"indices": metadata(node, request)?}),
            "nodes" => json!({NAME: only_node()}),
            "routing_table" => json!({"indices": routing_table(node, request)?}),
            _ => NAME.into(),
        };
    }
    Reply::json(request, &reply)
}

fn metadata(node: &Node, request: &Request) -> Result<Map<String, Value>> {
    let (aliases, mut indices) = (node.catalog().aliases()?, Map::new());
    for entry in open_or_closed(node, request)? {
        let definition = entry.definition()?;
        let router = definition.router();
        let mut index = json!({
            "state": if entry.state().is_closed { "close" } else { "open" },
            "routing_num_shards": router.routing_shards().unwrap_or(router.shards()),
            "mappings": {"_doc": definition.mappings()},
            "aliases": Vec::from_iter(aliases.iter().filter(|(_, index, _)| *index == entry.name).map(|(alias, ..)| alias)),
        });
        add_settings(&mut index, &entry, request)?;
        indices.insert(entry.name.clone(), index);
    }
    Ok(indices)
}

fn routing_table(node: &Node, request: &Request) -> Result<Map<String, Value>> {
    let mut indices = Map::new();
    for entry in open_or_closed(node, request)? {
        let copies = |shard: u32| (shard.to_string(), json!([primary(&entry.name, shard)]));
        let shards: Value = (0..shard_count(&entry.snapshot()?)).map(copies).collect();
        indices.insert(entry.name.clone(), json!({"shards": shards}));
    }
    Ok(indices)
}
