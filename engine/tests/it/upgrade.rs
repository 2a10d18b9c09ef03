//! An index of format 1 goes on being used: its segments stand beside new ones until a merge or a reindex.

use std::fs;
use std::path::Path;

use serde_json::json;
use shardwell::{ErrorKind, Index, Op, ReindexOptions, Result, SearchRequest};

use crate::crashes::survives_every_fault_by;
use crate::format::{STORED, typed_source, write_typed};
use crate::support::SimDisk;
use crate::support::forge::{content, edit_record, seal};
use crate::support::sample::{self, PATH, assert_sound, commit, export, library, one_thread};

/// The stored index, whose log has not been replayed.
fn stored(name: &str) -> SimDisk {
    let disk = SimDisk::default();
    disk.import(&Path::new(STORED).join(name), Path::new(PATH));
    disk
}

/// The format of each file, from the manifest's first words and the others' footers.
fn formats(disk: &SimDisk) -> Vec<u8> {
    let format_of = |file: &Path| {
        let bytes = disk.content(file);
        match file.extension().and_then(|ending| ending.to_str()) {
            Some("seg" | "del") => Some(bytes[bytes.len() - 12]),
            _ => bytes.strip_prefix(b"{\"format\": ").map(|rest| rest[0] - b'0'),
        }
    };
    let mut formats: Vec<_> = disk.files(PATH).iter().filter_map(|file| format_of(file)).collect();
    formats.sort_unstable();
    formats.dedup();
    formats
}

fn answers(index: &Index) -> Vec<String> {
    let snapshot = index.snapshot().unwrap();
    let searches = [
        json!({"query": {"match": {"text": "oak chairs"}}, "size": 50, "version": true}),
        json!({"query": {"match_phrase": {"object.inner": "木桌 7"}}}),
        json!({"query": {"term": {"keyword": "k1"}}, "sort": [{"guessed": "desc"}, "date"]}),
        json!({"size": 0, "aggs": {"keys": {"terms": {"field": "keyword"}, "aggs": {"n": {"stats": {"field": "long"}}}}}}),
    ];
    let answer = |body| {
        let response = snapshot.search(&SearchRequest::from_value(body).unwrap()).unwrap();
        let hits: Vec<_> =
            response.hits.iter().map(|hit| (&hit.id, hit.score, hit.version, &hit.sort)).collect();
        format!("{hits:?} {:?}", response.aggregations())
    };
    searches.iter().map(answer).chain([format!("{:?}", export(&snapshot).unwrap())]).collect()
}

/// Adds a document, replaces one and deletes one, so that old segments get new deletions.
fn write_more(index: &Index) -> Result<()> {
    commit(index, |writer| {
        writer.apply(Op::index(&typed_source(50)).id("50").routing("acme"))?;
        writer.apply(Op::index(&typed_source(51)).id("5").routing("dune"))?;
        writer.apply(Op::delete("6").routing("acme")).map(drop)
    })
}

#[test]
fn reading_rewrites_nothing() {
    let disk = stored("large");
    let before = disk.content(format!("{PATH}/manifest"));
    let index = disk.open_index(PATH).unwrap();
    assert_eq!(index.snapshot().unwrap().count(&SearchRequest::default()).unwrap(), 5000);
    assert_sound(&index);
    drop(index.writer().unwrap());
    assert_eq!((formats(&disk), disk.content(format!("{PATH}/manifest"))), (vec![1], before));
}

#[test]
fn segments_of_both_formats_answer_as_a_new_index_does() {
    let fresh = tempfile::tempdir().unwrap();
    write_typed(fresh.path());
    let fresh = Index::open(fresh.path()).unwrap();
    write_more(&fresh).unwrap();

    let upgrades: [fn(&Index) -> Result<()>; 2] = [
        |index| index.writer_with(&one_thread())?.merge(100),
        |index| index.reindex(&ReindexOptions::shards(2), |_| {}).and_then(|_| index.finalize()).map(drop),
    ];
    for upgrade in upgrades {
        let disk = stored("typed");
        let index = disk.open_index(PATH).unwrap();
        write_more(&index).unwrap();
        assert_eq!((formats(&disk), answers(&index)), (vec![1, 2], answers(&fresh)));
        assert_sound(&index);

        upgrade(&index).unwrap();
        assert_eq!((formats(&disk), answers(&index)), (vec![2], answers(&fresh)));
        assert_sound(&index);
    }
}

#[test]
fn merge_upgrades_a_lone_segment() {
    let disk = stored("large");
    let index = disk.open_index(PATH).unwrap();
    let before = export(&index.snapshot().unwrap()).unwrap();
    index.writer().unwrap().merge(1).unwrap();
    assert_eq!((formats(&disk), export(&index.snapshot().unwrap()).unwrap()), (vec![2], before));
    assert_sound(&index);
}

/// Each starts with the replay of the log, which is the first write in format 2.
fn upgrades_whole(change: impl Fn(&Index) -> Result<()>) {
    survives_every_fault_by(answers, &stored("typed"), PATH, |disk| change(&disk.open_index(PATH)?));
}

#[test]
fn first_write_survives_every_fault() {
    upgrades_whole(write_more);
}

#[test]
fn upgrading_reindex_survives_every_fault() {
    upgrades_whole(|index| index.reindex(&ReindexOptions::shards(5).writer(one_thread()), |_| {}).map(drop));
}

#[test]
fn upgrading_merge_survives_every_fault() {
    // With all documents on one shard, the state shows whether they were merged.
    let start = stored("typed");
    commit(&start.open_index(PATH).unwrap(), |writer| {
        writer.apply(Op::delete("0"))?;
        (5..40)
            .step_by(2)
            .try_for_each(|id| writer.apply(Op::delete(&id.to_string()).routing("dune")).map(drop))
    })
    .unwrap();
    assert_eq!(formats(&start), [1, 2]);
    survives_every_fault_by(answers, &start, PATH, |disk| {
        disk.open_index(PATH)?.writer_with(&one_thread())?.merge(1)
    });
}

/// The section of a segment's record that has this tag: its name, its version and whether it is required.
fn heading(tag: &str, version: u8, is_required: bool) -> Vec<u8> {
    [&[tag.len() as u8], tag.as_bytes(), &[version, is_required.into()]].concat()
}

#[test]
fn unknown_section_is_refused_by_name_if_it_is_required() {
    let renamed = |new: Vec<u8>| {
        let (disk, old) = (library(1, 3).0, heading("by_id", 1, true));
        edit_record(&disk, |record| {
            let Some(at) = record.windows(old.len()).position(|bytes| bytes == old) else { return };
            record[at..at + new.len()].copy_from_slice(&new);
        });
        disk.open_index(PATH).and_then(|index| index.snapshot())
    };
    for (tag, version) in [("shape", 1), ("by_id", 2)] {
        let error = renamed(heading(tag, version, true)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NewerFormat);
        assert!(error.to_string().contains(&format!("the section {tag:?} of version {version}")), "{error}");
    }
    assert_eq!(renamed(heading("hints", 1, false)).unwrap().docs(), 3);
}

#[test]
fn terms_of_other_analyzers_are_searched_and_not_added_to_until_a_reindex() {
    let (disk, index) = library(2, 12);
    let before = sample::answers(&index);
    seal(&disk, &content(&disk).replace("\"analyzer_version\": 1", "\"analyzer_version\": 0"));
    assert_eq!(sample::answers(&index), before);
    assert!(index.writer().unwrap_err().hint().unwrap().contains("shardwell reindex books"));

    assert!(index.reindex(&ReindexOptions::default(), |_| {}).unwrap().from_source);
    assert_eq!(sample::answers(&index), before);
    commit(&index, |writer| sample::write(writer, 12..13, 0)).unwrap();
}

#[test]
fn manifest_says_format_2_so_that_the_first_release_refuses_it() {
    let dir = tempfile::tempdir().unwrap();
    Index::create(dir.path(), &Default::default()).unwrap();
    assert!(fs::read_to_string(dir.path().join("manifest")).unwrap().starts_with("{\"format\": 2, "));
}
