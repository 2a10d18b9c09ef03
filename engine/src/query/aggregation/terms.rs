//! The `terms` and `rare_terms` aggregations: a bucket for each value.

use std::sync::Arc;

use serde_json::Value;

use super::source::{SourceRequest, Wanted};
use super::{AggregationRequest, Key, Order, OrderBy, ValueSource};
use crate::codec::number::to_signed;
use crate::error::{Error, Result};
use crate::json::Object;
use crate::limits;
use crate::mapping::Definition;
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
    /// Of `rare_terms`.
    pub max_doc_count: Option<u64>,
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
    /// One of so many parts, by a value's hash.
    Partition {
        part: u32,
        parts: u32,
    },
}

impl TermsRequest {
    pub(super) fn read(options: &mut Object, children: &[AggregationRequest]) -> Result<Self> {
        let terms = Self::read_unordered(SourceRequest::read(options)?, options, 1)?.0;
        Ok(Self(Terms {
            order: Order::read_all(options, children, Order { by: OrderBy::Count, descending: true })?,
            shows_error: options.boolean("show_term_doc_count_error")?.unwrap_or(false),
            ..terms
        }))
    }

    /// The options that `significant_terms` has too.
    pub(super) fn read_unordered(
        source: SourceRequest,
        options: &mut Object,
        min_doc_count: u64,
    ) -> Result<Self> {
        read_tuning(options)?;
        Ok(Self(Terms {
            size: options.positive("size")?.unwrap_or(10),
            min_doc_count: options.count("min_doc_count")?.unwrap_or(min_doc_count),
            ..Self::read_selecting(source, options)?
        }))
    }

    pub(super) fn read_rare(options: &mut Object) -> Result<Self> {
        // It tunes a filter that may miss terms, and none is missed here.
        options.number("precision")?;
        Ok(Self(Terms {
            max_doc_count: Some(options.positive("max_doc_count")?.unwrap_or(1) as u64),
            order: vec![Order { by: OrderBy::Count, descending: false }],
            ..Self::read_selecting(SourceRequest::read(options)?, options)?
        }))
    }

    fn read_selecting(source: SourceRequest, options: &mut Object) -> Result<Terms<SourceRequest, String>> {
        let (include, exclude) = (Selection::read(options, "include")?, Selection::read(options, "exclude")?);
        Ok(Terms { include, exclude, ..Terms::all(source) })
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Terms> {
        self.resolve_on(self.0.source.resolve(indexes, Wanted::Keys, now)?, now)
    }

    pub(super) fn resolve_on(&self, source: ValueSource, now: i64) -> Result<Terms> {
        let Terms { size, min_doc_count, max_doc_count, shows_error, .. } = self.0;
        let resolve = |selection: &Selection<String>| selection.resolve(&source, now);
        let include = self.0.include.as_ref().map(resolve).transpose()?;
        let exclude = self.0.exclude.as_ref().map(resolve).transpose()?;
        Ok(Terms {
            source,
            size,
            min_doc_count,
            max_doc_count,
            order: self.0.order.clone(),
            shows_error,
            include,
            exclude,
        })
    }
}

/// These trade exactness for speed or choose an algorithm, and every answer here is exact.
pub(super) fn read_tuning(options: &mut Object) -> Result<()> {
    options.positive("shard_size")?;
    options.choice("collect_mode", &[("depth_first", ()), ("breadth_first", ())])?;
    options.choice("execution_hint", &[("map", ()), ("global_ordinals", ())])?;
    // Elasticsearch lowers it to `min_doc_count`, so on one shard it drops nothing more.
    options.count::<u64>("shard_min_doc_count").map(drop)
}

impl<S, K> Terms<S, K> {
    /// Every value that the members have, ascending.
    fn all(source: S) -> Self {
        let (max_doc_count, order, shows_error, include, exclude) = Default::default();
        Self {
            source,
            size: usize::MAX,
            min_doc_count: 1,
            max_doc_count,
            order,
            shows_error,
            include,
            exclude,
        }
    }
}

impl Terms {
    /// The fullest cells of a grid. As in Elasticsearch, ties go to the greater key.
    pub(super) fn of_cells(source: ValueSource, size: usize) -> Self {
        let order = [OrderBy::Count, OrderBy::Key].map(|by| Order { by, descending: true }).into();
        Self { size, order, ..Self::all(source) }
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
            Some(partition @ Value::Object(_)) if key == "include" => {
                let mut partition = Object::new(key, partition)?;
                let asked = partition.count("partition")?.zip(partition.count("num_partitions")?);
                partition.finish(&[])?;
                let (part, parts) = asked.filter(|(part, parts)| part < parts).ok_or_else(|| {
                    Error::argument("[include] needs \"num_partitions\", and a \"partition\" below it")
                })?;
                Self::Partition { part, parts }
            }
            Some(_) => {
                return Err(Error::syntax(format!(
                    "{key:?} must be a regular expression or a list of values"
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
            &Self::Partition { part, parts } => Ok(Selection::Partition { part, parts }),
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
            Self::Partition { part, parts } => hash(key).rem_euclid((*parts).into()) == i64::from(*part),
        }
    }
}

/// Elasticsearch's, so that a keyword or a signed number is in the same partition as there.
fn hash(key: &Key) -> i64 {
    match key {
        Key::Text(text) => murmur3::murmur3_32_of_slice(text.as_bytes(), 31).cast_signed().into(),
        Key::Number(key) => {
            let bits = to_signed(*key).cast_unsigned();
            let bits = (bits ^ bits >> 32).wrapping_mul(0x4cd6_944c_5cc2_0b6d);
            let bits = (bits ^ bits >> 29).wrapping_mul(0xfc12_c5b1_9d32_59e9);
            (bits ^ bits >> 32).cast_signed()
        }
    }
}
