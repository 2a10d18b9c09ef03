//! The ranking queries, against plain arithmetic and across layouts.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use shardwell::{
    BoostMode, FunctionMode, Modifier, Op, Query, Rescore, ScoreFunction, Script, SearchRequest, Sort,
};

use crate::naive::{Fixture, ids, reply};

const DOCS: usize = 400;

fn source(seed: usize) -> Value {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let mut words = |most| {
        (0..random.usize(1..most))
            .map(|_| ["a", "a", "b", "c", "d", "e"][random.usize(..6)])
            .collect::<Vec<_>>()
            .join(" ")
    };
    let (t, u) = (words(6), words(9));
    json!({
        "t": t, "u": u, "both": format!("{t} {u}"), "n": seed % 17, "some": (seed % 3 == 1).then_some(seed),
        "d": format!("2020-01-{:02}", seed % 28 + 1), "g": [0, seed % 5], "o": [{"x": seed % 7}, {"x": 1}],
    })
}

/// With `history`, in several commits, which replace documents that would make the scripts fail.
fn fixture(shards: u32, history: bool) -> Fixture {
    let properties = json!({"g": {"type": "geo_point"}, "o": {"type": "nested"}});
    let fixture = Fixture::new(
        json!({"settings": {"number_of_shards": shards}, "mappings": {"properties": properties}}),
    );
    let mut writer = fixture.index.writer().unwrap();
    for id in 0..DOCS {
        if history {
            writer
                .apply(Op::index(r#"{"t": "a b", "o": {"y": 1}}"#).id(&(id + 60).min(DOCS - 1).to_string()))
                .unwrap();
        }
        writer.apply(Op::index(&source(id).to_string()).id(&id.to_string())).unwrap();
        if history && id % 150 == 149 {
            writer.commit().unwrap();
        }
    }
    writer.commit().unwrap();
    drop(writer);
    fixture
}

fn scores(fixture: &Fixture, query: &Value) -> BTreeMap<usize, f64> {
    let reply = fixture.search(json!({"query": query, "size": DOCS, "_source": false}));
    let hits = reply["hits"]["hits"].as_array().unwrap().iter();
    hits.map(|hit| (hit["_id"].as_str().unwrap().parse().unwrap(), hit["_score"].as_f64().unwrap())).collect()
}

/// A document's score from its id and its score for `a b`, if it matches.
type Model = fn(usize, Option<f64>) -> Option<f64>;

fn cases() -> Vec<(Value, Model)> {
    let base = json!({"match": {"t": "a b"}});
    let functions = json!([
        {"filter": {"range": {"n": {"lt": 5}}}, "weight": 3},
        {"field_value_factor": {"field": "some", "modifier": "sqrt", "missing": 4}},
    ]);
    fn root(id: usize) -> f64 {
        (if id % 3 == 1 { id as f64 } else { 4.0 }).sqrt()
    }
    vec![
        (json!({"function_score": {"query": base, "functions": functions}}), |id, score| {
            Some(score? * root(id) * if id % 17 < 5 { 3.0 } else { 1.0 })
        }),
        (
            json!({"function_score": {"query": base, "functions": functions, "score_mode": "avg", "boost_mode": "sum", "max_boost": 9}}),
            |id, score| Some(score? + if id % 17 < 5 { (3.0 + root(id)) / 4.0 } else { root(id) }.min(9.0)),
        ),
        (
            json!({"function_score": {"linear": {"n": {"origin": 0, "scale": 8}}, "min_score": 0.5}}),
            |id, _| (id % 17 <= 8).then(|| 1.0 - (id % 17) as f64 / 16.0),
        ),
        (
            json!({"function_score": {"exp": {"d": {"origin": "2020-01-01", "scale": "2d", "offset": "1d"}}}}),
            |id, _| Some(0.5_f64.powf((id % 28).saturating_sub(1) as f64 / 2.0)),
        ),
        (json!({"function_score": {"gauss": {"g": {"origin": "0,0", "scale": "111195.08m"}}}}), |id, _| {
            Some(0.5_f64.powi((id % 5).pow(2) as i32))
        }),
        (
            json!({"boosting": {"positive": base, "negative": {"term": {"n": 2}}, "negative_boost": 0.25}}),
            |id, score| Some(score? * if id % 17 == 2 { 0.25 } else { 1.0 }),
        ),
        (
            json!({"distance_feature": {"field": "d", "origin": "2020-01-01T00:00:00.000Z", "pivot": "7d", "boost": 2}}),
            |id, _| Some(14.0 / (7 + id % 28) as f64),
        ),
        (
            json!({"bool": {"filter": {"exists": {"field": "some"}}, "must": {"script_score": {"query": base, "script": "_score + doc.some.value"}}}}),
            |id, score| score.filter(|_| id % 3 == 1).map(|score| score + id as f64),
        ),
        (
            json!({"bool": {"should": base, "filter": {"script": {"script": "doc.n.value > 3"}}, "must_not": {"script": {"script": "doc.n.value > 9"}}}}),
            |id, score| (4..=9).contains(&(id % 17)).then_some(score.unwrap_or(0.0)),
        ),
        (json!({"terms_set": {"o.x": {"terms": [1], "minimum_should_match_field": "n"}}}), |_, _| None),
        (
            json!({"nested": {"path": "o", "score_mode": "sum", "query": {"script_score": {"query": {"match_all": {}}, "script": "doc['o.x'].value"}}}}),
            |id, _| Some((id % 7 + 1) as f64),
        ),
        (json!({"wrapper": {"query": "eyJ0ZXJtIjp7Im4iOjN9fQ=="}}), |id, _| (id % 17 == 3).then_some(1.0)),
        (json!({"terms": {"n": {"index": "test", "id": "3", "path": "o.x"}}}), |id, _| {
            [1, 3].contains(&(id % 17)).then_some(1.0)
        }),
    ]
}

#[track_caller]
fn assert_close(found: &BTreeMap<usize, f64>, expected: &BTreeMap<usize, f64>, query: &Value) {
    assert!(found.keys().eq(expected.keys()), "{query}");
    for (id, score) in found {
        assert!(
            (score - expected[id]).abs() <= 1e-5 * score,
            "{query}: {id} has {score}, not {}",
            expected[id]
        );
    }
}

#[test]
fn scores_are_those_of_plain_arithmetic() {
    let fixture = fixture(3, true);
    let base = scores(&fixture, &json!({"match": {"t": "a b"}}));
    for (query, model) in cases() {
        let expected = (0..DOCS).filter_map(|id| Some((id, model(id, base.get(&id).copied())?))).collect();
        assert_close(&scores(&fixture, &query), &expected, &query);
        assert_eq!(
            fixture.search(json!({"query": query, "size": 0}))["hits"]["total"]["value"],
            expected.len(),
            "{query}"
        );
    }
    for (query, twin) in [
        (json!({"combined_fields": {"query": "e", "fields": ["t"]}}), json!({"match": {"t": "e"}})),
        (
            json!({"terms_set": {"t": {"terms": ["a", "b", "c"], "minimum_should_match_script": {"source": "params.num_terms - 1"}}}}),
            json!({"match": {"t": {"query": "a b c", "minimum_should_match": 2}}}),
        ),
    ] {
        assert_close(&scores(&fixture, &query), &scores(&fixture, &twin), &query);
    }
    // Only the idf differs from that of one field with both texts.
    let query = json!({"combined_fields": {"query": "e", "fields": ["t", "u"]}});
    let (combined, mut joined) =
        (scores(&fixture, &query), scores(&fixture, &json!({"match": {"both": "e"}})));
    let ratio = combined.values().sum::<f64>() / joined.values().sum::<f64>();
    joined.values_mut().for_each(|score| *score *= ratio);
    assert_close(&combined, &joined, &query);
}

#[test]
fn every_layout_gives_one_answer_and_explains_it() {
    let (plain, scattered) = (fixture(1, false), fixture(4, true));
    let random = json!({"function_score": {"random_score": {"seed": 7}}});
    let more = [
        json!({"multi_match": {"query": "a e", "type": "cross_fields", "fields": ["t^2", "u"], "tie_breaker": 0.3}}),
        json!({"combined_fields": {"query": "a e", "fields": ["t^2", "u"], "operator": "and"}}),
        json!({"function_score": {"random_score": {"seed": 7, "field": "t.keyword"}}}),
        json!({"nested": {"path": "o", "query": random}}),
        random,
    ];
    let queries = cases().into_iter().map(|(query, _)| query).chain(more);
    let bodies = queries.flat_map(|query| {
        let rescore = json!({"window_size": 30, "query": {"rescore_query": query, "query_weight": 0.5}});
        [
            json!({"query": query, "explain": true}),
            json!({"query": {"match": {"u": "c"}}, "rescore": rescore, "from": 25, "explain": true}),
        ]
    });
    for body in bodies {
        let hits = |fixture: &Fixture| {
            let reply = fixture.search(body.clone());
            let hits = reply["hits"]["hits"].as_array().unwrap().iter();
            let each = hits.inspect(|hit| assert_eq!(hit["_explanation"]["value"], hit["_score"], "{body}"));
            each.map(|hit| (hit["_id"].clone(), hit["_score"].clone())).collect::<Vec<_>>()
        };
        assert_eq!(hits(&plain), hits(&scattered), "{body}");
    }
}

#[test]
fn cross_fields_prefers_the_field_in_which_a_word_is_common() {
    let people =
        [("will", "smith"), ("ann", "smith"), ("bob", "smith"), ("smith", "jones"), ("will", "jones")];
    let fixture =
        Fixture::with(json!({}), &people.map(|(first, last)| json!({"first": first, "last": last})));
    let search = |text: &str, kind: &str| {
        let query = json!({"query": text, "type": kind, "fields": ["first", "last"], "operator": "and"});
        ids(&fixture.search(json!({"query": {"multi_match": query}}))).join(" ")
    };
    assert_eq!([search("smith", "best_fields"), search("smith", "cross_fields")], ["3 0 1 2", "0 1 2 3"]);
    assert_eq!([search("will smith", "best_fields"), search("will smith", "cross_fields")], ["", "0"]);
}

#[test]
fn rescore_reorders_its_window_and_runs_on_nothing_else() {
    let mut sources: Vec<_> = (1..=3).map(|n| json!({"n": n})).collect();
    sources.extend([json!({}), json!({"n": 9})]);
    let fixture = Fixture::with(json!({}), &sources);
    let by_value = Query::script_score(Query::all(), Script::new("doc.n.value").unwrap());
    let search = |window| {
        reply(&fixture.snapshot(), &SearchRequest::default().rescore(Rescore::new(by_value.clone(), window)))
    };
    assert_eq!(ids(&search(3).unwrap()), ["2", "1", "0", "3", "4"]);
    assert!(search(4).unwrap_err().to_string().contains("doesn't have a value"));
    assert!(search(10_001).unwrap_err().to_string().contains("max_rescore_window"));
}

#[test]
fn builders_rank_as_json_does_and_a_script_sort_pages() {
    let fixture = fixture(2, false);
    let built = Query::function_score(Query::cross_fields(["t^2", "u"], "a e"))
        .function(ScoreFunction::field_value("n", Modifier::Log2p, None).weight(2.0))
        .function(ScoreFunction::random(7).filter(Query::term("n", 3)))
        .score_mode(FunctionMode::Sum)
        .boost_mode(BoostMode::Avg);
    let read = json!({"function_score": {
        "query": {"multi_match": {"query": "a e", "type": "cross_fields", "fields": ["t^2", "u"]}},
        "functions": [
            {"field_value_factor": {"field": "n", "modifier": "log2p"}, "weight": 2},
            {"random_score": {"seed": 7}, "filter": {"term": {"n": 3}}},
        ],
        "score_mode": "sum", "boost_mode": "avg",
    }});
    let snapshot = fixture.snapshot();
    assert_eq!(
        reply(&snapshot, &SearchRequest::new(built.build())).unwrap()["hits"],
        fixture.search(json!({"query": read}))["hits"]
    );

    let request =
        SearchRequest::default().size(70).sort_by(Sort::by_script(Script::new("-doc.n.value").unwrap()));
    let hits = snapshot.scroll(&request).unwrap().flat_map(|page| page.unwrap().hits);
    let mut expected: Vec<_> = (0..DOCS).collect();
    expected.sort_by_key(|id| std::cmp::Reverse(id % 17));
    assert_eq!(hits.map(|hit| hit.id.unwrap().parse().unwrap()).collect::<Vec<usize>>(), expected);
}

#[test]
fn scores_that_make_no_sense_are_refused() {
    let fixture = fixture(1, false);
    for (query, named) in [
        (json!({"function_score": {"field_value_factor": {"field": "some"}}}), "Missing value"),
        (json!({"function_score": {"field_value_factor": {"field": "n", "modifier": "ln"}}}), "non-negative"),
        (json!({"function_score": {"gauss": {"t": {"origin": 1, "scale": 1}}}}), "text field"),
        (json!({"function_score": {"gauss": {"n": {"origin": 1, "scale": 0}}}}), "scale"),
        (json!({"script_score": {"query": {"match_all": {}}, "script": "0.0 / 0"}}), "NaN"),
        (json!({"combined_fields": {"query": "1", "fields": ["t", "n"]}}), "not text"),
        (json!({"terms": {"n": {"index": "other", "id": "3", "path": "n"}}}), "other"),
    ] {
        let error = fixture.try_search(json!({"query": query})).unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
    }
}
