//! The document and search commands under `--url`.

use serde_json::json;

use super::{Remote, sorted_lines};
use crate::support::{BOOKS, Sandbox};

#[test]
#[ignore = "needs a cluster"]
fn commands_print_on_a_cluster_what_they_print_locally() {
    let (sandbox, remote) = (Sandbox::new(), Remote::new());
    let noise =
        regex::Regex::new(r"in (under )?[\d.,]+ (µs|ms|s)|seq_no \d+|Next page.*|shardwell (--url \S+ )?")
            .unwrap();
    let same = |args: &[&str], stdin: &str| {
        let local = sandbox.feed(&[&[args[0], &remote.name], &args[1..]].concat(), stdin);
        let [local, cluster] = [local, remote.run(args, stdin)].map(|run| {
            let mut lines: Vec<_> =
                noise.replace_all(&(run.stdout + &run.stderr), "").lines().map(str::to_owned).collect();
            // A cluster lists fields, and exports documents, in another order.
            lines.retain(|line| !line.starts_with("New fields"));
            lines.sort_by_key(|line| (args[0] == "export").then(|| line.clone()));
            (run.status, lines)
        });
        assert_eq!(cluster, local, "{args:?}");
    };
    same(&["create", "--shards", "3"], "");
    same(&["index", BOOKS, "--id-field", "id"], "");
    same(&["search", "description:whale OR title:emma"], "");
    same(&["search", "author:austen", "--sort", "year:desc", "--size", "2", "--fields", "title"], "");
    same(
        &["search", "--body", "-"],
        r#"{"size": 0, "aggs": {"a": {"terms": {"field": "language.keyword", "size": 3}}}}"#,
    );
    same(&["count", "year:<1900"], "");
    same(&["count", "titel:emma"], "");
    same(&["count", "--preference", "_shards:1"], "");
    same(&["get", "11", "a/b é+1"], "");
    same(&["export"], "");
    same(&["export", "author:austen", "--fields", "year", "--format", "csv"], "");
    same(&["update", "11", "--body", "-"], "{\"doc\":\n{\"year\": 1}}");
    same(&["update", "0", "--body", "-"], r#"{"doc": {}}"#);
    same(&["delete", "1", "0"], "");
    same(&["delete", "--query", "-langauge:chinese"], "");
    same(&["delete", "--query", "language:chinese"], "");
    same(&["index", "-", "--id-field", "id", "--routing-field", "tenant"], "id,tenant\n../x,acme\n");
    same(&["get", "../x", "--routing", "acme"], "");
    same(&["get", "y"], "");

    let [local, cluster] =
        [sandbox.json(&["stats", &remote.name]), remote.run(&["stats", "--json"], "").ok().json()];
    for figure in ["/docs", "/skew", "/shards/0/docs", "/shards/2/docs"] {
        assert_eq!(cluster.pointer(figure), local.pointer(figure));
    }
    remote.run(&["stats"], "").ok().prints("85 documents on 3 shards");
    remote.run(&["search", "--size", "3"], "").ok().prints("--from 3");
}

#[test]
#[ignore = "needs a cluster"]
fn delete_refuses_a_slip_and_a_dry_run_deletes_nothing() {
    let remote = Remote::new();
    remote.run(&["index", BOOKS, "--id-field", "id"], "").ok();
    remote.run(&["delete", "--query", "title:emma id:11"], "").exits(1).says("--loose");
    remote.run(&["delete", "--query", "NOT titel:emma"], "").exits(1).says("titel");
    remote.run(&["delete", "--query", "title:emma", "--dry-run"], "").ok().prints("Emma");
    assert_eq!(remote.run(&["count", "--json"], "").ok().json()["count"], 100);

    remote.run(&["delete", "--query", "title:emma id:11", "--loose"], "").ok();
    assert_eq!(remote.run(&["count", "--json"], "").ok().json()["count"], 98);
}

#[test]
#[ignore = "needs a cluster"]
fn errors_inside_a_200_are_rejections_with_their_lines() {
    let remote = Remote::new();
    let long_id = json!({"id": "x".repeat(513)});
    let file = format!(
        "{{\"id\":\"1\",\"n\":1}}\n{{\"id\":\"2\",\"n\":\"two\"}}\n{{\"id\":\"3\",}}\n{long_id}\n{{\"id\":\"5\"}}\n"
    );
    let run = remote
        .run(&["index", "-", "--id-field", "id"], &file)
        .exits(1)
        .prints("2 created, 0 updated, 3 rejected");
    run.prints("n (long)").says("line 2: failed to parse field [n]").says("line 3").says("line 4");
    assert_eq!(sorted_lines(remote.run(&["export"], "")).len(), 2);
}

#[test]
#[ignore = "needs a cluster"]
fn update_checks_the_sequence_number() {
    let remote = Remote::new();
    remote.run(&["index", "-", "--id-field", "id"], r#"{"id":"1"}"#).ok();
    let update = ["update", "1", "--body", "-", "--if-seq-no", "0"];
    remote.run(&update, r#"{"doc":{"n":1}}"#).ok();
    remote.run(&update, r#"{"doc":{"n":2}}"#).exits(1).says("version conflict");
    remote.run(&update, r#"{"script":"ctx._source.n++"}"#).exits(1).says("script");
}

#[test]
#[ignore = "needs a cluster"]
fn missing_index_is_an_error_and_is_not_created() {
    let remote = Remote::new();
    for args in [
        &["search"][..],
        &["get", "1"],
        &["delete", "1"],
        &["update", "1", "--body", "-"],
        &["stats"],
        &["export"],
    ] {
        remote.run(args, r#"{"doc":{},"doc_as_upsert":true}"#).exits(1).says(&remote.name);
    }
    assert_eq!(remote.docs(), None);
    remote.run(&["create", "--body", "-"], r#"{"mappings": {"properties": {"at": {"type": "join"}}}}"#).ok();
    remote.run(&["create"], "").exits(1).says("already exists");
}
