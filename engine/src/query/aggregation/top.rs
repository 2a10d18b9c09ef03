//! The aggregations of a bucket's first documents: `top_hits`, `top_metrics` and the samplers.

use super::ValueSource;
use super::source::{SourceRequest, Wanted};
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::mapping::Definition;
use crate::query::HitOptions;
use crate::query::sort::{Sort, SortBy, SortKey};

/// Elasticsearch's `index.max_inner_result_window`. Every bucket holds this many while it is read.
const MAX_TOP: usize = 100;
/// Each reads the chosen documents once more.
const MAX_METRICS: usize = 64;

/// The keys of a sort in each index. They are empty for the order by score.
#[derive(Debug, Default)]
pub(crate) struct Ranking(Vec<Vec<SortKey>>);

#[derive(Clone, Debug)]
pub(crate) struct TopHits<R = Ranking> {
    pub ranking: R,
    pub from: usize,
    pub size: usize,
    pub track_scores: bool,
    pub options: HitOptions,
}

#[derive(Clone, Debug)]
pub(crate) struct TopMetrics<S = ValueSource, R = Ranking> {
    /// Each under its field's name.
    pub metrics: Vec<(String, S)>,
    pub ranking: R,
    pub size: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Sampler<S = ValueSource> {
    pub size: usize,
    /// At most so many documents with each value of a source.
    pub variety: Option<(S, usize)>,
}

impl Ranking {
    pub(super) fn resolve(sort: &[Sort], indexes: &[&Definition], level: &str, clock: Clock) -> Result<Self> {
        let keys = indexes.iter().map(|index| Sort::resolve_all(sort, index, level, clock));
        let this = Self(keys.collect::<Result<_>>()?);
        for (key, first) in this.0.iter().flat_map(|own| own.iter().zip(this.keys(0))) {
            let problem = match key.by {
                _ if !key.agrees_with(first) => "the indexes give it different types",
                SortBy::Id | SortBy::Doc if !level.is_empty() => "nested objects have none of their own",
                _ => continue,
            };
            return Err(Error::argument(format!("cannot sort by {}: {problem}", key.describe())));
        }
        Ok(this)
    }

    pub fn keys(&self, index: usize) -> &[SortKey] {
        self.0.get(index).map_or(&[], Vec::as_slice)
    }

    /// Whether the best score comes first.
    pub fn is_led_by_score(&self) -> bool {
        self.keys(0).first().is_none_or(|key| matches!(key.by, SortBy::Score) && key.descending)
    }

    pub fn needs_scores(&self) -> bool {
        self.keys(0).is_empty() || self.keys(0).iter().any(|key| matches!(key.by, SortBy::Score))
    }
}

impl TopHits<Vec<Sort>> {
    pub(super) fn read(options: &mut Object) -> Result<Self> {
        let this = Self {
            ranking: options.get("sort").map(|sort| Sort::read_all(sort, 0)).transpose()?.unwrap_or_default(),
            from: options.count("from")?.unwrap_or(0),
            size: options.count("size")?.unwrap_or(3),
            track_scores: options.boolean("track_scores")?.unwrap_or(false),
            options: HitOptions::read(options)?,
        };
        check_window(this.from.saturating_add(this.size)).map(|()| this)
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], level: &str, clock: Clock) -> Result<TopHits> {
        let Self { from, size, track_scores, .. } = *self;
        if self.options.explain && !level.is_empty() {
            return Err(Error::unsupported("\"explain\" is not supported for nested objects"));
        }
        let ranking = Ranking::resolve(&self.ranking, indexes, level, clock)?;
        Ok(TopHits { ranking, from, size, track_scores, options: self.options.clone() })
    }
}

impl TopMetrics<SourceRequest, Vec<Sort>> {
    pub(super) fn read(options: &mut Object) -> Result<Self> {
        let metrics = json::one_or_many(options.required("metrics")?);
        if metrics.len() > MAX_METRICS {
            return Err(Error::limit(format!(
                "\"metrics\" has more entries than the limit of {MAX_METRICS}"
            )));
        }
        let metrics = metrics.iter().map(|metric| {
            SourceRequest::read_alone("metrics", metric).map(|source| (source.field.clone(), source))
        });
        let size = options.positive("size")?.unwrap_or(1);
        check_window(size)?;
        Ok(Self {
            metrics: metrics.collect::<Result<_>>()?,
            ranking: Sort::read_all(options.required("sort")?, 0)?,
            size,
        })
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], level: &str, clock: Clock) -> Result<TopMetrics> {
        let metrics = self
            .metrics
            .iter()
            .map(|(name, source)| Ok((name.clone(), source.resolve(indexes, Wanted::Keys, clock.now)?)));
        let ranking = Ranking::resolve(&self.ranking, indexes, level, clock)?;
        Ok(TopMetrics { metrics: metrics.collect::<Result<_>>()?, ranking, size: self.size })
    }
}

impl Sampler<SourceRequest> {
    pub(super) fn read(options: &mut Object, is_diversified: bool) -> Result<Self> {
        let size = options.positive("shard_size")?.unwrap_or(100);
        if !is_diversified {
            return Ok(Self { size, variety: None });
        }
        // It chooses an algorithm.
        options.string("execution_hint")?;
        let most = options.positive("max_docs_per_value")?.unwrap_or(1);
        Ok(Self { size, variety: Some((SourceRequest::read(options)?, most)) })
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Sampler> {
        let variety = self
            .variety
            .as_ref()
            .map(|(source, most)| source.resolve(indexes, Wanted::Keys, now).map(|source| (source, *most)));
        Ok(Sampler { size: self.size, variety: variety.transpose()? })
    }
}

fn check_window(window: usize) -> Result<()> {
    if window <= MAX_TOP {
        return Ok(());
    }
    Err(Error::limit(format!(
        "it asks for the first {window} documents of each bucket, past the limit of {MAX_TOP}"
    )))
}
