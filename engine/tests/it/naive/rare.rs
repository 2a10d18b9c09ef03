//! The rarer types: their mapping, their random values and queries, and what those match.
//!
//! A document has at most one of these fields, so that they add little to the time that an index takes to build.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::random::Random;
use super::score::Scores;
use super::{Doc, Naive, list, number, text};

/// Those that a document may have.
const WRITTEN: [&str; 10] =
    ["host", "instant", "span", "path", "note", "labels", "length", "release", "rank", "topics"];

/// Those that sort by their terms.
pub const SORTED: [&str; 5] = ["host", "release", "path", "shop", "tag_alias"];

pub fn properties() -> Value {
    json!({
        "host": {"type": "ip"},
        "instant": {"type": "date_nanos"},
        "span": {"type": "long_range"},
        "path": {"type": "wildcard"},
        "note": {"type": "match_only_text"},
        "labels": {"type": "flattened"},
        "length": {"type": "token_count", "analyzer": "whitespace"},
        "release": {"type": "version"},
        "rank": {"type": "rank_feature"},
        "topics": {"type": "rank_features"},
        "shop": {"type": "constant_keyword", "value": "b"},
        "tag_alias": {"type": "alias", "path": "tag"},
    })
}

fn has_field(name: &str) -> bool {
    let field = name.split('.').next().unwrap();
    WRITTEN.contains(&field) || SORTED.contains(&field)
}

/// Sorts as the values of the field do.
pub fn order(field: &str, value: &Value) -> Vec<u64> {
    let Some(value) = value.as_str() else { return vec![number(value) as u64] };
    match field {
        "host" => match value.parse().unwrap() {
            IpAddr::V4(address) => address.to_ipv6_mapped().segments().map(u64::from).into(),
            IpAddr::V6(address) => address.segments().map(u64::from).into(),
        },
        // A release follows its candidates.
        "release" => {
            let numbers = value.split(['.', '-']).filter_map(|part| part.parse().ok());
            numbers.chain([u64::MAX]).take(4).collect()
        }
        // Instants are all spelt at one width.
        _ => value.bytes().map(u64::from).collect(),
    }
}

/// The values that a query finds under a name.
pub fn values(doc: &Doc, name: &str) -> Vec<Value> {
    let (field, key) = name.split_once('.').map_or((name, None), |(field, key)| (field, Some(key)));
    let written = doc.values(field).iter();
    match field {
        "shop" => vec!["b".into()],
        "tag_alias" => doc.values("tag").to_vec(),
        "length" => written.map(|words| text(words).split(' ').count().into()).collect(),
        "labels" | "topics" => {
            let leaves = written.flat_map(|object| object.as_object().unwrap());
            let under_key = leaves.filter(|(own, _)| key.is_none_or(|key| key == *own));
            under_key.map(|(_, leaf)| leaf.clone()).collect()
        }
        _ => written.cloned().collect(),
    }
}

impl Random {
    /// A value for a query.
    pub(super) fn rare_value(&mut self, field: &str) -> Value {
        let (small, other) = (self.0.u8(..12), self.0.u8(..3));
        match field {
            "host" if self.one_in(5) => format!("2001:db8::{:x}", small + 1).into(),
            "host" => format!("10.0.{other}.{small}").into(),
            "instant" => format!("2021-03-01T00:00:00.00{other}0000{small:02}Z").into(),
            "release" if self.one_in(3) => format!("1.{other}.0-rc.{small}").into(),
            "release" => format!("1.{small}.{other}").into(),
            "span" => small.into(),
            "length" => (other + 1).into(),
            // With few bits, so that none is lost.
            "rank" => (f64::from(small + 1) / 4.0).into(),
            _ => self.word().into(),
        }
    }

    pub(super) fn add_rare_field(&mut self, source: &mut Value) {
        let field = self.pick(&WRITTEN);
        let value = |this: &mut Self| match field {
            "span" => {
                let first = this.0.u8(..12);
                json!({"gte": first, "lte": first + this.0.u8(..5)})
            }
            "note" | "length" => this.words(1, 4).into(),
            "labels" => json!({this.pick(&["a", "b"]): this.word(), "ab": this.word()}),
            "topics" => json!({this.pick(&["a", "ab"]): this.rare_value("rank")}),
            _ => this.rare_value(field),
        };
        let is_list = !matches!(field, "rank" | "topics") && self.one_in(6);
        source[field] = if is_list { self.several(0, 3, value).into() } else { value(self) };
    }

    pub(super) fn rare_query(&mut self) -> Value {
        let of_words = self.pick(&["path", "labels", "labels.a", "shop", "tag_alias"]);
        let field = self.pick(&["host", "instant", "length", "release", of_words, of_words]);
        match self.0.u8(..11) {
            0 => {
                let field = self.pick(&[field, field, "span"]);
                json!({"term": {field: {"value": self.rare_value(field)}}})
            }
            1 => json!({"terms": {field: self.several(1, 9, |this| this.rare_value(field))}}),
            2 | 3 => {
                let (lower, upper) = (self.pick(&["gt", "gte"]), self.pick(&["lt", "lte"]));
                let mut ends = [self.rare_value(field), self.rare_value(field)];
                ends.sort_by_key(|end| order(field, end));
                json!({"range": {field: {lower: ends[0], upper: ends[1]}}})
            }
            4 => {
                let (first, relation) = (self.0.u8(..12), self.pick(&["intersects", "within", "contains"]));
                json!({"range": {"span": {"gte": first, "lte": first + self.0.u8(..6), "relation": relation}}})
            }
            5 => json!({"wildcard": {of_words: {"value": format!("*{}*", self.word())}}}),
            6 => json!({"term": {"host": {"value": format!("10.0.{}.0/24", self.0.u8(..3))}}}),
            7 => json!({"exists": {"field": self.pick(&[field, "span", "note"])}}),
            8 => json!({self.pick(&["match", "match_phrase"]): {"note": {"query": self.words(1, 2)}}}),
            _ => {
                let field = self.pick(&["rank", "topics.a"]);
                match self.0.bool() {
                    true => json!({"rank_feature": {"field": field, "linear": {}}}),
                    false => json!({"rank_feature": {"field": field, "saturation": {"pivot": 2}}}),
                }
            }
        }
    }
}

impl Naive {
    /// `None` unless the query is on one of these fields.
    pub(super) fn on_rare_field(&self, kind: &str, body: &Value, boost: f32) -> Option<Scores> {
        let (field, options) = match body["field"].as_str() {
            Some(field) => (field, body),
            None => body.as_object()?.iter().map(|(field, options)| (field.as_str(), options)).next()?,
        };
        let score = |doc: &Doc| {
            let values = values(doc, field);
            let score = match kind {
                "rank_feature" => {
                    let value = number(values.first()?) as f32;
                    let pivot = options["saturation"]["pivot"].as_f64().map(|pivot| pivot as f32);
                    pivot.map_or(value, |pivot| 1.0 - pivot / (value + pivot))
                }
                "match" => {
                    let has = |word: &&str| values.iter().any(|note| has_run(note, word));
                    Some(text(&options["query"]).split(' ').filter(has).count()).filter(|&found| found > 0)?
                        as f32
                }
                _ => values.iter().any(|value| passes(kind, field, options, value)).then_some(1.0)?,
            };
            Some(boost * score)
        };
        has_field(field).then(|| self.docs.iter().map(score).collect())
    }
}

fn has_run(note: &Value, words: &str) -> bool {
    format!(" {} ", text(note)).contains(&format!(" {words} "))
}

fn passes(kind: &str, field: &str, options: &Value, value: &Value) -> bool {
    let wanted = &options["value"];
    match kind {
        "exists" => true,
        "term" if field == "span" => relates(value, &json!({"gte": wanted, "lte": wanted})),
        "range" if field == "span" => relates(value, options),
        "term" => match wanted.as_str().and_then(|network| network.strip_suffix("0/24")) {
            Some(network) => text(value).starts_with(network),
            None => value == wanted,
        },
        "terms" => list(options).contains(value),
        "wildcard" => text(value).contains(text(wanted).trim_matches('*')),
        "match_phrase" => has_run(value, text(&options["query"])),
        "range" => options.as_object().unwrap().iter().all(|(end, bound)| {
            let side = order(field, value).cmp(&order(field, bound));
            (side.is_eq() && end.ends_with('e'))
                || if end.starts_with('g') { side.is_gt() } else { side.is_lt() }
        }),
        _ => panic!("the naive engine has no {kind} query on {field}"),
    }
}

fn relates(span: &Value, query: &Value) -> bool {
    let [(first, last), (low, high)] = [span, query].map(|ends| (number(&ends["gte"]), number(&ends["lte"])));
    match query["relation"].as_str() {
        Some("within") => low <= first && last <= high,
        Some("contains") => first <= low && high <= last,
        _ => first <= high && low <= last,
    }
}
