//! Phrases, `intervals` and the span queries, against a scan of each text's words.

use serde_json::{Value, json};

use crate::naive::Fixture;

fn term(word: &str) -> Value {
    json!({"span_term": {"t": word}})
}

#[test]
fn spans_and_intervals_agree_with_a_scan() {
    let mut random = fastrand::Rng::with_seed(3);
    let texts: Vec<Vec<&str>> = (0..90)
        .map(|_| (0..random.usize(1..9)).map(|_| ["a", "b", "c", "dd", "de"][random.usize(..5)]).collect())
        .collect();
    let sources: Vec<_> = texts.iter().map(|words| json!({"t": words.join(" ")})).collect();
    let fixture = Fixture::with(json!({"t": {"type": "text"}}), &sources);
    let agrees = |query: Value, holds_at: &dyn Fn(&[&str], usize) -> bool| {
        let matching = (0..texts.len()).filter(|&id| (0..texts[id].len()).any(|at| holds_at(&texts[id], at)));
        let expected: Vec<_> = matching.map(|id| id.to_string()).collect();
        assert!(!expected.is_empty(), "{query}");
        assert_eq!(fixture.find(query.clone()), expected.join(" "), "{query}");
    };
    let intervals = |rule: Value| json!({"intervals": {"t": rule}});
    for slop in 0..3 {
        let pair = |words: &[&str], at: usize, first: &str, second: &str| {
            words[at] == first
                && words.iter().skip(at + 1).take(slop + 1).any(|word| word.starts_with(second))
        };
        let near = |second, in_order| json!({"span_near": {"clauses": [term("a"), second], "slop": slop, "in_order": in_order}});
        let matching = |text, ordered| {
            intervals(json!({"match": {"query": text, "max_gaps": slop, "ordered": ordered}}))
        };
        for query in [near(term("b"), true), matching("a b", true)] {
            agrees(query, &|words, at| pair(words, at, "a", "b"));
        }
        for query in [near(term("b"), false), matching("a b", false)] {
            agrees(query, &|words, at| pair(words, at, "a", "b") || pair(words, at, "b", "a"));
        }
        agrees(matching("a a", false), &|words, at| pair(words, at, "a", "a"));
        agrees(near(json!({"span_multi": {"match": {"prefix": {"t": "d"}}}}), true), &|words, at| {
            pair(words, at, "a", "d")
        });
        let after_c = json!({"span_multi": {"match": {"range": {"t": {"gt": "cz", "lt": "e"}}}}});
        agrees(near(after_c, true), &|words, at| pair(words, at, "a", "d"));
        agrees(json!({"span_first": {"match": term("a"), "end": slop + 1}}), &|words, at| {
            words[at] == "a" && at <= slop
        });
        agrees(
            json!({"span_not": {"include": term("a"), "exclude": term("b"), "post": slop + 1}}),
            &|words, at| words[at] == "a" && !pair(words, at, "a", "b"),
        );
    }
    let around = json!({"span_near": {"clauses": [term("a"), term("b")], "slop": 1}});
    agrees(json!({"span_within": {"little": term("c"), "big": around}}), &|words, at| {
        words[at..].starts_with(&["a", "c", "b"])
    });
    agrees(
        intervals(json!({"match": {"query": "a", "filter": {"after": {"match": {"query": "c"}}}}})),
        &|words, at| words[at] == "a" && words[..at].contains(&"c"),
    );
}

#[test]
fn tighter_stretches_score_more() {
    let fixture =
        Fixture::with(json!({"t": {"type": "text"}}), &[json!({"t": "a x b"}), json!({"t": "a b x"})]);
    let scores = |query: Value| {
        let reply = fixture.search(json!({"query": query, "sort": "_doc", "track_scores": true}));
        [0, 1].map(|hit| reply["hits"]["hits"][hit]["_score"].as_f64().unwrap() as f32)
    };
    assert_eq!(scores(json!({"intervals": {"t": {"match": {"query": "a b"}}}})), [1.0 - 1.0 / 1.5, 0.5]);
    let near = json!({"span_near": {"clauses": [term("a"), term("b")], "slop": 1}});
    assert_eq!(scores(near), scores(json!({"match_phrase": {"t": {"query": "a b", "slop": 1}}})));
}

/// Lengths and gaps on both sides of what is compared four positions at a time, and words on both sides of being dense.
#[test]
fn phrases_occur_as_often_as_a_scan_finds_in_texts_of_any_length() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut text = |number: usize| {
        let (words, filler) = match number % 250 {
            0 => (20_000, 0.99),
            1 => (9_000, 0.9998),
            2..6 => (700, 0.1),
            _ => (random.usize(1..25), 0.8),
        };
        let mut word = |_| match random.f64() < filler {
            true => "x",
            false => ["a", "a", "a", "a", "b", "b", "b", "c"][random.usize(..8)],
        };
        (0..words)
            .map(&mut word)
            .chain(["d", "a"].into_iter().filter(|_| number % 50 == 1))
            .collect::<Vec<_>>()
    };
    let texts: Vec<_> = (0..3000).map(&mut text).collect();
    let sources: Vec<_> = texts.iter().map(|words| json!({"t": words.join(" ")})).collect();
    // Without a length's part in it, a score tells the frequency.
    let similarity = json!({"default": {"type": "BM25", "b": 0, "k1": 1000}});
    let mappings = json!({"properties": {"t": {"type": "text"}}});
    let fixture = Fixture::new(json!({"settings": {"similarity": similarity}, "mappings": mappings}));
    fixture.add(&sources).unwrap();
    for phrase in ["a b", "b a", "a a", "c c", "a b a", "c a b x", "x x a", "d a", "x d"] {
        let words: Vec<_> = phrase.split(' ').collect();
        let frequency = |text: &Vec<&str>| text.windows(words.len()).filter(|run| **run == words).count();
        let mut expected: Vec<_> =
            texts.iter().map(frequency).enumerate().filter(|pair| pair.1 > 0).collect();
        expected.sort_by_key(|&(id, frequency)| (std::cmp::Reverse(frequency), id));
        for size in [3, 40, 3000] {
            let query = json!({"match_phrase": {"t": phrase}});
            let hits = fixture.search(json!({"query": query, "size": size, "_source": false}))["hits"].take();
            assert_eq!(hits["total"]["value"], expected.len(), "{phrase}");
            let ids =
                hits["hits"].as_array().unwrap().iter().map(|hit| hit["_id"].as_str().unwrap().to_owned());
            assert!(ids.eq(expected.iter().take(size).map(|(id, _)| id.to_string())), "{phrase}, {size}");
        }
    }
}

#[test]
fn ordered_may_repeat_the_mode_and_not_contradict_it() {
    let fixture = Fixture::with(json!({"t": {"type": "text"}}), &[json!({"t": "a b"}), json!({"t": "b a"})]);
    let ordered_and =
        |mode| json!({"intervals": {"t": {"match": {"query": "a b", "ordered": true, "mode": mode}}}});
    assert_eq!(fixture.find(ordered_and("ordered")), "0");
    let error = fixture.try_search(json!({"query": ordered_and("unordered")})).unwrap_err();
    assert!(error.to_string().contains("contradicts"), "{error}");
}
