//! Points and shapes: against a scan of every document, and case by case.

mod scan;

use serde_json::{Value, json};
use shardwell::{
    Aggregation, AggregationResult, BucketKey, Definition, ErrorKind, FieldMapping, GeoBounds, GeoPoint,
    Index, Op, Query, ReindexOptions, SearchRequest, ShapeRelation, Sort,
};

use self::scan::{Model, Random};
use crate::naive::{Fixture, ids};
use crate::support::sample::{assert_sound, commit};

fn of_type(name: &str, values: &[Value]) -> Fixture {
    with_mapping(json!({"type": name}), values)
}

fn with_mapping(mapping: Value, values: &[Value]) -> Fixture {
    Fixture::with(json!({"f": mapping}), &values.iter().map(|value| json!({"f": value})).collect::<Vec<_>>())
}

fn related(fixture: &Fixture, relation: &str, shape: impl Into<Value>) -> String {
    fixture.find(json!({"geo_shape": {"f": {"shape": shape.into(), "relation": relation}}}))
}

#[track_caller]
fn assert_rejects(fixture: &Fixture, value: Value, why: &str) {
    let error = fixture.add(&[json!({"f": value})]).expect_err(why).to_string();
    assert!(error.contains("field \"f\"") && error.contains(why), "{error}");
}

#[test]
fn searches_agree_with_a_scan_in_every_layout() {
    for (seed, shards) in [(1, 1), (2, 4)] {
        let (mut random, mut model) = (Random::new(seed), Model::default());
        let properties = json!({"one": {"type": "geo_point"}, "any": {"type": "geo_point"},
                                "shape": {"type": "geo_shape"}, "tag": {"type": "keyword"}});
        let definition =
            json!({"settings": {"number_of_shards": shards}, "mappings": {"properties": properties}});
        let fixture = Fixture::new(definition);
        for _ in 0..3 {
            commit(&fixture.index, |writer| {
                (0..400).try_for_each(|_| match model.change(&mut random) {
                    (id, Some(source)) => writer.apply(Op::index(&source).id(&id)).map(drop),
                    (id, None) => writer.apply(Op::delete(&id)).map(drop),
                })
            })
            .unwrap();
        }
        let centroid = json!({"size": 0, "aggs": {"a": {"geo_centroid": {"field": "any"}}}});
        let first_centroid = fixture.search(centroid.clone())["aggregations"].take();
        let mut check = |fixture: &Fixture| {
            assert_sound(&fixture.index);
            assert_eq!(fixture.search(centroid.clone())["aggregations"], first_centroid);
            (0..5).for_each(|_| model.check(fixture, &mut random));
        };
        check(&fixture);
        commit(&fixture.index, |writer| writer.merge(1).map(drop)).unwrap();
        check(&fixture);
        let parsing_again = ReindexOptions::default().body(r#"{"mappings": {"date_detection": false}}"#);
        for options in [ReindexOptions::shards(3), parsing_again] {
            fixture.index.reindex(&options, |_| {}).unwrap();
            check(&fixture);
        }
        let (directory, mut restored) = (tempfile::tempdir().unwrap(), Fixture::new(json!({})));
        fixture.index.backup(directory.path().join("backup")).unwrap();
        restored.index =
            Index::restore(directory.path().join("backup"), directory.path().join("again")).unwrap();
        check(&restored);
    }
}

#[test]
fn every_spelling_gives_the_same_point() {
    let spellings = [
        json!({"lat": 45, "lon": 11.25}),
        json!({"lon": "11.25", "lat": "45"}),
        json!("45, 11.25"),
        json!("45,11.25,300"),
        json!([11.25, 45]),
        json!([11.25, 45, 300]),
        json!("u2"),
        json!({"geohash": "u2000"}),
        json!("POINT (11.25 45)"),
        json!({"type": "Point", "coordinates": [11.25, 45]}),
        json!(null),
    ];
    let lists = spellings.iter().map(|spelling| json!([spelling, [0, 0]]));
    let values: Vec<Value> = spellings.iter().cloned().chain(lists).collect();
    let fixture = with_mapping(json!({"type": "geo_point", "null_value": [11.25, 45]}), &values);
    for centre in &spellings[..10] {
        let reply = fixture.search(json!({"query": {"geo_distance": {"distance": "1mm", "f": centre}}}));
        assert_eq!(reply["hits"]["total"]["value"], values.len(), "{centre}");
    }
    assert_rejects(&fixture, json!("91,0"), "latitude 91");
    assert_rejects(&fixture, json!([181, 0]), "longitude 181");
    assert_rejects(&fixture, json!({"lat": 1}), "\"lon\"");
    assert_rejects(&fixture, json!({"lat": 1, "lon": 2, "alt": 3}), "\"alt\"");
    assert_rejects(&fixture, json!("LINESTRING (1 2, 3 4)"), "not a point");
    for misfit in [json!("NaN,1"), json!("ai"), json!(""), json!(5), json!(true), json!([1])] {
        assert_rejects(&fixture, misfit, " is not ");
    }
    let flat = with_mapping(json!({"type": "geo_point", "ignore_z_value": false}), &[]);
    for high in [json!("1,2,3"), json!([1, 2, 3]), json!("POINT (1 2 3)")] {
        assert_rejects(&flat, high, "ignore_z_value");
    }
}

#[test]
fn malformed_values_are_left_out_whole() {
    let (ignored, exists) = (json!({"term": {"_ignored": "f"}}), json!({"exists": {"field": "f"}}));
    let values = [json!("100,10"), json!(["1,2", {"lat": 1}]), json!("nowhere")];
    let points = with_mapping(json!({"type": "geo_point", "ignore_malformed": true}), &values);
    assert_eq!([points.find(ignored.clone()), points.find(exists.clone())], ["1 2", "0"]);
    assert_eq!(points.find(json!({"geo_distance": {"distance": 1, "f": "80,-170"}})), "0");

    let values = [json!("POINT (1 2)"), json!({"type": "polygon", "coordinates": []}), json!("POINT EMPTY")];
    let shapes = with_mapping(json!({"type": "geo_shape", "ignore_malformed": true}), &values);
    assert_eq!([shapes.find(ignored), shapes.find(exists)], ["1", "0"]);
}

#[test]
fn templates_map_points_in_any_spelling() {
    let templates = json!([{"places": {"match": "*_at", "mapping": {"type": "geo_point"}}}]);
    let fixture = Fixture::new(json!({"mappings": {"dynamic_templates": templates}}));
    let source =
        json!({"a_at": [2, 1], "b_at": {"lat": 1, "lon": 2}, "c_at": "1,2", "d_at": [[2, 1], "3,4"]});
    fixture.add(&[source]).unwrap();
    for field in ["a_at", "b_at", "c_at", "d_at"] {
        assert_eq!(fixture.find(json!({"geo_distance": {"distance": "1m", field: [2, 1]}})), "0");
    }
}

#[test]
fn box_has_several_spellings_and_may_cross_the_date_line() {
    let fixture =
        of_type("geo_point", &[json!([179, 5]), json!([-179, 5]), json!([12, 46]), json!([180, 5])]);
    let find = |corners: Value| {
        fixture.find(json!({"geo_bounding_box": {"f": corners, "validation_method": "COERCE"}}))
    };
    for corners in [
        json!({"top_left": "9,170", "bottom_right": [-170, 0]}),
        json!({"top_right": "9,-170", "bottom_left": "POINT (170 0)"}),
        json!({"top": 9, "left": 170, "bottom": 0, "right": 190}),
        json!({"wkt": "BBOX (170, -170, 9, 0)"}),
    ] {
        assert_eq!(find(corners), "0 1 3");
    }
    assert_eq!(find(json!({"top_left": "u2", "bottom_right": "u2"})), "2");
    assert_eq!(find(json!({"top": 100, "left": -200, "bottom": -100, "right": 200})), "0 1 2 3");
}

#[test]
fn shapes_relate_across_holes_seams_and_the_date_line() {
    let shapes = [
        "POLYGON ((0 0, 10 0, 10 10, 0 10, 0 0), (4 4, 6 4, 6 6, 4 6, 4 4))",
        "MULTIPOLYGON (((20 0, 25 0, 20 5, 20 0)), ((25 0, 25 5, 20 5, 25 0)))",
        "POLYGON ((170 0, -170 0, -170 10, 170 10, 170 0))",
        "GEOMETRYCOLLECTION (POINT (5 5), LINESTRING (30 0, 33 7, 40 7))",
    ];
    let fixture = of_type("geo_shape", &shapes.map(Value::from));
    for (id, shape) in shapes.iter().enumerate() {
        for relation in ["intersects", "within", "contains"] {
            assert_eq!(related(&fixture, relation, *shape), id.to_string(), "{relation} {shape}");
        }
    }
    assert_eq!(related(&fixture, "contains", "BBOX (4, 6, 6, 4)"), "");
    assert_eq!(related(&fixture, "contains", "BBOX (3, 7, 7, 3)"), "");
    assert_eq!(related(&fixture, "contains", "LINESTRING (4 4, 6 4, 9 1)"), "0");
    assert_eq!(related(&fixture, "contains", "BBOX (21, 24, 4, 1)"), "1");
    assert_eq!(related(&fixture, "contains", "BBOX (175, -175, 4, 1)"), "2");
    assert_eq!(related(&fixture, "intersects", "POINT (-171 3)"), "2");
    assert_eq!(related(&fixture, "within", "BBOX (-180, 180, 90, -90)"), "0 1 2 3");
    assert_eq!(related(&fixture, "disjoint", "BBOX (10, 20, 1, 0)"), "2 3");
    let circle =
        |lon: f64, radius: &str| json!({"type": "circle", "coordinates": [lon, 2], "radius": radius});
    assert_eq!(related(&fixture, "contains", circle(2.0, "100km")), "0");
    assert_eq!(related(&fixture, "within", circle(22.0, "600km")), "1");
    let mut mixed = circle(2.0, "100km");
    mixed["geometries"] = json!([]);
    let error = fixture.try_search(json!({"query": {"geo_shape": {"f": {"shape": mixed}}}})).unwrap_err();
    assert!(error.to_string().contains("\"geometries\""), "{error}");
    assert_eq!(fixture.find(json!({"geo_distance": {"distance": "120km", "f": [-169, 5]}})), "2");

    let the_long_way = with_mapping(json!({"type": "geo_shape", "orientation": "cw"}), &[shapes[2].into()]);
    assert_eq!(related(&the_long_way, "intersects", "POINT (0 5)"), "0");
}

#[test]
fn shapes_in_an_array_of_objects_are_all_within_or_not() {
    let sources =
        [json!({"a": [{"f": "POINT (1 1)"}, {"f": "POINT (9 9)"}]}), json!({"a": {"f": "POINT (1 1)"}})];
    let fixture = Fixture::with(json!({"a.f": {"type": "geo_shape"}}), &sources);
    assert_eq!(
        fixture.find(json!({"geo_shape": {"a.f": {"shape": "BBOX (0, 2, 2, 0)", "relation": "within"}}})),
        "1"
    );
}

#[test]
fn invalid_shapes_are_rejected_and_large_ones_kept() {
    let corner = |turn: u32| {
        let (sine, cosine) = (f64::from(turn % 20_000) / 20_000.0 * std::f64::consts::TAU).sin_cos();
        [40.0 * cosine, 40.0 * sine]
    };
    let large = json!({"type": "Polygon", "coordinates": [(0..=20_000).map(corner).collect::<Vec<_>>()]});
    let fixture = of_type("geo_shape", &[large]);
    assert_sound(&fixture.index);
    assert_eq!(related(&fixture, "contains", "BBOX (-28, 28, 28, -28)"), "0");
    assert_eq!(related(&fixture, "contains", "BBOX (-29, 28, 28, -28)"), "");
    let open = "POLYGON ((0 0, 1 0, 1 1))";
    for (shape, why) in [
        (open, "must end at its first point"),
        ("POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))", "crosses itself"),
        ("POLYGON ((0 0, 1 0, 1 1, 0 0), (5 5, 6 5, 6 6, 5 5))", "hole outside"),
        ("LINESTRING (0 0)", "two points"),
        ("LINESTRING (0 0, 1 91)", "latitude 91"),
        ("LINESTRING (0 0, 1e300 1)", "around the Earth"),
        ("POINT (1 2) x", "needs the end"),
        (&"GEOMETRYCOLLECTION (".repeat(9_999), "limit of 16 levels"),
    ] {
        assert_rejects(&fixture, shape.into(), why);
    }
    assert_rejects(&fixture, json!({"type": "circle", "coordinates": [0, 0], "radius": "1m"}), "circle");
    let closing = with_mapping(json!({"type": "geo_shape", "coerce": true}), &[open.into()]);
    assert_eq!(related(&closing, "intersects", "POINT (0.9 0.1)"), "0");
}

#[test]
fn what_suits_no_geo_field_is_refused() {
    let properties = json!({"p": {"type": "geo_point"}, "s": {"type": "geo_shape"}, "n": {"type": "long"},
                            "bare": {"type": "geo_point", "doc_values": false}});
    let fixture = Fixture::with(properties, &[json!({"p": "1,2", "s": "POINT (2 1)", "bare": "1,2"})]);
    let near = |field: &str| json!({"geo_distance": {"distance": "1km", field: "1,2"}});
    let by_distance = |field: &str| json!({"sort": {"_geo_distance": {field: "1,2"}}});
    let aggregating = |name: &str, field: &str| json!({"aggs": {"a": {name: {"field": field}}}});
    let mut refused = vec![json!({"query": near("n")}), json!({"query": near("lacking")})];
    refused.extend(["n", "s", "bare", "lacking"].map(by_distance));
    refused.extend(["n", "bare"].map(|field| aggregating("geo_bounds", field)));
    for field in ["p", "s"] {
        refused.extend(["term", "prefix", "match"].map(|name| json!({"query": {name: {field: "1,2"}}})));
        refused.extend([json!({"query": {"range": {field: {"gt": 1}}}}), json!({"sort": field})]);
        refused.extend(["terms", "max", "stats"].map(|name| aggregating(name, field)));
        assert_eq!(fixture.find(json!({"exists": {"field": field}})), "0");
    }
    for body in refused {
        assert_eq!(
            fixture.try_search(body.clone()).unwrap_err().kind(),
            ErrorKind::InvalidArgument,
            "{body}"
        );
    }
    assert_eq!(fixture.find(near("bare")), "0");
    assert_eq!(fixture.find(json!({"query_string": {"query": "1"}})), "");
    assert_eq!(
        fixture.find(json!({"geo_distance": {"distance": 1, "x": "1,2", "ignore_unmapped": true}})),
        ""
    );
    let reply = fixture.search(json!({"sort": {"_geo_distance": {"x": "1,2", "ignore_unmapped": true}}}));
    assert_eq!((ids(&reply), &reply["hits"]["hits"][0]["sort"]), (vec!["0"], &json!(["Infinity"])));
}

#[test]
fn builders_search_by_place() {
    let directory = tempfile::tempdir().unwrap();
    let definition = Definition::builder().field("at", FieldMapping::geo_point()).build().unwrap();
    let index = Index::create(directory.path().join("cities"), &definition).unwrap();
    let cities =
        [("paris", 48.86, 2.35), ("lyon", 45.76, 4.84), ("suva", -18.14, 178.44), ("apia", -13.8, -171.8)];
    commit(&index, |writer| {
        cities.iter().try_for_each(|&(id, lat, lon)| {
            writer.apply(Op::index(&json!({"at": GeoPoint::new(lat, lon)}).to_string()).id(id)).map(drop)
        })
    })
    .unwrap();
    let (snapshot, geneva) = (index.snapshot().unwrap(), GeoPoint::new(46.2, 6.14));
    let find = |query| {
        let request = SearchRequest::new(query).sort_by(Sort::by_distance("at", [geneva]));
        snapshot.search(&request).unwrap().hits.into_iter().flat_map(|hit| hit.id).collect::<Vec<_>>()
    };
    let pacific =
        GeoBounds { top_left: GeoPoint::new(0.0, 170.0), bottom_right: GeoPoint::new(-20.0, -170.0) };
    assert_eq!(find(Query::geo_distance("at", geneva, 500e3)), ["lyon", "paris"]);
    assert_eq!(find(Query::geo_bounding_box("at", pacific)), ["apia", "suva"]);
    assert_eq!(
        find(Query::geo_polygon("at", [geneva, GeoPoint::new(40.0, 0.0), GeoPoint::new(47.0, 0.0)])),
        ["lyon"]
    );
    assert_eq!(find(Query::geo_shape("at", "POINT (2.35 48.86)", ShapeRelation::Contains)), ["paris"]);

    let each = Aggregation::geo_distance("at", geneva, [0.0..1e6, 1e6..f64::INFINITY])
        .with("box", Aggregation::geo_bounds("at"))
        .with("middle", Aggregation::geo_centroid("at"))
        .with("hashes", Aggregation::geohash_grid("at", 2))
        .with("tiles", Aggregation::geotile_grid("at", 5));
    let response = snapshot.search(&SearchRequest::default().aggregation("rings", each).unwrap()).unwrap();
    let [near, far] = response.aggregation("rings").unwrap().buckets() else { panic!() };
    let first_key = |name| near.aggregations.get(name).unwrap().buckets()[0].key.clone().unwrap();
    assert_eq!(
        [first_key("hashes"), first_key("tiles")],
        ["u0", "5/16/11"].map(|key| BucketKey::Text(key.into()))
    );
    let Some(AggregationResult::GeoCentroid(middle)) = near.aggregations.get("middle") else { panic!() };
    assert!(middle.count == 2 && (middle.location.unwrap().lat - 47.31).abs() < 1e-6);
    let Some(AggregationResult::GeoBounds(Some(bounds))) = far.aggregations.get("box") else { panic!() };
    assert_eq!([bounds.top_left.lon.round(), bounds.bottom_right.lon.round()], [178.0, -172.0]);
}
