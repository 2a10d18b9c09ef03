//! Reading one field's mapping: every option is taken or refused by name.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::date::DateFormat;
use super::field::{Field, FieldKind, KeywordField, Origin, TextField};
use super::number::NumberType;
use super::scan::Scalar;
use super::settings::{Settings, Similarity};
use super::values::Values;
use crate::analysis::DEFAULT_POSITION_GAP;
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};

const TYPES: &[&str] = &[
    "text",
    "keyword",
    "boolean",
    "date",
    "byte",
    "short",
    "integer",
    "long",
    "unsigned_long",
    "half_float",
    "float",
    "double",
    "scaled_float",
    "object",
];

const UNSUPPORTED_TYPES: &[&str] = &[
    "aggregate_metric_double",
    "alias",
    "annotated_text",
    "binary",
    "completion",
    "constant_keyword",
    "date_nanos",
    "date_range",
    "dense_vector",
    "double_range",
    "flat_object",
    "flattened",
    "float_range",
    "geo_point",
    "geo_shape",
    "histogram",
    "icu_collation_keyword",
    "integer_range",
    "ip",
    "ip_range",
    "join",
    "knn_vector",
    "long_range",
    "match_only_text",
    "murmur3",
    "nested",
    "percolator",
    "point",
    "rank_feature",
    "rank_features",
    "search_as_you_type",
    "semantic",
    "semantic_text",
    "shape",
    "sparse_vector",
    "token_count",
    "version",
    "wildcard",
    "xy_point",
    "xy_shape",
];

const UNSUPPORTED_OPTIONS: &[&str] =
    &["fielddata_frequency_filter", "index_prefixes", "on_script_error", "script", "time_series_metric"];

/// With gaps of up to this size, only a document of thousands of values can run out of positions.
const MAX_POSITION_GAP: u32 = 1_000_000;

impl Field {
    /// Reads a field's mapping, apart from its `fields`. The schema gives it an id.
    pub(super) fn read(name: &str, mapping: &Value, settings: &Settings) -> Result<Self> {
        let mut reader = OptionReader { name, object: Object::new(name, mapping)?, kept: Map::new() };
        let kind = reader.kind(settings)?;
        let is_text = matches!(kind, FieldKind::Text(_));
        let mut field = Self {
            id: 0,
            name: name.to_owned(),
            indexed: reader.switch("index")?,
            doc_values: !is_text && reader.switch("doc_values")?,
            source_path: name.to_owned(),
            copied_from: Vec::new(),
            copy_to: reader.copy_to(settings.max_fields)?,
            multi_fields: Vec::new(),
            coerce: !matches!(kind, FieldKind::Number(_)) || reader.switch("coerce")?,
            null_value: if is_text { None } else { reader.null_value()? },
            origin: Origin::Declared,
            options: Arc::default(),
            kind,
        };
        field.options = Arc::new(reader.finish()?);
        let check = Values::default().push(&field, Scalar::NULL, true, &mut None);
        check.map_err(|error| Error::mapping(format!("the null_value of {error}")))?;
        Ok(field)
    }
}

/// Takes a field's options one by one, and keeps those that are not at their defaults.
struct OptionReader<'a> {
    name: &'a str,
    object: Object<'a>,
    kept: Map<String, Value>,
}

impl<'a> OptionReader<'a> {
    fn kind(&mut self, settings: &Settings) -> Result<FieldKind> {
        self.object.required("type")?;
        Ok(match self.object.string("type")?.unwrap_or_default() {
            "text" => FieldKind::Text(self.text(settings)?),
            "keyword" => FieldKind::Keyword(self.keyword(settings)?),
            "boolean" => FieldKind::Boolean,
            "date" => FieldKind::Date(self.date()?),
            "scaled_float" => FieldKind::Number(self.scaled()?),
            other => {
                FieldKind::Number(self.placed(NumberType::named(other).ok_or_else(|| unknown_type(other)))?)
            }
        })
    }

    fn text(&mut self, settings: &Settings) -> Result<TextField> {
        self.only_defaults(&[
            ("doc_values", "false"),
            ("fielddata", "false"),
            ("index_options", "positions"),
            ("index_phrases", "false"),
            ("norms", "true"),
            ("term_vector", "no"),
        ])?;
        let analyzers = &settings.analyzers;
        let own = self.string("analyzer", "default")?;
        let search = self.string("search_analyzer", own.unwrap_or("default"))?;
        self.only_defaults(&[("search_quote_analyzer", search.or(own).unwrap_or("default"))])?;
        let named = |name: Option<&str>| self.placed(name.map(|name| analyzers.analyzer(name)).transpose());
        let (own, search) = (named(own)?, named(search)?);
        let analyzer = own.clone().unwrap_or_else(|| analyzers.default_analyzer());
        let search = search.or(own).or_else(|| analyzers.default_search_analyzer());
        let usual_gap = analyzer.position_gap().unwrap_or(DEFAULT_POSITION_GAP);
        let position_gap = self.count("position_increment_gap", usual_gap)?.unwrap_or(usual_gap);
        if position_gap > MAX_POSITION_GAP {
            return self
                .placed(Err(Error::limit(format!("position_increment_gap is at most {MAX_POSITION_GAP}"))));
        }
        Ok(TextField {
            search_analyzer: search.unwrap_or_else(|| analyzer.clone()),
            analyzer,
            position_gap,
            similarity: self.similarity(settings)?,
        })
    }

    fn keyword(&mut self, settings: &Settings) -> Result<KeywordField> {
        self.only_defaults(&[
            ("index_options", "docs"),
            ("norms", "false"),
            ("split_queries_on_whitespace", "false"),
            ("use_similarity", "false"),
        ])?;
        // As in OpenSearch, a keyword may name a similarity, and scores a constant all the same.
        self.similarity(settings)?;
        let normalizer = self.string("normalizer", "default")?;
        Ok(KeywordField {
            normalizer: self
                .placed(normalizer.map(|name| settings.analyzers.normalizer(name)).transpose())?,
            ignore_above: self.count("ignore_above", i32::MAX.cast_unsigned())?.map(|limit| limit as usize),
        })
    }

    fn similarity(&mut self, settings: &Settings) -> Result<Similarity> {
        let name = self.string("similarity", "default")?;
        self.placed(settings.similarity(name))
    }

    fn date(&mut self) -> Result<DateFormat> {
        self.only_defaults(&[("locale", "")])?;
        let format = self.string("format", DateFormat::DEFAULT)?;
        let format = self.placed(format.map_or_else(|| Ok(DateFormat::default()), DateFormat::new))?;
        match self.string("print_format", "")? {
            Some(printed) => self.placed(format.printed_as(printed)),
            None => Ok(format),
        }
    }

    fn scaled(&mut self) -> Result<NumberType> {
        self.object.required("scaling_factor")?;
        let Some(factor) = self.object.number("scaling_factor")?.filter(|&factor| factor > 0.0) else {
            return self.placed(Err(Error::mapping("scaling_factor must be above zero")));
        };
        self.keep("scaling_factor", factor);
        Ok(NumberType::Scaled(factor))
    }

    fn copy_to(&mut self, max_fields: usize) -> Result<Vec<String>> {
        let targets = self.object.strings("copy_to")?.unwrap_or_default();
        if targets.len() > max_fields {
            return self.placed(Err(Error::limit(format!("copy_to names more than {max_fields} fields"))));
        }
        if !targets.is_empty() {
            self.keep("copy_to", targets.clone());
        }
        Ok(targets.into_iter().map(str::to_owned).collect())
    }

    fn null_value(&mut self) -> Result<Option<String>> {
        let value = self.object.read("null_value", "a string, a number or a boolean", |value| {
            (!value.is_array() && !value.is_object()).then_some(value)
        })?;
        Ok(value.inspect(|&value| self.keep("null_value", value.clone())).map(text_of))
    }

    fn finish(mut self) -> Result<Map<String, Value>> {
        self.only_defaults(&[
            ("boost", "1"),
            ("eager_global_ordinals", "false"),
            ("ignore_malformed", "false"),
            ("skip_list", "false"),
            ("store", "false"),
        ])?;
        let meta = self.object.read("meta", "an object of strings", |meta| {
            meta.as_object().filter(|meta| meta.values().all(Value::is_string))
        })?;
        if let Some(meta) = meta.filter(|meta| !meta.is_empty()) {
            self.keep("meta", meta.clone());
        }
        self.object.get("fields");
        self.object.finish(UNSUPPORTED_OPTIONS)?;
        Ok(self.kept)
    }

    /// An option that is on unless the mapping turns it off.
    fn switch(&mut self, key: &'static str) -> Result<bool> {
        let on = self.object.boolean(key)?.unwrap_or(true);
        if !on {
            self.keep(key, false);
        }
        Ok(on)
    }

    fn string(&mut self, key: &'static str, default: &str) -> Result<Option<&'a str>> {
        Ok(self.object.string(key)?.filter(|&value| value != default).inspect(|&value| self.keep(key, value)))
    }

    fn count(&mut self, key: &'static str, default: u32) -> Result<Option<u32>> {
        Ok(self.object.count(key)?.filter(|&value| value != default).inspect(|&value| self.keep(key, value)))
    }

    fn only_defaults(&mut self, defaults: &[(&'static str, &str)]) -> Result<()> {
        only_defaults(&mut self.object, defaults)
            .map_err(|error| error.within(format_args!("[{}]", self.name)))
    }

    fn keep(&mut self, key: &str, value: impl Into<Value>) {
        self.kept.insert(key.to_owned(), value.into());
    }

    fn placed<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.within(format_args!("[{}]", self.name)))
    }
}

/// Takes options that are implemented only at their defaults, which saved mappings may spell out.
pub(super) fn only_defaults(object: &mut Object<'_>, defaults: &[(&'static str, &str)]) -> Result<()> {
    for &(key, default) in defaults {
        if let Some(value) = object.get(key).filter(|value| text_of(value) != default) {
            let error = Error::unsupported(format!("{key:?}: {} is not supported", brief(value)));
            return Err(error.with_hint(way_around(key)));
        }
    }
    Ok(())
}

fn way_around(option: &str) -> &'static str {
    match option {
        "store" | "term_vector" => "remove it: values and highlights are read from _source",
        "eager_global_ordinals" | "index_phrases" | "skip_list" => {
            "remove it: it only tunes a cluster's speed"
        }
        "fielddata" => "sort and aggregate on a keyword multi-field instead",
        "boost" => "remove it, and boost the field in queries",
        "ignore_malformed" => "remove it: a document with a malformed value is rejected and reported",
        "dynamic_templates" | "numeric_detection" => "remove it, and list the fields under \"properties\"",
        _ => "remove it to get the default",
    }
}

/// A value without quotes, and a whole number without `.0`.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

fn unknown_type(name: &str) -> Error {
    let error = json::unknown("field type", name, TYPES, UNSUPPORTED_TYPES);
    match name {
        "string" => error.with_hint("use \"text\" to search words, or \"keyword\" for exact values"),
        "int" => error.with_hint("did you mean \"integer\"?"),
        "bool" => error.with_hint("did you mean \"boolean\"?"),
        "constant_keyword" | "ip" | "version" | "wildcard" => error.with_hint("\"keyword\" matches its exact values"),
        "match_only_text" | "search_as_you_type" => error.with_hint("use \"text\""),
        "date_nanos" => error.with_hint("\"date\" reads the same values, to the millisecond"),
        "nested" => error.with_hint("\"object\" indexes the same fields, without keeping an array's objects apart"),
        _ if UNSUPPORTED_TYPES.contains(&name) => error.with_hint(
            "to keep its values in _source without indexing them, use {\"type\": \"object\", \"enabled\": false}",
        ),
        _ => error,
    }
}
