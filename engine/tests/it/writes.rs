//! Writes, versions, merges and locks.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use shardwell::{
    Definition, ErrorKind, Index, Op, Outcome, Query, SearchRequest, VersionType, WriterOptions,
};

use crate::support::sample::{self, PATH, answers, assert_no_leftovers, assert_sound, commit, library};

#[test]
fn versions_and_conditions_hold_within_and_across_commits() {
    use {ErrorKind::*, Outcome::*};
    let external = |version, kind| Op::index("{}").id("x").version(version, kind);
    let steps = [
        (Op::update("a", r#"{"doc": {}}"#), Err(DocumentMissing)),
        (Op::create(r#"{"n": 1}"#).id("a"), Ok((Created, 1))),
        (Op::create("{}").id("a"), Err(VersionConflict)),
        (Op::index(r#"{"n": 2}"#).id("a").if_seq_no(0), Ok((Updated, 2))),
        (Op::index("{}").id("a").if_seq_no(0), Err(VersionConflict)),
        (Op::index(r#"{"year": "soon"}"#).id("a"), Err(InvalidDocument)),
        (Op::update("a", r#"{"doc": {"n": 2}}"#), Ok((Noop, 2))),
        (Op::update("a", r#"{"doc": {"n": 3}}"#), Ok((Updated, 3))),
        (Op::delete("a").if_seq_no(1), Err(VersionConflict)),
        (Op::delete("a").if_seq_no(2), Ok((Deleted, 4))),
        (Op::delete("a"), Ok((NotFound, 1))),
        (Op::update("a", r#"{"doc": {"n": 4}, "doc_as_upsert": true}"#), Ok((Created, 1))),
        (external(7, VersionType::External), Ok((Created, 7))),
        (external(7, VersionType::External), Err(VersionConflict)),
        (external(7, VersionType::ExternalGte), Ok((Updated, 7))),
    ];
    for commits in [false, true] {
        let index = library(3, 0).1;
        let mut writer = index.writer().unwrap();
        for (op, expected) in steps {
            let outcome = writer.apply(op).map(|done| (done.result, done.version));
            assert_eq!(outcome.map_err(|error| error.kind()), expected, "{op:?}");
            if commits {
                writer.commit().unwrap();
            }
        }
        writer.commit().unwrap();
        assert_eq!(index.snapshot().unwrap().docs(), 2);
        assert_sound(&index);
    }
}

#[test]
fn update_keeps_untouched_bytes() {
    let index = library(1, 0).1;
    commit(&index, |writer| {
        writer.apply(Op::index(r#"{"b":1.10,"a":1e2,"n":9007199254740993,"c":1}"#).id("1"))?;
        writer.apply(Op::update("1", r#"{"doc":{"c":2}}"#)).map(drop)
    })
    .unwrap();
    let document = index.snapshot().unwrap().get("1", None).unwrap().unwrap();
    assert_eq!(document.source, r#"{"b":1.10,"a":1e2,"n":9007199254740993,"c":2}"#);
}

#[test]
fn delete_by_query_reaches_uncommitted_writes() {
    let index = library(3, 0).1;
    commit(&index, |writer| sample::write(writer, 0..30, 0)).unwrap();
    let dune = SearchRequest::new(Query::term("tenant", "dune"));
    commit(&index, |writer| {
        sample::write(writer, 20..60, 1)?;
        writer.delete_by_query(&dune).map(|deleted| assert_eq!(deleted, 20))
    })
    .unwrap();
    let snapshot = index.snapshot().unwrap();
    assert_eq!((snapshot.docs(), snapshot.count(&dune).unwrap()), (40, 0));
}

#[test]
fn dropped_writer_leaves_no_trace() {
    let (disk, index) = library(3, 60);
    let before = answers(&index);
    let mut writer = index.writer().unwrap();
    sample::write(&mut writer, 0..90, 2).unwrap();
    writer.delete_by_query(&SearchRequest::new(Query::term("sold", true))).unwrap();
    assert_eq!(answers(&index), before);
    drop(writer);
    assert_eq!(answers(&index), before);
    assert_no_leftovers(&disk, &index);
}

#[test]
fn thousand_small_loads_leave_few_segments_and_deleted_space_comes_back() {
    let (disk, index) = library(2, 0);
    for id in 0..1000 {
        commit(&index, |writer| sample::write(writer, id..id + 1, 0)).unwrap();
    }
    let (shards, full) = (index.snapshot().unwrap().shard_stats(), disk.used_bytes());
    assert!(shards.iter().all(|shard| shard.segments <= 10), "{shards:?}");
    assert_eq!(index.snapshot().unwrap().docs(), 1000);

    commit(&index, |writer| sample::delete(writer, 0..900)).unwrap();
    assert!(disk.used_bytes() < full / 2, "{} of {full} bytes are left", disk.used_bytes());
    assert_no_leftovers(&disk, &index);
    assert_sound(&index);
}

#[test]
fn threads_memory_and_merges_change_no_answer() {
    let load = |shards, options: WriterOptions| {
        let index = library(shards, 0).1;
        let mut writer = index.writer_with(&options).unwrap();
        sample::write(&mut writer, 0..9000, 0).unwrap();
        sample::write(&mut writer, 2000..3000, 1).unwrap();
        sample::delete(&mut writer, (0..9000).step_by(7)).unwrap();
        writer.commit().unwrap();
        index
    };
    let right = answers(&load(1, sample::one_thread()));
    for (shards, threads, memory) in [(2, 4, 1 << 20), (5, 2, 2 << 20), (1, 1, 300_000)] {
        let index = load(shards, WriterOptions::default().threads(threads).memory(memory));
        assert!(answers(&index) == right, "{shards} shards, {threads} threads");
        assert_sound(&index);
        index.writer().unwrap().merge(1).unwrap();
        let stats = index.snapshot().unwrap().shard_stats();
        assert!(stats.iter().all(|shard| (shard.segments, shard.deleted) == (1, 0)));
        assert!(answers(&index) == right);
    }
}

#[test]
fn large_merge_keeps_every_posting_position_and_source() {
    let index = library(3, 0).1;
    let mut writer = index.writer_with(&WriterOptions::default().threads(2).memory(8 << 20)).unwrap();
    let (mut random, mut kept) = (fastrand::Rng::with_seed(9), Vec::new());
    // Some share their first 15 bytes, and each is half as common as the one before.
    let words = ["a", "internationalise", "international", "internationalism", "internationalis", "b", "c"];
    for id in (0..80_000).map(|id: u32| id.to_string()) {
        let len = if random.u8(..) == 0 { 40 } else { random.usize(..4) };
        let text: Vec<_> = (0..len).map(|_| words[random.u8(2..).leading_zeros() as usize]).collect();
        let source = if len == 0 { "{}".into() } else { format!(r#"{{"text":"{}"}}"#, text.join(" ")) };
        writer.apply(Op::index(&source).id(&id)).unwrap();
        match random.u8(..10) {
            0 => drop(writer.apply(Op::delete(&id)).unwrap()),
            _ => kept.push((id, text, source)),
        }
    }
    writer.commit().unwrap();
    drop(writer);
    index.reindex(&shardwell::ReindexOptions::shards(1).writer(sample::one_thread()), |_| {}).unwrap();
    index.writer().unwrap().merge(1).unwrap();

    assert_sound(&index);
    let snapshot = index.snapshot().unwrap();
    for pair in words.iter().flat_map(|first| words.map(|second| [*first, second])) {
        let body = format!(r#"{{"query": {{"match_phrase": {{"text": "{}"}}}}}}"#, pair.join(" "));
        let expected = kept.iter().filter(|(_, text, _)| text.windows(2).any(|two| two == pair)).count();
        assert_eq!(snapshot.count(&SearchRequest::from_json(&body).unwrap()).unwrap(), expected as u64);
    }
    let exported = sample::export(&snapshot).unwrap();
    assert!(exported.iter().map(|document| &document.source).eq(kept.iter().map(|(_, _, source)| source)));
    for (id, _, source) in kept.iter().step_by(37) {
        assert_eq!(&snapshot.get(id, None).unwrap().unwrap().source, source);
    }
}

#[test]
fn writer_reads_its_own_writes_across_flushes() {
    let index = library(2, 0).1;
    let mut writer = index.writer_with(&WriterOptions::default().threads(2).memory(600_000)).unwrap();
    let (mut random, mut versions) = (fastrand::Rng::with_seed(7), BTreeMap::<String, u64>::new());
    for step in 0..12_000 {
        let (id, patch) = (random.u32(..5000).to_string(), format!(r#"{{"doc": {{"year": {step}}}}}"#));
        let known = versions.get(&id).copied();
        match random.u8(..10) {
            0 => {
                let existed = writer.apply(Op::delete(&id)).unwrap().result == Outcome::Deleted;
                assert_eq!(existed, versions.remove(&id).is_some());
            }
            1 => assert_eq!(writer.get(&id, None).unwrap().map(|document| document.version), known),
            choice => {
                let op =
                    if choice == 2 && known.is_some() { Op::update(&id, &patch) } else { Op::index("{}") };
                let version = writer.apply(op.id(&id)).unwrap().version;
                assert_eq!(version, known.unwrap_or(0) + 1);
                versions.insert(id, version);
            }
        }
    }
    writer.commit().unwrap();
    let documents = sample::export(&index.snapshot().unwrap()).unwrap();
    assert_eq!(documents.len(), versions.len());
    assert!(documents.iter().all(|document| versions[&document.id] == document.version));
}

#[test]
fn second_writer_is_told_who_holds_the_lock() {
    let dir = tempfile::tempdir().unwrap();
    let index = Index::create(dir.path(), &sample::definition(1)).unwrap();
    let first = index.writer_with(&WriterOptions::default().holder("the nightly load")).unwrap();
    let error = index.writer_with(&WriterOptions::default().lock_wait(Duration::ZERO)).unwrap_err();
    assert!(error.kind() == ErrorKind::Locked && error.to_string().contains("the nightly load"), "{error}");
    assert_eq!(Index::open(dir.path()).unwrap().snapshot().unwrap().docs(), 0);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| index.writer_with(&WriterOptions::default().lock_wait(Duration::MAX)));
        drop(first);
        second.join().unwrap().unwrap();
    });
}

#[test]
fn readers_never_see_half_a_commit() {
    let (disk, index) = library(4, 0);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let loads = (0..80).try_for_each(|edition| commit(&index, |w| sample::write(w, 0..20, edition)));
            is_done.store(true, Relaxed);
            loads.unwrap();
        });
        while !is_done.load(Relaxed) {
            let reader = disk.open_index(PATH).unwrap();
            let documents = sample::export(&reader.snapshot().unwrap()).unwrap();
            assert!(
                documents.len().is_multiple_of(20)
                    && documents.iter().all(|d| d.version == documents[0].version)
            );
            assert_sound(&reader);
        }
    });
}

#[test]
fn point_in_time_keeps_its_files_until_it_is_closed() {
    let (disk, index) = library(2, 60);
    let id = index.open_point_in_time(Duration::from_hours(1)).unwrap();
    let answers_of = |held| sample::each_answer(&held).into_iter().map(Result::unwrap).collect::<Vec<_>>();
    let before = answers_of(index.snapshot().unwrap().to_point_in_time(&id));
    commit(&index, |writer| sample::write(writer, 0..60, 2)).unwrap();
    let held = disk.open_index(PATH).unwrap().point_in_time(&id, None).unwrap();
    assert_eq!(answers_of(held), before);
    assert!(index.close_point_in_time(&id).unwrap());
    assert_no_leftovers(&disk, &index);
    assert_eq!(index.point_in_time(&id, None).unwrap_err().kind(), ErrorKind::ContextMissing);
}

#[test]
fn removal_spares_files_that_are_not_the_indexs() {
    let (disk, _) = library(2, 30);
    let names =
        ["backup-notes.txt", "layout-1/shard-0/notes.txt", "layout-ideas", "logo.png", "manifest.xml"];
    let foreign = names.map(|name| std::path::Path::new(PATH).join(name));
    foreign.iter().for_each(|file| disk.overwrite(file, b"mine".to_vec()));
    disk.remove_index(PATH).unwrap();
    assert_eq!(disk.files(PATH), foreign);
}

#[test]
fn commit_gathers_the_text_that_a_load_has_scattered_and_leaves_a_table() {
    let segments_after_loading = |field: &str, value: &dyn Fn(&mut fastrand::Rng) -> String| {
        let (dir, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let body = serde_json::json!({"mappings": {"properties": {"f": {"type": field}}}});
        let index =
            Index::create(dir.path().join("i"), &Definition::from_json(&body.to_string()).unwrap()).unwrap();
        let mut writer = index.writer_with(&WriterOptions::default().threads(1).memory(64 << 20)).unwrap();
        for number in 0..3000 {
            writer.apply(Op::index(&format!(r#"{{"f": "{}"}}"#, value(&mut random)))).unwrap();
            if number % 1000 == 999 {
                // A change of the mapping ends the segment, as a full budget does.
                writer
                    .put_mapping(&format!(r#"{{"properties": {{"f{number}": {{"type": "long"}}}}}}"#))
                    .unwrap();
            }
        }
        writer.commit().unwrap();
        let shard = &index.snapshot().unwrap().shard_stats()[0];
        assert!(shard.docs == 3000 && shard.bytes > 4 << 20, "{shard:?}");
        shard.segments
    };
    let letters = |random: &mut fastrand::Rng| (0..1500).map(|_| random.alphanumeric()).collect::<String>();
    assert_eq!(segments_after_loading("text", &letters), 1);
    assert_eq!(segments_after_loading("keyword", &letters), 3);
}
