//! The terms of one document, and their statistics.

use serde_json::{Value, json};
use shardwell::{Op, TermVectorsRequest};

use crate::naive::Fixture;
use crate::support::sample::library;

fn vectors(fixture: &Fixture, source: Value, options: Value) -> Value {
    let request = TermVectorsRequest::from_value(&options).unwrap();
    json!(fixture.snapshot().term_vectors(&source.to_string(), &request).unwrap())
}

#[test]
fn tokens_have_the_positions_and_offsets_of_their_values() {
    let fixture = Fixture::with(
        json!({"t": {"type": "text", "term_vector": "with_positions_offsets"}, "u": {"type": "text"}}),
        &[json!({})],
    );
    let found =
        vectors(&fixture, json!({"t": ["Oak é oak", "ash"], "u": "elm"}), json!({"field_statistics": false}));
    let token =
        |position, start, end| json!({"position": position, "start_offset": start, "end_offset": end});
    assert_eq!(
        found,
        json!({"t": {"terms": {
            "ash": {"term_freq": 1, "tokens": [token(103, 10, 13)]},
            "oak": {"term_freq": 2, "tokens": [token(0, 0, 3), token(2, 6, 9)]},
            "é": {"term_freq": 1, "tokens": [token(1, 4, 5)]},
        }}})
    );
}

#[test]
fn statistics_count_live_documents_and_the_filter_keeps_rare_terms() {
    let sources = ["oak oak ash", "oak elm", "oak ash yew"].map(|text| json!({"t": text}));
    let fixture = Fixture::with(json!({"t": {"type": "text"}}), &sources);
    let mut writer = fixture.index.writer().unwrap();
    writer.apply(Op::delete("2")).unwrap();
    writer.commit().unwrap();
    let options = json!({"fields": ["t"], "term_statistics": true, "positions": false, "offsets": false});
    let found = &vectors(&fixture, sources[0].clone(), options)["t"];
    assert_eq!(found["field_statistics"], json!({"sum_doc_freq": 4, "doc_count": 2, "sum_ttf": 5}));
    assert_eq!(found["terms"]["oak"], json!({"doc_freq": 2, "ttf": 3, "term_freq": 2}));
    let best = vectors(&fixture, sources[1].clone(), json!({"fields": "t", "filter": {"max_num_terms": 1}}));
    assert_eq!(Vec::from_iter(best["t"]["terms"].as_object().unwrap().keys()), ["elm"]);
}

#[test]
fn vectors_are_the_same_on_any_shard_count() {
    let request = TermVectorsRequest::default().field("*").term_statistics(true);
    let [one, five] = [1, 5].map(|shards| {
        let snapshot = library(shards, 90).1.snapshot().unwrap();
        json!(snapshot.term_vectors(r#"{"title": "sea wolf sea", "tags": "crow"}"#, &request).unwrap())
    });
    assert_eq!(one, five);
    assert!(one["tags"]["terms"]["crow"]["doc_freq"].as_u64() > Some(0));
}

#[test]
fn keyword_passes_its_normalizer_once() {
    let fixture = Fixture::new(json!({
        "settings": {"analysis": {
            "char_filter": {"doubling": {"type": "mapping", "mappings": ["a => aa"]}},
            "normalizer": {"doubled": {"char_filter": "doubling"}},
        }},
        "mappings": {"properties": {"k": {"type": "keyword", "normalizer": "doubled"}}},
    }));
    let found = vectors(&fixture, json!({"k": "a"}), json!({"fields": ["k"]}));
    assert_eq!(Vec::from_iter(found["k"]["terms"].as_object().unwrap().keys()), ["aa"]);
}
