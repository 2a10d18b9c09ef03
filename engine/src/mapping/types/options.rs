//! Reading one field's mapping: every option is taken or refused by name.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::json::{Object, brief};
use crate::mapping::settings::{Settings, Similarity};

const UNSUPPORTED_OPTIONS: &[&str] =
    &["fielddata_frequency_filter", "index_prefixes", "on_script_error", "script", "time_series_metric"];

/// Takes a field's options one by one, and keeps those that are not at their defaults.
pub(in crate::mapping) struct OptionReader<'a> {
    name: &'a str,
    pub settings: &'a Settings,
    pub object: Object<'a>,
    pub common: Common,
    kept: Map<String, Value>,
}

/// The options that mean the same in every type that has them. A type that has none keeps nothing but `_source`.
#[derive(Default)]
pub(in crate::mapping) struct Common {
    pub indexed: bool,
    pub doc_values: bool,
    pub null_value: Option<String>,
}

impl<'a> OptionReader<'a> {
    pub fn new(name: &'a str, mapping: &'a Value, settings: &'a Settings) -> Result<Self> {
        Ok(Self {
            name,
            settings,
            object: Object::new(name, mapping)?,
            common: Common::default(),
            kept: Map::new(),
        })
    }

    /// Takes `index`, `doc_values` and `null_value`, with the defaults that most types have.
    pub fn read_common(&mut self) -> Result<()> {
        let (indexed, doc_values) = (self.switch("index", true)?, self.switch("doc_values", true)?);
        let null_value = self.object.read("null_value", "a string, a number or a boolean", |value| {
            (!value.is_array() && !value.is_object()).then_some(value)
        })?;
        let null_value = null_value.inspect(|&value| self.keep("null_value", value.clone())).map(text_of);
        self.common = Common { indexed, doc_values, null_value };
        Ok(())
    }

    pub fn similarity(&mut self) -> Result<Similarity> {
        let name = self.string("similarity", "default")?;
        self.placed(self.settings.similarity(name))
    }

    pub fn copy_to(&mut self) -> Result<Vec<String>> {
        let (targets, most) = (self.object.strings("copy_to")?.unwrap_or_default(), self.settings.max_fields);
        if targets.len() > most {
            return self.placed(Err(Error::limit(format!("copy_to names more than {most} fields"))));
        }
        if !targets.is_empty() {
            self.keep("copy_to", targets.clone());
        }
        Ok(targets.into_iter().map(str::to_owned).collect())
    }

    /// Takes what any field may have, refuses the rest, and returns the options that were kept.
    pub fn finish(mut self) -> Result<(Common, Map<String, Value>)> {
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
        Ok((self.common, self.kept))
    }

    pub fn switch(&mut self, key: &'static str, default: bool) -> Result<bool> {
        let on = self.object.boolean(key)?.unwrap_or(default);
        if on != default {
            self.keep(key, on);
        }
        Ok(on)
    }

    /// `None` if it is absent or at its default.
    pub fn string(&mut self, key: &'static str, default: &str) -> Result<Option<&'a str>> {
        Ok(self.object.string(key)?.filter(|&value| value != default).inspect(|&value| self.keep(key, value)))
    }

    /// `None` if it is absent or at its default.
    pub fn count(&mut self, key: &'static str, default: u32) -> Result<Option<u32>> {
        Ok(self.object.count(key)?.filter(|&value| value != default).inspect(|&value| self.keep(key, value)))
    }

    pub fn only_defaults(&mut self, defaults: &[(&'static str, &str)]) -> Result<()> {
        let checked = only_defaults(&mut self.object, defaults);
        self.placed(checked)
    }

    pub fn keep(&mut self, key: &str, value: impl Into<Value>) {
        self.kept.insert(key.to_owned(), value.into());
    }

    /// Names the field in an error.
    pub fn placed<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.within(format_args!("[{}]", self.name)))
    }
}

/// Takes options that are implemented only at their defaults, which saved mappings may spell out.
pub(in crate::mapping) fn only_defaults(
    object: &mut Object<'_>,
    defaults: &[(&'static str, &str)],
) -> Result<()> {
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
