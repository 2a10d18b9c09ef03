//! A million flights as flat events, and the requests of a dashboard on them, in JSON and in SQL.

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Map, Value, json};
use shardwell_bench_worker::protocol::PAGE;

use super::{Collection, Group, Search};
use crate::options::Options;

const KEYWORDS: [&str; 4] = ["carrier", "tailnum", "origin", "dest"];
const INTEGERS: [&str; 9] = [
    "flight",
    "sched_dep_time",
    "dep_time",
    "dep_delay",
    "sched_arr_time",
    "arr_time",
    "arr_delay",
    "air_time",
    "distance",
];
/// A request is a figure by itself, so it needs more runs than one among a hundred.
const REPEATS: usize = 10;
/// Planes whose flights are fetched.
const PAGES: usize = 20;
/// OpenSearch estimates the number of planes, which is about 4,000.
const CARDINALITY_SLACK: f64 = 80.0;

pub fn collection(options: &Options) -> Result<Collection> {
    let fields = [("time", "date")].into_iter();
    let fields =
        fields.chain(KEYWORDS.map(|name| (name, "keyword"))).chain(INTEGERS.map(|name| (name, "integer")));
    let properties: Map<_, _> = fields.map(|(name, kind)| (name.to_owned(), json!({"type": kind}))).collect();
    Collection::of_flights("events", json!({"properties": properties}), options)
}

/// Each request in a group of its own.
pub fn requests() -> Vec<Group<Search>> {
    let all = summaries().into_iter().chain(top_tens());
    all.map(|(name, search)| Group::new(name, [search]).repeated(REPEATS)).collect()
}

/// The requests without hits. `time` and `distance` are in every event; the delays and `air_time` are
/// missing from 3%, and `tailnum` from 1%.
pub fn summaries() -> Vec<(&'static str, Search)> {
    let all = Filter::new([], "true");
    let far = Filter::new([json!({"range": {"distance": {"gte": 500}}})], "distance >= 500");
    let late = json!({"range": {"dep_delay": {"gte": 15, "lte": 120}}});
    let count = Search::with_sql(
        json!({"size": 0, "track_total_hits": true, "query": late}),
        "SELECT count(*) FROM events WHERE dep_delay BETWEEN 15 AND 120",
    );
    let stats =
        "SELECT count(air_time), min(air_time), max(air_time), avg(air_time), sum(air_time) FROM events";
    let distinct = all
        .summary(json!({"cardinality": {"field": "tailnum"}}), "SELECT count(DISTINCT tailnum) FROM events");
    // DuckDB takes twice as long with `date_trunc` as with these casts and parts of dates.
    let days = "SELECT day::timestamp, n FROM (SELECT time::date AS day, count(*) n FROM events GROUP BY 1) ORDER BY 1";
    let months = |more: &str| {
        let groups = format!("SELECT year(time) y, month(time) m{more}, count(*) n FROM events GROUP BY ALL");
        format!("SELECT make_date(y, m, 1)::timestamp{more}, n FROM ({groups}) ORDER BY 1, n DESC{more}")
    };
    vec![
        ("terms", all.commonest("carrier")),
        ("terms with avg", all.mean_delay_by("carrier")),
        ("terms of 4,000 values", all.commonest("tailnum")),
        ("by day", all.summary(histogram("day"), days)),
        ("by month", all.summary(histogram("month"), &months(""))),
        ("by month with terms", all.summary(with(histogram("month"), terms("origin")), &months(", origin"))),
        ("terms with avg, one route", Filter::route().mean_delay_by("origin")),
        ("terms with avg, one month", Filter::june().mean_delay_by("dest")),
        ("terms with avg, most events", far.mean_delay_by("dest")),
        ("count of a range", count),
        ("stats", all.summary(json!({"stats": {"field": "air_time"}}), stats)),
        ("cardinality", Search { slack: CARDINALITY_SLACK, ..distinct }),
    ]
}

pub fn top_tens() -> Vec<(&'static str, Search)> {
    vec![
        ("top 10 by a number", Filter::new([], "true").top(PAGE, "dep_delay")),
        ("top 10, one route", Filter::route().top(PAGE, "dep_delay")),
        ("latest 10, one month", Filter::june().top(PAGE, "time")),
    ]
}

/// The latest flights of one plane: quick to find, and far apart in the index.
pub fn pages(events: &Collection, seed: u64) -> Result<Vec<Group<Search>>> {
    let sample = events.sample("tailnum", &mut Rng::with_seed(seed))?;
    let planes = sample.iter().filter_map(|event| event["tailnum"].as_str()).take(PAGES);
    let planes = planes
        .map(|plane| Filter::new([json!({"term": {"tailnum": plane}})], &format!("tailnum = '{plane}'")));
    let planes: Vec<Filter> = planes.collect();
    let group = |size| {
        Group::new(format!("fetch a page of {size}"), planes.iter().map(|plane| plane.top(size, "time")))
            .repeated(3)
    };
    Ok(vec![group(PAGE), group(100)])
}

/// Which events a request is about.
struct Filter {
    query: Value,
    sql: String,
}

impl Filter {
    fn new(clauses: impl IntoIterator<Item = Value>, sql: &str) -> Self {
        Filter { query: json!({"bool": {"filter": Value::from_iter(clauses)}}), sql: sql.to_owned() }
    }

    fn route() -> Self {
        let clauses = [json!({"term": {"carrier": "UA"}}), json!({"term": {"dest": "SFO"}})];
        Filter::new(clauses, "carrier = 'UA' AND dest = 'SFO'")
    }

    fn june() -> Self {
        let range = json!({"range": {"time": {"gte": "2013-06-01T00:00:00Z", "lt": "2013-07-01T00:00:00Z"}}});
        Filter::new([range], "time >= '2013-06-01' AND time < '2013-07-01'")
    }

    fn summary(&self, aggregation: Value, sql: &str) -> Search {
        let body =
            json!({"size": 0, "track_total_hits": false, "query": self.query, "aggs": {"a": aggregation}});
        Search::with_sql(body, sql)
    }

    fn commonest(&self, field: &str) -> Search {
        self.summary(terms(field), &self.terms_sql(field, ""))
    }

    fn mean_delay_by(&self, field: &str) -> Search {
        let aggregation = with(terms(field), json!({"avg": {"field": "arr_delay"}}));
        self.summary(aggregation, &self.terms_sql(field, ", avg(arr_delay)"))
    }

    fn terms_sql(&self, field: &str, more: &str) -> String {
        let rows = format!("FROM events WHERE {field} IS NOT NULL AND {}", self.sql);
        format!("SELECT {field}, count(*){more} {rows} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {PAGE}")
    }

    fn top(&self, size: usize, field: &str) -> Search {
        let sql =
            format!("SELECT {field}, * FROM events WHERE {} ORDER BY {field} DESC LIMIT {size}", self.sql);
        let body =
            json!({"size": size, "track_total_hits": false, "query": self.query, "sort": [{field: "desc"}]});
        Search::with_sql(body, &sql)
    }
}

fn terms(field: &str) -> Value {
    json!({"terms": {"field": field, "size": PAGE}})
}

fn histogram(unit: &str) -> Value {
    json!({"date_histogram": {"field": "time", "calendar_interval": unit, "min_doc_count": 1}})
}

fn with(mut aggregation: Value, inner: Value) -> Value {
    aggregation["aggs"] = json!({"a": inner});
    aggregation
}
