//! The parts of the query language that random requests do not reach, by example.

use serde_json::{Value, json};
use shardwell::{ErrorKind, Query, SearchRequest, SortOrder};

use crate::naive::random::Random;
use crate::naive::{Fixture, Pair, ids, reply};

fn furniture() -> Fixture {
    let fields = json!({"name": {"type": "text"}, "sku": {"type": "keyword"}, "price": {"type": "float"}, "added": {"type": "date"}});
    Fixture::with(
        fields,
        &[
            json!({"name": "Oak table", "sku": "T-100", "price": 250, "added": "2021-03-31T23:30:00Z", "size": {"cm": 90}}),
            json!({"name": "Oak side chair", "sku": "C-7", "price": 0.7, "added": "2021-04-01"}),
            json!({"name": "Ash side table", "sku": "T-25", "price": 99.5, "added": "2999-01-01"}),
            json!({"name": "Lamp", "sku": "Desk lamp"}),
        ],
    )
}

#[test]
fn query_strings_follow_lucenes_syntax() {
    let fixture = furniture();
    for (text, expected) in [
        ("oak lamp", "0 1 3"),
        ("oak AND table", "0"),
        ("oak AND table OR lamp", "0"),
        ("(oak && table) || lamp", "0 3"),
        ("side NOT ash", "1"),
        ("-oak", "2 3"),
        ("name:(+side -oak)", "2"),
        ("\"oak chair\"~1", "1"),
        ("TAB* l?mp", "0 2 3"),
        ("chiar~", "1"),
        ("sku:/T-[0-9]{2}/", "2"),
        ("sku:Desk\\ lamp", "3"),
        ("price:[0.7 TO 250}", "1 2"),
        ("price:>=99.5", "0 2"),
        ("250", "0"),
        ("added:2021-03-31", "0"),
        ("size.\\*:90", "0"),
        ("_exists_:size", "0"),
        ("_id:2", "2"),
        ("price:*", "0 1 2"),
        ("*", "0 1 2 3"),
        ("", ""),
    ] {
        assert_eq!(fixture.find(json!({"query_string": {"query": text}})), expected, "{text}");
    }
}

#[test]
fn simple_query_strings_forgive_any_syntax() {
    let fixture = furniture();
    for (text, expected) in [
        ("oak +table", "0"),
        ("side + -oak", "2"),
        ("lamp | (ash + tab*)", "2 3"),
        ("chiar~1", "1"),
        ("((\"lamp +", "3"),
    ] {
        assert_eq!(fixture.find(json!({"simple_query_string": {"query": text}})), expected, "{text}");
    }
}

#[test]
fn syntax_error_points_at_its_column() {
    for (text, column) in [("name:(oak AND ash", 6), ("木桌 \"oak", 4), ("oak)", 4), ("price:[1 TO", 12)] {
        let error = Query::from_json(&json!({"query_string": {"query": text}}).to_string()).unwrap_err();
        assert!(error.to_string().contains(&format!("column {column}")), "{text}: {error}");
    }
}

#[test]
fn date_ranges_take_math_formats_and_zones() {
    let fixture = furniture();
    for (bounds, expected) in [
        (json!({"lte": "2021-03-31"}), "0"),
        (json!({"gt": "2021-03-15||/M"}), "1 2"),
        (json!({"gte": "2021-03-01||+1M", "lt": "now+1d"}), "1"),
        (json!({"gte": "2021-04-01", "lte": "2021-04-01", "time_zone": "Europe/Paris"}), "0 1"),
        (json!({"lt": "01/04/2021", "format": "dd/MM/yyyy"}), "0"),
    ] {
        assert_eq!(fixture.find(json!({"range": {"added": bounds}})), expected, "{bounds}");
    }
}

#[test]
fn options_of_term_and_text_queries_take_effect() {
    let fixture = furniture();
    for (query, expected) in [
        (json!({"term": {"price": 0.7}}), "1"),
        (json!({"term": {"sku": {"value": "desk LAMP", "case_insensitive": true}}}), "3"),
        (json!({"regexp": {"sku": "T-<20-99>"}}), "2"),
        (json!({"fuzzy": {"name": {"value": "lmap", "transpositions": false}}}), ""),
        (json!({"match": {"name": {"query": "oak side table", "minimum_should_match": "-25%"}}}), ""),
        (json!({"match": {"name": {"query": "oak side chair", "minimum_should_match": "2<67%"}}}), "1"),
        (json!({"match": {"name": {"query": "!", "zero_terms_query": "all"}}}), "0 1 2 3"),
        (json!({"match": {"price": {"query": "cheap", "lenient": true}}}), ""),
        (json!({"match_bool_prefix": {"name": {"query": "side ta", "operator": "and"}}}), "2"),
        (json!({"multi_match": {"query": "C-7", "fields": ["s*"], "lenient": true}}), "1"),
        (json!({"match_bool_prefix": {"name": "ta "}}), ""),
        (json!({"match": {"absent": "oak"}}), ""),
    ] {
        assert_eq!(fixture.find(query.clone()), expected, "{query}");
    }
}

#[test]
fn repeated_word_of_a_sloppy_phrase_needs_a_place_of_its_own() {
    let sources = ["to be", "to be to", "to be or not to", "be to to"].map(|text| json!({"t": text}));
    let fixture = Fixture::with(json!({}), &sources);
    let find = |slop: u32| fixture.find(json!({"match_phrase": {"t": {"query": "to be to", "slop": slop}}}));
    assert_eq!([0, 1, 2, 50].map(find), ["1", "1", "1 2 3", "1 2 3"]);
}

#[test]
fn queries_built_in_rust_equal_their_json() {
    let fixture = furniture();
    let built = Query::bool()
        .must(Query::matching("name", "oak table").boost(2.0))
        .should(Query::phrase("name", "side table"))
        .filter(Query::range("price", 1..=250))
        .must_not(Query::term("sku", "C-7"));
    let read = json!({"bool": {
        "must": {"match": {"name": {"query": "oak table", "boost": 2}}},
        "should": {"match_phrase": {"name": "side table"}},
        "filter": {"range": {"price": {"gte": 1, "lte": 250}}},
        "must_not": {"term": {"sku": "C-7"}},
    }});
    let request = SearchRequest::new(built.build())
        .sort("price", SortOrder::Ascending)
        .sort("_score", SortOrder::Descending);
    let built = reply(&fixture.snapshot(), &request).unwrap();
    assert_eq!(ids(&built), ["2", "0"]);
    assert_eq!(built["hits"], fixture.search(json!({"query": read, "sort": ["price", "_score"]}))["hits"]);
}

#[test]
fn explanation_gives_the_score_of_its_hit() {
    let mut random = Random::new(1);
    let pair = Pair::random(&mut random, 3, 100);
    for _ in 0..200 {
        let query = random.query(2);
        for hit in
            pair.real.search(json!({"query": query, "explain": true}))["hits"]["hits"].as_array().unwrap()
        {
            let [score, explained] =
                [&hit["_score"], &hit["_explanation"]["value"]].map(|n| n.as_f64().unwrap());
            assert!((score - explained).abs() <= 1e-5 * score, "{query}: {hit}");
        }
    }
}

#[test]
fn misspelt_name_gets_a_suggestion() {
    let fixture = furniture();
    for (body, suggested) in [
        (json!({"szie": 1}), "size"),
        (json!({"query": {"mutli_match": {}}}), "multi_match"),
        (json!({"query": {"bool": {"shuold": []}}}), "should"),
        (json!({"query": {"range": {"price": {"gtee": 1}}}}), "gte"),
        (json!({"sort": "pirce"}), "price"),
        (json!({"aggs": {"a": {"trems": {"field": "sku"}}}}), "terms"),
        (json!({"aggs": {"a": {"terms": {"feild": "sku"}}}}), "field"),
    ] {
        let error = fixture.try_search(body).unwrap_err();
        assert!(error.hint().is_some_and(|hint| hint.contains(&format!("{suggested:?}"))), "{error:?}");
    }
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    let query = |query: Value| json!({"query": query});
    for (body, named) in [
        (json!({"runtime_mappings": {}}), "runtime_mappings"),
        (json!({"highlight": {"type": "semantic"}}), "semantic"),
        (json!({"aggs": {"a": {"boxplot": {}}}}), "boxplot"),
        (json!({"aggs": {"a": {"geo_bounds": {"script": "1"}}}}), "script"),
        (json!({"sort": {"_script": {"type": "number", "script": {"id": "a"}}}}), "stored scripts"),
        (query(json!({"has_child": {}})), "has_child"),
        (query(json!({"query_string": {"query": "a", "type": "cross_fields"}})), "cross_fields"),
    ] {
        let error = furniture().try_search(body).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(named), "{error:?}");
    }
}

#[test]
fn part_of_a_request_that_would_have_no_effect_is_refused() {
    let along = |pipeline: Value| {
        let inside = json!({"skus": {"terms": {"field": "sku"}}, "p": pipeline});
        json!({"aggs": {"h": {"histogram": {"field": "price", "interval": 100}, "aggs": inside}}})
    };
    let across = |path: &str| json!({"aggs": {"skus": {"terms": {"field": "sku"}}, "most": {"max_bucket": {"buckets_path": path}}}});
    let tiles = json!({"t": {"geotile_grid": {"field": "place", "format": "0"}}});
    let fixture = furniture();
    for (body, named) in [
        (json!({"query": {"terms": {"sku": ["C-7"], "boost": "high"}}}), "boost"),
        (json!({"query": {"terms": {"sku": ["C-7"], "_name": 5}}}), "_name"),
        (json!({"query": {"script": {"script": "true /* && false"}}}), "/* && false"),
        (json!({"_source": {"excludes": "sku", "exclude": "price"}}), "not both"),
        (json!({"highlight": {"max_analyzer_offset": 5, "max_analyzed_offset": 9}}), "not both"),
        (
            json!({"query": {"match_all": {}}, "rank": {"rrf": {"rank_window_size": 20, "window_size": 30}}}),
            "not both",
        ),
        (json!({"aggs": {"c": {"composite": {"sources": [tiles]}}}}), "format"),
        (along(json!({"cumulative_sum": {"buckets_path": "skus['C-7']é"}})), "é"),
        (along(json!({"derivative": {"buckets_path": "_count", "unit": "0s"}})), "1ms"),
        (across("skus[_count]>price"), "price"),
    ] {
        let error = fixture.try_search(body).unwrap_err();
        assert!(error.to_string().contains(named), "{error:?}");
    }
}
