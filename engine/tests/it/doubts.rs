//! The strict reading of a query that removes documents, from a program.

use shardwell::{
    Definition, DoubtKind, ErrorKind, Index, Op, Query, ReindexOptions, SearchRequest, to_lucene_syntax,
};

fn people(dir: &tempfile::TempDir) -> Index {
    let index = Index::create(dir.path().join("people"), &Definition::default()).unwrap();
    let mut writer = index.writer().unwrap();
    for (name, age) in [("ana", "9"), ("bo", "25"), ("cy", "100")] {
        let source =
            format!(r#"{{"email": "{name}@example.org", "age": "{age}", "joined": "2024-03-15", "n": 1}}"#);
        writer.apply(Op::index(&source).id(name)).unwrap();
    }
    writer.commit().unwrap();
    index
}

#[test]
fn doubtful_query_removes_nothing_unless_it_is_loose() {
    let dir = tempfile::tempdir().unwrap();
    let index = people(&dir);
    let not = |query| Query::bool().must_not(query).build();
    let doubtful = [
        (Query::string("email:ana@example.org"), DoubtKind::SplitValue),
        (Query::matching("email", "ana@example.org"), DoubtKind::SplitValue),
        (not(Query::matching("email", "")), DoubtKind::SplitValue),
        (not(Query::term("email", "ana@example.org")), DoubtKind::PatternAcrossWords),
        (Query::range("age", ..50), DoubtKind::TextualRange),
        (not(Query::term("joined", "2024-03")), DoubtKind::PartialDate),
        (not(Query::exists("emial")), DoubtKind::UnmappedField),
    ];
    for (query, kind) in doubtful {
        let request = SearchRequest::new(query.clone());
        assert_eq!(index.snapshot().unwrap().diagnose(&request).unwrap().doubts()[0].kind(), kind);
        let refusal = index.reindex(&ReindexOptions::default().query(query), |_| {}).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::AmbiguousQuery);

        let mut writer = index.writer().unwrap();
        assert_eq!(writer.delete_by_query(&request).unwrap_err().kind(), ErrorKind::AmbiguousQuery);
        assert!(writer.get("bo", None).unwrap().is_some());
        assert!(writer.delete_by_query(&request.loose(true)).unwrap() > 1);
    }
}

#[test]
fn match_on_several_words_asks_for_any_of_them() {
    let dir = tempfile::tempdir().unwrap();
    let request = SearchRequest::new(Query::matching("email", "ana bo"));
    assert_eq!(people(&dir).writer().unwrap().delete_by_query(&request).unwrap(), 2);
}

/// Every suggestion passes the strict reading, and Elasticsearch's spelling of a typed query matches alike.
#[test]
fn any_query_string_is_diagnosed_and_its_suggestion_raises_no_doubt() {
    const PIECES: &[&str] = &[
        "email:",
        "age:",
        "joined:",
        "n:",
        "email.keyword:",
        "ana",
        "é",
        "@",
        "example.org",
        "2024-03",
        "/",
        "-",
        "1",
        " ",
        " ",
        " ",
        " AND ",
        " OR ",
        " and ",
        "NOT ",
        "'",
        "“",
        "”",
        "\"",
        "(",
        ")",
        ">",
        "=",
        "*",
        ":",
        "[",
        " TO ",
        "]",
        "!",
        "~",
        "\\",
    ];
    let dir = tempfile::tempdir().unwrap();
    let (snapshot, mut random) = (people(&dir).snapshot().unwrap(), fastrand::Rng::with_seed(14));
    let (mut suggested, mut respelt) = (0, 0);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(1..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        let request = SearchRequest::new(Query::string(&text));
        snapshot.near_words(&request).unwrap();
        if let Some(meant) = snapshot.diagnose(&request).unwrap().suggestion() {
            let doubts = snapshot.diagnose(&SearchRequest::new(Query::string(meant))).unwrap();
            assert_eq!(doubts.doubts(), [], "{text} became {meant}");
            suggested += 1;
        }
        let spelling = to_lucene_syntax(&text);
        if spelling != text {
            let query = serde_json::json!({"query_string": {"query": spelling}});
            let alike = SearchRequest::new(Query::from_json(&query.to_string()).expect(&text));
            assert_eq!(snapshot.count(&request).ok(), snapshot.count(&alike).ok(), "{text} as {spelling}");
            respelt += 1;
        }
    }
    assert!(suggested > 500 && respelt > 50, "{suggested} {respelt}");
}
