//! Sizes, skew and its causes.

use shardwell::{Index, Op};

use crate::support::sample::{PATH, commit, library};

fn route(index: &Index, key: &str, ids: std::ops::Range<u32>) {
    commit(index, |writer| {
        ids.into_iter()
            .try_for_each(|id| writer.apply(Op::index("{}").id(&id.to_string()).routing(key)).map(drop))
    })
    .unwrap();
}

#[test]
fn sizes_are_those_of_the_files() {
    let (disk, index) = library(3, 90);
    let stats = index.snapshot().unwrap().stats().unwrap();
    for shard in &stats.shards {
        let files = disk.files(format!("{PATH}/layout-1/shard-{}", shard.shard));
        assert_eq!(shard.bytes, files.iter().map(|file| disk.content(file).len() as u64).sum::<u64>());
    }
    assert_eq!((stats.docs, stats.shards.iter().map(|shard| shard.deleted).sum()), (86, 10u64));
    assert_eq!(stats.bytes, stats.shards.iter().map(|shard| shard.bytes).sum::<u64>());
}

#[test]
fn skew_is_measured_and_its_keys_are_named() {
    let index = library(3, 0).1;
    route(&index, "1", 0..300);
    route(&index, "2", 298..330);
    route(&index, "3", 400..401);
    commit(&index, |writer| writer.apply(Op::delete("400").routing("3")).map(drop)).unwrap();
    let snapshot = index.snapshot().unwrap();
    let stats = snapshot.stats().unwrap();

    let fullest = stats.shards.iter().max_by_key(|shard| shard.docs).unwrap();
    assert_eq!(stats.skew, fullest.docs as f64 * 3.0 / 332.0);
    assert!(stats.heavy_skew && stats.shards.iter().any(|shard| shard.docs == 0));
    let hot: Vec<_> = stats.hot_keys.iter().map(|hot| (hot.key.as_str(), hot.docs)).collect();
    assert_eq!(hot, [("1", 300), ("2", 32)]);
    assert_eq!(stats.hot_keys[0].shards, [fullest.shard]);
    let shared: Vec<_> = stats.shared_ids.iter().map(|id| (id.id.as_str(), id.keys.join(" "))).collect();
    assert_eq!((stats.shared_id_count, shared), (2, vec![("298", "1 2".into()), ("299", "1 2".into())]));
}

#[test]
fn chance_unevenness_of_a_tiny_index_is_not_heavy_skew() {
    for (shards, docs) in [(1, 50), (3, 0), (3, 1), (3, 4), (5, 10), (8, 30), (64, 100)] {
        let index = library(shards, 0).1;
        route(&index, "", 0..docs);
        assert!(!index.snapshot().unwrap().has_heavy_skew(), "{docs} documents on {shards} shards");
    }
}
