//! Each limit of queries and mappings, at the limit and one past it.

use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, Op, Query, Result, SearchRequest};

use crate::naive::Fixture;

/// `attempt` has to succeed with `limit`, and be refused with one more in words that have `named`.
#[track_caller]
fn holds<T>(limit: usize, named: &str, attempt: impl Fn(usize) -> Result<T>) {
    attempt(limit).unwrap();
    let error = attempt(limit + 1).err().expect("one past the limit is refused");
    assert!(error.to_string().replace(',', "").contains(named), "{error:?}");
}

fn fixture() -> Fixture {
    let fields = json!({"title": {"type": "text"}, "tag": {"type": "keyword"}, "n": {"type": "long"}});
    Fixture::with(fields, &[json!({"title": "w1 w2", "tag": "w1", "n": 1})])
}

fn words(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("w{number}")).collect()
}

fn define(mappings: Value) -> Result<Definition> {
    Definition::from_json(&json!({"mappings": mappings}).to_string())
}

#[test]
fn clauses_are_limited_on_all_levels_together() {
    let fixture = fixture();
    let query = |query| fixture.try_search(json!({"query": query}));
    let terms = |count| words(count).iter().map(|word| json!({"term": {"title": word}})).collect::<Value>();
    holds(1024, "1024", |count| query(json!({"bool": {"should": terms(count)}})));
    holds(1024, "1024", |count| {
        query(json!({"bool": {"should": terms(500), "filter": {"bool": {"must_not": terms(count - 500)}}}}))
    });
    for kind in ["match", "match_phrase"] {
        holds(1024, "1024", |count| query(json!({kind: {"title": words(count).join(" ")}})));
    }
    for (kind, operator) in [("query_string", " OR "), ("simple_query_string", " | ")] {
        holds(1024, "1024", |count| {
            query(json!({kind: {"query": words(count).join(operator), "fields": ["title"]}}))
        });
    }
}

#[test]
fn lists_of_values_are_limited() {
    let fixture = fixture();
    holds(65_536, "65536", |count| fixture.try_search(json!({"query": {"terms": {"tag": words(count)}}})));
    holds(65_536, "65536", |count| fixture.try_search(json!({"query": {"ids": {"values": words(count)}}})));
}

#[test]
fn result_window_is_limited_by_its_setting() {
    holds(10_000, "max_result_window", |end| fixture().try_search(json!({"from": end - 10})));
    let narrow = Fixture::new(json!({"settings": {"max_result_window": 5}}));
    holds(5, "max_result_window", |size| narrow.try_search(json!({"size": size})));
    let error = narrow.try_search(json!({"from": u64::MAX, "size": u64::MAX})).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
}

#[test]
fn patterns_are_limited_in_length_and_in_states() {
    let fixture = fixture();
    let query = |kind: &str, pattern: String| fixture.try_search(json!({"query": {kind: {"tag": pattern}}}));
    holds(1000, "1000", |length| query("regexp", "a".repeat(length)));
    holds(1000, "1000", |length| query("wildcard", "a".repeat(length - 1) + "?"));
    holds(255, "255", |length| query("fuzzy", "a".repeat(length)));
    for explosive in ["[ab]*a[ab]{40}", "((a{1000}){1000}){1000}"] {
        assert_eq!(query("regexp", explosive.into()).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn nesting_is_limited_in_json_in_strings_and_in_rust() {
    let fixture = fixture();
    let query = |query| fixture.try_search(json!({"query": query}));
    let term = || json!({"term": {"title": "w1"}});
    holds(40, "40", |depth| {
        query((0..depth).fold(term(), |inner, _| json!({"bool": {"should": [inner, term()]}})))
    });
    let nested = |depth| "(".repeat(depth) + "w1" + &")".repeat(depth);
    holds(40, "40", |depth| query(json!({"query_string": {"query": nested(depth)}})));
    holds(40, "40", |depth| query(json!({"simple_query_string": {"query": nested(depth)}})));
    holds(40, "40", |depth| query(json!({"regexp": {"tag": nested(depth)}})));
    let built = |depth| {
        let query = (0..depth).fold(Query::all(), |inner, _| Query::bool().must(inner).build());
        fixture.snapshot().search(&SearchRequest::new(query))
    };
    holds(40, "40", built);
    assert!(built(100_000).is_err());
    let ranked: [fn(Query) -> Query; 2] =
        [|inner| Query::fusion([inner]).build(), |inner| Query::nearest("v", [1.0]).filter(inner).build()];
    for around in ranked {
        let query = (0..41).fold(Query::all(), |inner, _| around(inner));
        let error = fixture.snapshot().search(&SearchRequest::new(query)).unwrap_err();
        assert!(error.to_string().contains("40 levels"), "{error:?}");
    }
    assert!(query(json!({"query_string": {"query": nested(100_000)}})).is_err());
    assert!(SearchRequest::from_json(&r#"{"query":"#.repeat(100_000)).is_err());
}

#[test]
fn buckets_are_limited_on_all_levels_together() {
    let fixture = fixture();
    let histogram =
        |count: usize| json!({"field": "n", "interval": 1, "extended_bounds": {"min": 1, "max": count}});
    let aggregate = |body| fixture.try_search(json!({"aggs": {"a": body}}));
    holds(65_535, "65535", |count| aggregate(json!({"histogram": histogram(count)})));
    let in_terms = |count| json!({"terms": {"field": "tag"}, "aggs": {"b": {"histogram": histogram(count)}}});
    holds(65_535, "65535", |count| aggregate(in_terms(count - 1)));
    let squared = json!({"histogram": histogram(60_000), "aggs": {"b": {"histogram": histogram(60_000)}}});
    let every_moment =
        json!({"field": "n", "fixed_interval": "1ms", "extended_bounds": {"min": 0, "max": 1e15}});
    for body in
        [squared, json!({"histogram": histogram(usize::MAX)}), json!({"date_histogram": every_moment})]
    {
        assert_eq!(aggregate(body).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn aggregations_and_sort_keys_are_limited_in_number() {
    let fixture = fixture();
    let sums = |count| {
        words(count).into_iter().map(|name| (name, json!({"sum": {"field": "n"}}))).collect::<Value>()
    };
    holds(1024, "1024", |count| fixture.try_search(json!({"aggs": sums(count)})));
    holds(64, "64", |count| fixture.try_search(json!({"sort": vec!["n"; count]})));
}

#[test]
fn ids_and_keywords_are_limited_in_bytes() {
    let fixture = fixture();
    let apply = |id: &str| fixture.index.writer()?.apply(Op::index("{}").id(id));
    holds(512, "512", |bytes| apply(&("é".repeat(100) + &"a".repeat(bytes - 200))));
    assert!(apply("").is_err());
    let keyword = |bytes| "é".repeat(100) + &"a".repeat(bytes - 200);
    holds(32_766, "32766", |bytes| fixture.add(&[json!({"tag": keyword(bytes)})]));
    assert_eq!(fixture.find(json!({"term": {"tag": keyword(32_766)}})), "1");
}

#[test]
fn fields_are_limited_in_number_whether_declared_or_dynamic() {
    let each =
        |count, value: Value| words(count).into_iter().map(|name| (name, value.clone())).collect::<Value>();
    holds(1000, "1000", |count| define(json!({"properties": each(count, json!({"type": "long"}))})));
    holds(1000, "1000", |count| Fixture::new(json!({})).add(&[each(count, json!(1))]));
}

#[test]
fn objects_are_limited_in_depth_whether_declared_or_dynamic() {
    holds(20, "20", |depth| {
        define((0..depth).fold(json!({"type": "long"}), |inner, _| json!({"properties": {"a": inner}})))
    });
    let add = |source: String| Fixture::new(json!({})).add(&[source]);
    let nested = |depth| r#"{"a":"#.repeat(depth) + "1" + &"}".repeat(depth);
    holds(20, "20", |depth| add(nested(depth)));
    holds(20, "20", |depth| add(json!({vec!["a"; depth].join("."): 1}).to_string()));
    assert!(add(nested(100_000)).is_err());
}

#[test]
fn shards_are_limited() {
    holds(1024, "1024", |shards| Definition::default().with_shards(shards as u32));
    assert!(Definition::default().with_shards(0).is_err());
}

#[test]
fn request_is_limited_in_bytes() {
    holds(100 << 20, "100 MiB", |bytes| SearchRequest::from_json(&(" ".repeat(bytes - 2) + "{}")));
}
