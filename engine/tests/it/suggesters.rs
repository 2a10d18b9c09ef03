//! The suggesters, and the queries that start from documents: `more_like_this` and `percolate`.

use serde_json::{Value, json};
use shardwell::{Op, SearchRequest, Suggester};

use crate::naive::{Fixture, ids};
use crate::support::sample::library;

/// The options of the first entry, each as its text and one more of its keys.
fn options(fixture: &Fixture, suggester: Value, key: &str) -> Value {
    let reply = fixture.search(json!({"suggest": {"s": suggester}}));
    reply["suggest"]["s"][0]["options"]
        .as_array()
        .unwrap()
        .iter()
        .map(|option| json!([option["text"], option[key]]))
        .collect()
}

fn texts(texts: &[&str]) -> Vec<Value> {
    texts.iter().map(|text| json!({"t": text})).collect()
}

#[test]
fn term_suggester_counts_live_documents() {
    let fixture =
        Fixture::with(json!({"t": {"type": "text"}}), &texts(&["table", "table", "tablet", "taple"]));
    let suggest = |text, mode| {
        options(&fixture, json!({"text": text, "term": {"field": "t", "suggest_mode": mode}}), "freq")
    };
    assert_eq!(suggest("tabel", "missing"), json!([["table", 2], ["tablet", 1], ["taple", 1]]));
    assert_eq!(
        [suggest("taple", "missing"), suggest("taple", "popular")],
        [json!([]), json!([["table", 2]])]
    );
    let mut writer = fixture.index.writer().unwrap();
    ["0", "2"].into_iter().for_each(|id| _ = writer.apply(Op::delete(id)).unwrap());
    writer.commit().unwrap();
    assert_eq!(suggest("tabel", "missing"), json!([["table", 1], ["taple", 1]]));
    let request =
        SearchRequest::default().suggest("s", Suggester::term("t", "tabel")).unwrap().typed_keys(true);
    assert!(
        serde_json::to_value(fixture.snapshot().search(&request).unwrap()).unwrap()["suggest"]["term#s"]
            .is_array()
    );
}

#[test]
fn phrase_suggester_prefers_the_word_that_its_shingles_know() {
    let analysis =
        json!({"analyzer": {"pairs": {"tokenizer": "standard", "filter": ["lowercase", "shingle"]}}});
    let fixture = Fixture::new(json!({"settings": {"number_of_shards": 2, "analysis": analysis},
                                      "mappings": {"properties": {"t": {"type": "text", "analyzer": "pairs"}}}}));
    fixture.add(&texts(&["nobel prize", "a price", "the price", "low price"])).unwrap();
    let best = |gram_size: Value| {
        let phrase = json!({"field": "t", "size": 1, "gram_size": gram_size, "highlight": {"pre_tag": "[", "post_tag": "]"}});
        options(&fixture, json!({"text": "Nobel prise", "phrase": phrase}), "highlighted")
    };
    assert_eq!(best(Value::Null), json!([["nobel prize", "nobel [prize]"]]));
    assert_eq!(best(json!(1)), json!([["nobel price", "nobel [price]"]]));
}

#[test]
fn completions_come_heaviest_first_and_once_for_a_document() {
    let fixture = Fixture::with(
        json!({"c": {"type": "completion"}}),
        &[
            json!({"c": {"input": ["Oak table", "Oak desk"], "weight": 2}}),
            json!({"c": {"input": "Oak desk", "weight": 5}}),
            json!({"c": "Oaken"}),
            json!({"c": "Ash"}),
        ],
    );
    let complete = |prefix, more: Value| {
        let mut completion = more;
        completion["field"] = "c".into();
        options(&fixture, json!({"prefix": prefix, "completion": completion}), "_id")
    };
    assert_eq!(complete("OA", json!({})), json!([["Oak desk", "1"], ["Oak desk", "0"], ["Oaken", "2"]]));
    assert_eq!(complete("oa", json!({"skip_duplicates": true})), json!([["Oak desk", "1"], ["Oaken", "2"]]));
    assert_eq!(complete("oak, t", json!({})), json!([["Oak table", "0"]]));
    assert_eq!(
        [complete("asj", json!({})), complete("asj", json!({"fuzzy": true}))],
        [json!([]), json!([["Ash", "3"]])]
    );
    let by_regex = options(&fixture, json!({"regex": "[a-o]+n", "completion": {"field": "c"}}), "_score");
    assert_eq!(by_regex, json!([["Oaken", 1.0]]));
    let mixed = json!({"prefix": "o", "completion": {"field": "c", "regex": {"flags": "ALL"}}});
    let error = fixture.try_search(json!({"suggest": {"s": mixed}})).unwrap_err();
    assert!(error.to_string().contains("not for a prefix"), "{error}");
}

#[test]
fn contexts_narrow_and_boost_completions() {
    let contexts = json!([{"name": "kind", "type": "category", "path": "kind"}, {"name": "at", "type": "geo", "precision": 4}]);
    let fixture = Fixture::with(
        json!({"c": {"type": "completion", "contexts": contexts}}),
        &[
            json!({"c": {"input": "Tea room", "weight": 3, "contexts": {"kind": "cafe", "at": {"lat": 52.2, "lon": 4.5}}}}),
            json!({"c": {"input": "Tea shop", "weight": 2}, "kind": ["shop"]}),
        ],
    );
    let within = |contexts| {
        options(
            &fixture,
            json!({"prefix": "tea", "completion": {"field": "c", "contexts": contexts}}),
            "_score",
        )
    };
    assert_eq!(within(json!({"kind": "shop"})), json!([["Tea shop", 2.0]]));
    let boosted = json!({"kind": ["cafe", {"context": "sh", "prefix": true, "boost": 2}]});
    assert_eq!(within(boosted), json!([["Tea shop", 4.0], ["Tea room", 3.0]]));
    assert_eq!(within(json!({"at": {"lat": 52.3, "lon": 4.6}})), json!([["Tea room", 3.0]]));
    assert_eq!(within(json!({"at": {"lat": 40, "lon": 4.6}})), json!([]));
    assert!(
        fixture.try_search(json!({"suggest": {"s": {"prefix": "t", "completion": {"field": "c"}}}})).is_err()
    );
}

#[test]
fn more_like_this_searches_for_the_rarest_terms_of_its_examples() {
    let fixture = Fixture::with(
        json!({"t": {"type": "text"}}),
        &texts(&["the oak", "the oak chair", "the ash", "the elm"]),
    );
    let like = |like: Value, more: &str, value: Value| {
        fixture.find(json!({"more_like_this": {"like": like, "min_term_freq": 1, "min_doc_freq": 1, "fields": ["t"], more: value}}))
    };
    assert_eq!(like(json!({"_id": "0"}), "max_query_terms", json!(1)), "1");
    assert_eq!(like(json!({"_id": "0"}), "include", json!(true)), "0 1 2 3");
    assert_eq!(like(json!(["the ash", {"doc": {"t": "elm"}}]), "unlike", json!("the")), "2 3");
}

#[test]
fn more_like_this_normalizes_a_text_as_its_keyword_field_does() {
    let fixture =
        Fixture::with(json!({"t": {"type": "keyword", "normalizer": "lowercase"}}), &texts(&["Oak", "Ash"]));
    let options = json!({"like": ["OAK", "Ash"], "unlike": "ASH", "min_term_freq": 1, "min_doc_freq": 1, "fields": ["t"]});
    assert_eq!(fixture.find(json!({"more_like_this": options})), "0");
}

#[test]
fn suggestions_and_likeness_are_the_same_in_any_layout() {
    let body = json!({
        "query": {"more_like_this": {"like": {"_id": "1"}, "min_term_freq": 1, "max_query_terms": 3, "boost_terms": 1}},
        "suggest": {"text": "wintr stome", "a": {"term": {"field": "title"}}, "b": {"phrase": {"field": "title", "max_errors": 2}}}
    });
    let [one, many] = [1, 4].map(|shards| {
        library(shards, 150).1.snapshot().unwrap().search(&SearchRequest::from_value(&body).unwrap()).unwrap()
    });
    assert_eq!(
        (one.hits.len(), one.suggestions[1].entries[0].options[0].text.as_str()),
        (10, "winter stone")
    );
    assert_eq!((one.hits, one.suggestions), (many.hits, many.suggestions));
}

#[test]
fn percolate_finds_the_stored_queries_that_match() {
    let fixture = Fixture::with(
        json!({"q": {"type": "percolator"}, "t": {"type": "text"}, "n": {"type": "long"}}),
        &[
            json!({"q": {"match_phrase": {"t": "oak table"}}}),
            json!({"q": {"range": {"n": {"gt": 5}}}}),
            json!({"q": {"match": {"t": "elm"}}}),
            json!({"t": "an elm"}),
        ],
    );
    let documents = json!([{"t": "table of oak", "n": 9}, {"t": "an oak table", "n": 7}]);
    let query = json!({"percolate": {"field": "q", "documents": documents}});
    let reply = fixture.search(json!({"query": query, "sort": "_doc", "highlight": {"fields": {"t": {}}}}));
    assert_eq!(ids(&reply), ["0", "1"]);
    let hits = &reply["hits"]["hits"];
    assert_eq!(hits[0]["highlight"], json!({"1_t": ["an <em>oak</em> <em>table</em>"]}));
    assert_eq!(hits[1]["fields"], json!({"_percolator_document_slot": [0, 1]}));
    assert_eq!(fixture.find(json!({"percolate": {"field": "q", "index": "test", "id": "3"}})), "2");
    assert_eq!(fixture.find(json!({"percolate": {"field": "q", "documents": []}})), "");
}
