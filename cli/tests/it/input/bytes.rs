//! Marks, line ends, encodings, compression, pipes and limits.

use super::{load, loads_as, refused};
use crate::support::{Sandbox, gzip};

const DOCUMENTS: [&str; 2] = [r#"{"name":"café","n":1}"#, r#"{"name":"木桌","n":2}"#];
const LINES: &str = "{\"name\":\"café\",\"n\":1}\n{\"name\":\"木桌\",\"n\":2}\n";
const TABLE: &str = "name,n\ncafé,1\n木桌,2\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn every_way_to_save_a_file_gives_the_same_documents() {
    for clean in [LINES, TABLE] {
        let (first, rest) = clean.split_at(7);
        for saved in [
            format!("\u{feff}{clean}").into_bytes(),
            clean.replace('\n', "\r\n").into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            format!("\n{}", clean.replace('\n', "\n \n")).into_bytes(),
            clean.trim_end().into(),
            utf16(clean, u16::to_le_bytes),
            utf16(clean, u16::to_be_bytes),
            [gzip(first), gzip(rest)].concat(),
            zstd(clean),
        ] {
            loads_as("no-extension", saved, &[], &DOCUMENTS).quiet();
        }
    }
}

#[test]
fn standard_input_and_several_files_are_one_load() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ndjson.zst", zstd(LINES));
    sandbox.feed(&["index", "things", "a.ndjson.zst", "-"], gzip(TABLE)).ok().prints("4 created");
    assert_eq!(sandbox.sources("things"), [DOCUMENTS, DOCUMENTS].concat());
    sandbox.run(&["index", "things", "a.ndjson.zst", "missing.csv"]).exits(1).says("missing.csv");
    assert_eq!(sandbox.count("things", "*"), 4);
}

#[test]
fn legacy_encoding_is_named_by_the_flag_and_never_guessed() {
    let (latin, gbk) = (b"name,n\noak,0\ncaf\xe9,1\n", b"{\"name\":\"\xc4\xbe\xd7\xc0\",\"n\":2}\n");
    refused("a.csv", latin, &[]).says("a.csv, line 3").says("--encoding");
    refused("a.json", gbk, &[]).says("a.json, line 1").says("--encoding");
    loads_as("a.csv", latin, &["--encoding", "windows-1252"], &[r#"{"name":"oak","n":0}"#, DOCUMENTS[0]]);
    loads_as("a.json", gbk, &["--encoding", "GBK"], &[DOCUMENTS[1]]);
    refused("a.csv", b"a,b\n1,2\n\x81,\xff\n", &["--encoding", "gbk"]).says("line 3").says("--encoding");
    load("a.csv", latin, &["--encoding", "klingon"]).1.exits(2).says("windows-1252");
}

#[test]
fn truncated_file_loads_nothing() {
    let long = LINES.repeat(500);
    let [gzip, zstd] = [gzip(&long), zstd(&long)];
    for cut in [
        &gzip[..gzip.len() - 4],
        &zstd[..zstd.len() - 4],
        br#"[{"a":1},{"a":2}"#,
        br#"[{"a":1},{"a":"#,
        b"{\n\"a\":1\n}\n{\n\"a\":",
        b"a,b\n1,2\n3,\"four",
    ] {
        refused("cut", cut, &[]).says("truncated");
    }
}

#[test]
fn truncated_last_line_is_rejected_by_its_number() {
    load("cut", "{\"a\":1}\n{\"a\":", &[]).1.exits(1).says("line 2").says("truncated").prints("1 created");
    load("cut", "a,b,c\n1,2,3\n4,5", &[]).1.exits(1).says("line 3").says("truncated").prints("1 created");
}

#[test]
fn file_of_another_kind_is_named_for_what_it_is() {
    refused("a.csv", b"PK\x03\x04\x14\0\0\0", &[]).says("Excel");
    refused("a.json", "<!DOCTYPE html>\n<p>Not found, sorry", &[]).says("HTML");
    refused("a.csv", &utf16(TABLE, u16::to_le_bytes)[2..], &[]).says("--encoding utf-16le");
    refused("a.txt", "Call me\nIshmael\n", &[]).says("--format csv");
}

#[test]
fn record_past_the_size_limit_is_refused() {
    // Frames of a compressed stream join, so the file is small.
    let huge =
        |start: &str, end: &str| [zstd(start), zstd(&"x".repeat(1 << 20)).repeat(100), zstd(end)].concat();
    let (sandbox, run) = load("a", huge("{\"a\":\"1\"}\n{\"a\":\"", "\"}\n{\"a\":\"3\"}\n"), &[]);
    run.exits(1).says("line 2").says("100 MiB");
    assert_eq!(sandbox.count("things", "*"), 2);
    refused("a.csv", huge("a,b\n1,", "\n"), &[]).says("line 2").says("100 MiB");
}

#[test]
fn deep_nesting_is_refused() {
    let deep = format!("{{\"a\":{}1{}}}", "[".repeat(100_000), "]".repeat(100_000));
    for file in [
        format!("{{\"b\":1}}\n{deep}\n"),
        format!("[{deep}]"),
        "{\"a\":".repeat(100_000) + "1" + &"}".repeat(100_000),
        "[".repeat(100_000),
    ] {
        load("a.json", file, &[]).1.exits(1).says("limit");
    }
}

#[test]
fn body_file_is_read_as_windows_saves_it_and_may_be_a_saved_reply() {
    let sandbox = Sandbox::new();
    let mappings = r#""mappings": {"properties": {"isbn": {"type": "keyword"}}}"#;
    let settings =
        r#""settings": {"index": {"number_of_shards": "2", "uuid": "x", "version": {"created": "1"}}}"#;
    sandbox.write(
        "index.json",
        utf16(&format!("{{\"old\": {{\"aliases\": {{}},\r\n{mappings}, {settings}}}}}"), u16::to_le_bytes),
    );
    sandbox.write("mapping.json", format!("\u{feff}{{\"old\": {{{mappings}}}}}"));
    sandbox.run(&["create", "a", "--body", "index.json"]).ok().prints("2 shards");
    sandbox.run(&["create", "b", "--body", "mapping.json"]).ok();
    sandbox.run(&["mapping", "b"]).ok().prints("keyword");
    sandbox.run(&["create", "c", "--body", "{}"]).exits(1).says("--body -");
}

#[test]
fn key_that_a_body_repeats_is_refused() {
    let body = "{\"query\": {\"bool\": {\"must\": [1.5, null, true],\n\"must\": []}}}";
    Sandbox::new()
        .feed(&["count", "a", "--body", "-"], body)
        .exits(1)
        .says(r#""must" is given twice at line 2"#);
}
