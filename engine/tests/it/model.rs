//! The real engine against the naive one, on random documents, requests and histories.

use serde_json::{Value, json};
use shardwell::internals::use_baseline_kernels;
use shardwell::{ReindexOptions, SearchRequest};

use crate::naive::random::Random;
use crate::naive::{Fixture, Pair, reply};

/// Set `SHARDWELL_SEED` to a number to try other cases than the usual ones.
fn seeded(case: u64) -> Random {
    Random::new(case + 1000 * std::env::var("SHARDWELL_SEED").map_or(0, |seed| seed.parse().unwrap()))
}

fn any_search(random: &mut Random) -> Value {
    random.pick(&[Random::search, Random::search, Random::sorted_search, Random::aggregating_search])(random)
}

fn agree_on_small_indexes(first_case: u64, request: fn(&mut Random) -> Value) {
    for (case, (shards, docs)) in (first_case..).zip([(1, 0), (3, 4), (1, 300), (2, 60), (5, 400), (16, 150)])
    {
        let mut random = seeded(case);
        let pair = Pair::random(&mut random, shards, docs);
        (0..40 + docs / 2).for_each(|_| _ = pair.check(&request(&mut random)));
    }
}

#[test]
fn hits_scores_and_totals_are_the_naive_engines() {
    agree_on_small_indexes(0, Random::search);
}

#[test]
fn sorted_hits_are_the_naive_engines() {
    agree_on_small_indexes(10, Random::sorted_search);
}

#[test]
fn aggregations_are_the_naive_engines() {
    agree_on_small_indexes(20, Random::aggregating_search);
}

/// Enough documents for many blocks of postings and several windows, first in one segment with no
/// deletions and then in several with some.
#[test]
fn skipping_loses_nothing_in_a_large_segment() {
    let (mut random, mut pair) = (seeded(30), Pair::new(1));
    pair.write((0..13_000).map(|_| random.doc(usize::MAX)).collect());
    pair.merge();
    (0..90).for_each(|_| _ = pair.check(&any_search(&mut random)));
    pair.write((0..300).map(|_| random.doc(usize::MAX)).collect());
    pair.delete(&mut random, 1500);
    (0..90).for_each(|_| _ = pair.check(&any_search(&mut random)));
}

#[test]
fn skipping_loses_nothing_across_large_shards() {
    let mut random = seeded(31);
    let pair = Pair::random(&mut random, 3, 14_000);
    (0..120).for_each(|_| _ = pair.check(&any_search(&mut random)));
}

fn exact_answer(fixture: &Fixture, body: &Value, threads: usize) -> String {
    let request = SearchRequest::from_json(&body.to_string()).unwrap().threads(threads);
    let mut reply = reply(&fixture.snapshot(), &request).unwrap();
    json!([reply["hits"].take(), reply["aggregations"].take()]).to_string()
}

#[test]
fn layout_and_threads_change_no_bit_of_an_answer() {
    let pairs = [1, 4, 7].map(|shards| Pair::random(&mut seeded(40), shards, 1500));
    pairs[0].merge();
    let mut random = seeded(41);
    for _ in 0..150 {
        let body = any_search(&mut random);
        let answers =
            pairs.iter().zip([1, 1, 3]).map(|(pair, threads)| exact_answer(&pair.real, &body, threads));
        let answers: Vec<String> = answers.collect();
        assert!(answers.iter().all(|answer| *answer == answers[0]), "{body}");
    }
}

/// The choice of kernels holds for the whole process. The tests that run meanwhile get the same bits from either.
#[test]
fn kernels_change_no_bit_of_an_answer() {
    let answers = || {
        let mut random = seeded(42);
        let pair = Pair::random(&mut random, 1, 1500);
        let mut answers: Vec<_> =
            (0..100).map(|_| exact_answer(&pair.real, &any_search(&mut random), 1)).collect();
        // Long enough to have codes.
        let mut vector = || (0..70).map(|_| random.0.f32() - 0.5).collect::<Vec<_>>();
        let sources: Vec<_> = (0..300).map(|_| json!({"v": vector()})).collect();
        let vectors = Fixture::with(json!({"v": {"type": "dense_vector"}}), &sources);
        let nearest = (0..5).map(|_| json!({"knn": {"field": "v", "query_vector": vector(), "k": 10}}));
        answers.extend(nearest.map(|body| exact_answer(&vectors, &body, 1)));
        answers
    };
    let widest = answers();
    use_baseline_kernels(true);
    let baseline = answers();
    use_baseline_kernels(false);
    widest.iter().zip(&baseline).for_each(|(widest, baseline)| assert_eq!(widest, baseline));
}

#[test]
fn any_history_of_writes_merges_and_reindexes_leaves_the_naive_answer() {
    for case in 50..56 {
        let mut random = seeded(case);
        let mut pair = Pair::new(random.0.u32(1..5));
        let mut earlier = (pair.real.snapshot(), pair.naive.clone());
        for _ in 0..25 {
            let count = random.pick(&[1, 5, 40, 200]);
            match random.0.u8(..10) {
                0..4 => pair.write((0..count).map(|_| random.doc(120)).collect()),
                4 | 5 => pair.delete(&mut random, count),
                6 => pair.merge(),
                7 => pair.real.reopen(),
                8 => delete_by_query(&mut pair, json!({"query": random.query(0)})),
                _ => {
                    _ = pair.real.index.reindex(&ReindexOptions::shards(random.0.u32(1..8)), |_| {}).unwrap()
                }
            }
            pair.check(&json!({"query": {"match_all": {}}, "size": 1000}));
            (0..4).for_each(|_| _ = pair.check(&any_search(&mut random)));
            earlier.1.check(&earlier.0, &any_search(&mut random));
            if random.one_in(5) {
                earlier = (pair.real.snapshot(), pair.naive.clone());
            }
        }
        let snapshot = pair.real.snapshot();
        for doc in &pair.naive.docs {
            let found = snapshot.get(&doc.id, doc.routing.as_deref()).unwrap().unwrap();
            assert_eq!(found.source, doc.source.to_string());
        }
    }
}

fn delete_by_query(pair: &mut Pair, request: Value) {
    let mut writer = pair.real.index.writer().unwrap();
    let deleted =
        writer.delete_by_query(&SearchRequest::from_json(&request.to_string()).unwrap().loose(true)).unwrap();
    writer.commit().unwrap();
    let (mut scores, before) = (pair.naive.scores(&request).into_iter(), pair.naive.docs.len());
    pair.naive.docs.retain(|_| scores.next().unwrap().is_none());
    assert_eq!(deleted as usize, before - pair.naive.docs.len(), "{request}");
}
