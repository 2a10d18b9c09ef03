//! Every field type gives the same answers after each kind of upkeep, and never a wrong one after damage.

use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, Index, Op, ReindexOptions, Result, SearchRequest};

use crate::naive::{ids, reply};
use crate::support::SimDisk;
use crate::support::sample::{PATH, assert_sound, commit, export};

/// A row for each field: its mapping, two values, and a query that finds the first and not the second.
fn table() -> Value {
    let rows = r#"{
        "ip": [{"type": "ip"}, "10.0.0.1", "::1", {"term": {"ip": "10.0.0.0/8"}}],
        "nanos": [{"type": "date_nanos"}, "2020-01-01T00:00:00.000000002Z", "2020-01-01T00:00:00.000000001Z",
            {"range": {"nanos": {"gt": "2020-01-01T00:00:00.000000001Z"}}}],
        "integers": [{"type": "integer_range"}, {"gte": 1, "lt": 5}, {"gte": 5}, {"term": {"integers": 4}}],
        "longs": [{"type": "long_range"}, {"lte": -1}, {"gt": -1}, {"term": {"longs": -1}}],
        "floats": [{"type": "float_range"}, {"gte": 0.5}, {"lt": 0.5}, {"term": {"floats": 0.5}}],
        "doubles": [{"type": "double_range"}, {"gte": 1, "lte": 2}, {"gte": 1},
            {"range": {"doubles": {"lte": 3, "relation": "within"}}}],
        "days": [{"type": "date_range"}, {"gte": "2020-01-01"}, {"lt": "2020-01-01"}, {"term": {"days": "2021-01-01"}}],
        "networks": [{"type": "ip_range"}, "10.0.0.0/24", "10.0.1.0/24", {"term": {"networks": "10.0.0.9"}}],
        "wildcard": [{"type": "wildcard"}, "/var/log", "/etc", {"wildcard": {"wildcard": "*r/l*"}}],
        "message": [{"type": "match_only_text"}, "disk full", "full disk", {"match_phrase": {"message": "disk full"}}],
        "typed": [{"type": "search_as_you_type"}, "old oak tree", "oak old", {"match": {"typed._2gram": "old oak"}}],
        "words": [{"type": "text", "fielddata": true}, "red fox", "hen", {"match": {"words": "fox"}}],
        "shop": [{"type": "constant_keyword", "value": "a"}, "a", null,
            {"bool": {"filter": [{"term": {"shop": "a"}}, {"term": {"length": 2}}]}}],
        "flattened": [{"type": "flattened"}, {"a": {"b": 1}}, {"c": 1}, {"term": {"flattened.a.b": "1"}}],
        "flat": [{"type": "flat_object"}, {"a": "x"}, {"a": "y"}, {"term": {"flat": "x"}}],
        "alias": [{"type": "alias", "path": "wildcard"}, null, null, {"prefix": {"alias": "/v"}}],
        "length": [{"type": "token_count", "analyzer": "standard"}, "a b", "a", {"term": {"length": 2}}],
        "version": [{"type": "version"}, "1.10.0", "1.9.0", {"range": {"version": {"gt": "1.9.0"}}}],
        "rank": [{"type": "rank_feature"}, 2.5, null, {"rank_feature": {"field": "rank"}}],
        "topics": [{"type": "rank_features"}, {"a": 3}, {"b": 4}, {"rank_feature": {"field": "topics.a"}}],
        "bytes": [{"type": "binary", "doc_values": true}, "b2Fr", null, {"exists": {"field": "bytes"}}],
        "lenient": [{"type": "long", "ignore_malformed": true}, "many", 3, {"term": {"_ignored": "lenient"}}],
        "suggest": [{"type": "completion"}, {"input": "oak"}, null, {"exists": {"field": "suggest"}}],
        "place": [{"type": "geo_point"}, "52.5,13.4", [2.35, 48.85],
            {"geo_distance": {"distance": "50km", "place": {"lat": 52.4, "lon": 13.1}}}],
        "area": [{"type": "geo_shape"}, "POLYGON ((0 0, 4 0, 4 4, 0 0))", "POINT (9 9)",
            {"geo_shape": {"area": {"shape": {"type": "point", "coordinates": [3, 1]}}}}],
        "parts": [{"type": "nested", "include_in_root": true, "properties": {"name": {"type": "text"}, "n": {"type": "long"}}},
            [{"name": "oak leg", "n": 4}, {"name": "top", "n": 1}], [{"name": "leg", "n": 1}, {"n": 4}],
            {"nested": {"path": "parts", "query": {"query_string": {"query": "parts.name:leg AND parts.n:4"}}}}],
        "alert": [{"type": "percolator"}, {"match_all": {}}, null, {"exists": {"field": "alert"}}],
        "dense": [{"type": "dense_vector"},
            [0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3],
            [0.5, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 9, 8, 7],
            {"knn": {"field": "dense", "k": 4,
                "query_vector": [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3]}}],
        "knn": [{"type": "knn_vector", "dimension": 2}, [1, 0.5], null, {"exists": {"field": "knn"}}]
    }"#;
    rows.parse().unwrap()
}

const MAPPING: usize = 0;
const VALUES: [usize; 2] = [1, 2];
const QUERY: usize = 3;

/// An object of each field's entry at one place of its row, unless that is null.
fn column(place: usize) -> Value {
    let rows = table().as_object().unwrap().clone().into_iter();
    rows.map(|(field, mut row)| (field, row[place].take())).filter(|(_, entry)| !entry.is_null()).collect()
}

/// From two commits, with replaced and deleted documents. Those with the first values are 0, 2, 6 and 8.
fn index_of_every_type() -> (SimDisk, Index) {
    let (disk, sources) = (SimDisk::default(), VALUES.map(|place| column(place).to_string()));
    let body = json!({"settings": {"number_of_shards": 2}, "mappings": {"properties": column(MAPPING)}});
    let index = disk.create_index(PATH, &Definition::from_value(&body).unwrap()).unwrap();
    for ids in [0..7, 6..10] {
        commit(&index, |writer| {
            for id in ids {
                writer.apply(Op::index(&sources[id % 2]).id(&id.to_string()))?;
            }
            Ok(())
        })
        .unwrap();
    }
    commit(&index, |writer| writer.apply(Op::delete("4")).map(drop)).unwrap();
    (disk, index)
}

/// The scores of each row's query, which must find the right documents, and then all documents.
fn each_answer(index: &Index) -> Vec<Result<String>> {
    let snapshot = match index.snapshot() {
        Ok(snapshot) => snapshot,
        Err(error) => return vec![Err(error)],
    };
    let search = |query: &Value| {
        let reply =
            reply(&snapshot, &SearchRequest::from_value(&json!({"query": query, "_source": false}))?)?;
        assert_eq!(ids(&reply), ["0", "2", "6", "8"], "{query}");
        Ok(reply["hits"]["max_score"].to_string())
    };
    let exported = export(&snapshot).map(|documents| format!("{documents:?}"));
    column(QUERY).as_object().unwrap().values().map(search).chain([exported]).collect()
}

#[track_caller]
fn answers(index: &Index) -> Vec<String> {
    assert_sound(index);
    each_answer(index).into_iter().collect::<Result<_>>().unwrap()
}

#[test]
fn every_type_survives_a_backup_a_merge_and_both_kinds_of_reindex() {
    let (disk, index) = index_of_every_type();
    let right = answers(&index);
    index.backup("/backup").unwrap();
    assert_eq!(answers(&disk.restore_index("/backup", "/again").unwrap()), right);
    index.writer().unwrap().merge(1).unwrap();
    assert_eq!(answers(&index), right);
    let parsing_again = ReindexOptions::default().body(r#"{"mappings": {"date_detection": false}}"#);
    for (options, from_source) in [(ReindexOptions::shards(3), false), (parsing_again, true)] {
        assert_eq!(index.reindex(&options, |_| {}).unwrap().from_source, from_source);
        assert_eq!(answers(&disk.open_index(PATH).unwrap()), right);
    }
}

#[test]
fn damage_to_any_type_is_found_and_is_never_an_answer() {
    let (disk, index) = index_of_every_type();
    let (right, mut random) = (answers(&index), fastrand::Rng::with_seed(3));
    let segments = disk.segments(PATH);
    assert!(segments.len() > 1);
    for file in segments.iter().cycle().take(60) {
        let (damaged, mut content) = (disk.killed(), disk.content(file));
        let offset = random.usize(..content.len());
        content[offset] ^= 1 << random.u8(..8);
        damaged.overwrite(file, content);
        let index = damaged.open_index(PATH).unwrap();
        let damage = index.verify().unwrap().damage;
        assert_eq!(damage.iter().map(|damage| &damage.file).collect::<Vec<_>>(), [file]);
        for (answer, right) in each_answer(&index).iter().zip(&right) {
            match answer {
                Ok(answer) => assert_eq!(answer, right, "a wrong answer from {file:?}"),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Corrupt, "{error}"),
            }
        }
    }
}
