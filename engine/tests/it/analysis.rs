//! Analyzers, through `analyze` and through searches.

use serde_json::{Value, json};
use shardwell::{AnalyzeRequest, AnalyzedToken, Definition, Result};

use crate::naive::Fixture;

pub fn analyze(body: &Value) -> Result<Vec<AnalyzedToken>> {
    Definition::default().analyze(&AnalyzeRequest::from_json(&body.to_string())?)
}

fn terms(body: Value) -> String {
    analyze(&body).unwrap().iter().map(AnalyzedToken::token).collect::<Vec<_>>().join("|")
}

#[test]
fn built_in_analyzers_cut_as_documented() {
    let english = "The Whale's 2 Journeys";
    for (analyzer, text, expected) in [
        ("standard", english, "the|whale's|2|journeys"),
        ("english", english, "whale|2|journei"),
        ("simple", english, "the|whale|s|journeys"),
        ("stop", english, "whale|s|journeys"),
        ("whitespace", english, "The|Whale's|2|Journeys"),
        ("keyword", english, english),
        ("cjk", english, "whale's|2|journeys"),
        ("chinese", english, "the|whale's|2|journeys"),
        ("standard", "平凡的世界", "平|凡|的|世|界"),
        ("cjk", "平凡的世界", "平凡|凡的|的世|世界"),
        ("chinese", "平凡的世界", "平凡|的|世界"),
        ("standard", "3.14 a_b x-ray U.S.A. ½ İ 👍🏽 ภาษาไทย", "3.14|a_b|x|ray|u.s.a|i|👍🏽|ภาษาไทย"),
        ("english", "possibly analogies hopping is", "possibl|analog|hop"),
    ] {
        assert_eq!(terms(json!({"analyzer": analyzer, "text": text})), expected, "{analyzer}");
    }
}

#[test]
fn tokenizers_and_filters_combine() {
    for (tokenizer, filter, text, expected) in [
        (json!("whitespace"), json!(["asciifolding", "lowercase"]), "Émile Straße", "emile|strasse"),
        (json!("standard"), json!({"type": "stop", "stopwords": ["oak"]}), "the oak", "the"),
        (json!("standard"), json!({"type": "edge_ngram", "min_gram": 2, "max_gram": 3}), "a birch", "bi|bir"),
        (json!({"type": "ngram", "min_gram": 2, "max_gram": 3}), json!([]), "elms", "el|elm|lm|lms|ms"),
        (json!("keyword"), json!("cjk_width"), "Ａｶ", "Aカ"),
    ] {
        assert_eq!(terms(json!({"tokenizer": tokenizer, "filter": filter, "text": text})), expected);
    }
}

#[test]
fn offsets_count_utf16_units_and_stop_words_keep_their_positions() {
    let tokens = analyze(&json!({"analyzer": "english", "text": "😀 the café"})).unwrap();
    let places: Vec<_> =
        tokens.iter().map(|token| (token.position(), token.start_offset(), token.end_offset())).collect();
    assert_eq!(places, [(0, 0, 2), (2, 7, 11)]);
}

#[test]
fn long_word_is_cut_at_255_units() {
    assert_eq!(terms(json!({"text": "a".repeat(256)})), "a".repeat(255) + "|a");
}

#[test]
fn unknown_and_unsupported_parts_are_refused_by_name() {
    for (body, named) in [
        (json!({"analyzer": "englsh", "text": "a"}), "english"),
        (json!({"tokenizer": "nori_tokenizer", "text": "a"}), "nori_tokenizer"),
        (json!({"tokenizer": "standard", "filter": ["hunspell"], "text": "a"}), "hunspell"),
        (json!({"tokenizer": "standard", "char_filter": ["stconvert"], "text": "a"}), "stconvert"),
        (json!({"tokenizer": {"type": "ngram", "max_gram": 9}, "text": "a"}), "max_ngram_diff"),
    ] {
        let error = analyze(&body).unwrap_err();
        assert!(format!("{error:?}").contains(named), "{error:?}");
    }
}

#[test]
fn search_analyzer_applies_to_queries_only() {
    let fixture = Fixture::new(json!({
        "settings": {"analysis": {
            "filter": {"starts": {"type": "edge_ngram", "min_gram": 2, "max_gram": 15}},
            "analyzer": {
                "folded": {"tokenizer": "standard", "filter": ["lowercase", "asciifolding"]},
                "typeahead": {"tokenizer": "standard", "filter": ["lowercase", "asciifolding", "starts"]},
            },
        }},
        "mappings": {"properties": {"title": {"type": "text", "analyzer": "typeahead", "search_analyzer": "folded"}}},
    }));
    fixture.add(&[json!({"title": "Émile Zola"}), json!({"title": "Emma"})]).unwrap();
    assert_eq!(fixture.find(json!({"match": {"title": "EM"}})), "0 1");
    assert_eq!(fixture.find(json!({"match": {"title": "émi"}})), "0");
    assert_eq!(fixture.find(json!({"match_phrase": {"title": "em zo"}})), "0");
    assert_eq!(fixture.find(json!({"match": {"title": {"query": "émi", "analyzer": "typeahead"}}})), "0 1");
}

#[test]
fn phrase_keeps_the_gap_of_a_stop_word_and_does_not_span_values() {
    let sources =
        [json!("king of spain"), json!("king spain"), json!(["king", "of spain"])].map(|t| json!({"t": t}));
    let fixture = Fixture::with(json!({"t": {"type": "text", "analyzer": "english"}}), &sources);
    assert_eq!(fixture.find(json!({"match_phrase": {"t": "kings in Spain"}})), "0");
    assert_eq!(fixture.find(json!({"match_phrase": {"t": {"query": "king spain", "slop": 100}}})), "0 1");
    assert_eq!(fixture.find(json!({"match_phrase": {"t": {"query": "king spain", "slop": 101}}})), "0 1 2");
}

#[test]
fn match_of_a_pattern_never_reaches_back_into_the_one_before() {
    let pattern = r"(?<=\Ka)";
    let replace = json!({"type": "pattern_replace", "pattern": pattern, "replacement": "b"});
    assert_eq!(terms(json!({"text": "aa", "tokenizer": "keyword", "char_filter": [replace]})), "bbab");
    assert_eq!(terms(json!({"text": "aa", "tokenizer": "keyword", "filter": [replace]})), "bbab");
    assert_eq!(terms(json!({"text": "aa", "tokenizer": {"type": "pattern", "pattern": pattern}})), "a");
}

#[test]
fn flag_in_a_pattern_holds_to_the_end_of_its_group() {
    for (pattern, text, expected) in [
        ("(?s:a.)b.", "a\nb\n a\nbc", "a\nbc"),
        ("((?s)a.)b.", "a\nb\n a\nbc", "a\nbc"),
        ("(?s)a.(?-s)b.", "a\nb\n a\nbc", "a\nbc"),
        ("(?s)(a).", "a\n", "a\n"),
        (r"(?U:\w)\w", "éé éa", "éa"),
        (r"(?U)\w(?-U)\w", "éé éa", "éa"),
        ("(?iu)a(?-i)b", "AB Ab", "Ab"),
    ] {
        let tokenizer = json!({"type": "pattern", "pattern": pattern, "group": 0});
        assert_eq!(terms(json!({"text": text, "tokenizer": tokenizer})), expected, "{pattern}");
    }
}

#[test]
fn explanation_ends_in_the_tokens_of_the_analyzer() {
    let analyzers = json!({
        "listed": {"tokenizer": "standard", "filter": "lowercase, stop", "position_increment_gap": 7},
        "typed": {"type": "standard", "tokenizer": "keyword"},
    });
    let definition =
        Definition::from_value(&json!({"settings": {"analysis": {"analyzer": analyzers}}})).unwrap();
    for name in ["listed", "typed"] {
        let request =
            AnalyzeRequest::from_value(&json!({"analyzer": name, "text": ["The Oak", "Ash"]})).unwrap();
        let detail = definition.explain_analysis(&request).unwrap();
        let last_step = detail.filters.unwrap_or_default().pop().or(detail.analyzer).unwrap();
        let explained =
            last_step.tokens.unwrap().into_iter().map(|token| json!([token["token"], token["position"]]));
        let tokens = definition.analyze(&request).unwrap();
        assert!(explained.eq(tokens.iter().map(|token| json!([token.token(), token.position()]))), "{name}");
    }
}
