//! search, count, analyze and bench.

use serde_json::json;

use crate::support::{BOOKS, Sandbox, ids};

#[test]
fn file_is_searched_without_leaving_an_index() {
    let sandbox = Sandbox::new();
    sandbox.run(&["search", "--file", BOOKS, "white", "whale"]).ok().prints("1. Moby-Dick");
    assert_eq!(std::fs::read_dir(sandbox.path()).unwrap().count(), 0);
}

#[test]
fn file_with_a_bad_line_is_searched_and_fails() {
    let run = Sandbox::new()
        .feed(&["search", "--file", "-", "oak"], "{\"a\":\"oak\"}\n{\"a\":}\n{\"a\":\"ash\"}\n");
    run.exits(1).prints("a: oak").says("2");
}

#[test]
fn query_strings_are_taken_as_people_type_them() {
    let sandbox = Sandbox::with_books();
    let count = |query: &[&str]| sandbox.json(&[&["count", "books"], query].concat())["count"].clone();
    assert_eq!(count(&[]), 100);
    assert_eq!(count(&["language:chinese"]), 15);
    assert_eq!(count(&["-language:chinese"]), 85);
    assert_eq!(count(&["-hobbit"]), 99);
    assert_eq!(count(&["author:austen", "AND", "year:>1813"]), 2);
    assert_eq!(ids(&sandbox.json(&["search", "books", "\"white whale\""])), ["11"]);
    assert_eq!(ids(&sandbox.json(&["search", "books", "外星文明"]))[0], "100");
}

#[test]
fn no_hits_is_success() {
    Sandbox::with_books().run(&["search", "books", "xylophone"]).ok().prints("0 hits").quiet();
}

#[test]
fn flags_override_the_body_and_a_query_narrows_it() {
    let body = json!({"query": {"match": {"author": "austen"}}, "size": 1, "sort": ["year"]}).to_string();
    let args = [
        "search",
        "books",
        "year:>1813",
        "--body",
        "-",
        "--size",
        "5",
        "--sort",
        "year:desc",
        "--fields",
        "year",
        "--json",
    ];
    let reply = Sandbox::with_books().feed(&args, body).ok().json();
    assert_eq!(ids(&reply), ["3", "2"]);
    assert_eq!(reply["hits"]["hits"][0]["_source"], json!({"year": 1817}));
}

#[test]
fn several_indexes_are_searched_together() {
    let sandbox = Sandbox::with_books();
    sandbox.load("films", r#"{"id":"f","title":"The Whale"}"#, &[]);
    sandbox.run(&["search", "books,films", "whale"]).ok().prints("index films").prints("Moby-Dick");
}

#[test]
fn slips_get_a_suggestion() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["search", "boks", "sea"]).exits(1).says(r#"did you mean "books"?"#);
    sandbox.run(&["search", "Books", "sea"]).exits(1).says(r#"did you mean "books"?"#);
    sandbox
        .run(&["search", "books", "titel:emma"])
        .ok()
        .says(r#"no field "titel""#)
        .says(r#"did you mean "title"?"#);
    sandbox.run(&["count", "books", "publisher:x"]).ok().says("author");
    sandbox.run(&["search", "books", "--sort", "yaer"]).exits(1).says(r#""year""#);
    sandbox.run(&["search", "books", "--szie", "3"]).exits(2).says("--size");
    sandbox.run(&["search", "books", "--sort", "year:down"]).exits(2).says("asc or desc");
    sandbox
        .feed(&["search", "books", "--body", "-"], "{\"query\":")
        .exits(1)
        .says("standard input")
        .says("line 1");
    sandbox.feed(&["count", "books", "--body", "-"], r#"{"size": 3}"#).exits(1).says(r#""size""#);
}

#[test]
fn habits_from_other_tools_get_the_right_words() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["import", "books", BOOKS]).exits(2).says("`index`");
    sandbox.run(&["search", "books", "--limit", "3"]).exits(2).says("--size");
    sandbox.run(&["index", BOOKS, "books"]).exits(2).says("the index comes first");
    sandbox.run(&["search", BOOKS, "whale"]).exits(1).says("search --file");
    sandbox.run(&["export", "books", "--fields", "_id,title"]).ok().quiet();
    sandbox.run(&["export", "books", "--fields", "titel"]).ok().says(r#"did you mean "title"?"#);
    sandbox
        .run(&["index", "books", BOOKS, "--decimal", "comma"])
        .ok()
        .prints("adds copies")
        .says("--decimal has no effect");
    let search = |query| sandbox.feed(&["search", "--file", "-", query], "Major Genre,n\nDrama,1\n").ok();
    search("Major Genre:drama").says(r"Major\ Genre:");
    search(r"Major\ Genre:drama").prints("1 hit").quiet();
}

#[test]
fn aggregations_are_tables_with_bars() {
    let body = json!({"size": 0, "aggs": {
        "languages": {"terms": {"field": "language.keyword", "size": 2}, "aggs": {"first": {"min": {"field": "year"}}}},
        "years": {"stats": {"field": "year"}},
        "ends": {"percentiles": {"field": "year", "percents": [100]}},
        "newest": {"top_metrics": {"metrics": {"field": "year"}, "sort": {"year": "desc"}}},
        "pages": {"composite": {"sources": [
            {"era": {"histogram": {"field": "year", "interval": 5000}}}, {"language": {"terms": {"field": "language.keyword"}}},
        ]}},
    }});
    let run = Sandbox::with_books().feed(&["search", "books", "--body", "-"], body.to_string()).ok();
    let row = |start: &str| -> Vec<_> {
        run.stdout.lines().find(|line| line.starts_with(start)).unwrap().split_whitespace().collect()
    };
    assert_eq!(row("languages"), ["languages", "docs", "first"]);
    assert_eq!(row("Chinese")[..3], ["Chinese", "15", "1522"]);
    assert!(row("Chinese")[3].starts_with('█') && row("Chinese")[3].len() < row("English")[3].len());
    assert_eq!(row("years.max"), ["years.max", "2009"]);
    assert_eq!(row("ends.100.0"), ["ends.100.0", "2009"]);
    assert_eq!(row("newest.year"), ["newest.year", "2009"]);
    assert_eq!(row("pages"), ["pages", "docs"]);
    assert_eq!(row("0|Chinese")[..2], ["0|Chinese", "15"]);
}

#[test]
fn profile_shows_that_only_the_page_is_fetched() {
    let sandbox = Sandbox::with_books();
    let run = sandbox.run(&["search", "books", "the", "--from", "20", "--size", "4", "--profile"]).ok();
    let all = run.stdout.lines().find(|line| line.trim_start().starts_with("all ")).unwrap();
    assert!(all.ends_with(" 4"), "{all}");
    run.prints("held 24 hits for 3 shards");
}

#[test]
fn explain_shows_the_parts_of_a_score() {
    Sandbox::with_books().run(&["search", "books", "title:emma", "--explain"]).ok().prints("idf");
}

#[test]
fn highlight_of_the_body_keeps_its_tags_and_encoder() {
    let sandbox = Sandbox::new();
    sandbox.load("wood", r#"{"id":"1","text":"<b>oak</b> & ash"}"#, &[]);
    let search = |encoder: &str| {
        let highlight =
            json!({"fields": {"text": {}}, "encoder": encoder, "pre_tags": ["["], "post_tags": ["]"]});
        sandbox.feed(&["search", "wood", "oak", "--body", "-"], json!({"highlight": highlight}).to_string())
    };
    search("html").ok().prints("&lt;b&gt;[oak]&lt;");
    search("htlm").exits(1).says("htlm");
}

#[test]
fn long_text_is_cut_to_its_matches() {
    let sandbox = Sandbox::new();
    let filler = "Nothing happens here. ".repeat(200);
    sandbox.load(
        "long",
        &json!({"id": "1", "text": format!("{filler}A walrus appears. {filler}")}).to_string(),
        &[],
    );
    let run = sandbox.run(&["search", "long", "walrus"]).ok().prints("A walrus appears.").prints("text: … ");
    assert!(run.stdout.len() < 500, "{}", run.stdout);
}

#[test]
fn analyze_gives_tokens_with_utf16_offsets() {
    let sandbox = Sandbox::with_books();
    let tokens = &sandbox.json(&["analyze", "𠀀 Whales", "--analyzer", "english"])["tokens"];
    assert_eq!((&tokens[1]["token"], &tokens[1]["start_offset"]), (&json!("whale"), &json!(3)));
    sandbox
        .run(&["analyze", "Moby-Dick", "--index", "books", "--field", "title.keyword"])
        .ok()
        .prints("Moby-Dick");
    sandbox.feed(&["analyze", "--body", "-"], r#"{"text": "Moby-Dick"}"#).ok().prints("moby");
    sandbox.run(&["analyze", "x", "--analyzer", "englsh"]).exits(1).says("english");
}

#[test]
fn bench_reports_each_request() {
    let sandbox = Sandbox::with_books();
    let requests =
        "{\"size\": 3}\n\n{\"query\": {\"match\": {\"title\": \"emma\"}}, \"track_total_hits\": false}\n";
    let reply = sandbox
        .feed(&["bench", "books", "-", "--repeat", "3", "--threads", "1", "--json"], requests)
        .ok()
        .json();
    let [first, second] = reply["requests"].as_array().unwrap().as_slice() else { panic!("{reply}") };
    assert_eq!(
        [&first["hits"], &first["total"], &second["hits"], &second["total"]],
        [&json!(3), &json!(100), &json!(1), &json!(null)]
    );
    assert!(first["best_micros"].as_f64().unwrap() <= first["median_micros"].as_f64().unwrap());
    sandbox.feed(&["bench", "books", "-"], "{}\n{\"qery\": {}}").exits(1).says("line 2");
}
