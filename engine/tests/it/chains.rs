//! Character filters, tokenizers and token filters.

use serde_json::{Value, json};
use shardwell::{AnalyzeRequest, AnalyzedToken, Definition, ErrorKind, WordLists};

use crate::analysis::analyze;
use crate::naive::Fixture;

/// Each term with its position, and its length if that is not 1.
pub fn placed(tokenizer: Value, filter: Value, text: &str) -> String {
    let tokens = analyze(&json!({"tokenizer": tokenizer, "filter": filter, "text": text})).unwrap();
    let show = |token: &AnalyzedToken| match token.position_length() {
        1 => format!("{}:{}", token.token(), token.position()),
        length => format!("{}:{}+{length}", token.token(), token.position()),
    };
    tokens.iter().map(show).collect::<Vec<_>>().join("|")
}

#[test]
fn character_filters_keep_the_offsets_of_the_original() {
    let digits = json!({"type": "pattern_replace", "pattern": "(\\d)-(?=\\d)", "replacement": "$1"});
    for (filter, text, expected) in [
        (json!("html_strip"), "<p>caf&eacute; <b>au</b></p>lait<!-- x -->", "café 3-14|au 18-24|lait 28-42"),
        (json!("html_strip"), "a<script>b<i></script>c < d<br>e", "a 0-1|c 22-23|< 24-25|d 26-27|e 31-32"),
        (
            json!({"type": "mapping", "mappings": ["ß => ss", "& => and", "&& =>"]}),
            "ß & &&x",
            "ss 0-1|and 2-3|x 6-7",
        ),
        (digits, "1-2-3 x", "123 0-5|x 6-7"),
    ] {
        let tokens =
            analyze(&json!({"char_filter": [filter], "tokenizer": "whitespace", "text": text})).unwrap();
        let show = |token: &AnalyzedToken| {
            format!("{} {}-{}", token.token(), token.start_offset(), token.end_offset())
        };
        assert_eq!(tokens.iter().map(show).collect::<Vec<_>>().join("|"), expected);
    }
}

#[test]
fn tokenizers_cut_structured_text() {
    for (tokenizer, text, expected) in [
        (json!("path_hierarchy"), "/a/b", "/a:0|/a/b:1"),
        (json!({"type": "path_hierarchy", "delimiter": ".", "reverse": true}), "a.b.c", "a.b.c:0|b.c:1|c:2"),
        (json!("pattern"), "naïve x_1", "na:0|ve:1|x_1:2"),
        (json!({"type": "pattern", "pattern": "(?<=\\p{Ll})(?=\\p{Lu})"}), "oakTree", "oak:0|Tree:1"),
        (json!({"type": "pattern", "pattern": "'([^']*)'", "group": 1}), "a 'b c' ''", "b c:0"),
        (json!({"type": "simple_pattern", "pattern": "[0-9]{2}|[0-9]{3}"}), "1 234", "234:0"),
        (json!({"type": "simple_pattern_split", "pattern": "_"}), "_a__b", "a:0|b:1"),
        (json!({"type": "char_group", "tokenize_on_chars": ["digit", "-"]}), "a b-c1d", "a b:0|c:1|d:2"),
        (
            json!("uax_url_email"),
            "jo@example.org, example.org/a?b x-y",
            "jo@example.org:0|example.org/a?b:1|x:2|y:3",
        ),
        (json!("uax_url_email"), "mailto:jo@example.org", "mailto:0|jo@example.org:1"),
        (json!("classic"), "U.S.A. AT&T R2-D2 x-ray", "U.S.A.:0|AT&T:1|R2-D2:2|x:3|ray:4"),
    ] {
        assert_eq!(placed(tokenizer, json!([]), text), expected);
    }
}

#[test]
fn filters_place_their_tokens() {
    let joining = |kind| json!({"type": kind, "catenate_words": true, "preserve_original": true});
    for (filter, text, expected) in [
        (json!("word_delimiter"), "PowerShot500 -- Jo's", "Power:0|Shot:1|500:2|Jo:3"),
        (joining("word_delimiter"), "wi-fi x", "wi-fi:0|wi:0|wifi:0|fi:1|x:2"),
        (joining("word_delimiter_graph"), "wi-fi x", "wi-fi:0+2|wifi:0+2|wi:0|fi:1|x:2"),
        (json!(["stop", "shingle"]), "oak of elm", "oak:0|oak _:0+2|_ elm:1+2|elm:2"),
        (json!({"type": "common_grams", "common_words": ["of"]}), "x of y", "x:0|x_of:0+2|of:1|of_y:1+2|y:2"),
        (json!(["keyword_repeat", "porter_stem", "remove_duplicates"]), "oaks elm", "oaks:0|oak:0|elm:1"),
        (
            json!([{"type": "keyword_marker", "keywords_pattern": "o.*"}, "porter_stem"]),
            "oaks logs",
            "oaks:0|log:1",
        ),
        (json!([{"type": "stemmer_override", "rules": ["mice => mouse"]}, "porter_stem"]), "mice", "mouse:0"),
        (
            json!({"type": "multiplexer", "filters": ["lowercase", "lowercase, reverse"]}),
            "Ab c",
            "Ab:0|ab:0|ba:0|c:1",
        ),
        (json!({"type": "pattern_capture", "patterns": ["(\\d+)", "([a-z]+)"]}), "a1 b", "a1:0|a:0|1:0|b:1"),
        (
            json!({"type": "pattern_replace", "pattern": "(a)", "replacement": "$1$1", "all": false}),
            "aba",
            "aaba:0",
        ),
        (json!({"type": "dictionary_decompounder", "word_list": ["boot"]}), "hausboot", "hausboot:0|boot:0"),
        (
            json!([{"type": "length", "min": 2}, {"type": "truncate", "length": 2}, "unique"]),
            "a bcd bce fg",
            "bc:1|fg:2",
        ),
        (json!([{"type": "keep", "keep_words": ["b", "c"]}, "limit", "uppercase"]), "a b c", "B:1"),
        (json!({"type": "stop", "remove_trailing": false}), "the oak the", "oak:1|the:2"),
        (json!(["delimited_payload", "fingerprint"]), "b|1 a|2 b", "a b:0"),
    ] {
        assert_eq!(placed(json!("whitespace"), filter, text), expected);
    }
    assert_eq!(placed(json!("standard"), json!({"type": "keep_types", "types": ["<NUM>"]}), "a 1"), "1:1");
}

#[test]
fn any_chain_gives_ordered_tokens_within_the_text() {
    let char_filters = [
        json!("html_strip"),
        json!({"type": "mapping", "mappings": ["é => xyz", "- =>", "a => 木"]}),
        json!({"type": "pattern_replace", "pattern": "b*", "replacement": "é "}),
    ];
    let tokenizers =
        ["standard", "whitespace", "keyword", "classic", "uax_url_email", "path_hierarchy", "pattern"];
    let rules = ["a b, c", "b => a a a", "c c c, b"];
    let filters = [
        json!({"type": "synonym", "synonyms": rules, "lenient": true}),
        json!({"type": "synonym_graph", "synonyms": rules, "lenient": true}),
        json!({"type": "word_delimiter", "catenate_all": true, "catenate_words": true}),
        json!({"type": "word_delimiter_graph", "catenate_numbers": true, "preserve_original": true}),
        json!({"type": "multiplexer", "filters": ["word_delimiter_graph", "stop, shingle"]}),
        json!({"type": "common_grams", "common_words": ["b"], "query_mode": true}),
    ];
    let plain = [
        "flatten_graph",
        "shingle",
        "stop",
        "unique",
        "cjk_bigram",
        "fingerprint",
        "keyword_repeat",
        "limit",
    ];
    let filters: Vec<_> = filters.into_iter().chain(plain.map(Value::from)).collect();
    let pieces = [
        "a ", "b ", "c ", "a", "B", "1", "-", "'s", "é", "木", "😀", "/", "<b>", "<p x='", "&amp;", ".", "@",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut analysed = 0;
    for _ in 0..400 {
        let mut some = |all: &[Value], most| {
            (0..random.usize(..=most)).filter_map(|_| random.choice(all).cloned()).collect::<Value>()
        };
        let (char_filter, filter) = (some(&char_filters, 2), some(&filters, 3));
        let text: String = (0..random.usize(..16)).filter_map(|_| random.choice(pieces)).collect();
        let body = json!({"char_filter": char_filter, "tokenizer": random.choice(tokenizers), "filter": filter, "text": text});
        let Ok(tokens) = analyze(&body) else { continue };
        let fits = |token: &AnalyzedToken| {
            token.start_offset() <= token.end_offset() && token.end_offset() <= text.encode_utf16().count()
        };
        assert!(tokens.is_sorted_by_key(AnalyzedToken::position) && tokens.iter().all(fits), "{body}");
        analysed += 1;
    }
    assert!(analysed > 300, "{analysed}");
}

#[test]
fn highlights_and_normalizers_follow_character_filters() {
    let fixture = Fixture::new(json!({
        "settings": {"analysis": {
            "char_filter": {"no_dashes": {"type": "mapping", "mappings": ["- =>"]}},
            "analyzer": {"page": {"char_filter": "html_strip", "tokenizer": "standard"}},
            "normalizer": {"code": {"char_filter": "no_dashes", "filter": ["trim", "uppercase"]}},
        }},
        "mappings": {"properties": {
            "page": {"type": "text", "analyzer": "page"},
            "code": {"type": "keyword", "normalizer": "code"},
        }},
    }));
    fixture.add(&[json!({"page": "<p>Un caf&eacute; noir</p>", "code": " ab-1"})]).unwrap();
    assert_eq!(fixture.find(json!({"term": {"code": "A-B1"}})), "0");
    assert_eq!(fixture.find(json!({"match": {"page": "p"}})), "");
    let reply =
        fixture.search(json!({"query": {"match": {"page": "café"}}, "highlight": {"fields": {"page": {}}}}));
    assert_eq!(reply["hits"]["hits"][0]["highlight"]["page"][0], "<p>Un <em>caf&eacute;</em> noir</p>");
}

#[test]
fn value_that_analysis_would_blow_up_rejects_its_document() {
    let fixture = Fixture::new(json!({
        "settings": {"analysis": {"analyzer": {"default": {"tokenizer": "path_hierarchy"}}}},
        "mappings": {"properties": {"folder": {"type": "text"}}},
    }));
    let error = fixture.add(&[json!({"folder": "/a".repeat(20_000)})]).unwrap_err();
    assert!(error.to_string().contains("folder") && error.to_string().contains("limit"), "{error}");
    fixture.add(&[json!({"folder": "/a".repeat(1_000)})]).unwrap();
    assert_eq!(
        fixture.find(json!({"term": {"folder": "/a/a"}})).split(' ').filter(|id| !id.is_empty()).count(),
        1
    );
}

#[test]
fn wrong_parameters_are_refused_by_name() {
    for (filter, named) in [
        (json!({"type": "pattern_replace", "pattern": "("}), "\"(\""),
        (json!({"type": "pattern_replace", "pattern": "a", "replacement": "$1"}), "$1"),
        (json!({"type": "pattern_replace", "pattern": "a", "flags": "CANON_EQ"}), "CANON_EQ"),
        (json!({"type": "shingle", "max_shingle_size": 99}), "max_shingle_size"),
        (json!({"type": "shingle", "max_shingle_size": 5}), "max_shingle_diff"),
        (json!({"type": "word_delimiter", "type_table": ["a => VOWEL"]}), "VOWEL"),
        (json!({"type": "stop", "stopwords_path": "words.txt"}), "stopwords_path"),
    ] {
        let error = analyze(&json!({"tokenizer": "standard", "filter": filter, "text": "a"})).unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
    }
}

#[test]
fn token_chars_of_a_filter_changes_nothing() {
    let grams = json!({"type": "edge_ngram", "min_gram": 2, "token_chars": ["digit"]});
    assert_eq!(placed(json!("standard"), grams, "oak"), "oa:0");
}

#[test]
fn word_lists_are_copied_from_their_folder_and_from_nowhere_else() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("lists");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("stop.txt"), "# Trees\noak\r\n\n elm \n").unwrap();
    std::fs::write(root.path().join("outside.txt"), "ash\n").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(root.path().join("outside.txt"), folder.join("link.txt")).unwrap();
    let copied = |path: &str| {
        let settings = json!({"index.analysis.analyzer.default.type": "stop", "index.analysis.analyzer.default.stopwords_path": path});
        let mut body = json!({"settings": settings});
        WordLists::new(&folder).copy_into(&mut body).and_then(|()| Definition::from_value(&body))
    };
    let tokens = copied("stop.txt").unwrap().analyze(&AnalyzeRequest::new("oak ash elm")).unwrap();
    assert_eq!(tokens.iter().map(AnalyzedToken::token).collect::<Vec<_>>(), ["ash"]);
    for path in
        ["../outside.txt", root.path().join("outside.txt").to_str().unwrap(), "link.txt", "none.txt", "."]
    {
        assert_eq!(copied(path).unwrap_err().kind(), ErrorKind::InvalidArgument, "{path}");
    }
}

#[test]
fn key_that_opensearch_never_reads_in_an_analyzer_is_warned_of_and_has_no_effect() {
    let with =
        |analyzer| Definition::from_value(&json!({"settings": {"analysis": {"analyzer": {"a": analyzer}}}}));
    let request = AnalyzeRequest::from_value(&json!({"analyzer": "a", "text": "the oak"})).unwrap();
    for (analyzer, key) in [
        (json!({"type": "standard", " stopwords": "_english_"}), "\" stopwords\""),
        (json!({"tokenizer": "standard", "stopwords": "_english_"}), "\"stopwords\""),
    ] {
        let definition = with(analyzer).unwrap();
        assert!(
            matches!(&definition.warnings()[..], [only] if only.contains(key) && only.contains("no effect"))
        );
        assert_eq!(definition.analyze(&request).unwrap().len(), 2);
    }
    assert!(with(json!({"type": "standard", "stopwords": "_english_"})).unwrap().warnings().is_empty());
    let parts = json!({"char_filter": [], "filter": {"f": {"type": "synonym", "synonyms": ["a, b"], "tokenizer": "x"}}});
    assert_eq!(
        Definition::from_value(&json!({"settings": {"analysis": parts}})).unwrap().warnings().len(),
        1
    );
    for slip in ["stopword", " stopword"] {
        assert!(with(json!({"type": "standard", slip: "_english_"})).is_err());
    }
}

#[test]
fn cjk_pairs_may_keep_their_characters_and_pass_over_a_script() {
    let singles = json!({"type": "cjk_bigram", "output_unigrams": true});
    assert_eq!(placed(json!("standard"), singles, "東京都 a"), "東:0|東京:0+2|京:1|京都:1+2|都:2|a:3");
    let no_katakana = json!({"type": "cjk_bigram", "ignored_scripts": ["katakana"]});
    assert_eq!(placed(json!("standard"), no_katakana, "東京タワー"), "東京:0|タワー:1");
}

#[test]
fn term_that_is_twice_at_one_position_scores_a_phrase_alike_on_any_layout() {
    let scores = |shards: u32| {
        // "oaks" is stemmed, so only "elm" is repeated. Each word is the rarer one in some shard.
        let analyzer = json!({"tokenizer": "standard", "filter": ["keyword_repeat", "porter_stem"]});
        let fixture = Fixture::new(json!({
            "settings": {"number_of_shards": shards, "analysis": {"analyzer": {"twice": analyzer}}},
            "mappings": {"properties": {"t": {"type": "text", "analyzer": "twice", "search_analyzer": "standard"}}}
        }));
        let texts = ["elm oaks", "elm", "oaks"].into_iter().cycle().take(30);
        fixture.add(&texts.map(|text| json!({"t": text})).collect::<Vec<_>>()).unwrap();
        let page = fixture.search(json!({"query": {"match_phrase": {"t": "elm oak"}}}));
        page["hits"]["hits"].as_array().unwrap().iter().map(|hit| hit["_score"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(scores(1).len(), 10);
    assert_eq!(scores(1), scores(7));
}

#[test]
fn scripts_choose_the_tokens_to_keep_or_to_filter() {
    let script = json!({"source": "token.term.length() > 2"});
    let keep = json!([{"type": "predicate_token_filter", "script": script}]);
    assert_eq!(placed(json!("whitespace"), keep, "an oak of old"), "oak:1|old:3");
    let condition = json!([{"type": "condition", "script": script, "filter": ["stop", "uppercase"]}]);
    assert_eq!(placed(json!("whitespace"), condition, "an oak the of old"), "an:0|OAK:1|of:3|OLD:4");
    let failing = json!([{"type": "predicate_token_filter", "script": "1 / token.position > 0"}]);
    assert!(analyze(&json!({"tokenizer": "whitespace", "filter": failing, "text": "a"})).is_err());
}

#[test]
fn min_hash_depends_on_the_set_of_terms_alone() {
    let hashes = |text| placed(json!("whitespace"), json!([{"type": "min_hash", "bucket_count": 8}]), text);
    assert_eq!(hashes("oak ash elm"), hashes("elm oak ash oak"));
    assert_ne!(hashes("oak ash elm"), hashes("yew fir box"));
    let huge = json!([{"type": "min_hash", "hash_count": 1000}]);
    let error = analyze(&json!({"tokenizer": "whitespace", "filter": huge, "text": "a"})).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
}
