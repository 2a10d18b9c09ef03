//! Groups with their counts and measures, and their order.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;
use shardwell_ingest::{Cell, Grid};

/// The answer to a [`Grouping`](super::Grouping). It serializes as `count --by --json` prints it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Groups {
    /// The documents that match. One with several values of a key is in several groups.
    pub count: u64,
    /// The name of each key.
    pub keys: Vec<String>,
    /// The name of each measure, such as `avg_delay`.
    pub measures: Vec<String>,
    /// In their order.
    pub groups: Vec<Group>,
    /// How many smaller groups were left out.
    pub left_out: u64,
}

/// The documents that have the same keys.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// `null` for the documents without a value.
    pub keys: Vec<Value>,
    /// How many documents it has.
    pub count: u64,
    /// `null` where none has a value.
    pub measures: Vec<Value>,
}

/// Numbers by size, and no value last.
fn compare(one: &Value, other: &Value) -> Ordering {
    match (one, other) {
        (Value::Null, _) | (_, Value::Null) => one.is_null().cmp(&other.is_null()),
        (Value::String(one), Value::String(other)) => one.cmp(other),
        (Value::Bool(one), Value::Bool(other)) => one.cmp(other),
        _ => one.as_f64().unwrap_or_default().total_cmp(&other.as_f64().unwrap_or_default()),
    }
}

impl Groups {
    /// With no groups yet. A row is an object in JSON, so a key whose name another column has gets a number.
    pub(super) fn named<'a>(keys: impl Iterator<Item = &'a str>, measures: Vec<String>) -> Self {
        let mut groups = Self { measures, ..Self::default() };
        for key in keys {
            let (mut name, mut number) = (key.to_owned(), 1);
            while groups.header().any(|taken| taken == name) {
                number += 1;
                name = format!("{key}_{number}");
            }
            groups.keys.push(name);
        }
        groups
    }

    /// By falling count, and then by key.
    pub(super) fn keep_largest(&mut self, most: usize) {
        let by_key = |a: &Group, b: &Group| {
            a.keys.iter().zip(&b.keys).map(|(a, b)| compare(a, b)).find(|order| order.is_ne())
        };
        self.groups
            .sort_by(|a, b| b.count.cmp(&a.count).then_with(|| by_key(a, b).unwrap_or(Ordering::Equal)));
        self.left_out += self.groups.len().saturating_sub(most) as u64;
        self.groups.truncate(most);
    }

    /// Key by key: a histogram's by its value, and any other by the documents that have it.
    pub(super) fn nest(&mut self, is_histogram: &[bool]) {
        let mut counts = HashMap::<&[Value], u64>::new();
        for group in &self.groups {
            (1..=group.keys.len())
                .for_each(|depth| *counts.entry(&group.keys[..depth]).or_default() += group.count);
        }
        let weights = |group: &Group| -> Vec<_> {
            let weight = |(at, &is_histogram): (usize, &bool)| {
                Reverse(if is_histogram { 0 } else { counts[&group.keys[..=at]] })
            };
            is_histogram.iter().enumerate().map(weight).collect()
        };
        let weights: Vec<_> = self.groups.iter().map(weights).collect();
        let mut weighed: Vec<_> = weights.into_iter().zip(self.groups.drain(..)).collect();
        weighed.sort_by(|(a_weights, a), (b_weights, b)| {
            let at_key =
                |at: usize| a_weights[at].cmp(&b_weights[at]).then_with(|| compare(&a.keys[at], &b.keys[at]));
            (0..is_histogram.len()).map(at_key).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        self.groups.extend(weighed.into_iter().map(|(_, group)| group));
    }

    /// The keys, `count`, and the measures.
    pub fn to_grid(&self) -> Grid {
        let cell = |value: Value| match value {
            Value::Null => Cell::Empty,
            Value::String(text) => Cell::Text(text),
            other => Cell::Json(other.to_string()),
        };
        let rows = self.groups.iter().map(|group| group.values().map(cell).collect());
        Grid { header: self.header().map(str::to_owned).collect(), rows: rows.collect() }
    }

    fn header(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(String::as_str).chain(["count"]).chain(self.measures.iter().map(String::as_str))
    }
}

impl Group {
    fn values(&self) -> impl Iterator<Item = Value> {
        self.keys.iter().cloned().chain([self.count.into()]).chain(self.measures.iter().cloned())
    }
}

impl Serialize for Groups {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = |group: &Group| self.header().map(str::to_owned).zip(group.values()).collect::<Value>();
        let mut reply = serializer.serialize_map(None)?;
        reply.serialize_entry("count", &self.count)?;
        reply.serialize_entry("groups", &self.groups.iter().map(object).collect::<Vec<_>>())?;
        reply.serialize_entry("other_groups", &self.left_out)?;
        reply.end()
    }
}
