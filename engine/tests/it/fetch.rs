//! What a hit carries: its filtered source and its highlights.

use serde_json::{Value, json};
use shardwell::{Op, SearchRequest};

use crate::naive::Fixture;

/// The one hit's `_source`, byte for byte.
fn filtered(source: &str, filter: Value) -> String {
    let fixture = Fixture::with(json!({}), &[]);
    fixture.add(&[source]).unwrap();
    let request = SearchRequest::from_json(&json!({"_source": filter}).to_string()).unwrap();
    let reply = serde_json::to_string(&fixture.snapshot().search(&request).unwrap()).unwrap();
    let (_, rest) = reply.split_once(r#""_source":"#).unwrap();
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&serde_json::value::RawValue>();
    values.next().unwrap().unwrap().get().into()
}

/// The fragments of the field `t`, between bars.
fn highlighted(analyzer: &str, value: Value, query: Value, options: Value) -> String {
    let fixture = Fixture::with(json!({"t": {"type": "text", "analyzer": analyzer}}), &[json!({"t": value})]);
    let reply = fixture.search(json!({"query": query, "highlight": {"fields": {"t": options}}}));
    let fragments = reply["hits"]["hits"][0]["highlight"]["t"].as_array().unwrap();
    fragments.iter().map(|fragment| fragment.as_str().unwrap()).collect::<Vec<_>>().join("|")
}

#[test]
fn filtering_keeps_bytes_and_order() {
    let source = r#"{"b":1.10,"o":{"y":"\u00e9","x":[{"p":1,"q":2},{"q":3}]},"a":1e2,"n":9007199254740993}"#;
    for (filter, expected) in [
        (json!(true), source),
        (json!(["n", "a", "b"]), r#"{"b":1.10,"a":1e2,"n":9007199254740993}"#),
        (json!("*.p"), r#"{"o":{"x":[{"p":1}]}}"#),
        (json!({"includes": "o", "excludes": "o.x"}), r#"{"o":{"y":"\u00e9"}}"#),
        (json!({"excludes": ["o*", "n"]}), r#"{"b":1.10,"a":1e2}"#),
        (json!("absent"), "{}"),
    ] {
        assert_eq!(filtered(source, filter), expected);
    }
}

#[test]
fn update_keeps_the_bytes_and_order_of_what_it_does_not_touch() {
    let fixture = Fixture::with(json!({}), &[]);
    fixture.add(&[r#"{"b":1.10,"o":{"x":1,"y":2},"a":1e2,"n":9007199254740993}"#]).unwrap();
    let mut writer = fixture.index.writer().unwrap();
    writer.apply(Op::update("0", r#"{"doc":{"z":2.50,"o":{"x":7}}}"#)).unwrap();
    writer.commit().unwrap();
    let updated = fixture.snapshot().get("0", None).unwrap().unwrap();
    assert_eq!(updated.source, r#"{"b":1.10,"o":{"x":7,"y":2},"a":1e2,"n":9007199254740993,"z":2.50}"#);
}

#[test]
fn hit_carries_only_what_is_asked_for() {
    let fixture = Fixture::with(json!({}), &[json!({"a": 1})]);
    let keys = |body| {
        let reply = fixture.search(body);
        let mut keys: Vec<_> = reply["hits"]["hits"][0].as_object().unwrap().keys().cloned().collect();
        keys.sort();
        keys.join(" ")
    };
    assert_eq!(keys(json!({})), "_id _index _score _source");
    assert_eq!(keys(json!({"_source": false, "version": true})), "_id _index _score _version");
    assert_eq!(keys(json!({"stored_fields": "_none_", "sort": "a"})), "_index _score sort");
}

#[test]
fn highlights_mark_what_matched() {
    let text = "Oak tables and an oak chair";
    for (analyzer, query, expected) in [
        ("standard", json!({"match": {"t": "oak"}}), "<em>Oak</em> tables and an <em>oak</em> chair"),
        (
            "standard",
            json!({"match_phrase": {"t": "oak chair"}}),
            "Oak tables and an <em>oak</em> <em>chair</em>",
        ),
        ("english", json!({"match": {"t": "table"}}), "Oak <em>tables</em> and an oak chair"),
        ("standard", json!({"prefix": {"t": "an"}}), "Oak tables <em>and</em> <em>an</em> oak chair"),
        ("standard", json!({"fuzzy": {"t": "chiar"}}), "Oak tables and an oak <em>chair</em>"),
        (
            "standard",
            json!({"match_phrase_prefix": {"t": "oak ta"}}),
            "<em>Oak</em> <em>tables</em> and an oak chair",
        ),
        (
            "standard",
            json!({"query_string": {"query": "chair (-oak)"}}),
            "Oak tables and an oak <em>chair</em>",
        ),
    ] {
        assert_eq!(highlighted(analyzer, text.into(), query, json!({})), expected);
    }
}

#[test]
fn chinese_highlights_do_not_swallow_the_middle() {
    let found = highlighted("cjk", "木桌配上白色木桌腿".into(), json!({"match": {"t": "木桌"}}), json!({}));
    assert_eq!(found, "<em>木桌</em>配上白色<em>木桌</em>腿");
    let found = highlighted("chinese", "平凡的世界".into(), json!({"match": {"t": "世界"}}), json!({}));
    assert_eq!(found, "平凡的<em>世界</em>");
}

#[test]
fn each_value_of_an_array_is_highlighted_alone() {
    let values = json!(["red oak", "ash", "😀 oak"]);
    let options = json!({"number_of_fragments": 0, "pre_tags": ["["], "post_tags": ["]"]});
    assert_eq!(
        highlighted("standard", values, json!({"match": {"t": "oak"}}), options),
        "red [oak]|😀 [oak]"
    );
}

#[test]
fn best_fragments_are_kept_in_the_order_asked_for() {
    let text =
        "An oak stood here. Nothing grew beside it. Then oak and ash met. The last oak fell down at night.";
    let fragments =
        |options| highlighted("standard", text.into(), json!({"match": {"t": "oak ash"}}), options);
    let (first, best) = ("An <em>oak</em> stood here.", "Then <em>oak</em> and <em>ash</em> met.");
    assert_eq!(fragments(json!({"fragment_size": 35, "number_of_fragments": 2})), format!("{first}|{best}"));
    let by_score = json!({"fragment_size": 35, "number_of_fragments": 2, "order": "score"});
    assert_eq!(fragments(by_score), format!("{best}|{first}"));
}

#[test]
fn html_encoder_escapes_and_a_misspelt_one_is_refused() {
    let found = highlighted(
        "standard",
        "<b>oak</b> & ash".into(),
        json!({"match": {"t": "oak"}}),
        json!({"encoder": "html"}),
    );
    assert_eq!(found, "&lt;b&gt;<em>oak</em>&lt;&#x2F;b&gt; &amp; ash");
    let error =
        SearchRequest::from_json(r#"{"highlight": {"encoder": "htlm", "fields": {"t": {}}}}"#).unwrap_err();
    assert!(error.to_string().contains("htlm") && error.hint().unwrap().contains("html"));
}
