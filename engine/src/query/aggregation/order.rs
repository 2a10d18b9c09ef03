//! The order of buckets: by count, by key, or by a number that a nested aggregation computes.

use super::{AggregationRequest, Asked};
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};
use crate::query::options::{choose, required_scalar};

/// Each bucket holds a number for each criterion.
const MAX_CRITERIA: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub by: OrderBy,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum OrderBy {
    Count,
    Key,
    /// The places of nested aggregations, each among its parent's children, and the name of a number of the last.
    /// All but the last have a single bucket.
    Nested(Vec<usize>, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Statistic {
    Count,
    Min,
    Max,
    Avg,
    Sum,
}

impl Statistic {
    pub const NAMED: [(&str, Self); 5] = [
        ("count", Self::Count),
        ("min", Self::Min),
        ("max", Self::Max),
        ("avg", Self::Avg),
        ("sum", Self::Sum),
    ];
}

impl Order {
    /// The criteria under `order`, or else `default`. Ties that they leave go to the lower key.
    pub(super) fn read_all(
        options: &mut Object,
        children: &[AggregationRequest],
        default: Self,
    ) -> Result<Vec<Self>> {
        let mut order = Vec::new();
        for criteria in options.get("order").map(json::one_or_many).unwrap_or_default() {
            for (path, direction) in json::entries("order", criteria)? {
                let direction = required_scalar("order", direction)?;
                let descending = choose("order", &direction, &[("asc", false), ("desc", true)], &[])?;
                let by = match path.as_str() {
                    "_count" => OrderBy::Count,
                    "_key" | "_term" | "_time" => OrderBy::Key,
                    path => nested(path, children).map_err(|error| error.within("[order]"))?,
                };
                order.push(Self { by, descending });
            }
        }
        if order.len() > MAX_CRITERIA {
            return Err(Error::limit(format!("[order] has more criteria than the limit of {MAX_CRITERIA}")));
        }
        Ok(if order.is_empty() { vec![default] } else { order })
    }
}

/// Reads a path such as `cheap>prices.avg`.
fn nested(path: &str, mut level: &[AggregationRequest]) -> Result<OrderBy> {
    let mut places = Vec::new();
    let mut steps = path.split('>').peekable();
    while let Some(step) = steps.next() {
        let (name, number) = match step.strip_suffix(']').and_then(|step| step.split_once('[')) {
            Some(parts) => parts,
            None if steps.peek().is_some() || level.iter().any(|child| child.name == step) => (step, ""),
            None => {
                let mut splits = step.rmatch_indices('.').map(|(at, _)| (&step[..at], &step[at + 1..]));
                let known = splits.find(|(name, _)| level.iter().any(|child| child.name == *name));
                known.or(step.rsplit_once('.')).unwrap_or((step, ""))
            }
        };
        let place = level.iter().position(|child| child.name == name).ok_or_else(|| {
            let known = level.iter().map(|child| child.name.as_str()).chain(["_count", "_key"]);
            Error::argument(format!("there is no nested aggregation {:?}", brief(&name)))
                .suggesting(name, known)
        })?;
        places.push(place);
        let kind = &level[place].kind;
        match (kind, number, steps.peek()) {
            (_, "", Some(_)) if kind.has_one_bucket() => level = &level[place].children,
            (_, "" | "doc_count", None) if kind.has_one_bucket() => {
                return Ok(OrderBy::Nested(places, number.into()));
            }
            (Asked::Pipeline(_), ..) => {
                return Err(
                    Error::argument("it cannot name a pipeline").with_hint("sort with \"bucket_sort\"")
                );
            }
            (_, _, None) if kind.has_figure(number) => return Ok(OrderBy::Nested(places, number.into())),
            _ => break,
        }
    }
    Err(Error::argument(format!("{:?} does not name one number for each bucket", brief(&path))))
}
