//! A search engine that looks at every document, and shares no code with the real one.
//!
//! It knows one mapping, [`mapping`], and texts of lowercase words between spaces.

mod aggregate;
pub mod graph;
mod pair;
pub mod random;
mod rare;
mod score;
mod sort;

use serde_json::{Value, json};

pub use self::pair::{Fixture, Pair, ids, reply};

const POSITION_GAP: i64 = 100;

pub fn mapping() -> Value {
    let mut mapping = json!({"properties": {
        "title": {"type": "text"},
        "body": {"type": "text"},
        "tag": {"type": "keyword"},
        "n": {"type": "long"},
        "x": {"type": "double"},
        "day": {"type": "date"},
        "flag": {"type": "boolean"},
    }});
    mapping["properties"].as_object_mut().unwrap().append(rare::properties().as_object_mut().unwrap());
    mapping
}

#[derive(Clone, Debug)]
pub struct Doc {
    pub id: String,
    pub routing: Option<String>,
    pub source: Value,
    title: Vec<(i64, String)>,
    body: Vec<(i64, String)>,
}

impl Doc {
    pub fn new(id: impl ToString, routing: Option<&str>, source: Value) -> Self {
        let [title, body] = ["title", "body"].map(|field| tokens(list(&source[field])));
        Self { id: id.to_string(), routing: routing.map(Into::into), source, title, body }
    }

    fn values(&self, field: &str) -> &[Value] {
        list(&self.source[field])
    }

    /// Ascending. Dates are written as milliseconds.
    fn numbers(&self, field: &str) -> Vec<f64> {
        let mut numbers: Vec<f64> = self.values(field).iter().map(number).collect();
        numbers.sort_by(f64::total_cmp);
        numbers
    }

    /// The words of a text field, with their positions.
    fn tokens(&self, field: &str) -> &[(i64, String)] {
        if field == "title" { &self.title } else { &self.body }
    }

    /// The words of a text field, or the values of a keyword field.
    fn terms(&self, field: &str) -> Vec<&str> {
        match field {
            "tag" => self.values(field).iter().map(text).collect(),
            _ => self.tokens(field).iter().map(|(_, word)| word.as_str()).collect(),
        }
    }
}

fn tokens(texts: &[Value]) -> Vec<(i64, String)> {
    let (mut tokens, mut position) = (Vec::new(), 0);
    for value in texts {
        for word in text(value).split_whitespace() {
            tokens.push((position, word.into()));
            position += 1;
        }
        position += POSITION_GAP;
    }
    tokens
}

fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_bool().map(f64::from).or(value.as_f64()).unwrap()
}

fn count(value: &Value, default: usize) -> usize {
    value.as_u64().map_or(default, |count| count as usize)
}

/// The key and value of an object's first entry.
fn entry(object: &Value) -> (&str, &Value) {
    object.as_object().unwrap().iter().map(|(key, value)| (key.as_str(), value)).next().unwrap()
}

/// What two engines have to agree on.
#[derive(Debug, PartialEq)]
pub struct Answer {
    pub hits: Vec<Hit>,
    pub total: Value,
    pub aggregations: Value,
}

#[derive(Debug, PartialEq)]
pub struct Hit {
    pub id: String,
    pub routing: Option<String>,
    pub score: Option<f32>,
    /// Without those for `_score` and `_doc`.
    pub sort: Vec<Value>,
}

/// The live documents, in the order in which they were last written.
#[derive(Clone, Default)]
pub struct Naive {
    pub docs: Vec<Doc>,
}

impl Naive {
    /// Each document's score, if it matches.
    pub fn scores(&self, request: &Value) -> Vec<Option<f32>> {
        self.score(request.get("query").unwrap_or(&json!({"match_all": {}})))
    }

    /// The answer to a search whose query gave these scores.
    pub fn answer(&self, request: &Value, scores: &[Option<f32>]) -> Answer {
        let least = request["min_score"].as_f64().unwrap_or(0.0) as f32;
        let scored = scores.iter().enumerate().filter_map(|(place, score)| Some((place, (*score)?)));
        let mut matches: Vec<(usize, f32)> = scored.filter(|&(_, score)| score >= least).collect();
        let aggregations = request.get("aggs").map_or(Value::Null, |aggs| {
            self.aggregate(aggs, &matches.iter().map(|&(place, _)| place).collect::<Vec<_>>()).into()
        });
        if let Some(filter) = request.get("post_filter") {
            let passes = self.score(filter);
            matches.retain(|&(place, _)| passes[place].is_some());
        }
        let total = match &request["track_total_hits"] {
            Value::Bool(false) => Value::Null,
            up_to if up_to != true && matches.len() > count(up_to, 10_000) => {
                json!({"value": count(up_to, 10_000), "relation": "gte"})
            }
            _ => json!({"value": matches.len(), "relation": "eq"}),
        };
        Answer { hits: self.page(request, matches), total, aggregations }
    }
}
