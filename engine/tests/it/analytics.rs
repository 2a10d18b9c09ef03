//! Percentiles, combinations, significant terms, top documents and scripts against a plain model, on several
//! layouts and threads; and the pipelines, by example.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use shardwell::{Aggregation, AggregationResult, BucketKey, Op, SearchRequest, Snapshot, SortOrder};

use crate::naive::{Fixture, reply};

const WORDS: [&str; 6] = ["ash", "elm", "fir", "oak", "pine", "yew"];
const HOUR: i64 = 3_600_000;

struct Doc {
    id: usize,
    group: i64,
    tags: BTreeSet<&'static str>,
    prices: Vec<f64>,
    weight: i64,
    hour: i64,
    /// The sizes of its nested parts.
    parts: Vec<i64>,
}

/// The live documents in write order, and indexes that have them on one shard and on four.
struct Model {
    docs: Vec<Doc>,
    layouts: [Fixture; 2],
}

impl Doc {
    fn random(id: usize, random: &mut fastrand::Rng) -> Self {
        let group = random.i64(0..4);
        Self {
            id,
            group,
            tags: (0..random.usize(0..4)).map(|_| WORDS[random.usize(group as usize..WORDS.len())]).collect(),
            prices: (0..random.usize(0..3))
                .map(|_| (random.f64() - 0.3) * 10f64.powi(random.i32(-2..4)))
                .collect(),
            weight: random.i64(1..6),
            hour: random.i64(0..5 * 6i64.pow(group as u32)),
            parts: (0..random.usize(0..3)).map(|_| random.i64(0..50)).collect(),
        }
    }

    fn source(&self) -> Value {
        let parts: Vec<_> = self.parts.iter().map(|size| json!({"size": size})).collect();
        json!({"group": self.group, "tags": self.tags, "text": self.tags, "price": self.prices,
               "weight": self.weight, "at": self.hour * HOUR, "parts": parts})
    }
}

impl Model {
    fn new(seed: u64) -> Self {
        let fields = json!({"tags": {"type": "keyword"}, "text": {"type": "text"}, "price": {"type": "double"},
            "at": {"type": "date"}, "parts": {"type": "nested", "properties": {"size": {"type": "long"}}}});
        let layouts = [1, 4].map(|shards| {
            Fixture::new(
                json!({"settings": {"number_of_shards": shards}, "mappings": {"properties": fields}}),
            )
        });
        let (mut random, mut docs) = (fastrand::Rng::with_seed(seed), Vec::<Doc>::new());
        for count in [300, 80] {
            let batch: Vec<_> = (0..count).map(|_| Doc::random(random.usize(..500), &mut random)).collect();
            for layout in &layouts {
                let mut writer = layout.index.writer().unwrap();
                for doc in &batch {
                    writer.apply(Op::index(&doc.source().to_string()).id(&doc.id.to_string())).unwrap();
                }
                writer.commit().unwrap();
            }
            for doc in batch {
                docs.retain(|old| old.id != doc.id);
                docs.push(doc);
            }
        }
        layouts[0].index.writer().unwrap().merge(1).unwrap();
        Self { docs, layouts }
    }

    /// The answer, which is the same to the last bit on each layout.
    #[track_caller]
    fn answer(&self, query: Value, aggregation: Value) -> Value {
        let body = json!({"size": 0, "query": query, "aggs": {"a": aggregation}});
        let request = SearchRequest::from_json(&body.to_string()).unwrap();
        let [one, many] = [(0, 1), (1, 3)].map(|(layout, threads)| {
            reply(&self.layouts[layout].snapshot(), &request.clone().threads(threads)).unwrap()["aggregations"]["a"].take()
        });
        assert_eq!(one, many, "{body}");
        one
    }

    #[track_caller]
    fn of_all(&self, aggregation: Value) -> Value {
        self.answer(json!({"match_all": {}}), aggregation)
    }

    /// Each group's documents, with an aggregation's answer for them.
    #[track_caller]
    fn by_group(&self, aggregation: Value) -> Vec<(Vec<&Doc>, Value)> {
        let answer = self.of_all(json!({"terms": {"field": "group"}, "aggs": {"b": aggregation}}));
        let docs = |group: &Value| self.docs.iter().filter(|doc| *group == doc.group).collect();
        assert_eq!(buckets(&answer).len(), 4);
        buckets(&answer).iter().map(|bucket| (docs(&bucket["key"]), bucket["b"].clone())).collect()
    }
}

#[track_caller]
fn buckets(answer: &Value) -> &[Value] {
    answer["buckets"].as_array().unwrap()
}

/// What each of a list has at a JSON pointer.
fn column(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).cloned().unwrap_or("absent".into()))
        .collect()
}

fn counted(answer: &Value) -> Value {
    buckets(answer).iter().map(|bucket| json!([bucket["key"], bucket["doc_count"]])).collect()
}

fn tally<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<(K, usize)> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts.into_iter().collect()
}

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent / 100).min(values.len() - 1)]
}

#[track_caller]
fn assert_close(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() <= 1e-9 * expected.abs(), "{found}, not {expected}");
}

#[test]
fn metrics_agree_with_a_sorted_list() {
    let model = Model::new(1);
    let metrics = json!({"filter": {"match_all": {}}, "aggs": {
        "percentiles": {"percentiles": {"field": "price", "percents": [0, 10, 50, 99, 100]}},
        "ranks": {"percentile_ranks": {"field": "weight", "values": [3]}},
        "deviation": {"median_absolute_deviation": {"field": "price"}},
        "spread": {"extended_stats": {"field": "price"}},
        "weighted": {"weighted_avg": {"value": {"field": "price"}, "weight": {"field": "weight"}}},
        "parts": {"nested": {"path": "parts"}, "aggs": {"median": {"percentiles": {"field": "parts.size"}}}},
    }});
    for (docs, found) in model.by_group(metrics) {
        let prices: Vec<f64> = docs.iter().flat_map(|doc| doc.prices.clone()).collect();
        for percent in [0, 10, 50, 99, 100] {
            assert_eq!(
                found["percentiles"]["values"][format!("{percent}.0")],
                percentile(prices.clone(), percent)
            );
        }
        let median = percentile(prices.clone(), 50);
        assert_eq!(
            found["deviation"]["value"],
            percentile(prices.iter().map(|price| (price - median).abs()).collect(), 50)
        );
        let halves: usize =
            docs.iter().map(|doc| usize::from(doc.weight < 3) + usize::from(doc.weight <= 3)).sum();
        assert_close(&found["ranks"]["values"]["3.0"], 50.0 * halves as f64 / docs.len() as f64);
        let mean = prices.iter().sum::<f64>() / prices.len() as f64;
        let squares: f64 = prices.iter().map(|price| (price - mean).powi(2)).sum();
        assert_close(&found["spread"]["variance_sampling"], squares / (prices.len() - 1) as f64);
        let weighted = docs.iter().flat_map(|doc| doc.prices.iter().map(|price| (price, doc.weight as f64)));
        let (products, weights) =
            weighted.fold((0.0, 0.0), |(a, b), (price, weight)| (a + price * weight, b + weight));
        assert_close(&found["weighted"]["value"], products / weights);
        let sizes = docs.iter().flat_map(|doc| &doc.parts).map(|&size| size as f64).collect();
        assert_eq!(found["parts"]["median"]["values"]["50.0"], percentile(sizes, 50));
    }
}

#[test]
fn percentiles_of_more_values_than_are_held_are_exact() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut value = |place: usize| match place % 3 {
        0 => 1.0 + random.f64() * 1e-9,
        1 => 0.25,
        _ => (random.f64() - 0.5) * 10f64.powi(random.i32(-300..300)),
    };
    let values: Vec<f64> = (0..60_000).map(&mut value).collect();
    let sources: Vec<_> = values.chunks(500).map(|chunk| json!({"v": chunk})).collect();
    let percents = [1, 20, 30, 45, 60, 75, 99];
    let body = json!({"aggs": {"a": {"percentiles": {"field": "v", "percents": percents, "keyed": false}}}, "size": 0});
    let found = Fixture::with(json!({"v": {"type": "double"}}), &sources).search(body);
    let expected = percents.map(|percent| percentile(values.clone(), percent));
    assert_eq!(column(&found["aggregations"]["a"]["values"], "/value"), json!(expected));
}

#[test]
fn composite_pages_through_every_combination_once() {
    let model = Model::new(3);
    for order in ["asc", "desc"] {
        let sources = json!([
            {"tag": {"terms": {"field": "tags", "order": order, "missing_bucket": true}}},
            {"step": {"histogram": {"field": "weight", "interval": 2, "order": order}}},
        ]);
        let keys = model.docs.iter().flat_map(|doc| {
            let tags = doc.tags.iter().copied().map(Some).chain(doc.tags.is_empty().then_some(None));
            tags.map(|tag| (tag, doc.weight / 2 * 2))
        });
        let mut expected = tally(keys);
        if order == "desc" {
            expected.reverse();
        }
        let page = |after: &Value| {
            let count = json!({"n": {"value_count": {"field": "weight"}}});
            model.of_all(json!({"composite": {"size": 4, "sources": sources, "after": after}, "aggs": count}))
        };
        let as_json = |expected: &[((Option<&str>, i64), usize)]| -> Value {
            expected
                .iter()
                .map(|((tag, step), count)| json!([{"tag": tag, "step": *step as f64}, count]))
                .collect()
        };
        let mut after = Value::Null;
        for expected in expected.chunks(4) {
            let mut found = page(&after);
            assert_eq!(counted(&found), as_json(expected));
            assert_eq!(column(&found["buckets"], "/n/value"), column(&found["buckets"], "/doc_count"));
            after = found["after_key"].take();
        }
        assert_eq!(page(&after), json!({"buckets": []}));
        for (tag, step) in [("gum", 0), ("oak", 3)] {
            let later = expected.iter().filter(|(key, _)| (*key > (Some(tag), step)) == (order == "asc"));
            let later: Vec<_> = later.take(4).copied().collect();
            assert_eq!(counted(&page(&json!({"tag": tag, "step": step}))), as_json(&later));
        }
    }
}

#[test]
fn kinds_of_terms_agree_with_a_plain_count() {
    let model = Model::new(4);
    let filters = json!({"o": {"term": {"tags": "oak"}}, "y": {"term": {"tags": "yew"}}});
    let all = json!({"filter": {"match_all": {}}, "aggs": {
        "pairs": {"multi_terms": {"terms": [{"field": "tags"}, {"field": "weight"}], "size": 5}},
        "rare": {"rare_terms": {"field": "at", "max_doc_count": 2}},
        "terms": {"significant_terms": {"field": "tags"}},
        "text": {"significant_text": {"field": "text"}},
        "matrix": {"adjacency_matrix": {"filters": filters}},
        "periods": {"auto_date_histogram": {"field": "at", "buckets": 6}},
        "scripted": {"terms": {"script": "doc['tags'].size() + '/' + doc['weight'].value % 2", "order": {"_key": "asc"}}},
        "doubled": {"sum": {"field": "weight", "script": "_value * 2"}},
    }});
    for (docs, found) in model.by_group(all) {
        let mut pairs = tally(docs.iter().flat_map(|doc| doc.tags.iter().map(|tag| (tag, doc.weight))));
        pairs.sort_by_key(|&(_, count)| !count);
        assert_eq!(counted(&found["pairs"]), json!(pairs[..5]));

        let mut rare = tally(docs.iter().map(|doc| doc.hour * HOUR));
        rare.retain(|&(_, count)| count <= 2);
        rare.sort_by_key(|&(_, count)| count);
        assert_eq!(counted(&found["rare"]), json!(rare));

        let having =
            |tags: &[&str]| docs.iter().filter(|doc| tags.iter().all(|tag| doc.tags.contains(tag))).count();
        let score = |tag: &str| {
            let usual = model.docs.iter().filter(|doc| doc.tags.contains(tag)).count() as f64
                / model.docs.len() as f64;
            let share = having(&[tag]) as f64 / docs.len() as f64;
            (share - usual) * (share / usual)
        };
        let mut significant: Vec<_> =
            WORDS.into_iter().filter(|tag| having(&[tag]) >= 3 && score(tag) > 0.0).collect();
        significant.sort_by(|a, b| score(b).total_cmp(&score(a)));
        assert_eq!(column(&found["terms"]["buckets"], "/key"), json!(significant));
        assert_close(&found["terms"]["buckets"][0]["score"], score(significant[0]));
        assert_eq!(found["terms"], found["text"]);

        let matrix =
            json!([["o", having(&["oak"])], ["o&y", having(&["oak", "yew"])], ["y", having(&["yew"])]]);
        assert_eq!(counted(&found["matrix"]), matrix);

        assert_eq!(found["periods"]["interval"], ["1h", "12h", "7d", "1M"][docs[0].group as usize]);
        let starts: Vec<_> =
            buckets(&found["periods"]).iter().map(|bucket| bucket["key"].as_i64().unwrap()).collect();
        let periods = tally(docs.iter().map(|doc| starts.iter().rfind(|&&start| start <= doc.hour * HOUR)));
        assert_eq!(counted(&found["periods"]), json!(periods));

        let scripted = tally(docs.iter().map(|doc| format!("{}/{}", doc.tags.len(), doc.weight % 2)));
        assert_eq!(counted(&found["scripted"]), json!(scripted));
        assert_eq!(found["doubled"]["value"], docs.iter().map(|doc| doc.weight as f64 * 2.0).sum::<f64>());
    }
    let partition = |part| {
        model.of_all(json!({"terms": {"field": "tags", "include": {"partition": part, "num_partitions": 3}}}))
    };
    let parted =
        (0..3).flat_map(|part| buckets(&partition(part)).to_vec()).map(|bucket| bucket["key"].to_string());
    assert_eq!(tally(parted), WORDS.map(|word| (format!("{word:?}"), 1)));
}

#[test]
fn first_documents_of_buckets_are_those_of_a_search() {
    let model = Model::new(5);
    let sort = json!([{"weight": "desc"}, {"tags": "asc"}]);
    let all = json!({"filter": {"match_all": {}}, "aggs": {
        "hits": {"top_hits": {"sort": sort, "from": 1, "size": 4, "_source": ["at"], "docvalue_fields": ["weight"]}},
        "metrics": {"top_metrics": {"sort": {"at": "desc"}, "metrics": {"field": "weight"}}},
        "parts": {"nested": {"path": "parts"}, "aggs": {"hits": {"top_hits": {"sort": "parts.size"}}}},
    }});
    for (docs, found) in model.by_group(all) {
        let search = json!({"query": {"term": {"group": docs[0].group}}, "sort": sort, "from": 1, "size": 4,
            "_source": ["at"], "docvalue_fields": ["weight"]});
        assert_eq!(found["hits"]["hits"], model.layouts[1].search(search)["hits"]);
        assert_eq!(
            found["metrics"]["top"][0]["metrics"]["weight"],
            docs.iter().min_by_key(|doc| -doc.hour).unwrap().weight
        );
        let mut parts: Vec<_> = docs
            .iter()
            .flat_map(|doc| doc.parts.iter().zip(0..).map(|part| (doc.id.to_string(), part)))
            .collect();
        parts.sort_by_key(|(_, (size, _))| **size);
        let hits = found["parts"]["hits"]["hits"]["hits"].as_array().unwrap().iter();
        let hits: Value =
            hits.map(|hit| json!([hit["_id"], [hit["_source"]["size"], hit["_nested"]["offset"]]])).collect();
        assert_eq!(hits, json!(parts[..3]));
    }

    let query = json!({"match": {"text": "ash oak"}});
    let best = model.layouts[1].search(json!({"query": query, "size": 500}))["hits"]["hits"].take();
    let best = best.as_array().unwrap();
    let inside = json!({"all": {"top_hits": {"size": 100}}, "best": {"max": {"script": "_score"}}});
    let sample = model.answer(query.clone(), json!({"sampler": {"shard_size": 9}, "aggs": inside}));
    assert_eq!(sample["all"]["hits"]["hits"], json!(best[..9]));
    assert_eq!(sample["best"]["value"].as_f64().unwrap() as f32, best[0]["_score"].as_f64().unwrap() as f32);
    let options = json!({"shard_size": 7, "field": "group", "max_docs_per_value": 2});
    let mut taken = [0; 4];
    let varied = best.iter().filter(|hit| {
        let taken = &mut taken[hit["_source"]["group"].as_u64().unwrap() as usize];
        *taken += 1;
        *taken <= 2
    });
    let sample = model.answer(query, json!({"diversified_sampler": options, "aggs": inside}));
    assert_eq!(sample["all"]["hits"]["hits"], varied.take(7).cloned().collect::<Value>());
}

#[test]
fn range_counts_once_in_each_bucket_that_it_touches() {
    let fixture = Fixture::with(
        json!({"n": {"type": "integer_range"}, "stay": {"type": "date_range"}}),
        &[
            json!({"n": [{"gte": 1, "lt": 20}, {"gte": 15, "lte": 16}, {"gte": 41, "lte": 42}]}),
            json!({"n": {"gte": 12}, "stay": {"gte": "1970-01-02", "lte": "1970-01-03"}}),
        ],
    );
    let run = |aggregation| fixture.try_search(json!({"aggs": {"a": aggregation}}));
    let counts =
        |aggregation| column(&run(aggregation).unwrap()["aggregations"]["a"]["buckets"], "/doc_count");
    let bounded = json!({"histogram": {"field": "n", "interval": 10, "hard_bounds": {"max": 55}}});
    assert_eq!(counts(bounded), json!([1, 2, 1, 1, 2, 1]));
    assert_eq!(
        counts(json!({"date_histogram": {"field": "stay", "fixed_interval": "12h"}})),
        json!([1, 1, 1])
    );
    let open = run(json!({"histogram": {"field": "n", "interval": 10}})).unwrap_err();
    assert!(open.hint().unwrap().contains("hard_bounds"), "{open:?}");
}

/// The days have the sums 10, 30, none, 5 and 5.
fn sales() -> Fixture {
    let sale =
        |(day, price, kind): (i64, i64, &str)| json!({"day": day * 24 * HOUR, "price": price, "kind": kind});
    let sales = [(0, 10, "hat"), (1, 10, "hat"), (1, 20, "bag"), (3, 5, "bag"), (4, 5, "hat")].map(sale);
    Fixture::with(json!({"day": {"type": "date"}, "kind": {"type": "keyword"}}), &sales)
}

fn days(inside: Value) -> Value {
    let mut days = json!({"date_histogram": {"field": "day", "calendar_interval": "day", "format": "d"}, "aggs": inside});
    days["aggs"]["sum"] = json!({"sum": {"field": "price"}});
    days
}

#[test]
fn parent_pipelines_follow_their_gap_policy() {
    let sales = sales();
    let run = |inside| {
        sales.search(json!({"aggs": {"days": days(inside)}}))["aggregations"]["days"]["buckets"].take()
    };
    let moving = |script: &str, shift| json!({"moving_fn": {"buckets_path": "sum", "window": 2, "shift": shift, "script": script}});
    for (pipeline, expected) in [
        (json!({"derivative": {"buckets_path": "sum"}}), json!(["absent", 20.0, null, null, 0.0])),
        (
            json!({"derivative": {"buckets_path": "sum", "gap_policy": "insert_zeros"}}),
            json!(["absent", 20.0, -30.0, 5.0, 0.0]),
        ),
        (json!({"cumulative_sum": {"buckets_path": "_count"}}), json!([1.0, 3.0, 3.0, 4.0, 5.0])),
        (
            json!({"serial_diff": {"buckets_path": "sum", "lag": 2}}),
            json!(["absent", "absent", "absent", -25.0, "absent"]),
        ),
        (moving("MovingFunctions.unweightedAvg(values)", 0), json!([null, 10.0, "absent", 20.0, 17.5])),
        (moving("MovingFunctions.ewma(values, 0.25)", 1), json!([10.0, 15.0, "absent", 23.75, 5.0])),
        (
            json!({"bucket_script": {"buckets_path": {"s": "sum", "n": "_count"}, "script": "params.s / params.n"}}),
            json!([10.0, 15.0, "absent", 5.0, 5.0]),
        ),
    ] {
        assert_eq!(column(&run(json!({"p": pipeline})), "/p/value"), expected, "{pipeline}");
    }
    let chained = json!({
        "best": {"bucket_sort": {"sort": [{"total": "desc"}], "from": 1, "size": 2}},
        "total": {"cumulative_sum": {"buckets_path": "sum"}},
    });
    assert_eq!(column(&run(chained), "/key_as_string"), json!(["4", "2"]));
    let hats = json!({
        "kinds": {"terms": {"field": "kind"}},
        "only": {"bucket_selector": {"buckets_path": {"n": "kinds['hat']>_count"}, "script": "params.n != null"}},
    });
    assert_eq!(column(&run(hats), "/key_as_string"), json!(["1", "2", "5"]));
}

#[test]
fn sibling_pipelines_reduce_the_buckets_that_have_documents() {
    let found = sales().search(json!({"aggs": {
        "least": {"min_bucket": {"buckets_path": "days>sum"}},
        "days": days(json!({})),
        "mean": {"avg_bucket": {"buckets_path": "days>sum", "format": "$#,##0.00"}},
        "zeros": {"stats_bucket": {"buckets_path": "days>sum", "gap_policy": "insert_zeros"}},
        "high": {"percentiles_bucket": {"buckets_path": "days>sum", "percents": [70]}},
    }}))["aggregations"]
        .take();
    assert_eq!(found["least"], json!({"value": 5.0, "keys": ["4", "5"]}));
    assert_eq!(found["mean"], json!({"value": 12.5, "value_as_string": "$12.50"}));
    assert_eq!(found["zeros"], json!({"count": 5, "min": 0.0, "max": 30.0, "avg": 10.0, "sum": 50.0}));
    assert_eq!(found["high"], json!({"values": {"70.0": 10.0}}));
}

#[test]
fn built_aggregations_give_typed_results() {
    let kinds = Aggregation::composite([("kind", Aggregation::terms("kind"))])
        .with("median", Aggregation::percentiles("price", [50.0]))
        .with("last", Aggregation::top_hits(1).sort("day", SortOrder::Descending));
    let request = SearchRequest::default().aggregation("kinds", kinds).unwrap();
    let request = request.aggregation("most", Aggregation::max_bucket("kinds>median[50]")).unwrap();
    let request = request.aggregation("indexes", Aggregation::terms("_index")).unwrap();
    let response = Snapshot::search_all(&[sales().snapshot()], &request).unwrap();
    assert_eq!(response.aggregation("most").unwrap().number(), Some(20.0));
    let indexes = response.aggregation("indexes").unwrap().buckets();
    assert_eq!((&indexes[0].key, indexes[0].docs), (&Some(BucketKey::Text("test".into())), 5));
    let hats = &response.aggregation("kinds").unwrap().buckets()[1];
    assert_eq!(hats.key.as_ref().unwrap().to_string(), "{kind=hat}");
    let Some(AggregationResult::Hits(page)) = hats.aggregations.get("last") else { panic!("{hats:?}") };
    assert_eq!((page.total, page.hits[0].id.as_deref()), (3, Some("4")));
}

#[test]
fn wrong_requests_are_refused_with_the_reason() {
    let sales = sales();
    let wide: Vec<_> = (0..300).collect();
    sales.add(&[json!({"price": wide})]).unwrap();
    let price = json!({"field": "price"});
    for (aggregation, reason) in [
        (json!({"derivative": {"buckets_path": "_count"}}), "inside a histogram"),
        (days(json!({"p": {"derivative": {"buckets_path": "sun"}}})), "no aggregation \"sun\""),
        (days(json!({"p": {"derivative": {"buckets_path": "sum.max"}}})), "one number"),
        (
            days(
                json!({"p": {"derivative": {"buckets_path": "q"}}, "q": {"derivative": {"buckets_path": "p"}}}),
            ),
            "circle",
        ),
        (
            days(json!({"p": {"moving_fn": {"buckets_path": "sum", "window": 2, "script": "values[0]"}}})),
            "not supported",
        ),
        (json!({"percentiles": {"field": "price", "percents": [101]}}), "0 to 100"),
        (json!({"weighted_avg": {"value": price, "weight": price}}), "more than one weight"),
        (json!({"multi_terms": {"terms": [price, price]}}), "limit of 65,535"),
        (json!({"composite": {"sources": [{"p": {"terms": price}}], "after": {"q": 1}}}), "each source"),
        (json!({"top_hits": {"size": 101}}), "limit of 100"),
        (json!({"significant_text": {"field": "kind", "source_fields": ["kind"]}}), "source_fields"),
        (json!({"sum": {"field": "price", "format": "0.0E0"}}), "not supported"),
        (json!({"sum": {"script": "1.0 / 0"}}), "cannot be aggregated"),
    ] {
        let error = sales.try_search(json!({"aggs": {"a": aggregation}})).unwrap_err();
        assert!(error.to_string().contains(reason), "{error:?} for {aggregation}");
    }
}

#[test]
fn moving_average_is_of_the_buckets_before() {
    let sources = [(0, 2), (1, 4), (3, 9), (4, 1)].map(|(day, n)| json!({"day": day, "n": n}));
    let fixture = Fixture::with(json!({}), &sources);
    let averages = |options: Value| {
        let inside = json!({"n": {"sum": {"field": "n"}}, "mean": {"moving_avg": options}});
        let body = json!({"aggs": {"days": {"histogram": {"field": "day", "interval": 1}, "aggs": inside}}});
        let reply = fixture.try_search(body).ok()?;
        let buckets = reply["aggregations"]["days"]["buckets"].as_array()?;
        Some(buckets.iter().map(|bucket| bucket["mean"]["value"].clone()).collect::<Value>())
    };
    assert_eq!(averages(json!({"buckets_path": "n", "window": 2})), Some(json!([null, 2.0, null, 3.0, 6.5])));
    let weighted = json!({"buckets_path": "n", "model": "ewma", "settings": {"alpha": 0.5}});
    assert_eq!(averages(weighted), Some(json!([null, 2.0, null, 3.0, 6.0])));
    assert_eq!(averages(json!({"buckets_path": "n", "predict": 2})), None);
}

#[test]
fn repeated_passages_count_once_in_significant_text() {
    let mut sources = vec![json!({"t": "oak is sold here at a low price"}); 4];
    sources.extend(vec![json!({"t": "ash"}); 4]);
    let fixture = Fixture::with(json!({"t": {"type": "text"}}), &sources);
    let count = |skips: bool| {
        let options = json!({
            "field": "t", "filter_duplicate_text": skips, "min_doc_count": 1, "percentage": {}, "include": ["price"]
        });
        let body =
            json!({"query": {"match": {"t": "oak"}}, "aggs": {"words": {"significant_text": options}}});
        fixture.search(body)["aggregations"]["words"]["buckets"][0]["doc_count"].take()
    };
    assert_eq!([count(false), count(true)], [4, 1]);
}
