//! `reindex` to a cluster and back.

use serde_json::{Value, json};

use super::{Remote, sorted_lines};
use crate::support::{BOOKS, Sandbox};

const ODD: &str =
    r#"{"_id":"a/b é+1","_routing":"Doe, Jane","_source":{"b":1.10, "a":1e2,"n":9007199254740993}}"#;

#[test]
#[ignore = "needs a cluster"]
fn round_trip_keeps_documents_shards_and_scores() {
    let (sandbox, remote) = (Sandbox::new(), Remote::new());
    let analysis =
        json!({"analyzer": {"folded": {"tokenizer": "standard", "filter": ["lowercase", "asciifolding"]}}});
    let properties = json!({"description": {"type": "text", "analyzer": "english"}, "author": {"type": "text", "analyzer": "folded"}});
    let body = json!({"settings": {"analysis": analysis}, "mappings": {"_meta": {"owner": "me"}, "properties": properties}});
    sandbox.feed(&["create", "books", "--shards", "5", "--body", "-"], body.to_string()).ok();
    sandbox.run(&["index", "books", BOOKS, "--id-field", "id", "--routing-field", "author"]).ok();
    sandbox
        .feed(&["index", "books", "-"], format!("{ODD}\n{ODD}\n{}", json!({"_id": "plain", "_source": {}})))
        .ok();

    sandbox
        .run(&["reindex", "books", "--to", &remote.url(), "--replicas", "0"])
        .ok()
        .prints("102 documents")
        .quiet();
    sandbox.run(&["reindex", &remote.url(), "--to", "back"]).ok().prints("102 documents").quiet();
    for shard in 0..5 {
        let preference = format!("_shards:{shard}");
        let local = |index| sorted_lines(sandbox.run(&["export", index, "--preference", &preference]));
        assert_eq!(sorted_lines(remote.run(&["export", "--preference", &preference], "")), local("books"));
        assert_eq!(local("back"), local("books"));
    }
    sandbox.run(&["export", "back"]).ok().prints(ODD);
    assert_eq!(sandbox.json(&["get", "back", "a/b é+1", "--routing", "Doe, Jane"])["_version"], 2);
    assert_eq!(sandbox.json(&["mapping", "back"])["back"], sandbox.json(&["mapping", "books"])["books"]);

    let scores = |reply: Value| -> Vec<f64> {
        reply["hits"]["hits"].as_array().unwrap().iter().map(|hit| hit["_score"].as_f64().unwrap()).collect()
    };
    for query in ["description:(whales wars loving)", "author:bronte", "title:the"] {
        let (local, cluster) = (
            scores(sandbox.json(&["search", "books", query])),
            scores(remote.run(&["search", query, "--json"], "").json()),
        );
        assert!(!local.is_empty() && local.len() == cluster.len());
        assert!(
            local.iter().zip(&cluster).all(|(one, other)| (one - other).abs() < 1e-5),
            "{local:?} {cluster:?}"
        );
    }
}

#[test]
#[ignore = "needs a cluster"]
fn dry_run_predicts_the_shards_under_every_routing_formula() {
    for settings in [json!({}), json!({"number_of_routing_shards": 24}), json!({"routing_partition_size": 2})]
    {
        let (sandbox, remote) = (Sandbox::new(), Remote::new());
        sandbox
            .feed(
                &["create", "books", "--shards", "3", "--body", "-"],
                json!({"settings": settings}).to_string(),
            )
            .ok();
        sandbox.run(&["index", "books", BOOKS, "--id-field", "id", "--routing-field", "language"]).ok();
        let reindex = ["reindex", "books", "--to", &remote.url(), "--shards", "6", "--query", "year:>1800"];
        let plan = sandbox.json(&[&reindex[..], &["--dry-run"]].concat());
        assert_eq!(remote.docs(), None);
        assert_eq!(sandbox.json(&reindex)["docs"], sandbox.count("books", "year:>1800"));
        let stats = remote.run(&["stats", "--json"], "").ok().json();
        (0..6).for_each(|shard| assert_eq!(stats["shards"][shard]["docs"], plan["shards"][shard]["docs"]));
    }
}

#[test]
#[ignore = "needs a cluster"]
fn existing_index_is_never_written_to_or_deleted() {
    let (sandbox, remote) = (Sandbox::with_books(), Remote::new());
    sandbox.run(&["reindex", "books", "--to", &remote.url(), "--query", "title:emma"]).ok();
    sandbox.run(&["reindex", "books", "--to", &remote.url()]).exits(1).says("already exists");
    sandbox.run(&["reindex", "books", "--to", &remote.url(), "--abort"]).exits(1);
    sandbox.run(&["reindex", &remote.url(), "--to", "books"]).exits(1).says("already exists");
    assert_eq!((remote.docs(), sandbox.count("books", "*")), (Some(1), 100));
}

#[test]
#[ignore = "needs a cluster"]
fn colliding_ids_and_the_chinese_analyzer_are_named_before_anything_is_created() {
    let (sandbox, remote) = (Sandbox::new(), Remote::new());
    let mapping = |analyzer| {
        json!({"mappings": {"properties": {"text": {"type": "text", "analyzer": analyzer}}}}).to_string()
    };
    sandbox.feed(&["create", "orders", "--body", "-"], mapping("chinese")).ok();
    sandbox.load("orders", "id,tenant\n1,acme\n1,dune\n2,dune\n", &["--routing-field", "tenant"]);
    let reindex = ["reindex", "orders", "--to", &remote.url()];
    sandbox
        .run(&reindex)
        .exits(1)
        .says(r#"chinese analyzer, used by the field "text""#)
        .says(r#""1" on shard 0, under "acme", "dune""#);
    assert_eq!(remote.docs(), None);

    let run =
        sandbox.feed(&[&reindex[..], &["--body", "-", "--rejects", "left.json"]].concat(), mapping("cjk"));
    run.exits(1).prints("2 documents").says("left.json");
    assert_eq!(remote.ask("GET", "/_doc/1?routing=acme", "")["_source"]["tenant"], "acme");
    assert_eq!(
        sandbox.read("left.json"),
        "{\"_id\":\"1\",\"_routing\":\"dune\",\"_source\":{\"id\":1,\"tenant\":\"dune\"}}\n"
    );
}

#[test]
#[ignore = "needs a cluster"]
fn document_that_the_cluster_refuses_stops_the_move_or_goes_to_the_rejects() {
    let (sandbox, remote) = (Sandbox::new(), Remote::new());
    sandbox.load("hosts", "id,at\na,10.0.0.1\nb,nowhere\nc,10.0.0.2\n", &[]);
    sandbox.write("ip.json", r#"{"mappings": {"properties": {"at": {"type": "ip"}}}}"#);
    let reindex = ["reindex", "hosts", "--to", &remote.url(), "--body", "ip.json"];
    sandbox.run(&reindex).exits(1).says(r#"document "b""#).says("--rejects").says("unfinished");
    sandbox.run(&[&reindex[..], &["--rejects", "left.json"]].concat()).exits(1).prints("2 documents");
    assert!(sandbox.read("left.json").contains("nowhere"));
}

#[test]
#[ignore = "needs a cluster"]
fn what_shardwell_lacks_is_listed_and_can_stay_in_the_source() {
    let (sandbox, remote) = (Sandbox::new(), Remote::new());
    let analysis = json!({"analyzer": {"pairs": {"tokenizer": "thai"}}});
    let properties = json!({
        "at": {"type": "join", "relations": {"root": "leaf"}},
        "host": {"properties": {"ip": {"type": "text", "analyzer": "thai"}}}, "parts": {"type": "nested"},
        "typed": {"type": "search_as_you_type"},
        "name": {"type": "text", "analyzer": "pairs", "copy_to": "typed", "fields": {"n": {"type": "token_count", "analyzer": "thai"}}},
    });
    let body = json!({"settings": {"number_of_shards": 3, "analysis": analysis}, "mappings": {"properties": properties}});
    remote.ask("PUT", "", &body.to_string());
    let source = "{\"name\": \"Oak\",\n \"at\": \"root\", \"size\": 1.50, \"host\": {\"ip\": \"::1\"}, \"parts\": [{\"a\": 1}]}";
    (0..20).for_each(|id| _ = remote.ask("PUT", &format!("/_doc/{id}"), source));

    let run = sandbox.run(&["reindex", &remote.url(), "--to", "copy"]).exits(1).says("--keep-unindexed");
    run.says(r#""at", of the type join"#).says("host.ip").says("name.n").says("analysis.analyzer.pairs");
    sandbox.run(&["list"]).ok().prints("No indexes");

    let keyword = r#"{"mappings": {"properties": {"host": {"properties": {"ip": {"type": "keyword"}}}}}}"#;
    sandbox
        .feed(&["reindex", &remote.url(), "--to", "copy", "--keep-unindexed", "--body", "-"], keyword)
        .ok();
    sandbox.run(&["get", "copy", "1", "--json"]).ok().prints(source);
    assert_eq!(sandbox.count("copy", r#"name:oak AND host.ip:"::1""#), 20);
    let first_shard = ["--preference", "_shards:0"];
    let local = sorted_lines(sandbox.run(&[&["export", "copy"][..], &first_shard].concat()));
    assert_eq!(sorted_lines(remote.run(&[&["export"][..], &first_shard].concat(), "")), local);
}

#[test]
#[ignore = "needs a cluster"]
fn index_without_its_whole_source_is_not_copied() {
    let remote = Remote::new();
    remote.ask("PUT", "", r#"{"mappings": {"_source": {"excludes": ["text"]}}}"#);
    Sandbox::new()
        .run(&["reindex", &remote.url(), "--to", "copy", "--keep-unindexed"])
        .exits(1)
        .says("_source");
}
