//! What shapes a reply: fields, named queries, groups, slices, and the other highlighters.

use serde_json::{Value, json};
use shardwell::{Definition, SearchRequest, Snapshot};

use crate::naive::{Fixture, ids};
use crate::support::SimDisk;
use crate::support::sample::{self, library};

fn hits(snapshot: &Snapshot, body: Value) -> Value {
    let reply = snapshot.search(&SearchRequest::from_value(&body).unwrap()).unwrap();
    serde_json::to_value(reply).unwrap()["hits"].take()
}

fn each(hits: &Value, key: &str) -> Vec<Value> {
    hits["hits"].as_array().unwrap().iter().map(|hit| hit[key].clone()).collect()
}

#[test]
fn fields_come_as_the_mapping_reads_them() {
    let fixture = Fixture::with(
        json!({
            "n": {"type": "integer"}, "f": {"type": "float"}, "at": {"type": "date"}, "p": {"type": "geo_point"},
            "k": {"type": "keyword", "ignore_above": 3, "null_value": "-"}, "t": {"type": "text", "store": true}
        }),
        &[
            json!({"n": ["7", 2], "f": 1.1, "at": 86_400_000, "p": [4, 52], "k": ["b", "long", null], "t": "Oak"}),
        ],
    );
    let hit = |body| fixture.search(body)["hits"]["hits"][0].take();
    assert_eq!(
        hit(json!({"fields": ["*", "absent", {"field": "at", "format": "yyyy/MM/dd"}]}))["fields"],
        json!({"n": [7, 2], "f": [1.1], "at": ["1970/01/02"], "k": ["b", "-"], "t": ["Oak"],
               "p": [{"type": "Point", "coordinates": [4.0, 52.0]}]})
    );
    assert_eq!(
        hit(json!({"docvalue_fields": ["n", "k", {"field": "f", "format": "#.00"}]}))["fields"],
        json!({"n": [2, 7], "k": ["-", "b"], "f": ["1.10"]})
    );
    let stored = hit(json!({"stored_fields": ["t", "n"]}));
    assert_eq!((&stored["fields"], stored.get("_source")), (&json!({"t": ["Oak"]}), None));
    let scripts = json!({"a": {"script": "doc['n'].value * 2"}, "b": {"script": "params._source.t"}});
    assert_eq!(hit(json!({"script_fields": scripts}))["fields"], json!({"a": [4], "b": ["Oak"]}));
    assert!(fixture.try_search(json!({"docvalue_fields": ["t"]})).is_err());
}

#[test]
fn named_queries_and_fields_reach_documents_and_inner_hits() {
    let fixture = Fixture::with(
        json!({"o": {"type": "nested", "properties": {"n": {"type": "long"}}}}),
        &[json!({"a": 1, "o": [{"n": 1}, {"n": 5}]})],
    );
    let nested = json!({"path": "o", "_name": "outer", "query": {"range": {"o.n": {"gt": 2, "_name": "big"}}},
                        "inner_hits": {"docvalue_fields": ["o.n"]}});
    let should = json!([{"nested": nested}, {"terms": {"a": [2], "_name": "two"}}, {"terms": {"a": [1], "_name": "one"}}]);
    let hit = fixture.search(json!({"query": {"bool": {"should": should}}}))["hits"]["hits"][0].take();
    assert_eq!(hit["matched_queries"], json!(["outer", "one"]));
    let inner = &hit["inner_hits"]["o"]["hits"]["hits"][0];
    assert_eq!((&inner["matched_queries"], &inner["fields"]), (&json!(["big"]), &json!({"o.n": [5]})));
}

#[test]
fn collapse_keeps_the_first_hit_of_each_group_in_any_layout() {
    for (shards, sort, field) in
        [(1, "_score", "year"), (4, "_score", "tenant"), (4, "price", "year"), (3, "_id", "year")]
    {
        let snapshot = library(shards, 200).1.snapshot().unwrap();
        let query = json!({"match": {"title": "sea wolf"}});
        let all = hits(&snapshot, json!({"query": query, "sort": sort, "size": 200}));
        let mut groups: Vec<(Value, Vec<Value>)> = Vec::new();
        for (id, source) in each(&all, "_id").into_iter().zip(each(&all, "_source")) {
            match groups.iter_mut().find(|group| group.0 == source[field]) {
                Some(group) => group.1.push(id),
                None => groups.push((source[field].clone(), vec![id])),
            }
        }
        let collapse = json!({"field": field, "inner_hits": {"name": "all", "size": 100, "sort": sort}});
        let page = hits(
            &snapshot,
            json!({"query": query, "sort": sort, "from": 1, "size": 6, "collapse": collapse}),
        );
        let found = each(&page, "fields").into_iter().zip(each(&page, "inner_hits"));
        let found: Vec<_> =
            found.map(|(own, inner)| (own[field][0].clone(), each(&inner["all"]["hits"], "_id"))).collect();
        assert_eq!(found, groups[1..groups.len().min(7)]);
        assert_eq!(each(&page, "_id"), found.iter().map(|group| group.1[0].clone()).collect::<Vec<_>>());
        assert_eq!(page["total"], all["total"]);
    }
}

#[test]
fn slices_and_terminate_after_are_the_same_in_any_layout() {
    let [one, many] = [1, 5].map(|shards| library(shards, 150).1.snapshot().unwrap());
    let found = |snapshot: &Snapshot, key: &str, value: Value| {
        each(&hits(snapshot, json!({key: value, "size": 200})), "_id")
    };
    let all = found(&one, "sort", json!("_doc"));
    let slices = [0, 1, 2].map(|id| found(&many, "slice", json!({"id": id, "max": 3})));
    assert!(slices.iter().all(|slice| slice.len() > 20) && slices.concat().len() == all.len());
    assert!(all.iter().all(|id| slices.concat().contains(id)));
    assert_eq!(slices[1], found(&one, "slice", json!({"id": 1, "max": 3})));
    assert_eq!(found(&many, "terminate_after", json!(17)), all[..17]);
    let is_cut =
        |most| many.search(&SearchRequest::default().terminate_after(most)).unwrap().terminated_early;
    assert_eq!([0, 17, all.len()].map(is_cut), [None, Some(true), Some(false)]);
}

#[test]
fn indexes_take_boosts_and_sort_by_one_numeric_type() {
    let disk = SimDisk::default();
    let snapshots = [("whole", "long", "2"), ("parts", "double", "2.5")].map(|(name, kind, value)| {
        let definition =
            Definition::from_value(&json!({"mappings": {"properties": {"n": {"type": kind}}}})).unwrap();
        let index = disk.create_index(format!("/data/{name}"), &definition).unwrap();
        let source = format!(r#"{{"n": {value}}}"#);
        sample::commit(&index, |writer| writer.apply(shardwell::Op::index(&source)).map(drop)).unwrap();
        index.snapshot().unwrap()
    });
    let search = |body| Snapshot::search_all(&snapshots, &SearchRequest::from_value(&body).unwrap());
    let best = search(json!({"indices_boost": [{"pa*": 3}]})).unwrap().hits.remove(0);
    assert_eq!((&*best.index, best.score), ("parts", Some(3.0)));
    let sorted = search(json!({"sort": {"n": {"order": "desc", "numeric_type": "double"}}})).unwrap().hits;
    assert_eq!([&sorted[0].sort[0], &sorted[1].sort[0]], [2.5, 2.0]);
    assert!(search(json!({"indices_boost": [{"other": 2}]})).is_err());
}

#[test]
fn sort_by_id_or_write_order_takes_only_the_options_that_hold() {
    let fixture = Fixture::with(json!({}), &[json!({}), json!({})]);
    for key in ["_id", "_doc"] {
        let sorted = |options: Value| fixture.try_search(json!({"sort": {key: options}}));
        let reply = sorted(json!({"order": "desc", "mode": "min", "missing": "_first"})).unwrap();
        assert_eq!(ids(&reply), ["1", "0"]);
        for (option, value) in [("mode", "sum"), ("numeric_type", "double")] {
            let error = sorted(json!({option: value})).unwrap_err();
            assert!(error.to_string().contains(option), "{error}");
        }
    }
}

#[test]
fn highlighters_cut_and_match_as_asked() {
    let fixture = Fixture::with(
        json!({"t": {"type": "text", "fields": {"stems": {"type": "text", "analyzer": "english"}}}}),
        &[json!({"t": "The quick brown fox was running past the lazy dog and then a second fox ran off"})],
    );
    let marked = |options: Value| {
        let query = json!({"multi_match": {"query": "fox runs", "fields": ["t", "t.stems"]}});
        let reply = fixture.search(json!({"query": query, "highlight": {"fields": {"t": options}}}));
        assert_eq!(ids(&reply), ["0"]);
        reply["hits"]["hits"][0]["highlight"]["t"].clone()
    };
    assert_eq!(
        marked(json!({"type": "plain", "fragment_size": 20})),
        json!(["The quick brown <em>fox</em>", " a second <em>fox</em> ran off"])
    );
    assert_eq!(
        marked(json!({"type": "fvh", "fragment_size": 18}))[0],
        "quick brown <em>fox</em> was running"
    );
    let whole = |options| marked(options)[0].as_str().unwrap().to_owned();
    assert!(whole(json!({"matched_fields": ["t.stems"]})).contains("<em>fox</em> was <em>running</em>"));
    assert_eq!(whole(json!({"highlight_query": {"match": {"t": "dog"}}})).matches("<em>").count(), 1);
    assert_eq!(whole(json!({"max_analyzer_offset": 30})).matches("<em>").count(), 1);
}

#[test]
fn metadata_is_among_the_fields_only_when_it_is_named_in_full() {
    let fixture = Fixture::with(json!({"n": {"type": "long"}}), &[json!({"n": 7})]);
    let fields = |body| fixture.search(body)["hits"]["hits"][0]["fields"].clone();
    assert_eq!(fields(json!({"fields": ["*"]})), json!({"n": [7]}));
    assert_eq!(
        fields(json!({"fields": ["n", "_id", "_index", "_routing", "_version"]})),
        json!({"n": [7], "_id": ["0"], "_index": ["test"], "_version": [1]})
    );
    assert_eq!(fields(json!({"stored_fields": "_none_", "docvalue_fields": ["_id"]})), json!({"_id": ["0"]}));
}

#[test]
fn collapsed_page_has_a_cursor_only_if_that_would_be_taken() {
    let fixture = Fixture::with(json!({"n": {"type": "long"}}), &[json!({"n": 1}), json!({"n": 2})]);
    let cursor = |sort: &str| {
        let body = json!({"collapse": {"field": "n"}, "sort": sort, "size": 1});
        fixture.snapshot().search(&SearchRequest::from_value(&body).unwrap()).unwrap().cursor
    };
    assert!(cursor("n").is_some());
    assert_eq!(cursor("_score"), None);
}

#[test]
fn column_comes_once_in_each_format() {
    let fixture = Fixture::with(
        json!({"at": {"type": "date"}, "f": {"type": "flat_object"}}),
        &[json!({"at": 86_400_000, "f": {"a": "x", "b": "y"}})],
    );
    let [year, millis] = ["yyyy", "epoch_millis"].map(|format| json!({"field": "at", "format": format}));
    let reply = fixture.search(json!({"docvalue_fields": [year, millis, year, "f.b"]}));
    assert_eq!(reply["hits"]["hits"][0]["fields"], json!({"at": ["1970", "86400000"], "f.b": ["y"]}));
}

#[test]
fn highlights_keep_to_the_length_and_the_source_that_an_index_allows() {
    let fixture = Fixture::new(json!({
        "settings": {"highlight.max_analyzed_offset": 12},
        "mappings": {"_source": {"excludes": ["hidden"]}}
    }));
    fixture.add(&[json!({"t": "An oak é by the road", "short": "oak", "hidden": "oak"})]).unwrap();
    let highlight = |fields: Value| {
        let body = json!({"query": {"query_string": {"query": "oak"}}, "highlight": {"fields": fields}});
        fixture.try_search(body).map(|mut reply| reply["hits"]["hits"][0]["highlight"].take())
    };
    assert!(highlight(json!({"t": {}})).unwrap_err().to_string().contains("max_analyzed_offset"));
    let plain = json!({"t": {"type": "plain", "max_analyzer_offset": 8}});
    assert_eq!(highlight(plain).unwrap(), json!({"t": ["An <em>oak</em> é"]}));
    assert_eq!(highlight(json!({"short": {}, "hidden": {}})).unwrap(), json!({"short": ["<em>oak</em>"]}));
}

#[test]
fn integers_and_decimals_of_several_indexes_sort_together() {
    let whole = Fixture::with(json!({"n": {"type": "long"}}), &[json!({"n": 3}), json!({}), json!({"n": 1})]);
    let parts = Fixture::with(json!({"n": {"type": "float"}}), &[json!({"n": 1.5})]);
    let request = SearchRequest::from_value(&json!({"sort": "n", "size": 3})).unwrap();
    let reply = json!(Snapshot::search_all(&[whole.snapshot(), parts.snapshot()], &request).unwrap());
    assert_eq!(each(&reply["hits"], "sort"), [json!([1.0]), json!([1.5]), json!([3.0])]);
}
