//! `search --near`.

use serde_json::json;

use crate::support::{Sandbox, ids};

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let vector = json!({"type": "dense_vector", "similarity": "l2_norm"});
    sandbox.write("shop.json", json!({"mappings": {"properties": {"v": vector}}}).to_string());
    sandbox.run(&["create", "shop", "--body", "shop.json"]).ok();
    let documents = [("oak table", 0), ("pine table", 1), ("oak chair", 3), ("lamp", 7)];
    let lines =
        documents.map(|(name, at)| json!({"id": at, "name": name, "v": [at, 0.5], "price": at}).to_string());
    sandbox.load("shop", &lines.join("\n"), &[]);
    sandbox
}

#[test]
fn vector_file_may_be_json_or_bare_numbers() {
    let sandbox = shop();
    for text in ["[2.9, 0.5]", "[[2.9,0.5]]\n", "2.9e0\r\n5E-1\r\n", "\u{feff}2.9;0.5", "2.9\t0.5"] {
        sandbox.write("v.txt", text);
        let reply = sandbox.json(&["search", "shop", "--near", "v", "--vector", "v.txt", "--size", "2"]);
        assert_eq!(ids(&reply), ["3", "1"]);
        assert_eq!(reply["hits"]["hits"][0]["_source"], json!({"id": 3, "name": "oak chair", "price": 3}));
    }
    let asked = ["search", "shop", "--near", "v", "--vector", "-"];
    sandbox.feed(&asked, "1, x").exits(1).says("\"x\" is not a number");
    sandbox.feed(&asked, "1 2 3").exits(1).says("has 3 numbers, not 2");
    sandbox.run(&["search", "shop", "--near", "v"]).exits(2);
    sandbox.run(&["search", "shop", "--like", "1"]).exits(2);
}

#[test]
fn like_leaves_its_document_out_and_goes_with_conditions_and_words() {
    let sandbox = shop();
    let found = |more: &[&str]| {
        ids(&sandbox.json(&[&["search", "shop", "--near", "v", "--like", "0"], more].concat())).join(" ")
    };
    assert_eq!(found(&[]), "1 3 7");
    assert_eq!(found(&["--from", "1", "--size", "1"]), "3");
    assert_eq!(found(&["--where", "price>1", "--size", "1"]), "3");
    assert_eq!(found(&["oak"]), "3 1 7");
    sandbox.run(&["search", "shop", "oak", "--near", "v", "--like", "0"]).ok().prints("oak chair");
    sandbox.run(&["search", "shop", "--near", "v", "--like", "2"]).exits(1).says("no document \"2\"");
}

#[test]
fn conditions_narrow_a_knn_in_the_body() {
    let sandbox = shop();
    sandbox.write("knn.json", json!({"knn": {"field": "v", "query_vector": [0, 0], "k": 1}}).to_string());
    assert_eq!(ids(&sandbox.json(&["search", "shop", "--body", "knn.json", "--where", "price>1"])), ["3"]);
    assert_eq!(ids(&sandbox.json(&["search", "shop", "oak", "--body", "knn.json"])), ["0"]);
}

#[test]
fn column_of_a_table_loads_as_vectors() {
    let sandbox = Sandbox::new();
    sandbox.load("t", "id,v\n1,\"[0.9, 1e-05]\"\n2,[ 0.5 -0.25]\n", &["--type", "v=dense_vector"]);
    assert_eq!(sandbox.sources("t"), [r#"{"id":1,"v":[0.9,1e-05]}"#, r#"{"id":2,"v":[0.5,-0.25]}"#]);
    sandbox.feed(&["index", "t", "-"], "id,v\n3,[1 x]\n").exits(1).says("a list of numbers");
}
