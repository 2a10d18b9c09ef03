//! Language analyzers, stemmers and Unicode normalization, through `analyze`.

use serde_json::{Value, json};
use shardwell::{AnalyzeRequest, AnalyzedToken, Definition, Result};

use crate::naive::Fixture;

fn analyze_in(definition: &Definition, body: &Value) -> Result<Vec<AnalyzedToken>> {
    definition.analyze(&AnalyzeRequest::from_json(&body.to_string())?)
}

fn joined(tokens: &[AnalyzedToken]) -> String {
    tokens.iter().map(AnalyzedToken::token).collect::<Vec<_>>().join("|")
}

fn terms(body: Value) -> String {
    joined(&analyze_in(&Definition::default(), &body).unwrap())
}

fn filtered(filter: Value, text: &str) -> String {
    terms(json!({"tokenizer": "whitespace", "filter": filter, "text": text}))
}

fn with_analysis(analysis: Value) -> Result<Definition> {
    Definition::from_json(&json!({"settings": {"analysis": analysis}}).to_string())
}

/// Each recorded request without its text, and its words with their terms.
fn recorded() -> impl Iterator<Item = (Value, Vec<(&'static str, &'static str)>)> {
    include_str!("languages.txt").lines().filter(|line| !line.starts_with('#')).map(|line| {
        let (request, pairs) = line.split_once(' ').unwrap();
        let mut request: Value = serde_json::from_str(request).unwrap();
        if request.get("filter").is_some() {
            request["tokenizer"] = "whitespace".into();
        }
        (request, pairs.split(' ').map(|pair| pair.split_once('>').unwrap()).collect())
    })
}

#[test]
fn words_get_the_terms_that_opensearch_gives() {
    assert!(recorded().count() > 100);
    for (mut request, pairs) in recorded() {
        for (word, term) in pairs {
            request["text"] = word.into();
            assert_eq!(terms(request.clone()), term, "{request}");
        }
    }
}

#[test]
fn scraps_of_words_in_any_script_keep_their_tokens() {
    let mut random = fastrand::Rng::with_seed(5);
    for (mut request, pairs) in recorded().filter(|(request, _)| request.get("filter").is_some()) {
        let mut scrap = || {
            let letters: Vec<char> = random.choice(&pairs).unwrap().0.chars().collect();
            let start = random.choice(["", "", "'", "y", "é", "ß", "İ", "ж", "्", "𐐀", "H"]).unwrap();
            start.chars().chain(letters[random.usize(..letters.len())..].iter().copied()).collect::<String>()
        };
        request["text"] = (0..300).map(|_| scrap()).collect::<Vec<_>>().join(" ").into();
        assert_eq!(analyze_in(&Definition::default(), &request).unwrap().len(), 300, "{request}");
    }
}

#[test]
fn language_analyzers_take_stop_words_and_words_to_leave_unstemmed() {
    for (analyzer, text, expected) in [
        (json!({"type": "french"}), "L'été des chevaux", "été|cheval"),
        (json!({"type": "french", "stopwords": "_none_"}), "les chevaux", "les|cheval"),
        (json!({"type": "french", "stem_exclusion": ["chevaux"]}), "Chevaux journaux", "chevaux|journal"),
        (json!({"type": "german", "stopwords": ["_english_", "bäume"]}), "the Bäume und Häuser", "und|haus"),
        (json!({"type": "dutch"}), "kind kinderen fiets", "kinder|kinder|fiets"),
        (json!({"type": "irish"}), "d'fhear nAthair", "fear|athair"),
        (json!({"type": "persian"}), "می\u{200C}خورد", "خورد"),
        (json!({"type": "serbian"}), "и градови", "gradov"),
        (json!({"type": "turkish"}), "IRMAK İzmir'de", "ırmak|izmir"),
        (json!({"type": "standard", "stopwords": "_spanish_"}), "los niños", "niños"),
        (json!({"type": "snowball"}), "The whale's journeys", "whale|journey"),
        (json!({"type": "snowball", "language": "German"}), "die Häuser", "haus"),
    ] {
        let definition = with_analysis(json!({"analyzer": {"mine": analyzer}})).unwrap();
        let tokens = analyze_in(&definition, &json!({"analyzer": "mine", "text": text})).unwrap();
        assert_eq!(joined(&tokens), expected, "{analyzer}");
    }
}

#[test]
fn a_search_finds_other_forms_of_a_word() {
    let sources = ["Die Häuser an den Straßen", "Ein Haus, eine Strasse", "Bäume"].map(|t| json!({"t": t}));
    let fixture = Fixture::with(json!({"t": {"type": "text", "analyzer": "german"}}), &sources);
    assert_eq!(fixture.find(json!({"match": {"t": "Hauses"}})), "0 1");
    assert_eq!(fixture.find(json!({"match_phrase": {"t": "Haus in der Straße"}})), "0");
    assert_eq!(fixture.find(json!({"query_string": {"query": "t:BÄU*"}})), "2");
}

#[test]
fn elision_removes_only_its_articles() {
    let text = "l'eau L’eau dell'isola";
    assert_eq!(filtered(json!("elision"), text), "eau|eau|dell'isola");
    assert_eq!(filtered(json!({"type": "elision", "articles": ["l", "dell"]}), text), "eau|L’eau|isola");
    let any_case = json!({"type": "elision", "articles": ["l"], "articles_case": true});
    assert_eq!(filtered(any_case, text), "eau|eau|dell'isola");
}

#[test]
fn icu_filters_normalize_and_fold() {
    let text = "Ｓtraße ﬁance\u{301} Ångström so\u{AD}ft ٣";
    for (filter, expected) in [
        (json!("icu_normalizer"), "strasse|fiancé|ångström|soft|٣"),
        (json!({"type": "icu_normalizer", "name": "nfc"}), "Ｓtraße|ﬁancé|Ångström|so\u{AD}ft|٣"),
        (json!({"type": "icu_normalizer", "name": "nfkc"}), "Straße|fiancé|Ångström|so\u{AD}ft|٣"),
        (json!("icu_folding"), "strasse|fiance|angstrom|soft|3"),
        (json!({"type": "icu_folding", "unicode_set_filter": "[^åäöÅÄÖ]"}), "strasse|fiance|Ångström|soft|3"),
    ] {
        assert_eq!(filtered(filter, text), expected);
    }
    assert_eq!(filtered(json!("icu_folding"), "Łódź Ἀθῆναι Ёж 한국 æ—ø"), "lodz|αθηναι|еж|한국|ae-o");
}

#[test]
fn normalized_characters_keep_their_offsets() {
    let tokens = |char_filter: Value, text: &str| {
        let body = json!({"char_filter": [char_filter], "tokenizer": "whitespace", "text": text});
        let tokens = analyze_in(&Definition::default(), &body).unwrap();
        let shown = tokens.iter().map(|t| format!("{}:{}-{}", t.token(), t.start_offset(), t.end_offset()));
        shown.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        tokens(json!("icu_normalizer"), "ﬁn Cafe\u{301} ㌀ x"),
        "fin:0-2 café:3-8 アパート:9-10 x:11-12"
    );
    let decomposing = json!({"type": "icu_normalizer", "name": "nfc", "mode": "decompose"});
    assert_eq!(tokens(decomposing, "Été là"), "E\u{301}te\u{301}:0-3 la\u{300}:4-6");
}

#[test]
fn stemmers_leave_keywords_alone() {
    let marker = json!({"type": "keyword_marker", "keywords": ["chevaux"]});
    let stemmer = json!({"type": "stemmer", "language": "lightFrench"});
    assert_eq!(filtered(json!([marker, stemmer]), "chevaux journaux"), "chevaux|journal");
}

#[test]
fn a_normalizer_may_respell_but_not_stem() {
    let normalizer = |filters| with_analysis(json!({"normalizer": {"plain": {"filter": filters}}}));
    let definition = normalizer(json!(["elision", "icu_folding", "german_normalization"])).unwrap();
    let tokens = analyze_in(&definition, &json!({"normalizer": "plain", "text": "L'Été Mueller"})).unwrap();
    assert_eq!(joined(&tokens), "ete muller");
    assert!(normalizer(json!(["kstem"])).unwrap_err().to_string().contains("kstem"));
}

#[test]
fn a_term_longer_than_any_word_is_not_stemmed() {
    let long = "que".repeat(400) + "s";
    let french = json!({"type": "stemmer", "language": "french"});
    assert_eq!(terms(json!({"tokenizer": "keyword", "filter": [french], "text": long})), long);
}

#[test]
fn missing_languages_are_refused_by_name() {
    for (analysis, name) in [
        (json!({"analyzer": {"mine": {"type": "thai"}}}), "thai"),
        (json!({"analyzer": {"mine": {"type": "snowball", "language": "Kp"}}}), "Kp"),
        (json!({"filter": {"mine": {"type": "stemmer", "language": "lovins"}}}), "lovins"),
        (json!({"filter": {"mine": {"type": "lowercase", "language": "french"}}}), "french"),
        (json!({"filter": {"mine": {"type": "stop", "stopwords": "_klingon_"}}}), "_klingon_"),
        (
            json!({"filter": {"mine": {"type": "icu_folding", "unicode_set_filter": "[:Latin:]"}}}),
            "[:Latin:]",
        ),
    ] {
        let error = with_analysis(analysis).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}
