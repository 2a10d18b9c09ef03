//! Which shard holds a document, what identifies it, and the limits on keys, shards and names.

use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, Index, Op, Router, SearchRequest, check_index_name};

use crate::support::SimDisk;
use crate::support::sample::{self, PATH, assert_sound, commit, library};

fn index_with(body: Value) -> Index {
    SimDisk::default().create_index(PATH, &Definition::from_json(&body.to_string()).unwrap()).unwrap()
}

fn docs_by_shard(index: &Index) -> Vec<u64> {
    index.snapshot().unwrap().shard_stats().iter().map(|shard| shard.docs).collect()
}

#[test]
fn shard_is_the_floor_modulus_of_the_hash() {
    assert_eq!(Router::hash("hello"), -675_079_799);
    let shard = |settings: Value| {
        let index = index_with(json!({"settings": settings}));
        index.writer().unwrap().apply(Op::index("{}").id("hello")).unwrap().shard
    };
    assert_eq!(shard(json!({"number_of_shards": 5})), 1);
    // The hash is 521 modulo 640, and each shard has 128 of those slots.
    assert_eq!(shard(json!({"number_of_shards": 5, "number_of_routing_shards": 640})), 4);
}

#[test]
fn generated_ids_spread_evenly() {
    let index = library(8, 0).1;
    commit(&index, |writer| (0..8000).try_for_each(|_| writer.apply(Op::index("{}")).map(drop))).unwrap();
    let docs = docs_by_shard(&index);
    assert!(docs.iter().all(|docs| (800..1200).contains(docs)), "{docs:?}");
}

#[test]
fn routing_key_is_part_of_a_documents_identity() {
    let index = library(1, 0).1;
    commit(&index, |writer| {
        writer.apply(Op::index(r#"{"n":1}"#).id("1").routing("acme"))?;
        writer.apply(Op::index(r#"{"n":2}"#).id("1").routing("dune"))?;
        writer.apply(Op::index(r#"{"n":3}"#).id("2").routing("2")).map(drop)
    })
    .unwrap();
    commit(&index, |writer| writer.apply(Op::delete("1").routing("dune")).map(drop)).unwrap();
    let snapshot = index.snapshot().unwrap();
    let source = |id, key| snapshot.get(id, key).unwrap().map(|document| document.source);
    assert_eq!(source("1", Some("acme")).unwrap(), r#"{"n":1}"#);
    assert_eq!((source("1", Some("dune")), source("1", None)), (None, None));
    assert_eq!(source("2", None).unwrap(), r#"{"n":3}"#);
    assert!(snapshot.has_routed_documents());
}

#[test]
fn routed_search_reads_a_whole_shard() {
    let index = library(3, 90).1;
    let snapshot = index.snapshot().unwrap();
    let shard = snapshot.definition().router().shard("any", Some("acme"));
    let found = snapshot.count(&SearchRequest::default().routing("acme")).unwrap();
    assert_eq!(found, docs_by_shard(&index)[shard as usize]);
}

#[test]
fn required_routing_is_required_of_writes_and_lookups() {
    let index = index_with(json!({"mappings": {"_routing": {"required": true}}}));
    let mut writer = index.writer().unwrap();
    for op in [Op::index("{}"), Op::index("{}").id("1").routing(""), Op::delete("1")] {
        assert_eq!(writer.apply(op).unwrap_err().kind(), ErrorKind::RoutingMissing);
    }
    assert_eq!(index.snapshot().unwrap().get("1", None).unwrap_err().kind(), ErrorKind::RoutingMissing);
}

#[test]
fn partition_size_spreads_one_key_over_that_many_shards() {
    let index = index_with(json!({
        "settings": {"number_of_shards": 8, "routing_partition_size": 3},
        "mappings": {"_routing": {"required": true}}
    }));
    commit(&index, |writer| {
        (0..60).try_for_each(|id| writer.apply(Op::index("{}").id(&id.to_string()).routing("acme")).map(drop))
    })
    .unwrap();
    assert_eq!(docs_by_shard(&index).iter().filter(|&&docs| docs > 0).count(), 3);
    let snapshot = index.snapshot().unwrap();
    assert_eq!(snapshot.count(&SearchRequest::default().routing("acme")).unwrap(), 60);
    assert!((0..60).all(|id| snapshot.get(&id.to_string(), Some("acme")).unwrap().is_some()));
}

#[test]
fn ids_and_routing_keys_have_up_to_512_bytes() {
    let index = library(2, 0).1;
    let (longest, too_long) = ("é".repeat(256), "é".repeat(256) + "x");
    let mut writer = index.writer().unwrap();
    writer.apply(Op::index("{}").id(&longest).routing(&longest)).unwrap();
    for op in [Op::index("{}").id(&too_long), Op::index("{}").routing(&too_long)] {
        let error = writer.apply(op).unwrap_err();
        assert!(error.kind() == ErrorKind::LimitExceeded && error.to_string().contains("512"), "{error}");
    }
    assert_eq!(writer.apply(Op::index("{}").id("")).unwrap_err().kind(), ErrorKind::InvalidDocument);
    writer.commit().unwrap();
    assert_eq!(index.snapshot().unwrap().get(&longest, Some(&longest)).unwrap().unwrap().id, longest);
}

#[test]
fn index_has_1_to_1024_shards() {
    let index = library(1024, 300).1;
    assert_eq!(sample::answers(&index), sample::answers(&library(1, 300).1));
    assert_sound(&index);
    for shards in [0, 1025] {
        let error = Definition::default().with_shards(shards).unwrap_err();
        assert!(error.kind() == ErrorKind::LimitExceeded && error.to_string().contains("1024"), "{error}");
    }
}

#[test]
fn index_name_is_a_safe_directory_name_of_up_to_255_bytes() {
    let (dir, longest) = (tempfile::tempdir().unwrap(), "n".repeat(255));
    for name in [longest.as_str(), "书", "logs-2031.04"] {
        check_index_name(name).unwrap();
        assert_eq!(Index::create(dir.path().join(name), &Definition::default()).unwrap().name(), name);
    }
    assert_eq!(check_index_name(&(longest + "n")).unwrap_err().kind(), ErrorKind::LimitExceeded);
    for name in ["", ".", "..", "a/b", "a\\b", "Books", "_all", "-x", "a b", "a\n", "a*", "a,b", "a:b"] {
        assert_eq!(check_index_name(name).unwrap_err().kind(), ErrorKind::InvalidArgument, "{name:?}");
    }
}
