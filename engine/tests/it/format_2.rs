//! Format 2 and the catalog's files, as `tests/format-2` holds them. They never change: every later release must open
//! them, and answer as the one that wrote them did. The script beside them says what they hold.

use std::path::Path;

use serde_json::{Value, json};
use shardwell::{
    Catalog, ErrorKind, FieldChanges, Index, Op, ReindexOptions, SearchRequest, Snapshot, TemplateKind,
};
use tempfile::TempDir;

use crate::format::copy_dir;
use crate::support::sample::{assert_sound, commit, export, one_thread, shard_count};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-2");
const ANSWERS: &str = include_str!("../format-2/answers.ndjson");

/// Every field type, with a log; every layout of postings, with a zstd dictionary; zstd without one, with a second log.
const OF_EVERY_STORAGE: [&str; 3] = ["typed", "large", "small"];

/// Opening replays the logs, so the tests work on a copy.
fn stored() -> (TempDir, Catalog) {
    let copy = tempfile::tempdir().unwrap();
    copy_dir(&Path::new(STORED).join("data"), copy.path());
    let catalog = Catalog::new(copy.path());
    (copy, catalog)
}

fn checksum(snapshot: &Snapshot) -> u32 {
    let lines = export(snapshot).unwrap().into_iter().map(|document| {
        let key = document.routing.unwrap_or_default();
        format!("{key}\t{}\t{}\t{}\n", document.id, document.version, document.source)
    });
    crc32fast::hash(lines.collect::<String>().as_bytes())
}

/// The total, the hits, the aggregations and the suggestions.
fn answer(snapshot: &Snapshot, search: &Value) -> Value {
    let response = snapshot.search(&SearchRequest::from_value(search).unwrap()).unwrap();
    // By way of text, so that a score has the digits of a 32-bit float.
    let reply: Value = serde_json::from_str(&serde_json::to_string(&response).unwrap()).unwrap();
    let hits = reply["hits"]["hits"].as_array().unwrap().iter();
    let hits: Vec<_> =
        hits.map(|hit| json!([hit["_id"], hit.get("sort").unwrap_or(&hit["_score"])])).collect();
    let options = reply["suggest"]["next"][0]["options"].as_array().into_iter().flatten();
    let options: Vec<_> = options.map(|option| &option["text"]).collect();
    json!([reply["hits"]["total"]["value"], hits, reply["aggregations"], options])
}

fn recorded(name: &str) -> (Value, Vec<Value>) {
    let lines = ANSWERS.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut own = lines.filter(|line| line["index"] == name);
    (own.next().unwrap(), own.collect())
}

#[track_caller]
fn assert_searches_as_recorded(snapshot: &Snapshot, name: &str) {
    let (documents, searches) = recorded(name);
    assert_eq!(snapshot.docs(), documents["docs"], "{name}");
    assert!(!searches.is_empty());
    for line in searches {
        assert_eq!(answer(snapshot, &line["search"]), line["answer"], "{name}: {}", line["search"]);
    }
}

#[track_caller]
fn assert_as_recorded(index: &Index, name: &str) {
    let snapshot = index.snapshot().unwrap();
    assert_eq!(checksum(&snapshot), recorded(name).0["crc32"], "{name}");
    assert_searches_as_recorded(&snapshot, name);
    assert_sound(index);
}

#[test]
fn every_storage_and_the_logs_read_back() {
    let (dir, catalog) = stored();
    assert!(dir.path().join("typed/log").exists() && dir.path().join("small/log.2").exists());
    OF_EVERY_STORAGE.iter().for_each(|name| assert_as_recorded(&catalog.open(name).unwrap(), name));

    let typed = catalog.open("typed").unwrap().snapshot().unwrap();
    let version = |id, key| typed.get(id, key).unwrap().map(|document| document.version);
    assert_eq!(
        [version("0", None), version("0", Some("acme")), version("4", Some("acme"))],
        [1, 1, 2].map(Some)
    );
    assert_eq!([version("1", Some("dune")), version("3", Some("dune"))], [None, None]);
}

#[test]
fn merge_and_reindex_keep_every_answer() {
    for name in OF_EVERY_STORAGE {
        let (_dir, catalog) = stored();
        let index = catalog.open(name).unwrap();
        let resharded = ReindexOptions::shards(3).writer(one_thread());
        // With one more field, the documents are indexed again from their sources.
        let rebuilt = resharded.clone().body(r#"{"mappings": {"properties": {"added": {"type": "long"}}}}"#);
        for (options, from_source) in [(resharded, false), (rebuilt, true)] {
            let target = tempfile::tempdir().unwrap();
            assert_eq!(index.reindex(&options.to(target.path()), |_| {}).unwrap().from_source, from_source);
            assert_as_recorded(&Index::open(target.path()).unwrap(), name);
        }
        index.writer_with(&one_thread()).unwrap().merge(1).unwrap();
        assert_as_recorded(&index, name);
    }
}

#[test]
fn new_segments_stand_beside_the_stored_ones() {
    for name in OF_EVERY_STORAGE {
        let (_dir, catalog) = stored();
        let index = catalog.open(name).unwrap();
        let documents = export(&index.snapshot().unwrap()).unwrap();
        // The later half is written again in its order, which changes only versions.
        let later = &documents[documents.len() / 2..];
        commit(&index, |writer| {
            later.iter().try_for_each(|document| {
                let key = document.routing.as_deref().unwrap_or_default();
                let applied = writer.apply(Op::index(&document.source).id(&document.id).routing(key))?;
                assert_eq!(applied.version, document.version + 1);
                Ok(())
            })
        })
        .unwrap();
        assert_searches_as_recorded(&index.snapshot().unwrap(), name);
        assert_sound(&index);
    }
}

#[test]
fn point_in_time_old_layout_and_backup_stay_usable() {
    let (dir, catalog) = stored();
    let [id] = &catalog.points_in_time().unwrap()[..] else { panic!("one is open") };
    let held = catalog.point_in_time(id, None).unwrap();
    assert_eq!(held.snapshots()[0].definition().router().shards(), 1);
    assert_searches_as_recorded(&held.snapshots()[0], "moved");

    let index = catalog.open("moved").unwrap();
    assert_as_recorded(&index, "moved");
    assert_eq!((shard_count(&index), index.rollback().unwrap()), (2, 1));
    assert_as_recorded(&index, "moved");

    let backup = tempfile::tempdir().unwrap();
    copy_dir(&Path::new(STORED).join("backup"), backup.path());
    assert_as_recorded(&Index::restore(backup.path(), dir.path().join("restored")).unwrap(), "moved");
    // A backup takes only the index that its mark names.
    assert!(catalog.open("small").unwrap().backup(backup.path()).is_err());
    index.backup(backup.path()).unwrap();
}

#[test]
fn unfinished_reindex_can_be_finished_or_aborted() {
    let (_dir, catalog) = stored();
    let index = catalog.open("unfinished").unwrap();
    assert_eq!(index.reindex(&ReindexOptions::shards(2), |_| {}).unwrap().resumed_docs, 6);
    assert_eq!(shard_count(&index), 2);
    assert_as_recorded(&index, "unfinished");

    let (dir, catalog) = stored();
    let index = catalog.open("unfinished").unwrap();
    assert!(index.abort_reindex().unwrap() && !dir.path().join("unfinished/layout-2").exists());
    assert_as_recorded(&index, "unfinished");
}

#[test]
fn checkpoint_keeps_the_fingerprint_of_its_options() {
    let (dir, catalog) = stored();
    let index = catalog.open("unfinished").unwrap();
    let options = ReindexOptions::shards(3)
        .body(r#"{"mappings":{"properties":{"unused":{"type":"text"}}}}"#)
        .fields(FieldChanges::default().rename("wood", "tree").drop("wood.keyword").retype("n", "keyword"))
        .routing_field("n");
    crate::reindex::interrupt(&index, &options);
    let checkpoint = std::fs::read_to_string(dir.path().join("unfinished/reindex.json")).unwrap();
    assert!(checkpoint.contains(r#""fingerprint": 3157595877401495936,"#), "{checkpoint}");
}

#[test]
fn states_and_bookmarks_hold() {
    let (_dir, catalog) = stored();
    let closed = catalog.open("closed").unwrap();
    let count = || closed.snapshot()?.count(&SearchRequest::default());
    assert_eq!(count().unwrap_err().kind(), ErrorKind::IndexClosed);
    commit(&closed, |writer| writer.set_closed(false)).unwrap();
    assert_eq!(count().unwrap(), 6);
    assert_eq!(closed.writer().unwrap().apply(Op::index("{}")).unwrap_err().kind(), ErrorKind::Blocked);
    assert!(catalog.snapshots("clos*").unwrap().is_empty());

    let writer = catalog.open("folder").unwrap().writer().unwrap();
    assert_eq!(writer.bookmark("binary files of /tmp/shardwell-notes"), Some("319fec65859b6702"));
}

#[test]
fn aliases_templates_and_settings_hold() {
    let (_dir, catalog) = stored();
    let acme = json!({"filter": {"term": {"keyword": "k0"}}, "index_routing": "acme", "search_routing": "acme", "is_hidden": true});
    assert_eq!(json!(catalog.aliases().unwrap().of_index("typed")), json!({"acme": acme}));
    assert_eq!(catalog.snapshots("acme").unwrap()[0].count(&SearchRequest::default()).unwrap(), 8);
    assert_eq!(catalog.resolve("both").unwrap(), ["large", "small"]);
    assert_eq!(catalog.write_index("both").unwrap(), "small");

    let templates = catalog.templates().unwrap();
    let logs = templates.get(TemplateKind::Index, "logs").unwrap();
    assert_eq!(
        (logs.priority, logs.version, &logs.meta),
        (Some(5), Some(7), &Some(json!({"owner": "the fixture"})))
    );
    let [new, old] = ["logs-1", "old-1"].map(|name| catalog.create_from(name, &json!({}), None).unwrap());
    assert_eq!((shard_count(&new), shard_count(&old)), (2, 3));
    assert_eq!(new.snapshot().unwrap().definition().field_type("at"), Some("date_nanos"));
    assert_eq!(catalog.resolve("logs").unwrap(), ["logs-1"]);

    let settings = catalog.settings().unwrap();
    assert_eq!(settings.iter().collect::<Vec<_>>(), [("action.auto_create_index", "logs-*")]);
}
