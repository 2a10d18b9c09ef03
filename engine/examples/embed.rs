//! Search inside a program: `cargo run --example embed`.

use shardwell::{Definition, Index, Op, Query, SearchRequest};

const MAPPING: &str = r#"{"mappings": {"properties": {
    "title": {"type": "text", "analyzer": "english"},
    "year": {"type": "short"}
}}}"#;

const BOOKS: [(&str, &str); 3] = [
    ("1", r#"{"title": "The Sea-Wolf", "year": 1904}"#),
    ("2", r#"{"title": "Twenty Thousand Leagues Under the Seas", "year": 1870}"#),
    ("3", r#"{"title": "The Old Man and the Sea", "year": 1952}"#),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = tempfile::tempdir()?;
    let index = Index::create(data.path().join("books"), &Definition::from_json(MAPPING)?)?;

    let mut writer = index.writer()?;
    for (id, source) in BOOKS {
        writer.apply(Op::index(source).id(id))?;
    }
    writer.commit()?;

    let query = Query::bool().must(Query::matching("title", "sea")).filter(Query::range("year", ..1950));
    for hit in index.snapshot()?.search(&SearchRequest::new(query.build()))?.hits {
        println!("{:.3}  {}", hit.score.unwrap_or_default(), hit.source.unwrap_or_default());
    }
    Ok(())
}
