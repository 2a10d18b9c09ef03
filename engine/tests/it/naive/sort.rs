//! The order of hits, and the page of it that a request asks for.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::{Doc, Hit, Naive, count, entry, list, number, rare, text};

impl Naive {
    /// `matches` are in write order, which a stable sort keeps among ties.
    pub(super) fn page(&self, request: &Value, matches: Vec<(usize, f32)>) -> Vec<Hit> {
        let by_score = json!([{"_score": {"order": "desc"}}]);
        let keys: Vec<(&str, &Value)> =
            list(request.get("sort").unwrap_or(&by_score)).iter().map(entry).collect();
        let with_values = matches.into_iter().map(|(place, score)| {
            let values = keys.iter().map(|&(field, options)| match field {
                "_score" => (None, json!(score)),
                "_doc" => (None, json!(place)),
                _ if rare::SORTED.contains(&field) => rare_sort_value(&self.docs[place], field, options),
                _ => (None, sort_value(&self.docs[place], field, options)),
            });
            (&self.docs[place], score, values.collect::<Vec<_>>())
        });
        let mut sorted: Vec<_> = with_values.collect();
        let directions: Vec<_> = keys
            .iter()
            .map(|(_, options)| (options["order"] == "desc", options["missing"] == "_first"))
            .collect();
        sorted.sort_by(|(.., a), (.., b)| {
            let mut orders =
                directions.iter().zip(a.iter().zip(b)).map(|(&direction, (a, b))| compare(a, b, direction));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        let scored = request["track_scores"] == true || keys.iter().any(|&(field, _)| field == "_score");
        let page = sorted.into_iter().skip(count(&request["from"], 0)).take(count(&request["size"], 10));
        let hits = page.map(|(doc, score, values)| {
            let of_fields = keys.iter().zip(values).filter(|((field, _), _)| !field.starts_with('_'));
            let sort = of_fields.map(|(_, (_, value))| value).collect();
            Hit { id: doc.id.clone(), routing: doc.routing.clone(), score: scored.then_some(score), sort }
        });
        hits.collect()
    }
}

/// A sort value, behind its [`rare::order`] if its spelling does not sort.
type Ordered = (Option<Vec<u64>>, Value);

fn compare(
    (a_order, a): &Ordered,
    (b_order, b): &Ordered,
    (descending, missing_first): (bool, bool),
) -> Ordering {
    let as_number =
        |value: &Value| value.as_f64().or_else(|| text(value).strip_suffix("inity")?.parse().ok());
    let order = match (a.is_null(), b.is_null()) {
        (false, false) if a_order.is_some() => a_order.cmp(b_order),
        (false, false) => match (as_number(a), as_number(b)) {
            (Some(a), Some(b)) => a.total_cmp(&b),
            _ => text(a).cmp(text(b)),
        },
        (a, b) => return if missing_first { b.cmp(&a) } else { a.cmp(&b) },
    };
    if descending { order.reverse() } else { order }
}

/// Which of several values counts, and what stands in for none.
fn mode_and_missing(options: &Value) -> (&str, Option<&Value>) {
    let mode = options["mode"].as_str().unwrap_or(if options["order"] == "desc" { "max" } else { "min" });
    (mode, options.get("missing").filter(|&missing| missing != "_first" && missing != "_last"))
}

fn rare_sort_value(doc: &Doc, field: &str, options: &Value) -> Ordered {
    let ((mode, given), mut values) = (mode_and_missing(options), rare::values(doc, field));
    values.extend(given.filter(|_| values.is_empty()).cloned());
    let ordered = values.into_iter().map(|value| (Some(rare::order(field, &value)), value));
    let by_order = |a: &Ordered, b: &Ordered| a.0.cmp(&b.0);
    if mode == "max" { ordered.max_by(by_order) } else { ordered.min_by(by_order) }.unwrap_or_default()
}

fn sort_value(doc: &Doc, field: &str, options: &Value) -> Value {
    let (descending, missing) = (options["order"] == "desc", &options["missing"]);
    let (mode, given) = mode_and_missing(options);
    if field == "tag" {
        let tags = doc.terms(field).into_iter();
        let tag = if mode == "max" { tags.max() } else { tags.min() };
        return json!(tag.or(given.map(text)));
    }
    let (numbers, greatest) = (doc.numbers(field), (missing == "_first") == descending);
    let value = match (mode, &numbers[..], given) {
        (_, [], Some(given)) => number(given),
        (_, [], None) if field == "x" => return json!(if greatest { "Infinity" } else { "-Infinity" }),
        (_, [], None) if field == "flag" => return json!(if greatest { i32::MAX } else { i32::MIN }),
        (_, [], None) => return json!(if greatest { i64::MAX } else { i64::MIN }),
        ("min", [least, ..], _) => *least,
        ("max", [.., most], _) => *most,
        ("sum", ..) => numbers.iter().sum(),
        ("avg", ..) => numbers.iter().sum::<f64>() / numbers.len() as f64,
        _ => (numbers[(numbers.len() - 1) / 2] + numbers[numbers.len() / 2]) / 2.0,
    };
    if field == "x" { json!(value) } else { json!((value + 0.5).floor() as i64) }
}
