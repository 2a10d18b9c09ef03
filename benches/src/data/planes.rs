//! A document for each plane and day, and nested, geo-distance and wildcard searches drawn from them.

use anyhow::{Context, Result};
use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Collection, Group, Search};
use crate::options::Options;

/// Searches in each group.
const PER_GROUP: usize = 20;
/// From a part of one airport's planes to those of several airports.
const RADII: [&str; 4] = ["5km", "25km", "100km", "500km"];
const SCORE_MODES: [&str; 3] = ["avg", "max", "sum"];
/// So that the passes that warm OpenSearch up have over a thousand requests.
const REPEATS: usize = 3;
/// In metres. OpenSearch's formula loses its precision between points that are very close.
const DISTANCE_SLACK: f64 = 0.2;

pub fn collection(options: &Options) -> Result<Collection> {
    let (keyword, integer) = (json!({"type": "keyword"}), json!({"type": "integer"}));
    let flight = json!({
        "flight": integer, "origin": keyword, "dest": keyword,
        "dep_delay": integer, "arr_delay": integer, "air_time": integer, "distance": integer,
    });
    let properties = json!({
        "day": {"type": "date"},
        "carrier": keyword,
        "miles": integer,
        // Without them, OpenSearch would check each candidate against its source.
        "path": {"type": "wildcard", "doc_values": true},
        "flights": {"type": "nested", "properties": flight},
        "location": {"type": "geo_point"},
    });
    Collection::of_flights("planes", json!({"properties": properties}), options)
}

/// What a search takes from one document, so that it has hits.
#[derive(Deserialize)]
struct Plane {
    carrier: String,
    /// `/2013/01/01/UA/N14228/EWR-IAH-1545`, with a last part for each flight.
    path: String,
    /// Never empty.
    flights: Vec<Flight>,
    location: Value,
}

#[derive(Deserialize)]
struct Flight {
    origin: String,
    dest: String,
    distance: i64,
    dep_delay: Option<i64>,
}

/// Makes a part of a search from a document. Its number in the group chooses among the shapes.
type Draw<T> = fn(&Plane, usize) -> T;

/// Each class as a top 10, as a filter beside a term with the hits sorted, and as a count.
pub fn searches(planes: &Collection, seed: u64) -> Result<Vec<Group<Search>>> {
    let sample = Value::from(planes.sample("location", &mut Rng::with_seed(seed))?);
    let sample: Vec<Plane> = serde_json::from_value(sample).context("a document is not a plane's day")?;
    let mut sample = sample.iter().cycle();
    let mut groups = Vec::new();
    let classes: [(&str, Draw<Value>, Draw<Search>); 3] = [
        ("nested", nested, |plane, number| best(nested(plane, number))),
        ("geo distance", within, nearest),
        ("wildcard", wildcard, |plane, number| best(wildcard(plane, number))),
    ];
    for (class, query, top) in classes {
        let mut group = |kind: &str, draw: &dyn Fn(&Plane, usize) -> Search| {
            let searches = (0..PER_GROUP).zip(&mut sample).map(|(number, plane)| draw(plane, number));
            groups.push(Group::new(format!("{class}, {kind}"), searches).repeated(REPEATS));
        };
        group("top 10", &top);
        group("filter and sort", &|plane, number| {
            let filters = [json!({"term": {"carrier": plane.carrier}}), query(plane, number)];
            sorted(json!({"bool": {"filter": filters}}), json!([{"miles": "desc"}, {"day": "desc"}]))
        });
        group("count", &|plane, number| count(query(plane, number)));
    }
    Ok(groups)
}

fn best(query: Value) -> Search {
    Search::new(json!({"query": query, "track_total_hits": false}))
}

fn sorted(query: Value, sort: Value) -> Search {
    Search::new(json!({"query": query, "sort": sort, "track_total_hits": false}))
}

fn count(query: Value) -> Search {
    Search::new(json!({"query": query, "size": 0, "track_total_hits": true}))
}

/// Two conditions that one flight must meet.
fn nested(plane: &Plane, number: usize) -> Value {
    let flight = &plane.flights[number % plane.flights.len()];
    let (from, to) =
        (json!({"term": {"flights.origin": flight.origin}}), json!({"term": {"flights.dest": flight.dest}}));
    let late = json!({"range": {"flights.dep_delay": {"gte": flight.dep_delay.unwrap_or(0)}}});
    let as_far =
        json!({"range": {"flights.distance": {"gte": flight.distance - 100, "lte": flight.distance + 100}}});
    let both = match number % 4 {
        0 => json!({"must": [from, to]}),
        1 => json!({"must": to, "filter": late}),
        2 => json!({"must": from, "filter": as_far}),
        _ => json!({"must": as_far, "filter": late}),
    };
    json!({"nested": {"path": "flights", "query": {"bool": both}, "score_mode": SCORE_MODES[number % SCORE_MODES.len()]}})
}

fn within(plane: &Plane, number: usize) -> Value {
    json!({"geo_distance": {"distance": RADII[number % RADII.len()], "location": plane.location}})
}

fn nearest(plane: &Plane, number: usize) -> Search {
    let sort = json!([{"_geo_distance": {"location": plane.location, "order": "asc"}}]);
    Search { slack: DISTANCE_SLACK, ..sorted(within(plane, number), sort) }
}

/// Four shapes in five begin with `*`.
fn wildcard(plane: &Plane, number: usize) -> Value {
    let parts: Vec<&str> = plane.path.split('/').collect();
    let part = |place: usize| parts.get(place).copied().unwrap_or_default();
    let (year, month, tail, last_flight) = (part(1), part(2), part(5), part(parts.len() - 1));
    let Flight { origin, dest, .. } = &plane.flights[0];
    let pattern = match number % 5 {
        0 => format!("*{tail}*"),
        1 => format!("*{last_flight}"),
        2 => format!("*/{origin}-{dest}-*"),
        3 => format!("*/{month}/??/{}/*-{dest}-*", plane.carrier),
        _ => format!("/{year}/{month}/*/{tail:.3}*"),
    };
    json!({"wildcard": {"path": pattern}})
}
