//! Nested objects. Those of the live documents are an index of their own, which the naive engine can search.

use serde_json::{Value, json};
use shardwell::{
    Aggregation, Definition, DoubtKind, ErrorKind, FieldMapping, InnerHits, Op, Query, ReindexOptions,
    ScoreMode, SearchRequest, Sort, SortOrder,
};

use crate::naive::random::Random;
use crate::naive::{Doc, Fixture, Naive, graph, ids, mapping};
use crate::support::sample::assert_sound;

/// Documents whose objects are two levels down, at `part.item`.
struct Families {
    real: Fixture,
    /// Each id with its parts' items, in write order.
    docs: Vec<(usize, Vec<Vec<Doc>>)>,
}

impl Families {
    fn new(shards: u32) -> Self {
        let mut fields = mapping()["properties"].take();
        fields["tag_alias"]["path"] = "part.item.tag".into();
        let mut properties = json!({"part": {"type": "nested", "properties": {
            "item": {"type": "nested", "properties": fields}
        }}, "serial": {"type": "long"}});
        // So that the naive engine's queries need no rewriting.
        for (name, field) in fields.as_object().unwrap() {
            let path = field.get("path").cloned().unwrap_or(format!("part.item.{name}").into());
            properties[name] = json!({"type": "alias", "path": path});
        }
        let settings = json!({"number_of_shards": shards, "analysis": graph::analysis()});
        let definition = json!({"settings": settings, "mappings": {"properties": properties}});
        Self { real: Fixture::new(definition), docs: Vec::new() }
    }

    /// Writes or deletes this many documents.
    fn change(&mut self, random: &mut Random, count: usize, ids: usize) {
        let mut writer = self.real.index.writer().unwrap();
        for _ in 0..count {
            let id = random.0.usize(..ids);
            self.docs.retain(|doc| doc.0 != id);
            if random.one_in(8) {
                writer.apply(Op::delete(&id.to_string())).unwrap();
                continue;
            }
            let parts: Vec<Vec<Doc>> = (0..random.0.usize(..4))
                .map(|_| (0..random.0.usize(..5)).map(|_| random.doc(usize::MAX)).collect())
                .collect();
            let part =
                |items: &Vec<Doc>| json!({"item": items.iter().map(|item| &item.source).collect::<Vec<_>>()});
            let source = json!({"serial": id, "part": parts.iter().map(part).collect::<Vec<_>>()});
            writer.apply(Op::index(&source.to_string()).id(&id.to_string())).unwrap();
            self.docs.push((id, parts));
        }
        writer.commit().unwrap();
    }

    fn check(&self, random: &mut Random, searches: usize) {
        let items = self.docs.iter().flat_map(|doc| doc.1.concat());
        let naive = Naive { docs: items.collect() };
        for _ in 0..searches {
            let mut request = random.aggregating_search();
            if !["\"ids\"", "\"global\""].iter().any(|word| request.to_string().contains(word)) {
                self.check_query(random, &naive, random_query(&request));
                self.check_aggregations(&naive, request["aggs"].take());
            }
        }
    }

    fn check_query(&self, random: &mut Random, naive: &Naive, query: Value) {
        let (mode, step) = (random.pick(&["avg", "max", "min", "sum", "none"]), random.pick(&[1, 1, 7, 100]));
        let mut scores = naive.scores(&json!({"query": query})).into_iter();
        let mut expected = Vec::new();
        for (id, parts) in &self.docs {
            let own: Vec<f32> = scores.by_ref().take(parts.iter().map(Vec::len).sum()).flatten().collect();
            let score = match mode {
                "max" => own.iter().copied().fold(0.0, f32::max),
                "min" => own.iter().copied().fold(f32::MAX, f32::min),
                "sum" => own.iter().sum(),
                "avg" => own.iter().sum::<f32>() / own.len() as f32,
                _ => 0.0,
            };
            expected.extend((!own.is_empty() && id % step == 0).then(|| (id.to_string(), score, own.len())));
        }
        let serials: Vec<_> = self.docs.iter().map(|doc| doc.0).filter(|id| id % step == 0).collect();
        let nested =
            json!({"path": "part.item", "query": query, "score_mode": mode, "inner_hits": {"size": 1}});
        let query = json!({"bool": {"must": {"nested": nested}, "filter": {"terms": {"serial": serials}}}});
        let best = self.real.search(json!({"query": query, "size": 5, "_source": false}));
        assert_eq!(best["hits"]["total"]["value"], expected.len(), "{query}");
        let mut ranked: Vec<f32> = expected.iter().map(|hit| hit.1).collect();
        ranked.sort_by(|a, b| b.total_cmp(a));
        for (hit, rank_score) in best["hits"]["hits"].as_array().unwrap().iter().zip(ranked) {
            let (_, score, objects) = expected.iter().find(|own| hit["_id"] == own.0).unwrap();
            let found = hit["_score"].as_f64().unwrap() as f32;
            assert!(
                [*score, rank_score].iter().all(|score| (found - score).abs() <= 1e-4 * score),
                "{query}"
            );
            assert_eq!(hit["inner_hits"]["part.item"]["hits"]["total"]["value"], *objects, "{query}");
        }
    }

    fn check_aggregations(&self, naive: &Naive, aggs: Value) {
        let request = json!({"aggs": aggs, "size": 0});
        let mut expected = naive.answer(&request, &naive.scores(&request)).aggregations;
        expected["doc_count"] = naive.docs.len().into();
        let items = json!({"nested": {"path": "part.item"}, "aggs": aggs});
        let found = self.real.search(json!({"size": 0, "aggs": {"items": items}}));
        assert_eq!(found["aggregations"]["items"], expected, "{aggs}");
    }
}

fn random_query(request: &Value) -> Value {
    request.get("query").cloned().unwrap_or(json!({"match_all": {}}))
}

#[test]
fn objects_match_score_and_aggregate_as_documents_of_their_own_would() {
    for (seed, (shards, docs)) in (70..).zip([(1, 5), (3, 200), (1, 4000)]) {
        let (mut random, mut families) = (Random::new(seed), Families::new(shards));
        let searches = if docs > 1000 { 12 } else { 30 };
        [docs, docs / 4, docs / 20]
            .into_iter()
            .for_each(|count| families.change(&mut random, count, docs * 3));
        families.check(&mut random, searches);
        assert_sound(&families.real.index);
        families.real.index.reindex(&ReindexOptions::shards(2), |_| {}).unwrap();
        families.change(&mut random, docs / 10, docs * 3);
        families.real.index.writer().unwrap().merge(1).unwrap();
        families.real.reopen();
        families.check(&mut random, searches);
        assert_sound(&families.real.index);
    }
}

fn shop() -> Fixture {
    let reviews = json!({"type": "nested", "properties": {
        "by": {"type": "keyword"}, "stars": {"type": "integer"}, "text": {"type": "text", "copy_to": "all"},
        "votes": {"type": "nested", "properties": {"from": {"type": "keyword"}}}
    }});
    let fixture =
        Fixture::with(json!({"kind": {"type": "keyword"}, "all": {"type": "text"}, "reviews": reviews}), &[]);
    let sources = [
        r#"{"kind": "desk", "reviews": [{"by": "ann", "stars": 5, "text": "sturdy oak"}, null, [{"by": "bo", "stars": 1,
            "price": 1.50, "votes": [{"from": "cy"}, {"from": "ann"}]}]]}"#,
        r#"{"kind": "desk", "reviews": {"by": "ann", "stars": 2, "text": "not sturdy", "votes": {"from": "bo"}}}"#,
        r#"{"kind": "lamp", "reviews": []}"#,
        r#"{"kind": "lamp", "reviews": [{"by": "bo", "stars": 4}, {"by": "bo", "stars": 3}, {}]}"#,
    ];
    fixture.add(&sources).unwrap();
    fixture
}

fn nested(path: &str, query: Value) -> Value {
    json!({"nested": {"path": path, "query": query}})
}

#[test]
fn values_of_different_objects_do_not_match_together() {
    let shop = shop();
    let both = |by, stars| json!({"bool": {"must": [{"term": {"reviews.by": by}}, {"term": {"reviews.stars": stars}}]}});
    assert_eq!(shop.find(nested("reviews", both("ann", 5))), "0");
    assert_eq!(shop.find(nested("reviews", both("ann", 1))), "");
    assert_eq!(shop.find(nested("reviews", json!({"match_all": {}}))), "0 1 3");
    assert_eq!(shop.find(json!({"match": {"all": "oak"}})), "0");
    let voted = nested("reviews.votes", json!({"term": {"reviews.votes.from": "ann"}}));
    let by = |by| nested("reviews", json!({"bool": {"must": [voted, {"term": {"reviews.by": by}}]}}));
    assert_eq!([shop.find(by("bo")), shop.find(by("ann"))], ["0", ""]);
}

#[test]
fn inner_hits_are_the_objects_as_they_were_written() {
    let voters = Query::nested("reviews.votes", Query::term("reviews.votes.from", "ann"));
    let voters = voters.inner_hits(InnerHits::default().name("voters")).build();
    let query = Query::nested("reviews", voters).score_mode(ScoreMode::Max).inner_hits(InnerHits::default());
    let hits = shop().snapshot().search(&SearchRequest::new(query.build())).unwrap().hits;
    let review = &hits[0].inner_hits[0].1.hits[0];
    assert!(review.source.as_ref().unwrap().contains("1,\n            \"price\": 1.50"));
    let vote = serde_json::to_value(&review.inner_hits[0].1.hits[0]).unwrap();
    assert_eq!(
        vote["_nested"],
        json!({"field": "reviews", "offset": 1, "_nested": {"field": "votes", "offset": 1}})
    );
    assert_eq!((&vote["_id"], &vote["_source"]), (&json!("0"), &json!({"from": "ann"})));
}

#[test]
fn inner_hits_are_sorted_paged_filtered_and_highlighted() {
    let inner = |query: Value, asked: Value| {
        let query = json!({"nested": {"path": "reviews", "query": query, "inner_hits": asked}});
        let mut reply = shop().search(json!({"query": query, "sort": "_doc"}));
        reply["hits"]["hits"][0]["inner_hits"]["reviews"]["hits"].take()
    };
    let page =
        inner(json!({"match_all": {}}), json!({"sort": "reviews.stars", "from": 1, "_source": "reviews.by"}));
    assert_eq!(page["total"]["value"], 2);
    let hit = json!({"_index": "test", "_id": "0", "_nested": {"field": "reviews", "offset": 0}, "_score": null,
        "_source": {"by": "ann"}, "sort": [5]});
    assert_eq!(page["hits"], json!([hit]));
    let marked = inner(
        json!({"match": {"reviews.text": "oak"}}),
        json!({"highlight": {"fields": {"reviews.text": {}}}}),
    );
    assert_eq!(marked["hits"][0]["highlight"], json!({"reviews.text": ["sturdy <em>oak</em>"]}));
}

#[test]
fn documents_sort_by_the_objects_that_pass_a_filter() {
    let shop = shop();
    let sorted = |options: Value| ids(&shop.search(json!({"sort": {"reviews.stars": options}}))).join(" ");
    assert_eq!(sorted(json!({"nested": {"path": "reviews"}})), "0 1 3 2");
    assert_eq!(sorted(json!({"mode": "sum", "order": "desc", "nested": {"path": "reviews"}})), "3 0 1 2");
    assert_eq!(sorted(json!({"nested": {"path": "reviews", "max_children": 1}})), "1 3 0 2");
    assert_eq!(
        sorted(json!({"nested_path": "reviews", "nested_filter": {"term": {"reviews.by": "ann"}}})),
        "1 0 2 3"
    );
    let of_ann = Sort::by("reviews.votes.from").nested("reviews", Some(Query::term("reviews.by", "ann")));
    let request =
        SearchRequest::default().sort_by(of_ann.nested("reviews.votes", None).order(SortOrder::Descending));
    assert_eq!(shop.snapshot().search(&request).unwrap().hits[0].sort, [json!("bo")]);
    let error = shop.try_search(json!({"sort": "reviews.stars"})).unwrap_err();
    assert!(error.hint().unwrap().contains(r#""nested": {"path": "reviews"}"#), "{error}");
}

#[test]
fn reverse_nested_counts_each_document_once() {
    let products = Aggregation::reverse_nested().with("kinds", Aggregation::cardinality("kind"));
    let authors = Aggregation::terms("reviews.by").order("products>kinds", SortOrder::Descending);
    let reviews = Aggregation::nested("reviews").with("authors", authors.with("products", products));
    let request = SearchRequest::default().aggregation("reviews", reviews).unwrap();
    let found = shop().snapshot().search(&request).unwrap().aggregations().unwrap();
    let author = |by, reviews, kinds| json!({"key": by, "doc_count": reviews, "products": {"doc_count": 2, "kinds": {"value": kinds}}});
    assert_eq!(found["reviews"]["doc_count"], 6);
    assert_eq!(found["reviews"]["authors"]["buckets"], json!([author("bo", 3, 2), author("ann", 2, 1)]));
}

#[test]
fn included_values_are_found_at_the_levels_above() {
    let inner = json!({"type": "nested", "include_in_parent": true});
    let other = json!({"type": "nested", "include_in_root": true});
    let properties = json!({"a": {"type": "nested", "properties": {"b": inner, "c": other}}});
    let fixture = Fixture::with(properties, &[json!({"a": [{"b": [{"n": 1}, {"n": 2.5}], "c": {"n": 3}}]})]);
    fixture.index.reindex(&ReindexOptions::shards(1), |_| {}).unwrap();
    let found = |field: &str, value: f64| {
        let term = json!({"term": {field: value}});
        [term.clone(), nested("a", term)].map(|query| fixture.find(query))
    };
    assert_eq!(
        [found("a.b.n", 1.0), found("a.b.n", 2.5), found("a.c.n", 3.0)],
        [["", "0"], ["", "0"], ["0", ""]]
    );
}

#[test]
fn reindex_nests_an_object_and_keeps_one_nested() {
    let fixture = Fixture::with(json!({}), &[json!({"a": [{"x": 1, "y": 2}, {"x": 3, "y": 4}]})]);
    let nesting = r#"{"mappings": {"properties": {"a": {"type": "nested"}}}}"#;
    assert!(
        fixture.snapshot().definition().with_mapping(nesting).unwrap_err().to_string().contains("in place")
    );
    for body in [nesting, r#"{"mappings": {"properties": {"a.x": {"type": "keyword"}}}}"#] {
        fixture.index.reindex(&ReindexOptions::default().body(body), |_| {}).unwrap();
        let both = |y| nested("a", json!({"bool": {"must": [{"term": {"a.x": 1}}, {"term": {"a.y": y}}]}}));
        assert_eq!([fixture.find(both(2)), fixture.find(both(4))], ["0", ""]);
    }
}

#[test]
fn what_crosses_a_level_is_refused_or_doubted() {
    let shop = shop();
    assert!(
        shop.add(&[json!({"reviews.by": "dee"})])
            .unwrap_err()
            .to_string()
            .contains("nested object \"reviews\"")
    );
    let all = || json!({"match_all": {}});
    for (body, reason) in [
        (json!({"query": nested("kind", all())}), "not of type nested"),
        (json!({"query": nested("review", all())}), "no nested objects"),
        (json!({"query": nested("reviews.votes", nested("reviews", all()))}), "is not inside"),
        (json!({"query": nested("reviews", json!({"ids": {"values": ["0"]}}))}), "among nested objects"),
        (json!({"aggs": {"up": {"reverse_nested": {}}}}), "must be inside"),
    ] {
        assert!(shop.try_search(body).unwrap_err().to_string().contains(reason), "{reason}");
    }
    assert_eq!(shop.find(json!({"nested": {"path": "other", "query": all(), "ignore_unmapped": true}})), "");

    let all_but = SearchRequest::new(Query::bool().must_not(Query::term("reviews.by", "ann")).build());
    assert_eq!(shop.snapshot().diagnose(&all_but).unwrap().doubts()[0].kind(), DoubtKind::OtherLevel);
    let refusal = shop.index.writer().unwrap().delete_by_query(&all_but).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::AmbiguousQuery);

    let copying = FieldMapping::text().option("copy_to", "a.text");
    assert!(Definition::builder().field("a", FieldMapping::nested()).field("b", copying).build().is_err());
}

#[test]
fn an_index_may_limit_its_nested_objects() {
    let definition = json!({"settings": {"mapping.nested_objects.limit": 2}, "mappings": {
        "dynamic_templates": [{"all": {"match_mapping_type": "object", "mapping": {"type": "nested"}}}]
    }});
    let fixture = Fixture::new(definition);
    assert_eq!(fixture.add(&[json!({"a": [{}, {"b": {}}]})]).unwrap_err().kind(), ErrorKind::LimitExceeded);
    fixture.add(&[json!({"a": {"b": {"n": 1}}})]).unwrap();
    assert_eq!(fixture.find(nested("a.b", json!({"term": {"a.b.n": 1}}))), "0");
}
