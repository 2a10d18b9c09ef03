//! Queries whose values are not spelt out: lookups, bitmaps, metadata fields and close terms.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use shardwell::{ErrorKind, Op};

use crate::naive::Fixture;

fn people() -> Fixture {
    let sources = [
        json!({"name": "ann", "n": 1, "follows": ["bob"]}),
        json!({"name": "bob", "n": 2, "follows": ["cat"]}),
        json!({"name": "cat", "n": 70_000}),
        json!({"name": "bab", "n": -1}),
    ];
    Fixture::with(json!({"name": {"type": "keyword"}, "n": {"type": "integer"}}), &sources)
}

fn refusal(fixture: &Fixture, query: Value) -> ErrorKind {
    fixture.try_search(json!({"query": query})).unwrap_err().kind()
}

fn bitmap(field: &str, shorts: &[u16]) -> Value {
    let bytes: Vec<u8> = shorts.iter().flat_map(|short| short.to_le_bytes()).collect();
    json!({"terms": {field: [STANDARD.encode(bytes)], "value_type": "bitmap"}})
}

#[test]
fn lookup_takes_the_values_of_a_querys_matches() {
    let fixture = people();
    let lookup = |query| json!({"terms": {"name": {"index": "test", "path": "follows", "query": query}}});
    let followed = lookup(json!({"range": {"n": {"lte": 2}}}));
    assert_eq!(fixture.find(followed.clone()), "1 2");
    let reply = fixture.search(json!({"aggs": {"followed": {"filter": followed}}}));
    assert_eq!(reply["aggregations"]["followed"]["doc_count"], 2);
    assert_eq!(refusal(&fixture, lookup(followed)), ErrorKind::Unsupported);
}

#[test]
fn bitmap_matches_its_integers() {
    let fixture = people();
    // Three listed containers, with 2; 70,000; and 2^32 - 1.
    let listed = [12346, 0, 3, 0, 0, 0, 1, 0, 65535, 0, 32, 0, 34, 0, 36, 0, 2, 4464, 65535];
    assert_eq!(fixture.find(bitmap("n", &listed)), "1 2 3");
    assert_eq!(refusal(&fixture, bitmap("name", &listed)), ErrorKind::InvalidArgument);
    for length in 0..listed.len() {
        assert_eq!(refusal(&fixture, bitmap("n", &listed[..length])), ErrorKind::InvalidArgument);
    }
    // One container with the run from 1 to 2.
    let run = STANDARD.encode([0x3B, 0x30, 0, 0, 1, 0, 0, 1, 0, 1, 0, 1, 0, 1, 0]);
    assert_eq!(fixture.find(json!({"terms": {"n": [run], "value_type": "bitmap"}})), "0 1");
}

#[test]
fn bitmaps_of_one_query_share_a_limit() {
    // Every second value of 64 containers: 2,097,152 runs.
    let mut shorts = vec![12346, 0, 64, 0];
    shorts.extend((0..64).flat_map(|high| [high, 32_767]));
    shorts.extend([0; 128].into_iter().chain(std::iter::repeat_n(0x5555, 64 * 4096)));
    let half = bitmap("absent", &shorts);
    assert_eq!(refusal(&people(), json!({"bool": {"should": [half, half]}})), ErrorKind::LimitExceeded);
}

#[test]
fn metadata_fields_can_be_queried() {
    let fixture = people();
    let mut writer = fixture.index.writer().unwrap();
    writer.apply(Op::index("{}").id("4").routing("key")).unwrap();
    writer.commit().unwrap();
    assert_eq!(fixture.find(json!({"exists": {"field": "_routing"}})), "4");
    assert_eq!(fixture.find(json!({"prefix": {"_index": "te"}})), "0 1 2 3 4");
    assert_eq!(fixture.find(json!({"bool": {"filter": {"terms": {"_index": ["other"]}}}})), "");
    assert_eq!(refusal(&fixture, json!({"exists": {"field": "_source"}})), ErrorKind::Unsearchable);
}

#[test]
fn constant_rewrite_takes_every_close_term() {
    let fuzzy = json!({"value": "bib", "fuzziness": 1, "max_expansions": 1, "rewrite": "constant_score"});
    let reply = people().search(json!({"query": {"fuzzy": {"name": fuzzy}}}));
    assert_eq!((&reply["hits"]["total"]["value"], &reply["hits"]["max_score"]), (&json!(2), &json!(1.0)));
}

#[test]
fn slop_is_refused_where_no_phrase_could_use_it() {
    let query = json!({"multi_match": {"query": "a", "type": "bool_prefix", "slop": 1}});
    assert_eq!(refusal(&people(), query), ErrorKind::InvalidArgument);
}
