//! A search from the body of Elasticsearch's `_search`.

use std::time::Duration;

use serde_json::Value;

use super::SearchRequest;
use crate::duration::parse_duration;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::query::aggregation::AggregationRequest;
use crate::query::hit_options::HitOptions;
use crate::query::options::{required_scalar, scalar};
use crate::query::parse;
use crate::query::rescore::Rescore;
use crate::query::sort::Sort;

#[rustfmt::skip]
const UNSUPPORTED_KEYS: &[&str] = &[
    "derived", "ext", "runtime_mappings", "search_pipeline", "sub_searches", "verbose_pipeline",
];

impl SearchRequest {
    /// Reads the body of Elasticsearch's `_search`. An empty text is the default request.
    pub fn from_json(body: &str) -> Result<Self> {
        if body.trim().is_empty() {
            return Ok(Self::default());
        }
        Self::from_value(&json::parse(body, "the search body")?)
    }

    /// [`Self::from_json`], for a body that is parsed already.
    pub fn from_value(body: &Value) -> Result<Self> {
        let (mut request, mut body) = (Self::default(), Object::new("search", body)?);
        request.read_matching(&mut body)?;
        request.read_page(&mut body)?;
        request.read_hits(&mut body)?;
        request.aggregations = AggregationRequest::read_all(&mut body)?;
        request.timeout = read_time(&mut body, "timeout")?;
        request.pit = body.get("pit").map(read_point_in_time).transpose()?;
        request.read_reply(&mut body)?;
        // The groups that a cluster counts the search under. They show in no answer.
        body.strings("stats")?;
        body.finish(UNSUPPORTED_KEYS)?;
        Ok(request)
    }

    fn read_matching(&mut self, body: &mut Object) -> Result<()> {
        self.query = super::retriever::read_query(body)?;
        self.post_filter = body.get("post_filter").map(|query| parse::query(query, 0)).transpose()?;
        self.rescores = Rescore::read_all(body.get("rescore"))?;
        self.min_score = body.number("min_score")?.map(|score| score as f32);
        Ok(())
    }

    fn read_page(&mut self, body: &mut Object) -> Result<()> {
        self.from = read_extent(body, "from")?.unwrap_or(self.from);
        self.size = read_extent(body, "size")?.unwrap_or(self.size);
        self.sort = body.get("sort").map(|sort| Sort::read_all(sort, 0)).transpose()?.unwrap_or_default();
        self.search_after = body.read("search_after", "a list of the last hit's sort values", |values| {
            values.as_array().cloned()
        })?;
        if self.search_after.is_some() && self.from > 0 {
            return Err(Error::argument("\"from\" must be 0 with \"search_after\""));
        }
        let up_to =
            body.read("track_total_hits", "true, false or a whole number", |value| {
                match scalar(value)?.as_str() {
                    "true" => Some(Some(u64::MAX)),
                    "false" | "-1" => Some(None),
                    number => number.parse().ok().map(Some),
                }
            })?;
        self.track_total_hits = up_to.unwrap_or(self.track_total_hits);
        Ok(())
    }

    fn read_hits(&mut self, body: &mut Object) -> Result<()> {
        self.hits = HitOptions::read(body)?;
        self.track_scores = body.boolean("track_scores")?.unwrap_or(false);
        self.profile = body.boolean("profile")?.unwrap_or(false);
        Ok(())
    }
}

/// A negative number is well formed, so it is a wrong argument and no wrong syntax.
fn read_extent(body: &mut Object, key: &'static str) -> Result<Option<usize>> {
    match body.get(key).and_then(scalar).and_then(|number| number.parse::<i64>().ok()) {
        Some(number @ ..0) => {
            Err(Error::argument(format!("[{key}] parameter cannot be negative, found [{number}]")))
        }
        _ => body.count(key),
    }
}

/// Elasticsearch writes no limit as -1.
fn read_time(object: &mut Object, key: &'static str) -> Result<Option<Duration>> {
    let time = object.scalar(key)?.filter(|time| time != "-1");
    time.map(|time| parse_duration(&time).map_err(|error| error.within(format!("[{key}]")))).transpose()
}

fn read_point_in_time(value: &Value) -> Result<(String, Option<Duration>)> {
    let mut pit = Object::new("pit", value)?;
    let id = required_scalar("pit", pit.required("id")?)?;
    let keep_alive = read_time(&mut pit, "keep_alive")?;
    pit.finish(&[]).map(|()| (id, keep_alive))
}
