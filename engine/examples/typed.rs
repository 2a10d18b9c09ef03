//! A program's own structs, searched and counted without any JSON: `cargo run --example typed`.

use serde::{Deserialize, Serialize};
use shardwell::{Aggregation, Definition, FieldMapping, Highlight, Index, Query, SearchRequest};

#[derive(Serialize, Deserialize)]
struct Book {
    title: String,
    author: String,
    year: u16,
}

const BOOKS: [(&str, &str, u16); 3] = [
    ("The Sea-Wolf", "Jack London", 1904),
    ("Twenty Thousand Leagues Under the Seas", "Jules Verne", 1870),
    ("Invasion of the Sea", "Jules Verne", 1905),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let definition = Definition::builder()
        .field("title", FieldMapping::text().analyzer("english"))
        .field("author", FieldMapping::keyword())
        .field("year", FieldMapping::of_type("short"))
        .build()?;
    let data = tempfile::tempdir()?;
    let index = Index::create(data.path().join("books"), &definition)?;

    let mut writer = index.writer()?;
    for (title, author, year) in BOOKS {
        writer.index(title, &Book { title: title.into(), author: author.into(), year })?;
    }
    writer.commit()?;

    let request = SearchRequest::new(Query::matching("title", "sea"))
        .highlight(Highlight::fields(["title"]).tags("*", "*"))?
        .aggregation("authors", Aggregation::terms("author").with("first", Aggregation::min("year")))?;
    let page = index.snapshot()?.search(&request)?;

    for hit in &page.hits {
        let book: Book = hit.parse()?;
        println!("{} ({})", hit.highlight[0].1.join(" … "), book.year);
    }
    for author in page.aggregation("authors").into_iter().flat_map(|authors| authors.buckets()) {
        let first = author.aggregations.get("first").and_then(|year| year.number());
        println!("{:?}: {} from {first:?} on", author.key, author.docs);
    }
    Ok(())
}
