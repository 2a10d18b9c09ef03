//! `stats --by-field` and `bench --storage`.

use crate::support::{BOOKS, Sandbox};

#[test]
fn fields_add_up_to_the_index_and_following_the_advice_saves_their_space() {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", "books", BOOKS]).ok();
    let stats = sandbox.json(&["stats", "books", "--by-field"]);
    let fields = stats["fields"].as_array().unwrap();
    let bytes =
        |name: &str| fields.iter().find(|field| field["field"] == name).unwrap()["bytes"].as_u64().unwrap();
    let total = stats["bytes"].as_u64().unwrap();
    assert_eq!(fields.iter().map(|field| field["bytes"].as_u64().unwrap()).sum::<u64>(), total);
    assert!(bytes("_other") < total / 20 && bytes("_id") > 0 && bytes("_source") > 0, "{stats:#}");

    sandbox
        .run(&["stats", "books", "--by-field"])
        .ok()
        .prints("█")
        .prints("reindex --drop description.keyword");
    sandbox.run(&["reindex", "books", "--drop", "description.keyword"]).ok();
    let saved = total - sandbox.json(&["stats", "books"])["bytes"].as_u64().unwrap();
    assert!(saved > bytes("description.keyword") / 5, "{saved}");
    assert_eq!(sandbox.count("books", "description:whale"), 1);
}

#[test]
fn storage_is_measured_for_each_shard_count_and_codec_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let reply = sandbox.json(&["bench", "--storage", BOOKS, "--shards", "1,3", "--svg", "chart.svg"]);
    let runs = reply["runs"].as_array().unwrap();
    let layouts: Vec<_> =
        runs.iter().map(|run| format!("{} {} {}", run["shards"], run["codec"], run["docs"])).collect();
    assert_eq!(
        layouts,
        [
            r#"1 "default" 100"#,
            r#"1 "best_compression" 100"#,
            r#"3 "default" 100"#,
            r#"3 "best_compression" 100"#
        ]
    );
    assert!(runs[1]["bytes"].as_u64() < runs[0]["bytes"].as_u64());
    for figure in ["load_seconds", "merge_seconds", "reindex_seconds", "get_micros", "warm_search_micros"] {
        assert!(runs[0][figure].as_f64().unwrap() > 0.0, "{figure}");
    }
    assert!(sandbox.read("chart.svg").contains("3 shards, best_compression"));
    assert!(!sandbox.path().join("shardwell-data").exists());
    sandbox
        .run(&["bench", "--storage", BOOKS, "--codec", "default", "--shards", "2"])
        .ok()
        .prints("cold search");
    sandbox.run(&["bench", "--storage", BOOKS, "--codec", "tiny"]).exits(1).says("codec");
}

#[cfg(unix)]
#[test]
fn pipe_cannot_be_measured_under_any_name() {
    for name in ["-", "/dev/stdin"] {
        Sandbox::new().feed(&["bench", "--storage", name], "{\"n\": 1}").exits(2).says("only once");
    }
}
