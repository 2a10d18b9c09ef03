//! The types beyond text, keywords and numbers. Each test runs again after a merge and after both kinds of reindex.
//!
//! Expected scores are OpenSearch 3.5's.

use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, ReindexOptions, SearchRequest, Snapshot};

use crate::mapping_options::scores;
use crate::naive::{Fixture, ids};
use crate::support::sample::assert_sound;

/// Checks an index of these values of the field `f` in several layouts, and that it rejects each misfit by name.
fn in_every_layout(mapping: Value, values: &[Value], misfits: &[Value], check: impl Fn(&Fixture)) {
    let mut fixture = Fixture::with(json!({"f": mapping}), &[]);
    for some in values.chunks(values.len().div_ceil(2)) {
        fixture.add(&some.iter().map(|value| json!({"f": value})).collect::<Vec<_>>()).unwrap();
    }
    for misfit in misfits {
        let error = fixture.add(&[json!({"f": misfit})]).expect_err(&misfit.to_string());
        assert!(error.to_string().contains("field \"f\""), "{error}");
    }
    fixture.reopen();
    check(&fixture);
    let parsing_again = r#"{"mappings": {"date_detection": false}}"#;
    for options in [ReindexOptions::shards(1), ReindexOptions::default().body(parsing_again)] {
        fixture.index.reindex(&options, |_| {}).unwrap();
        assert_sound(&fixture.index);
        check(&fixture);
    }
}

#[test]
fn ranges_relate_to_a_query_as_intervals_do() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut interval = || {
        let start = random.i32(-9..9);
        (start, start + random.i32(0..6))
    };
    let documents: Vec<Vec<_>> = (0..30).map(|doc| (0..doc % 3).map(|_| interval()).collect()).collect();
    let queries: Vec<_> = (0..10).map(|_| interval()).collect();
    let spelt = |&(first, last): &(i32, i32)| json!({"gt": first - 1, "lte": last});
    let values: Vec<Value> = documents.iter().map(|ranges| ranges.iter().map(spelt).collect()).collect();
    let misfits = [json!(5), json!({"gte": 2, "lt": 2}), json!({"over": 1}), json!({"gte": "x"})];
    in_every_layout(json!({"type": "integer_range"}), &values, &misfits, |fixture| {
        for (&(low, high), relation) in
            queries.iter().zip(["intersects", "within", "contains"].iter().cycle())
        {
            let holds = |&(first, last): &(i32, i32)| match *relation {
                "within" => low <= first && last <= high,
                "contains" => first <= low && high <= last,
                _ => first <= high && low <= last,
            };
            let expected = (0..30).filter(|&doc| documents[doc].iter().any(holds)).map(|doc| doc.to_string());
            let found =
                fixture.find(json!({"range": {"f": {"gte": low, "lt": high + 1, "relation": relation}}}));
            assert_eq!(found, expected.collect::<Vec<_>>().join(" "));
        }
    });
}

#[test]
fn ranges_hold_dates_floats_and_networks() {
    for (name, inside, open, point) in [
        (
            "date_range",
            json!({"gte": "2020-01-01", "lte": "2020-01-02"}),
            json!({"gt": "2020-01-02"}),
            json!("2020-01-01T10:00:00"),
        ),
        ("double_range", json!({"gte": -1.5, "lte": 0.25}), json!({"gt": 0.25, "lte": null}), json!(0.25)),
        ("ip_range", json!("10.0.0.0/24"), json!({"gte": "10.0.1.0"}), json!("10.0.0.255")),
    ] {
        let fixture = Fixture::with(
            json!({"f": {"type": name}}),
            &[json!({"f": inside}), json!({"f": open}), json!({})],
        );
        assert_eq!(fixture.find(json!({"term": {"f": point}})), "0");
        assert_eq!(fixture.find(json!({"range": {"f": {"gte": point}}})), "0 1");
        assert!(fixture.try_search(json!({"sort": "f"})).is_err());
    }
}

#[test]
fn flattened_leaves_are_found_with_and_without_their_keys() {
    let values =
        [json!({"a": {"b": 1}, "z": ["red", true, null]}), json!([{"a.b": "red"}, {"zz": "2"}]), json!({})];
    for name in ["flattened", "flat_object"] {
        in_every_layout(json!({"type": name}), &values, &[json!("text")], |fixture| {
            assert_eq!(fixture.find(json!({"term": {"f": "red"}})), "0 1");
            assert_eq!(fixture.find(json!({"match": {"f.a.b": 1}})), "0");
            assert_eq!(fixture.find(json!({"wildcard": {"f.z": "*e*"}})), "0");
            assert_eq!(fixture.find(json!({"range": {"f.a.b": {"gt": "1"}}})), "1");
            assert_eq!(fixture.find(json!({"exists": {"field": "f.z"}})), "0");
            assert_eq!(fixture.find(json!({"query_string": {"query": "f.a.b:re* AND f.zz:2"}})), "1");
            assert_eq!(
                fixture.find(json!({"multi_match": {"query": "red", "fields": ["f.z", "f.a.b"]}})),
                "0 1"
            );
            let counted =
                |field| fixture.try_search(json!({"aggs": {"a": {"cardinality": {"field": field}}}}));
            assert_eq!(counted("f").unwrap()["aggregations"]["a"]["value"], 4);
            assert_eq!(counted("f.z").unwrap_err().kind(), ErrorKind::Unsupported);
            assert_eq!(fixture.snapshot().definition().field_names().collect::<Vec<_>>(), ["f"]);
        });
    }
}

#[test]
fn versions_sort_by_precedence() {
    let values = ["1.10.0", "1.2.0", "1.2.0-rc.10", "1.2.0-rc.2", "1.2.0-rc", "1.2.0-1", "1.2.0-rc-a+b7"]
        .map(Value::from);
    in_every_layout(json!({"type": "version"}), &values, &[json!("1.2"), json!("1.2.x")], |fixture| {
        let reply = fixture.search(json!({"sort": "f"}));
        assert_eq!(ids(&reply), ["5", "4", "3", "2", "6", "1", "0"]);
        assert_eq!(reply["hits"]["hits"][4]["sort"], json!(["1.2.0-rc-a+b7"]));
        assert_eq!(fixture.find(json!({"range": {"f": {"gte": "1.2.0"}}})), "0 1");
        assert_eq!(fixture.find(json!({"prefix": {"f": "1.1"}})), "0");
    });
}

#[test]
fn rank_features_score_by_each_function() {
    in_every_layout(
        json!({"type": "rank_feature"}),
        &[3.3, 10.0, 77.0].map(Value::from),
        &[json!(0), json!([1, 2])],
        |fixture| {
            let of = |function: &str, parameters| {
                scores(fixture, json!({"rank_feature": {"field": "f", function: parameters}}))
            };
            assert_eq!(of("saturation", json!({})), [0.19518965, 0.42384106, 0.8499483]);
            assert_eq!(of("log", json!({"scaling_factor": 2})), [1.667117, 2.4849067, 4.3694477]);
            assert_eq!(of("linear", json!({})), [3.296875, 10.0, 77.0]);
            let query =
                json!({"bool": {"must": {"match_all": {}}, "should": {"rank_feature": {"field": "f"}}}});
            assert_eq!(ids(&fixture.search(json!({"query": query, "size": 2}))), ["2", "1"]);
        },
    );
    let values = [json!({"a": 1, "b": 9}), json!({"a": 2}), json!({"a": 3}), json!({"ab": 4})];
    in_every_layout(json!({"type": "rank_features"}), &values, &[json!(1), json!({"a": -1})], |fixture| {
        let query = json!({"rank_feature": {"field": "f.a", "sigmoid": {"pivot": 2, "exponent": 0.5}}});
        assert_eq!(scores(fixture, query), [0.41421357, 0.5, 0.5505102]);
    });
    let lowering = json!({"f": {"type": "rank_feature", "positive_score_impact": false}});
    let fixture = Fixture::with(lowering, &[json!({"f": 2}), json!({"f": 6})]);
    assert_eq!(scores(&fixture, json!({"rank_feature": {"field": "f", "saturation": {"pivot": 2}}}))[0], 0.5);
}

#[test]
fn search_as_you_type_finds_runs_of_words() {
    let values = ["quick brown fox fox", "the quick dog", "brown bear is quick and big"].map(Value::from);
    in_every_layout(json!({"type": "search_as_you_type"}), &values, &[json!({"a": 1})], |fixture| {
        assert_eq!(scores(fixture, json!({"match": {"f._2gram": "quick brown"}})), [0.46484798]);
        assert_eq!(scores(fixture, json!({"match_phrase": {"f": "quick brown"}})), [0.46484798]);
        assert_eq!(fixture.find(json!({"match_phrase": {"f": "bear is quick and"}})), "2");
        assert_eq!(fixture.find(json!({"match_bool_prefix": {"f._2gram": "quick br"}})), "0");
        assert_eq!(fixture.find(json!({"match_bool_prefix": {"f._3gram": "quick br"}})), "");
        assert_eq!(
            fixture.snapshot().definition().mappings()["properties"]["f"],
            json!({"type": "search_as_you_type"})
        );
    });
}

#[test]
fn constant_keyword_is_in_every_document() {
    in_every_layout(
        json!({"type": "constant_keyword", "value": "shop"}),
        &[json!("shop"), json!(null)],
        &[json!("other")],
        |fixture| {
            assert_eq!(fixture.find(json!({"prefix": {"f": "sh"}})), "0 1");
            assert_eq!(fixture.find(json!({"term": {"f": "other"}})), "");
            let reply = fixture.search(json!({"aggs": {"a": {"terms": {"field": "f"}}}}));
            assert_eq!(reply["aggregations"]["a"]["buckets"], json!([{"key": "shop", "doc_count": 2}]));
        },
    );
}

#[test]
fn token_count_counts_removed_words_unless_told_not_to() {
    for (counts_gaps, count) in [(true, 3), (false, 2)] {
        let mapping =
            json!({"type": "token_count", "analyzer": "stop", "enable_position_increments": counts_gaps});
        in_every_layout(mapping, &[json!("the quick dog"), json!("cat")], &[], |fixture| {
            assert_eq!(fixture.find(json!({"term": {"f": count}})), "0");
        });
    }
}

#[test]
fn unsearched_types_are_checked_and_known_to_exist() {
    for (mapping, value, misfits) in [
        (
            json!({"type": "completion"}),
            json!(["a", {"input": ["b"], "weight": 3}]),
            [json!(5), json!({"input": "a", "weight": -1})],
        ),
        (json!({"type": "percolator"}), json!({"match": {"t": "x"}}), [json!("x"), json!({})]),
        (json!({"type": "dense_vector", "dims": 2}), json!([0.5, 1]), [json!([1]), json!([0, 0])]),
        (
            json!({"type": "knn_vector", "dimension": 2, "data_type": "byte"}),
            json!([0, 0]),
            [json!([1, 200]), json!(1)],
        ),
    ] {
        in_every_layout(mapping, &[value, json!(null)], &misfits, |fixture| {
            assert_eq!(fixture.find(json!({"exists": {"field": "f"}})), "0");
            assert_eq!(fixture.find(json!({"query_string": {"query": "present"}})), "");
            let error = fixture.try_search(json!({"query": {"term": {"f": "a"}}})).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
        });
    }
}

#[test]
fn alias_stands_for_its_own_target_in_each_index() {
    let with_target = |path: &str, value: &str| {
        Fixture::with(
            json!({"name": {"type": "alias", "path": path}, path: {"type": "wildcard"}}),
            &[json!({path: value})],
        )
    };
    let (old, new) = (with_target("old", "b"), with_target("new", "a"));
    assert_eq!(old.find(json!({"wildcard": {"name": "?"}})), "0");
    assert!(old.add(&[json!({"name": "x"})]).unwrap_err().to_string().contains("alias"));
    let request =
        SearchRequest::from_value(&json!({"sort": "name", "aggs": {"a": {"terms": {"field": "name"}}}}))
            .unwrap();
    let response = Snapshot::search_all(&[old.snapshot(), new.snapshot()], &request).unwrap();
    assert_eq!(response.hits[0].sort, ["a"]);
    assert_eq!(response.aggregation("a").unwrap().buckets().len(), 2);
    let dangling = json!({"mappings": {"properties": {"name": {"type": "alias", "path": "name"}}}});
    assert_eq!(Definition::from_value(&dangling).unwrap_err().kind(), ErrorKind::InvalidMapping);
}

#[test]
fn ip_range_aggregation_counts_networks_and_spans() {
    let sources = [json!({"ip": "10.0.0.0"}), json!({"ip": ["10.0.0.1", "10.0.0.2"]}), json!({})];
    let fixture = Fixture::with(json!({"ip": {"type": "ip"}}), &sources);
    let ranges = json!([{"from": "10.0.0.1"}, {"mask": "10.0.0.0/31"}, {"key": "low", "to": "10.0.0.0"}]);
    let reply = fixture.search(
        json!({"aggs": {"a": {"ip_range": {"field": "ip", "missing": "1.1.1.1", "ranges": ranges}}}}),
    );
    let expected = json!([
        {"key": "low", "to": "10.0.0.0", "doc_count": 1},
        {"key": "10.0.0.0/31", "from": "10.0.0.0", "to": "10.0.0.2", "doc_count": 2},
        {"key": "10.0.0.1-*", "from": "10.0.0.1", "doc_count": 1},
    ]);
    assert_eq!(reply["aggregations"]["a"]["buckets"], expected);
}

#[test]
fn wildcard_field_finds_through_its_trigrams_what_a_keyword_does() {
    let mut random = fastrand::Rng::with_seed(12);
    let mut text = |length: usize| -> String {
        (0..length).filter_map(|_| random.choice(['a', 'b', 'B', 'c', 'é', '/'])).collect()
    };
    let properties = json!({"f": {"type": "wildcard", "fields": {"plain": {"type": "keyword"}}}});
    let fixture =
        Fixture::with(properties, &(0..1500).map(|id| json!({"f": text(id % 14)})).collect::<Vec<_>>());
    for round in 0..2 {
        for length in (1..7).cycle().take(60) {
            let pattern = format!("{}*{}?{}*", text(length % 3), text(length), text(length % 4));
            let found = |field: &str| {
                let query = json!({"wildcard": {field: {"value": pattern, "case_insensitive": round == 1}}});
                fixture.search(json!({"query": query, "size": 20}))["hits"].take()
            };
            assert_eq!(found("f"), found("f.plain"), "{pattern}");
        }
        fixture.index.reindex(&ReindexOptions::shards(1), |_| {}).unwrap();
        assert_sound(&fixture.index);
    }
}
