//! A program that writes no JSON: its mapping, documents, search and results are all typed.

use serde::{Deserialize, Serialize};
use serde_json::json;
use shardwell::{
    Aggregation, AggregationResult, BucketKey, Definition, ErrorKind, FieldMapping, Highlight, Index, Query,
    QueryString, SearchRequest, Snapshot, Sort, SortOrder, SourceFilter,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Book {
    title: String,
    genre: String,
    year: Option<u16>,
    added: String,
}

fn books() -> Vec<Book> {
    let book = |title: &str, genre: &str, year, added: &str| Book {
        title: title.into(),
        genre: genre.into(),
        year,
        added: added.into(),
    };
    vec![
        book("The Sea-Wolf", "adventure", Some(1904), "2024-01-05"),
        book("Under the Seas & Beyond", "adventure", Some(1870), "2024-03-09"),
        book("The Old Man and the Sea", "novella", None, "2024-03-20"),
        book("Emma", "romance", Some(1815), "2024-04-01"),
    ]
}

fn library(dir: &tempfile::TempDir) -> Snapshot {
    let definition = Definition::builder()
        .shards(2)
        .strict()
        .field(
            "title",
            FieldMapping::text().analyzer("english").multi_field("exact", FieldMapping::keyword()),
        )
        .field("genre", FieldMapping::keyword())
        .field("year", FieldMapping::of_type("short"))
        .field("added", FieldMapping::of_type("date").option("format", "yyyy-MM-dd"));
    let index = Index::create(dir.path().join("books"), &definition.build().unwrap()).unwrap();
    let mut writer = index.writer().unwrap();
    for (id, book) in books().iter().enumerate() {
        writer.index(&id.to_string(), book).unwrap();
    }
    assert_eq!(writer.index("9", &json!({"titel": "x"})).unwrap_err().kind(), ErrorKind::InvalidDocument);
    writer.commit().unwrap();
    index.snapshot().unwrap()
}

#[test]
fn structs_come_back_as_they_went_in() {
    let dir = tempfile::tempdir().unwrap();
    let snapshot = library(&dir);
    assert_eq!(snapshot.get_as("2", None).unwrap(), Some(books()[2].clone()));
    assert_eq!(snapshot.get_as::<Book>("7", None).unwrap(), None);
    assert!(
        snapshot.get_as::<Vec<u8>>("2", None).unwrap_err().to_string().contains(r#"document "2" is not a"#)
    );

    let request = SearchRequest::new(Query::term("title.exact", "Emma"));
    assert_eq!(snapshot.search(&request).unwrap().hits[0].parse::<Book>().unwrap(), books()[3]);
    assert!(snapshot.search(&request.source(SourceFilter::none())).unwrap().hits[0].parse::<Book>().is_err());
}

#[test]
fn built_search_is_the_one_that_its_json_asks_for() {
    let genres = Aggregation::terms("genre")
        .size(1)
        .order("mean", SortOrder::Descending)
        .with("mean", Aggregation::avg("year"));
    let old = Aggregation::filter(Query::range("year", ..1900)).with("years", Aggregation::stats("year"));
    let built = SearchRequest::new(QueryString::new("sea wolf").field("title").build())
        .sort_by(Sort::by("year").order(SortOrder::Descending).missing_first())
        .source(SourceFilter::default().including(["title", "y*"]).excluding(["year"]))
        .post_filter(Query::exists("genre"))
        .track_scores(true)
        .version(true)
        .highlight(Highlight::fields(["title"]).tags("[", "]").escape_html())
        .and_then(|request| request.aggregation("genres", genres))
        .and_then(|request| request.aggregation("old", old))
        .and_then(|request| request.aggregation("months", Aggregation::calendar_histogram("added", "month")))
        .and_then(|request| {
            request.aggregation("eras", Aggregation::ranges("year", [f64::NEG_INFINITY..1900.0]))
        })
        .unwrap();
    let read = json!({
        "query": {"query_string": {"query": "sea wolf", "default_field": "title"}},
        "sort": {"year": {"order": "desc", "missing": "_first"}},
        "_source": {"includes": ["title", "y*"], "excludes": "year"},
        "post_filter": {"exists": {"field": "genre"}}, "track_scores": true, "version": true,
        "highlight": {"fields": {"title": {}}, "pre_tags": "[", "post_tags": "]", "encoder": "html"},
        "aggs": {
            "genres": {"terms": {"field": "genre", "size": 1, "order": {"mean": "desc"}}, "aggs": {"mean": {"avg": {"field": "year"}}}},
            "old": {"filter": {"range": {"year": {"lt": 1900}}}, "aggs": {"years": {"stats": {"field": "year"}}}},
            "months": {"date_histogram": {"field": "added", "calendar_interval": "month"}},
            "eras": {"range": {"field": "year", "ranges": [{"to": 1900}]}},
        },
    });
    let dir = tempfile::tempdir().unwrap();
    let snapshot = library(&dir);
    let (page, alike) = (
        snapshot.search(&built).unwrap(),
        snapshot.search(&SearchRequest::from_value(&read).unwrap()).unwrap(),
    );
    assert_eq!((&page.hits, page.aggregation_results()), (&alike.hits, alike.aggregation_results()));
    assert_eq!(page.hits[2].highlight[0].1, ["Under the [Seas] &amp; Beyond"]);

    let Some(AggregationResult::Buckets(genres)) = page.aggregation("genres") else { panic!("{page:?}") };
    let first = &genres.buckets[0];
    assert_eq!(
        (&first.key, first.docs, genres.other_docs),
        (&Some(BucketKey::Text("adventure".into())), 2, Some(1))
    );
    assert_eq!(first.aggregations.get("mean").unwrap().number(), Some(1887.0));
    let old = &page.aggregation("old").unwrap().buckets()[0];
    assert!(
        matches!(old.aggregations.get("years"), Some(AggregationResult::Stats(years)) if years.max.number == Some(1870.0))
    );
    let months = page.aggregation("months").unwrap().buckets().iter();
    let months: Vec<_> = months.map(|month| (month.key_text.as_deref().unwrap(), month.docs)).collect();
    assert_eq!(months, [("2024-01-01", 1), ("2024-02-01", 0), ("2024-03-01", 2)]);
}

#[test]
fn builders_refuse_what_json_would() {
    let refusal =
        |aggregation| SearchRequest::default().aggregation("a", aggregation).unwrap_err().to_string();
    assert!(refusal(Aggregation::terms("genre").option("sise", 3)).contains(r#"unknown key "sise""#));
    assert!(refusal(Aggregation::filter(Query::all()).size(3)).contains(r#"unknown key "size""#));
    assert!(refusal(Aggregation::sum("year").with("b", Aggregation::global())).contains("cannot be nested"));
    assert!(
        refusal(Aggregation::global().with("b", Aggregation::min("x")).with("b", Aggregation::max("x")))
            .contains("two")
    );
    assert!(Definition::builder().field("v", FieldMapping::keyword().analyzer("english")).build().is_err());

    let dir = tempfile::tempdir().unwrap();
    let too_deep = library(&dir).search(&SearchRequest::default().from(10_000)).unwrap_err();
    assert_eq!(too_deep.limit_name(), Some("max_result_window"));
}
