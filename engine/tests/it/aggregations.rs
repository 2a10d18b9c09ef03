//! The shapes and options of aggregations that random requests do not reach, by example.

use serde_json::{Value, json};
use shardwell::{SearchRequest, Snapshot};

use crate::naive::{Fixture, reply};

fn orders() -> Fixture {
    let fields = json!({"tag": {"type": "keyword"}, "note": {"type": "text"}, "n": {"type": "long"}, "day": {"type": "date"}});
    Fixture::with(
        fields,
        &[
            json!({"tag": ["oak", "oak", "ash"], "n": [3, 3, 20], "day": "2020-01-15"}),
            json!({"tag": "elm", "n": 7, "day": "2020-03-15"}),
            json!({"tag": "oak"}),
        ],
    )
}

#[track_caller]
fn aggregate(fixture: &Fixture, body: Value) -> Value {
    fixture.search(json!({"size": 0, "aggs": {"a": body}}))["aggregations"]["a"].take()
}

/// Each bucket as `key=count`.
#[track_caller]
fn counts(answer: &Value) -> String {
    let buckets = answer["buckets"].as_array().unwrap().iter();
    let each = buckets.map(|bucket| {
        format!("{}={}", bucket.get("key_as_string").unwrap_or(&bucket["key"]), bucket["doc_count"])
    });
    each.collect::<Vec<_>>().join(" ").replace('"', "")
}

#[test]
fn options_choose_and_name_the_buckets() {
    let fixture = orders();
    let months = |more: Value| {
        let mut options = json!({"field": "day", "calendar_interval": "month", "format": "yyyy-MM-dd"});
        options.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"date_histogram": options})
    };
    for (body, expected) in [
        (json!({"terms": {"field": "tag", "include": ".*[km]", "exclude": "e.*"}}), "oak=2"),
        (
            json!({"terms": {"field": "tag", "order": [{"_count": "asc"}, {"_key": "desc"}]}}),
            "elm=1 ash=1 oak=2",
        ),
        (json!({"terms": {"field": "day", "format": "yyyy", "missing": "1999"}}), "1999=1 2020=1 2020=1"),
        (json!({"terms": {"field": "n", "missing": 1.5}}), "1.5=1 3.0=1 7.0=1 20.0=1"),
        (json!({"terms": {"field": "absent", "missing": 1}}), "1=3"),
        (json!({"terms": {"field": "absent"}}), ""),
        (
            json!({"range": {"field": "n", "ranges": [{"from": 0.0001}, {"from": 3, "to": 7}, {"to": 1e7}]}}),
            "*-1.0E7=2 1.0E-4-*=2 3.0-7.0=1",
        ),
        (
            json!({"date_range": {"field": "day", "format": "yyyy-MM", "ranges": [{"to": "2020-01||+1M"}]}}),
            "*-2020-02=1",
        ),
        (json!({"histogram": {"field": "n", "interval": 10, "offset": 12}}), "2.0=2 12.0=1"),
        (json!({"histogram": {"field": "n", "interval": 5, "hard_bounds": {"min": 3, "max": 15}}}), "5.0=1"),
        (
            json!({"histogram": {"field": "n", "interval": 10, "order": {"_count": "asc"}, "extended_bounds": {"min": -3}}}),
            "-10.0=0 10.0=0 20.0=1 0.0=2",
        ),
        (months(json!({"offset": "+20d"})), "2019-12-21=1 2020-01-21=0 2020-02-21=1"),
        (
            months(json!({"extended_bounds": {"max": "2020-04-09"}})),
            "2020-01-01=1 2020-02-01=0 2020-03-01=1 2020-04-01=0",
        ),
        (months(json!({"calendar_interval": "week", "min_doc_count": 1})), "2020-01-13=1 2020-03-09=1"),
        (months(json!({"calendar_interval": "1q"})), "2020-01-01=2"),
    ] {
        assert_eq!(counts(&aggregate(&fixture, body.clone())), expected, "{body}");
    }
}

#[test]
fn answers_have_elasticsearchs_shape() {
    let fixture = orders();
    let named = json!({"z": {"term": {"n": 7}}, "a": {"term": {"tag": "ash"}}});
    for (body, expected) in [
        (
            json!({"max": {"field": "day"}}),
            json!({"value": 1584230400000.0, "value_as_string": "2020-03-15T00:00:00.000Z"}),
        ),
        (
            json!({"stats": {"field": "absent"}}),
            json!({"count": 0, "min": null, "max": null, "avg": null, "sum": 0.0}),
        ),
        (
            json!({"value_count": {"field": "_id"}, "meta": {"mine": 1}}),
            json!({"meta": {"mine": 1}, "value": 3}),
        ),
        (
            json!({"range": {"field": "n", "keyed": true, "ranges": [{"to": 5}]}}),
            json!({"buckets": {"*-5.0": {"to": 5.0, "doc_count": 1}}}),
        ),
        (
            json!({"histogram": {"field": "n", "keyed": true, "interval": 50}}),
            json!({"buckets": {"0.0": {"key": 0.0, "doc_count": 2}}}),
        ),
        (
            json!({"filters": {"filters": named, "other_bucket": true}}),
            json!({"buckets": {"a": {"doc_count": 1}, "z": {"doc_count": 1}, "_other_": {"doc_count": 1}}}),
        ),
    ] {
        assert_eq!(aggregate(&fixture, body).to_string(), expected.to_string());
    }
}

#[test]
fn typed_keys_name_the_type_on_every_level() {
    let body = json!({"aggs": {"a": {"terms": {"field": "tag"}, "aggs": {"b": {"terms": {"field": "n"}}, "c": {"avg": {"field": "n"}}}}}});
    let request = SearchRequest::from_json(&body.to_string()).unwrap().typed_keys(true);
    let reply = reply(&orders().snapshot(), &request).unwrap();
    let bucket = &reply["aggregations"]["sterms#a"]["buckets"][0];
    assert!(bucket["lterms#b"].is_object() && bucket["avg#c"].is_object(), "{reply}");
}

#[test]
fn buckets_sort_by_a_number_inside_a_filter() {
    let early =
        json!({"filter": {"range": {"day": {"lt": "2020-02"}}}, "aggs": {"n": {"stats": {"field": "n"}}}});
    let by =
        |path: &str| json!({"terms": {"field": "tag", "order": {path: "asc"}}, "aggs": {"early": early}});
    assert_eq!(counts(&aggregate(&orders(), by("early"))), "elm=1 ash=1 oak=2");
    assert_eq!(counts(&aggregate(&orders(), by("early>n.avg"))), "ash=1 oak=2 elm=1");
}

#[test]
fn date_buckets_follow_a_change_of_the_clock() {
    // Paris went from 02:00 to 03:00 on March 28, and from 03:00 back to 02:00 on October 31.
    let buckets = |first: &str, last: &str, key: &str, interval: &str| {
        let fixture = Fixture::with(json!({}), &[json!({"t": first}), json!({"t": last})]);
        let options = json!({"field": "t", key: interval, "time_zone": "Europe/Paris", "format": "HH:mmXXX"});
        counts(&aggregate(&fixture, json!({"date_histogram": options})))
    };
    let (spring, autumn) =
        (["2021-03-27T23:10:00Z", "2021-03-28T02:10:00Z"], ["2021-10-30T23:10:00Z", "2021-10-31T02:10:00Z"]);
    assert_eq!(
        buckets(spring[0], spring[1], "fixed_interval", "2h"),
        "00:00+01:00=1 03:00+02:00=0 04:00+02:00=1"
    );
    assert_eq!(
        buckets(autumn[0], autumn[1], "calendar_interval", "hour"),
        "01:00+02:00=1 02:00+02:00=0 02:00+01:00=0 03:00+01:00=1"
    );
    assert_eq!(
        buckets(autumn[0], "2021-10-31T23:10:00Z", "calendar_interval", "day"),
        "00:00+02:00=1 00:00+01:00=1"
    );
}

#[test]
fn sums_are_exact_in_any_order() {
    let sum = |kind: &str, values: &[Value]| {
        let sources: Vec<Value> = values.iter().map(|value| json!({"v": value})).collect();
        aggregate(&Fixture::with(json!({"v": {"type": kind}}), &sources), json!({"sum": {"field": "v"}}))["value"].take()
    };
    let mut values = [1.7e308, 1.7e308, 0.1, -1.7e308, 1e100, -1.7e308, -1e100].map(Value::from);
    for _ in 0..3 {
        assert_eq!(sum("double", &values), 0.1);
        values.rotate_left(2);
    }
    assert_eq!(sum("double", &[1.7e308.into(), 1.7e308.into()]), "Infinity");
    assert_eq!(sum("long", &[i64::MAX, i64::MAX, 3, i64::MIN, i64::MIN].map(Value::from)), 1.0);
}

#[test]
fn sum_of_dates_prints_past_the_year_9999() {
    let fixture = Fixture::with(json!({}), &[json!({"t": ["9155-08-19", "9155-08-19"]})]);
    let text = aggregate(&fixture, json!({"sum": {"field": "t"}}))["value_as_string"].take();
    assert_eq!(text, "+16341-04-05T00:00:00.000Z");
}

#[test]
fn several_indexes_aggregate_as_one() {
    let other = Fixture::with(
        json!({"n": {"type": "double"}, "tag": {"type": "keyword"}}),
        &[json!({"n": [7, 0.5], "tag": "elm"})],
    );
    let snapshots =
        [orders().snapshot(), other.snapshot(), Fixture::with(json!({}), &[json!({})]).snapshot()];
    let aggregate = |body: Value| {
        let request = SearchRequest::from_json(&json!({"aggs": {"a": body}}).to_string()).unwrap();
        serde_json::to_value(Snapshot::search_all(&snapshots, &request).unwrap()).unwrap()["aggregations"]["a"].take()
    };
    assert_eq!(counts(&aggregate(json!({"terms": {"field": "n"}}))), "7.0=2 0.5=1 3.0=1 20.0=1");
    assert_eq!(counts(&aggregate(json!({"terms": {"field": "tag", "missing": "ash"}}))), "ash=2 elm=2 oak=2");
    assert_eq!(aggregate(json!({"filter": {"term": {"tag": "elm"}}}))["doc_count"], 2);
}

#[test]
fn aggregation_that_makes_no_sense_is_refused_with_its_name() {
    let fixture = orders();
    for body in [
        json!({"terms": {"field": "note"}}),
        json!({"sum": {"field": "tag"}}),
        json!({"sum": {"field": "n"}, "avg": {"field": "n"}}),
        json!({"sum": {"field": "n"}, "aggs": {"b": {"sum": {"field": "n"}}}}),
        json!({"terms": {"field": "tag", "size": 0}}),
        json!({"terms": {"field": "tag", "order": {"absent": "asc"}}}),
        json!({"terms": {"field": "n", "missing": "none"}}),
        json!({"histogram": {"field": "n", "interval": 0}}),
        json!({"date_histogram": {"field": "day", "calendar_interval": "2d"}}),
        json!({"date_histogram": {"field": "day", "fixed_interval": "1M"}}),
        json!({"range": {"field": "n", "ranges": []}}),
        json!({"filters": {"filters": {"_other_": {"match_all": {}}}, "other_bucket": true}}),
        json!({"filters": {"filters": {"rest": {"match_all": {}}}, "other_bucket_key": "rest"}}),
        json!({}),
    ] {
        let error = fixture.try_search(json!({"aggs": {"mine": body}})).unwrap_err();
        assert!(error.to_string().contains("\"mine\""), "{error:?}");
    }
}

#[test]
fn whole_segments_count_their_terms_as_parts_of_them_do() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut tags = || (0..random.usize(..4)).map(|_| format!("t{}", random.u8(..9))).collect::<Vec<_>>();
    let documents: Vec<_> = (0..900).map(|number| json!({"tag": tags(), "n": number})).collect();
    let fixture = Fixture::with(json!({"tag": {"type": "keyword"}, "n": {"type": "long"}}), &documents);
    for body in [json!({"terms": {"field": "tag"}}), json!({"cardinality": {"field": "tag"}})] {
        let within_filter = json!({"filter": {"exists": {"field": "n"}}, "aggs": {"b": body}});
        assert_eq!(aggregate(&fixture, body), aggregate(&fixture, within_filter)["b"]);
    }
}

#[test]
fn dates_in_order_fall_on_their_own_side_of_a_buckets_edge() {
    const HOUR: i64 = 3_600_000;
    let instants = (-3..3).flat_map(|hour| (-300..300).map(move |millis| hour * HOUR + 60_000 + millis));
    let documents: Vec<_> = instants.map(|instant| json!({"at": instant})).collect();
    let fixture = Fixture::with(json!({"at": {"type": "date"}}), &documents);
    let hours = json!({"date_histogram": {"field": "at", "calendar_interval": "hour", "offset": "+1m"}});
    let answer = aggregate(&fixture, hours);
    let counts: Vec<_> = answer["buckets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|bucket| bucket["doc_count"].as_u64().unwrap())
        .collect();
    assert_eq!(counts, [&[300][..], &[600; 5], &[300]].concat());
}
