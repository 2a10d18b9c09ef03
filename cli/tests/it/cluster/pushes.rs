//! Moves to servers of other makes and versions.

use serde_json::json;

use super::mock::{Kind, Mock};
use crate::support::{Sandbox, numbered};

/// An index with what a copy from OpenSearch leaves in it.
fn from_opensearch() -> Sandbox {
    let settings = json!({
        "number_of_shards": 3, "number_of_routing_shards": 768, "number_of_replicas": 1, "codec": "zstd",
        "replication.type": "DOCUMENT", "knn": false, "max_result_window": 50, "similarity.default.type": "LegacyBM25",
    });
    let mappings = json!({"properties": {"text": {"type": "text", "similarity": "LegacyBM25"}}});
    let sandbox = Sandbox::new();
    sandbox.write("body.json", json!({"settings": settings, "mappings": mappings}).to_string());
    sandbox.run(&["create", "near", "--body", "body.json"]).ok();
    sandbox.load("near", &numbered(0..90), &[]);
    sandbox
}

#[test]
fn each_server_gets_a_definition_that_it_takes_and_routes_by() {
    let sandbox = from_opensearch();
    for (kind, left_out, routing_shards) in [
        (Kind::OpenSearch(2), None, json!(768)),
        (Kind::Elasticsearch(8, 19), Some("the setting knn"), json!(768)),
        (Kind::Elasticsearch(9, 4), Some("the setting knn"), json!(null)),
        (Kind::Serverless, Some("the setting number_of_shards"), json!(null)),
    ] {
        let mock = Mock::new(kind);
        let run = sandbox.run(&["reindex", "near", "--to", &mock.index_url("far")]).ok().says("2.2 times");
        assert_eq!(run.stderr.contains("left out"), left_out.is_some());
        let shards = if kind == Kind::Serverless { "far (6 shards)" } else { "far (3 shards)" };
        run.says(left_out.unwrap_or_default()).prints(shards);
        let state = mock.state();
        assert_eq!(state.documents.len(), 90);
        assert_eq!(state.indexes["far"]["settings"]["index"]["number_of_routing_shards"], routing_shards);
    }
}

#[test]
fn server_that_hides_its_version_gets_the_routing_that_all_follow() {
    let (sandbox, mock) = (Sandbox::new(), Mock::new(Kind::Elasticsearch(9, 4)));
    mock.state().tells_version = false;
    let settings =
        json!({"number_of_shards": 3, "number_of_routing_shards": 768, "replication.type": "DOCUMENT"});
    sandbox.feed(&["create", "near", "--body", "-"], json!({"settings": settings}).to_string()).ok();
    sandbox.load("near", &numbered(0..30), &[]);
    sandbox.run(&["reindex", "near", "--to", &mock.index_url("far")]).ok().says("number_of_routing_shards");
}

#[test]
fn serverless_project_takes_new_indexes_and_refuses_a_shard_count_by_name() {
    let (sandbox, mock) = (from_opensearch(), Mock::new(Kind::Serverless));
    sandbox
        .run(&["reindex", "near", "--to", &mock.index_url("far"), "--shards", "2"])
        .exits(2)
        .says("--shards");
    sandbox.run(&["--url", &mock.url, "create", "far", "--shards", "2"]).exits(1).says("number_of_shards");
    sandbox.feed(&["--url", &mock.url, "index", "far", "-", "--id-field", "id"], numbered(0..3)).ok();
    assert_eq!(mock.state().documents.len(), 3);
}
