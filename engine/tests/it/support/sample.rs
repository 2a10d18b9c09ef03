//! Small indexes, and everything that can be asked of one.

use std::ops::Range;

use serde_json::{Value, json};
use shardwell::{Definition, Document, Index, Op, Result, SearchRequest, Snapshot, Writer, WriterOptions};

use super::SimDisk;

pub const PATH: &str = "/data/books";

const WORDS: [&str; 12] =
    ["sea", "wolf", "night", "river", "stone", "glass", "winter", "crow", "salt", "road", "海", "é"];
const TENANTS: [&str; 3] = ["acme", "dune", "fjord"];

const SEARCHES: [&str; 7] = [
    r#"{"query": {"match": {"title": "sea wolf salt 海"}}, "size": 20}"#,
    r#"{"query": {"match_phrase": {"title": "sea wolf"}}, "highlight": {"fields": {"title": {}}}}"#,
    r#"{"query": {"bool": {"must": {"prefix": {"title": "s"}}, "filter": {"term": {"tags": "crow"}}}}}"#,
    r#"{"query": {"range": {"year": {"gte": 1910}}}, "sort": [{"price": "desc"}, "added"]}"#,
    r#"{"query": {"term": {"sold": true}}, "sort": ["tags"], "version": true}"#,
    r#"{"query": {"fuzzy": {"title": "winder"}}, "from": 2, "size": 5}"#,
    r#"{"query": {"ids": {"values": ["1", "3", "8"]}}, "seq_no_primary_term": true}"#,
];

pub fn definition(shards: u32) -> Definition {
    let body = json!({"settings": {"number_of_shards": shards}, "mappings": {"properties": {
        "title": {"type": "text"}, "tags": {"type": "keyword"}, "tenant": {"type": "keyword"},
        "year": {"type": "integer"}, "price": {"type": "double"}, "added": {"type": "date"},
        "sold": {"type": "boolean"}
    }}});
    Definition::from_json(&body.to_string()).unwrap()
}

pub fn source(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let words: Vec<_> = (0..random.usize(2..12)).map(|_| WORDS[random.usize(..WORDS.len())]).collect();
    let source = json!({
        "title": words.join(" "), "tags": words[..random.usize(..3)], "tenant": TENANTS[seed as usize % 3],
        "year": random.u32(1900..1930), "price": f64::from(random.u32(..2000)) / 100.0,
        "added": format!("2020-01-{:02}", random.u32(1..29)), "sold": random.bool()
    });
    source.to_string()
}

/// Every fourth document has a routing key.
pub fn routing(id: u64) -> Option<&'static str> {
    id.is_multiple_of(4).then_some(TENANTS[id as usize % 3])
}

/// Writes these documents. Each edition of one has other content.
pub fn write(writer: &mut Writer, ids: Range<u64>, edition: u64) -> Result<()> {
    ids.into_iter().try_for_each(|id| {
        let (source, key) = (source(id + edition * 3_000_000), routing(id).unwrap_or_default());
        writer.apply(Op::index(&source).id(&id.to_string()).routing(key)).map(drop)
    })
}

pub fn delete(writer: &mut Writer, ids: impl IntoIterator<Item = u64>) -> Result<()> {
    ids.into_iter().try_for_each(|id| {
        writer.apply(Op::delete(&id.to_string()).routing(routing(id).unwrap_or_default())).map(drop)
    })
}

/// One thread, so that the order of disk operations is the same in every run.
pub fn one_thread() -> WriterOptions {
    WriterOptions::default().threads(1)
}

/// Opens a writer, makes the changes and commits them.
pub fn commit(index: &Index, changes: impl FnOnce(&mut Writer) -> Result<()>) -> Result<()> {
    let mut writer = index.writer_with(&one_thread())?;
    changes(&mut writer)?;
    writer.commit()
}

/// An index at [`PATH`] from two commits, with replaced and deleted documents.
pub fn library(shards: u32, docs: u64) -> (SimDisk, Index) {
    let disk = SimDisk::default();
    let index = disk.create_index(PATH, &definition(shards)).unwrap();
    commit(&index, |writer| write(writer, 0..docs * 2 / 3, 0)).unwrap();
    commit(&index, |writer| {
        write(writer, docs * 3 / 5..docs, 1)?;
        delete(writer, (2..docs / 2).step_by(11))
    })
    .unwrap();
    (disk, index)
}

pub fn export(snapshot: &Snapshot) -> Result<Vec<Document>> {
    snapshot.export(&SearchRequest::default())?.collect()
}

/// The outcome of each search, of an export and of some lookups.
pub fn each_answer(snapshot: &Snapshot) -> Vec<Result<String>> {
    let search = |body: &&str| {
        let response = snapshot.search(&SearchRequest::from_json(body).unwrap())?;
        // Only a forged `_source` is not JSON.
        let Ok(mut response) = serde_json::to_value(&response) else { return Ok(String::new()) };
        let mut hits = response["hits"].take();
        hits["hits"].as_array_mut().unwrap().iter_mut().for_each(|hit| hit["_index"] = Value::Null);
        Ok(hits.to_string())
    };
    let lookups = (0..24).map(|id| Ok(format!("{:?}", snapshot.get(&id.to_string(), routing(id))?)));
    let exported = export(snapshot).map(|documents| format!("{documents:?}"));
    SEARCHES.iter().map(search).chain(lookups).chain([exported]).collect()
}

#[track_caller]
pub fn answers(index: &Index) -> Vec<String> {
    each_answer(&index.snapshot().unwrap()).into_iter().collect::<Result<_>>().unwrap()
}

pub fn shard_count(index: &Index) -> u32 {
    index.snapshot().unwrap().definition().router().shards()
}

#[track_caller]
pub fn assert_sound(index: &Index) {
    let damage = index.verify().unwrap().damage;
    assert!(damage.is_empty(), "{damage:?}");
}

/// The directory holds the files of the last commit, and besides them only locks and a backup's mark.
#[track_caller]
pub fn assert_no_leftovers(disk: &SimDisk, index: &Index) {
    let mut files = disk.files(index.path());
    files.retain(|file| !file.ends_with("backup") && file.extension().is_none_or(|ending| ending != "lock"));
    assert_eq!(files.len() as u64, index.verify().unwrap().files, "{files:#?}");
}
