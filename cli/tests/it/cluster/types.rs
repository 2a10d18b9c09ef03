//! Every field type on its way to a cluster and back.

use serde_json::{Value, json};

use super::mock::{Kind, Mock};
use super::{Remote, sorted_lines};
use crate::support::{Sandbox, ids};

/// A row for each field: its mapping, two values, and a query that finds the first and not the second.
/// Vectors need a plugin that the test node lacks, so a mock takes those.
fn table() -> Value {
    let rows = r#"{
        "text": [{"type": "text"}, "old oak", "elm", {"match": {"text": "oak"}}],
        "keyword": [{"type": "keyword"}, "A", "a", {"term": {"keyword": "A"}}],
        "boolean": [{"type": "boolean"}, true, false, {"term": {"boolean": true}}],
        "byte": [{"type": "byte"}, 1, 2, {"term": {"byte": 1}}],
        "short": [{"type": "short"}, 1, 2, {"term": {"short": 1}}],
        "integer": [{"type": "integer"}, 1, 2, {"term": {"integer": 1}}],
        "long": [{"type": "long"}, 1, 2, {"term": {"long": 1}}],
        "unsigned": [{"type": "unsigned_long"}, 18446744073709551615, 2, {"term": {"unsigned": 18446744073709551615}}],
        "half": [{"type": "half_float"}, 0.5, 2, {"term": {"half": 0.5}}],
        "float": [{"type": "float"}, 0.1, 2, {"term": {"float": 0.1}}],
        "double": [{"type": "double"}, 0.1, 2, {"term": {"double": 0.1}}],
        "scaled": [{"type": "scaled_float", "scaling_factor": 10}, 0.12, 2, {"term": {"scaled": 0.1}}],
        "date": [{"type": "date"}, "2020-01-02", "2020-01-01", {"term": {"date": "2020-01-02"}}],
        "nanos": [{"type": "date_nanos"}, "2020-01-01T00:00:00.000000002Z", "2020-01-01T00:00:00.000000001Z",
            {"range": {"nanos": {"gt": "2020-01-01T00:00:00.000000001Z"}}}],
        "ip": [{"type": "ip"}, "10.0.0.1", "::1", {"term": {"ip": "10.0.0.0/8"}}],
        "bytes": [{"type": "binary", "doc_values": true}, "b2Fr", null, {"exists": {"field": "bytes"}}],
        "integers": [{"type": "integer_range"}, {"gte": 1, "lt": 5}, {"gte": 5}, {"term": {"integers": 4}}],
        "longs": [{"type": "long_range"}, {"lte": -1}, {"gt": -1}, {"term": {"longs": -1}}],
        "floats": [{"type": "float_range"}, {"gte": 0.5}, {"lt": 0.5}, {"term": {"floats": 0.5}}],
        "doubles": [{"type": "double_range"}, {"gte": 0.5}, {"lt": 0.5}, {"term": {"doubles": 0.5}}],
        "days": [{"type": "date_range"}, {"gte": "2020-01-01"}, {"lt": "2020-01-01"}, {"term": {"days": "2021-01-01"}}],
        "networks": [{"type": "ip_range"}, "10.0.0.0/24", "10.0.1.0/24", {"term": {"networks": "10.0.0.9"}}],
        "wildcard": [{"type": "wildcard"}, "/var/log", "/etc", {"wildcard": {"wildcard": "*r/l*"}}],
        "message": [{"type": "match_only_text"}, "disk full", "full disk", {"match_phrase": {"message": "disk full"}}],
        "typed": [{"type": "search_as_you_type"}, "old oak tree", "oak old", {"match": {"typed._2gram": "old oak"}}],
        "shop": [{"type": "constant_keyword", "value": "a"}, "a", null,
            {"bool": {"filter": [{"term": {"shop": "a"}}, {"term": {"long": 1}}]}}],
        "flattened": [{"type": "flattened"}, {"a": {"b": "x"}}, {"c": "x"}, {"term": {"flattened.a.b": "x"}}],
        "flat": [{"type": "flat_object"}, {"a": "x"}, {"a": "y"}, {"term": {"flat": "x"}}],
        "alias": [{"type": "alias", "path": "keyword"}, null, null, {"term": {"alias": "A"}}],
        "length": [{"type": "token_count", "analyzer": "standard"}, "a b", "a", {"term": {"length": 2}}],
        "version": [{"type": "version"}, "1.10.0", "1.9.0", {"term": {"version": "1.10.0"}}],
        "rank": [{"type": "rank_feature"}, 2.5, null, {"rank_feature": {"field": "rank"}}],
        "topics": [{"type": "rank_features"}, {"a": 3}, {"b": 4}, {"rank_feature": {"field": "topics.a"}}],
        "suggest": [{"type": "completion"}, {"input": "oak"}, null, {"exists": {"field": "suggest"}}],
        "place": [{"type": "geo_point"}, "52.5,13.4", [2.35, 48.85],
            {"geo_distance": {"distance": "50km", "place": {"lat": 52.4, "lon": 13.1}}}],
        "area": [{"type": "geo_shape"}, "POLYGON ((0 0, 4 0, 4 4, 0 0))", "POINT (9 9)",
            {"geo_shape": {"area": {"shape": {"type": "point", "coordinates": [3, 1]}}}}],
        "parts": [{"type": "nested", "include_in_root": true, "properties": {"name": {"type": "text"}, "n": {"type": "long"}}},
            [{"name": "oak leg", "n": 4}, {"name": "top", "n": 1}], [{"name": "leg", "n": 1}, {"n": 4}],
            {"nested": {"path": "parts", "query": {"query_string": {"query": "parts.name:leg AND parts.n:4"}}}}],
        "alert": [{"type": "percolator"}, {"match_all": {}}, null, {"exists": {"field": "alert"}}]
    }"#;
    rows.parse().unwrap()
}

/// An object of each field's entry at one place of its row, unless that is null.
fn column(place: usize) -> Value {
    let rows = table().as_object().unwrap().clone().into_iter();
    rows.map(|(field, mut row)| (field, row[place].take())).filter(|(_, entry)| !entry.is_null()).collect()
}

fn with_index(mappings: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.feed(&["create", "near", "--body", "-"], json!({"mappings": mappings}).to_string()).ok();
    sandbox
}

#[test]
#[ignore = "needs a cluster"]
fn every_type_is_searched_alike_on_a_cluster_and_in_the_copy_from_there() {
    let [properties, first, second, queries] = [0, 1, 2, 3].map(column);
    let (sandbox, remote) = (with_index(json!({"properties": properties})), Remote::new());
    let hits = [json!({"_id": "first", "_source": first}), json!({"_id": "second", "_source": second})];
    sandbox.feed(&["index", "near", "-"], format!("{}\n{}", hits[0], hits[1])).ok();
    sandbox.run(&["reindex", "near", "--to", &remote.url()]).ok().quiet();
    sandbox.run(&["reindex", &remote.url(), "--to", "back"]).ok().quiet();

    assert_eq!(
        sorted_lines(sandbox.run(&["export", "back"])),
        sorted_lines(sandbox.run(&["export", "near"]))
    );
    let copied = &sandbox.json(&["mapping", "back"])["back"]["mappings"]["properties"];
    for (field, query) in queries.as_object().unwrap() {
        let kind = properties[field]["type"].as_str().unwrap();
        assert_eq!(copied[field]["type"], kind.replace("flattened", "flat_object"));
        let body = json!({"query": query}).to_string();
        let in_copy = sandbox.feed(&["search", "back", "--body", "-", "--json"], &body).ok().json();
        for reply in [in_copy, remote.ask("POST", "/_search", &body)] {
            assert_eq!(ids(&reply), ["first"], "{query}");
        }
    }
}

#[test]
#[ignore = "needs a cluster"]
fn index_that_hides_a_part_of_its_source_moves_whole_or_not_at_all() {
    let source = r#"{"a":1,"secret":2}"#;
    for hiding in [json!({"excludes": ["secret"]}), json!({"enabled": false})] {
        let (sandbox, remote) = (with_index(json!({"_source": hiding})), Remote::new());
        sandbox.feed(&["index", "near", "-", "--id-field", "a"], source).ok();
        let reindex = ["reindex", "near", "--to", &remote.url()];
        sandbox.run(&reindex).exits(1).says("would lose values").says("--body");
        assert_eq!(remote.docs(), None);
        let showing = r#"{"mappings": {"_source": {"enabled": true}}}"#;
        sandbox.feed(&[&reindex[..], &["--body", "-"]].concat(), showing).ok();
        assert_eq!(remote.ask("GET", "/_source/1", "").to_string(), source);
    }
}

#[test]
fn each_make_gets_its_own_types_and_is_told_what_stays_behind() {
    let (open, elastic) = (Kind::OpenSearch(3), Kind::Elasticsearch(8, 19));
    for (kind, given, sent, left_out) in [
        (
            open,
            json!({"type": "flattened", "ignore_above": 9}),
            json!({"type": "flat_object"}),
            "ignore_above",
        ),
        (open, json!({"type": "constant_keyword"}), json!({"type": "keyword"}), ""),
        (
            open,
            json!({"type": "dense_vector", "dims": 2, "index_options": {"type": "hnsw"}}),
            json!({"type": "knn_vector", "dimension": 2, "space_type": "cosinesimil"}),
            "index_options",
        ),
        (elastic, json!({"type": "flat_object"}), json!({"type": "flattened"}), ""),
        (
            elastic,
            json!({"type": "knn_vector", "dimension": 2, "data_type": "byte", "method": {"space_type": "innerproduct"}}),
            json!({"type": "dense_vector", "dims": 2, "element_type": "byte", "similarity": "max_inner_product"}),
            "method",
        ),
    ] {
        let mappings = |field: &Value| json!({"dynamic_templates": [{"t": {"match": "t*", "mapping": field}}], "properties": {"f": field}});
        let (sandbox, mock) = (with_index(mappings(&given)), Mock::new(kind));
        let run = sandbox.run(&["reindex", "near", "--to", &mock.index_url("far")]).ok().says(left_out);
        assert_eq!(run.stderr.contains("left out"), !left_out.is_empty());
        for key in ["dynamic_templates", "properties"] {
            assert_eq!(mock.state().indexes["far"]["mappings"][key], mappings(&sent)[key]);
        }
    }
    let (sandbox, mock) =
        (with_index(json!({"properties": {"v": {"type": "dense_vector"}}})), Mock::new(open));
    sandbox
        .run(&["reindex", "near", "--to", &mock.index_url("far")])
        .exits(1)
        .says(r#""v" is a dense_vector"#);
    assert!(mock.state().indexes.is_empty());
}

#[test]
fn copy_takes_the_clusters_word_lists_from_a_folder_and_names_an_alias_without_a_target() {
    let settings = json!({"analysis.analyzer.default": {"type": "stop", "stopwords_path": "stop.txt"}});
    let properties = json!({"a": {"type": "alias", "path": "z"}, "z": {"type": "murmur3"}});
    let body = json!({"settings": {"index": settings}, "mappings": {"properties": properties}});
    let (sandbox, mock) =
        (Sandbox::new(), Mock::new(Kind::OpenSearch(3)).with_index("far", body, 0, &["{}"]));
    sandbox.write("stop.txt", "oak");
    let pull = ["reindex", &mock.index_url("far"), "--to", "near"];
    sandbox.run(&pull).exits(1).says("analysis.analyzer.default").says(r#""a", an alias of "z""#);
    sandbox.run(&[&pull[..], &["--keep-unindexed", "--word-lists", "."]].concat()).ok();
    sandbox.run(&["settings", "near"]).ok().prints("oak");
}
