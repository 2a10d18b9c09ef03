//! Field types, their options, and dynamic mapping, as searches see them.

use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, ReindexOptions};

use crate::naive::{Fixture, ids};

fn dynamic() -> Fixture {
    Fixture::with(json!({}), &[])
}

fn type_of(fixture: &Fixture, field: &str) -> Option<&'static str> {
    fixture.snapshot().definition().field_type(field)
}

#[test]
fn dynamic_fields_take_the_type_of_their_first_value() {
    let fixture = dynamic();
    let source = json!({"b": true, "i": [null, 1], "d": 1.5, "t": "2031-04-05", "s": "5", "o": {"u": u64::MAX}, "e": []});
    fixture.add(&[source]).unwrap();
    let types = ["b", "i", "d", "t", "s", "s.keyword", "o.u", "e"]
        .map(|field| type_of(&fixture, field).unwrap_or("-"));
    assert_eq!(types, ["boolean", "long", "double", "date", "text", "keyword", "unsigned_long", "-"]);
}

#[test]
fn dynamic_integer_field_widens_when_a_decimal_arrives() {
    let (five, more, mixed) = (json!({"price": 5}), json!({"price": 5.99}), json!({"price": [1, 2.5]}));
    let (later, together) = (dynamic(), dynamic());
    later.add(&[&five]).unwrap();
    later.add(&[&more, &mixed]).unwrap();
    together.add(&[&five, &more, &mixed]).unwrap();
    let check = |fixture: &Fixture| {
        assert_eq!(type_of(fixture, "price"), Some("double"));
        assert_eq!(fixture.find(json!({"range": {"price": {"gt": 5.5}}})), "1");
        assert_eq!(fixture.find(json!({"range": {"price": {"gt": 4.5, "lt": 5.5}}})), "0");
        assert_eq!(fixture.find(json!({"terms": {"price": [5, 2.5]}})), "0 2");
        let aggs = json!({"sum": {"sum": {"field": "price"}}, "top": {"terms": {"field": "price"}}});
        let reply = fixture.search(json!({"sort": "price", "aggs": aggs}));
        assert_eq!(ids(&reply), ["2", "0", "1"]);
        assert_eq!(reply["aggregations"]["sum"]["value"], 14.49);
        assert_eq!(reply["aggregations"]["top"]["buckets"][2]["key"], 5.0);
    };
    for fixture in [later, together] {
        check(&fixture);
        fixture.index.reindex(&ReindexOptions::shards(1), |_| {}).unwrap();
        check(&fixture);
    }
}

#[test]
fn integer_that_a_double_would_round_keeps_its_field_from_widening() {
    let fixture = dynamic();
    fixture.add(&[json!({"n": 9_007_199_254_740_993_u64})]).unwrap();
    assert_eq!(fixture.add(&[json!({"n": 0.5})]).unwrap_err().kind(), ErrorKind::InvalidDocument);
    assert_eq!(fixture.find(json!({"term": {"n": 9_007_199_254_740_993_u64}})), "0");
    assert_eq!(fixture.find(json!({"term": {"n": 9_007_199_254_740_992_u64}})), "");
}

#[test]
fn only_full_dates_are_detected() {
    let fixture = dynamic();
    fixture.add(&[json!({"code": "2031-04"}), json!({"code": "A-17"})]).unwrap();
    assert_eq!(fixture.find(json!({"terms": {"code.keyword": ["2031-04", "A-17"]}})), "0 1");
}

#[test]
fn name_that_is_both_a_value_and_an_object_is_rejected_with_both_keys() {
    let fixture = dynamic();
    let error = fixture.add(&[r#"{"size":3,"size.unit":"cm"}"#]).unwrap_err();
    assert!(error.to_string().contains("\"size\"") && error.to_string().contains("\"size.unit\""), "{error}");
    assert_eq!(type_of(&fixture, "size"), None);
}

#[test]
fn value_that_does_not_fit_rejects_the_document_and_names_the_field() {
    for (options, value) in [
        (json!({"type": "byte"}), json!(128)),
        (json!({"type": "long"}), json!("many")),
        (json!({"type": "long", "coerce": false}), json!("5")),
        (json!({"type": "unsigned_long"}), json!(-1)),
        (json!({"type": "float"}), json!(1e39)),
        (json!({"type": "boolean"}), json!("yes")),
        (json!({"type": "date"}), json!("2031-02-30")),
        (json!({"type": "keyword"}), json!({"a": 1})),
        (json!({"type": "object"}), json!(1)),
        (json!({"dynamic": "strict"}), json!({"new": 1})),
    ] {
        let error = Fixture::with(json!({"odd": options}), &[]).add(&[json!({"odd": value})]).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidDocument && error.to_string().contains("odd"), "{error:?}");
    }
}

#[test]
fn options_decide_what_is_searchable() {
    let fields = json!({
        "short": {"type": "keyword", "ignore_above": 3},
        "state": {"type": "keyword", "null_value": "none"},
        "name": {"type": "keyword", "normalizer": "lowercase", "copy_to": "all"},
        "all": {"type": "text"},
        "day": {"type": "date", "format": "dd/MM/yyyy"},
        "cents": {"type": "scaled_float", "scaling_factor": 100},
        "column": {"type": "keyword", "index": false},
        "terms": {"type": "keyword", "doc_values": false},
        "points": {"type": "long", "doc_values": false},
        "hidden": {"type": "text", "index": false},
        "blob": {"enabled": false},
        "loose": {"dynamic": false},
    });
    let first = json!({
        "short": "oak", "state": null, "name": "Ada King", "day": "05/04/2031", "cents": 1.239, "column": "c",
        "terms": "t", "points": "7", "hidden": "h", "blob": {"a": [1, {}]}, "loose": {"a": 1},
    });
    let fixture = Fixture::with(fields, &[first.clone(), json!({"short": "birch"})]);
    for query in [
        json!({"exists": {"field": "short"}}),
        json!({"term": {"state": "none"}}),
        json!({"term": {"name": "ADA KING"}}),
        json!({"match": {"all": "king"}}),
        json!({"range": {"day": {"gte": "2031-04", "format": "yyyy-MM"}}}),
        json!({"term": {"cents": 1.24}}),
        json!({"term": {"column": "c"}}),
        json!({"prefix": {"terms": "t"}}),
        json!({"exists": {"field": "terms"}}),
        json!({"range": {"points": {"gt": 6}}}),
    ] {
        assert_eq!(fixture.find(query.clone()), "0", "{query}");
    }
    assert_eq!(fixture.find(json!({"query_string": {"query": "blob.a:1 loose.a:1"}})), "");
    assert!(fixture.try_search(json!({"query": {"match": {"hidden": "h"}}})).is_err());
    assert!(fixture.try_search(json!({"sort": "terms"})).is_err());
    assert_eq!(fixture.search(json!({}))["hits"]["hits"][0]["_source"], first);
}

#[test]
fn new_field_works_at_once_and_reaches_older_documents_by_a_reindex() {
    let fixture = Fixture::with(json!({"title": {"type": "text"}}), &[json!({"title": "Oak"})]);
    let with_exact =
        json!({"properties": {"title": {"type": "text", "fields": {"exact": {"type": "keyword"}}}}});
    let mut writer = fixture.index.writer().unwrap();
    assert_eq!(writer.put_mapping(&with_exact.to_string()).unwrap(), ["title.exact"]);
    let retyped = writer.put_mapping(r#"{"properties": {"title": {"type": "keyword"}}}"#);
    assert_eq!(retyped.unwrap_err().kind(), ErrorKind::InvalidMapping);
    writer.commit().unwrap();
    drop(writer);
    fixture.add(&[json!({"title": "Oak"})]).unwrap();
    assert_eq!(fixture.find(json!({"term": {"title.exact": "Oak"}})), "1");
    fixture.index.reindex(&ReindexOptions::default(), |_| {}).unwrap();
    assert_eq!(fixture.find(json!({"term": {"title.exact": "Oak"}})), "0 1");
}

#[test]
fn what_a_mapping_cannot_have_is_refused_by_name() {
    let field = |options: Value| json!({"mappings": {"properties": {"a": options}}});
    for (body, named) in [
        (json!({"mappings": {"_source": {"mode": "synthetic"}}}), "synthetic"),
        (json!({"mappings": {"dynamic_templates": [{"a": {"runtime": {}}}]}}), "runtime"),
        (json!({"settings": {"number_of_shard": 2}}), "number_of_shards"),
        (field(json!({"type": "join"})), "join"),
        (field(json!({"type": "keywrod"})), "keyword"),
        (field(json!({"type": "text", "analyzer": "thai"})), "thai"),
        (field(json!({"type": "text", "fielddata_frequency_filter": {}})), "fielddata_frequency_filter"),
    ] {
        let error = Definition::from_json(&body.to_string()).unwrap_err();
        assert!(format!("{error:?}").contains(named), "{error:?}");
    }
}

#[test]
fn similarity_settings_change_scores_as_bm25_says() {
    let score = |similarity: Value| {
        let fixture = Fixture::new(json!({"settings": {"similarity": {"default": similarity}}}));
        fixture.add(&[json!({"t": "oak oak ash"}), json!({"t": "elm"})]).unwrap();
        fixture.search(json!({"query": {"match": {"t": "oak"}}}))["hits"]["max_score"].as_f64().unwrap()
    };
    let bm25 = |k1: f64, b: f64| 2f64.ln() * 2.0 / (2.0 + k1 * (1.0 - b + b * 3.0 / 2.0));
    assert!((score(json!({"type": "BM25", "k1": 2, "b": 0.3})) - bm25(2.0, 0.3)).abs() < 1e-6);
    assert!((score(json!({"type": "LegacyBM25"})) - 2.2 * bm25(1.2, 0.75)).abs() < 1e-6);
}
