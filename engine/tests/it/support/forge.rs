//! Damage that passes the checksums, for a test and for the fuzzer. Answers may then be nonsense, but
//! nothing may panic or run forever.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use shardwell::{Op, ReindexOptions, SearchRequest};

use super::SimDisk;
use super::sample::{self, PATH, commit, one_thread};

const CHUNK: usize = 4096;
const FOOTER: usize = 20;

const SEARCHES: [&str; 9] = [
    r#"{"knn": {"field": "v", "k": 2, "query_vector": [1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7,8,9,0,1,2,3,4]}}"#,
    r#"{"query": {"match": {"note": "n7 n300 often sea"}}, "size": 3, "track_total_hits": false}"#,
    r#"{"query": {"match": {"note": {"query": "often always", "operator": "and"}}}, "explain": true}"#,
    r#"{"query": {"match_phrase": {"note": {"query": "always often", "slop": 2}}}}"#,
    r#"{"query": {"query_string": {"query": "note:n1* AND NOT (rare:one OR code:c3) _exists_:year"}}}"#,
    r#"{"query": {"bool": {"should": [{"regexp": {"code": "c.5"}}, {"range": {"code": {"gt": "c8"}}}]}}}"#,
    r#"{"query": {"multi_match": {"query": "one always wolf", "fields": ["rare", "note", "title"]}}}"#,
    r#"{"sort": [{"code": "desc"}, {"sizes": {"mode": "sum"}}], "search_after": ["c5", 3]}"#,
    r#"{"size": 0, "aggs": {"tags": {"terms": {"field": "tags"}, "aggs": {"price": {"stats": {"field": "price"}}}},
        "codes": {"cardinality": {"field": "code"}}, "years": {"histogram": {"field": "year", "interval": 5}},
        "days": {"date_histogram": {"field": "added", "calendar_interval": "week"}}}}"#,
];

/// An index to forge files in. From about 600 documents on its dictionaries have an FST, and from 3,300 on
/// some long postings are not bitmaps.
pub struct Original {
    disk: SimDisk,
    files: Vec<PathBuf>,
}

impl Original {
    pub fn new(docs: u64) -> Self {
        let (disk, index) = sample::library(1, 60);
        commit(&index, |writer| {
            writer
                .put_mapping(r#"{"properties": {"code": {"type": "keyword"}, "rare": {"type": "text"}}}"#)?;
            writer.put_mapping(r#"{"properties": {"v": {"type": "dense_vector"}}}"#)?;
            for n in 0..docs {
                let note = format!("always n{n}{}", " often".repeat(if n % 25 == 0 { 2 } else { 0 }));
                let rare = (n % 40 == 0).then_some("one");
                let vector = rare.map(|_| [n as f64 / 8.0, 0.5, -3.0].repeat(8));
                let source =
                    json!({"note": note, "code": format!("c{}", n % 90), "rare": rare, "sizes": [n, 3], "v": vector});
                writer.apply(Op::index(&source.to_string()).id(&(100 + n).to_string()))?;
            }
            sample::delete(writer, [101, 102, 125])
        })
        .unwrap();
        // A reindex then moves postings, instead of reading only `_source`.
        let manifest = content(&disk).replace("\"has_late_fields\": true", "\"has_late_fields\": false");
        seal(&disk, &manifest);
        let manifest: Value = serde_json::from_str(&manifest).unwrap();
        let segments = manifest["layout"]["shards"][0].as_array().unwrap().iter();
        let names = segments.flat_map(|entry| [&entry["name"], &entry["deletions"]["name"]]);
        let dir = Path::new(PATH).join("layout-1/shard-0");
        Self { disk, files: names.filter_map(Value::as_str).map(|name| dir.join(name)).collect() }
    }

    /// Each five bytes of `edits` are a file, a place in it, and what to put there.
    pub fn forge(&self, edits: &[u8]) -> SimDisk {
        let disk = self.disk.killed();
        for &[file, low, middle, high, byte] in edits.as_chunks().0 {
            let path = &self.files[usize::from(file >> 2) % self.files.len()];
            edit(&disk, path, |data, record| {
                let part = if file % 4 == 0 { record } else { data };
                part[u32::from_le_bytes([low, middle, high, 0]) as usize % part.len()] = byte;
            });
        }
        disk
    }
}

/// Changes the record of every segment at [`PATH`].
#[cfg(test)]
pub fn edit_record(disk: &SimDisk, change: impl Fn(&mut [u8])) {
    for path in &disk.segments(PATH) {
        edit(disk, path, |_, record| change(record));
    }
}

/// Changes a file's data and its record, and mends every checksum that covers them.
fn edit(disk: &SimDisk, path: &Path, change: impl FnOnce(&mut [u8], &mut [u8])) {
    let mut bytes = disk.content(path);
    let footer = bytes.len() - FOOTER;
    let data = u64::from_le_bytes(*bytes[footer..].first_chunk().unwrap()) as usize;
    let record = data + 4 * data.div_ceil(CHUNK);
    let (front, back) = bytes[..footer].split_at_mut(record);
    change(&mut front[..data], back);

    let sums: Vec<_> =
        bytes[..data].chunks(CHUNK).flat_map(|chunk| crc32fast::hash(chunk).to_le_bytes()).collect();
    bytes[data..record].copy_from_slice(&sums);
    let (described, sum) = bytes.split_last_chunk_mut().unwrap();
    let (old, new) = (u32::from_le_bytes(*sum), crc32fast::hash(&described[record..]));
    *sum = new.to_le_bytes();
    disk.overwrite(path, bytes);
    seal(disk, &content(disk).replace(&format!("\"crc32\": {old},"), &format!("\"crc32\": {new},")));
}

pub fn content(disk: &SimDisk) -> String {
    let manifest = String::from_utf8(disk.content(format!("{PATH}/manifest"))).unwrap();
    manifest.split_once("\"content\": ").unwrap().1.strip_suffix("}\n").unwrap().to_owned()
}

pub fn seal(disk: &SimDisk, content: &str) {
    let crc32 = crc32fast::hash(content.as_bytes());
    let sealed = format!("{{\"format\": 2, \"crc32\": {crc32}, \"content\": {content}}}\n");
    disk.overwrite(format!("{PATH}/manifest"), sealed.into());
}

/// Runs one of four kinds of work, and returns whether it ended without an error.
pub fn exercise(disk: &SimDisk, kind: u8) -> bool {
    let run = || {
        let index = disk.open_index(PATH)?;
        match kind % 4 {
            0 => {
                let snapshot = index.snapshot()?;
                let search = |body| snapshot.search(&SearchRequest::from_json(body).unwrap().threads(1));
                let failures = SEARCHES.map(search).iter().filter(|outcome| outcome.is_err()).count()
                    + sample::each_answer(&snapshot).iter().filter(|outcome| outcome.is_err()).count();
                snapshot.stats().map(|_| failures == 0)
            }
            1 => index.verify().map(|found| found.damage.is_empty()),
            2 => {
                let mut writer = index.writer_with(&one_thread())?;
                sample::write(&mut writer, 0..4, 2)?;
                writer.delete_by_query(&SearchRequest::from_json(SEARCHES[2])?.loose(true))?;
                writer.merge(1).map(|()| true)
            }
            _ => index.reindex(&ReindexOptions::shards(2).writer(one_thread()), |_| {}).map(|_| true),
        }
    };
    run().unwrap_or(false)
}
