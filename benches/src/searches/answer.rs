//! The reply to a search as rows of values, as SQL would give it, and whether two answers are the same.

use anyhow::{Result, ensure};
use serde_json::Value;

/// Scores are `f32`, and means and distances are computed in different orders.
const FRACTION_TOLERANCE: f64 = 1e-6;
/// What a metric aggregation may give, in the order of the columns.
const METRICS: [&str; 6] = ["value", "count", "min", "max", "avg", "sum"];

/// The total if it was counted, then the hits, then the aggregation named `a`.
///
/// A hit is its sort values or its score, since each engine may break a tie in its own way.
pub fn rows_of(reply: &[u8]) -> Result<Vec<Vec<Value>>> {
    let reply: Value = serde_json::from_slice(reply)?;
    ensure!(reply["timed_out"] != true, "a search timed out");
    let total = reply["hits"]["total"].get("value").map(|total| vec![total.clone()]);
    let hits = reply["hits"]["hits"].as_array().into_iter().flatten();
    let hits = hits.map(|hit| hit["sort"].as_array().cloned().unwrap_or_else(|| vec![hit["_score"].clone()]));
    let aggregated = reply["aggregations"].get("a").into_iter().flat_map(aggregation_rows);
    Ok(total.into_iter().chain(hits).chain(aggregated).collect())
}

/// A row for each innermost bucket: the keys that lead to it, its count, and its metrics.
fn aggregation_rows(aggregation: &Value) -> Vec<Vec<Value>> {
    let Some(buckets) = aggregation["buckets"].as_array() else {
        return vec![METRICS.iter().filter_map(|name| aggregation.get(name).cloned()).collect()];
    };
    let rows = buckets.iter().flat_map(|bucket| {
        let mut own = vec![bucket["key"].clone()];
        if bucket["a"].get("buckets").is_none() {
            own.push(bucket["doc_count"].clone());
        }
        aggregation_rows(&bucket["a"]).into_iter().map(move |inner| [own.clone(), inner].concat())
    });
    rows.collect()
}

/// Whether each of their rows begins with ours: SQL gives a hit's source in further columns.
/// Whole numbers must be equal, unless there is `slack`.
pub fn agree(ours: &[Vec<Value>], theirs: &[Vec<Value>], slack: f64) -> bool {
    let same_value = |(a, b): (&Value, &Value)| match a.as_f64().zip(b.as_f64()) {
        Some((a, b)) => {
            let rounding = if a.fract() == 0.0 && b.fract() == 0.0 { 0.0 } else { FRACTION_TOLERANCE };
            (a - b).abs() <= slack.max(rounding * a.abs().max(b.abs()))
        }
        None => a == b,
    };
    let same_row = |(a, b): (&Vec<Value>, &Vec<Value>)| a.len() <= b.len() && a.iter().zip(b).all(same_value);
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(same_row)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reply_becomes_the_rows_that_sql_would_give() -> Result<()> {
        let inner = json!([{"key": "x", "doc_count": 2, "a": {"value": 1.5}}, {"key": "y", "doc_count": 1}]);
        let reply = json!({
            "hits": {"total": {"value": 3}, "hits": [{"_score": 0.5}, {"_score": null, "sort": [7]}]},
            "aggregations": {"a": {"buckets": [{"key": 10, "doc_count": 3, "a": {"buckets": inner}}]}},
        });
        let rows = rows_of(reply.to_string().as_bytes())?;
        assert_eq!(json!(rows), json!([[3], [0.5], [7], [10, "x", 2, 1.5], [10, "y", 1]]));
        Ok(())
    }

    #[test]
    fn only_fractions_and_estimates_may_differ() {
        let same = |a: Value, b: Value, slack| agree(&[vec![a]], &[vec![b]], slack);
        assert!(same(json!(2), json!(2.0), 0.0) && same(json!(0.1), json!(0.1_f32), 0.0));
        assert!(!same(json!(1_370_000_000_000_u64), json!(1_370_000_000_001_u64), 0.0));
        assert!(!same(json!(0.1), json!(0.1001), 0.0) && !same(json!("a"), json!("b"), 0.0));
        assert!(same(json!(4000), json!(4010), 80.0) && !same(json!(4000), json!(4100), 80.0));
        assert!(!agree(&[], &[vec![json!(1)]], 0.0) && !agree(&[vec![json!(1)]], &[vec![]], 0.0));
    }
}
