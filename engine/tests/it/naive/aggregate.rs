//! Aggregations, by handing each bucket a list of its documents.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde_json::{Map, Value, json};

use super::{Naive, count, entry, list, number, text};

/// A value that sorts, and is a number or a keyword.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    /// In thousandths, which is as fine as the random values get.
    Number(i64),
    Text(String),
}

impl Naive {
    pub(super) fn aggregate(&self, aggs: &Value, docs: &[usize]) -> Map<String, Value> {
        let named = aggs.as_object().into_iter().flatten();
        named.map(|(name, body)| (name.clone(), self.one(body, docs))).collect()
    }

    fn one(&self, body: &Value, docs: &[usize]) -> Value {
        let (kind, options) = entry(body);
        let bucket = |mut head: Value, docs: &[usize]| {
            head["doc_count"] = docs.len().into();
            head.as_object_mut().unwrap().extend(self.aggregate(&body["aggs"], docs));
            head
        };
        let those =
            |keep: &dyn Fn(usize) -> bool| docs.iter().copied().filter(|&doc| keep(doc)).collect::<Vec<_>>();
        let matching = |query: &Value| {
            let scores = self.score(query);
            bucket(json!({}), &those(&|doc| scores[doc].is_some()))
        };
        match kind {
            "filter" => matching(options),
            "filters" => {
                json!({"buckets": list(&options["filters"]).iter().map(matching).collect::<Value>()})
            }
            "missing" => bucket(json!({}), &those(&|doc| self.read(doc, options).is_empty())),
            "global" => bucket(json!({}), &(0..self.docs.len()).collect::<Vec<_>>()),
            "cardinality" => json!({"value": self.group(docs, options, key).len()}),
            "terms" => self.terms(options, docs, bucket),
            "histogram" | "date_histogram" => json!({"buckets": self.histogram(options, docs, bucket)}),
            "range" => {
                let buckets = list(&options["ranges"]).iter().map(|range| {
                    let inside = |value: &Value| {
                        range.get("from").is_none_or(|from| number(value) >= number(from))
                            && range.get("to").is_none_or(|to| number(value) < number(to))
                    };
                    bucket(range.clone(), &those(&|doc| self.read(doc, options).into_iter().any(inside)))
                });
                json!({"buckets": buckets.collect::<Value>()})
            }
            _ => metric(kind, docs.iter().flat_map(|&doc| self.read(doc, options)).collect()),
        }
    }

    /// A document keeps a repeated number, but not a repeated keyword.
    fn read<'a>(&'a self, doc: usize, options: &'a Value) -> Vec<&'a Value> {
        let mut values: Vec<&Value> = self.docs[doc].values(text(&options["field"])).iter().collect();
        values.sort_by_key(|value| value.as_str());
        values.dedup_by(|a, b| a == b && a.is_string());
        if values.is_empty() { options.get("missing").into_iter().collect() } else { values }
    }

    fn group<K: Ord>(
        &self,
        docs: &[usize],
        options: &Value,
        key: impl Fn(&Value) -> K,
    ) -> BTreeMap<K, Vec<usize>> {
        let mut groups = BTreeMap::<K, Vec<usize>>::new();
        for &doc in docs {
            for key in self.read(doc, options).into_iter().map(&key).collect::<BTreeSet<K>>() {
                groups.entry(key).or_default().push(doc);
            }
        }
        groups
    }

    fn terms(&self, options: &Value, docs: &[usize], bucket: impl Fn(Value, &[usize]) -> Value) -> Value {
        let mut groups = self.group(docs, options, key);
        if options["min_doc_count"] == 0 {
            let everywhere = self.group(&(0..self.docs.len()).collect::<Vec<_>>(), options, key);
            everywhere.into_keys().for_each(|key| _ = groups.entry(key).or_default());
        }
        groups.retain(|value, docs| {
            let among = |values: &Value| list(values).iter().any(|listed| key(listed) == *value);
            let selected = options.get("include").is_none_or(among) && !among(&options["exclude"]);
            selected && docs.len() >= count(&options["min_doc_count"], 1)
        });
        let head = |key: &Key| match (key, text(&options["field"])) {
            (Key::Text(text), _) => json!({"key": text}),
            (Key::Number(number), "x") => json!({"key": *number as f64 / 1000.0}),
            (Key::Number(number), "flag") => {
                json!({"key": number / 1000, "key_as_string": (*number > 0).to_string()})
            }
            (Key::Number(number), _) => json!({"key": number / 1000}),
        };
        let mut groups: Vec<(Key, Vec<usize>)> = groups.into_iter().collect();
        let (by, direction) =
            options.get("order").map_or(("_count", "desc"), |order| (entry(order).0, text(entry(order).1)));
        let sign = if direction == "desc" { -1.0 } else { 1.0 };
        match by {
            "_key" if direction == "desc" => groups.reverse(),
            "_key" => {}
            "_count" => groups.sort_by_key(|(_, docs)| sign as i64 * docs.len() as i64),
            // A bucket without a value comes last in both directions.
            _ => groups.sort_by_cached_key(|(_, docs)| {
                let value = bucket(json!({}), docs)[by]["value"].as_f64();
                (value.is_none(), value.map(|value| (sign * value * 1e9).round() as i64))
            }),
        }
        let rest = groups.split_off(count(&options["size"], 10).min(groups.len()));
        json!({
            "doc_count_error_upper_bound": 0,
            "sum_other_doc_count": rest.iter().map(|(_, docs)| docs.len()).sum::<usize>(),
            "buckets": groups.iter().map(|(key, docs)| bucket(head(key), docs)).collect::<Value>(),
        })
    }

    fn histogram(&self, options: &Value, docs: &[usize], bucket: impl Fn(Value, &[usize]) -> Value) -> Value {
        let zone = TimeZone::get(options["time_zone"].as_str().unwrap_or("UTC")).unwrap();
        let offset = options["offset"].as_f64().unwrap_or(0.0);
        let unit = options["calendar_interval"].as_str();
        // Dates are numbered by their day or month on the zone's calendar.
        let epoch = jiff::civil::date(1970, 1, 1);
        let place = |value: &Value| match unit {
            None => ((number(value) - offset) / number(&options["interval"])).floor() as i64,
            Some(unit) => {
                let day = Timestamp::from_millisecond(number(value) as i64)
                    .unwrap()
                    .to_zoned_datetime(zone.clone())
                    .date();
                let months = i64::from(day.year() - 1970) * 12 + i64::from(day.month() - 1);
                if unit == "month" { months } else { (day - epoch).get_days().into() }
            }
        };
        let head = |place: i64| match unit {
            None => json!({"key": place as f64 * number(&options["interval"]) + offset}),
            Some(unit) => {
                let day =
                    epoch + if unit == "month" { Span::new().months(place) } else { Span::new().days(place) };
                let start = day.to_zoned_datetime(zone.clone()).unwrap().timestamp().as_millisecond();
                json!({"key": start, "key_as_string": day.to_string()})
            }
        };
        let groups = self.group(docs, options, place);
        let places = groups
            .keys()
            .next()
            .zip(groups.keys().last())
            .into_iter()
            .flat_map(|(&first, &last)| first..=last);
        let all = places.map(|place| (place, groups.get(&place).map_or(&[][..], Vec::as_slice)));
        let shown = all.filter(|(_, docs)| docs.len() >= count(&options["min_doc_count"], 0));
        shown.map(|(place, docs)| bucket(head(place), docs)).collect()
    }
}

fn key(value: &Value) -> Key {
    value
        .as_str()
        .map_or_else(|| Key::Number((number(value) * 1000.0).round() as i64), |text| Key::Text(text.into()))
}

fn metric(kind: &str, values: Vec<&Value>) -> Value {
    if kind == "value_count" {
        return json!({"value": values.len()});
    }
    let numbers = || values.iter().copied().map(number);
    let sum = fsum::FSum::with_all(numbers()).value();
    let stats = json!({
        "count": values.len(),
        "min": numbers().reduce(f64::min),
        "max": numbers().reduce(f64::max),
        "avg": (!values.is_empty()).then(|| sum / values.len() as f64),
        "sum": sum,
    });
    if kind == "stats" { stats } else { json!({"value": stats[kind]}) }
}
