//! The `terms` aggregation: a bucket for each value.

use std::sync::Arc;

use serde_json::Value;

use super::values::{SourceRequest, Wanted};
use super::{AggregationRequest, Key, Order, OrderBy, ValueSource};
use crate::error::{Error, Result};
use crate::json::Object;
use crate::mapping::Definition;
use crate::query::limits;
use crate::query::options::required_scalar;
use crate::query::pattern::Pattern;
use crate::query::regexp::{self, RegexpFlags};

#[derive(Clone, Debug)]
pub(in crate::query) struct TermsRequest(pub(super) Terms<SourceRequest, String>);

#[derive(Clone, Debug)]
pub(crate) struct Terms<S = ValueSource, K = Key> {
    pub source: S,
    pub size: usize,
    pub min_doc_count: u64,
    pub order: Vec<Order>,
    /// Whether each bucket states its count's error, which is 0.
    pub shows_error: bool,
    include: Option<Selection<K>>,
    exclude: Option<Selection<K>>,
}

#[derive(Clone, Debug)]
enum Selection<K> {
    Pattern(Arc<Pattern>),
    /// Sorted, once they are keys.
    Listed(Vec<K>),
}

impl TermsRequest {
    pub(super) fn read(options: &mut Object, children: &[AggregationRequest]) -> Result<Self> {
        // These trade exactness for speed or choose an algorithm, and every answer here is exact.
        options.positive("shard_size")?;
        options.choice("collect_mode", &[("depth_first", ()), ("breadth_first", ())])?;
        options.choice("execution_hint", &[("map", ()), ("global_ordinals", ())])?;
        options.only("shard_min_doc_count", &["0", "1"])?;
        Ok(Self(Terms {
            source: SourceRequest::read(options)?,
            size: options.positive("size")?.unwrap_or(10),
            min_doc_count: options.count("min_doc_count")?.unwrap_or(1),
            order: Order::read_all(options, children, Order { by: OrderBy::Count, descending: true })?,
            shows_error: options.boolean("show_term_doc_count_error")?.unwrap_or(false),
            include: Selection::read(options, "include")?,
            exclude: Selection::read(options, "exclude")?,
        }))
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Terms> {
        let Terms { size, min_doc_count, shows_error, .. } = self.0;
        let source = self.0.source.resolve(indexes, Wanted::Keys, now)?;
        let resolve = |selection: &Selection<String>| selection.resolve(&source, now);
        let include = self.0.include.as_ref().map(resolve).transpose()?;
        let exclude = self.0.exclude.as_ref().map(resolve).transpose()?;
        Ok(Terms { source, size, min_doc_count, order: self.0.order.clone(), shows_error, include, exclude })
    }
}

impl Terms {
    /// The fullest cells of a grid. As in Elasticsearch, ties go to the greater key.
    pub(super) fn of_cells(source: ValueSource, size: usize) -> Self {
        let order = [OrderBy::Count, OrderBy::Key].map(|by| Order { by, descending: true }).into();
        Self { source, size, min_doc_count: 1, order, shows_error: false, include: None, exclude: None }
    }

    /// Whether `include` or `exclude` may leave a value out.
    pub fn is_selective(&self) -> bool {
        self.include.is_some() || self.exclude.is_some()
    }

    pub fn selects(&self, key: &Key) -> bool {
        self.include.as_ref().is_none_or(|include| include.has(key))
            && !self.exclude.as_ref().is_some_and(|exclude| exclude.has(key))
    }
}

impl Selection<String> {
    fn read(options: &mut Object, key: &'static str) -> Result<Option<Self>> {
        Ok(Some(match options.get(key) {
            None => return Ok(None),
            Some(Value::String(pattern)) => {
                Self::Pattern(Arc::new(regexp::compile(pattern, RegexpFlags::ALL, false)?))
            }
            Some(Value::Array(values)) => {
                limits::check_terms(values.len())?;
                Self::Listed(values.iter().map(|value| required_scalar(key, value)).collect::<Result<_>>()?)
            }
            Some(_) => {
                return Err(Error::unsupported(format!(
                    "{key:?} is supported only as a regular expression or a list of values"
                )));
            }
        }))
    }

    fn resolve(&self, source: &ValueSource, now: i64) -> Result<Selection<Key>> {
        match self {
            Self::Pattern(_) if !source.has_keywords() => {
                Err(Error::argument("a regular expression selects among keywords; list other values"))
            }
            Self::Pattern(pattern) => Ok(Selection::Pattern(pattern.clone())),
            Self::Listed(values) => {
                let keys = values.iter().filter_map(|value| source.read_key(value, now).transpose());
                let mut keys: Vec<Key> = keys.collect::<Result<_>>()?;
                keys.sort_unstable();
                Ok(Selection::Listed(keys))
            }
        }
    }
}

impl Selection<Key> {
    fn has(&self, key: &Key) -> bool {
        match self {
            Self::Pattern(pattern) => matches!(key, Key::Text(text) if pattern.matches(text.as_bytes())),
            Self::Listed(keys) => keys.binary_search(key).is_ok(),
        }
    }
}
