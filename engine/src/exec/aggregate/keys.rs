//! The keys of buckets.

use std::fmt;

use super::results::Bucket;
use crate::query::aggregation::{Key, ValueSource, java_double};

/// What a bucket's documents have in common. It prints as `key_as_string` does.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum BucketKey {
    /// A keyword, an address, a cell of a grid or a name.
    Text(String),
    /// An integer, a boolean as 0 or 1, or a date in milliseconds since 1970.
    Integer(i128),
    /// A floating-point number.
    Float(f64),
    /// A boolean inside another key.
    Boolean(bool),
    /// Of `multi_terms`: one for each source.
    List(Vec<Self>),
    /// Of `composite`: each source's name and key, which the bucket of the documents without a value lacks.
    Named(Vec<(String, Option<Self>)>),
}

impl BucketKey {
    /// The key as a number, if it is one.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Float(float) => Some(float),
            Self::Text(_) | Self::Boolean(_) | Self::List(_) | Self::Named(_) => None,
        }
    }

    /// A value where there is no `key_as_string` beside it: a date is a text, and a boolean is itself.
    pub(super) fn printed(value: Key, source: &ValueSource) -> Self {
        let Bucket { key, key_text, .. } = Bucket::of_term(value, source);
        match key_text {
            Some(text) if source.is_boolean() => Self::Boolean(text == "true"),
            Some(text) => Self::Text(text),
            None => key.unwrap_or(Self::Integer(0)),
        }
    }

    /// About what it takes in memory.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) => text.len(),
                Self::Integer(_) | Self::Float(_) | Self::Boolean(_) => 0,
                Self::List(keys) => keys.iter().map(Self::bytes).sum(),
                Self::Named(keys) => keys
                    .iter()
                    .map(|(name, key)| name.len() + key.as_ref().map_or(size_of::<Self>(), Self::bytes))
                    .sum(),
            }
    }
}

impl fmt::Display for BucketKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(out),
            Self::Integer(integer) => integer.fmt(out),
            Self::Float(float) => java_double(*float).fmt(out),
            Self::Boolean(boolean) => boolean.fmt(out),
            Self::List(keys) => keys.iter().map(Self::to_string).collect::<Vec<_>>().join("|").fmt(out),
            Self::Named(keys) => {
                let named = keys.iter().map(|(name, key)| {
                    format!("{name}={}", key.as_ref().map_or("null".into(), Self::to_string))
                });
                write!(out, "{{{}}}", named.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
