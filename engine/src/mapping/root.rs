//! The options at the root of a mapping, which are about documents as a whole.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::date::DateFormat;
use super::properties::Overlap;
use super::schema::MAX_DEPTH;
use super::settings::Settings;
use super::templates::Templates;
use super::types::only_defaults;
use crate::error::{Error, Result};
use crate::json::{self, Object};

/// Each is `None` until a mapping gives it.
#[derive(Clone, Debug, Default)]
pub(super) struct RootOptions {
    pub routing_required: Option<bool>,
    pub date_detection: Option<bool>,
    pub numeric_detection: Option<bool>,
    pub date_formats: Option<Arc<[(String, DateFormat)]>>,
    templates: Option<Arc<Templates>>,
    pub source: Option<Arc<ShownSource>>,
    /// The field of which each document must have one value; `Some(None)` if the mapping turns that off.
    timestamp: Option<Option<Arc<str>>>,
    meta: Option<Arc<Value>>,
}

/// The part of `_source` that searches and gets return. All of it is stored.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct ShownSource {
    pub disabled: bool,
    pub includes: Vec<String>,
    pub excludes: Vec<String>,
}

impl RootOptions {
    /// Takes the options that `root` has.
    pub fn read(&mut self, root: &mut Object, settings: &Settings, overlap: Overlap) -> Result<()> {
        if let Some(routing) = root.get("_routing") {
            let mut routing = Object::new("_routing", routing)?;
            overlap.set(&mut self.routing_required, routing.boolean("required")?);
            routing.finish(&[])?;
        }
        if let Some(names) = root.get("_field_names") {
            // A cluster's own record for `exists`, which every field here answers by itself.
            let mut names = Object::new("_field_names", names)?;
            names.boolean("enabled")?;
            names.finish(&[])?;
        }
        let meta = root.read("_meta", "an object at most 20 levels deep", |meta| {
            (meta.is_object() && json::depth(meta) <= MAX_DEPTH).then(|| Arc::new(meta.clone()))
        })?;
        overlap.set(&mut self.meta, meta);
        overlap.set(&mut self.source, root.get("_source").map(ShownSource::read).transpose()?.map(Arc::new));
        overlap.set(&mut self.timestamp, root.get("_data_stream_timestamp").map(read_timestamp).transpose()?);
        overlap.set(&mut self.date_detection, root.boolean("date_detection")?);
        overlap.set(&mut self.numeric_detection, root.boolean("numeric_detection")?);
        let formats = root.strings("dynamic_date_formats")?;
        let formats = formats.map(|formats| formats.into_iter().map(read_date_format).collect());
        overlap.set(&mut self.date_formats, formats.transpose()?);
        let templates = root.get("dynamic_templates").map(|templates| Templates::read(templates, settings));
        overlap.set(&mut self.templates, templates.transpose()?.map(Arc::new));
        Ok(())
    }

    #[inline]
    pub fn templates(&self) -> Option<&Templates> {
        self.templates.as_deref().filter(|templates| !templates.is_empty())
    }

    #[inline]
    pub fn timestamp_field(&self) -> Option<&str> {
        self.timestamp.as_ref()?.as_deref()
    }

    pub fn to_json(&self) -> Map<String, Value> {
        let timestamp = self.timestamp_field().map(|name| match name {
            DEFAULT_TIMESTAMP => json!({"enabled": true}),
            _ => json!({"enabled": true, "timestamp_field": {"name": name}}),
        });
        let options = [
            ("_meta", self.meta.as_deref().cloned()),
            ("_routing", (self.routing_required == Some(true)).then(|| json!({"required": true}))),
            ("_source", self.source.as_deref().and_then(ShownSource::to_json)),
            ("_data_stream_timestamp", timestamp),
            ("date_detection", self.date_detection.map(Value::from)),
            ("dynamic_date_formats", self.date_formats_json()),
            ("dynamic_templates", self.templates().map(|templates| templates.json.clone())),
            ("numeric_detection", self.numeric_detection.filter(|&on| on).map(Value::from)),
        ];
        options.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }

    fn date_formats_json(&self) -> Option<Value> {
        self.date_formats.as_ref().map(|formats| formats.iter().map(|(text, _)| text.as_str()).collect())
    }

    /// Whether both take the same documents, and give a new field the same mapping.
    pub fn indexes_like(&self, other: &Self) -> bool {
        self.date_detection.unwrap_or(true) == other.date_detection.unwrap_or(true)
            && self.numeric_detection.unwrap_or(false) == other.numeric_detection.unwrap_or(false)
            && self.date_formats_json() == other.date_formats_json()
            && self.templates().map(|own| &own.json) == other.templates().map(|theirs| &theirs.json)
            && self.timestamp_field() == other.timestamp_field()
    }
}

const DEFAULT_TIMESTAMP: &str = "@timestamp";

fn read_timestamp(value: &Value) -> Result<Option<Arc<str>>> {
    let mut options = Object::new("_data_stream_timestamp", value)?;
    let is_enabled = options.boolean("enabled")?.unwrap_or(false);
    let name = options.read("timestamp_field", "an object with a name", |field| field["name"].as_str())?;
    options.finish(&[])?;
    Ok(is_enabled.then(|| name.unwrap_or(DEFAULT_TIMESTAMP).into()))
}

fn read_date_format(text: &str) -> Result<(String, DateFormat)> {
    if text.starts_with("epoch_") {
        return Err(Error::mapping(format!(
            "{text:?} cannot be a dynamic date format: any number would fit"
        )));
    }
    let format = DateFormat::new(text).and_then(|format| format.check().map(|()| format));
    Ok((text.to_owned(), format.map_err(|error| error.within("[dynamic_date_formats]"))?))
}

impl ShownSource {
    fn read(value: &Value) -> Result<Self> {
        let mut options = Object::new("_source", value)?;
        let mut paths = |key| -> Result<Vec<String>> {
            Ok(options.strings(key)?.into_iter().flatten().map(str::to_owned).collect())
        };
        let (includes, excludes) = (paths("includes")?, paths("excludes")?);
        let disabled = options.boolean("enabled")? == Some(false);
        only_defaults(&mut options, &[("mode", "stored")])?;
        options.finish(&[
            "recovery_source_enabled",
            "recovery_source_excludes",
            "recovery_source_includes",
        ])?;
        Ok(Self { disabled, includes, excludes })
    }

    /// `None` if it hides nothing.
    fn to_json(&self) -> Option<Value> {
        let mut options = Map::new();
        if self.disabled {
            options.insert("enabled".to_owned(), false.into());
        }
        for (key, paths) in [("includes", &self.includes), ("excludes", &self.excludes)] {
            if !paths.is_empty() {
                options.insert(key.to_owned(), paths.as_slice().into());
            }
        }
        (!options.is_empty()).then(|| options.into())
    }
}
