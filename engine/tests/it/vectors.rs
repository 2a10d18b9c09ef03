//! Vector search against a plain scan of the same vectors, and fusion against ranks worked out here.

use fastrand::Rng;
use serde_json::{Value, json};
use shardwell::{ErrorKind, Op, Query, ReindexOptions, SearchRequest, Snapshot};

use crate::naive::{Fixture, ids, reply};
use crate::support::sample::assert_sound;

fn scored(reply: &Value) -> Vec<(usize, f32)> {
    let hits = reply["hits"]["hits"].as_array().unwrap().iter();
    hits.map(|hit| (hit["_id"].as_str().unwrap().parse().unwrap(), hit["_score"].as_f64().unwrap() as f32))
        .collect()
}

/// The servers' documented formulas.
fn plain_score(metric: &str, a: &[f32], b: &[f32]) -> f64 {
    let pairs = || a.iter().zip(b).map(|(&a, &b)| (f64::from(a), f64::from(b)));
    let sum = |term: fn(f64, f64) -> f64| pairs().map(|(a, b)| term(a, b)).sum::<f64>();
    let dot = sum(|a, b| a * b);
    match metric {
        "cosine" | "cosinesimil" => (1.0 + dot / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt()) / 2.0,
        "dot_product" if a.iter().all(|number| number.fract() == 0.0) => {
            0.5 + dot / (32768.0 * a.len() as f64)
        }
        "dot_product" => (1.0 + dot) / 2.0,
        "max_inner_product" | "innerproduct" if dot < 0.0 => 1.0 / (1.0 - dot),
        "max_inner_product" | "innerproduct" => dot + 1.0,
        "l2_norm" | "l2" => 1.0 / (1.0 + sum(|a, b| (a - b).powi(2))),
        "l1" => 1.0 / (1.0 + sum(|a, b| (a - b).abs())),
        _ => 1.0 / (1.0 + pairs().map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)),
    }
}

/// Near one of a few centres that lie far from zero, with a dimension that stands out, and of uneven length.
fn draw(random: &mut Rng, length: usize, metric: &str, of_bytes: bool) -> Vec<f32> {
    let (mut centre, spread) = (Rng::with_seed(random.u64(..4)), [0.02, 0.3, 1.0][random.usize(..3)]);
    let mut vector: Vec<_> = (0..length).map(|_| centre.f32() + spread * (random.f32() - 0.5)).collect();
    vector[0] *= 3.0;
    let scale = match metric {
        _ if of_bytes => return vector.iter().map(|number| (number * 25.0).round() + 1.0).collect(),
        "dot_product" => vector.iter().map(|number| number * number).sum::<f32>().sqrt().recip(),
        _ => [1.0, 1.0, -0.2, 3.0][random.usize(..4)],
    };
    vector.iter().map(|number| number * scale).collect()
}

#[test]
fn pruned_search_equals_a_plain_scan_in_any_layout() {
    let dense = ["cosine", "dot_product", "l2_norm", "max_inner_product"];
    let kinds = dense.iter().flat_map(|&metric| [(metric, false), (metric, true)]);
    let kinds =
        kinds.chain(["l1", "l2", "linf", "cosinesimil", "innerproduct"].map(|metric| (metric, false)));
    for (seed, (metric, of_bytes)) in (0..).zip(kinds) {
        let mut random = Rng::with_seed(seed);
        let length = [3, 24, 65, 200][seed as usize % 4];
        let element = if of_bytes { "byte" } else { "float" };
        let mapping = match dense.contains(&metric) {
            true => json!({"type": "dense_vector", "similarity": metric, "element_type": element}),
            false => json!({"type": "knn_vector", "dimension": length, "space_type": metric}),
        };
        let mut vectors: Vec<_> =
            (0..500).map(|_| Some(draw(&mut random, length, metric, of_bytes))).collect();
        for id in (20..500).step_by(9) {
            vectors[id] = if id < 300 { vectors[id - 19].clone() } else { None };
        }
        let fixture = Fixture::with(json!({"v": mapping}), &[]);
        let sources: Vec<_> =
            (0..).zip(&vectors).map(|(id, vector)| json!({"v": vector, "n": id % 7})).collect();
        sources.chunks(280).for_each(|some| fixture.add(some).unwrap());
        let mut writer = fixture.index.writer().unwrap();
        for id in (0..500).step_by(13) {
            writer.apply(Op::delete(&id.to_string())).unwrap();
            vectors[id] = None;
        }
        writer.commit().unwrap();
        drop(writer);
        let asked: Vec<_> =
            (0..12).map(|_| (draw(&mut random, length, metric, of_bytes), random.usize(1..25))).collect();
        let answers = || {
            let answer = |(turn, (vector, k)): (usize, &(Vec<f32>, usize))| {
                let limit = [7, 1, 4][turn % 3];
                let filter = json!({"range": {"n": {"lt": limit}}});
                let knn = json!({"field": "v", "query_vector": vector, "k": k, "filter": filter});
                scored(&fixture.search(json!({"knn": knn, "size": 30, "_source": false})))
            };
            asked.iter().enumerate().map(answer).collect::<Vec<_>>()
        };
        let first = answers();
        for (turn, ((vector, k), found)) in asked.iter().zip(&first).enumerate() {
            let allowed = (0..500).filter(|id| id % 7 < [7, 1, 4][turn % 3]);
            let plain =
                allowed.filter_map(|id| Some((id, plain_score(metric, vector, vectors[id].as_ref()?))));
            let mut plain: Vec<_> = plain.collect();
            plain.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut plain: Vec<_> = plain[..*k].iter().map(|&(id, score)| (id, score as f32)).collect();
            plain.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            assert_eq!(*found, plain, "{metric} {element}");
        }
        fixture.index.reindex(&ReindexOptions::shards(1 + seed as u32 % 2), |_| {}).unwrap();
        assert_sound(&fixture.index);
        assert_eq!(answers(), first, "{metric} {element}");
    }
}

#[test]
fn numbers_at_the_limits_of_a_float_hide_no_hit() {
    let sizes = [f32::MAX, -f32::MAX, 1e20, 1.0, 1e-20, 1e-45, -1e-45];
    let vectors: Vec<Vec<f32>> = (0..49)
        .map(|id| (0..32).map(|at| if at % 3 == 0 { sizes[id / 7] } else { sizes[id % 7] }).collect())
        .collect();
    for metric in ["cosine", "l2_norm", "max_inner_product"] {
        let sources: Vec<_> = vectors.iter().map(|vector| json!({"v": vector})).collect();
        let fixture = Fixture::with(json!({"v": {"type": "dense_vector", "similarity": metric}}), &sources);
        assert_sound(&fixture.index);
        for vector in &vectors {
            let best = |k| {
                fixture.search(json!({"knn": {"field": "v", "query_vector": vector, "k": k}}))["hits"]["max_score"].clone()
            };
            assert_eq!(best(1), best(49), "{metric} {vector:?}");
        }
    }
}

#[test]
fn threads_give_the_answer_of_one() {
    let mut random = Rng::with_seed(3);
    let mapping =
        json!({"mappings": {"properties": {"v": {"type": "dense_vector", "element_type": "byte"}}}});
    let fixture = Fixture::new(mapping);
    let sources: Vec<_> =
        (0..34_000).map(|_| format!(r#"{{"v":[{},{}]}}"#, random.i8(1..), random.i8(..))).collect();
    fixture.add(&sources).unwrap();
    let request = SearchRequest::new(Query::nearest("v", [5.0, 5.0]).k(200).build()).size(200);
    let found = |threads| scored(&reply(&fixture.snapshot(), &request.clone().threads(threads)).unwrap());
    assert_eq!(found(1).len(), 200);
    assert_eq!(found(1), found(2));
}

fn shop() -> Fixture {
    let sources = [
        json!({"name": "oak table", "v": [1, 0], "price": 5}),
        json!({"name": "oak oak chair", "v": [0, 3], "price": 1}),
        json!({"name": "pine table", "v": [2, 0], "price": 9}),
        json!({"name": "oak shelf for books"}),
        json!({"name": "lamp", "v": [1, 2], "price": 2}),
    ];
    Fixture::with(json!({"v": {"type": "dense_vector", "dims": 2, "similarity": "l2_norm"}}), &sources)
}

#[test]
fn both_dialects_have_floors_filters_and_boosts() {
    let shop = shop();
    let found = |query: Value| scored(&shop.search(json!({"query": {"knn": query}})));
    let cheap = json!({"range": {"price": {"lt": 3}}});
    assert_eq!(
        found(json!({"field": "v", "query_vector": [1, 0], "similarity": 1, "boost": 2})),
        [(0, 2.0), (2, 1.0)]
    );
    assert_eq!(
        found(json!({"field": "v", "query_vector": [1, 0], "k": 1, "num_candidates": 1, "filter": [cheap]})),
        [(4, 0.2)]
    );
    assert_eq!(
        found(
            json!({"v": {"vector": [1, 0], "k": 1, "filter": cheap, "method_parameters": {"ef_search": 1}}})
        ),
        [(4, 0.2)]
    );
    assert_eq!(found(json!({"v": {"vector": [1, 0], "max_distance": 4}})), [(0, 1.0), (2, 0.5), (4, 0.2)]);
    assert_eq!(found(json!({"v": {"vector": [1, 0], "min_score": 0.5}})), [(0, 1.0), (2, 0.5)]);
    let near = json!({"knn": {"field": "v", "query_vector": [1, 0], "k": 3}});
    assert_eq!(shop.find(json!({"bool": {"must": near, "filter": cheap}})), "4");
    let knn = json!({"field": "v", "query_vector": [1, 0]});
    let page = shop.search(json!({"knn": knn, "size": 2, "fields": ["v"], "collapse": {"field": "price", "inner_hits": {"name": "all", "size": 1}}}));
    assert_eq!(page["hits"]["hits"][1]["fields"]["v"], json!([2, 0]));
    assert_eq!(page["hits"]["hits"][1]["inner_hits"]["all"]["hits"]["total"]["value"], 1);
    let summed = shop.search(json!({"size": 0, "query": near, "aggs": {"a": {"sum": {"field": "price"}}}}));
    assert_eq!(summed["aggregations"]["a"]["value"], 16.0);
}

#[test]
fn knn_adds_to_a_query_and_fuses_with_it() {
    let (shop, words) = (shop(), json!({"match": {"name": "oak"}}));
    let knn = json!({"field": "v", "query_vector": [1, 0], "k": 2});
    let alone = scored(&shop.search(json!({"query": words})));
    assert_eq!(alone.iter().map(|hit| hit.0).collect::<Vec<_>>(), [1, 0, 3]);
    let added = scored(&shop.search(json!({"query": words, "knn": [knn]})));
    assert_eq!((added.len(), added[0]), (4, (0, alone[1].1 + 1.0)));

    let expected = [(0, 1.0 / 3.0 + 0.5), (1, 0.5), (2, 1.0 / 3.0), (3, 0.25)];
    let both = json!([{"standard": {"query": words}}, {"knn": knn}]);
    let fused = shop.search(json!({"retriever": {"rrf": {"retrievers": both, "rank_constant": 1}}, "highlight": {"fields": {"name": {}}}}));
    assert_eq!(scored(&fused), expected);
    assert_eq!(fused["hits"]["hits"][0]["highlight"]["name"][0], "<em>oak</em> table");
    assert_eq!(
        scored(&shop.search(json!({"query": words, "knn": knn, "rank": {"rrf": {"rank_constant": 1}}}))),
        expected
    );
    let built = Query::fusion([Query::matching("name", "oak"), Query::nearest("v", [1.0, 0.0]).k(2).build()]);
    assert_eq!(
        scored(&reply(&shop.snapshot(), &SearchRequest::new(built.constant(1).build())).unwrap()),
        expected
    );

    let cheap = json!({"range": {"price": {"lt": 3}}});
    let inside = json!({"standard": {"query": {"bool": {"must": {"knn": knn}}}, "filter": cheap}});
    assert_eq!(ids(&shop.search(json!({"retriever": inside}))), ["4", "1"]);
    assert!(shop.try_search(json!({"from": 5, "retriever": {"rrf": {"retrievers": both}}})).is_err());
    let filtered =
        shop.search(json!({"retriever": {"rrf": {"retrievers": both, "rank_constant": 1, "filter": cheap}}}));
    assert_eq!(scored(&filtered), [(1, 0.5 + 1.0 / 3.0), (4, 0.5)]);
}

#[test]
fn knn_and_retrievers_keep_their_hits_beside_a_suggester() {
    let (shop, knn) = (shop(), json!({"field": "v", "query_vector": [1, 0], "k": 2}));
    let suggest = json!({"s": {"text": "tabel", "term": {"field": "name"}}});
    assert_eq!(ids(&shop.search(json!({"knn": knn, "suggest": suggest}))), ["0", "2"]);
    assert_eq!(ids(&shop.search(json!({"retriever": {"knn": knn}, "suggest": suggest}))), ["0", "2"]);
    assert!(ids(&shop.search(json!({"suggest": suggest}))).is_empty());
}

#[test]
fn indexes_searched_together_share_their_k_and_their_ranks() {
    let (plain, shop) = (Fixture::with(json!({}), &[json!({"name": "stool"})]), shop());
    let all = [plain.snapshot(), shop.snapshot(), shop.snapshot()];
    let scores = |query: Query| {
        let page = Snapshot::search_all(&all, &SearchRequest::new(query)).unwrap();
        page.hits.iter().map(|hit| hit.score.unwrap()).collect::<Vec<_>>()
    };
    let other = Fixture::with(json!({"v": {"type": "knn_vector", "dimension": 2}}), &[json!({"v": [1, 1]})]);
    let near = |k| Query::nearest("v", [1.0, 0.0]).k(k).build();
    let page =
        Snapshot::search_all(&[other.snapshot(), shop.snapshot()], &SearchRequest::new(near(2))).unwrap();
    assert_eq!(page.hits.iter().map(|hit| hit.score.unwrap()).collect::<Vec<_>>(), [1.0, 0.5]);
    let by_angle = Fixture::with(json!({"v": {"type": "dense_vector", "dims": 2}}), &[]);
    let clash = Snapshot::search_all(&[by_angle.snapshot(), shop.snapshot()], &SearchRequest::new(near(2)));
    assert!(clash.unwrap_err().to_string().contains("in different ways"));
    let fused = Query::fusion([Query::matching("name", "stool"), near(2)]).constant(1).build();
    assert_eq!(scores(fused), [0.5, 0.5, 1.0 / 3.0]);
}

#[test]
fn nested_vectors_find_k_documents_each_by_its_nearest() {
    let vector = json!({"type": "dense_vector", "similarity": "l2_norm"});
    let parts =
        |places: &[i32]| places.iter().map(|place| json!({"v": [place], "at": place})).collect::<Vec<_>>();
    let sources =
        [[9, 0, 1], [3, 7, 8], [2, 6, 5]].map(|places| json!({"p": parts(&places), "first": places[0]}));
    let fixture = Fixture::with(json!({"p": {"type": "nested", "properties": {"v": vector}}}), &sources);
    for _ in 0..2 {
        let knn = |filter: Value| json!({"field": "p.v", "query_vector": [0], "k": 2, "filter": filter});
        assert_eq!(scored(&fixture.search(json!({"knn": knn(json!([]))}))), [(0, 1.0), (2, 0.2)]);
        assert_eq!(
            ids(&fixture.search(json!({"knn": knn(json!({"range": {"first": {"lt": 9}}}))}))),
            ["2", "1"]
        );
        let of_objects =
            json!({"nested": {"path": "p", "query": {"knn": knn(json!({"range": {"p.at": {"gt": 2}}}))}}});
        assert_eq!(scored(&fixture.search(json!({"query": of_objects}))), [(1, 0.1), (2, 1.0 / 26.0)]);
        let mixed = json!({"filter": {"range": {"p.at": {"gt": 2}}}, "must_not": {"term": {"first": 3}}});
        assert_eq!(ids(&fixture.search(json!({"knn": knn(json!({"bool": mixed}))}))), ["2", "0"]);
        let either = json!({"bool": {"should": [{"term": {"p.at": 2}}, {"term": {"first": 3}}]}});
        for filter in [either, json!({"knn": knn(json!([]))})] {
            assert_eq!(
                fixture.try_search(json!({"knn": knn(filter)})).unwrap_err().kind(),
                ErrorKind::Unsupported
            );
        }
        let with_objects =
            fixture.search(json!({"knn": {"field": "p.v", "query_vector": [0], "k": 1, "inner_hits": {}}}));
        let objects = with_objects["hits"]["hits"][0]["inner_hits"]["p"]["hits"]["hits"].as_array().unwrap();
        assert_eq!(objects.iter().map(|hit| hit["_source"]["at"].clone()).collect::<Vec<_>>(), [0, 1, 9]);
        fixture.index.reindex(&ReindexOptions::shards(1), |_| {}).unwrap();
    }
}

#[test]
fn scripts_measure_vectors() {
    let shop = shop();
    let score = |source: &str| {
        let script = json!({"source": source, "params": {"q": [4, 0]}});
        let query = json!({"script_score": {"query": {"ids": {"values": ["1", "3"]}}, "script": script}});
        shop.try_search(json!({"query": query})).map(|reply| scored(&reply)[0].1)
    };
    for (measure, expected) in [
        ("cosineSimilarity(params.q, 'v') + 1", 1.0),
        ("dotProduct(params.q, 'v') + 2", 2.0),
        ("l1norm(params.q, 'v')", 7.0),
        ("l2norm(params.q, 'v')", 5.0),
        ("l2Squared(params.q, doc['v'])", 25.0),
        ("hamming(params.q, 'v')", 3.0),
        ("doc['v'].magnitude + doc['v'].vectorValue[1]", 6.0),
    ] {
        assert_eq!(score(&format!("doc['v'].size() == 0 ? 0 : {measure}")).unwrap(), expected, "{measure}");
    }
    for (source, problem) in [
        ("l1norm(params.q, 'v')", "doesn't have a value"),
        ("doc['v'].size() == 0 ? 0 : l1norm([1], 'v')", "has 1 numbers, not 2"),
        ("l1norm(params.q, 'price')", "holds no vectors"),
    ] {
        assert!(score(source).unwrap_err().to_string().contains(problem), "{source}");
    }
}

#[test]
fn misfits_are_refused_by_name_in_documents_and_queries() {
    let unit = json!({"type": "dense_vector", "dims": 2, "similarity": "dot_product"});
    let mut fixture = Fixture::with(
        json!({"v": {"type": "dense_vector"}, "unit": unit, "o.v": {"type": "dense_vector"}}),
        &[],
    );
    assert!(fixture.add(&[json!({"v": [1, 2, 3], "unit": "x"})]).is_err());
    fixture.add(&[json!({"v": [1, 2]})]).unwrap();
    let again =
        r#"{"properties": {"v": {"type": "dense_vector", "similarity": "cosine", "element_type": "float"}}}"#;
    fixture.index.writer().unwrap().put_mapping(again).unwrap();
    fixture.reopen();
    for (field, vector, problem) in [
        ("v", json!([1, 2, 3]), "has 3 numbers, not 2"),
        ("v", json!([0, 0]), "no cosine"),
        ("v", json!([1, 1e39]), "not a finite float"),
        ("unit", json!([1, 1]), "length 1"),
    ] {
        let errors = [
            fixture.add(&[json!({field: vector})]).unwrap_err(),
            fixture.try_search(json!({"knn": {"field": field, "query_vector": vector}})).unwrap_err(),
        ];
        for error in errors.map(|error| error.to_string()) {
            assert!(error.contains(problem) && error.contains(&format!("field {field:?}")), "{error}");
        }
    }
    assert!(
        fixture.add(&[json!({"v": [1, null]})]).unwrap_err().to_string().contains("null is not a number")
    );
    assert!(
        fixture
            .add(&[json!({"o": [{"v": [1]}, {"v": [2]}]})])
            .unwrap_err()
            .to_string()
            .contains("has several")
    );
    assert_eq!(fixture.add(&[json!({"v": vec![1; 16_001]})]).unwrap_err().kind(), ErrorKind::LimitExceeded);
    for (body, kind) in [
        (json!({"knn": {"field": "v", "query_vector_builder": {}}}), ErrorKind::Unsupported),
        (json!({"retriever": {"linear": {}}}), ErrorKind::Unsupported),
        (json!({"knn": {"field": "v", "query_vector": [1, 1], "k": 10_001}}), ErrorKind::LimitExceeded),
    ] {
        assert_eq!(fixture.try_search(body).unwrap_err().kind(), kind);
    }
}

#[test]
fn sources_keep_their_bytes_and_take_no_room() {
    let mut random = Rng::with_seed(8);
    type Spell = fn(f32) -> String;
    let spellings: [(&str, Spell); 5] = [
        (", ", |number| json!(f64::from(number)).to_string()),
        (",", |number| number.to_string()),
        (",\n    ", |number| format!("{number:.5}")),
        (",", |number| format!("{number:e}")),
        (",", |number| (f64::from(number) / 3.0).to_string()),
    ];
    for (place, (separator, spell)) in spellings.into_iter().enumerate() {
        let mut number =
            || spell((random.f32() - 0.5) * [1.0, 0.01, 1e-5][random.usize(..40).saturating_sub(37)]);
        let mut source =
            |_| format!(r#"{{"v": [ {} ], "w": 1}}"#, [(); 128].map(|()| number()).join(separator));
        let sources: Vec<_> = (0..300).map(&mut source).collect();
        let fixture = Fixture::new(json!({"mappings": {"properties": {"v": {"type": "dense_vector"}}}}));
        fixture.add(&sources).unwrap();
        fixture.index.reindex(&ReindexOptions::shards(2), |_| {}).unwrap();
        let snapshot = fixture.snapshot();
        let exported =
            snapshot.export(&SearchRequest::default()).unwrap().map(|document| document.unwrap().source);
        assert_eq!(exported.collect::<Vec<_>>(), sources);
        let bytes = snapshot.stats().unwrap().bytes;
        assert!(place >= 3 || bytes < 300 * 128 * 4 * 13 / 10, "{place}: {bytes}");
        let lean = fixture.search(json!({"_source": {"exclude_vectors": true}}));
        assert_eq!(lean["hits"]["hits"][0]["_source"], json!({"w": 1}));
    }
}
