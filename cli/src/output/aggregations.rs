//! Aggregations as tables: a row and a bar for each bucket, and a column for each metric inside it.

use serde_json::{Map, Value};

use super::table::{Table, bar};
use super::text::{number, safe};

/// Leaves room in 80 columns for a key and a few figures.
const BAR_COLUMNS: usize = 28;

/// A bucket, or the name above nested ones.
struct Row {
    label: String,
    docs: Option<u64>,
    metrics: Vec<(String, String)>,
}

/// A table for each bucket aggregation, and one for all the metrics outside them.
pub(super) fn tables(aggregations: &Map<String, Value>) -> Vec<String> {
    let mut tables: Vec<_> = aggregations
        .iter()
        .filter(|(_, aggregation)| has_buckets(aggregation))
        .map(|(name, aggregation)| bucket_table(name, aggregation))
        .collect();
    let metrics = metrics(aggregations.iter());
    if !metrics.is_empty() {
        let mut table = Table::new(["metric", ">value"]);
        metrics.into_iter().for_each(|(name, value)| table.row([name, value]));
        tables.push(table.to_string());
    }
    tables
}

fn has_buckets(aggregation: &Value) -> bool {
    aggregation.get("buckets").or(aggregation.get("doc_count")).is_some()
}

fn bucket_table(name: &str, aggregation: &Value) -> String {
    let mut rows = Vec::new();
    add_rows(aggregation, "", &mut rows);
    let mut columns: Vec<&str> = Vec::new();
    for (metric, _) in rows.iter().flat_map(|row| &row.metrics) {
        if !columns.contains(&metric.as_str()) {
            columns.push(metric);
        }
    }
    let titles = [safe(name).into_owned(), ">docs".to_owned()];
    let mut table = Table::new(
        titles.into_iter().chain(columns.iter().map(|name| format!(">{name}"))).chain([String::new()]),
    );
    let largest = rows.iter().filter_map(|row| row.docs).max().unwrap_or(0);
    for row in &rows {
        let value = |column: &&str| {
            row.metrics.iter().find(|(name, _)| name == column).map(|(_, value)| value.clone())
        };
        let start = [row.label.clone(), row.docs.map(number).unwrap_or_default()];
        let metrics = columns.iter().map(|column| value(column).unwrap_or_default());
        table.row(start.into_iter().chain(metrics).chain([bar(row.docs.unwrap_or(0), largest, BAR_COLUMNS)]));
    }
    table.to_string()
}

fn add_rows(aggregation: &Value, indent: &str, rows: &mut Vec<Row>) {
    let buckets: Vec<(String, &Value)> = match &aggregation["buckets"] {
        Value::Array(buckets) => buckets.iter().map(|bucket| (key_of(bucket), bucket)).collect(),
        Value::Object(keyed) => keyed.iter().map(|(key, bucket)| (safe(key).into_owned(), bucket)).collect(),
        _ => vec![("(matching)".to_owned(), aggregation)],
    };
    for (key, bucket) in buckets {
        let inner = || {
            let entries = bucket.as_object().into_iter().flatten();
            entries.filter(|(name, value)| {
                value.is_object() && *name != "meta" && !is_composite_key(name, aggregation)
            })
        };
        let significance = ["score", "bg_count"].into_iter().filter(|&name| bucket[name].is_number());
        let significance = significance.map(|name| (name.to_owned(), formatted(bucket, name)));
        rows.push(Row {
            label: format!("{indent}{key}"),
            docs: bucket["doc_count"].as_u64(),
            metrics: significance.chain(metrics(inner())).collect(),
        });
        let nested: Vec<_> = inner().filter(|(_, aggregation)| has_buckets(aggregation)).collect();
        for (name, aggregation) in &nested {
            let mut indent = format!("{indent}  ");
            if nested.len() > 1 || aggregation.get("buckets").is_none() {
                rows.push(Row { label: format!("{indent}{}:", safe(name)), docs: None, metrics: Vec::new() });
                indent += "  ";
            }
            add_rows(aggregation, &indent, rows);
        }
    }
    if let Some(others @ 1..) = aggregation["sum_other_doc_count"].as_u64() {
        let label = format!("{indent}(and {} in others)", number(others));
        rows.push(Row { label, docs: None, metrics: Vec::new() });
    }
}

fn is_composite_key(name: &str, aggregation: &Value) -> bool {
    name == "key" && aggregation.get("after_key").is_some()
}

/// A `composite` has a key for each source.
fn key_of(bucket: &Value) -> String {
    let Some(parts) = bucket["key"].as_object() else { return formatted(bucket, "key") };
    parts.values().map(|part| printed(part, false)).collect::<Vec<_>>().join("|")
}

/// The name and value of each single metric, and of each part of one such as `stats`.
fn metrics<'a>(aggregations: impl Iterator<Item = (&'a String, &'a Value)>) -> Vec<(String, String)> {
    let mut metrics = Vec::new();
    for (name, metric) in aggregations.filter(|(_, aggregation)| !has_buckets(aggregation)) {
        add_parts(name, metric, &mut metrics);
    }
    metrics
}

/// Each value inside a metric, under its path. The steps that say nothing are left out.
fn add_parts(label: &str, metric: &Value, metrics: &mut Vec<(String, String)>) {
    let parts = metric.as_object().into_iter().flatten();
    for (key, part) in parts.filter(|(key, _)| *key != "meta" && !key.ends_with("_as_string")) {
        let mut add = |label: &str, value: String| metrics.push((safe(label).into_owned(), value));
        match (key.as_str(), part) {
            ("value", _) => add(label, formatted(metric, key)),
            ("values", Value::Object(_)) => add_parts(label, part, metrics),
            ("values", Value::Array(points)) => points
                .iter()
                .for_each(|point| add(&format!("{label}.{}", point["key"]), formatted(point, "value"))),
            ("hits", _) if let Some(hits) = part["hits"].as_array() => {
                add(label, listed(hits.iter().map(|hit| &hit["_id"])))
            }
            ("top", Value::Array(top)) => {
                for field in
                    top.first().and_then(|first| first["metrics"].as_object()).into_iter().flat_map(Map::keys)
                {
                    add(
                        &format!("{label}.{field}"),
                        listed(top.iter().map(|document| &document["metrics"][field])),
                    );
                }
            }
            (_, Value::Object(_)) => add_parts(&format!("{label}.{key}"), part, metrics),
            (_, Value::Array(items)) => add(&format!("{label}.{key}"), listed(items.iter())),
            _ => add(&format!("{label}.{key}"), formatted(metric, key)),
        }
    }
}

fn listed<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    values.map(|value| printed(value, true)).collect::<Vec<_>>().join(", ")
}

/// The value under `key`, in the form that the reply gives for people, if it gives one.
fn formatted(parent: &Value, key: &str) -> String {
    printed(parent.get(format!("{key}_as_string")).unwrap_or(&parent[key]), key != "key")
}

fn printed(value: &Value, may_round: bool) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => safe(text).into_owned(),
        Value::Number(value) if value.is_f64() => {
            let value = value.as_f64().unwrap_or_default();
            // A mean's endless decimals are noise, but a key or a small value must stay distinct.
            let rounds = may_round && (1.0..1e12).contains(&value.abs());
            if rounds { (value * 1e3).round() / 1e3 } else { value }.to_string()
        }
        other => safe(&other.to_string()).into_owned(),
    }
}
