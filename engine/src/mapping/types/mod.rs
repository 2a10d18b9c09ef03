//! The types that a mapping may declare, one file each.
//!
//! A type reads its options, turns a document's value into what its storage holds, turns a query's value into the
//! same, and prints that back. It knows nothing of files: `fields` stores text, terms, numbers and vectors for all of them.
//! So a type on an existing storage is one file here, and one line in [`TYPES`].
//!
//! Most types are handed scalars, one for each element of an array. A [`WholeType`] is handed an object or an array
//! as it is. A type that needs its values in a second form asks for *parts*: fields that get the same values as
//! their owner, and that the mapping does not show.

mod alias;
mod binary;
mod boolean;
mod completion;
mod constant_keyword;
mod date;
mod flattened;
mod geo_point;
mod geo_shape;
mod ip;
mod keyword;
mod number;
mod options;
mod percolator;
mod range;
mod rank_feature;
mod search_as_you_type;
mod text;
mod token_count;
mod vector;
mod version;

use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Bound;
use std::sync::Arc;

pub(crate) use self::completion::{Completion, CompletionContext, CompletionInput};
pub(crate) use self::date::Resolution;
pub(super) use self::geo_point::PointType;
pub(crate) use self::ip::network_ends;
pub(crate) use self::keyword::Keyword;
pub(crate) use self::number::NumberType;
pub(super) use self::options::{OptionReader, only_defaults};
pub(crate) use self::range::RangeType;
pub(crate) use self::rank_feature::Features;
pub(crate) use self::text::{Detail, TextField};
pub(crate) use self::vector::{MAX_DIMENSIONS, Metric, VectorType};
use super::date::{DateContext, DateFormat};
use super::scan::Scalar;
use super::whole::Whole;
use crate::codec::number::NumberKind;
use crate::error::{Error, Result};
use crate::json;

/// Takes the options that a type has, and leaves the rest to be refused.
type Read = fn(&mut OptionReader) -> Result<FieldKind>;

const TYPES: &[(&str, Read)] = &[
    ("text", text::read),
    ("match_only_text", text::read_match_only),
    ("search_as_you_type", search_as_you_type::read),
    ("keyword", |options| keyword::read(options, "keyword")),
    ("wildcard", |options| keyword::read(options, "wildcard")),
    ("constant_keyword", constant_keyword::read),
    ("version", version::read),
    ("ip", ip::read),
    ("binary", binary::read),
    ("boolean", boolean::read),
    ("date", |options| date::read(options, Resolution::Millis)),
    ("date_nanos", |options| date::read(options, Resolution::Nanos)),
    ("byte", |options| number::read(options, NumberType::Byte)),
    ("short", |options| number::read(options, NumberType::Short)),
    ("integer", |options| number::read(options, NumberType::Integer)),
    ("long", |options| number::read(options, NumberType::Long)),
    ("unsigned_long", |options| number::read(options, NumberType::UnsignedLong)),
    ("half_float", |options| number::read(options, NumberType::HalfFloat)),
    ("float", |options| number::read(options, NumberType::Float)),
    ("double", |options| number::read(options, NumberType::Double)),
    ("scaled_float", number::read_scaled),
    ("token_count", token_count::read),
    ("integer_range", |options| range::of_numbers(options, "integer_range", NumberType::Integer)),
    ("long_range", |options| range::of_numbers(options, "long_range", NumberType::Long)),
    ("float_range", |options| range::of_numbers(options, "float_range", NumberType::Float)),
    ("double_range", |options| range::of_numbers(options, "double_range", NumberType::Double)),
    ("date_range", range::of_dates),
    ("ip_range", range::of_addresses),
    ("geo_point", geo_point::read),
    ("geo_shape", geo_shape::read),
    ("flattened", |options| flattened::read(options, "flattened")),
    ("flat_object", |options| flattened::read(options, "flat_object")),
    ("rank_feature", |options| rank_feature::read(options, false)),
    ("rank_features", |options| rank_feature::read(options, true)),
    ("completion", completion::read),
    ("percolator", percolator::read),
    ("dense_vector", vector::read_dense),
    ("knn_vector", vector::read_knn),
    ("alias", alias::read),
];

/// Elasticsearch's and OpenSearch's other types.
#[rustfmt::skip]
const UNSUPPORTED_TYPES: &[&str] = &[
    "aggregate_metric_double", "annotated_text", "histogram", "icu_collation_keyword",
    "join", "murmur3", "point", "semantic", "semantic_text", "shape",
    "sparse_vector", "xy_point", "xy_shape",
];

/// A field's type with its options, by the storage that it uses.
#[derive(Clone, Debug)]
pub(super) enum FieldKind {
    Text(TextField),
    Terms(Arc<dyn TermType>),
    Numbers(Arc<dyn NumericType>),
    /// Stored as terms.
    Whole(Arc<dyn WholeType>),
    /// Handed whole values, and stored as numbers.
    Points(Arc<PointType>),
    Vectors(VectorType),
}

/// What a field's values are, as far as queries, sorts and aggregations need to know.
#[derive(Clone, Copy)]
pub(crate) enum Meaning<'a> {
    Text(&'a TextField),
    /// Strings, which patterns can match.
    Keyword(&'a Keyword),
    /// Terms that encode something else, and that only their type can read and print.
    Coded(&'a Arc<dyn TermType>),
    Number(NumberType),
    Boolean,
    Date(&'a DateFormat, Resolution),
    /// Intervals, which a range query relates to its own.
    Ranges(&'a RangeType),
    /// Numbers that only the `rank_feature` query reads.
    Features(&'a Features),
    /// The keys of places on the Earth.
    Points,
    /// Terms that only the geo queries read.
    Shapes,
    /// Values that no ordinary query can look for. The field knows which documents have one.
    Opaque,
}

/// A type whose values are stored as whole terms. Terms sort as the values do.
pub(crate) trait TermType: Debug + Send + Sync {
    fn name(&self) -> &'static str;

    /// The term of a value in a document or a request. A borrowed one is the whole value.
    fn term<'v>(&self, value: &'v str) -> Result<Cow<'v, str>>;

    /// The value that a term stands for.
    fn value(&self, term: String) -> String;

    /// The first and the last term that a query's value stands for.
    fn terms_of(&self, value: &str) -> Result<(String, String)> {
        self.term(value).map(|term| (term.to_string(), term.into_owned()))
    }

    /// Whether a document's value is kept in `_source` alone.
    fn leaves_out(&self, _value: &str) -> bool {
        false
    }

    /// Whether a value must fit even where the field has neither an index nor a column.
    fn always_checks(&self) -> bool {
        false
    }

    fn as_keyword(&self) -> Option<&Keyword> {
        None
    }
}

/// A type whose values are stored as keys that sort as the values do.
pub(super) trait NumericType: Debug + Send + Sync {
    fn name(&self) -> &'static str;

    fn meaning(&self) -> Meaning<'_>;

    fn kind(&self) -> NumberKind;

    /// The key of a document's value, and what it loses of the value. `is_guessed` says that nobody chose the type.
    fn key(&self, value: Scalar, is_guessed: bool) -> Result<(u64, Option<Loss>)>;

    /// Whether `""` is no value. With `as_elasticsearch`, only where that says so too.
    fn takes_blank_as_null(&self, as_elasticsearch: bool) -> bool;

    /// The first and the last key between two bounds of a query; the first is the greater if there are none.
    fn keys_between(&self, lower: Bound<&str>, upper: Bound<&str>, dates: &DateContext)
    -> Result<(u64, u64)>;
}

/// A type that is handed a field's whole JSON value, and makes any number of terms of it.
pub(super) trait WholeType: Debug + Send + Sync {
    fn name(&self) -> &'static str;

    fn meaning(&self) -> Meaning<'_>;

    /// The value is not `null`, but may hold some.
    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()>;

    fn as_completion(&self) -> Option<&Completion> {
        None
    }
}

pub(super) type TakeTerm<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

/// The only term of a field that only knows which documents have a value.
const PRESENT: &str = "present";

/// What the terms under one key start with, in a field whose values have keys. No key holds NUL.
pub(crate) fn key_prefix(key: &str) -> String {
    format!("{key}\0")
}

/// How a field took a value otherwise than it may have been meant.
#[derive(Clone, Copy, Debug)]
pub(super) enum Loss {
    TooLong,
    SubMillisecond,
    SmallTimestamp,
    BlankBoolean,
}

impl Loss {
    pub const ALL: [Self; 4] =
        [Self::TooLong, Self::SubMillisecond, Self::SmallTimestamp, Self::BlankBoolean];
}

impl FieldKind {
    pub fn read(type_name: &str, options: &mut OptionReader) -> Result<Self> {
        match TYPES.iter().find(|(name, _)| *name == type_name) {
            Some((_, read)) => read(options),
            None => options.placed(Err(unknown_type(type_name))),
        }
    }

    /// What a guessed integer field becomes when it meets a decimal.
    pub fn double() -> Self {
        Self::Numbers(number::of(NumberType::Double, true))
    }
}

/// For a type whose bounds may stand for spans, such as days: `key` gives a span's first key or, rounding up, its last.
fn keys_of_spans(
    lower: Bound<&str>,
    upper: Bound<&str>,
    key: impl Fn(&str, bool) -> Result<u64>,
) -> Result<(u64, u64)> {
    let first = match lower {
        Bound::Included(text) => Some(key(text, false)?),
        Bound::Excluded(text) => key(text, true)?.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let last = match upper {
        Bound::Included(text) => Some(key(text, true)?),
        Bound::Excluded(text) => key(text, false)?.checked_sub(1),
        Bound::Unbounded => Some(u64::MAX),
    };
    Ok(first.zip(last).unwrap_or((1, 0)))
}

fn unknown_type(name: &str) -> Error {
    let known: Vec<_> = TYPES.iter().map(|(name, _)| *name).chain(["object", "nested"]).collect();
    let error = json::unknown("field type", name, &known, UNSUPPORTED_TYPES);
    let hint = match name {
        "string" => "use \"text\" to search words, or \"keyword\" for exact values",
        "int" => "did you mean \"integer\"?",
        "bool" => "did you mean \"boolean\"?",
        _ if UNSUPPORTED_TYPES.contains(&name) => {
            "to keep its values in _source without indexing them, use {\"type\": \"object\", \"enabled\": false}"
        }
        _ => return error,
    };
    error.with_hint(hint)
}
