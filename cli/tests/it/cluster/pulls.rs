//! Copies from servers of other makes and versions.

use serde_json::{Value, json};

use super::Remote;
use super::mock::{Kind, Mock};
use crate::support::{Run, Sandbox};

const ELASTIC: Kind = Kind::Elasticsearch(8, 19);

fn index(settings: Value, properties: Value) -> Value {
    json!({"settings": {"index": settings}, "mappings": {"properties": properties}})
}

fn holding(kind: Kind, sources: &[&str]) -> Mock {
    Mock::new(kind).with_index("far", index(json!({}), json!({})), 0, sources)
}

fn pull(sandbox: &Sandbox, mock: &Mock, name: &str, flags: &[&str]) -> Run {
    sandbox.run(&[&["reindex", &mock.index_url(name), "--to", "near"], flags].concat())
}

#[test]
fn vectors_are_asked_for_wherever_a_server_hides_them() {
    let source = r#"{"vector":[0.50,1]}"#;
    for kind in [Kind::Elasticsearch(9, 2), Kind::Serverless, ELASTIC, Kind::OpenSearch(3)] {
        for tells_version in [true, false] {
            let (sandbox, mock) = (Sandbox::new(), holding(kind, &[source]));
            mock.state().tells_version = tells_version;
            pull(&sandbox, &mock, "far", &[]).ok();
            assert_eq!(sandbox.sources("near"), [source]);
            sandbox.run(&["--url", &mock.url, "export", "far", "--fields", "vector"]).ok().prints(source);
            sandbox.run(&["--url", &mock.url, "get", "far", "0", "--json"]).ok().prints("0.50");
        }
    }
}

#[test]
fn hit_without_a_source_stops_a_copy_and_an_export() {
    let (sandbox, mock) = (Sandbox::new(), holding(ELASTIC, &["{}", "{}"]));
    mock.state().documents[1].source = None;
    pull(&sandbox, &mock, "far", &["--rejects", "rejects"]).exits(1).says("\"1\" without its _source");
    assert!(!sandbox.index_path("near").exists());
    sandbox.run(&["--url", &mock.url, "export", "far"]).exits(1).says("without its _source");
}

#[test]
fn aliases_in_the_body_are_refused() {
    let (sandbox, mock) = (Sandbox::new(), holding(ELASTIC, &["{}"]));
    sandbox.write("body.json", r#"{"aliases": {"current": {}}}"#);
    pull(&sandbox, &mock, "far", &["--body", "body.json"]).exits(2).says("shardwell alias add");
    assert!(!sandbox.index_path("near").exists());
}

#[test]
fn pages_shrink_to_the_result_window() {
    let body = index(json!({"max_result_window": "4"}), json!({}));
    let (sandbox, mock) = (Sandbox::new(), Mock::new(ELASTIC).with_index("far", body, 0, &["{}"; 11]));
    pull(&sandbox, &mock, "far", &[]).ok();
    assert_eq!(sandbox.count("near", "*"), 11);
}

#[test]
fn document_with_comments_is_rejected_and_the_rest_are_copied() {
    let plain = r#"{"a": "/* no \" // comment */", "n": 1.10}"#;
    let commented = ["{/* \" } */\"n\":2}", "{\"n\":3 // é {\n}", "{\"n\":4} // last", "/**/{\"n\":5}"];
    let (sandbox, mock) = (Sandbox::new(), holding(ELASTIC, &[&[plain], &commented[..], &[plain]].concat()));
    pull(&sandbox, &mock, "far", &[]).exits(1).says("document \"1\"").says("--rejects");
    pull(&sandbox, &mock, "far", &["--rejects", "rejects.ndjson"]).exits(1).says("comments");
    assert_eq!(sandbox.sources("near"), [plain, plain]);
    sandbox.run(&["index", "near", "rejects.ndjson"]).ok();
    assert_eq!(sandbox.count("near", "n:>=2"), 4);
    sandbox.run(&["--url", &mock.url, "export", "far"]).exits(1).says("\"1\" has comments");
    sandbox.run(&["--url", &mock.url, "get", "far", "1"]).exits(1).says("has comments");
}

#[test]
fn data_stream_becomes_one_index_with_the_fields_of_all_its_own() {
    let backing = |created: &str, properties| {
        let mut body = index(json!({"hidden": "true", "creation_date": created}), properties);
        body["mappings"]["_data_stream_timestamp"] = json!({"enabled": true});
        body["data_stream"] = "logs".into();
        body
    };
    let mock = Mock::new(ELASTIC)
        .with_index(".ds-logs-1", backing("1", json!({"old": {"type": "keyword"}})), 0, &[r#"{"old":"A b"}"#])
        .with_index(
            ".ds-logs-2",
            backing("2", json!({"new": {"type": "keyword"}})),
            1,
            &[r#"{"new":"C d"}"#],
        );
    let sandbox = Sandbox::new();
    pull(&sandbox, &mock, "logs", &[]).ok().says(".ds-logs-1, .ds-logs-2");
    assert_eq!((sandbox.count("near", r#"old:"A b" OR new:"C d""#), sandbox.count("near", "old:b")), (2, 0));
    let sandbox = Sandbox::new();
    pull(&sandbox, &mock, ".ds-logs-2", &[]).ok();
    assert_eq!(sandbox.sources("near"), [r#"{"new":"C d"}"#]);
    sandbox.run(&["reindex", "near", "--to", &mock.index_url("logs")]).exits(1).says("shardwell export");
}

#[test]
fn indexes_of_an_alias_cannot_overrule_each_other_in_silence() {
    let mock = Mock::new(ELASTIC)
        .with_index("a", index(json!({}), json!({"n": {"type": "long"}})), 0, &[r#"{"n":1}"#, r#"{"n":2}"#])
        .with_index("b", index(json!({}), json!({"n": {"type": "keyword"}})), 1, &[r#"{"n":"x"}"#]);
    let sandbox = Sandbox::new();
    sandbox.write("body.json", r#"{"mappings": {"properties": {"n": {"type": "keyword"}}}}"#);
    pull(&sandbox, &mock, "both", &[]).exits(1).says("\"n\", of the type keyword or long");
    pull(&sandbox, &mock, "both", &["--body", "body.json"]).exits(1).says("b has its id");
    pull(&sandbox, &mock, "both", &["--body", "body.json", "--rejects", "rejects"]).exits(1);
    assert_eq!(sandbox.sources("near"), [r#"{"n":1}"#, r#"{"n":2}"#]);
    assert!(sandbox.read("rejects").contains(r#"{"n":"x"}"#));
}

#[test]
fn source_that_any_index_of_an_alias_trims_is_not_copied() {
    let with_source = |source| json!({"settings": {"index": {}}, "mappings": {"_source": source}});
    let (whole, trimmed) = (with_source(json!({"enabled": true})), with_source(json!({"excludes": ["n"]})));
    for [first, second] in [[&whole, &trimmed], [&trimmed, &whole]] {
        let mock = Mock::new(ELASTIC).with_index("a", first.clone(), 0, &["{}"]).with_index(
            "b",
            second.clone(),
            1,
            &["{}"],
        );
        pull(&Sandbox::new(), &mock, "both", &[]).exits(1).says("would lose values");
    }
}

#[test]
fn copy_scores_on_the_scale_of_its_source() {
    let scores = |kind, created: Option<&str>| {
        let text = |similarity| json!({"type": "text", "similarity": similarity});
        let mut settings = json!({"similarity": {"own": {"type": "BM25", "b": "0.5"}}});
        created.inspect(|&created| settings["version"] = json!({"created": created}));
        let body = index(settings, json!({"a": {"type": "text"}, "b": text("BM25"), "c": text("own")}));
        let (sandbox, source) = (Sandbox::new(), r#"{"a":"x","b":"x","c":"x","dynamic":"x"}"#);
        let mock = Mock::new(kind).with_index("far", body, 0, &[source]);
        mock.state().tells_version = created.is_none();
        pull(&sandbox, &mock, "far", &[]).ok();
        let score = |query| sandbox.json(&["search", "near", query])["hits"]["max_score"].as_f64().unwrap();
        ["a:x", "b:x", "c:x", "dynamic:x"].map(|query| format!("{:.4}", score(query)))
    };
    for (kind, created) in
        [(Kind::OpenSearch(2), None), (ELASTIC, None), (Kind::OpenSearch(2), Some("136407827"))]
    {
        assert_eq!(scores(kind, created), ["0.2877"; 4]);
    }
    assert_eq!(scores(Kind::OpenSearch(3), None), ["0.1308"; 4]);
    assert_eq!(scores(Kind::OpenSearch(3), Some("137267827")), ["0.1308"; 4]);
}

#[test]
fn analyzer_that_stands_in_for_an_unknown_one_is_named() {
    let settings = json!({"analysis": {"analyzer": {"default": {"tokenizer": "nori_tokenizer"}}}});
    let fields =
        json!({"a": {"type": "text", "analyzer": "kuromoji"}, "b": {"type": "keyword", "normalizer": "odd"}});
    let mock = Mock::new(ELASTIC).with_index("far", index(settings, fields), 0, &["{}"]);
    pull(&Sandbox::new(), &mock, "far", &["--keep-unindexed"])
        .ok()
        .says("analysis.analyzer.default; the copy uses the standard analyzer instead")
        .says("\"kuromoji\" of the field \"a\"; the copy uses the standard analyzer instead")
        .says("\"b\"; the copy uses the exact values instead");
}

#[test]
#[ignore = "needs a cluster"]
fn real_alias_with_a_small_window_and_comments_is_copied() {
    let (alias, members, sandbox) = (Remote::new(), [Remote::new(), Remote::new()], Sandbox::new());
    let body = json!({"settings": {"max_result_window": 2}, "aliases": {&alias.name: {}}}).to_string();
    for (member, prefix) in members.iter().zip(["a", "b"]) {
        member.ask("PUT", "", &body);
        for (id, source) in [r#"{"n":1}"#, r#"{"n":2 /* c */}"#, r#"{"n":3} // c"#].iter().enumerate() {
            assert_eq!(member.ask("PUT", &format!("/_doc/{prefix}{id}"), source)["result"], "created");
        }
    }
    sandbox.run(&["reindex", &alias.url(), "--to", "near", "--rejects", "rejects"]).exits(1).says("comments");
    assert_eq!(sandbox.sources("near"), [r#"{"n":1}"#; 2]);
    assert_eq!(sandbox.read("rejects").lines().count(), 4);
}
