//! Addresses, nanoseconds and bytes.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};
use shardwell::{Definition, Index, Op, ReindexOptions, Result, SearchRequest, Snapshot};
use tempfile::TempDir;

use crate::support::sample::{assert_sound, commit};

/// Documents 0, 1 and so on, with these values in the field `v`, written in several commits.
fn index_of(mapping: Value, values: &[Value]) -> (TempDir, Index) {
    let dir = tempfile::tempdir().unwrap();
    let body = json!({"settings": {"number_of_shards": 2}, "mappings": {"properties": {"v": mapping}}});
    let index = Index::create(dir.path().join("values"), &Definition::from_value(&body).unwrap()).unwrap();
    for part in values.iter().enumerate().collect::<Vec<_>>().chunks(values.len().div_ceil(3).max(1)) {
        commit(&index, |writer| {
            part.iter()
                .try_for_each(|(id, value)| writer.index(&id.to_string(), &json!({"v": value})).map(drop))
        })
        .unwrap();
    }
    (dir, index)
}

fn search(index: &Index, mut body: Value) -> Result<Value> {
    body["size"] = 1000.into();
    Ok(json!(index.snapshot()?.search(&SearchRequest::from_value(&body)?)?))
}

fn each_hit(reply: &Value, key: &str) -> Vec<Value> {
    reply["hits"]["hits"].as_array().unwrap().iter().map(|hit| hit[key].clone()).collect()
}

#[track_caller]
fn matching(index: &Index, query: Value) -> Vec<usize> {
    let reply = search(index, json!({"query": query, "sort": "_doc"})).unwrap();
    each_hit(&reply, "_id").iter().map(|id| id.as_str().unwrap().parse().unwrap()).collect()
}

fn rejection(index: &Index, value: Value) -> String {
    index.writer().unwrap().apply(Op::index(&json!({"v": value}).to_string())).unwrap_err().to_string()
}

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

#[test]
fn networks_ranges_and_sorts_of_addresses_agree_with_arithmetic_on_any_layout() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut address = || match random.bool() {
        true => IpAddr::from(Ipv4Addr::from_bits(0xc000_0200 + random.u32(..600))),
        false => IpAddr::from(Ipv6Addr::from_bits((0x2001_0db8 << 96) + random.u128(..600))),
    };
    let addresses: Vec<_> = (0..300).map(|_| address()).collect();
    let probes: Vec<_> = (0..40).map(|_| address()).collect();
    let (_dir, index) =
        index_of(json!({"type": "ip"}), &addresses.iter().map(|each| json!(each)).collect::<Vec<_>>());
    let those =
        |test: &dyn Fn(u128) -> bool| (0..300).filter(|&id| test(bits(addresses[id]))).collect::<Vec<_>>();

    for shards in [1, 3] {
        for (host_bits, probe) in (0..).zip(&probes).map(|(n, &probe)| (n % 11, probe)) {
            let network = format!("{probe}/{}", if probe.is_ipv4() { 32 } else { 128 } - host_bits);
            let inside = those(&|own| own >> host_bits == bits(probe) >> host_bits);
            assert_eq!(matching(&index, json!({"term": {"v": network}})), inside, "{network}");
            assert_eq!(
                matching(&index, json!({"range": {"v": {"gt": probe}}})),
                those(&|own| own > bits(probe))
            );
        }
        let mut sorted = addresses.clone();
        sorted.sort_by_key(|&address| bits(address));
        let sorted: Vec<_> = sorted.iter().map(|address| json!([address])).collect();
        assert_eq!(each_hit(&search(&index, json!({"sort": "v"})).unwrap(), "sort"), sorted);
        index.reindex(&ReindexOptions::shards(shards), |_| {}).unwrap();
        assert_sound(&index);
    }
}

#[test]
fn addresses_are_read_in_any_spelling_and_shown_in_one() {
    let values = [
        json!("10.0.0.9"),
        json!(["::ffff:10.0.0.9", "10.0.0.10"]),
        json!("2001:0DB8:0::1%eth0"),
        json!(null),
    ];
    let (_dir, index) = index_of(json!({"type": "ip"}), &values);
    assert_eq!(matching(&index, json!({"terms": {"v": ["10.0.0.10", "2001:db8::/32"]}})), [1, 2]);
    assert_eq!(matching(&index, json!({"query_string": {"query": "\"10.0.0.0/24\" oak"}})), [0, 1]);
    assert_eq!(matching(&index, json!({"term": {"v": "0.0.0.0/0"}})), [0, 1]);
    assert_eq!(matching(&index, json!({"exists": {"field": "v"}})), [0, 1, 2]);

    let terms = json!({"field": "v", "missing": "0.0.0.0", "exclude": ["10.0.0.10"]});
    let reply =
        search(&index, json!({"aggs": {"a": {"terms": terms}}, "sort": "v", "search_after": ["10.0.0.9"]}))
            .unwrap();
    let buckets = json!([{"key": "10.0.0.9", "doc_count": 2}, {"key": "0.0.0.0", "doc_count": 1}, {"key": "2001:db8::1", "doc_count": 1}]);
    assert_eq!(reply["aggregations"]["a"]["buckets"], buckets);
    assert_eq!(each_hit(&reply, "sort"), [json!(["2001:db8::1"]), json!([null])]);

    for wrong in ["10.0.0.256", "10.0.0.0/8", "", "localhost"] {
        assert!(rejection(&index, wrong.into()).contains(r#"ip field "v""#));
    }
    for wrong in [
        json!({"term": {"v": "10.0.0.0/33"}}),
        json!({"prefix": {"v": "10."}}),
        json!({"range": {"v": {"lt": "a"}}}),
    ] {
        assert!(search(&index, json!({"query": wrong})).unwrap_err().to_string().contains(r#""v""#));
    }
}

#[test]
fn nanoseconds_count_in_ranges_and_sorts_and_not_in_aggregations() {
    let values = [
        json!("2024-03-01T10:00:00.000900Z"),
        json!("2024-03-01T10:00:00.000000100Z"),
        json!("1709287200001.5"),
        json!("2024-03-02"),
    ];
    let (_dir, index) = index_of(json!({"type": "date_nanos"}), &values);
    let range = |bounds| matching(&index, json!({"range": {"v": bounds}}));
    assert_eq!(range(json!({"gt": "2024-03-01T10:00:00.000000100Z"})), [0, 2, 3]);
    assert_eq!(range(json!({"lte": "2024-03-01T10:00:00"})), [0, 1, 2]);
    assert_eq!(range(json!({"gte": "1900-01-01", "lt": "2024-03-01T10:00:00.0009Z||+1d"})), [0, 1, 2, 3]);
    assert_eq!(matching(&index, json!({"term": {"v": "2024-03-01T10:00:00.0009Z"}})), [0]);

    let aggs = json!({"days": {"date_histogram": {"field": "v", "calendar_interval": "day"}}, "first": {"min": {"field": "v"}}});
    let reply =
        search(&index, json!({"sort": "v", "search_after": [1_709_287_200_000_000_100u64], "aggs": aggs}))
            .unwrap();
    assert_eq!(
        each_hit(&reply, "sort")[..2],
        [json!([1_709_287_200_000_900_000u64]), json!([1_709_287_200_001_500_000u64])]
    );
    assert_eq!(reply["aggregations"]["days"]["buckets"][0]["doc_count"], 3);
    assert_eq!(
        reply["aggregations"]["first"],
        json!({"value": 1_709_287_200_000.0, "value_as_string": "2024-03-01T10:00:00.000Z"})
    );

    let printed =
        search(&index, json!({"sort": {"v": {"format": "strict_date_optional_time_nanos"}}})).unwrap();
    assert_eq!(each_hit(&printed, "sort")[0], json!(["2024-03-01T10:00:00.0000001Z"]));
    for outside in ["1969-12-31", "2263-01-01"] {
        assert!(rejection(&index, outside.into()).contains("outside the years 1970 to 2262"));
    }
}

#[test]
fn dates_of_both_resolutions_aggregate_together_and_do_not_sort_together() {
    let (_a, millis) = index_of(json!({"type": "date"}), &[json!("2024-03-01")]);
    let (_b, nanos) = index_of(json!({"type": "date_nanos"}), &[json!("2024-03-01T00:00:00.0000005Z")]);
    let both = [millis.snapshot().unwrap(), nanos.snapshot().unwrap()];
    let search = |body| Snapshot::search_all(&both, &SearchRequest::from_value(&body).unwrap());
    let distinct = search(json!({"aggs": {"a": {"cardinality": {"field": "v"}}}})).unwrap();
    assert_eq!(distinct.aggregation("a").unwrap().number(), Some(1.0));
    assert!(search(json!({"sort": "v"})).unwrap_err().to_string().contains("different types"));
}

#[test]
fn bytes_are_kept_and_with_doc_values_counted_and_never_searched() {
    let values = [json!("/w=="), json!("AAE="), json!("AAE"), json!(null)];
    let (_dir, plain) = index_of(json!({"type": "binary"}), &values);
    assert_eq!(plain.snapshot().unwrap().get("0", None).unwrap().unwrap().source, r#"{"v":"/w=="}"#);
    assert!(search(&plain, json!({"sort": "v"})).is_err());

    let (_dir, index) = index_of(json!({"type": "binary", "doc_values": true}), &values);
    assert_eq!(matching(&index, json!({"exists": {"field": "v"}})), [0, 1, 2]);
    let reply =
        search(&index, json!({"aggs": {"a": {"terms": {"field": "v", "order": {"_key": "asc"}}}}})).unwrap();
    assert_eq!(
        reply["aggregations"]["a"]["buckets"],
        json!([{"key": "AAE=", "doc_count": 2}, {"key": "/w==", "doc_count": 1}])
    );
    assert!(rejection(&index, "not Base64!".into()).contains(r#"binary field "v""#));
    for index in [&plain, &index] {
        let error = search(index, json!({"query": {"term": {"v": "AAE="}}})).unwrap_err();
        assert!(error.to_string().contains("cannot be searched"), "{error}");
    }
}
