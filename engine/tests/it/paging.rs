//! Pages by cursor and by `search_after`, with and without a point in time.

use std::time::Duration;

use serde_json::{Value, json};
use shardwell::{ErrorKind, ReindexOptions, SearchRequest, Snapshot};

use crate::naive::random::Random;
use crate::naive::{Fixture, Pair, ids, reply};

fn request(body: &Value) -> SearchRequest {
    SearchRequest::from_json(&body.to_string()).unwrap()
}

fn hits(reply: &Value) -> &[Value] {
    reply["hits"]["hits"].as_array().unwrap()
}

/// All pages by cursor, each from the snapshot that `next` gives.
fn by_cursor(body: &Value, mut next: impl FnMut() -> Snapshot) -> Vec<Value> {
    let (mut all, mut page) = (Vec::new(), reply(&next(), &request(body)).unwrap());
    while let Some(cursor) = page["cursor"].as_str() {
        all.extend_from_slice(hits(&page));
        assert!(all.len() < 100_000, "the pages of {body} do not end");
        page = reply(&next(), &request(body).after(cursor)).unwrap();
    }
    assert!(hits(&page).is_empty());
    all
}

/// All pages by `search_after`, sending back each last hit's sort values as `respell` changes them.
fn by_sort_values(
    mut body: Value,
    mut next: impl FnMut() -> Snapshot,
    respell: fn(&Value) -> Value,
) -> Vec<Value> {
    let mut all: Vec<Value> = Vec::new();
    loop {
        let page = reply(&next(), &request(&body)).unwrap();
        let Some(last) = hits(&page).last() else { return all };
        body["search_after"] = last["sort"].as_array().unwrap().iter().map(respell).collect();
        all.extend_from_slice(hits(&page));
        assert!(all.len() < 100_000, "the pages of {body} do not end");
    }
}

fn whole(snapshot: &Snapshot, body: &Value) -> Vec<Value> {
    hits(&reply(snapshot, &request(body).size(100_000)).unwrap()).to_vec()
}

fn ids_of(hits: &[Value]) -> String {
    hits.iter().map(|hit| hit["_id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn paged_search(random: &mut Random, size: usize) -> Value {
    let query = if random.one_in(3) { json!({"match_all": {}}) } else { random.query(1) };
    let mut body =
        json!({"query": query, "size": size, "track_total_hits": random.one_in(4), "_source": false});
    if !random.one_in(3) {
        body["sort"] = random.sort();
    }
    body
}

fn prices() -> Fixture {
    Fixture::with(json!({"price": {"type": "long"}}), &[5, 5, 5, 9].map(|price| json!({"price": price})))
}

#[test]
fn pages_by_cursor_equal_the_whole_result() {
    for (seed, shards, docs, searches) in [(1, 1, 120, 60), (2, 5, 200, 60), (3, 2, 9000, 10)] {
        let mut random = Random::new(seed);
        let snapshot = Pair::random(&mut random, shards, docs).real.snapshot();
        for _ in 0..searches {
            let size = random.0.usize(docs / 30..docs / 5);
            let body = paged_search(&mut random, size);
            assert!(by_cursor(&body, || snapshot.clone()) == whole(&snapshot, &body), "{body}");
        }
    }
}

#[test]
fn point_in_time_pages_the_same_while_writes_merges_and_a_reindex_go_on() {
    let mut random = Random::new(4);
    let mut pair = Pair::random(&mut random, 3, 150);
    for round in 0..6 {
        let id = pair.real.index.open_point_in_time(Duration::from_secs(600)).unwrap();
        let mut body = paged_search(&mut random, 25);
        body["sort"] = random.sort();
        body["pit"] = json!({"id": id});
        let expected = whole(&pair.real.index.point_in_time(&id, None).unwrap(), &body);
        let next = || {
            match random.0.u8(..5) {
                0 => pair.delete(&mut random, 20),
                1 => pair.merge(),
                2 => {
                    pair.real.index.reindex(&ReindexOptions::shards(random.0.u32(1..6)), |_| {}).unwrap();
                    pair.real.index.finalize().unwrap();
                }
                _ => pair.write((0..20).map(|_| random.doc(300)).collect()),
            }
            pair.real.reopen();
            pair.real.index.point_in_time(&id, None).unwrap()
        };
        let found = if round % 2 == 0 {
            by_cursor(&body, next)
        } else {
            by_sort_values(body.clone(), next, Value::clone)
        };
        assert!(found == expected, "{body}");
        assert!(pair.real.index.close_point_in_time(&id).unwrap());
        assert_eq!(pair.real.index.point_in_time(&id, None).err().unwrap().kind(), ErrorKind::ContextMissing);
    }
}

#[test]
fn cursor_stays_valid_across_merges_and_reindexes() {
    let mut random = Random::new(5);
    let pair = Pair::random(&mut random, 3, 100);
    let by_score = json!({"query": {"match": {"body": "b c"}}, "size": 25});
    for body in [by_score, json!({"sort": ["tag", {"n": "desc"}], "size": 25})] {
        let expected = whole(&pair.real.snapshot(), &body);
        let found = by_cursor(&body, || {
            pair.merge();
            pair.real.index.reindex(&ReindexOptions::shards(random.0.u32(1..6)), |_| {}).unwrap();
            pair.real.snapshot()
        });
        assert!(found == expected, "{body}");
    }
}

#[test]
fn tied_documents_come_once_each_by_cursor_and_under_a_point_in_time() {
    let (fixture, mut body) = (prices(), json!({"sort": "price", "size": 2}));
    assert_eq!(ids_of(&by_cursor(&body, || fixture.snapshot())), "0 1 2 3");
    // Without a point in time, `search_after` skips a tie, as it does in Elasticsearch.
    assert_eq!(ids_of(&by_sort_values(body.clone(), || fixture.snapshot(), Value::clone)), "0 1 3");
    let id = fixture.index.open_point_in_time(Duration::from_secs(600)).unwrap();
    body["pit"] = json!({"id": id});
    let held = || fixture.index.point_in_time(&id, None).unwrap();
    assert_eq!(ids_of(&by_sort_values(body, held, Value::clone)), "0 1 2 3");
}

#[test]
fn missing_date_continues_the_page_as_a_number_a_string_or_null() {
    let sources = [json!({"n": 0}), json!({"n": 1, "day": "2031-04-05"}), json!({"n": 2}), json!({"n": 3})];
    let fixture = Fixture::with(json!({"day": {"type": "date"}}), &sources);
    let spellings: [fn(&Value) -> Value; 4] = [
        Value::clone,
        |value| value.to_string().into(),
        |value| if *value == i64::MAX || *value == i64::MIN { Value::Null } else { value.clone() },
        // As JavaScript rounds it.
        |value| if *value == i64::MAX || *value == i64::MIN { value.as_f64().into() } else { value.clone() },
    ];
    for (order, respell) in
        ["asc", "desc"].into_iter().flat_map(|order| spellings.map(|respell| (order, respell)))
    {
        let body = json!({"sort": [{"day": order}, "n"], "size": 1});
        assert_eq!(ids_of(&by_sort_values(body, || fixture.snapshot(), respell)), "1 0 2 3");
    }
}

#[test]
fn missing_keyword_sorts_apart_from_its_neighbours_in_other_segments() {
    let fixture = Fixture::with(json!({"tag": {"type": "keyword"}}), &[json!({"tag": "n"})]);
    [json!({}), json!({"tag": "l"}), json!({})]
        .into_iter()
        .for_each(|source| fixture.add(&[source]).unwrap());
    for (order, expected) in [("asc", "2 1 3 0"), ("desc", "0 1 3 2")] {
        let body = json!({"sort": {"tag": {"order": order, "missing": "m"}}, "size": 1});
        assert_eq!(ids_of(&by_cursor(&body, || fixture.snapshot())), expected);
    }
}

#[test]
fn cursor_of_another_index_or_sort_is_refused() {
    let (fixture, body) = (prices(), json!({"sort": "price", "size": 2}));
    let page = fixture.search(body.clone());
    let cursor = page["cursor"].as_str().unwrap();
    let refused = |fixture: &Fixture, body: &Value, cursor: &str| {
        reply(&fixture.snapshot(), &request(body).after(cursor))
            .is_err_and(|error| error.to_string().contains("cursor"))
    };
    assert!(refused(&prices(), &body, cursor));
    assert!(refused(&fixture, &json!({"sort": {"price": "desc"}}), cursor));
    assert!(refused(&fixture, &json!({}), cursor));
    assert!((1..cursor.len()).all(|length| refused(&fixture, &body, &cursor[..length])));
}

#[test]
fn search_after_needs_one_value_of_the_right_type_for_each_key() {
    let fixture = prices();
    assert_eq!(ids(&fixture.search(json!({"sort": "price", "search_after": ["5"]}))), ["3"]);
    for after in [json!([]), json!([5, 1]), json!(["cheap"]), json!([[5]])] {
        assert!(fixture.try_search(json!({"sort": "price", "search_after": after})).is_err(), "{after}");
    }
}

#[test]
fn hits_held_are_from_plus_size_on_any_shard_count() {
    for shards in [1, 16] {
        let pair = Pair::random(&mut Random::new(6), shards, 600);
        let body = json!({"query": {"match": {"body": "b c"}}, "from": 90, "size": 10, "profile": true});
        assert_eq!(pair.real.search(body)["profile"]["hits_held"], 100);
    }
}

#[test]
fn unrelated_document_written_again_moves_no_score() {
    let mut pair = Pair::random(&mut Random::new(7), 2, 20);
    let body = json!({"query": {"match": {"body": {"query": "b c"}}}});
    let before = pair.check(&body);
    let scores = pair.naive.scores(&body);
    let unrelated = pair.naive.docs.iter().zip(scores).filter(|(_, score)| score.is_none());
    let unrelated: Vec<_> = unrelated.map(|(doc, _)| doc.clone()).collect();
    assert!(!unrelated.is_empty() && !before.hits.is_empty());
    pair.write(unrelated);
    assert_eq!(pair.check(&body), before);
}
