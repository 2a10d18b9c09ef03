//! Synonyms, and searches through the token graphs that they make.

use serde_json::{Value, json};
use shardwell::Definition;

use crate::chains::placed;
use crate::naive::Fixture;

fn city_guide() -> Fixture {
    let fixture = Fixture::new(json!({
        "settings": {"number_of_shards": 2, "analysis": {
            "filter": {"same": {"type": "synonym_graph", "synonyms": ["NYC, New York", "pie => pizza"]}},
            "analyzer": {"searching": {"tokenizer": "standard", "filter": ["lowercase", "same"]}},
        }},
        "mappings": {"properties": {"t": {"type": "text", "analyzer": "standard", "search_analyzer": "searching"}}},
    }));
    let texts = ["nyc pizza", "new york pizza", "york has new pizza", "pizza in nyc", "new pie"];
    fixture.add(&texts.map(|text| json!({"t": text}))).unwrap();
    fixture
}

#[test]
fn rules_become_stacked_tokens_or_paths() {
    let rules = json!(["nyc, new york", "a, b => c"]);
    let wordnet = json!(["s(1,1,'oak',n,1,0).", "s(1,2,'quercus',n,1,0).", "s(2,1,'elm',n,1,0)."]);
    let graph = json!({"type": "synonym_graph", "synonyms": rules});
    for (filter, text, expected) in [
        (json!({"type": "synonym", "synonyms": rules}), "nyc b x", "nyc:0|new:0|york:1|c:1|x:2"),
        (json!({"type": "synonym", "synonyms": rules, "expand": false}), "new york x", "nyc:0|x:1"),
        (
            json!({"type": "synonym", "synonyms": wordnet, "format": "wordnet"}),
            "oak elm",
            "oak:0|quercus:0|elm:1",
        ),
        (graph.clone(), "nyc b", "new:0|nyc:0+2|york:1|c:2"),
        (json!([{"type": "synonym_graph", "synonyms": ["a b, c d"]}]), "a b", "c:0|a:0+2|d:1+2|b:2"),
        (
            json!([{"type": "synonym_graph", "synonyms": ["a b, c d"]}, "flatten_graph"]),
            "a b",
            "c:0|a:0|d:1|b:1",
        ),
    ] {
        assert_eq!(placed(json!("standard"), filter, text), expected);
    }
}

#[test]
fn queries_follow_each_path() {
    let fixture = city_guide();
    let loose = json!({"query": "nyc", "auto_generate_synonyms_phrase_query": false});
    for (query, expected) in [
        (json!({"match": {"t": "nyc"}}), "0 1 3"),
        (json!({"match": {"t": loose}}), "0 1 2 3"),
        (json!({"match": {"t": {"query": "New York pie", "operator": "and"}}}), "0 1 3"),
        (json!({"match": {"t": {"query": "new york pie", "minimum_should_match": 2}}}), "0 1 3"),
        (json!({"match_phrase": {"t": "nyc pie"}}), "0 1"),
        (json!({"match_phrase": {"t": {"query": "new york pie", "slop": 3}}}), "0 1 2 3"),
        (json!({"match_phrase_prefix": {"t": "new york pizz"}}), "0 1"),
        (json!({"query_string": {"query": "\"in new york\""}}), "3"),
        (json!({"simple_query_string": {"query": "nyc", "fields": ["t"]}}), "0 1 3"),
    ] {
        assert_eq!(fixture.find(query.clone()), expected, "{query}");
    }
}

#[test]
fn paths_of_a_phrase_share_one_weight_and_are_highlighted() {
    let fixture = city_guide();
    let best = |query: Value| {
        fixture.search(json!({"query": query, "highlight": {"fields": {"t": {}}}}))["hits"]["hits"].clone()
    };
    let hits = best(json!({"match_phrase": {"t": "nyc pizza"}}));
    assert_eq!(hits[1]["highlight"]["t"][0], "<em>new</em> <em>york</em> <em>pizza</em>");

    // BM25 of one match in a text of two words, with the idf of nyc, new, york and pizza.
    let idf: f64 =
        [2.0, 3.0, 2.0, 4.0].map(|docs: f64| (1.0 + (5.0 - docs + 0.5) / (docs + 0.5)).ln()).iter().sum();
    let expected = idf / (1.0 + 1.2 * (0.25 + 0.75 * 2.0 / 2.8));
    assert!((hits[0]["_score"].as_f64().unwrap() - expected).abs() < 1e-5, "{hits}");
}

#[test]
fn phrase_with_too_many_paths_is_refused() {
    let error =
        city_guide().try_search(json!({"query": {"match_phrase": {"t": "nyc ".repeat(40)}}})).unwrap_err();
    assert_eq!(error.limit_name(), Some("max_clause_count"));
}

#[test]
fn rule_that_analysis_removes_is_refused_unless_lenient() {
    let definition = |lenient: bool| {
        Definition::from_value(&json!({"settings": {"analysis": {
            "filter": {"same": {"type": "synonym", "synonyms": ["the, oak, elm"], "lenient": lenient}},
            "analyzer": {"default": {"tokenizer": "standard", "filter": ["stop", "same"]}},
        }}}))
    };
    assert!(definition(false).unwrap_err().to_string().contains("\"the\""));
    let tokens = definition(true).unwrap().analyze(&shardwell::AnalyzeRequest::new("oak")).unwrap();
    assert_eq!(tokens.iter().map(|token| token.token()).collect::<Vec<_>>(), ["oak", "elm"]);
}
