//! Searches that forgive, and the help around them.

use crate::support::Sandbox;

#[track_caller]
fn first_title(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.json(&[&["search", "books"], args].concat())["hits"]["hits"][0]["_source"]["title"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn hint_names_the_flag_that_finds_words_in_different_fields() {
    let sandbox = Sandbox::with_books();
    sandbox.load(
        "few",
        "id,title,author\n1,War,Tolstoy Junior\n2,Other,Tolstoy\n3,War,Wells\n4,War,Sun\n",
        &[],
    );
    sandbox.run(&["search", "few", "tolstoy", "war"]).ok().says("--and shows the 1 document");
    assert_eq!(first_title(&sandbox, &["tolstoy war", "--and"]), "War and Peace");
    sandbox.run(&["search", "books", "white whale"]).ok().quiet();
    sandbox.run(&["search", "books", "--and"]).exits(2);
}

#[test]
fn fuzzy_and_an_analyzer_find_other_spellings() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["search", "books", "tolstoi"]).ok().says("tolstoy");
    assert_eq!(first_title(&sandbox, &["tolstoi peece year:>1800", "--fuzzy", "--and"]), "War and Peace");
    assert_eq!(first_title(&sandbox, &["whales", "--analyzer", "english"]), "Moby-Dick");
    let stemmed = sandbox.json(&[
        "count",
        "--file",
        crate::support::BOOKS,
        "description:whales",
        "--analyzer",
        "english",
    ]);
    assert_eq!(stemmed["count"], 1);
}

#[test]
fn explanation_is_a_line_for_each_word_unless_all_is_asked_for() {
    let sandbox = Sandbox::with_books();
    let lines = |flag| sandbox.run(&["search", "books", "white whale", "--size", "1", flag]).ok().stdout;
    assert_eq!(lines("--explain").matches("idf").count(), 2, "{}", lines("--explain"));
    assert!(lines("--explain=full").contains("avgdl"));
}

#[test]
fn names_of_indexes_and_fields_complete() {
    let sandbox = Sandbox::with_books();
    sandbox.feed(&["index", "odd", "-"], r#"{"a b": 1, "$(x)": 2, "ab": 3}"#).ok();
    let names = |line: &str| {
        let args: Vec<_> =
            ["completions", "bash", "--names", "--"].into_iter().chain(line.split(' ')).collect();
        sandbox.run(&args).ok().stdout.lines().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names("search "), "books odd");
    assert_eq!(names("--data elsewhere search "), "");
    assert_eq!(names("count books --by ge"), "genre genre.keyword");
    assert_eq!(names("search --size 3 books --fields title,y"), "title,year");
    assert_eq!(names("search books ye"), "year:");
    assert_eq!(names("export odd --sort "), "ab");
    assert_eq!(names("search books --si"), "");
}

#[test]
fn manual_page_has_every_command_with_its_flags() {
    let page = Sandbox::new().run(&["man"]).ok().prints(".TH shardwell 1");
    page.prints(".SH \"SHARDWELL ALIAS SET\"").prints(r"commit\-every").prints(r"count books \-\-by genre");
}
