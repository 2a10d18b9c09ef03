//! Changing fields, merging indexes and renaming one; aliases and templates.

use serde_json::json;

use crate::server::Server;
use crate::support::Sandbox;

const ORDERS: &str = r#"{"id":"1", "yr" : "1851", "price":1.50, "tmp":{"a":1}, "zip":501, "who":{"name":"\u0041nn"}}
{"id":"2","tmp":[],"yr":"soon"}
"#;
const CHANGES: [&str; 10] = [
    "--rename",
    "yr=year",
    "--type",
    "year=long",
    "--drop",
    "tmp",
    "--type",
    "zip=keyword",
    "--rename",
    "who.name=name",
];
const CHANGED: &str = r#"{"id":"1", "year" : 1851, "price":1.50, "zip":"501", "who":{},"name":"\u0041nn"}"#;

fn orders() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("orders", ORDERS, &["--shards", "2"]);
    sandbox
}

/// The dry run tells of the misfit, which then stops the reindex, or with `--rejects` is left out.
#[track_caller]
fn change(sandbox: &Sandbox, source: &[&str]) {
    let run = |flags: &[&str]| sandbox.run(&[&["reindex"], source, &CHANGES, flags].concat()).exits(1);
    let plan = run(&["--dry-run", "--json"]).json();
    assert_eq!(
        [&plan["docs"], &plan["rejected"], &plan["rejections"][0]["_id"]],
        [&json!(1), &json!(1), &json!("2")]
    );
    run(&[]).says("soon");
    run(&["--rejects", "bad.ndjson"]).prints("Reindexed 1 document");
    assert!(sandbox.read("bad.ndjson").contains(r#"{"id":"2","tmp":[],"yr":"soon"}"#));
}

#[test]
fn fields_change_in_documents_and_mapping_together_and_roll_back() {
    let sandbox = orders();
    change(&sandbox, &["orders"]);
    assert_eq!(sandbox.sources("orders"), [CHANGED]);
    assert_eq!(
        ["year", "zip", "yr", "tmp"].map(|field| sandbox.type_of("orders", field)),
        [json!("long"), json!("keyword"), json!(null), json!(null)]
    );
    assert_eq!(sandbox.count("orders", "year:>1800 AND name.keyword:Ann"), 1);
    sandbox.run(&["reindex", "orders", "--rollback"]).ok();
    assert_eq!(sandbox.sources("orders"), ORDERS.lines().collect::<Vec<_>>());
    sandbox.run(&["reindex", "orders", "--drop", "prise"]).exits(1).says(r#"did you mean "price""#);
    sandbox.run(&["reindex", "orders", "--rename", "yr=id"]).exits(1).says("twice");
    sandbox.run(&["reindex", "orders", "--type", "price=long"]).exits(1).says("fraction");
}

#[test]
fn fields_change_on_the_way_to_a_server_and_from_it() {
    let (sandbox, elsewhere) = (orders(), orders());
    let server = Server::start(&elsewhere);
    change(&sandbox, &[&format!("{}/orders", server.url), "--to", "pulled"]);
    assert_eq!(sandbox.sources("pulled"), [CHANGED]);

    sandbox.load("more", r#"{"id":"3","yr":"1900"}"#, &[]);
    let target = format!("{}/pushed", server.url);
    let push = |sources, flags: &[&str]| {
        sandbox.run(&[&["reindex", sources, "--to", &target], &CHANGES[..], flags].concat())
    };
    assert_eq!(push("more,orders", &["--dry-run", "--json"]).exits(1).json()["rejected"], 1);
    push("orders,pulled", &["--rejects", "bad.ndjson"]).exits(1);
    push("more,orders", &["--rejects", "bad.ndjson"]).exits(1).prints("Reindexed 2 documents");
    assert_eq!(elsewhere.sources("pushed"), [r#"{"id":"3","year":1900}"#, CHANGED]);
    let groups = sandbox.run(&[
        "--url",
        &server.url,
        "count",
        "pushed",
        "--by",
        "year:100",
        "--where",
        "id!=2",
        "--format",
        "csv",
    ]);
    assert_eq!(groups.ok().stdout, "year,count\n1800,1\n1900,1\n");
}

#[test]
fn several_indexes_become_one_unless_they_share_an_id_or_differ_in_a_type() {
    let sandbox = Sandbox::new();
    sandbox.load(
        "log-1",
        "{\"id\":\"a\",\"n\":1,\"code\":7}\n{\"id\":\"a\",\"n\":2,\"code\":7}",
        &["--shards", "2"],
    );
    sandbox.load("log-2", r#"{"id":"b","n":2.5,"code":"x7","new":true}"#, &["--routing-field", "code"]);
    sandbox.run(&["reindex", "log-*"]).exits(1);
    sandbox
        .run(&["reindex", "log-*", "--to", "all"])
        .exits(1)
        .says(r#""code" is long in one index and text in another"#);
    let combine = ["reindex", "log-*", "--to", "all", "--type", "code=keyword"];
    assert_eq!(sandbox.json(&[&combine[..], &["--dry-run"]].concat())["docs"], 2);
    assert_eq!(sandbox.json(&combine)["docs"], 2);
    assert_eq!(sandbox.json(&["get", "all", "a"])["_version"], 2);
    assert_eq!(sandbox.json(&["get", "all", "b", "--routing", "x7"])["found"], true);
    assert_eq!(sandbox.count("all", "n:>2.2 OR code:7"), 2);

    for flags in [&[][..], &["--dry-run"]] {
        let twice =
            sandbox.run(&[&["reindex", "all,log-2", "--to", "twice", "--drop", "code"], flags].concat());
        twice.exits(1).says(r#""b" in all and log-2"#);
    }
    let names = std::fs::read_dir(sandbox.path().join("shardwell-data")).unwrap().count();
    assert_eq!(names, ["all", "log-1", "log-2", "_catalog.lock"].len());
}

#[test]
fn renamed_index_keeps_its_documents_and_its_aliases() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["create", "other"]).ok();
    sandbox.run(&["alias", "add", "mysteries", "books", "--query", "genre:mystery"]).ok();
    for taken in ["other", "mysteries", "Upper"] {
        sandbox.run(&["rename", "books", taken]).exits(1);
    }
    sandbox.run(&["rename", "books", "catalogue"]).ok();
    sandbox.run(&["count", "books"]).exits(1);
    assert_eq!([sandbox.count("catalogue", "*"), sandbox.count("mysteries", "*")], [100, 8]);
    sandbox.run(&["alias", "set", "mysteries", "other"]).ok().prints("mysteries stands for other.");
    assert_eq!(sandbox.json(&["alias"]), json!({"other": {"aliases": {"mysteries": {}}}}));
    sandbox.run(&["alias", "remove", "mysteries"]).ok();
    sandbox.run(&["alias", "remove", "mysteries"]).exits(1);
}

#[test]
fn template_shapes_the_indexes_that_are_made_after_it() {
    let sandbox = Sandbox::new();
    let body = r#"{"index_patterns": ["log-*"], "template": {"mappings": {"properties": {"id": {"type": "keyword"}}}}}"#;
    sandbox.feed(&["template", "put", "logs", "--body", "-"], body).ok();
    sandbox.load("log-1", r#"{"id": "a"}"#, &[]);
    assert_eq!(sandbox.type_of("log-1", "id"), "keyword");
    sandbox.run(&["template"]).ok().prints("log-*");
    assert_eq!(sandbox.json(&["template", "show", "logs"])["index_patterns"], json!(["log-*"]));
    sandbox.run(&["template", "remove", "logs"]).ok();
    sandbox.run(&["template", "show", "logs"]).exits(1);
}
