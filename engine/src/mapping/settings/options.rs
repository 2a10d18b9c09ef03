//! The settings that searches and writers read.

use std::time::Duration;

use super::blocks::Blocks;
use super::limits::Limits;
use crate::duration::parse_duration;
use crate::error::Result;
use crate::json::Object;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub best_compression: bool,
    pub max_result_window: usize,
    pub max_ngram_diff: usize,
    pub max_shingle_diff: usize,
    /// `None` turns timed refreshes off.
    pub refresh_interval: Option<Duration>,
    pub default_fields: Vec<String>,
    /// Whether query strings are `lenient` unless they say.
    pub is_lenient: bool,
    pub limits: Limits,
    pub blocks: Blocks,
    /// Whether patterns pass over the index unless they ask for hidden ones.
    pub is_hidden: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            best_compression: false,
            max_result_window: 10_000,
            max_ngram_diff: 1,
            max_shingle_diff: 3,
            refresh_interval: Some(Duration::from_secs(1)),
            default_fields: vec!["*".to_owned()],
            is_lenient: false,
            limits: Limits::default(),
            blocks: Blocks::default(),
            is_hidden: false,
        }
    }
}

impl Options {
    pub(super) fn read(object: &mut Object<'_>) -> Result<Self> {
        let defaults = Self::default();
        let codec = object.read("codec", "default, lz4, best_compression or zstd", |codec| {
            match codec.as_str()? {
                "default" | "lz4" => Some(false),
                "best_compression" | "zstd" | "zstd_no_dict" | "zlib" => Some(true),
                _ => None,
            }
        })?;
        let window = object.read("max_result_window", "a number from 1 to 2147483647", |window| {
            usize::try_from(window.as_str()?.parse::<i32>().ok()?).ok().filter(|&window| window > 0)
        })?;
        let interval = object.read("refresh_interval", "a time such as \"30s\", or -1", |interval| {
            match interval.as_str()? {
                "-1" | "0" => Some(None),
                time => parse_duration(time).ok().map(|time| Some(time).filter(|time| !time.is_zero())),
            }
        })?;
        let fields = object.strings("query.default_field")?;
        Ok(Self {
            is_lenient: object.boolean("query_string.lenient")?.unwrap_or(false),
            limits: Limits::read(object)?,
            blocks: Blocks::read(object)?,
            is_hidden: object.boolean("hidden")?.unwrap_or(false),
            best_compression: codec.unwrap_or(defaults.best_compression),
            max_result_window: window.unwrap_or(defaults.max_result_window),
            max_ngram_diff: object.count("max_ngram_diff")?.unwrap_or(defaults.max_ngram_diff),
            max_shingle_diff: object.count("max_shingle_diff")?.unwrap_or(defaults.max_shingle_diff),
            refresh_interval: interval.unwrap_or(defaults.refresh_interval),
            default_fields: fields
                .map_or(defaults.default_fields, |fields| fields.into_iter().map(str::to_owned).collect()),
        })
    }
}
