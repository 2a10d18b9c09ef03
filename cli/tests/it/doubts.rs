//! Queries that say something else than was meant: a delete refuses them, and a search warns.

use crate::support::{Sandbox, ids};

const ORDERS: &str = r#"
{"id": 1, "created": "2024-01-15T09:00:00Z", "placed": "2024-01-09 10:00:00", "price": "9", "zip": "10115", "status": "open", "team": "red", "email": "ana@example.org", "name": "red oak", "Item Name": "oak", "Name": "Ana", "lang": "C++", "path": "/login", "delay": -20, "code": 500, "paid": true}
{"id": 2, "created": "2024-03-15T09:00:00Z", "placed": "2024-03-01 10:00:00", "price": "25", "zip": "20095", "status": "open", "team": "blue", "email": "bo@example.org", "name": "red pine", "Item Name": "ash", "Name": "Bo", "lang": "C", "path": "/api/v1/users", "delay": 20, "code": 200, "paid": false}
{"id": 3, "created": "2024-05-15T09:00:00Z", "placed": "2024-05-20 16:45:00", "price": "100", "zip": "50667", "status": "closed", "team": "red", "email": "cy@example.org", "name": "white oak", "Item Name": "elm", "Name": "Oak", "lang": "Go", "path": "/api/users", "delay": -30, "code": 404, "paid": true}
{"id": 4, "created": "2024-07-15T09:00:00Z", "placed": "2024-07-02 08:30:00", "price": "1200", "zip": "80331", "status": "closed", "team": "blue", "email": "di@example.net", "name": "Café Crème", "Item Name": "fir", "Name": "Di", "lang": "C#", "path": "/login/reset", "delay": 0, "code": 503, "paid": false}
"#;

/// Each query, the one that its refusal suggests, and the ids that this one matches.
const SLIPS: &[(&str, &str, &str)] = &[
    ("placed:<2024-02-01", "placed.keyword:<2024-02-01", "1"),
    ("zip:[10000 TO 29999]", "zip.keyword:[10000 TO 29999]", "12"),
    ("NOT created:>=01.04.2024", "NOT created:>=2024-04-01", "12"),
    ("created:[2024/01/01 TO 2024/03/31]", "created:[2024-01-01 TO 2024-03-31]", "12"),
    ("NOT code:5xx", "NOT code:[500 TO 599]", "23"),
    ("code:400..499", "code:[400 TO 499]", "3"),
    ("NOT paid:True", "NOT paid:true", "24"),
    ("NOT code:(200 404)", "NOT code:(200 OR 404)", "14"),
    ("NOT team.keyword:(red blue)", "NOT team.keyword:(red OR blue)", ""),
    ("email:ana@example.org", r#"email.keyword:"ana@example.org""#, "1"),
    ("name:red-oak", r#"name:"red-oak""#, "1"),
    ("ana@example.org", r#""ana@example.org""#, "1"),
    ("name:red oak", r#"name:"red oak""#, "1"),
    ("lang:C++", r#"lang.keyword:"C++""#, "1"),
    ("path:/login", r#"path.keyword:"/login""#, "1"),
    (r#"status:open AND team:"""#, r#"status:open AND team.keyword:"""#, ""),
    ("status:open AND team:...", r#"status:open AND team.keyword:"...""#, ""),
    ("created:>2024/04/01", "created:>2024-04-01", "34"),
    ("path:/api/users", r#"path:"/api/users""#, "3"),
    ("status:closed and team:red", "status:closed AND team:red", "3"),
    ("status:closed And not team:red", "status:closed AND NOT team:red", "4"),
    ("status:closed & team:red", "status:closed AND team:red", "3"),
    ("not status:open", "NOT status:open", "34"),
    ("status:closed team:red", "status:closed AND team:red", "3"),
    ("+status:closed team:red", "+status:closed AND team:red", "3"),
    ("red oak", "red AND oak", "13"),
    ("name:'red oak'", r#"name:"red oak""#, "1"),
    ("name:“red oak” OR id:4", r#"name:"red oak" OR id:4"#, "14"),
    ("'status:closed AND team:red'", "status:closed AND team:red", "3"),
    ("created:>2024-03", "created:>2024-03-31", "34"),
    ("created:<=2024-03", "created:<=2024-03-31", "12"),
    ("NOT created:2024-03", "NOT created:[2024-03 TO 2024-03-31]", "134"),
    ("created:>20240401", "created:>2024-04-01", "34"),
    ("created:>1711965600", "created:>1711965600000", "34"),
    ("Item Name:oak", r"Item\ Name:oak", "1"),
    ("id:1 OR item name:(ash OR fir)", r"id:1 OR Item\ Name:(ash OR fir)", "124"),
    ("team:red AND status:closed OR id:2", "(team:red AND status:closed) OR id:2", "23"),
    ("id:1 OR NOT team:red", "id:1 OR (NOT team:red)", "124"),
    ("NOT email:*@example.org", "NOT email.keyword:*@example.org", "4"),
    (r"NOT name:/red o.*/", r"NOT name.keyword:/red o.*/", "234"),
    ("code > 404", "code:>404", "14"),
    ("code:> 404", "code:>404", "14"),
    ("status!=open", r#"(NOT status:"open")"#, "34"),
    (r#"created:>"2024-04-01""#, "created:>2024-04-01", "34"),
    ("delay:(-20 OR -30)", r#"delay:("-20" OR "-30")"#, "13"),
];

/// Each query, and the ids that it matches.
const PLAIN: &[(&str, &str)] = &[
    ("*", "1234"),
    ("oak", "13"),
    ("status:closed AND team:red", "3"),
    ("+status:closed +team:red", "3"),
    ("status:closed -team:red", "4"),
    ("status:open OR team:red", "123"),
    ("(status:open OR id:3) AND NOT team:blue", "13"),
    ("NOT status:open", "34"),
    ("id:1 id:2", "12"),
    ("name:(pine white)", "23"),
    (r#"name:"red oak""#, "1"),
    (r#"email:"ana@example.org""#, "1"),
    ("email.keyword:ana@example.org", "1"),
    ("email.keyword:*@example.net", "4"),
    ("name:pi*", "2"),
    ("name:/wh.te/", "3"),
    ("_id:(1 OR 4)", "14"),
    ("_exists_:team", "1234"),
    ("created:<2024-03", "1"),
    ("created:>=2024-05", "34"),
    ("created:[2024-03-15 TO 2024-05-15]", "23"),
    ("created:<now-1d/d", "1234"),
    ("created:>2024-05-15T09:00:00", "4"),
    ("placed.keyword:[2024-03-01 TO 2024-06-01}", "23"),
    ("zip.keyword:>50000", "34"),
    ("delay:-20", "1"),
    ("delay:<0 AND paid:true", "13"),
    (r"Item\ Name:oak", "1"),
];

fn orders() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("orders", ORDERS, &["--shards", "2"]);
    sandbox
}

/// The ids that a dry run would delete, run together.
#[track_caller]
fn would_delete(sandbox: &Sandbox, query: &str) -> String {
    let preview = sandbox.json(&["delete", "orders", "--query", query, "--dry-run"]);
    preview["sample"].as_array().unwrap().iter().map(|hit| hit["_id"].as_str().unwrap()).collect()
}

#[test]
fn delete_refuses_a_slip_and_shows_the_query_that_works() {
    let sandbox = orders();
    for &(query, meant, matches) in SLIPS {
        let refusal = sandbox.run(&["delete", "orders", "--query", query]).exits(1);
        refusal.says("nothing was deleted: in `").says(&format!("write: {meant}\n")).says("--loose");
        assert_eq!(would_delete(&sandbox, meant), matches, "{meant}");
    }
    assert_eq!(sandbox.count("orders", "*"), 4);
}

#[test]
fn delete_refuses_what_no_other_query_could_do() {
    let sandbox = orders();
    let refused = [
        ("price:<50", r#""price":{"type":"double"}"#),
        ("price.keyword:<50", r#"puts "100" on the wrong side"#),
        ("placed.keyword:>2024-03-01T12:00:00 OR placed.keyword:<2024-05-20T10", "on the wrong side"),
        ("placed:<now-7d", r#""type":"date""#),
        ("NOT created:>=2024-02-30", r#"date field "created""#),
        ("NOT created:>01/04/2024", "slash"),
        ("NOT code:5*", "is of type long"),
        ("NOT _id:1*", "exact values"),
        (">100", "has no field"),
    ];
    for (query, cause) in refused {
        let refusal = sandbox.run(&["delete", "orders", "--query", query]).exits(1).says(cause);
        assert!(!refusal.stderr.contains("write:"), "{}", refusal.stderr);
    }
    assert_eq!(sandbox.count("orders", "*"), 4);
}

#[test]
fn plain_deletes_need_no_flag() {
    let sandbox = orders();
    for &(query, matches) in PLAIN {
        assert_eq!(would_delete(&sandbox, query), matches, "{query}");
        sandbox.run(&["count", "orders", query]).ok().quiet();
    }
    sandbox
        .run(&["delete", "orders", "--query", "status:closed AND team:red"])
        .ok()
        .quiet()
        .prints("Deleted 1");
    assert_eq!(sandbox.count("orders", "*"), 3);
}

#[test]
fn dry_run_shows_the_count_and_some_documents_and_deletes_none() {
    let sandbox = Sandbox::with_books();
    let run = sandbox.run(&["delete", "books", "--query", "year:<1900", "--dry-run"]).ok();
    run.prints("Would delete 37 documents").prints("Pride and Prejudice").prints("and 32 more");
    sandbox.run(&["delete", "books", "--query", "year:<1900 and sea", "--dry-run"]).exits(1);
    assert_eq!(sandbox.count("books", "*"), 100);
}

#[test]
fn loose_delete_keeps_elasticsearchs_meaning() {
    let sandbox = orders();
    let run = sandbox.run(&["delete", "orders", "--query", "email:ana@example.org", "--loose"]).ok();
    run.prints("Deleted 3").says("warning: in `email:ana@example.org`");
}

#[test]
fn delete_under_a_routing_key_refuses_matches_of_other_keys() {
    let sandbox = Sandbox::new();
    let tenants = r#"{"id": 1, "tenant": "acme", "status": "old"}
{"id": 2, "tenant": "bolt", "status": "old"}
{"id": 3, "tenant": "acme", "status": "new"}"#;
    sandbox.load("orders", tenants, &["--routing-field", "tenant"]);
    let delete = |query| sandbox.run(&["delete", "orders", "--query", query, "--routing", "acme"]);
    delete("status:old").exits(1).says("no filter").says(r#"AND _routing:("acme")"#);
    sandbox.run(&["count", "orders", "status:old", "--routing", "acme"]).ok().prints("2").says("no filter");
    delete("status:new").ok().prints("Deleted 1");
    delete(r#"status:old AND _routing:("acme")"#).ok().prints("Deleted 1");
    assert_eq!(sandbox.sources("orders").len(), 1);
}

#[test]
fn search_warns_and_keeps_elasticsearchs_answer() {
    let sandbox = orders();
    let warned = [
        ("team:red AND status:closed OR id:1", 1, "parentheses"),
        ("email:*@example.org", 0, "email.keyword"),
        ("email:ana@example.org", 3, "email.keyword"),
        ("created:2024-03", 0, "first day"),
        ("price:<50", 3, "text field"),
        ("status:closed and team:red", 3, "capitals"),
    ];
    for (query, matches, cause) in warned {
        assert_eq!(sandbox.count("orders", query), matches, "{query}");
        for command in ["search", "count", "export"] {
            sandbox.run(&[command, "orders", query]).ok().says("warning: in `").says(cause);
        }
    }
    for prose in ["red oak", "red and oak", "red-oak", "oak code:>400", "oak, pine"] {
        sandbox.run(&["search", "orders", prose]).ok().quiet();
    }
}

#[test]
fn value_that_its_field_cannot_read_is_an_error_unless_it_comes_in_a_body() {
    let sandbox = orders();
    sandbox
        .run(&["count", "orders", "created:>yesterday"])
        .exits(1)
        .says(r#"date field "created": "yesterday""#);
    sandbox.run(&["search", "orders", "code:5xx"]).exits(1).says(r#"long field "code": "5xx""#);
    let body = r#"{"query": {"query_string": {"query": "code:5xx"}}}"#;
    sandbox.feed(&["count", "orders", "--body", "-"], body).ok().prints("0").says("warning");

    sandbox.load("codes", r#"{"id": 9, "code": "5xx"}"#, &[]);
    assert_eq!(ids(&sandbox.json(&["search", "orders,codes", "code:5xx"])), ["9"]);
}

#[test]
fn values_that_lucene_would_refuse_mean_what_they_look_like() {
    let sandbox = orders();
    let literal = [
        ("path:/login", 2),
        ("path.keyword:/login", 1),
        ("path:/api/v1/users", 1),
        ("path.keyword:/log*", 2),
        ("(delay:-20 OR delay:-30) AND name:/w.*/", 1),
        ("created:>2024-05-15T08:00:00", 2),
        ("created:2024-05-15T09:00:00Z", 1),
    ];
    for (query, matches) in literal {
        assert_eq!(sandbox.count("orders", query), matches, "{query}");
    }
    for refused in ["status:-open", "status:!=open(", "team: status:open"] {
        sandbox.run(&["count", "orders", refused]).exits(1).says("column");
    }
    let body = r#"{"query": {"query_string": {"query": "delay:-20"}}}"#;
    sandbox.feed(&["count", "orders", "--body", "-"], body).exits(1).says("column");
}

#[test]
fn search_without_hits_names_the_near_word() {
    let sandbox = orders();
    let near = [
        ("cafe", "café"),
        (r#"name:"cafe creme""#, r#"name:"café crème""#),
        ("name:whiet", "name:white"),
        ("status.keyword:OPEN", "status.keyword:open"),
    ];
    for (query, meant) in near {
        sandbox.run(&["search", "orders", query]).ok().prints("0 hits").says(&format!("write: {meant}\n"));
    }
    sandbox.run(&["search", "orders", "zebra"]).ok().quiet();
    sandbox.run(&["delete", "orders", "4"]).ok();
    sandbox.run(&["search", "orders", "cafe"]).ok().quiet();
}

#[test]
fn aggregation_on_a_misspelt_field_warns() {
    let body = r#"{"size": 0, "aggs": {"all": {"global": {}, "aggs": {"by": {"terms": {"field": "taem.keyword"}}}}}}"#;
    let run = orders().feed(&["search", "orders", "--body", "-"], body).ok();
    run.says(r#"has no field "taem.keyword""#).says(r#"did you mean "team.keyword"?"#);
}

#[test]
fn total_below_exact_buckets_is_exact() {
    let sandbox = Sandbox::new();
    sandbox.load("many", &(0..10_050).map(|id| format!("{{\"id\": {id}}}\n")).collect::<String>(), &[]);
    let body = r#"{"size": 0, "aggs": {"ids": {"stats": {"field": "id"}}}}"#;
    sandbox.feed(&["search", "many", "--body", "-"], body).ok().prints("Matched 10,050,");
}

#[test]
fn reindex_in_place_reads_its_query_strictly() {
    let sandbox = orders();
    for query in ["created:>=2024-02-30", "status:closed and team:red", "stauts:open"] {
        sandbox.run(&["reindex", "orders", "--query", query]).exits(1).says("nothing was changed");
        sandbox.run(&["reindex", "orders", "--query", query, "--dry-run"]).exits(1);
    }
    sandbox.run(&["reindex", "orders", "--query", "name:red oak", "--to", "copy"]).ok().says("warning");
    assert_eq!(sandbox.count("orders", "*"), 4);
    sandbox
        .run(&["reindex", "orders", "--query", "name:red oak", "--loose"])
        .ok()
        .prints("1 document did not match");
}

#[test]
fn layout_with_the_only_copy_of_documents_stays_until_it_is_finalized() {
    let sandbox = orders();
    sandbox
        .run(&["reindex", "orders", "--query", "code:3000", "--dry-run"])
        .ok()
        .says("4 documents would leave");
    sandbox.run(&["reindex", "orders", "--query", "code:3000"]).ok().prints("4 documents did not match");
    sandbox
        .run(&["reindex", "orders", "--shards", "3"])
        .exits(1)
        .says("left 4 documents out")
        .says("--finalize");

    sandbox.load("orders", r#"{"id": 9}"#, &[]);
    sandbox.run(&["reindex", "orders", "--shards", "3"]).exits(1).says("only copy");
    sandbox.run(&["reindex", "orders", "--rollback"]).exits(1).says("--rollback --to NAME");
    sandbox.run(&["reindex", "orders", "--rollback", "--to", "before"]).ok().prints("4 documents");
    assert_eq!(sandbox.sources("before"), ORDERS.trim().lines().collect::<Vec<_>>());

    sandbox.run(&["reindex", "orders", "--finalize"]).ok();
    sandbox.run(&["reindex", "orders", "--shards", "3"]).ok();
    assert_eq!(sandbox.count("orders", "*"), 1);
}

#[test]
fn dry_run_of_a_reindex_counts_and_names_what_does_not_fit() {
    let sandbox = Sandbox::new();
    sandbox.load(
        "t",
        "{\"id\": \"a\", \"n\": \"x\"}\n{\"id\": \"b\", \"n\": \"y\"}\n{\"id\": \"c\", \"n\": \"1\"}",
        &[],
    );
    sandbox.write("long.json", r#"{"mappings": {"properties": {"n": {"type": "long"}}}}"#);
    let run = sandbox.run(&["reindex", "t", "--body", "long.json", "--dry-run", "--json"]).exits(1);
    let plan = run.says(r#"document "b": long field "n": "y""#).says("2 documents would not fit").json();
    assert_eq!(
        (&plan["docs"], &plan["rejected"], &plan["rejections"][0]["_id"]),
        (&1.into(), &2.into(), &"a".into())
    );

    sandbox.run(&["reindex", "t", "--body", "long.json", "--rejects", "unfit.ndjson"]).exits(1);
    sandbox.run(&["reindex", "t", "--shards", "2"]).exits(1).says("only copy");
    sandbox.load("t", "{\"id\": \"a\", \"n\": 2}\n{\"id\": \"b\", \"n\": 3}", &[]);
    sandbox.run(&["reindex", "t", "--shards", "2"]).ok();
}
