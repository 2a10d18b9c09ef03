//! Many tenants in one index, each on one shard: `cargo run --example tenants`.

use serde_json::json;
use shardwell::{Definition, Index, Op, Query, SearchRequest};

const DEFINITION: &str = r#"{
    "settings": {"number_of_shards": 4},
    "mappings": {
        "_routing": {"required": true},
        "properties": {"tenant": {"type": "keyword"}, "subject": {"type": "text"}}
    }
}"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = tempfile::tempdir()?;
    let index = Index::create(data.path().join("tickets"), &Definition::from_json(DEFINITION)?)?;

    // A document is known by its routing key and its id, so each tenant may number its own from 1.
    let mut writer = index.writer()?;
    for (tenant, subject) in [("acme", "Printer jams"), ("dune", "Printer is offline"), ("fjord", "Lost key")]
    {
        let source = json!({"tenant": tenant, "subject": subject}).to_string();
        writer.apply(Op::index(&source).id("1").routing(tenant))?;
    }
    writer.commit()?;

    let snapshot = index.snapshot()?;
    if let Some(ticket) = snapshot.get("1", Some("dune"))? {
        println!("ticket 1 of dune: {}", ticket.source);
    }

    // Routing chooses the shard, which other tenants may share. Only the filter keeps them out.
    let query =
        Query::bool().must(Query::matching("subject", "printer")).filter(Query::term("tenant", "acme"));
    let page = snapshot.search(&SearchRequest::new(query.build()).routing("acme"))?;
    println!("acme has {} about printers, found on {} shard", page.hits.len(), page.shards);
    Ok(())
}
