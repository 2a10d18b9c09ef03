//! Format 1, as `tests/format-1` holds it. Those files never change: every later release must open them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, Index, Op, SearchRequest, Snapshot, WriterOptions};
use tempfile::TempDir;

use crate::support::sample::{assert_sound, export};

pub const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");

const NUMBER_TYPES: [&str; 9] =
    ["byte", "short", "integer", "long", "unsigned_long", "half_float", "float", "double", "scaled_float"];

pub fn copy_dir(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_dir(&entry.path(), &to.join(entry.file_name()));
        } else if entry.path().extension().is_none_or(|extension| extension != "lock") {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Opening replays the log, so the tests work on a copy.
fn stored() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_dir(Path::new(STORED), copy.path());
    copy
}

pub fn typed_source(n: u32) -> String {
    let mut source = json!({
        "text": format!("the {} chairs of room {n}", ["oak", "ash", "elm"][n as usize % 3]),
        "keyword": [format!("k{}", n % 4), "all"],
        "boolean": n.is_multiple_of(2),
        "date": format!("2020-01-{:02}", n % 28 + 1),
        "object": {"inner": format!("木桌 {n}")},
        "guessed": n,
    });
    NUMBER_TYPES.iter().for_each(|name| source[name] = n.into());
    source.to_string()
}

fn tenant(n: u32) -> &'static str {
    ["acme", "dune"][n as usize % 2]
}

/// Every field type and routing keys; a deletion and an overwrite in a commit, and more of both in the log.
pub fn write_typed(path: &Path) {
    let mut properties = json!({
        "text": {"type": "text", "analyzer": "english"},
        "keyword": {"type": "keyword"},
        "boolean": {"type": "boolean"},
        "date": {"type": "date"},
        "object": {"properties": {"inner": {"type": "text"}}},
    });
    NUMBER_TYPES.iter().for_each(|name| properties[name] = json!({"type": name}));
    properties["scaled_float"]["scaling_factor"] = 100.into();
    let settings = json!({"number_of_shards": 3, "refresh_interval": -1});
    let body = json!({"settings": settings, "mappings": {"properties": properties}});
    let running = tempfile::tempdir().unwrap();
    let index = Index::create(running.path(), &Definition::from_json(&body.to_string()).unwrap()).unwrap();
    let live = index.live(&WriterOptions::default()).unwrap();
    let apply = |op: Op| drop(live.apply(op).unwrap());
    for n in 0..40 {
        apply(Op::index(&typed_source(n)).id(&n.to_string()).routing(tenant(n)));
    }
    apply(Op::index(&typed_source(41)).id("0"));
    live.refresh().unwrap();
    apply(Op::delete("1").routing("dune"));
    apply(Op::update("2", r#"{"doc": {"guessed": 2.50}}"#).routing("acme"));
    live.refresh().unwrap();
    apply(Op::delete("3").routing("dune"));
    apply(Op::index(r#"{"text": "a logged oak",  "long": 1e2}"#).id("4").routing("acme"));
    // What a kill would leave.
    copy_dir(running.path(), path);
}

/// Enough documents and terms for every layout of postings, norms and dictionaries, under the other codec.
fn write_large(path: &Path) {
    let definition = r#"{"settings": {"codec": "best_compression"},
        "mappings": {"properties": {"text": {"type": "text"}, "rare": {"type": "text"}}}}"#;
    let index = Index::create(path, &Definition::from_json(definition).unwrap()).unwrap();
    let mut writer = index.writer_with(&WriterOptions::default().threads(1)).unwrap();
    for n in 0..5000usize {
        let mut source = json!({"text": format!("{}a{} b{}", "all ".repeat(1 + n % 3), n % 36, n % 700)});
        if n.is_multiple_of(1000) {
            source["rare"] = "seldom".into();
        }
        writer.apply(Op::index(&source.to_string()).id(&n.to_string())).unwrap();
    }
    writer.commit().unwrap();
}

/// Checks the total, and that a new index of the same writes gives the same reply.
fn assert_answers(stored: &Snapshot, new: &Snapshot, mut body: Value, total: u64) {
    body["version"] = true.into();
    let reply = |snapshot: &Snapshot| {
        let response = snapshot.search(&SearchRequest::from_json(&body.to_string()).unwrap()).unwrap();
        (response.total.unwrap().value, response.aggregations(), response.hits)
    };
    assert_eq!(reply(stored).0, total, "{body}");
    assert_eq!(reply(stored), reply(new), "{body}");
}

/// The stored index, and a new one of the same writes.
fn open_both(name: &str, write: fn(&Path)) -> ([Snapshot; 2], [TempDir; 2]) {
    let dirs = [stored(), tempfile::tempdir().unwrap()];
    write(&dirs[1].path().join(name));
    let snapshots = dirs.each_ref().map(|dir| {
        let index = Index::open(dir.path().join(name)).unwrap();
        assert_sound(&index);
        index.snapshot().unwrap()
    });
    assert_eq!(export(&snapshots[0]).unwrap(), export(&snapshots[1]).unwrap());
    (snapshots, dirs)
}

#[test]
fn every_field_type_routing_deletions_and_the_log_read_back() {
    assert!(Path::new(STORED).join("typed/log").exists());
    let ([stored, new], _dirs) = open_both("typed", write_typed);
    let get = |id, key| stored.get(id, key).unwrap().map(|document| (document.version, document.source));
    assert_eq!(get("0", Some("acme")), Some((1, typed_source(0))));
    assert_eq!(get("0", None), Some((1, typed_source(41))));
    assert_eq!((get("1", Some("dune")), get("3", Some("dune"))), (None, None));
    assert_eq!(get("4", Some("acme")), Some((2, r#"{"text": "a logged oak",  "long": 1e2}"#.into())));

    for name in NUMBER_TYPES {
        let body = json!({"query": {"range": {name: {"lte": 10}}}, "sort": {name: "desc"},
            "aggs": {"all": {"stats": {"field": name}}}});
        assert_answers(&stored, &new, body, 8);
    }
    for (query, total) in [
        (json!({"match": {"text": "oak"}}), 14),
        (json!({"match_phrase": {"text": "elm chair"}}), 14),
        (json!({"match_phrase": {"object.inner": "木桌 7"}}), 1),
        (json!({"term": {"keyword": "k1"}}), 10),
        (json!({"term": {"boolean": true}}), 19),
        (json!({"range": {"date": {"gte": "2020-01-27"}}}), 2),
        (json!({"range": {"guessed": {"gt": 2, "lt": 3}}}), 1),
        (json!({"term": {"_routing": "dune"}}), 18),
    ] {
        let body = json!({"query": query, "aggs": {"keys": {"terms": {"field": "keyword"}}}});
        assert_answers(&stored, &new, body, total);
    }
}

#[test]
fn every_layout_of_postings_reads_back() {
    let ([stored, new], _dirs) = open_both("large", write_large);
    for (query, total) in [
        ("text:all", 5000),
        ("text:a7", 139),
        ("text:b699", 7),
        (r#"text:"all all all a2""#, 139),
        ("text:b69*", 78),
        ("rare:seldom", 5),
    ] {
        assert_answers(&stored, &new, json!({"query": {"query_string": {"query": query}}}), total);
    }
}

#[test]
fn a_newer_format_is_refused() {
    let data = stored();
    let manifest = data.path().join("large/manifest");
    let newer = fs::read_to_string(&manifest).unwrap().replacen(r#""format": 1"#, r#""format": 3"#, 1);
    fs::write(&manifest, newer).unwrap();
    let error = Index::open(data.path().join("large")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NewerFormat);
    assert!(error.to_string().contains("has format 3, and this version reads up to 2"), "{error}");
}
