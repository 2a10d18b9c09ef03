//! The `code` analyzer, and the lines of a text that match.

use serde_json::json;
use shardwell::{Definition, Index, Op, Query, SearchRequest};

/// `plain` has a filter that changes nothing, and so finds its lines without the sieve.
fn index(dir: &tempfile::TempDir) -> Index {
    let body = json!({
        "settings": {"analysis": {"analyzer": {"plain": {"tokenizer": "standard", "filter": ["lowercase", "trim"]}}}},
        "mappings": {"properties": {"text": {"type": "text", "fields": {
            "plain": {"type": "text", "analyzer": "plain"},
            "code": {"type": "text", "analyzer": "code"},
        }}}},
    });
    Index::create(dir.path().join("files"), &Definition::from_value(&body).unwrap()).unwrap()
}

#[test]
fn identifier_is_found_whole_by_its_words_and_in_another_spelling() {
    let dir = tempfile::tempdir().unwrap();
    let index = index(&dir);
    let mut writer = index.writer().unwrap();
    writer
        .apply(Op::index(r#"{"text": "x = __init__(HTTPServer.utf8Decoder, MAX_size, 0xFF) 数据库"}"#))
        .unwrap();
    writer.commit().unwrap();
    let finds = |text| {
        index.snapshot().unwrap().count(&SearchRequest::new(Query::matching("text.code", text))).unwrap() == 1
    };
    for text in [
        "init",
        "__init__",
        "httpserver",
        "http_server",
        "server",
        "utf8",
        "decoder",
        "maxSize",
        "0xff",
        "库",
    ] {
        assert!(finds(text), "{text}");
    }
    for text in ["serverHttp", "utf", "max_length", "_"] {
        assert!(!finds(text), "{text}");
    }
}

#[test]
fn lines_are_the_same_with_the_sieve_as_without() {
    let (dir, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let (snapshot, mut found) = (index(&dir).snapshot().unwrap(), 0);
    let pieces = ["oak", "OAK", "oa\u{212a}", "oaks", "ash", "é", " ", " ", "-", "\n", "\r\n"];
    for _ in 0..500 {
        let text: String = (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let (source, words) =
            (json!({"text": text}).to_string(), ["oak", "ash é", "ash oak"][random.usize(..3)]);
        let is_phrase = random.bool();
        let query = |field: &str, words: &str| {
            if is_phrase { Query::phrase(field, words) } else { Query::matching(field, words) }
        };
        let lines = |field| {
            snapshot
                .line_finder(&SearchRequest::new(query(field, words)), field)
                .unwrap()
                .find(&source, 3)
                .unwrap()
        };
        assert_eq!(lines("text"), lines("text.plain"), "{text:?}");
        for line in lines("text") {
            assert_eq!(text.lines().nth(line.number as usize - 1), Some(line.text.as_str()));
            found += 1;
        }
    }
    assert!(found > 100);
}
