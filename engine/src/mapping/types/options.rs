//! Reading one field's mapping: every option is taken or refused by name.

use serde_json::{Map, Value};

use super::FieldKind;
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};
use crate::mapping::field::Role;
use crate::mapping::schema::MAX_DEPTH;
use crate::mapping::settings::{Settings, Similarity};

const UNSUPPORTED_OPTIONS: &[&str] = &["fielddata_frequency_filter", "model_id", "on_script_error", "script"];

/// Takes a field's options one by one, and keeps those that are not at their defaults.
pub(in crate::mapping) struct OptionReader<'a> {
    name: &'a str,
    pub settings: &'a Settings,
    pub object: Object<'a>,
    pub common: Common,
    kept: Map<String, Value>,
    /// Gathered only for [`Self::into_defaults`] to give.
    defaults: Vec<(&'static str, Value)>,
}

/// The options that mean the same in every type that has them. A type that has none keeps nothing but `_source`.
#[derive(Default)]
pub(in crate::mapping) struct Common {
    pub indexed: bool,
    pub doc_values: bool,
    pub null_value: Option<String>,
    pub ignore_malformed: bool,
    /// The value of every document.
    pub constant: Option<String>,
    /// The name of the field that this one stands for.
    pub alias_of: Option<String>,
    /// Whether a request may name a key of its values, as if that were a field under it.
    pub has_keys: bool,
    pub boost: Option<f32>,
    pub parts: Vec<Part>,
}

/// A field that gets its owner's values.
pub(in crate::mapping) struct Part {
    /// Follows the owner's name.
    pub suffix: String,
    pub role: Role,
    pub kind: FieldKind,
}

impl<'a> OptionReader<'a> {
    pub fn new(name: &'a str, mapping: &'a Value, settings: &'a Settings) -> Result<Self> {
        Ok(Self {
            name,
            settings,
            object: Object::new(name, mapping)?,
            common: Common::default(),
            kept: Map::new(),
            defaults: Vec::new(),
        })
    }

    /// Takes `index`, `doc_values` and `null_value`, with the defaults that most types have.
    pub fn read_common(&mut self) -> Result<()> {
        self.common.indexed = self.switch("index", true)?;
        self.common.doc_values = self.switch("doc_values", true)?;
        self.common.null_value = self.scalar("null_value")?;
        Ok(())
    }

    pub fn read_ignore_malformed(&mut self) -> Result<()> {
        self.common.ignore_malformed = self.switch("ignore_malformed", self.settings.ignore_malformed)?;
        Ok(())
    }

    /// Adds the part that only the engine reads. No declared name has two dots in a row.
    pub fn add_hidden_part(&mut self, kind: FieldKind) {
        self.common.parts.push(Part { suffix: "..part".to_owned(), role: Role::Hidden, kind });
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
        self.read_boost()?;
        if !self.common.ignore_malformed {
            self.only_defaults(&[("ignore_malformed", "false")])?;
        }
        self.read_tuning()?;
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

    /// The defaults of the options that have been read, and of those that any field may have.
    pub fn into_defaults(mut self) -> Result<Map<String, Value>> {
        self.switch("store", false)?;
        Ok(self.defaults.into_iter().map(|(key, default)| (key.to_owned(), default)).collect())
    }

    fn read_boost(&mut self) -> Result<()> {
        let Some(boost) = self.object.number("boost")?.filter(|&boost| boost != 1.0) else { return Ok(()) };
        if !(0.0..=f64::from(f32::MAX)).contains(&boost) {
            return self.placed(Err(Error::mapping("\"boost\" must be a float of zero or more")));
        }
        self.keep("boost", boost);
        self.common.boost = Some(boost as f32);
        Ok(())
    }

    /// Takes the options that change how a cluster stores a field, and no answer.
    fn read_tuning(&mut self) -> Result<()> {
        for key in ["store", "eager_global_ordinals", "skip_list", "time_series_dimension"] {
            self.switch(key, false)?;
        }
        // OpenSearch takes these on any field, and reads them only where words are scored.
        if !self.object.was_asked_for("index_options") {
            self.choice("index_options", &["docs", "freqs", "positions", "offsets"])?;
        }
        if !self.object.was_asked_for("similarity") {
            self.similarity()?;
        }
        self.choice("synthetic_source_keep", &["none", "arrays", "all"])?;
        self.choice("time_series_metric", &["counter", "gauge", "position"]).map(drop)
    }

    pub fn choice(&mut self, key: &'static str, choices: &[&str]) -> Result<Option<&'a str>> {
        self.choice_or(key, "", choices)
    }

    /// `None` if it is absent or at its default.
    pub fn choice_or(
        &mut self,
        key: &'static str,
        default: &str,
        others: &[&str],
    ) -> Result<Option<&'a str>> {
        match self.string(key, default)? {
            Some(given) if !others.contains(&given) => {
                self.placed(Err(json::unknown(key, given, others, &[])))
            }
            given => Ok(given),
        }
    }

    /// A value as a document would give it.
    pub fn scalar(&mut self, key: &'static str) -> Result<Option<String>> {
        let value = self.object.read(key, "a string, a number or a boolean", |value| {
            (!value.is_array() && !value.is_object()).then_some(value)
        })?;
        Ok(value.inspect(|&value| self.keep(key, value.clone())).map(text_of))
    }

    /// Keeps an option that nothing here reads, and tells whether it was given.
    pub fn verbatim(
        &mut self,
        key: &'static str,
        expected: &str,
        fits: impl Fn(&Value) -> bool,
    ) -> Result<bool> {
        let value = self
            .object
            .read(key, expected, |value| (fits(value) && json::depth(value) <= MAX_DEPTH).then_some(value))?;
        Ok(value.inspect(|&value| self.keep(key, value.clone())).is_some())
    }

    pub fn switch(&mut self, key: &'static str, default: bool) -> Result<bool> {
        self.defaults.push((key, default.into()));
        let on = self.object.boolean(key)?.unwrap_or(default);
        if on != default {
            self.keep(key, on);
        }
        Ok(on)
    }

    /// `None` if it is absent or at its default.
    pub fn string(&mut self, key: &'static str, default: &str) -> Result<Option<&'a str>> {
        self.defaults.extend((!default.is_empty()).then(|| (key, default.into())));
        Ok(self.object.string(key)?.filter(|&value| value != default).inspect(|&value| self.keep(key, value)))
    }

    pub fn required_string(&mut self, key: &'static str) -> Result<&'a str> {
        self.object.required_string(key).inspect(|&value| self.keep(key, value))
    }

    /// `None` if it is absent or at its default.
    pub fn count(&mut self, key: &'static str, default: u32) -> Result<Option<u32>> {
        self.defaults.push((key, default.into()));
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
        "ignore_malformed" => "remove it: only numbers, dates, booleans, addresses and geo types have it",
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
