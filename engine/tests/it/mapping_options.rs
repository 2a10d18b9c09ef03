//! Dynamic templates, and the options of fields, mappings and indexes, as searches see them.
//!
//! Expected scores are OpenSearch 3.5's.

use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, Op, ReindexOptions, SearchRequest};

use crate::naive::{Fixture, ids};

fn mapped(mappings: Value) -> Fixture {
    Fixture::new(json!({"settings": {"number_of_shards": 2}, "mappings": mappings}))
}

fn types<const N: usize>(fixture: &Fixture, fields: [&str; N]) -> [&'static str; N] {
    fields.map(|field| fixture.snapshot().definition().field_type(field).unwrap_or("-"))
}

pub fn scores(fixture: &Fixture, query: Value) -> Vec<f32> {
    let reply = fixture.search(json!({"query": query, "sort": "_doc", "track_scores": true}));
    reply["hits"]["hits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["_score"].as_f64().unwrap() as f32)
        .collect()
}

fn refusal(body: Value) -> String {
    Definition::from_value(&body).unwrap_err().to_string()
}

#[test]
fn first_template_that_fits_maps_a_new_field() {
    let mut fixture = mapped(json!({"dynamic_templates": [
        {"counts": {"match": "*_count", "unmatch": "word_*", "mapping": {"type": "short"}}},
        {"ids": {"match_pattern": "regex", "match": "id|.+_id", "mapping": {"type": "keyword"}}},
        {"vectors": {"match": "*_vec", "mapping": {"type": "dense_vector", "dims": 2}}},
        {"people": {"path_match": "by.*", "match_mapping_type": "object", "mapping": {"dynamic": false, "properties": {"age": {"type": "byte"}}}}},
        {"named": {"match": ["simple", "whitespace"], "mapping": {"type": "text", "analyzer": "{name}"}}},
        {"numbers": {"match_mapping_type": "long", "mapping": {"type": "{dynamic_type}", "doc_values": false}}},
    ]}));
    fixture.reopen();
    let source = json!({"a_count": "3", "word_count": 4, "id": 7, "idea": "x", "a_vec": [1, 2], "by.ann.age": 9, "by": {"bo": {"other": 1}}, "whitespace": "A b"});
    fixture.add(&[source]).unwrap();
    let fields = ["a_count", "word_count", "id", "idea", "a_vec", "by.ann.age", "by.bo.other"];
    assert_eq!(types(&fixture, fields), ["short", "long", "keyword", "text", "dense_vector", "byte", "-"]);
    assert_eq!(fixture.find(json!({"term": {"whitespace": "A"}})), "0");
    assert!(fixture.try_search(json!({"sort": "word_count"})).is_err());
    assert!(fixture.add(&[json!({"b_count": "many"})]).unwrap_err().to_string().contains("b_count"));
    assert_eq!(types(&fixture, ["b_count"]), ["-"]);
}

#[test]
fn load_does_not_revise_the_type_that_a_template_gave() {
    let fixture = mapped(json!({"dynamic_templates": [{"all": {"mapping": {"type": "short"}}}]}));
    let mut writer = fixture.index.writer().unwrap();
    writer.begin_load();
    let taken =
        [r#"{"n":"x"}"#, r#"{"n":1}"#, r#"{"n":"x"}"#].map(|source| writer.apply(Op::index(source)).is_ok());
    assert_eq!(taken, [false, true, false]);
}

#[test]
fn template_that_could_map_nothing_is_refused_by_name() {
    for (template, named) in [
        (json!({"mapping": {"type": "join"}}), "join"),
        (json!({"match_mapping_type": "strin", "mapping": {}}), "strin"),
        (json!({"match_pattern": "regex", "match": "(", "mapping": {}}), "regular expression"),
    ] {
        let message = refusal(json!({"mappings": {"dynamic_templates": [{"mine": template}]}}));
        assert!(message.contains("mine") && message.contains(named), "{message}");
    }
}

#[test]
fn template_with_a_wrong_mapping_is_warned_of_and_rejects_the_documents_that_need_it() {
    let template = json!({"match": "k*", "mapping": {"type": "keyword", "ignore_abov": 1}});
    let fixture = mapped(json!({"dynamic_templates": [{"mine": template}]}));
    let warnings = fixture.snapshot().definition().warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("mine") && only.contains("ignore_abov")));
    fixture.add(&[json!({"other": 1})]).unwrap();
    let error = fixture.add(&[json!({"kind": "a"})]).unwrap_err().to_string();
    assert!(error.contains("kind") && error.contains("ignore_abov"), "{error}");
}

#[test]
fn strings_are_detected_as_the_numbers_and_dates_that_the_mapping_allows() {
    let fixture = mapped(json!({"numeric_detection": true, "dynamic_date_formats": ["dd/MM/yyyy"]}));
    fixture.add(&[json!({"i": "5", "f": "5.5", "d": "31/12/2030", "iso": "2030-12-31"})]).unwrap();
    assert_eq!(types(&fixture, ["i", "f", "d", "iso"]), ["long", "double", "date", "text"]);
    assert_eq!(fixture.find(json!({"range": {"d": {"gt": "30/12/2030"}}})), "0");
}

#[test]
fn malformed_values_are_left_out_and_listed() {
    let properties = json!({"n": {"type": "long"}, "strict": {"type": "long", "ignore_malformed": false},
        "t": {"type": "keyword", "fields": {"ip": {"type": "ip"}}}});
    let mut fixture = Fixture::new(
        json!({"settings": {"mapping.ignore_malformed": true}, "mappings": {"properties": properties}}),
    );
    fixture
        .add(&[json!({"n": [1, "x"], "t": "host"}), json!({"n": {"a": 1}}), json!({"n": 2, "t": "10.0.0.1"})])
        .unwrap();
    fixture.reopen();
    assert!(fixture.add(&[json!({"strict": "x"})]).is_err());
    assert_eq!(fixture.find(json!({"exists": {"field": "n"}})), "0 2");
    assert_eq!(fixture.find(json!({"term": {"_ignored": "n"}})), "0 1");
    assert_eq!(fixture.search(json!({}))["hits"]["hits"][0]["_ignored"], json!(["n", "t.ip"]));
    assert_eq!(fixture.find(json!({"query_string": {"query": "n"}})), "");
    assert!(fixture.snapshot().definition().field_names().all(|name| name != "_ignored"));
}

#[test]
fn text_options_change_scores_and_phrases() {
    let fields = json!({"flat": {"type": "text", "norms": false}, "once": {"type": "text", "index_options": "docs"},
        "counted": {"type": "text", "index_options": "freqs"}, "yes": {"type": "text", "similarity": "boolean"},
        "only": {"type": "match_only_text"}});
    let sources = [json!({"t": ["fox fox", "fox"]}), json!({"t": "red fox"}), json!({"t": "a big red fox"})];
    let fixture = Fixture::with(json!({"t": {"type": "text", "fields": fields}}), &sources);
    let of = |field: &str, text: &str| scores(&fixture, json!({"match": {field: text}}));
    assert_eq!(of("t.flat", "fox")[1], of("t.flat", "fox")[2]);
    assert!(of("t.flat", "fox")[0] > of("t.flat", "fox")[1]);
    let distinct = Fixture::with(json!({}), &[json!({"t": "fox"}), sources[1].clone(), sources[2].clone()]);
    assert_eq!(of("t.once", "fox"), scores(&distinct, json!({"match": {"t": "fox"}})));
    assert_eq!(of("t.counted", "fox"), of("t", "fox"));
    assert_eq!(of("t.yes", "red fox"), [1.0, 2.0, 2.0]);
    assert_eq!(of("t.only", "red fox"), [1.0, 2.0, 2.0]);
    assert_eq!(scores(&fixture, json!({"match_phrase": {"t.only": "big red"}})), [1.0]);
    for field in ["t.once", "t.counted"] {
        let error = fixture.try_search(json!({"query": {"match_phrase": {field: "red fox"}}})).unwrap_err();
        assert!(error.to_string().contains("positions"), "{error}");
    }
    crate::support::sample::assert_sound(&fixture.index);
}

#[test]
fn scripted_similarity_scores_terms_and_phrases_by_its_formula() {
    let body = |source: &str| {
        let script = json!({"type": "scripted", "weight_script": {"source": "field.docCount / term.docFreq"}, "script": {"source": source}});
        json!({"settings": {"number_of_shards": 2, "similarity": {"default": script}}})
    };
    let fixture = Fixture::new(body(
        "double tf = Math.min(doc.freq, 2); return query.boost * weight * tf - -1.0 / doc.length;",
    ));
    fixture.add(&[json!({"t": "red fox fox fox"}), json!({"t": "fox"}), json!({"t": "hen"})]).unwrap();
    assert_eq!(scores(&fixture, json!({"match": {"t": {"query": "fox", "boost": 2}}})), [4.25, 3.0]);
    assert_eq!(scores(&fixture, json!({"match_phrase": {"t": "red fox"}})), [4.5]);
    assert_eq!(ids(&fixture.search(json!({"query": {"match": {"t": "fox hen"}}, "size": 2}))), ["2", "0"]);
    assert!(refusal(body("return term.totalTermFreq;")).contains("term.totalTermFreq"));
    assert!(refusal(body(&"(".repeat(99))).contains("nested"));
}

#[test]
fn indexed_prefixes_are_not_cut_by_max_expansions() {
    let properties =
        json!({"t": {"type": "text", "index_prefixes": {}, "fields": {"plain": {"type": "text"}}}});
    let fixture = Fixture::with(properties, &[json!({"t": "a brick"}), json!({"t": "a broom"})]);
    let find = |field: &str| {
        fixture.find(json!({"match_phrase_prefix": {field: {"query": "a br", "max_expansions": 1}}}))
    };
    assert_eq!([find("t"), find("t.plain")], ["0 1", "0"]);
}

#[test]
fn fielddata_sorts_and_counts_words() {
    let sources = [json!({"t": "Red fox fox"}), json!({"t": "a red hen"})];
    let fixture = Fixture::with(json!({"t": {"type": "text", "fielddata": true}}), &sources);
    let reply = fixture.search(json!({"sort": "t", "aggs": {"a": {"terms": {"field": "t", "size": 2}}}}));
    assert_eq!(ids(&reply), ["1", "0"]);
    assert_eq!(
        reply["aggregations"]["a"]["buckets"],
        json!([{"key": "red", "doc_count": 2}, {"key": "a", "doc_count": 1}])
    );
}

#[test]
fn hidden_source_survives_update_and_reindex() {
    let fixture = mapped(json!({"_source": {"excludes": ["secret"]}}));
    fixture.add(&[r#"{"secret":"word","n":1.10}"#]).unwrap();
    let mut writer = fixture.index.writer().unwrap();
    writer.apply(Op::update("0", r#"{"doc":{"m":2}}"#)).unwrap();
    assert_eq!(writer.get("0", None).unwrap().unwrap().source, r#"{"n":1.10,"m":2}"#);
    writer.commit().unwrap();
    drop(writer);
    assert_eq!(fixture.snapshot().get("0", None).unwrap().unwrap().source, r#"{"n":1.10,"m":2}"#);
    let reply = fixture.search(json!({"query": {"match": {"secret": "word"}}, "_source": ["secret", "m"]}));
    assert_eq!(reply["hits"]["hits"][0]["_source"], json!({"m": 2}));

    let body = r#"{"mappings": {"_source": {"enabled": false}}}"#;
    fixture.index.reindex(&ReindexOptions::default().body(body), |_| {}).unwrap();
    assert!(fixture.search(json!({}))["hits"]["hits"][0].get("_source").is_none());
    let snapshot = fixture.snapshot();
    let exported = snapshot.export(&SearchRequest::default()).unwrap().next().unwrap().unwrap();
    assert_eq!(exported.source, r#"{"secret":"word","n":1.10,"m":2}"#);
}

#[test]
fn index_sort_is_checked_and_leaves_ties_in_write_order() {
    let body = |sort: Value| json!({"settings": {"sort": sort}, "mappings": {"properties": {"n": {"type": "long"}, "t": {"type": "text"}}}});
    let fixture = Fixture::new(body(json!({"field": "n", "order": "desc"})));
    fixture.add(&[json!({"n": 1}), json!({"n": 2})]).unwrap();
    assert_eq!(ids(&fixture.search(json!({}))), ["0", "1"]);
    assert!(refusal(body(json!({"field": "t"}))).contains("index.sort.field"));
    assert!(refusal(body(json!({"field": "n", "order": ["asc", "desc"]}))).contains("index.sort.order"));
}

#[test]
fn limits_of_an_index_are_enforced() {
    let fixture = Fixture::new(
        json!({"settings": {"max_terms_count": 1, "mapping.depth.limit": 2, "mapping.field_name_length.limit": 3}}),
    );
    fixture.add(&[json!({"a": {"b": 1}})]).unwrap();
    for source in [json!({"a": {"c": {"d": 1}}}), json!({"long": 1})] {
        assert_eq!(fixture.add(&[source]).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
    let error = fixture.try_search(json!({"query": {"terms": {"a.b": [1, 2]}}})).unwrap_err();
    assert!(error.to_string().contains("max_terms_count"), "{error}");
}

#[test]
fn index_can_limit_column_fields_script_fields_and_adjacency_filters() {
    let settings =
        json!({"max_docvalue_fields_search": 1, "max_script_fields": 1, "max_adjacency_matrix_filters": 1});
    let fixture = Fixture::new(json!({"settings": settings}));
    fixture.add(&[json!({"n1": 1, "n2": 2})]).unwrap();
    let (script, all) = (json!({"script": "1"}), json!({"match_all": {}}));
    let matrix = |filters: Value| json!({"aggs": {"pairs": {"adjacency_matrix": {"filters": filters}}}});
    for (within, past, setting) in [
        (
            json!({"docvalue_fields": ["n1"]}),
            json!({"docvalue_fields": ["n*"]}),
            "max_docvalue_fields_search",
        ),
        (
            json!({"script_fields": {"a": script}}),
            json!({"script_fields": {"a": script, "b": script}}),
            "max_script_fields",
        ),
        (matrix(json!({"a": all})), matrix(json!({"a": all, "b": all})), "max_adjacency_matrix_filters"),
    ] {
        fixture.try_search(within).unwrap();
        let error = fixture.try_search(past).unwrap_err();
        assert!(error.kind() == ErrorKind::LimitExceeded && error.to_string().contains(setting), "{error}");
        fixture.snapshot().definition().with_settings_value(&json!({setting: 2})).unwrap();
    }
}

#[test]
fn data_stream_document_needs_one_timestamp() {
    let fixture = mapped(
        json!({"_data_stream_timestamp": {"enabled": true}, "properties": {"@timestamp": {"type": "date"}}}),
    );
    fixture.add(&[json!({"@timestamp": 1})]).unwrap();
    assert!(fixture.add(&[json!({})]).is_err() && fixture.add(&[json!({"@timestamp": [1, 2]})]).is_err());
}

#[test]
fn stored_fields_are_those_that_the_mapping_stores() {
    let fixture = Fixture::with(json!({"k": {"type": "keyword", "store": true}}), &[json!({"k": "a"})]);
    assert_eq!(
        fixture.search(json!({"stored_fields": "*"}))["hits"]["hits"][0]["fields"],
        json!({"k": ["a"]})
    );
}

#[test]
fn phrases_take_the_quote_analyzer_and_keywords_may_split_a_query() {
    let fixture = mapped(json!({"properties": {
        "t": {"type": "text", "analyzer": "standard", "search_analyzer": "stop", "search_quote_analyzer": "standard", "index_phrases": true},
        "k": {"type": "keyword", "normalizer": "lowercase", "split_queries_on_whitespace": true},
    }}));
    fixture.add(&[json!({"t": "the red fox", "k": "red"}), json!({"t": "red hen", "k": "red fox"})]).unwrap();
    assert_eq!(fixture.find(json!({"match": {"t": {"query": "the red", "operator": "and"}}})), "0 1");
    assert_eq!(fixture.find(json!({"match_phrase": {"t": "the red"}})), "0");
    assert_eq!(fixture.find(json!({"query_string": {"query": "t:\"the red\""}})), "0");
    assert_eq!(fixture.find(json!({"query_string": {"query": "t:\"the red\"", "analyzer": "stop"}})), "0 1");
    assert_eq!(fixture.find(json!({"match": {"k": "RED Fox"}})), "0");
    assert_eq!(fixture.find(json!({"term": {"k": "RED Fox"}})), "1");
}

#[test]
fn boost_of_a_field_multiplies_single_terms_only() {
    let fixture = mapped(json!({"properties": {
        "plain": {"type": "text"}, "t": {"type": "text", "boost": 2}, "k": {"type": "keyword", "boost": 3},
        "n": {"type": "long", "boost": 4},
    }}));
    fixture.add(&[json!({"plain": "red fox", "t": "red fox", "k": "a", "n": 1})]).unwrap();
    let score = |kind: &str, field: &str, text: &str| scores(&fixture, json!({kind: {field: text}}))[0];
    assert_eq!(score("match", "t", "red fox"), 2.0 * score("match", "plain", "red fox"));
    assert_eq!(score("match_phrase", "t", "red fox"), score("match_phrase", "plain", "red fox"));
    assert_eq!(
        [score("term", "k", "a"), score("prefix", "k", "a"), score("term", "n", "1")],
        [3.0, 1.0, 1.0]
    );
}

#[test]
fn refused_feature_may_be_turned_off_and_a_field_limit_may_be_out_of_reach() {
    let settings = json!({"default_pipeline": "_none", "mapping.total_fields.limit": 50_000});
    let definition = Definition::from_value(&json!({"settings": settings})).unwrap();
    let properties: Value =
        (0..10_001).map(|number| (format!("f{number}"), json!({"type": "long"}))).collect();
    let error = definition.with_mapping_value(&json!({"properties": properties})).unwrap_err();
    assert!(error.to_string().contains("10000 fields"), "{error}");
    assert!(refusal(json!({"settings": {"default_pipeline": "mine"}})).contains("default_pipeline"));
}

#[test]
fn templates_alone_can_add_fields() {
    let with_mode = |mode| {
        let template = json!({"counts": {"match": "n_*", "mapping": {"type": "long"}}});
        Fixture::new(json!({"mappings": {"dynamic": mode, "dynamic_templates": [template]}}))
    };
    let (lax, strict) = (with_mode("false_allow_templates"), with_mode("strict_allow_templates"));
    lax.add(&[json!({"n_a": 1, "other": 1})]).unwrap();
    assert_eq!(Vec::from_iter(lax.snapshot().definition().field_names()), ["n_a"]);
    strict.add(&[json!({"n_a": 1})]).unwrap();
    assert!(strict.add(&[json!({"other": 1})]).is_err());
}

#[test]
fn points_and_completions_feed_their_multi_fields() {
    let fields = json!({"raw": {"type": "keyword"}});
    let fixture = Fixture::with(
        json!({"p": {"type": "geo_point", "fields": fields}, "c": {"type": "completion", "fields": fields}}),
        &[json!({"p": [4.9, 52.37], "c": {"input": ["Oak", "Ash"]}}), json!({"p": "52.37,4.9", "c": "Elm"})],
    );
    assert_eq!(fixture.find(json!({"prefix": {"p.raw": "u173"}})), "0 1");
    assert_eq!(fixture.find(json!({"terms": {"c.raw": ["Ash", "Elm"]}})), "0 1");
}

#[test]
fn index_can_make_query_strings_lenient() {
    let fixture = Fixture::new(json!({"settings": {"query_string.lenient": true}}));
    fixture.add(&[json!({"n": 1})]).unwrap();
    assert_eq!(fixture.find(json!({"query_string": {"query": "n:oak"}})), "");
    assert!(
        fixture.try_search(json!({"query": {"query_string": {"query": "n:oak", "lenient": false}}})).is_err()
    );
}

#[test]
fn setting_is_turned_off_or_reset_and_a_slip_in_a_reset_is_refused() {
    let lenient = Definition::from_value(&json!({"settings": {"query_string.lenient": true}})).unwrap();
    let after = |changes: Value| {
        let changed = lenient.with_settings_value(&changes);
        changed.map(|changed| changed.settings()["index"]["query_string"]["lenient"].clone())
    };
    assert_eq!(after(json!({"query_string.lenient": false})).unwrap(), "false");
    assert!(after(json!({"query_string.lenient": null, "default_pipeline": null})).unwrap().is_null());
    let error = after(json!({"query_string.leniant": null})).unwrap_err();
    assert!(error.to_string().contains("leniant"), "{error}");
}

#[test]
fn remedy_for_a_date_keeps_its_other_options_and_its_multi_fields() {
    let date = |type_name: &str, count: &str| {
        let (format, fields) = (format!("yyyy/MM/dd||{count}"), json!({"raw": {"type": "keyword"}}));
        let at = json!({"type": type_name, "format": format, "index": false, "fields": fields});
        json!({"mappings": {"properties": {"at": at}}})
    };
    for (source, mended) in [
        (r#"{"at": 1700000000}"#, date("date", "epoch_second")),
        (r#"{"at": 1700000000000.5}"#, date("date_nanos", "epoch_millis")),
    ] {
        let (dir, definition) =
            (tempfile::tempdir().unwrap(), Definition::from_value(&date("date", "epoch_millis")));
        let index = shardwell::Index::create(dir.path().join("times"), &definition.unwrap()).unwrap();
        let mut writer = index.writer().unwrap();
        writer.begin_load();
        writer.apply(Op::index(source)).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&writer.findings()[0].remedies[0].body).unwrap(), mended);
    }
}

#[test]
fn token_count_of_a_number_is_shown_as_it_was_indexed() {
    let mapping = json!({"words": {"type": "token_count", "analyzer": "standard", "null_value": 7}});
    let fixture = Fixture::with(mapping, &[json!({"words": 42}), json!({"words": [42, true, null]})]);
    let reply = fixture.search(json!({"fields": ["words"], "sort": "_doc"}));
    assert_eq!(reply["hits"]["hits"][0]["fields"]["words"], json!([1]));
    assert_eq!(reply["hits"]["hits"][1]["fields"]["words"], json!([1, 1, 7]));
}
