//! Runs fuzzed requests on a small index. A request may be refused, but may not panic or hang.
//!
//! ```sh
//! cd engine
//! cargo +nightly fuzz run -s none query_string -- -dict=fuzz/query_string.dict -max_total_time=60
//! cargo +nightly fuzz run -s none date -- -dict=fuzz/date.dict -max_total_time=60
//! cargo +nightly fuzz run -s none script -- -dict=fuzz/script.dict -max_total_time=60
//! cargo +nightly fuzz run -s none geometry -- -dict=fuzz/geometry.dict -max_total_time=60
//! cargo +nightly fuzz run -s none pattern -- -max_len=32 -max_total_time=60
//! cargo +nightly fuzz run -s none source -- -dict=fuzz/source.dict -max_total_time=60
//! cargo +nightly fuzz run -s none segment -- -len_control=0 -max_len=48 -max_total_time=60
//! ```

use std::sync::LazyLock;

use serde_json::{Value, json};
use shardwell::{Definition, Index, Op, Script, SearchRequest, Snapshot, WriterOptions};

/// The directory is removed at once: a snapshot has mapped all its files.
static SNAPSHOT: LazyLock<Snapshot> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let places = json!({"mappings": {"properties": {"p": {"type": "geo_point"}, "s": {"type": "geo_shape"}, "w": {"type": "wildcard"}}}});
    let definition = Definition::from_json(&places.to_string()).unwrap();
    let index = Index::create(directory.path().join("fuzz"), &definition).unwrap();
    let mut writer = index.writer().unwrap();
    for source in [
        json!({"t": "a b a c 木桌", "n": 1, "x": 0.5, "b": true, "d": "2021-03-28T01:30:00Z"}),
        json!({"t": ["b a", "ab"], "n": [-7, 9], "d": "2021-10-31T00:59:59.999Z"}),
        json!({"p": [1, 2], "s": "POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (1 1, 2 1, 2 2, 1 1))", "w": "abcab木"}),
        json!({"p": "89,179.9", "s": "LINESTRING (170 1, 180 2, 3 3)", "w": "B"}),
    ] {
        writer.apply(Op::index(&source.to_string())).unwrap();
    }
    writer.commit().unwrap();
    index.snapshot().unwrap()
});

pub fn search(body: Value) {
    let response = SearchRequest::from_json(&body.to_string()).and_then(|request| SNAPSHOT.search(&request));
    if let Ok(response) = response {
        serde_json::to_string(&response).unwrap();
    }
}

/// Whatever a script does to a source, it is still JSON.
pub fn transform(script: &Value) {
    let document = SNAPSHOT.export(&SearchRequest::default()).unwrap().last().unwrap().unwrap();
    if let Ok(changed) = Script::from_value(script).and_then(|script| script.transform("fuzz", &document)) {
        serde_json::from_str::<Box<serde_json::value::RawValue>>(&changed.document.source).unwrap();
    }
}

/// Writes the sources to a new index, and checks that those it takes come back as they were, also after a merge.
pub fn round_trip<'a>(definition: &Definition, sources: impl Iterator<Item = &'a str>) -> Snapshot {
    let directory = tempfile::tempdir().unwrap();
    let index = Index::create(directory.path().join("fuzz"), definition).unwrap();
    let (mut writer, mut taken) =
        (index.writer_with(&WriterOptions::default().threads(1)).unwrap(), Vec::new());
    for source in sources {
        if writer.apply(Op::index(source)).is_ok() {
            taken.push(source.trim_matches([' ', '\t', '\r', '\n']));
            if taken.len() % 3 == 0 {
                writer.commit().unwrap();
            }
        }
    }
    for most in [usize::MAX, 1] {
        writer.merge(most).unwrap();
        let snapshot = index.snapshot().unwrap();
        let documents = snapshot.export(&SearchRequest::default()).unwrap();
        assert_eq!(documents.map(|document| document.unwrap().source).collect::<Vec<_>>(), taken);
    }
    index.snapshot().unwrap()
}
